"""The boot section, on trees of each loader's files."""

import json
import os
import shutil
import time

import pytest
import yaml

from enabled import CONFIGURED
from harness import STORE, fault, run
from hosttree import HostTree
from images import bare_image
from loaders import DROPIN, EFI, ENTRIES, LEDGER, PLUGIN, Bls, Grub, Machine, boot

WHOLE = boot("nr_cpus=8", without=["quiet"], module_options={"nvidia": {"NVreg_X": False}}, blacklist=["nou-veau"])
ADDED = "nr_cpus=8 nvidia.NVreg_X=0 modprobe.blacklist=nou_veau"


@pytest.fixture
def bls(tmp_path):
    return Bls(tmp_path / "host")


@pytest.fixture
def grub(tmp_path):
    return Grub(tmp_path / "host")


def warnings(result):
    return "\n".join(result.json["warnings"])


def test_the_four_states_and_a_revert_in_a_later_boot(bls):
    before = bls.files()
    assert bls.do("plan", WHOLE).statuses() == {"drift"} and bls.files() == before
    assert {(item["status"], item["action"]) for item in bls.do("apply", WHOLE).items()} == {("pending", "reboot")}
    assert bls.options() == bls.options("5.14.0") == f"root=/dev/md0 ro {ADDED}"
    assert bls.options("0-rescue-1f") == "root=/dev/md0 ro quiet"
    bls.do("verify", WHOLE, code=3)
    assert bls.do("apply", WHOLE).writes == []

    bls.reboot("root=/dev/md0 ro quiet")
    assert "another reboot would not help" in bls.do("verify", WHOLE, code=1).item("boot.arguments")["message"]
    assert bls.do("apply", WHOLE, code=1).statuses() == {"drift"}
    bls.reboot()
    assert bls.do("verify", WHOLE).statuses() == {"ok"}

    bls.add_kernel("5.14.0", "root=/dev/md0 ro quiet")  # as Fedora's grub2-mkconfig may
    assert "not at the next boot" in bls.do("verify", WHOLE, code=1).item("boot.arguments")["message"]
    assert bls.do("apply", WHOLE).statuses() == {"changed"} and bls.options("5.14.0") == bls.options()
    assert {item["action"] for item in bls.do("revert").items()} == {"reboot"}
    assert bls.files() == before


def test_grub_under_ubuntus_cloud_drop_in(grub):
    grub.host.write("etc/default/grub.d/50-cloudimg-settings.cfg", 'GRUB_CMDLINE_LINUX_DEFAULT="console=tty1 quiet"')
    grub.generate()
    before = grub.files()
    assert {item["action"] for item in grub.do("apply", WHOLE).items()} == {"run:update-grub"}
    assert grub.do("apply", WHOLE).writes == []
    grub.generate()
    assert grub.lines() == [f"console=tty1 {ADDED}", "single"]
    grub.reboot()
    grub.do("verify", WHOLE)
    os.rename(grub.host / DROPIN, grub.host / "moved")
    assert DROPIN in grub.do("verify", WHOLE, code=1).item("boot.arguments")["message"]
    grub.do("apply", WHOLE)
    assert {item["action"] for item in grub.do("revert").items()} == {"run:update-grub"}
    grub.generate()
    assert grub.files() == before and not (grub.host / LEDGER).exists()


RIVALS = [  # theirs, ours, and the line after
    ("a hugepagesz=1G hugepages=4 b", "hugepagesz=1G hugepages=2", "a b hugepagesz=1G hugepages=2"),
    ("hugepagesz=1024M hugepages=4", "hugepagesz=1G hugepages=2", "hugepagesz=1G hugepages=2"),
    ("hugepagesz=1G hugepages=2", "hugepagesz=2M hugepages=2", "hugepagesz=1G hugepages=2 hugepagesz=2M hugepages=2"),
    ("default_hugepagesz=1G hugepages=4", "hugepagesz=1G hugepages=2",
     "default_hugepagesz=1G hugepagesz=1G hugepages=2"),
    ("hugepages=9", "hugepagesz=2M hugepages=2", "hugepagesz=2M hugepages=2"),
    ("isolcpus=0 a", "isolcpus=1", "a isolcpus=1"),
    ("iommu=off a", "iommu=pt", "a iommu=pt"),
    ("mitigations=off a", "mitigations=auto", "a mitigations=auto"),
    ("pci=noaer console=tty0", "pci=realloc=off", "pci=noaer console=tty0 pci=realloc=off"),
    ("pci=noaer,config_acs=1@a", "pci=config_acs=0@b", "pci=noaer,config_acs=1@a pci=config_acs=0@b"),
    ("pci=config_acs=0@b pci=config_acs=1@a", "pci=config_acs=0@b", "pci=config_acs=0@b"),
    ("a -- for init", "nosmt", "a nosmt -- for init"),
]


@pytest.mark.parametrize("theirs, ours, line", RIVALS)
def test_ours_wins_and_revert_brings_theirs_back(tmp_path, theirs, ours, line):
    bls, grub = Bls(tmp_path / "bls", theirs), Grub(tmp_path / "grub", default=theirs)
    before = bls.files(), grub.files()
    for machine in bls, grub:
        machine.do("apply", boot(ours))
    grub.generate()
    assert bls.options() == grub.lines()[0] == line
    for machine in bls, grub:
        assert machine.do("apply", boot(ours)).writes == []
        machine.do("revert")
    grub.generate()
    assert (bls.files(), grub.files()) == before


def test_recovery_loses_only_what_would_beat_ours(tmp_path):
    grub = Grub(tmp_path / "host", always="console=ttyS0,9600 isolcpus=0 nomodeset=1 *")
    grub.do("apply", boot("isolcpus=1", "console=ttyS0,115200", without=["nomodeset"]))
    grub.generate()
    assert grub.lines() == ["console=ttyS0,9600 * quiet isolcpus=1 console=ttyS0,115200", "single console=ttyS0,9600 *"]


def test_another_profile_replaces_a_value_and_keeps_the_rest(bls):
    bls.do("apply", boot("nr_cpus=8", "iommu=pt", "nosmt"))
    result = bls.do("apply", boot("nr_cpus=4", "iommu=nopt"))
    assert bls.options() == "root=/dev/md0 ro quiet nr_cpus=4 iommu=nopt nosmt" and warnings(result) == ""
    bls.do("revert", None, "--last")
    assert bls.options() == "root=/dev/md0 ro quiet nr_cpus=8 iommu=pt nosmt"
    result = bls.do("apply", boot("nr_cpus=4", without=["nosmt"]), "--prune")
    assert bls.options() == "root=/dev/md0 ro quiet nr_cpus=4"
    assert len([path for path in result.writes if "1f-6.1.0" in path and ".new" not in path]) == 1


PARTS = [  # where in the section, the value, and what it does to a line that has "quiet iommu=off"
    ("arguments", "iommu=pt", {"iommu=pt"}, {"iommu=off"}), ("arguments", "pci=noaer", {"pci=noaer"}, set()),
    ("arguments", "pci=realloc=off", {"pci=realloc=off"}, set()), ("without", "quiet", set(), {"quiet"}),
    ("arguments", "hugepagesz=1G hugepages=2", {"hugepagesz=1G", "hugepages=2"}, set()),
    ("module_options", "x", {"a.x=1"}, set()), ("module_options", "y", {"a.y=1"}, set()),
    ("blacklist", "b", {"modprobe.blacklist=b"}, set()), ("blacklist", "c", {"modprobe.blacklist=c"}, set()),
]


def section_of(parts):
    lists = {key: [value for own, value, *_ in parts if own == key] for key, *_ in parts}
    if "module_options" in lists:
        lists["module_options"] = {"a": dict.fromkeys(lists["module_options"], 1)}
    return json.dumps({"memory": {"thp": "madvise"}, **({"boot": lists} if lists else {})})


@pytest.mark.parametrize("flag, reboots", [("--root", False), ("--root", True), ("--image", False)])
@pytest.mark.parametrize("kind", ["grub", "systemd-boot", "blscfg"])
@pytest.mark.parametrize("step", [1, -1])
def test_each_part_can_be_pruned_alone(tmp_path, kind, flag, reboots, step):
    machine = Grub(tmp_path / "host", default="quiet iommu=off") if kind == "grub" else \
        Bls(tmp_path / "host", "root=/dev/md0 ro quiet iommu=off", {} if kind == "blscfg" else None)
    before, parts = machine.files(), PARTS[::step]
    for left in (parts[gone:] for gone in range(len(parts) + 1)):
        machine.do("apply", section_of(left), "--prune", flag=flag, code=None)  # no tree has the huge pages
        if kind == "grub":
            machine.generate()
        line = machine.reboot() if reboots else machine.next_cmdline()
        assert sorted(line.split(" ro ")[1].split()) == sorted(
            {"quiet", "iommu=off"}.union(*(part[2] for part in left)).difference(*(part[3] for part in left)))
        assert machine.do("apply", section_of(left), "--prune", flag=flag, code=None).writes == []
    assert machine.files() == before


@pytest.mark.parametrize("flag", ["--root", "--image"])
def test_each_line_of_modprobe_d_can_be_pruned_alone(tmp_path, flag):
    machine, parts = Machine(tmp_path / "host"), PARTS[5:]
    lines = ["options a x=1", "options a y=1", "blacklist b", "blacklist c"]
    for gone in range(len(parts) + 1):
        machine.do("apply", section_of(parts[gone:]), "--prune", flag=flag)
        text = b"".join(machine.files().values()).decode()
        assert [line for line in text.splitlines() if not line.startswith("#")] == lines[gone:]


@pytest.mark.parametrize("kind", [Bls, Grub])
@pytest.mark.parametrize("first, second, line", [
    (boot("a.x=1", "nosmt"), boot(module_options={"a": {"x": 1}}), "a.x=1"),
    (boot("intel_iommu=on iommu=pt", "iommu=pt"), boot("iommu=pt"), "iommu=pt"),
    (boot("intel_iommu=on iommu=pt"), boot("iommu=pt"), "iommu=pt"),
    (boot("intel_iommu=on iommu=pt"), boot("intel_iommu=on"), "intel_iommu=on"),
    (boot("pci=noaer,realloc=off"), boot("pci=noaer"), "pci=noaer"),
    (boot("iommu=pt"), boot("nosmt iommu=pt"), "nosmt iommu=pt"),
    (boot("nosmt", "nr_cpus=8"), "{boot: {arguments: [nr_cpus=8]}, cmdline: [quiet]}", "nr_cpus=8"),
])
@pytest.mark.parametrize("reboots", [False, True])
def test_one_prune_keeps_what_the_old_and_the_new_share(tmp_path, kind, first, second, line, reboots):
    machine = kind(tmp_path / "host")
    for profile in first, second:
        machine.do("apply", profile, "--prune", code=None)
        if kind is Grub:
            machine.generate()
        if reboots:
            machine.reboot()
    assert machine.next_cmdline().split(" ro ")[1] == f"quiet {line}"


def test_undo_goes_by_argument_and_keeps_what_others_have_done(bls):
    bls.add_kernel("5.14.0", "root=/dev/md0 ro nr_cpus=8")
    bls.do("apply", WHOLE)
    bls.add_kernel("6.1.0", f"audit=1 {bls.options()} nosmt")
    bls.add_kernel("6.2.0", bls.options())  # as grubby copies one
    bls.reboot()
    bls.do("revert")
    assert bls.options() == bls.options("6.2.0") == "audit=1 root=/dev/md0 ro quiet nosmt"
    assert bls.options("5.14.0") == "root=/dev/md0 ro nr_cpus=8"


def test_an_entrys_other_lines_keep_their_bytes(bls):
    text = b"# caf\xc3\xa9\r\n  title  A \r\nlinux /k\r\noptions\troot=/dev/md0  ro\r\n\r\n" \
        b"options  quiet \r\nsort-key z"
    bls.host.write(f"{ENTRIES}/1f-6.1.0.conf", text, mode=0o600)
    bls.do("apply", boot("nosmt"))
    path = bls.host / f"{ENTRIES}/1f-6.1.0.conf"
    assert path.read_bytes() == text.replace(b"quiet ", b"quiet nosmt") and path.stat().st_mode & 0o777 == 0o600
    os.rename(path, path := path.with_name("1f-6.1.0+2-1.conf"))  # the loader counts its boots
    bls.do("revert")
    assert path.read_bytes() == text


def test_another_systems_entries_are_left(bls):
    bls.host.write(f"{ENTRIES}/2e-9.9.conf", "options root=/dev/sdz1 quiet")
    bls.add_kernel("7.0", "root=UUID=abc quiet")  # its own, spelt another way
    bls.do("apply", boot("nosmt"))
    assert "nosmt" not in bls.host.read(f"{ENTRIES}/2e-9.9.conf") and bls.options("7.0").endswith("nosmt")
    bls.reboot("root=/dev/sdz1 quiet")
    bls.do("revert")
    assert "nosmt" not in bls.options()


def test_a_later_value_is_not_overruled_by_the_one_that_revert_brings_back(tmp_path):
    bls = Bls(tmp_path / "host", "ro isolcpus=0")
    bls.do("apply", boot("isolcpus=1"))
    bls.add_kernel("6.1.0", "ro isolcpus=domain,0")
    bls.do("revert")
    assert (bls.options(), bls.options("5.14.0")) == ("ro isolcpus=domain,0", "ro isolcpus=0")


def test_without_takes_whole_arguments_from_grub(tmp_path):
    grub = Grub(tmp_path / "host", default=r'default_hugepagesz=1G hugepagesz=2M hugepages=4096 acpi_osi=\"A B\" c')
    grub.do("apply", boot(without=["hugepagesz", "acpi_osi"]))
    grub.generate()
    assert grub.lines()[0] == "default_hugepagesz=1G c"


def test_entries_that_grub_does_not_read_are_not_written(tmp_path):
    bls = Bls(tmp_path / "host", variables={})
    bls.host.write("boot/grub2/grub.cfg", "linux /vmlinuz root=/dev/md0 ro")
    assert "not made from" in bls.do("apply", boot("nosmt"), code=1).item()["message"]


def test_a_new_rescue_entry_is_cleaned_and_the_lack_of_one_is_told(bls):
    bls.do("apply", boot("nosmt"))
    bls.add_kernel("0-rescue-1f", bls.reboot())
    new_kernel(bls, "6.2.0", bls.options())
    assert bls.options("0-rescue-1f") == "root=/dev/md0 ro quiet"
    (bls.host / f"{ENTRIES}/1f-0-rescue-1f.conf").unlink()
    assert "no recovery entry" in warnings(bls.do("plan", boot("a")))


def test_rhel_8s_kernelopts(tmp_path):
    bls = Bls(tmp_path / "host", "$kernelopts $tuned_params", {"kernelopts": "root=/dev/md0 ro rhgb isolcpus=0"})
    before = bls.files()
    assert "from a variable" in bls.do("apply", boot(without=["rhgb"]), code=1).item()["message"]
    assert bls.files() == before
    bls.do("apply", boot("isolcpus=1", "nosmt"))
    assert bls.options() == "isolcpus=1 $kernelopts $tuned_params nosmt"
    bls.do("revert")
    assert bls.files() == before


def test_rhel_9s_tuned_params(tmp_path):
    bls = Bls(tmp_path / "host", "root=/dev/md0 ro rhgb $tuned_params", {"tuned_params": "nosmt"})
    assert bls.do("apply", boot("nosmt")).writes == []
    bls.host.write("boot/grub2/grubenv", "tuned_params=")
    bls.do("apply", boot("nosmt", without=["rhgb"]))
    assert bls.options() == "root=/dev/md0 ro $tuned_params nosmt"


def new_kernel(bls, version, options):
    bls.add_kernel(version, options)
    assert run("apply", "--new-kernel", version, "--root", bls.host.root).code == 0
    return bls.options(version)


def test_the_plug_in_adds_ours_and_keeps_withdrawn_ones_out(bls):
    bls.do("apply", boot("nr_cpus=8", without=["quiet"]))
    running = bls.reboot()
    assert new_kernel(bls, "6.2.0", running) == "root=/dev/md0 ro nr_cpus=8"
    bls.do("apply", boot("nosmt"), "--prune")
    assert new_kernel(bls, "6.3.0", running) == "root=/dev/md0 ro quiet nosmt"
    bls.do("revert")
    assert new_kernel(bls, "6.4.0", running) == bls.options("6.2.0") == "root=/dev/md0 ro quiet"

    bls.host.write("etc/kernel/cmdline", "root=/dev/md0 rw")
    bls.do("apply", boot("nosmt", without=["quiet"]))
    assert new_kernel(bls, "6.5.0", "root=/dev/md0 rw") == "root=/dev/md0 rw nosmt"
    (bls.host / PLUGIN).unlink()
    assert "a new kernel lacks" in warnings(bls.do("verify", boot("nosmt"), code=3))
    bls.do("revert")
    assert bls.options("6.5.0") == "root=/dev/md0 rw"


@pytest.mark.parametrize("path, name",
                         [(EFI.format("StubInfo"), "unified kernel image"), ("run/ostree-booted", "ostree"),
                          ("proc/cmdline", "network boot")])
def test_other_loaders_are_named_and_not_written(bls, path, name):
    bls.host.write(path, "root=/dev/md0 BOOTIF=01-aa quiet")
    before = bls.files()
    item = bls.do("apply", boot("nosmt"), code=1).item()
    assert item["status"] == "failed" and name in item["message"] and bls.files() == before
    bls.do("apply", boot("quiet"))


def test_without_a_loader_modules_go_to_modprobe_d(tmp_path):
    machine, profile = Machine(tmp_path / "host"), boot(module_options={"a": {"b": 1}}, blacklist=["nouveau"])
    machine.host.write("sys/module/nouveau/initstate", "live")
    assert "initramfs" in machine.do("plan", profile).item("boot.blacklist")["message"]
    assert machine.do("apply", profile).item("boot.blacklist")["action"] == "reboot"
    assert machine.host.read("etc/modprobe.d/zz-hosttune.conf").splitlines()[3:] == \
        ["options a b=1", "blacklist nouveau"]
    machine.reboot("ro")
    assert "build that again" in machine.do("verify", profile, code=1).item("boot.blacklist")["message"]
    shutil.rmtree(machine.host / "sys/module/nouveau")
    machine.do("verify", profile)
    machine.do("revert")
    assert machine.files() == {}


def test_no_state_asks_for_a_reboot_for_ever(bls):
    statuses = []
    for _ in range(4):
        statuses += bls.do("apply", boot("nosmt"), code=None).statuses()
        bls.add_kernel("6.1.0", "root=/dev/md0 ro quiet")
        bls.reboot()
    assert statuses == ["pending", "drift", "drift", "drift"]


def test_a_rewrite_of_what_was_in_effect_has_asked_for_no_reboot(bls):
    bls.do("apply", boot("nosmt"))
    bls.reboot()
    bls.add_kernel("6.1.0", "root=/dev/md0 ro quiet")
    assert bls.do("apply", boot("nosmt")).statuses() == {"changed"}
    bls.add_kernel("6.1.0", "root=/dev/md0 ro quiet")
    bls.reboot()
    assert bls.do("apply", boot("nosmt")).statuses() == {"pending"}


def test_what_somebody_else_has_just_configured_is_pending(bls):
    for version in "6.1.0", "5.14.0":
        bls.add_kernel(version, "root=/dev/md0 nosmt")
    for offset, code in (-100, 3), (100, 1):
        bls.host.write("proc/stat", f"cpu 1\nbtime {int(time.time()) + offset}")
        bls.do("verify", boot("nosmt"), code=code)


def test_enable_writes_it_and_only_disable_or_a_named_revert_takes_it_out(bls):
    before = bls.files()
    (bls.host / "etc/hosttune/profile.yaml").unlink()
    bls.do("enable", boot("nr_cpus=8"))
    assert bls.options().endswith("nr_cpus=8")
    bls.reboot()
    bls.do("apply")
    bls.do("enable", boot("nr_cpus=4"))
    assert bls.do("verify", "@current", code=None).statuses() == {"skipped"}
    bls.do("apply")
    bls.do("revert")
    assert bls.options().endswith("nr_cpus=4")
    bls.do("revert", None, "--only", "boot")
    assert bls.files() == before
    bls.do("apply")
    bls.do("disable")
    assert bls.files() == before


@pytest.mark.parametrize("words", [[], ["--last"]])
@pytest.mark.parametrize("tried", [boot("mitigations=off"), boot("nr_cpus=4"), boot(without=["nr_cpus"])])
def test_a_revert_on_an_enabled_host_ends_an_experiment(bls, tried, words):
    bls.host.write(CONFIGURED, boot("nr_cpus=8"))
    bls.do("enable", None, "--now")
    before = bls.files()
    bls.do("apply", tried)
    assert bls.files() != before
    bls.do("revert", None, *words)
    assert bls.files() == before


def test_so_it_does_after_the_reboot_that_the_experiment_needed(bls):
    bls.host.write(CONFIGURED, boot("nr_cpus=8"))
    bls.do("enable", None, "--now")
    bls.do("apply", boot("mitigations=off"))
    assert "mitigations=off" in bls.reboot()
    bls.do("apply", None, "--from-unit")
    assert bls.do("revert").item("boot.arguments")["action"] == "reboot"
    assert bls.reboot() == "root=/dev/md0 ro quiet nr_cpus=8"


@pytest.mark.parametrize("refresh, line", [("pinned", "nr_cpus=8 nosmt"), ("follow", "nr_cpus=4 audit=1")])
def test_a_refresh_takes_all_of_an_edit_or_none(bls, refresh, line):
    mode = "" if refresh == "pinned" else f"refresh: {refresh}\n"
    bls.host.write(CONFIGURED, mode + "boot: {arguments: [nr_cpus=8, nosmt]}")
    bls.do("apply")
    bls.host.write(CONFIGURED, mode + "boot: {arguments: [nr_cpus=4, audit=1]}")
    bls.do("apply", None, "--refresh")
    assert bls.options() == f"root=/dev/md0 ro quiet {line}"
    bls.do("verify", "@current", code=3)


FOR_THE_GPU = """boot: {arguments: [nr_cpus=8]}
sysctl: {vm.swappiness: %d}
overrides:
- when: {device: gpu}
  boot: {arguments: [nr_cpus=4, nosmt]}
"""


@pytest.mark.parametrize("swappiness", [10, 20], ids=["as it was", "edited"])
def test_a_gpu_that_is_missing_at_a_boot_changes_no_argument(bls, swappiness):
    bls.host.write(CONFIGURED, FOR_THE_GPU % 10)
    bls.do("enable", None, "--now")
    before = bls.files()
    bls.host.write(CONFIGURED, FOR_THE_GPU % swappiness)
    assert bls.reboot().endswith("nr_cpus=4 nosmt")
    bls.do("apply", None, "--from-unit", "--fact", "device=none")
    assert bls.files() == before and bls.host.read("proc/sys/vm/swappiness") == str(swappiness)


@pytest.mark.parametrize("without", ["{arguments: [nr_cpus=4, nosmt]}", "null"])
def test_nor_does_it_under_not(bls, without):
    bls.host.write(CONFIGURED, f"boot: {{arguments: [nr_cpus=8]}}\noverrides:\n- when: {{not: {{device: gpu}}}}\n"
                               f"  boot: {without}")
    bls.do("enable", None, "--now")
    before = bls.files()
    assert bls.reboot().endswith("nr_cpus=8")
    bls.do("apply", None, "--from-unit", "--fact", "device=none", code=None)
    assert bls.files() == before


def test_what_leaves_the_text_goes_though_its_device_is_missing(bls):
    bls.host.write(CONFIGURED, FOR_THE_GPU % 10)
    bls.do("apply")
    bls.host.write(CONFIGURED, FOR_THE_GPU.replace(", nosmt", "") % 10)
    bls.do("apply", None, "--from-unit", "--fact", "device=none")
    assert bls.options() == "root=/dev/md0 ro quiet nr_cpus=4"


def test_an_override_that_now_names_another_host_is_restored(bls):
    for name, line in ("gpu17", " nosmt"), ("gpu18", ""):
        bls.host.write(CONFIGURED, f"overrides: [{{when: {{hostname: {name}}}, boot: {{arguments: [nosmt]}}}}]")
        bls.do("apply")
        assert bls.options() == f"root=/dev/md0 ro quiet{line}"


@pytest.mark.parametrize("flag", ["--root", "--image"])
def test_enable_takes_out_what_it_wrote_for_the_profile_before(bls, flag):
    (bls.host / CONFIGURED).unlink()
    bls.do("enable", "{boot: {arguments: [nosmt]}, limits: {memlock: 1G}}", flag=flag)
    bls.do("apply", boot("audit=1"), flag=flag)
    bls.do("enable", boot("nr_cpus=8"), flag=flag)
    assert bls.options() == "root=/dev/md0 ro quiet audit=1 nr_cpus=8" and not list(bls.host.root.rglob("90-hosttune*"))


def test_an_image_tells_of_what_its_profile_lacks(bls):
    bls.host.write(CONFIGURED, boot("nosmt", "audit=1"))
    bls.do("enable", flag="--image")
    bls.host.write(CONFIGURED, boot("nosmt"))
    assert "audit=1" in warnings(bls.do("verify", flag="--image", code=None))
    bls.do("enable", None, "--prune", flag="--image")
    assert bls.options().endswith("quiet nosmt") and warnings(bls.do("verify", flag="--image", code=None)) == ""


@pytest.mark.parametrize("rule, words", [(fault("write", "*/.1f-6.1.0.conf.new", "ENOSPC"), "No space left"),
                                         (fault("open", "*/.1f-*.conf.new", "EROFS"), "Read-only"),
                                         (fault("open", f"*/{STORE}/.*.new", "EROFS"), "were not touched")])
def test_a_failed_write_puts_every_file_back_and_the_rest_is_applied(bls, rule, words):
    before = bls.files()
    result = bls.do("apply", "{memory: {thp: never}, boot: {arguments: [nosmt]}}", faults=[rule], code=1)
    assert words in result.item("boot.arguments", status="failed")["message"]
    assert result.statuses("memory.thp") == {"changed"} and bls.files() == before
    assert not (bls.host / LEDGER).exists() and "nosmt" not in run("history", "-v", "--root", bls.host.root).out


def test_atomic_takes_both_back(bls):
    before, rule = bls.files(), fault("write", "*/.1f-6.1.0.conf.new", "EIO")
    bls.do("apply", "{memory: {thp: never}, boot: {arguments: [nosmt]}}", "--atomic", faults=[rule], code=1)
    assert "never" != bls.host.read("sys/kernel/mm/transparent_hugepage/enabled")
    bls.do("apply", "{boot: {arguments: [nosmt]}, devices: {rdma: {irq_affinity: spread}}}", "--atomic", code=1,
           faults=[fault("write", "*/smp_affinity_list", "EINVAL")])
    assert bls.files() == before


def test_what_is_out_of_sight_is_not_forgotten(bls):
    bls.do("apply", boot("nosmt"))
    os.rename(bls.host / "boot", bls.host / "unmounted")
    assert "mount /boot" in bls.do("revert", code=1).item()["message"]
    os.rename(bls.host / "unmounted", bls.host / "boot")
    bls.do("revert")
    assert bls.options() == "root=/dev/md0 ro quiet"


def test_grubs_file_is_undone_without_the_ledger_and_a_strangers_is_left(grub):
    grub.do("apply", boot("nosmt"))
    (grub.host / LEDGER).unlink()
    grub.reboot()
    grub.do("revert")
    assert not (grub.host / DROPIN).exists()
    grub.host.write(DROPIN, "# mine")
    assert "not managed" in grub.do("apply", boot("nosmt"), code=1).item()["message"]
    grub.host.write(LEDGER, "{")
    grub.do("apply", boot("nosmt"), code=4)


def test_an_image_runs_nothing_and_leaves_cpu_lists_to_its_first_boot(tmp_path):
    image = Machine.__new__(Grub)
    image.host = bare_image(tmp_path / "image")
    image.host.write("etc/default/grub", "GRUB_CMDLINE_LINUX=\nGRUB_CMDLINE_LINUX_DEFAULT=quiet")
    (image.host / "etc/default/grub.d").mkdir()
    profile = boot("hugepagesz=1G hugepages=8", "isolcpus=${first 1 per node}", without=["quiet"])
    assert "must stay" in image.do("apply", profile, "--fact", "memory=8G", flag="--image", code=1).out
    image.do("enable", profile, flag="--image")
    result = image.do("verify", flag="--image", code=3)
    assert [item["action"] or item["reason"] for item in result.items("boot.arguments")] == \
        ["run:update-grub", "at-boot"]
    assert "--fact memory" in warnings(result)
    image.generate()
    assert image.lines()[0] == "hugepagesz=1G hugepages=8"
    image.do("verify", flag="--image")
    image.do("disable", flag="--image")
    assert not (image.host / DROPIN).exists() and not list((image.host / STORE).iterdir())


def test_cmdline_warns_when_an_argument_has_left_the_entries(bls):
    bls.reboot("root=/dev/md0 nosmt")
    assert "boot.arguments would keep it" in warnings(bls.do("verify", "cmdline: [nosmt]"))
    assert "boot.arguments" in bls.do("verify", "cmdline: [a=1]", code=1).item()["message"]
    assert bls.do("apply", "cmdline: [a=1]").writes == []


@pytest.mark.parametrize("kind", [Bls, Grub])
def test_export_snapshot_and_diff(tmp_path, kind):
    usual, odd = kind(tmp_path / "usual"), kind(tmp_path / "odd")
    odd.do("apply", WHOLE)
    odd.do("apply", boot("a.password=hunter2"))
    if kind is Grub:
        odd.generate()
    odd.reboot()
    copy = HostTree(tmp_path / "copy")
    assert run("snapshot", copy.root, "--root", odd.host.root).code == 0
    assert not [path for path in copy.root.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]
    assert run("verify", "-", "--root", copy.root, stdin=WHOLE).code == 0
    assert yaml.safe_load(run("export", "--only", "boot", "--root", copy.root).out)["boot"] == {
        "arguments": ["nr_cpus=8"], "without": ["quiet"], "module_options": {"nvidia": {"NVreg_X": 0}},
        "blacklist": ["nou_veau"]}
    assert "boot" not in yaml.safe_load(run("export", "--root", usual.host.root).out)
    differences = {row["setting"]
                   for row in run("diff", "--format=json", usual.host.root, copy.root).json["differences"]}
    assert differences >= {"boot.arguments", "boot.without", "boot.module_options.nvidia.NVreg_X", "boot.blacklist"}
