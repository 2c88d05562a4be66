# shellcheck shell=bash source=tests/vm/lib.sh
# The boot section through a real loader: apply, reboot, change, reinstall the kernel, reboot, revert.
# kernels: grub systemd-boot
# guest: GUEST_IOMMU=1 GUEST_TIMEOUT=1500
. ./lib.sh

# shellcheck disable=SC2016
AS_TYPED='memmap=64K$0x18690000 pci=disable_acs_redir=0000:40:00.0;0000:80:00.0'
write_profile() { # PAGES
	profile <<-END
		boot:
		  arguments:
		    - intel_iommu=on iommu=pt
		    - hugepagesz=2M hugepages=$1
		    - isolcpus=\${all but first 1 per package}
		    - $AS_TYPED
		  without: [nosplash]
		  module_options: {e1000e: {copybreak: 128}, vmxnet3: {bogus: 1, password: hunter2}}
		  blacklist: [virtio_net]
	END
}
reinstall_kernel() { install_kernel "$(uname -r)"; }
pool() { cat /sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages; }

case $GUEST_BOOT in
1)
	install_stage
	# The distribution's own values, of which the kernel would keep the first.
	sed -i 's/quiet/quiet hugepagesz=2M hugepages=3 nosplash/' /etc/default/grub /etc/kernel/cmdline 2>/dev/null
	exits 0 reinstall_kernel
	loader_files >/root/original

	exits 1 hosttune apply - <<<'boot: {blacklist: [virtio_blk]}' && said 'root disk'
	exits 1 hosttune apply - <<<'boot: {arguments: [hugepages=900]}' && said 'must stay|give the size'
	exits 1 hosttune apply - <<<'boot: {arguments: [sysctl.vm.nr_hugepages=1000]}' && said 'must stay'
	exits 0 hosttune plan - <<<'boot: {module_options: {e1000: {copybreak: many}}}' && said 'takes a value of type uint'
	write_profile 16
	if has_grub; then
		printf '#!/bin/sh\necho "no such disk" >&2; exit 3\n' >/etc/grub.d/01_bad && chmod +x /etc/grub.d/01_bad
		exits 1 hosttune apply && said 'status 3.*no such disk'
		printf '#!/bin/sh\nsleep 1234\n' >/etc/grub.d/01_bad
		exits 1 hosttune apply --timeout 2 && said 'did not end within 12 s'
		same "what is left of the generator" '' "$(pgrep -f 'sleep 1234|grub-mkconfig')"
		rm /etc/grub.d/01_bad
		cp -p /etc/default/grub /boot/grub/grub.cfg /run
		sed -i 's,^GRUB_CMDLINE_LINUX=",&root=/dev/sdb1 ,' /etc/default/grub
		exits 1 hosttune apply && said 'would also gain root=/dev/sdb1'
		cp /run/grub /etc/default
		sed -i 's/ quiet/ by_hand=1&/' /boot/grub/grub.cfg
		exits 1 hosttune apply && said 'would also lose by_hand=1'
		cp /run/grub.cfg /boot/grub
	else
		mount -o remount,ro /boot/efi
		exits 1 hosttune apply && said 'Read-only file system'
		mount -o remount,rw /boot/efi
		cat /dev/zero >/boot/efi/filler 2>/dev/null
		exits 1 hosttune apply && said 'No space left'
		rm /boot/efi/filler
	fi
	same "the loader's files after the failures" "$(</root/original)" "$(loader_files)"

	exits 0 hosttune apply && said '^pending +boot.arguments' && said reboot
	journalctl --sync
	exits 0 journalctl -t hosttune -o export && said 'HOSTTUNE_WRITTEN=vmxnet3.password=removed'
	same "the password in the system journal" 0 "$(journalctl -t hosttune -o export | grep -ac hunter2)"
	same "files that show it to everyone" '' \
		"$(runuser -u nobody -- grep -rls hunter2 /var/lib/hosttune /run/hosttune /etc/default/grub.d)"
	exits 3 hosttune verify
	exits 0 hosttune apply && said 'nothing was changed'
	! has_grub || same "recovery entries with our arguments" 0 "$(grep ' single ' /boot/grub/grub.cfg | grep -c isolcpus)"
	reboot_guest
	;;
2)
	await_verdict
	exits 0 cat /proc/cmdline
	same "the odd characters" 1 "$(grep -cF -- "$AS_TYPED" /proc/cmdline)"
	same nosplash 0 "$(grep -c nosplash /proc/cmdline)"
	same "huge pages" 16 "$(pool)"
	same "isolated CPUs" 1,3 "$(<$CPU/isolated)"
	same "the IOMMU's groups" identity "$(sort -u /sys/kernel/iommu_groups/*/type)"
	same copybreak 128 "$(</sys/module/e1000e/parameters/copybreak)"
	exits 1 test -e /sys/module/virtio_net
	exits 0 hosttune verify && said 'vmxnet3 has no parameter bogus'
	echo 256 >/sys/module/e1000e/parameters/copybreak
	exits 1 hosttune verify && said 'e1000e.copybreak=256 is in effect'
	exits 1 hosttune apply
	echo 128 >/sys/module/e1000e/parameters/copybreak

	write_profile 24
	sed -i 's/- intel_iommu=on iommu=pt/- no_such_argument=1/' /etc/hosttune/profile.yaml
	! has_grub || install /dev/stdin /etc/grub.d/01_count <<<$'#!/bin/sh\necho >>/run/generated'
	exits 0 hosttune apply
	! has_grub || same "runs of the generator" 1 "$(wc -l </run/generated)"
	rm -f /etc/grub.d/01_count
	exits 0 reinstall_kernel
	reboot_guest
	;;
3)
	await_verdict
	same "huge pages" 24 "$(pool)"
	same iommu=pt 0 "$(grep -c iommu=pt /proc/cmdline)"
	exits 1 hosttune verify && said 'does not know no_such_argument' && said '1 drift'
	exits 0 hosttune revert && said reboot
	same "the loader's files" "$(</root/original)" "$(loader_files)"
	;;
esac
