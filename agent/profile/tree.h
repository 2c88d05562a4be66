/* A YAML document as a tree that remembers where each node stood. Aliases and "<<" are already resolved. */
#pragma once

#include "util/error.h"

#define TREE_MAX_DEPTH 32
#define TREE_MAX_NODES 100000

enum ynode_type {
	YNODE_SCALAR,
	YNODE_SEQUENCE,
	YNODE_MAPPING,
};

struct ypair {
	const struct ynode *key; /* a scalar */
	const struct ynode *value;
};

VEC_NAMED(ynodes, const struct ynode *);

struct ynode {
	enum ynode_type type;
	struct origin origin;
	size_t start, end; /* in characters from the start of the text */

	const char *text;
	bool plain; /* not quoted */
	bool flow;  /* in [] or {} */
	struct ynodes items;
	VEC(struct ypair) pairs;

	size_t weight;   /* nodes in all, with aliases expanded */
	size_t bytes;    /* bytes of text, with aliases expanded */
	unsigned height; /* levels of nesting, with aliases expanded */
};

/*
 * Parses a file of one document. If the file has none, *ret is NULL. *nodes is a running count over all of a profile's
 * files, which TREE_MAX_NODES limits.
 */
int tree_parse(const struct source *source, size_t *nodes, const struct ynode **ret, struct error *error);
/* Parses another program's file, in which a mapping may have a key twice. Both pairs are kept. */
int tree_parse_with_duplicates(const struct source *source, const struct ynode **ret, struct error *error);

/* Whether the node is "null" or "~". A key with no value at all is blank instead. */
bool ynode_is_null(const struct ynode *node);
bool ynode_is_blank(const struct ynode *node);
/* Whether the two scalars are unquoted with only a comma between them, as in [console=ttyS0,115200]. */
bool ynode_split_at_comma(const struct ynode *first, const struct ynode *second);
/* Returns the key's value, or NULL if the mapping has no such key. */
const struct ynode *ynode_get(const struct ynode *mapping, const char *key);
/* Returns a sequence's items. Any other node is a list of one, or of none if it is blank or NULL. */
struct ynodes ynode_items(const struct ynode *node);

/* For an invalid name, returns a hint: "did you mean" the nearest valid name, or else a list of them all. */
const char *name_hint(const char *text, const char *const *valid);
/* Sets an "unknown key" error with such a hint. `where` is the key's section, or "". */
int tree_unknown_key(const struct ynode *key, const char *where, const char *const *valid, struct error *error);
