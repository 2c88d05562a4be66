# shellcheck shell=bash source=tests/vm/lib.sh
# NICs are set at boot although they are up, when one is plugged in, and when its driver is bound again.
# kernels: 6.12
. ./lib.sh
PLUGGED=0000:83:00.0
mtu() { cat "/sys/class/net/$(netdev "$1")/mtu"; }
ring() { ethtool -g "$(netdev "$1")" | awk '/^RX:/ { size = $2 } END { print size }'; }

if ((GUEST_BOOT == 1)); then
	install_stage
	cat >/etc/systemd/system/up.service <<-END
		[Unit]
		Before=hosttune.service
		[Service]
		Type=oneshot
		ExecStart=-udevadm settle
		ExecStart=ip link set $(netdev $VMXNET) up
		[Install]
		WantedBy=hosttune.service
	END
	systemctl -q enable --now up
	exits 0 hosttune enable - <<<'devices: {nic: {mtu: 9000, rings: {rx: max}}}'
	exits 0 systemctl start hosttune
	same "after the unit is started by hand" '1500 9000' "$(mtu $VMXNET) $(mtu $E1000)"
	exits 3 hosttune verify && said reboot
	# It stands for RHEL's cloud-init, with a bootcmd that starts containerd.
	cat >/etc/systemd/system/cloud-init.service <<-END
		[Unit]
		After=hosttune-early.service
		[Service]
		Type=oneshot
		RemainAfterExit=yes
		ExecStart=systemctl start containerd
		[Install]
		WantedBy=multi-user.target
	END
	printf '%s\n' '[Service]' RemainAfterExit=yes ExecStart=true >/etc/systemd/system/containerd.service
	systemctl -q enable cloud-init
	reboot_guest
fi

same "the units, though cloud-init waited for one" 'active active active' \
	"$(systemctl is-active hosttune-nics cloud-init containerd | xargs)"
exits 0 hosttune verify -v && said 'rounds 4096 to 4032' # to whole jumbo frames
same "after the boot" 'up 9000 4032' "$(<"/sys/class/net/$(netdev $VMXNET)/operstate") $(mtu $VMXNET) $(ring $VMXNET)"
ip link set "$(netdev $VMXNET)" mtu 1500
exits 1 systemctl restart hosttune && same "after a restart of the unit" 1500 "$(mtu $VMXNET)"
exits 1 as_user hosttune verify && said 'hosttune set it to 9000 at .*something has changed it since'

systemctl stop hosttune-refresh.timer # so that only an event can explain what follows
touch plug
eventually 60 has 9000 mtu $PLUGGED
echo $E1000 >/sys/bus/pci/drivers/e1000e/unbind && echo $E1000 >/sys/bus/pci/drivers/e1000e/bind
eventually 60 has 4096 ring $E1000
exits 0 hosttune revert --disruptive
same "after revert" '1500 256 1500' "$(mtu $E1000) $(ring $E1000) $(mtu $PLUGGED)"
