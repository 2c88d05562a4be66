/*
 * The one rule for which arguments of the kernel or of a module look like credentials: those with a name such as
 * "bmc.password", and those whose value is a URL or "user:password@host". What hosttune shows to others, or hands
 * over, has CREDENTIAL_MASK in place of their values.
 */
#pragma once

#include "util/str.h"

#define CREDENTIAL_MASK "removed"

/* Whether an argument is a credential. The name and the value are given apart, as a module's parameter has them. */
bool credential_is(const char *name, const char *value);

/*
 * Masks every "name=value" that is a credential, and cloud-init's "cc: ... end_cc", in any text: a command line, a
 * shell script or a sentence. The rest stays as it is, and NULL stays NULL. Mask the strings of a JSON or YAML
 * document before it is written, since its escapes and punctuation would be taken for part of a value.
 */
const char *credential_mask(const char *text);

static inline bool credential_in(const char *text)
{
	return !streq(credential_mask(text), text);
}
