/* What to tell people about a try. */
#pragma once

#include "resources/boot/confirm.h"

const char *try_failure_in_words(const struct try_failure *failure);
/* The first few. */
const char *try_changes_in_words(struct strv changes);
/* How a wish that is not lasting gets there, before its write or after; or NULL. */
const char *try_way_there(struct host *host, bool is_unwritten);
/* When a change will be tried, or what its boot still waits for. */
const char *try_outlook(struct host *host);
