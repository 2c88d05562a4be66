"""What udev, network managers, DHCP and TuneD set on a NIC. tests/vm/cases/network-rivals.sh has the real ones."""

import os
import re

import pytest

from enabled import Node, warnings
from harness import NIC0, tune
from images import bare_image, enable_unit
from nics import add_interface

GENERATOR = "usr/lib/systemd/system-generators/netplan"
SYSTEMD, NM = "etc/systemd/network/", "etc/NetworkManager/"
PROFILES, RUN_PROFILES = NM + "system-connections/", "run/NetworkManager/system-connections/"
RHEL, SUSE = "etc/sysconfig/network-scripts/", "etc/sysconfig/network/"
PLUGIN = {"usr/lib64/NetworkManager/1.46.0/libnm-settings-plugin-ifcfg-rh.so": ""}
INTERFACES = "etc/network/interfaces"
MAC = "02:00:00:00:00:0A"
WANTED = ("{mtu: 9000, rings: {rx: max}, channels: {combined: 32}, coalesce: {rx_usecs: 8, adaptive_rx: true}, "
          "pause: {rx: true}, offloads: {gro: true, tso: true}}")


def netplan(definitions, group="ethernets", renderer=None):
    return f"network:\n  {group}: {{{definitions}}}" + (f"\n  renderer: {renderer}" if renderer else "")


def unit(match="Name=ens1", link="MTUBytes=1500", more=""):
    return f"[Match]\n{match}\n[Link]\n{link}\n{more}"


def keyfile(connection="interface-name=ens1", mtu=1500, more="", kind="ethernet"):
    section = "infiniband" if kind == "infiniband" else "ethernet"
    return f"[{section}]\nmtu={mtu}\n{more}\n[connection]\ntype={kind}\n{connection}"


def tuned(lines):
    return {"etc/tuned/active_profile": "site", "etc/tuned/site/tuned.conf": f"[net]\n{lines}"}


# By manager: the files, and each rival of WANTED on ens1 as FILE:LINE=VALUE. "~" marks one that hosttune comes after.
CASES = {
    "netplan": [
        ({"etc/netplan/50-cloud-init.yaml": netplan("ens1: {mtu: 1500}"),
          "etc/netplan/90-site.yaml": netplan("ens1: {mtu: 9000}")}, ""),
        ({"etc/netplan/50-a.yaml": netplan("ens1: {mtu: 9000}"),
          "lib/netplan/9-b.yaml": netplan("ens1: {mtu: 1500}")}, "9-b.yaml:2=1500"),
        ({"lib/netplan/a.yaml": netplan("ens1: {mtu: 1500}"), "etc/netplan/a.yaml": netplan("ens1: {}")}, ""),
        ({"etc/netplan/a.yaml": netplan("ens1: {mtu: 9000}"), "run/netplan/a.yaml": netplan("ens1: {mtu: 1400}")},
         "a.yaml:2=1400"),
        ({"etc/netplan/a.yaml": netplan(f"up: {{match: {{macaddress: '{MAC}'}}, set-name: ens1}}"),
          "etc/netplan/b.yaml": netplan("up: {mtu: 1500}")}, "b.yaml:2=1500"),
        ({"etc/netplan/a.yaml": netplan("ens1: {match: {name: eno1}}"),
          "etc/netplan/b.yaml": netplan("ens1: {mtu: 1500}")}, ""),
        ({"etc/netplan/a.yaml": netplan("a: {match: {name: 'ens*'}, mtu: 9000}, b: {match: {name: 'en*'}, mtu: 1500}")},
         ""),
        ({"etc/netplan/a.yaml": netplan(f"a: {{match: {{macaddress: '{MAC}'}}, set-name: ens1, mtu: 9000}}, "
                                        "b: {match: {name: 'en*'}, mtu: 1500}")}, ""),
        ({"etc/netplan/a.yaml": netplan("ens1: {mtu: 1500}") + "\n  ethernets: {ens2: {}}"}, "a.yaml:2=1500"),
        ({"etc/netplan/a.yaml": netplan("ens1: {mtu: 9000}") + "\n" + netplan("ens1: {mtu: 1400, mtu: 1500}")},
         "a.yaml:4=1500"),
        ({"etc/netplan/a.yml": netplan("ens1: {mtu: 1500}")}, ""),
        ({"etc/netplan/a.yaml": netplan("ens1: {generic-receive-offload: n, tcp6-segmentation-offload: off}")},
         "~a.yaml:2=false ~a.yaml:2=false"),
        ({"etc/netplan/a.yaml": netplan("ens1: {mtu: 1500}"),
          "run/systemd/network/10-netplan-ens1.network": unit()}, "a.yaml:2=1500"),
        ({"etc/netplan/a.yaml": netplan("ens2: {}"), "run/systemd/network/10-netplan-ens1.network": unit()}, ""),
        ({"etc/netplan/a.yaml": netplan("ens1: {mtu: 9000}"),
          SYSTEMD + "10-netplan-ens1.network.d/b.conf": "[Link]\nMTUBytes=1500"}, "b.conf:2=1500"),
        ({"etc/netplan/a.yaml": netplan("ens1: {}"), SYSTEMD + "20-b.network": unit()}, ""),
        ({"etc/netplan/a.yaml": netplan("ens1: {mtu: 9000}"), SYSTEMD + "10-netplan-ens1.network": unit()},
         "10-netplan-ens1.network:4=1500"),
        ({"etc/netplan/a.yaml": netplan("ens1: {mtu: 1500}", renderer="NetworkManager")}, "~a.yaml:2=1500"),
    ],
    "udev": [
        ({SYSTEMD + "a.link": unit("OriginalName=*", "MTUBytes=2K\nRxBufferSize=512\nCombinedChannels=4")},
         "~a.link:4=2048 ~a.link:5=512 ~a.link:6=4"),
        ({SYSTEMD + "a.link": unit("OriginalName=*", "RxCoalesceSec=1ms\nRxFlowControl=no\nUseAdaptiveRxCoalesce=0")},
         "~a.link:4=1000 ~a.link:5=false ~a.link:6=false"),
        ({SYSTEMD + "a.link": unit("OriginalName=*", "RxCoalesceSec=8us\nRxBufferSize=max\nTxChannels=1")}, ""),
        ({"usr/lib/systemd/network/a.link": unit("OriginalName=*"),
          "run/systemd/network/a.link.d/b.conf": "[Link]\nMTUBytes="}, ""),
        ({SYSTEMD + "a.link": unit("OriginalName=*", ""), SYSTEMD + "b.link": unit("OriginalName=*")}, ""),
    ],
    "systemd-networkd": [
        ({SYSTEMD + "a.network": unit("Name=ens1\nName=eth0")}, "a.network:5=1500"),
        ({SYSTEMD + "a.network": unit("Name=ens1\nName=\nName=eth0")}, ""),
        ({SYSTEMD + "a.network": unit("Type=ether\nKind=!*")}, "a.network:5=1500"),
        ({SYSTEMD + "a.network": unit("Type=infiniband")}, ""),
        ({SYSTEMD + "a.network": unit("Name=!ens* eth0")}, ""),
        ({SYSTEMD + "a.network": unit("Name=ens1\nHost=gpu*")}, "?a.network:5=1500"),
        ({SYSTEMD + "a.network": unit(link="Unmanaged=yes\nMTUBytes=1500"), SYSTEMD + "b.network": unit()}, ""),
        ({SYSTEMD + "a.network": unit(link="MTUBytes=9000"), SYSTEMD + "b.network": unit()}, ""),
        ({SYSTEMD + "a.network": unit("Host=gpu*", ""), SYSTEMD + "b.network": unit("Name=en*")}, "?b.network:4=1500"),
        ({SYSTEMD + "a.network": unit("Host=gpu*", ""), SYSTEMD + "b.network": unit()}, "b.network:4=1500"),
        ({SYSTEMD + "a.network": "", "usr/lib/systemd/network/a.network": unit()}, ""),
        ({SYSTEMD + "a.network": unit(link="MTUBytes=9000"), SYSTEMD + "a.link": unit("OriginalName=*")}, ""),
    ],
    "NetworkManager": [
        ({PROFILES + "a": keyfile(mtu=0, more="[ethtool]\nring-rx=256\nchannels-combined=4\nfeature-gro=false\n"
                                  "coalesce-rx-usecs=0\ncoalesce-adaptive-rx=0\npause-rx=false\nring-tx=1")},
         "a:4=256 a:5=4 a:6=false a:7=0 a:8=false a:9=false"),
        ({PROFILES + "a": keyfile(mtu=9000, more="[ethtool]\nfeature-tx-tcp-mangleid-segmentation=false")}, ""),
        ({PROFILES + "a": keyfile().replace("ethernet", "802-3-ethernet")}, "a:2=1500"),
        *(({PROFILES + "a": keyfile("", kind=kind)}, "") for kind in ("infiniband", "vlan", "bond", "bridge")),
        *(({PROFILES + name: keyfile()}, "") for name in ("a~", ".a", "a.backup", "a.PEM")),
        ({RUN_PROFILES + "a": keyfile()}, ""),
        ({"usr/lib/NetworkManager/system-connections/a.nmconnection": keyfile()}, "a.nmconnection:2=1500"),
        ({PROFILES + "a": keyfile("uuid=1"), RUN_PROFILES + "b.nmconnection": keyfile("uuid=1\nautoconnect=false")},
         ""),
        ({PROFILES + "a": keyfile(), PROFILES + "b": keyfile("interface-name=ens1\nautoconnect-priority=1", 9000)}, ""),
        ({PROFILES + "a": keyfile("autoconnect-priority=-1", 9000), PROFILES + "b": keyfile()}, "b:2=1500"),
        ({PROFILES + "a": keyfile("", more="[match]\ninterface-name=ens*;!ens1;")}, ""),
        ({PROFILES + "a": keyfile(), NM + "conf.d/b.conf": "[keyfile]\nunmanaged-devices=interface-name:ens*"}, ""),
        ({PROFILES + "a": keyfile(), NM + "conf.d/b.conf": "[keyfile]\nunmanaged-devices+=except:type:ethernet"},
         "a:2=1500"),
        ({PROFILES + "a": keyfile(), NM + "NetworkManager.conf": "[keyfile]\nunmanaged-devices=eth0; ens1",
          NM + "conf.d/b.conf": "[keyfile]\nunmanaged-devices-=ens1"}, "a:2=1500"),
        ({PROFILES + "a": keyfile(), NM + "conf.d/b.conf": "[device-b]\nmatch-device=ens1\nmanaged=0"}, ""),
        ({PROFILES + "a": keyfile(), NM + "NetworkManager.conf": "[main]\nplugins=ifupdown,keyfile",
          INTERFACES: "iface ens1 inet manual"}, ""),
        ({NM + "NetworkManager.conf": "[connection]\nethernet.mtu=1500"}, "NetworkManager.conf:2=1500"),
        ({NM + "NetworkManager.conf": "[connection]\nethernet.mtu=1500\n[main]\nno-auto-default=*"}, ""),
        ({PROFILES + "a": keyfile(mtu=9000), NM + "NetworkManager.conf": "[connection]\nethernet.mtu=1500"}, ""),
        ({PROFILES + "a": keyfile(mtu=0), NM + "conf.d/z.conf": "[connection]\nethernet.mtu=9000",
          "usr/lib/NetworkManager/conf.d/b.conf": "[connection-b]\nmatch-device=ens1\nethernet.mtu=1400"},
         "b.conf:3=1400"),
        ({GENERATOR: "", RUN_PROFILES + "netplan-ens1.nmconnection": keyfile(mtu=1400),
          "usr/lib/NetworkManager/conf.d/10-globally-managed-devices.conf":
          "[keyfile]\nunmanaged-devices=*,except:type:wifi",
          "etc/netplan/a.yaml": netplan("ens1: {mtu: 1500, networkmanager: {passthrough: {ethtool.ring-rx: '256'}}}",
                                        renderer="NetworkManager")}, "a.yaml:2=1500 a.yaml:2=256"),
        (PLUGIN | {RHEL + "ifcfg-a": 'DEVICE="ens1"\nMTU=1500 # old\nETHTOOL_OPTS="-G ${DEVICE} rx 256; -K x tso off"'},
         "ifcfg-a:2=1500 ifcfg-a:3=256 ifcfg-a:3=false"),
        (PLUGIN | {RHEL + "ifcfg-a": "TYPE=InfiniBand\nMTU=2044"}, ""),
        (PLUGIN | {RHEL + "ifcfg-a": "DEVICE=ens1\nMTU=1500\nONBOOT=no", RHEL + "ifcfg-a.bak": "DEVICE=ens1\nMTU=1500"},
         ""),
        (PLUGIN | {RHEL + "ifcfg-a": "DEVICE=ens1\nMTU=1500\nNM_CONTROLLED=no", PROFILES + "a": keyfile()}, ""),
        ({RHEL + "ifcfg-a": "DEVICE=ens1\nMTU=1500"}, ""),
    ],
    "network": [
        ({RHEL + "ifcfg-a": "DEVICE=ens1\nMTU='1500'\nNM_CONTROLLED=no"}, "ifcfg-a:2=1500"),
    ],
    "wicked": [
        ({SUSE + "ifcfg-ens1": "STARTMODE='auto'\nMTU='1500'\nETHTOOL_OPTIONS_rings='-G iface rx 256'"},
         "ifcfg-ens1:2=1500 ifcfg-ens1:3=256"),
        ({SUSE + "ifcfg-ens1": "MTU='1500'", SUSE + "ifcfg-ens2": "STARTMODE='auto'\nMTU='1500'"}, ""),
    ],
    "networking": [
        ({INTERFACES: "auto lo ens1\niface lo inet loopback\niface ens1 inet static\n\tmtu 1500"}, "interfaces:4=1500"),
        ({INTERFACES: "iface ens1 inet static\n mtu 1500"}, ""),
        ({INTERFACES: "auto ens1\niface ens1 inet dhcp\n mtu 1500"}, ""),
        ({INTERFACES: "auto ens1\niface ens1 inet manual\n up ip link set $IFACE mtu 9000\n mtu 1500"}, ""),
        ({INTERFACES: "auto br0\niface br0 inet manual\n pre-up /sbin/ethtool -L ens1 combined 4 || true\n mtu 1500\n"
                      " post-up ip l set up dev ens1 mtu 1400\n down ip link set ens1 mtu 1300"},
         "interfaces:3=4 interfaces:5=1400"),
        ({INTERFACES: "source interfaces\nsource /etc/network/more/*.cfg\nallow-hotplug ens1",
          "etc/network/more/a.cfg": "iface ens1 inet manual\n mtu 1500", "lib/systemd/system/ifup@.service": "[Unit]"},
         "a.cfg:2=1500"),
        ({INTERFACES: "auto ens1\nsource-directory more", "etc/network/more/a": "iface ens1 inet manual\n mtu 1500",
          "etc/network/more/b.cfg": "iface ens1 inet manual\n mtu 1400"}, "a:2=1500"),
        ({INTERFACES: "auto ens1\niface ens1 inet manual\n offload-gro off", "etc/network/if-up.d/ethtool": ""},
         "interfaces:3=false"),
    ],
    "tuned": [
        (tuned("mtu=1500\nring=rx 256 tx 256\nfeatures=gro off\nchannels=combined 32"),
         "tuned.conf:2=1500 tuned.conf:3=256 tuned.conf:4=false"),
        (tuned("devices=eth*\nmtu=1500"), ""),
    ],
}
EVERY_CASE = [pytest.param(manager, files, expected, id=f"{manager}-{number}")
              for manager, cases in CASES.items() for number, (files, expected) in enumerate(cases)]


def start(host, manager):
    if manager == "netplan":
        host.write(GENERATOR, "")
        host.add_service("systemd-networkd")
    elif manager == "network":
        host.write("etc/rc.d/rc3.d/S10network", "")
    elif manager != "udev":
        enable_unit(host, manager)


def arrange(host, manager, files):
    start(host, manager)
    for path, text in files.items():
        host.write(path, text, 0o600)
    return host


def add_ethernet(host, name="ens1", address="0000:70:00.0", **options):
    host.add_device(address, 0x020000, "8086:1593", driver="ice")
    path = add_interface(host, name, address, **options)
    if name == "ens1":
        host.fill(path, address=MAC.lower(), ifindex=7, iflink=7)
    return path


def brief(message):
    place, value, rest = re.search(r"([^/]*?)\)? sets it to (\w+)(.*)", message).groups()
    return f"{'~' if 'runs after' in rest else '?' if 'if it is' in rest else ''}{place}={value}"


def rivals(host, selector="netdev=ens1", wanted=WANTED):
    return " ".join(sorted(map(brief, tune(host, "plan", f"devices: {{{selector}: {wanted}}}").json["warnings"])))


def rivals_in_image(image, devices):
    result = tune(image, "verify", f"devices: {{{devices}}}", "--only", "devices", flag="--image", code=None)
    drift = [item["message"] for item in result.items(status="drift")]
    return " ".join(sorted(map(brief, drift + result.json["warnings"])))


@pytest.mark.parametrize("manager, files, expected", EVERY_CASE)
def test_on_a_host_and_in_an_image(host, tmp_path, manager, files, expected):
    add_ethernet(host)
    assert rivals(arrange(host, manager, files)) == expected
    image = arrange(bare_image(tmp_path / "image"), manager, files)
    assert rivals_in_image(image, f"netdev=ens1: {WANTED}") == expected


@pytest.mark.parametrize("manager", sorted(set(CASES) - {"udev"}))
def test_a_manager_that_does_not_start_is_no_rival(host, manager):
    add_ethernet(host)
    files = next(files for files, expected in CASES[manager] if expected)
    assert rivals(arrange(host, "udev", files)) == ""
    host.link(f"etc/systemd/system/multi-user.target.wants/{manager}.service", "usr/lib/systemd/system/removed.service")
    assert rivals(host) == ""


ON_A_HOST = [
    ("udev", {SYSTEMD + "a.link": unit("Driver=ice", "RxBufferSize=8192\nCombinedChannels=max")}, "~a.link:5=max"),
    ("udev", {SYSTEMD + "a.link": unit("Driver=!ice")}, ""),
    ("udev", {SYSTEMD + "a.link": unit("Path=pci-0000:70:*"), "run/udev/data/n7": "E:ID_PATH=pci-0000:70:00.0"},
     "~a.link:4=1500"),
    ("udev", {SYSTEMD + "a.link": unit("OriginalName=eth0"),
              "run/udev/data/n7": f"E:ID_NET_LINK_FILE=/{SYSTEMD}a.link"},
     "~a.link:4=1500"),
    ("netplan", {"etc/netplan/a.yaml": netplan("a: {match: {driver: [mlx5_core, ice]}, mtu: 1500}")}, "a.yaml:2=1500"),
    ("netplan", {"etc/netplan/a.yaml": netplan("a: {match: {driver: mlx5_core}, mtu: 1500}")}, ""),
    *(("netplan", {"etc/netplan/a.yaml": netplan(f"ens1: {{dhcp4: yes, {more}}}"),
                   "run/systemd/netif/leases/7": "ADDRESS=10.0.0.2\nMTU=1460"}, expected)
      for more, expected in [("", "7=1460"), ("mtu: 9000", ""), ("dhcp4-overrides: {use-mtu: false}", "")]),
    *(("systemd-networkd", {SYSTEMD + "a.network": unit(link="", more=f"[Network]\nDHCP=yes\n{more}"),
                            "run/systemd/netif/leases/7": "MTU=1460"}, expected)
      for more, expected in [("", ""), ("[DHCPv4]\nUseMTU=yes", "7=1460")]),
    *(("NetworkManager", {PROFILES + "a": profile, "run/NetworkManager/devices/7": "[dhcp4]\ndhcp4.interface_mtu=1460"},
       expected) for profile, expected in [(keyfile(mtu=0), "7=1460"), (keyfile(mtu=9000), ""),
                                           (keyfile(mtu=0, more="[ipv4]\nmethod=manual"), "")]),
    *(("networking", {INTERFACES: "auto ens1\niface ens1 inet dhcp", client: "",
                      "var/lib/dhcp/dhclient.ens1.leases":
                      f"lease {{\n  option interface-mtu 1400;\n}}\nlease {{\n  {last}\n}}"}, expected)
      for client, last, expected in [("sbin/dhclient", "option interface-mtu 1460;", "dhclient.ens1.leases=1460"),
                                     ("sbin/dhclient", "", ""), ("sbin/dhcpcd", "option interface-mtu 1460;", "")]),
    ("NetworkManager", {PROFILES + "a": keyfile("", more=f"mac-address={MAC}")}, "a:2=1500"),
    ("NetworkManager", {PROFILES + "a": keyfile("", more="mac-address=02:00:00:00:00:0B")}, ""),
    ("NetworkManager", {PROFILES + "a": keyfile("uuid=1"),
                        "run/NetworkManager/devices/8": "[device]\nconnection-uuid=1"}, ""),
    ("NetworkManager", {PROFILES + "a": keyfile("uuid=1", 9000), PROFILES + "b": keyfile("uuid=2"),
                        "var/lib/NetworkManager/timestamps": "[timestamps]\n1=100\n2=200"}, "b:2=1500"),
    ("NetworkManager", {PROFILES + "a": keyfile(), "run/udev/data/n7": "E:NM_UNMANAGED=1"}, ""),
]


@pytest.mark.parametrize("manager, files, expected", ON_A_HOST)
def test_what_only_a_host_tells(host, manager, files, expected):
    add_ethernet(host)
    assert rivals(arrange(host, manager, files)) == expected


@pytest.mark.parametrize("manager, files, expected", [
    ("netplan", {"etc/netplan/a.yaml": netplan("a: {match: {driver: mlx5_core}, mtu: 1500}")}, ""),
    ("systemd-networkd", {SYSTEMD + "a.network": unit("Driver=*ib_ipoib*")}, "a.network:4=1500"),
    ("NetworkManager", {PROFILES + "a": keyfile("", more="[match]\ndriver=mlx5_core", kind="infiniband")}, "a:2=1500")])
def test_systemd_goes_by_the_driver_that_ethtool_names(host, manager, files, expected):
    host.add_device("0000:70:00.0", 0x020700, "15b3:1021", driver="mlx5_core")
    host.fill(add_interface(host, "ibp9", "0000:70:00.0", type=32), ifindex=7, iflink=7)
    host.write("run/udev/data/n7", "E:ID_NET_DRIVER=mlx5_core[ib_ipoib]")
    assert rivals(arrange(host, manager, files), "netdev=ibp9", "{mtu: 4092}") == expected


def test_network_manager_ignores_an_open_file_and_a_deleted_profile(host):
    add_ethernet(host)
    arrange(host, "NetworkManager", {PROFILES + "a": keyfile("uuid=1")})
    assert rivals(host) == "a:2=1500"
    (host / PROFILES / "a").chmod(0o644)
    assert rivals(host) == ""
    (host / PROFILES / "a").chmod(0o600)
    os.symlink("/dev/null", host / PROFILES / "1.nmmeta")
    assert rivals(host) == ""


STACKS = [
    ("netplan", {"etc/netplan/a.yaml": "network:\n  bonds: {bond0: {mtu: 1400}}\n  vlans: {bond0.7: {mtu: 1300}}\n"
                                       "  ethernets: {ib0: {mtu: 2044}}\n  bridges: {br0: {mtu: 1200}}"}),
    ("NetworkManager", {PROFILES + "a": keyfile("interface-name=bond0", 1400, kind="bond"),
                        PROFILES + "b": keyfile("", 1300, "[vlan]\nparent=bond0\nid=7", "vlan"),
                        PROFILES + "c": keyfile("", 2044, kind="infiniband")}),
    ("systemd-networkd", {SYSTEMD + "a.netdev": "[NetDev]\nName=bond0\nKind=bond\nMTUBytes=1400",
                          SYSTEMD + "b.network": unit("Kind=vlan", "MTUBytes=1300"),
                          SYSTEMD + "c.network": unit("Type=infiniband", "MTUBytes=2044")}),
]


@pytest.mark.parametrize("manager, files", STACKS)
def test_each_kind_of_interface_has_its_own_rival(host, tmp_path, manager, files):
    bond = add_interface(host, "bond0", kind="bond", lower=[add_ethernet(host)])
    add_interface(host, "bond0.7", kind="vlan", lower=[bond])
    add_interface(host, "ib0", NIC0, type=32), add_ethernet(host, "ens2", "0000:71:00.0")
    arrange(host, manager, files)
    found = {name: rivals(host, f"netdev={name}", "{mtu: 1500}").partition("=")[2]
             for name in ("ens1", "ens2", "bond0", "bond0.7", "ib0")}
    assert found == {"ens1": "1400", "ens2": "", "bond0": "1400", "bond0.7": "1300", "ib0": "2044"}
    image = arrange(bare_image(tmp_path / "image"), manager, files)
    found = {selector: rivals_in_image(image, f"{selector}: {{mtu: 1500}}").partition("=")[2]
             for selector in ("nic", "netdev=ens*", "netdev=ib*")}
    assert found == {"nic": "2044", "netdev=ens*": "", "netdev=ib*": "2044"}


@pytest.mark.parametrize("kind, devtype, found", [("team", None, "1400"), ("bridge", "bridge", "")])
def test_a_team_gives_its_members_its_mtu_and_a_bridge_does_not(host, kind, devtype, found):
    member = add_ethernet(host)
    host.link(f"{member}/master", add_interface(host, "up0", kind=devtype, lower=[member]))
    arrange(host, "NetworkManager", {PROFILES + "a": keyfile("interface-name=up0", 1400, kind=kind)})
    assert rivals(host, "netdev=ens1", "{mtu: 1500}").partition("=")[2] == found
    assert rivals(host, "netdev=up0", "{mtu: 1500}").partition("=")[2] == "1400"


def test_an_image_is_judged_for_each_interface_that_its_files_name(tmp_path):
    image = arrange(bare_image(tmp_path / "image"), "netplan", {"etc/netplan/a.yaml": "network:\n  ethernets:\n"
                    "    eno1: {mtu: 1500}\n    ens1: {mtu: 9000}\n    ens2: {mtu: 1400}"})
    assert rivals_in_image(image, "netdev=ens*: {mtu: 9000}") == "a.yaml:5=1400"
    assert rivals_in_image(image, "nic: {mtu: 9000}, netdev=ens2: {mtu: 1400}") == "a.yaml:3=1500"
    assert rivals_in_image(image, "driver=ice: {mtu: 9000}") == "?a.yaml:3=1500 ?a.yaml:5=1400"


def in_netplan(definitions):
    return "netplan", {"etc/netplan/a.yaml": netplan(definitions)}


def in_ifupdown(name):
    return "networking", {INTERFACES: f"auto {name}\niface {name} inet static\n mtu 1420"}


JUMBO, IGB = "nic: {mtu: 9000}", "eno1: {match: {name: eno1, driver: igb}, mtu: 1500}"


@pytest.mark.parametrize("manager, files, devices, verdict", [
    (*in_netplan("ens1: {mtu: 9000}, ib0: {mtu: 4092}"), JUMBO + ", infiniband: {mtu: 4092}", "passes"),
    (*in_netplan("ens1: {mtu: 4092}"), JUMBO + ", infiniband: {mtu: 4092}", "fails"),
    (*in_netplan("ib0: {mtu: 2044}"), "infiniband: {mtu: 4092}", "fails"),
    (*in_netplan("ib0: {mtu: 4200}"), JUMBO + ", roce: {mtu: 4200}", "fails"),
    (*in_netplan("ens1: {mtu: 1500}"), "all: {mtu: 9000}", "fails"),
    (*in_netplan(IGB), JUMBO + ", driver=igb: {mtu: 1500}", "passes"),
    (*in_netplan(IGB), JUMBO + ", driver=ice: {mtu: 1500}", "fails"),
    *((*in_netplan("ens1: {mtu: 4200}"), f"{JUMBO}, {selector}: {{mtu: 4200}}", "warns")
      for selector in ("roce", "rdma", "rdma=mlx5_0", "driver=ice", "'8086:1593'", "'0000:70:00.0'")),
    (*in_netplan("a: {match: {name: 'en*'}, mtu: 1500}"), JUMBO + ", netdev=eno*: {mtu: 1500}", "warns"),
    (*in_netplan("a: {match: {name: 'en*'}, mtu: 1500}"), JUMBO + ", netdev=ib*: {mtu: 1500}", "fails"),
    (*in_netplan("a: {match: {driver: ice}, mtu: 9000}, z: {match: {name: 'en*'}, mtu: 1500}"),
     "netdev=ens1: {mtu: 9000}", "warns"),
    *(("NetworkManager", {PROFILES + "a": keyfile(more="[ethtool]\nring-rx=8192")},
       f"netdev=ens1: {{rings: {{rx: {size}}}}}", verdict) for size, verdict in [("max", "warns"), (4096, "fails")]),
    (*in_ifupdown("wg0"), JUMBO, "warns"),
    (*in_ifupdown("wg0"), "netdev=wg0: {mtu: 9000}", "fails"),
    (*in_ifupdown("em1"), JUMBO, "fails"),
    (*in_netplan("rail0: {mtu: 1500}"), JUMBO, "fails")])
def test_an_image_fails_only_for_what_is_known(tmp_path, manager, files, devices, verdict):
    image = arrange(bare_image(tmp_path / "image"), manager, files)
    tune(image, "enable", f"devices: {{{devices}}}", flag="--image", code=None)
    result = tune(image, "verify", flag="--image", code=int(verdict == "fails"))
    assert len(result.items(status="drift")) == (verdict == "fails")
    assert verdict == "fails" or bool(warnings(result)) == (verdict == "warns")


@pytest.mark.parametrize("site, code, told", [("{mtu: 9000}", 0, ""), ("{dhcp4: true}", 1, ""),
                                              ("{mtu: *none}", 4, "/etc/netplan/90-site.yaml:2: no anchor")])
def test_whether_an_image_passes(tmp_path, site, code, told):
    image = arrange(bare_image(tmp_path / "image"), "netplan", {
        "etc/netplan/50-cloud-init.yaml": netplan("ens1: {mtu: 1500}"),
        "etc/netplan/90-site.yaml": netplan(f"ens1: {site}")})
    tune(image, "enable", "devices: {nic: {mtu: 9000}}", flag="--image", code=None)
    result = tune(image, "verify", flag="--image", code=code)
    assert told in warnings(result) if told else not warnings(result)


def test_a_line_of_tuneds_that_cannot_be_worked_out_counts(host):
    add_ethernet(host)
    arrange(host, "tuned", tuned("ring=rx ${f:exec:x}"))
    told = tune(host, "plan", f"devices: {{netdev=ens1: {WANTED}}}").json["warnings"]
    assert len(told) == 1 and "rings.rx: tuned.service (ring=rx ${f:exec:x}) may set it" in told[0]


def test_a_reboot_is_asked_for_only_where_it_would_last(tmp_path):
    node = Node(tmp_path / "node")
    for number in 1, 2, 3:
        add_ethernet(node.host, f"ens{number}", f"0000:7{number}:00.0", up=True)
    arrange(node.host, "NetworkManager", {PROFILES + "a": keyfile(more="[ethtool]\nchannels-combined=4"),
                                          SYSTEMD + "a.link": unit("OriginalName=ens2", "CombinedChannels=4")})
    node.edit("devices: {netdev=ens*: {channels: {combined: 32}}}")
    items = {item["target"]: item for item in node.do("verify", code=1).items()}
    assert {name: item["status"] for name, item in items.items()} == \
        {"ens1": "drift", "ens2": "pending", "ens3": "pending"}
    assert f"/{PROFILES}a:4 sets its own again" in items["ens1"]["message"]


def test_a_manager_is_named_before_and_after_it_has_undone_the_boots_write(tmp_path):
    node = Node(tmp_path / "node", "devices: {netdev=ens1: {mtu: 9000}}")
    mtu = add_ethernet(node.host, up=True) + "/mtu"
    arrange(node.host, *in_netplan("ens1: {mtu: 1500}"))
    for option in "--early", "--nics", "--from-unit":
        node.do("apply", option)
    assert node.host.read(mtu) == "9000"
    assert "a.yaml:2 sets it to 1500; it does so whenever the interface is configured" in warnings(node.do("verify"))
    node.host.write(mtu, 1500)
    assert "a.yaml:2 sets its own again" in node.do("verify", code=1).item(status="drift")["message"]
