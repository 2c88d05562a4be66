import re
import shlex
import subprocess

import pytest

from harness import BINARY, ENVIRONMENT, TOP, run

MANUAL = (TOP / "docs/man/hosttune.8.scd").read_text()
VERBS = re.findall(r"^\*([a-z]+)\*", MANUAL[MANUAL.index("# VERBS"):MANUAL.index("# OPTIONS")], re.M)
OPTIONS = {f"--{name}" for name in re.findall(r'\[OPTION_\w+\] = { "([a-z-]+)"',
                                              (TOP / "agent/cli/options.c").read_text())}
FOR_UNITS = {"--refresh", "--early", "--nics", "--from-unit", "--new-kernel", "--confirm-boot", "--rollout"}


def listed(text):
    return re.findall(r"^  ([a-z-]+)", text, re.M)


def help_of(verb):
    return run(verb, "--help", "--root", "/nowhere").out


def complete(line):
    """What bash offers after those words."""
    words = shlex.join(["hosttune", *line.split(" ")])
    script = f"""source {TOP}/packaging/completion.bash; COMP_WORDS=({words}); COMP_CWORD={line.count(" ") + 1}
        _hosttune {BINARY}; echo "${{COMPREPLY[@]}}" """
    return subprocess.run(["bash", "-c", script], capture_output=True, text=True, env=ENVIRONMENT).stdout.split()


def test_the_help_has_the_manuals_verbs_in_groups_on_one_screen():
    text = run("--help").out
    assert sorted(listed(text)) == sorted(VERBS) and len(VERBS) > 20
    assert re.findall(r"^(\S.*):$", text, re.M) == ["Every day", "Changing a host", "Fleets", "Measuring"]
    assert len(text.splitlines()) <= 40 and max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("verb", VERBS)
def test_a_verbs_help_has_an_example_with_its_own_options(verb):
    text = help_of(verb)
    example = re.search(rf"^Example: .*hosttune {verb}\b(.*)", text, re.M)[1]
    assert set(re.findall(r"--[a-z-]+", example)) <= set(listed(text))
    assert max(map(len, text.splitlines())) <= 80


def test_the_units_options_are_in_the_manual_alone():
    shown = {option for verb in VERBS for option in listed(help_of(verb))}
    assert OPTIONS - shown == FOR_UNITS | {"--verify", "--help", "--version"}
    assert [option for option in OPTIONS if f"*{option}*" not in MANUAL] == []


@pytest.mark.parametrize("line, words", [
    ("r", "rollback revert"),
    ("--", "--help --version"),
    ("apply --re", "--reload --retry"),
    ("apply --n", ""),
    ("status --format ", "text json"),
    ("verify --format l", "line labels"),
    ("enable --now gpu-t", "gpu-training"),
    ("explain memory.num", "memory.numa_balancing"),
])
def test_completion(line, words):
    assert complete(line) == words.split()
