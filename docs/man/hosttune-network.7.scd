hosttune-network(7)

# NAME

hosttune-network - how hosttune sets and checks NICs and their interrupts

# DESCRIPTION

The keys under *devices* in a profile set a NIC's MTU, rings, channels, coalescing, flow control, offloads, QoS and
interrupts, and check its ports; *hosttune-profile*(5) lists them. hosttune asks the driver through the ethtool
ioctl, and runs no program. *max* is the device's own limit, and a value above it fails before any write.

A value that the driver rounds is ok, with a note, once hosttune has written it and seen that happen in this boot.
What a write changes besides, such as a bond's members or an offload that depends on another, is restored with it.
An interface is remembered by its device and port, so revert finds it after a rename.

No MTU is put back where it no longer fits. A VLAN or a bridge comes down with the interface below it, and a port
that has joined a bond stays at the bond's; revert says so, and owes nothing more. A new member goes back with its
bond.

An interface that appears takes the sysctls under *conf.default* and *neigh.default*. When one of those is restored,
so is each such interface that still has hosttune's value. One that has another value, or was there before, keeps
its own.

A value below the driver's minimum fails. Channels are written one kind at a time, so bnxt cannot be moved between
*combined* and *rx* with *tx*. IP over InfiniBand holds no more than its partition's MTU, whatever *max* is.

# WHICH INTERFACES A SELECTOR MATCHES

An interface of a PCI NIC
	Matched by any selector.

An interface of a NIC on another bus, such as Hyper-V's netvsc, Xen, virtio-mmio or USB
	Matched by *all*, *nic*, *driver=* and *netdev=*.

An interface that is a USB gadget's (*cdc\_\**, *rndis\_host*), as a BMC's link to its host is
	Matched by *driver=*, and *netdev=* with its name.

An interface that is a bond, a VLAN or an InfiniBand partition
	Matched by *netdev=*.

An interface of any other kind, such as a bridge, a team or a representor
	Matched by *netdev=* with its name, and no glob.

What *netdev=* or *rdma=* names with no glob must be there. If it is not, that is drift, and *hosttune.service*
waits 30 s for it and then fails. For one that only some hosts have, or that something makes after the boot, write
*mtu: {value: 9000, required: false}* or a glob; a refresh sets it when it appears, if it is still down. A missing
name is skipped while a NIC has lent its interface to a pod, since it may be that one.

A port's MTU is drift, "not in effect", if the interface that carries its traffic has another. The item names that
interface and the line to add. An interface that the profile gives an MTU of its own, even a lower one, never
counts.

A bond, a team or netvsc above the port
	It counts while it is up.

VLANs, partitions or a bridge above the port
	They count if they have IP addresses, none has the port's MTU, and the port has no address, virtual function or other
	user.

# DISRUPTIVE WRITES

A write is _disruptive_ if it may take a link, a device or a CPU away, move RoCE off its lossless priority, or lose
something that revert cannot bring back. That goes by the file, whichever key or link leads to it.

A change of the MTU, the rings, the channels, flow control or a receive offload; *carrier*, *proto\_down* or *mode*;
a bond's or a bridge's options
	Disruptive unless the interface is down or has not had a link yet, and has no virtual functions. For a bond, that
	goes for its members too.

A change of GRO, or adaptive coalescing
	Disruptive as for the MTU, but only with hardware GRO, or on mlx5 before Linux 6.10.

A change of PFC, the trust mode, a DSCP's priority or ETS; ECN to off
	Disruptive as for the MTU, but mlx5 keeps its link for ETS.

A change of *traffic\_class*
	Disruptive unless the RDMA port is down.

A change of *roce\_tos*
	Disruptive as for the MTU, if that may leave a priority with PFC for one without. A DSCP without an entry may have
	any priority.

A change of an interface's *flags*
	Disruptive if it is up.

A change of *forwarding* or *ip\_forward*
	Disruptive if that turns off a NIC's LRO or, for IPv6, while any route is from a router advertisement on an
	interface without *accept\_ra* 2.

A change of *disable\_ipv6*
	Disruptive if it drops an address or a route.

A change of a CPU's, a memory block's or a device's *online*, *state*, *enable* or *authorized*; a slot's *power*;
*smt/control*
	Disruptive unless it turns that on.

A change of the MTU to less than 1280; *sriov\_numvfs* or *mlx5\_num\_vfs*; a GPU's partitions; a cgroup's CPUs or
its freezer; *mpls.platform\_labels*; *shm\_rmid\_forced* to 1
	Always disruptive.

hosttune makes such a write, be it for an apply, a revert or a prune, only with *--disruptive*, or in the units'
first runs while the system starts, unless the root file system is on the network. A refresh or a trial never does.
Files that only act, such as a device's *remove*, *reset* and *unbind*, or *+eth0* for a bond's *slaves*, are
refused.

A write that is withheld is *pending* if the next boot will see to it. If not, it is *drift*, and the command exits
1. The next boot is not counted on if hosttune is not enabled with that setting, if a network manager sets another
value, or if the write has failed in this boot. Nor is it if this boot has had the setting already, so no item asks
for a second reboot. The message then says when hosttune set the value, if it did. Run *apply --disruptive*, and
look for what has changed it.

# BESIDE A NETWORK MANAGER

Plan and verify name whatever else gives an interface another MTU, or other rings, channels, coalescing, flow
control or offloads. hosttune sets them after udev at boot, so a *.link* file draws only a warning. Each of the
others sets its value again whenever it configures the interface. A boot writes the profile's value after the
manager's, but that does not last. So verify warns even while the value is right, a withheld write is *drift* and
not *pending*, and *verify --image* fails. Take the value out of the manager's file, or make it agree.

udev and systemd-networkd
	The first *.link* and the first *.network* file that match, with their drop-ins; *.netdev* files.

netplan
	Its files in _/lib_, _/etc_ and _/run_, merged by ID, as what they become for udev and the renderer. Its offloads
	become a *.link* file.

NetworkManager
	The profile that it would pick at boot for an interface that it manages, be that a keyfile, netplan's or RHEL's
	ifcfg; the default MTU in *NetworkManager.conf* and *conf.d*.

ifupdown
	For *auto* and *allow-hotplug* interfaces: *mtu*, the options of ethtool's hook, and plain calls of *ip link set*
	and *ethtool* in *pre-up*, *up* and *post-up*.

wicked, and RHEL's *network.service*
	*MTU*, and *ETHTOOL\_OPTIONS* or *ETHTOOL\_OPTS*, in ifcfg files.

DHCP
	The MTU in the current lease of networkd, NetworkManager or ifupdown's dhclient, if they use it. netplan does unless
	*use-mtu* is false. dhcpcd gives it only to routes.

TuneD
	*[net]* in its active profile.

A manager counts only if it is running or starts at boot. The MTU that it gives a bond, a team or netvsc is a rival
of the present members'. Most of these files only root can read, so others may see no rival. Dispatcher scripts,
udev's *RUN* rules and NetworkManager's *[dcb]* are not read.

An image has no interfaces and no leases, so it is judged on the interfaces that its files name: for *all*, *nic*,
*netdev=* and *driver=*, and on InfiniBand for *infiniband* and *rdma* too. What the files cannot tell draws only a
warning: whether a file is for the interface, as with *Host=*; whether an earlier file hides a catch-all one;
whether a stronger selector takes the interface; whether a name such as *wg0* is a NIC's; and whether a number is
the device's *max*.

# AT BOOT

A boot sets the NICs before *network-online.target*, and so before network mounts and sshd. That goes for every key
of a NIC, and for the disruptive files of an interface under *sysfs* and *sysctl*.

*hosttune-early.service*
	Waits for udev, rdma-core's modules and *openibd*, for at most a minute. Sets the NICs that are there, while their
	links are still down.

*hosttune-nics.service*
	Waits for *openibd*, the network manager's *wait-online* unit, and for at most a minute cloud-init's network stage;
	then 30 s for a required interface. Sets bonds, VLANs, partitions, and whatever has been reset. It gives the links
	and their addresses 30 s to return.

*hosttune.service*
	Waits for those two. Sets the IRQs and the rest. It takes no link down, even if the second unit has timed out, and
	reports as drift what would need that.

A profile that sets no NIC waits for none of this. With one that does, sshd and logins wait for the *wait-online*
unit, so mark a port that may have no cable as optional in the network manager. If a unit of yours makes or resets
an interface, give it *Before=hosttune-nics.service*. Where no *wait-online* unit is enabled, name a bond or a VLAN
with no glob, so that it is waited for. What cloud-init itself mounts in its network stage comes before the second
unit. The profile's *modules* are loaded after both, so name a NIC's driver in *modules-load.d* if udev does not
load it.

A *bootcmd* that starts a unit which is ordered after *hosttune.service*, such as containerd, holds the boot up for
that minute, so give it *systemctl --no-block*. If cloud-init's network stage lasts longer, it may lose a link for a
moment.

With the root file system on the network, the first unit sets only the NICs that are still down, and the second does
not run. A write that would take a link down is then drift.

# LOSSLESS ROCE

- The trust mode is the table of DSCPs. A NIC goes by DSCP while the table has an entry. So the first entry turns the
  trust mode to *dscp*, and *pcp* removes all entries. *trust: dscp* with no entry writes the usual 64, as mlnx\_qos
  does.
- A link has PFC or pause. A profile that turns both on for one interface is refused, and neither an apply nor a
  revert turns pause on beside live PFC. mlx5 turns pause off by itself for PFC, and a revert turns it on again.
- ETS goes by priority, whichever classes another tool has sorted those into. Priorities that are not named go with 0,
  which gets what is left of 100 and must get something. A NIC whose firmware shares the link out shows *vendor*.
- Another owner is left alone. While the NIC's firmware has DCB, or lldpad is running or enabled, nothing is written,
  and the item says who owns it. *mlnx\_qos --dcbx os* takes DCB from a ConnectX's firmware.

Three drivers have limits of their own.

mlx5
	It gives a DSCP whose entry is removed priority 0, whatever its firmware had before the entry, and a revert cannot
	undo that. It shows only if the NIC later goes by DSCP without an entry for that one.

bnxt
	It needs ETS for PFC, so without *ets* the lossless priorities and 0 get equal shares. It takes *trust: dscp* only
	with an entry. RoCE's priority must be the first in *ets* after 0. Until something has set them it shows no PFC and
	no ETS, so that is what a revert leaves. While the firmware has DCB it does not tell what is in effect, so nothing
	passes. Broadcom's own packages set DCB whenever their driver loads.

ice
	While it goes by DSCP, it chooses each priority's class itself, so an *ets* that skips a priority fails.

# INTERRUPTS

*irq\_affinity: local* leaves a vector that is on any of the device's CPUs, unless that CPU is crowded. A vector
counts where it is delivered, so a wide mask goes by *effective\_affinity\_list*. A CPU is crowded if it has more
than eight of one device's vectors, and at least four times an even share. With four CPUs or fewer, the limit is
halfway from one share to all.

So of 64 vectors, one CPU may have 8 if there are 48 local CPUs, 31 if there are eight, and 48 if there are two.

Apply leaves a crowded CPU one share, and gives each of the other vectors the emptiest local CPU. On a device with
more than eight vectors, it does the same for those that are not local. A CPU list is taken as meant, and is never
drift for this.

## irqbalance

Where irqbalance runs, each movable IRQ of *irq\_affinity* gets a second item: that irqbalance leaves it alone.
Apply adds it to the running daemon's list of bans, through its socket in _/run/irqbalance_, and keeps the bans that
are there. Revert takes only its own out again, and so does any apply once a number is no longer that device's.
irqbalance's configuration is never edited. An IRQ that its own *--banmod* or *--policyscript* bans passes as it is.
irqbalance does not list those bans, so hosttune infers one from an IRQ that irqbalance has not placed. An IRQ that
appeared since irqbalance last balanced can therefore pass too, until the next refresh bans it.

irqbalance before 1.9.5 reads at most 500 bytes of that list, about 120 IRQs. For those that do not fit, hosttune
makes _/proc/irq/N/smp\_affinity_ read-only instead, also in irqbalance's own mount of _/proc_ if it has one. That
stops an irqbalance that has dropped root's capabilities, as Debian's has. Since 1.9.3 irqbalance gives such an IRQ
up, and may log that it "is now unmanaged". So when hosttune makes the file writable again, it sends irqbalance
SIGHUP, which has it place every IRQ that is not banned anew. With an irqbalance that keeps those capabilities, the
items fail. An irqbalance without that socket is not noticed, nor is any under *--root*.

# CHECKS OF PORTS

The built-in *rdma-health* judges each port as follows.

A port that has had no link in this boot
	Drift if most of its twins have one, and otherwise skipped as a spare; *port\_state: active* makes that drift.

A port that is lent to a pod's network namespace, or has come back from one with its interface down
	Skipped, unless it is active.

A port that has a link but is not active, was up and is down now, or answers with an error
	Drift.

A port that was up, and whose interface has been set down
	A warning, if it is beside no GPU, another port is active, and most of its twins are not.

A port that is a virtual function's, and is not active
	Skipped.

A port that runs slower than most of its twins
	Drift; slower than only some, a warning. *rate\_gbps: {min: 400}* needs no twin.

A port that has lost its link before, or counts errors
	A warning; *port\_errors* takes a ceiling.

A port that shows no error counters, as a virtual function may
	Skipped by *port\_errors*; *--strict* makes that drift.

A port that is a whole InfiniBand adapter's, and does not answer for one of its counters
	A warning; *unknown* where *port\_errors* has a ceiling.

A bond, a VLAN or a partition that *netdev=* matches is checked as a port. A bond is active while any member is, so
check the members too. A VLAN or a partition has no error counters of its own. A bond or a VLAN counts only the
losses of its own carrier, and those include the ones that *--disruptive* has caused.

Half of the rails dead since the boot look like a host with fewer cables, and draw only a warning, so declare
*port\_state: active* where every port is wired. A loan is known to have been one only if root's check ran
meanwhile. A Broadcom or Intel NIC counts as *rdma* only once its RDMA driver has it, but is drift if most of its
twins have one. The chip that manages an HGX B200's NVSwitches is no adapter: *rdma* does not match it. Without root
it is known only by having four functions.

## Lost links

An Ethernet port's losses count from when its driver was loaded. Those that hosttune's own writes caused are left
out. The kernel's *carrier\_up\_count* also rises when a driver only restarts, so where the adapter counts its
physical link too, a loss must be in both counts.

mlx5
	In *ethtool -S* the adapter's count is *link\_down\_events\_phy*; a virtual function has none. It has had a link if
	it has received a packet, or is known to have lost a link.

mlx4
	The adapter has no count. It has had a link if it has received a packet.

bnxt
	In *ethtool -S* the adapter's count is *link\_down\_events*, while it has a link. It has had a link if it has had a
	carrier.

Other drivers
	The adapter has no count, so another program's *ethtool -G* counts as a loss. It has had a link if
	it has had a carrier.

The adapter's count can outlast a reload or a warm reboot. Root's first check, or hosttune's first write, notes
where it stands. Until then one loss is forgiven on mlx5, and always on mlx4, since both count one when they are
opened. *ip link set down*, and another program's change of PFC, do count if they take the physical link down.

## Rates

A RoCE port's rate is its interface's speed, since the RDMA port's own *rate* stops at 100 Gb/s on older kernels. A
bond's member is judged by its own speed, and a virtual function by what its interface shows. While a pod has the
interface, the RDMA port's rate is taken, unless it is 100 from another driver than mlx5.

## EFA

EFA always calls itself active, and older drivers say 100 Gb/s whatever the speed. *port\_errors* counts
*impaired\_remote\_conn\_events*: connections that the adapter has slowed down. *retrans\_timeout\_events* and
*unresponsive\_remote\_events* are shown beside it and not counted, since a peer that dies raises them too. All
three need Nitro v4 and Amazon's driver 2.17, or later; without them *port\_errors* is skipped. Failed work requests
are not counted.

# SEE ALSO

*hosttune*(8), *hosttune-profile*(5), *hosttune-checks*(7), *ethtool*(8), *dcb*(8)
