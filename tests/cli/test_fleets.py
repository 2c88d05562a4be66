"""inventory, and diff of many."""

import json
import re
import tarfile
from pathlib import Path

import pytest

from gpus import add_driver, addresses, host_of_kind, live, set_gpu
from harness import GPU0, NIC0, TOP, fault, run, tune
from hosttree import HostTree, gpu_server
from inventories import as_version_1
from loaders import Bls
from nics import DRIVER, add_interface, add_port

CLOCK = "sys/devices/system/clocksource/clocksource0/current_clocksource"


def server(root):
    host = gpu_server(root, cpus=4, gpus=2, gpu_vectors=1, nic_vectors=1)
    host.write(CLOCK, "tsc")
    host.write("proc/cpuinfo", "processor\t: 0\nmicrocode\t: 0x2b000603\n")
    host.write("sys/block/sda/queue/scheduler", "[none] bfq")
    host.fill("sys/module/mlx5_core/parameters", prof_sel=2, node_guid="abc")
    host.write("proc/driver/nvidia/params", 'EnableGpuFirmware: 18\nExcludedGpus: "GPU-abc"')
    host.write("sys/module/nvidia_peermem/initstate", "live")
    host.write("etc/hosttune/profile.yaml", "sysfs: {/sys/block/*/queue/scheduler: none}")
    add_interface(host, "ib0", NIC0)
    return host


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    result = run("inventory", "--root", server(tmp_path_factory.mktemp("fleet") / "host").root)
    assert result.code == 0 and result.out.count("\n") == 1 and "abc" not in result.out
    return result.out


def line(usual, name, values=(), **members):
    """With other values it is of version 1, so that most of these fleets have both versions."""
    inventory = json.loads(usual) | {"host": name} | members
    if values:
        inventory = as_version_1(inventory)
    for setting, value in dict(values).items():
        section = inventory["if_present" if setting in inventory["if_present"] else "values"]
        section[setting] = section[setting] | value if isinstance(value, dict) else value
        if value is None:
            del section[setting]
    return json.dumps(inventory, separators=(",", ":"))


def diff(text, *arguments, code=1):
    result = run("diff", "-", *arguments, stdin=text)
    assert result.code == code, result
    return result


@pytest.mark.parametrize("path, value, setting", [
    (CLOCK, "hpet", "clock source"), ("proc/cpuinfo", "microcode\t: 0x1\n", "microcode"),
    ("sys/block/sda/queue/scheduler", "none [bfq]", "sysfs./sys/block/*/queue/scheduler"),
    ("sys/module/mlx5_core/parameters/prof_sel", 1, "parameter mlx5_core.prof_sel"),
    ("proc/driver/nvidia/params", "EnableGpuFirmware: 0", "parameter nvidia.NVreg_EnableGpuFirmware"),
    ("sys/module/gdrdrv/initstate", "live", "modules.gdrdrv"), ("sys/class/net/ib0/mtu", 2044, "devices.nic.mtu")])
def test_snapshots_and_inventories_show_the_same(tmp_path, path, value, setting):
    hosts = [server(tmp_path / name) for name in "ab"]
    hosts[1].write(path, value)
    for host in hosts:
        assert run("snapshot", f"{host.root}.copy", "--root", host.root).code == 0
        assert run("inventory", "--root", host.root, "--output", f"{host.root}.json").code == 0
    for suffix in "copy", "json":
        result = run("diff", "--format=json", *(f"{host.root}.{suffix}" for host in hosts))
        assert [difference["setting"] for difference in result.json["differences"]] == [setting]


def released(tmp_path, version):
    """What that release made of a host; see tests/fixtures/README.md."""
    with tarfile.open(TOP / f"tests/fixtures/snapshots/{version}.tar.xz") as archive:
        archive.extractall(tmp_path / version)
    return HostTree(tmp_path / version / "snapshot"), HostTree(tmp_path / version / "host")


def rows(result):
    return [" ".join(row.split()) for row in result.out.splitlines()]


def test_a_snapshot_of_0_1_is_compared_in_all_that_it_has(tmp_path):
    old, host = released(tmp_path, "v1")
    assert run("snapshot", tmp_path / "new", "--root", host.root).code == 0
    for roots in (old.root, tmp_path / "new"), (host.root, old.root), (old.root, host.root, tmp_path / "new"):
        result = run("diff", *roots)
        assert (result.code, result.out) == (0, "") and "snapshot: an older snapshot" in result.err
    host.write("proc/sys/vm/swappiness", 1)
    assert rows(run("diff", old.root, "--root", host.root)) == ["sysctl.vm.swappiness 60 -> 1"]
    assert run("verify", "-", "--root", old.root, stdin="sysctl: {vm.swappiness: 60}").code == 0


def test_a_snapshot_and_an_inventory_of_0_2_are_compared_whole(tmp_path):
    old, host = released(tmp_path, "v2")
    inventory = tmp_path / "v2/inventory.json"
    assert "hunter2" in inventory.read_text()
    result = run("diff", inventory, "--root", host.root)
    assert (result.code, result.out, result.err) == (0, "", "")
    # That release left a boot argument with a credential out of a snapshot.
    assert rows(run("diff", old.root, inventory)) == ["boot.arguments none -> [bmc.password=removed]"]
    for path, value in (CLOCK, "hpet"), ("proc/sys/net/ipv4/conf/ib0/rp_filter", 2), ("sys/class/net/ib0/mtu", 9):
        host.write(path, value)
    for path in old.root, inventory:
        assert set(rows(run("diff", path, "--root", host.root))) >= {
            "clock source tsc -> hpet", "sysctl.net.ipv4.conf.ib0.rp_filter 1 -> 2", "devices.nic.mtu ib0 1500 -> 9"}


SITE = """boot: {arguments: [bmc.password=hunter2]}
sysctl: {vm.swappiness: {min: 1}}
overrides: [{when: {hostname: b}, sysctl: {vm.swappiness: {max: 99}}}]
"""


def holding(tmp_path, name, *texts):
    """A host that has been given those texts in turn. Returns the path of its inventory."""
    host = Bls(tmp_path / name).host
    host.write("proc/sys/kernel/hostname", name)
    host.write("proc/sys/vm/swappiness", 60)
    for text in texts:
        host.write("etc/hosttune/profile.yaml", text)
        assert tune(host, "apply", code=None).json["generation"] == 1
    assert run("inventory", "--root", host.root, "--output", tmp_path / f"{name}.json").code == 0
    return tmp_path / f"{name}.json"


def settings(*paths):
    return [difference["setting"] for difference in run("diff", "--format=json", *paths).json["differences"]]


@pytest.mark.parametrize("other, differs", [
    (f"# At first\n{SITE}", False), (SITE.replace("min: 1", "min: '1'"), False),
    (SITE.replace("hunter2", "hunter3"), False), (SITE.replace("min: 1", "min: 2"), True),
    (SITE.replace("max: 99", "max: 98"), True), (SITE.replace("hostname: b", "hostname: c"), True),
    (f"{SITE}refresh: follow", True)])
def test_generations_differ_only_in_what_they_say(tmp_path, other, differs):
    inventories = holding(tmp_path, "a", SITE), holding(tmp_path, "b", other, *[SITE] * other.startswith("#"))
    assert run("snapshot", tmp_path / "copy", "--root", tmp_path / "b").code == 0
    assert settings(*inventories) == settings(tmp_path / "a", tmp_path / "copy") == ["generation"] * differs
    assert run("diff", *inventories).code == differs
    (stored,) = (tmp_path / "a/var/lib/hosttune/generations").iterdir()
    assert stored.stem.split("-")[1] not in inventories[0].read_text()
    # Hosts are upgraded one by one, so a release that changes this needs a new version of the inventory.
    assert json.loads(inventories[0].read_text())["values"][""]["generation"] == "72f40b2cd0769eee"


def test_a_generation_that_cannot_be_read_is_named_and_its_digest_stays(tmp_path):
    usual, root = holding(tmp_path, "a", SITE), tmp_path / "b"
    holding(tmp_path, "b", f"{SITE}include: gpu-health")
    digest = next((root / "var/lib/hosttune/generations").iterdir()).stem.split("-")[1]
    faults = [fault("read", "*/generations/*", "EACCES")]
    inventory = run("inventory", "--root", root, faults=faults)
    assert inventory.code == 4 and digest not in inventory.out
    assert "b: generation is not compared: cannot read" in diff(inventory.out, usual, code=4).err
    run("snapshot", tmp_path / "copy", "--root", root, faults=faults)
    assert digest not in (tmp_path / "copy/run/hosttune/holding.json").read_text()


def test_0_2_knew_a_generation_only_by_its_text(tmp_path):
    with tarfile.open(TOP / "tests/fixtures/snapshots/generations-9222729.tar.xz") as archive:
        archive.extractall(tmp_path)
    plain, commented, bare = (tmp_path / f"{name}.json" for name in ("plain", "commented", "bare"))
    for name in "plain", "commented":
        for old in tmp_path / f"{name}.json", tmp_path / f"{name}.snapshot":
            result = run("diff", old, "--root", tmp_path / name)
            assert (result.code, result.out, result.err) == (0, "", "")
    assert settings(tmp_path / "plain.snapshot", tmp_path / "commented") == []
    assert settings(plain, commented) == settings(plain, bare) == settings(plain, tmp_path / "bare") == \
        ["generation text"]
    assert settings(bare, tmp_path / "plain") == ["generation"]
    result = run("diff", plain, tmp_path / "commented")
    assert (result.code, result.out) == (4, "") and "generation is not compared with newer hosts" in result.err


def test_a_new_snapshot_without_a_clock_source_is_no_old_one(tmp_path):
    usual, odd = server(tmp_path / "usual"), server(tmp_path / "odd")
    (odd / CLOCK).unlink()
    assert run("snapshot", tmp_path / "copy", "--root", odd.root).code == 0
    result = run("diff", usual.root, tmp_path / "copy")
    assert (result.code, rows(result), result.err) == (1, ["clock source tsc -> none"], "")
    for text, words in ('{"version": 4}', "from a newer hosttune"), ("{", "damaged"):
        (tmp_path / "copy/snapshot.json").write_text(text)
        result = run("diff", usual.root, tmp_path / "copy")
        assert result.code == 4 and words in result.err


@pytest.mark.parametrize("setting, first, second, differs", [
    ("sysctl.user.max_user_namespaces", "0", "64", True), ("sysctl.user.max_user_namespaces", "100", "101", True),
    ("sysctl.user.max_user_namespaces", "8254071", "8254012", False),
    ("sysctl.fs.inotify.max_user_instances", "8192", "8200", True),
    ("sysctl.user.max_inotify_instances", "8192", "8200", True), ("sysctl.vm.admin_reserve_kbytes", "0", "64", True),
    ("sysctl.kernel.threads-max", "2000", "2060", True), ("sysctl.net.ipv4.tcp_mem", "1 2 3", "61 62 63", True),
    ("sysctl.net.ipv4.tcp_mem", "94000 125000 188000", "94003 125004 188006", False),
    ("total memory in MiB", "900", "960", False), ("total memory in MiB", "900", "970", True),
    ("total memory in MiB", "0", "64", True), ("total memory in MiB", "2063000", "2062000", False)])
def test_only_what_follows_the_size_of_memory_may_be_a_little_off(usual, setting, first, second, differs):
    lines = [line(usual, name, {setting: value}, approximate=[setting])
             for name, value in (("a", first), ("b", second), ("c", first))]
    assert rows(diff("\n".join(lines[:2]), code=int(differs))) == [f"{setting} {first} -> {second}"] * differs
    diff("\n".join(lines), code=int(differs))


def test_two_hosts_are_compared_in_their_order_whatever_they_are(usual, tmp_path):
    lines = [line(usual, "z", {"kernel": "7"}, product="A"), line(usual, "a", {"kernel": "6"}, product="B")]
    assert diff("\n".join(lines), "--format=json").json["differences"] == \
        [{"setting": "kernel", "targets": [], "first": "7", "second": "6"}]
    for time, kernel in ("before", "6"), ("after", "7"):
        (tmp_path / time).mkdir()
        (tmp_path / time / "a.json").write_text(line(usual, "a", {"kernel": kernel}))
    assert rows(run("diff", tmp_path / "before/a.json", tmp_path / "after/a.json")) == ["kernel 6 -> 7"]


def test_a_large_hosts_inventory_is_small_and_loses_nothing(tmp_path):
    """Its sysctls are those of the kernel that runs this test, with 150 for each interface at least."""
    host = add_driver(gpu_server(tmp_path / "host"))
    own = [path for path in Path("/proc/sys").rglob("*") if path.is_file() and path.stat().st_mode & 0o204 == 0o204 and
           not re.search("/(conf|neigh)/(?!lo/)|binfmt_misc|stable_secret", str(path))]
    sysctls = {str(path)[1:]: path.read_text() for path in own} | \
        {f"proc/sys/net/ipv6/conf/lo/generated_{n}": "0" for n in range(150 - sum("/lo/" in str(path) for path in own))}
    nics = [address for address, path in host.paths.items() if (host / path / "infiniband").exists()]
    interfaces = [f"{kind}p{n}s0f0np0" for kind in ("ib", "en") for n in range(8)]
    for index, name in enumerate(interfaces):
        offloads = "".join(f"\noffloads.tx-generated-offload-{n} {index // 8} 1" for n in range(30))
        add_interface(host, name, nics[index % 8], mtu=1500 + index, ethtool=DRIVER + offloads)
        add_port(host, nics[index % 8], f"mlx5_{index}")
    for path, value in sysctls.items():
        for name in [*interfaces, "all", "default", "lo"] if "/lo/" in path else [""]:
            host.write(path.replace("/lo/", f"/{name}/"), len(name) if path.endswith("/rp_filter") else value)

    result = live(host, "inventory")
    properties = as_version_1(result.json)["if_present"]
    assert len(addresses(host)) == 8 and len(result.out) < 48000 < 128 * 1024 < len(json.dumps(properties))
    assert properties["devices.nic.mtu"] == {name: str(1500 + index) for index, name in enumerate(interfaces)}
    for name in *interfaces, "all", "default", "lo":
        assert properties[f"sysctl.net.ipv4.conf.{name}.rp_filter"] == str(len(name))
    diff(line(result.out, "new") + "\n" + json.dumps(as_version_1(result.json)), code=0)


def test_what_nvml_says_counts_and_what_it_cannot_say_is_no_agreement(tmp_path):
    hosts = [host_of_kind(tmp_path / name, "rtx") for name in "abc"]
    set_gpu(hosts[2], GPU0, power=450000)

    def inventories():
        return "".join(f"{host.root.name}1: {live(host, 'inventory').out}" for host in hosts)

    (outlier,) = diff(inventories(), "--format=json").json["outliers"]
    assert (outlier["setting"], outlier["target"], outlier["found"]) == ("devices.gpu.power_limit_w", GPU0, "450")
    set_gpu(hosts[2], addresses(hosts[2])[0], power="error 999")
    assert "c1: devices.gpu.power_limit_w is not compared" in diff(inventories(), code=4).err


def test_a_file_that_cannot_be_read_is_marked(tmp_path):
    host = server(tmp_path / "host")
    result = run("inventory", "--root", host.root, faults=[fault("read", "*/transparent_hugepage/enabled", "EIO")])
    assert result.code == 4 and "memory.thp" in result.json["unknown"]


def test_minorities_fold_as_slurms_lists_do(usual):
    odd = {"devices.gpu.link_width": {GPU0: "8"}}
    names = [f"gpu{number:03}" for number in range(1, 120)] + ["gpu9", "gpu10", "login"]
    text = "\n".join(line(usual, name, odd if name in ("gpu017", "gpu099", "gpu100", "gpu101", "gpu9", "gpu10", "login")
                          else {}) for name in names)
    assert diff(text).out.split() == \
        f"devices.gpu.link_width {GPU0} gpu[9-10,017,099-101],login: 8 115 others: 16".split()
    report = diff(text, "--format=json").json
    assert report["hosts"] == 122 and report["outliers"][0]["usual"] == "16" and \
        len(report["outliers"][0]["hosts"]) == 7


def test_products_groups_absences_and_near_misses(usual):
    memory = as_version_1(json.loads(usual))["values"]["memory in MiB"]
    text = "\n".join([*(line(usual, f"a{n}", {"kernel": f"6.{n % 2}"}, product="A") for n in range(4)),
                      *(line(usual, f"b{n}", {"memory in MiB": {"node0": str(int(memory["node0"]) - n)}}, product="B")
                        for n in range(3)),
                      line(usual, "b3", {"modules.nvidia_peermem": None, "sysctl.vm.swappiness": None}, product="B")])
    assert [" ".join(row.split()) for row in diff(text).out.splitlines()] == \
        ["A:", "kernel a[0,2]: 6.0 a[1,3]: 6.1", "", "B:", "modules.nvidia_peermem b3: none 3 others: loaded"]


def in_pieces(rows):
    """As srun --label passes long lines on."""
    pieces = [[f"{rank:2}: {row[at:at + 1024]}" for at in range(0, len(row), 1024)] for rank,
              (_, row) in enumerate(rows)]
    return "\n".join(own[index] for index in range(max(map(len, pieces))) for own in pieces if index < len(own))


COLLECTORS = {
    "clush": lambda rows: "Warning: Permanently added\n" + "".join(f"{n}: * Authorised use only\r\n{n}: {row}\r\n"
                                                                   for n, row in rows),
    "clush -b": lambda rows: "".join(f"-----\n{n}\n-----\n{row}\n" for n, row in rows),
    "srun": in_pieces,
    "kubectl": lambda rows: "".join(f"[pod/ht-{n}/hosttune] {row}\n" for n, row in rows),
    "ansible": lambda rows: "".join(f"{n} | CHANGED | rc=0 >>\n{row}\n" for n, row in rows),
    "ansible -o": lambda rows: "".join(f"{n} | CHANGED | rc=0 | (stdout) {row} (stderr) x\n" for n, row in rows),
    "jq": lambda rows: "".join(f"{json.dumps(json.loads(row), indent=2)}\n" for _, row in rows),
    "jq --slurp": lambda rows: json.dumps([json.loads(row) for _, row in rows], indent=2),
    "array": lambda rows: "[\n" + ",\n".join(row for _, row in rows) + "\n]",
    "windows": lambda rows: "".join(f"{row}\r\n" for _, row in rows).encode("utf-16"),
}


@pytest.mark.parametrize("collector", COLLECTORS)
def test_joined_output(usual, collector):
    rows = [(f"gpu{n}", line(usual, f"gpu{n}", {"clock source": "hpet"} if n == 2 else {})) for n in range(4)]
    result = diff(COLLECTORS[collector](rows))
    assert result.out.split() == "clock source gpu2: hpet 3 others: tsc".split() and not result.err


@pytest.mark.parametrize("label", ["gpu7: ", ""])
@pytest.mark.parametrize("damage", [lambda row: row[:900], lambda row: row[:-1], lambda row: row[900:],
                                    lambda row: row[:900] + row[:-1], lambda row: row.replace(":[0,", ":[999,"),
                                    lambda row: row.replace(":[0,", ':["0",')])
def test_a_line_that_is_cut_short_or_damaged_is_named(usual, label, damage):
    good = [f"{label and f'gpu{n}: '}{line(usual, f'gpu{n}')}" for n in range(3)]
    result = diff("\n".join([good[0], label + damage(line(usual, "gpu7")), *good[1:]]), code=4)
    assert re.fullmatch(r".* (gpu7|-): not compared: its inventory is (cut short or )?damaged\n", result.err)
    assert "gpu7" in result.err or not label


NOISE = """gpu004: bash: hosttune: command not found
clush: gpu004: exited with exit code 127
pdsh@login: gpu005: ssh exited with exit code 255
Warning: Permanently added 'gpu001'
error: this is a banner
gpu020 | UNREACHABLE! => {
    "unreachable": true
}
"""


def test_the_expected_hosts_that_gave_none_are_named(usual):
    text = NOISE + "\n".join([f" 0: {line(usual, 'gpu001')}", line(usual, "GPU002.example.org"),
                              f"gpu003: {line(usual, 'localhost')}", f"gpu006: {line(usual, 'gpu006')[:99]}"])
    result = diff(text, "--expect", "gpu[001-006,020],login1", code=4)
    assert result.err.splitlines() == [
        "hosttune: warning: gpu006: not compared: its inventory is cut short or damaged",
        "hosttune: warning: gpu[004-005,020],login1: not compared: no inventory came from there"]
    whole = text.rsplit("\n", 1)[0]
    assert not diff(whole, "--expect", "gpu00[1-3]", code=0).err and not diff(whole, code=0).err
    assert diff(whole, "--expect=gpu001.x,gpu002.x", code=4).err.startswith("hosttune: warning: gpu002.x: not")
    assert "r1n[1-2],r2n[1-2]: not compared" in diff(NOISE, "--expect=r[1-2]n[1-2]", code=4).err


@pytest.mark.parametrize("hosts", ["", "gpu[2-1]", "gpu[1-", "gpu*", "gpu[1-999999999999]"])
def test_a_bad_list_of_expected_hosts(usual, hosts):
    assert "--expect" in diff(usual, "--expect", hosts, code=2).err


def test_no_inventory_is_dropped_in_silence(usual):
    odd = line(usual, "c", {"clock source": "hpet"})
    assert "c: hpet" in diff(f"{line(usual, 'a')}\n{line(usual, 'b')}{odd}").out
    assert "b: not compared" in diff(f"{line(usual, 'a')}\n{line(usual, 'b')[:99]}{odd}").err
    in_order = json.dumps(json.loads(odd), sort_keys=True)
    assert "c: hpet" in diff("\n".join([line(usual, "a"), line(usual, "b"), in_order])).out
    for last in f"{line(usual, 'a')}\n" * 2, odd[:10]:
        diff("\n".join([*(line(usual, name) for name in "ab"), last]), code=4)


def test_a_folder_of_files_and_snapshots(usual, tmp_path):
    (tmp_path / "all").mkdir()
    for name in "ab":
        (tmp_path / f"all/{name}.json").write_text(line(usual, name))
    assert run("snapshot", tmp_path / "all/c", "--root", server(tmp_path / "c").root).code == 0
    assert run("diff", tmp_path / "all", "--format=json").json | {"warnings": []} == \
        {"version": 1, "command": "diff", "hosts": 3, "outliers": [], "exit_code": 0, "warnings": []}
    (tmp_path / "all/d.json").touch()
    result = run("diff", tmp_path / "all")
    assert result.code == 4 and "d: not compared" in result.err
    assert "a: not compared: there is no other host" in run("diff", *(tmp_path / f"all/{n}.json" for n in "ad")).err
    assert run("diff", tmp_path / "all/d.json").code == run("diff", tmp_path / "none").code == 2
