"""Includes, overrides, value forms, and files as people save them."""

import json

import pytest
import yaml

from harness import MAX_MAP_COUNT, fault, run, tune
from hosttree import THP


def shown(host, profile, *arguments):
    return {s["setting"]: s["want"] for s in tune(host, "show", profile, *arguments).json["settings"]}


def refusal(text):
    result = run("validate", "-", stdin=text)
    assert result.code == 2, result
    return result.err


def test_includes_then_own_keys_then_overrides_then_profile_d(host):
    host.write("etc/hosttune/parts/a.yaml",
               "include: b.yml\nmemory: {thp: never, max_map_count: {min: 5000, max: 9000}}")
    host.write("etc/hosttune/parts/b.yml", "memory: {thp: always, numa_balancing: on}\ncmdline: [quiet]")
    host.write("etc/hosttune/profile.yaml", """
overrides:
  - {when: {arch: x86_64}, include: [profiling], memory: {thp_defrag: defer}}
  - {when: {arch: aarch64}, memory: {thp: madvise}}
memory: {thp_defrag: never, max_map_count: {max: 7000}}
cpu: {governor: powersave}
cmdline: [ro, quiet]
include: [parts/a.yaml]""")
    host.write("etc/hosttune/profile.d/20-b.yaml", "cpu: {governor: schedutil}\nmemory: {numa_balancing: ~}")
    host.write("etc/hosttune/profile.d/100-a.yaml", "cpu: {governor: ondemand}")
    host.write("etc/hosttune/profile.d/30.yaml.bak", "broken")
    text = run("show", "--root", host.root).out
    assert yaml.safe_load(text) == {
        "version": 1, "cpu": {"governor": "schedutil"}, "cmdline": ["ro", "quiet"],
        "memory": {"thp": "never", "thp_defrag": "defer", "max_map_count": {"max": 7000}},
        "sysctl": {"kernel.perf_event_paranoid": {"max": 1}}}
    assert "/parts/a.yaml:2" in next(line for line in text.splitlines() if "thp:" in line)
    assert "profile.yaml:3 (arch x86_64): matched" in text and "(arch aarch64): did not match" in text


def test_null_drops_a_setting_a_name_or_a_section(host):
    assert list(shown(host, "{include: gpu-node, cpu: null, memory: ~, devices: {GPU: {aspm: null}}, limits: {},"
                            " services: {slurmd.service: null, docker: ~}}")) == \
        ["devices.gpu.irq_affinity", "limits.memlock", "services.containerd.memlock"]


def test_an_installed_profile_can_extend_the_built_in_one_of_its_name(host):
    host.write("etc/hosttune/profiles/profiling.yaml", "include: [profiling]\nmemory: {thp: never}")
    assert list(shown(host, "profiling")) == ["sysctl.kernel.perf_event_paranoid", "memory.thp"]


def test_include_errors(tmp_path):
    (tmp_path / "a.yaml").write_text("include: [b.yaml]")
    (tmp_path / "b.yaml").write_text("\ninclude: [./a.yaml]")
    assert f"{tmp_path}/b.yaml:2:11: the includes form a cycle" in run("validate", tmp_path / "a.yaml").err
    assert "gone.yaml" in refusal("overrides: [{when: {arch: s390x}, include: gone.yaml}]")


@pytest.mark.parametrize("when, matches", [
    ("arch: amd64", True), ("arch: [aarch64, ppc64le]", False), ("page_size: 4k", True), ("page_size: 64K", False),
    ("virtual: no", True), ("cpu_vendor: GenuineIntel", True), ("cpu_vendor: amd", False), ("hostname: 'gpu*'", True),
    ("hostname: 'cpu*'", False), ("product: 'DGX*'", True), ("device: [nvme, '10de:2330']", True),
    ("device: nvswitch", False), ("arch: x86_64, virtual: true", False),
])
def test_conditions(host, when, matches):
    host.write("sys/class/dmi/id/product_name", "DGXH100")
    assert bool(shown(host, f"overrides: [{{when: {{{when}}}, memory: {{thp: never}}}}]")) == matches


def test_gpu_node_uses_madvise_with_64k_pages(host):
    assert shown(host, "gpu-node", "--fact", "page_size=64K")["memory.thp"] == "madvise"
    host.write(f"{THP}/hpage_pmd_size", 512 << 20)
    (host / "proc/sys/kernel/arch").unlink()
    assert shown(host, "gpu-node")["memory.thp"] == "madvise"


def test_a_condition_that_cannot_be_decided(host):
    profile = """{memory: {thp: always, numa_balancing: off, max_map_count: 70000}, overrides: [
        {when: {product: DGX*}, memory: {thp: never, numa_balancing: null}, devices: {nvme: {aspm: off}}},
        {when: {product: DGX*, arch: aarch64}, memory: {max_map_count: 9999}}]}"""
    result = tune(host, "apply", profile, code=4)
    assert {item["setting"]: item["status"] for item in result.items()} == {
        "memory.thp": "unknown", "memory.numa_balancing": "unknown", "memory.max_map_count": "changed",
        "devices.nvme.aspm": "skipped"}
    assert "--fact product=" in result.item("memory.thp")["message"] and len(result.writes) == 1
    tune(host, "apply", profile, "--fact", "product=DGX B200")
    assert host.read(f"{THP}/enabled") == "never"


def test_require_is_check_only(host):
    profile = "{require: {arch: [aarch64], device: gpu, virtual: off}, memory: {thp: always}}"
    assert tune(host, "apply", profile).item(status="drift")["found"] == "x86_64"
    tune(host, "verify", profile, code=1)
    tune(host, "verify", profile, "--fact", "arch=arm64")
    tune(host, "verify", "require: {product: DGX*}", code=4)


@pytest.mark.parametrize("value, written", [
    ("{max: 1000}", "1000"), ("{min: 70000, max: 80000}", "70000"), ("{one_of: [1, 65530]}", "65530"),
    ("0x20000", "131072"), ("0100000", "100000"), ("{value: 7, enforce: false}", "65530"),
])
def test_value_forms(host, value, written):
    tune(host, "apply", f"memory: {{max_map_count: {value}}}")
    assert host.read(MAX_MAP_COUNT) == written


def test_one_of_writes_the_first_that_the_host_takes(host):
    tune(host, "apply", "memory: {thp: {one_of: [always, never]}}", faults=[fault("write", "*/enabled", "EINVAL", 1)])
    assert host.read(f"{THP}/enabled") == "never"


def test_a_warning_leaves_the_exit_status_alone(host):
    profile = "memory: {thp: {value: never, severity: warn}}"
    assert tune(host, "verify", profile).item(status="drift")["severity"] == "warn"
    tune(host, "apply", profile, faults=[fault("write", "*/enabled", "EINVAL")])


def test_two_names_for_one_thing_are_merged(host):
    result = tune(host, "apply", "{memory: {max_map_count: {min: 70000}}, sysctl: {vm/max_map_count: {min: 90000}}}")
    assert len(result.writes) == 1 and host.read(MAX_MAP_COUNT) == "90000" and result.statuses() == {"changed"}


@pytest.mark.parametrize("text, words", [
    ("memory: {numa_balancing: off}\nsysctl: {kernel.numa_balancing: 1}", "<stdin>:2:10: sysctl.kernel.numa_balancing"),
    ("sysctl: {vm.dirty_ratio: 10, vm.dirty_bytes: 65536}", "zeroes the other"),
    ("cmdline: [iommu=pt, iommu=off]", "no command line gives both"),
    ("memory: {max_map_count: {min: 9, max: 1}}", "from min to max"),
    ("memory: {max_map_count: {value: 9, min: 1}}", "exactly one"),
    ("memory: {thp: {min: always}}", "no order"),
    ("memory: {thp: {value: never, requierd: no}}", "did you mean 'required'"),
    ("memory: {thp: [always, never]}", "one_of"),
    ("devices: {gpu: {count: {value: 8, enforce: true}}}", "check only"),
    ("overrides: [{memory: {thp: never}}]", "needs a condition"),
    ("overrides: [{when: {arch: x86-64}}]", "use x86_64"),
    ("overrides: [{when: {arch: s390x}, memory: {tph: never}}]", "did you mean 'thp'"),
    ("memory:\n\tthp: always\n", "<stdin>:2:1: a tab"),
    ("memory:\n  thp: always\n\tnuma_balancing: off\n", "<stdin>:3:1: a tab"),
    ("memory:\n  max_map_count: 262,144\n", "commas"),
    ("memory: {max_map_count: {min: 262,144}}", "splits '262,144' at the comma"),
    ("sysctl:\n  vm.max_map_count: 262,144\n", "commas"),
    ("sysctl:\n  vm.swappiness: 010\n", "octal"),
    ("cpu: {boost: on}\n---\ncpu: {boost: off}\n", "<stdin>:2:1: a second YAML document"),
    ("cmdline: [console=ttyS0,115200]", "splits 'console=ttyS0,115200' at the comma"),
    ("memory:\n  thp:always\n", "space after the colon"),
    ("memory:\n  thp: {{ mode }}\n", "template"),
    ("```yaml\ncpu: {boost: on}\n```", "Markdown"),
    ("memory: *base", "no anchor"),
    ('memory: {thp: "al\\0ways"}', "NUL"),
    (b"# caf\xe9\n", "<stdin>:1:6: this is not UTF-8"),
    ("cpu: {boost: on}".encode("utf-16-le"), "byte order mark"),
])
def test_refusals_name_the_cause(text, words):
    assert words in refusal(text)


def test_a_conflict_through_a_link_is_found_before_any_write(host):
    result = tune(host, "apply", "{memory: {thp: always}, cpu: {governor: performance}, sysfs:"
                                 " {/sys/devices/system/cpu/cpu3/cpufreq/scaling_governor: powersave}}", code=2)
    assert "cannot hold together" in result.json["error"]["message"] and result.writes == []


CLEAN = """memory:
  thp: always
  numa_balancing: false
  max_map_count: 262144
limits:
  memlock: 64G
services:
  slurmd:
    memlock: 64G
devices:
  '0000:13:00.0':
    aspm: 'off'
"""


@pytest.mark.parametrize("saved", [
    CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), "\ufeff" + CLEAN, CLEAN.encode("utf-16"),
    ("\ufeff" + CLEAN).encode("utf-16-be"), CLEAN.replace("\n", " \t \n"), f"---\n{CLEAN}...\n", CLEAN.strip(),
    CLEAN.replace("262144", '"262144"'), CLEAN.replace("always", "Always").replace("false", "OFF"),
    CLEAN.replace("64G", "64GiB"), CLEAN.replace("'", ""), json.dumps(yaml.safe_load(CLEAN)),
    yaml.safe_dump(yaml.safe_load(CLEAN), default_flow_style=True).replace("'", ""),
    CLEAN.replace("limits:", "limits: &l").replace("    memlock: 64G", "    <<: *l"),
    CLEAN.replace("\n  memlock: 64G", "\n  memlock: &m 64G").replace("    memlock: 64G", "    memlock: *m"),
], ids=range(16))
def test_files_as_people_save_them(host, tmp_path, saved):
    (tmp_path / "p.yaml").write_bytes(saved if isinstance(saved, bytes) else saved.encode())
    assert shown(host, tmp_path / "p.yaml") == {
        "memory.thp": "always", "memory.numa_balancing": "false", "memory.max_map_count": "262144",
        "limits.memlock": "64G", "services.slurmd.memlock": "64G", "devices.0000:13:00.0.aspm": "off"}


def test_what_show_prints_means_the_same_to_pyyaml_and_to_hosttune():
    tricky = ["off", "No", "null", "~", "1:30", "1e3", "1_000", "0x10", "it's: #", "-0", "", "*", "2026-01-01", "=",
              "y",
              "é 👩"]
    profile = {"version": 1, "description": "a\u200db\xa0c", "cmdline": ["console=ttyS0,115200", "1"],
               "devices": {"0000:17:00.0": {"aspm": "off", "irq_affinity": "0-3,8", "link_speed": "2.5 GT/s"},
                           "1000:0010": {"count": 2}},
               "memory": {"hugepages": {"2M": 8}, "numa_balancing": False},
               "sysfs": {f"/sys/a*/{i}": {"one_of": [value, "010"], "severity": "warn"} for i,
                         value in enumerate(tricky)}}
    text = run("show", "-", stdin=json.dumps(profile, ensure_ascii=False)).out
    assert yaml.safe_load(text) == profile == yaml.safe_load(run("show", "-", stdin=text).out)


@pytest.mark.parametrize("text, words", [
    ("limits: {stack: unlimited}", "2 MiB"), ("services: {slurmd: {stack: infinity}}", "2 MiB"),
    ("memory: {max_map_count: 262144}", "{min: 262144}"), ("sysctl: {vm.max_map_count: 262144}", "{min: 262144}"),
    ("devices: {all: {acs_redirect: off}}", "isolation"),
    ("{memory: {max_map_count: 1048576}, limits: {stack: 64M}, devices: {gpu: {acs_redirect: off}}}", None),
])
def test_validate_warns_about_harmful_advice(text, words):
    result = run("validate", "-", stdin=text)
    assert result.code == 0 and (words in result.err and "<stdin>:1" in result.err if words else result.err == "")


def test_a_profile_without_settings_is_valid_but_proves_nothing(host):
    assert run("validate", "-", stdin="# nothing yet\n").code == 0
    tune(host, "apply", "version: 1")
    tune(host, "verify", "version: 1", code=1)


def test_a_no_break_space_after_a_key_is_named_at_its_own_line():
    result = run("validate", "-", stdin="version:\u00a01\ncpu: {governor: performance}\n")
    assert result.code == 2 and result.err.startswith("<stdin>:1") and "no-break space" in result.err, result
