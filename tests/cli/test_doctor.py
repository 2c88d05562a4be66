"""What doctor says of a host: few lines, each fault once, worst first, and with what mends it."""

import os
import re
import shutil
import subprocess

import pytest

import planted
from enabled import CONFIGURED, Node, site
from gpus import KINDS, addresses, live, set_gpu
from harness import BINARY, EMULATED, REPORT_SCHEMA, fault, run, state, tune
from images import install
from machines import POLLING, add_storage_card, machine, port_of, rails
from planted import bind, log, take_off_the_bus
from small import small_host

ENABLE = "sudo hosttune enable --now auto"
ARCH = "aarch64" if EMULATED else os.uname().machine
BREAKS, SLOWS, UNCHECKED, ADVICE = HEADINGS = "Breaks jobs", "Slows jobs", "Not checked", "Advice"


def findings(result):
    """Each as its heading, its sentence and its fix."""
    found, heading = [], None
    for line in result.out.splitlines():
        if line in HEADINGS:
            heading = line
        elif line.startswith("    -> "):
            found[-1] = (*found[-1][:2], line.removeprefix("    -> "))
        elif line.startswith("  "):
            found.append((heading, line.strip(), None))
    return found


def only(result):
    assert len(findings(result)) == 1, result
    return findings(result)[0]


def offline(host, *arguments):
    return run("doctor", "--root", host.root, *arguments)


@pytest.fixture
def untuned(tmp_path):
    return machine(tmp_path / "host", "hgx-h100")


@pytest.fixture
def host(untuned):
    tune(untuned, "apply", "auto")
    tune(untuned, "apply", "devices: {gpu: {acs_redirect: off}, rdma: {acs_redirect: off}}")
    return untuned


def without_gpus(host):
    for gpu in addresses(host):
        take_off_the_bus(host, gpu)
    return host


def plant_five(host):
    gpus, adapters = addresses(host), rails(host)
    host.fill(host.paths[gpus[1]], current_link_width=8)
    host.fill(port_of(host, adapters[3]), **POLLING)
    planted.nvidia_fatal_xid(host, gpus[5])
    planted.dimm_uncorrected(host, "mc1/dimm0")
    host.write("proc/sys/kernel/numa_balancing", 1)


def test_every_row_has_an_impact_and_a_remedy():
    rows = run("explain", "--format=json").json["settings"]
    assert len(rows) > 70
    assert [row["key"] for row in rows if not (row["impact"] and row["remedy"])] == []


def test_a_healthy_host_takes_ten_lines(host):
    before = state(host)
    result = live(host, "doctor")
    assert result.code == 0 and len(result.out.splitlines()) <= 10 and "Nothing is wrong." in result.out, result
    assert "8 x H100" in result.out and state(host) == before


def test_five_faults_take_thirty_lines_worst_first(host):
    plant_five(host)
    result = live(host, "doctor")
    gpus = addresses(host)
    assert result.code == 1 and len(result.out.splitlines()) <= 30
    assert [heading for heading, _, _ in findings(result)] == [BREAKS] * 3 + [SLOWS] * 2
    assert {sentence: fix for _, sentence, fix in findings(result)} == {
        f"GPU 5 ({gpus[5]}) has logged the error Xid 175 (the memory subsystem has hung; only a boot clears this "
        "report)": f"end the host's jobs, then: sudo nvidia-smi --gpu-reset -i {gpus[5]}",
        "mlx5_3/1 (ib3) has no link, unlike its 7 twins": "check its cable and its switch",
        "the host's memory in CPU_SrcID#1_MC#0_Chan#0_DIMM#0 has had 1 uncorrected error":
            "have that memory tested or replaced",
        "memory.numa_balancing is true, not false": ENABLE,
        f"GPU 1 ({gpus[1]}) has only 8 of its 16 PCIe lanes, unlike its 7 twins":
            "reseat the device, or check its slot"}


def test_json(host):
    plant_five(host)
    result = live(host, "doctor", "--format=json")
    REPORT_SCHEMA.validate(result.json | {"items": list({(item["setting"], item["status"]): item
                                                         for item in result.items()}.values())})
    assert {(item["setting"], item["impact"], item["remedy"]) for item in result.items(status="drift")} == {
        ("memory.numa_balancing", "slows", "apply"), ("devices.gpu.link_width", "slows", "service"),
        ("devices.rdma.port_state", "breaks", "service"), ("nvidia.xid", "breaks", "reset-gpu"),
        ("memory.errors", "breaks", "service")}
    assert {(item["impact"], item["remedy"]) for item in result.items(status="ok")} == {(None, None)}


def on_gpu(**files):
    return lambda host: set_gpu(host, addresses(host)[2], **files)


def on_all_gpus(**files):
    return lambda host: [set_gpu(host, gpu, **files) for gpu in addresses(host)]


def xids(host, *lines):
    log(host, *(f"NVRM: Xid (PCI:{addresses(host)[2].removesuffix('.0')}): {line}" for line in lines))


def read_as_ones(host, address):
    host.write(f"{host.paths[address]}/config", b"\xff" * 4096)
    host.fill(host.paths[address], current_link_width=63, current_link_speed="Unknown")


def fall_off(host):
    xids(host, "79, GPU has fallen off the bus.")
    read_as_ones(host, addresses(host)[2])
    on_gpu(all="error 15")(host)


def leave_the_bus(host):
    xids(host, "79, GPU has fallen off the bus.")
    take_off_the_bus(host, addresses(host)[2])


def kill_adapter(host):
    planted.mlx5_fatal_error(host, rails(host)[4])
    read_as_ones(host, rails(host)[4])
    host.fill(port_of(host, rails(host)[4]), **POLLING)


def double_bit_error(host):
    xids(host, "48, An uncorrectable double bit error", "63, Row Remapper",
         "154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)")
    on_gpu(recovery=1)(host)


def unload_driver(host):
    for gpu in addresses(host):
        bind(host, gpu, None)
    shutil.rmtree(host / "proc/driver/nvidia")
    host.write("nvml/init", "error 9")


def stop_fabric_manager(host):
    shutil.rmtree(host / "proc/700")
    host.write("proc/1/comm", "systemd")
    on_all_gpus(fabric="1 0")(host)


@pytest.mark.parametrize("plant, heading, sentence, fix", [
    (on_gpu(all="hang"), BREAKS, r"GPU 2 \(.*\) hangs", "restart the host"),
    (on_all_gpus(all="hang"), BREAKS, "each of GPUs 0-7 hangs", "restart the host"),
    (fall_off, BREAKS, r"GPU 2 \(.*\) has fallen off the PCIe bus", "restart the host"),
    (leave_the_bus, BREAKS, "the device at .* has fallen off the PCIe bus", "restart the host"),
    (kill_adapter, BREAKS, "the adapter mlx5_4 .* has fallen off the PCIe bus", "restart the host"),
    (double_bit_error, BREAKS, r"GPU 2 \(.*\) needs a reset", "--gpu-reset -i 0000:"),
    (on_all_gpus(recovery=1), BREAKS, "each of GPUs 0-7 needs a reset", r"--gpu-reset -i (\S{12},){7}\S{12}$"),
    (lambda host: host.write("nvml/init", "error 18"), BREAKS, "the loaded NVIDIA driver has another", "reboot"),
    (unload_driver, BREAKS, "the NVIDIA driver is not loaded", "modprobe nvidia"),
    (stop_fabric_manager, BREAKS, "NVIDIA's Fabric Manager is not running", "nvidia-fabricmanager"),
    (lambda host: xids(host, "31, pid=7, MMU Fault"), ADVICE, "GPU 2 .* Xid 31", "restart the application"),
    (on_gpu(events=0x20, clocks="1900 1980 1980 1980"), SLOWS, "GPU 2 .* thermal slowdown", "cooling"),
])
def test_one_fault_is_one_finding(host, plant, heading, sentence, fix):
    plant(host)
    found = only(live(host, "doctor", "--timeout=3"))
    assert found[0] == heading and re.match(sentence, found[1]) and re.search(fix, found[2]), found


def test_two_faults_of_one_gpu_that_need_different_work_are_both_told(host):
    host.fill(host.paths[addresses(host)[2]], current_link_width=8)
    on_gpu(events=0x40)(host)
    assert len(findings(live(host, "doctor"))) == 2


# What the healthy host does not have, and apply cannot give it. The sweep of faults plants what auto looks for.
UNMET = {
    "require: {arch: ppc64le}": f"has arch: {ARCH}, but the profile is meant for ppc64le",
    "cmdline: [nosmt]": "the boot argument nosmt is not in effect",
    "boot: {arguments: [nosmt]}": "apply cannot change that",
    "modules: {nothing: loaded}": "the kernel module nothing is not installed",
    "sysctl: {vm.nothing: 1}": "lacks what sysctl.vm.nothing requires",
    "cpu: {governor: {value: ondemand, enforce: false}}": "not ondemand",
    "memory: {hugepages: {2M: 4000000000}}": "apply cannot change that",
    "nvidia: {driver_version: {min: 999}}": "the NVIDIA driver is version",
    "nvidia: {profiling: users}": "lets only root read",
    "nvidia: {gpudirect_rdma: false}": "is true, not false",
    "devices: {'0000:99:00.0': {aspm: off}}": "no device matches",
    "devices: {rdma: {rate_gbps: 800}}": "runs at 400 Gb/s, but the profile asks for 800",
    "devices: {rdma: {verbs: false}}": "is true, not false",
} | {f"devices: {{gpu: {{{line}}}}}": words for line, words in {
    "count: 9": "has 8 of the devices", "ecc: false": "(ECC) turned on", "mig: true": "has MIG turned off",
    "nvlinks: 19": "has 18 NVLinks up, but the profile asks for 19", "p2p: false": "is true, not false",
    "throttled: true": "is false, not true", "needs_reset: true": "is false, not true",
    "bound: false": "is true, not false", "firmware: '1.0'": "has the firmware 96.00.99.00.0d",
    "link_width: 4": "is 16, not 4", "power_limit_w: 9000": "apply cannot change that: this GPU takes"}.items()}


def test_each_check_has_a_problem_and_a_fix(host):
    host.write(f"lib/modules/{host.read('proc/sys/kernel/osrelease')}/modules.dep", "kernel/other.ko:")
    for profile, words in UNMET.items():
        host.write(CONFIGURED, profile)
        result = live(host, "doctor")
        assert result.code == 1 and findings(result), result
        for _, sentence, fix in findings(result):
            assert words in sentence and fix and "hosttune apply" not in fix and "(null)" not in sentence + fix, result


@pytest.mark.parametrize("is_applied", [False, True])
def test_apply_is_not_advised_against_a_line_that_overrides_it(tmp_path, is_applied):
    host = without_gpus(small_host(tmp_path / "host"))
    host.write(CONFIGURED, "limits: {memlock: unlimited}")
    host.write("etc/systemd/system.conf", "[Manager]\nDefaultLimitMEMLOCK=infinity")
    host.write("etc/security/limits.d/99-site.conf", "* - memlock 64")
    if is_applied:
        tune(host, "apply", code=1)
    assert only(offline(host))[1:] == ("limits.memlock cannot take effect: /etc/security/limits.d/99-site.conf:1 "
                                       "overrides hosttune's drop-in", "remove that line")


def test_memlock_breaks_jobs_only_with_rdma(untuned):
    def impacts():
        return {item["impact"] for item in tune(untuned, "doctor", code=1).items("limits.memlock", status="drift")}
    assert impacts() == {"breaks"}
    shutil.rmtree(untuned / "sys/class/infiniband")
    assert impacts() == {"advice"}


@pytest.mark.parametrize("kind", KINDS)
def test_auto_on_each_kind_of_host(tmp_path, kind):
    host = install(machine(tmp_path / "host", kind))
    is_grace = KINDS[kind]["id"] in ("2342", "2348", "2941", "31c2", "31c3")
    if is_grace:
        host.write("proc/sys/kernel/arch", "aarch64")
        host.write("sys/module/ib_umad/initstate", "live")
    picks = {"gpu-training"} | ({"grace"} if is_grace else set()) | ({"amd-instinct"} if kind == "mi300x" else set())
    assert set(re.split(", | and ", offline(host).out.splitlines()[0].split("judged by ")[1])) == picks
    applied = tune(host, "apply", "auto", code=None)
    assert applied.items(status="changed") and not applied.items(status="failed")
    assert not [item for item in applied.items(enforced=True) if item["setting"].startswith("boot.")]
    tune(host, "enable", "auto")
    result = offline(host)
    assert "no profile is enabled" not in result.out and "sudo hosttune" not in result.out, result


def test_auto_without_rdma_and_without_a_gpu(untuned):
    for adapter in rails(untuned):
        take_off_the_bus(untuned, adapter)
    assert "so judged by gpu-node\n" in offline(untuned).out
    assert "auto has nothing to set here" in offline(without_gpus(untuned)).out


def test_acs_is_told_only_on_bare_metal_with_a_shared_switch(untuned):
    def acs():
        return [finding for finding in findings(offline(untuned)) if "ACS" in finding[1]]
    assert [(heading, "firmware" in fix) for heading, _, fix in acs()] == [(SLOWS, True)]
    assert {item["severity"] for item in tune(untuned, "verify", "auto", code=1).items("devices.gpu.acs_redirect")} == \
        {"warn"}
    cpuinfo = untuned.read("proc/cpuinfo")
    untuned.write("proc/cpuinfo", f"{cpuinfo} hypervisor")
    assert acs() == []
    untuned.write("proc/cpuinfo", cpuinfo)
    for adapter in rails(untuned):
        take_off_the_bus(untuned, adapter)
    add_storage_card(untuned, 0)
    assert "gpu-training" in offline(untuned).out and acs() == []


def test_a_configured_profile_is_the_yardstick(tmp_path):
    host = without_gpus(small_host(tmp_path / "host"))
    host.write(CONFIGURED, "cpu: {governor: performance}")
    result = offline(host)
    assert result.code == 1 and "which is not enabled" in result.out
    assert only(result) == (SLOWS, "cpu.governor is powersave, not performance", "sudo hosttune apply")


def test_an_enabled_profile_and_one_that_has_become_invalid(tmp_path):
    node = Node(tmp_path / "host")
    without_gpus(node.host)
    node.boot()
    result = offline(node.host)
    assert result.code == 0 and "enabled" not in result.out and not findings(result), result
    node.edit("cpu: {govenor: performance}")
    node.drift()
    result = offline(node.host)
    assert result.code == 2 and "generation 1, which is in force" in result.out
    assert [fix for _, _, fix in findings(result)] == ["fix it, and check it with: hosttune validate",
                                                       "sudo hosttune apply @current"]
    assert "govenor" in findings(result)[0][1]


def test_an_invalid_profile_is_not_replaced_by_auto(untuned):
    untuned.write(CONFIGURED, "cpu: [")
    result = offline(untuned)
    assert result.code == 2 and "its tuning is not judged" in result.out
    assert only(result)[1].startswith("the configured profile cannot be used")


def test_after_a_rollback_the_generation_in_force_is_the_yardstick(tmp_path):
    node = Node(tmp_path / "host")
    without_gpus(node.host)
    node.boot()
    node.edit(site(swappiness=20))
    node.do("apply")
    node.do("rollback")
    result = offline(node.host)
    assert result.code == 0 and "swappiness" not in result.out, result
    node.host.write("proc/sys/vm/swappiness", 99)
    sentence, fix = findings(offline(node.host))[0][1:]
    assert sentence == "sysctl.vm.swappiness is 99, not 10"
    node.do(*fix.split()[2:])
    assert node.values()[2] == 10


def test_without_root_one_line_says_what_root_would_add(host):
    if subprocess.run(["unshare", "--map-user=1000", "true"], capture_output=True).returncode:
        pytest.skip("no user namespaces")
    for path in host.paths.values():
        os.truncate(host / path / "config", 64)
    host.fill(port_of(host, rails(host)[3]), **POLLING)
    denials = [fault("open", "*/dev/kmsg", "EPERM"), fault("open", "*/dev/nvme*", "EACCES")]

    def as_user(*faults):
        return findings(live(host, "--map-user=1000", BINARY, "doctor", binary="unshare", faults=[*denials, *faults]))
    port, unread = as_user()
    assert port[1].startswith("mlx5_3/1") and unread[::2] == (UNCHECKED, "run this again with sudo")
    assert re.match("only root can check devices.gpu.aspm, .* more$", unread[1])
    # Root would not mend an I/O error, and is not told to become root.
    assert len(as_user(fault("read", "*/numa_balancing", "EIO"))) == 3
    assert "sudo" not in live(host, "--map-user=0", BINARY, "doctor", binary="unshare", faults=denials).out


def test_a_snapshot_gives_the_findings_that_files_can_show(host, tmp_path):
    plant_five(host)
    set_gpu(host, addresses(host)[7], recovery=1)
    assert run("snapshot", tmp_path / "copy", "--root", host.root).code == 0
    result = run("doctor", "--root", tmp_path / "copy")
    assert findings(result) == [finding for finding in findings(live(host, "doctor")) if "GPU 7" not in finding[1]]
    assert len(findings(result)) == 5 and re.search(r"\d+ need the live host", result.out)


@pytest.mark.parametrize("verb", ["plan", "verify"])
def test_a_bare_verb_points_to_doctor(tmp_path, verb):
    host = small_host(tmp_path / "host")
    (host / CONFIGURED).unlink()
    result = run(verb, "--root", host.root)
    assert result.code == 2 and "hosttune doctor" in result.err


@pytest.mark.parametrize("verb", ["plan", "verify"])
def test_skipped_items_fold_into_one_line(tmp_path, verb):
    root = small_host(tmp_path / "host").root
    optional = "{value: 1, required: false}"
    profile = f"cpu: {{governor: powersave}}\nsysctl: {{vm.a: {optional}, vm.b: {optional}}}"
    folded, whole = (run(verb, "-", "--root", root, *more, stdin=profile).out for more in ([], ["-v"]))
    assert len([line for line in folded.splitlines() if line.startswith("skipped")]) == 1
    assert "there is no" not in folded and whole.count("there is no /proc/sys/vm/") == 2


def test_names_stay_text(host):
    host.write(f"{planted.EDAC}/mc0/dimm0/dimm_label", "A\x1b[2J\rB\x07")
    planted.dimm_uncorrected(host, "mc0/dimm0")
    host.write("proc/sys/kernel/hostname", "gpu\x1b]0;x\x07")
    for arguments in [], ["-v"]:
        result = live(host, "doctor", *arguments)
        assert "[2J" in result.out and not re.search(r"[\x00-\x09\x0b-\x1f]", result.out)
