/* The file by which a host asks a reboot daemon, such as kured, for a reboot. */
#pragma once

#include "engine/item.h"

/*
 * Creates the file if an item waits for a reboot, and otherwise removes it. A file that something else has made is left
 * alone.
 */
void reboot_file_update(struct host *host, const char *path, struct outcome *outcome);
