# shellcheck shell=bash source=tests/vm/lib.sh
# A NIC on USB, Soft-RoCE, interfaces that come late, and the MTU of what stands on a port, with ip as the oracle.
# kernels: 6.12
. ./lib.sh
install_stage
udevadm control --reload
e1000=$(netdev $E1000) virtio=$(netdev $VIRTIO) vmxnet=$(netdev $VMXNET)
mtus() { for name; do ip -o link show "$name" | grep -oP ' mtu \K[0-9]+'; done | xargs; }
devices() { hosttune "$1" "${@:3}" - <<<"devices: {$2}"; } # VERB SECTION [OPTION...]
largest_packet() { ip -o route get "$1" | grep -oP ' dev \K\S+' | { read -r name && mtus "$name"; }; }
usb_name() { basename /sys/bus/usb/devices/*/net/*; }

eventually 60 compgen -G '/sys/bus/usb/devices/*/net/*'
udevadm settle
usb=$(usb_name) driver=$(basename "$(readlink "/sys/class/net/$(usb_name)/device/driver")")
for selector in nic all 'netdev=*'; do
	exits 0 devices apply "'$selector': {mtu: 9000}"
	same "$selector spares the gadget" '9000 9000 1500' "$(mtus "$e1000" "$virtio" "$usb")"
	exits 0 hosttune revert
done
for selector in "netdev=$usb" "driver=$driver"; do
	exits 0 devices apply "$selector: {mtu: 1400, offloads: {gro: false}}"
	same "by $selector" '1400 1500 off' "$(mtus "$usb" "$e1000") $(ethtool -k "$usb" | sed -n 's/^generic-receive-offload: //p')"
	exits 0 hosttune snapshot "/run/$selector"
	exits 0 devices verify "$selector: {mtu: 1400, offloads: {gro: false}}" --root "/run/$selector" --strict
	ip link set "$usb" name renamed0
	exits 0 hosttune revert && same "after a rename and revert" 1500 "$(mtus renamed0)"
	ip link set renamed0 name "$usb"
done
exits 0 devices apply 'driver=virtio_net: {mtu: 4000}' && same "by ethtool's driver" 4000 "$(mtus "$virtio")"
exits 0 hosttune revert

exits 0 hosttune verify - <<<'require: {not: {device: roce}}'
rdma link add rxe0 type rxe netdev "$virtio"
exits 1 hosttune verify - <<<'require: {not: {device: roce}}'
exits 0 devices apply 'roce: {mtu: 4200}' && same "below Soft-RoCE" '4200 1500' "$(mtus "$virtio" "$e1000")"
exits 0 devices apply 'rdma=rxe0: {mtu: 3000}' && same "by the RDMA device" 3000 "$(mtus "$virtio")"
rdma link del rxe0
exits 1 devices verify 'rdma=rxe0: {mtu: 3000}' && said 'there is no RDMA device rxe0'
exits 0 hosttune revert

for kind in bond team bridge; do
	ip link add top0 type $kind && ip link set top0 mtu 1400 && ip link set "$e1000" master top0
	ip address add 10.1.0.1/24 dev top0 && ip link set "$e1000" up && ip link set top0 up
	if [[ $kind == team ]]; then # which lets no member be set apart
		exits 1 devices apply "netdev=$e1000: {mtu: 9000}" --disruptive && said netdev=top0
	else
		exits 1 devices apply "netdev=$e1000: {mtu: 9000}" --disruptive && said 'not in effect.*top0, which has 1400'
		same "the port under a $kind, and what is sent" '9000 1400' "$(mtus "$e1000") $(largest_packet 10.1.0.2)"
	fi
	exits 0 devices apply "netdev=$e1000: {mtu: 9000}, netdev=top0: {mtu: 9000}" --disruptive
	same "with the $kind's line" '9000 9000' "$(mtus "$e1000") $(largest_packet 10.1.0.2)"
	exits 0 hosttune revert --disruptive
	same "after revert" "1400 $([[ $kind == bridge ]] && echo 1500 || echo 1400)" "$(mtus top0 "$e1000")"
	ip link del top0 && ip link set "$e1000" down
done

port="netdev=$vmxnet: {mtu: 9000}"
ip link add link "$vmxnet" name data type vlan id 5 && ip link add link "$vmxnet" name admin type vlan id 6
for name in "$vmxnet" data admin; do ip link set "$name" up; done
exits 0 devices apply "$port" --disruptive # no VLAN has an address yet
ip address add 10.2.0.1/24 dev data label data:1 && ip address add fd00::1/64 dev admin
same "what a VLAN sends" 1500 "$(largest_packet 10.2.0.2)"
exits 1 devices verify "$port" && said 'admin, which has 1500' && said 'netdev=data: \{mtu: 9000\}'
exits 0 hosttune snapshot /run/vlans && exits 1 devices verify "$port" --root /run/vlans && said 'data, which has'
exits 0 devices verify "$port, netdev=data: {mtu: 1500}, netdev=admin: {mtu: 1500}"
ip address add 10.3.0.1/24 dev "$vmxnet" && exits 0 devices verify "$port"
ip address flush dev "$vmxnet" && ip link set data mtu 9000 && exits 0 devices verify "$port"
ip link set data mtu 1500 && exits 0 hosttune revert --disruptive

exits 1 devices verify 'netdev=late0: {mtu: 9000}' && said 'there is no interface late0'
(sleep 3 && ip link add late0 type bond) &
exits 0 devices apply 'netdev=late0: {mtu: 9000}' --wait 60 && same "a bond that was waited for" 9000 "$(mtus late0)"
ip link del late0 && exits 0 hosttune revert

profile <<<"devices: {driver=$driver: {mtu: 1400}, netdev=late0: {mtu: {value: 1300, required: false}}}"
exits 0 hosttune enable && exits 0 systemctl start hosttune
systemctl stop hosttune-refresh.timer # so that only an event can explain what follows
for kind in bridge team; do
	ip link add late0 type $kind && eventually 60 has 1300 mtus late0
	ip link del late0
done
gadget=$(basename "$(readlink "/sys/class/net/$usb/device")")
echo "$gadget" >"/sys/bus/usb/drivers/$driver/unbind" && echo "$gadget" >"/sys/bus/usb/drivers/$driver/bind"
usb_mtu() { mtus "$(usb_name)"; } # udev may give it another name this time
eventually 60 has 1400 usb_mtu
