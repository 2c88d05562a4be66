/* Giving GRUB arguments: scripts that its generator reads, and running that generator. */
#pragma once

#include "host/host.h"

/* The characters that mean nothing to its script language. */
#define GRUB_PLAIN LETTERS DIGITS "_-+=.,:/@%^"
#define GRUB_DEFAULTS "/etc/default/grub"
#define GRUB_DROPIN_DIR GRUB_DEFAULTS ".d"
#define GRUB_DROPIN GRUB_DROPIN_DIR "/zz-hosttune.cfg"
/* The same script, for a generator that reads no drop-ins. A marked block in GRUB_DEFAULTS leads to it. */
#define GRUB_SOURCED GRUB_DEFAULTS ".hosttune"
/* The part of GRUB's generator that makes the entries for a try. It sorts just before 10_linux. */
#define GRUB_TRY_SCRIPT "/etc/grub.d/10_hosttune"
/* While this is set in grubenv, GRUB offers the entries for a try. */
#define GRUB_TRY_VARIABLE "hosttune_try"
/* The generator probes every disk and kernel, which takes far longer than anything else that hosttune waits for. */
#define GRUB_TIMEOUT_FACTOR 6

/* Words are as they stand in grub.cfg.  */
struct grub_edit {
	const char *added;
	struct strv dropped;         /* from the usual entries */
	struct strv dropped_for_all; /* from those for recovery too, if they stand in the variable that the two share */
};

/* The arguments as words of grub.cfg. They must hold no quote or backslash, which GRUB would pass on escaped. */
const char *grub_words(const char *arguments);
/* Shell commands that make the one edit or, for GRUB_TRY_SCRIPT, the other if there is one. No word is ever run. */
const char *grub_script(const struct grub_edit *lasting, const struct grub_edit *tried);
/* The commands of GRUB_TRY_SCRIPT, for the script at that path. */
const char *grub_try_script(const char *script);
/* The text of GRUB_DEFAULTS with the block at its end, or without it. */
const char *grub_defaults_with_block(const char *text, bool has_block);

bool grub_reads_dropins(struct host *host);
/* Where the generator's result belongs. */
const char *grub_usual_config(struct host *host);
/* What an operator would run. */
const char *grub_command(struct host *host, const char *config);
/* Has the generator make a new text for that grub.cfg, which is left as it is. Returns NULL, or why it failed. */
const char *grub_generate(struct host *host, const char *config, const char **ret_text);
/* Removes what that has left, if it was cut off. */
void grub_tidy(struct host *host, const char *config);
