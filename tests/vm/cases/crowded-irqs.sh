# shellcheck shell=bash source=tests/vm/lib.sh
# A NIC's vectors on one of its two local CPUs, with /proc/irq as the oracle. The IOMMU makes each move take effect at once.
# kernels: 6.12
# guest: GUEST_QUEUES=16 GUEST_IOMMU=1
. ./lib.sh
install_stage
NIC=0000:83:00.0
irqs=$(ls $PCI/$NIC/msi_irqs)
# A move that follows another too soon waits for an interrupt, which an idle queue never has.
set_masks() { sleep 1 && for irq in $irqs; do echo "$1" >"/proc/irq/$irq/smp_affinity_list"; done && sleep 1; }
loads() { for irq in $irqs; do cat "/proc/irq/$irq/effective_affinity_list"; done | sort | uniq -c | awk '{ print $2 ":" $1 }' | xargs; }
writes_nothing() { exits 0 strace -e trace=openat hosttune "$@" && same writes 0 "$(grep -c 'smp_affinity.*WRONLY' $OUT)"; }
profile <<<"devices: {'$NIC': {irq_affinity: local}}"
link_up $NIC

# The kernel leaves a vector where it is while the mask allows that.
for mask in 2 2-3 0-3; do
	set_masks 2 && set_masks $mask
	same "vectors on each CPU under $mask" 2:33 "$(loads)"
	exits 0 hosttune inventory && said 'crowded'
	exits 1 hosttune verify
	[[ $mask == 0-3 ]] || said "33 of the device's 33 vectors are crowded on CPU 2"
	exits 0 hosttune apply
	[[ $(loads) == @(2:17 3:16|2:16 3:17) ]] || fail "after apply: $(loads)"
	exits 0 hosttune verify
	writes_nothing apply
	exits 0 hosttune inventory && same "'crowded' in the inventory" 0 "$(grep -c crowded $OUT)"
	exits 0 hosttune revert
	same "masks after revert" $mask "$(masks $NIC | xargs -n1 | sort -u)"
done

# The kernel's own choice among the local CPUs is left.
set_masks 0 && set_masks 2-3
echo "note: the kernel's choice: $(loads)"
writes_nothing apply
set_masks 2 && irqbalance --oneshot --foreground --interval=1 >/dev/null 2>&1
echo "note: irqbalance's choice: $(loads); $(hosttune verify | tail -n 1)"

exits 0 hosttune enable --now
set_masks 3
exits 0 hosttune apply --refresh
same "after a refresh" '2:16 3:17' "$(loads)"
writes_nothing apply --refresh

# This is why the CPU of a vector without a handler does not count.
link_up $VMXNET && ip link set "$(netdev $VMXNET)" down
irq=$(find $PCI/$VMXNET/msi_irqs -type f -printf '%f' -quit)
same "a parked vector's CPU and handlers" '0 ' "$(<"/proc/irq/$irq/effective_affinity_list") $(<"/sys/kernel/irq/$irq/actions")"
