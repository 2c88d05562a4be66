#include "resources/boot/confirm.h"
#include "host/boot/cmdline.h"
#include "host/boot/next_entry.h"
#include "host/boot/try_line.h"
#include "host/boot/vital_devices.h"
#include "host/fs/fs.h"
#include "host/system/systemd.h"
#include "resources/boot/boot.h"

#define PANIC_PATH "/proc/sys/kernel/panic"

/* Whether the next boot starts the try, or will once another's entry has had its turn. */
static bool is_armed(struct host *host, const struct ledger *ledger)
{
	const struct loader *loader = boot_loader(host);
	const struct boot_entry *usual = loader->kind == LOADER_BLS ? boot_entry_default(host, loader->entries) : NULL;
	const struct boot_entry *entry = try_entry(ledger->try, loader);

	/* If this boot has passed the try over, the confirming unit is about to arm it again. */
	if (ledger->is_behind)
		return true;
	if (!entry || !try_is_whole(ledger, entry->cmdline) ||
	    (usual && !streq(entry->path, boot_entry_try_path(usual))))
		return false;
	return next_entry_is_ours(host, loader) || (usual && next_entry_of_others(host, loader));
}

bool try_is_under_way(struct host *host)
{
	const struct ledger *ledger = boot_ledger(host);
	struct boot_view *view = boot_view(host);

	if (!ledger->try || ledger->try->stage == TRY_STUCK || boot_is_drafted(host))
		return false;
	if (!view->try_is_under_way)
		view->try_is_under_way = NEW_FROM(bool, try_is_running(host, ledger->try) ||
								(try_is_open(ledger->try) && is_armed(host, ledger)));
	return *view->try_is_under_way;
}

struct try_progress try_progress(struct host *host, const struct boot_try *try)
{
	struct try_progress progress = { 0 };
	struct strv present;

	progress.has_come_up =
		host_has(host, HAS_PROGRAMS) && systemd_active_for(host, "multi-user.target", &progress.up_ms);
	if (!progress.has_come_up || try->is_lenient || try_is_on_another_machine(host, try))
		return progress;
	present = vital_devices(host);
	VEC_EACH(device, try->devices)
		if (!strv_contains(present, device))
			VEC_PUSH(progress.missing, device);
	return progress;
}

/* Undoes the try's panic= argument. This boot may go on for months, and should treat a panic as later boots will. */
static void take_back_panic(struct host *host, const struct boot_try *try)
{
	const char *running = str_or(fs_try_line(host, "/proc/cmdline"), "");
	struct strv own = cmdline_options(try_additions_removed(running), "panic");

	if (try->panic && cmdline_options(running, "panic").n > own.n &&
	    !cmdline_mentions(running, "sysctl.kernel.panic", NULL) &&
	    streq(fs_try_line(host, PANIC_PATH), TRY_PANIC_SECONDS))
		fs_write(host, PANIC_PATH, own.n > 0 ? own.at[own.n - 1] : try->panic);
}

/*
 * Adds to a waiting try the devices that have come up since it was begun, as happens when a boot begins it. Returns
 * whether the try has changed.
 */
static bool keep_waiting(struct host *host, struct boot_try *try)
{
	size_t known = try->devices.n;

	VEC_EACH(device, vital_devices(host))
		strv_add_once(&try->devices, device);
	return try->devices.n > known;
}

static bool judge_boot(struct host *host, struct ledger *ledger, struct boot_try *try, unsigned patience_ms)
{
	struct try_progress progress = try_progress(host, try);
	bool is_news = !streq(strv_join(progress.missing, " "), strv_join(try->missing, " "));

	if (!progress.has_come_up)
		return false;
	try->missing = progress.missing;
	if (progress.missing.n > 0 && progress.up_ms < patience_ms)
		return is_news;
	take_back_panic(host, try);
	if (progress.missing.n > 0)
		try_fail(ledger, TRY_LOST_DEVICES);
	else if (!try_is_whole(ledger, str_or(boot_running_line(host), "")))
		try_fail(ledger, TRY_WAS_EDITED);
	else
		try_pass(ledger);
	ledger->is_behind = true;
	return true;
}

const char *try_settle(struct host *host, unsigned patience_ms)
{
	struct boot_terms terms = boot_terms(host);
	struct ledger ledger = *boot_ledger(host);
	bool is_changed = ledger.is_behind;
	const char *problem;

	if (try_is_open(ledger.try)) {
		struct boot_try *try = mem_copy(ledger.try, sizeof(*try));

		ledger.try = try;
		if (terms.is_lenient && !try->is_lenient && try_has_section(try, terms.section))
			try->is_lenient = is_changed = true;
		is_changed |= try_is_running(host, try) ? judge_boot(host, &ledger, try, patience_ms) :
							  keep_waiting(host, try);
	}
	problem = host_take_fault(host);
	if (!problem && is_changed) {
		problem = ledger_save(host, &ledger);
		host_forget(host);
	}
	if (problem)
		return problem;
	/*
	 * Commit again whatever is unfinished, since a power cut may have interrupted any step. A try that only removes
	 * arguments is also retried here, since it has no item whose write would do so.
	 */
	if (ledger.is_behind || (ledger.try && ledger.try->stage == TRY_PASSED) ||
	    (!ledger.try && ledger.last_try_failed && fs_link(host, CONFIRM_LINK)) ||
	    (!ledger.try && terms.retries && try_failure_of(&ledger, terms.section) &&
	     !wishes_agree(ledger.wishes, ledger.wanted)))
		return boot_commit_again(host);
	return NULL;
}
