/*
 * A driver's DCB values, as a snapshot saves them. Each line is a name and the bytes of one field of struct dcb:
 *
 *   mode 9
 *   pfc 8
 *   prio_tc 0 0 0 1 0 0 0 0
 *
 * A field without a line is all zeros. The file of a driver that has no DCB says "none".
 */
#include "host/fs/fs.h"
#include "host/net/dcb.h"
#include "util/number.h"

#define NO_DCB "none"
#define FIELD(name, member) name, offsetof(struct dcb, member), sizeof(((struct dcb *)NULL)->member)

static const struct field {
	const char *name;
	size_t offset, size;
} fields[] = {
	{ FIELD("mode", mode) },           { FIELD("pfc", pfc.pfc_en) },    { FIELD("classes", ets.ets_cap) },
	{ FIELD("prio_tc", ets.prio_tc) }, { FIELD("tc_tsa", ets.tc_tsa) }, { FIELD("tc_bw", ets.tc_tx_bw) },
	{ FIELD("dscp", dscp) },
};

static const char *format(const struct dcb *dcb)
{
	struct buf out = { 0 };

	for (const struct field *field = fields; field < fields + ELEMENTSOF(fields); field++) {
		if ((streq(field->name, "pfc") && !dcb->has_pfc) || (streq(field->name, "prio_tc") && !dcb->has_ets))
			continue;
		buf_add(&out, field->name);
		for (size_t i = 0; i < field->size; i++)
			buf_fmt(&out, " %u", ((const uint8_t *)dcb)[field->offset + i]);
		buf_add(&out, "\n");
	}
	return buf_text(&out);
}

const char *dcb_file_format(struct host *host, const char *dir)
{
	struct dcb dcb;
	int r = dcb_get(host, dir, &dcb);

	if (r < 0 && r != -EOPNOTSUPP && r != -ENODATA)
		host_note_fault(host, "cannot ask the driver of %s about DCB: %s", path_base(dir), errno_text(r));
	return r == 0 ? format(&dcb) : r == -EOPNOTSUPP ? NO_DCB "\n" : NULL;
}

static bool parse_line(struct strv words, struct dcb *dcb)
{
	const struct field *field = fields;

	while (field < fields + ELEMENTSOF(fields) && (words.n != field->size + 1 || !streq(field->name, words.at[0])))
		field++;
	if (field == fields + ELEMENTSOF(fields))
		return false;
	for (size_t i = 0; i < field->size; i++) {
		uint64_t byte = number_or(words.at[i + 1], UINT64_MAX);

		if (byte > UINT8_MAX)
			return false;
		((uint8_t *)dcb)[field->offset + i] = (uint8_t)byte;
	}
	dcb->has_pfc |= streq(field->name, "pfc");
	dcb->has_ets |= streq(field->name, "prio_tc");
	return true;
}

int dcb_file_get(struct host *host, const char *dir, struct dcb *ret)
{
	const char *text = fs_attribute(host, dir, DCB_FILE);

	*ret = (struct dcb){ 0 };
	if (!text)
		return fs_exists(host, dir) ? -ENODATA : -ENODEV;
	if (streq(text, NO_DCB))
		return -EOPNOTSUPP;
	VEC_EACH(line, str_split(text, "\r\n"))
		if (!parse_line(str_split(line, BLANKS), ret))
			return -EBADMSG;
	return 0;
}

int dcb_file_set(struct host *host, const char *dir, const struct dcb *dcb)
{
	return fs_replace(host, path_join(dir, DCB_FILE), format(dcb), 0644);
}
