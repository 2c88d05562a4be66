/* Gives the verdict on a wish. It holds if the next boot would have it, and this boot has it in effect. */
#include "host/boot/grub.h"
#include "host/fs/fs.h"
#include "host/system/modules.h"
#include "resources/boot/boot.h"
#include "resources/boot/risks.h"
#include "resources/boot/try_words.h"

struct inquiry {
	struct host *host;
	const struct wish *wish;
	const struct wish *written; /* the same wish in the ledger or the draft, or NULL */
	const char *running;        /* the running kernel's command line; NULL in an image */
	struct finding *finding;
};

static void ask_for_write(const struct inquiry *inquiry, const char *message)
{
	inquiry->finding->verdict = VERDICT_DIFFERS;
	inquiry->finding->message = message;
	VEC_PUSH(inquiry->finding->fixes, wish_format(inquiry->wish));
}

/* Either the cause or the fix may be NULL. */
static void set_beyond_apply(const struct inquiry *inquiry, const char *cause, const char *fix)
{
	const char *problem = wish_forbids(inquiry->wish) ? "is still in effect" : "is not in effect";

	inquiry->finding->verdict = VERDICT_DIFFERS;
	inquiry->finding->is_beyond_apply = true;
	inquiry->finding->message = str_also(cause, fix);
	*inquiry->finding = finding_diagnosed(
		*inquiry->finding,
		MEND(EDIT, cause ? str_fmt("%s: %s", problem, cause) : problem,
		     str_or(fix, "remove that cause and reboot, or take the argument out of the profile"),
		     str_fmt("the boot argument %s", inquiry->wish->text)));
}

/* The failure's words say what to do, and a reboot alone would not try the argument again. */
static void set_failed_try(const struct inquiry *inquiry, const struct try_failure *failure)
{
	set_beyond_apply(inquiry, try_failure_in_words(failure),
			 "change the boot section, or apply it with --retry; then reboot");
	inquiry->finding->message = try_failure_in_words(failure);
}

static void set_pending(const struct inquiry *inquiry, const char *action)
{
	inquiry->finding->verdict = VERDICT_PENDING;
	inquiry->finding->action = action;
}

static bool is_written_in_this_boot(const struct inquiry *inquiry)
{
	return inquiry->written && inquiry->written->boot_id &&
	       streq(inquiry->written->boot_id, host_boot_id(inquiry->host));
}

/* Whether an earlier boot also wrote the wish and asked for a reboot, and that reboot has not helped. */
static bool has_had_its_reboot(const struct inquiry *inquiry)
{
	return is_written_in_this_boot(inquiry) && inquiry->written->boots > 1;
}

/* Whether hosttune's file at that path has the wish, or will once the draft is committed. */
static bool is_listed_in(const struct inquiry *inquiry, const char *path)
{
	return inquiry->written &&
	       (boot_is_drafted(inquiry->host) || ledger_heading_lists(fs_text(inquiry->host, path), inquiry->written));
}

static void judge_effect(const struct inquiry *inquiry)
{
	struct boot_effect effect = boot_effect(inquiry->host, inquiry->wish);

	inquiry->finding->message = effect.note;
	inquiry->finding->warning = effect.warning;
	if (effect.problem)
		set_beyond_apply(inquiry, effect.problem, NULL);
}

static void judge_modprobe_file(const struct inquiry *inquiry, const struct loader *loader)
{
	struct boot_effect effect;
	bool is_too_late; /* the module was loaded before it had the option */

	if (!is_listed_in(inquiry, MODPROBE_DROPIN)) {
		ask_for_write(inquiry,
			      str_fmt("hosttune cannot write %s, so it goes to " MODPROBE_DROPIN
				      "; an initramfs that is built later may keep a copy, which revert does not reach",
				      loader->name));
		inquiry->finding->warning = boot_risk(inquiry->host, inquiry->wish);
		return;
	}
	inquiry->finding->found = inquiry->wish->text;
	if (!inquiry->running)
		return;
	effect = boot_effect(inquiry->host, inquiry->wish);
	is_too_late = (effect.problem || effect.is_hidden) && is_written_in_this_boot(inquiry);
	if ((effect.problem || is_too_late) && loader->is_in_ram)
		set_beyond_apply(inquiry, str_also(effect.problem, "the root is in RAM, so no reboot would help"),
				 "put " MODPROBE_DROPIN " into its image");
	else if (is_too_late && has_had_its_reboot(inquiry))
		set_beyond_apply(inquiry, str_fmt("it has had to be written in %u boots", inquiry->written->boots),
				 "find what removes " MODPROBE_DROPIN ", and then reboot");
	else if (is_too_late)
		set_pending(inquiry, "reboot");
	else if (effect.problem)
		set_beyond_apply(inquiry, effect.problem, "if the initramfs loads the module, build that again");
	else
		judge_effect(inquiry);
}

/* The first entry on disk that lacks the wish, or NULL. */
static const struct boot_entry *entry_lacking(const struct inquiry *inquiry, const struct loader *loader)
{
	VEC_FOREACH(entry, loader->entries)
		if (!wish_holds(inquiry->wish, entry->cmdline, &inquiry->finding->found))
			return entry;
	return NULL;
}

/* Returns the entry or file that would lack the wish at the next boot, or NULL. */
static const char *place_lacking(const struct inquiry *inquiry, const struct loader *loader)
{
	const struct boot_entry *entry = entry_lacking(inquiry, loader);
	struct host *host = inquiry->host;
	const struct ledger *ledger = boot_ledger(host);

	if (boot_is_drafted(host) && inquiry->written && map_get(&host->boot_draft->written, inquiry->wish->id))
		return NULL;
	/* The wish may hold on disk only thanks to another wish that is being removed. */
	if (boot_is_drafted(host) || ledger->try || ledger->wanted.n != ledger->wishes.n)
		VEC_FOREACH(line, boot_present_plan(host)->lines)
			if (!wish_holds(inquiry->wish, line->cmdline, NULL))
				return line->entry->place;
	if (try_is_under_way(host) || (boot_is_drafted(host) && ledger->try && inquiry->written))
		return NULL;
	if (entry || loader->entries.n == 0)
		return entry ? entry->place : loader->config;
	return loader->kind == LOADER_GRUB && inquiry->written && !is_listed_in(inquiry, loader->script) ?
		       loader->script :
		       NULL;
}

static bool awaits_generator(const struct inquiry *inquiry, const struct loader *loader)
{
	if (!inquiry->written || !boot_generator_action(inquiry->host) ||
	    (loader->entries.n > 0 && !entry_lacking(inquiry, loader)))
		return false;
	return boot_is_drafted(inquiry->host) || boot_present_plan(inquiry->host)->files.n == 0;
}

/* Whether an entry has changed since the boot. For arguments that somebody else has added, that is the only clue. */
static bool entries_are_new(struct host *host, const struct loader *loader)
{
	long long booted = host_boot_time(host);
	struct stat info;

	VEC_FOREACH(entry, loader->entries)
		if (fs_stat(host, entry->path, &info) == 0 && info.st_mtime > booted)
			return true;
	return booted == 0;
}

/* Whether the wish is not yet a lasting one, in the loader's usual entries. */
static bool is_new(const struct inquiry *inquiry)
{
	return !wishes_have(boot_ledger(inquiry->host)->wishes, inquiry->wish);
}

/* Judges this boot, for a wish that the next boot has. */
static void judge_running(const struct inquiry *inquiry, const struct loader *loader)
{
	bool awaits_boot =
		inquiry->written && is_new(inquiry) && !try_is_running(inquiry->host, boot_ledger(inquiry->host)->try);

	if (wish_holds(inquiry->wish, inquiry->running, &inquiry->finding->found))
		judge_effect(inquiry);
	else if (has_had_its_reboot(inquiry))
		set_beyond_apply(inquiry, str_fmt("it has had to be written in %u boots", inquiry->written->boots),
				 "find what rewrites the entries, and then reboot");
	else if (inquiry->written ? awaits_boot || is_written_in_this_boot(inquiry) :
				    entries_are_new(inquiry->host, loader))
		set_pending(inquiry, "reboot");
	else
		set_beyond_apply(inquiry,
				 "the boot loader's entries had it before this boot, so another reboot would not help: "
				 "this kernel was started from another entry or by another loader",
				 NULL);
}

static void judge_other_loader(const struct inquiry *inquiry, const struct loader *loader)
{
	const struct boot_entry *next = loader->is_unified && loader->entries.n > 0 ? loader->entries.at : NULL;
	bool is_next = next && wish_holds(inquiry->wish, next->cmdline, &inquiry->finding->found);
	bool is_running = inquiry->running && wish_holds(inquiry->wish, inquiry->running, &inquiry->finding->found);

	if (is_next || (is_running && !next)) {
		if (inquiry->running)
			judge_running(&(struct inquiry){ inquiry->host, inquiry->wish, NULL, inquiry->running,
							 inquiry->finding },
				      loader);
	} else if (wish_is_for_module(inquiry->wish)) {
		judge_modprobe_file(inquiry, loader);
	} else {
		/* boot_guard() will refuse this write, and with it the rest of the boot section. */
		ask_for_write(inquiry, str_also(is_running ? str_fmt("it holds now, but not at the next boot: see %s",
								     next->place) :
							     NULL,
						boot_cannot_write(loader)));
	}
}

/* Says how a change gets to the next boot, and what the way back is. */
static void explain_change(const struct inquiry *inquiry, const struct loader *loader)
{
	struct finding *finding = inquiry->finding;
	struct host *host = inquiry->host;

	if (finding->verdict == VERDICT_HOLDS && inquiry->written && is_new(inquiry) && try_is_under_way(host)) {
		finding->message = str_also(finding->message, try_outlook(host));
		if (boot_ledger(host)->try->missing.n > 0 || !fs_link(host, CONFIRM_LINK))
			finding->warning = str_or(finding->warning,
						  str_fmt("the boot section is in effect, but %s", try_outlook(host)));
	}
	if (finding->verdict != VERDICT_PENDING && finding->fixes.n == 0)
		return;
	finding->warning = str_or(finding->warning, boot_risk(host, inquiry->wish));
	if (is_new(inquiry))
		finding->message = str_also(finding->message, try_way_there(host, finding->fixes.n > 0));
	if (try_obstacle(host) && loader->entries.n > 0 && boot_entries_with_role(loader->all, ENTRY_RECOVERY).n == 0)
		finding->warning = str_also(finding->warning,
					    "the boot loader has no recovery entry; if the host does not come up, edit "
					    "the line in the loader's menu");
}

static const struct boot_entry *entry_overruling(const struct inquiry *inquiry, const struct loader *loader)
{
	VEC_FOREACH(entry, loader->entries)
		if (wish_is_overruled(inquiry->wish, entry->ending))
			return entry;
	return NULL;
}

static void judge_entries(const struct inquiry *inquiry, const struct loader *loader)
{
	struct host *host = inquiry->host;
	const char *place = place_lacking(inquiry, loader);
	const struct boot_entry *overruling = entry_overruling(inquiry, loader);
	const struct try_failure *failure =
		boot_terms(host).retries ? NULL : try_failure_of(boot_ledger(host), boot_terms(host).section);

	if (overruling) {
		inquiry->finding->found = overruling->ending;
		set_beyond_apply(
			inquiry,
			str_fmt("GRUB's generator ends the line at %s in %s, for its fall-back to an initrd, and the "
				"last use wins",
				overruling->place, overruling->ending),
			"set the sysctl kernel.panic instead");
	} else if (place && failure && !inquiry->written && is_new(inquiry)) {
		/* A wish that has failed together with another profile's arguments may well pass alone. */
		if (failure->sections.n > 1)
			ask_for_write(inquiry, try_failure_in_words(failure));
		else
			set_failed_try(inquiry, failure);
	} else if (awaits_generator(inquiry, loader)) {
		set_pending(inquiry, boot_generator_action(host));
	} else if (place) {
		ask_for_write(inquiry, inquiry->running && wish_holds(inquiry->wish, inquiry->running, NULL) ?
					       str_fmt("it holds now, but not at the next boot: see %s", place) :
					       NULL);
	} else if (inquiry->running) {
		judge_running(inquiry, loader);
	}
	explain_change(inquiry, loader);
	if (loader->kind == LOADER_BLS && inquiry->written && !fs_exists(host, "/usr/lib/" KERNEL_PLUGIN) &&
	    !fs_exists(host, "/etc/" KERNEL_PLUGIN))
		inquiry->finding->warning =
			str_or(inquiry->finding->warning,
			       "/usr/lib/" KERNEL_PLUGIN
			       " is not installed, so a new kernel lacks the boot section until the next apply");
}

static struct inquiry begin_inquiry(struct host *host, const struct wish *wish, struct finding *finding)
{
	const struct wish *written = wishes_find(boot_wishes(host), wish->id);
	const char *running = boot_running_line(host);

	if (host_has(host, HAS_BOOTED) && !running)
		host_note_fault(host, "there is no /proc/cmdline");
	return (struct inquiry){ host, wish, written && streq(written->text, wish->text) ? written : NULL, running,
				 finding };
}

struct finding boot_check(struct host *host, const struct wish *wish)
{
	struct finding finding = { 0 };
	struct inquiry inquiry = begin_inquiry(host, wish, &finding);
	struct loader loader = *boot_loader(host);
	const struct boot_entry *lacking;

	/* Often only root may read the entries, and the running kernel can be judged without them. */
	if (inquiry.running && host_take_fault(host))
		loader.entries.n = 0;
	lacking = entry_lacking(&inquiry, &loader);

	if (inquiry.running && wish_holds(wish, inquiry.running, &finding.found)) {
		finding.warning = boot_effect(host, wish).problem;
		host_take_fault(host); /* the verdict does not depend on the effect */
		if (lacking && !finding.warning)
			finding.warning = str_fmt("%s is in effect, but %s lacks it, so the next boot may too; "
						  "boot.arguments would keep it there",
						  wish->text, lacking->place);
	} else if (lacking || (inquiry.running && loader.entries.n == 0)) {
		if (loader.kind == LOADER_OTHER && inquiry.running)
			set_beyond_apply(&inquiry, str_fmt("this host starts through %s", loader.name), loader.advice);
		else
			set_beyond_apply(&inquiry, NULL,
					 str_fmt("move it to boot.arguments, or put it in %s, in place of any other "
						 "use of it, and reboot",
						 lacking ? lacking->place : "the boot loader's entry"));
	} else if (inquiry.running) {
		judge_running(&inquiry, &loader);
	} else if (loader.entries.n == 0) {
		return finding_unknown("the image has no GRUB or BLS entries; is its /boot mounted?");
	}
	return finding;
}

void boot_judge(struct host *host, const struct claim *claim, struct finding *finding)
{
	struct inquiry inquiry = begin_inquiry(host, claim->data, finding);
	const struct loader *loader = boot_loader(host);

	finding->found = NULL;
	if (loader->kind == LOADER_OTHER)
		judge_other_loader(&inquiry, loader);
	else
		judge_entries(&inquiry, loader);
	if (wish_forbids(inquiry.wish))
		finding->found = str_or(finding->found, "absent");
	else if (finding->verdict == VERDICT_HOLDS)
		finding->found = claim->want;
	else if (streq(inquiry.wish->setting, BOOT_BLACKLIST))
		finding->found = inquiry.running && module_is_present(host, inquiry.wish->typed) ? "loaded" : "allowed";
}
