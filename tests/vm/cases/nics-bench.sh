# shellcheck shell=bash source=tests/vm/lib.sh
# Times verify against the calls of ethtool and dcb that read the same. It fails if a command does, never for a time.
# kernels: debian-13
# guest: GUEST_QUEUES=4
# slow: it is a benchmark
. ./lib.sh
install_stage
load_labdcb as=mlx5_core && lossless=$(netdev $DCB) && link_up $QUEUES
cd /run || exit
cat >nics.yaml <<-END
	devices:
	  nic: {mtu: 1500, rings: {rx: {min: 1}, tx: {max: 8192}}, channels: {combined: {min: 0}}, coalesce: {rx_usecs: {min: 0}},
	        pause: {rx: {one_of: [true, false]}}, offloads: {gro: true, gso: {one_of: [true, false]}}}
	  '$QUEUES': {irq_affinity: local}
	  '$DCB': {qos: {trust: dscp, pfc: [3], dscp: {26: 3, 48: 6}, ets: {3: 90, 0: 10}}}
END
# Nothing is counted for the MTU and the IRQs, which those tools do not read.
for address in $E1000 $VIRTIO $VMXNET $QUEUES $DCB; do
	for option in -g -l -c -a -k; do echo "ethtool $option $(netdev "$address")"; done
done >calls
for part in dcbx pfc ets app; do echo "dcb $part show dev $lossless"; done >>calls
exits 0 hosttune apply nics.yaml && exits 0 hosttune verify nics.yaml
# In rounds, so that a busy moment falls on both alike.
for round in {1..25}; do
	exits 0 hyperfine -N -w1 -r3 --export-json "times.$round" 'hosttune verify nics.yaml' 'sh calls'
done
python3 -c 'import glob, json, statistics
rounds = [json.load(open(path))["results"] for path in glob.glob("times.*")]
ours, theirs = (1000 * statistics.median(time for result in side for time in result["times"]) for side in zip(*rounds))
print(f"note: verify, five NICs: {ours:.1f} ms, ethtool and dcb {theirs:.0f} ms: {theirs / ours:.1f} times faster (at least 5)")'
