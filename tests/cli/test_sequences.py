"""Random sequences of what operators and units do, each step compared with the model in tests/support/rules.py."""

import json
import random
import re

import pytest

from enabled import CONFIGURED
from harness import BINARY, BUILD, EMULATED, run
from loaders import Bls
from rules import Model
from small import Checkpoint

DEFAULTS = {"swappiness": 60, "zone_reclaim_mode": 0, "max_map_count": 65530}
VALUES = {"swappiness": (10, 20), "zone_reclaim_mode": (1, 2), "max_map_count": (70000, 80000),
          "memlock": (1, 2), "nr_cpus": (4, 8), "audit": (1,)}
STEPS = 6 * ["edit"] + 4 * ["apply"] + 2 * ["reword", "rollback", "refresh", "boot"] + \
    ["apply_other", "revert", "enable", "break"]
BATCHES, SEQUENCES, LENGTH = 10, 50, 14


def text_of(profile, rng):
    """The same settings come out in other words each time."""
    sysctls = [(f"vm.{key}", profile[key]) for key in DEFAULTS if key in profile] + \
        [("vm.swapiness", 1)] * ("typo" in profile)
    sections = {"sysctl": dict(rng.sample(sysctls, len(sysctls))),
                "limits": "memlock" in profile and {"memlock": f"{profile['memlock']}G"},
                "boot": {"arguments": [f"{key}={profile[key]}" for key in ("nr_cpus", "audit") if key in profile]},
                "refresh": "follow" in profile and "follow"}
    lines = [f"{name}: {json.dumps(value)}" for name, value in sections.items() if value]
    return "\n".join(rng.sample(lines, len(lines)) + [f"# {rng.random()}"])


def some_profile(rng):
    """Each has two sysctls or more, so that a profile of one setting is never all of it."""
    keys = ["swappiness", "max_map_count"] + [key for key in VALUES if rng.random() < 0.4]
    return {key: rng.choice(VALUES[key]) for key in keys} | \
        {key: True for key, odds in (("follow", 0.3), ("typo", 0.15)) if rng.random() < odds}


class Machine(Bls):
    binary = BINARY

    def hosttune(self, *arguments, stdin=""):
        result = run(*arguments, "--root", self.host.root, stdin=stdin, binary=self.binary)
        assert result.code in (0, 1, 2), result
        return result

    def set(self, values):
        for key, value in values.items():
            self.host.write(f"proc/sys/vm/{key}", value)

    def values(self):
        """From the kernel's files, PAM's and the boot loader's."""
        found = {key: int(self.host.read(f"proc/sys/vm/{key}")) for key in DEFAULTS}
        found = {key: value for key, value in found.items() if value != DEFAULTS[key]}
        for path in self.host.root.glob("etc/security/limits.d/90-hosttune-*"):
            found["memlock"] = int(re.search(r"memlock (\d+)", path.read_text())[1]) >> 20
        return found | {key: int(value) for key, value in re.findall(r"(nr_cpus|audit)=(\d)", self.options())}


def take_step(step, machine, model, rng):
    """Returns whether hosttune and the model refused it."""
    if step in ("edit", "reword"):
        model.files = some_profile(rng) if step == "edit" or not model.files else model.files
        machine.host.write(CONFIGURED, text_of(model.files, rng))
    elif step == "break":
        model.files = None
        machine.host.write(CONFIGURED, b"")
    elif step == "apply_other":
        key = rng.choice(list(VALUES))
        value = rng.choice(VALUES[key])
        return machine.hosttune("apply", "-", stdin=text_of({key: value}, rng)).code == 2, model.apply_other(key, value)
    elif step == "boot":
        machine.reboot()
        machine.set(DEFAULTS)
        machine.hosttune("apply", "--early")
        return "in its place" in machine.hosttune("apply", "--from-unit").err, model.boot()
    elif step == "refresh":
        # Something else changes a value that hosttune has set. If it is not held, it is put back here.
        key = rng.choice([key for key in DEFAULTS if key in model.host] or [None])
        before = model.host.get(key)
        if key in (model.meant() or ()) and key in model.current:
            machine.set({key: 5})
            model.host[key] = 5
        machine.hosttune("apply", "--refresh")
        model.refresh()
        assert machine.values() == model.host
        if model.host.get(key) == 5:
            machine.set({key: before})
            model.host[key] = before
    else:
        return machine.hosttune(step).code == 2, getattr(model, step)()
    return False, None


@pytest.mark.parametrize("batch", range(BATCHES))
def test_the_host_is_held_to_the_settings_that_were_last_applied(tmp_path, batch):
    machine, first = Machine(tmp_path / "host"), {"swappiness": 10, "max_map_count": 70000}
    if batch > 0 and not EMULATED:  # the sanitizers take five times as long, so they get one batch
        machine.binary = BUILD / "hosttune"
    machine.set(DEFAULTS)
    machine.host.write(CONFIGURED, text_of(first, random.Random(0)))
    assert machine.hosttune("enable", "--now").code == 0
    start = Checkpoint(machine.host)
    for seed in range(batch * SEQUENCES, (batch + 1) * SEQUENCES):
        rng, model, steps = random.Random(seed), Model(first), []
        start.restore()
        for _ in range(LENGTH):
            step = rng.choice(STEPS)
            refused, expected = take_step(step, machine, model, rng)
            steps.append(f"{step} {model.files if step == 'edit' else ''}")
            assert (machine.values(), refused) == (model.host, expected == "refused"), (seed, steps)
        status = machine.hosttune("status", "--format=json").json
        assert (status["files"] == "in-force", status["rolled_back"], status["previous"] is not None) == (
            model.files == model.current, model.files == model.overruled, bool(model.way_back)), (seed, steps)
