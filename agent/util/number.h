/* Whole numbers, sizes and resource limits as text. Parsers take the whole string or nothing. */
#pragma once

#include "util/macro.h"

#define UNLIMITED UINT64_MAX

/* Decimal, or hexadecimal after "0x". */
bool number_parse(const char *text, uint64_t *ret);
bool number_parse_hex(const char *text, uint64_t *ret);
/* Returns the number, or the fallback if the text is NULL or not a number. */
uint64_t number_or(const char *text, uint64_t fallback);
/* Returns the number in the text's line "KEY NUMBER", or 0 if there is none. The text may be NULL. */
uint64_t number_field(const char *text, const char *key);
const char *number_format(uint64_t number);

/* Orders two numbers that may have a sign. False if either is not a number. */
bool number_compare(const char *a, const char *b, int *ret);

/*
 * Parses "64G", "64 GiB" or "1.5T", in powers of 1024. A number without a unit is bytes. *ret_bare says whether the
 * unit was missing; ret_bare may be NULL.
 */
bool size_parse(const char *text, uint64_t *ret_bytes, bool *ret_bare);
/* Formats a size exactly, in the largest unit that divides it: "8M". */
const char *size_format(uint64_t bytes);
/* Formats a size rounded, for people: "9.5G", "64M". */
const char *size_round(uint64_t bytes);

/* "unlimited", "infinity" or "-1". */
bool is_unlimited_word(const char *text);

/* Parses true, yes, on, 1, enable or enabled, and their opposites, in any letter case. */
bool boolean_parse(const char *text, bool *ret);
/* Returns the fallback if the text is NULL or not a boolean. */
bool boolean_or(const char *text, bool fallback);
