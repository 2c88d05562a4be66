/* Recognises the messages in which the kernel rejects a boot argument or a module's option. */
#include "host/boot/cmdline.h"

#define ARGUMENTS "Unknown kernel command line parameters \""
#define PARAMETER ": unknown parameter '"
#define REFUSED "Refused the value of "

/* Returns the name of the argument, or of the option of pci=, whose value the message refuses; or NULL. */
static const char *refused_name(const char *text)
{
	const char *parameter = strstr(text, " for parameter `");

	if (parameter && str_matches(text, WORDS("*: `*' invalid for *", "*: `*' too large for *"))) {
		const char *who = str_until(text, ":");

		parameter = str_until(strchr(parameter, '`') + 1, "'");
		return strchr(who, ' ') ? parameter : str_fmt("%s.%s", who, parameter);
	}
	if (str_after(text, "Malformed early option '"))
		return str_until(strchr(text, '\'') + 1, "'");
	if (str_after(text, "PCI: Unknown option `"))
		return str_fmt("pci=%s", str_until(strchr(text, '`') + 1, "='"));
	return str_after(text, "Unsupported mitigations=") ? "mitigations" : str_after(text, REFUSED);
}

static const char *unknown_arguments_gist(const char *list)
{
	struct strv words = str_split(str_until(list, "\""), " "), names = { 0 };

	VEC_EACH(word, words)
		if (word[0] != '=')
			VEC_PUSH(names, str_replace_char(str_until(word, "="), '-', '_'));
	return str_fmt(ARGUMENTS "%s\"", strv_join(names, " "));
}

const char *complaint_gist(const char *text)
{
	/* The second wording is that of Linux 5.14 and 5.15. */
	const char *list = str_or(str_after(text, ARGUMENTS), str_after(text, "Unknown command line parameters: "));

	/* Test for the list first: it quotes the command line, which may look like any other message. */
	if (list)
		return unknown_arguments_gist(list);
	if (refused_name(text))
		return str_fmt(REFUSED "%s", str_replace_char(refused_name(text), '-', '_'));
	if (strstr(text, PARAMETER) && str_ends_with(text, "' ignored"))
		return str_replace_char(text, '-', '_');
	return NULL;
}

enum complaint complaint_about(const char *gist, const char *argument)
{
	const char *name = str_until(argument, "="), *parameter = strchr(name, '.');

	VEC_EACH(option, cmdline_options(argument, "pci"))
		if (streq(str_after(gist, REFUSED "pci="), str_replace_char(str_until(option, "="), '-', '_')))
			return COMPLAINT_OF_VALUE;
	if (streq(str_after(gist, REFUSED), name))
		return COMPLAINT_OF_VALUE;
	if (parameter ? streq(gist, str_fmt("%s" PARAMETER "%s' ignored", str_until(name, "."), parameter + 1)) :
			strv_contains(str_split(str_after(gist, ARGUMENTS), " \""), name))
		return COMPLAINT_OF_NAME;
	return COMPLAINT_NONE;
}
