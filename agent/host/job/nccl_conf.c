#include "host/job/nccl_conf.h"

#include <errno.h>

#define MAX_VALUE_LENGTH ((size_t)1023)

static const char *const names[] = {
	"NCCL_CONF_FILE",
	"NCCL_NET",
	"NCCL_NET_PLUGIN",
	"NCCL_IB_DISABLE",
	"NCCL_IB_HCA",
	"NCCL_SOCKET_IFNAME",
	"NCCL_P2P_DISABLE",
	"NCCL_P2P_LEVEL",
	"NCCL_SHM_DISABLE",
	"NCCL_TOPO_FILE",
	NULL,
};

const struct nccl_variable *nccl_find(struct nccl_variables variables, const char *name)
{
	VEC_FOREACH(variable, variables)
		if (streq(variable->name, name))
			return variable;
	return NULL;
}

/* NCCL trims and unquotes nothing. So a line that starts with "export", a blank or a byte order mark has no effect. */
static void add(struct nccl_variables *variables, const char *text, size_t length, const char *file, unsigned line)
{
	bool had_return = file && length > 0 && text[length - 1] == '\r';

	FOREACH_WORD(name, names) {
		size_t start = strlen(name) + 1, rest = length - had_return - start;

		if (length < start || !str_after(text, name) || text[start - 1] != '=' || nccl_find(*variables, name))
			continue;
		VEC_PUSH(*variables, { name, str_slice(text + start, file ? MIN(rest, MAX_VALUE_LENGTH) : rest), file,
				       line, had_return });
	}
}

void nccl_conf_parse(struct nccl_variables *variables, const char *file, const char *text, size_t size)
{
	unsigned line = 1;

	for (size_t at = 0, length; at < size; at += length + 1) {
		const char *end = memchr(text + at, '\n', size - at);

		length = end ? (size_t)(end - text) - at : size - at;
		add(variables, text + at, strnlen(text + at, length), file, line++);
	}
}

static void read_conf(struct view *view, const char *path, struct nccl_variables *variables)
{
	const struct buf *content = view->host->fault ? NULL : view_read(view, path);

	if (content)
		nccl_conf_parse(variables, path, content->text, content->length);
}

struct nccl_variables nccl_variables_read(struct view *view, bool is_rccl)
{
	const char *base = is_rccl ? "rccl.conf" : "nccl.conf", *home;
	struct nccl_variables variables = { 0 };
	const struct nccl_variable *own;

	VEC_EACH(text, process_variables(view->host, view->pid, names))
		add(&variables, text, strlen(text), NULL, 0);
	own = nccl_find(variables, "NCCL_CONF_FILE");
	if (own && *own->value)
		read_conf(view, own->value, &variables);
	else if (!view->host->fault && (home = view_home(view)))
		read_conf(view, str_fmt("%s/.%s", home, base), &variables);
	read_conf(view, path_join("/etc", base), &variables);
	return variables;
}

long long nccl_number(const struct nccl_variable *variable)
{
	long long number;

	errno = 0;
	number = variable ? strtoll(variable->value, NULL, 0) : 0;
	return errno ? 0 : number;
}

struct nccl_list nccl_list_parse(const char *text, size_t limit)
{
	struct nccl_list list = { .excludes = text[0] == '^' };

	list.is_exact = text[list.excludes] == '=';
	VEC_EACH(word, str_split(text + list.excludes + list.is_exact, ",")) {
		const char *name = str_until(word, ":"), *port = str_after(word + strlen(name), ":");

		if (*name && list.entries.n < limit)
			VEC_PUSH(list.entries, { name, port && *port && *port != ':' ? strtol(port, NULL, 10) : -1 });
	}
	return list;
}

bool nccl_entry_matches(const struct nccl_list *list, const struct nccl_entry *entry, const char *name, long port)
{
	return (list->is_exact ? streq(name, entry->name) : str_after(name, entry->name) != NULL) &&
	       (port == -1 || entry->port == -1 || port == entry->port);
}

bool nccl_list_allows(const struct nccl_list *list, const char *name, long port)
{
	bool matches = list->entries.n == 0;

	VEC_FOREACH(entry, list->entries)
		matches |= nccl_entry_matches(list, entry, name, port);
	return matches != list->excludes;
}
