hosttune-checks(7)

# NAME

hosttune-checks - what hosttune checks of devices and of running jobs

# DESCRIPTION

*hosttune doctor* runs two built-in profiles that change nothing: *health* judges the host's devices, and *job* its
running jobs. This page says what fails each of their keys. *hosttune-network*(7) has the checks of ports.

# HEALTH

- A device that is worse than most of its twins is drift. Twins have the same model, board and link layer, and are all
  beside a GPU or all not. Unless the better ones are more than half of all, it is a warning: so with one GPU of two,
  or four rails of eight.
- A hole in a pattern is drift, such as a board of seven GPUs. Nothing is counted in a VM or a container.
- A device or a driver that hangs, or answers with an internal error, is drift.
- What the platform gives by design is no fault: a slower slot, a VM's eight lanes, Grace's narrow PCIe link beside
  C2C, a spare port, an adapter that a pod has borrowed.

*bound*
	Drift: A GPU or an adapter that is off the bus or has no driver. A GPU that did not start, hangs, or answers only
	with errors. A driver that does not fit its library. An HGX or Instinct board, or a Grace CPU, that is short of a
	GPU.

*neighbours*
	Drift: A GPU without the adapter that each of its twins has on its PCIe switch. An A100, H100 or H200 board that is
	short of an NVSwitch. A warning: Only most twins have that adapter.

*link\_width*, *link\_speed*
	Drift: A link to the device, or to a switch above it, that is below most twins'; for a GPU's speed, only while it is
	busy. On bare metal, a GPU with fewer lanes than both ends have. A warning: Any other link below what both ends can
	do.

*pcie\_errors*
	Drift: An uncorrected error on the device's path. A warning: Corrected ones.

*memory\_health*, *inforom*, *ecc*
	Drift: Uncorrected errors, from NVML or amdgpu. Remapping, retirement or repair that failed or is pending. A corrupt
	infoROM. ECC turned off. A warning: Poisoned memory that nothing has used.

*needs\_reset*, *xid*
	Drift: A recovery that the driver asks for. An Xid or SXid that needs a reset or a restart. A warning: The other
	Xids.

*throttled*, *clocks*
	Drift: A hardware slowdown that lasts. A thermal one that takes a quarter off a busy GPU's clock, or half at the
	power limit. A warning: A lesser one; a clock that is held down.

*power\_limit\_w*
	Drift: A limit from outside the host that is over 5% below most twins'. A warning: Any other limit below the GPU's
	default.

*nvlinks*, *p2p*
	Drift: Fewer links than most twins. In an NVSwitch fabric, any link down, or a peer out of reach. A warning: Some
	bridged links down.

*nvlink\_errors*, *c2c*
	Drift: An NVLink that was lost or retrained. A C2C link that is down. A warning: Corrected errors.

*fabric\_manager*
	Drift: A fabric that is incomplete or degraded. Fabric Manager dead, on the host or in a container. IMEX enabled and
	dead. A warning: IMEX not running.

*libraries*, *gpudirect\_rdma*
	Drift: No CUDA library or *nvidia\_uvm* beside NVML. A warning: No GPUDirect RDMA.

*verbs*
	Drift: A port in use whose file in _/dev/infiniband_ is missing, or is for root alone.

*driver\_log*
	Drift: A fatal error, or a failed reset or recovery, that amdgpu or mlx5 has logged. A warning: One that the driver
	has recovered from.

*drive\_health*
	Drift: An NVMe drive that is dead, read-only, degraded or short of spare blocks. A warning: Its temperature; wear
	alone.

*memory.errors*
	Drift: An uncorrected error that EDAC has counted. A warning: Corrected ones.

A fault in the log counts until the next boot, or until the driver logs or tells that it has recovered. What the
kernel's ring has dropped is read from the system journal, and what has been read is kept in _/run/hosttune/learnt_.

## NVML

NVML is loaded only when a setting needs it, in one child process for each GPU. It is looked for in the folder that
*HOSTTUNE\_NVIDIA\_ROOT* names, in GPU Operator's _/run/nvidia/driver_, where the dynamic linker looks, and last in
GKE's _/home/kubernetes/bin/nvidia_, if only root may change that. Other makers' GPUs are *absent* to its checks,
and one bound to vfio is *inactive*.

Its answers may take *--timeout* in all. A GPU that has then been silent for half of that time hangs. These are
*unknown* instead:

- a driver that is slow but still answers, or that first has to start GPUs because persistence is off;
- one question that fails alike on every GPU, while they answer the others;
- a container that may not open the driver's files.

## Limits

- Three or more cards of one model that are beside no GPU are twins even if they serve different networks. Give the
  odd one's address its own *rate\_gbps* or *port\_state*.
- A GPU that is too hot only under load is undrained again once it has cooled.
- A link that slows down when idle is judged only if the check runs during a job.
- Under *FABRIC\_MODE=1*, GPUs join the fabric only when their partition is activated. Set
  *nvidia.fabric\_manager: null* there.
- An NVMe drive without a driver is taken for one that the kernel has given up. Write *none* to its *driver\_override*
  to say that it is unbound on purpose.
- An H800 or A800 board has not been seen. If it reports its unused links as down, declare *nvlinks* as a number.
- A read of a hung driver's own files can block hosttune past any time-out. Slurm's script then drains the node.

Compared with DCGM's level 1 diagnostics and gpud, *health* leaves out what needs a daemon (rates and trends, Fabric
Manager's own log), NVIDIA's log lines that carry no Xid, what is about the caller, and persistence mode, which is a
setting.

# JOBS

A rank is a process that NVML or amdgpu lists on a GPU, with its threads and children. Its GPUs are those on which
it holds at least a quarter as much as on any, so a stray context on GPU 0 does not count. Ranks are grouped by
Slurm job, pod or container, or else by the launcher that they share. Where no driver lists any of the processes
that you name, the ranks are those that hold the memory, below the shells and launchers; *--gpu* or *--device* then
says what they work with.

*process.cpu\_locality*
	Finds a main thread that may run on no CPU beside its GPU, by a binding or by a cpuset. It is only advice if it is unbound,
	or on another node of the same socket.

*process.memory\_locality*
	Finds over 60% of its own memory on another socket. Files, and pinned and shared memory, do not count. It is only advice if
	it is unbound.

*process.cpu\_supply*
	Finds in a second's sample: a quota that throttles it, on any cgroup above; or threads that wait a third of the
	time, for want of CPUs, behind other ranks or behind other processes. It is only advice if it is stopped by a signal.

*process.memory\_supply*
	Finds swapping; reclaim at a limit that it fills to 90% without the page cache; a process of its step or container
	killed at a limit. Memory that merely lies in swap is only advice.

*process.memlock*
	Finds a limit under 1G without CAP\_IPC\_LOCK, on a host with RDMA.

*process.shm*
	Finds a _/dev/shm_ under 256M, or 90% full.

*process.nccl*
	Finds the mistakes in NCCL's configuration that are listed below. It is only advice if its launcher says that the job has one host, or one GPU, and so does not
	need that.

*slurm.memlock*
	Finds Slurm giving jobs the submit host's limit, and the jobs that have a low one. It is only advice if there is no RDMA, or
	every running job has enough.

None of these drains a node, since Slurm's check does not run *job*.

*process.nccl* reads NCCL's variables from the environment, then from *NCCL\_CONF\_FILE* or *~/.nccl.conf*, then
from _/etc/nccl.conf_ (*rccl.conf* for AMD), and names the variable or the line:

- *NCCL\_NET=Socket*, *NCCL\_IB\_DISABLE* or, with EFA, *NCCL\_NET\_PLUGIN=none* beside an active RDMA port;
  *NCCL\_NET=IB* without one.
- *NCCL\_P2P\_DISABLE* or *NCCL\_P2P\_LEVEL=LOC* where the GPUs reach each other, and *NCCL\_SHM\_DISABLE* where they
  do not.
- *NCCL\_IB\_HCA* naming a port that is down, or leaving a GPU without an adapter; *NCCL\_SOCKET\_IFNAME* allowing
  nothing that is up. A list for a whole fleet may name more than this host has.
- A topology file that is missing, that NCCL would refuse, that has none of the host's GPUs, or that has the wrong
  CPUs for a socket.

## What doctor reads of a job

It never stops or traces a job. It takes only NCCL's and the launchers' variables out of an environment, and prints
no command line. A job's own files are read in its root, with its user's rights, by a child that is given 0.7 s.

- Variables that a program sets after its start are not seen. One that sets its title, as vLLM's and Ray's workers do,
  wipes its own, so its parent's are taken. A user's home is the one in passwd, although NCCL 2.30 goes by *HOME*. An
  interface without an address passes.
- Workers that end during the sample take their waits with them. If they did much work, *process.cpu\_supply* is
  *unknown*.
- A rank that is stuck in the kernel costs a second, and the checks of its memory and its files are then *unknown*.
- Inside a container it sees neither the jobs outside nor the cgroups above, and says so where a GPU is in use. There
  amdgpu, and NVIDIA's drivers before 535.113, do not say which processes are ranks.
- *numa\_maps* would hold up a large job, so it is read only up to 2M of page tables, which is 1G in small pages. Past
  that, *move\_pages(2)* is asked where a thousand pages are. The check is then *unknown* behind Docker's seccomp
  filter, and on Linux 6.1 to 6.4 while NUMA balancing hides pages from that call.

# SEE ALSO

*hosttune*(8), *hosttune-profile*(5), *hosttune-network*(7)
