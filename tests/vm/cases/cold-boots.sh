# shellcheck shell=bash source=tests/vm/lib.sh
# Ten boots in a row verify clean.
# kernels: 6.1
# slow: three minutes
. ./lib.sh

if ((GUEST_BOOT == 1)); then
	install_stage
	exits 0 hosttune enable - <<<'{include: [gpu-node], devices: {nic: {irq_affinity: 0}, nvme: {irq_affinity: local}}}'
	reboot_guest
fi
exits 0 hosttune verify
same "boot $((GUEST_BOOT - 1))" 'performance 0 0 0 0-1' "$(governors) $(masks $VIRTIO) $(masks $NVME | cut -d' ' -f1)"

at() { systemctl show hosttune -p "$1TimestampMonotonic" --value; }
echo "$((($(at ExecMainStart) - $(at InactiveExit)) / 1000)) $((($(at ActiveEnter) - $(at ExecMainStart)) / 1000))" >>costs
((GUEST_BOOT == 11)) || reboot_guest
median() { cut -d' ' -f"$1" costs | sort -n | sed -n 5p; }
echo "note: medians of ten boots: $(median 1) ms waiting for udev, then $(median 2) ms in hosttune"
