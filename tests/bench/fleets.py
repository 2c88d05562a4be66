"""diff of many hosts, and of two large ones; and the memory of --every. Usage: fleets.py BUILD"""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gpus import addresses, add_driver, live
from hosttree import gpu_server
from inventories import as_version_1
from nics import add_interface, add_port

BINARY = f"{sys.argv[1]}/hosttune"


def timed(*arguments):
    """The best of three times, the peak in MiB, and the output."""
    runs = [subprocess.run(["/usr/bin/time", "-f%e %M", BINARY, *arguments], capture_output=True, text=True)
            for _ in range(3)]
    seconds, kib = min(tuple(map(float, result.stderr.split()[-2:])) for result in runs)
    return seconds, kib / 1024, runs[0].stdout


def usual_inventory(top):
    host = add_driver(gpu_server(f"{top}/host"))
    assert len(addresses(host)) == 8
    for index, nic in enumerate(address for address, path in host.paths.items()
                                if (host / path / "infiniband").exists()):
        add_interface(host, f"ib{index}", nic), add_port(host, nic, f"mlx5_{index}")
    host.fill("proc/sys/net/ipv4", **{f"generated_{number}": number for number in range(700)})  # as a kernel has
    return live(host, "inventory", binary=BINARY).json


def write_fleet(path, usual, hosts):
    """Returns the faults: fifty, each in another setting."""
    chance = random.Random(1)
    plain = as_version_1(usual)
    settings = [(section, name) for section in ("values", "if_present") for name in plain[section]
                if "generated" not in name]
    faults = dict(zip(chance.sample(range(hosts), 50), chance.sample(settings, 50)))
    with open(path, "w") as file:
        for number in range(hosts):
            inventory = usual | {"host": f"gpu{number:05}"}
            nodes, mib = usual["values"][""]["memory in MiB"]
            inventory["values"] = usual["values"] | {"": usual["values"][""] | {
                "memory in MiB": [nodes, *(str(int(mib) - chance.randrange(64)) for _ in usual["targets"][nodes])]}}
            if number in faults:
                inventory = as_version_1(inventory)
                section, name = faults[number]
                value = inventory[section][name]
                inventory[section][name] = value | {chance.choice(list(value)): "7"} if isinstance(value, dict) else \
                    "777"
            print(f"gpu{number:05}:", json.dumps(inventory, separators=(",", ":")), file=file)
    return {(name, f"gpu{number:05}") for number, (_, name) in faults.items()}


def status_field(pid, name):
    return int(Path(f"/proc/{pid}/status").read_text().split(f"\n{name}:")[1].split()[0])


with tempfile.TemporaryDirectory() as top:
    usual, times = usual_inventory(top), []
    for hosts in 1000, 10000:
        planted = write_fleet(f"{top}/all", usual, hosts)
        seconds, mib, out = timed("diff", f"{top}/all", "--format=json")
        found = {(outlier["setting"], host) for outlier in json.loads(out)["outliers"] for host in outlier["hosts"]}
        assert found == planted, found ^ planted
        times.append(seconds)
        print(f"diff of {hosts} hosts of {len(json.dumps(usual)) // 1000} kB: all 50 faults and no other line, "
              f"{seconds:.2f} s, {mib:.0f} MiB (for 1000: under 2 s and 128 MiB)")
    print(f"ten times the hosts take {times[1] / times[0]:.1f} times as long (at most 11)")

    for name in "ab":
        gpu_server(f"{top}/{name}", cpus=1920, gpus=80)
    seconds, mib, _ = timed("diff", f"{top}/a", f"{top}/b")
    print(f"diff of two trees of ten times the size: {seconds:.1f} s, {mib:.0f} MiB (under 64)")

    Path(top, "site.yaml").write_text("memory: {thp: never}")
    with subprocess.Popen([BINARY, "apply", f"{top}/site.yaml", "--root", f"{top}/host", "--every=0.001",
                           "--format=json", f"--output={top}/report"]) as process:
        def rounds():  # each has two switches: it waits for its child, and then it pauses
            return status_field(process.pid, "voluntary_ctxt_switches") // 2

        sizes = []
        for goal in 100, 10100:
            while rounds() < goal and process.poll() is None:
                time.sleep(0.1)
            sizes.append(status_field(process.pid, "VmRSS"))
        process.terminate()
    print(f"--every: {sizes[0]} KiB after 100 rounds, {sizes[1]} KiB after 10,000 more")
