# shellcheck shell=bash source=tests/vm/lib.sh
# A RoCE host as a cloud image has it: cloud-init and netplan, first with networkd and then with NetworkManager.
# kernels: debian-13
# guest: GUEST_QUEUES=4 GUEST_TIMEOUT=1500
. ./lib.sh
export SYSTEMCTL_SKIP_SYSV=1
((GUEST_BOOT > 1)) || { install_stage && load_labdcb as=mlx5_core; }
rail=$(netdev $DCB) front=$(netdev $QUEUES)

mtu() { ip -o link show "$1" | sed 's/.* mtu \([0-9]*\) .*/\1/'; }
values() {
	echo "mtu $(mtu "$rail") $(mtu "$front"), ring $(shown -g "$rail" RX), channels $(shown -l "$front" Combined),"
	echo "pause $(shown -a "$rail" RX), pfc $(dcb pfc show dev "$rail" prio-pfc | grep -o '.:on'),"
	dcb -N app show dev "$rail" dscp-prio && dcb ets show dev "$rail" tc-bw | cut -d' ' -f1-3
}
TUNED='mtu 9000 9000, ring 8192, channels 2, pause off, pfc 3:on, dscp-prio 26:3 48:6 tc-bw 0:10 1:90'
ORIGINAL='mtu 1500 1500, ring 1024, channels 4, pause on, pfc , tc-bw 0:0 1:0'
is_tuned() { # WHEN
	same "the values $1" "$TUNED" "$(values | xargs)"
	same "the IRQs $1" 3 "$(masks $QUEUES | xargs -n1 | sort -u | xargs)"
	exits 0 hosttune verify
	same "warnings $1" '' "$(grep -i warning $OUT)"
}
has_address() { ip -o address show dev "$1" | grep -q ' 10\.9\.'; }
site() { # RENDERER: the front NIC's MTU replaces the one that cloud-init writes
	install -m 600 /dev/stdin /etc/netplan/90-site.yaml <<<"network: {renderer: $1, ethernets: {$front: {mtu: 9000}}}"
}
came_up_tuned() { # MANAGER
	eventually 120 has_address "$rail" && eventually 120 has_address "$front"
	exits 0 systemctl is-active "$1" && exits 0 systemctl is-active hosttune
	exits 0 grep 'mtu: 1500' /etc/netplan/50-cloud-init.yaml
	same "ordering cycles" '' "$(journalctl -q -b --grep 'ordering cycle')"
	same "how often the rail's link has come up" 1 "$(<"/sys/class/net/$rail/carrier_up_count")"
	is_tuned "after a boot with $1"
}

case $GUEST_BOOT in
1)
	mkdir -p /var/lib/cloud/seed/nocloud && cd /var/lib/cloud/seed/nocloud || exit
	echo 'instance-id: lab' >meta-data && echo '#cloud-config' >user-data
	cat >network-config <<-END
		version: 2
		ethernets:
		  $rail: {addresses: [10.9.1.1/24], accept-ra: false}
		  $front: {addresses: [10.9.2.1/24], accept-ra: false, mtu: 1500}
	END
	# Its other modules have nothing to do with the network, and take a minute under emulation.
	printf '%s: []\n' cloud_{init,config,final}_modules >/etc/cloud/cloud.cfg.d/90-quick.cfg
	echo 'system_info: {network: {renderers: [netplan]}}' >/etc/cloud/cloud.cfg.d/90-netplan.cfg
	rm /etc/cloud/cloud-init.disabled && site networkd
	profile <<-END
		devices:
		  driver=mlx5_core:
		    mtu: 9000
		    rings: {rx: max}
		    qos: {trust: dscp, pfc: [3], dscp: {26: 3, 48: 6}, ets: {3: 90, 0: 10}}
		  netdev=$front: {mtu: 9000, channels: {combined: 2}, irq_affinity: '3'}
	END
	exits 0 hosttune enable
	same "the values before" "$ORIGINAL" "$(values | xargs)"
	reboot_guest
	;;
2)
	came_up_tuned systemd-networkd
	exits 0 netplan apply && eventually 120 has_address "$rail"
	is_tuned "after netplan apply"
	site NetworkManager && systemctl -q --no-reload enable NetworkManager
	reboot_guest
	;;
3)
	came_up_tuned NetworkManager
	exits 0 nmcli connection up "netplan-$rail" && exits 0 nmcli connection up "netplan-$front"
	is_tuned "after nmcli connection up"
	exits 0 hosttune disable
	exits 1 hosttune revert && said 'needs --disruptive'
	same "PFC on a link that is in use" 3:on "$(dcb pfc show dev "$rail" prio-pfc | grep -o '.:on')"
	exits 0 hosttune revert --disruptive
	same "the values after revert, with netplan's MTU" "${ORIGINAL/1500,/9000,}" "$(values | xargs)"
	;;
esac
