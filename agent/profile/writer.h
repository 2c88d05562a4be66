/* Prints entries as YAML that means the same to hosttune and to YAML 1.1 readers such as PyYAML. */
#pragma once

#include "profile/merge.h"

/* Returns the text as a YAML scalar, in quotes unless every reader would take it for a string. */
const char *yaml_string(const char *text);
/* Returns "# text", on one line whatever the text holds. */
const char *yaml_comment(const char *text);

/* Prints the entries as nested sections, in the order of the key table, each with its remark. */
void profile_write(struct buf *out, struct keys keys, struct entries entries, int indent);
/* An entry's value, on one line. */
const char *entry_yaml(const struct entry *entry);
