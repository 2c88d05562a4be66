#include "profile/tree.h"

#include <yaml.h>

#include "util/map.h"

struct builder {
	yaml_parser_t parser;
	yaml_event_t event; /* the current one */
	const struct source *source;
	struct map anchors;
	size_t *nodes;
	bool keeps_duplicates;
	struct error *error;
};

static int build_node(struct builder *builder, unsigned depth, const struct ynode **ret);

static struct origin origin_of(const struct builder *builder, yaml_mark_t mark)
{
	return (struct origin){ builder->source, (unsigned)mark.line + 1, (unsigned)mark.column + 1 };
}

static int syntax_error(struct builder *builder)
{
	const yaml_parser_t *parser = &builder->parser;
	struct origin origin = origin_of(builder, parser->problem_mark);
	const char *problem = parser->problem, *line;
	size_t indent;

	if (parser->error == YAML_MEMORY_ERROR || !problem)
		mem_exhausted();
	if (parser->error == YAML_READER_ERROR)
		origin = origin_after(builder->source, str_slice(builder->source->text, parser->problem_offset));

	line = str_or(origin_line(origin), "");
	indent = strspn(line, " ");
	if (line[indent] == '\t') {
		origin.column = (unsigned)indent + 1;
		return error_at(builder->error, origin, "a tab is used for indentation; YAML needs spaces");
	}
	if (str_after(line, "```"))
		return error_at(builder->error, origin, "this is a Markdown fence; remove it");
	/* A no-break space after a colon joins the key to its value, and libyaml fails only on the next line. */
	if (strstr(str_or(origin_line((struct origin){ origin.source, origin.line - 1 }), ""), ":\xc2\xa0"))
		origin = (struct origin){ origin.source, origin.line - 1 };
	if (strstr(str_or(origin_line(origin), ""), "\xc2\xa0"))
		return error_at(builder->error, origin,
				"not valid YAML: this line has a no-break space; use a plain one");
	if (parser->context && parser->context_mark.line != parser->problem_mark.line)
		return error_at(builder->error, origin, "not valid YAML: %s (%s from line %zu)", problem,
				parser->context, parser->context_mark.line + 1);
	return error_at(builder->error, origin, "not valid YAML: %s", problem);
}

static int next_event(struct builder *builder)
{
	yaml_event_delete(&builder->event);
	return yaml_parser_parse(&builder->parser, &builder->event) ? 0 : syntax_error(builder);
}

static int count_nodes(struct builder *builder, size_t weight, unsigned depth)
{
	struct origin origin = origin_of(builder, builder->event.start_mark);

	*builder->nodes += weight;
	if (*builder->nodes > TREE_MAX_NODES)
		return error_at(builder->error, origin,
				"the profile has more than %d nodes once aliases and includes are expanded",
				TREE_MAX_NODES);
	if (depth > TREE_MAX_DEPTH)
		return error_at(builder->error, origin, "nested more than %d levels deep", TREE_MAX_DEPTH);
	return 0;
}

static int build_child(struct builder *builder, struct ynode *parent, unsigned depth, const struct ynode **ret)
{
	if (build_node(builder, depth + 1, ret) < 0)
		return -1;
	parent->weight += (*ret)->weight;
	parent->bytes += (*ret)->bytes;
	if (parent->height <= (*ret)->height)
		parent->height = (*ret)->height + 1;
	return next_event(builder);
}

static int build_sequence(struct builder *builder, struct ynode *node, unsigned depth)
{
	while (builder->event.type != YAML_SEQUENCE_END_EVENT) {
		const struct ynode *item;

		if (build_child(builder, node, depth, &item) < 0)
			return -1;
		VEC_PUSH(node->items, item);
	}
	return 0;
}

/* The pairs that "<<" brings in go first. For a repeated key, the mapping's own wins, and then the earliest source. */
static int merge_keys(struct builder *builder, struct ynode *node, const struct ynode *sources, struct map *seen)
{
	__typeof__(node->pairs) pairs = { 0 };

	VEC_EACH(source, ynode_items(sources)) {
		if (source->type != YNODE_MAPPING)
			return error_at(builder->error, source->origin, "'<<' takes a mapping, or a list of mappings");
		VEC_FOREACH(pair, source->pairs)
			if (map_add(seen, pair->key->text))
				VEC_PUSH(pairs, *pair);
	}
	VEC_FOREACH(pair, node->pairs)
		VEC_PUSH(pairs, *pair);
	node->pairs = pairs;
	return 0;
}

static int check_pair(struct builder *builder, const struct ynode *node, struct ypair pair, struct map *seen)
{
	const struct ynode *before = node->pairs.n ? node->pairs.at[node->pairs.n - 1].value : NULL, *first;

	if (pair.key->type != YNODE_SCALAR)
		return error_at(builder->error, pair.key->origin, "a key must be plain text%s",
				pair.key->flow ? "; is this a {{ template }} that was not filled in?" : "");
	if (before && ynode_is_blank(pair.value) && ynode_split_at_comma(before, pair.key))
		return error_at(
			builder->error, before->origin,
			"inside {}, YAML splits '%s,%s' at the comma; quote it, or write a number without separators",
			before->text, pair.key->text);
	first = map_get(seen, pair.key->text);
	if (first && !builder->keeps_duplicates)
		return error_at(builder->error, pair.key->origin, "duplicate key '%s'; the first is on line %u",
				pair.key->text, first->origin.line);
	map_set(seen, pair.key->text, (void *)pair.key);
	return 0;
}

static int build_mapping(struct builder *builder, struct ynode *node, unsigned depth)
{
	const struct ynode *merged = NULL;
	struct map seen = { 0 };

	while (builder->event.type != YAML_MAPPING_END_EVENT) {
		struct ypair pair;

		if (build_child(builder, node, depth, &pair.key) < 0 ||
		    build_child(builder, node, depth, &pair.value) < 0 || check_pair(builder, node, pair, &seen) < 0)
			return -1;
		if (pair.key->plain && streq(pair.key->text, "<<"))
			merged = pair.value;
		else
			VEC_PUSH(node->pairs, pair);
	}
	return merged ? merge_keys(builder, node, merged, &seen) : 0;
}

static int build_scalar(struct builder *builder, struct ynode *node)
{
	const yaml_event_t *event = &builder->event;

	node->text = str_copy((const char *)event->data.scalar.value);
	node->plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
		      !streq((const char *)event->data.scalar.tag, YAML_STR_TAG);
	node->bytes = strlen(node->text);
	if (node->bytes != event->data.scalar.length)
		return error_at(builder->error, node->origin, "the text holds a NUL character");
	return 0;
}

static int follow_alias(struct builder *builder, unsigned depth, const struct ynode **ret)
{
	const char *name = (const char *)builder->event.data.alias.anchor;

	*ret = map_get(&builder->anchors, name);
	if (!*ret)
		return error_at(builder->error, origin_of(builder, builder->event.start_mark),
				"no anchor '&%s' comes before this; if it is not an alias, quote it", name);
	/* Long text counts as extra nodes; otherwise a few aliases could stand for gigabytes. */
	return count_nodes(builder, (*ret)->weight + (*ret)->bytes / 32, depth + (*ret)->height);
}

/* Builds the node that starts at the current event, and stops at the node's last event. */
static int build_node(struct builder *builder, unsigned depth, const struct ynode **ret)
{
	const yaml_event_t *event = &builder->event;
	/* In libyaml's union, scalars, sequences and mappings all start with the anchor and the tag. */
	const char *anchor = (const char *)event->data.scalar.anchor, *tag = (const char *)event->data.scalar.tag;
	struct ynode *node;
	int r;

	if (event->type == YAML_ALIAS_EVENT)
		return follow_alias(builder, depth, ret);

	node = NEW_FROM(struct ynode, .origin = origin_of(builder, event->start_mark), .start = event->start_mark.index,
			.weight = 1);
	if (event->type == YAML_SEQUENCE_START_EVENT) {
		node->type = YNODE_SEQUENCE;
		node->flow = event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
	} else if (event->type == YAML_MAPPING_START_EVENT) {
		node->type = YNODE_MAPPING;
		node->flow = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
	}
	if (tag && !str_after(tag, "tag:yaml.org,2002:"))
		return error_at(builder->error, node->origin,
				"the tag '%s' means nothing here; if it is text, quote it", tag);
	anchor = anchor ? str_copy(anchor) : NULL;
	node->height = node->type != YNODE_SCALAR;
	if (count_nodes(builder, 1, depth + node->height) < 0)
		return -1;

	if (node->type == YNODE_SCALAR)
		r = build_scalar(builder, node);
	else if (next_event(builder) < 0)
		return -1;
	else
		r = node->type == YNODE_SEQUENCE ? build_sequence(builder, node, depth) :
						   build_mapping(builder, node, depth);
	node->end = event->end_mark.index;
	if (anchor)
		map_set(&builder->anchors, anchor, node);
	*ret = node;
	return r;
}

static int build_document(struct builder *builder, const struct ynode **ret)
{
	struct origin start = { 0 };

	*ret = NULL;
	while (next_event(builder) == 0) {
		const struct ynode *node = NULL;

		switch (builder->event.type) {
		case YAML_STREAM_END_EVENT:
			return 0;
		case YAML_DOCUMENT_START_EVENT:
			start = origin_of(builder, builder->event.start_mark);
			break;
		case YAML_STREAM_START_EVENT:
		case YAML_DOCUMENT_END_EVENT:
			break;
		default:
			if (build_node(builder, 0, &node) < 0)
				return -1;
			if (ynode_is_blank(node))
				break;
			if (*ret)
				return error_at(builder->error, start,
						"a second YAML document starts here; a profile is one document, so use "
						"include or profile.d");
			*ret = node;
		}
	}
	return -1;
}

static int parse(struct builder builder, const struct ynode **ret)
{
	const struct source *source = builder.source;
	int r;

	if (!yaml_parser_initialize(&builder.parser))
		mem_exhausted();
	yaml_parser_set_input_string(&builder.parser, (const unsigned char *)source->text, strlen(source->text));
	r = build_document(&builder, ret);
	yaml_event_delete(&builder.event);
	yaml_parser_delete(&builder.parser);
	return r;
}

int tree_parse(const struct source *source, size_t *nodes, const struct ynode **ret, struct error *error)
{
	return parse((struct builder){ .source = source, .nodes = nodes, .error = error }, ret);
}

int tree_parse_with_duplicates(const struct source *source, const struct ynode **ret, struct error *error)
{
	return parse(
		(struct builder){ .source = source, .nodes = NEW(size_t), .keeps_duplicates = true, .error = error },
		ret);
}

bool ynode_is_null(const struct ynode *node)
{
	return node->plain && str_in(node->text, WORDS("null", "Null", "NULL", "~"));
}

bool ynode_is_blank(const struct ynode *node)
{
	return node->plain && !*node->text;
}

bool ynode_split_at_comma(const struct ynode *first, const struct ynode *second)
{
	return first->plain && second->plain && first->end + 1 == second->start &&
	       first->origin.line == second->origin.line;
}

const struct ynode *ynode_get(const struct ynode *mapping, const char *key)
{
	VEC_FOREACH(pair, mapping->pairs)
		if (streq(pair->key->text, key))
			return pair->value;
	return NULL;
}

struct ynodes ynode_items(const struct ynode *node)
{
	struct ynodes items = node ? node->items : (struct ynodes){ 0 };

	if (node && node->type != YNODE_SEQUENCE && !ynode_is_blank(node))
		VEC_PUSH(items, node);
	return items;
}

const char *name_hint(const char *text, const char *const *valid)
{
	const char *nearest = str_nearest(text, valid);

	return nearest ? str_fmt("did you mean '%s'?", nearest) :
			 str_fmt("use %s", strv_alternatives(strv_from(valid)));
}

int tree_unknown_key(const struct ynode *key, const char *where, const char *const *valid, struct error *error)
{
	const char *head = str_until(key->text, "."), *hint = name_hint(key->text, valid);

	if (strstr(key->text, "\xc2\xa0"))
		hint = "it holds a no-break space; use plain spaces";
	else if (str_in(head, valid))
		hint = str_fmt("write it nested, under '%s:'", head);
	return error_at(error, key->origin, "unknown key '%s'%s%s; %s", key->text, *where ? " in " : "", where, hint);
}
