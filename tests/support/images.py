"""An OS tree that has not booted, with the project installed in it."""

import shutil

from harness import BUILD, TOP
from hosttree import HostTree

UNIT = "usr/lib/systemd/system/hosttune.service"
BOOT_LINK = "etc/systemd/system/multi-user.target.wants/hosttune.service"


def install(host):
    host.write(UNIT, (TOP / "units/hosttune.service").read_text().replace("@SBINDIR@", "/usr/sbin"))
    (host / "usr/sbin").mkdir()
    shutil.copy(BUILD / "hosttune", host / "usr/sbin")
    return host


def bare_image(root):
    image = HostTree(root)
    image.write("etc/security/limits.conf", "# End of file")
    image.add_service("slurmd")
    return install(image)


def enable_unit(host, name):
    host.add_service(name)
    host.link(f"etc/systemd/system/multi-user.target.wants/{name}.service", f"usr/lib/systemd/system/{name}.service")
