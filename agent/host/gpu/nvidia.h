/* What the NVIDIA driver and its neighbours tell through files. */
#pragma once

#include "host/gpu/nvml.h"

bool nvidia_is_gpu(struct host *host, struct pci_device *device);
struct pci_list nvidia_gpus(struct host *host);
/* Whether the device is a GPU that reaches its CPU over C2C, as on GH200 and GB200. Its PCIe link is only secondary. */
bool nvidia_is_on_c2c(struct host *host, struct pci_device *device);
/* A field of the driver's information file, such as "GPU UUID", or NULL. */
const char *nvidia_gpu_field(struct host *host, const struct pci_device *gpu, const char *name);

/* NULL if the driver is not loaded. */
const char *nvidia_driver_version(struct host *host);
/* Returns the versions of the drivers that are installed, whether or not one is loaded. */
struct strv nvidia_installed_versions(struct host *host);
bool nvidia_driver_is_open(struct host *host);
const char *nvidia_parameter(struct host *host, const char *name);

/*
 * Validating an infoROM reads flash, which is slow. So nvidia_inforom_is_valid() records a pass, and
 * nvidia_inforom_was_valid() says whether there was one in the last hour.
 */
bool nvidia_inforom_was_valid(struct host *host, const char *address);
void nvidia_inforom_is_valid(struct host *host, const char *address);
bool nvidia_has_switches(struct host *host);
/* The vpd files of the adapters that manage NVSwitches (PCI_SWITCH_MARK). Only root can read them. */
struct strv nvidia_switch_managers(struct host *host);

/*
 * The board that the host's commonest model of GPU is mounted on. It is told from the model's name and the PCI bus, so
 * it is known even when the NVLinks are down.
 */
enum nvidia_board {
	BOARD_NONE,
	BOARD_SUPERCHIP, /* a tray of GB200 or GB300 */
	BOARD_SWITCHED,  /* HGX: eight GPUs behind NVSwitches */
};

enum nvidia_board nvidia_board(struct host *host);
