# shellcheck shell=bash disable=SC2034
# For the cases, inside the guest. The first check that fails ends the case.
[[ -e /run/lab/script ]] || { echo "only for the test guest" >&2 && exit 2; }
set -uo pipefail
[[ -e began ]] || touch began # for ./run, which gives up on a guest that never gets here

CPU=/sys/devices/system/cpu
THP=/sys/kernel/mm/transparent_hugepage
PCI=/sys/bus/pci/devices
NVME=0000:43:00.0 E1000=0000:44:00.0 VIRTIO=0000:81:00.0 VMXNET=0000:82:00.0 # nodes 0, 0, 1, 1
OUT=/run/last-output

fail() {
	echo "FAILED at line ${BASH_LINENO[-2]}: $*"
	exit 1
}

same() { # WHAT EXPECTED ACTUAL
	[[ $2 == "$3" ]] || fail "$1: expected '$2', got '$3'"
	echo "ok $1"
}

exits() { # STATUS COMMAND...; keeps its output in $OUT
	local expected=$1 status=0
	shift
	"$@" >$OUT 2>&1 || status=$?
	[[ $status == "$expected" ]] || fail "'$*' exited $status, not $expected:"$'\n'"$(<$OUT)"
	echo "ok $*"
}

said() { # REGEX, in the last output
	grep -Eq -- "$1" $OUT || fail "no '$1' in:"$'\n'"$(<$OUT)"
	echo "ok said $1"
}

eventually() { # SECONDS COMMAND...
	local deadline=$((SECONDS + $1))
	shift
	until "$@" >$OUT 2>&1; do
		((SECONDS < deadline)) || fail "timed out waiting for '$*':"$'\n'"$(<$OUT)"
		sleep 0.5
	done
	echo "ok eventually $*"
}

reboot_guest() { exit 194; }
install_stage() { cp -r --remove-destination stage/usr/. /usr; } # a refresh may be running the old binary
profile() { mkdir -p /etc/hosttune && cat >/etc/hosttune/profile.yaml; }

slurm_conf() { # a cluster of one host, with the further lines on standard input
	printf '%s\n' ClusterName=lab SlurmctldHost=guest SlurmUser=slurm StateSaveLocation=/var/lib/slurm/slurmctld \
		SlurmdSpoolDir=/var/lib/slurm/slurmd SlurmctldPidFile=/run/slurmctld.pid "$(cat)" >/etc/slurm/slurm.conf
}

has_grub() { [[ -d /boot/grub ]]; }
loader_files() { # their names, modes and sums
	find /boot/grub/ /boot/efi/loader/entries/ /etc/default/grub* /etc/grub.d/ /etc/kernel/ -maxdepth 1 -type f \
		-printf '%m ' -exec cksum {} \; 2>/dev/null | sort
	find /sys/firmware/efi/efivars/ /etc/systemd/system/ -name 'LoaderEntryOneShot*' -o -name hosttune-confirm.service 2>/dev/null | sort
}
install_kernel() { # VERSION: this kernel, perhaps under another name
	local name
	for name in vmlinuz initrd.img; do
		[[ -e /boot/$name-$1 ]] || ln "/boot/$name-$(uname -r)" "/boot/$name-$1"
	done
	if has_grub; then update-grub; else kernel-install add "$1" "/boot/vmlinuz-$1" "/boot/initrd.img-$1"; fi
}
# Under emulation GRUB's generator takes a minute, mostly to ask grub-probe the same questions again.
quicken_generator() {
	has_grub || return 0
	chmod -x /etc/grub.d/{05_debian_theme,20_linux_xen,30_os-prober,30_uefi-firmware}
	mv /usr/sbin/grub-probe{,.real}
	install /dev/stdin /usr/sbin/grub-probe <<-'END'
		#!/bin/sh
		answer="/var/cache/grub-probe/$*/answer"
		if [ ! -e "$answer" ]; then
			mkdir -p "${answer%/*}" && "$0.real" "$@" >"$answer.new" && mv "$answer.new" "$answer" || exit
		fi
		while read -r line || [ "$line" ]; do echo "$line"; done <"$answer"
	END
	update-grub 2>/dev/null
}
booted_with() { grep -qE -- "(^| )$1( |$)" /proc/cmdline; } # REGEX, for whole arguments
try_has_ended() { [[ ! -L /etc/systemd/system/multi-user.target.wants/hosttune-confirm.service ]]; }
await_verdict() { eventually 300 try_has_ended; }
boot_section() { hosttune "$1" "${@:3}" - <<<"boot: $2"; } # VERB SECTION [OPTION...]

selected() { sed 's/.*\[\(.*\)\].*/\1/' "$1"; }
governors() { sort -u $CPU/cpufreq/policy*/scaling_governor | xargs; }
netdev() { basename "$(find "$PCI/$1/" -path '*/net/*' -prune -print -quit)"; }
link_up() { ip link set "$(netdev "$1")" up; }
masks() { # ADDRESS: its vectors' CPU lists, in order
	local irq
	for irq in $(find "$PCI/$1/msi_irqs" -type f -printf '%f\n' | sort -n); do
		[[ ! -e /proc/irq/$irq ]] || echo "$(<"/proc/irq/$irq/smp_affinity_list")"
	done | xargs
}
ask_irqbalance() { # COMMAND
	python3 - "$1" <<-'END'
		import glob, os, socket, struct, sys
		with socket.socket(socket.AF_UNIX) as daemon:
		    daemon.connect(glob.glob("/run/irqbalance/*.sock")[0])
		    daemon.sendmsg([sys.argv[1].encode() + b"\0"],
		                   [(socket.SOL_SOCKET, socket.SCM_CREDENTIALS, struct.pack("3i", os.getpid(), 0, 0))])
		    print(daemon.makefile().read())
	END
}
bans() { ask_irqbalance setup | grep -oP 'IRQ \K\d+' | sort -n | xargs; }
DCB=0000:00:10.0 QUEUES=0000:83:00.0 # after add_dcb_nic, and with GUEST_QUEUES
load_labdcb() { # [PARAMETER]...: in place of the device's own driver, now and at each boot
	rmmod ne2k_pci labdcb 2>/dev/null
	install -D labdcb.ko /opt/labdcb.ko
	echo "install ne2k_pci /usr/sbin/insmod /opt/labdcb.ko $*" >/etc/modprobe.d/labdcb.conf
	modprobe ne2k_pci && udevadm settle
}
shown() { ethtool "$1" "$2" | awk -v label="$3:" '$1 == label { value = $2 } END { print value }'; } # OPTION INTERFACE LABEL
pose() { # ADDRESS CLASS: QEMU cannot be an NVIDIA device, but sysfs can be covered
	echo 0x10de >/run/vendor && echo "$2" >"/run/class-$1"
	mount --bind /run/vendor "$PCI/$1/vendor" && mount --bind "/run/class-$1" "$PCI/$1/class"
}
pose_as_gpu() { pose "$1" 0x030200; }
process_limit() { # UNIT LABEL
	sed -n "s/^$2 *\([^ ]*\) *\([^ ]*\).*/\1 \2/p" "/proc/$(systemctl show "$1" -p MainPID --value)/limits"
}
reloads() { journalctl -q -b _PID=1 | grep -c 'Reloading\.'; }
as_user() { setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"; }
sleeper() { # NAME: a service that only runs
	printf '[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n' \
		>"/usr/lib/systemd/system/$1.service"
	systemctl daemon-reload
}
silence_systemd() { # covers its socket with one that accepts, and never answers
	python3 -c 'import socket, time; s = socket.socket(socket.AF_UNIX); s.bind("/run/silent"); s.listen(99); time.sleep(999)' &
	eventually 30 mount --bind /run/silent /run/systemd/private
}
has() { [[ $("${@:2}") == "$1" ]] || { "${@:2}" && false; }; } # EXPECTED COMMAND...; for eventually

# For power cuts. The notes are on the host, and not cached, so they outlive a cut.
CUTS=20 NOTES=/run/lab WRITING_CALLS=write,fsync,syncfs,renameat,unlinkat,symlinkat
trace_writes() { strace -qq -y -o $NOTES/trace -e trace=$WRITING_CALLS "$@"; } # COMMAND...
# At that one of the traced calls from the ledger's first write to its last, the command is killed and the guest is reset.
cut_power_in() { # CUT COMMAND...
	local first last line call
	first=$(grep -n boot.json $NOTES/trace | sed -n '1s/:.*//p') last=$(grep -n boot.json $NOTES/trace | sed -n '$s/:.*//p')
	line=$((first + (last + 1 - first) * ($1 - 1) / (CUTS - 1)))
	call=$(sed -n "${line}s/(.*//p" $NOTES/trace)
	[[ $call =~ ^[a-z]+$ ]] || call='write' # the line tells of the generator's end
	exec 3>/proc/sysrq-trigger
	if has_grub && (($1 % 10 == 0)); then # while the generator runs
		"${@:2}" &
		until [[ -s /boot/grub/.hosttune.cfg.new ]]; do sleep 0.1; done
		sleep $(($1 / 10))
	else
		strace -qq -o /dev/null -e trace=$WRITING_CALLS \
			-e "inject=$call:signal=KILL:when=$(head -n "$line" $NOTES/trace | grep -c "^$call(")" "${@:2}"
	fi >/dev/null 2>&1
	echo b >&3
	sleep 60
}
confirm_by_hand() { # the unit stays, but does nothing
	mkdir -p /etc/systemd/system/hosttune-confirm.service.d
	printf '[Service]\nExecStart=\nExecStart=true\n' >/etc/systemd/system/hosttune-confirm.service.d/idle.conf
}
