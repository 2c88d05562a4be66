# shellcheck shell=bash source=tests/vm/lib.sh
# A good argument is tried and made lasting. One that panics the kernel, and one that loses a NIC, last for one boot.
# kernels: grub systemd-boot
# also: grub-efi
# guest: GUEST_TIMEOUT=1800
. ./lib.sh

GOOD=transparent_hugepage=never PANIC=initcall_blacklist=populate_rootfs REBOOT=/run/reboot-required
verify() { hosttune verify --reboot-file $REBOOT; }
usual_lines() { # all that a boot gets when nobody chooses
	if has_grub; then sed '/BEGIN.*10_hosttune/,/END.*10_hosttune/d' /boot/grub/grub.cfg; else
		find /boot/efi/loader/entries -type f ! -name '*-hosttune.conf' -exec cat {} +
	fi | grep -E '^\s*(linux|options)\s' | sort
}
remove_kernel() {
	rm /boot/{vmlinuz,initrd.img}-"$1"
	has_grub || kernel-install remove "$1"
}

case $GUEST_BOOT in
1)
	install_stage && quicken_generator
	echo 'SUBSYSTEM=="net", DRIVERS=="e1000e", RUN+="/bin/ip link set %E{INTERFACE} up"' >/etc/udev/rules.d/99-up.rules
	link_up $E1000
	mkdir /etc/systemd/system/hosttune-confirm.service.d
	printf '[Service]\nExecStart=\nExecStart=hosttune apply --confirm-boot --timeout 120 --wait 25\n' \
		>/etc/systemd/system/hosttune-confirm.service.d/impatient.conf
	loader_files >/root/original
	lines=$(usual_lines)
	eventually 30 has 1 cat "/sys/class/net/$(netdev $E1000)/carrier"

	profile <<<"boot: {arguments: [$GOOD], without: [quiet]}"
	exits 0 hosttune apply && said '^pending .*' && said 'next boot tries it'
	same "the usual entries" "$lines" "$(usual_lines)"
	exits 0 hosttune apply && said 'nothing was changed'
	exits 0 install_kernel 9.1
	exits 3 verify && exits 0 test -e $REBOOT
	reboot_guest
	;;
2)
	exits 0 booted_with "$GOOD hosttune.try=.*" && exits 1 booted_with quiet
	exits 0 booted_with '(BOOT_IMAGE|initrd)=[^ ]*9\.1[^ ]*'
	exits 0 verify && exits 1 test -e $REBOOT
	await_verdict
	same "kernel.panic" 0 "$(</proc/sys/kernel/panic)"
	exits 0 install_kernel 9.2
	same "what a try adds, in the usual entries" 0 "$(usual_lines | grep -cE 'hosttune|panic|rd\.')"
	exits 0 verify

	profile <<<"boot: {arguments: [$GOOD, $PANIC], without: [quiet]}"
	exits 0 hosttune enable --now && exits 3 verify
	reboot_guest
	;;
3)
	same panics 1 "$(grep -ac 'Kernel panic - not syncing: VFS' console)"
	exits 0 booted_with '(BOOT_IMAGE|initrd)=[^ ]*9\.2[^ ]*'
	exits 0 booted_with $GOOD && exits 1 booted_with "(quiet|$PANIC|hosttune.try=.*|panic=.*)"
	await_verdict
	exits 1 verify && said 'did not come up' && said '1 drift' && exits 1 test -e $REBOOT
	exits 1 hosttune apply && said 'nothing was changed' && exits 0 try_has_ended
	exits 0 hosttune status && said 'did not come up'

	profile <<<"boot: {arguments: [$GOOD], without: [quiet], blacklist: [e1000e]}"
	exits 0 hosttune apply && said 'needs e1000e'
	reboot_guest
	;;
4)
	exits 1 test -e /sys/module/e1000e
	await_verdict
	exits 1 verify && said 'enp68s0 was gone' && exits 1 test -e $REBOOT
	reboot_guest
	;;
5)
	exits 1 booted_with '(modprobe.blacklist|hosttune.try)=.*'
	eventually 30 has 1 cat /sys/class/net/enp68s0/carrier
	exits 1 verify && said 'enp68s0 was gone' && exits 1 test -e $REBOOT && exits 0 try_has_ended
	same panics 1 "$(grep -ac 'Kernel panic - not syncing: VFS' console)"

	exits 0 hosttune apply --retry && exits 1 try_has_ended
	exits 0 hosttune revert --only boot
	exits 0 remove_kernel 9.1 && exits 0 remove_kernel 9.2
	! has_grub || exits 0 update-grub
	same "the loader's files" "$(</root/original)" "$(loader_files)"
	;;
esac
