# shellcheck shell=bash source=tests/vm/lib.sh
# What health makes of a real kernel's namespaces, links, verbs devices and processes; GKE's library.
# kernels: 6.12
. ./lib.sh
install_stage

exits 0 hosttune verify health

e1000=$(netdev $E1000)
profile <<<"devices: {'$E1000': {port_state: auto}, '$NVME': {bound: true}}"
link_up $E1000 && eventually 20 grep -x 1 "/sys/class/net/$e1000/carrier"
exits 0 hosttune verify
profile <<<"devices: {'$E1000': {port_state: auto, port_errors: 0}, '$NVME': {bound: true}}"
exits 0 hosttune apply - --disruptive <<<"devices: {'$E1000': {mtu: 9000}}"
eventually 20 grep -x 1 "/sys/class/net/$e1000/carrier"
same "our write took the link down" 2 "$(<"/sys/class/net/$e1000/carrier_up_count")"
exits 0 as_user hosttune verify
ip link set "$e1000" mtu 1500 && eventually 20 grep -x 1 "/sys/class/net/$e1000/carrier"
exits 1 hosttune verify && said 'its link lost 1 time'
profile <<<"devices: {'$E1000': {port_state: auto}, '$NVME': {bound: true}}"
ip link set "$e1000" down
exits 1 hosttune verify && said 'ip link set'
ip netns add pod && ip link set "$e1000" netns pod
same "a lent interface's folder stays, and is empty" "$PCI/$E1000/net" "$(find $PCI/$E1000/net)"
exits 0 hosttune verify
ip netns del pod && eventually 20 test -e "/sys/class/net/$e1000"
exits 0 hosttune verify && said 'lent'
echo $E1000 >$PCI/$E1000/driver/unbind
exits 1 test -e $PCI/$E1000/net
echo $E1000 >/sys/bus/pci/drivers/e1000e/bind

link_up $VIRTIO && rdma link add rxe0 type rxe netdev "$(netdev $VIRTIO)"
profile <<<'devices: {rdma: {verbs: true, port_state: auto}}'
uverbs=/dev/infiniband/uverbs0
eventually 20 hosttune verify --strict
exits 0 as_user sh -c ": <>$uverbs"
chmod 600 $uverbs
exits 2 as_user sh -c ": <>$uverbs"
exits 1 hosttune verify --format line && said 'verbs \(rxe0/1'
chmod 666 $uverbs && mv $uverbs /dev/moved
exits 1 hosttune verify && said 'is missing'
exits 0 unshare -pf --mount-proc hosttune verify && said 'this container was not given it'
mv /dev/moved $uverbs

virtio=$(netdev $VIRTIO)
profile <<<'devices: {rdma: {rate_gbps: 800}}'
same "the kernel makes up a rate" '2.5 Gb/sec (1X SDR)' "$(</sys/class/infiniband/rxe0/ports/1/rate)"
exits 1 hosttune verify -v && said 'reports no rate'
ethtool -s "$virtio" speed 800000 duplex full
same "the kernel caps a rate" '400 Gb/sec (4X NDR)' "$(</sys/class/infiniband/rxe0/ports/1/rate)"
exits 0 hosttune verify --strict
ethtool -s "$virtio" speed 300000
exits 1 hosttune verify && said 'runs at 300 Gb/s'

# No NIC here counts its lost links, but a snapshot reads e1000e's rx_packets in the same way.
e1000=$(netdev $E1000)
received() { ethtool -S "$e1000" | awk '$1 == "rx_packets:" { print $2 }'; }
hear_virtio() { ip link set "$virtio" down && ip link set "$virtio" up && sleep 2 && (($(received) > 0)); }
ip address add 192.0.2.1/24 dev "$virtio" && echo 1 >"/proc/sys/net/ipv4/conf/$virtio/arp_notify"
link_up $E1000 && eventually 60 hear_virtio
ip link set "$virtio" down && ip link set "$e1000" down
exits 4 as_user hosttune snapshot /tmp/copy && said 'PCI registers'
same "a driver's counter" "stats.rx_packets $(received)" "$(grep ^stats "/tmp/copy/sys/class/net/$e1000/ethtool")"

pose_as_gpu $VMXNET
gpu=/run/nvml-standin/0000$VMXNET
mkdir -p $gpu && echo >$gpu/handle && echo 1 1 >$gpu/ecc && echo 3 0 >$gpu/fabric
profile <<<'devices: {gpu: {ecc: true}}'
install -D -t /home/kubernetes/bin/nvidia/lib64 libnvidia-ml.so.1
exits 0 hosttune verify
chown nobody /home/kubernetes
exits 4 hosttune verify && said HOSTTUNE_NVIDIA_ROOT
export HOSTTUNE_NVIDIA_ROOT=/home/kubernetes/bin/nvidia
exits 0 hosttune verify

# Fabric Manager in a container, whose first process does not reap it.
pose $VIRTIO 0x068000
profile <<<'nvidia: {fabric_manager: auto}'
cp /bin/sleep /run/nv-fabricmanager
unshare -pf sh -c '/run/nv-fabricmanager 999 & exec sleep 999' &
eventually 20 pgrep -x nv-fabricmanage
daemon=$(<$OUT)
exits 0 hosttune verify
exits 0 unshare -m sh -c 'mount -t proc -o hidepid=2 proc /proc && setpriv --reuid=nobody hosttune verify'
kill -KILL "$daemon"
eventually 20 grep 'State:.Z' "/proc/$daemon/status"
exits 1 hosttune verify && said 'not running'
