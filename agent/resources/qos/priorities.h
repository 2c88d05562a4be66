/* Sets of Ethernet's eight priorities, and their shares of a link, as text. */
#pragma once

#include "host/net/dcb.h"

/* A set is "3,4", or this if it is empty. */
#define NO_PRIORITY "none"

const char *priorities_format(uint8_t set);
/* Anything in the text that is no priority is left out. */
uint8_t priorities_of(const char *text);

/*
 * A profile gives priorities their shares of the link: "0:10,3:90,6:strict". Priority 0 is always there, and stands for
 * all that are not. A NIC instead sorts priorities into classes, and gives the shares to those. So one text of shares
 * has many layouts in a NIC.
 */

/* The shares that the NIC's layout comes to. Where no profile could ask for it, they have other words too. */
const char *ets_shares(const struct ieee_ets *ets);
/* The shares, if the layout is the one that ets_lay_out() gives them; otherwise a text that holds all of it. */
const char *ets_state(const struct ieee_ets *ets);
/* Takes either of those texts, and leaves the struct's other fields as they are. */
void ets_lay_out(const char *state, struct ieee_ets *ets);
unsigned ets_classes_used(const struct ieee_ets *ets);
/* Of the shares, in per cent. */
unsigned ets_sum(const struct ieee_ets *ets);
