# shellcheck shell=bash source=tests/vm/lib.sh
# No link goes down after the network is online: with cloud-init, under each network manager, and beside openibd.
# kernels: debian-13
# guest: GUEST_TIMEOUT=3000
# slow: six boots with cloud-init
. ./lib.sh
PORT=$(netdev $E1000) MEMBER=$(netdev $VMXNET) UNITS=/etc/systemd/system
units() { SYSTEMCTL_SKIP_SYSV=1 systemctl -q --no-reload "$@"; }
at() { systemctl show -P "$1TimestampMonotonic" "$2"; } # EVENT UNIT
last_write() { journalctl -q -b -o json HOSTTUNE_STATUS=changed | sed -n '$s/.*"__MONOTONIC_TIMESTAMP":"\([0-9]*\).*/\1/p'; }
writers() { journalctl -q -b -o cat --output-fields=_SYSTEMD_UNIT HOSTTUNE_STATUS=changed "HOSTTUNE_TARGET=$1" | sort -u | xargs; }
order() { (($1 > 0 && $1 <= $2)); }

# The dependencies of MLNX_OFED's unit; version 5.2 also waits for sysinit.target. It reloads a driver, as that one does.
openibd() { # FURTHER_UNIT
	cat >$UNITS/openibd.service <<-END
		[Unit]
		DefaultDependencies=no
		After=local-fs.target $1
		Before=network.target networking.service remote-fs-pre.target
		[Service]
		Type=oneshot
		RemainAfterExit=yes
		ExecStart=sh -c 'modprobe e1000e; sleep 8; modprobe -r e1000e; sleep 2; modprobe e1000e'
		[Install]
		WantedBy=sysinit.target
	END
}

check_boot() {
	local unit
	same "ordering cycles" '' "$(journalctl -q -b -g 'ordering cycle|is cyclic')"
	same "the units" 'active active active active active' \
		"$(systemctl is-active hosttune-nics hosttune cloud-init-network openibd ssh | xargs)"
	for unit in network-online.target srv.mount ssh.service; do
		exits 0 order "$(last_write)" "$(at InactiveExit $unit)"
	done
	# A port that openibd has just brought back may get its first link only later, with or without hosttune.
	same "the links when the network was online, and now" "$(sed '1s/ 0 1$/ 1 2/' /run/links-when-online)" "$(links)"
	same "their MTUs and carriers" '9000 1 9000 1 9000 1 8000 1' "$(links | cut -d' ' -f2,3 | xargs)"
	same "the ring" 4096 "$(ethtool -g "$PORT" | awk '/^RX:/ { size = $2 } END { print size }')"
	same "who set the VLAN" hosttune-nics.service "$(writers vlan7)"
	exits 0 as_user hosttune verify
	echo "note: $1: the port was set by $(writers "$PORT"), and lost its link $(($(<"/sys/class/net/$PORT/carrier_up_count") - 1)) times"
}

case $GUEST_BOOT in
1)
	install_stage
	install /dev/stdin /usr/local/bin/links <<-END
		#!/bin/sh
		cd /sys/class/net
		for name in $PORT $MEMBER bond0 vlan7; do echo \$name \$(cd \$name && cat mtu carrier carrier_changes); done
	END
	printf '%s\n' '[Unit]' DefaultDependencies=no {Wants,After}=network-online.target Before=srv.mount '[Service]' Type=oneshot \
		"ExecStart=sh -c 'links >/run/links-when-online'" '[Install]' WantedBy=multi-user.target >$UNITS/online.service
	echo 'none /srv tmpfs _netdev' >>/etc/fstab
	mkdir -p /var/lib/cloud/seed/nocloud && cd /var/lib/cloud/seed/nocloud || exit
	echo 'instance-id: lab' >meta-data
	printf '#cloud-config\n{}\n' >user-data
	printf '%s\n' 'system_info: {network: {renderers: [netplan]}}' 'cloud_init_modules: [bootcmd]' >/etc/cloud/cloud.cfg.d/99-case.cfg
	cat >network-config <<-END
		version: 2
		ethernets: {$PORT: {addresses: [192.0.2.1/24], link-local: []}, $MEMBER: {}}
		bonds: {bond0: {interfaces: [$MEMBER], addresses: [198.51.100.1/24], link-local: [], parameters: {mode: active-backup}}}
		vlans: {vlan7: {id: 7, link: bond0, addresses: [203.0.113.1/24], link-local: []}}
	END
	rm /etc/cloud/cloud-init.disabled
	openibd ''
	units enable openibd online ssh systemd-networkd
	units mask cloud-config cloud-final
	exits 0 hosttune enable - <<<"devices: {'$E1000': {mtu: 9000, rings: {rx: max}}, netdev=bond*: {mtu: 9000}, netdev=vlan*: {mtu: 8000}}"
	reboot_guest
	;;
2)
	check_boot "networkd"
	exits 0 systemd-analyze verify --man=no --recursive-errors=no hosttune{,-early,-nics}.service multi-user.target
	same "what it says of cycles" '' "$(grep -i 'cycl\|hosttune' $OUT)"
	same "who set the port" hosttune-early.service "$(writers "$PORT")"
	same "how often its link has come up" 1 "$(<"/sys/class/net/$PORT/carrier_up_count")"
	openibd sysinit.target
	reboot_guest
	;;
3)
	check_boot "networkd, with an openibd that waits for sysinit.target"
	install -m 600 /dev/stdin /etc/netplan/90-renderer.yaml <<<'network: {version: 2, renderer: NetworkManager}'
	units disable systemd-networkd systemd-networkd.socket && units enable NetworkManager
	reboot_guest
	;;
4)
	check_boot NetworkManager
	exits 0 nmcli -g NAME connection show --active && said vlan7
	echo 'network: {config: disabled}' >/etc/cloud/cloud.cfg.d/99-network.cfg && rm /etc/netplan/*
	cat >/etc/network/interfaces <<-END
		auto $PORT bond0 vlan7
		iface $PORT inet static
		  address 192.0.2.1/24
		iface bond0 inet static
		  address 198.51.100.1/24
		  pre-up ip link add bond0 type bond mode active-backup && ip link set $MEMBER master bond0
		iface vlan7 inet static
		  address 203.0.113.1/24
		  pre-up ip link add link bond0 name vlan7 type vlan id 7
	END
	openibd ''
	units disable NetworkManager && units enable networking
	reboot_guest
	;;
5)
	check_boot ifupdown
	exits 0 hosttune enable - <<<'sysctl: {net.ipv4.ip_forward: 1}'
	reboot_guest
	;;
6)
	same "without a NIC in the profile" 0 "$(at InactiveExit hosttune-nics)"
	exits 0 order "$(at ActiveEnter hosttune-early)" "$(at ActiveEnter openibd)"
	exits 0 hosttune verify
	;;
esac
