import re

from harness import TOP

LAYERS = ["util", "host", "profile", "resources", "settings", "engine", "convert", "deploy", "report", "cli"]


def upward_includes(layer, text):
    return [name for name in re.findall(r'#\s*include\s*["<]([^">]+)', text)
            if ".." in name or name.split("/")[0] in LAYERS[LAYERS.index(layer) + 1:]]


def test_includes_point_down():
    assert upward_includes("host", '#include "util/str.h"\n#include "engine/run.h"') == ["engine/run.h"]
    paths = list((TOP / "agent").glob("*/*.[ch]"))
    assert {path.parent.name for path in paths} == set(LAYERS)
    assert {path: up for path in paths if (up := upward_includes(path.parent.name, path.read_text()))} == {}
