import re
import shutil
import tarfile
from collections import Counter

import pytest
import yaml

from captures import DATA, needs_data
from harness import GPU0, NIC0, cpus, fault, masks, run, state, tune
from hosttree import CPU, ETHERNET, GPU, NODE, NVME, NVSWITCH, HostTree

LOCAL = "devices: {gpu: {irq_affinity: local}}"
LOCAL_NIC = "devices: {nic: {irq_affinity: local}}"
SPREAD = "devices: {nic: {irq_affinity: spread}}"


def affinity(irq):
    return f"proc/irq/{irq}/smp_affinity_list"


def test_an_irq_already_among_the_local_cpus_is_not_rewritten(host):
    host.write(affinity(host.irqs[GPU0][0]), "9")
    tune(host, "apply", LOCAL)
    assert masks(host, GPU0) == ["9", "0-3,8-11"]


def test_local_leaves_out_offline_and_isolated_cpus(host):
    host.fill(CPU, online="0-10,12-15", isolated="0-1", nohz_full="8")
    tune(host, "apply", LOCAL)
    assert masks(host, GPU0)[0] == "2-3,9-10"


def test_a_device_on_a_node_without_cpus_takes_the_nearest_nodes(tmp_path):
    host = HostTree(tmp_path / "host").add_cpus({0: range(4), 1: range(4, 8), 17: []})
    host.write(f"{NODE}/node17/distance", "80 40 10")
    host.write(f"{CPU}/nohz_full", "(null)")
    gpu = host.add_device("0009:01:00.0", GPU, "10de:2342", node=17, vectors=1)
    tune(host, "apply", LOCAL)
    assert masks(host, gpu) == ["4-7"]


def test_masks_wider_than_a_word(tmp_path):
    host = HostTree(tmp_path / "host").add_cpus({0: range(1000), 1: range(1000, 4096)}, cpufreq=False)
    gpu = host.add_device("10000:01:00.0", GPU, "10de:2330", node=1, vectors=2)
    host.write(affinity(host.irqs[gpu][0]), "999-1001")
    host.write(affinity(host.irqs[gpu][1]), "4095")
    tune(host, "apply", LOCAL)
    assert masks(host, gpu) == ["1000-4095", "4095"]


def adapter(root, vectors, local=48):
    """Each vector is a mask, or a mask and its effective CPUs. The other node is as large as the adapter's."""
    host = HostTree(root).add_cpus({0: range(local), 1: range(local, 2 * local)}, cpufreq=False)
    host.add_device(NIC0, ETHERNET, "15b3:1021", node=0, vectors=len(vectors))
    for irq, vector in zip(host.irqs[NIC0], vectors):
        mask, _, effective = str(vector).partition(" ")
        host.write(affinity(irq), mask)
        if effective:
            host.write(f"proc/irq/{irq}/effective_affinity_list", effective)
    return host


@pytest.mark.parametrize("vectors, local, moved, most", [
    ([0] * 64, 48, 62, 2),
    ([3, 40] * 32, 48, 60, 2),
    (["0-47 0"] * 64, 48, 62, 2),
    (["0-95 5"] * 64, 48, 64, 2),  # a mask of all the local CPUs would leave them there
    (["0-1"] * 64, 48, 60, 2),
    (["4 9"] * 32 + [f"4 {cpu}" for cpu in range(32)], 48, 62, 2),  # the moves wait for an interrupt
    ([7] * 20 + list(range(44)), 48, 19, 2),
    ([0, 1] * 32, 8, 48, 8),
    ([1] * 64, 2, 32, 32),
    ([0] * 9, 48, 8, 1),
    ([60] * 64, 48, 64, 2),
])
def test_crowded_vectors_are_drift_and_apply_spreads_them(tmp_path, vectors, local, moved, most):
    host = adapter(tmp_path / "host", vectors, local)
    before = masks(host, NIC0)
    assert len(tune(host, "verify", LOCAL_NIC, code=1).items(status="drift")) == moved
    assert len(tune(host, "apply", LOCAL_NIC).items(status="changed")) == moved
    after = masks(host, NIC0)
    pinned = [int(mask) for mask in after if mask.isdigit()]
    assert sum(old != new for old, new in zip(before, after)) == moved <= len(pinned)
    assert max(pinned) < local and max(Counter(pinned).values()) == most
    assert tune(host, "apply", LOCAL_NIC).writes == []
    tune(host, "revert")
    assert masks(host, NIC0) == before


@pytest.mark.parametrize("vectors, local", [
    (["0-63 0"] + list(range(63)), 64),  # as mlx5 leaves them
    ([0] * 8, 48),
    ([0, 1, 2, 3] * 16, 4),
    ([0] * 64, 1),
    ([f"0-47 {index % 48}" for index in range(64)], 48),
    (["0-47"] * 64, 48),
    (["0-47 50"] * 64, 48),  # the kernel has yet to pick
    (["0-7 0-7"] * 32, 8),
    (list(range(0, 48, 3)) * 4, 48),
])
def test_vectors_that_are_spread_well_enough_are_left(tmp_path, vectors, local):
    result = tune(adapter(tmp_path / "host", vectors, local), "apply", LOCAL_NIC)
    assert result.statuses() == {"ok"} and result.writes == []


@needs_data
def test_what_irqbalance_has_left_on_a_real_host_is_not_crowded(tmp_path):
    with tarfile.open(DATA / "hosts/dell_2_numa/sysinfo.tgz") as archive:
        files = {file.name.lstrip("./"): archive.extractfile(file).read().decode() for file in archive
                 if file.isfile() and re.search("proc/(irq|interrupts)", file.name)}
    devices = {}
    for irq, hwirq in re.findall(r"^ *(\d+):.*MSI (\d+)-edge +(?:i40e|mlx5)", files["proc/interrupts"], re.M):
        devices.setdefault(int(hwirq) >> 11, []).append(int(files[f"proc/irq/{irq}/effective_affinity_list"]) // 2)
    assert max(max(Counter(vectors).values()) for vectors in devices.values()) == 9
    for name, vectors in devices.items():  # its two nodes have the even and the odd CPUs
        assert tune(adapter(tmp_path / str(name), vectors, 52), "verify", LOCAL_NIC).statuses() == {"ok"}


def test_vectors_without_a_handler_are_only_parked_on_the_first_cpu(tmp_path):
    host = adapter(tmp_path / "host", ["0-47 0"] * 64)
    for irq in host.irqs[NIC0]:
        host.write(f"sys/kernel/irq/{irq}/actions", "")
    tune(host, "verify", LOCAL_NIC)


def test_a_list_may_crowd_them(tmp_path):
    host = adapter(tmp_path / "host", [0] * 64)
    for value in "0", "{one_of: [local, 0]}":
        assert tune(host, "apply", f"devices: {{nic: {{irq_affinity: {value}}}}}").writes == []


def test_a_full_cpu_leaves_the_choice_to_the_kernel(tmp_path):
    host = adapter(tmp_path / "host", [0] * 64)
    assert "64 of the device's 64 vectors are crowded on CPU 0" in \
        tune(host, "verify", LOCAL_NIC, code=1).items(status="drift")[0]["message"]
    tune(host, "apply", LOCAL_NIC, faults=[fault("write", f"*/irq/{host.irqs[NIC0][0]}/*", "ENOSPC", nth=1)])
    assert masks(host, NIC0)[0] == "1-47" and tune(host, "apply", LOCAL_NIC).writes == []


def test_crowded_vectors_that_refuse_are_not_tried_for_ever(tmp_path):
    host = adapter(tmp_path / "host", [0] * 64)
    refused = [fault("write", f"*/irq/{irq}/*", "EIO") for irq in host.irqs[NIC0][:12]]
    tune(host, "apply", LOCAL_NIC, faults=refused)
    assert masks(host, NIC0).count("0") == 14
    assert tune(host, "apply", LOCAL_NIC, faults=refused).log == []
    tune(host, "verify", LOCAL_NIC)


def test_a_vector_whose_cpu_cannot_be_read_is_unknown(tmp_path):
    host = adapter(tmp_path / "host", [f"0-47 {cpu}" for cpu in range(16)])
    irq = host.irqs[NIC0][3]
    result = tune(host, "verify", LOCAL_NIC, faults=[fault("read", f"*/{irq}/effective_affinity_list", "EIO")], code=4)
    assert result.item(status="unknown")["target"] == f"{NIC0} irq {irq}" and len(result.items(status="ok")) == 15


@pytest.mark.parametrize("crowded, spread, value", [
    ([0] * 64, [f"0-47 {index % 48}" for index in range(64)], "local"),
    (["0-47 3"] * 32, [f"0-47 {index}" for index in range(32)], "local"),
    ([50] * 64, range(64), None),
])
def test_diff_and_export_tell_a_crowded_host_from_its_twin(tmp_path, crowded, spread, value):
    def differences():
        for name, host in hosts.items():
            shutil.rmtree(tmp_path / f"{name}.snapshot", ignore_errors=True)
            assert run("snapshot", tmp_path / f"{name}.snapshot", "--root", host.root).code == 0
        return run("diff", "--format=json", *(tmp_path / f"{name}.snapshot" for name in hosts)).json["differences"]

    hosts = {"a": adapter(tmp_path / "a", crowded), "b": adapter(tmp_path / "b", spread)}
    assert [(row["setting"], row["first"]) for row in differences()] == \
        [(f"devices.{selector}.irq_affinity", "crowded") for selector in ("nic", "rdma")]
    assert [yaml.safe_load(run("export", "--root", host.root).out)["devices"]["nic"].get("irq_affinity")
            for host in hosts.values()] == [None, value]
    for host in hosts.values():
        tune(host, "apply", LOCAL_NIC)
    assert differences() == []


def test_spread_is_even_and_a_new_vector_moves_no_other(host):
    tune(host, "apply", SPREAD)
    placed = masks(host, NIC0)
    assert Counter(placed + masks(host, "0000:24:00.0")) == {str(cpu): 1 for cpu in cpus("0-3,8-11")}
    host.add_vector(NIC0, irq=30)  # lower than its elders
    assert tune(host, "apply", SPREAD).item(status="changed")["target"] == f"{NIC0} irq 30"
    assert masks(host, NIC0)[:4] == placed


@pytest.mark.parametrize("value", ["'2-3,9'", "[2-3, 9]", "'9,3,2'"])
def test_a_list_is_exact(host, value):
    host.write(affinity(host.irqs[GPU0][0]), "2")
    tune(host, "apply", f"devices: {{gpu: {{irq_affinity: {value}}}}}")
    assert masks(host, GPU0) == ["2-3,9"] * 2


def test_a_list_of_cpus_that_the_host_lacks_is_not_written(host):
    result = tune(host, "apply", "devices: {gpu: {irq_affinity: 64-71}}", code=1)
    assert result.writes == [] and "0-15" in result.items()[0]["message"]


@pytest.mark.parametrize("error", ["EIO", "EPERM"])
def test_a_refused_vector_is_immovable_and_verify_remembers(host, error):
    refused = [fault("write", f"*/irq/{host.irqs[GPU0][1]}/*", error)]
    assert tune(host, "apply", LOCAL, faults=refused).item(status="skipped")["reason"] == "immovable"
    assert masks(host, GPU0) == ["0-3,8-11", "0-15"]
    assert tune(host, "verify", LOCAL).item(status="skipped")["reason"] == "immovable"
    assert tune(host, "apply", LOCAL, faults=refused).log == []


def test_a_read_only_vector_is_immovable_without_a_write(host):
    (host / affinity(host.irqs[GPU0][1])).chmod(0o444)
    assert tune(host, "plan", LOCAL).item(status="skipped")["reason"] == "immovable"


def test_enospc_is_explained_and_the_rest_goes_on(host):
    result = tune(host, "apply", LOCAL, faults=[fault("write", f"*/irq/{host.irqs[GPU0][0]}/*", "ENOSPC")], code=1)
    assert "no free interrupt vector" in result.item(status="failed")["message"]
    assert len(result.items(status="changed")) == 7
    tune(host, "verify", LOCAL, code=1)


def test_listed_vectors_without_a_handler_are_not_drift(host):
    for irq in host.irqs[GPU0] + host.irqs["0000:23:00.0"][:1]:
        shutil.rmtree(host / f"proc/irq/{irq}")
    tune(host, "apply", LOCAL)
    result = tune(host, "verify", LOCAL)
    assert result.item(status="skipped")["target"] == GPU0 and len(result.items(status="ok")) == 5


def test_a_legacy_line_moves_unless_it_is_shared(host):
    for slot, irq in (1, 16), (2, 16), (3, 17):
        device = host.add_device(f"0000:00:0{slot}.0", NVME if slot > 1 else 0x0C0300, node=0)
        host.write(f"{host.paths[device]}/irq", irq)
        host.write(affinity(irq), "0-15")
    tune(host, "apply", "devices: {nvme: {irq_affinity: local}}")
    assert (host.read(affinity(16)), host.read(affinity(17))) == ("0-15", "0-3,8-11")


def test_revert_follows_a_vector_whose_number_has_changed(host):
    tune(host, "apply", LOCAL)
    old = host.irqs.pop(GPU0)
    shutil.rmtree(host / f"{host.paths[GPU0]}/msi_irqs")
    for irq in 900, 901:
        host.write(affinity(host.add_vector(GPU0, irq)), "0-3,8-11")
    before = state(host)
    tune(host, "revert")
    assert masks(host, GPU0) == ["0-15"] * 2
    assert state(host)[affinity(old[0])] == before[affinity(old[0])]  # now another device's, for all we know


@pytest.mark.parametrize("selector, expected", [
    ("gpu", ["13:00.0", "23:00.0", "33:00.0", "43:00.0"]),
    ("nic", ["05:00.0", "14:00.0", "24:00.0", "34:00.0", "44:00.0"]),
    ("rdma", ["14:00.0", "24:00.0", "34:00.0", "44:00.0"]),
    ("nvme", ["06:00.0"]),
    ("nvswitch", ["07:00.0"]),
    ("driver=virtio_pci", ["05:00.0"]),
    ("netdev=ib[12]", ["24:00.0", "34:00.0"]),
    ("netdev=en*", ["05:00.0"]),
    ("10DE:22A3", ["07:00.0"]),
    ("0000:23:00.0", ["23:00.0"]),
    ("23:00.0", ["23:00.0"]),
])
def test_selectors(host, selector, expected):
    virtio = host.add_device("0000:05:00.0", ETHERNET, "1af4:1041", driver="virtio-pci")
    (host / f"{host.paths[virtio]}/virtio0/net/ens5").mkdir(parents=True)
    host.add_device("0000:06:00.0", NVME)
    host.add_device("0000:07:00.0", NVSWITCH, "10de:22a3")
    host.add_device("0000:13:00.1", 0x040300, "10de:22ba", parent="0000:12:00.0")  # the GPU's audio function
    result = tune(host, "plan", f"devices:\n  {selector}:\n    irq_affinity: local\n")
    assert sorted({item["target"][5:12] for item in result.items()}) == expected


def test_the_more_specific_selector_wins_and_then_the_later(host):
    order = ["0000:14:00.0", "15b3:1021", "netdev=ib1", "rdma", "nic", "all"]
    tune(host, "apply", "devices:\n" + "".join(f"  {s}: {{irq_affinity: {cpu}}}\n" for cpu, s in enumerate(order)))
    assert [masks(host, f"0000:{bus}:00.0")[0] for bus in (14, 24, 34, 13)] == ["0", "2", "1", "5"]


def test_an_address_is_required_and_a_class_is_not(host):
    tune(host, "apply", "devices: {nvme: {irq_affinity: local}}")
    assert tune(host, "apply", "devices: {'0000:99:00.0': {irq_affinity: local}}", code=1).item()["status"] == "failed"


def test_a_device_that_cannot_be_read_is_not_taken_for_absent(host):
    tune(host, "apply", LOCAL)
    result = tune(host, "verify", LOCAL, faults=[fault("read", f"*/{GPU0}/class", "EIO")], code=4)
    assert result.item(status="unknown")["target"] == GPU0 and result.statuses() == {"ok", "unknown"}
