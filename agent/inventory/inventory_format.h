/*
 * An inventory is whatever could make one host behave unlike its twin, in a form that can be compared. It is JSON from
 * the start, since that is how it travels, and since what is needed to take it can then be let go of. Its members are:
 *
 *   host, product   names
 *   values          for each property, its value or an object with one for each target
 *   if_present      likewise, for those where a host that lacks it does not differ
 *   unknown         the properties that could not be read
 *   unread          what went wrong, in words
 *   complete        true; it comes last, so a line that is cut short shows it
 *
 * Version 1 travels in that form. Version 2 travels packed, since pdsh keeps only 128 KiB of a line:
 *
 *   - Properties are grouped by their names up to the last dot: "memory.": {"thp": "never"}.
 *   - Each different list of targets is given once, under "targets". A property with targets is then an array of that
 *     list's index and the values in its order. The last value stands for the rest too.
 *   - The sysctls that every interface has are one property, with "*" in its name and the interfaces as its targets.
 */
#pragma once

#include "util/json.h"

/* How an inventory's line begins and ends. */
#define INVENTORY_START "{\"version\":"
#define INVENTORY_END "\"complete\":true}"

/*
 * Two properties: a digest of what the generation in force says, and a digest of its text. Version 1 has only the
 * text's digest, under the name "generation". So hosts are compared by the first digest where they have it, and only
 * the remaining hosts by the second.
 */
#define INVENTORY_GENERATION "generation"
#define INVENTORY_GENERATION_TEXT "generation text"

enum presence {
	ALWAYS_THERE,
	IF_PRESENT
};

/* The name of the inventory's member for each presence. */
extern const char *const inventory_sections[];

json_t *inventory_new(const char *host, const char *product);
/* The target is "" if the property has just one value. Credentials are masked. Does nothing for a value of NULL. */
void inventory_add(json_t *inventory, enum presence presence, const char *name, const char *target, const char *value);
/* Adds the text to the list "unknown" or "unread", unless it is there already. */
void inventory_note(json_t *inventory, const char *list, const char *text);
/* Adds the name to "unknown", and the reason to "unread". */
void inventory_unknown(json_t *inventory, const char *name, const char *why);
void inventory_pack(json_t *inventory);
/* Returns the inventory as one line of JSON. */
const char *inventory_format(const json_t *inventory);
/* Brings an inventory of any version into the unpacked form. Returns why it cannot be compared, or NULL. */
const char *inventory_unpack(json_t *inventory);
