import re

import pytest
import yaml

from captures import DATA, needs_data
from harness import GPU0, fault, run, tune
from hosttree import CPU, gpu_server


def imported(path, code):
    result = run("import", path)
    assert result.code == code and ("# NOT IMPORTED" in result.out) == bool(code), result
    assert run("validate", "-", stdin=result.out).code == 0
    return yaml.safe_load(result.out), result.out


def tuned(tmp_path, **profiles):
    for name, text in profiles.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "tuned.conf").write_text(text)
    return tmp_path / name


def optional(value, form="value"):
    return {form: value, "required": False}


def test_a_chain_with_fallbacks_floors_and_boot_arguments(tmp_path):
    profile, _ = imported(tuned(tmp_path, base="""
[variables]
pages = 8
[cpu]
governor=powersave
[vm]
dirty_bytes = 40%
[sysctl]
vm.swappiness = 60
net.core.somaxconn=>2048
[bootloader]
cmdline_a=quiet splash
cmdline_b=iommu=off
""", site="""
[main]
summary=Our nodes
include=base
[cpu]
governor=schedutil|ondemand  # the first that works
[sysctl]
vm.swappiness=10
net.ipv4.tcp_rmem="4096 87380 16777216"
[bootloader]
cmdline_b=+iommu=pt hugepagesz=1G hugepages=${pages}
cmdline_c=-splash
[arm]
type=vm
uname_regex=aarch64
transparent_hugepages=never
"""), 0)
    assert profile == {
        "version": 1, "description": "Our nodes", "cpu": {"governor": {"one_of": ["schedutil", "ondemand"]}},
        "sysctl": {"vm.dirty_ratio": optional(40), "vm.swappiness": optional(10), "net.core.somaxconn": optional(2048,
                                                                                                                 "min"),
                   "net.ipv4.tcp_rmem": optional("4096 87380 16777216")},
        "boot": {"arguments": ["quiet", "iommu=pt", "hugepagesz=1G hugepages=8"]},
        "overrides": [{"when": {"arch": "aarch64"}, "memory": {"thp": "never"}}]}


def test_each_lost_line_is_given_with_its_reason_and_nothing_is_run(tmp_path):
    profile, text = imported(tuned(tmp_path, site=f"""[main]
include=site, missing
[sysctl]
vm.swappiness=${{f:exec:touch:{tmp_path}/ran}}
vm.drop_caches=3
vm.dirty_ratio=10
vm.dirty_bytes=65536
[script]
script=run.sh
[vm]
cpuinfo_regex=ThunderX
transparent_hugepages=never
[audio]
timeout=10
"""), 1)
    assert profile["sysctl"] == {"vm.dirty_bytes": optional(65536)} and "memory" not in profile
    assert {int(line) for line in re.findall(r"NOT IMPORTED: site/tuned.conf:(\d+): .+: \S", text)} == {2, 4, 5, 6, 9,
                                                                                                        12, 14}
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-16")])
def test_sysctl_conf(tmp_path, encode):
    (tmp_path / "a.conf").write_bytes(encode("; ours\n-kernel.numa_balancing = 0\n"
                                             "net/ipv4/conf/eth0.1/rp_filter=\xa02\n"
                                             "  vm.swappiness =\t010 ; octal\nkernel.core_pattern=|/bin/x %p\n"))
    assert imported(tmp_path / "a.conf", 0)[0] == {
        "version": 1, "description": "Imported from a.conf", "memory": {"numa_balancing": optional(False)},
        "sysctl": {"net.ipv4.conf.eth0/1.rp_filter": optional(2), "vm.swappiness": optional(8),
                   "kernel.core_pattern": optional("|/bin/x %p")}}


def test_another_kind_of_file_is_refused():
    result = run("import", "-", stdin="echo never >enabled\n")
    assert (result.code, result.out) == (2, "") and "neither" in result.err


def published_table():
    text = (DATA / "README.md").read_text() if DATA.is_dir() else ""
    rows = text.partition("| Profile | Includes")[2].partition("\n\n")[0].splitlines()[2:]
    return [[cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row)[1:-1]] for row in rows]


@needs_data
def test_tuneds_and_nvidias_profiles_agree_with_the_published_table():
    def plain(value):
        if isinstance(value, dict):
            return "|".join(value["one_of"]) if "one_of" in value else plain(value["value"])
        return str(int(value) if isinstance(value, bool) else value)

    assert len(published_table()) == 31
    for name, _, *expected in published_table():
        result = run("import", next(DATA.glob(f"tuned/*/{name}/tuned.conf")))
        assert result.code == ("# NOT IMPORTED" in result.out) and run("validate", "-", stdin=result.out).code == 0
        profile = yaml.safe_load(result.out)
        values = [profile.get("cpu", {}).get("governor", "-")]
        values += [profile.get("memory", {}).get(key, "-") for key in ("thp", "numa_balancing", "max_map_count")]
        assert [plain(value) for value in values] == expected, name
        assert not any("memory" in override for override in profile.get("overrides", []))


@needs_data
def test_the_clouds_sysctl_files_lose_nothing():
    paths = [path for path in DATA.glob("tuned/etc/*") if "limits" not in path.name]
    assert len(paths) == 4
    for path in paths:
        profile, _ = imported(path, 0)
        assert len(profile["sysctl"] | profile.get("memory", {})) == len(re.findall(r"^\w.*=", path.read_text(), re.M))


def test_export_passes_here_and_tunes_a_twin(host, tmp_path):
    twin = gpu_server(tmp_path / "twin", cpus=32, gpus=4, gpu_vectors=3, nic_vectors=5)
    for tree in host, twin:
        for cpu in tree.cpus:
            tree.fill(f"{CPU}/cpu{cpu}/cpuidle/state0", latency=2, disable=0)
            tree.fill(f"{CPU}/cpu{cpu}/cpuidle/state1", latency=170, disable=0)
    tune(host, "apply", "{include: gpu-training, cpu: {max_idle_latency_us: 5}, memory: {hugepages: {2M: 64}},"
                        " devices: {rdma: {irq_affinity: spread, max_read_request: 4096}}}")
    text = run("export", "--root", host.root).out
    profile = yaml.safe_load(text)
    assert profile["cpu"] == {"governor": "performance", "max_idle_latency_us": 2}
    assert profile["memory"]["hugepages"] == {"2M": 64, "1G": 0} and profile["limits"]["memlock"] == "unlimited"
    assert profile["devices"]["gpu"].items() >= {"count": 4, "irq_affinity": "local", "aspm": "off"}.items()
    assert profile["devices"]["rdma"].items() >= {"irq_affinity": "spread", "max_read_request": 4096}.items()
    assert "0000:" not in text and "acs_redirect:" not in text
    tune(host, "verify", text, "--strict")
    tune(twin, "verify", text, code=1)
    tune(twin, "apply", text)
    tune(twin, "verify", text)


def test_export_says_what_it_left_out(host):
    host.write(f"{CPU}/cpufreq/policy3/scaling_governor", "schedutil")
    result = run("export", "--root", host.root, faults=[fault("read", f"*/{GPU0}/config", "EIO")])
    assert result.code == 4 and "#   cpu.governor" in result.out and "devices.gpu.aspm is not exported" in result.err
    tune(host, "verify", result.out)


def test_a_glob_with_an_exception_is_not_imported(tmp_path):
    (tmp_path / "a.conf").write_text("net.ipv4.conf.*.rp_filter = 2\nnet.ipv4.conf.ib0.rp_filter = 0\n")
    result = run("import", tmp_path / "a.conf")
    assert result.code == 1 and list(yaml.safe_load(result.out)["sysctl"]) == ["net.ipv4.conf.ib0.rp_filter"]


def test_export_takes_the_soft_half_of_a_floor(host):
    tune(host, "apply", "limits: {nofile: {min: 4096}}")
    assert yaml.safe_load(run("export", "--root", host.root).out)["limits"]["nofile"] == {"min": 4096}


def test_a_file_with_nothing_but_a_word_of_tuneds_own():
    result = run("import", "-", stdin="drop\n")
    assert result.code == 2 and "neither a TuneD profile" in result.err


def test_arguments_parameters_and_lists_of_cores(tmp_path):
    site = tuned(tmp_path, site="""[variables]
cores=${f:calc_isolated_cores:2}
[bootloader]
cmdline_a=isolcpus=domain,${f:cpulist_invert:${cores}} nohz_full=${f:cpulist_unpack:${cores}} splash
cmdline_b=-splash nomodeset
[modules]
a=+r x=1,2 fast
""")
    profile, _ = imported(site, 0)
    assert profile["boot"] == {
        "arguments": ["isolcpus=domain,${first 2 per package}", "nohz_full=${all but first 2 per package}"],
        "without": ["nomodeset"], "module_options": {"a": {"x": "1,2", "fast": 1}}}


@pytest.mark.parametrize("options, arguments, lost", [
    (["hugepagesz=1G", "hugepagesz=1G hugepages=2"], ["hugepagesz=1G"], "ignores hugepages=2"),
    (["hugepagesz=1G hugepages=2 hugepagesz=1G hugepages=4"], ["hugepagesz=1G hugepages=2"], "ignores hugepages=4"),
    (["hugepages=16 default_hugepagesz=2M hugepages=8"], ["default_hugepagesz=2M hugepages=8"], "ignores hugepages=16"),
    (["hugepages=512 a", "hugepagesz=1G hugepages=1"], ["hugepages=512 hugepagesz=1G hugepages=1", "a"], None),
    (["default_hugepagesz=1G hugepagesz=1G a", "hugepages=4", "hugepagesz=2M hugepages=512"],
     ["default_hugepagesz=1G", "hugepagesz=1G hugepages=4", "a", "hugepagesz=2M hugepages=512"], None),
    (["hugepagesz=1G hugepages=4", "-hugepages=4", "hugepages=8"], ["hugepagesz=1G hugepages=8"], None),
    (["a hugepagesz=${size} hugepages=4"], ["a"], "left out"),
    (["iommu=off", "iommu=pt"], ["iommu=off"], "ignores iommu=pt"),
    (["iommu=off", "iommu=pt", "-iommu=off"], ["iommu=pt"], None),
    (["isolcpus=1", "isolcpus=2"], ["isolcpus=1"], "ignores isolcpus=2"),
    (["isolcpus=2-7", "isolcpus=4-7", "-isolcpus=2-7"], ["isolcpus=4-7"], None),
    (["console=tty0 a console=ttyS0"], ["console=tty0 console=ttyS0", "a"], None),
    (["console=tty0 console=ttyS0", "-console=ttyS0"], ["console=tty0"], None),
    (["intel_iommu=on,sm_on intel_iommu=sm_off"], ["intel_iommu=sm_off"], "contradicts intel_iommu=on,sm_on"),
    (["isolcpus=managed_irq,domain,1-3 isolcpus=1-3"], ["isolcpus=1-3"], "contradicts isolcpus=managed_irq"),
    (["pci=realloc,noaer", "pci=realloc,noaer"], ["pci=realloc,noaer"], None),
    (["mce=ignore_ce", "mce=no_cmci"], ["mce=no_cmci"], "contradicts mce=ignore_ce"),
    (["a=1", "a=2"], ["a=2"], "contradicts a=1"),
    (["default_hugepagesz=1G hugepages=16 hugepagesz=1G"], ["default_hugepagesz=1G hugepages=16"], None),
    (["hugepages=1 hugepagesz=2M hugepages=4 default_hugepagesz=1G"],
     ["hugepages=1 hugepagesz=2M hugepages=4 default_hugepagesz=1G"], None),
])
def test_boot_arguments_come_out_as_the_kernel_takes_tuneds_line(tmp_path, options, arguments, lost):
    lines = "".join(f"cmdline_{number}={value}\n" for number, value in enumerate(options))
    profile, text = imported(tuned(tmp_path, site=f"[bootloader]\n{lines}"), int(bool(lost)))
    assert profile["boot"] == {"arguments": arguments}
    assert not lost or re.search(f"NOT IMPORTED: .*{lost}", text)


@pytest.mark.parametrize("first, second, on_metal", [
    ("hugepages=64:hugepages=512", "hugepagesz=1G hugepages=2", "hugepages=512 hugepagesz=1G hugepages=2"),
    ("hugepagesz=2M:hugepagesz=1G", "hugepages=16", "hugepagesz=1G hugepages=16"),
    ("console=hvc0:console=tty0", "console=ttyS0", "console=tty0 console=ttyS0"),
])
def test_an_override_keeps_the_order_of_boot_arguments(tmp_path, first, second, on_metal):
    site = tuned(tmp_path, site=f"[bootloader]\ncmdline_a=${{f:virt_check:{first}}}\ncmdline_b={second}\n")
    shown = run("show", "-", "--fact", "virtual=false", stdin=imported(site, 0)[1])
    assert yaml.safe_load(shown.out)["boot"] == {"arguments": [on_metal]}


@pytest.mark.parametrize("phrase", ["hugepagesz=1G hugepages=2", "default_hugepagesz=1G hugepages=2", "hugepages=4",
                                    "crashkernel=1G"])
def test_a_repeated_boot_argument_loses_nothing(tmp_path, phrase):
    site = tuned(tmp_path, site=f"[bootloader]\ncmdline_a={phrase}\ncmdline_b={phrase}\n")
    assert imported(site, 0)[0]["boot"]["arguments"] == [phrase]


def test_a_line_with_only_a_reference_is_lost_whole(tmp_path):
    _, text = imported(tuned(tmp_path, site="[bootloader]\ncmdline_a=b\ncmdline_b=a=${x}\n"), 1)
    assert "cmdline_b=a=${x}: what has ${...} is left out, since TuneD works this out on the host" in text


def test_an_argument_that_a_setting_would_undo_is_lost_alone(tmp_path):
    profile, text = imported(tuned(tmp_path, site="[vm]\ntransparent_hugepages=always\n"
                                   "[bootloader]\ncmdline=a transparent_hugepage=never b\n"), 1)
    assert profile["boot"] == {"arguments": ["a", "b"]} and profile["memory"] == {"thp": "always"}
    assert "tuned.conf:4: cmdline=a transparent_hugepage=never b: boot.arguments (transparent_hugepage=never)" in text


def test_a_later_section_removes_a_rule_for_cores(tmp_path):
    word = "isolcpus=${f:calc_isolated_cores:2}"
    site = tuned(tmp_path, site=f"[bootloader]\ncmdline=a {word}\n[more]\ntype=bootloader\ncmdline=-{word}\n")
    assert imported(site, 0)[0]["boot"] == {"arguments": ["a"]}


def test_a_later_section_that_clashes_only_by_its_place_is_lost(tmp_path):
    site = tuned(tmp_path, site="[bootloader]\ncmdline=hugepagesz=1G\n"
                                "[more]\ntype=bootloader\ncmdline=hugepagesz=1G hugepages=2\n")
    assert imported(site, 1)[0]["boot"] == {"arguments": ["hugepagesz=1G"]}


def test_of_two_rules_for_isolated_cores_the_first_counts(tmp_path):
    site = tuned(tmp_path, site="[bootloader]\ncmdline_a=isolcpus=${f:calc_isolated_cores:2}\n"
                                "cmdline_b=isolcpus=${f:calc_isolated_cores:1}\n")
    assert imported(site, 1)[0]["boot"] == {"arguments": ["isolcpus=${all but first 2 per package}"]}


@pytest.mark.parametrize("text, word", [
    ("[vm]\ntransparent_hugepages=never\n[x]\ntype=sysfs\nuname_regex=x86_64\n"
     "/sys/kernel/mm/transparent_hugepage/enabled=always\n", "never"),
    ("[bootloader]\ncmdline=quiet splash\n[x]\ntype=bootloader\nuname_regex=x86_64\ncmdline=-splash\n", "splash"),
])
def test_an_architecture_does_not_inherit_what_its_section_takes_away(tmp_path, text, word):
    profile, printed = imported(tuned(tmp_path, site=text), 1)
    assert word not in yaml.safe_dump(profile)
    assert re.search(r"NOT IMPORTED: site/tuned.conf:2: .*must not hold on x86_64", printed)


def test_an_architecture_can_replace_a_boot_argument(tmp_path):
    site = tuned(tmp_path, site="[bootloader]\ncmdline=isolcpus=1\n"
                                "[x]\ntype=bootloader\nuname_regex=x86_64\ncmdline=isolcpus=2\n")
    profile, _ = imported(site, 0)
    assert profile["boot"] == {"arguments": ["isolcpus=1"]}
    assert profile["overrides"] == [{"when": {"arch": "x86_64"}, "boot": {"arguments": ["isolcpus=2"]}}]


@needs_data
def test_nvidias_profiles_lose_only_a_script():
    paths = sorted(DATA.glob("tuned/nvidia/*"))
    assert len(paths) == 6
    for path in paths:
        profile, text = imported(path, int("gb200" in path.name))
        assert re.findall(r"NOT IMPORTED: \S+ (\w+)", text) == ["script"] * ("gb200" in path.name)
        assert "init_on_alloc=0" in profile["boot"]["arguments"]
        assert profile["boot"]["module_options"] == {"ib_umad": {"opt1": "noop"}}


INTEL = {"POLL": 0, "C1": 1, "C1E": 2, "C6": 190}
AMD = {"POLL": 0, "C1": 0, "C2": 18, "C3": 800}  # some firmware gives C1 no latency


@pytest.mark.parametrize("value, on_intel, on_amd", [
    ("cstate.id_no_zero:1|3", ["C1E", "C6"], ["C2", "C3"]),
    ("cstate.id_no_zero:1|20", ["C1E", "C6"], ["C3"]),
    ("cstate.id:1|20", ["C1E", "C6"], ["C2", "C3"]),
    ("cstate.id:2", ["C6"], ["C3"]),
    ("cstate.id:4| 1", ["C1E", "C6"], ["C2", "C3"]),
    ("cstate.name:C1E|cstate.name_no_zero:C1|cstate.name:C2|0", ["C6"], ["C3"]),
    ("cstate.name:c1|cstate.name:C1E|None|0", ["C6"], []),
    ("20|cstate.id:0", ["C6"], ["C3"]),
])
def test_a_latency_given_by_state_is_each_hosts_own(host, tmp_path, value, on_intel, on_amd):
    _, text = imported(tuned(tmp_path, site=f"[cpu]\nforce_latency={value}"), 0)
    for states, expected in (INTEL, on_intel), (AMD, on_amd):
        folders = {name: [f"{CPU}/cpu{cpu}/cpuidle/state{index}" for cpu in (0, 5)]
                   for index, name in enumerate(states)}
        for name in states:
            for folder in folders[name]:
                host.fill(folder, name=name, latency=states[name], disable=0)
        tune(host, "apply", text)
        for cpu in 0, 1:
            assert [name for name in states if host.read(f"{folders[name][cpu]}/disable") == "1"] == expected
        assert tune(host, "verify", text, code=None).statuses() == {"ok" if expected else "skipped"}
        tune(host, "revert")


@pytest.mark.parametrize("value, code, expected", [
    ("None", 0, None), ("cstate.id:x|7", 1, 7), ("cstate.name:C1 | cstate.id:2 | 5", 1, 5), ("-1", 1, None)])
def test_a_latency_that_tuned_passes_over_is_left_out(tmp_path, value, code, expected):
    profile, _ = imported(tuned(tmp_path, site=f"[cpu]\nboost=1\nforce_latency={value}"), code)
    assert profile["cpu"].get("max_idle_latency_us") == expected


@pytest.mark.parametrize("value", ["3|cstate.id:1", "cstate.id:../x", "'cstate.name:'", "C1", "{max: cstate.id:1}"])
def test_a_bad_latency_is_refused(value):
    assert run("validate", "-", stdin=f"cpu:\n  max_idle_latency_us: {value}").code == 2


def test_a_state_that_cannot_be_read_does_not_fall_back(host):
    host.fill(f"{CPU}/cpu0/cpuidle/state1", name="C1", latency=1, disable=0)
    result = tune(host, "apply", "cpu: {max_idle_latency_us: 'cstate.name:C1|0'}", code=4,
                  faults=[fault("read", "*/state1/name", "EIO")])
    assert result.writes == []


@needs_data
def test_tuneds_own_profiles_keep_their_latency():
    found = {}
    for path in DATA.glob("tuned/upstream/*/tuned.conf"):
        text = run("import", path).out
        assert "force_latency" not in text
        found[path.parent.name] = yaml.safe_load(text).get("cpu", {}).get("max_idle_latency_us")
    assert (found["hpc-compute"], found["virtual-host"]) == ("cstate.id_no_zero:1|3", "cstate.id_no_zero:3|70")


def test_disks(tmp_path):
    profile, _ = imported(tuned(tmp_path, site="[disk]\nreadahead=>8192 s\n[fast]\ntype=disk\ndevices=nvme*, sdb\n"
                                               "elevator=none"), 0)
    assert profile["sysfs"]["/sys/block/sd*/queue/read_ahead_kb"] == optional(4096, "min")
    assert [path for path in profile["sysfs"] if "scheduler" in path] == ["/sys/block/nvme*/queue/scheduler",
                                                                          "/sys/block/sdb/queue/scheduler"]


@pytest.mark.parametrize("encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-16")])
def test_limits_conf(tmp_path, encode):
    (tmp_path / "a.conf").write_bytes(encode("""# a = b
*\xa0-  memlock 1024
* - memlock unlimited  # the last wins
root - memlock unlimited
* soft nofile 65536
* hard nofile 131072
* - core 0
* - NPROC 8192
@hpc - stack 65536
* - rtprio 99
* - stack 64M
* - nice -5
"""))
    profile, text = imported(tmp_path / "a.conf", 1)
    assert profile["limits"] == {"memlock": "unlimited", "nofile": {"min": 65536}, "core": 0, "nproc": 8192,
                                 "rtprio": 99}
    assert re.findall(r"NOT IMPORTED: a.conf:(\d+)", text) == ["6", "9", "11", "12"]


@needs_data
def test_the_clouds_limits_lose_nothing():
    assert imported(DATA / "tuned/etc/oci-hpc-limits.conf", 0)[0]["limits"] == {"memlock": "unlimited"}
    assert imported(DATA / "tuned/etc/azure-hpc-limits.conf", 0)[0]["limits"] == {
        "memlock": "unlimited", "nofile": 1048576, "stack": "unlimited"}
