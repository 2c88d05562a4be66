/* What to tell people about a try. */
#pragma once

#include "resources/boot/confirm.h"

const char *try_failure_in_words(const struct try_failure *failure);
/* Names the first few changes, and counts the rest. */
const char *try_changes_in_words(struct strv changes);
/* Returns a sentence on how a new wish becomes lasting, or NULL. is_unwritten means that it has yet to be applied. */
const char *try_way_there(struct host *host, bool is_unwritten);
/* Returns a sentence on when a change will be tried, or on what its boot still waits for. */
const char *try_outlook(struct host *host);
