# shellcheck shell=bash source=tests/vm/lib.sh
# A unified kernel image is never written, but verify reads its line and its add-ons.
# kernels: systemd-boot-dracut
# guest: GUEST_TIMEOUT=1500
. ./lib.sh

add_on() { mkdir -p "${2%/*}" && ukify build --cmdline="$1" --output="$2"; } # ARGUMENTS FILE

case $GUEST_BOOT in
1)
	install_stage
	exits 0 kernel-install remove "$(uname -r)"
	echo layout=uki >/etc/kernel/install.conf
	exits 0 install_kernel "$(uname -r)"
	reboot_guest
	;;
2)
	profile <<<'boot: {arguments: [nr_cpus=3, transparent_hugepage=never], blacklist: [vmxnet3]}'
	exits 1 hosttune apply && said 'unified kernel image' && said '3 failed'
	exits 1 test -e /etc/modprobe.d/zz-hosttune.conf
	exits 0 add_on 'nr_cpus=3 transparent_hugepage=always' /boot/efi/loader/addons/a.addon.efi
	exits 1 hosttune verify && said '1 pending'
	exits 0 add_on transparent_hugepage=never "$(echo /boot/efi/EFI/Linux/*.efi).extra.d/a.addon.efi"
	exits 0 hosttune apply && said '3 pending'
	reboot_guest
	;;
3)
	same CPUs 3 "$(nproc)" && same THP never "$(selected $THP/enabled)"
	exits 0 hosttune verify
	rm /boot/efi/loader/addons/a.addon.efi
	exits 1 hosttune verify && said 'not at the next boot'
	;;
esac
