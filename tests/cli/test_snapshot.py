import subprocess

import pytest
import yaml

from captures import needs_data, unpack
from gpus import add_driver
from harness import GPU0, TOP, run, tune
from hosttree import THP, HostTree, gpu_server
from loaders import Bls, Grub

WIDE = """{include: [gpu-training, gpu-health], cmdline: [iommu=pt], memory: {hugepages: {2M: 8}},
           devices: {gpu: {acs_redirect: off}, rdma: {irq_affinity: spread, max_read_request: 4096}}}"""


def snapshot(host, name="snapshot"):
    copy = HostTree(host.root.parent / name)
    result = run("snapshot", copy.root, "--root", host.root)
    assert result.code == 0, result
    return copy


def items(host):
    return tune(host, "verify", WIDE, code=None).items()


def test_a_snapshot_gives_the_same_items(host):
    add_driver(host).write("dev/kmsg", "6,0,0,-;Linux\n4,1,0,-;NVRM: Xid (PCI:0000:13:00): 48, pid=1, name=x, DBE")
    assert items(snapshot(host, "before")) == items(host)
    tune(host, "apply", WIDE, code=None)
    assert items(snapshot(host, "after")) == items(host)


@needs_data
@pytest.mark.parametrize("archive", ["hwloc/32intel64-2p8co2t+8ve.tar.bz2", "hwloc/nvidiagpunumanodes.tar.bz2",
                                     "hwloc/48amd64-4pa2n6c-sparse.tar.bz2", "sosreport/ubuntu-kvm-subset.tar.gz"])
def test_snapshots_of_captures(archive, tmp_path):
    host = unpack(archive, tmp_path)
    copy = snapshot(host, "../copy")
    assert items(copy) == items(host)
    original, copied = (run("topology", "-v", "--root", tree.root) for tree in (host, copy))
    assert (original.code, copied.code) == (0, 0) and original.out.startswith("Node")
    assert copied.out == original.out


def test_no_secrets_or_serial_numbers(host):
    add_driver(host).add_service("slurmd", "Environment=TOKEN=SECRET\nLimitMEMLOCK=1G")
    host.write("proc/cmdline", "ro iommu=pt rd.iscsi.password=SECRET ds=nocloud;s=http://SECRET/ rootpw=SECRET "
               "root=UUID=SECRET cc: {password: SECRET} end_cc memmap=4G@16G -- --token SECRET")
    host.write("etc/slurm/slurm.conf", "AccountingStoragePass=SECRET")
    host.write("proc/sys/net/ipv4/tcp_fastopen_key", "SECRET")
    host.write("sys/class/dmi/id/product_serial", "SECRET")
    host.write("proc/cpuinfo", "processor : 0\nSerial : SECRET")
    host.write(f"proc/driver/nvidia/gpus/{GPU0}/information", "GPU UUID: SECRET")
    host.write("dev/kmsg", "6,0,0,-;SECRET\n4,1,0,-;NVRM: Xid (PCI:0000:13:00): 13, pid=1, name=SECRET")
    config = host / f"{host.paths[GPU0]}/config"
    config.write_bytes(config.read_bytes()[:0x104] + b"SECRET" + config.read_bytes()[0x10a:])
    copy = snapshot(host)
    assert subprocess.run(["grep", "-rl", "SECRET", copy.root], capture_output=True).stdout == b""
    assert copy.read("proc/cmdline").endswith(" memmap=4G@16G")
    assert "LimitMEMLOCK=1G" in copy.read("usr/lib/systemd/system/slurmd.service")


CREDENTIALS = {
    "flow": "boot: {arguments: [bmc.password=hunter2, nr_cpus=8]}",
    "last": "boot: {arguments: [nr_cpus=8, bmc.password=hunter2]}  # é, and before: bmc.password=hunter2old",
    "phrase": "description: é\nboot:\n  arguments:\n    - 'nr_cpus=8 url=ftp://a:hunter2@b/'\n"
              "#  x: {password: hunter2}",
    "block": "boot:\n  arguments:\n    - >-\n      bmc.token=hunter2\n      nr_cpus=8\n  without: [a.secret=hunter2]",
    "option": "boot: {arguments: [nr_cpus=8], module_options: {bmc: {password: {value: hunter2, severity: error}}}}",
    "alias": "description: &x hunter2\nboot: {arguments: [nr_cpus=8], module_options: {bmc: {psk: *x}}}",
    "check": "boot: {arguments: [nr_cpus=8, bmc.password=hunter2]}\ncmdline: [bmc.password=hunter2]\n"
             "sysfs: {/sys/module/bmc/parameters/psk: hunter2}",
}


def files_with(text, tree):
    return [path for path in tree.root.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


@pytest.mark.parametrize("kind, form", [(Grub, "option"), *((Bls, form) for form in CREDENTIALS)])
def test_no_credential_leaves_and_the_snapshot_still_verifies(tmp_path, kind, form):
    machine = kind(tmp_path / "host")
    host = machine.host
    host.fill("sys/module/bmc/parameters", password="hunter2", psk="hunter2")
    host.write("etc/hosttune/profile.yaml", CREDENTIALS[form])
    tune(host, "apply", code=None)
    if kind is Grub:
        machine.generate()
    machine.reboot()
    host.write("etc/hosttune/profile.yaml", CREDENTIALS[form] + "\nmemory: {thp: never}")
    tune(host, "apply"), tune(host, "rollback")
    copy = snapshot(host)
    assert files_with("hunter2", host) and files_with("hunter2", copy) == []
    # With the masked text, the digest of the real one would give the credential away.
    for generation in (host / "run/hosttune/generations").iterdir():
        assert files_with(generation.stem.split("-")[1], copy) == [] and not list(copy.root.rglob(generation.name))

    assert "nr_cpus=8" in str(yaml.safe_load(copy.read("etc/hosttune/profile.yaml"))["boot"]["arguments"])
    original, copied = ([(item["setting"], item["status"]) for item in tune(tree, "verify", "@current").items()]
                        for tree in (host, copy))
    assert copied == original and {status for _, status in copied} == {"ok"}
    original, copied = (run("status", "--root", tree.root, "--format=json").json for tree in (host, copy))
    assert copied["rolled_back"] and [copied[name] for name in ("generation", "files", "refresh")] == \
        [original[name] for name in ("generation", "files", "refresh")]
    assert run("diff", host.root, copy.root).out == ""

    bare = kind(tmp_path / "bare").host
    for tree in host, copy:
        inventory, export = run("inventory", "--root", tree.root), run("export", "--root", tree.root)
        differences = run("diff", bare.root, tree.root, "--format=json")
        assert "hunter2" not in f"{inventory.out}{inventory.err}{export.out}{export.err}{differences.out}"
        assert "=removed" in differences.out and "looks like a credential" in export.out
        assert "removed" not in str(yaml.safe_load(export.out))


def test_a_journal_and_a_profile_that_was_copied_are_masked(tmp_path):
    host = Bls(tmp_path / "host").host
    (host / "etc/hosttune/profile.yaml").unlink()
    (tmp_path / "site.yaml").write_text(CREDENTIALS["option"])
    tune(host, "enable", tmp_path / "site.yaml"), tune(host, "apply", "boot: {arguments: [a.token=hunter2]}")
    tune(host, "apply")
    copy = snapshot(host)
    assert files_with("hunter2", copy) == [] and "bmc.password=removed" in copy.read("run/hosttune/journal.json")
    assert run("status", "--root", copy.root, "--format=json").json["files"] == "in-force"
    assert "a.token=removed" in tune(copy, "revert", None, "--dry-run", "--only=boot", code=None).out


def test_a_profile_without_credentials_is_saved_as_it_is_unless_it_is_private(host):
    for path in (TOP / "profiles").glob("*.yaml"):
        host.write(f"etc/hosttune/profiles/own-{path.name}", path.read_text())
    host.write("etc/hosttune/profile.yaml", "memory: {thp: never}  # PRIVATE")
    host.write("etc/hosttune/profiles/broken.yaml", "a: [b, {password: PRIVATE")
    (host / "etc/hosttune/profile.yaml").chmod(0o600)
    tune(host, "apply")
    copy = snapshot(host)
    assert files_with("PRIVATE", copy) == []
    for path in (host / "etc/hosttune/profiles").glob("own-*"):
        assert (copy / path.relative_to(host.root)).read_text() == path.read_text()


def test_a_generation_is_whole_though_a_file_of_it_is_not_saved(host):
    host.write("srv/site.yaml", "memory: {thp: never}")
    host.write("etc/hosttune/profile.yaml", "include: /srv/site.yaml")
    tune(host, "apply")
    host.write("run/hosttune/learnt/kernel-log.json", '{"version": 1, "entries": {"a": "SECRET token=abc"}}')
    (host / "run/hosttune/learnt/kernel-log.json").chmod(0o600)
    copy = snapshot(host)
    assert tune(copy, "verify", "@current").statuses() == {"ok"} and files_with("SECRET", copy) == []


def test_other_tuners_are_named_in_a_snapshot_too(host):
    host.write("etc/sysctl.d/10-a.conf", "# SECRET\nvm.swappiness = 5")
    host.write("etc/tmpfiles.d/a.conf", f"f /a - - - - SECRET\nw /{THP}/enabled - - - - always")
    host.write("etc/netplan/a.yaml", "password: SECRET")
    profile, copy = "{sysctl: {vm.swappiness: 10}, memory: {thp: never}}", snapshot(host)
    original, copied = (tune(tree, "plan", profile).json["warnings"] for tree in (host, copy))
    assert copied == original and "10-a.conf:2" in str(copied) and "a.conf:2" in copied[-1]
    assert files_with("SECRET", copy) == []


def test_it_overwrites_nothing(host):
    assert run("snapshot", host / "etc", "--root", host.root).code == 2 and not (host / "etc/sys").exists()


@pytest.fixture
def twin(host, tmp_path):
    twin = gpu_server(tmp_path / "twin", cpus=16, gpus=4, gpu_vectors=2, nic_vectors=4)
    twin.fill("proc/sys/kernel", hostname="gpu18", ns_last_pid=77)
    twin.fill("proc/sys/fs", **{"file-nr": "1 2 3"})
    host.fill("proc/sys/fs", **{"file-nr": "7 8 9"})
    twin.write("proc/sys/kernel/random/boot_id", "another")
    twin.write("proc/cmdline", "BOOT_IMAGE=/vmlinuz root=UUID=1234 ro iommu=pt")
    return twin


def test_twins_give_no_output(host, twin):
    result = run("diff", snapshot(host).root, snapshot(twin, "other").root)
    assert (result.code, result.out, result.err) == (0, "", "")


@pytest.mark.parametrize("path, value, line", [
    (f"sys/bus/pci/devices/{GPU0}/current_link_width", 8, f"devices.gpu.link_width {GPU0} 16 -> 8"),
    ("sys/bus/pci/devices/0000:11:00.0/current_link_width", 8, "switch uplink 0000:11:00.0 32 GT/s x16 -> 32 GT/s x8"),
    (f"sys/bus/pci/devices/{GPU0}/device", "0x2335", f"gpu model {GPU0} 10de:2330 -> 10de:2335"),
    (f"{THP}/enabled", "[always] madvise never", "memory.thp madvise -> always"),
    ("proc/sys/vm/swappiness", 1, "sysctl.vm.swappiness 60 -> 1"),
    ("proc/sys/kernel/osrelease", "6.2.0", "kernel 6.1.0 -> 6.2.0"),
    ("sys/class/dmi/id/bios_version", "2.1", "bios none -> 2.1"),
    ("proc/cmdline", "ro", "cmdline iommu iommu=pt -> none"),
    (f"sys/bus/pci/devices/{GPU0}/class", "0xffffff", "devices.gpu.count 4 -> 3"),
])
def test_one_difference_is_one_line(host, twin, path, value, line):
    twin.write(path, value)
    result = run("diff", snapshot(host).root, "--root", twin.root)
    assert result.code == 1 and [" ".join(text.split()) for text in result.out.splitlines()] == [line]
