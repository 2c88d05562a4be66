"""Writes that would hurt a running host are refused, whichever key leads to them."""

import json
import shutil
from pathlib import Path

import pytest

from harness import JOURNAL, fault, run, state, tune
from hosttree import NODE

POOL = "hugepages/hugepages-2048kB"


@pytest.fixture
def small(host):
    """2 GiB, of which 1600 MiB are available, mostly as page cache."""
    host.write("proc/meminfo", "MemTotal: 2097152 kB\nMemFree: 204800 kB\nMemAvailable: 1638400 kB\n"
               "SwapTotal: 0 kB\nCommitted_AS: 1258291 kB\nHugepagesize: 2048 kB")
    for node in 0, 1:
        host.write(f"{NODE}/node{node}/meminfo", "\n".join(f"Node {node} {field}: {kib} kB" for field, kib in (
            ("MemTotal", 1048576), ("MemFree", 102400), ("Active(file)", 307200), ("Inactive(file)", 409600))))
    host.fill("proc/sys/vm", nr_hugepages=0, nr_hugepages_mempolicy=0, overcommit_memory=0, overcommit_ratio=50,
              overcommit_kbytes=0, watermark_scale_factor=10)
    host.fill(f"sys/kernel/mm/{POOL}", nr_hugepages=0, nr_hugepages_mempolicy=0)
    return host


ROUTES = ["memory: {hugepages: {2M: PAGES}}", "sysctl: {vm.nr_hugepages: PAGES}",
          "sysctl: {vm.nr_hugepages_mempolicy: PAGES}", "sysctl: {vm.nr_huge*: {min: PAGES}}",
          f"sysfs: {{/sys/kernel/mm/{POOL}/nr_hugepages: PAGES}}",
          f"sysfs: {{/{NODE}/node1/{POOL}/nr_hugepages: PAGES}}"]


@pytest.mark.parametrize("route", ROUTES)
def test_every_route_to_a_pool_leaves_a_margin(small, route):
    for pages in "4096", "790":  # 1580 MiB is available, but would leave nothing
        result = tune(small, "apply", route.replace("PAGES", pages), code=1)
        assert result.writes == [] and "ask for fewer" in result.items()[0]["message"]
    assert tune(small, "apply", route.replace("PAGES", "256")).writes


@pytest.mark.parametrize("route", ROUTES)
def test_a_refresh_asks_for_no_pages(small, route):
    small.write("etc/hosttune/profile.yaml", route.replace("PAGES", "8") + "\ncpu: {governor: performance}")
    for path in map(Path, tune(small, "apply").writes):
        path.write_text("powersave" if path.name == "scaling_governor" else "0")
    assert {path.split("/")[-1] for path in tune(small, "apply", None, "--refresh").writes} == {"scaling_governor"}


@pytest.mark.parametrize("other, code", [
    ("sysctl: {vm.nr_hugepages: 20}", 2), ("sysctl: {vm.nr_hugepages: {max: 9}}", 2),
    (f"sysfs: {{/sys/kernel/mm/{POOL}/nr_hugepages: 4}}", 2), ("sysctl: {vm.nr_hugepages: 10}", 0),
    ("sysctl: {vm.nr_hugepages: {min: 4}}", 0)])
def test_sizes_that_disagree_are_refused_up_front(small, other, code):
    result = tune(small, "apply", "memory: {hugepages: {2M: 10}}\n" + other, code=code)
    assert code == 0 or (result.writes == [] and "cannot hold together" in result.err)


def test_the_sysctl_counts_pages_of_the_default_size(small):
    small.write("proc/meminfo", small.read("proc/meminfo").replace("size: 2048", "size: 1048576"))
    tune(small, "apply", "{memory: {hugepages: {2M: 10}}, sysctl: {vm.nr_hugepages: 1}}")
    assert tune(small, "apply", "sysctl: {vm.nr_hugepages: 3}", code=1).writes == []


def test_revert_does_not_take_back_memory_that_a_job_now_has(small):
    small.write("proc/sys/vm/nr_hugepages", 600)
    tune(small, "apply", "sysctl: {vm.nr_hugepages: 0}")
    idle = small.read("proc/meminfo")
    small.write("proc/meminfo", idle.replace("1638400", "400000"))
    assert "not restored" in tune(small, "revert", code=1).item()["message"]
    small.write("proc/meminfo", idle)
    tune(small, "revert")
    assert small.read("proc/sys/vm/nr_hugepages") == "600"


@pytest.mark.parametrize("profile", [
    "memory: {max_map_count: 10}", "memory: {max_map_count: {max: 10}}", "sysctl: {vm.max_map_count: 0xa}",
    "sysctl: {vm.max_map_count: 10 70000}", "services: {slurmd: {stack: 8K}}", "limits: {stack: 8K}",
    "sysctl: {fs.file-max: 100}", "sysctl: {kernel.pid_max: 301}", "sysctl: {vm.mmap_min_addr: {min: 4294967296}}",
    "sysctl: {net.ipv4.tcp_mem: 1 2 3}", "sysctl: {kernel.kexec_load_disabled: 1 1}",
    "sysctl: {kernel.modules_disabled: [1, 0]}", "sysctl: {kernel.yama.ptrace_scope: 0x3 x}"])
def test_lethal_and_one_way_values_are_a_bad_profile(host, profile):
    assert tune(host, "apply", profile, code=2).writes == []


@pytest.mark.parametrize("profile", ["sysctl: {vm.max_map*: 10}", "sysctl: {kernel.kexec_*: 1 1}",
                                     "sysctl: {vm.swappiness: 10 20}"])
def test_and_fail_where_only_the_host_shows_them(host, profile):
    host.write("proc/sys/kernel/kexec_load_disabled", 0)
    assert tune(host, "apply", profile, code=1).writes == []


def test_a_harmless_floor_alternative_or_check_is_taken(host):
    for value in "{min: 10}", "{one_of: [10, 70000]}", "{value: 10, enforce: false}":
        tune(host, "apply", f"memory: {{max_map_count: {value}}}")
    assert host.read("proc/sys/vm/max_map_count") == "70000"


@pytest.mark.parametrize("files, key, tight, roomy", [
    ({"proc/77/maps": "a\n" * 30000}, "vm.max_map_count", 20000, 40000),
    ({"proc/sys/fs/file-max": 999999, "proc/sys/fs/file-nr": "50000\t0\t999999"}, "fs.file-max", 40000, 60000),
    ({"proc/sys/kernel/pid_max": 999999, "proc/loadavg": "0 0 0 1/9000 5"}, "kernel.pid_max", 8192, 32768),
    ({}, "vm.min_free_kbytes", 1500000, 200000),
    ({}, "vm.watermark_scale_factor", 9000, 200),
    ({"proc/sys/vm/overcommit_memory": 2, "proc/sys/vm/overcommit_ratio": 99}, "vm.overcommit_ratio", 30, 90),
    ({"etc/security/limits.conf": "@big hard nofile 500000"}, "fs.nr_open", 400000, 600000),
    ({"run/systemd/system/x": ""}, "fs.nr_open", 65536, 524288),
])
def test_nothing_goes_below_what_is_in_use(small, files, key, tight, roomy):
    for path, content in files.items():
        small.write(path, content)
    assert tune(small, "plan", f"sysctl: {{{key}: {tight}}}").json["changed"] is False
    assert tune(small, "apply", f"sysctl: {{{key}: {tight}}}", code=1).writes == []
    assert tune(small, "apply", f"sysctl: {{{key}: {roomy}}}").writes


def test_strict_overcommit_is_judged_with_its_ratio(small):
    assert tune(small, "apply", "sysctl: {vm.overcommit_memory: 2}", code=1).writes == []
    tune(small, "apply", "sysctl: {vm.overcommit_memory: 2, vm.overcommit_ratio: 95}")


def test_strict_overcommit_comes_after_its_ratio_and_goes_before_it(small):
    def written(*words):
        return [path.split("_")[-1] for path in tune(small, *words).writes]

    assert written("apply", "sysctl: {vm.overcommit_memory: 2, vm.overcommit_ratio: 95}") == ["ratio", "memory"]
    assert "could promise" in tune(small, "apply", "sysctl: {vm.nr_hugepages: 400}", code=1).item()["message"]
    assert written("revert") == ["memory", "ratio"]


@pytest.mark.parametrize("profile", ["sysctl: {vm.nr_hugepages: 4096 pages}",
                                     "sysctl: {vm.overcommit_memory: 2 strict}",
                                     f"sysfs: {{/sys/kernel/mm/{POOL}/nr_hugepages: '+4096'}}",
                                     "sysfs: {/sys/fs/cgroup/a/pids.max: 10}"])
def test_no_spelling_gets_past_a_guard(small, profile):
    small.fill("sys/fs/cgroup/a", **{"pids.max": "max", "pids.current": 40})
    assert tune(small, "apply", profile, code=1).writes == []


def test_a_guard_is_asked_again_just_before_its_write(small):
    a_job_starts = fault("write", "*/swappiness", f"also={small / 'proc/meminfo'}=MemAvailable: 1000 kB")
    result = tune(small, "apply", "sysctl: {vm.swappiness: 1, vm.min_free_kbytes: 200000}", faults=[a_job_starts],
                  code=1)
    assert "can spare only" in result.item(status="failed")["message"]
    assert small.read("proc/sys/vm/min_free_kbytes") == "22528"


@pytest.mark.parametrize("profile, words", [
    ("services: {slurmd: {stack: 64G}}", "every thread"), ("limits: {stack: 64G}", "every thread"),
    ("cpu: {governor: performance, energy_preference: power}", "performance governor")])
def test_warnings_come_before_and_with_the_write(host, profile, words):
    assert words in run("validate", "-", stdin=profile).err
    assert words in tune(host, "plan", profile).json["warnings"][0]


def test_records_of_interfaces_that_have_gone_are_dropped(host):
    profile, conf = "sysctl: {net.ipv4.conf.*.rp_filter: 2}", "proc/sys/net/ipv4/conf"
    host.write(f"{conf}/eth0/rp_filter", 0)
    before = state(host)
    for number in range(40):
        host.write(f"{conf}/veth{number}/rp_filter", 0)
        tune(host, "apply", profile)
        shutil.rmtree(host / f"{conf}/veth{number}")
    assert [record["name"].split("/")[-2] for entry in json.loads(host.read(JOURNAL))["runs"]
            for record in entry["records"]] == ["eth0", "veth39"]
    assert tune(host, "revert").statuses() == {"changed"}
    assert state(host) == before and not (host / JOURNAL).exists()
