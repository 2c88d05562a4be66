#include <iconv.h>

#include "util/utf8.h"

/* The number of bytes in the character at the start of the text, or 0 if it is not valid. */
static size_t decode(const char *text, uint32_t *ret)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t code = bytes[0] & (0x7fU >> length);

	if (bytes[0] < 0x80) {
		*ret = bytes[0];
		return 1;
	}
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3fU);
	}
	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	*ret = code;
	return length;
}

static bool is_printable(uint32_t code)
{
	static const uint32_t hidden[][2] = {
		{ 0, 0x1f },        { 0x7f, 0xa0 },     { 0x200b, 0x200f }, { 0x2028, 0x202f },
		{ 0x2060, 0x2069 }, { 0xfeff, 0xfeff }, { 0xfffe, 0xffff },
	};

	for (size_t i = 0; i < ELEMENTSOF(hidden); i++)
		if (code >= hidden[i][0] && code <= hidden[i][1])
			return false;
	return true;
}

static size_t acceptable_prefix(const char *text, bool printable)
{
	size_t at = 0, length;
	uint32_t code;

	while (text[at] && (length = decode(text + at, &code)) && (!printable || is_printable(code)))
		at += length;
	return at;
}

static const char *escape(const char *text, bool printable)
{
	struct buf out = { 0 };

	for (;;) {
		size_t length = acceptable_prefix(text, printable);

		if (!text[length] && !out.text)
			return text;
		buf_add_bytes(&out, text, length);
		if (!text[length])
			return buf_text(&out);
		buf_fmt(&out, "\\x%02x", (unsigned char)text[length]);
		text += length + 1;
	}
}

const char *utf8_repair(const char *text)
{
	return escape(text, false);
}

const char *utf8_printable(const char *text)
{
	return escape(text, true);
}

bool utf8_is_valid(const char *text)
{
	return !text[acceptable_prefix(text, false)];
}

size_t utf8_length(const char *text)
{
	size_t length = 0;

	for (; *text; text++)
		length += (*text & 0xc0) != 0x80;
	return length;
}

const char *utf8_skip(const char *text, size_t characters)
{
	for (; characters > 0 && *text; characters--)
		do
			text++;
		while ((*text & 0xc0) == 0x80);
	return text;
}

const char *utf8_shorten(const char *text, size_t characters)
{
	if (utf8_length(text) <= characters)
		return text;
	return str_fmt("%.*s...", (int)(utf8_skip(text, characters - 3) - text), text);
}

/* Returns whether all the bytes are valid text without a NUL. *ret is the text up to the first bad character. */
static bool from_utf16(const char *bytes, size_t size, const char **ret)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	size_t room = size * 2;
	char *in = (char *)bytes, *text = mem_alloc(room + 1), *out = text;

	*ret = text;
	if ((intptr_t)converter == -1)
		return false;
	iconv(converter, &in, &size, &out, &room);
	iconv_close(converter);
	return size == 0 && text + strlen(text) == out;
}

const char *utf8_from_file(const char *bytes, size_t size, const char **ret_cause, const char **ret_before)
{
	const char *text;
	size_t valid;

	if (size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0)) {
		if (from_utf16(bytes, size, &text))
			return text;
		*ret_cause = "the file is marked as UTF-16, but is not valid UTF-16 text";
		*ret_before = text;
		return NULL;
	}
	for (; size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0; size -= 3)
		bytes += 3;

	text = str_slice(bytes, size);
	valid = acceptable_prefix(text, false);
	if (valid == size)
		return text;
	*ret_cause = text[valid] ? "this is not UTF-8; save the file as UTF-8" :
				   "a NUL byte: the file is binary, or UTF-16 without a byte order mark";
	*ret_before = str_slice(text, valid);
	return NULL;
}
