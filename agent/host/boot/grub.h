/* Giving GRUB arguments: the scripts that its generator, grub-mkconfig, reads; and running that generator. */
#pragma once

#include "host/host.h"

/* The characters that have no special meaning in GRUB's script language. */
#define GRUB_PLAIN LETTERS DIGITS "_-+=.,:/@%^"
#define GRUB_DEFAULTS "/etc/default/grub"
#define GRUB_DROPIN_DIR GRUB_DEFAULTS ".d"
#define GRUB_DROPIN GRUB_DROPIN_DIR "/zz-hosttune.cfg"
/* Takes the place of GRUB_DROPIN where the generator reads no drop-ins. A marked block in GRUB_DEFAULTS sources it. */
#define GRUB_SOURCED GRUB_DEFAULTS ".hosttune"
/* The part of GRUB's generator that makes the entries for a try. It sorts just before 10_linux. */
#define GRUB_TRY_SCRIPT "/etc/grub.d/10_hosttune"
/* While this is set in grubenv, GRUB offers the entries for a try. */
#define GRUB_TRY_VARIABLE "hosttune_try"
/* The generator probes every disk and kernel, which takes far longer than anything else that hosttune waits for. */
#define GRUB_TIMEOUT_FACTOR 6

/* An edit is what hosttune's script does to the command line. Its words are spelt as they stand in grub.cfg. */
struct grub_edit {
	const char *added;
	struct strv dropped;         /* from GRUB_CMDLINE_LINUX_DEFAULT, which only usual entries get */
	struct strv dropped_for_all; /* from GRUB_CMDLINE_LINUX, which recovery entries get too */
};

/* The arguments as words of grub.cfg. They must hold no quote or backslash, which GRUB would pass on escaped. */
const char *grub_words(const char *arguments);
/*
 * Returns shell commands that make the lasting edit. If `tried` is not NULL, they make that edit instead when
 * GRUB_TRY_SCRIPT reads them. Every word is quoted, so the shell runs none of them.
 */
const char *grub_script(const struct grub_edit *lasting, const struct grub_edit *tried);
/* Returns the commands of GRUB_TRY_SCRIPT. `script` is GRUB_DROPIN or GRUB_SOURCED, whichever is in use. */
const char *grub_try_script(const char *script);
/* Returns the text of GRUB_DEFAULTS with hosttune's marked block at its end, or with the block removed. */
const char *grub_defaults_with_block(const char *text, bool has_block);

bool grub_reads_dropins(struct host *host);
/* Returns the path of grub.cfg on this distribution. */
const char *grub_usual_config(struct host *host);
/* Returns the command with which an operator would generate that grub.cfg. */
const char *grub_command(struct host *host, const char *config);
/* Has the generator make a new text for that grub.cfg, without changing the file. Returns why it failed, or NULL. */
const char *grub_generate(struct host *host, const char *config, const char **ret_text);
/* Removes the temporary files that an interrupted grub_generate() has left. */
void grub_tidy(struct host *host, const char *config);
