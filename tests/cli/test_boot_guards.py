"""What the boot section refuses, how its text stays text, and how its effect is judged."""

import json
import re
import shutil

import pytest
import yaml

from harness import NIC0, TOP, run
from hosttree import CPU, NODE, gpu_server
from loaders import Bls, Grub, boot
from nics import add_interface


@pytest.fixture
def bls(tmp_path):
    return Bls(tmp_path / "host")


@pytest.mark.parametrize("profile", [
    *(boot(word) for word in ("root=/dev/sda", "init=/bin/sh", "rd.break", "ro", "rw", "a rootflags=x", "single",
                              "systemd.unit=rescue.target", "a=`id`", "a='b'", "a=\\$b", 'a="b', 'a=b"c"', "a -- b",
                              "$(id)", "a=\u00a0", "a=${HOME}", "a=${first 0 per node}", "a=1 a=2", "#a",
                              "pci=noaer,off")),
    *(boot(without=[word]) for word in ("root", "ro", "rd.lvm.lv=a/b", "init=/x", "a b")),
    boot(module_options={"rd": {"break": 1}}), boot(module_options={"a": {"b c": 1}}), boot(blacklist=["a,b"]),
    boot("a=1", "a=2"), boot("iommu=off", "iommu=pt"), boot("a=1", without=["a"]),
    boot("hugepagesz=1G hugepages=1", "hugepagesz=1024M hugepages=2"), boot(*(f"a.b{n}" for n in range(300))),
    "{boot: {arguments: [a=1]}, cmdline: [a=2]}", "{boot: {without: [a]}, cmdline: [a=2]}", "cmdline: [a=1 a=2]",
    "cmdline: [a -- b]", "cmdline: [pci=noaer, pci=aer]", "cmdline: [isolcpus=1, isolcpus=2]",
])
def test_refused_on_any_host(profile):
    result = run("validate", "-", stdin=profile)
    assert result.code == 2 and result.err.startswith("<stdin>:1:"), result


@pytest.mark.parametrize("key, refused, fine, words", [
    ("vm.max_map_count", "1", "262144", "could no longer start"), ("fs.file-max", "0x10", "0x10000", "below 4096"),
    ("vm.mmap_min_addr", "1073741824", "65536", "above 1048576"), ("kernel.modules_disabled", " 1", "0", "lasts"),
    ("net.ipv4.tcp_mem", "1 1 1", "4096 8192 16384", "off the network"), ("kernel.pid_max", "01777", "1777", "octal"),
    ("vm.min_free_kbytes", "1,000,000", "1000000", "commas")])
def test_a_value_that_sysctl_refuses_is_refused_as_an_argument(key, refused, fine, words):
    def validate(profile):
        return run("validate", "-", stdin=profile)

    argument = f'sysctl.{key}="{refused}"'
    for profile in (f"sysctl: {{{key}: '{refused}'}}", boot(argument), boot(f"quiet {argument.replace('.', '..')}"),
                    f"overrides: [{{when: {{arch: aarch64}}, {boot(argument)[1:]}]"):
        result = validate(profile)
        assert result.code == 2 and result.err.startswith("<stdin>:1:") and words in result.err, result
    for profile in (boot(f'sysctl.{key}="{fine}"'), boot(without=[argument]), f"cmdline: ['{argument}']",
                    boot({"value": argument, "enforce": False})):
        assert validate(profile).code == 0, profile


def test_a_stored_generation_with_such_an_argument_opens_but_does_not_write_it(bls):
    text, digest = boot("sysctl.vm.max_map_count=1"), 0xcbf29ce484222325
    for byte in f"{len(text)}:{text}".encode():
        digest = (digest ^ byte) * 0x100000001b3 % 2 ** 64
    bls.host.write(f"var/lib/hosttune/generations/1-{digest:016x}.json", json.dumps(
        {"version": 1, "time": "2026-12-30T06:50:17Z", "files": [{"name": "old.yaml", "text": text, "includes": {}}]}))
    files = bls.files()
    assert bls.do("verify", "@1", code=1).item("boot.arguments")["status"] == "drift"
    assert "could no longer start" in bls.do("apply", "@1", code=1).item("boot.arguments")["message"]
    assert bls.files() == files


UNDONE = [  # an argument, a setting, a value that would undo the argument, and one that would not
    ("transparent_hugepage=never", "memory: {thp: %s}", "always", "{one_of: [madvise, never]}"),
    ("transparent_hugepage=never", "sysfs: {/sys/kernel/mm/transparent_hugepage/enabled: %s}", "madvise", "never"),
    ("numa_balancing=disable", "memory: {numa_balancing: %s}", "true", "false"),
    ("numa-balancing=enable", "sysctl: {kernel.numa_balancing: %s}", 0, 3),
    ("sysctl.vm.swappiness=10", "sysctl: {vm.swappiness: %s}", "{min: 11}", "{max: 10}"),
    ("sysctl.fs.file-max=0x10000", "sysctl: {fs.file-max: %s}", 10000, 65536),
    ("sysctl.vm.max_map_count=65530", "memory: {max_map_count: {min: %s}}", 262144, 65530),
    ("sysctl.net.ipv4.conf.all.rp_filter=1", "sysctl: {net.ipv4.conf.*.rp_filter: %s}", 2, 1),
    ("sysctl.vm.dirty_ratio=10", "sysctl: {vm.dirty_bytes: %s}", 65536, 0),
    ("pcie_aspm.policy=performance", "pcie: {aspm_policy: %s}", "powersave", "performance"),
    ("cpufreq.default_governor=powersave", "cpu: {governor: %s}", "performance", "powersave"),
    ("nosmt", "sysfs: {/sys/devices/system/cpu/smt/control: %s}", "'on'", "'off'"),
    ("hugepagesz=1G hugepages=4", "memory: {hugepages: {1G: %s}}", 2, 8),
    ("hugepagesz=1G hugepages=0:2,1:2", "memory: {hugepages: {1G: %s}}", 3, 4),
    ("hugepages=512", "sysctl: {vm.nr_hugepages: %s}", 0, 512),
    ("nvme_core.io_timeout=255", "sysfs: {/sys/module/nvme_core/parameters/io_timeout: %s}", 30, 255),
    ("a.b", "sysfs: {/sys/module/a/parameters/b: %s}", "N", "Y"),
    ("module_blacklist=a_b", "modules: {a_b: %s}", "loaded", "unloaded"),
]


@pytest.mark.parametrize("argument, setting, undoes, agrees", UNDONE)
def test_an_argument_that_a_setting_would_undo_is_refused(argument, setting, undoes, agrees):
    written = f"boot: {{arguments: ['{argument}']}}\n{setting}"
    result = run("validate", "-", stdin=written % undoes)
    assert result.code == 2 and result.err.startswith("<stdin>:1:") and "at <stdin>:2)" in result.err, result
    assert run("validate", "-", stdin=written % agrees).code == 0
    # What is only checked holds by being on the line.
    assert run("validate", "-", stdin=f"cmdline: ['{argument}']\n{setting % undoes}").code == 0


@pytest.mark.parametrize("profile, code", [
    ("{boot: {module_options: {a: {b: 1}}}, sysfs: {/sys/module/a/parameters/b: 2}}", 2),
    (boot("pcie_aspm=off", "pcie_aspm.policy=performance"), 2), (boot("systemd.mask=a", "systemd.mask=b"), 0),
    ("{boot: {blacklist: [a]}, modules: {a: loaded}}", 0),
    ("{boot: {without: [transparent_hugepage=never]}, memory: {thp: always}}", 0),
    ("{boot: {arguments: [hugepagesz=1G hugepages=4]}, sysctl: {vm.nr_hugepages: 0}}", 0),
    ("{boot: {arguments: [default_hugepagesz=1G hugepages=4]}, sysctl: {vm.nr_hugepages: 0}}", 2),
    ("{boot: {arguments: [cpufreq.default_governor=powersave]},"
     " sysfs: {/sys/devices/system/cpu/cpufreq/policy0/scaling_governor: performance}}", 0),
    ("{boot: {arguments: [sysctl.net.ipv4.conf.all.rp_filter=1]},"
     " sysctl: {net.ipv4.conf.*.rp_filter: 2, net.ipv4.conf.all.rp_filter: {exclude: true}}}", 0),
])
def test_only_what_would_be_drift_for_ever_is_refused(profile, code):
    assert run("validate", "-", stdin=profile).code == code


def test_a_contradiction_that_a_release_has_stored_still_opens(bls):
    """That release applied memory.thp: never, and then memory.thp: always with transparent_hugepage=never."""
    shutil.copytree(TOP / "tests/fixtures/contradiction-9222729", bls.host.root, dirs_exist_ok=True)
    bls.reboot()
    assert "cannot hold together" in run("status", "--format=json", "--root", bls.host.root).json["files_problem"]
    assert len(run("history", "--format=json", "--root", bls.host.root).json["runs"]) == 2
    assert bls.do("verify", "@2", code=1).item("boot.arguments")["want"] == "transparent_hugepage=never"
    bls.do("apply", None, "--from-unit", code=2)
    assert bls.host.read("sys/kernel/mm/transparent_hugepage/enabled") == "always"
    bls.do("rollback")
    assert bls.host.read("sys/kernel/mm/transparent_hugepage/enabled") == "never"
    assert bls.options() == "root=/dev/md0 ro quiet"


@pytest.mark.parametrize("arguments, words", [
    (["hugepagesz=1G hugepages=2040"], "must stay"), (["hugepages=99999999999999999999"], "must stay"),
    (["hugepagesz=1G hugepages=1024", "hugepagesz=2M hugepages=520000"], "must stay"),
    (["hugepagesz=1G hugepages=1:1020"], "node1"), (["hugepagesz=1G hugepages=7:1"], "node 7"),
    (["mem=4G", "hugepagesz=1G hugepages=4"], "must stay"), (["mem=64M"], "less than 1G"),
    (["hugepagesz=512M hugepages=1"], "it offers 2M, 1G"), (["default_hugepagesz=16G"], "no huge pages of 16G"),
    (["hugepagesz=1G hugepages=1", "hugepages=512"], "ignore|give the size|no command line"),
    (["isolcpus=0-1"], "every CPU"), (["isolcpus=domain,all"], "every CPU"), (["isolcpus=0-N:2/2"], "every CPU"),
    (["isolcpus=0", "nohz_full=1"], "every CPU"), (["isolcpus=${first 1 per package}"], "every CPU"),
    (["maxcpus=1", "isolcpus=0"], "every CPU"),
    (["isolcpus=1-9"], "past CPU 1"), (["modprobe.blacklist=a,nvme"], "root disk"),
    (["module_blacklist=xfs"], "root disk"), (["rd.driver.blacklist=nouveau,nvme-core"], "root disk"),
    (["a.b=" + "x" * 1000, "a.c=" + "x" * 1020], "the kernel takes 2047"),
    ([f"a{n}=1" for n in range(40)], "more than 28"),
])
def test_refused_on_this_host_before_any_write(bls, arguments, words):
    for verb in "plan", "apply":
        result = bls.do(verb, boot("nosmt", *arguments), code=None)
        assert result.writes == [] and not result.json["changed"] and (verb == "plan" or result.code in (1, 2))
        assert any(word in result.out for word in words.split("|")), result


def small_machine(root, others=""):
    """It has 2 GiB and much swap, and others have put those arguments on its line."""
    machine = Bls(root, f"root=/dev/md0 ro {others}")
    machine.host.write("proc/meminfo", "MemTotal: 2097152 kB\nMemAvailable: 9000 kB\nSwapTotal: 9000000 kB\n"
                                       "Committed_AS: 300000 kB\nHugepagesize: 2048 kB")
    machine.host.write("proc/loadavg", "0.1 0.1 0.1 2/3000 4242")
    machine.host.fill("proc/sys/vm", overcommit_ratio=50, overcommit_memory=0, swappiness=60)
    return machine


@pytest.mark.parametrize("others, argument, refused, fine, words", [
    ("", "sysctl.vm.nr_hugepages=%s", 1000, 500, "must stay"),
    ("", "sysctl.vm..nr_hugepages=%s", "0x3e8", "0x10", "stay"),
    ("", "sysctl.vm.nr_hugepages_mempolicy=%s", 1000, 100, "must stay"),
    ("", 'sysctl.vm.nr_hugepages="%s"', "1000 pages", " 10", "plain number"),
    ("hugepagesz=1G hugepages=1", "sysctl.vm.nr_hugepages=%s", 100, 0, "must stay"),
    ("hugepages=400", "sysctl.vm.nr_hugepages=%s", 600, 500, "must stay"),
    ("default_hugepagesz=1G", "sysctl.vm.nr_hugepages=%s", 2, 1, "must stay"),
    ("sysctl/vm/nr_hugepages=0100", "hugepagesz=1G hugepages=%s", 1, 0, "1152 of"),
    ("sysctl.vm.nr_hugepages=100", "default_hugepagesz=%s", "1G", "2M", "must stay"),
    ("", "sysctl.vm.min_free_kbytes=%s", 1000000, 500000, "could spare"),
    ("hugepages=400", "sysctl.vm.min_free_kbytes=%s", 500000, 65536, "could spare"),
    ("sysctl.vm.min_free_kbytes=500000", "hugepages=%s", 400, 10, "could spare"),
    ("", "sysctl.vm.watermark_scale_factor=%s", 3000, 200, "could spare"),
    ("sysctl.vm.overcommit_memory=2", "sysctl.vm.overcommit_ratio=%s", 1, 80, "init could not start"),
    ("sysctl.vm.overcommit_kbytes=1000", "sysctl.vm.overcommit_memory=%s", 2, 1, "init could not start"),
    ("", "sysctl.kernel.pid_max=%s", 2048, 32768, "3000 tasks"),
    ("", 'sysctl.vm.swappiness="%s"', "1 2", 1, "1 number"),
])
def test_a_sysctl_on_the_line_has_its_guards(tmp_path, others, argument, refused, fine, words):
    machine = small_machine(tmp_path / "host", others)
    result = machine.do("apply", boot(argument % refused), code=1)
    assert words in result.item()["message"] and result.writes == []
    machine.do("apply", boot(argument % fine))


def test_a_sysctl_is_weighed_although_the_host_has_that_value_now(tmp_path):
    machine = small_machine(tmp_path / "host")
    machine.host.write("proc/sys/vm/nr_hugepages", 1000)
    machine.do("apply", boot("sysctl.vm.nr_hugepages=1000"), code=1)


def test_the_memory_of_gpus_is_no_room_for_huge_pages(bls):
    """As on GB200, two nodes have CPUs and 956 GiB, and four have only a GPU's memory."""
    for node, gib in enumerate([478, 478, 184, 184, 184, 184]):
        bls.host.write(f"{NODE}/node{node}/meminfo",
                       "\n".join(f"Node {node} {field}: {gib << 20} kB" for field in ("MemTotal", "MemFree")))
        if node > 1:
            bls.host.write(f"{NODE}/node{node}/cpulist", "")
    bls.host.write(f"{NODE}/online", "0-5")
    bls.host.write("proc/meminfo", f"MemTotal: {1692 << 20} kB\nMemAvailable: {1692 << 20} kB")
    bls.host.write("proc/sys/vm/nr_hugepages", 0)
    for profile in boot("hugepages=%d"), boot("sysctl.vm.nr_hugepages=%d"), "sysctl: {vm.nr_hugepages: %d}":
        result = bls.do("apply", profile % (1172 * 512), code=1)
        assert result.writes == [] and re.search(f"of the {956 << 10} MiB|free memory for", result.item()["message"])
        bls.do("apply", profile % (900 * 512))


def test_a_sysctl_that_the_kernel_lacks_is_drift(bls):
    profile = boot("sysctl.vm.nr-hugepages=4")
    bls.do("apply", profile)
    bls.reboot()
    assert "has no /proc/sys/vm/nr-hugepages" in bls.do("verify", profile, code=1).item()["message"]


def test_the_root_disks_drivers_are_found_through_its_layers(bls):
    host, pci = bls.host, "sys/devices/pci0/0000:01:00.0"
    host.write("proc/1/mountinfo", "1 0 253:0 / / rw shared:1 - ext4 /dev/mapper/root rw")
    host.fill("sys/devices/virtual/block/dm-0", size=1)
    host.fill(f"{pci}/host0/block/sda/sda2", size=1)
    host.link("sys/dev/block/253:0", "sys/devices/virtual/block/dm-0")
    host.link("sys/devices/virtual/block/dm-0/slaves/sda2", f"{pci}/host0/block/sda/sda2")
    host.link(f"{pci}/driver", "sys/bus/pci/drivers/odd-hba")
    host.write("sys/module/odd_lib/holders/odd_hba", "")
    for module in "odd_hba", "odd_lib", "dm-mod", "ext4":
        assert "root disk" in bls.do("apply", boot(blacklist=[module]), code=1).item()["message"]
    bls.do("apply", boot(blacklist=["nvme"]))


def with_nic_in_use(machine):
    add_interface(machine.host, "eth0", NIC0, up=True)
    machine.host.write("sys/module/mlxfw/holders/mlx5_core", "")
    machine.host.write("sys/module/bonding/initstate", "live")
    return machine


NETWORK = "ip=eth0:dhcp bond=bond0:eth0"
NETWORK_CHANGES = [boot(without=["ip"]), boot(without=["bond"]), boot("ip=eth1:dhcp"), boot("net.ifnames=0"),
                   boot(blacklist=["mlx5_core"]), boot(blacklist=["mlxfw"]), boot("rd.driver.blacklist=bonding")]


@pytest.mark.parametrize("root, mount", [
    ("root=UUID=1 netroot=iscsi:10.0.0.1::::iqn.a:b", "ext4"), ("root=nfs:10.0.0.1:/a", "ext4"),
    ("root=UUID=1 rd.nvmf.discover=tcp,10.0.0.1", "xfs"), ("root=live:http://a/b.img", "squashfs"), ("ro", "nfs4")])
def test_a_root_on_the_network_keeps_its_way_there(tmp_path, root, mount):
    machine = with_nic_in_use(Bls(tmp_path / "host", f"{root} {NETWORK}"))
    machine.host.write("proc/1/mountinfo", f"1 0 0:20 / / rw - {mount} a rw")
    for profile in NETWORK_CHANGES + [boot(without=["netroot"])] * ("netroot" in root):
        result = machine.do("apply", profile, code=1)
        assert "the network" in result.item()["message"] and result.writes == []
    machine.do("apply", boot("iommu=pt", "rd.driver.blacklist=nouveau", blacklist=["igb"]))


def test_a_local_root_needs_no_network(tmp_path):
    machine = with_nic_in_use(Bls(tmp_path / "host", f"root=/dev/md0 {NETWORK}"))
    machine.do("apply", boot("netroot=iscsi:10.0.0.1::::iqn.a:b"), code=1)
    for profile in NETWORK_CHANGES:
        machine.do("apply", profile)


@pytest.mark.parametrize("others, path, text, code", [
    ("", "proc/1/mountinfo", "2 1 8:1 / /boot rw - xfs /dev/sda1 rw", 1), ("", "etc/fstab", "UUID=1\t/boot xfs", 1),
    ("boot=UUID=1", "etc/fstab", "UUID=1 /boot xfs", 0), ("", "etc/fstab", "#a /boot xfs\nb /boot/efi vfat", 0)])
def test_fips_needs_to_be_told_of_a_separate_boot(tmp_path, others, path, text, code):
    machine = Bls(tmp_path / "host", f"root=/dev/md0 {others}")
    machine.host.write(path, text)
    machine.do("apply", boot("fips=0"))
    assert ("unless boot=" in machine.do("apply", boot("fips=1"), code=code).out) == bool(code)


TEXTS = ["memmap=64K$0x18690000", "pci=config_acs=xx110x1@0000:01:00.0;xx101x1@0000:02:00.0", "a=$(id>ran)|b&*#"]


def test_an_argument_stays_text(tmp_path, bls):
    grub, rhel = Grub(tmp_path / "grub"), Bls(tmp_path / "rhel", variables={})
    for machine in grub, bls:
        machine.do("apply", boot(*TEXTS))
    grub.generate()
    for machine in grub, bls:
        assert machine.reboot().split()[-3:] == TEXTS
        machine.do("verify", boot(*TEXTS))
    assert not (grub.host / "ran").exists()
    for text in TEXTS[0], TEXTS[2]:
        assert "for a variable" in rhel.do("apply", boot(text), code=1).item()["message"]
    assert "quotes" in grub.do("apply", boot('acpi_osi="Windows 2015"'), code=1).item()["message"]
    bls.do("apply", boot('acpi_osi="Windows  2015"'))
    assert bls.options().endswith('acpi_osi="Windows  2015"')


@pytest.mark.parametrize("rule, cpus", [("first 2 per package", "0-1,4-5,8-9,12-13"), ("first 1 per node", "0,4,8,12"),
                                        ("all  but first 3 per package", "3,7,11,15")])
def test_lists_of_whole_cores(tmp_path, rule, cpus):
    """Node 0 has CPUs 0-3 and their other threads, 8-11."""
    host = gpu_server(tmp_path / "large", cpus=16, gpus=0)
    host.write("boot/loader/entries/a.conf", "options ro")
    assert run("apply", "-", "--root", host.root, stdin=boot(f"rcu_nocbs=${{{rule}}}")).code == 0
    assert host.read("boot/loader/entries/a.conf") == f"options ro rcu_nocbs={cpus}"


def test_a_later_profile_replaces_and_withdraws():
    def shown(text):
        return yaml.safe_load(run("show", "-", "--fact", "page_size=4K", stdin=text).out)["boot"]

    assert shown("{include: gb200, boot: {arguments: [hugepagesz=2M hugepages=8], without: [earlycon, console]}}") == {
        "arguments": ["numa_balancing=disable", "hugepagesz=1G hugepages=2", "hugepagesz=2M hugepages=8"],
        "without": ["earlycon", "console"]}
    assert shown("{boot: {module_options: {a: {x: 1}, b: {x: [1, 2], y: 2}}}, overrides: {when: {page_size: 4K},"
                 " boot: {module_options: {a: null, b: {y: null}}}}}") == {"module_options": {"b": {"x": "1,2"}}}


def test_an_inherited_argument_stays_if_it_holds_before_the_new_one():
    profile = ("{boot: {arguments: [hugepages=512]}, overrides: {when: {arch: x86_64},"
               " boot: {arguments: [hugepagesz=1G hugepages=1]}}}")
    shown = run("show", "-", "--fact", "arch=x86_64", stdin=profile)
    assert yaml.safe_load(shown.out)["boot"] == {"arguments": ["hugepages=512", "hugepagesz=1G hugepages=1"]}


def test_only_the_unsafe_profiles_give_up_a_protection():
    for name in "hgx", "gb200":
        safe, unsafe = (run("show", profile).out for profile in (name, f"{name}-unsafe"))
        assert [word in safe for word in ("iommu", "init_on_alloc", "acs_redir=")] == [False] * 3
        assert "iommu" in unsafe and "init_on_alloc=0" in unsafe


POOL = f"{NODE}/node1/hugepages/hugepages-1048576kB/nr_hugepages"
UNKNOWN = '5,0,0,-;Unknown kernel command line parameters "splash {}", will be passed to user space.'


@pytest.mark.parametrize("argument, path, wrong, right", [
    ("hugepagesz=1G hugepages=4", POOL, 3, 4), ("hugepagesz=1G hugepages=1:4", POOL, 3, 5),
    ("isolcpus=1", f"{CPU}/isolated", "", 1), ("nohz_full=1", f"{CPU}/nohz_full", "(null)", 1),
    ("iommu=pt", "sys/kernel/iommu_groups/0/type", "DMA-FQ", "identity"),
    ("iommu.passthrough=0", "sys/kernel/iommu_groups/0/type", "identity", "DMA"),
    ("a.b=1", "sys/module/a/parameters/b", "N", "Y"), ("a.b=0x10", "sys/module/a/parameters/b", 10, 16),
    ("nvidia.NVreg_RestrictProfilingToAdminUsers=0", "proc/driver/nvidia/params", "RmProfilingAdminOnly: 1",
     "RmProfilingAdminOnly: 0"),
    ("a.b=x", "dev/kmsg", "3,0,0,-;a: `x' invalid for parameter `b'", "6,0,0,-;Linux"),
    ("pci=noaer,bogus=1", "dev/kmsg", "3,0,0,-;PCI: Unknown option `bogus=1'", "3,0,0,-;PCI: Unknown option `other'"),
    ("transparent_hugepage=never", "sys/kernel/mm/transparent_hugepage/enabled", "[always] never", "always [never]"),
    ("sysctl.fs.file-max=0x10000", "proc/sys/fs/file-max", 10000, 65536),
    ("sysctl.vm.nr_hugepages=8", "proc/sys/vm/nr_hugepages", 5, 8),
    ("hardlockup_all_cpu_backtrace=1", "proc/sys/kernel/hardlockup_all_cpu_backtrace", 0, 1),
    ("cpufreq.default_governor=ondemand", f"{CPU}/cpufreq/policy0/scaling_governor", "powersave", "ondemand"),
    ("processor.max_cstate=0", "sys/module/processor/parameters/max_cstate", 8, 1),
    ("pti=on a=1", "dev/kmsg", UNKNOWN.format("a=1"), UNKNOWN.format("pti=on")),
    ("modprobe.blacklist=a", "sys/module/a/initstate", "live", "going"),
    ("rd.driver.blacklist=nouveau", "sys/module/nouveau/initstate", "live", "going"),
    ("nosmt", f"{CPU}/smt/active", 1, 0), ("nosmt=force", f"{CPU}/smt/control", "off", "forceoff"),
    ("console=tty0 console=ttyS0,115200", "proc/consoles", "tty0   -WU (EC p  )    4:1",
     "ttyS0   -W- (EC p a)    4:64\ntty0   -WU (E  p  )    4:1"),
    ("splash isol-cpu=1", "dev/kmsg", UNKNOWN.format("isol-cpu=1"), UNKNOWN.format("other")),
])
def test_being_there_is_not_being_in_effect(bls, argument, path, wrong, right):
    bls.do("apply", boot(argument))
    bls.reboot()
    bls.host.write(path, wrong)
    assert bls.do("verify", boot(argument), code=1).item()["action"] is None
    assert bls.do("apply", boot(argument), code=1).statuses() == {"drift"}
    if path != "dev/kmsg":
        assert bls.do("verify", f"cmdline: ['{argument}']").json["warnings"]
    bls.host.write(path, right)
    bls.do("verify", boot(argument))
    assert bls.do("verify", f"cmdline: ['{argument}']").json["warnings"] == []
    # An argument that has no effect is not called "in effect" just because the entries lack it.
    bls.host.write(path, wrong)
    bls.do("revert")
    warnings = " ".join(bls.do("verify", f"cmdline: ['{argument}']").json["warnings"])
    assert path == "dev/kmsg" or (warnings and f"{argument} is in effect" not in warnings)


def test_a_blacklisted_module_that_the_profile_wants_loaded_late_is_no_drift(bls):
    profile = "{boot: {blacklist: [amdgpu]}, modules: {amdgpu: {value: loaded, enforce: false}}}"
    bls.do("apply", profile)
    bls.reboot()
    bls.host.write("sys/module/amdgpu/initstate", "live")
    assert bls.do("verify", profile).statuses() == {"ok"}
    bls.do("verify", boot(blacklist=["amdgpu"]), code=1)


@pytest.mark.parametrize("log, words", [(None, "or does not show it"), ("6,0,0,-;Linux", None),
                                        ("4,0,0,-;ib_umad: unknown parameter 'opt1' ignored", "has ignored it")])
def test_a_parameter_that_the_module_lacks_is_a_warning(bls, log, words):
    profile = boot(module_options={"ib_umad": {"opt1": "noop"}})
    bls.do("apply", profile)
    bls.reboot()
    bls.host.write("sys/module/ib_umad/initstate", "live")
    if log:
        bls.host.write("dev/kmsg", log)
    warnings = bls.do("verify", profile).json["warnings"]
    assert words in warnings[0] if words else warnings == []


def test_an_option_for_a_module_that_the_kernel_lacks_is_drift(bls):
    index = f"lib/modules/{bls.host.read('proc/sys/kernel/osrelease')}/modules.dep"
    profile = boot(module_options={"nvida": {"a": 1}})
    bls.host.write(index, "kernel/nvidia.ko:")
    assert "no module nvida" in bls.do("plan", profile, code=None).json["warnings"][0]
    bls.do("apply", profile)
    bls.reboot()
    assert "no module nvida" in bls.do("verify", profile, code=1).item()["message"]
    bls.host.write("sys/module/nvida/initstate", "live")  # as from a container
    bls.do("verify", profile)
    shutil.rmtree(bls.host / "sys/module/nvida")
    bls.host.write(index, "updates/nvida.ko.zst:")
    bls.do("verify", profile)


def test_the_kernel_takes_the_first_console_of_a_type(tmp_path):
    machine, profile = Bls(tmp_path / "host", "ro console=ttyS1,115200"), boot("console=tty0 console=ttyS0")
    assert "no effect after console=ttyS1" in machine.do("plan", profile, code=None).json["warnings"][0]
    machine.do("apply", profile)
    machine.reboot()
    machine.host.write("proc/consoles", "tty0   -WU (EC p  )    4:1\nttyS1   -W- (E  p a)    4:65")
    assert "ttyS0 is no console: console=ttyS1" in machine.do("verify", profile, code=1).item()["message"]
    assert "/dev/console is tty0" in machine.do("verify", boot("console=ttyS1,115200")).json["warnings"][0]
    assert run("snapshot", tmp_path / "copy", "--root", machine.host.root).code == 0
    assert "(EC p  )" in (tmp_path / "copy/proc/consoles").read_text()


def test_no_built_in_profile_names_a_console_or_suits_only_one_model():
    for path in (TOP / "profiles").glob("*.yaml"):
        assert "console=" not in str(yaml.safe_load(path.read_text()))
    for name, own, other in ("hgx", "10de:2330", "10de:20b2"), ("amd-instinct", "1002:74a1", "1002:740c"):
        assert ["pci=realloc=off" in run("show", name, "--fact", f"device={device}").out
                for device in (own, other)] == [True, False]


@pytest.mark.parametrize("risky, plain, words", [
    (boot(module_options={"a": {"count": "lots"}}), boot(module_options={"a": {"count": "0x10"}}), "cannot parse"),
    (boot("a.count=08"), boot("a.count=-1"), "cannot parse"), (boot("a.count"), boot("a.switch"), "cannot parse"),
    (boot("a.switch=2"), boot("a.switch=off", "a.word=2"), "cannot parse"),
    (boot(blacklist=["mlx5_core"]), boot(blacklist=["igb"]), "cut the host off"),
    (boot("rd.driver.blacklist=mlxfw"), boot("rd.driver.blacklist=nouveau"), "cut the host off"),
    (boot("net.ifnames=0"), boot("biosdevname=0"), "rename"),
    (boot(without=["biosdevname"]), boot(without=["quiet"]), "rename"),
    (boot("acpi=off"), boot("acpi=force"), "interrupts"),
])
def test_the_plan_warns_of_what_may_not_come_back(tmp_path, risky, plain, words):
    machine = with_nic_in_use(Bls(tmp_path / "host", "ro quiet biosdevname=0"))
    machine.host.fill("sys/module/a/parameters", count=4, switch="N", word="auto")
    assert words in machine.do("plan", risky, code=None).json["warnings"][0]
    assert machine.do("plan", plain, code=None).json["warnings"] == []


@pytest.mark.parametrize("usual, kept", [(512 << 20, "hugepages=4 "), (2 << 20, "")])
def test_a_bare_count_is_of_the_kernels_own_size(tmp_path, usual, kept):
    grub, bls = Grub(tmp_path / "grub", default="hugepages=4"), Bls(tmp_path / "bls", "root=/dev/md0 ro hugepages=4")
    phrase = "hugepagesz=2M hugepages=8"
    for machine in grub, bls:
        machine.host.write("sys/kernel/mm/transparent_hugepage/hpage_pmd_size", usual)
        machine.host.write(f"{NODE}/node0/hugepages/hugepages-524288kB/nr_hugepages", 0)
        for profile in boot(phrase), boot(phrase, "quiet"):
            machine.do("apply", profile)
            grub.generate()
            assert f"ro {kept}{phrase}" in machine.next_cmdline()
        for profile in boot("hugepages=2", phrase), boot(f"hugepages=2 {phrase}"):
            machine.do("apply", profile, code=0 if kept else 2)
            grub.generate()
            assert not kept or f"hugepages=2 {phrase}" in machine.next_cmdline()


def test_an_image_is_told_its_page_size(tmp_path):
    bls = Bls(tmp_path / "host", "ro hugepages=4")
    shutil.rmtree(bls.host / "sys")
    bls.do("apply", boot("hugepagesz=2M hugepages=8"), "--fact", "page_size=64K", flag="--image")
    assert bls.options() == "ro hugepages=4 hugepagesz=2M hugepages=8"
