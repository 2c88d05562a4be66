"""A credential among the boot arguments or module options shows only to those who may read the profile."""

import pytest

from harness import STORE, run
from loaders import Bls, Grub, Machine, boot

FORMS = ["boot:\n  arguments:\n    - bmc.password=%s", "boot: {arguments: ['systemd.setenv=TOKEN=%s', nosmt]}",
         "boot: {arguments: ['target=iscsi:me:%s@server']}", "boot:\n  module_options:\n    bmc: {password: %s}",
         "boot: {without: [bmc.password=%s]}"]


def leaks(machine):
    """The files of hosttune's own that everyone may read, and that have the secret."""
    return [str(path) for top in ("run", "var", "etc") for path in (machine.host / top).rglob("*")
            if path.is_file() and path.stat().st_mode & 0o044 and b"hunter" in path.read_bytes()]


@pytest.mark.parametrize("kind", [Bls, Grub, Machine])
@pytest.mark.parametrize("form", FORMS)
def test_no_file_and_no_report_shows_one(tmp_path, kind, form):
    machine = kind(tmp_path / "host")
    (machine.host / "etc/hosttune/profile.yaml").unlink(missing_ok=True)
    for verb, profile in (("apply", form % "hunter2"), ("enable", form % "hunter3"), ("apply", None),
                          ("enable", "memory: {thp: never}"), ("apply", None), ("rollback", None), ("disable", None)):
        result = machine.do(verb, profile, code=None)
        assert "hunter" not in result.out + result.err and result.code in (0, 1), result
        assert leaks(machine) == []
        for name in "text", "junit", "prometheus", "line":
            result = run("verify", "-", "--root", machine.host.root, "--format", name, stdin=form % "hunter4")
            assert "hunter" not in result.out + result.err and result.code != 2
    if kind is not Machine and "without" not in form:
        assert "hunter2" in run("history", "-v", "--root", machine.host.root).out
        assert "=removed" in machine.host.read(f"{STORE}/history")


@pytest.mark.parametrize("has", ["hunter1", "12345"])
def test_what_a_module_has_in_its_place_is_not_shown(tmp_path, has):
    bls, profile = Bls(tmp_path / "host"), boot("bmc.password=54321")
    bls.do("apply", profile)
    bls.reboot()
    bls.host.write("sys/module/bmc/parameters/password", has)
    out = bls.do("verify", profile, code=None).out
    assert "the module" in out and has not in out and "54321" not in out


def test_an_entrys_own_credential_keeps_the_ledger_private(tmp_path):
    bls = Bls(tmp_path / "host", "ro rd.luks.key=hunter2")
    bls.do("apply", boot("nosmt"))
    assert leaks(bls) == [] and "hunter2" in bls.host.read(f"{STORE}/boot.json")


@pytest.mark.parametrize("profile", [
    *(form % value for form in FORMS for value in ("hunter`", "hunter${")),
    "boot: {arguments: [bmc.password=hunter2, bmc.password=hunter3]}",
    "boot:\n  arguments: [bmc.password=hunter2]\n  module_options:\n    bmc:\n      password: hunter3",
    "boot:\n  module_options:\n    bmc:\n      password: hunter3: x",
])
def test_no_error_quotes_one(profile):
    result = run("validate", "-", stdin=profile)
    assert result.code == 2 and result.err.startswith("<stdin>:") and "hunter" not in result.err


@pytest.mark.parametrize("profile", ["gpu-node", "hgx-unsafe", "gb200-unsafe", "amd-instinct",
                                     "boot:\n  arguments:\n    - arm-smmu.disable_bypass=0\n    - memmap=4G@16G",
                                     boot("pci=config_acs=xx110x1@0000:01:00.0")])
def test_other_arguments_stay_open_to_all(tmp_path, profile):
    bls = Bls(tmp_path / "host")
    bls.host.write("etc/hosttune/profile.yaml", profile if ":" in profile else f"include: {profile}")
    assert "=removed" not in bls.do("apply", code=None).out
    generations = list((bls.host / STORE / "generations").iterdir())
    ledgers = (bls.host / STORE).glob("boot.json")
    assert generations and all(path.stat().st_mode & 0o004 for path in (*generations, *ledgers))
