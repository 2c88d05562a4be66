import re

from harness import TOP

LAYERS = ["util", "host", "profile", "resources", "settings", "state", "engine", "import", "inventory", "trial",
          "measure", "rivals", "image", "enforce", "report", "cli"]


def upward_includes(layer, text):
    return [name for name in re.findall(r'#\s*include\s*["<]([^">]+)', text)
            if ".." in name or name.split("/")[0] in LAYERS[LAYERS.index(layer) + 1:]]


def test_includes_point_down():
    assert upward_includes("host", '#include "util/str.h"\n#include "engine/run.h"') == ["engine/run.h"]
    layers = {path: path.relative_to(TOP / "agent").parts[0] for path in (TOP / "agent").glob("*/**/*.[ch]")}
    assert set(layers.values()) == set(LAYERS)
    assert {path: up for path, layer in layers.items() if (up := upward_includes(layer, path.read_text()))} == {}
