/*
 * Linked around hosttune, this makes a tree count as a host whose next boot can be watched, which --root alone never
 * does. The only programs that it runs are the tree's own stand-ins, and /run/up-ms says when multi-user.target was
 * reached.
 */
#include <errno.h>

#include "host/fs/fs.h"
#include "host/system/systemd.h"
#include "util/child.h"
#include "util/number.h"

#define WRAPPED(name) __typeof__(name) real_##name __asm__("__real_" #name), wrap_##name __asm__("__wrap_" #name)

WRAPPED(host_open);
WRAPPED(child_run);
WRAPPED(systemd_active_for);

static const char *tree;

int wrap_host_open(struct host *host, enum host_mode mode, const char *root, const struct host_store *store,
		   struct error *error)
{
	int r = real_host_open(host, mode, root, store, error);

	if (mode == HOST_LIVE)
		abort();
	if (mode == HOST_TREE) {
		tree = root;
		host->capabilities |= HAS_PROGRAMS;
	}
	return r;
}

int wrap_child_run(const char *const *argv, unsigned timeout_ms, const char **ret_output)
{
	if (!tree || !str_ends_with(argv[0], "-mkconfig"))
		return -ENOENT;
	return real_child_run(WORDS("/bin/sh", str_fmt("%s%s", tree, argv[0]), tree, argv[2]), timeout_ms, ret_output);
}

bool wrap_systemd_active_for(struct host *host, UNUSED const char *unit, uint64_t *ret_ms)
{
	const char *text = fs_try_line(host, "/run/up-ms");

	*ret_ms = text ? number_or(text, 0) : 0;
	return text;
}
