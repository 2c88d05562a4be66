import json
import shutil

import pytest

from harness import JOURNAL, TOP, state, tune
from small import small_host


@pytest.fixture(params=sorted((TOP / "tests/fixtures").glob("v*")), ids=lambda p: p.name)
def upgraded(request, tmp_path):
    """A host that an earlier version has tuned, and its state before that."""
    host = small_host(tmp_path / "host")
    shutil.copytree(request.param / "etc/hosttune", host / "etc/hosttune", dirs_exist_ok=True)
    before = state(host)
    tune(host, "apply")
    for path in (host / "etc").rglob("90-hosttune-*"):
        path.unlink()
    shutil.copytree(request.param, host.root, dirs_exist_ok=True)
    return host, before


def test_what_it_wrote_still_holds(upgraded):
    tune(upgraded[0], "verify")
    assert tune(upgraded[0], "apply", None, "--prune").writes == []


def test_what_it_wrote_can_be_undone(upgraded):
    host, before = upgraded
    assert {record["kind"] for record in json.loads(host.read(JOURNAL))["runs"][0]["records"]} == {
        "file", "pci", "irq", "drop-in"}
    tune(host, "revert")
    assert state(host) == before
