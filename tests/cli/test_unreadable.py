"""One device, CPU, node, IRQ or interface that cannot be read is unknown by itself, and the others are tuned."""

import pytest

from gpus import add_driver, addresses, set_gpu, verify
from harness import GPU0, NIC0, fault, lspci, masks, state, tune
from hosttree import CPU, NODE
from nics import add_interface, add_port, driver_values

GPU1, NIC1 = "0000:23:00.0", "0000:24:00.0"


@pytest.fixture(params=["unreadable", "garbled"])
def spoil(request, host):
    """Spoils a file, and returns the faults to run with."""
    def spoil_file(path):
        if request.param == "garbled":
            host.write(path, "r\xfcbbish")
            return []
        return [fault("read", host / path, "EIO")]
    return spoil_file


def unknown(result):
    return {item["target"] for item in result.items(status="unknown")}


def test_a_nic_without_a_class_blinds_no_gpu(host, spoil):
    faults, before = spoil(f"{host.paths[NIC0]}/class"), state(host)
    result = tune(host, "apply", "devices: {gpu: {aspm: off, irq_affinity: local, link_width: max, count: 4}}",
                  faults=faults, code=4)
    assert unknown(result) == {NIC0} and len(result.items(status="unknown")) == 4
    assert all("ASPM Disabled" in lspci(host, gpu) for gpu in addresses(host))
    assert masks(host, GPU1) == ["0-3,8-11"] * 2 and masks(host, NIC0) == ["0-15"] * 4
    assert len(result.items("devices.gpu.link_width", status="ok")) == 4
    assert result.statuses("devices.gpu.count") == {"unknown"}
    tune(host, "revert", faults=faults)
    assert state(host) == before


def test_checks_through_nvml_go_on(host, spoil):
    set_gpu(add_driver(host), GPU1, ecc="0 0")
    result = verify(host, "devices: {gpu: {ecc: true, p2p: true}}\nnvidia: {driver_version: 580}",
                    faults=spoil(f"{host.paths[NIC0]}/class"), code=None)
    assert unknown(result) == {NIC0} and result.item(status="drift")["target"] == GPU1
    assert result.statuses("nvidia.driver_version") == {"ok"}


def test_a_twin_is_not_blamed(host, spoil):
    add_driver(host)
    result = verify(host, "devices: {gpu: {nvlinks: max}}", faults=spoil(f"{host.paths[GPU0]}/device"), code=4)
    assert unknown(result) == {GPU0} and len(result.items(status="ok")) == 3


def test_what_does_not_depend_on_the_device_passes(host, spoil):
    faults = spoil(f"{host.paths[NIC0]}/class")
    tune(host, "verify", f"devices: {{'{GPU1}': {{link_width: max}}}}\nrequire: {{device: gpu}}", faults=faults)
    tune(host, "apply", "overrides: [{when: {device: gpu}, sysctl: {vm.swappiness: 1}}]", faults=faults)
    assert host.read("proc/sys/vm/swappiness") == "1"


@pytest.mark.parametrize("profile", [
    "devices: {nvme: {link_width: max}}", "devices: {nvme: {count: 0}}",
    "devices: {nvme: {aspm: {value: off, required: true}}}",
    "overrides: [{when: {device: nvme}, sysctl: {vm.swappiness: 1}}]"])
def test_it_may_be_the_one_that_seems_missing(host, spoil, profile):
    assert tune(host, "apply", profile, faults=spoil(f"{host.paths[NIC0]}/class"), code=4).statuses() == {"unknown"}


def test_a_wider_selector_does_not_take_it_over(host, spoil):
    faults = spoil(f"{host.paths[NIC0]}/class")
    tune(host, "apply", "devices: {all: {max_read_request: 128}, nic: {max_read_request: 4096}}", faults=faults, code=4)
    for address, size in (NIC0, 512), (NIC1, 4096), (GPU1, 128):
        assert f"MaxReadReq {size} bytes" in lspci(host, address)


def test_what_was_written_to_it_is_not_pruned(host, spoil):
    tune(host, "apply", "devices: {nic: {max_read_request: 4096}}")
    tune(host, "apply", "devices: {nic: {max_read_request: 4096}}", "--prune", code=4,
         faults=spoil(f"{host.paths[NIC0]}/class"))
    assert "MaxReadReq 4096 bytes" in lspci(host, NIC0)


@pytest.mark.parametrize("file, setting", [
    ("current_link_width", "link_width: max"), ("max_link_speed", "link_speed: max"),
    ("../max_link_width", "link_width: max"),
    ("aer_dev_fatal", "pcie_errors: 0"), ("../../../aer_rootport_total_err_fatal", "pcie_errors: 0"),
    ("local_cpulist", "irq_affinity: local")])
def test_a_file_of_one_gpu_or_of_a_port_above_it(host, spoil, file, setting):
    for gpu in addresses(host):
        host.write(f"{host.paths[gpu]}/aer_dev_fatal", "TLP 0\nTOTAL_ERR_FATAL 0")
    path = (host / host.paths[GPU0] / file).resolve().relative_to(host.root)
    host.write(path, host.read(path) if (host / path).exists() else 0)
    result = tune(host, "apply", f"devices: {{gpu: {{{setting}}}}}", faults=spoil(path), code=4)
    assert str(path.name) in result.item(status="unknown", target=GPU0)["message"]
    assert {item["target"].split()[0] for item in result.items() if item["status"] in ("ok", "changed")} == \
        set(addresses(host)) - {GPU0}


def test_a_driver_link_elsewhere_does_not_hold_up_acs(host):
    result = tune(host, "apply", "devices: {gpu: {acs_redirect: off}}", code=1,
                  faults=[fault("read", f"*/{NIC0}/driver", "EIO")])
    assert result.item(status="failed")["target"] == "0000:10:01.0"  # the one port that is above that NIC too
    assert "ReqRedir-" in lspci(host, "0000:20:01.0").split("ACSCtl")[1]


@pytest.mark.parametrize("policy", ["local", "spread"])
@pytest.mark.parametrize("file", ["proc/irq/{}/smp_affinity_list", "sys/kernel/irq/{}/hwirq"])
def test_one_irq(host, spoil, file, policy):
    irq = host.irqs[NIC0][1]
    faults, before = spoil(file.format(irq)), state(host)
    result = tune(host, "apply", f"devices: {{nic: {{irq_affinity: {policy}}}}}", faults=faults, code=None)
    assert result.code in (1, 4) and len(result.items(status="changed")) == len(result.items()) - 1 == 15
    assert [mask in ("0-15", "r\xfcbbish") for mask in masks(host, NIC0)] == [False, True, False, False]
    tune(host, "revert", faults=faults)
    assert state(host) == before


def test_one_cpu(host, spoil):
    for cpu in 0, 1:
        host.fill(f"{CPU}/cpu{cpu}/cpuidle/state1", name="C6", latency=170, disable=0)
    result = tune(host, "apply", "cpu: {max_idle_latency_us: 10}", code=4,
                  faults=spoil(f"{CPU}/cpu0/cpuidle/state1/latency"))
    assert unknown(result) == {"cpu0 state1"}
    assert [host.read(f"{CPU}/cpu{cpu}/cpuidle/state1/disable") for cpu in (0, 1)] == ["0", "1"]


@pytest.mark.parametrize("file", ["cpulist", "hugepages/hugepages-2048kB/nr_hugepages"])
def test_one_node(host, spoil, file):
    host.fill(NODE, has_cpu="0-1", has_memory="0-1")
    host.write("proc/meminfo", f"MemTotal: {1 << 31} kB\nMemAvailable: {1 << 30} kB")
    tune(host, "apply", "memory: {hugepages: {2M: 8}}\nrequire: {memory: {min: 1G}}", code=None,
         faults=spoil(f"{NODE}/node0/{file}"))
    assert host.read(f"{NODE}/node1/hugepages/hugepages-2048kB/nr_hugepages") == "4"


@pytest.mark.parametrize("file, setting", [("ethtool", "rings: {rx: max}"), ("ethtool", "mtu: max"),
                                           ("mtu", "mtu: 9000")])
def test_one_interface(host, file, setting):
    spoilt, other = add_interface(host, "ens1", NIC0), add_interface(host, "ens2", NIC1)
    result = tune(host, "apply", f"devices: {{nic: {{{setting}}}}}", code=4,
                  faults=[fault("read", host / spoilt / file, "EIO")])
    assert unknown(result) == {"ens1"} and result.item(status="changed")["target"] == "ens2"
    assert (host.read(f"{other}/mtu"), driver_values(host, other)["rings.rx"]) != ("1500", 1024)


@pytest.mark.parametrize("file, setting", [("state", "port_state: auto"), ("rate", "rate_gbps: auto"),
                                           ("counters/symbol_error", "port_errors: 0")])
def test_one_port(host, spoil, file, setting):
    add_port(host, NIC0, "mlx5_0")
    faults = spoil(f"{add_port(host, NIC1, 'mlx5_1')}/{file}")
    result = tune(host, "verify", f"devices: {{rdma: {{{setting}}}}}", faults=faults, code=None)
    assert unknown(result) == {NIC1} and result.item(target=NIC0)["status"] == "ok"


@pytest.mark.parametrize("path", ["sys/block/sda/queue", "sys/block/sda/queue/nr_requests"])
def test_one_match_of_a_glob(host, path):
    for disk in "sda", "sdb":
        host.write(f"sys/block/{disk}/queue/nr_requests", 64)
    result = tune(host, "apply", "sysfs: {/sys/block/*/queue/nr_req*: 128}", code=4,
                  faults=[fault("open", host / path, "EIO"), fault("open", f"*/{path}", "EIO")])
    assert unknown(result) == {f"/{path}"}
    assert [host.read(f"sys/block/{disk}/queue/nr_requests") for disk in ("sda", "sdb")] == ["64", "128"]
