"""What the packages hold. They are installed only in the guest."""

import re
import subprocess

import pytest

from harness import BUILD, ENVIRONMENT, TOP

CONTENTS = ["sbin/hosttune", "man8/hosttune.8", "man5/hosttune-profile.5", "man7/hosttune-boot.7",
            "system-preset/90-hosttune.preset", "system/hosttune.service",
            "system/hosttune-refresh.path", "system/hosttune-confirm.service",
            "rules.d/90-hosttune.rules", "schemas/report.schema.json",
            "completions/hosttune"]


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT).stdout


@pytest.mark.parametrize("kind, lister", [("deb", ["dpkg", "-c"]), ("rpm", ["rpm", "-qlp"])])
def test_contents(kind, lister):
    listing = output(*lister, max(BUILD.glob(f"hosttune*.{kind}")))
    assert [path for path in CONTENTS if path not in listing] == []
    assert not re.search(r"/etc/|target\.wants", listing)


@pytest.mark.skipif(not (TOP / ".git").exists(), reason="not a git checkout")
def test_make_install_from_a_clone(tmp_path):
    output("git", "-c", "safe.directory=*", "clone", "-q", f"file://{TOP}", tmp_path / "clone")
    output("make", "-s", "-j2", "-C", tmp_path / "clone", "install", "CFLAGS=-O0", f"PREFIX={tmp_path}/prefix")
    assert "is valid" in output(tmp_path / "prefix/sbin/hosttune", "validate", "gpu-node")
