"""The facts that take bounds and ranges, under require and when alike."""

import json

import jsonschema
import pytest
import yaml

from harness import TOP, fault, run, tune
from images import bare_image


@pytest.mark.parametrize("fact, value, holds", [
    ("cpus", "16", True), ("cpus", "[3, 320]", False), ("cpus", "{min: 4, max: 100}", True),
    ("cpus", "{min: 33}", False),
    ("memory", "{min: 2000G}", True), ("memory", "{min: 2T}", False), ("memory", "2T", True), ("memory", "3T", False),
    ("kernel", "6.8", True), ("kernel", "6.1", False), ("kernel", "'*-nvidia'", True), ("kernel", "{min: 6.8}", True),
    ("kernel", "{min: 6.10}", False), ("kernel", "{min: 5.15, max: 6.8}", True), ("kernel", "{min: 6.8.0-1020}", False),
    ("os", "ubuntu", True), ("os", "ubuntu-22.04", True), ("os", "ubuntu-2", False), ("os", "debian", False),
    ("hosts", "'gpu[001-400]'", True), ("hosts", "'gpu[1-400]'", False), ("hosts", "'a1,gpu[001-016,018]'", False),
    ("hosts", "'a[1,2],gpu[0-1][15-17]'", True), ("hosts", "[a, gpu017.example.org]", True),
])
def test_require_and_when_agree(host, fact, value, holds):
    host.write("proc/meminfo", f"MemTotal: {2015 << 20} kB")
    host.fill("proc/sys/kernel", hostname="gpu017.example.org", osrelease="6.8.0-1017-nvidia")
    host.write("etc/os-release", 'ID=ubuntu\nID_LIKE=debian\nVERSION_ID="22.04"')
    tune(host, "verify", f"require: {{{fact}: {value}}}", code=0 if holds else 1)
    shown = tune(host, "show", f"overrides: [{{when: {{{fact}: {value}}}}}]")
    assert shown.json["overrides"][0]["matched"] is holds
    tune(host, "verify", f"require: {{not: {{{fact}: {value}}}}}", code=1 if holds else 0)
    shown = tune(host, "show", f"overrides: [{{when: {{not: {{{fact}: {value}}}}}}}]")
    assert shown.json["overrides"][0]["matched"] is not holds


@pytest.mark.parametrize("test", ["os: {min: 9}", "kernel: {min: new}", "kernel: {min: 6.10, max: 6.8}", "memory: 2000",
                                  "hosts: 'gpu[4-1]'", "hosts: 'gpu*'", "hosts: 'gpu[1'", "cpus: {least: 1}",
                                  "not: roce", "not: [device]", "not: {not: {os: a}}", "not: {devise: roce}",
                                  "not: {os: {min: 9}}", "not: {device: }"])
def test_bad_values(test):
    for text in f"require: {{{test}}}", f"overrides: [{{when: {{{test}}}}}]":
        assert run("validate", "-", stdin=text).code == 2


@pytest.mark.parametrize("glob, warns", [("gpu[001-400]", True), ("gpu[1-16]", True), ("gpu[0-9][0-9]", False)])
def test_a_range_in_a_glob_draws_a_warning(glob, warns):
    for text in f"require: {{hostname: '{glob}'}}", f"overrides: [{{when: {{hostname: '{glob}'}}}}]":
        assert ("use hosts" in run("validate", "-", stdin=text).err) == warns


def test_an_image_that_lacks_a_module_or_the_driver(tmp_path):
    image = bare_image(tmp_path / "image")
    image.write("lib/modules/6.8.0/modules.dep", "kernel/ib_umad.ko.zst:\nupdates/dkms/nvidia.ko.zst:")
    image.write("lib/modules/6.8.0/modules.builtin", "kernel/ext4.ko")
    image.write("lib/firmware/nvidia/570.86.15/gsp.bin", "")
    tune(image, "enable", "{modules: {ib_umad: loaded, ext4: loaded, gdrdrv: loaded, "
                          "a: {value: loaded, required: false}},"
                          " nvidia: {driver_version: {min: 580}}}", flag="--image")
    assert tune(image, "verify", flag="--image").json["warnings"] == [
        "modules.gdrdrv: the image's /lib/modules/6.8.0 lacks the module gdrdrv",
        "nvidia.driver_version: the image has the NVIDIA driver 570.86.15, and not at least 580"]


def forms(tests):
    return f"require: {tests}", f"overrides: [{{when: {tests}, sysctl: {{vm.swappiness: 7}}}}]"


@pytest.mark.parametrize("tests, facts, truth", [
    ("{not: {device: roce}}", [], None), ("{not: {device: roce}}", ["device=none"], True),
    ("{not: {device: [roce, infiniband]}}", ["device=infiniband"], False),
    ("{device: gpu, not: {virtual: true}}", ["device=gpu"], None),
    ("{device: gpu, not: {virtual: true}}", ["virtual=true"], False),
    ("{device: gpu, not: {virtual: true}}", ["virtual=false", "device=gpu"], True),
])
def test_not_has_three_values(tmp_path, tests, facts, truth):
    facts = [word for fact in facts for word in ("--fact", fact)]
    shown = tune(bare_image(tmp_path / "image"), "show", forms(tests)[1], *facts, flag="--image")
    assert shown.json["overrides"][0]["matched"] is truth


def test_not_with_two_tests_is_refused_since_it_has_two_readings(host):
    error = tune(host, "verify", forms("{not: {device: roce, virtual: true}}")[1], code=2).json["error"]
    assert "'neither' or 'not both'" in str(error)


def test_a_device_that_cannot_be_read_is_not_taken_for_absent(host):
    unreadable = [fault("read", "*/0000:14:00.0/class", "EIO")]
    for text in forms("{not: {device: roce}}"):
        result = tune(host, "apply", text, faults=unreadable, code=4)
        assert "--fact device=" in result.item(status="unknown")["message"] and result.writes == []


def test_what_is_ruled_out_is_named(host):
    item = tune(host, "verify", "require: {device: gpu, not: {device: [roce, gpu]}}", code=1).item(status="drift")
    assert (item["setting"], item["want"], item["found"]) == ("require.not.device", "none of roce, gpu", "gpu")


def test_not_merges_and_is_written_back(host, tmp_path):
    (tmp_path / "base.yaml").write_text("require: {device: gpu, not: {device: gpu, os: gentoo}}")
    text = f"include: {tmp_path}/base.yaml\nrequire: {{not: {{device: null, cpus: 3}}}}"
    shown = yaml.safe_load(run("show", "-", "--root", host.root, stdin=text).out)
    assert shown["require"] == {"device": "gpu", "not": {"os": "gentoo", "cpus": 3}}


def test_the_schema_knows_not():
    schema = jsonschema.Draft7Validator(json.loads((TOP / "schemas/profile.schema.json").read_text()))
    for tests, is_valid in ("{os: a, not: {cpus: {min: 2}}}", True), ("{not: roce}", False):
        assert [schema.is_valid(yaml.safe_load(text)) for text in forms(tests)] == [is_valid] * 2
