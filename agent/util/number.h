/* Whole numbers, sizes and resource limits as text. Parsers take the whole string or nothing. */
#pragma once

#include "util/macro.h"

#define UNLIMITED UINT64_MAX

/* Decimal, or hexadecimal after "0x". */
bool number_parse(const char *text, uint64_t *ret);
bool number_parse_hex(const char *text, uint64_t *ret);
/* The number, or the fallback if the text is NULL or something else. */
uint64_t number_or(const char *text, uint64_t fallback);
/* From the line "KEY NUMBER" of a text that may be NULL; 0 if there is none. */
uint64_t number_field(const char *text, const char *key);
const char *number_format(uint64_t number);

/* Orders two numbers that may have a sign. False if either is not a number. */
bool number_compare(const char *a, const char *b, int *ret);

/* "64G", "64 GiB", "1.5T"; powers of 1024. A bare number is bytes, and sets *ret_bare unless that is NULL. */
bool size_parse(const char *text, uint64_t *ret_bytes, bool *ret_bare);
/* In the largest unit that divides it: "8M". */
const char *size_format(uint64_t bytes);
/* For people: "9.5G", "64M". */
const char *size_round(uint64_t bytes);

/* "unlimited", "infinity" or "-1". */
bool is_unlimited_word(const char *text);

/* true, yes, on, 1 or enabled, and their opposites, in any letter case. */
bool boolean_parse(const char *text, bool *ret);
/* The fallback if the text is NULL or something else. */
bool boolean_or(const char *text, bool fallback);
