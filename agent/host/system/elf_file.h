#pragma once

/* What an image's programs are built for, read from their files. */

#include "host/host.h"

/* Returns the file's architecture, as uname spells it; or NULL if it is not an ELF file of a known kind. */
const char *elf_arch(struct host *host, const char *path);
/* Whether the file is a script, or an ELF file that has not been cut short. */
bool elf_is_whole(struct host *host, const char *path);
/* Returns the architecture of the image's own init or shell, or NULL. */
const char *elf_native_arch(struct host *host);
/*
 * Returns the shared libraries that the file needs and the image lacks. Empty if the image has no C
 * library to go by.
 */
struct strv elf_missing_libraries(struct host *host, const char *path);
