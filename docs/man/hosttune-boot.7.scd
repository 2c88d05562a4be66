hosttune-boot(7)

# NAME

hosttune-boot - how hosttune changes the kernel's command line

# DESCRIPTION

The *boot* section of a profile puts arguments and module options on the kernel's command line;
*hosttune-profile*(5) has its keys. Apply, enable and a boot take up a changed section, and a refresh does so only
under *refresh: follow*. hosttune never reboots, and never rebuilds an initramfs.

# A CHANGE IS TRIED FOR ONE BOOT

. Apply leaves the loader's default entry as it is, and gives the next boot alone the new line. That line also has
  *panic=10 rd.timeout=300 rd.shell=0 rd.emergency=reboot*, so that a panic, or an initramfs that finds no root,
  reboots. A *panic=* or *rd.timeout=* of your own stands, and none of these additions lasts.
. In that boot *hosttune-confirm.service* makes the change lasting, once *multi-user.target* is reached. Before that
  it waits up to ten minutes for every GPU that had a driver to have one, and for every physical NIC that had a link
  to have its name and its link. No profile needs to be enabled.
. If that does not happen, the boot after it has the old line: by itself after a panic, or when you reboot or cycle
  the power. The items are *drift*, with the reason, and nothing tries that section again until you change it or run
  *hosttune apply --retry*.

*hosttune status* says where a try stands, and *history* has each verdict. A try that fails also fails that unit,
once. If the arguments of several profiles have failed together, those of one can be applied, and are then tried
alone.

An argument has one of these statuses.

An argument that is in effect, and later boots get it or this boot is trying it
	*ok*.

An argument that waits for the boot that tries it, or was written directly in this boot
	*pending*: reboot.

An argument that has failed its try
	*drift*.

An argument that was in the entries before this boot, and is not in effect; or has had to be written again after its
reboot
	*drift*, since another reboot would not help.

An argument that is not in the entries
	*drift*; apply puts it there.

- If you mean to lose a GPU or a NIC, or to rename one, apply with *--disruptive*: coming up is then enough. So it is
  on another machine, as when the disk was that of an image's builder. A link that you had brought up by hand counts
  as lost. Virtual functions, and a GPU that had *nouveau*, are not waited for.
- A kernel that is installed before the reboot is the one that is tried.
- An entry that somebody else has chosen for the next boot has its turn first. A try that three boots have passed
  over, as kexec does, has failed.
- Where the unit is not installed, as under the Helm chart, an *apply* in that boot confirms it.

The line is written directly under *--root* and *--image*, without systemd, and where the loader cannot forget a
choice for one boot: a *grubenv* on LVM, RAID, ZFS or Btrfs, or firmware whose variables cannot be written. So it is
if GRUB's default entry is not a generated one. The plan says so. If such a host does not come up, start its
recovery entry, or edit the line in the loader's menu; then run *hosttune rollback*. Recovery entries never get
these arguments. They are those with *single* or *recovery* among their arguments, or with *rescue* or *recovery* in
their name, id or title; hosttune warns where there is none.

# WHEN AN ARGUMENT IS IN EFFECT

An argument must be in _/proc/cmdline_, and have had its effect.

*hugepagesz*, *hugepages*
	Checked against the pools, which must have at least that many pages.

*isolcpus*, *nohz\_full*
	Checked against *isolated* and *nohz\_full* in _/sys/devices/system/cpu_.

*iommu=pt*, *iommu.passthrough*, *intel\_iommu=on*
	Checked against the types of the IOMMU's groups.

A module's parameter
	Checked against _/sys/module_, or _/proc/driver/nvidia/params_. One that the module lacks is a warning, and a module
	that is neither loaded nor installed is drift.

*sysctl.\**, *transparent\_hugepage*, *numa\_balancing*, *cpufreq.default\_governor*, *intel\_pstate*, *nosmt*,
*pcie\_aspm*, *clocksource*, and those for the watchdogs
	Checked against the file to which each gives its first value; for *nosmt*, also that SMT is not active.

*console*
	Checked against _/proc/consoles_, since the kernel takes only the first device of a type. It is a warning if another
	use decides the speed, or _/dev/console_.

A blacklisted module
	It must not be loaded, unless the profile has it *loaded* under *modules*.

Any argument
	Checked against the kernel's log of the names that it did not know (since Linux 5.14) and the values that it
	refused. The kernel also lists an argument that is meant for a program, so give that *severity: warn*.

The kernel does not complain of every bad value, nor of an unknown name with a dot in it. Its log, and on most hosts
the loader's files, can be read only by root; without root these items are *unknown*.

# ARGUMENTS THAT SOMEBODY ELSE WRITES

*cmdline: [iommu=pt]* takes the same phrases as *boot.arguments*, and never writes. It is *ok* if the kernel was
started with the phrase and heeds it, and *pending* if every entry has got it since the boot. It draws a warning if
the phrase has left an entry, or fails one of the checks above; the kernel's log is not consulted.

# CREDENTIALS

An argument or a module option counts as a credential if it has a name such as *bmc.password*, or if its value is a
URL or *user:password@host*. Reports, errors, the system journal and the history that everyone may read have
*removed* in place of its value. Those of hosttune's files that must keep it are for root alone, so other users then
cannot verify that profile. *show* and root's *history* print it.

The loader's own files keep their modes. From the next boot on, the kernel shows the argument to every local user in
_/proc/cmdline_, and logs it.

# CHANGING AND UNDOING

A new value takes the place of the old one, whether hosttune, the distribution or an included profile set that. An
argument that has left the configured profile goes when the new generation is put in force, or enabled. A boot
writes no argument that an override asks for only because a device is missing.

*disable*, *revert* and removing the package write directly. They cancel a try, take the section out in any later
boot, and bring back what it displaced. What others have added meanwhile stays. On an enabled host *revert* keeps
the lasting arguments that the configured profile or the generation in force has, unless it is given *--only boot*.
The next boot then takes up the configured section again.

*rollback*, and *revert --last* for a change of this boot, write directly too. But an argument that has never passed
its try is tried first, and a section that has failed stays drift. An argument that hosttune 0.2 wrote counts as
having passed. The record for all this is _/var/lib/hosttune/boot.json_; if that cannot be written, neither is the
section.

# LOADERS

hosttune goes by the loader that has started this boot. If the host changes from one that it can write to another,
the next apply moves the section.

GRUB (Debian, Ubuntu)
	hosttune writes _/etc/default/grub.d/zz-hosttune.cfg_, and the kernel lines of *grub.cfg*. For a try:
	_/etc/grub.d/10\_hosttune_, whose twins of the entries exist only while *hosttune\_try* is set in *grubenv*. Later
	kernels get it from the drop-in.

GRUB that reads no drop-ins (SUSE)
	hosttune writes _/etc/default/grub.hosttune_, and a marked block in _/etc/default/grub_ that reads it. A try is made as above. Later kernels get it from the block.

BLS entries (RHEL, Fedora, systemd-boot)
	hosttune writes the *options* of each of this system's entries, quoted if GRUB reads them. For a try: a copy of the
	default entry, chosen through *next\_entry* or *LoaderEntryOneShot*. Later kernels get it from the plug-in
	*99-hosttune.install* of kernel-install.

A unified kernel image, a root in RAM, ostree, network boot, any other
	hosttune writes no argument: the item fails and says what to do, unless it is in effect. Module options and the
	blacklist go to _/etc/modprobe.d/zz-hosttune.conf_, of which a later initramfs may keep a copy. Nothing is tried.

A run writes all of its boot settings or none. GRUB's generator runs once, for at most six times *--timeout*, into a
file of its own, and only its kernel lines are taken from there. If one of those would change in more than
hosttune's arguments, nothing is written, and the message shows the difference. That happens when an edit waits in
_/etc/default/grub_, or *grub.cfg* was edited by hand: make the former say what you mean, run *update-grub*, and
repeat the command.

- An argument in *GRUB\_CMDLINE\_LINUX* that is under *without*, or that the kernel would prefer to ours, leaves the
  recovery entries too, since they share that variable. A *console=* there stays, and the kernel keeps its speed.
- *without* fails for an argument that a BLS entry gets from a variable, such as RHEL 8's *$kernelopts*; use *grubby*.
- Fedora's *grub2-mkconfig* can rewrite the BLS entries from _/etc/default/grub_. Verify then reports drift, and the
  next apply or boot writes them again.
- If a tool has copied all of our arguments into _/etc/kernel/cmdline_, as *grubby* does, the next write takes them
  out of there, so that none outlives a revert.
- Ubuntu's cloud images end their entries in *panic=-1*, so another *panic=* is drift there.
- For a unified kernel image, verify reads the line of the image that the next boot starts, and its add-ons. It does
  not check their signatures.
- On a root in RAM nothing is ever *pending*, since no reboot would help.
- Under *--image* and *--root* nothing is run. With GRUB the items are then *pending*, with the action
  *run:update-grub*. An argument with a list of cores waits for the image's first boot, and is in effect from its
  second.

# WHAT IS REFUSED

When the profile is read (exit 2)
	Arguments that choose the root, init or the initramfs (*root=*, *init=*, *ro*, *rw*, *single*, any *rd.\** but
	*rd.driver.blacklist*, and their like), also under *without*; arguments that contradict each other, or that another
	setting would undo; *nomodule*, *pci=off* and *memmap=exactmap*; a *sysctl.\** argument with a value that *sysctl*
	refuses on every host; a backtick, a single quote, a backslash, or anything but ASCII.

Before any write (exit 1)
	Huge pages of a size that the kernel lacks, or that leave less than 4% or 1 GiB of a node or of all the nodes with
	CPUs; a *sysctl.\** argument that the guards of that sysctl refuse; isolating every CPU; blacklisting a module that
	the root disk needs; *fips=1* with a separate _/boot_ and no *boot=*; a line that would pass 2047 bytes with the 90
	that a try may add; more than 28 plain arguments of one kind, since the kernel panics past 32 that it does not know.

With a root on the network
	Changing or removing *netroot*, *ip*, *bond*, *net.ifnames* and their like; blacklisting the driver of an interface
	that is up.

Under GRUB
	Double quotes; and *$* in a BLS entry.

The plan warns of what may go wrong and cannot be refused: an option that its module cannot parse, a module that the
kernel lacks, the blacklisting of a NIC in use, *net.ifnames*, *acpi=off* and their like, and a console that comes
after another of its type.

A setting undoes an argument if the two can never pass together: *memory.thp: always* beside
*transparent\_hugepage=never*, another value for a *sysctl.\** argument or a module's parameter, fewer huge pages
than *hugepages=* reserves, or *loaded* for a module under *module\_blacklist=*. The error names both lines. Asking
for more huge pages at run time is fine, and so is another governor for only some CPUs. A stored generation is never
refused for this.

Write an argument as _/proc/cmdline_ should show it, as in *memmap=64K$0x18690000*; hosttune does the quoting. An
image does not tell its host's memory or CPUs, so give *--fact memory=SIZE* and *--fact cpus=N* to have those guards
there too, and *--fact page\_size=64K* for such a kernel.

# SEE ALSO

*hosttune*(8), *hosttune-profile*(5), *kernel-install*(8)
