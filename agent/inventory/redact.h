/* What a snapshot keeps of a file that may hold secrets. Each returns the text to save, or NULL for no file. */
#pragma once

#include "host/fs/fs.h"

typedef const char *redact_fn(const char *path, const struct fs_file *file);

/* Only the lines that hosttune reads, each under its old number. */
const char *redact_configuration(const char *path, const struct fs_file *file);
/* Likewise for a file in the format of limits.conf, wherever it is, and for sshd's. */
const char *redact_limits(const char *path, const struct fs_file *file);
const char *redact_sshd(const char *path, const struct fs_file *file);
/* Likewise for another tuner's files. */
const char *redact_rival(const char *path, const struct fs_file *file);
/* Keys and identifiers are left out, and so is whatever only root may read, unless it is a small number. */
const char *redact_kernel_value(const char *path, const struct fs_file *file);
/* The values of arguments that look like credentials, and of URLs. */
const char *redact_cmdline(const char *path, const struct fs_file *file);
/* The NVIDIA driver's description of a GPU, without its UUID. */
const char *redact_gpu(const char *path, const struct fs_file *file);
/* Only if anyone may read it. */
const char *redact_private(const char *path, const struct fs_file *file);
/* Nothing but the fact that it exists. */
const char *redact_all(const char *path, const struct fs_file *file);
/* The value of a setting or of a property of an inventory, with its credentials masked. NULL stays NULL. */
const char *redact_value(const char *name, const char *value);
