/*
 * The latest command about a setting wins. If a person makes a setting differ from the generation in force, the setting
 * is set aside, and refreshes leave it alone. If a person applies the value that is in force, refreshes hold the
 * setting again.
 */
#pragma once

#include "enforce/standing.h"

/*
 * Call this after a command that put no generation in force. "applied" is the profile of an apply, or NULL for a
 * revert.
 */
void set_aside_after(struct standing *standing, const struct profile *applied, struct strv only);
/* The warning about settings that are set aside. */
const char *set_aside_in_words(struct strv settings);
