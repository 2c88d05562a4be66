/*
 * The running kernel's log, whole, although its ring forgets. A memo has what earlier runs have read. What the ring has
 * dropped since then comes from the system journal, which is read on from where it was last left.
 */
#include <fcntl.h>
#include <systemd/sd-journal.h>

#include "host/boot/cmdline.h"
#include "host/fs/fs.h"
#include "host/gpu/xid.h"
#include "host/system/kernel_log.h"
#include "util/json.h"
#include "util/number.h"

#define MAX_KINDS 4096
#define MEMO_KEY "ring"
/* The journal leaves out what journald itself has written to the ring, which is a few lines in a boot. */
#define UNJOURNALED 16
#define MAX_OPEN_GAPS 16
#define MAX_FILE_SIZE ((size_t)16 * 1024 * 1024)

/* "PRIORITY,SEQUENCE,TIME,FLAGS;TEXT" */
struct log_record {
	uint64_t sequence, time_us;
	const char *text; /* NULL if user space wrote it */
};

/* Records that the ring has dropped unread. */
struct gap {
	uint64_t after_us, before_us; /* the times of the records around them; 0 for the start of the boot */
	uint64_t count;
};

struct reader {
	struct host *host;
	struct kernel_log *log;
	uint64_t next_sequence; /* all before it have been read */
	uint64_t last_us;       /* the time of the last of those */
	const char *cursor;
	VEC(struct gap) open_gaps; /* the journal had nothing of these, perhaps because it could not be read then */
};

/* A snapshot keeps only gists, so the gist of a gist must be itself. A message without one is of no interest. */
static void add_message(struct kernel_log *log, const char *text, unsigned count)
{
	const char *gist = text ? str_or(xid_gist(text), complaint_gist(text)) : NULL;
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

/* The text points into the line. Only the kernel can log with facility 0, which is a priority below 8. */
static bool parse_record(const char *line, struct log_record *ret)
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
	struct log_record record;

	VEC_EACH(line, str_split(records, "\n")) {
		if (!parse_record(line, &record))
			continue;
		log->wrapped |= !log->started && record.sequence != 0;
		log->started = true;
		add_message(log, record.text, 1);
	}
	VEC_SORT(log->messages, compare_messages);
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

/* The field's value, in the buffer; "" if the entry has none. */
static const char *field_of(sd_journal *journal, const char *name, char buffer[static 2048])
{
	size_t size = 0, skip = strlen(name) + 1;
	const void *data = NULL;

	buffer[0] = '\0';
	if (sd_journal_get_data(journal, name, &data, &size) >= 0 && size > skip)
		*(char *)mempcpy(buffer, (const char *)data + skip, MIN(size - skip, 2047)) = '\0';
	return buffer;
}

static bool open_journal(const struct reader *reader, sd_journal **ret)
{
	const char *boot = strv_join(str_split(fs_try_line(reader->host, BOOT_ID_PATH), "-"), "");

	if (sd_journal_open(ret, SD_JOURNAL_LOCAL_ONLY | SD_JOURNAL_SYSTEM) < 0 ||
	    sd_journal_add_match(*ret, str_fmt("_BOOT_ID=%s", boot), 0) < 0 ||
	    sd_journal_add_match(*ret, "_TRANSPORT=kernel", 0) < 0)
		return false;
	return (reader->cursor ? sd_journal_seek_cursor(*ret, reader->cursor) : sd_journal_seek_head(*ret)) >= 0;
}

/* Takes its records from the journal. Returns how many that had. */
static uint64_t read_gap(struct reader *reader, struct gap gap)
{
	CLEANUP(sd_journal_closep) sd_journal *journal = NULL;
	uint64_t found = 0;
	char buffer[2048], *cursor = NULL;

	if (!open_journal(reader, &journal))
		return 0;
	while (sd_journal_next(journal) > 0) {
		uint64_t time_us = strtoull(field_of(journal, "_SOURCE_MONOTONIC_TIMESTAMP", buffer), NULL, 10);
		bool is_kernels = streq(field_of(journal, "SYSLOG_FACILITY", buffer), "0");

		if (time_us > gap.before_us)
			break;
		/* Records of one microsecond look alike. They count towards the gap, but only once as messages. */
		found += time_us >= gap.after_us;
		if (is_kernels && time_us < gap.before_us && (time_us > gap.after_us || gap.after_us == 0))
			add_message(reader->log, field_of(journal, "MESSAGE", buffer), 1);
	}
	if (sd_journal_previous(journal) > 0 && sd_journal_get_cursor(journal, &cursor) >= 0)
		reader->cursor = str_copy(cursor);
	free(cursor);
	return found;
}

static void fill_gap(struct reader *reader, struct gap gap)
{
	uint64_t found = read_gap(reader, gap);

	if (found == 0 && reader->open_gaps.n < MAX_OPEN_GAPS)
		VEC_PUSH(reader->open_gaps, gap);
	else if (found == 0 || found + UNJOURNALED < gap.count)
		reader->log->wrapped = true;
}

/* Tries its open gaps again. Returns whether any has been closed, which puts the memo out of date. */
static bool load_memo(struct reader *reader)
{
	const char *text = reader->host->store->recall(reader->host, LEARNT_KERNEL_LOG, MEMO_KEY);
	CLEANUP_JSON json_t *memo = json_loads(str_or(text, ""), 0, NULL);
	const json_t *messages = json_object_get(memo, "messages"), *gaps = json_object_get(memo, "gaps");

	reader->next_sequence = number_or(json_get_text(memo, "next_sequence"), 0);
	reader->last_us = number_or(json_get_text(memo, "last_us"), 0);
	reader->log->wrapped = json_is_true(json_object_get(memo, "wrapped"));
	for (size_t i = 0; i < json_array_size(messages); i++)
		add_message(reader->log, json_get_text(json_array_get(messages, i), "gist"),
			    json_get_number(json_array_get(messages, i), "count"));
	for (size_t i = 0; i < json_array_size(gaps); i++) {
		const json_t *gap = json_array_get(gaps, i);

		reader->cursor = NULL;
		fill_gap(reader,
			 (struct gap){ number_or(json_get_text(gap, "after_us"), 0),
				       number_or(json_get_text(gap, "before_us"), 0), json_get_number(gap, "count") });
	}
	reader->cursor = json_get_text(memo, "cursor");
	return reader->open_gaps.n < json_array_size(gaps);
}

static void save_memo(const struct reader *reader)
{
	CLEANUP_JSON json_t *memo = json_object();
	json_t *messages = json_put_array(memo, "messages"), *gaps = json_put_array(memo, "gaps");

	json_put_text(memo, "next_sequence", number_format(reader->next_sequence));
	json_put_text(memo, "last_us", number_format(reader->last_us));
	json_put_text(memo, "cursor", reader->cursor);
	json_put_bool(memo, "wrapped", reader->log->wrapped);
	VEC_EACH(message, reader->log->messages) {
		json_t *object = json_add_object(messages);

		json_put_text(object, "gist", message->gist);
		json_put_number(object, "count", message->count);
	}
	VEC_FOREACH(gap, reader->open_gaps) {
		json_t *object = json_add_object(gaps);

		json_put_text(object, "after_us", number_format(gap->after_us));
		json_put_text(object, "before_us", number_format(gap->before_us));
		json_put_number(object, "count", (long long)gap->count);
	}
	reader->host->store->learn(reader->host, LEARNT_KERNEL_LOG, MEMO_KEY, json_format(memo, JSON_COMPACT));
}

static void take_record(struct reader *reader, const struct log_record *record)
{
	reader->log->started = true;
	if (record->sequence < reader->next_sequence)
		return;
	if (record->sequence > reader->next_sequence)
		fill_gap(reader,
			 (struct gap){ reader->last_us, record->time_us, record->sequence - reader->next_sequence });
	add_message(reader->log, record->text, 1);
	reader->next_sequence = record->sequence + 1;
	reader->last_us = record->time_us;
}

static int read_ring(struct host *host, struct kernel_log *log)
{
	CLEANUP_CLOSE int fd = resolve_open(host, KMSG_PATH, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	struct reader reader = { host, log };
	struct log_record record;
	char line[16384];
	uint64_t known;
	bool is_outdated;
	ssize_t got;

	if (fd < 0)
		return fd;
	is_outdated = load_memo(&reader);
	known = reader.next_sequence;
	/* EPIPE says that records were overwritten meanwhile, which the next one's number shows too. */
	while ((got = read(fd, line, sizeof(line) - 1)) > 0 || (got < 0 && (errno == EPIPE || errno == EINTR))) {
		line[MAX(got, 0)] = '\0';
		*strchrnul(line, '\n') = '\0';
		if (parse_record(line, &record))
			take_record(&reader, &record);
	}
	if (got < 0 && errno != EAGAIN)
		return -errno;
	if (!log->started) /* /dev/null in its place, as in some containers */
		return -ENODATA;
	VEC_SORT(log->messages, compare_messages);
	if (is_outdated || reader.next_sequence != known)
		save_memo(&reader);
	log->wrapped |= reader.open_gaps.n > 0;
	return 0;
}

int kernel_log_read(struct host *host, const struct kernel_log **ret)
{
	struct kernel_log *log = NEW(struct kernel_log);
	struct fs_file file;
	int r = 0;

	if (host->cache.kernel_log) {
		log = host->cache.kernel_log;
	} else if (host_has(host, HAS_OUR_PROCESS) && fs_stat(host, KMSG_PATH, &file.stat) == 0 &&
		   S_ISCHR(file.stat.st_mode)) {
		r = read_ring(host, log);
	} else {
		r = fs_read(host, KMSG_PATH, MAX_FILE_SIZE, &file);
		kernel_log_parse(log, r < 0 ? "" : file.text);
	}
	host->cache.kernel_log = r < 0 ? NULL : log;
	*ret = log;
	return r;
}
