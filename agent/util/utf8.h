/* Text from profiles and devices can be any bytes. These keep it text. */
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
/* Likewise, and so do control characters, line breaks and invisible or direction-changing characters. */
const char *utf8_printable(const char *text);

/*
 * A file's bytes as UTF-8 without a byte order mark, from UTF-8 or marked UTF-16. On failure returns NULL,
 * with the cause and the text up to the fault.
 */
const char *utf8_from_file(const char *bytes, size_t size, const char **ret_cause, const char **ret_before);
