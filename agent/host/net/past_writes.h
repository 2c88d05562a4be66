/*
 * What this boot's writes have shown about the NICs, and no later read could. Anyone may read it, so that verify says
 * the same without root.
 */
#pragma once

#include "host/host.h"

/* What the driver made of that value when it was written there, or NULL. The path is in an interface's folder. */
const char *past_rounding(struct host *host, const char *path, const char *value);
void past_note_rounding(struct host *host, const char *path, const char *value, const char *result);

/* How often the interface has lost its link, and how often that was one of our writes. */
uint64_t netdev_link_losses(struct host *host, const char *dir);
uint64_t past_own_losses(struct host *host, const char *dir);
/* After a write, with the count from before it. */
void past_note_losses(struct host *host, const char *dir, uint64_t losses_before);
