/* What the settings under "devices" share: the selector in their key, and who wins a device. */
#pragma once

#include "host/pci/pci.h"
#include "settings/setting.h"

extern const struct name_type name_selector;

/* The entry's devices, less those that a more specific or later selector takes. If none matches, a claim says so. */
struct pci_list devices_won(struct expansion *expansion);

/* For targets that are parts of devices: the claim that nothing matches, and whether the entry wins a target. */
typedef struct strv entry_targets_fn(struct host *host, const struct entry *entry);
void claim_no_match(struct expansion *expansion, const char *noun);
bool devices_entry_wins(struct expansion *expansion, const char *target, entry_targets_fn *targets_of);
/* claim_add(), with that device for its target. */
struct claim *claim_on_device(struct expansion *expansion, struct resource resource, struct pci_device *device);

/* For a device of which link_is_dead() is true. */
struct finding finding_dead(void);
/* One item for each device that the entry wins, from the row's check. */
void devices_check(struct expansion *expansion);
/* The selectors for the kinds of device that the host has. */
struct strv devices_present(struct host *host);

#define RESEAT "reseat the device, or check its slot"
#define LOAD_RDMA_DRIVER "load the RDMA driver, as with: sudo modprobe mlx5_ib; if that fails, see the kernel log"
#define FELL_OFF "has fallen off the PCIe bus"
#define WATCH_IT "run this again later, and have it serviced if the count has grown"
#define DEVICE_KEY(word) .key.pattern = "devices.*." word, .key.name = &name_selector
#define DEVICE_CHECK(word) DEVICE_KEY(word), CHECK_ROW
#define EACH_DEVICE(function) .expand = devices_check, .check = (function)
#define SURVEY_OF(selectors, how, ...) SURVEY(how, __VA_ARGS__), .survey.names = (selectors), .survey.optional = true
#define DEVICE_SURVEY(how, ...) SURVEY_OF(devices_present, how, __VA_ARGS__)
