version: 1
description: Lets users sample the CPU, for Nsight Systems; weakens isolation between them

sysctl:
  # Nsight Systems' CPU sampling uses perf events. At 1, any user may profile their own processes inside the kernel
  # too, which can reveal kernel addresses. A ceiling, so that a lower level stays.
  kernel.perf_event_paranoid: {max: 1}
