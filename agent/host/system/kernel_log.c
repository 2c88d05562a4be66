/*
 * Reads the running kernel's whole log, although the kernel's ring buffer drops old records. A memo, which is learnt
 * (host/store.h) for each topic, has what earlier runs have read. Records that the ring has dropped since then come
 * from the system journal, which is read on from where the last run left it.
 */
#include <fcntl.h>
#include <systemd/sd-journal.h>

#include "host/fs/fs.h"
#include "host/system/kernel_log.h"
#include "util/clock.h"
#include "util/json.h"
#include "util/number.h"

/* The journal leaves out what journald itself has written to the ring, which is a few lines in a boot. */
#define UNJOURNALED 16
#define MAX_OPEN_GAPS 16
#define MAX_FILE_SIZE ((size_t)16 * 1024 * 1024)

static const char *const memo_keys[N_LOG_TOPICS] = { [LOG_GENERAL] = "ring", [LOG_DRIVERS] = "drivers" };

/* Records that the ring has dropped unread. */
struct gap {
	uint64_t after_us, before_us; /* the times of the records around them; 0 for the start of the boot */
	uint64_t count;
};

/* The state of reading one topic. */
struct reader {
	struct host *host;
	struct kernel_log *log;
	enum log_topic topic;
	bool wrapped;
	bool is_outdated;       /* the stored memo has to be saved again */
	uint64_t next_sequence; /* all records before this one have been read */
	uint64_t last_us;       /* the time of the last record that was read */
	const char *cursor;
	VEC(struct gap) open_gaps; /* gaps that the journal had nothing of, perhaps since it was unreadable then */
};

static void add_message(struct reader *reader, const char *text, unsigned count, uint64_t time_us)
{
	log_add(reader->log, log_gist(reader->topic, text), count, time_us);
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

/* Takes the gap's records from the system journal. Returns how many were found. */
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
		/*
		 * A record with the time of a gap's end may be one that was read already. It counts towards filling the
		 * gap, but is not added as a message.
		 */
		found += time_us >= gap.after_us;
		if (is_kernels && time_us < gap.before_us && (time_us > gap.after_us || gap.after_us == 0))
			add_message(reader, field_of(journal, "MESSAGE", buffer), 1, time_us);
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
		reader->wrapped = true;
}

/* Loads what earlier runs have read, and tries again to fill their open gaps. */
static void load_memo(struct reader *reader)
{
	const char *text = reader->host->store->recall(reader->host, LEARNT_KERNEL_LOG, memo_keys[reader->topic]);
	CLEANUP_JSON json_t *memo = json_loads(str_or(text, ""), 0, NULL);
	const json_t *messages = json_object_get(memo, "messages"), *gaps = json_object_get(memo, "gaps");

	reader->next_sequence = number_or(json_get_text(memo, "next_sequence"), 0);
	reader->last_us = number_or(json_get_text(memo, "last_us"), 0);
	reader->wrapped = json_is_true(json_object_get(memo, "wrapped"));
	for (size_t i = 0; i < json_array_size(messages); i++) {
		const json_t *message = json_array_get(messages, i);

		add_message(reader, json_get_text(message, "gist"), json_get_number(message, "count"),
			    number_or(json_get_text(message, "time_us"), 0));
	}
	for (size_t i = 0; i < json_array_size(gaps); i++) {
		const json_t *gap = json_array_get(gaps, i);

		reader->cursor = NULL;
		fill_gap(reader,
			 (struct gap){ number_or(json_get_text(gap, "after_us"), 0),
				       number_or(json_get_text(gap, "before_us"), 0), json_get_number(gap, "count") });
	}
	reader->cursor = json_get_text(memo, "cursor");
	reader->is_outdated = reader->open_gaps.n < json_array_size(gaps);
}

static void save_memo(const struct reader *reader)
{
	CLEANUP_JSON json_t *memo = json_object();
	json_t *messages = json_put_array(memo, "messages"), *gaps = json_put_array(memo, "gaps");

	json_put_text(memo, "next_sequence", number_format(reader->next_sequence));
	json_put_text(memo, "last_us", number_format(reader->last_us));
	json_put_text(memo, "cursor", reader->cursor);
	json_put_bool(memo, "wrapped", reader->wrapped);
	VEC_EACH(message, reader->log->messages) {
		json_t *object;

		if (!log_gist(reader->topic, message->gist))
			continue;
		object = json_add_object(messages);
		json_put_text(object, "gist", message->gist);
		json_put_number(object, "count", message->count);
		json_put_text(object, "time_us", number_format(message->time_us));
	}
	VEC_FOREACH(gap, reader->open_gaps) {
		json_t *object = json_add_object(gaps);

		json_put_text(object, "after_us", number_format(gap->after_us));
		json_put_text(object, "before_us", number_format(gap->before_us));
		json_put_number(object, "count", (long long)gap->count);
	}
	reader->host->store->learn(reader->host, LEARNT_KERNEL_LOG, memo_keys[reader->topic],
				   json_format(memo, JSON_COMPACT));
}

static void take_record(struct reader *reader, const struct log_record *record)
{
	if (record->sequence < reader->next_sequence)
		return;
	if (record->sequence > reader->next_sequence)
		fill_gap(reader,
			 (struct gap){ reader->last_us, record->time_us, record->sequence - reader->next_sequence });
	add_message(reader, record->text, 1, record->time_us);
	reader->is_outdated = true;
	reader->next_sequence = record->sequence + 1;
	reader->last_us = record->time_us;
}

/* Saves the memo if it has changed. Returns whether some records are gone. */
static bool finish(const struct reader *reader)
{
	if (reader->is_outdated)
		save_memo(reader);
	return reader->wrapped || reader->open_gaps.n > 0;
}

static int read_ring(struct host *host, struct kernel_log *log)
{
	CLEANUP_CLOSE int fd = resolve_open(host, KMSG_PATH, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	struct reader general = { host, log, LOG_GENERAL }, drivers = { host, log, LOG_DRIVERS };
	struct log_record record;
	char line[16384];
	ssize_t got;

	if (fd < 0)
		return fd;
	load_memo(&general);
	load_memo(&drivers);
	/* EPIPE says that records were overwritten meanwhile, which the next one's number shows too. */
	while ((got = read(fd, line, sizeof(line) - 1)) > 0 || (got < 0 && (errno == EPIPE || errno == EINTR))) {
		line[MAX(got, 0)] = '\0';
		*strchrnul(line, '\n') = '\0';
		if (!log_record_parse(line, &record))
			continue;
		log->started = true;
		take_record(&general, &record);
		take_record(&drivers, &record);
	}
	if (got < 0 && errno != EAGAIN)
		return -errno;
	if (!log->started) /* /dev/null in its place, as in some containers */
		return -ENODATA;
	log_sort(log);
	log->now_us = MAX(clock_now_ns() / 1000, general.last_us);
	log->wrapped = finish(&general);
	log->drivers_wrapped = finish(&drivers);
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
