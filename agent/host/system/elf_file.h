#pragma once

/* What an image's programs are built for, read from their files. */

#include "host/host.h"

/* As uname spells it. NULL for what is not an ELF file of a known kind. */
const char *elf_arch(struct host *host, const char *path);
/* Whether it is a script, or an ELF file that has not been cut short. */
bool elf_is_whole(struct host *host, const char *path);
/* That of the image's own init or shell. */
const char *elf_native_arch(struct host *host);
/* The shared libraries that it names and the image lacks. None if the image has no C library to go by. */
struct strv elf_missing_libraries(struct host *host, const char *path);
