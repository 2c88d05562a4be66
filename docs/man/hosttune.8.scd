hosttune(8)

# NAME

hosttune - make a Linux GPU host match a profile, and prove it

# SYNOPSIS

*hosttune* _VERB_ [_OPTION_]... [_ARGUMENT_]

# DESCRIPTION

*hosttune* compares a YAML profile, see *hosttune-profile*(5), with the state in effect on a host.
What it could not read never passes.

Apply checks the whole profile first, writes only what differs, and reads each write back. It never
restarts a service, resets a device or reboots. Every change can be undone, even after a crash
part-way, except loading a module, and what a _disruptive_ write loses (see *--disruptive*).

_PROFILE_ is a path (it has a slash, or ends in .yaml or .yml), *-* for standard input, or a name.
A name is looked up as _/etc/hosttune/profiles/NAME.yaml_, then among the built-in profiles. *@*_N_,
*@current* and *@previous* are generations. With no _PROFILE_ it is the configured profile or, after a rollback, the
generation that overrules it.

# TERMS

Profile
	A YAML file of settings, with all that it includes.

Configured profile
	_/etc/hosttune/profile.yaml_, followed by _/etc/hosttune/profile.d/\*.yaml_ in name order.

Setting
	One thing that a profile can ask for, such as *cpu.governor*. A _check_ is a setting that is judged but never written.
	A _typed_ setting has a key of its own, unlike those under *sysctl* and *sysfs*.

Item
	One line of a result: a setting, one of the CPUs, devices or files that it covers, and a status.

Drift
	An item that is not as the profile asks.

Pending
	An item that will be in effect after a reload, a restart or a reboot.

Generation
	A numbered copy of the configured profile, kept when that is applied. One generation is in force.

Refresh
	The apply that runs once a minute on an enabled host, and corrects drift from the generation in force.

Journal
	The file in which hosttune keeps the values that it has replaced in this boot. systemd's log is the _system journal_.

Set aside
	A setting that refreshes do not correct, since a later command has changed it on purpose.

Disruptive
	A write that takes a link, a device or a CPU away, or loses something that revert cannot bring back.

Twins
	Devices of the same model in the same kind of place in one host, or hosts of the same product.

Rank
	A process that the driver lists on a GPU, with its threads and children.

# GENERATIONS

The host is held to the settings that were last applied. Saving a file changes nothing.

A generation is what the configured profile says, with all that it includes; they are numbered from 1. A comment or
another order of keys makes no new one. An apply of the whole configured profile, or of any profile with the same
settings, puts one _in force_, and restores whatever earlier generations set and this one does not. A bound does not keep
the value that an earlier generation asked for. What has left is
decided from their text, so a device that is missing at that moment removes nothing. *@current* is the one in force, or
the configured files where there is none. *@previous* is the one before it on the way back. hosttune keeps the newest
50 generations, and always those two.

Any other profile adds to what is there. If it, or a revert with *--only* or *--last*, leaves a setting other than the
generation in force wants it, that setting is _set aside_: refreshes leave it alone and hold the rest, until its own
value is applied again or the host boots. A whole revert and disable _pause_ refreshes; the next apply resumes them, for
the settings that it applies.

An upgrade of hosttune changes nothing by itself. A built-in profile that has changed, and what an earlier version left
behind, wait for a person's *apply*; *status* lists them.

# VERBS

*doctor*
	Say what is wrong with this host and with the GPU jobs on it, worst first, each with what to do. It needs no profile, and
	changes nothing. It is a verify of the configured profile, or else of the built-in *auto*; of *health*; and of *job*, for
	each job that has a GPU. With *--pid*, *--job* or *--container* it judges only those processes, by *job*. It takes a
	second if a job is running. Without root it says what root would add, and the owner of a job can judge all of that job.
	Its formats and exit statuses are verify's, and its text has the warnings too. If the configured profile is invalid it
	still judges the rest, and exits 2.

*plan* [_PROFILE_]
	Show what apply would change. Writes nothing.

*apply* [_PROFILE_]
	Write what differs. A failed item does not stop the others. A good apply of the configured profile clears a failure
	of *hosttune.service*.

*verify* [_PROFILE_]...
	Check that each profile is in effect, in one report. Also spelled *--verify*. It needs no root, but without it
	PCI registers, and often the kernel's log and the boot loader's files, are unknown. A run that judges nothing does not pass.

	Beside another profile, as in *verify health @current*, *@current* is only ever the generation in force, and is left out
	where there is none, or where a host that is not enabled has been reverted or disabled. The item *boot.profile* is then drift if this boot could not apply the configured profile, and
	unknown if the generation cannot be read. A key that another of the profiles gives, or sets to null, overrules that of *health*.

*revert*
	Restore what each value was when hosttune first wrote it in this boot, and remove hosttune's drop-ins. A
	value that someone else has changed since is left, with a warning. The original of a target that
	has gone, such as an offline CPU, is kept for a later revert. That of an interface which has
	gone or been renamed is dropped. An interface that appeared after the apply gets the original of *default*. The
	*boot* section is taken out whichever boot wrote it; but an enabled host keeps the arguments that the configured
	profile or the generation in force has, unless given *--only boot*. A try of the section is cancelled.

*rollback* [*@*_N_]
	Put that generation in force. By default it is *@previous*, so each rollback goes one step further back; with none left
	it exits 2. If *enable* has staged a generation, the first rollback only takes that back. The files in _/etc/hosttune_ stay as they are. The rollback lasts, across boots too, until their settings
	change or you roll back to the generation that they hold. Until then a bare plan, apply or verify means that
	generation, and warns of it.

*status*
	Show the generation in force, whether the files are that one, what is staged, whether refreshes hold it, what is set aside, what the
	last runs left pending, what the next apply would take up after an upgrade, and what refreshes keep putting back. It
	warns if the last run of a unit failed. It does not judge the host, and exits 0 whenever it can tell.

*history*
	Show the runs that wrote or changed the generation, newest first; with *-v* or *--only*, each change. A refresh that repeats
	the one before is counted, not listed. Values that only root may read are shown only to root.

*enable* [*--now*] [_PROFILE_]
	Enforce the profile from the next boot on: record it as _/etc/hosttune/profile.yaml_ (a file is copied, with the paths
	that it includes), write its drop-ins and its *boot* section, take out those that it no longer has, and enable the
	unit. Without _PROFILE_ it keeps the one that is there. It changes no kernel state, and refreshes go on holding the
	generation in force; with *--now* it applies the profile too. It exits 1, having changed nothing, if the unit is
	missing or masked, or if it would replace a profile.yaml that is not its own, or a copy that has been edited.

*disable*
	Disable the unit, and remove the drop-ins and the *boot* section. The profile and kernel state stay.

*validate* [_PROFILE_]
	Check the profile alone, and warn about values that are known to do harm. Reads no host state.

*show* [_PROFILE_]
	Print the merged profile for this host, with each value's source and the overrides that matched.

*list*
	List the built-in and installed profiles, and the generations.

*explain* [_SETTING_]
	Say what a setting or a section does, its values, and its risks.

*topology*
	Show the NUMA nodes, GPUs and NICs, and a matrix like that of *nvidia-smi topo -m*. With *-v*, the
	PCIe tree too.

*exec* *--gpu* _N_[,_N_...]|*local-rank* -- _COMMAND_...
	Run a command on the CPUs, and preferring the memory, beside those GPUs, within the CPUs that the
	caller has. _N_ is nvidia-smi's or amd-smi's number. *local-rank* is the GPU that CUDA or ROCm gives to this
	rank of the innermost launcher (torchrun, mpirun, srun and the like), or all the GPUs of a Slurm task that has its
	own; if that cannot be told, the command runs unbound, with a warning. *--device* _SELECTOR_ names any devices instead. The exit status is
	the command's, or 125, 126 or 127 as for *env*(1).

*measure* [*--gpu* _N_[,_N_...]]
	Time wake-ups after idling, the first touch of memory, reading each node's memory from each node, and
	pinned copies to and from each NVIDIA GPU. It needs no root and changes no setting, but loads the host for
	a few seconds. A GPU that has a job on it, or that CUDA_VISIBLE_DEVICES hides, is skipped; *--gpu* measures
	just those that it names, whatever is on them. A GPU far below its twins draws a warning. Exits 4 if a probe
	failed.

*trial* _PROFILE_ [-- _COMMAND_...]
	Run the command, or else the probes of *measure*, once to warm up and then in pairs: with the profile, and on
	the host as it was found. Print the change with its 95% interval, and leave the host as it was. What needs a
	reload, a restart, a reboot, a module or a disruptive write, and what is not known to be wholly undone, is listed as not
	tried. Under sudo the command runs as the caller; in the runs with the profile it has the profile's *limits*. Meanwhile
	refreshes do nothing, and other writers exit 4. A process named *trial-keeper* ends all that the command has
	started, even if the trial is killed. After SIGKILL the
	next refresh undoes it, or *revert --last* does. It exits 0
	whatever the verdict, 1 if the command or a write fails, and 4 after a signal.

*snapshot* _DIR_
	Save what hosttune reads, without secrets or serial numbers, in a new directory, for *--root* and
	*diff*. Exits 4 if something could not be read.

*inventory*
	Print all that diff compares, as one line of JSON, without credentials. Exits 4 if something could not be read.

*diff* [*--expect* _HOSTLIST_] _PATH_...
	Show how hosts differ. A path is a snapshot, a file of inventories (- for standard input), or a folder of either.
	One host is compared with this one. Of three or more, each value that a minority holds is one line. Exits 1 if
	anything differs, and otherwise 4 if some host or value could not be compared, as when its line was cut short.
	Lines that hold no inventory are passed over. To have the hosts named that gave none, list all that were asked
	with *--expect*, as in *gpu[001-016,020],login1*; this host is then not added.

*export*
	Print this host's typed settings as a profile that passes here and fits its twins. Exits 4 if
	something could not be read.

*import* _FILE_
	Print a TuneD profile, with its includes, a sysctl.conf or a limits.conf as a profile. Each line that cannot be
	carried over becomes a "# NOT IMPORTED" comment with the reason, and the exit status is then 1. Boot arguments
	and module parameters go to the *boot* section, and what \[net] sets to *devices*.

# OPTIONS

Options go before or after the verb. Two that exclude each other are an error.

*--host*
	From a privileged container that shares the host's PIDs: act as if run on the host. A profile's path and
	*--output* are still the caller's. A snapshot's folder is the host's. Without those rights it exits 4, and writes nothing.

*--root* _DIR_
	Work on a host's tree (_sys/_, _proc/_, _etc/_, _run/_): a snapshot, a fixture, or a host mounted
	into a container. Nothing outside it is read as host state or written, whatever its symbolic
	links say. systemd, NVML, modprobe and the caller's own process are not consulted: what needs
	them is skipped as offline, and a limit is judged from its files. If _DIR/proc_ is a real procfs
	those items are unknown instead. So are the host name and the sysctls of a network, IPC, UTS, PID
	or user namespace that the caller does not share with the host, and they are never written. A profile's path
	on the command line is the caller's; _/etc/hosttune_ is the one inside _DIR_.

*--image* _DIR_
	Work on an OS tree that has not booted. Verify answers whether it will come up tuned: the binary,
	the unit, the profile, the drop-ins, the boot loader's entries, and rival tuners. Kernel state is
	skipped as at-boot. Apply, revert, enable and disable change only files.

*--fact* _KEY_=_VALUE_
	Supply or override a fact that *when* and *require* test. Give *device* once for each selector
	that is to match, or as *device=none*.

*--only* _KEY_[,_KEY_]
	Only these settings or sections.

*--pid* _N_, *--job* _ID_, *--container* _ID_
	For doctor and verify: the checks under *process*, and *memory.shm_size*, describe that process and those below it, that
	Slurm job, or that container. Otherwise verify's describe the caller. A container's ID, or a pod's UID, may be cut to four characters.
	It is an error if there is no such process.

*--gpu* _N_[,_N_...], *--device* _SELECTOR_
	For doctor and verify: what those processes work with, where no driver lists any of them on a GPU.

*--strict*
	For verify and plan: absent and inactive items are drift, and offline ones unknown, except where
	the profile says *required: false*. So is what is only doubtful, such as an idle GPU's narrow link.

*--disruptive*
	For plan, apply, revert, rollback and *enable --now*: make the writes that take a link, a device or a CPU away, or
	that lose something which revert cannot bring back, such as an address or a route. Examples are the MTU, rings and
	offloads of an interface that is up, a slot's power, and turning IPv6 off. That goes by the file, for typed, *sysctl*
	and *sysfs* keys alike. Otherwise only a boot's first run makes them, and never a refresh or a trial. A write that is
	withheld is *pending* if the next boot will see to it, and otherwise *drift*. The boot that tries a changed *boot*
	section then need only come up, whatever becomes of GPUs and NICs.

*--retry*
	For apply, plan and enable: try a *boot* section again whose boot has failed. See *hosttune-boot*(7).

*--reload*
	For apply, revert, enable and disable: reload systemd if a limit is waiting for that. It is not the default
	because a reload can take GPUs away from running containers.

*--atomic*
	For apply: write nothing if any write is withheld; and stop at the first failed item and undo the run. What was undone
	is drift again.

*--prune*
	For apply, plan and enable: also restore everything else that hosttune has set, whichever profile asked for it.

*--wait* _SECONDS_
	For apply: give required devices and keys that long to appear. What is there is applied first,
	except with *--atomic*.

*--every* _SECONDS_
	For apply and verify: repeat, with that pause of more than 0, until SIGTERM. A round prints only what differs from the one
	before. A bad profile in the first round exits 2. With apply, the profile becomes the configured one, and the
	rounds after its first in a boot are refreshes. That is refused while the unit is enabled with another profile.

*--reboot-file* _FILE_
	For verify: make that file on the host while an item waits for a reboot, and remove it afterwards. One that
	something else has made is left alone. It is not made again for the same items after a boot, until *--retry*.

*--rollout*
	For verify, as the probe of the Helm chart's pods: pass once what the profile writes has taken effect. Checks, and items that wait only for a
	reload or a restart, count as warnings. A profile that writes nothing on this host passes.

*--runs* _N_
	For trial: how many pairs to run, from 2 to 1000. The default is 5.

*--metric* _REGEX_
	For trial: compare the number in the first group of this POSIX extended expression, in place of the wall time.
	The last line of standard output that matches counts, or else the last of standard error. The number must not be a
	part of a longer one. It must be above zero, and may have commas between its thousands.

*--each*
	For trial: try one setting at a time, with its own pairs.

*--last*
	For revert: undo only the latest run that wrote, passing over refreshes that only held the host to
	its generation. It can be repeated for the last 16 runs; older ones are undone together.

*--dry-run*
	For revert and rollback: show what would be done.

*--format* _FORMAT_
	*text* or *json*; for the verbs that yield items also *junit*, *prometheus* or *line*. An error is
	given in that format too. *line* is at most 200 characters, starts with "hosttune:", and is the same
	for the same drift. *labels*, for verify, is a feature file for Node Feature Discovery, which expires after three
	times the sum of *--every* and *--timeout*: at least a minute or, without *--every*, at least an hour. Its labels are
	_tuned_, _status_ and _digest_, for all the profiles together; and, if *health* is one of them, _healthy_ (true, false or
	unknown) for that alone. Each starts with "feature.node.kubernetes.io/hosttune.".

*--output* _FILE_
	Write the result there, atomically. A file keeps its owner, mode and ACL, and a new one follows the umask. So does
	one that another user has left in a sticky folder, such as _/tmp_.

*--timeout* _SECONDS_
	How long to wait for the lock, for systemd, for NVML, and for each probe. The default is 30. GRUB's generator gets
	six times as long, and while a *boot* section is being tried, so does the lock on top.

*--refresh*
	For hosttune's units: apply what is held, without the checks, huge pages and the *boot* section. Under
	*refresh: follow*, new settings in the files are applied whole.

*--early*
	For hosttune-early.service: apply only the sysctls that are there, huge pages aside. While the
	system starts, and if the profile sets a NIC, also wait for the drivers, set the NICs that are there, and start
	hosttune-nics.service. It does not start refreshes.

*--nics*
	For hosttune-nics.service: wait up to a minute for cloud-init's network stage, apply only what the profile sets
	on NICs, and wait for the links that this took down.

*--from-unit*
	For hosttune's units: log to the system journal, and reload systemd, if that is needed, while the
	system is still starting.

*--new-kernel* _VERSION_
	For apply, from kernel-install's plug-in: only give that kernel's BLS entry what has been applied of
	the *boot* section, and move a try that waits to the entry that is now the default.

*--confirm-boot*
	For apply, from hosttune-confirm.service: only wait for the verdict on a *boot* section that is being tried, and
	carry it out. *--wait* changes the ten minutes that GPUs and NICs have.

*-v*, *--verbose*
	One line for each item, instead of folding like items and all that are skipped; and one for each rank of the jobs that
	were judged. For doctor, the ranks and every check. For trial, show what the command prints.

*-q*, *--quiet*
	No text but warnings, errors and failed items. For trial, no progress line.

*--color* [_WHEN_]
	*auto*, *always* or *never*. Auto honours NO_COLOR.

*-h*, *--help*, *--version*
	List the verbs or, after a verb, give its options and an example; or print the version.

# RESULTS

A run yields one item for each setting and target.

*ok*
	In effect.

*drift*
	Differs, or is required and absent.

*changed*
	This run wrote it and read it back.

*pending*
	Configured, but in effect only after the item's action: *reload*, *restart:*_UNIT_, *reboot* or,
	where hosttune runs nothing, *run:*_COMMAND_. In
	JSON, *reload_first* says that systemd must be reloaded before the restart.

*skipped*
	Not judged. The reason is *absent*, *inactive* (a unit that is not running, a device that is
	powered down), *immovable*, *offline*, *at-boot*, or in a plan *deferred* (it depends on an
	earlier write).

*failed*
	Apply could not make it so: refused, did not hold, or required and absent. The item shows the value
	from before the write.

*unknown*
	Could not be read.

In JSON, each item that is not ok has an *impact*: *breaks* or *slows* jobs, or is only *advice*. It also has a *remedy*:

[[ *apply*
:[ hosttune can write it
|  *restart*
:  reload systemd, or restart a service
|  *reboot*
:  reboot or power-cycle the host
|  *reset-gpu*
:  reset the GPU, once its jobs have ended
|  *service*
:  someone must look at the hardware
|  *relaunch*
:  start the job in another way
|  *edit*
:  change a file, a package or a firmware setting

# EXIT STATUS

The first that applies, in the order 2, 1, 4, 3, 0. Items with *severity: warn* do not count.

*0*
	verify: all in effect. apply, revert, rollback: all done, pending items and check-only drift aside. plan: a
	whole plan was made.

*1*
	verify found drift, or skipped every item; a command that writes has a failed item, or left an enforced one as drift.

*2*
	Bad usage or a bad profile. Nothing was changed, unless it was a unit that then applied the last
	generation.

*3*
	verify: only pending items remain.

*4*
	Could not tell or could not run: unknown items, no permission, a time-out, a signal, or a journal
	or output that cannot be written.

# AT BOOT

*hosttune.service* applies the configured profile once udev has settled, and before slurmd,
containerd, docker, kubelet and logins. It fails if an item fails or no profile is configured.
If the files are invalid, or a required setting that is new in them still names something missing after 30 seconds, it
puts the last generation in force instead, and then fails; fix the files, and run *hosttune apply*. With no earlier
generation it applies what it can. Stopping it stops refreshes, and changes no value.

It pulls in *hosttune-early.service*, which sets the sysctls before the network starts, since an
interface takes some values only when it first comes up. That unit never fails. It waits only for a local _/var_ to be
mounted, for at most a minute, since _/var_ tells which generation is meant. Where _/var_ is on the network it applies
the files, and *hosttune.service* corrects that after a rollback.

If the profile sets a NIC, that unit and *hosttune-nics.service* set it before the network is online; see
*hosttune-network*(7). *hosttune-confirm.service* runs only in a boot that tries new boot arguments; see *hosttune-boot*(7).

Once *hosttune.service* has run, or *enable* has, *hosttune-refresh.service* applies the generation in force again after hardware events, after
irqbalance starts, and once a minute. See *GENERATIONS* for what it leaves alone. It also leaves out the checks, the *boot*
section, and huge pages, since asking for those again makes the kernel compact memory. udev only raises a flag,
which each run lowers before it reads the host. So a burst of events gives a few runs, and an event during a run gives one more.

*hosttune-irqbalance.service* asks for that refresh when irqbalance starts. *hosttune-metrics.timer*, if you enable it, writes
the *METRICS* every five minutes.

*systemctl status hosttune* shows the summary, and why refreshes are paused. Each change (MESSAGE_ID
6d0b3f0e5c7a4b1e9a52c8e47f3d1a60) and each failure or remaining drift
(b84e27c1f9a34d06a3175e9c02d6f8b3) is one message in the system journal, with the fields HOSTTUNE_STATUS,
HOSTTUNE_SETTING, HOSTTUNE_TARGET, HOSTTUNE_WANT, HOSTTUNE_FOUND, HOSTTUNE_WRITTEN, HOSTTUNE_SOURCE
and HOSTTUNE_BY. Runs started by hand log their changes too. Who ran one is taken from SUDO_USER or
LOGNAME, so it is a record and not a proof.

Do not add ProtectKernelTunables, ProtectKernelModules, ProtectKernelLogs, ProtectSystem,
ProtectClock, PrivateDevices, PrivateNetwork or PrivateUsers to the unit. Each hides or freezes
something that hosttune reads or writes.

# RIVALS

*plan* and *verify* warn about whatever else sets a declared value differently, with its file and line or its unit.

*sysctl.d*
	It wins for an interface's own keys, which udev sets again; and for all while TuneD runs, since it does too.

*tmpfiles.d*, *sysfs.conf*
	They do not win, since *hosttune.service* runs after them. So verify names them only if a value has drifted or is only checked.

TuneD (its active profile; a line that cannot be worked out counts as differing), power-profiles-daemon,
cpufrequtils, *ondemand.service*
	They win.

Network managers and DHCP
	They win whenever they configure the interface again, except for a _.link_ file; see *hosttune-network*(7).

Slurm without *PropagateResourceLimitsExcept=MEMLOCK*
	It wins, since jobs get the submit host's limit.

Against a setting with *enforce: false*, every rival wins.

# IMAGES

*verify --image* fails for these items.

*boot.binary*
	It is missing, not executable, for another architecture, or lacks a library.

*boot.unit*
	It is not installed, disabled, masked, or no longer applies the whole profile. It is *unknown* with a condition of
	its own, or if a preset may disable it at the first boot.

*boot.profile*
	With a PROFILE: the image's own is missing, invalid, or does not cover it. Without one, a missing or invalid profile
	is exit 2.

*limits.\**, *services.\**
	A drop-in is missing or overridden.

*cmdline*
	An argument is missing from a GRUB or BLS entry, recovery entries aside. With no entries it is *unknown*.

*boot.arguments* and the rest of that section
	See *hosttune-boot*(7).

Any setting
	A rival would win.

It warns of a required module, or an NVIDIA driver version, that the image lacks. An image has no generations, so
after an edit in place *verify* warns of the drop-ins and boot arguments that have left the profile, and
*enable --prune* removes them. Enabling another profile removes those of the one that it replaces.

With *--only*, the first three items are left out, so a pass then does not mean that the image will come up tuned.

# TRIALS

A trial tries only settings that differ from the host, that take effect at once, and that can be wholly undone. A
setting is listed as not tried, and never written, if for any of its targets it:

- needs a reload, a restart or a reboot, as *services.\** and *boot.\** do
- loads a module, as a congestion control or a governor that the kernel does not list yet would
- is disruptive, or may be so to take back
- reaches only interfaces that come up later, as *default\_qdisc* does, or changes which IPv6 addresses and routes are
  learnt
- is a file under _/sys_ that is not known to be wholly undone. Those that are known: cpufreq, idle states, huge
  pages, ASPM, a disk's scheduler, queue depth and read-ahead, and an interface's queue length, polling and packet
  steering
- is the power limit of a GPU that is not known to have persistence, or turns persistence off; either may lose a power
  limit
- gives up huge pages, which the kernel may not find again
- would be refused by apply, or cannot be read

Settings that are only checked play no part. *limits.\** writes no file: the command gets those limits in the runs
with the profile, and in the others it has those of the caller's shell.

Under sudo the command runs as the user who called sudo, with that user's groups and home. It has sudo's environment
and *PATH*, so give a whole path, or *-- env PATH="$PATH" python train.py*. It has no terminal, and reads nothing on
standard input. After each run, whatever it has started has 2 s to end, daemons too; then that gets SIGTERM, and 10
s later SIGKILL. A process named *trial-keeper* sees to this, even if the trial itself gets SIGKILL;
*pidof hosttune* and *pkill -f* find the keeper too, so kill the trial by its id. What another service starts on the
command's behalf, as Docker and Slurm do, is out of its reach.

A trial that ends by its last run
	Exits 0. The host is as it was.

A trial that ends by a command or a write that fails, or something else that changes a setting while the trial has
it in effect
	Exits 1. The host is as it was.

A trial that ends by something else that changes a tried setting at another time, except irqbalance
	Exits 1. The host keeps that change, which the message names.

A trial that ends by Ctrl-C, SIGTERM or SIGHUP
	Exits 4. The host is as it was.

A trial that ends by SIGKILL, or a value that cannot be restored
	The host is as it was after the next refresh, even a paused one, or after *hosttune revert --last*, which undoes the
	trial and nothing before it. Until then *status* and *verify* warn.

A trial that ends by a process of the command that cannot be ended
	Exits 4. The host has its settings back, but still that process.

A trial that ends by a command that leaves files on the huge pages that were tried
	Exits 1. The host keeps those pages; the message says what to do.

"As it was" is about the tried settings, also on an interface that has appeared meanwhile. A change to any other,
even one that the profile has, stays.

During a trial hosttune's units do nothing and exit 0, and other commands that write exit 4. A refresh follows
however the trial ends. It takes back what a killed trial has left, unless another command has changed something
since. The generation, and what is set aside or paused, do not change. The history has a *trial* entry for the
writes, and a *trial-end* for taking them back.

# COMPARING HOSTS

*diff* also takes a file for each host, snapshots, and folders of either, from this or any earlier hosttune. Hosts
are compared with those of the same product, and each value that a minority holds is one line. Where no value has a
majority, the line has every group. Two hosts are compared whatever their products, and shown as *first -> second*.
One is compared with this host.

For *--expect*, a host counts as having answered under its own name or under the label of its line, with or without
the domain.

*diff* exits 1 if anything differs. Otherwise it exits 4 if an expected host gave no inventory, or if a host's line
was cut short, it could not read something (as without root), or it is the only one of its product. Each of those is
named.

An inventory has every typed setting that has a value, the sysctls and boot arguments, the *sysfs* files and modules
of the configured profile, the GPU and NIC drivers with their parameters and helper modules, versions of firmware,
microcode and kernel, the clock source, CPUs and memory, and a digest of what the generation in force says. Health
is left to *verify*.

*diff* ignores counters, identities and the link speed of an idle GPU. Of IRQ masks it compares only whether they
are *local*, *spread* or *crowded*. Sizes of memory may differ by 2% or 64 MiB. The limits that the kernel works out
from them, such as *kernel.threads-max*, may differ by 2% if they are 1000 or more. A sysctl or a device's setting
that a host lacks is no difference, since a count or a module shows the cause.

Generations differ if they say different things, also under an override that matches neither host. Comments, order
and spelling do not count. An inventory from hosttune 0.2 has only a digest of the text, so two of those are
compared by *generation text*. Beside newer ones, it passes if its text is one of theirs; otherwise *diff* names the
host, and exits 4 if nothing else differs.

A snapshot is a tree for *--root* and *diff*. It has the files that hosttune reads, what the NICs' drivers say, its
own version in *snapshot.json* and, from a live host, an inventory. *diff* uses that inventory; but if one of two
trees has none, it reads both by their files. What a snapshot from hosttune 0.1 never recorded is left out of a
comparison, with a note.

## What does not leave the host

A boot argument or a module's option looks like a credential if it has a name such as *bmc.password* or *token*, or
a value such as a URL. Inventories, snapshots and *diff* have *removed* in place of its value, so hosts that differ
only in it do not differ. *export* leaves it out, and says so.

In a snapshot that goes for the profile, the generations and the journal too, so *verify* and *status* still work
there. A comment that holds a credential is dropped, and so is the text of a profile that is not valid YAML. A
profile that only root may read is saved only if it had a credential to mask, and then it keeps its mode; *diff*
says so when it misses that generation. Digests are of the masked text, since a credential could be worked out from
those of the real one.

Inventories and snapshots also leave out serial numbers, keys, and the UUIDs of disks and GPUs. A snapshot leaves
out the lines of unit and PAM files that hosttune does not use, the rest of PCI config space, and all of the kernel
log but the Xids and the names of boot arguments that were refused. It does keep the host name and the boot id.

# METRICS

*--format prometheus* writes these series.

*hosttune\_items{setting, status}*
	The number of items.

*hosttune\_item\_not\_ok{setting, target, status}*
	1 for each item that is drift, pending, failed or unknown. One that is only a warning also has *severity="warn"*.

*hosttune\_generation*
	The generation in force, or 0.

*hosttune\_refresh\_paused*
	1 if the host is enabled, but nothing holds it.

*hosttune\_files\_invalid*
	1 if the configured profile cannot be used.

*hosttune\_exit\_code*
	The exit status. After an error only this and the next are written.

*hosttune\_last\_run\_timestamp\_seconds*
	When it ran.

*hosttune\_warnings*
	The number of warnings.

*hosttune\_info{command, profile, version}*
	1.

# WHEN THINGS GO WRONG

_/run_ is full or read-only
	Exits 4. Nothing is written, since the journal cannot be.

_/etc_ is full or read-only
	Exits 1. The drop-ins fail; the rest is applied.

_/var_ is full or read-only
	Exits 0. Tuning goes on, with a warning; the generation and the history wait in _/run_.

Standard output is closed or full
	Exits 4. The work is done and journaled.

SIGTERM
	Exits 4. It stops after the write in hand; apply again, or revert.

A device or a CPU vanishes
	Exits 0. Its items are *skipped: absent*; its originals are kept for a later revert.

A file of one device, CPU, node, IRQ or interface is unreadable or garbled
	Exits 4. That one is *unknown* under each setting that may cover it; the others are judged and applied.

systemd does not answer
	Exits 4. Its items are *unknown* after one *--timeout*; the rest is applied.

The journal is damaged or of a newer format, or the boot id is missing
	Exits 4. It is kept, and nothing is written. A refresh that finds no drift looks only at its first and last bytes.

The journal has a record of an unknown kind
	Exits 0. That record is kept, with a warning; the rest is reverted.

The journal is another boot's
	Exits 0. It is ignored.

Memory runs out
	Exits 4. As for a crash.

A file of the host is refused past 1 MiB, and a configuration file past 20,000 lines.

# ENVIRONMENT

*HOSTTUNE_NVIDIA_ROOT*
	Where NVML is, if it is not with the host's libraries, in GPU Operator's _/run/nvidia/driver_ or in GKE's
	_/home/kubernetes/bin/nvidia_. It names a driver's root or a folder of libraries, and is tried before those.
	Under *--host* the path is the host's.

# FILES

_/etc/hosttune/profile.yaml_, _/etc/hosttune/profile.d/_, _/etc/hosttune/profiles/_
	The configured profile, and profiles by name.

_/etc/systemd/system-preset/50-hosttune-enabled.preset_
	Keeps the unit enabled when presets are applied, as at an image's first boot.

_/run/hosttune/journal.json_
	The original values, for this boot. If it is damaged, apply and revert keep it and exit 4. A
	record of a kind that only a later version knows is kept, with a warning.

_/etc/hosttune/included/_
	The files that an enabled profile includes.

_/var/lib/hosttune/_
	The generations, which of them is in force, and the history (4 MiB at most; the oldest half goes
	first). If it cannot be written, tuning goes on with a warning, and they wait in _/run/hosttune_.

_/var/lib/hosttune/boot.json_
	What the *boot* section has put into the loader's files, what was there before, and which tries have failed.

_/etc/default/grub.d/zz-hosttune.cfg_, _/etc/default/grub.hosttune_, _/etc/grub.d/10\_hosttune_
	The *boot* section for GRUB, with drop-ins or without; and the entries that try it.

_/etc/modprobe.d/zz-hosttune.conf_
	The section's module settings, where the loader cannot be written.

_/run/hosttune/holding.json_, _/run/hosttune/generations/_
	What refreshes hold in this boot, and a copy of *@current*.

_/run/hosttune/learnt/_
	What this boot's writes have shown: the values that NIC drivers round, immovable vectors, and writes that did not
	last. How far each NIC's counts of lost links are too high. Only for root: what checks have read of the kernel's log,
	which ports have been active, and when each infoROM was last validated.

_/run/hosttune.refresh_
	That an event asks for a refresh.

_/run/hosttune/lock_
	Serialises writers. Only root can open it.

_/var/lib/hosttune/reboot-request.json_
	What *--reboot-file* last asked a reboot for.

_/var/lib/hosttune/awaited.json_
	The checks, such as *ecc*, that root has found pending a reboot. In a later boot they are drift.

_/run/hosttune/every.lock_
	Held while *apply --every* runs.

_/run/hosttune/trial.lock_
	Tells refreshes and other writers that a trial is running.

_90-hosttune-\*.conf_
	Drop-ins in _/etc/security/limits.d_, _/etc/systemd/\*.conf.d_ and _/etc/systemd/system/UNIT.d_.
	Each starts with "# managed by hosttune"; a file in its place without that line is left alone,
	and its item fails.

# EXAMPLES

See what is wrong with a host, and why Slurm's job 4711 is slow:

```
hosttune doctor
hosttune doctor --job 4711 -v
```

See what would change, apply it, and check it:

```
hosttune plan auto
hosttune apply auto
hosttune verify auto
```

Keep it so, across boots:

```
hosttune enable --now auto
```

See whether a profile makes a job faster:

```
sudo hosttune trial auto --metric '([0-9.]+) tokens/s' -- ./short-run.sh
```

# SEE ALSO

*hosttune-profile*(5), *hosttune-boot*(7), *hosttune-network*(7), *hosttune-checks*(7), *systemd.exec*(5), *limits.conf*(5)
