/* What the NVIDIA driver and its neighbours tell through files. */
#pragma once

#include "host/pci.h"

#define NVIDIA_PROC_DIR "/proc/driver/nvidia"
/* In the product data of the adapters through which B200 and later boards manage their switches. */
#define NVIDIA_SWITCH_MARK "SW_MNG"

bool nvidia_is_gpu(struct host *host, struct pci_device *device);
struct pci_list nvidia_gpus(struct host *host);
/* The GPUs as nvidia-smi and CUDA number them for this process: without those that a container or a job hides. */
struct pci_list nvidia_visible_gpus(struct host *host);
/* A field of the driver's information file, such as "GPU UUID", or NULL. */
const char *nvidia_gpu_field(struct host *host, const struct pci_device *gpu, const char *name);

/* NULL if the driver is not loaded. */
const char *nvidia_driver_version(struct host *host);
bool nvidia_driver_is_open(struct host *host);
const char *nvidia_parameter(struct host *host, const char *name);

bool nvidia_has_switches(struct host *host);
/* The product data files that carry the mark. Only root can read them. */
struct strv nvidia_switch_managers(struct host *host);
