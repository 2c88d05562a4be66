# shellcheck shell=bash source=tests/vm/lib.sh
# Full and read-only file systems, a CPU and a device that go and return, a silent systemd, and the lock.
# kernels: 6.1
. ./lib.sh
install_stage
values() { echo "$(governors) $(</proc/sys/vm/max_map_count)"; }

mount -m -t tmpfs -o size=4k,mode=755 full /run/hosttune && head -c 4096 /dev/zero >/run/hosttune/filler
exits 4 hosttune apply gpu-node && said 'No space left'
mount -o remount,ro /run/hosttune
exits 4 hosttune apply gpu-node && said 'Read-only'
same "without a journal" 'schedutil 65530' "$(values)$(find /etc -name '*hosttune*')"
umount /run/hosttune

mount --bind -o ro /etc /etc
exits 1 hosttune apply gpu-node && said 'failed +limits.memlock' && said 'Read-only'
same "the rest" 'performance 262144' "$(values)"
umount /etc
mount -t tmpfs -o size=4k full /etc/security/limits.d && head -c 4096 /dev/zero >/etc/security/limits.d/filler
exits 1 hosttune apply gpu-node && said 'No space left'
same "half a drop-in" filler "$(ls -A /etc/security/limits.d)"
umount /etc/security/limits.d

exits 66 as_user flock -n /run/hosttune/lock true
as_user flock /run/hosttune sleep 600 &
as_user flock /run/hosttune/journal.json sleep 600 &
exits 0 hosttune apply - --timeout 5 <<<"{include: [gpu-node], devices: {'$VIRTIO': {irq_affinity: 0}}}"

echo 0 >$CPU/cpu3/online && echo 1 >$PCI/$VIRTIO/remove
exits 0 hosttune revert && said 'policy3' && said 'revert again'
echo 1 >$CPU/cpu3/online
same "the CPU comes back as it went" performance "$(<$CPU/cpufreq/policy3/scaling_governor)"
exits 0 hosttune revert
same "after another revert" 'schedutil 65530' "$(values)"

silence_systemd
exits 4 timeout 20 hosttune apply gpu-node --timeout 1 && said 'no answer from systemd'
same "beside a silent systemd" 'performance 262144' "$(values)"
exits 4 hosttune verify gpu-node --timeout 1
exits 0 hosttune revert
same "nothing was lost" 'schedutil 65530' "$(values)$(find /etc -name '*hosttune*')"
