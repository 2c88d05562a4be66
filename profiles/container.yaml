# Source for both values: NVIDIA/nccl, docs/userguide/source/troubleshooting/runtime_and_mpi_issues.rst
version: 1
description: Check only; run it inside a container or a job

process:
  # RDMA pins the buffers that it registers. A container gets its runtime's limit, and a Slurm job the submit host's.
  memlock: unlimited

memory:
  # NCCL's ranks share memory through /dev/shm, and fail to start in Docker's default of 64M.
  shm_size: {min: 1G}
