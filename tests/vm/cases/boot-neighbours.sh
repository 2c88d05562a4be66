# shellcheck shell=bash source=tests/vm/lib.sh
# Somebody else's entry for one boot has its turn before the try. GRUB's generator is made to read no drop-ins, as on SUSE.
# kernels: grub-dracut systemd-boot-dracut
# guest: GUEST_TIMEOUT=1800
. ./lib.sh

ARGUMENT='pci=disable_acs_redir=0000:40:00.0;0000:80:00.0'

case $GUEST_BOOT in
1)
	install_stage
	if has_grub; then
		sed -i 's,/default/grub\.d/,/nowhere/,' /usr/sbin/grub-mkconfig
		sed -i 's/^GRUB_DEFAULT=0/GRUB_DEFAULT="1>2"/' /etc/default/grub # the older kernel, in the submenu
	else
		exits 0 bootctl set-default "$(</etc/machine-id)-$(uname -r).conf"
	fi
	exits 0 install_kernel 9.1
	if has_grub; then exits 0 grub-reboot 0; else exits 0 bootctl set-oneshot "$(</etc/machine-id)-9.1.conf"; fi
	profile <<<"boot: {arguments: ['$ARGUMENT']}"
	exits 0 hosttune apply && said 'somebody else has chosen'
	! has_grub || exits 0 grep -x '\. /etc/default/grub.hosttune' /etc/default/grub
	reboot_guest
	;;
2)
	exits 0 booted_with '(BOOT_IMAGE|initrd)=[^ ]*[-\]9\.1[^ ]*' && exits 1 booted_with 'pci=.*'
	eventually 120 has inactive systemctl show -P ActiveState hosttune-confirm
	exits 3 hosttune verify && said 'next boot tries it'
	reboot_guest
	;;
3)
	exits 0 booted_with "(BOOT_IMAGE|initrd)=[^ ]*$(uname -r | cut -d+ -f1)[^ ]*"
	exits 0 booted_with "$ARGUMENT hosttune.try=.*"
	await_verdict
	exits 0 hosttune verify
	exits 0 hosttune revert
	same "what is left" '' "$(grep -rl 'hosttune\|disable_acs' /boot/grub/grub* /boot/efi/loader /etc/default /etc/grub.d 2>/dev/null)"
	;;
esac
