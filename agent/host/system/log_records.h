/* The kernel's log as text, in the format of /dev/kmsg, and which of its lines are kept. */
#pragma once

#include "host/system/log_messages.h"

/* "PRIORITY,SEQUENCE,TIME,FLAGS;TEXT" */
struct log_record {
	uint64_t sequence, time_us;
	const char *text; /* NULL if user space wrote it */
};

/* The text points into the line. */
bool log_record_parse(const char *line, struct log_record *ret);

/*
 * Returns the message's gist, or NULL if the message is not on that topic. A snapshot keeps only gists, so the gist of
 * a gist must be itself.
 */
const char *log_gist(enum log_topic topic, const char *text);
/* Does nothing for a NULL gist. */
void log_add(struct kernel_log *log, const char *gist, unsigned count, uint64_t time_us);
/* Puts the messages in order, once all are added. */
void log_sort(struct kernel_log *log);

/* Adds the records of a text that has one on each line. */
void kernel_log_parse(struct kernel_log *log, const char *records);
/* Returns records from which kernel_log_parse() makes the same log. */
const char *kernel_log_format(const struct kernel_log *log);
