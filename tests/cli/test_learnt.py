"""What a boot has learnt changes later verdicts, whether this version learnt it or the one before an upgrade did."""

import json
import os
import shutil
import time

import pytest

from gpus import set_gpu, verify
from harness import GPU0, TOP, tune
from learning import NIC1, kernel_ring, learning_host, teach

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root keeps what checks have learnt")


def leave_as_the_release_did(host):
    tune(host, "enable")
    for directory in "run/hosttune", "var/lib/hosttune":
        shutil.rmtree(host / directory, ignore_errors=True)
    shutil.copytree(TOP / "tests/fixtures/learnt-v1", host.root, dirs_exist_ok=True)
    host.fill(host.ens1, ethtool="rings.rx 2048 8192", carrier_up_count=3)
    host.write(f"proc/irq/{host.irqs['0000:23:00.0'][0]}/smp_affinity_list", "1,3")
    for memo in (host / "run/hosttune/memos").glob("inforom-*"):  # its time counts from the boot
        memo.write_text(json.dumps(json.loads(memo.read_text()) | {"valid_at_s": int(time.monotonic())}))


def what_is_known(host):
    """The host is changed so that nothing but memory can tell."""
    set_gpu(host, GPU0, inforom="error 14")
    host.fill(host.port, state="1: DOWN", phys_state="2: Polling")
    written = tune(host, "verify", code=None)
    with kernel_ring(host, "6,2,20,-;eth0: link up"):
        checked = verify(host, f"devices: {{gpu: {{inforom: valid}}, '{NIC1}': {{port_state: auto}}}}\n"
                               "nvidia: {xid: auto}", code=1)
    return {
        "rounding": written.item("devices.netdev=ens1.rings.rx")["status"] == "ok",
        "own loss": tune(host, "verify", "devices: {netdev=ens1: {port_errors: 0}}", code=None).code == 0,
        "immovable": bool(written.items(reason="immovable")),
        "in vain": "in this boot already" in written.item("devices.netdev=ens1.mtu")["message"],
        "active port": checked.item(f"devices.{NIC1}.port_state")["status"] == "drift",
        "inforom": checked.item("devices.gpu.inforom", target=GPU0)["status"] == "ok",
        "kernel log": bool(checked.items(target=f"{GPU0} Xid 79")),
    }


@pytest.mark.parametrize("learn", [teach, leave_as_the_release_did])
def test_it_is_known_for_the_rest_of_the_boot_and_no_longer(tmp_path, learn):
    host = learning_host(tmp_path / "host")
    learn(host)
    known = what_is_known(host)
    assert known == dict.fromkeys(known, True)
    tune(host, "apply", "sysctl: {vm.swappiness: 10}")  # which replaces the journal and the holding
    assert what_is_known(host) == known
    shutil.rmtree(host / "run/hosttune")
    assert what_is_known(host) == dict.fromkeys(known, False)
