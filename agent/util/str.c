#include "util/str.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

char *str_slice(const char *text, size_t length)
{
	return memcpy(mem_alloc(length + 1), text, length);
}

char *str_copy(const char *text)
{
	return str_slice(text, strlen(text));
}

char *str_vfmt(const char *format, va_list arguments)
{
	char small[256], *text;
	va_list again;
	int length;

	va_copy(again, arguments);
	length = vsnprintf(small, sizeof(small), format, arguments);
	if (length < 0)
		mem_exhausted();
	if ((size_t)length < sizeof(small)) {
		text = str_slice(small, (size_t)length);
	} else {
		text = mem_alloc((size_t)length + 1);
		vsnprintf(text, (size_t)length + 1, format, again);
	}
	va_end(again);
	return text;
}

char *str_fmt(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = str_vfmt(format, arguments);
	va_end(arguments);
	return text;
}

char *str_trim(const char *text)
{
	size_t length;

	text += strspn(text, BLANKS);
	length = strlen(text);
	while (length > 0 && strchr(BLANKS, text[length - 1]))
		length--;
	return str_slice(text, length);
}

char *str_lower(const char *text)
{
	char *lower = str_copy(text);

	for (char *c = lower; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return lower;
}

char *str_replace_char(const char *text, char from, char to)
{
	char *result = str_copy(text);

	for (char *c = result; *c; c++)
		if (*c == from)
			*c = to;
	return result;
}

char *str_until(const char *text, const char *separators)
{
	return str_slice(text, strcspn(text, separators));
}

const char *str_also(const char *a, const char *b)
{
	if (a && b)
		return str_fmt("%s; %s", a, b);
	return a ? a : b;
}

const char *str_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return text && strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool str_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && streq(text + length - suffix_length, suffix);
}

bool str_only(const char *text, const char *characters)
{
	return *text && !text[strspn(text, characters)];
}

bool str_in(const char *text, const char *const *words)
{
	FOREACH_WORD(word, words)
		if (streq(text, word))
			return true;
	return false;
}

bool str_matches(const char *text, const char *const *patterns)
{
	FOREACH_WORD(pattern, patterns)
		if (fnmatch(pattern, text, FNM_CASEFOLD) == 0)
			return true;
	return false;
}

bool str_in_any_case(const char *text, const char *const *words)
{
	FOREACH_WORD(word, words)
		if (strcasecmp(text, word) == 0)
			return true;
	return false;
}

/* Levenshtein's distance, ignoring case. A text of 64 bytes or more is no misspelt word, so it gets SIZE_MAX. */
size_t str_distance(const char *a, const char *b)
{
	size_t row[64], a_length = strlen(a), b_length = strlen(b);

	if (a_length >= ELEMENTSOF(row) || b_length >= ELEMENTSOF(row))
		return SIZE_MAX;
	for (size_t j = 0; j <= b_length; j++)
		row[j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= b_length; j++) {
			size_t replaced = diagonal + (strncasecmp(a + i - 1, b + j - 1, 1) != 0);

			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[b_length];
}

const char *str_nearest(const char *text, const char *const *words)
{
	size_t limit = strlen(text) / 3 + 2;
	const char *nearest = NULL;

	FOREACH_WORD(word, words) {
		size_t distance = str_distance(text, word);

		/* Two edits turn any short word into another, so such a word must at least have the right letters. */
		if (distance < limit && (distance * 2 < strlen(text) || str_only(text, word))) {
			limit = distance;
			nearest = word;
		}
	}
	return nearest;
}

/* FNV-1a */
uint64_t str_hash(const char *text)
{
	uint64_t hash = UINT64_C(14695981039346656037);

	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * UINT64_C(1099511628211);
	return hash;
}

char *path_join(const char *dir, const char *name)
{
	char *path = mem_alloc(strlen(dir) + strlen(name) + 2);

	stpcpy(stpcpy(stpcpy(path, dir), "/"), name);
	return path;
}

const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *path_dir(const char *path)
{
	const char *slash = strrchr(path, '/');

	if (!slash)
		return str_copy(".");
	return str_slice(path, slash == path ? 1 : (size_t)(slash - path));
}

bool path_is_plain(const char *path)
{
	const char *framed = str_fmt("%s%s/", path[0] == '/' ? "" : "/", path);

	return !strstr(framed, "//") && !strstr(framed, "/./") && !strstr(framed, "/../");
}

void buf_add_bytes(struct buf *buf, const char *bytes, size_t length)
{
	if (buf->length + length >= buf->capacity)
		buf->text = mem_reserve(buf->text, buf->length, &buf->capacity, (buf->length + length) * 2 + 16, 1);
	memcpy(buf->text + buf->length, bytes, length);
	buf->length += length;
	buf->text[buf->length] = '\0';
}

void buf_add(struct buf *buf, const char *text)
{
	buf_add_bytes(buf, text, strlen(text));
}

void buf_fmt(struct buf *buf, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	buf_add(buf, str_vfmt(format, arguments));
	va_end(arguments);
}

char *buf_text(struct buf *buf)
{
	buf_add(buf, "");
	return buf->text;
}
