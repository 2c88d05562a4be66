# Sources:
#   [ROCm]    AMD, ROCm 6.3.3 documentation, "Prerequisite system validation before training"
#   [SGLang]  SGLang documentation, "AMD GPUs", which sums up AMD's system optimization guide for MI300X
#
# [SGLang] also boots with iommu=pt. That gives up DMA isolation for the host's devices, so it is left to you.
version: 1
description: gpu-node, for AMD Instinct accelerators
include: [gpu-node]

memory:
  # As in gpu-node; AMD lists it as a prerequisite for training. [ROCm]
  numa_balancing: false

modules:
  # ROCm needs the driver, which some images blacklist so that it can be loaded late.
  amdgpu: {value: loaded, enforce: false}

devices:
  gpu:
    # A link that trained narrow slows one rank, and every collective waits for the slowest.
    link_width: max
    # amdgpu can be loaded, and yet have failed to start a GPU.
    bound: {value: true, required: true}
    # Bad memory stays in use until the GPU is reset.
    memory_health: {value: auto, required: false}

overrides:
  # The guide is for MI300X.
  - when: {device: "1002:74a1"}
    cmdline:
      # Keeps the kernel from moving the GPUs' large memory windows. [SGLang]
      - {value: pci=realloc=off, severity: warn}
