/* Finds the inventories in the output of clush, pdsh, srun, kubectl or Ansible, or in a plain file of them. */
#pragma once

#include <stdio.h>

#include "util/json.h"

/* Is called for each inventory, with the label of its line. The inventory is NULL if it was cut short. */
typedef void collected_fn(void *context, const char *label, json_t *inventory);

/* Lines without a label get "name" as theirs. Returns how many inventories were found, or a negative errno. */
int collected_read(FILE *file, const char *name, collected_fn *take, void *context);
