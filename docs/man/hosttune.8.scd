hosttune(8)

# NAME

hosttune - make a Linux GPU host match a profile, and prove it

# SYNOPSIS

*hosttune* _VERB_ [_OPTION_]... [_ARGUMENT_]

# DESCRIPTION

*hosttune* compares a YAML profile, see *hosttune-profile*(5), with the state in effect on a host.
What it could not read never passes.

Apply checks the whole profile first, writes only what differs, and reads each write back. It never
restarts a service, resets a device or reboots. Every change but loading a module can be undone,
even after a crash part-way.

_PROFILE_ is a path (it has a slash, or ends in .yaml or .yml), *-* for standard input, or a name.
A name is looked up as _/etc/hosttune/profiles/NAME.yaml_, then among the built-in profiles. With no
_PROFILE_ it is _/etc/hosttune/profile.yaml_ followed by _/etc/hosttune/profile.d/\*.yaml_ in name
order.

# VERBS

*plan* [_PROFILE_]
	Show what apply would change. Writes nothing.

*apply* [_PROFILE_]
	Write what differs. A failed item does not stop the others.

*verify* [_PROFILE_]
	Check that the profile is in effect. Also spelled *--verify*. It needs no root, but without it
	PCI registers are unknown. A run that judges nothing does not pass.

*revert*
	Restore what was there before the first apply of this boot, and remove hosttune's drop-ins. A
	value that someone else has changed since is left, with a warning. The original of a target that
	has gone, such as an offline CPU, is kept for a later revert.

*enable* [_PROFILE_]
	Enforce the profile from the next boot on: record it as _/etc/hosttune/profile.yaml_ (a file is
	copied, with the paths that it includes), write its drop-ins, and enable the unit. It changes no
	kernel state. Without _PROFILE_ it keeps the one that is there. It exits 1, having changed nothing,
	if the unit is missing or masked, or if it would replace a profile.yaml that is not its own.

*disable*
	Disable the unit and remove the drop-ins. The profile and kernel state stay.

*validate* [_PROFILE_]
	Check the profile alone, and warn about values that are known to do harm. Reads no host state.

*show* [_PROFILE_]
	Print the merged profile for this host, with each value's source and the overrides that matched.

*list*
	List the built-in and installed profiles.

*explain* [_SETTING_]
	Say what a setting or a section does, its values, and its risks.

*topology*
	Show the NUMA nodes, GPUs and NICs, and a matrix like that of *nvidia-smi topo -m*. With *-v*, the
	PCIe tree too.

*exec* *--gpu* _N_[,_N_...]|*local-rank* -- _COMMAND_...
	Run a command on the CPUs, and preferring the memory, beside those GPUs, within the CPUs that the
	caller has. _N_ is nvidia-smi's number. *local-rank* takes LOCAL_RANK, SLURM_LOCALID or
	OMPI_COMM_WORLD_LOCAL_RANK through CUDA_VISIBLE_DEVICES; if the GPUs differ in model, set
	CUDA_DEVICE_ORDER=PCI_BUS_ID. *--device* _SELECTOR_ names any devices instead. The exit status is
	the command's, or 125, 126 or 127 as for *env*(1).

*snapshot* _DIR_
	Save what hosttune reads, without secrets or serial numbers, in a new directory, for *--root* and
	*diff*. Exits 4 if something could not be read.

*diff* _DIR_ [_DIR_]
	Show how two snapshots, or one and this host, differ. Exits 1 if they do.

*export*
	Print this host's typed settings as a profile that passes here and fits its twins. Exits 4 if
	something could not be read.

*import* _FILE_
	Print a TuneD profile, with its includes, or a sysctl.conf as a profile. Each line that cannot be
	carried over becomes a "# NOT IMPORTED" comment with the reason, and the exit status is then 1.

# OPTIONS

Options go before or after the verb.

*--root* _DIR_
	Work on a host's tree (_sys/_, _proc/_, _etc/_, _run/_): a snapshot, a fixture, or a host mounted
	into a container. Nothing outside it is read as host state or written, whatever its symbolic
	links say. systemd, NVML, modprobe and the caller's own process are not consulted: what needs
	them is skipped as offline, and a limit is judged from its files. If _DIR/proc_ is a real procfs
	those items are unknown instead, as is *net.\** from another network namespace. A profile's path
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

*--strict*
	For verify and plan: absent and inactive items are drift, and offline ones unknown, except where
	the profile says *required: false*.

*--reload*
	For apply, revert, enable and disable: reload systemd if a limit is waiting for that. It is not the default
	because a reload can take GPUs away from running containers.

*--atomic*
	For apply: stop at the first failed item and undo the run. What was undone is drift again.

*--prune*
	For apply, plan and enable: restore settings that have left the profile, and targets that a setting no
	longer covers. Without it they stay, with a warning.

*--wait* _SECONDS_
	For apply: give required devices and keys that long to appear.

*--last*
	For revert: undo only the latest run that wrote. It can be repeated for the last 16 runs; older
	ones are undone together.

*--dry-run*
	For revert: show what would be undone.

*--format* _FORMAT_
	*text* or *json*; for the verbs that yield items also *junit*, *prometheus* or *line*. An error is
	given in that format too. *line* is at most 200 characters, starts with "hosttune:", and is the same
	for the same drift.

*--output* _FILE_
	Write the result there, atomically.

*--timeout* _SECONDS_
	How long to wait for the lock, for systemd, and for NVML. The default is 30.

*--refresh*
	For hosttune's units: apply, but only between an apply and a revert, and without the checks and
	huge pages.

*--from-unit*
	For hosttune's units: log to the system journal, and reload systemd, if that is needed, while the
	system is still starting.

*-v*, *--verbose*
	One line for each item, instead of folding like items.

*-q*, *--quiet*
	No text but warnings and errors.

*--color* [_WHEN_]
	*auto*, *always* or *never*. Auto honours NO_COLOR.

*-h*, *--help*, *--version*
	Print help, for one verb if it is given, or the version.

# RESULTS

A run yields one item for each setting and target.

*ok*
	In effect.

*drift*
	Differs, or is required and absent.

*changed*
	This run wrote it and read it back.

*pending*
	Configured, but in effect only after the item's action: *reload*, *restart:*_UNIT_ or *reboot*. In
	JSON, *reload_first* says that systemd must be reloaded before the restart.

*skipped*
	Not judged. The reason is *absent*, *inactive* (a unit that is not running, a device that is
	powered down), *immovable*, *offline*, *at-boot*, or in a plan *deferred* (it depends on an
	earlier write).

*failed*
	Apply could not make it so: refused, did not hold, or required and absent.

*unknown*
	Could not be read.

# EXIT STATUS

The first that applies, in the order 2, 1, 4, 3, 0. Items with *severity: warn* do not count.

*0*
	verify: all in effect. apply, revert: all done, pending items and check-only drift aside. plan: a
	whole plan was made.

*1*
	verify found drift, or skipped every item; apply or revert has a failed item.

*2*
	Bad usage or a bad profile. Nothing was changed.

*3*
	verify: only pending items remain.

*4*
	Could not tell or could not run: unknown items, no permission, a time-out, a signal, or a journal
	or output that cannot be written.

# AT BOOT

*hosttune.service* applies the configured profile once udev has settled, and before slurmd,
containerd, docker, kubelet and logins. It fails if an item fails or no profile is configured.
Stopping it changes nothing.

While it is active, *hosttune-refresh.service* applies the profile again after hardware events, after
irqbalance starts, and once a minute. After *revert* it does nothing until the next apply or boot.

*systemctl status hosttune* shows the summary. Each change (MESSAGE_ID
6d0b3f0e5c7a4b1e9a52c8e47f3d1a60) and each failure or remaining drift
(b84e27c1f9a34d06a3175e9c02d6f8b3) is one journal entry, with the fields HOSTTUNE_STATUS,
HOSTTUNE_SETTING, HOSTTUNE_TARGET, HOSTTUNE_WANT, HOSTTUNE_FOUND and HOSTTUNE_SOURCE.

Do not add ProtectKernelTunables, ProtectKernelModules, ProtectKernelLogs, ProtectSystem,
ProtectClock, PrivateDevices, PrivateNetwork or PrivateUsers to the unit. Each hides or freezes
something that hosttune reads or writes.

# FILES

_/etc/hosttune/profile.yaml_, _/etc/hosttune/profile.d/_, _/etc/hosttune/profiles/_
	The configured profile, and profiles by name.

_/run/hosttune/journal.json_
	The original values, for this boot. If it is damaged, apply and revert keep it and exit 4.

_/etc/hosttune/included/_
	The files that an enabled profile includes.

_/run/hosttune/enforcing_, _/run/hosttune.refresh_
	That a refresh may act, and that an event asks for one.

_/run/hosttune/lock_
	Serialises writers. Only root can open it.

_90-hosttune-\*.conf_
	Drop-ins in _/etc/security/limits.d_, _/etc/systemd/\*.conf.d_ and _/etc/systemd/system/UNIT.d_.
	Each starts with "# managed by hosttune"; a file in its place without that line is left alone,
	and its item fails.

# EXAMPLES

See what would change, apply it, and check it:

```
hosttune plan gpu-node
hosttune apply gpu-node
hosttune verify gpu-node
```

# SEE ALSO

*hosttune-profile*(5), *systemd.exec*(5), *limits.conf*(5)
