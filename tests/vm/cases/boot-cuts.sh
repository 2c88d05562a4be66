# shellcheck shell=bash source=tests/vm/lib.sh
# The guest is reset, without a sync, at twenty points of an apply. It boots with the old line or with the try, and
# revert restores.
# kernels: grub systemd-boot
# slow: it boots 21 times
# guest: GUEST_TIMEOUT=3600
. ./lib.sh

profile <<<'boot: {arguments: [nr_cpus=4, hugepagesz=2M hugepages=8], without: [quiet]}'

if ((GUEST_BOOT == 1)); then
	install_stage && quicken_generator && confirm_by_hand && loader_files >$NOTES/original
	: >$NOTES/new
	exits 0 trace_writes hosttune apply
else
	grep -o 'nr_cpus=4 hugepagesz=2M hugepages=8 hosttune.try=' /proc/cmdline >>$NOTES/new ||
		same "the old line" quiet "$(grep -o 'quiet\|nr_cpus' /proc/cmdline)"
fi
exits 0 hosttune revert
same "the loader's files" "$(<$NOTES/original)" "$(loader_files)"
sync
((GUEST_BOOT > CUTS)) || cut_power_in "$GUEST_BOOT" hosttune apply
echo "note: $CUTS cuts; $(wc -l <$NOTES/new) boots were the try, and the rest had the old line"
