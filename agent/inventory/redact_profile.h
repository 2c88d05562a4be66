/* Masks the credentials in a profile and in hosttune's state, so that both stay valid and agree with each other. */
#pragma once

#include "profile/profile.h"
#include "util/json.h"

const char *redact_profile(const char *text);
/* In place, for any of our JSON files. A text that is a key of the map is replaced by its value. */
void redact_state(json_t *json, const struct map *replacements);
/*
 * The generation with that digest, masked, and merged without any host's facts. Only its digests may leave: the
 * credential could be worked out from those of the real text. Returns NULL, or why it is not whole.
 */
const char *redact_generation(struct host *host, const char *digest, struct profile *ret);
