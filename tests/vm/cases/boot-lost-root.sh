# shellcheck shell=bash source=tests/vm/lib.sh
# An option with which the root disk's driver does not load: dracut and initramfs-tools reboot, into the old line.
# kernels: grub-dracut systemd-boot-dracut grub-efi
# guest: GUEST_TIMEOUT=1800
. ./lib.sh

case $GUEST_BOOT in
1)
	install_stage
	loader_files >/root/original
	exits 0 boot_section apply '{module_options: {virtio_blk: {queue_depth: deep}}}' && said 'next boot tries it'
	reboot_guest
	;;
2)
	exits 0 grep -a "virtio_blk: .deep. invalid for parameter" console
	exits 1 booted_with '(virtio_blk|hosttune)\..*'
	await_verdict
	exits 1 boot_section apply '{module_options: {virtio_blk: {queue_depth: deep}}}' && said 'did not come up'
	same "the loader's files" "$(</root/original)" "$(loader_files)"
	;;
esac
