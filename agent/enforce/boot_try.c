#include <inttypes.h>

#include "enforce/boot_try.h"
#include "host/fs/fs.h"
#include "host/system/caller.h"
#include "image/image.h"
#include "resources/boot/boot.h"
#include "resources/boot/try_words.h"
#include "settings/setting.h"
#include "state/history.h"
#include "state/lock.h"
#include "state/reboot_request.h"
#include "util/clock.h"
#include "util/credential.h"
#include "util/interrupt.h"

#define PATIENCE_MS (10 * 60 * 1000)
#define LOOK_EVERY_MS 2000

/*
 * Returns a digest of the boot section, whatever the order of its entries. The digest outlives the profile, so
 * passwords are masked first.
 */
static const char *section_digest(const struct profile *profile)
{
	uint64_t sum = 0;

	VEC_EACH(entry, profile->entries)
		if (entry->enforce && setting_is_under(entry->setting, BOOT_SECTION))
			sum += str_hash(
				credential_mask(str_fmt("%s=%s", entry->setting, entry->constraint.one_of.at[0])));
	return str_fmt("%016" PRIx64, sum);
}

void boot_try_set_terms(struct host *host, const struct profile *profile, const struct request *request, bool is_direct)
{
	host->boot_terms = NEW_FROM(
		struct boot_terms, profile->is_configured || profile->generation ? "" : profile->name,
		section_digest(profile), is_direct, .retries = request->retry, .is_lenient = request->may_lose_devices);
}

static const struct try_failure *last_failure(const struct ledger *ledger)
{
	return ledger->last_try_failed && ledger->failures.n > 0 ? &ledger->failures.at[ledger->failures.n - 1] : NULL;
}

/* Calls try_settle(), and adds its verdict to the history. */
static const char *settle_and_record(struct host *host, unsigned patience_ms, bool is_unit)
{
	const struct ledger *before = boot_ledger(host);
	const char *problem = try_settle(host, patience_ms);
	const struct try_failure *failure = last_failure(boot_ledger(host));
	struct history_run run = { clock_date(), host_boot_id(host), "apply",
				   .exit_code = failure ? EXIT_DRIFT : EXIT_OK };

	if (boot_ledger(host)->try || !(before->try || (before->is_behind && failure)))
		return problem;
	run.by = caller_name(is_unit);
	VEC_PUSH(run.changes, { BOOT_TRY, try_changes_in_words(failure ? failure->changes : before->try->changes),
				"waiting", failure ? "failed" : "lasting" });
	history_append(host, &run, false, false); /* if the disk cannot be written, the entry waits in /run */
	return problem;
}

void boot_try_prepare(struct host *host, const struct profile *profile, const struct request *request,
		      struct outcome *outcome)
{
	bool had_try = boot_ledger(host)->try;
	const char *problem;

	boot_try_set_terms(host, profile, request, false);
	if (request->retry)
		reboot_request_forget(host); /* otherwise a reboot for the same items would be refused */
	/* The engine reports a ledger that cannot be read, if the profile needs the ledger. */
	if (host_take_fault(host) || !host_has(host, HAS_PROGRAMS))
		return;
	problem = settle_and_record(host, PATIENCE_MS, request->purpose != PURPOSE_COMMAND);
	outcome->changed |= had_try != (boot_ledger(host)->try != NULL);
	if (problem)
		outcome_warn(outcome, "cannot go on with trying the new boot section: %s", problem);
	host_take_fault(host);
}

static bool has_unfinished_change(struct host *host)
{
	const struct ledger *ledger = boot_ledger(host);
	bool has = ledger->try || ledger->is_behind || !wishes_agree(ledger->wishes, ledger->wanted) ||
		   fs_link(host, CONFIRM_LINK);

	return !host_take_fault(host) && has;
}

/*
 * Cancels the try after a revert. The engine may have had nothing to write, as when an enabled host keeps the
 * arguments, or when the try only removes some.
 */
static void cancel(struct host *host, const struct boot_try *try, bool is_dry_run, struct outcome *outcome)
{
	struct wishes lasting = boot_ledger(host)->wishes;
	const char *problem = !is_dry_run && has_unfinished_change(host) ? boot_commit_again(host) : NULL;
	bool has_written = !wishes_agree(lasting, boot_ledger(host)->wishes);
	struct item *item;

	if (!try && !problem && !has_written)
		return;
	item = boot_item(outcome, BOOT_TRY, try ? try_changes_in_words(try->changes) : "", "cancelled");
	item->found = try ? "waiting" : "failed";
	item->message = problem;
	item->status = is_dry_run ? STATUS_DRIFT : problem ? STATUS_FAILED : STATUS_CHANGED;
	outcome->changed |= !problem;
	if (item->status == STATUS_CHANGED)
		VEC_PUSH(outcome->changes, { item->setting, item->target, item->found, item->want });
	if (has_written) {
		item->status = STATUS_PENDING;
		item->action = str_or(boot_generator_action(host), "reboot");
	}
}

int boot_try_revert(struct host *host, const struct request *request, struct outcome *outcome, struct error *error)
{
	bool cancels = !request->last && (request->only.n == 0 || strv_contains(request->only, BOOT_SECTION));
	const struct boot_try *try = boot_ledger(host)->try;

	host_take_fault(host); /* the engine will meet the same fault, and report it */
	host->boot_terms = NEW_FROM(struct boot_terms, .is_direct = true, .cancels = cancels);
	if (engine_revert(host, request, outcome, error) < 0)
		return -1;
	if (cancels)
		cancel(host, try, request->dry_run, outcome);
	host_take_fault(host);
	return 0;
}

/*
 * Returns whether there is nothing more to wait for. Otherwise *ret_has_loss says whether the ledger's list of missing
 * devices is out of date.
 */
static bool has_verdict(struct host *host, unsigned patience_ms, bool *ret_has_loss)
{
	const struct boot_try *try = boot_ledger(host)->try;
	struct try_progress progress;

	if (!try_is_open(try) || !try_is_running(host, try))
		return true;
	progress = try_progress(host, try);
	*ret_has_loss = progress.has_come_up && progress.missing.n != try->missing.n;
	return progress.has_come_up && (progress.missing.n == 0 || progress.up_ms >= patience_ms);
}

static int settle(struct host *host, unsigned patience_ms, bool is_last, struct error *error)
{
	const char *problem;

	if (lock_take(host, error) < 0)
		return -1;
	problem = settle_and_record(host, patience_ms, true);
	/* Clean up after a try that has ended, or finish one that an earlier boot could not make lasting. */
	if (!problem && is_last && !try_is_open(boot_ledger(host)->try) && fs_link(host, CONFIRM_LINK))
		problem = boot_commit_again(host);
	lock_release(host);
	return problem ? error_set(error, EXIT_DRIFT, "the boot section was not made lasting: %s", problem) : 0;
}

int boot_try_confirm(struct host *host, unsigned wait_ms, struct buf *out, struct error *error)
{
	unsigned patience_ms = wait_ms ? wait_ms : PATIENCE_MS;
	bool was_running = try_is_running(host, boot_ledger(host)->try);
	bool has_news = boot_ledger(host)->is_behind;
	struct host_mark mark = host_mark(host);

	if (!host_has(host, HAS_PROGRAMS))
		return error_set(error, EXIT_USAGE, "--confirm-boot is for a running host");
	interrupt_catch();
	/* Missing devices are saved at once, so that a power cycle does not lose the reason for the failure. */
	for (bool has_loss = false; !has_verdict(host, patience_ms, &has_loss) && !interrupted();) {
		if (has_loss && settle(host, patience_ms, false, error) < 0)
			return -1;
		host_release(host, mark);
		clock_sleep_ms(LOOK_EVERY_MS);
	}
	if (interrupted())
		return EXIT_OK;
	if (settle(host, patience_ms, true, error) < 0)
		return -1;
	if ((was_running || has_news) && last_failure(boot_ledger(host)))
		return error_set(error, EXIT_DRIFT, "%s", try_failure_in_words(last_failure(boot_ledger(host))));
	if (boot_ledger(host)->try)
		buf_fmt(out, "The boot section waits: %s.\n", try_outlook(host));
	else if (was_running)
		buf_add(out, "This boot has come up with the new boot section, which is now lasting.\n");
	return EXIT_OK;
}

static const char *outlook(struct host *host, const struct boot_try *try)
{
	const char *words = try_outlook(host);

	/* Often only root may read the loader's files. */
	return str_fmt("%s: %s", try_changes_in_words(try->changes),
		       host_take_fault(host) ? "the next boot will try it" : words);
}

struct boot_try_status boot_try_status(struct host *host)
{
	const char *earlier_fault = host_swap_fault(host, NULL);
	const struct ledger *ledger = boot_ledger(host);
	struct boot_try_status status = { 0 };

	if (host_take_fault(host))
		ledger = NEW(struct ledger);
	if (ledger->try && ledger->try->stage == TRY_STUCK)
		status = (struct boot_try_status){
			"failed", "a boot has come up with it, but it could not be made lasting; run `hosttune apply`"
		};
	else if (ledger->try)
		status = (struct boot_try_status){ try_is_running(host, ledger->try) ? "running" : "pending",
						   outlook(host, ledger->try) };
	else if (last_failure(ledger))
		status = (struct boot_try_status){ "failed", try_failure_in_words(last_failure(ledger)) };
	host_swap_fault(host, earlier_fault);
	return status;
}
