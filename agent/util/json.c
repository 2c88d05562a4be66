#include <limits.h>

#include "util/json.h"
#include "util/utf8.h"

void json_setup(void)
{
	json_set_alloc_funcs(mem_malloc, free);
}

static json_t *text_or_null(const char *text)
{
	return text ? json_string(utf8_repair(text)) : json_null();
}

static json_t *put(json_t *object, const char *key, json_t *value)
{
	json_object_set_new(object, utf8_repair(key), value);
	return value;
}

void json_put_text(json_t *object, const char *key, const char *text)
{
	put(object, key, text_or_null(text));
}

void json_put_bool(json_t *object, const char *key, bool value)
{
	put(object, key, json_boolean(value));
}

void json_put_number(json_t *object, const char *key, long long number)
{
	put(object, key, json_integer(number));
}

void json_put_optional(json_t *object, const char *key, long long number)
{
	put(object, key, number < 0 ? json_null() : json_integer(number));
}

void json_put_real(json_t *object, const char *key, double number)
{
	put(object, key, json_real(number));
}

void json_put_positive(json_t *object, const char *key, unsigned number)
{
	put(object, key, number ? json_integer(number) : json_null());
}

void json_put_list(json_t *object, const char *key, struct strv list)
{
	json_t *array = json_put_array(object, key);

	VEC_EACH(text, list)
		json_array_append_new(array, text_or_null(text));
}

json_t *json_put_array(json_t *object, const char *key)
{
	return put(object, key, json_array());
}

json_t *json_put_object(json_t *object, const char *key)
{
	return put(object, key, json_object());
}

json_t *json_add_object(json_t *array)
{
	json_t *object = json_object();

	json_array_append_new(array, object);
	return object;
}

const char *json_format(const json_t *json, size_t flags)
{
	char *dumped = json_dumps(json, flags);
	const char *text = str_fmt("%s\n", str_or(dumped, ""));

	free(dumped);
	return text;
}

const char *json_get_text(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? str_copy(text) : NULL;
}

unsigned json_get_number(const json_t *object, const char *key)
{
	json_int_t number = json_integer_value(json_object_get(object, key));

	return number > 0 && number <= INT_MAX ? (unsigned)number : 0;
}

struct strv json_get_list(const json_t *object, const char *key)
{
	const json_t *array = json_object_get(object, key);
	struct strv list = { 0 };

	for (size_t i = 0; i < json_array_size(array); i++)
		if (json_is_string(json_array_get(array, i)))
			VEC_PUSH(list, str_copy(json_string_value(json_array_get(array, i))));
	return list;
}
