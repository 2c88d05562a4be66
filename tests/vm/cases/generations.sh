# shellcheck shell=bash source=tests/vm/lib.sh
# What the real units hold after each command, across a typo, a rollback and boots.
# kernels: 6.12
. ./lib.sh

TUNED='performance never 10' DRIFTED='schedutil always 99'
site() { printf 'cpu: {governor: performance}\nmemory: {thp: never}\nsysctl: {vm.swappiness: %s}\n%s\n' "$1" "${2:-}"; }
values() { echo "$(governors) $(selected $THP/enabled) $(</proc/sys/vm/swappiness)"; }
refresh() { systemctl -q start hosttune-refresh 2>/dev/null; }
held() { # the values after all of them have drifted, and a refresh has run
	echo schedutil | tee $CPU/cpufreq/policy*/scaling_governor >/dev/null
	echo always >$THP/enabled && echo 99 >/proc/sys/vm/swappiness
	refresh
	values
}
logged() { journalctl --sync && journalctl -q -b -t hosttune -o cat "$@"; }

if ((GUEST_BOOT == 1)); then
	install_stage
	site 10 'limits: {memlock: 1G}' >/run/v1.yaml
	exits 0 hosttune enable /run/v1.yaml
	exits 0 systemctl start hosttune
	same "all is held" "$TUNED" "$(held)"

	exits 0 hosttune revert
	same "after revert" "$DRIFTED" "$(held)"
	exits 1 hosttune verify && said 'drift is not being corrected, since the host was reverted'
	journalctl --sync && exits 0 systemctl status hosttune && said 'drift is not being corrected, since the host was reverted'
	exits 0 hosttune apply --only cpu
	same "after apply --only cpu" 'performance always 99' "$(held)"
	exits 0 hosttune apply

	SUDO_USER=ops exits 0 hosttune apply - <<<'sysctl: {vm.swappiness: 30}' && said 'differs from the profile in force'
	same "advice to prune" '' "$(grep prune $OUT)"
	exits 0 logged HOSTTUNE_BY=ops HOSTTUNE_WRITTEN=30 && said 'vm.swappiness: 10 -> 30.*by ops'
	echo always >$THP/enabled && refresh
	same "a trial, after a refresh" 'performance never 30' "$(values)"
	exits 0 hosttune revert --last
	same "--last, after a refresh" "$TUNED" "$(values)"
	exits 0 hosttune revert --only memory.thp
	same "after revert --only" 'performance always 10' "$(held)"
	exits 0 hosttune apply

	site 20 'refresh: follow' | profile
	same "an edit, by default" "$TUNED" "$(held)"
	exits 0 as_user hosttune status && said '^Files: +differ'
	exits 0 hosttune apply
	same "drop-ins of the limit that has left" '' "$(find /etc -name '90-hosttune*')"

	# The refresh waits for the lock, and the profile changes meanwhile.
	exec 9</run/hosttune/lock && flock 9
	systemctl start --no-block hosttune-refresh
	eventually 30 pgrep -f 'hosttune apply --refresh'
	sleep 1 && site 25 'limits: {memlock: 1G}' | profile
	exec 9<&-
	refresh
	same "a refresh follows what it reads under the lock" 'performance never 25 1048576' "$(values) $(su - root -c 'ulimit -l')"

	systemctl stop hosttune-refresh.timer
	exits 3 hosttune verify @current --format prometheus && said '^hosttune_refresh_paused 1'

	# Only root may read this one.
	exits 0 hosttune apply - <<<'sysctl: {net.core.bpf_jit_harden: 2}'
	exits 0 hosttune history -v && said 'bpf_jit_harden: 0 -> 2'
	exits 0 as_user hosttune history -v && said 'bpf_jit_harden: not shown'
	exits 1 hosttune apply - --from-unit <<<'sysctl: {net.core.bpf_jit_harden: 77777}'
	exits 0 logged -o verbose HOSTTUNE_STATUS=failed && said bpf_jit_harden && same "secrets" '' "$(grep '[^0-9a-f]77777' $OUT)"

	mkdir /etc/hosttune/profile.d && echo 'memory: {thpp: madvise}' >/etc/hosttune/profile.d/a.yaml
	reboot_guest
elif ((GUEST_BOOT == 2)); then
	eventually 90 systemctl is-failed hosttune
	same "invalid files at boot" 'performance never 25' "$(values)"
	exits 0 hosttune status && said 'the last run of hosttune.service failed'
	exits 0 hosttune verify @current && said 'limits.memlock'
	echo 'memory: {thp: madvise}' >/etc/hosttune/profile.d/a.yaml
	same "once they are mended" 'performance never 25' "$(held)"
	exits 0 hosttune apply
	same "once they are applied" 'performance madvise 25' "$(held)"
	exits 1 systemctl is-failed hosttune
	same "the triggers" 'active active' "$(systemctl is-active hosttune-refresh.{path,timer} | xargs)"
	systemctl stop hosttune
	eventually 10 has inactive systemctl is-active hosttune-refresh.timer

	rm /etc/hosttune/profile.d/a.yaml
	site 40 | sed 's/{vm/{vm.swapiness: 1, vm/' | profile
	reboot_guest
elif ((GUEST_BOOT == 3)); then
	eventually 120 systemctl is-failed hosttune
	same "a misspelt key at boot" 'performance madvise 25 1048576' "$(values) $(su - root -c 'ulimit -l')"
	exits 0 logged && said 'vm.swapiness is new'
	site 40 | profile
	exits 0 hosttune apply
	exits 1 systemctl is-failed hosttune
	same "once it is mended and applied" 'performance never 40' "$(held)"

	mount -t tmpfs -o size=4k,nr_inodes=1 none /var/lib/hosttune
	site 50 | profile
	exits 0 hosttune apply && said 'No space left'
	umount /var/lib/hosttune
	exits 0 hosttune rollback @1
	same "after a rollback" "$TUNED" "$(values)"
	echo '# A comment.' >>/etc/hosttune/profile.yaml
	reboot_guest
fi

eventually 90 systemctl is-active hosttune
same "a rollback, after a comment and a boot" "$TUNED $TUNED" "$(values) $(held)"
exits 0 hosttune history --only sysctl && said 'vm.swappiness: 40 -> 50' && said 'by hosttune.service'
exits 2 hosttune rollback && said 'no earlier generation'
site 55 | profile
exits 0 hosttune apply
same "back at the files" 'performance never 55' "$(held)"
exits 0 hosttune status && said '^Files: +unchanged'

# The kernel's own couplings, when a setting changes its name.
site 55 | sed 's/{vm/{vm.dirty_bytes: 100000000, vm.nr_hugepages: 10, vm/' | profile
exits 0 hosttune apply
echo '{sysctl: {vm.dirty_ratio: 15}, memory: {hugepages: {2M: 10}}}' | profile
exits 0 hosttune apply && same "writes to the pool" '' "$(grep '^changed.*hugepages' $OUT)"
same "under the new names" '0 15 10' "$(sysctl -n vm.dirty_bytes vm.dirty_ratio vm.nr_hugepages | xargs)"
site 55 | profile
exits 0 hosttune apply
same "once they have left" '0 20 0' "$(sysctl -n vm.dirty_bytes vm.dirty_ratio vm.nr_hugepages | xargs)"
