/* What is special about particular kernel files. It goes by path, so it holds however a profile names them. */
#pragma once

#include "resources/resource.h"

/* Corrects a reading, or explains an error that is no fault. Returns whether it did the latter. */
bool quirk_read(struct host *host, const char *path, int error, struct finding *finding);
/* What a refused write means for that file, or NULL. */
const char *quirk_refusal(struct host *host, const char *path, int error);
/* Why writing that value there (or any, for NULL) could never be undone, or NULL. */
const char *quirk_forbids(const char *path, const char *value);
/* The file that a write to this one zeroes, or NULL. */
const char *quirk_partner(const char *path);

void quirk_disturbs(struct host *host, const struct resource *resource, const char *state,
		    struct side_effects *effects);
int quirk_rank(struct host *host, const struct resource *resource, const char *state);
const char *quirk_shortfall(const struct resource *resource, const char *wanted, const char *state);
