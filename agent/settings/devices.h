/* What the settings under "devices" share: the selector in their key, and who wins a device. */
#pragma once

#include "settings/setting.h"

extern const struct name_type name_selector;

/* The devices that the entry's selector matches. If there are none, adds the claim that says so. */
struct pci_list devices_matched(struct expansion *expansion);
/* Those of them for which no more specific or later selector has this setting. */
struct pci_list devices_won(struct expansion *expansion);

/* Labels a claim as being about that device. */
struct claim *claim_on_device(struct expansion *expansion, struct claim *claim, struct pci_device *device);
