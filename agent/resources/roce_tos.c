/*
 * The kernel keeps the type of service whether or not configfs has a folder for the device. Such a folder keeps rdma_cm
 * from being unloaded, so hosttune removes one that it has made right after the read or the write.
 */
#include <fcntl.h>

#include "host/fs/fs.h"
#include "host/net/netdev.h"
#include "resources/qos/qos.h"
#include "resources/roce_tos.h"
#include "util/io.h"
#include "util/number.h"

#define PREFIX "roce_tos "

const char *roce_tos_path(const char *port_name)
{
	return str_fmt(ROCE_CONFIG_DIR "/%s/ports/%s/default_roce_tos", path_dir(port_name), path_base(port_name));
}

struct resource roce_tos_resource(const struct port *port)
{
	return (struct resource){ &roce_tos_kind, str_fmt(PREFIX "%s", port->name), port };
}

/* Reads the port's type of service or, given a value, writes it. */
static int use_port(struct host *host, const struct port *port, const char *value, struct fs_file *ret)
{
	CLEANUP_CLOSE int config = resolve_open(host, ROCE_CONFIG_DIR, O_RDONLY | O_DIRECTORY);
	const char *device = path_dir(port->name), *path = roce_tos_path(port->name);
	bool is_ours = false;
	int r;

	if (config < 0)
		return config;
	if (host_has(host, HAS_DRIVERS)) {
		/* Another hosttune must not take the folder away meanwhile. */
		io_lock(config, 1000);
		is_ours = mkdirat(config, device, 0755) == 0;
		if (!is_ours && errno != EEXIST)
			return -errno;
	}
	r = value ? fs_write(host, path, value) : fs_read(host, path, FS_MAX_SIZE, ret);
	if (is_ours)
		unlinkat(config, device, AT_REMOVEDIR);
	return r;
}

static void tos_read(struct host *host, const struct resource *resource, struct finding *finding)
{
	struct fs_file file = { 0 };
	int r = resource->data ? use_port(host, resource->data, NULL, &file) : -ENODEV;

	if (r == 0)
		finding->state = str_trim(file.text);
	else if (r == -ENODEV)
		*finding = finding_skipped(REASON_ABSENT, "the RDMA device has gone");
	else if (fs_is_absent(r))
		*finding = finding_skipped(REASON_ABSENT, "there is no " ROCE_CONFIG_DIR
							  "; add rdma_cm to modules, and mount configfs");
	else
		*finding = finding_unknown(host_denial(host, r,
						       str_fmt("cannot read it from " ROCE_CONFIG_DIR ": %s",
							       r == -EACCES ? "that takes root" : errno_text(r))));
}

static int tos_write(struct host *host, const struct resource *resource, const char *state, struct write_result *result)
{
	int r = use_port(host, resource->data, state, NULL);

	if (r < 0)
		result->message = str_fmt("cannot write '%s' to " ROCE_CONFIG_DIR ": %s", state, errno_text(r));
	return r;
}

/* Open connections keep their type of service, but a job goes on making new ones. */
static const char *tos_disrupts(struct host *host, const struct resource *resource, const char *state)
{
	const struct port *port = resource->data;
	struct finding now = { 0 };

	tos_read(host, resource, &now);
	if (!now.state || !port->netdev)
		return NULL;
	VEC_EACH(dir, netdev_stack_below(host, port->netdev))
		if (netdev_link_at_risk(host, dir) &&
		    tos_may_turn_lossy(host, dir, (uint8_t)number_or(now.state, 0), (uint8_t)number_or(state, 0)))
			return str_fmt("it may put the new connections of %s on a priority that is not lossless",
				       path_dir(port->name));
	return NULL;
}

/* udev renames RDMA devices, so the journal knows a port by its device's address or GUID. */
static const char *identity_of(struct host *host, const struct port *port)
{
	const char *guid = port->device ? NULL : fs_attribute(host, path_dir(path_dir(port->dir)), "node_guid");

	return str_or(guid, port->target);
}

/* If the port was not found, the resource's id holds the journal's name for it. */
static const char *tos_lasting_name(struct host *host, const struct resource *resource)
{
	return resource->data ? identity_of(host, resource->data) : str_after(resource->id, PREFIX);
}

static bool tos_from_name(struct host *host, const char *name, struct resource *resource)
{
	*resource = (struct resource){ &roce_tos_kind, str_fmt(PREFIX "%s", name), NULL };
	VEC_EACH(port, ports_select(host, "rdma"))
		if (port->dir && streq(identity_of(host, port), name))
			*resource = roce_tos_resource(port);
	return true;
}

/* A device that registers anew starts from the default. */
static bool tos_is_gone(struct host *host, const struct resource *resource)
{
	return !resource->data && !host->fault && host_has(host, HAS_NET_NAMESPACE);
}

const struct resource_kind roce_tos_kind = {
	.name = "roce-tos",
	.noun = "ports",
	.read = tos_read,
	.write = tos_write,
	.disrupts = tos_disrupts,
	.is_gone = tos_is_gone,
	.lasting_name = tos_lasting_name,
	.from_name = tos_from_name,
};
