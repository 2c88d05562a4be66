/* What amdgpu tells of a GPU's errors, in the folder "ras" of its device. */
#pragma once

#include "host/pci/pci.h"

/* What a snapshot stores for a counter that the driver refused to give. */
#define AMDGPU_REFUSED "refused"

struct amdgpu_errors {
	bool is_counted;                      /* some counter was read */
	bool is_resetting;                    /* a reset is under way, so some counters were not read */
	uint64_t deferred;                    /* uncorrectable errors in memory that nothing has used since */
	unsigned pages_pending, pages_failed; /* bad pages that are not yet out of use, or cannot be taken out */
	char uncorrected[256];                /* "umc 2, gfx 1" */
	char refused[64];                     /* the file of a counter that should have answered, in "ras" */
	char unread[256];                     /* why some other file could not be read */
};

/* Whether the GPU has a "ras" folder, and is not powered down. */
bool amdgpu_can_be_asked(struct host *host, struct pci_device *gpu);
/* Asks the GPUs through pci_ask_each(), and maps each one's address to its struct amdgpu_errors. */
struct map amdgpu_errors_of(struct host *host, struct pci_list gpus);
