"""rdma-health and the keys for ports, on trees. tests/vm/cases/nics.sh and health.sh have Soft-RoCE."""

import os
import shutil

import pytest

from enabled import warnings
from gpus import verify
from harness import NIC0, fault, run, tune
from hosttree import INFINIBAND, HostTree
from nics import DRIVER, add_interface, add_port, tos_file

NIC1 = "0000:24:00.0"
POLLING = dict(state="1: DOWN", phys_state="2: Polling", rate="10 Gb/sec (4X SDR)")


@pytest.fixture
def port(host):
    """The first of a healthy host's ports."""
    adapters = [address for address, path in host.paths.items() if (host / path / "infiniband").exists()]
    for index, address in enumerate(adapters):
        add_interface(host, f"ib{index}", address)
    return [add_port(host, address, f"mlx5_{index}") for index, address in enumerate(adapters)][0]


def test_a_healthy_fabric_passes_and_nothing_is_written(host, port):
    result = tune(host, "verify", "rdma-health")
    assert result.statuses("devices.rdma.port_state") == {"ok"} and not warnings(result)
    assert tune(host, "apply", "rdma-health").writes == []


@pytest.mark.parametrize("files, status, words", [
    (POLLING, "drift", "its 3 twins have a link, but mlx5_0/1 (ib0) has no link"),
    (POLLING | {"counters/link_downed": 1}, "drift", "mlx5_0/1 (ib0) was up in this boot"),
    (dict(state="2: INIT"), "drift", "subnet manager"),
    (dict(state="1: DOWN", phys_state="4: PortConfigurationTraining"), "drift", "training"),
])
def test_auto(host, port, files, status, words):
    host.fill(port, **files)
    item = tune(host, "verify", "rdma-health", code=status == "drift").item("devices.rdma.port_state", target=NIC0)
    assert item["status"] == status and words in item["message"]
    tune(host, "verify", "devices: {rdma: {port_state: active}}", code=1)


def test_a_drain_reason_names_the_port(host, port):
    host.fill(port, state="2: INIT")
    assert run("verify", "rdma-health", "--root", host.root, "--format=line").out == \
        "hosttune: drift devices.rdma.port_state (mlx5_0/1 ib0)\n"


def test_a_slow_port(host, port):
    host.fill(port, rate="100 Gb/sec (4X EDR)")
    assert "mlx5_0/1 (ib0) runs at 100 Gb/s, and its 3 twins have 400" in \
        tune(host, "verify", "rdma-health", code=1).item(status="drift")["message"]
    assert tune(host, "verify", "devices: {rdma: {rate_gbps: {min: 400}}}", code=1).item(status="drift")["found"] == \
        "100"
    host.fill(host.paths[NIC0], subsystem_device="0x0022")
    assert not warnings(tune(host, "verify", "rdma-health"))


def test_errors_and_flaps(host, port):
    host.fill(f"{port}/counters", symbol_error=12, link_downed=2)
    assert "symbol_error 12, its link lost 2 times" in warnings(tune(host, "verify", "rdma-health"))
    tune(host, "verify", "devices: {rdma: {port_errors: 14}}")
    tune(host, "verify", "devices: {rdma: {port_errors: 13}}", code=1)


@pytest.mark.parametrize("counter", ["symbol_error", "link_downed"])
def test_a_counter_that_cannot_be_read_never_passes(host, port, counter):
    result = tune(host, "verify", "devices: {rdma: {port_errors: 0}}", code=4,
                  faults=[fault("read", f"*/mlx5_0/*/{counter}", "EIO")])
    assert counter in result.item(status="unknown")["message"]


NO_ERRORS, REFUSED = "devices: {rdma: {port_errors: 0}}", [fault("read", "*/mlx5_0/*/counters/*", "EINVAL")]


def test_an_adapter_that_refuses_all_counters_does_not_pass(host, port):
    assert tune(host, "verify", NO_ERRORS, faults=REFUSED, code=4).item(status="unknown")["target"] == NIC0
    assert "mlx5_0/1 (ib0) does not answer" in warnings(tune(host, "verify", "rdma-health", faults=REFUSED))
    host.fill(f"{port}/counters", symbol_error="N/A (no PMA)", link_downed="N/A (no PMA)")
    assert tune(host, "verify", NO_ERRORS, code=4).item(status="unknown")["target"] == NIC0


@pytest.mark.parametrize("counter", ["symbol_error", "link_downed"])
def test_one_refused_counter_does_not_count_as_zero(host, port, counter):
    host.fill(f"{port}/counters", port_rcv_errors=0, **{counter: 9})
    refused = [fault("read", f"*/mlx5_0/*/{counter}", "EINVAL")]
    assert tune(host, "verify", NO_ERRORS, faults=refused, code=4).item(status="unknown")["target"] == NIC0
    assert "mlx5_0/1 (ib0) does not answer" in warnings(tune(host, "verify", "rdma-health", faults=refused))
    host.fill(f"{port}/counters", **{counter: "N/A (no PMA)"})
    tune(host, "verify", NO_ERRORS, code=4)
    host.fill(f"{port}/counters", port_rcv_errors=1)
    tune(host, "verify", NO_ERRORS, code=1)


@pytest.mark.parametrize("speed, status, words", [(100, "drift", "under 1 Gb/s"), (-1, "skipped", "no rate")])
def test_a_very_slow_link_is_not_one_without_a_rate(host, speed, status, words):
    add_interface(host, "ens1", host.add_device("0000:70:00.0", 0x020000, "8086:1593"), up=True, speed=speed)
    profile = "devices: {netdev=ens1: {port_state: active, rate_gbps: {min: 25}}}"
    item = tune(host, "verify", profile, code=status == "drift").item("devices.netdev=ens1.rate_gbps")
    assert item["status"] == status and words in item["message"]


@pytest.mark.parametrize("kind, errors", [("bond", "drift"), ("vlan", "skipped")])
def test_a_bond_or_a_vlan_is_checked_as_a_port(host, kind, errors):
    path = add_interface(host, "top0", kind=kind, up=True, speed=25000, **{"statistics/rx_crc_errors": 3})
    result = tune(host, "verify", "devices: {netdev=top0: {port_state: active, rate_gbps: 50, port_errors: 0}}", code=1)
    assert {item["setting"].split(".")[-1]: item["status"] for item in result.items()} == {
        "port_state": "ok", "rate_gbps": "drift", "port_errors": errors}
    host.fill(path, carrier=0)
    assert tune(host, "verify", "devices: {netdev=top0: {port_state: active}}", code=1).item()["found"] == "down"


@pytest.mark.parametrize("in_a_guest", [False, True])
def test_a_virtual_function_may_refuse_all_counters(host, port, in_a_guest):
    if not in_a_guest:
        (host / host.paths[NIC0] / "physfn").symlink_to(f"../{NIC1}")
    fact = f"--fact=virtual={str(in_a_guest).lower()}"
    assert tune(host, "verify", NO_ERRORS, fact, faults=REFUSED).item(status="skipped")["target"] == NIC0
    tune(host, "verify", NO_ERRORS, fact, "--strict", faults=REFUSED, code=1)


def test_an_adapter_whose_driver_registered_nothing(host, port):
    shutil.rmtree(host / host.paths[NIC0] / "infiniband"), shutil.rmtree(host / host.paths[NIC0] / "net")
    assert tune(host, "verify", "rdma-health", code=1).item(status="drift")["found"] == "no port"


def test_the_ports_that_manage_a_b200s_switches_are_no_adapters(host, port):
    for function in range(4):
        address = host.add_device(f"0000:05:00.{function}", INFINIBAND, "15b3:1021", driver="mlx5_core")
        host.write(f"{host.paths[address]}/vpd", b"\x82SMDL=SW_MNG" if function < 2 else b"\x82")
        add_port(host, address, f"mlx5_2{function}", rate="100 Gb/sec (4X EDR)")
    assert run("snapshot", host.root.parent / "copy", "--root", host.root).code == 0
    for root in host.root, host.root.parent / "copy":
        result = run("verify", "-", "--root", root, "-v", stdin="devices: {rdma: {rate_gbps: {min: 400}}}")
        assert result.code == 0 and "0000:05" not in result.out


def test_ethernet_and_efa(host):
    host.add_device("0000:70:00.0", 0x020000, "8086:1593")
    nic = add_interface(host, "ens1", "0000:70:00.0", up=True, speed=25000, carrier_up_count=3)
    host.add_device("0000:71:00.0", 0x020000, "1d0f:efa1")
    add_port(host, "0000:71:00.0", "rdmap113s0", "Unknown", rate="100 Gb/sec (4X EDR)")
    profile = "devices: {nic: {rate_gbps: {min: 100}, port_errors: auto}, netdev=ens1: {firmware: {min: 28.39}}}"
    result = tune(host, "verify", profile, code=1)
    assert result.item(status="drift")["found"] == "25" and "ens1 has errors" in warnings(result)
    assert result.item("devices.nic.rate_gbps", status="ok")["target"] == "0000:71:00.0"
    assert result.item("devices.netdev=ens1.firmware")["found"] == "28.39.1002"
    host.fill(nic, carrier=0)
    assert "lost its link" in tune(host, "verify", "devices: {netdev=ens1: {port_state: auto}}",
                                   code=1).item()["message"]


def test_roce_tos_is_for_roce_ports_and_survives_a_rename(host, port):
    host.write(f"{host.paths[NIC1]}/infiniband/mlx5_1/ports/1/link_layer", "Ethernet")
    host.write(tos_file("mlx5_1"), 0)
    assert tune(host, "apply", "devices: {rdma: {roce_tos: 106}}").item()["target"] == NIC1
    assert host.read(tos_file("mlx5_1")) == "106"
    for folder in f"{host.paths[NIC1]}/infiniband", "sys/kernel/config/rdma_cm":
        (host / folder / "mlx5_1").rename(host / folder / "rocep36s0")
    tune(host, "revert")
    assert host.read(tos_file("rocep36s0")) == "0"
    shutil.rmtree(host / "sys/kernel/config")
    assert "rdma_cm to modules" in tune(host, "verify", "devices: {rdma: {roce_tos: 0}}", code=1).item()["message"]


def test_the_original_roce_tos_is_kept_while_its_port_cannot_be_found(host, port):
    host.write(f"{host.paths[NIC1]}/infiniband/mlx5_1/ports/1/link_layer", "Ethernet")
    host.write(tos_file("mlx5_1"), 0)
    tune(host, "apply", "devices: {rdma: {roce_tos: 106}}")
    result = tune(host, "revert", code=4, faults=[fault("open", "*/sys/bus/pci/devices", "EIO")])
    assert result.statuses() == {"unknown"} and host.read(tos_file("mlx5_1")) == "106"
    tune(host, "revert")
    assert host.read(tos_file("mlx5_1")) == "0"


def test_roce_on_connectx(host, port):
    address = host.add_device("0000:70:00.0", 0x020000, "15b3:1021", driver="mlx5_core")
    nic = add_interface(host, "ens1", address, up=True, carrier=0)  # up, with the count that mlx5 gives no cable
    assert "no RDMA device" in warnings(tune(host, "verify", "rdma-health"))
    roce = add_port(host, address, "mlx5_bond_0", "Ethernet", **POLLING)
    assert not warnings(tune(host, "verify", "rdma-health"))
    host.fill(nic, **{"statistics/rx_packets": 5})
    tune(host, "verify", "rdma-health", code=1)
    host.fill(roce, state="4: ACTIVE"), host.write(f"{nic}/bonding_slave/state", "backup")  # by the other member
    tune(host, "verify", "rdma-health", code=1)


class Nic:
    """A RoCE port whose interface is up, with the counts of its driver and of its adapter."""

    def __init__(self, host, driver="mlx5_core", slot=0, rate="400 Gb/sec (4X NDR)", **files):
        self.host, self.driver, self.name = host, driver, f"ens{slot}"
        self.address = host.add_device(f"0000:7{slot}:00.0", 0x020000,
                                       "14e4:1760" if driver == "bnxt_en" else "15b3:1021", driver=driver)
        self.path = add_interface(host, self.name, self.address, up=True,
                                  **{"speed": 400000, "statistics/rx_crc_errors": 0} | files)
        self.port = add_port(host, self.address, f"roce{slot}", "Ethernet", rate=rate)

    def count(self, carrier=1, ups=1, downs=None, packets=9, port_packets=None, interval=1000000):
        self.host.fill(self.path, carrier=carrier, carrier_up_count=ups, **{"statistics/rx_packets": packets})
        self.host.fill(self.port, **dict(state="4: ACTIVE", phys_state="5: LinkUp") if carrier else
                       dict(state="1: DOWN", phys_state="3: Disabled"))
        counters = {"link_down_events": downs} if self.driver == "bnxt_en" else {
            "rx_packets": packets, "rx_packets_phy": packets if port_packets is None else port_packets,
            "link_down_events_phy": downs}
        lines = [] if downs is None else [f"{name} {count}" for name, count in counters.items()]
        self.host.fill(self.path, counters="\n".join([f"rx{queue}_packets 77" for queue in range(300)] + lines),
                       ethtool="\n".join([DRIVER, f"coalesce.stats_block_usecs {interval} 1000000",
                                          *(f"stats.{line}" for line in lines)]))
        return self

    def losses(self, live=False, **options):
        profile = f"devices: {{netdev={self.name}: {{port_errors: auto}}}}"
        result = verify(self.host, profile, **options) if live else tune(self.host, "verify", profile)
        return int(result.item()["found"])

    def losses_in_a_snapshot(self):
        copy = HostTree(self.host.root.parent / "copy")
        assert run("snapshot", copy.root, "--root", self.host.root).code == 0
        return int(tune(copy, "verify", f"devices: {{netdev={self.name}: {{port_errors: auto}}}}").item()["found"])


@pytest.mark.parametrize("driver, downs", [
    ("mlx5_core", 0), ("mlx5_core", 6), ("mlx5_core", None), ("mlx4_core", None)])
@pytest.mark.parametrize("opens", [1, 4])
def test_an_uncabled_port_has_lost_nothing_and_is_not_in_use(host, port, driver, downs, opens):
    """6 is what the adapter counted before a warm reboot, and None a snapshot from before its count was saved."""
    nic = Nic(host, driver).count(carrier=0, ups=opens, downs=downs, packets=0)
    host.fill(f"{nic.port}/counters", link_downed=downs or 0)
    result = tune(host, "verify", "rdma-health")
    assert "no link in this boot" in result.item("devices.rdma.port_state", target=nic.address)["message"]
    assert not warnings(result)
    assert tune(host, "apply", "devices: {netdev=ens0: {mtu: 9000, rings: {rx: max}}}").statuses() == {"changed"}
    tune(host, "verify", "rdma-health")


@pytest.mark.parametrize("driver, packets", [("mlx5_core", 9), ("bnxt_en", 0)])
def test_a_port_that_has_had_a_link_has_lost_it_and_is_in_use(host, port, driver, packets):
    Nic(host, driver).count(carrier=0, ups=1, downs=0, packets=packets)
    assert "has lost its link" in tune(host, "verify", "rdma-health", code=1).item(status="drift")["message"]
    assert tune(host, "apply", "devices: {netdev=ens0: {mtu: 9000}}", code=1).writes == []


@pytest.mark.parametrize("driver, counts, losses", [
    ("mlx5_core", dict(ups=5, downs=0), 0),  # ethtool -G, four times
    ("mlx5_core", dict(ups=9, downs=2), 2),
    ("mlx5_core", dict(ups=2, downs=40), 0),  # the first open after a warm reboot or a reload
    ("mlx5_core", dict(ups=5, downs=40), 3),
    ("mlx5_core", dict(ups=5, downs=0, port_packets=0), 3),  # a virtual function, in a guest
    ("mlx5_core", dict(ups=5), 3),
    ("bnxt_en", dict(ups=5, downs=1), 1),
    ("bnxt_en", dict(ups=2, downs=40), 1),
    ("bnxt_en", dict(ups=1, downs=0, carrier=0), 1),  # its count stands still without a link
    ("bnxt_en", dict(ups=5, downs=0, interval=0), 4),
])
def test_a_loss_is_one_that_the_adapter_and_the_kernel_both_count(host, driver, counts, losses):
    nic = Nic(host, driver).count(**counts)
    assert nic.losses() == nic.losses_in_a_snapshot() == losses


@pytest.mark.parametrize("old", [0, 40])
@pytest.mark.parametrize("first", ["adapter", "kernel"])
def test_a_link_that_our_own_write_took_down_does_not_count(host, old, first):
    """The write takes the physical link down, and either count may lag behind it."""
    nic = Nic(host).count(ups=2, downs=old)
    change = f"ethtool=stats.link_down_events_phy {old + 1}" if first == "adapter" else "carrier_up_count=3"
    faults = [fault("write", "*/ens0/mtu", f"also={host / nic.path}/{change}")]
    tune(host, "apply", "devices: {netdev=ens0: {mtu: 9000}}", "--disruptive", faults=faults)
    assert nic.count(ups=3, downs=old + 1).losses() == 0
    assert nic.count(ups=4, downs=old + 2).losses() == nic.losses_in_a_snapshot() == 1
    host.fill(nic.path, ifindex=99, iflink=99)  # the driver is loaded again
    assert nic.count(ups=2, downs=old + 3).losses() == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="only root remembers what it has seen")
def test_a_check_learns_what_the_adapter_had_counted_before(host):
    nic = Nic(host)
    assert nic.count(ups=1, downs=40).losses(live=True) == 0
    assert nic.count(ups=2, downs=41).losses(live=True) == 1
    assert nic.count(ups=6, downs=41).losses(live=True) == nic.losses() == 1  # ethtool -G, four times
    assert nic.count(ups=7, downs=1).losses(live=True) == 1  # cleared, and lost once more
    assert nic.count(ups=8, downs=2).losses(live=True) == 2


@pytest.mark.skipif(os.geteuid() != 0, reason="only root remembers what it has seen")
def test_a_port_without_losses_is_asked_once_in_a_boot(host):
    nic = Nic(host).count(ups=4, downs=0)
    failing = [fault("ioctl", "*/ens0/counters", "EIO")]
    assert "cannot ask the driver of ens0" in verify(host, "devices: {netdev=ens0: {port_errors: 0}}", code=4,
                                                     faults=failing).item(status="unknown")["message"]
    assert nic.losses(live=True) == nic.losses(live=True, faults=failing) == 0


@pytest.mark.parametrize("at_first", [1, 302])
def test_counters_that_are_added_while_they_are_read(host, at_first):
    nic = Nic(host).count(ups=9, downs=2)
    assert nic.losses(live=True, env={"FAULT_FEWER_COUNTERS": str(at_first)}) == 2


def test_a_saved_count_that_is_no_number_never_passes(host):
    Nic(host).count(ups=9, downs="many")
    tune(host, "verify", "devices: {netdev=ens0: {port_errors: 0}}", code=4)


CAPPED, AT_400 = "100 Gb/sec (4X EDR)", "devices: {rdma: {rate_gbps: {min: 400}}}"


def test_a_roce_port_runs_at_its_interfaces_speed(host, port):
    nics = [Nic(host, "bnxt_en", slot, CAPPED, dev_port=slot % 2) for slot in range(4)]
    tune(host, "verify", AT_400)
    assert "roce1/1 active 400 Gb/s" in run("topology", "--root", host.root).out
    host.fill(nics[1].path, speed=200000)
    assert "roce1/1 (ens1) runs at 200 Gb/s, and its 3 twins have 400" in \
        tune(host, "verify", "rdma-health", code=1).item(status="drift")["message"]
    host.fill(nics[1].path, speed=-1), host.fill(nics[1].port, rate="2.5 Gb/sec (1X SDR)")
    assert "no rate" in tune(host, "verify", AT_400).item(status="skipped")["message"]


def test_hosts_whose_kernels_name_the_same_speed_differently_are_alike(host, port):
    nic = Nic(host, "bnxt_en")
    before = host.root.parent / "before"
    assert run("snapshot", before, "--root", host.root).code == 0
    host.fill(nic.port, rate=CAPPED)
    assert run("diff", before, host.root).code == 0
    host.fill(nic.path, speed=200000)
    assert "rate_gbps" in run("diff", before, host.root).out


@pytest.mark.parametrize("driver, rate, status", [
    ("bnxt_en", CAPPED, "skipped"), ("bnxt_en", "200 Gb/sec (4X HDR)", "drift"), ("mlx5_core", CAPPED, "drift")])
def test_the_rate_of_a_roce_port_whose_interface_a_pod_has(host, port, driver, rate, status):
    nic = Nic(host, driver, rate=rate)
    shutil.rmtree(host / nic.path), (host / "sys/class/net/ens0").unlink()
    assert tune(host, "verify", AT_400, code=status == "drift").item(target=nic.address)["status"] == status


def test_each_member_of_a_roce_bond_has_its_own_rate(host, port):
    nics = [Nic(host, slot=slot, rate="800 Gb/sec (8X NDR)") for slot in range(2)]
    shutil.rmtree(host / host.paths[nics[1].address] / "infiniband"), (host / "sys/class/infiniband/roce1").unlink()
    add_interface(host, "bond0", kind="bond", lower=[nic.path for nic in nics], up=True, speed=600000)
    for nic, speed in zip(nics, (400000, 200000)):
        host.fill(nic.path, speed=speed, **{"bonding_slave/state": "active"})
    result = tune(host, "verify", AT_400, code=1)
    assert [result.item(target=nic.address)["found"] for nic in nics] == ["400", "200"]


@pytest.fixture
def efa(host, port):
    path = add_port(host, host.add_device("0000:71:00.0", 0x020000, "1d0f:efa2", driver="efa"), "rdmap113s0", "Unknown")
    shutil.rmtree(host / path / "counters")
    host.fill(f"{path}/hw_counters", rdma_read_wr_err=7, rdma_write_wr_err=7, rx_drops=7)
    return f"{path}/hw_counters"


def test_efa_is_judged_by_its_impaired_connections(host, efa):
    assert "no error counters" in tune(host, "verify", NO_ERRORS).item(status="skipped")["message"]
    host.fill(efa, retrans_pkts=900, retrans_timeout_events=5, unresponsive_remote_events=2,
              impaired_remote_conn_events=0)
    assert not warnings(tune(host, "verify", "rdma-health"))
    item = tune(host, "verify", NO_ERRORS).item(target="0000:71:00.0")
    assert item["status"] == "ok" and "retrans_timeout_events 5, unresponsive_remote_events 2" in item["message"]
    host.fill(efa, impaired_remote_conn_events=3)
    assert "impaired_remote_conn_events 3" in warnings(tune(host, "verify", "rdma-health"))
    assert run("snapshot", host.root.parent / "copy", "--root", host.root).code == 0
    for root in host.root, host.root.parent / "copy":
        item, = [item for item in run("verify", "-", "--root", root, "--format=json", stdin=NO_ERRORS).json["items"]
                 if item["status"] == "drift"]
        assert item["found"] == "3" and "replace the instance" in item["message"] and "cable" not in item["message"]
    tune(host, "verify", NO_ERRORS, code=4, faults=[fault("read", "*/impaired_remote_conn_events", "ETIME")])


def test_efa_without_its_driver(host, port):
    host.add_device("0000:71:00.0", 0x020000, "1d0f:efa1")
    assert tune(host, "verify", "rdma-health", code=1).item("devices.rdma.port_state", status="drift")["found"] == \
        "no port"


def test_topology(host, port):
    assert "mlx5_0/1 active 400 Gb/s" in run("topology", "--root", host.root).out
    assert run("topology", "--root", host.root, "--format=json").json["nics"][0]["ports"] == \
        [{"name": "mlx5_0/1", "interface": "ib0", "state": "active", "rate_gbps": 400}]
