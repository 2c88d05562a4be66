# shellcheck shell=bash source=tests/vm/lib.sh
# Drives' SMART logs through the real ioctl, a drive that hangs, and mlx5's lines in the real ring and journal.
# kernels: 6.12
. ./lib.sh
install_stage
WORN=0000:83:00.0 HOT=0000:00:1b.0 GONE=0000:99:00.0
drive() { hosttune verify -v "${@:2}" - <<<"devices: {'$1': {drive_health: auto}}"; }
controller() { basename "$PCI/$1"/nvme/nvme*; }

exits 0 drive $NVME && said healthy
exits 0 drive $HOT && said 'temperature out of range'
exits 1 drive $WORN && said 'few spare blocks'
exits 1 hosttune verify health --format=line && said "drive_health \(.*$WORN"
mkdir /run/host && mount --rbind / /run/host && mount --make-rprivate /run/host
exits 1 drive $WORN --root /run/host && said 'few spare blocks'
umount -l /run/host
exits 4 setpriv --reuid=65534 --regid=65534 --clear-groups hosttune verify health && said 'it takes root'

echo $WORN >$PCI/$WORN/driver/unbind
exits 1 drive $WORN && said 'has disabled it'
echo none >$PCI/$WORN/driver_override
exits 0 hosttune verify health

# Only the kernel's own lines count, and a packet filter's log is the one way to choose what it says.
mlx5_says() {
	nft "flush ruleset; table ip t { chain c { type filter hook output priority 0;
		udp dport 9 log prefix \"mlx5_core $GONE: $1 \"; }; }"
	echo >/dev/udp/127.0.0.1/9
	eventually 30 journalctl -qk -g "${1##*: }"
}
ip link set lo up
modprobe mlx5_core || { mount -t tmpfs none /sys/module && mkdir /sys/module/mlx5_core; }
mlx5_says 'poll_health:785:(pid 0): Fatal error 1 detected'
printf -v filler '%0900d' 0
while [[ $(dmesg) =~ Fatal\ error ]]; do
	for _ in {1..20}; do echo "<7>$filler" >/dev/kmsg; done
	journalctl --sync
done
exits 1 hosttune verify health && said "driver_log +$GONE" && said 'has left the bus'
exits 1 strace -f -e trace=openat hosttune verify health
same "files of the journal that a later run opens" 0 "$(grep -c 'log/journal' $OUT)"
mlx5_says 'health recovery succeeded'
exits 0 hosttune verify health
umount /sys/module 2>/dev/null

# A drive that may not master the bus cannot fetch a command.
printf '\x02' | dd of=$PCI/$HOT/config bs=1 seek=4 conv=notrunc status=none
started=$SECONDS
exits 1 hosttune verify health --timeout=3 && said "drive_health +$HOT +no answer"
((SECONDS - started < 20)) || fail "it took $((SECONDS - started)) seconds"
echo 1 >"/sys/class/nvme/$(controller $HOT)/reset_controller"
eventually 90 drive $HOT && said 'temperature out of range'
