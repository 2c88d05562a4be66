# shellcheck shell=bash source=tests/vm/lib.sh
# A host that a released .deb has enabled and tuned carries on under this version's, which changes nothing by itself,
# and can then roll back and revert. Version 0.1 has neither generations nor a boot section.
# kernels: grub
. ./lib.sh
[[ -f 0.1.deb && -f 0.2.deb ]] || { echo "note: SKIPPED, since this copy has no git history back to the releases" && exit 0; }

status_fields() { # KEY...
	hosttune status --format json | python3 -c 'import json, sys; print(*map(json.load(sys.stdin).get, sys.argv[1:]))' "$@"
}
drop_ins() { find /etc -name '*-hosttune*' ! -name '*.preset' -type f -exec cksum {} + | sort; }
upgrade() { # the function `values` must print the same before and after
	local released before
	released=$(hosttune --version) before=$(values; drop_ins; loader_files)
	exits 0 dpkg -i this.deb
	[[ $(hosttune --version) > $released ]] || fail "the version is still $released"
	exits 0 systemctl start hosttune-refresh
	same "after the upgrade from $released" "$before" "$(values; drop_ins; loader_files)"
	same "refreshes" 'True holding pinned' "$(status_fields enabled refresh refresh_mode)"
}

if ((GUEST_BOOT == 1)); then
	quicken_generator
	loader_files >/root/loader
	cat /proc/cmdline >/root/cmdline
	exits 0 dpkg -i 0.1.deb

	# The e1000e poses as a GPU, for the stand-in NVML.
	pose_as_gpu $E1000
	gpu=/run/nvml-standin/0000$E1000
	mkdir -p $gpu && echo >$gpu/handle && echo 0 >$gpu/persistence && echo 700000 >$gpu/power
	echo 200000 700000 >$gpu/power_range
	cp libnvidia-ml.so.1 /usr/lib && ldconfig
	link_up $VMXNET && systemctl start irqbalance
	eventually 60 compgen -G '/run/irqbalance/*.sock'

	values() { echo "$(governors) $(cat /proc/sys/vm/max_map_count $gpu/{persistence,power} | xargs) bans: $(bans)"; }
	with_power() { # WATTS
		echo "include: [gpu-node]"
		echo "devices: {gpu: {persistence: true, power_limit_w: $1}, '$VMXNET': {irq_affinity: '0'}}"
	}
	original=$(values)
	exits 0 hosttune enable - <<<"$(with_power 450)"
	exits 0 systemctl start hosttune
	systemctl daemon-reload
	exits 0 cat /run/hosttune/journal.json && said '"kind":"gpu"' && said '"kind":"irqbalance"'
	exits 0 bans && said '[0-9]'
	tuned="performance 262144 1 450000 bans: $(<$OUT)"

	upgrade
	exits 0 hosttune verify @current
	echo 65530 >/proc/sys/vm/max_map_count
	exits 0 systemctl start hosttune-refresh
	same "after a refresh" "$tuned" "$(values)"
	same "generations that the upgrade has made" '' "$(find /var/lib /run -path '*/hosttune/generations/*')"

	exits 2 hosttune rollback # there is nothing to go back to yet
	exits 0 hosttune apply
	exits 0 hosttune enable --now - <<<"$(with_power 300)"
	same "after a change" "${tuned/450000/300000}" "$(values)"
	exits 0 hosttune rollback
	same "after its rollback" "$tuned" "$(values)"
	exits 0 hosttune revert
	same "after revert" "$original" "$(values)"
	same "drop-ins after revert" '' "$(drop_ins)"
	same "the loader's files" "$(</root/loader)" "$(loader_files)"

	# To save a boot, the next release gets the same host, without what a boot would have dropped.
	exits 0 dpkg --purge hosttune
	systemctl stop irqbalance
	umount "$PCI/$E1000"/{vendor,class} && rm -rf /usr/lib/libnvidia-ml.so.1 /run/hosttune*
fi

our_arguments() { grep -owE 'quiet|(nmi_watchdog|transparent_hugepage|hosttune\.try)=\w+' | sort -u | xargs; }
next_boot() { grep -m1 -E '^\s*linux\s' /boot/grub/grub.cfg | our_arguments; }
settings() { echo "$(sysctl -n vm.swappiness vm.zone_reclaim_mode | xargs) $(su - root -c 'ulimit -l')"; }
values() { echo "$(settings) $(hosttune list | grep -c '^@') $(next_boot)"; }
LEFT=nmi_watchdog=0 FIRST=transparent_hugepage=madvise SECOND=transparent_hugepage=never

case $GUEST_BOOT in
1)
	# Version 0.2 leaves what has left the profile: here a sysctl, a limit and an argument. A bad edit is rolled back.
	settings >/root/settings
	exits 0 dpkg -i 0.2.deb
	systemctl daemon-reload
	profile <<-END
		sysctl: {vm.swappiness: 10, vm.zone_reclaim_mode: 1}
		limits: {memlock: 1G}
		boot: {arguments: [$LEFT, $FIRST], without: [quiet]}
	END
	exits 0 hosttune enable
	exits 0 systemctl start hosttune
	for swappiness in 20 30; do
		profile <<<"{sysctl: {vm.swappiness: $swappiness}, boot: {arguments: [$SECOND], without: [quiet]}}"
		exits 0 hosttune apply
	done
	exits 0 hosttune rollback
	# Its rollback prunes, so the leftovers are made once more.
	exits 0 hosttune apply @1
	exits 0 hosttune apply
	same "as 0.2 has left it" "20 1 1048576 3 $LEFT $SECOND" "$(values)"

	upgrade
	same "the generation, and whether by a rollback" '2 True' "$(status_fields generation rolled_back)"
	exits 0 status_fields waiting && said vm.zone_reclaim_mode && said nmi_watchdog
	sed -i '1i # A comment.' /etc/hosttune/profile.yaml
	loader_files >/root/upgraded
	reboot_guest
	;;
2)
	eventually 90 systemctl is-active hosttune
	same "this boot's arguments" "$LEFT $SECOND" "$(our_arguments </proc/cmdline)"
	same "after a boot" "20 0 1048576 3 $LEFT $SECOND" "$(values)"
	same "the loader's files after a boot" "$(</root/upgraded)" "$(loader_files)"
	exits 0 hosttune verify @current
	exits 0 status_fields waiting && said limits.memlock

	exits 0 hosttune apply
	same "after a person's apply" "20 0 $(cut -d' ' -f3 /root/settings) 3 TRY $SECOND" "$(values | sed 's/hosttune.try=\w*/TRY/')"
	exits 0 hosttune rollback
	same "one step further back" "10 1 1048576 3 $LEFT $FIRST" "$(values)"

	exits 0 hosttune revert
	same "after revert, which leaves an enabled host its arguments" "$(</root/settings) 3 $LEFT $FIRST" "$(values)"
	exits 0 hosttune revert --only boot
	same "the loader's files after revert" "$(</root/loader)" "$(loader_files)"
	same "drop-ins after revert" '' "$(drop_ins)"
	exits 0 hosttune disable # or the next boot would tune it again
	reboot_guest
	;;
3)
	same "the kernel's command line" "$(</root/cmdline)" "$(</proc/cmdline)"
	same "the settings" "$(</root/settings)" "$(settings)"
	;;
esac
