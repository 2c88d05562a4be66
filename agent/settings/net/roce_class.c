/* The IP type of service that RoCE's packets are sent with. Its upper six bits are the DSCP. */
#include "host/fs/fs.h"
#include "resources/file/file.h"
#include "resources/file/paths.h"
#include "resources/roce_tos.h"
#include "settings/net/interfaces.h"
#include "settings/net/port_check.h"

/*
 * Returns the RoCE ports that the entry wins. Each of its other ports gets an optional claim, which is reported only if
 * there is no RoCE port.
 */
static struct ports roce_ports_won(struct expansion *expansion)
{
	struct ports ports = { 0 };

	VEC_EACH_PART(port, ports_won(expansion), expansion->host, port->target) {
		if (port_is_roce(expansion->host, port))
			VEC_PUSH(ports, port);
		else
			claim_finding(expansion, finding_skipped(REASON_ABSENT, "it is no RoCE port"), port->target)
				->optional = true;
	}
	return ports;
}

static const char *traffic_class_path(const struct port *port)
{
	return str_fmt("%s/tc/%s/traffic_class", path_dir(path_dir(port->dir)), path_base(port->dir));
}

/*
 * Returns the line of the port's traffic_class file that overrides the wanted value, or NULL. A global class hides the
 * file's other rules.
 */
static const char *overriding_line(struct host *host, const struct claim *claim)
{
	const char *text = str_or(fs_line(host, traffic_class_path(claim->data)), ""),
		   *global = file_traffic_class(text);

	if (!streq(global, NO_TRAFFIC_CLASS))
		return constraint_holds(&claim->constraint, global) ? NULL : global;
	VEC_EACH(rule, str_split(text, "\n"))
		if (strstr(rule, ",tclass=") && !constraint_holds(&claim->constraint, strrchr(rule, '=') + 1))
			return rule;
	return NULL;
}

static void review_overridden(struct host *host, const struct claim *claim, struct finding *finding)
{
	const char *line = finding->verdict == VERDICT_HOLDS ? overriding_line(host, claim) : NULL;

	if (!line)
		return;
	finding->verdict = VERDICT_DIFFERS;
	finding->is_beyond_apply = true;
	finding->message = str_fmt("not in effect, since the port's traffic_class of %s overrides it; %s", line,
				   strchr(line, '=') ? "remove that rule" : "set that to the same");
}

static void expand_tos(struct expansion *expansion)
{
	VEC_EACH(port, roce_ports_won(expansion)) {
		struct claim *claim = claim_add(expansion, roce_tos_resource(port), port->target);

		/* Every RoCE port can have this setting. If it is missing, a module is missing, so it is required. */
		claim->required = expansion->entry->required != REQUIRED_NO;
		claim->review = review_overridden;
		claim->data = port;
		port_label(claim, port);
	}
}

static void expand_traffic_class(struct expansion *expansion)
{
	VEC_EACH_PART(port, roce_ports_won(expansion), expansion->host, port->target) {
		struct resource resource = file_resource(traffic_class_path(port));
		struct claim *claim;

		if (!fs_exists(expansion->host, resource.id))
			resource = finding_resource(finding_skipped(
				REASON_ABSENT,
				"its driver has no such switch, so jobs must choose, as with NCCL_IB_TC"));
		claim = claim_add(expansion, resource, port->target);
		claim->review = review_overridden;
		claim->data = port;
		port_label(claim, port);
	}
}

static struct strv rdma_present(struct host *host)
{
	return ports_select(host, "rdma").n > 0 ? strv_from(WORDS("rdma")) : (struct strv){ 0 };
}

/* Lists the selector only where the setting can be read, since the survey would otherwise find it missing. */
static struct strv tos_present(struct host *host)
{
	return fs_exists(host, ROCE_CONFIG_DIR) ? rdma_present(host) : (struct strv){ 0 };
}

const struct setting roce_class_settings[] = {
	{
		DEVICE_KEY("roce_tos"),
		.key.type = &type_number,
		.key.most = 255,
		.key.help = "The IP type of service of a RoCE port's connections, as cma_roce_tos sets it: 106 is DSCP "
			    "26 with ECN. It holds for programs that use the RDMA connection manager. NCCL does not; "
			    "give that NCCL_IB_TC, or set traffic_class, which overrides both. Reading it takes root.",
		.key.risk = "The switches must treat that class as lossless.",
		.late = true,
		.spares_link = true, /* besides, its module is loaded only once the network is online */
		.expand = expand_tos,
		IF_UNSET(SLOWS),
		SURVEY_OF(tos_present, FOUND, "0"),
	},
	{
		DEVICE_KEY("traffic_class"),
		.key.type = &type_number,
		.key.choices = WORDS(NO_TRAFFIC_CLASS),
		.key.most = 255,
		.key.help = "The IP type of service of every connection of a RoCE port, whatever its program asks for; "
			    "none leaves the choice to programs. Only NVIDIA's own mlx5 driver has this switch, so it "
			    "is skipped on any other.",
		.key.risk = SWITCH_RISK PRIORITY_RISK,
		.late = true,
		.expand = expand_traffic_class,
		IF_UNSET(SLOWS),
		SURVEY_OF(rdma_present, FOUND, "0"),
	},
	{},
};
