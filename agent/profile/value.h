/* A setting's value in any of its forms: a scalar, a list, or a mapping of bounds and flags. */
#pragma once

#include "profile/key.h"
#include "profile/tree.h"

/* Fills in the constraint and the flags of an entry whose key, name and setting are set. */
int value_parse(const struct ynode *node, struct entry *entry, struct error *error);

/* Whether the node is a mapping of bounds and flags, such as {min: 1}, rather than a section. Its first key decides. */
bool value_is_form(const struct ynode *node);
