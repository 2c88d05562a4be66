"""Network interfaces and RDMA ports on a generated host. A file named ethtool stands for each driver."""

DRIVER = """firmware 28.39.1002 (MT_0000000838)
mtu 68 9978
rings.rx 1024 8192
rings.tx 1024 8192
rings.rx_mini 0 0
channels.combined 8 63
coalesce.adaptive_rx 1 1
coalesce.rx_usecs 8 4294967295
pause.autoneg 0 1
pause.rx 1 1
offloads.rx-gro 1 1
offloads.rx-lro 0 1
offloads.rx-checksum 1 1
offloads.highdma 1 0
offloads.tx-tcp-segmentation 1 1
offloads.tx-tcp6-segmentation 1 1
offloads.tx-tcp-mangleid-segmentation 0 1
offloads.tx-tcp-ecn-segmentation 0 0"""
UP, DOWN = "0x1003", "0x1002"


def add_interface(host, name, address=None, kind=None, lower=(), up=False, **files):
    """Returns its folder. Without an address it is virtual."""
    path = f"{host.paths[address] if address else 'sys/devices/virtual'}/net/{name}"
    index = len(list((host / "sys/class/net").glob("*"))) + 2
    host.fill(path, **dict(mtu=1500, ifindex=index, iflink=index, dev_port=0, flags=UP if up else DOWN, carrier=int(up),
                           carrier_up_count=int(up), speed=100000, address=f"02:00:00:00:00:{index:02x}",
                           uevent=f"DEVTYPE={kind}\nINTERFACE={name}" if kind else f"INTERFACE={name}",
                           ethtool=DRIVER if address else "mtu 68 65535") | files)
    host.link(f"sys/class/net/{name}", path)
    if address:
        host.link(f"{path}/device", host.paths[address])
    for below in lower:
        host.link(f"{path}/lower_{below.rsplit('/', 1)[1]}", below)
        host.link(f"{below}/upper_{name}", path)
    return path


def add_port(host, address, name, layer="InfiniBand", **files):
    """Returns its folder."""
    path = f"{host.paths[address]}/infiniband/{name}/ports/1"
    host.fill(path, **dict(state="4: ACTIVE", phys_state="5: LinkUp", rate="400 Gb/sec (4X NDR)",
                           link_layer=layer) | files)
    host.fill(f"{path}/counters", symbol_error=0, link_downed=0)
    host.link(f"sys/class/infiniband/{name}", f"{host.paths[address]}/infiniband/{name}")
    if layer == "Ethernet":
        host.write(tos_file(name), 0)
    return path


def tos_file(name):
    return f"sys/kernel/config/rdma_cm/{name}/ports/1/default_roce_tos"


def driver_values(host, path):
    return {words[0]: int(words[1]) for words in map(str.split, host.read(f"{path}/ethtool").splitlines())
            if "." in words[0]}


def set_driver(host, path, name, value):
    lines = [line.split() for line in host.read(f"{path}/ethtool").splitlines()]
    host.write(f"{path}/ethtool", "\n".join(" ".join([name, str(value), *words[2:]] if words[0] == name else words)
                                            for words in lines))


# As mlx5 starts: the host is in charge, each priority has a class, and the firmware shares the link out.
DCB = dict(mode=[13], pfc=[0], classes=[8], prio_tc=[1, 0, 2, 3, 4, 5, 6, 7], tc_tsa=[255] * 8, tc_bw=[0] * 8,
           dscp=[0] * 64)


def dcb_values(host, path):
    return {words[0]: list(map(int, words[1:])) for words in map(str.split, host.read(f"{path}/dcb").splitlines())}


def set_dcb(host, path, **values):
    """A value of None leaves that line out."""
    known = dcb_values(host, path) if (host / f"{path}/dcb").exists() else DCB
    host.write(f"{path}/dcb", "\n".join(" ".join(map(str, [name, *numbers]))
                                        for name, numbers in (known | values).items() if numbers))


def dscp_table(entries):
    return [1 << entries[dscp] if dscp in entries else 0 for dscp in range(64)]


def add_qos(host, path, port):
    """Gives an interface and its RDMA port what NVIDIA's own driver has. Returns the file of the traffic class."""
    set_dcb(host, path)
    for point in "np", "rp":
        host.fill(f"{path}/ecn/roce_{point}/enable", **{str(priority): 0 for priority in range(8)})
    traffic_class = port.replace("/ports/", "/tc/") + "/traffic_class"
    host.write(traffic_class, -1)
    return traffic_class
