/* Which of some processes are ranks. */
#pragma once

#include "host/gpu/users.h"
#include "host/job/job.h"

/* Returns a rank for each of the processes that a driver lists, with the GPUs that it works on. */
struct ranks ranks_listed(struct processes among, const struct gpu_users *users);
/*
 * For when no driver lists any of the processes: returns a rank for each that seems, by its memory, to do the work.
 * Shells, launchers and srun are left out.
 */
struct ranks ranks_guessed(struct host *host, struct processes among, const struct gpu_users *users,
			   struct pci_list devices);
/* Fills in each rank's members. */
void ranks_find_members(struct ranks ranks);
