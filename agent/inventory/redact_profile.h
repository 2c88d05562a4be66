/* Masks the credentials in a profile and in hosttune's state, so that both stay valid and agree with each other. */
#pragma once

#include "host/host.h"
#include "util/json.h"

const char *redact_profile(const char *text);
/* In place, for any of our JSON files. A text that is a key of the map is replaced by its value. */
void redact_state(json_t *json, const struct map *replacements);
/*
 * The digest that the generation has once it is masked. Its own must not leave beside its masked text, since the
 * credential could be worked out from the two.
 */
const char *redact_digest(struct host *host, const char *digest);
