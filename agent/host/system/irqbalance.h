#pragma once

/* The running irqbalance's list of banned IRQs, through its socket. Functions that can fail return a negative errno. */

#include "host/host.h"

/* 0 if none is running, or the host is not the live one. */
unsigned irqbalance_pid(struct host *host);
/* Cached in the host. */
int irqbalance_bans(struct host *host, struct strv *ret);
/* Whether --banmod or a policy script bans the IRQ, which the list omits. The names are its driver's and handlers'. */
bool irqbalance_passes_over(struct host *host, unsigned irq, struct strv names);
/* Replaces the whole list. -E2BIG, with nothing sent, if irqbalance would cut it short. */
int irqbalance_set_bans(struct host *host, struct strv bans);
/* Has it forget what it has learnt about each IRQ, at its next round. It keeps its bans, and need not be running. */
int irqbalance_rescan(struct host *host);
/* Whether it heeds a file's mode, as it does once it has dropped root's capabilities. */
bool irqbalance_heeds_modes(struct host *host);
