#include <limits.h>

#include "inventory/inventory_format.h"
#include "inventory/redact.h"
#include "util/utf8.h"

#define INVENTORY_VERSION 2

const char *const inventory_sections[] = { [ALWAYS_THERE] = "values", [IF_PRESENT] = "if_present", NULL };

json_t *inventory_new(const char *host, const char *product)
{
	json_t *inventory =
		json_pack("{si ss sn sn s{} s{} s[] s[] s[] sb}", "version", INVENTORY_VERSION, "command", "inventory",
			  "host", "product", "values", "if_present", "targets", "unknown", "unread", "complete", true);

	json_put_text(inventory, "host", host);
	json_put_text(inventory, "product", product);
	return inventory;
}

static json_t *object_at(json_t *parent, const char *key)
{
	json_t *object = json_object_get(parent, utf8_repair(key));

	return object ? object : json_put_object(parent, key);
}

void inventory_add(json_t *inventory, enum presence presence, const char *name, const char *target, const char *value)
{
	if (value)
		json_put_text(object_at(json_object_get(inventory, inventory_sections[presence]), name), target,
			      redact_value(name, value));
}

/* Takes ownership of the element, and appends it unless the array has an equal one. Returns its index. */
static size_t index_in(json_t *array, json_t *element)
{
	size_t index = 0;

	while (index < json_array_size(array) && !json_equal(json_array_get(array, index), element))
		index++;
	if (index == json_array_size(array))
		json_array_append(array, element);
	json_decref(element);
	return index;
}

void inventory_note(json_t *inventory, const char *list, const char *text)
{
	index_in(json_object_get(inventory, list), json_string(utf8_repair(redact_value("", text))));
}

void inventory_unknown(json_t *inventory, const char *name, const char *why)
{
	inventory_note(inventory, "unknown", name);
	inventory_note(inventory, "unread", str_fmt("%s is not compared: %s", name, why));
}

static json_t *pack_property(json_t *property, json_t *lists)
{
	json_t *targets, *packed, *value;
	const char *target;

	if (json_object_size(property) == 1 && json_object_get(property, ""))
		return json_incref(json_object_get(property, ""));
	targets = json_array();
	packed = json_array();
	json_object_foreach(property, target, value) {
		json_array_append_new(targets, json_string(target));
		json_array_append(packed, value);
	}
	for (size_t last = json_array_size(packed) - 1;
	     last > 0 && json_equal(json_array_get(packed, last), json_array_get(packed, last - 1)); last--)
		json_array_remove(packed, last);
	json_array_insert_new(packed, 0, json_integer((json_int_t)index_in(lists, targets)));
	return packed;
}

void inventory_pack(json_t *inventory)
{
	FOREACH_WORD(section, inventory_sections) {
		CLEANUP_JSON json_t *properties = json_incref(json_object_get(inventory, section));
		json_t *groups = json_put_object(inventory, section), *property;
		const char *name;

		json_object_foreach(properties, name, property) {
			const char *rest = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;

			json_object_set_new(object_at(groups, str_slice(name, (size_t)(rest - name))), rest,
					    pack_property(property, json_object_get(inventory, "targets")));
		}
	}
}

const char *inventory_format(const json_t *inventory)
{
	/* The line is ASCII, so that a tool which cuts it into pieces cannot split a character. */
	return json_format(inventory, JSON_COMPACT | JSON_ENSURE_ASCII);
}

/*
 * Returns false if the property is damaged. Names are built on the stack, since the memory pool would keep those of
 * every host.
 */
static bool unpack_property(json_t *properties, const char *group, const char *rest, json_t *packed, json_t *lists)
{
	const char *star = str_after(group, "sysctl.") ? strchr(group, '*') : NULL;
	json_t *index = json_array_get(packed, 0), *targets = json_array_get(lists, (size_t)json_integer_value(index));
	CLEANUP_JSON json_t *values = json_object();
	char name[PATH_MAX];

	for (size_t i = 0; index && i < json_array_size(targets); i++) {
		const char *target = json_string_value(json_array_get(targets, i));
		json_t *value = json_array_get(packed, MIN(i + 1, json_array_size(packed) - 1));

		if (!target)
			return false;
		if (star)
			snprintf(name, sizeof(name), "%.*s%s%s%s", (int)(star - group), group, target, star + 1, rest);
		json_object_set(star ? properties : values, star ? name : target, value);
	}
	snprintf(name, sizeof(name), "%s%s", group, rest);
	if (!star || !index)
		json_object_set(properties, name, index ? values : packed);
	return !index || (json_is_integer(index) && json_array_size(packed) - 1 <= json_array_size(targets));
}

static bool unpack_section(json_t *inventory, const char *section)
{
	CLEANUP_JSON json_t *groups = json_incref(json_object_get(inventory, section));
	json_t *properties = json_put_object(inventory, section), *members, *packed;
	bool is_whole = json_is_object(groups);
	const char *group, *rest;

	json_object_foreach(groups, group, members) {
		is_whole &= json_is_object(members);
		json_object_foreach(members, rest, packed)
			is_whole &=
				unpack_property(properties, group, rest, packed, json_object_get(inventory, "targets"));
	}
	return is_whole;
}

static bool holds_text(json_t *object, bool may_nest)
{
	const char *name;
	json_t *value;

	json_object_foreach(object, name, value)
		if (!json_is_string(value) && !(may_nest && holds_text(value, false)))
			return false;
	return json_is_object(object);
}

static void choose_digest(json_t *inventory, unsigned version)
{
	json_t *values = json_object_get(inventory, "values"), *digest = json_object_get(values, INVENTORY_GENERATION);

	if (digest && version == 1) {
		json_object_set(values, INVENTORY_GENERATION_TEXT, digest);
		json_object_del(values, INVENTORY_GENERATION);
		inventory_note(inventory, "unknown", INVENTORY_GENERATION);
	} else if (digest || strv_contains(json_get_list(inventory, "unknown"), INVENTORY_GENERATION)) {
		inventory_note(inventory, "unknown", INVENTORY_GENERATION_TEXT);
	}
}

const char *inventory_unpack(json_t *inventory)
{
	const char *complaint = json_get_text(json_object_get(inventory, "error"), "message");
	unsigned version = json_get_number(inventory, "version");

	if (complaint)
		return redact_value("", complaint);
	if (!streq(json_string_value(json_object_get(inventory, "command")), "inventory"))
		return "it is not the output of `hosttune inventory`";
	if (version > INVENTORY_VERSION)
		return "a newer hosttune has written its inventory";
	FOREACH_WORD(section, inventory_sections)
		if (version == 0 || (version > 1 && !unpack_section(inventory, section)) ||
		    !holds_text(json_object_get(inventory, section), true))
			return "its inventory is damaged";
	choose_digest(inventory, version);
	return NULL;
}
