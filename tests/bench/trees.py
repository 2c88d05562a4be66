"""Times `verify gpu-node` on tuned trees, against floor.c. Usage: trees.py BUILD"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gpus import host_of_kind, live
from hosttree import gpu_server
from images import install

BUILD = sys.argv[1]


def rounds(commands, directory):
    """hyperfine's results for each command. They take turns, so that a busy moment falls on all alike."""
    results = []
    for _ in range(10):
        subprocess.run(["hyperfine", "-N", "-w3", "-r20", "--export-json", f"{directory}/times.json", *commands],
                       check=True, capture_output=True)
        with open(f"{directory}/times.json") as file:
            results.append(json.load(file)["results"])
    return zip(*results)


def medians(commands, directory):
    return [1000 * statistics.median(seconds for result in own for seconds in result["times"])
            for own in rounds(commands, directory)]


def cpu_medians(commands, directory):
    return [1000 * statistics.median(result["user"] + result["system"] for result in own)
            for own in rounds(commands, directory)]


def peak_mib(command):
    """A median, since it varies with where the libraries are loaded."""
    timed = ["/usr/bin/time", "-f%M", *command.split()]
    return statistics.median(int(subprocess.run(timed, capture_output=True).stderr) for _ in range(21)) / 1024


def write_selectors(host, path):
    """A profile with a selector of its own for each GPU and NIC."""
    devices = {address: {"irq_affinity": "local", "aspm": "off", "link_width": "max"} for address in host.irqs}
    devices |= {f"netdev=ib{index}": {"acs_redirect": "off"} for index in range(len(host.irqs) // 2)}
    with open(path, "w") as file:
        json.dump({"devices": devices}, file)


with tempfile.TemporaryDirectory() as top:
    for scale in 1, 10:
        write_selectors(gpu_server(f"{top}/{scale}", cpus=192 * scale, gpus=8 * scale), f"{top}/{scale}.yaml")
        subprocess.run([f"{BUILD}/hosttune", "apply", "-q", "gpu-node", "--root", f"{top}/{scale}"], check=True)
    small, large = (f"{BUILD}/hosttune verify gpu-node --root {top}/{scale}" for scale in (1, 10))
    floor, usual, tenfold = medians([f"{BUILD}/floor read {top}/1", small, large], top)
    print(f"verify on a tree: {usual:.2f} ms, only reading {floor:.2f} ms: {usual / floor:.2f} times its time "
          f"(at most 1.3); {peak_mib(small):.2f} MiB (at most 4.5)")
    print(f"at ten times the size: {tenfold:.2f} ms: {tenfold / usual:.2f} times the time (at most 11); "
          f"{peak_mib(large):.1f} MiB (under 24)")
    empty, version = medians([f"{BUILD}/floor", f"{BUILD}/hosttune --version"], top)
    print(f"--version: {version:.2f} ms, an empty program {empty:.2f} ms; they peak at "
          f"{peak_mib(f'{BUILD}/hosttune --version'):.2f} and {peak_mib(f'{BUILD}/floor'):.2f} MiB")
    for profile in "auto", "gpu-node":
        root = install(gpu_server(f"{top}/{profile}", cpus=192, gpus=8)).root
        subprocess.run([f"{BUILD}/hosttune", "enable", "--now", "-q", profile, "--root", root], check=True)
        verify, refresh = cpu_medians([f"{BUILD}/hosttune {verb} --root {root}"
                                       for verb in ("verify", "apply --refresh --quiet")], top)
        print(f"CPU time of a refresh of {profile} that finds no drift: {refresh:.2f} ms; of verify: {verify:.2f} ms")
    few, many = medians([f"{BUILD}/hosttune plan {top}/{scale}.yaml --root {top}/{scale}" for scale in (1, 10)], top)
    print(f"plan with a selector for each device: {few:.2f} ms; with ten times as many of both: {many:.2f} ms: "
          f"{many / few:.2f} times the time (at most 12)")

    hosts, times = [host_of_kind(f"{top}/gpus{gpus}", "hgx-h100", gpus) for gpus in (1, 8)], [[], []]
    for _ in range(20):
        for host, own in zip(hosts, times):
            host.write("nvml/delay_us", 3000)
            start = time.perf_counter()
            assert live(host, "verify", "gpu-health", "--fact=virtual=true", binary=f"{BUILD}/hosttune").code == 0
            own.append((time.perf_counter() - start) * 1000)
    one, eight = map(statistics.median, times)
    print(f"gpu-health where each of NVML's answers takes 3 ms: one GPU {one:.0f} ms, eight {eight:.0f} ms: "
          f"{eight / one:.2f} times the time (at most 2)")

    # Runs of one change each are the most lines that fit, and so the slowest to read.
    subprocess.run([f"{BUILD}/hosttune", "apply", "-q", "-", "--root", f"{top}/1"], input=b"memory: {thp: never}",
                   check=True, capture_output=True)
    Path(top, "1/etc/hosttune").mkdir(exist_ok=True)
    Path(top, "1/etc/hosttune/profile.yaml").write_text("include: [gpu-node]")
    subprocess.run([f"{BUILD}/hosttune", "apply", "-q", "--root", f"{top}/1"], check=True)
    for name in "history", "history.root":
        path = Path(top, "1/var/lib/hosttune", name)
        line = path.read_bytes().splitlines(keepends=True)[-1]
        for file in path, Path(f"{path}.old"):
            file.write_bytes(line * (2 ** 20 // len(line)))
    verbs = ["status", "history", "history -v", "history --format json"]
    times = medians([f"{BUILD}/hosttune {verb} --root {top}/1" for verb in verbs], top)
    print("with a full history (each under 50 ms):", "; ".join(f"{verb} {ms:.1f} ms" for verb, ms in zip(verbs, times)))
