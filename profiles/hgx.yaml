# Sources:
#   [Skyhook]  NVIDIA/skyhook-packages, the TuneD profile nvidia-h100-performance
#   [Kernel]   Linux, Documentation/admin-guide/kernel-parameters.txt
#
# The arguments of Skyhook's that give up a protection are in hgx-unsafe. Its console= is left out, since the port
# that the BMC is on differs from one maker of servers to the next.
version: 1
description: gpu-training, with NVIDIA's boot arguments for HGX boards
include: [gpu-training]

overrides:
  # Skyhook gives it for H100 alone, and other boards may need the opposite.
  - when: {device: "10de:2330"}
    boot:
      arguments:
        # The firmware has placed the GPUs' large memory windows; the kernel is not to move them. [Skyhook] [Kernel]
        - pci=realloc=off
