#include "util/credential.h"

#define NAME_CHARACTERS LETTERS DIGITS "_.-"

bool credential_is(const char *name, const char *value)
{
	/* A switch is no secret, whatever its name: arm-smmu.disable_bypass=0. */
	if (!*value || str_in_any_case(value, WORDS("0", "1", "y", "n", "on", "off")))
		return false;
	if (str_matches(name, WORDS("*passw*", "*pass", "*pw", "*pwd*", "*psk*", "*auth*", "*secret*", "*token*",
				    "*key*", "*cred*", "*passphrase*", "*[._]pin", "*config.data", "*setenv", "ds")))
		return true;
	/* In memmap=4G@16G and its like, what follows the "@" is an address in memory or on a bus. */
	return strstr(value, "://") ||
	       (strchr(value, '@') && !str_in(name, WORDS("pci", "memmap", "crashkernel", "cma", "efi_fake_mem",
							  "config_acs", "resource_alignment")));
}

/*
 * A value ends at a blank outside double quotes, or at the quote that closes the quotation around it (open_quote). A
 * quote in the middle of a word closes nothing: it is part of the secret.
 */
static const char *end_of_value(const char *value, char open_quote)
{
	bool quoted = false;

	if (*value == '\'' && value[1 + strcspn(value + 1, "'\n")] == '\'')
		value = strchr(value + 1, '\'') + 1;
	for (; *value && *value != '\n' && (quoted || !strchr(BLANKS, *value)); value++) {
		if (*value == '\\' && value[1] == '"')
			value++;
		else if (*value == open_quote && !quoted && strchr(BLANKS, value[strspn(value + 1, ",;:.)]") + 1]))
			break;
		quoted ^= *value == '"';
	}
	return value;
}

/* Returns the end of the value that follows "name=", or NULL if the value is not a secret. */
static const char *end_of_secret(const char *name, const char *value, char open_quote, bool opens_quotation)
{
	const char *end = end_of_value(value, open_quote);
	/* In VARIABLE="a b=c", judge only the text before the next "=". The caller comes to b=c by itself. */
	const char *judged = *value == '"' || *value == '\'' ? str_until(value + 1, "=\"'\n") :
							       str_slice(value, (size_t)(end - value));

	if (!credential_is(name, judged))
		return NULL;
	/* The kernel also accepts "name=two words". So mask up to the closing quote, unless another "=" comes first. */
	if (opens_quotation && *end != '"' && end[strcspn(end, "=\"\n")] == '"')
		return strchr(end, '"');
	return end;
}

const char *credential_mask(const char *text)
{
	struct buf out = { 0 };
	char open_quote = 0;

	if (!text || (!strchr(text, '=') && !strstr(text, "cc:")))
		return text;
	for (const char *at = text; *at;) {
		size_t length = strspn(at, NAME_CHARACTERS);
		const char *end = NULL;

		if (str_after(at, "cc:") && (at == text || strchr(BLANKS "\"'", at[-1]))) {
			end = strstr(at, "end_cc");
			at = end ? end + strlen("end_cc") : at + strcspn(at, "\n");
			buf_add(&out, "cc:" CREDENTIAL_MASK " end_cc");
			continue;
		}
		if (length && at[length] == '=')
			end = end_of_secret(str_slice(at, length), at + length + 1, open_quote,
					    open_quote == '"' && at[-1] == '"');
		if (end) {
			buf_fmt(&out, "%.*s=" CREDENTIAL_MASK, (int)length, at);
			at = end;
			continue;
		}
		if (*at == '\n' || *at == open_quote)
			open_quote = 0;
		else if (!open_quote && (*at == '"' || *at == '\''))
			open_quote = *at;
		buf_add_bytes(&out, at, MAX(length, 1));
		at += MAX(length, 1);
	}
	return buf_text(&out);
}
