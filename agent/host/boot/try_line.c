#include "host/boot/try_line.h"
#include "host/boot/cmdline.h"

/* The kernel takes a name with a dot for a module's parameter, and so does not complain that it is unknown. */
#define MARK "hosttune.try="

static const struct addition {
	const char *argument;
	bool yields; /* left out if the line already gives it a value other than 0 */
} additions[] = {
	{ "panic=" TRY_PANIC_SECONDS, true }, /* initramfs-tools obeys it too, in place of giving a shell */
	{ "rd.timeout=300", true },           /* dracut would wait for the root for ever */
	{ "rd.shell=0" },
	{ "rd.emergency=reboot" },
};

const char *try_additions(const char *cmdline, const char *token)
{
	struct buf out = { 0 };

	buf_fmt(&out, MARK "%s", token);
	for (const struct addition *row = additions; row < additions + ELEMENTSOF(additions); row++) {
		struct strv own = cmdline_options(cmdline, str_until(row->argument, "="));

		if (!row->yields || own.n == 0 || streq(own.at[own.n - 1], "0"))
			buf_fmt(&out, " %s", row->argument);
	}
	return buf_text(&out);
}

const char *try_token_in(const char *cmdline)
{
	const char *mark = cmdline ? strstr(cmdline, " " MARK) : NULL;

	return mark ? str_until(mark + strlen(" " MARK), BLANKS) : NULL;
}

const char *try_additions_removed(const char *cmdline)
{
	const char *mark = cmdline ? strstr(cmdline, " " MARK) : NULL, *rest;

	if (!mark)
		return cmdline;
	rest = mark + 1 + strcspn(mark + 1, BLANKS);
	for (const struct addition *row = additions; row < additions + ELEMENTSOF(additions); row++)
		if (*rest == ' ' && streq(str_until(rest + 1, BLANKS), row->argument))
			rest += 1 + strlen(row->argument);
	return str_fmt("%s%s", str_slice(cmdline, (size_t)(mark - cmdline)), rest);
}
