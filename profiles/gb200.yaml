# Sources:
#   [Skyhook]  NVIDIA/skyhook-packages, the TuneD profile nvidia-gb200-performance
#   [Kernel]   Linux, Documentation/admin-guide/kernel-parameters.txt and Documentation/arch/arm64/hugetlbpage.rst
#
# The arguments of Skyhook's that give up a protection are in gb200-unsafe. Its console= is left out, since the port
# that the BMC is on differs from one maker of servers to the next.
version: 1
description: grace, with NVIDIA's boot arguments for GB200
include: [grace]

boot:
  arguments:
    # The GPUs' memory shows as NUMA nodes, and the kernel is not to move pages there, even early in the boot. [Skyhook]
    - numa_balancing=disable
    # The kernel's earliest messages reach the port that the firmware names. [Skyhook] [Kernel]
    - earlycon
    # 10 GiB for programs that use hugetlbfs, reserved before memory is fragmented. [Skyhook]
    - hugepagesz=2M hugepages=5128

overrides:
  # A kernel with 64K pages has no huge pages of 1G. [Kernel]
  - when: {page_size: 4K}
    boot:
      arguments:
        # Pages of this size can rarely be found after the boot. [Skyhook]
        - hugepagesz=1G hugepages=2
