version: 1
description: The base for any GPU host

cpu:
  # The CPUs that launch kernels and feed data work in bursts; other governors clock down in between.
  governor: performance

memory:
  # Fewer TLB misses on the large buffers that data loaders and pinned transfers use.
  thp: always
  # Balancing unmaps pages to sample them, which stalls jobs that have already been placed.
  numa_balancing: false
  # Frameworks map many regions and fail at the kernel's 65530. A floor, since some distributions ship more.
  max_map_count: {min: 262144}

devices:
  gpu:
    # An interrupt handled on the other socket crosses the interconnect for every completion.
    irq_affinity: local
    # A link that has gone to sleep must wake before the next transfer.
    aspm: off

limits:
  # RDMA pins the buffers that it registers, and NCCL fails at the default of 8M.
  memlock: unlimited

# Jobs and containers inherit their limit from these daemons, which do not go through PAM.
services:
  slurmd:
    memlock: {value: unlimited, required: false}
  containerd:
    memlock: {value: unlimited, required: false}
  docker:
    memlock: {value: unlimited, required: false}

overrides:
  # With 64K pages a huge page is 512 MiB, too large to hand to every process.
  # Source: NVIDIA, Grace Performance Tuning Guide, "Operating System Settings".
  - when: {page_size: 64K}
    memory:
      thp: madvise
