#include "util/number.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "util/str.h"

static const char units[] = "KMGTPE";

static bool parse_digits(const char *text, int base, uint64_t *ret)
{
	uint64_t number;

	if (!str_only(text, base == 16 ? HEX_DIGITS : DIGITS))
		return false;
	errno = 0;
	number = strtoull(text, NULL, base);
	if (errno)
		return false;
	*ret = number;
	return true;
}

static bool has_hex_prefix(const char *text)
{
	return strncasecmp(text, "0x", 2) == 0;
}

bool number_parse(const char *text, uint64_t *ret)
{
	return has_hex_prefix(text) ? parse_digits(text + 2, 16, ret) : parse_digits(text, 10, ret);
}

bool number_parse_hex(const char *text, uint64_t *ret)
{
	return parse_digits(has_hex_prefix(text) ? text + 2 : text, 16, ret);
}

uint64_t number_or(const char *text, uint64_t fallback)
{
	uint64_t number;

	return text && number_parse(text, &number) ? number : fallback;
}

uint64_t number_field(const char *text, const char *key)
{
	VEC_EACH(line, str_lines(text))
		if (str_after(str_after(line, key), " "))
			return number_or(line + strlen(key) + 1, 0);
	return 0;
}

const char *number_format(uint64_t number)
{
	return str_fmt("%" PRIu64, number);
}

static bool parse_signed(const char *text, int *ret_sign, uint64_t *ret_magnitude)
{
	if (!number_parse(text + (*text == '-' || *text == '+'), ret_magnitude))
		return false;
	*ret_sign = *ret_magnitude == 0 ? 0 : *text == '-' ? -1 : 1;
	return true;
}

bool number_compare(const char *a, const char *b, int *ret)
{
	uint64_t a_magnitude, b_magnitude;
	int a_sign, b_sign;

	if (!parse_signed(a, &a_sign, &a_magnitude) || !parse_signed(b, &b_sign, &b_magnitude))
		return false;
	*ret = a_sign != b_sign ? COMPARE(a_sign, b_sign) : a_sign * COMPARE(a_magnitude, b_magnitude);
	return true;
}

static bool parse_unit(const char *text, uint64_t *ret_bytes)
{
	const char *unit = *text ? strchr(units, toupper((unsigned char)*text)) : NULL;

	if (!unit) {
		*ret_bytes = 1;
		return str_in_any_case(text, WORDS("", "B"));
	}
	*ret_bytes = UINT64_C(1) << (10 * (unit - units + 1));
	return str_in_any_case(text + 1, WORDS("", "B", "i", "iB"));
}

bool size_parse(const char *text, uint64_t *ret_bytes, bool *ret_bare)
{
	size_t length = has_hex_prefix(text) ? 2 + strspn(text + 2, HEX_DIGITS) : strspn(text, DIGITS);
	uint64_t whole, unit, bytes, fraction = 0, scale = 1;

	if (!number_parse(str_slice(text, length), &whole))
		return false;
	text += length;
	if (*text == '.')
		for (text++; isdigit((unsigned char)*text) && scale < 1000; text++, scale *= 10)
			fraction = fraction * 10 + (uint64_t)(*text - '0');
	text += strspn(text, " ");

	if (!parse_unit(text, &unit) || __builtin_mul_overflow(whole, unit, &bytes) ||
	    __builtin_mul_overflow(fraction, unit, &fraction) || fraction % scale ||
	    __builtin_add_overflow(bytes, fraction / scale, &bytes))
		return false;
	*ret_bytes = bytes;
	if (ret_bare)
		*ret_bare = !*text;
	return true;
}

const char *size_format(uint64_t bytes)
{
	int steps = 0;

	if (bytes == 0)
		return "0";
	for (; bytes % 1024 == 0 && steps < 4; steps++)
		bytes /= 1024;
	return str_fmt("%" PRIu64 "%c", bytes, steps ? units[steps - 1] : 'B');
}

const char *size_round(uint64_t bytes)
{
	double size = (double)bytes;
	int steps = 0;

	for (; size >= 999.5 && steps < 4; steps++)
		size /= 1024;
	return str_fmt("%.*g%c", size < 10 ? 2 : 3, size, steps ? units[steps - 1] : 'B');
}

bool is_unlimited_word(const char *text)
{
	return str_in_any_case(text, WORDS("unlimited", "infinity", "-1"));
}

bool boolean_parse(const char *text, bool *ret)
{
	*ret = str_in_any_case(text, WORDS("true", "yes", "on", "1", "enabled", "enable"));
	return *ret || str_in_any_case(text, WORDS("false", "no", "off", "0", "disabled", "disable"));
}

bool boolean_or(const char *text, bool fallback)
{
	bool on;

	return text && boolean_parse(text, &on) ? on : fallback;
}
