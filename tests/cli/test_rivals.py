import pytest

from harness import tune
from images import bare_image, enable_unit

TUNED = {"etc/tuned/active_profile": "site", "etc/tuned/site/tuned.conf": "[main]\ninclude=base",
         "usr/lib/tuned/base/tuned.conf": "[cpu]\ngovernor=performance|powersave\n[vm]\ntransparent_hugepages=never"}

# The files, a unit to enable, the setting, what names the rival, and whether it would win.
RIVALS = [
    ({"usr/lib/sysctl.d/50-x.conf": "# x\nvm.max_map_count = 65530"}, None, "memory.max_map_count",
     "/usr/lib/sysctl.d/50-x.conf:2", False),
    ({"etc/tmpfiles.d/thp.conf": "w /sys/kernel/mm/transparent_hugepage/enabled - - - - never"}, None, "memory.thp",
     "/etc/tmpfiles.d/thp.conf:1", False),
    ({"etc/sysfs.conf": "mode power/state = 0660\ndevices/system/cpu/cpu0/cpufreq/scaling_governor = powersave"}, None,
     "cpu.governor", "/etc/sysfs.conf:2", False),
    (TUNED, "tuned", "memory.thp", "/usr/lib/tuned/base/tuned.conf:4", True),
    (TUNED | {"etc/tuned/site/tuned.conf": "[vm]\ntransparent_hugepages=${f:exec:x}"}, "tuned",
     "memory.thp", "f:exec", True),
    (TUNED | {"etc/tuned/site/tuned.conf": "[main]\ninclude=gone"}, "tuned", "cpu.governor", "include=gone", True),
    ({}, "tuned", "cpu.governor", "tuned.service", True),
    ({}, "power-profiles-daemon", "cpu.governor", "power-profiles-daemon.service", True),
    ({}, "ondemand", "cpu.governor", "ondemand.service", True),
    ({"etc/default/cpufrequtils": 'GOVERNOR="ondemand"'}, None, "cpu.governor", "/etc/default/cpufrequtils:1", True),
    ({"etc/slurm/slurm.conf": "ClusterName=x"}, None, "services.slurmd.memlock", "/etc/slurm/slurm.conf", True),
    ({"etc/slurm/slurm.conf": "Include limits.conf", "etc/slurm/limits.conf": "propagateresourcelimits=ALL"}, None,
     "services.slurmd.memlock", "/etc/slurm/limits.conf:1", True),
]


def arrange(host, files, unit):
    for path, text in files.items():
        host.write(path, text)
    if unit:
        enable_unit(host, unit)
    return host


@pytest.mark.parametrize("files, unit, setting, who, wins", RIVALS)
def test_on_a_host_a_rival_is_a_warning(host, files, unit, setting, who, wins):
    [before] = tune(arrange(host, files, unit), "verify", "gpu-node", code=1).json["warnings"]
    assert before.startswith(setting) and who in before
    tune(host, "apply", "gpu-node")
    assert tune(host, "plan", "gpu-node").json["warnings"] == [before]
    is_overridden = who.startswith(("/etc/tmpfiles.d", "/etc/sysfs.conf"))
    assert tune(host, "verify", "gpu-node").json["warnings"] == ([] if is_overridden else [before])


@pytest.mark.parametrize("files, unit, setting, who, wins", RIVALS)
def test_in_an_image_it_is_drift_if_it_would_win(tmp_path, files, unit, setting, who, wins):
    image = arrange(bare_image(tmp_path / "image"), files, unit)
    tune(image, "enable", "gpu-node", flag="--image")
    result = tune(image, "verify", flag="--image", code=int(wins))
    assert who in (result.item(setting, status="drift")["message"] if wins else result.json["warnings"][0])


@pytest.mark.parametrize("files, unit", [
    ({"etc/sysctl.d/50-x.conf": "vm.max_map_count = 1048576"}, None),
    ({"usr/lib/sysctl.d/50-x.conf": "vm.max_map_count = 1", "etc/sysctl.d/50-x.conf": ""}, None),
    ({"etc/sysctl.d/1.conf": "vm.max_map_count = 1", "etc/sysctl.d/2.conf": "-vm/max_map_count = 262144"}, None),
    ({"etc/sysctl.d/1.conf": "vm.max_* = 1\n-vm.max_map_count"}, None),
    (TUNED, None),
    (TUNED | {"etc/tuned/site/tuned.conf": "[vm]\nuname_regex=aarch64\ncpuinfo_regex=x\ntransparent_hugepages=never"},
     "tuned"),
    (TUNED | {"etc/systemd/system/tuned.service": b""}, "tuned"),
    (TUNED | {"etc/tuned/site/tuned.conf": "[main]\ninclude=base\n[vm]\ntransparent_hugepages=always"}, "tuned"),
    ({"etc/default/cpufrequtils": "ENABLE=false\nGOVERNOR=ondemand"}, None),
    ({"etc/slurm/slurm.conf": "PropagateResourceLimitsExcept=NOFILE,MEMLOCK # RDMA"}, None),
    ({"etc/slurm/slurm.conf": "PropagateResourceLimits=NONE"}, None),
])
def test_what_agrees_or_is_not_in_play_is_no_rival(host, files, unit):
    assert tune(arrange(host, files, unit), "plan", "gpu-node").json["warnings"] == []


def test_against_a_check_any_rival_wins(tmp_path):
    image = arrange(bare_image(tmp_path / "image"), {"etc/sysctl.d/1.conf": "vm.swappiness=1"}, None)
    tune(image, "enable", "sysctl: {vm.swappiness: {value: 10, enforce: false}}", flag="--image")
    assert tune(image, "verify", flag="--image", code=1).item(status="drift")["found"] == "1"


def test_settings_that_have_other_names_elsewhere(host):
    arrange(host, TUNED | {"etc/tuned/site/tuned.conf": "[cpu]\nno_turbo=1\n[sysctl]\nvm.nr_hugepages=0"}, "tuned")
    warnings = tune(host, "plan", "{cpu: {boost: true}, memory: {hugepages: {2M: 8}}}").json["warnings"]
    assert [warning.split(":")[0] for warning in warnings] == ["cpu.boost", "memory.hugepages.2M"]


@pytest.mark.parametrize("default_kib, size", [(2048, "2M"), (524288, "512M"), (1048576, "1G")])
def test_the_sysctl_of_huge_pages_rivals_only_the_default_size(host, default_kib, size):
    host.write("etc/sysctl.d/1.conf", "vm.nr_hugepages = 0")
    host.write("proc/meminfo", f"Hugepagesize: {default_kib} kB")
    warnings = tune(host, "plan", "memory: {hugepages: {2M: 8, 512M: 1, 1G: 1}}", code=None).json["warnings"]
    assert [warning.split(":")[0] for warning in warnings if "1.conf" in warning] == [f"memory.hugepages.{size}"]
