/* Giving GRUB arguments: a script that its generator reads, and running that generator. */
#pragma once

#include "host/host.h"

/* The characters that mean nothing to its script language. */
#define GRUB_PLAIN LETTERS DIGITS "_-+=.,:/@%^"
#define GRUB_DROPIN_DIR "/etc/default/grub.d"
#define GRUB_DROPIN GRUB_DROPIN_DIR "/zz-hosttune.cfg"

/* Words are as they stand in grub.cfg.  */
struct grub_edit {
	const char *added;
	struct strv dropped;         /* from the usual entries */
	struct strv dropped_for_all; /* from those for recovery too, if they stand in the variable that the two share */
};

/* The arguments as words of grub.cfg. They must hold no quote or backslash, which GRUB would pass on escaped. */
const char *grub_words(const char *arguments);
/* Shell commands that make the edit. No word is ever run or expanded. */
const char *grub_script(const struct grub_edit *edit);
/* What an operator would run. */
const char *grub_command(struct host *host, const char *config);
/* Has the generator make a new text for that grub.cfg, which is left as it is. Returns NULL, or why it failed. */
const char *grub_generate(struct host *host, const char *config, const char **ret_text);
