#include "profile/writer.h"

#include <yaml.h>

#include "util/number.h"
#include "util/utf8.h"

#define REMARK_COLUMN 44

static int append(void *out, unsigned char *bytes, size_t size)
{
	buf_add_bytes(out, (const char *)bytes, size);
	return 1;
}

/* libyaml cannot write comments, so this file does the layout and uses libyaml only to quote single scalars. */
static const char *quoted(const char *text)
{
	yaml_scalar_style_t style =
		utf8_printable(text) == text ? YAML_SINGLE_QUOTED_SCALAR_STYLE : YAML_DOUBLE_QUOTED_SCALAR_STYLE;
	struct buf out = { 0 };
	yaml_emitter_t emitter;
	yaml_event_t event;

	if (!yaml_emitter_initialize(&emitter))
		mem_exhausted();
	yaml_emitter_set_output(&emitter, append, &out);
	yaml_emitter_set_width(&emitter, -1);
	yaml_emitter_set_unicode(&emitter, style == YAML_SINGLE_QUOTED_SCALAR_STYLE);
	if (!yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING) || !yaml_emitter_emit(&emitter, &event) ||
	    !yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1) ||
	    !yaml_emitter_emit(&emitter, &event) ||
	    !yaml_scalar_event_initialize(&event, NULL, NULL, (yaml_char_t *)str_copy(utf8_repair(text)), -1, 1, 1,
					  style) ||
	    !yaml_emitter_emit(&emitter, &event) || !yaml_document_end_event_initialize(&event, 1) ||
	    !yaml_emitter_emit(&emitter, &event))
		mem_exhausted();
	yaml_emitter_delete(&emitter);
	return str_trim(buf_text(&out));
}

const char *yaml_string(const char *text)
{
	bool is_word = str_only(text, LETTERS DIGITS "_./+=-") && strchr(LETTERS "/", text[0]);

	return is_word && !str_in_any_case(text, WORDS("y", "n", "yes", "no", "on", "off", "true", "false", "null")) ?
		       text :
		       quoted(text);
}

const char *yaml_comment(const char *text)
{
	return str_fmt("# %s", utf8_printable(str_replace_char(text, '\t', ' ')));
}

static const char *scalar(const struct entry *entry, const char *value)
{
	const struct value_type *type = entry->key->type;
	const char *text = type->show ? type->show(value) : value, *magnitude = text + (*text == '-');
	size_t digits = strspn(text, DIGITS);

	if (type->list == LIST_ACCUMULATES)
		return yaml_string(text);
	if (type->is_bare || streq(magnitude, number_format(number_or(magnitude, 1))) ||
	    (digits > 0 && str_in(text + digits, WORDS("K", "M", "G", "T"))))
		return streq(text, "-0") ? "'-0'" : text;
	return yaml_string(text);
}

const char *entry_yaml(const struct entry *entry)
{
	const struct constraint *constraint = &entry->constraint;
	struct strv fields = { 0 }, values = { 0 };

	if (entry->excluded)
		return "{exclude: true}";

	VEC_EACH(value, constraint->one_of)
		VEC_PUSH(values, scalar(entry, value));
	if (values.n)
		VEC_PUSH(fields, str_fmt(values.n == 1 ? "value: %s" : "one_of: [%s]", strv_join(values, ", ")));
	if (constraint->min)
		VEC_PUSH(fields, str_fmt("min: %s", scalar(entry, constraint->min)));
	if (constraint->max)
		VEC_PUSH(fields, str_fmt("max: %s", scalar(entry, constraint->max)));
	if (entry->required != REQUIRED_BY_DEFAULT)
		VEC_PUSH(fields, entry->required == REQUIRED_YES ? "required: true" : "required: false");
	if (!entry->enforce && !entry_only_checks(entry))
		VEC_PUSH(fields, "enforce: false");
	if (entry->warn_only)
		VEC_PUSH(fields, "severity: warn");
	return values.n == 1 && fields.n == 1 ? values.at[0] : str_fmt("{%s}", strv_join(fields, ", "));
}

/* The keys that lead to the entry, as they are printed. */
static struct strv path_of(const struct entry *entry)
{
	struct strv path = str_split(entry->key->pattern, ".");
	const char *pattern = entry->key->pattern;

	for (size_t i = 0; i < path.n; i++) {
		size_t before = strcspn(pattern, "*");

		if (streq(path.at[i], "*") && strstr(pattern, "*.*"))
			path.at[i] = yaml_string(str_split(entry->setting, ".").at[i]);
		else if (streq(path.at[i], "*") && entry->member)
			path.at[i] = yaml_string(i + 1 < path.n ? entry->name : strrchr(entry->setting, '.') + 1);
		else if (streq(path.at[i], "*"))
			path.at[i] = yaml_string(
				str_slice(entry->setting + before, strlen(entry->setting) - strlen(pattern) + 1));
	}
	return path;
}

struct branch {
	const char *name;
	VEC(struct branch *) children;
	struct map by_name;
	struct entries entries;
};

static struct branch *child_of(struct branch *parent, const char *name)
{
	struct branch *child = map_get(&parent->by_name, name);

	if (!child) {
		child = NEW_FROM(struct branch, .name = name);
		map_set(&parent->by_name, name, child);
		VEC_PUSH(parent->children, child);
	}
	return child;
}

static void write_line(struct buf *out, int indent, const char *text, const char *remark)
{
	const char *line = str_fmt("%*s%s", indent, "", text);

	if (remark)
		buf_fmt(out, "%-*s  %s\n", REMARK_COLUMN, line, yaml_comment(remark));
	else
		buf_fmt(out, "%s\n", line);
}

static void write_branch(struct buf *out, const struct branch *branch, int indent)
{
	const struct entry *first = branch->entries.n ? branch->entries.at[0] : NULL;

	if (first && first->key->type->list != LIST_ACCUMULATES && branch->children.n == 0) {
		write_line(out, indent, str_fmt("%s: %s", branch->name, entry_yaml(first)), first->remark);
		return;
	}
	if (!first && branch->children.n == 0)
		return;
	write_line(out, indent, str_fmt("%s:", branch->name), NULL);
	/*
	 * YAML has no place for the value of a setting that is also a section, so that value is printed as a comment.
	 * The settings in the section imply it.
	 */
	VEC_EACH(entry, branch->entries)
		write_line(out, indent + 2, str_fmt(branch->children.n ? "# otherwise %s" : "- %s", entry_yaml(entry)),
			   entry->remark);
	VEC_EACH(child, branch->children)
		write_branch(out, child, indent + 2);
}

void profile_write(struct buf *out, struct keys keys, struct entries entries, int indent)
{
	struct branch root = { 0 };

	VEC_EACH(key, keys)
		child_of(&root, str_until(key->pattern, "."));
	VEC_EACH(entry, entries) {
		struct branch *branch = &root;

		VEC_EACH(name, path_of(entry))
			branch = child_of(branch, name);
		VEC_PUSH(branch->entries, entry);
	}
	VEC_EACH(section, root.children)
		write_branch(out, section, indent);
}
