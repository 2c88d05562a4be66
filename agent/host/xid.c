#include "host/xid.h"

#include <fcntl.h>

#include "host/fs.h"
#include "host/resolve.h"
#include "util/number.h"

#define PREFIX "NVRM: Xid ("
#define MAX_FILE_SIZE ((size_t)16 * 1024 * 1024)
#define MAX_KINDS 4096

/* "PCI:0000:01:00): 79, pid=...", where MIG adds " GPU-I:01" inside the parentheses. */
static void count_report(struct xid_log *log, const char *text)
{
	const char *place = str_until(str_or(str_after(text, "PCI:"), text), " )."), *rest = strstr(text, "): "), *key;
	struct pci_address address;
	struct xid_count *count;
	uint64_t code;

	if (!rest || !number_parse(str_until(rest + 3, ", "), &code) || code > UINT16_MAX ||
	    !pci_address_parse(str_fmt("%s.0", place), &address))
		return;
	key = str_fmt("%s %u", pci_address_format(address), (unsigned)code);
	count = map_get(&log->by_key, key);
	if (!count && log->counts.n < MAX_KINDS) {
		count = NEW_FROM(struct xid_count, pci_address_format(address), (unsigned)code, 0);
		map_set(&log->by_key, key, count);
		VEC_PUSH(log->counts, count);
	}
	if (count)
		count->count++;
}

/* "PRIORITY,SEQUENCE,TIME,FLAGS;TEXT". Only the kernel can log with facility 0, which is a priority below 8. */
static void parse_record(struct xid_log *log, const char *line, size_t length)
{
	const char *text = memchr(line, ';', length), *sequence = memchr(line, ',', length);

	if (!text || !sequence || line[0] == ' ')
		return;
	if (!log->started)
		log->wrapped |= !str_after(sequence, ",0,");
	log->started = true;
	if (sequence == line + 1 && line[0] >= '0' && line[0] <= '7' && str_after(text + 1, PREFIX)) {
		text += 1 + strlen(PREFIX);
		count_report(log, str_slice(text, MIN((size_t)(line + length - text), 80)));
	}
}

void xid_parse(struct xid_log *log, const char *records)
{
	while (*records) {
		size_t length = strcspn(records, "\n");

		parse_record(log, records, length);
		records += length + (records[length] != '\0');
	}
}

static int read_device(struct host *host, struct xid_log *log)
{
	CLEANUP_CLOSE int fd = resolve_open(host, KMSG_PATH, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	char record[16384];

	if (fd < 0)
		return fd;
	for (;;) {
		ssize_t got = read(fd, record, sizeof(record) - 1);

		if (got == 0 || (got < 0 && errno == EAGAIN))
			return log->started ? 0 : -ENODATA; /* /dev/null in its place, as in some containers */
		if (got < 0 && errno != EPIPE && errno != EINTR)
			return -errno;
		log->wrapped |= got < 0 && errno == EPIPE;
		record[MAX(got, 0)] = '\0';
		xid_parse(log, record);
	}
}

int xid_read(struct host *host, const struct xid_log **ret)
{
	struct xid_log *log = NEW(struct xid_log);
	struct fs_file file;
	int r = 0;

	if (host->cache.xids) {
		log = host->cache.xids;
	} else if (host->mode == HOST_LIVE) {
		r = read_device(host, log);
	} else {
		r = fs_read(host, KMSG_PATH, MAX_FILE_SIZE, &file);
		xid_parse(log, r < 0 ? "" : file.text);
	}
	host->cache.xids = r < 0 ? NULL : log;
	*ret = log;
	return r;
}

const char *xid_format(const struct xid_log *log)
{
	struct buf out = { 0 };
	unsigned sequence = log->wrapped;

	buf_fmt(&out, "6,%u,0,-;Only the Xid reports are kept\n", sequence);
	VEC_EACH(count, log->counts)
		for (unsigned i = 0; i < count->count; i++)
			buf_fmt(&out, "4,%u,0,-;" PREFIX "PCI:%s): %u,\n", ++sequence, str_until(count->address, "."),
				count->code);
	return buf_text(&out);
}
