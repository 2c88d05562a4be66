"""Times `verify gpu-node` on tuned trees, against floor.c. Usage: trees.py BUILD"""

import json
import statistics
import subprocess
import sys
import tempfile

from hosttree import gpu_server

BUILD = sys.argv[1]


def medians(commands, directory):
    """In rounds, so that a busy moment falls on all alike."""
    times = [[] for _ in commands]
    for _ in range(10):
        subprocess.run(["hyperfine", "-N", "-w3", "-r20", "--export-json", f"{directory}/times.json", *commands],
                       check=True, capture_output=True)
        with open(f"{directory}/times.json") as file:
            for own, result in zip(times, json.load(file)["results"]):
                own += result["times"]
    return [statistics.median(own) * 1000 for own in times]


def peak_mib(command):
    return int(subprocess.run(["/usr/bin/time", "-f%M", *command.split()], capture_output=True).stderr) / 1024


with tempfile.TemporaryDirectory() as top:
    for scale in 1, 10:
        gpu_server(f"{top}/{scale}", cpus=192 * scale, gpus=8 * scale)
        subprocess.run([f"{BUILD}/hosttune", "apply", "-q", "gpu-node", "--root", f"{top}/{scale}"], check=True)
    small, large = (f"{BUILD}/hosttune verify gpu-node --root {top}/{scale}" for scale in (1, 10))
    floor, usual, tenfold = medians([f"{BUILD}/floor read {top}/1", small, large], top)
    print(f"verify on a tree: {usual:.2f} ms, only reading {floor:.2f} ms: {usual / floor:.2f} times its time "
          f"(at most 2); {peak_mib(small):.1f} MiB (under 8)")
    print(f"at ten times the size: {tenfold:.2f} ms: {tenfold / usual:.2f} times the time (at most 11); "
          f"{peak_mib(large):.1f} MiB (under 24)")
