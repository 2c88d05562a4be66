#include <fcntl.h>
#include <linux/nvme_ioctl.h>
#include <sys/ioctl.h>

#include "host/fs/fs.h"
#include "host/pci/ask.h"
#include "host/pci/nvme.h"

#define GET_LOG_PAGE 0x02
#define SMART_LOG 0x02
#define ALL_NAMESPACES 0xffffffff
#define STATUS_MASK 0x7ff /* the type and the code, without the hints about retrying */

struct smart_log {
	uint8_t critical_warning, temperature[2], spare, spare_threshold, percentage_used, rest[506];
};

const char *nvme_controller(struct host *host, const struct pci_device *drive)
{
	struct strv dirs = fs_glob(host, str_fmt("%s/nvme/nvme[0-9]*", drive->dir));

	return dirs.n > 0 ? dirs.at[0] : NULL;
}

static enum nvme_outcome outcome_of(int code)
{
	switch (code) {
	case 0:
		return NVME_ANSWERED;
	case 0x001: /* invalid opcode */
	case 0x002: /* invalid field */
	case 0x00b: /* invalid namespace */
	case 0x109: /* invalid log page */
		return NVME_NO_LOG;
	case 0x01d:   /* sanitize in progress */
	case 0x021:   /* command interrupted */
	case 0x024:   /* media not ready */
	case 0x082:   /* namespace not ready */
	case 0x084:   /* format in progress */
	case 0x370:   /* the kernel has not sent it */
	case 0x371:   /* the kernel has aborted it */
	case -EINTR:  /* a reset has cancelled it */
	case -EAGAIN: /* the controller is not live */
		return NVME_BUSY;
	case 0x286: /* access denied */
		return NVME_NOT_ASKED;
	default:
		return code > 0 || code == -EIO || code == -ENODEV ? NVME_FAILED : NVME_NOT_ASKED;
	}
}

/* Do not shorten the command's time-out: the kernel resets a drive whose admin command times out. */
static void ask(struct host *host, const struct pci_device *drive, void *answer)
{
	const char *name = path_base(str_or(nvme_controller(host, drive), "nvme"));
	CLEANUP_CLOSE int fd = resolve_open(host, path_join("/dev", name), O_RDONLY | O_NONBLOCK | O_NOCTTY);
	struct smart_log log = { 0 };
	struct nvme_admin_cmd command = { .opcode = GET_LOG_PAGE,
					  .nsid = ALL_NAMESPACES,
					  .addr = (uintptr_t)&log,
					  .data_len = sizeof(log),
					  .cdw10 = (sizeof(log) / 4 - 1) << 16 | SMART_LOG };
	int code = fd;

	if (fd >= 0) {
		code = ioctl(fd, NVME_IOCTL_ADMIN_CMD, &command);
		code = code < 0 ? -errno : code & STATUS_MASK;
	}
	*(struct nvme_health *)answer =
		(struct nvme_health){ outcome_of(code), code, log.critical_warning, log.percentage_used };
}

struct map nvme_health_of(struct host *host, struct pci_list drives)
{
	return pci_ask_each(host, drives, ask, sizeof(struct nvme_health));
}
