/* TuneD's [net] section, which does not apply to bonds or VLANs. */
#include "host/system/units.h"
#include "rivals/network/managers.h"
#include "rivals/network/network.h"

static struct stanza *add_stanza(struct managers *managers, const char *glob)
{
	struct stanza *stanza = NEW(struct stanza);

	stanza_require(stanza, PROPERTY_KIND, strv_from(WORDS("!*")));
	stanza_require(stanza, PROPERTY_NAME, str_split(glob, ""));
	VEC_PUSH(managers->tuned, stanza);
	return stanza;
}

/* A line that cannot be worked out may set anything in its group, on any interface. */
static void add_lost_line(struct managers *managers, const char *line)
{
	static const char *const groups[][2] = {
		{ "mtu", "mtu" },           { "ring", "rings" },  { "channels", "channels" },
		{ "coalesce", "coalesce" }, { "pause", "pause" }, { "features", "offloads" },
	};

	for (size_t i = 0; i < ELEMENTSOF(groups); i++) {
		if (streq(str_trim(str_until(line, "=")), groups[i][0])) {
			struct stanza *stanza = add_stanza(managers, NULL);

			VEC_PUSH(stanza->assignments,
				 { groups[i][1], NULL, str_fmt("tuned.service (%s)", str_trim(line)) });
		}
	}
}

void tuned_net_read(struct managers *managers)
{
	struct tuned_settings tuned;

	if (!unit_is_in_play(managers->host, "tuned.service"))
		return;
	tuned = rivals_read_tuned(managers->host);
	VEC_EACH(entry, tuned.entries) {
		struct stanza *stanza;

		if (!network_setting(entry) || entry->constraint.one_of.n == 0)
			continue;
		stanza = add_stanza(managers, str_after(entry->name, "netdev="));
		stanza_assign(stanza, str_until(network_setting(entry), "."), entry->member,
			      entry->constraint.one_of.at[0],
			      str_fmt("tuned.service (%s)", origin_format(entry->origin)));
	}
	VEC_EACH(line, tuned.lost)
		add_lost_line(managers, line);
}
