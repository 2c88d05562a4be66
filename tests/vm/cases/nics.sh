# shellcheck shell=bash source=tests/vm/lib.sh
# Three real drivers, a bond, a VLAN and Soft-RoCE, with ethtool, ip and rdma as the oracles.
# kernels: 6.12
. ./lib.sh
install_stage
e1000=$(netdev $E1000) virtio=$(netdev $VIRTIO) vmxnet=$(netdev $VMXNET)

as_set() { # INTERFACE...: all that ethtool and ip say of them
	local name option
	for name; do
		for option in -g -c -a -k -l; do ethtool $option "$name" 2>/dev/null | grep -v 'for .*:$\|negotiated'; done
		cat "/sys/class/net/$name/mtu"
	done
}
ring() { ethtool -g "$1" | awk '/^RX:/ { size = $2 } END { print size }'; }
offload() { ethtool -k "$1" | awk -v name="$2:" '$1 == name { print $2 }'; }
mtus() { for name; do cat "/sys/class/net/$name/mtu"; done | xargs; }
downs() { cat /sys/class/net/{"$e1000","$virtio","$vmxnet"}/carrier_down_count | xargs; }
bring_up() { for name; do ip link set "$name" up && eventually 20 has 1 cat "/sys/class/net/$name/carrier"; done; }

profile <<-END
	devices:
	  nic: {mtu: 9000, offloads: {gro: false, tso: {value: false, severity: warn}}}
	  driver=e1000e: {rings: {rx: max, tx: 1024}, coalesce: {rx_usecs: 100}, pause: {autoneg: false}}
	  driver=vmxnet3: {rings: {tx: 1000}, offloads: {rx: false}}
	  netdev=$virtio: {rings: {rx: 128}}
END
bring_up "$e1000" "$virtio" "$vmxnet"
original=$(as_set "$e1000" "$virtio" "$vmxnet") flaps=$(downs)
exits 1 hosttune apply && said '--disruptive'
for _ in {1..10}; do hosttune apply --refresh -q; done
same "links lost to an apply and ten refreshes" "$flaps" "$(downs)"
same "what takes no link down" '1500 256 off 100' \
	"$(mtus "$e1000") $(ring "$e1000") $(offload "$e1000" generic-receive-offload) $(ethtool -c "$e1000" | awk '/^rx-usecs:/ { print $2 }')"
exits 1 hosttune verify && said '--disruptive'

exits 0 hosttune apply --disruptive -v && said 'the driver rounds 1000 to 1024'
same "MTUs and rings" '9000 9000 9000 4096 128' \
	"$(mtus "$e1000" "$virtio" "$vmxnet") $(ring "$e1000") $(ring "$virtio")"
same "what went with the checksum" off "$(offload "$vmxnet" large-receive-offload)"
bring_up "$e1000" "$vmxnet"
exits 0 as_user hosttune verify
exits 0 hosttune verify - <<<'devices: {nic: {port_state: active, port_errors: 0}}'
flaps=$(downs)
exits 0 hosttune apply --disruptive && exits 1 hosttune revert && said '--disruptive'
same "links lost to a second apply, and a revert" "$flaps" "$(downs)"
exits 0 hosttune snapshot /run/copy && exits 0 hosttune diff /run/copy
ip link set "$vmxnet" down && ip link set "$vmxnet" name rail0 && bring_up rail0
exits 0 hosttune revert --disruptive
vmxnet=rail0 && bring_up "$e1000" "$vmxnet"
same "after revert" '' "$(diff <(echo "$original") <(as_set "$e1000" "$virtio" "$vmxnet"))"
exits 1 hosttune diff /run/copy && said "rings.rx +$e1000 +4096 -> 256"
hosttune export --only devices >/run/exported.yaml
exits 0 hosttune verify /run/exported.yaml

exits 1 hosttune apply - --disruptive <<<'devices: {driver=e1000e: {rings: {rx: 5000}, mtu: 20000, offloads: {lro: true}}}'
said 'at most 4096' && said 'an MTU from 68 to' && said 'does not let it be changed'
exits 1 hosttune apply - <<<'devices: {driver=e1000e: {offloads: {sg: false, tso: true}}}'
exits 0 hosttune revert
same "after refusals" '' "$(diff <(echo "$original") <(as_set "$e1000" "$virtio" "$vmxnet"))"

# A kill, and then an error, at each ioctl that writes.
ip link set "$e1000" down && ip link set "$vmxnet" down
profile <<<'devices: {driver=e1000e: {rings: {rx: 512}, coalesce: {rx_usecs: 50}}, driver=vmxnet3: {offloads: {rx: false}}}'
original=$(as_set "$e1000" "$vmxnet")
exits 0 strace -qq -o /run/trace -e trace=ioctl hosttune apply && exits 0 hosttune revert
points=0
while read -r line; do # the index is checked just before a write
	for nth in $((line + 2)) $((line + 3)); do
		for action in signal=KILL error=EIO; do
			strace -qq -o /dev/null -e trace=ioctl -e "inject=ioctl:$action:when=$nth" hosttune apply -q >/dev/null 2>&1
			hosttune revert -q || fail "revert after $action at ioctl $nth"
			[[ $(as_set "$e1000" "$vmxnet") == "$original" ]] || fail "$action at ioctl $nth"
			((++points))
		done
	done
done < <(grep -n SIOCGIFINDEX /run/trace | cut -d: -f1)
same "points of the sweep" 12 $points

exits 0 hosttune apply - <<<'devices: {driver=e1000e: {mtu: 9000}}'
ip link set "$e1000" name rail1 && e1000=rail1

exits 0 hosttune revert && exits 0 hosttune revert && said 'nothing to undo'
same "after a rename" '1500 1500' "$(mtus rail1) $(</proc/sys/net/ipv6/conf/rail1/mtu)"

ip link add bond0 type bond && ip link set "$e1000" master bond0 && ip link set "$vmxnet" master bond0
ip link add link bond0 name a.5 type vlan id 5 && ip link add link a.5 name a.5.6 type vlan id 6
ip link add veth0 numrxqueues 4 numtxqueues 4 type veth peer name veth1 numrxqueues 4 numtxqueues 4
ip link set a.5.6 mtu 1400
stack=(bond0 "$e1000" "$vmxnet" a.5 a.5.6 veth0)
exits 0 hosttune apply - --disruptive <<<'devices: {netdev=*: {mtu: 8000}}'
same "raised" '8000 8000 8000 8000 8000 1500' "$(mtus "${stack[@]}")"
exits 0 hosttune apply - --disruptive <<<'devices: {netdev=bond0: {mtu: 1300}}'
same "lowered" '1300 1300 1300 1300 1300 1500' "$(mtus "${stack[@]}")"
exits 0 hosttune revert --disruptive
same "put back" '1500 1500 1500 1500 1400 1500' "$(mtus "${stack[@]}")"
# A VLAN that is raised or made after the apply comes down again with its bond, and nothing stays owed.
exits 0 hosttune apply - --disruptive <<<'devices: {netdev=bond0: {mtu: 8000}}'
ip link set a.5 mtu 7000 && ip link add link bond0 name a.7 type vlan id 7 && ip link add link bond0 name mac0 type macvlan
same "what they were given" '7000 8000 8000' "$(mtus a.5 a.7 mac0)"
exits 0 hosttune revert --disruptive && said 'a.5/mtu was left at 1500 in place of 7000' && said 'a.7/mtu was left at 1500'
same "brought down" '1500 1500 1500 1500 1400' "$(mtus bond0 a.5 a.7 mac0 a.5.6)"
exits 0 hosttune revert && said 'nothing to undo'
ip link del bond0

ip link add bond0 type bond && ip link set bond0 up
same "a bond without members has no carrier" 0 "$(</sys/class/net/bond0/carrier)"
exits 1 hosttune verify - <<<'devices: {netdev=bond0: {port_state: active}}'
ip link set "$e1000" down && ip link set "$e1000" master bond0
eventually 20 grep -x 1 /sys/class/net/bond0/carrier
eventually 20 grep -x 1 "/sys/class/net/$e1000/carrier"
exits 0 hosttune verify - --strict <<<'devices: {netdev=bond0: {port_state: active, port_errors: 0}}'
ip link set "$e1000" down
same "a bond without miimon keeps its carrier" 1 "$(</sys/class/net/bond0/carrier)"
exits 1 hosttune verify - <<<'devices: {netdev=bond0: {port_state: active}}'
ip link del bond0

# No NIC here changes its channels, but a veth does, and can pose as a VLAN.
echo DEVTYPE=vlan >/run/uevent && mount --bind /run/uevent /sys/devices/virtual/net/veth0/uevent
original=$(as_set veth0)
exits 0 hosttune apply - <<<'devices: {netdev=veth0: {channels: {rx: 2, tx: 3}}}'
same channels '2 3' "$(ethtool -l veth0 | awk '/^[RT]X:/ { print $2 }' | tail -2 | xargs)"
exits 0 hosttune revert && same "channels after revert" "$original" "$(as_set veth0)"

rdma link add rxe0 type rxe netdev "$virtio"
exits 0 hosttune verify rdma-health -v && said 'port_state +rxe0/1 +active'
modprobe rdma_cm && mount -t configfs none /sys/kernel/config
tos() { (cd /sys/kernel/config/rdma_cm && mkdir rxe0 && cat rxe0/ports/1/default_roce_tos && rmdir rxe0); }
exits 0 hosttune apply - <<<'devices: {rdma: {roce_tos: 106}}' && same "type of service" 106 "$(tos)"
rdma dev set rxe0 name roce9 && exits 0 hosttune revert && rdma dev set roce9 name rxe0
same "type of service after revert" 0 "$(tos)"
ip link set "$virtio" down
exits 0 rdma link && said 'state DOWN'
exits 1 hosttune verify rdma-health --format line && said "port_state \(rxe0/1 $virtio\)"
