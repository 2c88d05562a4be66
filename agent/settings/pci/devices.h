/*
 * What the settings under "devices" share. Their keys hold a selector, and several entries for one key may match the
 * same device. The entry with the most specific selector then wins the device; among equals, the last entry wins.
 */
#pragma once

#include "host/pci/pci.h"
#include "settings/setting.h"

extern const struct name_type name_selector;

/* Returns the devices that the entry wins. If its selector matches no device, adds a claim that says so. */
struct pci_list devices_won(struct expansion *expansion);

/* Returns all the targets that an entry matches, for settings whose targets are parts of devices, such as ports. */
typedef struct strv entry_targets_fn(struct host *host, const struct entry *entry);
/* Adds the claim that the entry's selector matches nothing. The noun says what was looked for. */
void claim_no_match(struct expansion *expansion, const char *noun);
/* Whether the entry wins the target, among all the entries for its key. */
bool devices_entry_wins(struct expansion *expansion, const char *target, entry_targets_fn *targets_of);
/* Like claim_add(), with the device as the target. */
struct claim *claim_on_device(struct expansion *expansion, struct resource resource, struct pci_device *device);

/* Returns the finding for a device for which link_is_dead() is true. */
struct finding finding_dead(void);
/* An expand function that runs the row's check on each device that the entry wins, and adds a claim for each. */
void devices_check(struct expansion *expansion);
/* Returns the selectors for the kinds of device that the host has. */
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
