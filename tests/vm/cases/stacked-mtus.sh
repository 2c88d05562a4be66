# shellcheck shell=bash source=tests/vm/lib.sh
# Interfaces are stacked between an apply and its undoing, as a network manager does after the boot's early pass.
# kernels: 6.12
. ./lib.sh
install_stage
ip link set "$(netdev $E1000)" name p0 && ip link set "$(netdev $VMXNET)" name p1
mtus() { for name; do ip -o link show "$name" | sed 's/.* mtu \([0-9]*\) .*/\1/'; done | xargs; }
ipv6_mtus() { for name; do cat "/proc/sys/net/ipv6/conf/$name/mtu"; done | xargs; }
apply() { exits 0 hosttune apply - --disruptive "${@:2}" <<<"devices: {$1}"; }
both_are() { # WHAT MTUS INTERFACE...
	same "$1" "$2" "$(mtus "${@:3}")" && same "$1, for IPv6" "$2" "$(ipv6_mtus "${@:3}")"
}
owes_nothing() { exits 0 hosttune revert && exits 0 hosttune revert && said 'nothing to undo'; }
undo() { # revert|prune
	if [[ $1 == revert ]]; then exits 0 hosttune revert --disruptive; else apply 'netdev=none*: {mtu: 1500}' --prune; fi
}

for how in revert prune; do
	for mtu in 9000 1400; do
		ip link add bond0 type bond && ip link set p0 down master bond0
		apply "netdev=bond0: {mtu: $mtu}"
		ip link set p1 down master bond0 && both_are "a new member" "$mtu $mtu $mtu" bond0 p0 p1
		undo $how && owes_nothing
		both_are "a new member after $how" '1500 1500 1500' bond0 p0 p1
		ip link del bond0 && ip link set p1 mtu 1500
	done

	apply 'netdev=p0: {mtu: 9000}'
	ip link add link p0 name v5 type vlan id 5 && ip link add link p0 name v6 type vlan id 6
	ip link add link p0 name v7 mtu 1400 type vlan id 7 && ip link add br0 type bridge && ip link set v6 master br0
	for name in p0 v5 v6 br0; do ip link set $name up; done
	apply 'netdev=p0: {mtu: 9000}, netdev=v5: {mtu: 4200}, netdev=v6: {mtu: 9000}'
	both_are "new VLANs and a bridge" '9000 4200 9000 1400 9000' p0 v5 v6 v7 br0
	undo $how && owes_nothing
	both_are "those after $how" '1500 1500 1500 1400 1500' p0 v5 v6 v7 br0
	for name in br0 v5 v6 v7; do ip link del $name; done

	apply 'netdev=p?: {mtu: 9000}'
	ip link add bond0 mtu 9000 type bond && ip link set p0 down master bond0 && ip link set p1 down master bond0
	undo $how && said 'left at 9000 in place of 1500, since with less than bond0' && owes_nothing
	both_are "the members of a new bond after $how" '9000 9000 9000' bond0 p0 p1
	ip link del bond0 && ip link set p0 mtu 1500 && ip link set p1 mtu 1500
done

ip link set p0 mtu 9000 && ip link add link p0 name v5 type vlan id 5
apply 'netdev=v5: {mtu: 4200}' && ip link set p0 mtu 6000
exits 0 hosttune revert --disruptive && said 'no more than p0 below it' && owes_nothing
both_are "as near to the original as its port allows" '6000 6000' p0 v5

apply 'netdev=p0: {mtu: 2000}'
exits 1 strace -o /dev/null -P "$(realpath /sys/class/net/p0/mtu)" -e inject=write:error=EIO hosttune revert --disruptive
exits 0 hosttune revert --disruptive
both_are "what was lowered with a port, at the second try" '6000 6000' p0 v5
