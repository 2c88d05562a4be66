/*
 * packaging/completion.bash parses the help: a verb or an option is the first word of a line that is indented by two
 * spaces.
 */
#include <ctype.h>

#include "cli/verbs.h"

static const char *const headings[] = {
	[GROUP_DAILY] = "Every day",
	[GROUP_CHANGING] = "Changing a host",
	[GROUP_FLEETS] = "Fleets",
	[GROUP_MEASURING] = "Measuring",
};

static const char profile_help[] = "PROFILE is a path, or a name from `hosttune list`, such as auto or @current.\n"
				   "Without one, it is " PROFILE_CONFIGURED " and profile.d/*.yaml; or, after\n"
				   "a rollback, the generation that has taken their place.\n";

static const char *list_of_verbs(void)
{
	struct buf out = { 0 };

	buf_add(&out, "Usage: hosttune VERB [OPTION]... [ARGUMENT]\n"
		      "Make a Linux GPU host match a profile, and prove it. Start with doctor.\n");
	FOREACH_VERB(verb) {
		if (verb == verbs || verb->group != verb[-1].group)
			buf_fmt(&out, "\n%s:\n", headings[verb->group]);
		buf_fmt(&out, "  %-10s %s\n", verb->name, verb->help);
	}
	buf_add(&out,
		"\nExit status: 0 all is well, 1 something differs or failed, 2 bad usage or\n"
		"profile, 3 a restart or a reboot is needed, 4 could not tell.\n"
		"`hosttune VERB --help` has a verb's options and an example. The manual starts\nat hosttune(8).\n");
	return buf_text(&out);
}

static const char *format_help(const struct verb *verb)
{
	struct strv names = { 0 };

	for (enum format format = 0; format < N_FORMATS; format++)
		if (verb->formats & 1U << format)
			VEC_PUSH(names, format_name(format));
	return names.n > 1 ? option_help(OPTION_FORMAT, strv_alternatives(names)) : "";
}

const char *verb_help(const struct verb *verb)
{
	struct buf out = { 0 };

	if (!verb)
		return list_of_verbs();
	buf_fmt(&out, "%s\n", str_trim(str_fmt("Usage: hosttune %s [OPTION]... %s", verb->name, verb->arguments)));
	buf_fmt(&out, "%c%s.\n\n", toupper((unsigned char)verb->help[0]), verb->help + 1);
	if (str_after(verb->arguments, "[PROFILE"))
		buf_fmt(&out, "%s\n", profile_help);
	buf_add(&out, "Options:\n");
	for (enum option_id id = 0; id < N_OPTIONS; id++)
		if ((verb->options | COMMON_OPTIONS) & UINT64_C(1) << id)
			buf_add(&out, id == OPTION_FORMAT ? format_help(verb) : option_help(id, NULL));
	buf_fmt(&out, "\nExample: %s\n", verb->example);
	return buf_text(&out);
}
