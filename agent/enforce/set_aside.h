/*
 * The latest command about a setting wins. What a person has made differ from the generation in force is set aside, and
 * what they have applied as it is in force is held.
 */
#pragma once

#include "enforce/standing.h"

/* After an apply of that profile, or for NULL a revert, that put no generation in force. */
void set_aside_after(struct standing *standing, const struct profile *applied, struct strv only);
/* The warning about settings that are set aside. */
const char *set_aside_in_words(struct strv settings);
