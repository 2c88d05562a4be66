/* Kernel modules. Names are spelt with underscores. */
#pragma once

#include "host/host.h"

/* Whether the module is loaded, or built in. */
bool module_is_present(struct host *host, const char *name);
/* False only if the running kernel's index of modules is there, and nothing in it or in modprobe.d has the name. */
bool module_may_be_installed(struct host *host, const char *name);
/* Whether the module is present, or udev may yet load it because it is installed and not blacklisted. */
bool module_may_load(struct host *host, const char *name);
/* The releases that have a folder in /lib/modules with modules in it. */
struct strv modules_kernels(struct host *host);

/* Returns the type that modinfo gives a parameter, such as "uint"; or NULL. modinfo is run on the live host only. */
const char *module_parameter_type(struct host *host, const char *module, const char *name);

/* Runs modprobe, on the live host only. Returns NULL, or why it failed. */
const char *module_load(struct host *host, const char *name);

/* Why one of an image's kernels will not have the module, or NULL. */
const char *module_lacking_in_image(struct host *host, const char *name);
