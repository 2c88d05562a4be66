"""Nothing leads out of a tree, hangs it, or takes much time or memory."""

import os
import resource
import shutil
import time

import pytest

from harness import BUILD, GPU0, JOURNAL, MAX_MAP_COUNT, run, state, tune
from hosttree import CPU, HostTree
from images import install

PLACES = [MAX_MAP_COUNT, "proc/sys/vm", f"{CPU}/cpufreq/policy0", f"sys/bus/pci/devices/{GPU0}/config", "proc/irq",
          "etc/security/limits.d", "etc/systemd", "etc/hosttune", "etc", "run", "run/hosttune/lock", JOURNAL,
          "etc/security/limits.d/90-hosttune-memlock.conf", "etc/security/limits.d/.90-hosttune-memlock.conf.new"]
KERNELS = pytest.mark.parametrize("env", [{}, {"FAULT_NO_OPENAT2": "1"}], ids=["openat2", "older"])


def remove(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def everything(host, env):
    results = [tune(host, verb, profile, flag=flag, env=env, code=None) for flag, verb, profile in [
        ("--root", "apply", "gpu-node"), ("--root", "verify", "gpu-node"), ("--image", "enable", "gpu-node"),
        ("--image", "verify", None), ("--root", "revert", None)]]
    assert all(result.code >= 0 for result in results)
    return results


@KERNELS
@pytest.mark.parametrize("relative", [False, True], ids=["absolute", "dotdot"])
@pytest.mark.parametrize("place", PLACES)
def test_a_link_does_not_lead_outside(host, tmp_path, place, relative, env):
    outside = HostTree(tmp_path / "outside")
    shutil.copytree(install(host).root, outside.root, symlinks=True)
    outside.write(MAX_MAP_COUNT, 77777)
    for directory in "run/hosttune", "etc/hosttune":
        (outside / directory).mkdir(parents=True)
    before = state(outside), sorted(outside.root.rglob("*"))
    remove(host / place)
    (host / place).symlink_to(("../" * 20 if relative else "") + str(outside / place))
    results = everything(host, env)
    assert (state(outside), sorted(outside.root.rglob("*"))) == before
    assert not any('"77777"' in result.out for result in results)


@KERNELS
@pytest.mark.parametrize("place", [MAX_MAP_COUNT, f"sys/bus/pci/devices/{GPU0}/config", "etc/security/limits.conf",
                                   "etc/security/limits.d/90-hosttune-memlock.conf", JOURNAL, "run/hosttune/lock"])
def test_a_fifo_does_not_hang_it(host, place, env):
    remove(install(host) / place)
    os.mkfifo(host / place)
    assert everything(host, env)[0].code in (1, 4)


@pytest.mark.parametrize("profile", ["sysctl: {vm/../../../etc/passwd: x}", "sysctl: {'vm.//.//.//.etc.passwd': x}",
                                     "sysctl: {/etc/passwd: x}", "sysfs: {/sys/../etc/passwd: x}",
                                     "sysfs: {/etc/passwd: x}", "sysfs: {/sys/way-out/passwd: x}",
                                     "sysfs: {'/sys/.*/etc/passwd': x}", "sysctl: {way-out.passwd: x}"])
def test_keys_stay_under_sys_and_proc_sys(host, profile):
    host.write("etc/passwd", "root")
    for top in "sys", "proc/sys":
        host.link(f"{top}/way-out", "etc")
    result = tune(host, "apply", profile, code=None)
    assert result.code in (1, 2, 4) and result.writes == []


@pytest.mark.skipif(os.geteuid() != 0, reason="the warning is for root")
@pytest.mark.parametrize("loosen", [lambda path: path.chmod(0o646), lambda path: os.chown(path, 1, 0),
                                    lambda path: path.parent.chmod(0o777)])
def test_a_profile_that_another_user_can_write(host, loosen):
    host.write("etc/hosttune/profile.yaml", "include: [site]")
    host.write("etc/hosttune/profiles/site.yaml", "memory: {thp: always}")
    assert tune(host, "plan").json["warnings"] == []
    loosen(host / "etc/hosttune/profiles/site.yaml")
    assert "site.yaml: a user other than root" in tune(host, "apply").json["warnings"][0]


def capped(*arguments, **options):
    """Under 256 MiB, so without the sanitizers. It counts CPU time, which a busy machine does not stretch."""
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, deadline = used(), time.monotonic() + 20
    result = run(*arguments, binary=BUILD / "hosttune", **options,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20)))
    assert used() - start < 1 and time.monotonic() < deadline and "out of memory" not in result.err
    return result


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 30))


@pytest.mark.parametrize("text, words", [
    ("#" * (1 << 20) + "\n", "1 MiB"), ("[" * 500000, "32 levels"), ("a: " + "{a: " * 200000, "32 levels"),
    (BOMB, "100000 nodes"), ("cmdline: [" + "a, " * 200000 + "]", "100000 nodes"),
    ("sysctl:\n" + "".join(f" a.k{n}: 1\n" for n in range(60000)), "100000 nodes"),
    ("sysctl:\n a.b: &x " + "1 " * 1990 + "".join(f"\n a.k{n}: *x" for n in range(5000)), "100000 nodes"),
    ("sysctl: {a.b: {one_of: [" + "1, " * 50000 + "]}}", "1024 values"),
], ids=["size", "lists", "mappings", "aliases", "items", "keys", "text", "choices"])
def test_profiles_past_the_limits(text, words):
    result = capped("validate", "-", stdin=text)
    assert result.code == 2 and words in result.err


def test_endless_or_multiplying_files(tmp_path):
    assert "1 MiB" in capped("validate", "/dev/zero").err
    for n in range(40):
        (tmp_path / f"{n}.yaml").write_text(f"include: [./{n + 1}.yaml, ./{n + 1}.yaml]" * (n < 39))
    assert "32 levels" in capped("validate", tmp_path / "0.yaml").err
    assert "1024 files" in capped("validate", tmp_path / "10.yaml").err


@pytest.mark.parametrize("place", [MAX_MAP_COUNT, f"{CPU}/online", "etc/security/limits.conf", JOURNAL,
                                   "usr/lib/systemd/system/slurmd.service"])
def test_a_host_file_of_absurd_size(host, place):
    host.write(place, "1")
    os.truncate(host / place, 1 << 33)
    assert capped("apply", "gpu-node", "--root", host.root).code == 4
    (host / place).unlink()


@pytest.mark.parametrize("place, text, code", [
    ("etc/security/limits.conf", "a\n" * 524000, 4),
    ("etc/security/limits.conf", "".join(f"user{n} - memlock unlimited\n" for n in range(10000)), 0),
    (JOURNAL, "[" + "{}," * 2000000 + "{}]", 4),
], ids=["lines", "users", "journal"])
def test_a_host_file_that_is_costly_to_parse(host, place, text, code):
    host.write(place, text)
    assert capped("apply", "gpu-node", "--root", host.root).code == code
