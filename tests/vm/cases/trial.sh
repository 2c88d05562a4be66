# shellcheck shell=bash source=tests/vm/lib.sh
# measure on two real nodes, and trials beside the real units.
# kernels: 6.12
. ./lib.sh
install_stage
install touch-memory /usr/local/bin
json() { python3 -c "import json; report = json.load(open('$OUT')); print($1)"; }
host_state() { echo "$(selected $THP/enabled) $(sysctl -n vm.swappiness) $(hosttune status | xargs)"; }

cp libnvidia-ml.so.1 libcuda.so.1 /usr/lib && ldconfig
pose_as_gpu $VMXNET
GPU=/run/nvml-standin/0000$VMXNET
mkdir -p $GPU && echo >$GPU/handle && echo 0 >$GPU/processes && echo '5 5 100' >$GPU/copies && chmod 777 $GPU
exits 0 as_user hosttune measure --format json
same "from each node to each" '[(0, 0), (1, 0), (0, 1), (1, 1)]' \
	"$(json '[(f["cpu_node"], f["memory_node"]) for f in report["figures"] if f["metric"] == "memory_read"]')"
same "the GPU's sides" "[('near', 1), ('far', 0)]" \
	"$(json '[(f["side"], f["memory_node"]) for f in report["figures"] if f["metric"] == "copy_to_gpu"]')"
same "where the kernel had the memory and the thread" '1 1 0 0' "$(cut -d' ' -f1,2 $GPU/pinned | xargs)"
exits 0 taskset -c 0 hosttune measure && said 'the CPUs of node 1 +this process may use none'
umount $PCI/$VMXNET/{vendor,class}

printf 'memory: {thp: never}\nsysctl: {vm.swappiness: 10}\n' | profile
exits 0 hosttune enable
exits 0 systemctl start hosttune
found=$(host_state)
cat >/run/try.yaml <<-END
	memory: {thp: always}
	sysctl: {fs.lease-break-time: 44}
	services: {systemd-journald: {memlock: 77M}}
	modules: {dummy: loaded}
END
# Three tries, since one trial in twenty may call a setting that cannot matter a difference.
for _ in 1 2 3; do
	exits 0 hosttune trial /run/try.yaml --each --format json -- touch-memory
	verdicts=$(json '*(row["verdict"] for row in report["results"])')
	[[ $verdicts == 'lower '@(lower|higher) ]] || break
done
same "huge pages help, and a time-out for file leases does not" 'lower no-difference' "$verdicts"
echo "note: $(json '*("%s: %.2f, from %.2f to %.2f;" % (r["setting"], r["ratio"], *r["interval"]) for r in report["results"])')"
same "not tried" 'modules.dummy services.systemd-journald.memlock' "$(json '*sorted(report["not_tried"])')"
same "and never written" '' "$(grep ^dummy /proc/modules; find /etc/systemd -name '90-hosttune*')"
same "after a trial" "$found" "$(host_state)"
eventually 20 journalctl -q HOSTTUNE_SETTING=memory.thp --grep 'never -> always'

echo 'limits: {memlock: 64M}' >/run/limit.yaml
# As sudo does, this starts from a shell of the user's, and gives root limits of its own.
install -m 4755 /usr/bin/setpriv /usr/local/bin/like-sudo
cat >/run/session <<-'END'
	ulimit -l 2048
	SUDO_UID=65534 SUDO_GID=65534 like-sudo --reuid=0 prlimit --memlock=1048576 hosttune trial /run/limit.yaml --runs 2 \
		--metric '^nobody ([0-9]+)' --format json -- bash -c 'id -un | tr "\n" " "; ulimit -Hl'
	exit
END
exits 0 as_user bash /run/session
same "the caller's own limit, and the profile's" '[2048.0, 65536.0]' "$(json 'report["results"][0]["pairs"][0]')"

echo 'sysctl: {vm.swappiness: 5}' >/run/slow.yaml
start_slow_trial() {
	hosttune trial /run/slow.yaml -- sh -c 'grep -qx 10 /proc/sys/vm/swappiness && exit
		setsid -f sh -c "trap : TERM; while :; do sleep 601; done"; exec sleep 600' &
	eventually 60 has 2 pgrep -cfx 'sleep 60.'
}
start_slow_trial
exits 0 systemctl start hosttune-refresh
same "a refresh keeps off" 5 "$(sysctl -n vm.swappiness)"
exits 0 as_user hosttune status && said 'a trial is running'
kill -TERM $! && exits 4 wait $!
same "after SIGTERM" "$found" "$(host_state)"
exits 1 pgrep -f 'sleep 60.'

start_slow_trial
kill -KILL $! && exits 137 wait $!
exits 0 hosttune revert --last
exits 1 pgrep -f 'sleep 60.'
same "after SIGKILL and revert --last" "$found" "$(host_state)"
sysctl -qw vm.swappiness=99
exits 0 systemctl start hosttune-refresh
same "refreshes hold the host again" "$found" "$(host_state)"

echo 'memory: {hugepages: {2M: 20}}' >/run/pages.yaml
exits 0 hosttune trial /run/pages.yaml --runs 2 -- true
exits 1 hosttune trial /run/pages.yaml -- sh -c 'fallocate -l 8M /dev/hugepages/left || true' && said 'NOT as it was'
rm /dev/hugepages/left

exits 0 hosttune trial /run/try.yaml --only memory --runs 2 && said '^first_touch +[0-9.]+ GB/s'
same "after a trial of the probes" "$found" "$(host_state)"

# A NIC that is rebound during a trial is tuned again after it. The timer is too slow to be what does that.
printf 'memory: {thp: never}\nsysctl: {vm.swappiness: 10}\ndevices: {driver=e1000e: {mtu: 9000}}\n' | profile
exits 0 hosttune apply --disruptive
mkdir /run/systemd/system/hosttune-refresh.timer.d
printf '[Timer]\nOnUnitInactiveSec=\nOnUnitInactiveSec=1h\n' >/run/systemd/system/hosttune-refresh.timer.d/slow.conf
systemctl daemon-reload
mtu() { cat $PCI/$E1000/net/*/mtu; }
for signal in TERM KILL; do
	start_slow_trial
	echo $E1000 >/sys/bus/pci/drivers/e1000e/unbind && echo $E1000 >/sys/bus/pci/drivers/e1000e/bind
	udevadm settle && eventually 30 test ! -e /run/hosttune.refresh
	eventually 30 has inactive systemctl is-active hosttune-refresh
	same "the MTU during the trial" 1500 "$(mtu)"
	kill -$signal $! && wait $!
	eventually 60 has 9000 mtu
	eventually 30 has 10 sysctl -n vm.swappiness
	exits 1 pgrep -f 'sleep 60.'
done
