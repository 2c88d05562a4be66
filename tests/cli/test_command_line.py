import json
import os
import re
import struct
import subprocess

import jsonschema
import pytest
import yaml

import generate
from harness import BINARY, BUILD, ENVIRONMENT, TOP, run, state, tune

PROFILES = sorted((TOP / "profiles").glob("*.yaml"))
PROFILE_SCHEMA = jsonschema.Draft7Validator(json.loads((TOP / "schemas/profile.schema.json").read_text()))


@pytest.mark.parametrize("text, line, column, words", [
    ("memory:\n  max_map_count: abc\n", 2, 18, "a whole number"),
    ("memory:\n  thp: sometimes\n", 2, 8, "always, madvise or never"),
    ("memory:\n  thp: allways\n", 2, 8, "did you mean 'always'"),
    ("cpu:\n  govenor: performance\n", 2, 3, "did you mean 'governor'"),
    ("cpu:\n  governor: perfomance\n", 2, 13, "did you mean 'performance'"),
    ("memory:\n  thp: always\n  thp: never\n", 3, 3, "duplicate key 'thp'"),
    ("services:\n  slurmd: {memlock: 1G}\n  slurmd.service: {memlock: 2G}\n", 3, 3, "duplicate key"),
    ("memory:\n  thp:\n", 2, 7, "has no value"),
    ("memory.thp: always\n", 1, 1, "nested"),
    ("limits:\n  memlock: 65536\n", 2, 12, "needs a unit"),
    ("memory:\n  max_map_count: 2147483648\n", 2, 18, "2147483647"),
    ("devices:\n  gpus: {aspm: off}\n", 2, 3, "did you mean 'gpu'"),
    ("devices:\n  enp1s0: {mtu: 9000}\n", 2, 3, "did you mean 'netdev=enp1s0'"),
    ("devices:\n  gpu: {aspm: on}\n", 2, 15, "takes off"),
    ("devices:\n  gpu: {irq_affinity: 3-1}\n", 2, 23, "CPU list"),
    ("services:\n  ../../x: {memlock: 1G}\n", 2, 3, "unit's name"),
    ("version: 2\nfuture: 1\n", 1, 10, "upgrade"),
    ("- cpu\n", 1, 1, "a mapping"),
    ("cpu: {governor: performance\nmemory: x\n", 2, 7, "not valid YAML"),
])
def test_a_bad_profile_is_pointed_at_and_nothing_is_written(host, tmp_path, text, line, column, words):
    path = tmp_path / "bad.yaml"
    path.write_text(text)
    before = state(host)
    error = tune(host, "apply", path, code=2).json["error"]
    assert (error["file"], error["line"], error["column"]) == (str(path), line, column) and words in error["message"]
    assert state(host) == before and not (host / "run").exists()
    assert run("validate", path).err.splitlines() == [
        f"{path}:{line}:{column}: {error['message']}", "  " + text.splitlines()[line - 1], " " * (column + 1) + "^"]


def test_a_missing_configured_profile_shows_where_it_looked(host):
    message = tune(host, "apply", code=2).json["error"]["message"]
    assert all(word in message for word in ("/etc/hosttune/profile.yaml", "/etc/hosttune/profile.d", "doctor"))
    host.write("etc/hosttune/profile.yaml", "include: [site]")
    assert "/etc/hosttune/profiles/site.yaml" in tune(host, "apply", code=2).json["error"]["message"]
    host.write("etc/hosttune/profiles/site.yaml", "description: Ours\nmemory: {thp: madvise}")
    assert tune(host, "verify").item()["status"] == "ok"
    assert re.search(r"^site +/etc/hosttune/profiles +Ours$", run("list", "--root", host.root).out, re.M)


@pytest.mark.parametrize("arguments, words", [
    ([], "Usage"),
    (["veriffy"], "did you mean 'verify'"),
    (["verify", "--stirct"], "did you mean '--strict'"),
    (["verify", "--reload"], "does not take --reload"),
    (["plan", "a", "b"], "too many"),
    (["doctor", "4711"], "takes only options"),
    (["apply", "--dry-run", "--root", "/no/such/tree"], "use `hosttune plan`"),
    (["verify", "--nicz"], "see hosttune --help"), (["verify", "--early=1"], "takes no value"),
    (["status", "--json"], "did you mean '--format json'"),
    (["explain", "vm.swappiness"], "under sysctl"),
    (["verify", "--format", "xml"], "--format takes"),
    (["verify", "--timeout", "soon"], "seconds"),
    (["verify", "--root"], "needs a value"),
    (["verify", "--root", ""], "empty"),
    (["verify", "--root", "/no/such/tree"], "/no/such/tree"),
    (["--verify", "plan"], "stands for a verb"),
    (["plan", "gpu-nod"], "did you mean 'gpu-node'"),
    (["explain", "govenor"], "did you mean 'governor'"),
])
def test_bad_usage(arguments, words):
    result = run(*arguments)
    assert (result.code, result.out) == (2, "") and words in result.err
    if arguments[-1:] not in ([], ["xml"], ["--root"]):
        assert words in run(*arguments, "--format=json").json["error"]["message"]


def test_a_tree_without_sys_or_proc_suggests_image(tmp_path):
    result = run("verify", "gpu-node", "--root", tmp_path)
    assert result.code == 2 and "--image" in result.err


def test_options_go_before_or_after_the_verb(host):
    after = run("verify", "gpu-node", "--root", host.root)
    assert after.code == 1 and after.out == run("--root", host.root, "--verify", "gpu-node").out
    assert run("verify", "-q", "gpu-node", "--root", host.root).out == ""
    assert "\033[" in run("verify", "--color", "gpu-node", "--root", host.root).out and "\033" not in after.out


def test_output_goes_to_a_file_or_nothing_is_done(host, tmp_path):
    assert run("plan", "gpu-node", "--root", host.root, "--format=json", "--output", tmp_path / "plan").out == ""
    assert json.loads((tmp_path / "plan").read_text())["host"] == "gpu17"
    assert tune(host, "apply", "gpu-node", "--output", tmp_path / "no/dir", code=4).writes == []


@pytest.mark.parametrize("before, umask, after", [(None, 0o22, 0o644), (None, 0o77, 0o600), (0o600, 0o22, 0o600),
                                                  (0o664, 0o77, 0o664)])
def test_output_is_no_more_public_than_the_shell_would_make_it(host, tmp_path, before, umask, after):
    if before:
        (tmp_path / "out").touch()
        (tmp_path / "out").chmod(before)
    run("plan", "gpu-node", "--root", host.root, "--output", tmp_path / "out", umask=umask)
    assert "cpu.governor" in (tmp_path / "out").read_text() and (tmp_path / "out").stat().st_mode & 0o777 == after


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_output_keeps_the_files_owner(host, tmp_path):
    (tmp_path / "out").touch()
    os.chown(tmp_path / "out", 65534, 65533)
    run("plan", "gpu-node", "--root", host.root, "--output", tmp_path / "out")
    assert (tmp_path / "out").stat()[4:6] == (65534, 65533) and (tmp_path / "out").read_text()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("plant", [lambda path: path.touch(), os.mkfifo], ids=["file", "pipe"])
def test_output_is_not_given_to_whoever_took_its_name_in_a_sticky_folder(host, tmp_path, plant):
    (tmp_path / "tmp").mkdir()
    (tmp_path / "tmp").chmod(0o1777)
    plant(out := tmp_path / "tmp/out")
    os.chown(out, 65534, 65534)
    run("plan", "gpu-node", "--root", host.root, "--output", out, umask=0o77)
    assert (out.stat().st_uid, out.stat().st_mode) == (0, 0o100600) and out.read_text()


@pytest.mark.parametrize("holder, name", [("dir/out", "access"), ("dir", "default")])
def test_output_keeps_the_files_own_acl_and_takes_none_from_its_folder(host, tmp_path, holder, name):
    def access():
        return out.stat().st_mode, [os.getxattr(out, name) for name in os.listxattr(out) if "acl" in name]

    (tmp_path / "dir").mkdir()
    (out := tmp_path / "dir/out").touch(0o640)
    # u::rw, u:65534:r, g::-, m::r and o::-, as linux/posix_acl_xattr.h lays them out.
    entries = [(1, 6, -1), (2, 4, 65534), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    try:
        os.setxattr(tmp_path / holder, f"system.posix_acl_{name}",
                    struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries))
    except OSError:
        pytest.skip("this file system has no ACLs")
    before = access()
    run("plan", "gpu-node", "--root", host.root, "--output", out)
    assert access() == before and out.read_text()


def test_explain():
    assert "Risk:" in run("explain", "devices.gpu.aspm").out
    assert run("explain", "thp").out.startswith("memory.thp\n")


@pytest.mark.parametrize("path", PROFILES, ids=lambda path: path.stem)
def test_shipped_profiles_are_built_in_valid_and_give_their_reasons(path):
    result = run("validate", path.stem)
    assert (result.code, result.err) == (0, "")
    PROFILE_SCHEMA.validate(yaml.safe_load(path.read_text()))
    assert "#" in path.read_text() and re.search(f"^{path.stem} +built-in +\\S", run("list").out, re.M)


@pytest.mark.parametrize("text", ["cpu: {govenor: performance}", "memory: {thp: sometimes}", "limits: {memlock: 64}",
                                  "memory: {max_map_count: abc}", "memory: {thp: {min: always}}", "version: 2"])
def test_the_schema_refuses_bad_profiles(text):
    assert not PROFILE_SCHEMA.is_valid(yaml.safe_load(text))


def test_generated_files_are_not_stale():
    for path, content in generate.generated_files(BINARY).items():
        assert path.read_text() == content, "run: make generate"


@pytest.mark.parametrize("options, words", [
    ("--new-kernel 9.9 --only nonsense --atomic --refresh --early", "cannot go with"),
    ("--new-kernel 9.9 --only cpu", "--new-kernel cannot go with --only"),
    ("--refresh --early", "--refresh cannot go with --early"),
    ("--refresh --disruptive", "--refresh cannot go with --disruptive"),
    ("--early --prune", "--early cannot go with --prune"),
    ("--every 1 --only cpu", "--every cannot go with --only"),
    ("--host", "--host cannot go with --root"),
    ("--every 0", "longer than 0"),
    ("--every 0.0001", "longer than 0.0001"),
])
def test_options_that_make_no_sense_are_refused(host, options, words):
    host.write("etc/hosttune/profile.yaml", "include: [gpu-node]")
    result = run("apply", *options.split(), "--root", host.root)
    assert result.code == 2 and words in result.err and not (host / "run/hosttune").exists()


def test_install_and_uninstall(tmp_path):
    def make(target):
        subprocess.run(["make", "-s", "-C", TOP, target, f"BUILD={BUILD}", f"DESTDIR={tmp_path}",
                        "PREFIX=/opt/ht"], check=True, env=ENVIRONMENT)
        return {str(path.relative_to(tmp_path / "opt/ht")) for path in tmp_path.rglob("*") if not path.is_dir()}

    assert make("install") >= {"sbin/hosttune", "share/man/man8/hosttune.8", "share/man/man5/hosttune-profile.5"}
    assert "ExecStart=/opt/ht/sbin/hosttune " in (tmp_path / "opt/ht/lib/systemd/system/hosttune.service").read_text()
    assert (tmp_path / "opt/ht/bin/hosttune").samefile(tmp_path / "opt/ht/sbin/hosttune")
    assert make("uninstall") == set()
    (tmp_path / "opt/ht/sbin").rmdir()
    (tmp_path / "opt/ht/sbin").symlink_to("bin")  # as on Fedora
    make("install")
    assert (tmp_path / "opt/ht/bin/hosttune").read_bytes() == (BUILD / "hosttune").read_bytes()
