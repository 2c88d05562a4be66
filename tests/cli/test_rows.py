"""Every row of the settings table goes through export, snapshot and diff, or says why it has no value there."""

import re
import struct

import pytest
import yaml

from gpus import add_driver, addresses, live, set_gpu
from harness import run
from hosttree import ACS_AT, CPU, EXPRESS_AT, NODE, THP, HostTree, gpu_server
from nics import add_interface, add_port, add_qos, dscp_table, set_dcb, set_driver, tos_file

ROWS = {row["key"]: row for row in run("explain", "--format=json").json["settings"]}
PORTS = [f"0000:{switch}{port}" for switch in "12" for port in ("0:01.0", "2:00.0")]


def files(pattern, value):
    def change(host):
        paths = list(host.root.glob(pattern))
        assert paths, pattern
        for path in paths:
            path.write_text(f"{value}\n")
    return change


def register(offset, value, devices=addresses):
    def change(host):
        for address in devices(host):
            config = bytearray((host / f"{host.paths[address]}/config").read_bytes())
            struct.pack_into("<H", config, offset, value)
            host.write(f"{host.paths[address]}/config", bytes(config))
    return change


def nvml(**values):
    return lambda host: [set_gpu(host, address, **values) for address in addresses(host)]


def default_limit(name, pam, systemd):
    return lambda host: (host.write("etc/security/limits.conf", f"* - {name} {pam}\nroot - {name} {pam}"),
                         host.write("etc/systemd/system.conf", f"[Manager]\nDefaultLimit{name.upper()}={systemd}"))


def local_irqs(host):
    for address, irqs in host.irqs.items():
        for irq in irqs:
            host.write(f"proc/irq/{irq}/smp_affinity_list", host.read(f"{host.paths[address]}/local_cpulist"))


def applied(section):
    def change(host):
        host.write("boot/loader/entries/a.conf", "options ro quiet")
        assert run("apply", "-", "--root", host.root, stdin=f"boot: {{{section}}}").code == 0
        host.write("proc/cmdline", host.read("boot/loader/entries/a.conf").removeprefix("options "))
    return change


def on_gpus(name, value):
    return lambda host: [host.write(f"{host.paths[address]}/{name}", value) for address in addresses(host)]


def on_interfaces(name, value):
    return lambda host: [set_driver(host, path.relative_to(host.root), name, value)
                         for path in host.root.glob("sys/class/net/*")]


def on_dcb(**values):
    return lambda host: [set_dcb(host, path.relative_to(host.root), **values)
                         for path in host.root.glob("sys/class/net/*")]


# For each setting: how to change a host, and what export then says.
CHANGES = {
    "cpu.governor": (files(f"{CPU}/cpufreq/policy*/scaling_governor", "schedutil"), "schedutil"),
    "cpu.energy_preference": (files(f"{CPU}/cpufreq/policy*/energy_performance_preference", "power"), "power"),
    "cpu.boost": (files(f"{CPU}/intel_pstate/no_turbo", 1), False),
    "cpu.max_idle_latency_us": (files(f"{CPU}/cpu*/cpuidle/state1/disable", 1), 2),
    "memory.thp": (files(f"{THP}/enabled", "always madvise [never]"), "never"),
    "memory.thp_defrag": (files(f"{THP}/defrag", "always [defer] never"), "defer"),
    "memory.numa_balancing": (files("proc/sys/kernel/numa_balancing", 0), False),
    "memory.max_map_count": (files("proc/sys/vm/max_map_count", 99999), {"min": 99999}),
    "memory.hugepages.2M": (files(f"{NODE}/node*/hugepages/hugepages-2048kB/nr_hugepages", 3), 6),
    "devices.gpu.count": (lambda host: host.add_device("0000:77:00.0", 0x030200, "1002:740f"), 3),
    "devices.gpu.irq_affinity": (local_irqs, "local"),
    "devices.gpu.aspm": (register(EXPRESS_AT + 0x10, 0x140, lambda host: host.paths), "off"),
    "devices.gpu.acs_redirect": (register(ACS_AT + 6, 0x11, lambda host: PORTS), {"value": "off", "enforce": False}),
    "devices.gpu.max_read_request": (register(EXPRESS_AT + 8, 0x5930), 4096),
    "devices.gpu.link_width": (on_gpus("current_link_width", 8), None),  # export leaves a fault out
    "devices.nic.link_speed": (lambda host: host.fill(host.paths["0000:14:00.0"], current_link_speed="8.0 GT/s PCIe"),
                               None),
    "devices.nic.mtu": (files("sys/class/net/*/mtu", 4092), 4092),
    "devices.nic.rings.rx": (on_interfaces("rings.rx", 512), 512),
    "devices.nic.channels.combined": (on_interfaces("channels.combined", 4), 4),
    "devices.nic.coalesce.adaptive_rx": (on_interfaces("coalesce.adaptive_rx", 0), False),
    "devices.nic.pause.rx": (on_interfaces("pause.rx", 0), False),
    "devices.nic.offloads.lro": (on_interfaces("offloads.rx-lro", 1), True),
    "devices.rdma.port_state": (files("sys/class/infiniband/*/ports/1/state", "2: INIT"), None),
    "devices.rdma.rate_gbps": (files("sys/class/net/ib*/speed", 50000), {"min": 50}),
    "devices.rdma.roce_tos": (files(tos_file("*"), 106), 106),
    "devices.rdma.traffic_class": (files("sys/class/infiniband/*/tc/1/traffic_class", "Global tclass=106"), 106),
    "devices.roce.qos.trust": (on_dcb(dscp=dscp_table({26: 3})), "dscp"),
    "devices.roce.qos.dscp.26": (on_dcb(dscp=dscp_table({26: 3})), 3),
    "devices.roce.qos.pfc": (on_dcb(pfc=[0b11000]), [3, 4]),
    "devices.roce.qos.ets": (on_dcb(prio_tc=[0, 0, 0, 1] + [0] * 4, tc_tsa=[2] * 8, tc_bw=[30, 70] + [0] * 6),
                             {0: 30, 3: 70}),
    "devices.roce.qos.ecn": (files("sys/class/net/*/ecn/*/enable/3", 1), [3]),
    "pcie.aspm_policy": (files("sys/module/pcie_aspm/parameters/policy", "default [performance]"), "performance"),
    "limits.memlock": (default_limit("memlock", 1048576, "1G"), "1G"),
    "limits.nofile": (default_limit("nofile", 5000, 5000), {"min": 5000}),
    "limits.stack": (default_limit("stack", 16384, "16M"), "16M"),
    "limits.nproc": (default_limit("nproc", 5000, 5000), {"min": 5000}),
    "limits.core": (default_limit("core", 1024, "1M"), "1M"),
    "limits.rtprio": (default_limit("rtprio", 50, 50), 50),
    "services.slurmd.rtprio": (lambda host: host.add_service("slurmd", "LimitRTPRIO=70"), 70),
    "services.slurmd.nproc": (lambda host: host.add_service("slurmd", "LimitNPROC=7000"), {"min": 7000}),
    "services.slurmd.core": (lambda host: host.add_service("slurmd", "LimitCORE=2M"), "2M"),
    "limits.remove_ipc": (lambda host: host.write("etc/systemd/logind.conf", "[Login]\nRemoveIPC=no"), False),
    "services.slurmd.memlock": (lambda host: host.add_service("slurmd", "LimitMEMLOCK=2G"), "2G"),
    "services.slurmd.nofile": (lambda host: host.add_service("slurmd", "LimitNOFILE=7000"), {"min": 7000}),
    "services.slurmd.stack": (lambda host: host.add_service("slurmd", "LimitSTACK=32M"), "32M"),
    "sysctl.vm.swappiness": (files("proc/sys/vm/swappiness", 1), None),
    "cmdline": (files("proc/cmdline", "ro iommu=off"), None),
    "boot.arguments": (applied("arguments: [nosmt]"), ["nosmt"]),
    "boot.without": (applied("without: [quiet]"), ["quiet"]),
    "boot.module_options.a.b": (applied("module_options: {a: {b: 1}}"), 1),
    "boot.blacklist": (applied("blacklist: [a]"), ["a"]),
    "devices.gpu.persistence": (nvml(persistence=0), False),
    "devices.gpu.power_limit_w": (nvml(power=450000), 450),
    "devices.gpu.ecc": (nvml(ecc="0 0"), False),
    "devices.gpu.mig": (nvml(mig="1 1"), True),
    "devices.gpu.nvlinks": (nvml(links="1 1 1 1"), 4),
    "devices.gpu.firmware": (files("proc/driver/nvidia/gpus/*/information", "Video BIOS: 96.00.BC"), "96.00.BC"),
    "nvidia.gpudirect_rdma": (files("proc/driver/nvidia/version", "NVRM version: Kernel Module  580.65.06"), False),
    "nvidia.driver_version": (files("proc/driver/nvidia/version", "NVRM version: Open Kernel Module  575.51.03"),
                              {"min": "575.51.03"}),
    "nvidia.profiling": (files("proc/driver/nvidia/params", "RmProfilingAdminOnly: 0"), "users"),
}


FROM_NVML = {f"devices.gpu.{key}" for key in ("persistence", "power_limit_w", "ecc", "mig", "nvlinks")}


def row_of(setting):
    pattern = re.sub(r"\.(gpu|nic|rdma|roce|26|slurmd|2M|a|b|rx|combined|adaptive_rx|lro)\b", ".*", setting)
    return ROWS["sysctl.*" if setting.startswith("sysctl.") else pattern]


def full_host(root):
    host = add_driver(gpu_server(root, cpus=4, gpus=2, gpu_vectors=2, nic_vectors=2))
    host.write(f"{CPU}/intel_pstate/no_turbo", 0)
    for index in range(2):
        add_qos(host, add_interface(host, f"ib{index}", f"0000:{index + 1}4:00.0"),
                add_port(host, f"0000:{index + 1}4:00.0", f"mlx5_{index}", "Ethernet"))
    for cpu in host.cpus:
        host.write(f"{CPU}/cpufreq/policy{cpu}/energy_performance_preference", "performance")
        for state, latency in enumerate((2, 200)):
            host.fill(f"{CPU}/cpu{cpu}/cpuidle/state{state}", name=f"C{state}", latency=latency, disable=0)
    return host


def exported(result, setting):
    assert result.code == 0, result
    value = yaml.safe_load(result.out)
    for key in setting.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def snapshot(host):
    copy = HostTree(f"{host.root}.snapshot")
    assert run("snapshot", copy.root, "--root", host.root).code == 0
    return copy


def test_each_row_is_tested_here_or_says_why_not():
    assert {row_of(setting)["key"] for setting in CHANGES} == \
        {key for key, row in ROWS.items() if not (row["not_exported"] and row["not_compared"])}


@pytest.mark.parametrize("setting", CHANGES)
def test_a_change_shows_in_export_snapshot_and_diff(setting, tmp_path):
    row, (change, value) = row_of(setting), CHANGES[setting]
    usual, odd = full_host(tmp_path / "usual"), full_host(tmp_path / "odd")
    change(odd)

    if setting in FROM_NVML:
        assert exported(live(usual, "export"), setting) != value == exported(live(odd, "export"), setting)
        lines = "".join(f"{name}: {live(host, 'inventory').out}" for name, host in (("a1", usual), ("b1", odd)))
        assert [setting] == [row["setting"]
                             for row in run("diff", "-", "--format=json", stdin=lines).json["differences"]]
        return
    copies = snapshot(usual), snapshot(odd)
    differences = run("diff", "--format=json", *(copy.root for copy in copies)).json["differences"]
    assert setting in [difference["setting"].split()[0] for difference in differences]
    if not row["not_exported"]:
        before, after = (exported(run("export", "--root", copy.root), setting) for copy in copies)
        assert before != value == after
