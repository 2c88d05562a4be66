"""Runs the real binary on a tree, and looks at the tree without it."""

import errno
import json
import os
import re
import subprocess
from pathlib import Path

import jsonschema

TOP = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HOSTTUNE_BUILD", TOP / "build"))
# The folder of the cross build, or None. It is no string, since skipif() would evaluate one as code.
EMULATED = Path(os.environ["HOSTTUNE_EMULATED"]) if os.environ.get("HOSTTUNE_EMULATED") else None
BINARY = EMULATED / "run" if EMULATED else BUILD / "sanitized/hosttune"
REPORT_SCHEMA = jsonschema.Draft7Validator(json.loads((TOP / "schemas/report.schema.json").read_text()))
SANITIZER_EXIT = 99
ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "UBSAN_OPTIONS": f"exitcode={SANITIZER_EXIT}",
               "ASAN_OPTIONS": f"verify_asan_link_order=0:exitcode={SANITIZER_EXIT}"}
WRITING_VERBS = {"apply", "revert", "enable", "disable", "rollback", "trial"}

GPU0, NIC0 = "0000:13:00.0", "0000:14:00.0"
MAX_MAP_COUNT = "proc/sys/vm/max_map_count"
JOURNAL = "run/hosttune/journal.json"
STORE = "var/lib/hosttune"


def fault(operation, glob, action, nth=0):
    """A rule for tests/support/faults.c. The action may be an errno's name."""
    return f"{operation} {glob} {nth} {getattr(errno, action, action)}"


class Result:
    def __init__(self, process, log):
        self.code = process.returncode
        self.out = (process.stdout or b"").decode()
        self.err = process.stderr.decode()
        self.log = log
        assert self.code != SANITIZER_EXIT, self.err

    def __repr__(self):
        return f"exit {self.code}\n{self.out[:3000]}\n{self.err}"

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def writes(self):
        """What it wrote or removed, its own records aside."""
        paths = [line.split(" ", 1)[1] for line in self.log if not line.startswith("hit ")]
        return [path for path in paths if "/run/hosttune/" not in path and f"/{STORE}/" not in path]

    def items(self, setting=None, **fields):
        return [item for item in self.json["items"] if setting in (None, item["setting"]) and
                all(item[name] == value for name, value in fields.items())]

    def item(self, setting=None, **fields):
        found = self.items(setting, **fields)
        assert len(found) == 1, self
        return found[0]

    def statuses(self, setting=None):
        return {item["status"] for item in self.items(setting)}


def run(*arguments, stdin="", faults=(), env=None, binary=BINARY, log=None, **options):
    arguments = [str(argument) for argument in arguments]
    assert not WRITING_VERBS & set(arguments) or {"--root", "--image"} & set(arguments), "never tune this machine"
    environment = ENVIRONMENT | (env or {})
    if faults or log or "FAULT_ROOT" in environment:
        environment["FAULTS"] = "\n".join(faults)
        environment |= {"QEMU_SET_ENV": f"LD_PRELOAD={EMULATED}/faults.so"} if EMULATED else \
            {"LD_PRELOAD": str(BUILD / "faults.so")}
    if log:
        log.write_text("")
        environment["FAULT_LOG"] = str(log)
    options.setdefault("stdout", subprocess.PIPE)
    process = subprocess.run([binary, *arguments], input=stdin.encode() if isinstance(stdin, str) else stdin,
                             stderr=subprocess.PIPE, env=environment, timeout=60, **options)
    return Result(process, log.read_text().splitlines() if log else [])


def tune(host, verb, profile=None, *arguments, code=0, flag="--root", **options):
    """One verb with JSON output. The profile is a name, a Path, or YAML text. Checks the exit status and the schema."""
    if isinstance(profile, str) and ":" in profile:
        options["stdin"], profile = profile, "-"
    result = run(verb, *([profile] if profile else []), flag, host.root, "--format", "json", *arguments,
                 log=host.root.parent / f"{host.root.name}.log", **options)
    assert code is None or result.code == code, result
    if result.code >= 0 and verb != "show":
        report = result.json
        assert report["exit_code"] == result.code
        if "items" in report:  # one of each shape, since the validator is slow
            report["items"] = list({(item["setting"], item["status"]): item for item in report["items"]}.values())
        REPORT_SCHEMA.validate(report)
    return result


def state(host):
    """Every file but hosttune's own records. A choice in brackets counts as that word."""
    files = {}
    for directory, subdirectories, names in os.walk(host.root):
        if directory == str(host.root) and "run" in subdirectories:
            subdirectories.remove("run")
        if directory == str(host.root / "var/lib") and "hosttune" in subdirectories:
            subdirectories.remove("hosttune")
        for name in names:
            path = os.path.join(directory, name)
            if os.path.isfile(path) and not os.path.islink(path):
                with open(path, "rb") as file:
                    data = file.read()
                if name != "config":
                    data = re.sub(rb"^[\w +]*\[(\S+)\].*", rb"\1", data).replace(b"\t", b" ").strip()
                files[os.path.relpath(path, host.root)] = data
    return files


def lspci(host, address):
    """pciutils' own decoding of a function's config space."""
    config = (host / f"sys/bus/pci/devices/{address}/config").read_bytes()
    dump = host.root.parent / "lspci.dump"
    dump.write_text(f"{address} x\n" + "".join(f"{at:02x}: {config[at:at + 16].hex(' ')}\n"
                                               for at in range(0, len(config), 16)))
    return subprocess.run(["lspci", "-F", dump, "-vvv"], capture_output=True, text=True, check=True,
                          env=ENVIRONMENT).stdout


def cpus(text):
    return {cpu for part in text.split(",") if part for cpu in
            range(int(part.split("-")[0]), int(part.split("-")[-1]) + 1)}


def masks(host, address):
    return [host.read(f"proc/irq/{irq}/smp_affinity_list") for irq in host.irqs[address]]
