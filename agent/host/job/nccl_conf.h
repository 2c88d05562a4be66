/* NCCL's variables, as it takes them from a process's environment and from its configuration files. */
#pragma once

#include "host/job/view.h"

struct nccl_variable {
	const char *name, *value;
	const char *file; /* NULL for the environment */
	unsigned line;
	bool had_return; /* its line ends in CRLF; the CR has been removed from the value */
};

/* Only the variables that choose a transport, an adapter, an interface or a topology are kept. */
VEC_NAMED(nccl_variables, struct nccl_variable);

/*
 * Reads the environment, then the user's file, then the one in /etc. The first to set a variable wins. After a fault,
 * it returns only the variables that the unread file could not have overruled.
 */
struct nccl_variables nccl_variables_read(struct view *view, bool is_rccl);
void nccl_conf_parse(struct nccl_variables *variables, const char *file, const char *text, size_t size);
/* NULL if it is not set. */
const struct nccl_variable *nccl_find(struct nccl_variables variables, const char *name);
/* Returns the variable's number, or 0 if the variable is NULL or does not start with a number. */
long long nccl_number(const struct nccl_variable *variable);

/* The value of NCCL_IB_HCA or NCCL_SOCKET_IFNAME: "[^][=]NAME[:PORT],..." */
struct nccl_list {
	bool excludes, is_exact;
	VEC(struct nccl_entry {
		const char *name;
		long port; /* -1 for any */
	}) entries;
};

/* Keeps only the first `limit` entries, as NCCL does. */
struct nccl_list nccl_list_parse(const char *text, size_t limit);
bool nccl_entry_matches(const struct nccl_list *list, const struct nccl_entry *entry, const char *name, long port);
bool nccl_list_allows(const struct nccl_list *list, const char *name, long port);
