#include "inventory/redact_profile.h"
#include "inventory/redact.h"
#include "profile/writer.h"
#include "settings/setting.h"
#include "state/generation.h"
#include "state/store.h"
#include "util/utf8.h"

struct scalar {
	const struct ynode *node;
	const char *masked; /* NULL if the scalar needs no masking */
};

VEC_NAMED(scalars, struct scalar);

static void find_scalars(const struct ynode *node, const char *setting, struct scalars *scalars)
{
	const char *masked = redact_value(setting, node->text);

	if (node->type == YNODE_SCALAR)
		VEC_PUSH(*scalars, { node, streq(masked, node->text) ? NULL : masked });
	VEC_EACH(item, node->items)
		find_scalars(item, setting, scalars);
	VEC_FOREACH(pair, node->pairs) {
		const char *key = pair->key->text;

		find_scalars(pair->key, "", scalars);
		find_scalars(pair->value,
			     str_in(key, WORDS("value", "one_of")) ? setting :
			     str_in(key, WORDS("required", "enforce", "severity", "exclude")) ?
								     "" :
								     str_fmt("%s.%s", setting, key),
			     scalars);
	}
}

/*
 * Sorts by position, with a masked scalar first: an alias repeats a scalar, and perhaps only the repeat is under a
 * credential's name.
 */
static int compare_scalars(const void *a, const void *b)
{
	const struct scalar *left = a, *right = b;

	return left->node != right->node ? COMPARE(left->node->start, right->node->start) :
					   COMPARE(!left->masked, !right->masked);
}

/*
 * Copies the text between two scalars. That is only punctuation and comments, but a comment may hold an old setting
 * with a credential, and is then dropped.
 */
static void add_between(struct buf *out, const char *text, const char *end)
{
	while (text < end) {
		size_t length = MIN(strcspn(text + 1, "#\n") + 1, (size_t)(end - text));
		const char *part;

		if (*text == '#')
			length = MIN(strcspn(text, "\n"), (size_t)(end - text));
		part = str_slice(text, length);
		if (!credential_in(part) &&
		    !str_matches(part, WORDS("*passw*:*", "*secret*:*", "*token*:*", "*psk*:*", "*key:*")))
			buf_add(out, part);
		text += length;
	}
}

static const char *masked_yaml(const char *text)
{
	const struct ynode *root = NULL;
	struct scalars scalars = { 0 };
	size_t nodes = 0, done = 0;
	struct buf out = { 0 };

	if (tree_parse(NEW_FROM(struct source, "", text), &nodes, &root, NEW(struct error)) < 0)
		return "[ # This file was not valid YAML, so its credentials could not be told from the rest.\n";
	if (root)
		find_scalars(root, "", &scalars);
	VEC_SORT(scalars, compare_scalars);
	VEC_FOREACH(scalar, scalars) {
		const char *start, *source;

		if (scalar->node->start < done)
			continue;
		start = utf8_skip(text, scalar->node->start - done);
		add_between(&out, text, start);
		text = utf8_skip(start, scalar->node->end - scalar->node->start);
		done = scalar->node->end;
		source = str_slice(start, (size_t)(text - start));
		if (!scalar->masked)
			buf_add(&out, source);
		else /* keep the scalar's anchor, and the line break that ends a block */
			buf_fmt(&out, "%s%s%s", *source == '&' ? str_fmt("%s ", str_until(source, BLANKS)) : "",
				yaml_string(scalar->masked), str_ends_with(source, "\n") ? "\n" : "");
	}
	add_between(&out, text, text + strlen(text));
	return buf_text(&out);
}

const char *redact_profile(const char *text)
{
	const char *body = strchr(text, '\n'), *name = strstr(str_until(text, "\n"), ") of ");

	/* The first line of a copy that enable has made has a hash of the rest, which must match the masked text. */
	if (!body || !name || !str_after(text, profile_copy_header(name + strlen(") of "), body + 1)))
		return masked_yaml(text);
	body = masked_yaml(body + 1);
	return str_fmt("%s%s", profile_copy_header(name + strlen(") of "), body), body);
}

/*
 * Masks one string of a JSON document. A generation's "text" holds a profile, and a journal record holds a setting's
 * values.
 */
static const char *masked_member(const json_t *parent, const char *key, const char *text)
{
	if (streq(key, "text") && json_object_get(parent, "includes"))
		return masked_yaml(text);
	if (!str_matches(key, WORDS("before*", "after*", "intended")))
		return redact_value("", text);
	if (json_is_true(json_object_get(parent, "secret")))
		return CREDENTIAL_MASK;
	return redact_value(str_or(json_get_text(parent, "setting"), ""), text);
}

static void mask_json(json_t *parent, const char *key, json_t *json, const struct map *replacements)
{
	const char *text = json_string_value(json), *inner_key;
	json_t *inner;
	size_t index;

	if (text)
		json_string_set(json, str_copy(str_or(map_get(replacements, text), masked_member(parent, key, text))));
	json_array_foreach(json, index, inner)
		mask_json(json, "", inner, replacements);
	json_object_foreach(json, inner_key, inner)
		mask_json(json, inner_key, inner, replacements);
}

void redact_state(json_t *json, const struct map *replacements)
{
	mask_json(NULL, "", json, replacements);
}

const char *redact_generation(struct host *host, const char *digest, struct profile *ret)
{
	struct generations generations = generations_list(host);
	int r = host_take_fault(host) ? -EIO : -ENOENT;
	CLEANUP_JSON json_t *json = NULL;
	const char *ignored; /* this message has the file's name, and so the real digest */
	struct host nowhere;
	struct error error;

	*ret = (struct profile){ 0 };
	VEC_FOREACH(generation, generations)
		if (r < 0 && streq(generation->digest, digest))
			r = store_read(host, generation->paths.at[0], &json, &ignored);
	redact_state(json, NEW(struct map));
	if (!generation_parse(json, false, ret))
		return str_fmt("cannot read its stored text: %s", errno_text(r < 0 ? r : EBADMSG));
	host_open(&nowhere, HOST_NONE, NULL, host->store, &error);
	return profile_merge(host, &nowhere, settings_keys(), ret, &error) < 0 ? error.message : NULL;
}
