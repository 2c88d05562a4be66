# shellcheck shell=bash source=tests/vm/lib.sh
# Times hosttune against TuneD and a bash script. It fails if a command does, never for a time.
# kernels: 6.1
# slow: it is a benchmark
. ./lib.sh
install_stage
install floor tune.sh /usr/local/sbin && install -D -m 644 -t /etc/tuned/five tuned.conf
echo five >/etc/tuned/active_profile && echo manual >/etc/tuned/profile_mode
link_up $VMXNET
cd /run || exit
cat >five.yaml <<-END
	cpu: {governor: performance}
	memory: {thp: madvise, numa_balancing: false, max_map_count: 1048576}
	pcie: {aspm_policy: performance}
END
cat five.yaml - >seven.yaml <<-END
	devices: {'$VMXNET': {irq_affinity: 3}}
	limits: {memlock: unlimited}
END

writes() { # GOVERNOR THP BALANCING MAPS POLICY
	echo floor write "$(printf "%s $1 " $CPU/cpufreq/policy*/scaling_governor)" $THP/enabled "$2" \
		/proc/sys/kernel/numa_balancing "$3" /proc/sys/vm/max_map_count "$4" /sys/module/pcie_aspm/parameters/policy "$5"
}
untune="sh -c 'rm -rf /run/hosttune; $(writes schedutil always 1 65530 default)'"

# Sets $ours, $theirs and $least to medians in ms. In rounds, so that a busy moment falls on all alike.
race() { # PREPARE OURS THEIRS LEAST
	local round
	rm -f ours.* theirs.* least.*
	for round in {1..15}; do
		exits 0 hyperfine -N -w1 -r4 -p "$1" --export-json "ours.$round" "$2"
		exits 0 hyperfine -N -w1 -r4 -p "$1" --export-json "least.$round" "$4"
		((round % 3)) || exits 0 hyperfine -N -r3 -p "$1" --export-json "theirs.$round" "$3"
	done
	read -r ours theirs least < <(python3 -c 'import glob, json, statistics
print(*(1000 * statistics.median(time for path in glob.glob(side + ".*") for time in json.load(open(path))["results"][0]["times"])
        for side in ("ours", "theirs", "least")))')
}
report() { # WORK PEER
	awk -v work="$1" -v peer="$2" -v a="$ours" -v b="$theirs" -v c="$least" 'BEGIN {
		printf "note: %s: %.1f ms, %s %.0f ms: %.1f times faster; %.2f times the floor of %.1f ms\n", work, a, peer, b, b / a, a / c, c }'
}

systemctl start tuned
eventually 120 tuned-adm verify
race true 'hosttune verify five.yaml' 'tuned-adm verify' floor
report 'verify, five settings' 'tuned-adm verify'
systemctl stop tuned

sed -i 's/^daemon = 1/daemon = 0/' /etc/tuned/tuned-main.conf
race "$untune" 'hosttune apply five.yaml' 'tuned -l -P' "$(writes performance madvise 0 1048576 performance)"
report 'apply, five settings' 'TuneD without its daemon'
eval "$untune" && tuned -l -P
exits 0 hosttune verify five.yaml

exits 0 tune.sh apply
race true 'hosttune verify seven.yaml' 'tune.sh verify' floor
report 'verify, seven settings' 'the bash script'

# The refresh is the unit's own command. The timer is stopped, since its runs would be counted too.
exits 0 hosttune enable --now seven.yaml
systemctl stop hosttune-refresh.timer
for round in {1..10}; do
	exits 0 hyperfine -N -w1 -r8 --export-json "cpu.$round" 'hosttune verify' 'hosttune apply --refresh --from-unit --quiet'
done
python3 -c 'import glob, json, statistics
rounds = [json.load(open(path))["results"] for path in glob.glob("cpu.*")]
verify, refresh = (1000 * statistics.median(result["user"] + result["system"] for result in side) for side in zip(*rounds))
print(f"note: CPU time of a refresh of the seven: {refresh:.1f} ms; of verify: {verify:.1f} ms")'
