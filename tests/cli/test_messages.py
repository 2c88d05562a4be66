"""The text for people, where a reader without the manual has misread it."""

import pytest

from enabled import site
from harness import NIC0, run
from hosttree import HostTree
from images import install
from nics import add_interface
from small import small_host


def say(host, *arguments, **options):
    result = run(*arguments, "--root", host.root, **options)
    return [" ".join(line.split()) for line in result.out.splitlines()], result.err


def test_a_host_that_was_never_enabled_is_not_called_paused(host):
    assert "Refresh: off: drift is not corrected, since hosttune.service is not enabled" in say(host, "status")[0]


def test_status_says_where_a_rollback_would_go(node):
    node.edit(site(20))
    node.do("apply")
    assert "Generation: 2; `hosttune rollback` would go back to 1" in say(node.host, "status")[0]


def test_with_a_generation_staged_it_would_only_cancel_that(node):
    for verb, swappiness in ("apply", 20), ("enable", 30):
        node.edit(site(swappiness))
        node.do(verb)
    assert {"Generation: 2", "Staged: 3, for the next boot; `hosttune rollback` would cancel that"} <= \
        set(say(node.host, "status")[0])


def test_an_apply_names_the_verb_that_takes_it_back(node):
    assert "`hosttune revert --last`" in say(node.host, "apply", "-", stdin="memory: {numa_balancing: false}")[0][-1]
    node.edit(site().replace("swappiness", "swapiness"))
    assert say(node.host, "apply")[0][-1].endswith("in force all the same, and `hosttune rollback` goes back to 1")


def test_enable_says_so_if_auto_tunes_nothing(tmp_path):
    host = install(HostTree(tmp_path / "host").add_kernel().add_cpus({0: [0]}))
    assert "nothing is tuned here" in say(host, "enable", "--now", "auto")[1]


def test_a_pause_that_was_asked_for_is_no_warning(node):
    lines, warnings = say(node.host, "revert")
    assert lines[-1].endswith("drift is not corrected until `hosttune apply` or the next boot") and warnings == ""
    assert say(node.host, "verify", "-", stdin="memory: {thp: never}")[1] == ""
    assert "drift is not being corrected, since the host was reverted" in say(node.host, "verify")[1]


def test_auto_is_not_shown_as_a_value(host):
    lines = say(host, "verify", "health", "-v")[0]
    assert any(line.startswith("skipped devices.gpu.ecc") for line in lines)
    assert [line for line in lines if "auto" in line] == []


def test_an_irqs_numbers_are_called_cpus(host):
    for irq in host.irqs[NIC0]:
        host.write(f"proc/irq/{irq}/smp_affinity_list", 0)
    lines = say(host, "verify", "-", stdin=f"devices: {{'{NIC0}': {{irq_affinity: local}}}}")[0]
    assert lines[0].endswith("IRQs on CPU 0, within 0-3,8-11")


def test_interfaces_are_not_called_files(tmp_path):
    host = small_host(tmp_path / "host")
    add_interface(host, "eth7")
    assert "2 interfaces 1500 -> 4000" in say(host, "apply", "-", stdin="sysfs: {/sys/class/net/*/mtu: 4000}")[0][0]
    assert "2 interfaces 4000 -> 1500" in say(host, "revert")[0][0]


def test_drift_that_is_only_a_warning_is_counted_as_that(host):
    profile = "memory: {thp: {value: never, severity: warn}, numa_balancing: false}"
    assert say(host, "verify", "-", stdin=profile)[0][-1] == "verify -: 2 drift (1 only a warning)"


@pytest.mark.parametrize("profile, guess", [("not: {os: x}", None), ("memory: {tph: never}", "thp"),
                                            ("cpy: {}", "cpu")])
def test_a_short_word_is_not_taken_for_any_other(profile, guess):
    message = run("validate", "-", stdin=profile).err
    assert f"did you mean '{guess}'" in message if guess else "did you mean" not in message
