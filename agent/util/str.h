/* Strings and lists of strings. Every result lives in the pool (see mem.h). */
#pragma once

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/mem.h"

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

VEC_NAMED(strv, const char *);

/* NULL equals only NULL. */
static inline bool streq(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

static inline bool str_is_empty(const char *text)
{
	return !text || !*text;
}

static inline const char *str_or(const char *text, const char *fallback)
{
	return text ? text : fallback;
}

char *str_copy(const char *text) __attribute__((returns_nonnull));
char *str_slice(const char *text, size_t length) __attribute__((returns_nonnull));
char *str_fmt(const char *format, ...) PRINTF(1, 2) __attribute__((returns_nonnull));
char *str_vfmt(const char *format, va_list arguments) PRINTF(1, 0) __attribute__((returns_nonnull));
char *str_trim(const char *text);
char *str_lower(const char *text);
char *str_replace_char(const char *text, char from, char to);
/* The text up to the first of the separators, or all of it. */
char *str_until(const char *text, const char *separators);
/* "a; b", or whichever is not NULL. */
const char *str_also(const char *a, const char *b);

/* What follows the prefix, or NULL if the text is NULL or does not start with it. */
const char *str_after(const char *text, const char *prefix);
/* Returns the value in the first line "NAME: VALUE", as files in /proc have them, or NULL. The text may be NULL. */
const char *str_field(const char *text, const char *name);
bool str_ends_with(const char *text, const char *suffix);
/* Whether the text is not empty, and is made of these characters alone. */
bool str_only(const char *text, const char *characters);
bool str_in(const char *text, const char *const *words);
bool str_in_any_case(const char *text, const char *const *words);

/* Whether any of the globs matches, in any letter case. */
bool str_matches(const char *text, const char *const *patterns);
/* The word that the text is probably a misspelling of, or NULL. */
const char *str_nearest(const char *text, const char *const *words);
size_t str_distance(const char *a, const char *b);
uint64_t str_hash(const char *text);

/* "dir/name", and faster than str_fmt(). */
char *path_join(const char *dir, const char *name) __attribute__((returns_nonnull));
const char *path_base(const char *path);
char *path_dir(const char *path);
/* False if any component is "." or "..", or empty. */
bool path_is_plain(const char *path);

/* Empty fields are dropped. This and str_lines() take NULL for an empty text. */
struct strv str_split(const char *text, const char *separators);
/* Empty lines are kept, so that index + 1 is the line number. */
struct strv str_lines(const char *text);

struct strv strv_from(const char *const *words);
/* The list in the NULL-terminated form that WORDS() makes. */
const char *const *strv_words(struct strv list);
char *strv_join(struct strv list, const char *separator);
/* "a, b or c" */
char *strv_alternatives(struct strv list);
/* "a, b and c", or "a, b, c and 4 more" */
const char *strv_some(struct strv list);
bool strv_contains(struct strv list, const char *text);
void strv_add_once(struct strv *list, const char *text);
void strv_sort(struct strv list);
/* Sorts policy2 before policy10. */
void strv_sort_numerically(struct strv list);

/* A string under construction. Start from { 0 }. */
struct buf {
	char *text;
	size_t length;
	size_t capacity;
};

void buf_add_bytes(struct buf *buf, const char *bytes, size_t length);
void buf_add(struct buf *buf, const char *text);
void buf_fmt(struct buf *buf, const char *format, ...) PRINTF(2, 3);
char *buf_text(struct buf *buf) __attribute__((returns_nonnull));
