/* What the kernel has logged in this boot, of the few things that hosttune asks about. */
#pragma once

#include "host/host.h"
#include "host/system/log_messages.h"

#define KMSG_PATH "/dev/kmsg"

/* Reads it once for a host. A tree may have the records in a plain file. Returns a negative errno on failure. */
int kernel_log_read(struct host *host, const struct kernel_log **ret);
/* Takes whole records in the format of /dev/kmsg. */
void kernel_log_parse(struct kernel_log *log, const char *records);
/* Records that parse to the same log. */
const char *kernel_log_format(const struct kernel_log *log);

/* The rest is for kernel_log_read.c. */

/* "PRIORITY,SEQUENCE,TIME,FLAGS;TEXT" */
struct log_record {
	uint64_t sequence, time_us;
	const char *text; /* NULL if user space wrote it */
};

/* False for a line that is no record. The text points into the line. */
bool kernel_log_parse_record(const char *line, struct log_record *ret);
void kernel_log_add(struct kernel_log *log, const char *text, unsigned count);
/* In the order of each one's last time. */
void kernel_log_sort(struct kernel_log *log);
