# shellcheck shell=bash source=tests/vm/lib.sh
# A host that a released .deb has enabled and tuned carries on under this version's, which changes nothing by itself.
# kernels: 6.1
. ./lib.sh
[[ -f 0.1.deb && -f 0.2.deb ]] || { echo "note: SKIPPED, since this copy has no git history back to the releases" && exit 0; }

upgrade() { # the function `values` must print the same before and after
	local released before
	released=$(hosttune --version) before=$(values)
	exits 0 dpkg -i this.deb
	[[ $(hosttune --version) > $released ]] || fail "the version is still $released"
	exits 0 systemctl start hosttune-refresh
	same "after the upgrade from $released" "$before" "$(values)"
	exits 0 hosttune status && said '^Refresh: +holding \(pinned\)'
}

if ((GUEST_BOOT == 1)); then
	exits 0 dpkg -i 0.1.deb

	# The e1000e poses as a GPU, for the stand-in NVML.
	pose_as_gpu $E1000
	gpu=/run/nvml-standin/0000$E1000
	mkdir -p $gpu && echo >$gpu/handle && echo 0 >$gpu/persistence && echo 700000 >$gpu/power
	echo 200000 700000 >$gpu/power_range
	cp libnvidia-ml.so.1 /usr/lib && ldconfig
	link_up $VMXNET && systemctl start irqbalance
	eventually 60 compgen -G '/run/irqbalance/*.sock'

	values() { echo "$(governors) $(cat /proc/sys/vm/max_map_count $gpu/{persistence,power} | xargs)"; }
	original=$(values)
	exits 0 hosttune enable - <<-END
		include: [gpu-node]
		devices: {gpu: {persistence: true, power_limit_w: 450}, '$VMXNET': {irq_affinity: '0'}}
	END
	exits 0 systemctl start hosttune
	systemctl daemon-reload
	exits 0 cat /run/hosttune/journal.json && said '"kind":"gpu"' && said '"kind":"irqbalance"'

	upgrade
	exits 0 hosttune verify @current
	echo 65530 >/proc/sys/vm/max_map_count
	exits 0 systemctl start hosttune-refresh
	same "after a refresh" 'performance 262144 1 450000' "$(values)"
	same "generations that the upgrade has made" '' "$(find /var/lib /run -path '*/hosttune/generations/*')"
	exits 0 hosttune revert && said 'banned ->'
	same "after revert" "$original" "$(values)"
	same "drop-ins after revert" '' "$(find /etc -name '90-hosttune*')"
	exits 0 dpkg --purge hosttune
	rm /usr/lib/libnvidia-ml.so.1
	reboot_guest
fi

values() { echo "$(sysctl -n vm.swappiness vm.zone_reclaim_mode | xargs) $(su - root -c 'ulimit -l') $(hosttune list | grep -c '^@')"; }
if ((GUEST_BOOT == 2)); then
	# Version 0.2 leaves what has left the profile: here a sysctl and a limit. Then a bad edit is rolled back.
	su - root -c 'ulimit -l' >untuned-limit
	exits 0 dpkg -i 0.2.deb
	profile <<<'{sysctl: {vm.swappiness: 10, vm.zone_reclaim_mode: 1}, limits: {memlock: 1G}}'
	exits 0 hosttune enable
	exits 0 systemctl start hosttune
	for swappiness in 20 30; do
		profile <<<"sysctl: {vm.swappiness: $swappiness}"
		exits 0 hosttune apply
	done
	exits 0 hosttune rollback
	# Its rollback prunes, so the leftovers are made once more.
	exits 0 hosttune apply @1
	exits 0 hosttune apply
	same "as 0.2 has left it" '20 1 1048576 3' "$(values)"

	upgrade
	said '^Generation: +2.*rollback' && said '^Next apply: .*vm.zone_reclaim_mode'
	sed -i '1i # A comment.' /etc/hosttune/profile.yaml
	reboot_guest
fi

eventually 90 systemctl is-active hosttune
same "after a boot" '20 0 1048576 3' "$(values)"
exits 0 hosttune status && said '^Next apply: .*limits.memlock'
exits 0 hosttune apply
same "after a person's apply" "20 0 $(<untuned-limit) 3" "$(values)"
exits 0 hosttune rollback
same "one step further back" '10 1 1048576 3' "$(values)"
