# shellcheck shell=bash source=tests/vm/lib.sh
# Debian's irqbalance leaves our IRQs alone, also after a restart, and keeps everyone else's bans.
# kernels: 6.1 debian-13
. ./lib.sh
install_stage

irqs() { find "$PCI/$1/msi_irqs" -type f -printf '%f\n' | sort -n | xargs; }
scatter() { for irq in $(irqs "$1"); do echo 0-3 >"/proc/irq/$irq/smp_affinity_list"; done; }
sealed() { for irq in $(irqs $VMXNET); do find "/proc/irq/$irq/smp_affinity" -perm 0444; done | wc -l; }
is_balanced() { [[ $(masks "$1") != *0-3* ]]; }

link_up $VMXNET && link_up $E1000
theirs=$(irqs $E1000 | cut -d' ' -f1)
echo "IRQBALANCE_ARGS='--interval=2 --banirq=$theirs'" >/etc/default/irqbalance
configuration=$(cksum /etc/default/irqbalance)
systemctl daemon-reload && systemctl start irqbalance
eventually 60 is_balanced $VMXNET

# CPU 0 is on the other node, where irqbalance would never leave them.
exits 0 hosttune enable - <<<"devices: {'$VMXNET': {irq_affinity: '0'}}"
exits 1 hosttune verify && said 'in irqbalance +balanced -> banned'
exits 0 systemctl start hosttune
systemctl stop hosttune-refresh.timer
all=$(echo "$theirs $(irqs $VMXNET)" | xargs -n1 | sort -n | xargs)
same "the bans" "$all" "$(bans)"
exits 4 as_user hosttune verify && said 'cannot ask irqbalance'

stays_put() {
	scatter $VIRTIO && ask_irqbalance 'settings cpus NULL' >/dev/null # which makes it place everything again
	eventually 60 is_balanced $VIRTIO
	same "our IRQs" '0 0 0 0 0' "$(masks $VMXNET)"
	exits 0 hosttune verify
}
stays_put
systemctl restart irqbalance
eventually 60 has "$all" bans
eventually 30 hosttune verify
stays_put

# The numbers of a device that has gone are handed back without being asked.
echo $VMXNET >/sys/bus/pci/drivers/vmxnet3/unbind
eventually 60 has "$theirs" bans
echo $VMXNET >/sys/bus/pci/drivers/vmxnet3/bind && udevadm settle && link_up $VMXNET
exits 0 hosttune apply

exits 0 hosttune revert
same "the bans after revert" "$theirs" "$(bans)"
scatter $VMXNET && ask_irqbalance 'settings cpus NULL' >/dev/null
eventually 60 is_balanced $VMXNET

# A list that is nearly full: two more fit.
many=$(seq 1000 1094 | xargs)
ask_irqbalance "settings ban irqs $many" >/dev/null
exits 0 hosttune apply
same "IRQs held by their file's mode" 3 "$(sealed)"
stays_put
exits 0 hosttune revert
same "after that revert" "$many 0" "$(bans) $(sealed)"

# With a full list, no change to it makes irqbalance look again at the IRQs that it has given up.
full=$(seq 1000 1095 | xargs)
ask_irqbalance "settings ban irqs $full" >/dev/null
daemon=$(systemctl show irqbalance -p MainPID --value)
given_up() { journalctl -q -b -u irqbalance | grep -c "IRQ $(irqs $VMXNET | cut -d' ' -f1) affinity is now unmanaged"; }
has_given_up_since() { (($(given_up) > $1)); }
hold_by_mode() { # irqbalance will not rewrite the mask that comes back unless it places the IRQ anew
	local before
	scatter $VIRTIO && ask_irqbalance 'settings cpus NULL' >/dev/null && eventually 60 is_balanced $VIRTIO
	scatter $VMXNET && before=$(given_up)
	exits 0 hosttune apply
	same "IRQs held by their file's mode" 5 "$(sealed)"
	stays_put
	[[ $(dpkg-query -Wf '${Version}' irqbalance) == 1.9.2* ]] || eventually 30 has_given_up_since "$before"
}
hold_by_mode
exits 0 hosttune revert
eventually 60 is_balanced $VMXNET
hold_by_mode
systemctl restart irqbalance # a new one gives them up too
daemon=$(systemctl show irqbalance -p MainPID --value)
eventually 60 hosttune verify
stays_put
ask_irqbalance "settings ban irqs $full" >/dev/null && stays_put
exits 0 hosttune apply --prune - <<<'sysctl: {vm.swappiness: 60}'
eventually 60 is_balanced $VMXNET
exits 0 hosttune revert
same "the daemon and its bans" "$daemon $full" "$(systemctl show irqbalance -p MainPID --value) $(bans)"
same "its configuration" "$configuration" "$(cksum /etc/default/irqbalance)"

# Its other ways to ban are not in that list. Such IRQs pass, and need no ban of ours.
# shellcheck disable=SC2016
printf '#!/bin/sh\ncase $1 in *%s*) echo ban=true ;; esac\n' $VMXNET >/usr/local/sbin/policy
chmod +x /usr/local/sbin/policy
for option in --banmod=vmxnet3 --policyscript=/usr/local/sbin/policy; do
	echo "IRQBALANCE_ARGS='--interval=2 $option'" >/etc/default/irqbalance
	systemctl stop irqbalance && scatter $VIRTIO && systemctl start irqbalance # so that only the new one can balance them
	eventually 60 is_balanced $VIRTIO
	exits 0 hosttune apply && said 'banmod or policy script'
	same "our bans beside $option" '' "$(bans)"
	stays_put
	exits 0 hosttune revert
done
