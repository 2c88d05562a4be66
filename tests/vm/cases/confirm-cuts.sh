# shellcheck shell=bash source=tests/vm/lib.sh
# The guest is reset, without a sync, at twenty points of a confirmation. The boot after it makes the change lasting or
# reports it as drift, and revert restores.
# kernels: grub systemd-boot
# slow: it boots 22 times
# guest: GUEST_TIMEOUT=3600
. ./lib.sh

NEW='nr_cpus=4 hugepagesz=2M hugepages=8'
profile <<<"boot: {arguments: [nr_cpus=4, hugepagesz=2M hugepages=8], without: [quiet]}"

if ((GUEST_BOOT == 1)); then
	install_stage && quicken_generator && confirm_by_hand && loader_files >$NOTES/original
	: >$NOTES/lasting
	exits 0 hosttune apply
	reboot_guest
elif ((GUEST_BOOT == 2)); then
	# Each cut starts from the files and the line of this boot, which saves a reboot each time.
	exits 0 booted_with "$NEW hosttune.try=.*"
	cat /proc/cmdline >/root/cmdline
	tar -cPf /root/tried.tar --ignore-failed-read /boot/grub/grub{.cfg,env} /boot/efi/loader/entries /etc/default/grub.d \
		/etc/grub.d /var/lib/hosttune/boot.json /etc/systemd/system/multi-user.target.wants 2>/dev/null
	exits 0 trace_writes hosttune apply --confirm-boot && said 'now lasting'
else
	exits 1 booted_with 'hosttune.try=.*'
	if hosttune apply --confirm-boot; then
		booted_with "$NEW" && status=0 || status=3
		exits "$status" hosttune verify && echo >>$NOTES/lasting
	else
		exits 0 booted_with quiet && exits 1 hosttune verify && said 'ended before it was confirmed'
	fi
	exits 0 try_has_ended
fi
exits 0 hosttune revert
same "the loader's files" "$(<$NOTES/original)" "$(loader_files)"
if ((GUEST_BOOT < CUTS + 2)); then
	exits 0 tar -xPmf /root/tried.tar --no-same-owner --no-overwrite-dir
	mount --bind /root/cmdline /proc/cmdline && sync
	cut_power_in $((GUEST_BOOT - 1)) hosttune apply --confirm-boot
fi
echo "note: $CUTS cuts; after $(wc -l <$NOTES/lasting) the change was made lasting, and after the rest it was drift"
