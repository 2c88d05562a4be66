/* Finds the inventories in the output of clush, pdsh, srun, kubectl or Ansible, or in a plain file of them. */
#pragma once

#include <stdio.h>

#include "util/json.h"

/* Gets each inventory, or NULL for one that is cut short, with the label of its line. */
typedef void collected_fn(void *context, const char *label, json_t *inventory);

/* Lines without a label go by that name. Returns how many it found, or a negative errno. */
int collected_read(FILE *file, const char *name, collected_fn *take, void *context);
