# shellcheck shell=bash source=tests/vm/lib.sh
# --host and --every, from the image's own files under unshare.
# kernels: 6.12
. ./lib.sh
install_stage
POD=/run/pod
cp -a image $POD && mkdir -p /run/helm $POD/{proc,dev,helm,output,etc}
# shellcheck disable=SC2016
CONTAIN=(unshare --mount --net --ipc --uts sh -c 'mount -t proc proc $0/proc && mount --bind /dev $0/dev &&
	mount --bind /run/helm $0/helm && exec chroot $0 "$@"' "$POD")
pod() { "${CONTAIN[@]}" /usr/sbin/hosttune "$@"; }
thp() { selected $THP/enabled; }
generation() { hosttune status --format json | sed -n 's/.*"generation": \([0-9]*\).*/\1/p'; }
start() { "${CONTAIN[@]}" /usr/sbin/hosttune apply /helm/site.yaml --host --every 0.5 &>/run/pod.log & }
stop() { kill $! && exits 0 wait $!; }
echo '{memory: {thp: never}, sysctl: {net.core.somaxconn: 777}, limits: {memlock: 1G}, modules: {dummy: loaded}}' |
	iconv -t UTF-16 >/run/helm/site.yaml

exits 4 unshare --pid --fork "${CONTAIN[@]}" /usr/sbin/hosttune apply /helm/site.yaml --host && said 'hostPID: true'
exits 4 setpriv --bounding-set=-sys_admin,-sys_ptrace hosttune apply gpu-node --host && said 'privileged: true'
exits 1 pod verify /helm/site.yaml --host --format labels --output /output/labels
exits 0 grep -x 'feature.node.kubernetes.io/hosttune.status=drift' $POD/output/labels
same "what was written" always "$(thp)$(ls /run/hosttune /etc/hosttune 2>/dev/null)"

start
eventually 60 has 1 generation
same "the host's own values" 'never 777 live' "$(thp) $(</proc/sys/net/core/somaxconn) $(</sys/module/dummy/initstate)"
exits 3 pod verify /helm/site.yaml --host && said 'daemon-reload'
exits 1 systemctl is-enabled hosttune
exits 0 nsenter --target $! --mount --root /usr/sbin/hosttune status --host && said 'by apply --every' # as a probe does
echo always >$THP/enabled
eventually 30 has never thp
stop
same "after the pod has gone" never "$(thp)"

exits 0 hosttune revert --only memory
start && eventually 30 grep -q '^apply' /run/pod.log && stop
same "a restart is a refresh, and leaves what was set aside" 'always 1' "$(thp) $(generation)"
echo 'memory: {thp: madvise}' >/run/helm/site.yaml
start && eventually 30 has 2 generation && stop
same "a new profile" 'madvise 4096' "$(thp) $(</proc/sys/net/core/somaxconn)"
exits 0 hosttune revert && same "reverted by the host's own binary" always "$(thp)"

exits 0 hosttune enable gpu-node
start && eventually 30 grep -q 'enforces another profile' /run/pod.log && stop
same "beside the unit" always "$(thp)"

# The host's parts of the C library must not be loaded, so they may as well be unusable.
pose_as_gpu $VMXNET
mkdir -p /run/nvml-standin/0000$VMXNET && echo >/run/nvml-standin/0000$VMXNET/handle && echo 1 >/run/nvml-standin/0000$VMXNET/persistence
install -D -t /opt/nvidia libnvidia-ml.so.1 && echo /opt/nvidia >/etc/ld.so.conf.d/nvidia.conf && ldconfig
for part in pthread.so.0 dl.so.2 rt.so.1; do mount --bind /etc/hostname /usr/lib/x86_64-linux-gnu/lib$part; done
echo 'devices: {gpu: {persistence: true}}' >/run/helm/site.yaml
exits 4 hosttune verify /run/helm/site.yaml
exits 0 pod verify /helm/site.yaml --host
