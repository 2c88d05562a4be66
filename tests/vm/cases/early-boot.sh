# shellcheck shell=bash source=tests/vm/lib.sh
# Sysctls and an MTU are set before systemd-networkd brings the NICs up, beside cloud-init's units, and never hold up the boot.
# That goes for a /var that is mounted late too, where only /var can tell that a rollback is in force.
# kernels: 6.12
. ./lib.sh

JUMBO="devices: {'$E1000': {mtu: 9000}}"
qdiscs() { tc qdisc show | awk '$2 != "mq" && $2 != "noqueue" { print $2 }' | sort -u | xargs; }

if ((GUEST_BOOT == 1)); then
	install_stage
	for unit in cloud-init/lib/systemd/system/cloud-{init-local,init,config,final}.service; do
		sed '/^Exec\|^Condition/d; s/^\[Service\]/&\nExecStart=true/' "$unit" >"/usr/lib/systemd/system/${unit##*/}"
	done
	cp cloud-init/lib/systemd/system/cloud-config.target /usr/lib/systemd/system
	printf '[Match]\nType=ether\n[Link]\nRequiredForOnline=no\n[Network]\nLinkLocalAddressing=no\nIPv6AcceptRA=no\n' \
		>/etc/systemd/network/50-all.network
	systemctl -q enable systemd-networkd && systemctl -q mask systemd-networkd-wait-online
	systemctl -q add-wants multi-user.target cloud-init-local.service cloud-init.service cloud-config.service

	link_up $E1000
	exits 0 hosttune apply - <<<'sysctl: {net.core.default_qdisc: fq}'
	said "not in effect on $(netdev $E1000) \($(qdiscs)\)"
	exits 0 hosttune enable - <<<"{$JUMBO, sysctl: {net.core.default_qdisc: fq, net.ipv6.conf.all.disable_ipv6: 1,
		vm.no_such_key: {value: 1, required: false}}}"
	reboot_guest
fi

eventually 60 has fq qdiscs
exits 0 hosttune verify && same "warnings" '' "$(grep warning $OUT | grep -v rollback)"
exits 0 journalctl -q -b -u hosttune-early HOSTTUNE_STATUS=changed && said disable_ipv6
same "ordering cycles" '' "$(journalctl -q -b -g 'ordering cycle')"
same "the units" 'active active active active' "$(systemctl is-active hosttune{-early,-nics,} cloud-init | xargs)"
same "the MTU, and how often the link has come up" '9000 1' "$(cat "/sys/class/net/$(netdev $E1000)"/{mtu,carrier_up_count} | xargs)"

if ((GUEST_BOOT == 2)); then
	exits 0 hosttune enable --now - <<<"{$JUMBO, sysctl: {net.core.default_qdisc: pfifo_fast, net.ipv6.conf.all.disable_ipv6: 1}}"
	exits 0 hosttune rollback
	sync && cp -a /var /srv/var && rm -r /var/lib/hosttune
	printf '[Unit]\nDefaultDependencies=no\n[Service]\nType=oneshot\nExecStart=sleep 15\n' >/etc/systemd/system/slow-disk.service
	echo '/srv/var /var none bind,x-systemd.requires=slow-disk.service' >>/etc/fstab
	reboot_guest
fi
exits 0 findmnt /var

echo 'sysctl: {' >/etc/hosttune/profile.yaml
exits 0 systemctl restart hosttune-early
