# shellcheck shell=bash source=tests/vm/lib.sh
# SIGKILL at 100 random points of apply and revert, on a real kernel.
# kernels: 6.12
# slow: three minutes
. ./lib.sh
install_stage
link_up $VMXNET
echo madvise >$THP/enabled
profile <<-END
	include: [gpu-node]
	memory: {hugepages: {2M: 4}}
	pcie: {aspm_policy: performance}
	devices: {nic: {irq_affinity: 0}}
	sysctl: {vm.dirty_bytes: 100000000}
END
state() {
	cat $CPU/cpufreq/policy*/scaling_governor $THP/enabled /proc/sys/kernel/numa_balancing /proc/irq/*/smp_affinity_list \
		/proc/sys/vm/{max_map_count,min_free_kbytes,nr_hugepages,dirty_ratio,dirty_bytes} \
		/sys/module/pcie_aspm/parameters/policy
	find /etc/security /etc/systemd -name '*hosttune*' -type f -print -exec cat {} +
}
original=$(state)
exits 0 hosttune apply
tuned=$(state)
exits 0 hosttune revert

# Counted from the first change in /run/hosttune, so that the kills fall among the writes and not in the loader.
cat >/run/killer.py <<-'END'
	import os, random, subprocess, sys, time
	random.seed(sys.argv[2])
	before = os.stat("/run/hosttune").st_mtime_ns
	child = subprocess.Popen(["hosttune", "-q", sys.argv[1]])
	while os.stat("/run/hosttune").st_mtime_ns == before and child.poll() is None:
	    time.sleep(0.001)
	time.sleep(random.uniform(0, 0.04))
	child.kill()
	sys.exit(child.wait() != -9)
END
kills=0 part_way=0
for ((round = 0; kills < 100; round++)); do
	((round < 400)) || fail "only $kills kills landed"
	verb=apply
	((round % 2 == 0)) || { verb=revert && hosttune -q apply; }
	python3 -S /run/killer.py $verb $round && kills=$((kills + 1))
	now=$(state)
	[[ $now == "$original" || $now == "$tuned" ]] || part_way=$((part_way + 1))
	if ((round % 4 < 2)); then
		hosttune -q apply || fail "apply after round $round"
		same "apply converges after round $round" "$tuned" "$(state)"
	fi
	hosttune -q revert || fail "revert after round $round"
	same "revert restores after round $round" "$original" "$(state)"
done
exits 0 test $part_way -ge 20
echo "note: $kills kills in $round rounds; $part_way left the host part-way"
