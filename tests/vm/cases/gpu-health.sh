# shellcheck shell=bash source=tests/vm/lib.sh
# Real AER counters; Xids that the kernel's ring has dropped; GPU Operator's library; IMEX's states.
# kernels: 6.12
. ./lib.sh
install_stage

profile <<<"devices: {'$E1000': {pcie_errors: auto}}"
inject() { # UNCORRECTED CORRECTED: the bits of the two status registers
	python3 -c "import struct; open('/dev/aer_inject', 'wb', 0).write(struct.pack('BBBx7I', 0x44, 0, 0, $1, $2, 0, 0, 0, 0, 0))"
}
exits 0 hosttune verify && same warnings '' "$(grep warning $OUT)"
modprobe aer_inject && inject 0 0x80
eventually 20 grep -q 'BadDLLP 1' $PCI/$E1000/aer_dev_correctable
exits 0 hosttune verify && said "BadDLLP 1 at $E1000"
exits 1 hosttune verify - <<<"devices: {'$E1000': {pcie_errors: 0}}"
exits 0 hosttune verify - <<<"devices: {'$E1000': {pcie_errors: 1}}"
inject 0x4000 0
eventually 20 grep -q 'CmpltTO 1' $PCI/$E1000/aer_dev_nonfatal
exits 1 hosttune verify && said "CmpltTO 1 at $E1000"


pose_as_gpu $VMXNET
gpu=/run/nvml-standin/0000$VMXNET
mkdir -p $gpu && echo >$gpu/handle && echo 3 0 0x1aa 1 77 >$gpu/fabric
profile <<<'nvidia: {fabric_manager: auto}'
exits 4 hosttune verify && said 'not installed'
install -D -t /run/nvidia/driver/usr/lib/x86_64-linux-gnu libnvidia-ml.so.1
exits 0 hosttune verify && said 'IMEX is not running'
sleeper nvidia-imex && systemctl -q enable nvidia-imex
exits 1 hosttune verify && said 'IMEX +stopped'
systemctl start nvidia-imex
exits 0 hosttune verify --strict

# Only the kernel's own lines count, and a packet filter's log is the one way to choose what it says.
kernel_says() {
	nft "flush ruleset; table ip t { chain c { type filter hook output priority 0; udp dport 9 log prefix \"$1 \"; }; }"
	echo >/dev/udp/127.0.0.1/9
	eventually 30 journalctl -qk -g "${1##*): }"
}
wrap_ring() {
	local line
	printf -v line '%0900d' 0
	while [[ $(dmesg) =~ NVRM|Linux\ version ]]; do
		for _ in {1..20}; do echo "<7>$line" >/dev/kmsg; done
		journalctl --sync
	done
}
ip link set lo up
profile <<<'nvidia: {xid: auto}'
kernel_says "NVRM: Xid (PCI:${VMXNET%.0}): 64,"
wrap_ring
exits 1 hosttune verify && said 'Xid 64 +1 ->' && same "a warning of a wrap" '' "$(grep wrapped $OUT)"
kernel_says "NVRM: Xid (PCI:${VMXNET%.0}): 64, again,"
kernel_says "NVRM: Xid (PCI:${VMXNET%.0}): 13,"
wrap_ring
exits 1 hosttune verify && said 'Xid 64 +2 ->' && said 'Xid 13 +1 ->'
exits 1 strace -f -e trace=openat hosttune verify
same "files of the journal that a later run opens" 0 "$(grep -c 'log/journal' $OUT)"
rm -r /run/hosttune/learnt
exits 4 unshare -m sh -c 'mount -t tmpfs none /run/log && mount -t tmpfs none /var/log && hosttune verify --strict'
exits 1 hosttune verify && said 'Xid 64 +2 ->'
journalctl --rotate
find /run/log/journal /var/log/journal -name '*@*.journal' -delete 2>/dev/null || true
exits 1 hosttune verify && said 'Xid 64 +2 ->'
rm -r /run/hosttune/learnt
exits 4 hosttune verify --strict && said 'has wrapped'
