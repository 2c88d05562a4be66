# shellcheck shell=bash source=tests/vm/lib.sh
# What appears after the boot is tuned, with no daemon.
# kernels: 6.12
. ./lib.sh
PLUGGED=0000:83:00.0

if ((GUEST_BOOT == 1)); then
	install_stage
	# A CPU that the kernel would never choose by itself.
	exits 0 hosttune enable - <<<'{include: [gpu-node], devices: {nic: {irq_affinity: 0}}}'
	same "enable changes no kernel state" 65530 "$(</proc/sys/vm/max_map_count)"
	exits 0 systemctl is-enabled hosttune
	reboot_guest
fi

idle() { [[ ! -e /run/hosttune.refresh && $(systemctl is-active hosttune-refresh) == inactive ]]; }
rebind() {
	local driver
	driver=$(realpath "$PCI/$1/driver") && echo "$1" >"$driver/unbind" && echo "$1" >"$driver/bind"
}

exits 0 hosttune verify
same "after the boot" 'performance 0 0 0' "$(governors) $(masks $VIRTIO)"
exits 0 systemctl is-active hosttune-refresh.timer
systemctl stop hosttune-refresh.timer # so that only an event can explain what follows

touch plug
eventually 60 has '0 0 0' masks $PLUGGED
rebind $VIRTIO
eventually 30 has '0 0 0' masks $VIRTIO

eventually 30 idle
echo schedutil >$CPU/cpufreq/policy1/scaling_governor && echo 0 >$CPU/cpu1/online
udevadm settle && eventually 30 idle
echo 1 >$CPU/cpu1/online
eventually 30 has performance governors

# The last event of a burst counts as much as the first.
mkdir /run/systemd/system/hosttune-refresh.service.d
printf '[Service]\nExecStartPost=sh -c "echo >>/run/runs; sleep 1"\n' >/run/systemd/system/hosttune-refresh.service.d/count.conf
eventually 30 idle && systemctl daemon-reload
for ((event = 0; event < 200; event++)); do echo change >$PCI/$VIRTIO/uevent; done
eventually 30 test -s /run/runs # a run has read the host, and has not ended
echo 65530 >/proc/sys/vm/max_map_count && echo change >$PCI/$VIRTIO/uevent
eventually 60 has 262144 cat /proc/sys/vm/max_map_count
udevadm settle && eventually 30 idle
exits 0 test "$(wc -l </run/runs)" -le 10
echo "note: 201 events gave $(wc -l </run/runs) runs"
same "the path unit" 'active success' "$(systemctl show hosttune-refresh.path -p ActiveState -p Result --value | sort | xargs)"

link_up $VMXNET
systemctl start hosttune-refresh.timer
eventually 80 has '0 0 0 0 0' masks $VMXNET

exits 0 hosttune revert
rebind $VIRTIO
udevadm settle && eventually 30 idle
exits 0 systemctl start hosttune-refresh
same "after revert and an event" '65530 0' "$(</proc/sys/vm/max_map_count) $(masks $VIRTIO | xargs -n1 | grep -cx 0)"

mkdir -p /var/lib/prometheus/node-exporter
exits 0 systemctl start hosttune-metrics
exits 0 grep -x 'hosttune_exit_code 1' /var/lib/prometheus/node-exporter/hosttune.prom
exits 0 systemd-analyze verify --man=no /usr/lib/systemd/system/hosttune*
same "complaints about the units" '' "$(<$OUT)"

exits 0 hosttune disable
eventually 10 has 'inactive inactive' bash -c 'systemctl is-active hosttune-refresh.{path,timer} | xargs'
