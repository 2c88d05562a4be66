/* Whether programs can open an RDMA adapter. A port is active whether or not they can. */
#include "host/fs/fs.h"
#include "settings/net/port_check.h"

/*
 * Returns the name of the port's verbs device, such as "uverbs3", or NULL. The kernel puts that device's folder beside
 * the RDMA device's.
 */
static const char *verbs_name(struct host *host, const struct port *port)
{
	const char *device = path_dir(path_dir(port->dir));

	VEC_EACH(dir, fs_glob(host, str_fmt("%s_verbs/uverbs*", path_dir(device))))
		if (streq(fs_attribute(host, dir, "ibdev"), path_base(device)))
			return path_base(dir);
	return NULL;
}

static struct finding closed(const struct port *port, const char *cause, const char *fix)
{
	return finding_in_state(
		"0", finding_fault(NULL, cause,
				   MEND(EDIT, str_fmt("cannot be opened by jobs: %s", cause), fix, port_title(port))));
}

static struct finding judge_file(struct host *host, const struct port *port, const char *path)
{
	struct stat status;

	if (!fs_check(host, path, fs_stat(host, path, &status)))
		return host_is_container(host) ?
			       finding_skipped(REASON_INACTIVE, "this container was not given it") :
			       closed(port, str_fmt("%s is missing", path),
				      "try: udevadm trigger --action=add -s infiniband_verbs, or restart the host");
	/* A site may restrict the device file to one group. */
	if ((status.st_mode & 06) == 06 || ((status.st_mode & 060) == 060 && status.st_gid != 0))
		return finding_state("1", NULL);
	return closed(port, str_fmt("only its owner may open %s", path),
		      str_fmt("see udev's rules, and try: chmod a+rw %s", path));
}

static struct finding check_verbs(struct expansion *expansion, const struct port *port, struct port_status status)
{
	struct host *host = expansion->host;
	const char *name = port->dir ? verbs_name(host, port) : NULL;

	if (!port->dir)
		return finding_skipped(REASON_ABSENT, "it is no RDMA port");
	if (port_is_unused(host, port, status))
		return port_unused(host, port);
	/* A snapshot of a host may simply lack these files. */
	if (!name && !host_has(host, HAS_REAL_KERNEL) && fs_glob(host, PCI_DIR "/*/infiniband_verbs").n == 0)
		return finding_offline(host, "/dev/infiniband");
	if (!name)
		return finding_in_state("0", finding_stated(NULL, MEND(EDIT, "has no verbs device",
								       "try: modprobe ib_uverbs", port_title(port))));
	return host_has(host, HAS_REAL_KERNEL) || fs_exists(host, "/dev/infiniband") ?
		       judge_file(host, port, str_fmt("/dev/infiniband/%s", name)) :
		       finding_offline(host, "/dev/infiniband");
}

const struct setting verbs_settings[] = {
	{
		DEVICE_CHECK("verbs"),
		.key.type = &type_boolean,
		.key.help = "Whether programs can open each RDMA port that is in use: it has a verbs device, and that "
			    "one's file in /dev/infiniband is there, and open to everyone or to some group other than "
			    "root's.",
		EACH_PORT(check_verbs),
		IF_WRONG(BREAKS, EDIT),
		NO_SURVEY("it judges health, and has no value"),
		.reads = WORDS(PCI_DIR "/*/infiniband_verbs/*/ibdev", "/sys/devices/virtual/infiniband_verbs/*/ibdev"),
	},
	{},
};
