#include "host/host.h"

#include <errno.h>

void host_forget(struct host *host)
{
	memset(&host->cache, 0, sizeof(host->cache));
}

void host_note_fault(struct host *host, const char *format, ...)
{
	va_list arguments;

	if (host->fault)
		return;
	va_start(arguments, format);
	host->fault = str_vfmt(format, arguments);
	va_end(arguments);
}

const char *host_denial(struct host *host, int error, const char *message)
{
	if ((error == -EACCES || error == -EPERM) && geteuid() != 0)
		map_add(&host->denials, message);
	return message;
}

bool host_was_denied(const struct host *host, const char *message)
{
	return message && map_get(&host->denials, message);
}

const char *host_take_fault(struct host *host)
{
	const char *fault = host_swap_fault(host, NULL);

	if (fault)
		host_forget(host);
	return fault;
}

const char *host_swap_fault(struct host *host, const char *fault)
{
	const char *before = host->fault;

	host->fault = fault;
	return before;
}

static bool is_unread(const struct host *host, const char *name)
{
	for (size_t i = 0; host->unread && i < host->unread->n; i++)
		if (streq(host->unread->at[i].name, name))
			return true;
	return false;
}

struct host_part host_part_begin(struct host *host, const char *name)
{
	return (struct host_part){ host, name, host_swap_fault(host, NULL), !is_unread(host, name) };
}

bool host_part_end(struct host_part *part)
{
	struct host *host = part->host;
	const char *fault = host_swap_fault(host, part->earlier_fault);

	/* If a fault was already pending, the part's fault may only be its consequence, so do not blame the part. */
	if (fault && (!host->unread || !part->name || host->fault)) {
		host_note_fault(host, "%s", fault);
	} else if (fault && !is_unread(host, part->name)) {
		VEC_PUSH(*host->unread, { part->name, fault });
		host_forget(host);
	}
	return !fault;
}

const char *host_path(const struct host *host, const char *path)
{
	return str_fmt("%s%s", host->root, path + str_ends_with(host->root, "/"));
}
