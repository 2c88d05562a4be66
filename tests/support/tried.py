"""Trees on which a boot section is tried. The loader's part of a boot is played here, without hosttune."""

import os
import re
import shlex
import subprocess

import pytest

from harness import BINARY, EMULATED, run
from loaders import EFI, ENTRIES, Machine

WATCHED = BINARY.with_name("watched")
LINK = "etc/systemd/system/multi-user.target.wants/hosttune-confirm.service"
needs_watched = pytest.mark.skipif(EMULATED, reason="tests/support/watched.c is not built for the emulator")

# It gets the tree and the file to write. Every script is read with the tree before its paths.
GENERATOR = r"""set -e
work=$1/run/generator && rm -rf $work && mkdir $work && cp -r $1/etc/default $1/etc/grub.d $work
find $work -type f -exec sed -i "s, /etc/\(default\|grub.d\)/, $work/\1/,g" {} +
. $work/default/grub
%s
export GRUB_CMDLINE_LINUX GRUB_CMDLINE_LINUX_DEFAULT BOOT=$1/boot
echo >>$1/run/generated
{
    printf 'set timeout=%%s\nsave_env next_entry\nset default="%%s"\n' "${GRUB_TIMEOUT-5}" "${GRUB_DEFAULT-0}"
    for part in $work/grub.d/*; do
        printf '\n### BEGIN /etc/grub.d/%%s ###\n' ${part##*/} && $part
        printf '### END /etc/grub.d/%%s ###\n' ${part##*/}
    done
} >$1$2"""
DROP_INS = 'for file in $work/default/grub.d/*.cfg; do [ ! -e $file ] || . $file; done'
LINUX = r"""#!/bin/sh
printf 'function gfxmode {\n\tset gfxpayload=keep\n}\n'
for kernel in $(ls -r $BOOT | grep vmlinuz); do
    printf "menuentry 'Linux' --id 'gnulinux-%s-1f' {\n\tlinux /%s root=/dev/vda ro %s\n}\n" \
        $kernel-advanced $kernel "$GRUB_CMDLINE_LINUX $GRUB_CMDLINE_LINUX_DEFAULT$ENDING" \
        $kernel-recovery $kernel "$SINGLE $GRUB_CMDLINE_LINUX"
done"""


class Watched(Machine):
    def __init__(self, root):
        super().__init__(root)
        self.host.write("run/systemd/system/x", "")
        self.host.write("usr/lib/systemd/system/hosttune-confirm.service", "[Service]")
        self.host.write("etc/machine-id", "1f")
        self.host.write("proc/sys/kernel/panic", 0)
        self.host.write("sys/firmware/acpi/x", "")
        self.mount("ext4")
        self.nic = next((self.host / "sys/class/net").iterdir())
        (self.nic / "carrier").write_text("1\n")

    def mount(self, kind, disk="pci0000:00/block/vda/vda1", root="ext4"):
        self.host.write("proc/1/mountinfo",
                        f"1 0 9:1 / / rw - {root} /dev/vda rw\n2 1 9:2 / /boot rw - {kind} /dev/x rw")
        (self.host / "sys/dev/block").mkdir(parents=True, exist_ok=True)
        (self.host / "sys/dev/block/9:2").unlink(missing_ok=True)
        os.symlink(f"../../devices/{disk}", self.host / "sys/dev/block/9:2")

    def do(self, verb, profile=None, *arguments, **options):
        return super().do(verb, profile, *arguments, binary=WATCHED, **options)

    def run(self, *arguments, **options):
        return run(*arguments, "--root", self.host.root, binary=WATCHED, **options)

    def files(self):
        names = [path for top in ("etc/grub.d", "etc/kernel") for path in (self.host / top).rglob("*")]
        names += [self.host / EFI.format("LoaderEntryOneShot"), self.host / LINK]
        return super().files() | {str(path): path.is_symlink() or path.read_bytes() for path in names
                                  if path.is_symlink() or path.is_file()}

    def start(self):
        """A boot up to the kernel's start. Returns its line, from the first argument after the root's."""
        (self.host / "run/up-ms").unlink(missing_ok=True)
        return self.reboot(" ".join(self.choose().split())).partition(" ro ")[2]

    def come_up(self, minutes=0, code=0):
        self.host.write("run/up-ms", minutes * 60000)
        if (self.host / LINK).is_symlink():
            result = self.run("apply", "--confirm-boot")
            assert code in (None, result.code), result

    def boot(self, code=0):
        line = self.start()
        self.come_up(code=code)
        return re.sub(r" hosttune\.try=.*", " TRY", line)


class WithGrubenv(Watched):
    folder = "boot/grub"

    def environment(self):
        return dict(re.findall(r"^(\w+)=(.*)$", self.host.read(f"{self.folder}/grubenv"), re.M))

    def save(self, variables):
        text = "# GRUB Environment Block\n" + "".join(f"{name}={value}\n" for name, value in variables.items())
        self.host.write(f"{self.folder}/grubenv", text.ljust(1024, "#").encode())

    def take(self, name):
        value = self.environment().get(name)
        if value:
            self.save(self.environment() | {name: ""})
        return value

    def choose_once(self, entry):
        self.save(self.environment() | {"next_entry": entry})


class Debian(WithGrubenv):
    generator, drop_ins, single, other = "usr/sbin/grub-mkconfig", DROP_INS, "single", "2"

    def __init__(self, root, ending=""):
        super().__init__(root)
        self.host.write("etc/default/grub", b'GRUB_CMDLINE_LINUX=""\nGRUB_CMDLINE_LINUX_DEFAULT="quiet"')
        self.host.write("etc/grub.d/10_linux", LINUX.replace("$ENDING", ending).replace("$SINGLE", self.single),
                        mode=0o755)
        self.host.write(self.generator, GENERATOR % self.drop_ins)
        if self.drop_ins:
            (self.host / "etc/default/grub.d").mkdir()
        self.save({})
        self.install_kernel("5.14.0")
        self.install_kernel("6.1.0")
        self.start()

    def generate(self):
        subprocess.run(["sh", self.host / self.generator, self.host.root, f"/{self.folder}/grub.cfg"], check=True)

    def install_kernel(self, version):
        self.host.write(f"boot/vmlinuz-{version}", "")
        self.generate()

    def choose(self):
        text, once = self.host.read(f"{self.folder}/grub.cfg"), self.take("next_entry")
        if once or "save_env hosttune_try" not in text or not self.take("hosttune_try"):
            text = text[text.index("### BEGIN /etc/grub.d/10_linux"):]
        return "BOOT_IMAGE=" + " ".join(shlex.split(re.findall(r"^\tlinux (.*)", text, re.M)[int(once or 0)]))


class Suse(Debian):
    folder, generator, drop_ins, single = "boot/grub2", "usr/sbin/grub2-mkconfig", "", "x11failsafe"


class WithEntries:
    def entry(self, name):
        return dict(re.findall(r"^(\S+) +(.*)$", self.host.read(f"{ENTRIES}/{name}.conf"), re.M))

    def install_kernel(self, version):
        """As kernel-install does, and then its last plug-in."""
        source = "etc/kernel/cmdline" if (self.host / "etc/kernel/cmdline").exists() else "proc/cmdline"
        self.add_entry(version, re.sub(r"(BOOT_IMAGE|initrd)=\S+ ", "", self.host.read(source)))
        assert self.run("apply", "--new-kernel", version).code == 0

    def add_entry(self, version, options="root=/dev/vda ro quiet"):
        self.host.write(f"{ENTRIES}/1f-{version}.conf",
                        f"title Linux {version}\nversion {version}\nlinux /vmlinuz-{version}\noptions {options}")
        self.newest = f"1f-{version}"


class Rhel(WithEntries, WithGrubenv):
    folder, other = "boot/grub2", "1f-5.14.0"

    def __init__(self, root):
        super().__init__(root)
        self.host.write("boot/grub2/grub.cfg", 'set default="${next_entry}"\nsave_env next_entry\n'
                                               'set default="${saved_entry}"\n### END /etc/grub.d/00_header ###\n'
                                               'if [ -n "${boot_counter}" ]; then\n  set default=1\nfi\nblscfg')
        self.save({"next_entry": ""})
        for version in "0-rescue-1f", "5.14.0", "6.1.0":
            self.add_entry(version)
        self.start()

    def add_entry(self, version, options="root=/dev/vda ro quiet"):
        super().add_entry(version, options)
        self.save(self.environment() | {"saved_entry": self.newest})

    def choose(self):
        entry = self.entry(self.take("next_entry") or self.environment()["saved_entry"])
        script = shlex.shlex(entry["options"], posix=True, punctuation_chars=";")
        script.whitespace_split = True
        words = [*script, ";"]
        return f"BOOT_IMAGE=(hd0,gpt2){entry['linux']} " + " ".join(words[:words.index(";")])


class SystemdBoot(WithEntries, Watched):
    other = "1f-5.14.0.conf"

    def __init__(self, root):
        super().__init__(root)
        self.set_variable("LoaderInfo", "systemd-boot 257")
        for version in "5.14.0", "6.1.0":
            self.add_entry(version)
        self.start()

    def set_variable(self, name, text):
        self.host.write(EFI.format(name), b"\7\0\0\0" + f"{text}\0".encode("utf-16-le"))

    def choose_once(self, entry):
        self.set_variable("LoaderEntryOneShot", entry)

    def choose(self):
        once, name = self.host / EFI.format("LoaderEntryOneShot"), f"{self.newest}.conf"
        if once.exists():
            name = once.read_bytes()[4:-2].decode("utf-16-le") or name
            once.unlink()
        self.set_variable("LoaderEntrySelected", name)
        entry = self.entry(name.removesuffix(".conf"))
        return f"initrd={entry['linux']} {entry['options']}"


LOADERS = [Debian, Suse, Rhel, SystemdBoot]
