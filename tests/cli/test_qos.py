"""Lossless RoCE, on trees. tests/vm/cases/qos.sh has the kernel's own DCB, and judges by iproute2's dcb."""

import pytest
import yaml

from enabled import Node
from harness import fault, run, state, tune
from hosttree import HostTree
from nics import add_interface, add_port, add_qos, dcb_values, driver_values, dscp_table, set_dcb, set_driver, tos_file

DESIGN = """devices: {roce: {qos: {trust: dscp, pfc: [3], dscp: {26: 3, 48: 6}, ets: {3: 90, 0: 10}, ecn: [3]},
                            traffic_class: 106}}"""
USUAL = {dscp: dscp // 8 for dscp in range(64)}
STRICT, ETS = 0, 2


def add_roce(host, index=0, driver="mlx5_core", **options):
    address = f"0000:7{index}:00.0"
    host.add_device(address, 0x020000, "15b3:1021" if driver == "mlx5_core" else "14e4:1760", driver=driver)
    nic = add_interface(host, f"ens{index}", address, **options)
    port = add_port(host, address, f"roce{index}", "Ethernet", state="4: ACTIVE" if options.get("up") else "1: DOWN")
    host.traffic_class = add_qos(host, nic, port)
    return nic


def qos(text):
    return f"devices: {{roce: {{qos: {{{text}}}}}}}"


def names(result, status):
    return {item["setting"].removeprefix("devices.roce.") for item in result.items(status=status)}


def ecn(host, nic):
    return ["".join(host.read(f"{nic}/ecn/roce_{point}/enable/{priority}") for priority in range(8))
            for point in ("np", "rp")]


def test_plan_apply_verify_and_revert(host):
    nic = add_roce(host)
    before = state(host)
    plan = tune(host, "plan", DESIGN)
    assert plan.writes == [] and {item["setting"][13:]: (item["found"], item["want"]) for item in plan.items()} == {
        "qos.trust": ("pcp", "dscp"), "qos.pfc": ("[]", "[3]"), "qos.dscp.26": ("none", "3"),
        "qos.dscp.48": ("none", "6"), "qos.ets": ("vendor", "{0: 10, 3: 90}"), "qos.ecn": ("[]", "[3]"),
        "traffic_class": ("none", "106")}
    assert tune(host, "apply", DESIGN).statuses() == {"changed"}
    assert dcb_values(host, nic) == dict(mode=[13], pfc=[8], classes=[8], prio_tc=[0, 0, 0, 1, 0, 0, 0, 0],
                                         tc_tsa=[ETS, ETS] + [STRICT] * 6, tc_bw=[10, 90] + [0] * 6,
                                         dscp=dscp_table({26: 3, 48: 6}))
    assert ecn(host, nic) == ["00010000"] * 2 and host.read(host.traffic_class) == "106"
    assert tune(host, "verify", DESIGN).statuses() == {"ok"} and tune(host, "apply", DESIGN).writes == []
    tune(host, "revert")
    assert state(host) == before


@pytest.mark.parametrize("driver, risky", [("mlx5_core", set()), ("bnxt_en", {"qos.ets"}), ("ice", {"qos.ets"})])
def test_a_link_that_is_up_is_spared_both_ways(host, driver, risky):
    nic = add_roce(host, driver=driver, up=True)
    before, risky = state(host), risky | {"qos.pfc", "qos.trust", "qos.dscp.26", "qos.dscp.48", "traffic_class"}
    assert names(tune(host, "apply", DESIGN, code=1), "drift") == risky
    assert dcb_values(host, nic)["pfc"] == [0] and not any(dcb_values(host, nic)["dscp"])
    assert names(tune(host, "apply", DESIGN, "--disruptive"), "changed") == risky
    assert names(tune(host, "revert", code=1), "drift") == risky | {"qos.ecn"} and dcb_values(host, nic)["pfc"] == [8]
    tune(host, "revert", None, "--disruptive")
    assert state(host) == before


def test_a_job_on_another_lossless_priority_is_left_there(host):
    nic = add_roce(host, up=True)
    set_dcb(host, nic, pfc=[1 << 4], dscp=dscp_table({26: 4}))
    host.write(host.traffic_class, "Global tclass=136")
    result = tune(host, "apply", "devices: {roce: {qos: {pfc: [3], dscp: {26: 3}}, traffic_class: 106}}", code=1)
    assert result.statuses() == {"drift"} and result.writes == []


@pytest.mark.parametrize("lossless, table, before, up, after", [
    (4, {34: 4}, 136, True, 136),
    (4, {34: 4}, 136, False, 106),
    (4, {34: 4, 26: 4}, 136, True, 106),
    (3, {34: 4}, 136, True, 106),
    (3, {34: 3}, 136, True, 136),  # mlx5 gives DSCP 26 priority 3 without an entry, but 0 if it has ever had one
    (3, {26: 3}, 0, True, 106),
    (3, {}, 0, True, 0),  # a VLAN's map may give 0 the lossless priority
    (3, {}, 104, True, 106),  # only the bits for ECN differ
    (None, {34: 4}, 136, True, 106),
])
def test_roce_tos_does_not_leave_a_lossless_priority_under_a_job(host, lossless, table, before, up, after):
    set_dcb(host, add_roce(host, up=up), pfc=[0 if lossless is None else 1 << lossless], dscp=dscp_table(table))
    host.write(tos_file("roce0"), before)
    tune(host, "apply", "devices: {roce: {roce_tos: 106}}", code=int(after != 106))
    assert host.read(tos_file("roce0")) == str(after)
    tune(host, "apply", "devices: {roce: {roce_tos: 106}}", "--disruptive")
    assert host.read(tos_file("roce0")) == "106"


def test_a_boot_sets_roce_tos_after_pfc_on_a_link_that_is_up(tmp_path):
    node = Node(tmp_path / "host", "devices: {roce: {qos: {pfc: [3]}, roce_tos: 106}}")
    add_roce(node.host, up=True)
    node.boot()
    assert node.host.read(tos_file("roce0")) == "106"


def test_a_revert_keeps_roce_tos_for_as_long_as_it_keeps_pfc(host):
    add_roce(host, up=True)
    tune(host, "apply", "devices: {roce: {qos: {pfc: [3], dscp: {26: 3}}, roce_tos: 106}}", "--disruptive")
    assert tune(host, "revert", code=1).writes == [] and host.read(tos_file("roce0")) == "106"
    tune(host, "revert", None, "--disruptive")
    assert host.read(tos_file("roce0")) == "0"


@pytest.mark.parametrize("table, trust, result", [({}, "dscp", USUAL), (USUAL | {26: 5}, "pcp", {}),
                                                  ({9: 2}, "pcp", {}), ({9: 2}, "dscp", {9: 2})])
def test_the_trust_mode_alone(host, table, trust, result):
    nic = add_roce(host)
    set_dcb(host, nic, dscp=dscp_table(table))
    tune(host, "apply", qos(f"trust: {trust}"))
    assert dcb_values(host, nic)["dscp"] == dscp_table(result)
    tune(host, "revert")
    assert dcb_values(host, nic)["dscp"] == dscp_table(table)


def test_a_dscp_with_two_entries_differs_and_gets_both_back(host):
    nic = add_roce(host, driver="bnxt_en")
    set_dcb(host, nic, dscp=[0b11000] * 64)
    assert tune(host, "apply", qos("dscp: {26: 3}")).item()["found"] == "3,4"
    assert dcb_values(host, nic)["dscp"][25:28] == [0b11000, 0b1000, 0b11000]
    tune(host, "revert")
    assert dcb_values(host, nic)["dscp"] == [0b11000] * 64


@pytest.mark.parametrize("first, second, table", [
    ("trust: dscp, dscp: {26: 3, 48: 6}", "trust: dscp, dscp: {24: 3}", {24: 3}),
    ("trust: dscp, dscp: {26: 3}", "dscp: {26: 3}", {26: 3}),
    ("trust: dscp, dscp: {26: 3}", "trust: dscp", USUAL),
    ("trust: dscp", "pfc: [3]", {}),
    ("dscp: {26: 3}", "trust: pcp", {}),
])
def test_a_later_profile_leaves_only_its_own_entries(host, first, second, table):
    nic = add_roce(host)
    before = state(host)
    tune(host, "apply", qos(first))
    tune(host, "apply", qos(second), "--prune")
    assert dcb_values(host, nic)["dscp"] == dscp_table(table)
    assert tune(host, "apply", qos(second), "--prune").writes == []
    tune(host, "revert")
    assert state(host) == before


@pytest.mark.parametrize("written, meant", [
    ("pfc: [4, 3]", "pfc: [3, 4]"), ("pfc: 3", "pfc: [3]"), ("pfc: '3,4'", "pfc: [3, 4]"), ("pfc: []", "pfc: []"),
    ("pfc: off", "pfc: []"), ("pfc: none", "pfc: []"), ("pfc: 0", "pfc: [0]"),
    ("pfc: {one_of: [[3], [3, 4]]}", "pfc: {one_of: [[3], [3, 4]]}"),
    ("ets: {3: 90}", "ets: {0: 10, 3: 90}"), ("ets: {'3': 60%, 6: Strict}", "ets: {0: 40, 3: 60, 6: strict}"),
    ("ets: {0: strict}", "ets: {0: strict}"),
    ("ets: {value: {3: 99}, severity: warn}", "ets: {value: {0: 1, 3: 99}, severity: warn}"),
    ("ets: strict", f"ets: {{{', '.join(f'{priority}: strict' for priority in range(8))}}}"),
])
def test_spellings(host, written, meant):
    shown = run("show", "-", "--root", host.root, stdin=qos(written))
    assert yaml.safe_load(shown.out)["devices"] == yaml.safe_load(qos(meant))["devices"], shown
    assert run("show", "-", "--root", host.root, stdin=qos(meant)).out == shown.out


@pytest.mark.parametrize("text, cause", [
    ("pfc: [0, 0, 0, 1, 0, 0, 0, 0]", "[3] for mlnx_qos's"), ("pfc: [8]", "from 0 to 7"), ("pfc: true", "from 0 to 7"),
    ("pfc: ''", "from 0 to 7"), ("ecn: [[3]]", "not a list"), ("dscp: {106: 3}", "26 for 106"),
    ("dscp: {26: 8}", "0 to 7"), ("dscp: {26: 3, 0x1a: 4}", "duplicate"), ("trust: l3", "dscp or pcp"),
    ("ets: {0: 10, 3: 80}", "add up to 90"), ("ets: {3: 90, 4: 20}", "add up to 110"), ("ets: {8: 100}", "'8:100'"),
    ("ets: {3: much}", "'3:much'"), ("ets: {}", "such as {3: 90"), ("ets: [10, 90]", "not a list"),
    ("ets: {0: strict, 3: 50}", "add up to 50"), ("trust: pcp, dscp: {26: 3}", "go by DSCP"),
    ("ets: {3: 100}", "a share for priority 0"),
])
def test_bad_values(host, text, cause):
    result = run("apply", "-", "--root", host.root, stdin=qos(text))
    assert result.code == 2 and cause in result.err and ":1:" in result.err, result


@pytest.mark.parametrize("layout, found, code", [
    (dict(prio_tc=[0, 0, 0, 3, 0, 0, 6, 0], tc_tsa=[ETS] * 6 + [STRICT, ETS], tc_bw=[10, 0, 0, 90, 0, 0, 0, 0]),
     "{0: 10, 3: 90, 6: strict}", 0),
    # mlx5 has swapped the classes of 0 and 1, so mlnx_qos --tcbw gives the tenth to priority 1, and starves the others.
    (dict(tc_tsa=[ETS] * 6 + [STRICT, ETS], tc_bw=[10, 0, 0, 90, 0, 0, 0, 0]),
     "{0: 0, 1: 10, 2: 0, 3: 90, 4: 0, 5: 0, 6: strict, 7: 0}", 1),
    (dict(prio_tc=[0, 0, 0, 2, 0, 0, 1, 0], tc_tsa=[ETS] + [STRICT] * 7, tc_bw=[100] + [0] * 7),
     "{0: 100, 3: strict, 6: strict after 3}", 1),
    (dict(prio_tc=[0, 0, 0, 1, 1, 0, 2, 0], tc_tsa=[ETS, ETS] + [STRICT] * 6, tc_bw=[10, 90] + [0] * 6),
     "{0: 10, 3: 90, 4: with 3, 6: strict}", 1),
])
def test_ets_goes_by_the_shares_and_gets_its_layout_back(host, layout, found, code):
    nic = add_roce(host)
    set_dcb(host, nic, **layout)
    before = state(host)
    assert tune(host, "verify", qos("ets: {3: 90, 6: strict}"), code=code).item()["found"] == found
    tune(host, "apply", qos("ets: {5: 1}"))
    tune(host, "revert")
    assert state(host) == before


def test_more_classes_than_the_device_has(host):
    set_dcb(host, add_roce(host), classes=[3])
    result = tune(host, "apply", qos("ets: {3: 50, 4: 20, 7: strict}"), code=1)
    assert "only 3 classes" in result.item()["message"] and result.writes == []


def test_shares_that_the_driver_would_not_take_back_are_left(host):
    set_dcb(host, add_roce(host), tc_tsa=[ETS] * 8, tc_bw=[14, 14, 14, 100, 14, 14, 14, 16])
    result = tune(host, "apply", qos("ets: {3: 50}"), code=1)
    assert "could not be undone" in result.item()["message"] and result.writes == []


def test_bnxt_gets_no_table_of_64_and_its_entries_again_after_a_reset(host):
    nic = add_roce(host, driver="bnxt_en")
    assert "only one DSCP" in tune(host, "apply", qos("trust: dscp"), code=1).item()["message"]
    set_dcb(host, nic, prio_tc=[0] * 8, tc_tsa=[STRICT] * 8, dscp=dscp_table({26: 3}))
    writes = tune(host, "apply", qos("ets: {3: 50}, dscp: {26: 3}")).writes
    assert writes.count(str(host / f"{nic}/dcb")) == 3 and dcb_values(host, nic)["dscp"] == dscp_table({26: 3})


@pytest.mark.parametrize("lossless, shares", [([3], [50, 50, 0]), ([0, 3, 4], [34, 33, 33]), ([0], [100, 0, 0])])
def test_bnxt_is_given_the_ets_that_its_pfc_needs(host, lossless, shares):
    nic = add_roce(host, driver="bnxt_en")
    set_dcb(host, nic, prio_tc=[0] * 8, tc_tsa=[STRICT] * 8)
    before = state(host)
    assert "equal shares" in tune(host, "apply", qos(f"pfc: {lossless}")).item()["message"]
    assert dcb_values(host, nic)["tc_bw"][:3] == shares
    tune(host, "revert")
    assert state(host) == before


def test_a_revert_leaves_the_entries_of_others_and_says_what_that_means(host):
    nic = add_roce(host)
    tune(host, "apply", qos("trust: dscp, dscp: {26: 3, 10: 2}"))
    set_dcb(host, nic, dscp=dscp_table({26: 3, 10: 1, 11: 1}))
    assert names(tune(host, "revert"), "drift") == {"qos.trust", "qos.dscp.10"}
    assert dcb_values(host, nic)["dscp"] == dscp_table({10: 1, 11: 1})


def test_a_revert_of_only_the_entries_writes_no_others(host):
    nic = add_roce(host)
    tune(host, "apply", qos("trust: dscp, dscp: {26: 3}"))
    tune(host, "revert", None, "--only", "devices.roce.qos.dscp")
    assert not any(dcb_values(host, nic)["dscp"])


def test_a_withheld_write_stays_that_beside_something_absent(host):
    add_roce(host, up=True)
    profile = "{sysctl: {vm.swappiness: 7}, devices: {roce: {mtu: 9000}, netdev=rail7: {mtu: 9000}}}"
    item = tune(host, "apply", profile, code=1).item("devices.roce.mtu")
    assert item["status"] == "drift" and "--disruptive" in item["message"]


def test_the_boots_pass_over_the_nics_does_not_wait_for_roce_tos(host):
    nic = add_roce(host)
    (host / tos_file("roce0")).unlink()
    host.write("etc/hosttune/profile.yaml", "devices: {roce: {roce_tos: 106, qos: {pfc: [3]}}}")
    assert tune(host, "apply", None, "--nics").items("devices.roce.roce_tos") == []
    assert dcb_values(host, nic)["pfc"] == [8]


def test_a_key_of_qos_is_found_from_beside_it(host):
    assert "under 'qos:'" in run("validate", "-", stdin="devices: {roce: {pfc: [3]}}").err
    assert "qos.pfc" in run("explain", "qos").out and "qos.dscp.DSCP" in run("explain", "dscp").out


def test_bnxt_does_not_tell_what_its_firmware_has_negotiated(host):
    nic = add_roce(host, driver="bnxt_en")
    set_dcb(host, nic, mode=[10], pfc=[8])
    for verb in "verify", "apply":
        result = tune(host, verb, qos("pfc: [3]"), code=1)
        assert "firmware owns" in result.item()["message"] and result.writes == []
    assert run("export", "--root", host.root).code == 0


def test_ecn_needs_both_halves_and_leaves_other_priorities(host):
    nic = add_roce(host)
    host.fill(f"{nic}/ecn/roce_np/enable", **{"0": 1, "3": 1})
    host.fill(f"{nic}/ecn/roce_rp/enable", **{"0": 1, "5": 1})
    assert tune(host, "apply", qos("ecn: [3]")).item(status="changed")["found"] == "[0]"
    assert ecn(host, nic) == ["10010000", "10010100"]
    tune(host, "apply", qos("ecn: []"))
    assert ecn(host, nic) == ["00000000"] * 2
    tune(host, "revert")
    assert ecn(host, nic) == ["10010000", "10000100"]


@pytest.mark.parametrize("owner", ["firmware", "lldpad"])
def test_another_owner_is_named_and_nothing_is_written(host, owner):
    nic = add_roce(host)
    profile = qos("trust: dscp, dscp: {26: 3}, pfc: [3], ets: {3: 50}")
    tune(host, "apply", qos("pfc: [4]"))
    if owner == "lldpad":
        host.link("run/systemd/units/invocation:lldpad.service", "0123")
    else:
        set_dcb(host, nic, mode=[12])
    for verb, text in ("verify", profile), ("apply", profile), ("revert", None):
        result = tune(host, verb, text, code=1)
        assert all(owner in item["message"] for item in result.items()) and result.writes == []
    assert tune(host, "verify", qos("pfc: [4]")).statuses() == {"ok"}


def test_a_profile_with_pause_and_pfc_is_refused(host):
    both = "devices: {roce: {pause: {tx: true}, qos: {pfc: [3]}}}"
    apart = "devices: {nic: {pause: {rx: true}}, roce: {qos: {pfc: [3]}}}"
    assert "either PFC or pause" in run("verify", "-", "--root", host.root, stdin=both).err
    assert run("verify", "-", "--root", host.root, stdin=apart).code != 2
    nic = add_roce(host)
    result = run("apply", "-", "--root", host.root, stdin=apart)
    assert result.code == 2 and "both reach ens0" in result.err and dcb_values(host, nic)["pfc"] == [0]
    tune(host, "apply", "devices: {nic: {pause: {rx: true}}, roce: {pause: {rx: false}, qos: {pfc: [3]}}}")
    assert (dcb_values(host, nic)["pfc"], driver_values(host, nic)["pause.rx"]) == ([8], 0)
    tune(host, "revert")
    assert (dcb_values(host, nic)["pfc"], driver_values(host, nic)["pause.rx"]) == ([0], 1)


def test_pause_is_not_turned_on_beside_live_pfc(host):
    nic = add_roce(host)
    tune(host, "apply", "devices: {nic: {pause: {rx: false}}}")
    set_dcb(host, nic, pfc=[8])
    for verb, profile in ("apply", "devices: {nic: {pause: {rx: true}}}"), ("revert", None):
        result = tune(host, verb, profile, code=1)
        assert "PFC is on for priority 3" in result.item(status="failed")["message"] and result.writes == []
    tune(host, "apply", "devices: {nic: {pause: {rx: true}, qos: {pfc: []}}}")
    assert (dcb_values(host, nic)["pfc"], driver_values(host, nic)["pause.rx"]) == ([0], 1)


@pytest.mark.parametrize("text, found", [("", "none"), ("Global tclass=96\n", "96"),
                                         ("dst_ip=10.0.0.0/8,tclass=8", "none"),
                                         ("Global tclass=96\ndst_ip=10.0.0.0/8,tclass=8\n", "96")])
@pytest.mark.parametrize("key", ["devices: {roce: {traffic_class: %s}}",
                                 "sysfs: {/sys/class/infiniband/*/tc/1/traffic_class: %s}"])
def test_the_traffic_class_as_the_driver_prints_it(host, text, found, key):
    add_roce(host)
    host.write(host.traffic_class, text)
    assert tune(host, "apply", key % 106).item()["found"] == found and host.read(host.traffic_class) == "106"
    host.write(host.traffic_class, "Global tclass=106")
    assert tune(host, "apply", key % 106).writes == []
    tune(host, "revert")
    assert host.read(host.traffic_class) == found.replace("none", "-1")


@pytest.mark.parametrize("text", ["Global tclass=96", "dst_ip=10.0.0.0/8,tclass=96"])
def test_the_traffic_class_overrides_roce_tos(host, text):
    add_roce(host)
    host.write(host.traffic_class, text)
    item = tune(host, "apply", "devices: {roce: {roce_tos: 106}}", code=1).item(status="drift")
    assert "96 overrides" in item["message"] and host.read(tos_file("roce0")) == "106"
    tune(host, "apply", "devices: {roce: {roce_tos: 106, traffic_class: 106}}")


def test_a_rule_for_some_addresses_is_not_no_traffic_class(host):
    add_roce(host)
    host.write(host.traffic_class, "dst_ip=10.0.0.0/8,tclass=96")
    result = tune(host, "apply", "devices: {roce: {traffic_class: none}}", code=1)
    assert "10.0.0.0/8" in result.item(status="drift")["message"] and result.writes == []
    host.write(host.traffic_class, "Global tclass=106\ndst_ip=10.0.0.0/8,tclass=96")
    tune(host, "verify", "devices: {roce: {traffic_class: 106}}")


def test_what_a_nic_lacks_is_skipped_and_what_it_does_not_tell_is_unknown(host):
    nic = add_roce(host)
    result = tune(host, "verify", DESIGN, code=1, faults=[fault("open", "*/ens0/[de]c[bn]*", "EIO")])
    assert names(result, "drift") == {"traffic_class"} and result.statuses() == {"unknown", "drift"}
    set_dcb(host, nic, pfc=None)
    host.write(f"{nic}/ecn/roce_rp/enable/7", "")
    assert names(tune(host, "verify", DESIGN, code=None), "unknown") == {"qos.pfc", "qos.ecn"}
    set_driver(host, nic, "pause.rx", 0)
    assert tune(host, "apply", "devices: {roce: {pause: {rx: true}}}", code=1).writes == []
    host.write(f"{nic}/dcb", "none")
    (host / f"{nic}/ecn/roce_np/enable/0").unlink()
    (host / host.traffic_class).unlink()
    result = tune(host, "verify", DESIGN, code=None)
    assert result.statuses() == {"skipped"} and "NCCL_IB_TC" in result.item("devices.roce.traffic_class")["message"]


def test_a_table_that_the_driver_ignores_does_not_pass(host):
    set_dcb(host, add_roce(host, driver="i40e"), dscp=dscp_table({26: 3}))
    assert tune(host, "verify", qos("trust: dscp, dscp: {26: 3}"), code=None).statuses() == {"skipped"}


def test_the_drivers_own_file_for_the_trust_mode(host):
    nic = add_roce(host)
    host.fill(f"{nic}/qos", trust="pcp", dscp2prio="DSCP Priority")
    tune(host, "apply", qos("trust: dscp"))
    assert host.read(f"{nic}/qos/trust") == "dscp" and not any(dcb_values(host, nic)["dscp"])
    assert tune(host, "verify", qos("dscp: {26: 3}"), code=4).statuses() == {"unknown"}


def test_a_bond_or_a_vlan_stands_for_its_ports(host):
    nics = [add_roce(host, index) for index in range(3)]
    add_interface(host, "bond0.7", kind="vlan", lower=[add_interface(host, "bond0", kind="bond", lower=nics[:2])])
    result = tune(host, "apply", "devices: {netdev=bond0*: {qos: {pfc: [3]}}}")
    assert [item["target"] for item in result.items(status="changed")] == ["ens0", "ens1"]
    assert [dcb_values(host, nic)["pfc"] for nic in nics] == [[8], [8], [0]]


def test_a_renamed_interface_is_restored(host):
    nic = add_roce(host)
    before = dcb_values(host, nic)
    tune(host, "apply", DESIGN)
    renamed = nic.replace("ens0", "rail0")
    (host / nic).rename(host / renamed)
    tune(host, "revert")
    assert dcb_values(host, renamed) == before and ecn(host, renamed) == ["00000000"] * 2


@pytest.mark.parametrize("driver", ["mlx5_core", "bnxt_en"])
def test_the_built_in_profile_and_its_export(host, driver, tmp_path):
    """bnxt leaves pause on beside PFC, which a profile may not ask for."""
    nic = add_roce(host, driver=driver)
    (host / "sys/module/rdma_cm").mkdir(parents=True)
    host.write("sys/module/rdma_cm/initstate", "live")
    assert not any(".qos." in item["setting"] for item in tune(host, "plan", "auto", code=None).items())
    tune(host, "apply", "roce-lossless")
    assert dcb_values(host, nic)["pfc"] == [8] and host.read(tos_file("roce0")) == "106"
    assert dcb_values(host, nic)["dscp"] == dscp_table({26: 3})
    set_driver(host, nic, "pause.rx", int(driver == "bnxt_en"))
    copy = HostTree(tmp_path / "copy")
    assert run("snapshot", copy.root, "--root", host.root).code == 0
    exported = run("export", "--root", copy.root).out
    assert yaml.safe_load(exported)["devices"]["roce"]["qos"]["pfc"] == [3]
    tune(host, "verify", exported)


def test_a_host_that_mlnx_qos_has_set_up_passes_and_exports_briefly(host):
    nic = add_roce(host)
    set_dcb(host, nic, pfc=[8], dscp=dscp_table(USUAL | {10: 5}))
    tune(host, "verify", qos("trust: dscp, dscp: {26: 3}, pfc: [3]"))
    exported = yaml.safe_load(run("export", "--root", host.root).out)
    assert exported["devices"]["roce"]["qos"] == dict(trust="dscp", dscp={"10": 5}, pfc=[3], ecn=[])
