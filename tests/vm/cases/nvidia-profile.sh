# shellcheck shell=bash source=tests/vm/lib.sh
# NVIDIA's TuneD profile for H100 inference is imported, enabled, booted into and verified.
# kernels: grub
# guest: GUEST_IOMMU=1
. ./lib.sh
[[ -d nvidia ]] || { echo "note: SKIPPED, since NVIDIA's profiles are not in the test data" && exit 0; }

if ((GUEST_BOOT == 1)); then
	install_stage
	exits 0 hosttune import nvidia/nvidia-h100-inference --output /root/h100.yaml
	exits 1 hosttune apply --only boot /root/h100.yaml && said 'huge pages would take 16384 of'
	sed -i 's/hugepages=8192/hugepages=64/; s/first 2 per/first 1 per/' /root/h100.yaml
	exits 0 hosttune enable /root/h100.yaml
	exits 0 hosttune apply
	exits 3 hosttune verify
	reboot_guest
fi
exits 0 systemctl is-active hosttune
exits 0 cat /proc/cmdline
for argument in init_on_alloc=0 pci=disable_acs_redir=pci:0:0 iommu=pt 'console=tty0 console=ttyS0,115200n8' \
	pci=realloc=off isolcpus=0,2; do
	said " $argument( |$)"
done
same "isolated CPUs" 0,2 "$(<$CPU/isolated)"
same "the rest" '64 1 2 performance' \
	"$(sysctl -n vm.nr_hugepages vm.swappiness net.ipv4.conf.all.arp_announce | xargs) $(governors)"
exits 0 hosttune verify && said 'ib_umad has no parameter opt1'
