/* What an NVMe drive says of its own health, in its SMART log. */
#pragma once

#include "host/pci/pci.h"

enum nvme_warning {
	NVME_SPARE_LOW = 1 << 0,
	NVME_TEMPERATURE = 1 << 1,
	NVME_DEGRADED = 1 << 2,
	NVME_READ_ONLY = 1 << 3,
	NVME_BACKUP_FAILED = 1 << 4,
};

enum nvme_outcome {
	NVME_ANSWERED,
	NVME_NO_LOG,    /* the drive keeps no SMART log */
	NVME_BUSY,      /* it is being reset, formatted or erased */
	NVME_FAILED,    /* it answers with an error */
	NVME_NOT_ASKED, /* this process cannot reach the drive */
};

struct nvme_health {
	enum nvme_outcome outcome;
	int code;          /* unless it answered: a negative errno, or the drive's status */
	unsigned warnings; /* the critical warning: bits of enum nvme_warning, and newer ones */
	unsigned used_percent;
};

/* Returns the folder of the drive's controller, or NULL. The controller's file in /dev has the same name. */
const char *nvme_controller(struct host *host, const struct pci_device *drive);
/*
 * Asks the drives through pci_ask_each(), and maps each address to its struct nvme_health. Each must have
 * a controller.
 */
struct map nvme_health_of(struct host *host, struct pci_list drives);
