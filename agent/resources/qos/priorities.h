/* Sets of Ethernet's eight priorities, and their shares of a link, as text. */
#pragma once

#include "host/net/dcb.h"

/* A set of priorities is written as "3,4", or as this word if it is empty. */
#define NO_PRIORITY "none"

const char *priorities_format(uint8_t set);
/* Returns the set as a bit mask. Anything in the text that is not a priority is ignored. */
uint8_t priorities_of(const char *text);

/*
 * A profile gives priorities their shares of the link: "0:10,3:90,6:strict". Priority 0 is always listed, and stands
 * for all the priorities that are not. A NIC instead sorts the priorities into classes, and gives the shares to the
 * classes. That arrangement is its layout, and many layouts come to the same shares.
 */

/* Returns the shares that the layout comes to. A layout that no profile could ask for has extra words: "4:with 3". */
const char *ets_shares(const struct ieee_ets *ets);
/* Returns the shares if ets_lay_out() would make this very layout of them; otherwise the whole layout as text. */
const char *ets_state(const struct ieee_ets *ets);
/* Sets the layout from shares or from a whole layout's text, and leaves the struct's other fields as they are. */
void ets_lay_out(const char *state, struct ieee_ets *ets);
unsigned ets_classes_used(const struct ieee_ets *ets);
/* Returns the sum of the shares, in per cent. */
unsigned ets_sum(const struct ieee_ets *ets);
