#include <dlfcn.h>
#include <sys/stat.h>

#include "host/gpu/library.h"
#include "util/str.h"

#define GKE_ROOT "/home/kubernetes/bin/nvidia"

static bool only_root_may_change(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && status.st_uid == 0 && !(status.st_mode & (S_IWGRP | S_IWOTH)) &&
	       (strlen(path_dir(path)) <= 1 || only_root_may_change(path_dir(path)));
}

static void *open_below(const char *root, const char *name)
{
	void *found = NULL;

	FOREACH_WORD(dir, WORDS("usr/lib/x86_64-linux-gnu/", "usr/lib/aarch64-linux-gnu/", "usr/lib64/", "lib64/", ""))
		if (!found && !str_is_empty(root))
			found = dlopen(str_fmt("%s/%s%s", root, dir, name), RTLD_LAZY);
	return found;
}

void *nvidia_library_open(const char *name)
{
	const char *on_gke = str_fmt(GKE_ROOT "/lib64/%s", name);
	void *found = open_below(secure_getenv(NVIDIA_ROOT_VARIABLE), name);

	/* Where GPU Operator's container has loaded the driver, its libraries are the ones that fit. */
	if (!found)
		found = open_below(NVIDIA_OPERATOR_ROOT, name);
	if (!found)
		found = dlopen(name, RTLD_LAZY);
	/* Outside GKE, /home/kubernetes may be a user's home, so check who can change the library. */
	if (!found && only_root_may_change(on_gke))
		found = dlopen(on_gke, RTLD_LAZY);
	return found;
}
