# Sources:
#   [NCCL]     NVIDIA/nccl, docs/userguide/source/troubleshooting/runtime_and_mpi_issues.rst
#   [Skyhook]  NVIDIA/skyhook-packages, the TuneD profile nvidia-h100-multiNodeTraining
version: 1
description: gpu-node, for NCCL jobs that span nodes
include: [gpu-node]

devices:
  gpu:
    # A link that trained narrow slows one rank, and every collective waits for the slowest.
    link_width: max
  rdma:
    # Completions are handled beside the NIC, and so beside the GPU that shares its switch.
    irq_affinity: local
    # As for the GPUs.
    link_width: max

limits:
  # Large jobs need over 32K descriptors for each process. [NCCL]
  nofile: {min: 131072}
  # A batch job is no login, so logind would remove its shared memory when its owner logs out. [NCCL]
  remove_ipc: false

# Ceilings for socket buffers, for bootstrap and for NCCL over TCP. Floors, so that a larger value stays. [Skyhook]
sysctl:
  net.core.rmem_max: {min: 536870912}
  net.core.wmem_max: {min: 536870912}
  net.ipv4.tcp_rmem: {min: 4096 87380 268435456}
  net.ipv4.tcp_wmem: {min: 4096 65536 268435456}
