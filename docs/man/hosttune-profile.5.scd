hosttune-profile(5)

# NAME

hosttune-profile - what a host should look like, for hosttune

# SYNOPSIS

```
version: 1
description: 8 x H100 training node
include: [gpu-node]

memory:
  max_map_count: {min: 1048576}
devices:
  rdma:
    irq_affinity: spread

overrides:
  - when: {virtual: true}
    devices:
      gpu: {aspm: null}
```

# DESCRIPTION

A profile is one YAML document, in UTF-8 or in UTF-16 with a byte order mark. Anchors, aliases and
*<<* work. Unknown keys, duplicate keys and settings that cannot hold together are errors. A profile
is refused past 1 MiB, 1024 files, 32 levels of nesting or includes, or 100,000 nodes once aliases
are expanded (32 bytes of aliased text count as one more). *version* is optional; a higher one than 1 is refused.
The configured profile is refused too if it has no setting, or an empty file outside _profile.d_, since it may have been
caught while it was being saved.

The top-level key *refresh* says what *hosttune-refresh.service* does. The value in the generation
that is in force counts, so an edit cannot unpin itself.

*pinned*
	The default. Apply *@current*. An edit waits for *hosttune apply* or the next boot.

*follow*
	Likewise, until the files have new settings. Then apply them whole, as *hosttune apply* would, boot arguments
	included. If they are invalid, apply *@current* and fail.

*off*
	Do nothing.

# VALUES

A scalar is exact. A mapping takes one of

*value*
	Exact.

*min*, *max*
	Either or both. A value outside is moved to the nearer bound. For a value of several numbers, a
	shorter bound covers the leading ones.

*one_of*
	Any of up to 1024 passes. Apply writes the first that the host takes.

and beside it any of

*required*
	Whether it is drift if the thing is absent. Hardware that a host lacks is skipped by default.
	What the profile names outright (a sysctl key, a sysfs path, a module, a unit, a PCI address, an
	interface, an RDMA device, a huge page size) is required by default, since its absence is probably a typo.

*enforce: false*
	Check, but never write.

*severity: warn*
	Report, but leave the exit status alone.

A *sysctl* or *sysfs* key also takes *{exclude: true}* by itself. It asks for nothing, and no glob
covers that key. The kernel may still copy *all* or *default* to an excluded interface; hosttune warns of that.

The key decides the type, never YAML's guess, so quotes make no difference. *off*, *no*, *false*,
*0* and *disabled* are one boolean. Such words and a setting's choices take any letter case. Numbers
are decimal unless they start with 0x. Sizes take K, M, G or T, with or without B or iB, all powers
of 1024; a bare number is refused, since PAM would mean KiB and systemd bytes. *unlimited*,
*infinity* and *-1* are one limit.

# MERGING

*include* takes names, or paths relative to the file. The order is the includes, then the file's own
keys, then its matching overrides, which may include too, and have overrides of their own. Mappings merge by key down to a setting,
whose value is replaced whole. *null* or *~* drops an inherited setting or section; a setting left
blank is an error. An installed profile that includes its own name gets the built-in one. The
lists of *cmdline* and *boot* add to inherited ones; under *boot*, an entry that contradicts an inherited
one takes its place.

# CONDITIONS

Each of the *overrides* has a *when*, whose tests must all pass. A list means any of its values. *cpus*,
*memory* and *kernel* also take *{min:* _A_, *max:* _B_*}*.

*arch*
	As *uname -m* prints it.

*page_size*
	4K, 16K or 64K.

*virtual*
	true or false.

*cpu_vendor*
	intel, amd, arm (which Grace reports), nvidia, ampere and others.

*hostname*, *product*
	Globs, in any letter case. The product is DMI's product name.

*hosts*
	Names and Slurm's ranges, as in "gpu[001-400],login1". The host's domain may be left out.

*cpus*
	How many are online.

*memory*
	MemTotal, which is a little less than is installed. So an exact size also matches up to 6% less.

*kernel*
	A version, such as 6.8 for any 6.8.x, or a glob on the release. In an image, its only kernel's.

*os*
	The ID in os-release, perhaps with the version: ubuntu, ubuntu-22.04, rhel-9.

*device*
	A selector that matches some device or network interface.

*not*
	One test that must fail: *when: {device: gpu, not: {device: roce}}* is for a host with a GPU and no RoCE.
	Under *require* it takes several, and rules out each.

Conditions are evaluated once, before any write. A setting under one that cannot be decided, with or
without *not*, is unknown and never written, and its message names the *--fact* to give.

# SELECTORS

The keys under *devices*, from least to most specific. For one device and setting the more specific
wins, then the later.

. *all*
. *gpu* (not a BMC's display, an audio function or an NVSwitch), *nic*, *nvme*, *nvswitch*
. *rdma*: InfiniBand and ConnectX adapters, and any other NIC that has an RDMA device
. *roce*, *infiniband*: by each port's link layer. EFA and iWARP are neither
. *driver=*_NAME_, *netdev=*_GLOB_, *rdma=*_GLOB_ as in *rdma=mlx5\_\**, or vendor and device as in *10de:2330*
. an address, as in *0000:17:00.0*

*roce* and *infiniband* know an adapter before its RDMA driver has loaded, so prefer them to *rdma=*
for what must be set at boot. That goes for any ConnectX, and for a Broadcom or Intel NIC that offers
RoCE to a driver which is not blacklisted. *roce* and *rdma=* also match each member of a bond that
has one RDMA device for all, and the NIC below Soft-RoCE.

For the settings of interfaces, *all*, *nic*, *driver=* and *netdev=* also match NICs on other buses
than PCI. A BMC's USB link takes its driver or its name. Only *netdev=* matches bonds, VLANs and
partitions; with a name and no glob, it matches any interface.

GPUs are numbered from 0 in address order, as nvidia-smi does.

# LIMITS

A limit is judged by the line that wins among all of PAM's or systemd's files, then by what systemd
has loaded, then by the service's running process. A drop-in is written only where the limit is not
already right. A later file that overrides it is drift, and so is a user's or group's own line in
PAM's files; hosttune names these and leaves them. With *min* or *max*, the soft and hard limits
each move only as far as they must.

Logins are judged as pam_limits works, for sshd and for login. These are drift too, with the file
named: a service that does not use pam_limits, or gives it another file with *conf=*; a "_DOMAIN_ -"
line, which exempts those users; and an sshd without *UsePAM yes*. Files in _/usr/etc_ count. A "\*"
line covers root, except on Debian and its derivatives, or where there is no os-release to tell.

No limit on open files can be above *fs.nr_open*, so one that is counts as drift, and neither is
written past the other. One profile can raise both; enable it, since the limit outlives a boot and
the sysctl does not. For PAM, *unlimited* is written as that number, which PAM 1.4 needs; but as the
word where the number is above the kernel's default and PAM understands the word.

# PROCESSES

The checks under *process*, and *memory.shm_size*, describe the caller; or the processes that *--pid*, *--job* or
*--container* names; or, under doctor, each job that has a GPU. A _rank_ is a process that the driver lists on a GPU, with its
threads and children. A job has one item for each setting, or one for each thing that is wrong.

# KERNEL FILES

These rules go by the file, so they hold for a typed setting, *sysctl* and *sysfs* alike.

Values compare by meaning: lists of ports or CPUs, masks, a number that reads back as a name, and
the leading numbers of a file that has more. A value that the kernel rounds to ticks, pages or a
power of two is ok, with a note; a *min* or *max* is never rounded. A write that reads back as
anything else fails, and the old value is put back.

A value that lasts until the next boot, or that stops any host from working (such as a
*vm.max_map_count* of 10), makes the profile invalid. Where only a glob leads to it, its item fails.

A write fails, with nothing changed, if it would hurt what is running now. Revert is held to this
too, and keeps the original for a later try. That covers:

- huge pages, *vm.min_free_kbytes* and *vm.watermark_scale_factor* beyond the available memory, less
  a margin of 2% or 128 MiB, whichever is more, on the host and on each node;
- a limit on mappings, files, tasks, tracked connections or a cgroup's memory below what is in use;
- strict overcommit with a limit below what is already promised.

That is not every way to do harm with a sysctl.

Revert also restores what a write resets, such as each interface's copy of a key under *conf.all*,
or a disk's *nr_requests* with its scheduler. What it cannot bring back, such as the addresses that
*disable_ipv6* drops, is named in the plan. An interface that has gone takes its originals with it.

A warning names the interfaces on which a key under *conf.all*, or *net.core.default_qdisc*, is not in
effect although the key holds.

# SETTINGS

; The settings are generated by `make generate`.
*cpu.governor*
	The cpufreq governor of every policy. With performance, the CPUs that feed the GPUs do not have to
	ramp up after each pause. Takes performance, powersave, schedutil, ondemand, conservative, userspace
	or another governor's name. Risk: With performance, idle CPUs draw more power.

*cpu.energy\_preference*
	The energy and performance preference (EPP) of every policy, with intel\_pstate or amd-pstate in
	active mode. It is written after the governor. Takes performance, balance\_performance,
	balance\_power, power or a number from 0 to 255. Risk: Under the performance governor the kernel
	takes only performance.

*cpu.boost*
	Whether the CPUs may run above their base frequency (turbo). Takes true or false. Risk: With turbo,
	speed varies with temperature and with how many cores are busy.

*cpu.max\_idle\_latency\_us*
	Idle states that take longer than this many microseconds to leave are disabled. Faster ones are not
	touched. As in TuneD, cstate.id:N or cstate.name:NAME stands for the latency of that state on the
	host's first CPU. Of several with | between them, the first that the host has counts, and the last
	may be a number. cstate.id\_no\_zero and cstate.name\_no\_zero pass over a state whose latency is 0.
	Takes a whole number, or idle states as in cstate.name:C1|cstate.id:1|3, also as min and max. Risk:
	Idle CPUs draw more power, and leave busy ones less room for turbo.

*memory.thp*
	Transparent huge pages: for all anonymous memory, only where a program asks with madvise(), or
	never. A page size whose own mode overrides it is drift. Takes always, madvise or never. Risk: With
	always, processes can use more memory. The kernel recomputes vm.min\_free\_kbytes when this changes.

*memory.thp\_defrag*
	Whether a page fault waits for the kernel to compact memory when no huge page is free. Takes always,
	defer, defer+madvise, madvise or never. Risk: With always, any page fault can stall.

*memory.numa\_balancing*
	Automatic NUMA balancing, which unmaps pages to learn who uses them and then moves them. Takes true
	or false. Risk: When it is off, a process that is not pinned may keep running far from its memory.

*memory.max\_map\_count*
	The most memory mappings that a process may have. Give it as {min: N}. Takes a whole number, also as
	min and max. Risk: An exact value lowers it on distributions that ship 1048576.

*memory.errors* (check only)
	This boot's errors in the host's own memory, for each DIMM, as the kernel's EDAC driver counts them.
	An uncorrected one is drift, and corrected ones are a warning. A host without such a driver is
	skipped. Where the firmware keeps the errors to itself, the kernel counts none. Takes auto.

*memory.hugepages.SIZE*
	How many huge pages of that size to reserve in all, shared evenly among the nodes that have CPUs and
	memory. Asking for more than the available memory, less a margin, fails without a write. Takes a
	whole number, also as min and max. Risk: Only programs that use hugetlbfs can use that memory. On a
	host that has been up for long, the kernel may find fewer.

*require.FACT* (check only)
	A fact about the host that must hold, such as its arch or kernel; the keys and values are those of
	an override's when. If it does not, that is drift; apply still writes the rest, so put what would do
	harm elsewhere under an override. Takes the values that an override's 'when' accepts for that fact,
	also as min and max.

*require.not.FACT* (check only)
	A fact about the host that must not hold, such as a kernel with a known fault. Takes the values that
	an override's 'when' accepts for that fact, also as min and max.

*devices.SELECTOR.count* (check only)
	How many PCI functions the selector matches. Takes a whole number, also as min and max.

*devices.SELECTOR.irq\_affinity*
	The CPUs that handle the device's interrupts. local: any that are beside the device, online and not
	isolated; an IRQ that is already among them is not rewritten, unless the device's vectors are
	crowded there. A CPU is crowded if it has more than eight of them, and either four times an even
	share or nearly all. Apply then spreads them. spread: one such CPU for each vector, evenly. A list
	is exact. Vectors that the kernel manages and shared legacy lines are skipped as immovable. A
	running irqbalance is told to leave the others alone. Takes local, spread or a CPU list such as
	0-7,16. Risk: A short list can overload those CPUs, or run out of interrupt vectors.

*devices.SELECTOR.aspm*
	PCIe link power saving, on every link from the device up to its root port. It is judged from each
	function's Link Control register, which only root can read. Apply uses the kernel's link/ files
	first, and clears the two bits itself only where they are still set. Takes off. Risk: Idle links
	draw more power. Kernel lockdown refuses the direct write.

*devices.SELECTOR.acs\_redirect*
	ACS redirection on the ports above the device, which sends GPUDirect traffic through the root
	complex. Only the RR, CR and EC bits change. It fails in a virtual machine, and above a device that
	is bound to vfio. auto only checks, and only the ports between a GPU and an RDMA adapter that share
	a switch. Takes auto or off. Risk: Devices below those ports can then reach each other past the
	IOMMU, while its groups still claim that they cannot. The kernel may turn it back on when it
	restores a port.

*devices.SELECTOR.max\_read\_request*
	The largest read, in bytes, that the device asks of memory at once (MRRS). Takes 128, 256, 512,
	1024, 2048 or 4096, also as min and max. Risk: The register is written directly, past any limit that
	the kernel keeps for the platform. A driver may set it again when it is reloaded.

*pcie.aspm\_policy*
	The kernel's ASPM policy for all links. performance turns ASPM off; default keeps the firmware's
	choice. Takes default, performance, powersave or powersupersave. Risk: It fails where the firmware
	keeps control of ASPM, as on many servers; devices.SELECTOR.aspm works there too.

*devices.SELECTOR.link\_width* (check only)
	The lanes of the device's own link. max is the lower maximum of its two ends, and covers the
	switches above. auto is that too, but a link below it is drift only if most of the device's twins
	have more, and otherwise a warning. In a VM and beside C2C, where the maximum tells little, both go
	by the twins alone. A GPU whose link has also slowed down, and that is not known to be busy, is
	taken to be idle and draws at most a warning, unless a twin idles wider. Takes auto, max or a number
	of lanes, also as min and max.

*devices.SELECTOR.link\_speed* (check only)
	The speed of the device's own link. max and auto are as for link\_width. A GPU's counts only while
	it is known to be busy; otherwise max draws a warning. Takes auto, max or a speed in GT/s (2.5, 5,
	8, 16, 32, 64), also as min and max.

*devices.SELECTOR.bound* (check only)
	Whether the device answers on the bus, and a driver has taken it. An NVIDIA GPU's driver must not be
	nouveau, and the GPU must not be lost, hang, or answer only with errors. Under the selector gpu, on
	bare metal, it also counts the GPUs of an HGX or Instinct board, and those beside each Grace CPU.
	Takes true or false.

*devices.SELECTOR.pcie\_errors* (check only)
	This boot's PCIe errors (AER) of the device and the ports above it. An uncorrected one is drift, but
	a refused request only a warning. Corrected ones are a warning under auto; a number is a ceiling on
	them. Where the firmware keeps the reports to itself, the kernel counts none. Takes auto or a whole
	number, also as min and max.

*devices.SELECTOR.neighbours* (check only)
	That a GPU does not lack the RDMA adapter that each of the others has on its PCIe switch, or beside
	its Grace CPU. Where only most have one, or in a VM or a container, that is a warning. Under the
	selector gpu, on bare metal, it also counts the NVSwitches of an A100, H100 or H200 board. Takes
	auto.

*devices.SELECTOR.drive\_health* (check only)
	An NVMe drive's own critical warning, which takes root to ask for. A drive that is read-only, short
	of spare blocks, degraded or without its power-loss protection is drift, as is one that is dead,
	hangs, or answers with an error. Its temperature is only a warning, and so is being degraded once
	its rated writes are used up. A drive that another driver has, that is being reset, or that keeps no
	such log is skipped. Takes auto.

*devices.SELECTOR.driver\_log* (check only)
	What amdgpu and mlx5 have logged of the device in this boot. A fatal error, a failed reset or
	recovery, and firmware that has stopped are drift, also if the device has left the bus. They become
	warnings once the driver has recovered the device or started it afresh; a GPU with too many bad
	pages stays drift after a reset. Devices of other drivers get no item. The log is read as for
	nvidia.xid. Takes auto.

*devices.SELECTOR.firmware* (check only)
	The version of the firmware that is running: a GPU's VBIOS, or that of a NIC or an NVMe drive. Only
	the parts that are given count, so 28.39 is any build of that release. Takes a version as the device
	spells it, also as min and max.

*devices.SELECTOR.mtu*
	The largest packet of each network interface, in bytes. With netdev=, bonds and VLANs count too. It
	is the same thing as the interface's mtu file under sysfs. It is drift if the interface that carries
	the traffic, such as a bond, has another. Takes max or a whole number, also as min and max. Risk:
	Every host and switch on the network must take packets of that size. Most drivers take the link down
	for some seconds, so on an interface that is up it waits for --disruptive or the next boot.

*devices.SELECTOR.rings.RING*
	How many descriptors a NIC's rings have, as in ethtool -G: rx, tx, rx\_mini or rx\_jumbo. A size
	that the driver rounds is ok once hosttune has seen it do so. Takes max or a whole number, also as
	min and max. Risk: Most drivers take the link down for some seconds, so on an interface that is up
	it waits for --disruptive or the next boot.

*devices.SELECTOR.channels.KIND*
	How many queues a NIC has, as in ethtool -L: combined, rx, tx or other. Its interrupts are placed
	afterwards. Takes max or a whole number, also as min and max. Risk: Most drivers take the link down
	for some seconds, so on an interface that is up it waits for --disruptive or the next boot.

*devices.SELECTOR.coalesce.PARAMETER*
	How long a NIC gathers packets for one interrupt, as in ethtool -C: adaptive\_rx, adaptive\_tx,
	rx\_usecs, rx\_frames, tx\_usecs, tx\_frames and the rarer ones. Takes a number; for adaptive\_rx
	and adaptive\_tx, true or false, also as min and max. Risk: Less delay means more interrupts.

*devices.SELECTOR.pause.DIRECTION*
	Ethernet's flow control, as in ethtool -A: rx, tx or autoneg. Takes true or false. Risk: It must
	agree with the switch, and is not turned on beside qos.pfc. Most drivers take the link down for some
	seconds, so on an interface that is up it waits for --disruptive or the next boot.

*devices.SELECTOR.offloads.OFFLOAD*
	An offload, as in ethtool -K, by its short name (gro, lro, tso) or by any that ethtool -k prints.
	Revert also restores the offloads that the driver changed along with it. Takes true or false. Risk:
	Most drivers take the link down to change how they receive, so on an interface that is up those
	offloads wait for --disruptive or the next boot.

*devices.SELECTOR.qos.trust*
	What gives a packet its priority: the DSCP in its IP header, or the PCP in its VLAN tag. A NIC goes
	by DSCP while it has any entry under qos.dscp. So pcp removes them all, and dscp alone gives each
	DSCP the usual priority, an eighth of its number. Takes dscp or pcp. Risk: The switches must agree.
	It moves the traffic of running jobs to another priority, so on a link that is in use it waits for
	\--disruptive or the next boot.

*devices.SELECTOR.qos.dscp.DSCP*
	The priority of the packets with that DSCP, as in dcb app. Other DSCPs keep theirs. Takes none or a
	whole number, also as min and max. Risk: The switches must agree. It moves the traffic of running
	jobs to another priority, so on a link that is in use it waits for --disruptive or the next boot.
	mlx5 gives a DSCP whose entry is removed priority 0, whatever it had before the entry.

*devices.SELECTOR.qos.pfc*
	The priorities that priority flow control makes lossless, as in dcb pfc. It is off for the others.
	It excludes pause, which mlx5 turns off for it and a revert turns on again. bnxt needs ETS for it,
	so without qos.ets the lossless priorities and 0 get equal shares. Takes a list of priorities from 0
	to 7, such as [3], or [] for none. Risk: The switches must agree. Most drivers take the link down
	for some seconds, so on an interface that is up it waits for --disruptive or the next boot.

*devices.SELECTOR.qos.ets*
	The per cent of a busy link that each priority is sure to get, as in dcb ets. A strict one is sent
	before all of those. Priorities that are not named go with 0, and if 0 is not named it gets what is
	left of 100. Takes a share for each of some priorities, such as {3: 90, 6: strict}, or strict. Risk:
	A strict priority can starve the others. Except on mlx5, the link goes down for it, so it waits for
	\--disruptive or the next boot.

*devices.SELECTOR.qos.ecn*
	Priorities on which RoCE slows down when a switch marks congestion. The others stay as they are, but
	\[] turns it off for all. Only NVIDIA's own mlx5 driver has a switch for it, so it is skipped on any
	other. Takes a list of priorities from 0 to 7, such as [3], or [] for none. Risk: Without it, a
	congested lossless network stalls as a whole. So on a link that is in use, turning it off waits for
	\--disruptive or the next boot.

*devices.SELECTOR.port\_state* (check only)
	That each port is active: those of InfiniBand, RoCE and EFA, and the interfaces of other NICs. Under
	auto, one that has had no link in this boot is a spare and is skipped, unless most of its twins have
	one. So is one that a pod has borrowed. Takes auto or active.

*devices.SELECTOR.rate\_gbps* (check only)
	The rate at which each port runs, in whole Gb/s; for RoCE, the speed of its interface. One that has
	had no link in this boot is skipped. Under auto, a rate below that of most of its twins is drift,
	and below that of some a warning. Takes auto or a whole number, also as min and max.

*devices.SELECTOR.port\_errors* (check only)
	How often a port has lost its link, and the errors that a bad cable causes, since its counters were
	last cleared; for EFA, its impaired connections. Under auto any is a warning; a number is a ceiling
	on their sum. Takes auto or a whole number, also as min and max.

*devices.SELECTOR.roce\_tos*
	The IP type of service of a RoCE port's connections, as cma\_roce\_tos sets it: 106 is DSCP 26 with
	ECN. It holds for programs that use the RDMA connection manager. NCCL does not; give that
	NCCL\_IB\_TC, or set traffic\_class, which overrides both. Reading it takes root. Takes a whole
	number, also as min and max. Risk: The switches must treat that class as lossless.

*devices.SELECTOR.traffic\_class*
	The IP type of service of every connection of a RoCE port, whatever its program asks for; none
	leaves the choice to programs. Only NVIDIA's own mlx5 driver has this switch, so it is skipped on
	any other. Takes none or a whole number, also as min and max. Risk: The switches must agree. It
	moves the traffic of running jobs to another priority, so on a link that is in use it waits for
	\--disruptive or the next boot.

*devices.SELECTOR.verbs* (check only)
	Whether programs can open each RDMA port that is in use: it has a verbs device, and that one's file
	in /dev/infiniband is there, and open to everyone or to some group other than root's. Takes true or
	false.

*limits.memlock*
	How much memory a process may lock, soft and hard, in login sessions (PAM, root included) and as
	systemd's default for services. RDMA needs it to register buffers. Takes unlimited or a size such as
	64G, also as min and max. Risk: Any user can then pin that much. Sessions and services that are
	already running keep their limit.

*limits.nofile*
	How many files a process may have open, in login sessions (PAM) and as systemd's default for
	services. unlimited means fs.nr\_open. Takes unlimited or a whole number, also as min and max. Risk:
	Programs that use select() fail on descriptors past 1023. An exact value can lower the hard limit;
	min cannot.

*limits.stack*
	The size of a process's stack, in login sessions (PAM) and as systemd's default for services. glibc
	gives each thread as much. Takes unlimited or a size such as 64G, also as min and max. Risk: With
	unlimited, glibc gives each thread only 2 MiB.

*limits.nproc*
	How many processes and threads one user may have, in login sessions (PAM) and as systemd's default
	for services. The kernel exempts root. Takes unlimited or a whole number, also as min and max. Risk:
	Every thread counts, and a data loader has many. Where no file sets it, the kernel's own limit
	follows the size of memory; so a min is then written as unlimited, which cannot lower that.

*limits.core*
	The size of a core dump, in login sessions (PAM) and as systemd's default for services. 0 turns them
	off. Takes unlimited or a size such as 64G, also as min and max. Risk: A training job's dump is as
	large as its memory, and can fill a shared file system.

*limits.rtprio*
	The highest real-time priority that a process may give itself without privilege, in login sessions
	(PAM) and as systemd's default for services. 0 allows none, and 99 all. Takes unlimited or a whole
	number, also as min and max. Risk: Any user can then keep ordinary processes off a CPU.

*services.UNIT.memlock*
	How much memory one service may lock, and the jobs or containers that inherit from it. It is judged
	on the running process, and is pending until that has been restarted. Takes unlimited or a size such
	as 64G, also as min and max. Risk: hosttune never restarts the service; doing so may end its jobs.

*services.UNIT.nofile*
	The limit on open files for one service and what inherits from it. It is judged on the running
	process, and is pending until that has been restarted. Takes unlimited or a whole number, also as
	min and max. Risk: A daemon that changes its own limit stays pending under an exact value; use min.

*services.UNIT.stack*
	The size of the stack for one service and what inherits from it. It is judged on the running
	process, and is pending until that has been restarted. Takes unlimited or a size such as 64G, also
	as min and max. Risk: With unlimited, glibc gives each thread only 2 MiB.

*services.UNIT.nproc*
	The limit on one user's processes and threads, for one service and what inherits from it. It is
	pending until the service has been restarted. Takes unlimited or a whole number, also as min and
	max. Risk: It counts all of that user's processes on the host, and not only the service's.

*services.UNIT.core*
	The size of a core dump, for one service and what inherits from it. It is pending until the service
	has been restarted. Takes unlimited or a size such as 64G, also as min and max. Risk: A training
	job's dump is as large as its memory.

*services.UNIT.rtprio*
	The highest real-time priority for one service and what inherits from it. It is pending until the
	service has been restarted. Takes unlimited or a whole number, also as min and max. Risk: Its jobs
	can then keep ordinary processes off a CPU.

*limits.remove\_ipc*
	Whether logind removes a user's shared memory when their last session ends. A batch job is not a
	session, so it can lose its segments when its owner logs out. Unset, it is true, except on RHEL and
	its rebuilds. Takes true or false. Risk: When it is false, something else must clean up /dev/shm,
	such as a job epilog.

*services.UNIT.state* (check only)
	Whether the unit runs. For one that need not be installed at all, add required: false. Takes active
	or inactive.

*process.cpu\_locality* (check only)
	Whether each rank's main thread may run on a CPU beside its GPU. A rank that may also run on another
	socket, or only on another node of the GPU's own socket, is a warning. Takes auto.

*process.memory\_locality* (check only)
	Whether over 60% of a rank's own resident memory is on another socket than its GPU. Files, and
	pinned and shared memory, are not counted. For a rank that is not bound, it is a warning. Takes
	auto.

*process.cpu\_supply* (check only)
	Whether, in a sample of a second, a rank's threads wait for a CPU for a third of the time or more,
	or a quota on its cgroup or on one above throttles them. The message gives the cause. Takes auto.

*process.memory\_supply* (check only)
	Whether, in the same sample, a rank swaps or waits for memory at a cgroup's limit; or whether a
	process has been killed at its job's limit. A page cache that fills the limit is no fault. Takes
	auto.

*memory.shm\_size* (check only)
	The size of /dev/shm as a process sees it. NCCL and data loaders pass data through it. Takes a size
	such as 64G, also as min and max.

*process.shm* (check only)
	Whether the /dev/shm that a rank sees is under 256M, as a container's is by default, or 90% full.
	Takes auto.

*process.nccl* (check only)
	Whether a rank's environment or nccl.conf turns off a transport that the host has, names adapters or
	interfaces that are absent or down, or names a topology file that is missing or disagrees with the
	host. Takes auto.

*process.memlock* (check only)
	A process's soft limit on locked memory. auto asks for 1G or more, if the host has RDMA.
	CAP\_IPC\_LOCK lifts the limit. Takes auto or unlimited or a size such as 64G, also as min and max.

*process.nofile* (check only)
	A process's soft limit on open files. Takes unlimited or a whole number, also as min and max.

*process.nproc* (check only)
	A process's soft limit on processes and threads. Takes unlimited or a whole number, also as min and
	max.

*process.core* (check only)
	A process's soft limit on the size of a core dump. Takes unlimited or a size such as 64G, also as
	min and max.

*process.stack* (check only)
	A process's soft limit on the stack's size. Takes unlimited or a size such as 64G, also as min and
	max.

*slurm.memlock* (check only)
	Whether Slurm's jobs get slurmd's limit on locked memory. By default they get that of the host that
	submitted them. That is only a warning on a host without RDMA, or while each running job has enough.
	Takes auto.

*sysctl.KEY*
	Any sysctl, by its key or a glob. Values compare as the kernel reads them, and min and max bound
	each number. A key given as {exclude: true} is left out of every glob. Write-only keys, values that
	last until reboot, and values that would stop the host are refused. Takes the file's own words or
	numbers, also as min and max. Risk: hosttune knows the dangers of only some keys.

*sysfs.PATH*
	Any one-line file under /sys, by its path or a glob. Values compare as the kernel reads them, min
	and max bound each number, and a choice in brackets counts as that word. A path given as {exclude:
	true} is left out of every glob. Write-only files are refused. Takes the file's own words or
	numbers, also as min and max. Risk: hosttune does not know what the file does, and some reset a
	device.

*modules.NAME*
	A kernel module, loaded with modprobe before anything else is applied. One that is built in counts
	as loaded. unloaded is only checked. Takes loaded or unloaded. Risk: Revert does not unload it.

*cmdline* (check only)
	Boot arguments that somebody else writes. The list adds to an inherited one, and its entries are
	phrases as in boot.arguments. Where an argument is used twice, it is judged as the kernel does:
	mostly the last use wins, but the first for huge pages and isolated CPUs, and uses of pci=, iommu=
	or console= add up. It is pending if every GRUB or BLS entry has got it since the boot. It draws a
	warning if it has left an entry, or has not had its effect. Takes a list of boot arguments.

*boot.arguments*
	Kernel arguments that are written to the boot loader's entries, but for those for recovery. An entry
	is a phrase whose arguments stay together, as in "hugepagesz=1G hugepages=2". It takes the place of
	any other value for the same thing, in the entries or in an included profile. ${first N per
	package}, ${first N per node} and ${all but first N per package} or node are lists of whole cores.
	It is pending until a reboot, and then judged by its effect. Takes a list of boot arguments. Risk: A
	wrong argument can leave a host that does not boot. hosttune refuses those that it knows to be
	dangerous; try others on one host first.

*boot.without*
	Kernel arguments that are taken out of the boot loader's entries: any use of a name, or only
	name=value. It also withdraws one that an included profile has under boot.arguments. Revert brings
	them back. Takes a list of names, or of name=value. Risk: The distribution may have put it there for
	this hardware. If it stands in GRUB\_CMDLINE\_LINUX, GRUB's recovery entries lose it too.

*boot.module\_options.MODULE.OPTION*
	A parameter of a kernel module, as in nvidia: {NVreg\_EnableGpuFirmware: 0}. It goes onto the
	kernel's command line, which an initramfs obeys too; only where the boot loader cannot be written,
	into /etc/modprobe.d. After the reboot it is compared with what the module shows. One that the
	module lacks is a warning, and a module that is neither loaded nor installed is drift. Takes the
	parameter's own word or number. Risk: A module refuses to load if it cannot parse the value.

*boot.blacklist*
	Kernel modules that are not to be loaded for the devices that they match, from the next boot on. It
	is written as modprobe.blacklist= on the kernel's command line or, where the boot loader cannot be
	written, to /etc/modprobe.d. Those that the root needs, on a disk or on the network, are refused.
	Takes a list of modules. Risk: Its devices have no driver. That of the only network interface cuts
	the host off.

*devices.SELECTOR.persistence*
	Whether the NVIDIA driver keeps the GPU initialised while nobody uses it. Without that it starts
	slowly, and loses its IRQs and their affinity. It is set before the IRQs are placed. Takes true or
	false. Risk: NVIDIA prefers nvidia-persistenced, under which this already holds.

*devices.SELECTOR.ecc* (check only)
	Error correction for the GPU's memory. auto is true, except on a model that is sold with it off. A
	change that awaits a reboot is pending. Takes auto or true or false.

*devices.SELECTOR.mig* (check only)
	Multi-instance mode. On Ampere, a change that awaits a reboot is pending; later GPUs forget the mode
	at a reboot. Takes true or false.

*devices.SELECTOR.power\_limit\_w*
	The GPU's power limit. One outside its range fails without a write, and one that a lower limit from
	outside the host, such as the BMC's, keeps from taking effect is drift. auto only checks: a limit
	from outside that is lower than most of the GPU's twins have is drift, and any other below the GPU's
	default is a warning. Takes auto or a number of watts, also as min and max. Risk: It acts at once on
	a running job. It may not last without persistence.

*devices.SELECTOR.nvlinks* (check only)
	How many of the GPU's NVLinks are up. max is all that it reports, or the 12 of a bridged H100 PCIe,
	and no fewer than a twin has. A GPU that reports none has 0, unless required is false. auto is max
	where there is an NVSwitch fabric; elsewhere it is drift to have fewer than most twins, a GPU with
	no link up is otherwise skipped, and one with some down draws a warning. A GPU in MIG mode is
	skipped. Takes max, auto or a whole number, also as min and max.

*devices.SELECTOR.nvlink\_errors* (check only)
	The error counters of the GPU's NVLinks, since its last reset. A link that was lost, or before
	Blackwell had to be trained again, is drift. Errors that the link has corrected are a warning. Takes
	auto.

*devices.SELECTOR.c2c* (check only)
	That the C2C links between a GPU and its Grace CPU are up, and no fewer than a twin has. Errors that
	they have corrected are a warning. Takes auto.

*devices.SELECTOR.p2p* (check only)
	Whether the GPU can read and write each other GPU that the selector matches, those in MIG mode
	aside. auto is true where there is an NVSwitch fabric, and is skipped elsewhere. Takes auto or true
	or false.

*devices.SELECTOR.throttled* (check only)
	Whether the power brake, or a thermal or hardware slowdown, is acting now, in at least two of four
	samples. Being idle or at the power limit does not count. The driver's own thermal slowdown is only
	a warning, unless it takes a quarter off a busy GPU's clock, or half at the power limit. Takes true
	or false.

*devices.SELECTOR.clocks* (check only)
	That nothing holds the SM clock below its maximum. An idle GPU that has clocked down passes, and
	with auto so does a busy one at its power limit. NVML cannot read a locked clock back, so one may
	show only under load. Takes max or auto.

*devices.SELECTOR.memory\_health* (check only)
	That the GPU has had no uncorrected memory error since it was last reset, and that no remapping,
	retirement or repair of bad memory has failed or is pending. For AMD it reads amdgpu's RAS counters
	and bad pages; a driver that hangs or fails at that is drift. Takes auto.

*devices.SELECTOR.inforom* (check only)
	That the checksums hold of the flash in which an NVIDIA GPU records its bad memory. Reading that is
	slow, so root remembers a pass for an hour. Takes valid.

*devices.SELECTOR.needs\_reset* (check only)
	Whether NVIDIA's driver asks for any recovery of the GPU, such as a reset or a reboot. An older
	driver cannot tell, and is skipped. Takes true or false.

*nvidia.fabric\_manager* (check only)
	Where there is an NVSwitch fabric: that every GPU has joined it and finds it neither degraded,
	unhealthy nor misconfigured, and that Fabric Manager runs, as a unit or in a container. In a rack,
	whose switches are managed elsewhere, IMEX is checked in its place: drift if its unit is enabled or
	has failed, and otherwise a warning. Takes auto.

*nvidia.libraries* (check only)
	That the host, if the dynamic linker knows NVML's library, knows CUDA's too, and that the module
	nvidia\_uvm, which CUDA needs, is installed. Takes auto.

*nvidia.gpudirect\_rdma* (check only)
	Whether RDMA adapters can reach GPU memory: through nvidia\_peermem, or through dma-buf with the
	open driver on Linux 5.12 or later. gdrdrv does not count. Takes true or false.

*nvidia.driver\_version* (check only)
	The version of the loaded driver. Only the parts that are given count, so 580 is any release of that
	branch. Takes a version such as 580 or 580.65.06, also as min and max.

*nvidia.profiling* (check only)
	Who may read the GPUs' performance counters, as Nsight Compute does. Takes users or admin.

*nvidia.xid* (check only)
	The drivers' error reports of this boot: Xids for each GPU, and SXids for each NVSwitch. Those that
	NVIDIA's catalog or the line itself says need a reset or a restart are drift, until the driver logs
	that the GPU needs no more recovery; so is a GPU that has left the bus. NVLink's subcodes that the
	catalog ignores are ok, and the others are warnings. What the kernel's log has dropped is read from
	the system journal; if that lacks some too it is unknown, which fails only --strict or a ceiling.
	Lines written from user space do not count. Takes auto.

*nvidia.xid.CODE* (check only)
	How many Xids with that code one GPU may have; more are drift. Other codes are judged by NVIDIA's
	catalog: drift if they need a reset or a restart, and otherwise a warning. Takes a whole number,
	also as min and max.

; End of the generated settings.
# SEE ALSO

*hosttune*(8), *hosttune-boot*(7), *hosttune-network*(7), *hosttune-checks*(7).

The JSON Schema for editors is _share/hosttune/schemas/profile.schema.json_ under the
installation prefix.
