"""A kill or an error at each write of the commands that change which generation is in force."""

import pytest

from enabled import Node, site
from harness import BUILD, fault, run, state
from sampling import WRITE_STRIDE, positions
from small import Checkpoint

FOLLOW = "refresh: follow"
FAST = BUILD / "hosttune"
STRIDE = min(WRITE_STRIDE, 3)  # some of these commands write only a few times


@pytest.mark.parametrize("action", ["kill", "ENOSPC", "EIO", "short"])
@pytest.mark.parametrize("command", ["apply", "apply --refresh", "rollback", "revert"])
def test_no_generation_and_no_original_is_lost(tmp_path, command, action):
    def hosttune(words, **options):
        return run(*words.split(), "--root", node.host.root, "--format=json", binary=FAST, **options)

    node = Node(tmp_path / "host", site(10, FOLLOW))
    node.edit(site(30, FOLLOW))
    untuned = state(node.host)
    for value in 10, 20:
        node.edit(site(value, FOLLOW))
        node.do("apply")
    node.edit(site(30, FOLLOW))
    earlier, start = node.runs(), Checkpoint(node.host)
    operations = "write" if action == "short" else "write,rename,unlink,sync,mkdir"

    for nth in positions(STRIDE, command, action):
        start.restore()
        result = hosttune(command, faults=[fault(operations, f"{node.host.root}/*/hosttune*", action, nth)],
                          log=tmp_path / "log")
        if not any(line.startswith("hit ") for line in result.log):
            break
        in_force = hosttune("status").json["generation"]
        assert in_force in (1, 2, 3) and (result.code != 0 or in_force == result.json["generation"]), result
        assert hosttune("history").json["runs"][-len(earlier):] == earlier, nth
        for number in {1, 2, in_force}:
            plan = hosttune(f"plan @{number}")
            assert plan.item("sysctl.vm.swappiness")["want"] == str(number * 10), nth
        assert hosttune("apply").code == 0 and hosttune("history").json["warnings"] == [], nth
        assert hosttune("revert").code == 0 and state(node.host) == untuned, nth
    assert nth > 3, "the fault is not reaching the program"
