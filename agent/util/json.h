/* Building JSON with jansson, where no step can fail: any bytes become valid text, and memory is as in mem.h. */
#pragma once

#include <jansson.h>

#include "util/str.h"

static inline void json_dropp(json_t **json)
{
	json_decref(*json);
}

#define CLEANUP_JSON CLEANUP(json_dropp)

/* Call once, before any other use of jansson. */
void json_setup(void);

/* A NULL text is stored as null. */
void json_put_text(json_t *object, const char *key, const char *text);
void json_put_bool(json_t *object, const char *key, bool value);
void json_put_number(json_t *object, const char *key, long long number);
/* A negative number is stored as null. */
void json_put_optional(json_t *object, const char *key, long long number);
void json_put_real(json_t *object, const char *key, double number);
/* 0 is stored as null. */
void json_put_positive(json_t *object, const char *key, unsigned number);
void json_put_list(json_t *object, const char *key, struct strv list);

/* These return the new member, which its parent owns. */
json_t *json_put_array(json_t *object, const char *key);
json_t *json_put_object(json_t *object, const char *key);
json_t *json_add_object(json_t *array);

/* Returns the document as text, with a final newline. */
const char *json_format(const json_t *json, size_t flags);

/* These return NULL, 0 or an empty list if the member is missing or of another type. Texts are copied. */
const char *json_get_text(const json_t *object, const char *key);
unsigned json_get_number(const json_t *object, const char *key);
struct strv json_get_list(const json_t *object, const char *key);
