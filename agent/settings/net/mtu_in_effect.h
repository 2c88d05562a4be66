/* Whether an MTU that an interface holds also holds for the traffic that goes through it. */
#pragma once

#include "settings/setting.h"

/*
 * If the claim is on an interface's MTU, through any key, makes its verdict also depend on the interfaces stacked above
 * that one. Any other claim is left as it is.
 */
void claim_mtu_in_effect(struct expansion *expansion, struct claim *claim);
