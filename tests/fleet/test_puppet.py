import subprocess

from harness import BUILD, MAX_MAP_COUNT, TOP
from images import BOOT_LINK


def puppet(host, profile):
    """Returns 0 for no changes, 2 for changes, and 4 or 6 for failures."""
    work = host.root.parent
    (work / "site.pp").write_text((TOP / "fleet/puppet/hosttune.pp").read_text() + f"""
        class {{ 'hosttune': profile => '{profile}', command => '{BUILD}/hosttune', root => '{host.root}' }}""")
    places = [f"--{name}={work}/puppet" for name in "confdir vardir codedir logdir rundir publicdir ssldir".split()]
    return subprocess.run(["puppet", "apply", "--detailed-exitcodes", "--facts_terminus=memory", "--certname=test",
                           *places, work / "site.pp"]).returncode


def test_the_recipe(host):
    assert puppet(host, "include: [gpu-node]") == 2
    assert host.read(MAX_MAP_COUNT) == "262144" and (host / BOOT_LINK).is_symlink()
    assert puppet(host, "include: [gpu-node]") == 0
    assert puppet(host, "include: [gpu-nod]") == 4 and host.read("etc/hosttune/profile.yaml") == "include: [gpu-node]"
