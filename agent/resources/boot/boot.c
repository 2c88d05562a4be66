#include <errno.h>

#include "resources/boot/boot.h"

static void boot_read(struct host *host, const struct resource *resource, struct finding *finding)
{
	const struct wish *wish = wishes_find(boot_wishes(host), resource->id);

	finding->state = wish ? wish_format(wish) : NULL;
}

/*
 * Returns the new value of wish.boots. It is 0 for a write that asks for no reboot: one to an image, or one of a wish
 * that is already in effect.
 */
static unsigned count_boots(struct host *host, const struct wish *wish, const struct wish *old)
{
	const char *running = boot_running_line(host);

	if (!running || wish_holds(wish, running, NULL))
		return 0;
	if (!old || !old->boot_id || !streq(old->text, wish->text))
		return 1;
	return MAX(old->boots + !streq(old->boot_id, wish->boot_id), 1);
}

static int boot_write(struct host *host, const struct resource *resource, const char *state,
		      struct write_result *result)
{
	const struct wish *old = wishes_find(boot_ledger(host)->wishes, resource->id);
	struct wishes wishes = boot_wishes(host);
	struct wish wish = { 0 };

	if (host->fault || (state && (!wish_parse(state, &wish) || !streq(wish.id, resource->id)))) {
		result->message = str_or(host->fault, "that is not a boot setting");
		return -EBADMSG;
	}
	if (state)
		wish_fit(&wish, host);
	wish.boot_id = host_has(host, HAS_BOOTED) ? host_boot_id(host) : NULL;
	wish.boots = state ? count_boots(host, &wish, old) : 0;
	if (!boot_is_drafted(host))
		host->boot_draft = NEW_FROM(struct boot_draft, .former = wishes, .is_open = true);
	host->boot_draft->wishes = wishes_with(wishes, resource->id, state ? &wish : NULL);
	map_add(&host->boot_draft->written, resource->id);
	boot_view(host)->plan = NULL;
	return 0;
}

static void boot_disturbs(struct host *host, const struct resource *resource, const char *state,
			  struct side_effects *effects)
{
	struct wish wish;

	if (!wish_parse(state, &wish))
		return;
	wish_fit(&wish, host);
	VEC_FOREACH(other, boot_wishes(host))
		if (!streq(other->id, resource->id) && wishes_clash(other, &wish))
			VEC_PUSH(*effects, { boot_resource(other) });
}

/* This is asked after a restore. Taking back a wish that no boot has started with needs no reboot. */
static const char *boot_action(struct host *host, const struct resource *resource, const char **ret_note)
{
	const struct wish *wish = wishes_find(boot_wishes(host), resource->id);
	const struct wish *former = host->boot_draft ? wishes_find(host->boot_draft->former, resource->id) : NULL;
	const char *running = boot_running_line(host), *action = boot_generator_action(host);

	if (!action && running && wish)
		action = wish_holds(wish, running, NULL) ? NULL : "reboot";
	else if (!action && running && former && boot_loader(host)->kind == LOADER_OTHER)
		action = streq(former->boot_id, host_boot_id(host)) ? NULL : "reboot";
	else if (!action && running && former)
		action = wish_holds(former, running, NULL) ? "reboot" : NULL;
	if (streq(action, "reboot") && boot_loader(host)->is_in_ram)
		action = NULL;
	if (streq(action, "reboot"))
		*ret_note = "the running kernel keeps what it was started with";
	host_take_fault(host); /* the files have been judged already */
	return action;
}

static void boot_find(struct host *host, struct leftovers *leftovers)
{
	VEC_FOREACH(wish, boot_wishes(host))
		VEC_PUSH(*leftovers, { boot_resource(wish), wish->setting });
}

static bool boot_from_name(UNUSED struct host *host, const char *name, struct resource *resource)
{
	*resource = (struct resource){ &boot_kind, name, NULL };
	return str_after(name, "argument ") || str_after(name, "without ");
}

static const char *boot_describe(const char *state)
{
	struct wish wish;

	if (!wish_parse(state, &wish))
		return "as without hosttune";
	return wish_forbids(&wish) ? str_fmt("no %s", wish.text) : wish.text;
}

static bool boot_is_costly(UNUSED const struct resource *resource)
{
	return true;
}

const struct resource_kind boot_kind = {
	.name = "boot",
	.noun = "boot settings",
	.lifetime = LIFETIME_DISK,
	.not_for_trials = "it takes a reboot",
	.removable = true,
	.read = boot_read,
	.write = boot_write,
	.commit = boot_commit,
	.guard = boot_guard,
	.is_costly = boot_is_costly,
	.disturbs = boot_disturbs,
	.action = boot_action,
	.describe = boot_describe,
	.find_on_disk = boot_find,
	.from_name = boot_from_name,
};

struct resource boot_resource(const struct wish *wish)
{
	return (struct resource){ &boot_kind, wish->id, NULL };
}
