# shellcheck shell=bash source=tests/vm/lib.sh
# The role goes through one reboot to a clean verify. With an argument that panics the kernel it fails after one reboot,
# and then after none. Removing the package takes the arguments out.
# kernels: grub
# slow: it builds the package, and Python is slow in the guest
# guest: GUEST_TIMEOUT=2400
. ./lib.sh

if ((GUEST_BOOT == 1)); then
	quicken_generator
	loader_files >/root/original
	exits 0 dpkg -i hosttune_*.deb
fi
until [[ -e queue/ended ]]; do
	for command in queue/*/command; do
		job=${command%/*}
		[[ -e $command && ! -e $job/status ]] || continue
		# The guest ends if this script is killed, so it asks for the reboot in its own way.
		if grep -q 'shutdown -r' "$command"; then
			touch "$job"/{out,err} && echo 0 >"$job/new" && mv "$job/new" "$job/status" && reboot_guest
		fi
		sh -c "$(<"$command")" <"$job/in" >"$job/out" 2>"$job/err"
		echo $? >"$job/new" && sync -f . && mv "$job/new" "$job/status"
	done
	sleep 0.3
done

exits 0 cat play.log && said 'Pending: reboot' && said 'did not come up'
same "the plays' statuses" '0 2 2' "$(sed -n 's/^the play exited with //p' play.log | xargs)"
same boots 3 "$GUEST_BOOT"
same CPUs 3 "$(nproc)"
exits 1 hosttune verify && said '1 drift'
exits 0 dpkg -r hosttune
same "the loader's files" "$(</root/original)" "$(loader_files)"
