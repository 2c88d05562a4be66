/* NCCL's topology files. They look like XML, but NCCL allows no declaration, no tab, and no tag over several lines. */
#pragma once

#include "host/pci/pci.h"

struct nccl_gpu {
	struct pci_address address;
	unsigned line;
};

/* A <cpu> element. NCCL binds its threads to these CPUs, for the GPUs in it and for others on that node. */
struct nccl_socket {
	unsigned line;
	int node; /* or -1 */
	bool has_cpus;
	struct cpuset cpus;
	VEC(struct nccl_gpu) gpus;
};

struct nccl_topology {
	VEC(struct nccl_socket) sockets;
	const char *error; /* why NCCL refuses the file, or NULL; it quotes nothing of the file */
	unsigned line;     /* of the error */
};

/* text[size] must be a NUL. `version` is the version that NCCL expects the file to state. */
struct nccl_topology nccl_topology_parse(const char *text, size_t size, long version);
