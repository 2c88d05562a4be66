/* Text from profiles and devices can be any bytes. These functions check it, and make valid UTF-8 of it. */
#pragma once

#include "util/str.h"

bool utf8_is_valid(const char *text);
size_t utf8_length(const char *text);
/* The text after that many characters, or its end. */
const char *utf8_skip(const char *text, size_t characters);
/* At most that many characters, ending in "..." if some were cut. */
const char *utf8_shorten(const char *text, size_t characters);

/* Invalid bytes become \xNN. Returns the argument if there are none. */
const char *utf8_repair(const char *text);
/* Like utf8_repair(), but also escapes control, line-break, invisible and direction-changing characters. */
const char *utf8_printable(const char *text);

/*
 * Converts a file's bytes, in UTF-8 or in UTF-16 with a byte order mark, to UTF-8 without a mark. On failure returns
 * NULL, and sets *ret_cause to the reason and *ret_before to the text before the bad byte.
 */
const char *utf8_from_file(const char *bytes, size_t size, const char **ret_cause, const char **ret_before);
