/* What the checks that go through NVML share. */
#pragma once

#include "resources/gpu.h"
#include "settings/pci/devices.h"

/* Returns the diagnosis for an NVIDIA GPU whose problem a reset mends. */
struct diagnosis gpu_wants_reset(const char *problem);
#define GPU_HANGS "hangs: its driver does not answer"
#define GPU_ASKS_FOR_RESET "needs a reset, its driver says"
/* Returns drift, for an NVML code which says that the GPU cannot be used. */
struct finding finding_gpu_fault(int code);
/* Like gpu_ask(), but the failure is drift if the GPU hangs, or if NVML calls it lost or faulty. */
bool gpu_check_ask(struct host *host, struct pci_device *gpu, struct nvml_question question, struct nvml_answer *ret,
		   struct finding *ret_failure);
bool gpu_check_get(struct host *host, struct pci_device *gpu, enum nvml_query query, struct nvml_answer *ret,
		   struct finding *ret_failure);
/* Whether the GPU is NVIDIA's, and NVML gets no sign of life from it. */
bool gpu_is_dead(struct host *host, struct pci_device *gpu);
/* Whether the GPU is in MIG mode, in which it does not use its NVLinks. False if NVML cannot tell. */
bool gpu_is_in_mig(struct host *host, struct pci_device *gpu);
/*
 * Lists for a diagnosis's explains. They match the items that fail when the fabric is down, when a board lacks a part,
 * and when a known GPU has left the bus.
 */
extern const char *const need_the_fabric[], *const need_the_board[], *const follow_a_lost_gpu[];
#define GPU_IN_MIG "it is in MIG mode, in which a GPU has no peers"
/*
 * Whether the GPU is behind NVSwitches, which need not be on this host's bus. Every NVLink is then wired, and every GPU
 * reaches every other.
 */
bool gpu_has_fabric(struct host *host, struct pci_device *gpu);
/* If the host has neither an NVIDIA GPU nor the driver, adds the claim that says so. Returns whether it did. */
bool claim_if_no_nvidia(struct expansion *expansion);
/* Returns the selector "gpu" if NVIDIA's driver is loaded, and otherwise an empty list. */
struct strv gpus_with_driver(struct host *host);

#define NVIDIA_CHECK(word) .key.pattern = "nvidia." word, CHECK_ROW
#define GPU_SURVEY(value) SURVEY_OF(gpus_with_driver, FOUND, value)
#define JUDGES_HEALTH NO_SURVEY("it judges health, and has no value")
