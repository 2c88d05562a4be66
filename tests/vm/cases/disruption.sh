# shellcheck shell=bash source=tests/vm/lib.sh
# Writes that take something away, and interfaces that appear after a write; with ip, ethtool and nproc as the oracles.
# kernels: 6.12
. ./lib.sh
install_stage
e1000=$(netdev $E1000) vmxnet=$(netdev $VMXNET)
NET=/sys/class/net
bring_up() { ip link set "$1" up && eventually 20 has 1 cat "$NET/$1/carrier"; }

# Without --disruptive nothing makes that write; with it, what the command shows is indeed taken away.
takes_away() { # PROFILE COMMAND...
	local before
	before=$("${@:2}") && echo "$1" >/run/harm.yaml
	hosttune apply /run/harm.yaml >$OUT 2>&1
	said 'needs --disruptive'
	exits 0 hosttune trial /run/harm.yaml -- true && said 'nothing was run'
	same "spared by $1" "$before" "$("${@:2}")"
	hosttune apply /run/harm.yaml --disruptive >$OUT 2>&1
	exits 1 test "$("${@:2}")" = "$before"
	hosttune revert --disruptive >$OUT 2>&1
}
routes() { ip "$@" | cut -d' ' -f1-3; }
lro() { ethtool -k "$vmxnet" | grep ^large-receive; }

bring_up "$e1000" && ip address add 192.0.2.1/24 dev "$e1000" && ip route add 198.51.100.0/24 via 192.0.2.9
takes_away "sysfs: {$NET/$e1000/flags: '0x1002'}" routes route show 198.51.100.0/24
bring_up "$e1000"
takes_away "sysfs: {$PCI/$E1000/net/$e1000/mtu: 9000}" cat "$NET/$e1000/carrier_down_count"
bring_up "$e1000" && ip address add 2001:db8::1/64 dev "$e1000" nodad
takes_away "sysctl: {net.ipv6.conf.$e1000.disable_ipv6: 1}" routes -6 route show 2001:db8::/64
ip link add link "$e1000" name mac0 type macvlan && bring_up mac0
takes_away "sysfs: {$NET/mac0/proto_down: 1}" cat $NET/mac0/carrier
ip link add dummy0 type dummy && bring_up dummy0
takes_away "sysfs: {$NET/dummy0/carrier: 0}" cat $NET/dummy0/carrier
ip link add bond0 type bond mode active-backup
for port in port0 port1; do ip link add $port type dummy && ip link set $port master bond0; done
bring_up bond0
takes_away "sysfs: {$NET/bond0/bonding/active_slave: port1}" cat $NET/port0/bonding_slave/state
exits 2 hosttune apply - --disruptive <<<"sysfs: {$NET/bond0/bonding/slaves: -port0}" && said 'an action'
takes_away "sysfs: {/sys/bus/cpu/devices/cpu3/online: 0}" nproc
ethtool -K "$vmxnet" lro on
takes_away 'sysctl: {net.ipv4.ip_forward: 1}' lro
exits 0 hosttune apply - <<<'sysctl: {net.ipv4.ip_forward: 1}' && exits 0 hosttune revert

# A router advertisement, from the other end of a veth.
ip link add near type veth peer name far && ip link set far up && bring_up near
exits 0 hosttune apply - <<<'sysctl: {net.ipv6.conf.dummy0.forwarding: 1}' && exits 0 hosttune revert
learn_route() {
	python3 -c 'import socket
s = socket.socket(socket.AF_INET6, socket.SOCK_RAW, socket.IPPROTO_ICMPV6)
s.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_HOPS, 255)
s.sendto(bytes([134, 0, 0, 0, 64, 0, 7, 8]) + bytes(8), ("ff02::1", 0, 0, socket.if_nametoindex("far")))' &&
		ip -6 route show default | grep 'proto ra'
}
sysctl -qw net.ipv6.conf.near.accept_ra_from_local=1
for interface in all dummy0; do
	eventually 30 learn_route
	takes_away "sysctl: {net.ipv6.conf.$interface.forwarding: 1}" routes -6 route show default
done

# The files that only act are never written.
for file in $PCI/$E1000/{remove,reset} /sys/bus/pci/drivers/e1000e/unbind; do
	exits 1 hosttune apply - --disruptive <<<"sysfs: {'$file': 1}" && said write-only
done

# Giving is harmless, but neither a revert nor a prune takes that back unasked; nor does a refresh take anything.
echo 0 >$CPU/cpu3/online
exits 0 hosttune apply - <<<"sysfs: {$CPU/cpu3/online: 1}"
hosttune revert >$OUT 2>&1
said 'needs --disruptive'
hosttune apply - --prune <<<'sysctl: {vm.swappiness: 60}' >$OUT 2>&1
said 'needs --disruptive' && same "the CPU" 1 "$(<$CPU/cpu3/online)"
exits 0 hosttune revert --disruptive && same "the CPU after --disruptive" 0 "$(<$CPU/cpu3/online)"
profile <<<"sysfs: {$CPU/cpu3/online: 0}"
exits 0 hosttune apply && echo 1 >$CPU/cpu3/online
hosttune apply --refresh >$OUT 2>&1
said 'needs --disruptive' && same "the CPU after a refresh" 1 "$(<$CPU/cpu3/online)"
rm /etc/hosttune/profile.yaml

cat >/run/defaults.yaml <<-END
	sysctl:
	  net.ipv4.conf.default.arp_announce: 2
	  net.ipv4.neigh.default.mcast_solicit: 9
	  net.ipv6.conf.default.hop_limit: 99
	  net.ipv6.neigh.default.retrans_time_ms: 2000
	  net.ipv6.conf.all.ignore_routes_with_linkdown: 1
END
values() { # INTERFACE
	(cd /proc/sys/net && cat "ipv4/conf/$1/arp_announce" "ipv4/neigh/$1/mcast_solicit" "ipv6/conf/$1/hop_limit" \
		"ipv6/neigh/$1/retrans_time_ms" "ipv6/conf/$1/ignore_routes_with_linkdown" | xargs)
}
ip link add old type dummy && sysctl -qw net.ipv6.conf.old.hop_limit=99
for undo in revert 'revert --last' 'apply - --prune'; do
	ip link add again type dummy
	exits 0 hosttune apply /run/defaults.yaml
	ip link delete again && ip link add again type dummy
	ip link add new type veth peer name other && sysctl -qw net.ipv6.conf.other.hop_limit=7 net.ipv4.conf.other.arp_announce=1
	same "what a new interface inherits" '2 9 99 2000 1' "$(values new)"
	# shellcheck disable=SC2086 # a list of words
	exits 0 hosttune $undo <<<'sysctl: {vm.swappiness: 60}'
	same "new interfaces after $undo" '0 3 64 1000 0, 0 3 64 1000 0' "$(values new), $(values again)"
	same "and what others have set" '1 3 7 1000 0, 0 3 99 1000 0' "$(values other), $(values old)"
	ip link delete new && ip link delete again
done
# shellcheck disable=SC2016 # for the command's shell
exits 0 hosttune trial /run/defaults.yaml --runs 2 -- sh -c 'ip link add "run$$" type dummy'
same "the interfaces of a trial's five runs" '5 0 3 64 1000 0' \
	"$(for dir in "$NET"/run*; do values "${dir##*/}"; done | uniq -c | xargs)"
