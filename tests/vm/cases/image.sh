# shellcheck shell=bash source=tests/vm/lib.sh
# The image that passed in image.host comes up tuned at its first boot.
# kernels: 6.12
. ./lib.sh

same "at the first boot" 'performance 0 262144 unlimited unlimited' \
	"$(governors) $(</proc/sys/kernel/numa_balancing) $(</proc/sys/vm/max_map_count) $(su - root -c 'ulimit -l') $(systemd-run -qP bash -c 'ulimit -l')"
exits 0 hosttune verify
same "reloads" 0 "$(reloads)"
exits 0 as_user hosttune verify --image /

# What the image check says of TuneD is so: it wins.
mkdir /etc/tuned/site && printf '[vm]\ntransparent_hugepages=never\n' >/etc/tuned/site/tuned.conf
echo site >/etc/tuned/active_profile && echo manual >/etc/tuned/profile_mode
systemctl stop hosttune-refresh.{path,timer} && systemctl start tuned
eventually 90 has never selected $THP/enabled
exits 1 hosttune verify && said 'memory.thp: tuned.service \(/etc/tuned/site/tuned.conf:2\) sets it to never'
