# shellcheck shell=bash source=tests/vm/lib.sh
# Imported files mean what they mean to TuneD and to PAM.
# kernels: debian-13
. ./lib.sh
install_stage
latencies() { cat $CPU/cpu0/cpuidle/state*/latency; }
enabled() { grep -l 0 $CPU/cpu3/cpuidle/state*/disable | grep -o 'state[0-9]*' | xargs; }
# Those that the kernel may enter under the limit that TuneD holds.
allowed() { latencies | awk -v most="$(od -An -td4 -N4 /dev/cpu_dma_latency)" '$1 <= most + 0 { print "state" NR - 1 }' | xargs; }

echo "note: latencies $(latencies | xargs)"
systemctl start tuned
n=0
for value in 'cstate.id_no_zero:1|3' 'cstate.id:0|999' 'cstate.id_no_zero:0|cstate.name:C2|0' 'cstate.name:C6|cstate.id:9| 1' \
	'cstate.name:c1|None|0'; do
	name=p$((++n))
	mkdir -p /etc/tuned/profiles/$name && printf '[cpu]\nforce_latency=%s\n' "$value" >/etc/tuned/profiles/$name/tuned.conf
	eventually 120 tuned-adm profile $name
	exits 0 hosttune import /etc/tuned/profiles/$name && cp $OUT /run/imported.yaml
	exits 0 hosttune apply /run/imported.yaml
	same "idle states under $value ($(enabled))" "$(allowed)" "$(enabled)"
	exits 0 hosttune revert
done
systemctl stop tuned

# shellcheck disable=SC2016
login() { su -s /bin/bash nobody -c 'echo $(ulimit -Sr; ulimit -Hr; chrt -f 42 true && echo yes; chrt -f 43 true || echo no)' 2>/dev/null; }
echo '* - rtprio 42' >/etc/security/limits.d/site.conf
same "PAM's reading of the file" '42 42 yes no' "$(login)"
exits 0 hosttune import /etc/security/limits.d/site.conf && cp $OUT /run/imported.yaml
rm /etc/security/limits.d/site.conf
exits 1 hosttune verify /run/imported.yaml
exits 0 hosttune apply --reload /run/imported.yaml
same "a login" '42 42 yes no' "$(login)"
sleeper slurmd && systemctl start slurmd
same "a service" '42 42' "$(process_limit slurmd 'Max realtime priority')"
exits 0 hosttune apply --reload - <<<'services: {slurmd: {rtprio: 7}}' && said 'restart slurmd'
systemctl restart slurmd
same "a service's own" '7 7' "$(process_limit slurmd 'Max realtime priority')"
exits 0 hosttune verify - <<<'services: {slurmd: {rtprio: 7}}'
exits 0 hosttune revert --reload
same "a login after revert" '0 0 no' "$(login)"
