/*
 * NVIDIA's own mlx5 driver has two switches for each priority: whether the NIC tells a sender of the congestion marks
 * on its packets (the notification point), and whether it slows down when it is told (the reaction point). ECN needs
 * both. The state is "np 0,3 rp 3", so that a revert brings back each switch.
 */
#include "host/fs/fs.h"
#include "host/net/netdev.h"
#include "resources/nic.h"
#include "resources/qos/qos.h"

#define PREFIX "ecn "

static const char *const points[] = { "np", "rp" };

struct resource ecn_resource(const char *dir)
{
	return (struct resource){ &ecn_kind, str_fmt(PREFIX "%s/ecn", dir), dir };
}

static const char *switch_path(const struct resource *resource, size_t point, unsigned priority)
{
	return str_fmt("%s/ecn/roce_%s/enable/%u", (const char *)resource->data, points[point], priority);
}

static void ecn_read(struct host *host, const struct resource *resource, struct finding *finding)
{
	uint8_t on[ELEMENTSOF(points)] = { 0 };

	for (size_t point = 0; point < ELEMENTSOF(points); point++) {
		for (unsigned priority = 0; priority < N_PRIORITIES; priority++) {
			const char *text = fs_line(host, switch_path(resource, point, priority));

			if (!text) {
				*finding = finding_skipped(REASON_ABSENT,
							   "its driver has no switch for it, so the firmware decides");
				return;
			}
			if (!str_in(text, WORDS("0", "1"))) {
				*finding = finding_unknown("its firmware does not answer; see the kernel log");
				return;
			}
			on[point] |= (uint8_t)((unsigned)streq(text, "1") << priority);
		}
	}
	finding->state = str_fmt("np %s rp %s", priorities_format(on[0]), priorities_format(on[1]));
}

static bool is_whole_state(const char *state)
{
	return str_split(state, " ").n == 2 * ELEMENTSOF(points);
}

static uint8_t on_at(const char *state, size_t point)
{
	return priorities_of(is_whole_state(state) ? str_split(state, " ").at[2 * point + 1] : state);
}

uint8_t ecn_priorities(const char *state)
{
	return on_at(state, 0) & on_at(state, 1);
}

static bool leaves_others(const char *state)
{
	return !is_whole_state(state) && !streq(state, NO_PRIORITY);
}

static int ecn_write(struct host *host, const struct resource *resource, const char *state, struct write_result *result)
{
	for (size_t point = 0; point < ELEMENTSOF(points); point++) {
		for (unsigned priority = 0; priority < N_PRIORITIES; priority++) {
			const char *path = switch_path(resource, point, priority);
			bool on = on_at(state, point) & 1U << priority;
			int r;

			if ((!on && leaves_others(state)) || streq(fs_line(host, path), on ? "1" : "0"))
				continue;
			r = fs_write(host, path, on ? "1" : "0");
			if (r < 0) {
				result->message = str_fmt("cannot write to %s: %s", path, errno_text(r));
				return r;
			}
		}
	}
	return 0;
}

static const char *ecn_disrupts(struct host *host, const struct resource *resource, const char *state)
{
	struct finding now = { 0 };

	ecn_read(host, resource, &now);
	if (!now.state || leaves_others(state) || !(ecn_priorities(now.state) & ~ecn_priorities(state)) ||
	    !netdev_link_at_risk(host, resource->data))
		return NULL;
	return str_fmt("it may take congestion control from the traffic of %s", path_base(resource->data));
}

static const char *ecn_reads_back(UNUSED struct host *host, UNUSED const struct resource *resource, const char *value,
				  const char *state, UNUSED const char **ret_note)
{
	uint8_t wanted = priorities_of(value), on = ecn_priorities(state);

	return (wanted ? (on & wanted) == wanted : on == 0) ? state : value;
}

static struct strv ecn_aliases(UNUSED struct host *host, const struct resource *resource)
{
	struct strv paths = { 0 };

	for (size_t point = 0; point < ELEMENTSOF(points); point++)
		for (unsigned priority = 0; priority < N_PRIORITIES; priority++)
			VEC_PUSH(paths, switch_path(resource, point, priority));
	return paths;
}

static bool ecn_from_name(struct host *host, const char *name, struct resource *resource)
{
	const char *path = netdev_current_path(host, name);

	*resource = ecn_resource(path_dir(path));
	return str_after(path, "/sys/devices/") && path_is_plain(path) && str_ends_with(path, "/ecn");
}

const struct resource_kind ecn_kind = {
	.name = "ecn",
	.noun = "interfaces",
	.read = ecn_read,
	.write = ecn_write,
	.disrupts = ecn_disrupts,
	.reads_back = ecn_reads_back,
	.aliases = ecn_aliases,
	.is_gone = nic_is_gone,
	.label = nic_label,
	.lasting_name = nic_lasting_name,
	.from_name = ecn_from_name,
};
