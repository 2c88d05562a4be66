/* Whether an MTU that an interface holds also holds for the traffic that goes through it. */
#pragma once

#include "settings/setting.h"

/* If the claim is on an interface's MTU, by whatever key, the interfaces above that one are judged with it. */
void claim_mtu_in_effect(struct expansion *expansion, struct claim *claim);
