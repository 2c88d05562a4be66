#pragma once

/* The running irqbalance's list of banned IRQs, through its socket. Functions that can fail return a negative errno. */

#include "host/host.h"

/* Returns irqbalance's PID, or 0 if none is running or the host is not the live one. */
unsigned irqbalance_pid(struct host *host);
/* Gives the banned IRQs. The list is cached in the host. */
int irqbalance_bans(struct host *host, struct strv *ret);
/*
 * Whether --banmod or a policy script bans the IRQ. irqbalance_bans() omits such bans. `names` are those of the IRQ's
 * driver and handlers.
 */
bool irqbalance_passes_over(struct host *host, unsigned irq, struct strv names);
/* Replaces the whole list. -E2BIG, with nothing sent, if irqbalance would cut it short. */
int irqbalance_set_bans(struct host *host, struct strv bans);
/* Makes irqbalance forget what it knows of each IRQ, at its next round. It keeps its bans. If none runs, returns 0. */
int irqbalance_rescan(struct host *host);
/*
 * Whether a file's mode can stop irqbalance from writing, as it does once irqbalance has dropped root's
 * capabilities.
 */
bool irqbalance_heeds_modes(struct host *host);
