/* Reads and writes the file that holds the boot section's ledger (resources/boot/ledger.h). */
#pragma once

#include "resources/boot/ledger.h"
#include "state/store.h"

#define LEDGER_PATH LASTING_DIR "/boot.json"

/* Fails as store_read() does. *ret_boot_id is the boot in which it was written, or NULL in an image. */
int ledger_file_read(struct host *host, struct ledger *ret, const char **ret_boot_id, const char **ret_problem);
/* Returns why the file could not be written, or NULL. If the ledger is empty, the file is removed. */
const char *ledger_file_write(struct host *host, const struct ledger *ledger, const char *boot_id);
const char *ledger_format(const struct ledger *ledger, const char *boot_id);
