#include "host/system/kernel_log.h"
#include "host/boot/complaints.h"
#include "host/gpu/xid.h"

#define MAX_KINDS 4096

/* NULL for a message that is of no interest. A snapshot keeps only gists, so the gist of a gist must be itself. */
static const char *gist_of(const char *text)
{
	return str_or(xid_gist(text), complaint_gist(text));
}

void kernel_log_add(struct kernel_log *log, const char *text, unsigned count)
{
	const char *gist = text ? gist_of(text) : NULL;
	struct log_message *message = gist ? map_get(&log->by_gist, gist) : NULL;

	if (gist && !message && log->messages.n < MAX_KINDS) {
		message = NEW_FROM(struct log_message, gist);
		map_set(&log->by_gist, gist, message);
		VEC_PUSH(log->messages, message);
	}
	if (message) {
		message->count += count;
		message->order = ++log->n_counted;
	}
}

static int compare_messages(const void *a, const void *b)
{
	return COMPARE((*(struct log_message *const *)a)->order, (*(struct log_message *const *)b)->order);
}

void kernel_log_sort(struct kernel_log *log)
{
	VEC_SORT(log->messages, compare_messages);
}

/* Only the kernel can log with facility 0, which is a priority below 8. */
bool kernel_log_parse_record(const char *line, struct log_record *ret)
{
	const char *text = strchr(line, ';'), *sequence = strchr(line, ',');
	char *time;

	if (!text || !sequence || line[0] == ' ')
		return false;
	ret->sequence = strtoull(sequence + 1, &time, 10);
	ret->time_us = *time ? strtoull(time + 1, NULL, 10) : 0;
	ret->text = sequence == line + 1 && line[0] >= '0' && line[0] <= '7' ? text + 1 : NULL;
	return true;
}

void kernel_log_parse(struct kernel_log *log, const char *records)
{
	struct strv lines = str_split(records, "\n");
	struct log_record record;

	VEC_EACH(line, lines) {
		if (!kernel_log_parse_record(line, &record))
			continue;
		log->wrapped |= !log->started && record.sequence != 0;
		log->started = true;
		kernel_log_add(log, record.text, 1);
	}
	kernel_log_sort(log);
}

const char *kernel_log_format(const struct kernel_log *log)
{
	struct buf out = { 0 };
	unsigned sequence = log->wrapped;

	buf_fmt(&out, "6,%u,0,-;Only what hosttune asks about is kept\n", sequence);
	VEC_EACH(message, log->messages)
		for (unsigned i = 0; i < message->count; i++)
			buf_fmt(&out, "4,%u,0,-;%s\n", ++sequence, message->gist);
	return buf_text(&out);
}
