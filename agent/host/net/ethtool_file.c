/*
 * A driver's answers, as a snapshot saves them:
 *
 *   firmware 28.39.1002 (MT_0000000838)
 *   mtu 68 9978            the least and the most
 *   rings.rx 1024 8192     the value, and the most or 0 if it is fixed
 *   stats.rx_packets 7     a counter
 */
#include <inttypes.h>

#include "host/fs/fs.h"
#include "host/net/ethtool.h"
#include "util/number.h"

const char *ethtool_file_format(struct host *host, const char *dir)
{
	const char *firmware = ethtool_firmware(host, dir);
	struct mtu_range range = ethtool_mtu_range(host, dir);
	struct nic_values values;
	struct nic_stats stats;
	struct buf out = { 0 };

	if (firmware)
		buf_fmt(&out, "firmware %s\n", firmware);
	buf_fmt(&out, "mtu %" PRIu32 " %" PRIu32 "\n", range.least, range.most);
	for (enum nic_group group = 0; group < N_NIC_GROUPS; group++) {
		int r = ethtool_get(host, dir, group, &values);

		if (r < 0 && r != -EOPNOTSUPP) {
			if (r != -ENODATA)
				host_note_fault(host, "cannot ask the driver of %s: %s", path_base(dir), errno_text(r));
			return NULL;
		}
		VEC_FOREACH(value, values)
			buf_fmt(&out, "%s.%s %" PRIu32 " %" PRIu32 "\n", nic_group_names[group], value->name,
				value->now, value->most);
	}
	stats = ethtool_stats(host, dir);
	for (enum nic_stat stat = 0; stat < N_NIC_STATS; stat++)
		if (stats.has[stat])
			buf_fmt(&out, "stats.%s %" PRIu64 "\n", nic_stat_names[stat], stats.count[stat]);
	return buf_text(&out);
}

static struct strv lines_of(struct host *host, const char *dir)
{
	return str_split(fs_attribute(host, dir, ETHTOOL_FILE), "\r\n");
}

const char *ethtool_file_field(struct host *host, const char *dir, const char *word)
{
	VEC_EACH(line, lines_of(host, dir))
		if (str_after(line, word) && line[strlen(word)] == ' ')
			return line + strlen(word) + 1;
	return NULL;
}

int ethtool_file_get(struct host *host, const char *dir, enum nic_group group, struct nic_values *ret)
{
	const char *prefix = str_fmt("%s.", nic_group_names[group]);
	struct strv lines = lines_of(host, dir);

	VEC_EACH(line, lines) {
		struct strv words = str_split(str_after(line, prefix), " ");
		uint64_t now, most;

		if (words.n == 0)
			continue;
		if (words.n != 3 || !number_parse(words.at[1], &now) || !number_parse(words.at[2], &most) ||
		    MAX(now, most) > UINT32_MAX)
			return -EBADMSG;
		VEC_PUSH(*ret, { words.at[0], (uint32_t)now, (uint32_t)most });
	}
	if (lines.n == 0)
		return fs_exists(host, dir) ? -ENODATA : -ENODEV;
	return ret->n > 0 ? 0 : -EOPNOTSUPP;
}

int ethtool_file_stats(struct host *host, const char *dir, struct nic_stats *ret)
{
	for (enum nic_stat stat = 0; stat < N_NIC_STATS; stat++) {
		const char *count = ethtool_file_field(host, dir, str_fmt("stats.%s", nic_stat_names[stat]));

		if (count && !number_parse(count, &ret->count[stat]))
			return -EBADMSG;
		ret->has[stat] = count != NULL;
	}
	return 0;
}

int ethtool_file_set(struct host *host, const char *dir, enum nic_group group, const char *name, uint32_t value)
{
	const char *prefix = str_fmt("%s.%s ", nic_group_names[group], name);
	struct strv lines = lines_of(host, dir);

	for (size_t i = 0; i < lines.n; i++) {
		if (!str_after(lines.at[i], prefix))
			continue;
		lines.at[i] = str_fmt("%s%" PRIu32 "%s", prefix, value, strrchr(lines.at[i], ' '));
		return fs_replace(host, str_fmt("%s/" ETHTOOL_FILE, dir), str_fmt("%s\n", strv_join(lines, "\n")),
				  0644);
	}
	return -EOPNOTSUPP;
}
