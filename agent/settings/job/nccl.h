/* What the parts of process.nccl share. */
#pragma once

#include "host/job/nccl_conf.h"
#include "settings/job/ranks.h"

/* What is known of one rank's NCCL set-up. */
struct nccl_check {
	struct rank_check *rank;
	struct host *host;
	struct view view;
	struct nccl_variables variables;
	bool has_all_variables;
	struct pci_list gpus; /* the job's GPUs on this host; all the host's GPUs if those are not known */
	bool is_rccl;
	/* Both are best guesses about the job. is_alone means that the whole job has one GPU. */
	bool is_on_one_host, is_alone;
};

/*
 * Fails the rank with the problem "has NAME=VALUE", then the file and line that set the variable, then the consequence.
 * The fix is to remove the variable. An alternative fix is offered first, unless it is NULL.
 */
void nccl_fails(struct nccl_check *check, const struct nccl_variable *variable, enum impact impact,
		const char *consequence, const char *alternative);
/* Returns text that the job controls, made printable and short enough for a message. */
const char *nccl_shown(const char *text);

void nccl_check_rdma(struct nccl_check *check);
void nccl_check_interfaces(struct nccl_check *check);
void nccl_check_topology(struct nccl_check *check);
