/*
 * The generator's result has every edit that was waiting in /etc/default/grub, and lacks whatever was done to grub.cfg
 * by hand. So only its kernel lines and the entries for a try are taken from it, and only if those lines differ from
 * the ones in use in nothing but hosttune's arguments.
 */
#include "resources/boot/regenerate.h"
#include "host/boot/cmdline.h"
#include "host/boot/grub.h"
#include "host/boot/try_line.h"
#include "host/fs/fs.h"
#include "resources/boot/boot.h"

#define TRY_PART_START "### BEGIN " GRUB_TRY_SCRIPT " ###\n"
#define TRY_PART_END "### END " GRUB_TRY_SCRIPT " ###\n\n"
#define USUAL_PART_START "### BEGIN /etc/grub.d/10_linux ###\n"

/* grub.cfg, with the entries for a try set apart. */
struct config {
	const char *text, *try_part;
	struct boot_entries entries; /* the generated entries, including those for recovery */
};

static struct config config_of(struct host *host, const char *path, const char *text)
{
	const char *start = strstr(text, TRY_PART_START), *end = start ? strstr(start, TRY_PART_END) : NULL;
	struct config config = { text, "" };

	if (end) {
		end += strlen(TRY_PART_END);
		config.try_part = str_slice(start, (size_t)(end - start));
		config.text = str_fmt("%s%s", str_slice(text, (size_t)(start - text)), end);
	}
	config.entries = loader_generated_entries(boot_entries_parse_grub(host, path, config.text));
	return config;
}

static void add_words(struct map *words, const char *text)
{
	VEC_EACH(word, cmdline_words(text))
		map_add(words, word);
}

/* The words that hosttune adds to a line or removes from it, now or in earlier runs. */
struct own_words {
	struct map words;
	struct wishes forbidding;
};

static struct own_words find_own_words(struct host *host, const struct boot_entry *entry, const struct boot_plan *plan,
				       const struct ledger *goal)
{
	const struct ledger *ledger = boot_ledger(host);
	struct own_words own = { 0 };

	add_words(&own.words, str_fmt("%s %s", wishes_line(ledger->wishes), wishes_line(goal->wishes)));
	VEC_EACH(piece, plan->dropped)
		add_words(&own.words, boot_entry_expand(entry, piece));
	VEC_FOREACH(patch, ledger->patches) {
		struct strv after = cmdline_words(patch->after);

		VEC_EACH(word, cmdline_words(patch->before))
			if (!strv_contains(after, word))
				add_words(&own.words, boot_entry_expand(entry, word));
	}
	/* Only the patches record which words these wishes removed, and a recovered ledger lacks that. */
	VEC_FOREACH(wish, ledger->wishes)
		if (wish_forbids(wish))
			VEC_PUSH(own.forbidding, *wish);
	return own;
}

static struct strv others_words(const struct own_words *own, const struct boot_entry *entry)
{
	struct strv words = { 0 };

	VEC_EACH(word, cmdline_words(entry->cmdline)) {
		bool is_own = map_get(&own->words, word);

		VEC_FOREACH(wish, own->forbidding)
			is_own |= !wish_holds(wish, word, NULL);
		if (!is_own)
			VEC_PUSH(words, word);
	}
	return words;
}

/* Returns the verb and the words that are more frequent in `words` than in `others`: "gain root=/dev/sdb1"; or NULL. */
static const char *surplus(const char *verb, struct strv words, struct strv others)
{
	struct strv extra = { 0 };
	struct map unmatched = { 0 };

	VEC_EACH(word, others)
		++*MAP_ENSURE(&unmatched, word, 0);
	VEC_EACH(word, words)
		if ((*MAP_ENSURE(&unmatched, word, 0))-- <= 0)
			VEC_PUSH(extra, word);
	return extra.n > 0 ? str_fmt("%s %s", verb, strv_join(extra, " ")) : NULL;
}

static const char *both(const char *a, const char *b)
{
	return a && b ? str_fmt("%s and %s", a, b) : str_or(a, b);
}

static struct strv kernels_of(struct boot_entries entries)
{
	struct strv kernels = { 0 };

	VEC_FOREACH(entry, entries)
		VEC_PUSH(kernels, str_fmt("%s entry for %s", entry->role == ENTRY_RECOVERY ? "a recovery" : "an",
					  entry->kernel));
	return kernels;
}

static const char *difference(struct strv old, struct strv new)
{
	if (streq(strv_join(old, " "), strv_join(new, " ")))
		return NULL;
	return str_or(both(surplus("gain", new, old), surplus("lose", old, new)), "change its order");
}

/* Returns how the generator's kernel lines differ from those in use, apart from our arguments; or NULL. */
static const char *foreign_change(const struct config *old, const struct config *new, const struct own_words *own)
{
	const char *change = difference(kernels_of(old->entries), kernels_of(new->entries));

	if (change)
		return str_fmt("the menu in %s would also %s", new->entries.at[0].path, change);
	for (size_t i = 0; i < old->entries.n && !change; i++) {
		change = difference(others_words(own, &old->entries.at[i]), others_words(own, &new->entries.at[i]));
		if (change)
			change = str_fmt("the line for %s in %s would also %s", old->entries.at[i].kernel,
					 old->entries.at[i].path, change);
	}
	return change;
}

static const char *check_lines(struct host *host, struct boot_entries entries, enum entry_role role,
			       struct wishes wishes)
{
	struct boot_entries chosen = boot_entries_with_role(entries, role);

	VEC_FOREACH(entry, chosen) {
		const char *cmdline = try_additions_removed(entry->cmdline);
		const char *problem =
			wishes.n ? boot_guard_line(host, &(struct planned_line){ entry, cmdline, cmdline }, wishes) :
				   NULL;

		if (problem)
			return str_fmt(
				"after GRUB's generator, %s; a file that it reads after hosttune's may undo that",
				problem);
	}
	return chosen.n > 0 ? NULL : "GRUB's generator found no kernel";
}

/* Returns the entries in the try's part of grub.cfg that start the try. The others are copies of recovery entries. */
static struct boot_entries tried_entries(struct host *host, const char *path, const char *part, const char *token)
{
	struct boot_entries tried = { 0 };

	VEC_FOREACH(entry, boot_entries_parse_grub(host, path, part))
		if (streq(try_token_in(entry->cmdline), token))
			VEC_PUSH(tried, *entry);
	return tried;
}

static const char *line_start(const char *text, size_t number)
{
	while (--number > 0)
		text = strchrnul(text, '\n') + 1;
	return text;
}

static const char *with_new_lines(const struct config *old, const struct config *new)
{
	const char *copied = old->text;
	struct buf out = { 0 };

	for (size_t i = 0; i < old->entries.n; i++) {
		const char *start = line_start(old->text, old->entries.at[i].line);

		if (streq(old->entries.at[i].cmdline, new->entries.at[i].cmdline))
			continue;
		buf_add_bytes(&out, copied, (size_t)(start - copied));
		buf_add(&out, str_until(line_start(new->text, new->entries.at[i].line), "\n"));
		copied = strchrnul(start, '\n');
	}
	buf_add(&out, copied);
	return buf_text(&out);
}

static const char *with_try_part(const char *text, const char *part)
{
	const char *usual = strstr(text, USUAL_PART_START);

	return usual ? str_fmt("%s%s%s", str_slice(text, (size_t)(usual - text)), part, usual) : text;
}

/*
 * Whether grub.cfg already has the goal's lasting lines. Ending a try then needs no generator, and so works whatever
 * edits are waiting in /etc/default/grub.
 */
static bool has_lasting_lines(struct host *host, const struct boot_plan *plan, const struct ledger *goal)
{
	VEC_FOREACH(line, plan->lines) {
		struct strv has = cmdline_words(line->entry->cmdline), planned = cmdline_words(line->cmdline);

		if (surplus("", has, planned) || surplus("", planned, has))
			return false;
	}
	return wishes_agree(boot_ledger(host)->wishes, goal->wishes);
}

const char *regenerate(struct host *host, const struct loader *loader, const struct boot_plan *plan,
		       const struct ledger *goal, const char **ret_text)
{
	const char *in_use = fs_text(host, loader->config), *text = NULL, *problem,
		   *command = grub_command(host, loader->config);
	struct config old = config_of(host, loader->config, str_or(in_use, "")), new;
	struct own_words own;

	if (goal->try && plan->files.n == 0 &&
	    tried_entries(host, loader->config, old.try_part, goal->try->token).n > 0 &&
	    has_lasting_lines(host, plan, goal))
		return NULL;
	if (!host_has(host, HAS_PROGRAMS) || (!goal->try && has_lasting_lines(host, plan, goal))) {
		*ret_text = *old.try_part && !goal->try ? old.text : NULL;
		return NULL;
	}
	problem = grub_generate(host, loader->config, &text);
	if (problem)
		return problem;
	new = config_of(host, loader->config, text);
	problem = check_lines(host, new.entries, ENTRY_USUAL, (struct wishes){ 0 });
	if (problem)
		return problem;
	own = find_own_words(host, new.entries.at, plan, goal);
	problem = foreign_change(&old, &new, &own);
	if (problem)
		return str_fmt("%s, which hosttune has not asked for. Make " GRUB_DEFAULTS
			       " say what is meant, since an edit "
			       "waits there or grub.cfg was edited by hand; run %s; and repeat this command",
			       problem, command);
	problem = check_lines(host, new.entries, ENTRY_USUAL, goal->wishes);
	if (!problem && goal->try)
		problem = check_lines(host, tried_entries(host, loader->config, new.try_part, goal->try->token),
				      ENTRY_TRY, goal->wanted);
	*ret_text = with_try_part(with_new_lines(&old, &new), new.try_part);
	return problem;
}
