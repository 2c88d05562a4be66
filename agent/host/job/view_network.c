#include "host/job/view_network.h"

#include "host/fs/fs.h"
#include "host/net/netdev.h"
#include "host/net/port.h"
#include "util/number.h"

static bool has_our_network(const struct view *view)
{
	const char *its = fs_link(view->host, path_join(process_dir(view->pid), "ns/net"));
	const char *ours = fs_link(view->host, "/proc/self/ns/net");

	return !its || !ours || streq(its, ours);
}

static int read_attribute(struct host *files, const char *dir, const char *name, const char **ret)
{
	struct buf text = { 0 };
	int r = view_read_file(files, path_join(dir, name), &text);

	*ret = str_until(buf_text(&text), "\n");
	return r;
}

/*
 * This and list_interfaces() add a line "NAME NUMBER IS_UP LINK_LAYER" for each port. If `needed` names a path that is
 * missing, no port is listed.
 */

static int list_rdma_ports(struct host *files, const char *needed, struct buf *text)
{
	if (*needed && !fs_exists(files, needed))
		return 0;
	VEC_EACH(dir, fs_glob(files, RDMA_CLASS_DIR "/*/ports/*")) {
		const char *state, *layer;
		int r = read_attribute(files, dir, "state", &state);

		/* Any other error comes from a dead adapter, whose port is listed as down. */
		if (r == -EACCES || r == -EPERM)
			return r;
		read_attribute(files, dir, "link_layer", &layer);
		buf_fmt(text, "%s %s %d %s\n", path_base(path_dir(path_dir(dir))), path_base(dir),
			streq(state, "4: ACTIVE"), *layer ? layer : "Unknown");
	}
	return files->fault ? -EIO : 0;
}

/* Reading the carrier of an interface that is down gives EINVAL. An interface that sysfs does not show may be up. */
static int list_interfaces(struct host *files, const char *names, struct buf *text)
{
	VEC_EACH(name, str_split(names, " ")) {
		const char *carrier;
		int r = read_attribute(files, path_join(NET_CLASS_DIR, name), "carrier", &carrier);

		buf_fmt(text, "%s - %d -\n", name, r != -EINVAL && !streq(carrier, "0"));
	}
	return 0;
}

static struct seen_ports look(struct view *view, view_fn *list, const char *argument, const char *dir)
{
	struct seen_ports ports = { 0 };
	struct buf own = { 0 };
	const struct buf *text = &own;

	if (has_our_network(view))
		fs_check(view->host, dir, list(view->host, argument, &own));
	else
		text = view_call(view, list, argument, dir);
	VEC_EACH(line, str_split(text ? text->text : NULL, "\n")) {
		struct strv words = str_split(line, " ");

		if (words.n == 4)
			VEC_PUSH(ports, { words.at[0], (long)number_or(words.at[1], UINT64_MAX),
					  streq(words.at[2], "1"), words.at[3] });
	}
	return ports;
}

struct seen_ports view_rdma_ports(struct view *view)
{
	/* A container's sysfs lists the host's adapters even if it has been given none of them. */
	struct seen_ports all =
		look(view, list_rdma_ports, has_our_network(view) ? "" : "/dev/infiniband", RDMA_CLASS_DIR);
	struct seen_ports ports = { 0 };
	struct strv managers = { 0 };

	VEC_EACH(device, all.n ? pci_where(view->host, pci_manages_switches) : (struct pci_list){ 0 })
		VEC_EACH(name, pci_rdma_names(view->host, device))
			VEC_PUSH(managers, name);
	VEC_FOREACH(port, all)
		if (!strv_contains(managers, port->name))
			VEC_PUSH(ports, *port);
	return ports;
}

/* A sysfs shows the network namespace of whoever mounted it, while /proc/PID/net/dev shows the process's own. */
static struct strv own_interfaces(const struct view *view)
{
	struct strv names = { 0 };

	VEC_EACH(line, str_lines(process_file(view->host, view->pid, "net/dev")))
		if (strchr(line, ':'))
			VEC_PUSH(names, str_trim(str_until(line, ":")));
	return names;
}

struct seen_ports view_interfaces(struct view *view)
{
	struct strv names = has_our_network(view) ? fs_list(view->host, NET_CLASS_DIR) : own_interfaces(view);
	struct strv interfaces = { 0 };

	VEC_EACH(name, names)
		if (!streq(name, "bonding_masters"))
			VEC_PUSH(interfaces, name);
	if (interfaces.n == 0)
		host_note_fault(view->host, "no network interface can be seen, not even lo");
	return look(view, list_interfaces, strv_join(interfaces, " "), NET_CLASS_DIR);
}
