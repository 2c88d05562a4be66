/* Masks the credentials in a profile and in hosttune's state, so that both stay valid and agree with each other. */
#pragma once

#include "profile/profile.h"
#include "util/json.h"

const char *redact_profile(const char *text);
/* Masks one of hosttune's JSON documents in place. A string that is a key of the map is replaced by its value there. */
void redact_state(json_t *json, const struct map *replacements);
/*
 * Loads the generation with that digest, masks it, and merges it without any host's facts. Only the digests of this
 * masked profile may leave the host, since a credential could be worked out from those of the real text. Returns why
 * the result is incomplete, or NULL.
 */
const char *redact_generation(struct host *host, const char *digest, struct profile *ret);
