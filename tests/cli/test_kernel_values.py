"""Kernel files that print a value their own way, or change others. tests/vm/cases/every-key.sh has the real ones."""

import pytest
import yaml

from harness import GPU0, NIC0, fault, run, state, tune
from hosttree import CPU

NET = "proc/sys/net"
EPP = f"{CPU}/cpufreq/policy0/energy_performance_preference"
RPS = "sys/class/net/eth0/queues/rx-0/rps_cpus"


def asking(path, value):
    section = "sysfs" if path.startswith("sys/") else "sysctl"
    return f"{section}: {{/{path}: '{value}'}}"


@pytest.mark.parametrize("path, wanted, same, other, note", [
    (f"{NET}/ipv4/ip_local_reserved_ports", "9100,7000,7001", "7000-7001,9100", "7000,9100", None),
    (RPS, "f0", "00000000,000000f0", "00000000,0000000f", None),
    (f"{NET}/core/flow_limit_cpu_bitmap", "0000000a", "a", "b", None),
    ("proc/sys/kernel/printk", "3 4", "3\t4\t1\t7", "3\t5\t1\t7", None),
    (f"{NET}/ipv4/tcp_allowed_congestion_control", "cubic reno", "reno cubic", "reno", None),
    ("sys/module/x/parameters/y", "1", "Y", "N", None),
    (f"{CPU}/cpu0/power/energy_perf_bias", "normal", "6", "0", None),
    (EPP, "128", "balance_performance", "balance_power", None),
    (f"{NET}/ipv4/icmp_ratelimit", "1001", "1004", "1000", "ticks"),
    (f"{NET}/ipv4/neigh/eth0/locktime", "101", "100", "102", "ticks"),
    ("proc/sys/fs/pipe-max-size", "3000000", "4194304", "2097152", "power of two"),
    ("sys/fs/cgroup/a/memory.max", "4G", "4294967296", "max", None),
    ("sys/block/sda/queue/read_ahead_kb", "130", "128", "132", "pages"),
])
def test_values_compare_by_meaning(host, path, wanted, same, other, note):
    profile = asking(path, wanted)
    host.write(path, other)
    tune(host, "verify", profile, code=1)
    item = tune(host, "apply", profile, faults=[fault("write", f"*/{path}", f"store={same}", 1)]).item()
    assert item["status"] == "changed" and (note in item["message"] if note else item["message"] is None)
    tune(host, "verify", profile)
    assert tune(host, "apply", profile).writes == []
    tune(host, "revert")
    assert host.read(path).split() == other.split()


def test_a_preference_has_another_number_on_sapphire_rapids(host):
    host.write("proc/cpuinfo", "processor\t: 0\ncpu family\t: 6\nmodel\t\t: 143")
    host.write(EPP, "balance_performance")
    tune(host, "verify", "cpu: {energy_preference: 128}", code=1)
    tune(host, "verify", "cpu: {energy_preference: 32}")


def test_rounding_never_passes_a_bound(host):
    host.write("proc/sys/fs/pipe-max-size", 4194304)
    tune(host, "verify", "sysctl: {fs.pipe-max-size: {max: 3000000}}", code=1)


@pytest.mark.parametrize("written, disturbed", [
    (f"{NET}/ipv4/conf/all/forwarding", f"{NET}/ipv4/conf/all/accept_redirects"),
    (f"{NET}/ipv4/conf/all/forwarding", f"{NET}/ipv4/conf/eth0/forwarding"),
    (f"{NET}/ipv6/conf/all/addr_gen_mode", f"{NET}/ipv6/conf/eth0/addr_gen_mode"),
    (f"{NET}/ipv4/conf/default/rp_filter", f"{NET}/ipv4/conf/eth0/rp_filter"),
    (f"{NET}/ipv4/neigh/eth0/unres_qlen", f"{NET}/ipv4/neigh/eth0/unres_qlen_bytes"),
    (f"{NET}/ipv4/route/gc_min_interval", f"{NET}/ipv4/route/gc_min_interval_ms"),
    ("sys/block/sda/queue/scheduler", "sys/block/sda/queue/nr_requests"),
    ("sys/block/sda/queue/iostats", "sys/block/sda/queue/read_ahead_kb"),
    ("sys/devices/x/net/eth0/mtu", "sys/devices/x/net/eth0/upper_eth0.100/mtu"),
    (f"{CPU}/intel_pstate/no_turbo", f"{CPU}/intel_pstate/min_perf_pct"),
])
def test_revert_restores_what_a_write_resets(host, written, disturbed):
    host.write(written, 0)
    host.write(disturbed, 77)
    before = state(host)
    tune(host, "apply", asking(written, 1), "--disruptive",
         faults=[fault("write", f"*/{written}", f"also={host / disturbed}=5")])
    assert host.read(disturbed) == "5"
    tune(host, "revert", None, "--disruptive")
    assert state(host) == before


def test_revert_unsets_a_driver_override(host):
    path = f"{host.paths[GPU0]}/driver_override"
    host.write(path, "(null)")
    tune(host, "apply", asking(path, "vfio-pci"))
    tune(host, "revert")
    assert (host / path).read_text() == "\n"


def test_a_text_that_cannot_be_unset_again_is_not_written(host):
    host.write("sys/module/x/parameters/y", "(null)")
    assert tune(host, "apply", asking("sys/module/x/parameters/y", "a"), code=1).writes == []


@pytest.mark.parametrize("family, key, everywhere, own, named", [
    ("ipv4", "rp_filter", 0, 1, True), ("ipv4", "rp_filter", 2, 1, False), ("ipv4", "send_redirects", 0, 1, True),
    ("ipv4", "accept_source_route", 0, 1, False), ("ipv4", "accept_source_route", 1, 0, True),
    ("ipv6", "accept_ra", 0, 1, True), ("ipv6", "accept_ra", 1, 0, True)])
def test_interfaces_where_all_is_not_in_effect_are_named(host, family, key, everywhere, own, named):
    for name, value in ("all", everywhere), ("eth0", everywhere), ("eth1", own):
        host.write(f"{NET}/{family}/conf/{name}/{key}", value)
    warnings = tune(host, "verify", f"sysctl: {{net.{family}.conf.all.{key}: {everywhere}}}").json["warnings"]
    assert [f"on eth1 ({own});" in warning for warning in warnings] == [True] * named


def test_and_so_is_an_all_that_overrides_an_interface(host):
    host.write(f"{NET}/ipv4/conf/all/rp_filter", 1)
    host.write(f"{NET}/ipv4/conf/eth0/rp_filter", 0)
    assert "all.rp_filter is 1" in tune(host, "verify", "sysctl: {net.ipv4.conf.eth0.rp_filter: 0}").json["warnings"][0]


def test_an_imported_exclusion_is_left_alone(host, tmp_path):
    for name in "all", "default", "eth0":
        host.write(f"{NET}/ipv4/conf/{name}/rp_filter", 0)
    (tmp_path / "50.conf").write_text("net.ipv4.conf.*.rp_filter = 2\n-net.ipv4.conf.all.rp_filter\n")
    imported = run("import", tmp_path / "50.conf")
    assert imported.code == 0
    assert yaml.safe_load(imported.out)["sysctl"]["net.ipv4.conf.all.rp_filter"] == {"exclude": True}
    tune(host, "apply", imported.out)
    assert [host.read(f"{NET}/ipv4/conf/{name}/rp_filter") for name in ("all", "default", "eth0")] == ["0", "2", "2"]
    tune(host, "verify", run("show", "-", "--root", host.root, stdin=imported.out).out)


@pytest.mark.parametrize("profile", ["sysctl: {a.b: {exclude: true, value: 1}}", "sysctl: {a.b: {exclude: false}}",
                                     "memory: {thp: {exclude: true}}"])
def test_exclude_stands_alone_and_only_where_there_are_globs(host, profile):
    assert "exclude" in tune(host, "validate", profile, code=2).err


def test_a_virtual_function_has_no_read_request_size(host):
    host.link(f"{host.paths[NIC0]}/physfn", host.paths["0000:24:00.0"])
    result = tune(host, "apply", "devices: {rdma: {max_read_request: 4096}}")
    assert result.item(target=NIC0)["status"] == "skipped" and len(result.items(status="changed")) == 3


@pytest.mark.parametrize("no_turbo, warns", [(1, True), (0, False)])
def test_no_turbo_is_a_rival_of_boost(host, no_turbo, warns):
    host.write(f"{CPU}/intel_pstate/no_turbo", 0)
    host.write("etc/tmpfiles.d/turbo.conf", f"w /{CPU}/intel_pstate/no_turbo - - - - {no_turbo}")
    assert ["turbo.conf:1" in text for text in tune(host, "plan", "cpu: {boost: true}").json["warnings"]] == \
        [True] * warns


def test_the_early_pass_writes_the_sysctls_that_are_there_and_nothing_else(host):
    result = tune(host, "apply", "{include: [gpu-node], sysctl: {vm.swappiness: 1, vm.not_yet: 1}}", "--early")
    assert sorted(path.split("/")[-1] for path in result.writes) == ["max_map_count", "numa_balancing", "swappiness"]
    assert tune(host, "apply", "gpu-node", "--refresh").writes == []


def test_a_write_that_did_not_hold_leaves_no_side_effect(host):
    queue = "sys/devices/virtual/disk/queue"
    host.fill(queue, iostats=1, read_ahead_kb=16)
    faults = [fault("write", "*/iostats", f"also={host / queue / 'read_ahead_kb'}=128"),
              fault("write", "*/iostats", "store=1")]
    result = tune(host, "apply", f"sysfs: {{/{queue}/iostats: 2}}", code=1, faults=faults)
    assert result.writes[-1].endswith("read_ahead_kb") and host.read(f"{queue}/read_ahead_kb") == "16"


def test_a_value_that_the_kernel_takes_only_after_another_is_tried_again(host):
    host.fill("proc/sys/net/ipv4", ip_local_port_range="32768 60999", ip_unprivileged_port_start=1024)
    profile = "sysctl: {net.ipv4.ip_local_port_range: 500 60999, net.ipv4.ip_unprivileged_port_start: 80}"
    for verb, text, ports in ("apply", profile, "500 60999"), ("revert", None, "32768 60999"):
        tune(host, verb, text, faults=[fault("write", "*/net/ipv4/*", "EINVAL", 1)])
        assert host.read("proc/sys/net/ipv4/ip_local_port_range") == ports


def test_a_default_that_reaches_an_excluded_interface_is_named(host):
    for name in "default", "eth0":
        host.write(f"proc/sys/net/ipv4/conf/{name}/arp_announce", 0)
    profile = "sysctl: {net.ipv4.conf.*.arp_announce: 2, net.ipv4.conf.eth0.arp_announce: {exclude: true}}"
    assert "eth0.arp_announce is excluded, but" in tune(host, "plan", profile).json["warnings"][0]


def test_revert_names_an_interface_that_has_been_renamed(host):
    host.write("proc/sys/net/ipv4/conf/eth0/arp_announce", 0)
    tune(host, "apply", "sysctl: {net.ipv4.conf.eth0.arp_announce: 2}")
    (host / "proc/sys/net/ipv4/conf/eth0").rename(host / "proc/sys/net/ipv4/conf/data0")
    assert "sysctl.net.ipv4.conf.eth0.arp_announce (was 0)" in tune(host, "revert").json["warnings"][0]
