#include "resources/boot/ledger.h"
#include "host/boot/grub.h"
#include "host/boot/try_line.h"
#include "host/fs/fs.h"
#include "resources/dropin.h"

#define LISTED "#: "

static const char *this_boot(struct host *host)
{
	return host_has(host, HAS_BOOTED) ? host_boot_id(host) : NULL;
}

/*
 * Returns the patch that this boot started with. The ledger is from an earlier boot, so nothing has changed it since.
 */
static const struct patch *running_patch(struct host *host, const struct ledger *ledger)
{
	const char *kernel = str_or(host_kernel(host), "");

	if (ledger->try && streq(try_token_in(fs_try_line(host, "/proc/cmdline")), ledger->try->token))
		return ledger->tried;
	VEC_FOREACH(patch, ledger->patches)
		if (strstr(patch->entry, kernel))
			return patch;
	return ledger->patches.at;
}

/* Rebuilds a missing ledger from the headings of hosttune's own files. */
static struct ledger recovered(struct host *host)
{
	struct ledger ledger = { 0 };
	struct wish wish;

	FOREACH_WORD(path, WORDS(MODPROBE_DROPIN, GRUB_DROPIN, GRUB_SOURCED)) {
		VEC_EACH(line, str_lines(fs_try_line(host, path))) {
			if (!wish_parse(str_after(line, LISTED), &wish))
				continue;
			ledger.loader = streq(path, MODPROBE_DROPIN) ? LOADER_OTHER : LOADER_GRUB;
			if (!wishes_find(ledger.wishes, wish.id))
				VEC_PUSH(ledger.wishes, wish);
		}
	}
	if (ledger.loader == LOADER_GRUB)
		VEC_PUSH(ledger.patches, { "", "", grub_words(wishes_line(ledger.wishes)) });
	ledger.wanted = ledger.wishes;
	return ledger;
}

struct ledger ledger_load(struct host *host)
{
	const char *boot_id = NULL, *problem = NULL;
	struct ledger ledger = { 0 };

	if (host->store->read_ledger(host, &ledger, &boot_id, &problem) == -ENOENT)
		return recovered(host);
	if (problem) {
		host_note_fault(host,
				"%s. Without it, GRUB's drop-in can still be reverted, but BLS entries must be put "
				"right by hand",
				problem);
		return (struct ledger){ 0 };
	}
	if (!streq(boot_id, this_boot(host)))
		ledger.booted_with = ledger.loader == LOADER_BLS ? running_patch(host, &ledger) : NULL;
	return ledger;
}

const char *ledger_save(struct host *host, const struct ledger *ledger)
{
	return host->store->write_ledger(host, ledger, this_boot(host));
}

const char *ledger_heading(struct wishes wishes)
{
	struct buf out = { 0 };

	buf_add(&out, MANAGED_MARK ": change the profile, not this file\n");
	VEC_FOREACH(wish, wishes)
		buf_fmt(&out, LISTED "%s\n", wish_format(wish));
	return buf_text(&out);
}

bool ledger_heading_lists(const char *text, const struct wish *wish)
{
	return text && strstr(text, str_fmt("\n" LISTED "%s\n", wish_format(wish)));
}
