#include <inttypes.h>

#include "host/boot/next_entry.h"
#include "host/boot/try_line.h"
#include "host/boot/vital_devices.h"
#include "host/fs/fs.h"
#include "resources/boot/try.h"
#include "util/credential.h"

#define MAX_FAILURES 16

struct boot_terms boot_terms(const struct host *host)
{
	return host->boot_terms ? *host->boot_terms : (struct boot_terms){ 0 };
}

static bool is_running(struct host *host, const char *token)
{
	return host_has(host, HAS_BOOTED) && streq(try_token_in(fs_line(host, "/proc/cmdline")), token);
}

bool try_is_running(struct host *host, const struct boot_try *try)
{
	return try && is_running(host, try->token);
}

bool try_is_open(const struct boot_try *try)
{
	return try && (try->stage == TRY_UNARMED || try->stage == TRY_ARMED);
}

struct boot_try *try_at_stage(const struct boot_try *try, enum try_stage stage)
{
	struct boot_try *copy = mem_copy(try, sizeof(*try));

	copy->stage = stage;
	return copy;
}

/*
 * Returns a digest of the machine ID and the product UUID. An image's builder differs in one from the hosts it serves.
 */
static const char *this_machine(struct host *host)
{
	return str_fmt("%016" PRIx64,
		       str_hash(str_fmt("%s %s", str_or(fs_try_line(host, "/etc/machine-id"), ""),
					str_or(fs_try_line(host, "/sys/class/dmi/id/product_uuid"), ""))));
}

bool try_is_on_another_machine(struct host *host, const struct boot_try *try)
{
	return !streq(try->machine, this_machine(host));
}

/* What a wish does to a line, whichever setting has asked for it. */
static const char *effect_of(const struct wish *wish)
{
	return str_fmt("%s%s", wish_forbids(wish) ? "without " : "", wish->text);
}

static const char *line_of(struct wishes wishes)
{
	struct strv effects = { 0 };

	VEC_FOREACH(wish, wishes)
		VEC_PUSH(effects, effect_of(wish));
	strv_sort(effects);
	return strv_join(effects, "\n");
}

bool wishes_agree(struct wishes a, struct wishes b)
{
	return a.n == b.n && streq(line_of(a), line_of(b));
}

/* Returns the wish's name for the ledger. The name outlives the wish, so it must not keep a password. */
static const char *name_of(const struct wish *wish)
{
	return credential_mask(effect_of(wish));
}

/*
 * Returns the wanted wishes, with each that has not passed a try replaced by the lasting ones that it was to displace.
 */
static struct wishes proven_part(const struct ledger *ledger)
{
	struct wishes proven = { 0 };

	VEC_FOREACH(wish, ledger->wanted) {
		if (wishes_have(ledger->wishes, wish) || !strv_contains(ledger->unproven, name_of(wish))) {
			VEC_PUSH(proven, *wish);
			continue;
		}
		VEC_FOREACH(old, ledger->wishes)
			if (streq(old->id, wish->id) || (!wishes_find(ledger->wanted, old->id) &&
							 !wishes_find(proven, old->id) && wishes_clash(old, wish)))
				VEC_PUSH(proven, *old);
	}
	return proven;
}

static bool is_section(const char *member, const char *section)
{
	return section && str_after(member, str_fmt("%s ", section));
}

static bool has_section(struct strv sections, const char *section)
{
	VEC_EACH(other, sections)
		if (is_section(other, section))
			return true;
	return false;
}

const struct boot_entry *try_entry(const struct boot_try *try, const struct loader *loader)
{
	VEC_FOREACH(entry, loader->all)
		if (entry->role == ENTRY_TRY && streq(try_token_in(entry->cmdline), try->token))
			return entry;
	return NULL;
}

bool try_is_whole(const struct ledger *ledger, const char *cmdline)
{
	const char *line = try_additions_removed(cmdline);

	VEC_FOREACH(wish, ledger->wanted)
		if (!wishes_have(ledger->wishes, wish) && !wish_holds(wish, line, NULL))
			return false;
	return true;
}

bool try_has_section(const struct boot_try *try, const char *section)
{
	return has_section(try->sections, section);
}

const struct try_failure *try_failure_of(const struct ledger *ledger, const char *section)
{
	VEC_FOREACH(failure, ledger->failures)
		if (has_section(failure->sections, section))
			return failure;
	return NULL;
}

/*
 * Forgets the failures of one section. Sections that failed together with it stay on record, so that the same line
 * cannot be put together again.
 */
static void forget_failures(struct ledger *ledger, const char *section)
{
	struct try_failures all = ledger->failures;

	ledger->failures = (struct try_failures){ 0 };
	for (size_t i = all.n - MIN(all.n, MAX_FAILURES); i < all.n; i++) {
		struct try_failure failure = all.at[i];

		failure.sections = (struct strv){ 0 };
		VEC_EACH(other, all.at[i].sections)
			if (!is_section(other, section))
				VEC_PUSH(failure.sections, other);
		if (failure.sections.n > 0)
			VEC_PUSH(ledger->failures, failure);
	}
}

static void forget_doubts(struct ledger *ledger)
{
	struct strv all = ledger->unproven;
	struct map proven = { 0 };

	VEC_FOREACH(wish, ledger->wanted)
		map_add(&proven, name_of(wish));
	ledger->unproven = (struct strv){ 0 };
	VEC_EACH(name, all)
		if (!map_get(&proven, name))
			VEC_PUSH(ledger->unproven, name);
}

/* The next try must also bring back the devices that this boot has lost through a running or a failed try. */
static struct strv devices_to_expect(struct host *host, const struct ledger *ledger)
{
	struct strv devices = vital_devices(host);

	if (try_is_open(ledger->try) && try_is_running(host, ledger->try))
		VEC_EACH(device, ledger->try->devices)
			strv_add_once(&devices, device);
	VEC_FOREACH(failure, ledger->failures)
		if (is_running(host, failure->token))
			VEC_EACH(device, failure->missing)
				strv_add_once(&devices, device);
	return devices;
}

static void begin_try(struct host *host, struct ledger *ledger)
{
	struct boot_terms terms = boot_terms(host);
	const char *boot_id = host_boot_id(host), *profile = str_or(terms.profile, "");
	const char *seed = str_fmt("%s %s", str_or(boot_id, ""), credential_mask(line_of(ledger->wanted)));
	struct boot_try *try = NEW_FROM(struct boot_try, TRY_UNARMED, str_fmt("%08x", (uint32_t)str_hash(seed)),
					boot_id, this_machine(host), fs_try_line(host, "/proc/sys/kernel/panic"),
					.devices = devices_to_expect(host, ledger), .is_lenient = terms.is_lenient);

	/* Keep the open try's sections from other profiles. This profile's earlier section is being replaced. */
	if (try_is_open(ledger->try))
		VEC_EACH(other, ledger->try->sections)
			if (!terms.section || !streq(strchrnul(other, ' '), str_fmt(" %s", profile)))
				VEC_PUSH(try->sections, other);
	if (terms.section)
		VEC_PUSH(try->sections, str_fmt("%s %s", terms.section, profile));
	VEC_FOREACH(wish, ledger->wanted) {
		if (wishes_have(ledger->wishes, wish))
			continue;
		strv_add_once(&ledger->unproven, name_of(wish));
		VEC_PUSH(try->changes, name_of(wish));
	}
	VEC_FOREACH(wish, ledger->wishes)
		if (!wishes_find(ledger->wanted, wish->id))
			VEC_PUSH(try->changes, str_fmt("%s %s", wish_forbids(wish) ? "with" : "without",
						       credential_mask(wish->text)));
	forget_failures(ledger, terms.section);
	ledger->try = try;
}

/*
 * Returns the lasting wishes. Those that are still wanted take their boot_id and count of boots from the wanted list.
 */
static struct wishes brought_up_to_date(struct wishes lasting, struct wishes wanted)
{
	struct wishes result = { 0 };

	VEC_FOREACH(wish, lasting)
		VEC_PUSH(result, wishes_have(wanted, wish) ? *wishes_find(wanted, wish->id) : *wish);
	return result;
}

static struct wishes written_now(struct host *host, struct wishes wishes)
{
	struct wishes result = { 0 };

	VEC_FOREACH(wish, wishes) {
		VEC_PUSH(result, *wish);
		result.at[result.n - 1].boot_id = host_boot_id(host);
	}
	return result;
}

void try_decide(struct host *host, struct ledger *ledger, struct wishes wanted, bool has_writes, bool can_try)
{
	struct boot_terms terms = boot_terms(host);
	bool is_changed = !wishes_agree(wanted, ledger->wanted);
	bool is_retried = terms.retries && !ledger->try && try_failure_of(ledger, terms.section);

	if (ledger->try && !try_is_open(ledger->try)) {
		ledger->wishes = ledger->wanted;
		ledger->wanted = written_now(host, wanted);
		ledger->try = NULL;
	} else {
		ledger->wanted = wanted;
	}
	ledger->wishes = brought_up_to_date(ledger->wishes, ledger->wanted);
	ledger->last_try_failed &= !is_changed && !is_retried && !terms.cancels;
	if (terms.cancels) {
		ledger->wishes = ledger->wanted = proven_part(ledger);
	} else if ((is_changed || is_retried || has_writes) && !can_try) {
		ledger->wishes = ledger->wanted;
		forget_doubts(ledger);
		forget_failures(ledger, terms.section);
	} else if (terms.is_direct) {
		ledger->wishes = proven_part(ledger);
	}

	if (wishes_agree(ledger->wishes, ledger->wanted)) {
		ledger->wishes = ledger->wanted;
		ledger->try = NULL;
	} else if (is_changed || is_retried) {
		begin_try(host, ledger);
	}
}

void try_pass(struct ledger *ledger)
{
	struct wishes passed = { 0 };

	/* The reboot has helped, so a wish that has to be written again may ask for another reboot. */
	VEC_FOREACH(wish, ledger->wanted) {
		VEC_PUSH(passed, *wish);
		passed.at[passed.n - 1].boots = 0;
	}
	ledger->wanted = passed;
	ledger->try = try_at_stage(ledger->try, TRY_PASSED);
	forget_doubts(ledger);
}

void try_fail(struct ledger *ledger, enum try_cause cause)
{
	VEC_PUSH(ledger->failures,
		 { cause, ledger->try->token, ledger->try->sections, ledger->try->changes, ledger->try->missing });
	ledger->wanted = proven_part(ledger);
	ledger->try = NULL;
	ledger->last_try_failed = true;
}

/* Whether the loader never started the try. Otherwise a boot without the try's line means that the try has failed. */
static bool was_passed_over(struct host *host, const struct ledger *ledger)
{
	struct loader loader = loader_in_use(host);
	const struct boot_try *try = ledger->try;

	if (try->stage == TRY_UNARMED || !try_entry(try, &loader) || loader.kind != ledger->loader)
		return true;
	/* systemd-boot's one-time choice has stayed behind in the firmware of the machine that made the disk. */
	if (loader.kind == LOADER_BLS && !loader.entries.at[0].variables && try_is_on_another_machine(host, try))
		return true;
	return next_entry_is_ours(host, &loader) || next_entry_was_another(host, &loader);
}

void try_catch_up(struct host *host, struct ledger *ledger)
{
	struct boot_try *try;

	if (!try_is_open(ledger->try) || !host_has(host, HAS_BOOTED) || try_is_running(host, ledger->try) ||
	    streq(ledger->try->boot_id, host_boot_id(host)))
		return;
	ledger->is_behind = true;
	if (ledger->try->missing.n > 0) {
		try_fail(ledger, TRY_LOST_DEVICES);
	} else if (!was_passed_over(host, ledger)) {
		try_fail(ledger, TRY_DID_NOT_COME_UP);
	} else if (ledger->try->passed_over + 1 >= MAX_BOOTS) {
		try_fail(ledger, TRY_WAS_NOT_STARTED);
	} else {
		ledger->try = try = try_at_stage(ledger->try, TRY_UNARMED);
		try->passed_over++;
		try->boot_id = host_boot_id(host);
		try->is_lenient |= try_is_on_another_machine(host, try);
		try->machine = this_machine(host);
	}
}
