# shellcheck shell=bash source=tests/vm/lib.sh
# What hosttune says that each network manager will set is what ip and ethtool show once that manager has run.
# kernels: debian-13
# guest: GUEST_QUEUES=4
. ./lib.sh
export SYSTEMCTL_SKIP_SYSV=1
install_stage
intel=$(netdev $E1000) virtio=$(netdev $VIRTIO) vmxnet=$(netdev $VMXNET) queues=$(netdev $QUEUES)

mtu() { ip -o link show "$1" | sed 's/.* mtu \([0-9]*\) .*/\1/'; }
rivals() { # INTERFACE SETTINGS: the values that others set, and where
	hosttune plan - <<<"devices: {netdev=$1: {$2}}" 2>&1 |
		sed -En 's/.*warning.*\/([^/:)]*)[:0-9)]* sets it to ([^;]*).*/\1=\2/p; /cannot tell/p' | xargs
}
ODD='mtu: 1400'
private() { install -D -m 600 /dev/stdin "$1"; }

# A server on the guest's own hub, which gives an MTU.
ip address add 10.9.0.1/24 dev "$virtio" && ip link set "$virtio" up
dnsmasq --conf-file=/dev/null --port=0 --no-ping --bind-interfaces --interface="$virtio" --leasefile-ro \
	--dhcp-range=10.9.0.10,10.9.0.20 --dhcp-option=option:router --dhcp-option=option:mtu,1460

# netplan, with networkd
private /etc/netplan/50-cloud-init.yaml <<-END
	network:
	  version: 2
	  ethernets:
	    first: {match: {macaddress: "$(<"/sys/class/net/$intel/address")"}, set-name: $intel, mtu: 1500}
	    $vmxnet: {dhcp4: true}
	    $queues: {mtu: 1300, tcp6-segmentation-offload: false}
	  vlans:
	    tagged: {id: 7, link: first, mtu: 2000}
END
private /etc/netplan/90-site.yaml <<<'network: {ethernets: {first: {mtu: 9000}}}'
private /lib/netplan/90-site.yaml <<<'network: {ethernets: {first: {mtu: 8000}}}'
private /run/netplan/95-late.yaml <<<'network: {vlans: {tagged: {mtu: 3000}}}'
install -D -m 644 /dev/stdin "/etc/systemd/network/10-netplan-$queues.network.d/a.conf" <<<$'[Link]\nMTUBytes=1350'
same "before netplan has written anything" 90-site.yaml=9000 "$(rivals "$intel" "$ODD")"
exits 0 netplan apply
eventually 120 has 9000 mtu "$intel"
same "netplan's files, merged" 90-site.yaml=9000 "$(rivals "$intel" "$ODD")"
same "no rival of the same value" '' "$(rivals "$intel" 'mtu: 9000')"
eventually 60 has 3000 mtu tagged
same "a VLAN" 95-late.yaml=3000 "$(rivals tagged "$ODD")"
eventually 60 has 1350 mtu "$queues"
same "a drop-in for netplan's file" a.conf=1350 "$(rivals "$queues" "$ODD")"
same "its offload, as ethtool has it" off "$(shown -k "$queues" tx-tcp6-segmentation)"
same "its offload" 50-cloud-init.yaml=false "$(rivals "$queues" 'offloads: {tso: true}')"
eventually 120 has 1460 mtu "$vmxnet"
eventually 60 has "$(<"/sys/class/net/$vmxnet/ifindex")=1460" rivals "$vmxnet" "$ODD"
exits 0 as_user hosttune verify - <<<"devices: {netdev=$intel: {mtu: 9000}}"
same "warnings without root" '' "$(grep warning $OUT)"

systemctl stop systemd-networkd.socket systemd-networkd
rm -r {/lib,/etc,/run}/netplan/*.yaml /etc/systemd/network/* /run/systemd/network/*
ip link delete tagged
for name in "$intel" "$vmxnet" "$queues"; do ip address flush "$name" && ip link set "$name" mtu 1500; done

# udev
cat >/etc/systemd/network/20-a.link <<-END
	[Match]
	Path=pci-$E1000
	Driver=e1000e
	[Link]
	RxBufferSize=512
	RxCoalesceSec=20us
END
install -D -m 644 /dev/stdin /etc/systemd/network/20-a.link.d/a.conf <<<$'[Link]\nRxBufferSize=1024'
rm -f /run/udev/rules.d/*netplan*
udevadm control --reload && udevadm trigger --settle --action=add --subsystem-match=net
same "a .link file" "a.conf=$(shown -g "$intel" RX) 20-a.link=$(shown -c "$intel" rx-usecs)" \
	"$(rivals "$intel" 'rings: {rx: 128}') $(rivals "$intel" 'coalesce: {rx_usecs: 99}')"
rm -r /etc/systemd/network/*

# NetworkManager
connection() { # PATH INTERFACE PROPERTY...
	nmcli --offline connection add type ethernet ifname "$2" ipv4.method disabled ipv6.method disabled "${@:3}" | private "$1"
}
ETC=/etc/NetworkManager/system-connections UUID=11111111-2222-3333-4444-555555555555
connection $ETC/low.nmconnection "$intel" mtu 2000
connection $ETC/high.nmconnection "$intel" mtu 3000 connection.autoconnect-priority 5 connection.uuid $UUID
connection /usr/lib/NetworkManager/system-connections/shadowed.nmconnection "$intel" mtu 4000 \
	connection.autoconnect-priority 9 connection.uuid $UUID
connection $ETC/old.backup "$intel" mtu 5000 connection.autoconnect-priority 9
connection $ETC/open.nmconnection "$intel" mtu 6000 connection.autoconnect-priority 9 && chmod 644 $ETC/open.nmconnection
connection $ETC/queues.nmconnection "$queues" ethtool.channels-combined 2 ethtool.feature-gro off
connection $ETC/lease.nmconnection "$vmxnet" ipv4.method auto
connection $ETC/server.nmconnection "$virtio" mtu 1280
nmcli --offline connection add type infiniband infiniband.mtu 2044 connection.autoconnect-priority 99 | private $ETC/ib.nmconnection
cat >/etc/NetworkManager/conf.d/site.conf <<-END
	[keyfile]
	unmanaged-devices=interface-name:$virtio
	[connection-queues]
	match-device=interface-name:$queues
	ethernet.mtu=1450
END
same "NetworkManager, while it is off" '' "$(rivals "$intel" "$ODD")"
ip link set "$intel" down && ip link set "$vmxnet" down && ip link set "$queues" down
exits 0 systemctl start NetworkManager
eventually 120 has 3000 mtu "$intel"
same "the profile that it picks" high.nmconnection=3000 "$(rivals "$intel" "$ODD")"
eventually 60 has 1450 mtu "$queues"
same "its default" site.conf=1450 "$(rivals "$queues" "$ODD")"
same "its channels and offloads, as ethtool has them" '2 off' \
	"$(shown -l "$queues" Combined) $(shown -k "$queues" generic-receive-offload)"
same "its channels and offloads" 'queues.nmconnection=2 queues.nmconnection=false' \
	"$(rivals "$queues" 'channels: {combined: max}, offloads: {gro: true}')"
same "an interface that it does not manage" 1500 "$(mtu "$virtio")$(rivals "$virtio" "$ODD")"
eventually 120 has 1460 mtu "$vmxnet"
eventually 60 has "$(<"/sys/class/net/$vmxnet/ifindex")=1460" rivals "$vmxnet" "$ODD"

exits 0 hosttune enable - <<<"devices: {netdev=$queues: {channels: {combined: 4}}}"
exits 1 hosttune verify && said 'would not last, since /etc/NetworkManager/system-connections/queues.nmconnection'
exits 0 nmcli connection modify "ethernet-$queues" ethtool.channels-combined ''
exits 3 hosttune verify && said reboot
systemctl stop NetworkManager
for name in "$intel" "$vmxnet" "$queues"; do ip address flush "$name" && ip link set "$name" down mtu 1500; done

# ifupdown
cat >/etc/network/interfaces.d/site <<-END
	auto $intel $vmxnet
	iface $intel inet manual
	    mtu 2000
	    post-up /sbin/ip link set dev \$IFACE mtu 2500 && ethtool -G \$IFACE rx 2048
	iface $vmxnet inet dhcp
	    mtu 7000
	iface $queues inet manual
	    mtu 1300
END
same "ifupdown, while it is off" '' "$(rivals "$intel" "$ODD")"
exits 0 systemctl start networking
same "ifupdown, as ip and ethtool have it" '2500 2048' "$(mtu "$intel") $(shown -g "$intel" RX)"
same "ifupdown" 'site=2500 site=2048' "$(rivals "$intel" "$ODD, rings: {rx: 128}")"
same "an interface that is not automatic" 1500 "$(mtu "$queues")$(rivals "$queues" "$ODD")"
eventually 60 bash -c "ip route show dev $vmxnet | grep 'mtu 1460'"
same "dhcpcd leaves the interface's MTU alone" 1500 "$(mtu "$vmxnet")$(rivals "$vmxnet" "$ODD")"
systemctl stop networking && sed -i "1c allow-hotplug $queues" /etc/network/interfaces.d/site
udevadm trigger --settle --action=add "/sys/class/net/$queues"
eventually 60 has 1300 mtu "$queues"
same "an interface that udev brings up" site=1300 "$(rivals "$queues" "$ODD")"
rm /etc/network/interfaces.d/site

# TuneD
install -D -m 644 /dev/stdin /etc/tuned/profiles/site/tuned.conf <<<$'[net]\ndevices='"$queues"$'\nmtu=1420\nchannels=combined 3'
echo site >/etc/tuned/active_profile && echo manual >/etc/tuned/profile_mode
exits 0 systemctl start tuned
eventually 180 has 1420 mtu "$queues"
eventually 60 has 3 shown -l "$queues" Combined
same "TuneD" 'tuned.conf=1420 tuned.conf=3' "$(rivals "$queues" "$ODD, channels: {combined: 1}")"
