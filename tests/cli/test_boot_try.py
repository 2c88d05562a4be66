"""A changed boot section is tried for one boot. tests/vm/cases/boot-*.sh do the same with real loaders."""

import fcntl
import json
import threading

import jsonschema
import pytest

from enabled import CONFIGURED
from harness import GPU0, TOP, fault, run
from hosttree import HostTree
from loaders import EFI, ENTRIES, LEDGER, boot
from tried import LINK, LOADERS, Debian, Rhel, Suse, SystemdBoot, needs_watched

pytestmark = needs_watched
GOOD, BAD = boot("nr_cpus=8", without=["quiet"]), boot("nr_cpus=8", "bad=1", without=["quiet"])


@pytest.fixture(params=LOADERS)
def machine(request, tmp_path):
    return request.param(tmp_path / "host")


@pytest.fixture
def one(tmp_path):
    """For what does not depend on the loader."""
    return SystemdBoot(tmp_path / "host")


def make_lasting(machine, profile=GOOD):
    machine.do("apply", profile)
    assert machine.boot().endswith("TRY")


def fail_to_boot(machine):
    assert "hosttune.try" in machine.start()
    return machine.boot(code=1)


def status(machine):
    return machine.run("status", "--format=json").json["boot_try"]


def test_a_good_section_is_tried_made_lasting_and_reverted(machine):
    before = machine.files()
    assert "one boot tries it" in machine.do("plan", GOOD).item("boot.arguments")["message"]
    assert {(item["status"], item["action"]) for item in machine.do("apply", GOOD).items()} == {("pending", "reboot")}
    assert machine.do("apply", GOOD).writes == [] and status(machine) == "pending"
    machine.do("verify", GOOD, code=3)

    assert machine.start().split()[2:] == ["panic=10", "rd.timeout=300", "rd.shell=0", "rd.emergency=reboot"]
    machine.host.write("proc/sys/kernel/panic", 10)
    assert machine.do("verify", GOOD).statuses() == {"ok"} and status(machine) == "running"
    assert machine.do("apply", GOOD, "--from-unit").writes == []
    machine.come_up()
    assert machine.do("verify", GOOD).json["warnings"] == [] and status(machine) is None
    assert machine.host.read("proc/sys/kernel/panic") == "0" and not (machine.host / LINK).is_symlink()

    machine.install_kernel("6.2.0")
    assert machine.boot() == "nr_cpus=8"
    machine.do("revert")
    assert machine.boot() == "quiet" and not any(b"hosttune" in text for text in machine.files().values())
    assert {path: text for path, text in machine.files().items() if path in before and "/grub" not in path} == \
        {path: text for path, text in before.items() if "/grub" not in path}


@pytest.mark.parametrize("stage", ["waiting", "running", "failed", "lasting"])
@pytest.mark.parametrize("verb", ["revert", "disable"])
def test_undoing_at_any_stage_leaves_the_files_byte_for_byte(machine, stage, verb):
    before = machine.files()
    machine.do("apply", GOOD)
    for step in {"running": [machine.start], "failed": [machine.start] * 2, "lasting": [machine.boot]}.get(stage, []):
        step()
    machine.do(verb)
    assert machine.files() == before and machine.boot() == "quiet"


@pytest.mark.parametrize("boots", [0, 1])
def test_so_it_does_with_a_grubenv_that_had_no_next_entry(tmp_path, boots):
    rhel = Rhel(tmp_path / "host")
    rhel.save({"saved_entry": "1f-6.1.0"})
    before = rhel.files()
    rhel.do("apply", GOOD)
    for _ in range(boots):
        rhel.boot()
    rhel.do("revert")
    assert rhel.files() == before


def test_a_grubenv_that_cannot_be_read_is_not_taken_for_cleared(tmp_path):
    debian = Debian(tmp_path / "host")
    before = debian.files()
    debian.do("apply", GOOD)
    for nth in range(1, 6):
        result = debian.do("revert", code=None, faults=[fault("open", "*/grubenv", "EIO", nth)])
        assert result.code != 0 or not debian.environment().get("next_entry")
        debian.do("revert")
        assert debian.files() == before
        debian.do("apply", GOOD)


@pytest.mark.parametrize("kind, path", [(SystemdBoot, f"{ENTRIES}/1F-610~1.NEW"), (Debian, "boot/grub/.hosttune.cfg"),
                                        (Debian, "boot/grub/.hosttune.cfg.new")])
def test_what_a_power_cut_has_left_goes(tmp_path, kind, path):
    machine = kind(tmp_path / "host")
    before = machine.files()
    machine.do("apply", GOOD)
    machine.host.write(path, "half")
    machine.do("revert")
    assert machine.files() == before


def test_a_boot_that_does_not_come_up_is_not_repeated(machine):
    make_lasting(machine)
    lasting = machine.files()
    machine.host.write(CONFIGURED, BAD)
    machine.do("enable", None, "--now")
    assert "bad=1" in machine.start() and machine.start() == "nr_cpus=8"
    for verb, *words in ["verify"], ["apply", "--from-unit"], ["apply", "--prune"], ["verify", "--reboot-file=/run/r"]:
        item = machine.do(verb, None, *words, code=1).item(status="drift")
        assert item["target"] == "bad=1" and "did not come up" in item["message"] and "--retry" in item["message"]
    assert machine.files() == lasting and status(machine) == "failed" and not (machine.host / "run/r").exists()

    assert machine.do("plan", None, "--retry").json["changed"]
    machine.do("apply", None, "--retry")
    assert machine.boot() == "nr_cpus=8 bad=1 TRY" and machine.boot() == "nr_cpus=8 bad=1"
    machine.do("verify")


def test_the_reboot_file_is_made_once_and_again_for_a_retry(one):
    def wants_reboot():
        (one.host / "run/r").unlink(missing_ok=True)
        one.do("verify", BAD, "--reboot-file=/run/r", code=None)
        return (one.host / "run/r").exists()

    one.do("apply", BAD)
    assert wants_reboot() and fail_to_boot(one) == "quiet" and not wants_reboot()
    one.do("apply", BAD, "--retry")
    assert wants_reboot()


def test_a_section_that_is_changed_is_tried_and_one_that_is_changed_back_is_not(one):
    one.do("apply", GOOD)
    one.do("apply", BAD)
    assert fail_to_boot(one) == "quiet"
    make_lasting(one, GOOD)
    one.do("apply", BAD, code=1)
    assert one.boot() == "nr_cpus=8"


def test_another_profile_does_not_bring_back_what_has_failed(one):
    one.do("apply", boot("bad=1"))
    fail_to_boot(one)
    one.do("apply", boot("nosmt"))
    assert one.boot() == "quiet nosmt TRY"


def test_two_profiles_that_failed_together_are_not_put_together_again(one, tmp_path):
    first, second = tmp_path / "a.yaml", tmp_path / "b.yaml"
    for path, argument in (first, "a=1"), (second, "b=1"):
        path.write_text(boot(argument))
        one.do("apply", path)
    fail_to_boot(one)
    assert "(a=1, b=1) did not come up" in one.do("verify", first, code=1).item()["message"]
    one.do("apply", first)
    assert f"`hosttune apply --retry {second}`" in one.do("apply", second, code=1).item()["message"]
    assert one.boot() == "quiet a=1 TRY"


def test_the_history_has_each_verdict_once(machine):
    make_lasting(machine)
    machine.do("apply", BAD)
    machine.start()
    machine.start()
    machine.do("apply", BAD, code=1)
    machine.come_up()
    history = machine.run("history", "--format=json").json
    jsonschema.validate(history, json.loads((TOP / "schemas/history.schema.json").read_text()))
    assert [(change["target"], change["after"]) for one in history["runs"] for change in one["changes"]
            if change["setting"] == "boot.try"] == [("bad=1", "failed"), ("nr_cpus=8, without quiet", "lasting")]


def test_status_names_what_waits_and_a_revert_what_it_cancels(tmp_path):
    debian = Debian(tmp_path / "host")
    debian.host.write(CONFIGURED, GOOD)
    debian.do("enable", None, "--now")
    for faults in [], [fault("open", "*/grub.cfg", "EACCES")]:
        assert "nr_cpus=8, without quiet: " in debian.run("status", faults=faults).out
    assert debian.do("revert").item("boot.try")["target"] == "nr_cpus=8, without quiet"
    assert debian.run("status", "--format=json").json["pending"] == []


def test_a_command_outwaits_a_confirmation(one):
    one.do("apply", GOOD)
    with open(one.host / "run/hosttune/lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        threading.Timer(1.5, fcntl.flock, [lock, fcntl.LOCK_UN]).start()
        one.do("apply", GOOD, "--timeout=1")


def test_an_edit_that_is_taken_back_before_the_reboot_needs_none(machine):
    machine.host.write(CONFIGURED, GOOD)
    make_lasting(machine, None)
    lasting = machine.files()
    for text in BAD, boot("nosmt"), GOOD:
        machine.host.write(CONFIGURED, text)
        machine.do("apply")
    assert machine.files() == lasting and machine.do("verify").statuses() == {"ok"}


def test_taking_an_argument_out_is_tried_too(machine):
    machine.host.write(CONFIGURED, boot("a=1", "b=1"))
    make_lasting(machine, None)
    machine.host.write(CONFIGURED, boot("a=1"))
    machine.do("apply")
    assert fail_to_boot(machine) == "quiet a=1 b=1" and status(machine) == "failed"
    assert machine.do("apply", None, "--prune").writes == []
    machine.do("apply", None, "--retry")
    assert machine.boot() == "quiet a=1 TRY" and machine.boot() == "quiet a=1"


def test_a_revert_ends_a_try_that_only_takes_out(machine):
    before = machine.files()
    make_lasting(machine)
    machine.do("apply", "memory: {thp: never}", "--prune")
    assert machine.do("revert").item("boot.try")["action"] == "reboot" and machine.files() == before


def test_a_revert_on_an_enabled_host_makes_nothing_lasting_that_was_not_tried(one):
    one.host.write(CONFIGURED, boot("nr_cpus=8"))
    one.do("enable", None, "--now")
    one.boot()
    lasting = one.files()
    one.host.write(CONFIGURED, boot("nr_cpus=4"))
    one.do("apply")
    one.do("apply", boot("nosmt"))
    one.do("revert")
    assert one.files() == lasting


def test_a_rollback_writes_what_has_passed_and_tries_what_has_not(machine):
    for value in 1, 2, 3, 4:
        machine.host.write(CONFIGURED, boot(f"a={value}"))
        machine.do("apply")
        if value % 2:
            machine.boot()
    machine.do("rollback")
    assert machine.boot() == "quiet a=3"
    machine.do("rollback")
    assert fail_to_boot(machine) == "quiet a=3"
    machine.do("rollback")
    assert machine.boot() == "quiet a=1"


def lose_nic(machine, is_lost=True):
    (machine.nic / "carrier").write_text(f"{int(not is_lost)}\n")


def lose_gpu(machine):
    (machine.host / f"sys/bus/pci/devices/{GPU0}/driver").unlink()


@pytest.mark.parametrize("lose, words", [(lose_nic, "had no link"), (lose_gpu, f"GPU at {GPU0} had no driver")])
def test_a_boot_that_loses_a_device_has_ten_minutes(one, lose, words):
    one.do("apply", GOOD)
    one.start()
    lose(one)
    one.host.write("run/up-ms", 599000)
    assert words in one.do("apply", GOOD).json["warnings"][0]
    one.come_up(minutes=10, code=1)
    assert words in one.do("verify", GOOD, code=1).item("boot.arguments")["message"]
    # The device is gone as this try begins, and must come back all the same.
    one.do("apply", GOOD, "--retry")
    one.start()
    one.come_up(minutes=10, code=1)
    assert one.boot() == "quiet"
    one.do("apply", GOOD, "--retry", "--disruptive")
    assert one.boot() == "nr_cpus=8 TRY" and one.boot() == "nr_cpus=8"


def test_a_link_that_is_late_passes_and_one_that_a_power_cycle_finds_missing_is_named(one):
    for profile in GOOD, BAD:
        one.do("apply", profile)
        one.start()
        lose_nic(one)
        one.host.write("run/up-ms", 1000)
        one.do("apply", profile)
        lose_nic(one, False)
        if profile == GOOD:
            one.come_up(minutes=9)
    assert one.boot(code=1) == "nr_cpus=8"
    assert one.nic.name in one.do("verify", BAD, code=1).item(status="drift")["message"]


def test_a_link_that_comes_up_after_the_boots_own_apply_is_expected_too(one):
    one.host.write(CONFIGURED, GOOD)
    lose_nic(one)
    one.do("apply", None, "--from-unit")
    lose_nic(one, False)
    one.do("apply", None, "--refresh")
    one.start()
    lose_nic(one)
    one.come_up(minutes=10, code=1)


def test_on_another_machine_coming_up_is_enough(machine):
    machine.do("apply", GOOD)
    machine.host.write("etc/machine-id", "2e")
    lose_nic(machine)
    if isinstance(machine, SystemdBoot):
        (machine.host / EFI.format("LoaderEntryOneShot")).unlink()
        assert machine.boot() == "quiet"
    assert machine.boot() == "nr_cpus=8 TRY" and machine.boot() == "nr_cpus=8"


def test_a_kernel_that_is_installed_in_between_is_the_one_that_is_tried(machine):
    machine.do("apply", GOOD)
    machine.install_kernel("6.2.0")
    machine.do("verify", GOOD, code=3)
    assert "nr_cpus=8" in machine.start() and "6.2.0" in machine.host.read("proc/cmdline")
    machine.install_kernel("6.3.0")  # from the line of the try, which has not passed
    assert machine.boot(code=1) == "quiet" and "6.3.0" in machine.host.read("proc/cmdline")


@pytest.mark.parametrize("theirs_first", [True, False])
def test_anothers_entry_for_one_boot_has_its_turn(machine, theirs_first):
    if theirs_first:
        machine.choose_once(machine.other)
        assert machine.other in machine.do("apply", GOOD).item("boot.arguments")["message"]
    else:
        machine.do("apply", GOOD)
        machine.choose_once(machine.other)
    assert machine.do("apply", GOOD).writes == []
    assert machine.boot() == "quiet" and "5.14.0" in machine.host.read("proc/cmdline")
    machine.do("verify", GOOD, code=3)
    assert machine.boot() == "nr_cpus=8 TRY"

    machine.do("apply", BAD)
    machine.choose_once(machine.other)
    machine.do("revert")
    assert machine.boot() == "quiet" and "5.14.0" in machine.host.read("proc/cmdline")


def test_boots_that_pass_the_loader_by_do_not_go_on_for_ever(machine):
    before, codes = machine.files(), []
    machine.do("apply", GOOD)
    for code in 0, 0, 1:
        machine.reboot(machine.host.read("proc/cmdline"))
        machine.come_up(code=code)
        codes.append(machine.do("verify", GOOD, code=None).code)
    assert codes == [3, 3, 1] and "kexec" in machine.run("status").out and machine.files() == before


def test_a_try_that_has_been_disarmed_is_drift(tmp_path):
    rhel = Rhel(tmp_path / "host")
    rhel.do("apply", GOOD)
    rhel.choose_once("")
    rhel.do("verify", GOOD, code=1)
    rhel.do("apply", GOOD)
    assert rhel.boot() == "nr_cpus=8 TRY"


def test_without_the_unit_an_apply_confirms(one):
    (one.host / "usr/lib/systemd/system/hosttune-confirm.service").unlink()
    assert "run `hosttune apply` in that boot" in one.do("apply", GOOD).item("boot.arguments")["message"]
    one.boot()
    assert one.do("apply", GOOD).json["changed"] and one.boot() == "nr_cpus=8"


@pytest.mark.parametrize("kind", [Debian, Rhel])
@pytest.mark.parametrize("mount, words", [(["btrfs"], "btrfs"), (["zfs"], "zfs"),
                                          (["xfs", "virtual/block/dm-0"], "LVM"),
                                          (["ext4", "virtual/block/md0/md0p1"], "RAID")])
def test_where_grub_cannot_forget_the_line_is_written_directly(tmp_path, kind, mount, words):
    machine = kind(tmp_path / "host")
    machine.mount(*mount)
    message = machine.do("plan", GOOD).item("boot.arguments")["message"]
    assert words in message and "no way back but the recovery entry" in message
    machine.do("apply", GOOD)
    assert machine.boot() == "nr_cpus=8"


def test_a_tree_is_written_directly_and_says_so(one):
    assert "no way back" in run("plan", "-", "--root", one.host.root, stdin=GOOD).out
    assert run("apply", "-", "--root", one.host.root, stdin=GOOD).code == 0 and one.boot() == "nr_cpus=8"


def test_the_lines_own_panic_and_time_out_stand_and_ours_is_judged_without_the_additions(one):
    one.add_entry("6.1.0", "root=/dev/vda ro rd.timeout=900 panic=5 -- init")
    one.do("apply", GOOD)
    assert "panic=10" not in (line := one.start()) and "rd.timeout=300" not in line and line.endswith("reboot -- init")
    one.come_up()
    one.do("apply", boot(without=["panic"]))
    assert "panic=10" in one.start()
    one.do("verify", boot(without=["panic"]))
    assert "nr_cpus" in (inventory := one.run("inventory").out) and "hosttune.try" not in inventory


@pytest.mark.parametrize("kind", [Rhel, SystemdBoot])
def test_a_semicolon_reaches_the_kernel(tmp_path, kind):
    machine, text = kind(tmp_path / "host"), "pci=config_acs=xx111x0@0008:00:00.0;xx110x1@0008:02:00.0"
    machine.do("apply", boot(text))
    assert machine.boot() == f"quiet {text} TRY"
    machine.install_kernel("6.2.0")  # from /proc/cmdline, which has no quotes
    assert machine.boot() == f"quiet {text}"
    machine.do("verify", boot(text))
    machine.install_kernel("6.3.0")
    machine.do("revert")
    assert machine.boot() == "quiet"


CHOICES = [  # the entries' names with what they hold besides, what is configured, and the default
    ({"a-6.9": "", "a-6.10": "", "a-6.10~rc1": ""}, "", "a-6.10"),
    ({"a-6.9": "", "a-6.10+0-3": ""}, "", "a-6.9"),
    ({"a-1": "sort-key x\nversion 7", "a-2": "sort-key x\nversion 6", "a-3": ""}, "", "a-1"),
    ({"a-6.9": "", "a-6.10": "", "a-7": ""}, "timeout 3\ndefault a-6.*", "a-6.10"),
    ({"a-6.9+2": "", "a-6.10": ""}, "default A-6.9.conf", "a-6.9"),
]


@pytest.mark.parametrize("entries, configured, default", CHOICES)
def test_the_entry_that_is_tried_is_the_default_one(one, entries, configured, default):
    for path in (one.host / ENTRIES).iterdir():
        path.unlink()
    for name, more in entries.items():
        one.host.write(f"{ENTRIES}/{name}.conf", f"linux /k\noptions root=/dev/vda ro\n{more}")
    one.host.write("boot/loader/loader.conf", configured)
    one.do("apply", GOOD)
    assert [path.name for path in (one.host / ENTRIES).glob("*hosttune*")] == [f"{default}-hosttune.conf"]


@pytest.mark.parametrize("saved", ["1f-5.14.0", "Linux 5.14.0", "1"])
def test_so_it_is_with_grubs_saved_entry(tmp_path, saved):
    rhel = Rhel(tmp_path / "host")
    rhel.save({"saved_entry": saved})
    rhel.do("apply", GOOD)
    assert rhel.environment() == {"saved_entry": saved, "next_entry": "~hosttune-1f-5.14.0"}


@pytest.mark.parametrize("default, is_tried", [("2", True), ("gnulinux-vmlinuz-5.14.0-advanced-1f", True),
                                               ("gone", True), ("4", False), ("Own", False), ("Own>1", False)])
def test_a_default_entry_that_is_not_generated_has_no_twin_to_try(tmp_path, default, is_tried):
    debian = Debian(tmp_path / "host")
    debian.host.write("etc/grub.d/40_custom", "#!/bin/sh\necho \"menuentry 'Own' {\"", mode=0o755)
    debian.host.write("etc/default/grub.d/a.cfg", f"GRUB_DEFAULT='{default}'")
    debian.generate()
    assert ("default entry is not one" not in debian.do("plan", GOOD).out) == is_tried


def edit(machine, path, old, new):
    text = (machine.host / path).read_text()
    assert old in text
    (machine.host / path).write_text(text.replace(old, new))


@pytest.mark.parametrize("kind", [Debian, Suse])
@pytest.mark.parametrize("file_system", ["ext4", "btrfs"], ids=["tried", "direct"])
@pytest.mark.parametrize("path, old, new, words", [
    ("etc/default/grub", 'LINUX=""', 'LINUX="root=/dev/sdb1"', "would also gain root=/dev/sdb1"),
    ("etc/default/grub", '"quiet"', '""', "would also lose quiet"),
    ("{}/grub.cfg", " quiet", " quiet by_hand", "would also lose by_hand"),
    ("{}/grub.cfg", " \n}", " nomodeset\n}", "would also lose nomodeset"),
    ("{}/grub.cfg", "vmlinuz-6.1.0", "vmlinuz-6.0", "gain an entry for /vmlinuz-6.1.0"),
])
def test_nothing_is_written_if_a_kernel_line_would_change_in_more(tmp_path, kind, file_system, path, old, new, words):
    machine = kind(tmp_path / "host")
    machine.mount(file_system)
    edit(machine, path.format(machine.folder), old, new)
    before = machine.files()
    message = machine.do("apply", boot("iommu=pt"), code=1).item()["message"]
    assert words in message and "grub" in message.partition("run ")[2]
    assert machine.files() == before and not (machine.host / LEDGER).exists()


def test_the_rest_of_grub_cfg_stays_as_it_is(tmp_path):
    machine = Debian(tmp_path / "host")
    edit(machine, "etc/default/grub", "GRUB_CMDLINE_LINUX=", "GRUB_TIMEOUT=-1\nGRUB_CMDLINE_LINUX=")
    edit(machine, "boot/grub/grub.cfg", "set timeout=5", "set timeout=5\nset by_hand=1")
    make_lasting(machine)
    assert machine.host.read("boot/grub/grub.cfg").startswith("set timeout=5\nset by_hand=1")


def test_an_edit_that_comes_during_the_try_holds_up_only_the_confirmation(tmp_path):
    machine = Debian(tmp_path / "host")
    machine.do("apply", GOOD)
    edit(machine, "etc/default/grub", 'LINUX=""', 'LINUX="audit=1"')
    assert machine.boot(code=1) == "nr_cpus=8 TRY"
    assert "a boot has come up with it" in machine.do("verify", GOOD, code=1).out
    assert "would also gain audit=1" in machine.do("apply", GOOD, code=1).item("boot.arguments")["message"]
    machine.generate()
    machine.do("apply", GOOD)
    assert machine.boot() == "audit=1 nr_cpus=8"

    machine.do("apply", BAD)
    edit(machine, "etc/default/grub", "audit=1", "audit=0")
    machine.do("revert", code=1)
    assert machine.boot() == "audit=1 nr_cpus=8"


def test_suses_block_moves_behind_what_is_added_after_it(tmp_path):
    suse = Suse(tmp_path / "host")
    make_lasting(suse)
    assert suse.host.read("etc/default/grub").splitlines()[-2:] == [". /etc/default/grub.hosttune", "# END hosttune"]
    with open(suse.host / "etc/default/grub", "a") as file:
        file.write('GRUB_CMDLINE_LINUX_DEFAULT="quiet a"\n')
    suse.generate()
    suse.do("verify", GOOD, code=1)
    suse.do("apply", GOOD)
    assert suse.boot() == "a nr_cpus=8"
    suse.do("revert")
    assert suse.host.read("etc/default/grub").endswith('DEFAULT="quiet"\nGRUB_CMDLINE_LINUX_DEFAULT="quiet a"')


@pytest.mark.parametrize("profile", [boot("panic=30", "nosmt"), boot("nosmt", without=["panic"])])
def test_ubuntus_ending_costs_only_the_argument_that_it_overrules(tmp_path, profile):
    ubuntu = Debian(tmp_path / "host", ending=" panic=-1")
    result = ubuntu.do("apply", profile, code=1)
    assert "ends the line" in result.item(status="drift")["message"]
    assert result.item(status="pending")["want"] == "nosmt"
    assert ubuntu.start().endswith("reboot panic=-1")
    ubuntu.come_up()
    assert ubuntu.boot() == "quiet nosmt panic=-1" and ubuntu.do("apply", profile, code=1).writes == []


@pytest.mark.parametrize("source", ["entry", "proc/cmdline"])
@pytest.mark.parametrize("template", [None, "root=/dev/vda ro quiet", "root=/dev/vda ro quiet audit=1"])
def test_what_a_tool_has_copied_into_the_template_goes(tmp_path, source, template):
    rhel, profile = Rhel(tmp_path / "host"), boot("audit=1", "a=b;c", without=["quiet"])
    if template:
        rhel.host.write("etc/kernel/cmdline", template)
    make_lasting(rhel, profile)
    copied = rhel.entry("1f-6.1.0")["options"] if source == "entry" else rhel.host.read(source).partition(" ")[2]
    rhel.host.write("etc/kernel/cmdline", f"{copied} theirs")
    rhel.do("revert")
    assert rhel.host.read("etc/kernel/cmdline") == f"{template or 'root=/dev/vda ro quiet'} theirs"


@pytest.mark.parametrize("new_kernel", [False, True])
def test_grubby_copies_the_entry_of_a_try_and_no_later_kernel_gets_it(tmp_path, new_kernel):
    rhel = Rhel(tmp_path / "host")
    rhel.do("apply", boot("bad=a;b", without=["quiet"]))
    for path in (rhel.host / ENTRIES).iterdir():  # grubby --update-kernel=ALL --args=theirs
        path.write_text(path.read_text().rstrip() + " theirs\n")
    rhel.host.write("etc/kernel/cmdline", rhel.entry("~hosttune-1f-6.1.0")["options"])
    rhel.do("verify", boot("bad=a;b"), code=3)
    if new_kernel:
        rhel.install_kernel("6.2.0")
    assert fail_to_boot(rhel) == "quiet theirs"
    assert rhel.host.read("etc/kernel/cmdline") == "root=/dev/vda ro quiet theirs"


def test_a_line_that_was_edited_at_the_menu_proves_nothing(machine):
    machine.do("apply", BAD)
    machine.start()
    machine.host.write("proc/cmdline", machine.host.read("proc/cmdline").replace(" bad=1", ""))
    machine.come_up(code=1)
    assert "without a part of it" in machine.do("verify", BAD, code=1).out and machine.boot() == "quiet"


def test_one_argument_that_is_moved_to_the_template_stays(one):
    one.host.write("etc/kernel/cmdline", "root=/dev/vda ro quiet")
    make_lasting(one, boot("a=1", "b=1"))
    one.host.write("etc/kernel/cmdline", "root=/dev/vda ro quiet a=1")
    one.do("revert")
    assert one.host.read("etc/kernel/cmdline") == "root=/dev/vda ro quiet a=1"


def test_a_snapshot_is_judged_as_its_host_is(machine, tmp_path):
    profile = boot("a=b;c", without=["quiet"])
    machine.do("apply", profile)
    for name, code in ("waiting", 3), ("running", 0):
        copy = HostTree(tmp_path / name)
        assert machine.run("snapshot", copy.root).code == 0
        assert run("verify", "-", "--root", copy.root, stdin=profile).code == code
        machine.start()
