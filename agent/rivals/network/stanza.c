#include "rivals/network/stanza.h"

#include <fnmatch.h>

#include "host/net/ethtool.h"
#include "util/number.h"

const char *address_spelling(const char *address)
{
	size_t length = strlen(address), guid = strlen("00:11:22:33:44:55:66:77");

	/* Only the end of an InfiniBand address, the port's GUID, is the same at each boot. */
	return str_replace_char(str_lower(address + (length > guid ? length - guid : 0)), '-', ':');
}

void stanza_require(struct stanza *stanza, enum property property, struct strv globs)
{
	bool is_address = property == PROPERTY_ADDRESS || property == PROPERTY_PERMANENT_ADDRESS;
	struct condition condition = { property };

	VEC_EACH(glob, globs)
		VEC_PUSH(condition.globs, is_address ? address_spelling(glob) : glob);
	if (globs.n > 0)
		VEC_PUSH(stanza->conditions, condition);
}

struct strv stanza_globs(const struct stanza *stanza, enum property property)
{
	struct strv globs = { 0 };

	VEC_FOREACH(condition, stanza->conditions)
		VEC_EACH(glob, condition->globs)
			if (condition->property == property && glob[0] != '!')
				VEC_PUSH(globs, glob);
	return globs;
}

bool stanza_names(const struct stanza *stanza, const char *name)
{
	VEC_FOREACH(condition, stanza->conditions)
		if (condition->property == PROPERTY_NAME && strv_contains(condition->globs, name))
			return true;
	return false;
}

static bool has_property(const struct interface *interface, enum property property, const char *glob)
{
	const char *value = interface->properties[property];

	return *value && (streq(glob, value) || fnmatch(glob, value, 0) == 0);
}

static enum truth condition_holds(const struct condition *condition, const struct interface *interface)
{
	bool needs_one = false, has_one = false;

	if (!interface->properties[condition->property])
		return condition->globs.n == 1 && streq(condition->globs.at[0], "*") ? TRUTH_YES : TRUTH_UNKNOWN;
	VEC_EACH(glob, condition->globs) {
		bool is_negated = glob[0] == '!', has = has_property(interface, condition->property, glob + is_negated);

		if (has && is_negated)
			return TRUTH_NO;
		needs_one |= !is_negated;
		has_one |= has;
	}
	return has_one || !needs_one ? TRUTH_YES : TRUTH_NO;
}

enum truth stanza_matches(const struct stanza *stanza, const struct interface *interface)
{
	enum truth all = TRUTH_YES;

	VEC_FOREACH(condition, stanza->conditions) {
		enum truth truth = condition_holds(condition, interface);

		if (truth == TRUTH_NO)
			return TRUTH_NO;
		if (truth == TRUTH_UNKNOWN)
			all = TRUTH_UNKNOWN;
	}
	return all;
}

bool settings_overlap(const char *a, const char *b)
{
	const char *offload_a = str_after(a, "offloads."), *offload_b = str_after(b, "offloads.");

	if (offload_a && offload_b)
		return offloads_overlap(offload_a, offload_b);
	return streq(a, b) || str_after(str_after(a, b), ".") || str_after(str_after(b, a), ".");
}

bool stanza_assigns(const struct stanza *stanza, const char *setting)
{
	VEC_FOREACH(assignment, stanza->assignments)
		if (settings_overlap(assignment->setting, setting))
			return true;
	return false;
}

/* Returns the value as a profile would spell it, or NULL. */
static const char *value_of(const char *group, const char *member, const char *text)
{
	bool is_size = str_in(group, WORDS("mtu", "rings")), on;
	uint64_t number;

	if (str_in(group, WORDS("offloads", "pause")) || str_after(member, "adaptive_"))
		return boolean_parse(text, &on) ? on ? "true" : "false" : NULL;
	if (streq(text, "max") && str_in(group, WORDS("rings", "channels")))
		return text;
	return size_parse(text, &number, NULL) && (number > 0 || !is_size) ? number_format(number) : NULL;
}

void stanza_assign(struct stanza *stanza, const char *group, const char *member, const char *text, const char *who)
{
	const char *value;

	if (member)
		member = streq(group, "offloads") ? offload_spelling(member) : str_replace_char(member, '-', '_');
	value = text && (member || streq(group, "mtu")) ? value_of(group, member, text) : NULL;
	if (value)
		VEC_PUSH(stanza->assignments, { member ? str_fmt("%s.%s", group, member) : group, value, who });
}

const char *stanza_assign_ethtool(struct stanza *stanza, struct strv arguments, const char *who)
{
	static const char *const options[][2] = {
		{ "-G", "rings" },    { "--set-ring", "rings" },        { "-L", "channels" },
		{ "-C", "coalesce" }, { "--set-channels", "channels" }, { "--coalesce", "coalesce" },
		{ "-A", "pause" },    { "--pause", "pause" },           { "--offload", "offloads" },
		{ "-K", "offloads" }, { "--features", "offloads" },
	};

	for (size_t i = 0; i < ELEMENTSOF(options) && arguments.n > 1; i++) {
		if (!streq(arguments.at[0], options[i][0]))
			continue;
		for (size_t j = 2; j + 1 < arguments.n; j += 2)
			stanza_assign(stanza, options[i][1], arguments.at[j], arguments.at[j + 1], who);
		return arguments.at[1];
	}
	return NULL;
}
