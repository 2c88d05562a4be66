/* The firmware's variables through which systemd-boot, and the stub of a unified kernel image, talk to Linux. */
#pragma once

#include "host/host.h"

#define EFI_VARIABLES_DIR "/sys/firmware/efi/efivars"

/* Whether the host is known to have been started by a BIOS, so that no EFI partition has a say. */
bool efi_is_absent(struct host *host);
/* Returns the text of the loader's variable with that name, or NULL if it is not set. */
const char *efi_get(struct host *host, const char *name);
/*
 * Sets the variable so that it lasts through a power cut. The text must be ASCII; NULL removes the variable. Returns 0
 * or a negative errno.
 */
int efi_set(struct host *host, const char *name, const char *text);
