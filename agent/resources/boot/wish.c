#include "resources/boot/wish.h"
#include "host/boot/cmdline.h"
#include "host/system/facts.h"
#include "util/utf8.h"

/* The arguments that choose the root or init: the kernel's own, and those of dracut, initramfs-tools and systemd. */
static const char *const *const vital =
	WORDS("root", "rootfstype", "rootflags", "rootwait", "nfsroot", "ro", "rw", "init", "rdinit", "initrd",
	      "initrdmem", "noinitrd", "rd.*", "rd_*", "BOOT_IMAGE", "boot", "break", "ostree", "cryptdevice",
	      "cryptopts", "luks", "luks.*", "mount.usr*", "roothash", "usrhash", "systemd.unit", "systemd.volatile",
	      "systemd.verity*", "single", "recovery", "rescue", "emergency", "[s0-6]");

struct wish wish_new(const char *setting, const char *typed, const char *text)
{
	return (struct wish){ streq(setting, BOOT_WITHOUT) ?
				      str_fmt("without %s", strv_join(cmdline_split(text), " ")) :
				      str_fmt("argument %s", cmdline_subject(text)),
			      setting, typed, text, .usual_page_bytes = USUAL_PAGE_AT_4K };
}

void wish_fit(struct wish *wish, struct host *host)
{
	if (strstr(wish->text, "hugepages"))
		wish->usual_page_bytes = facts_usual_huge_page(host);
}

const char *wish_format(const struct wish *wish)
{
	return str_fmt("%s\t%s\t%s", wish->setting, wish->typed, wish->text);
}

bool wish_parse(const char *state, struct wish *ret)
{
	struct strv fields = str_split(state, "\t");

	VEC_EACH(field, fields)
		if (utf8_printable(field) != field)
			return false;
	if (fields.n != 3 || !str_after(fields.at[0], BOOT_SECTION ".") || boot_text_problem(fields.at[2]))
		return false;
	*ret = wish_new(fields.at[0], fields.at[1], fields.at[2]);
	return true;
}

/* This runs for each wish and each line, and splits the whole line every time, so it drops its scratch memory. */
bool wish_holds(const struct wish *wish, const char *cmdline, const char **ret_found)
{
	struct mem_scratch scratch = mem_scratch_begin();
	const char *found = NULL, **wanted = ret_found ? &found : NULL;
	bool holds = wish_forbids(wish) ? !cmdline_mentions(cmdline, wish->text, wanted) :
					  cmdline_has(cmdline, wish->text, wish->usual_page_bytes, wanted);

	found = mem_scratch_keep(&scratch, found);
	if (ret_found)
		*ret_found = found;
	return holds;
}

bool wish_is_overruled(const struct wish *wish, const char *ending)
{
	return ending && !wish_holds(wish, str_fmt("%s %s", wish_forbids(wish) ? "" : wish->text, ending), NULL);
}

bool wishes_clash(const struct wish *a, const struct wish *b)
{
	MEM_SCRATCH();
	const char *line = str_fmt("%s %s", wish_forbids(a) ? "" : a->text, wish_forbids(b) ? "" : b->text);

	return !wish_holds(a, line, NULL) || !wish_holds(b, line, NULL);
}

const char *wishes_line(struct wishes wishes)
{
	struct strv texts = { 0 };

	VEC_FOREACH(wish, wishes)
		if (!wish_forbids(wish))
			VEC_PUSH(texts, wish->text);
	return strv_join(texts, " ");
}

const struct wish *wishes_find(struct wishes wishes, const char *id)
{
	VEC_FOREACH(wish, wishes)
		if (streq(wish->id, id))
			return wish;
	return NULL;
}

bool wishes_have(struct wishes wishes, const struct wish *wish)
{
	const struct wish *other = wishes_find(wishes, wish->id);

	return other && streq(other->text, wish->text);
}

static struct wishes copy_with_room(struct wishes wishes, size_t more)
{
	wishes.capacity = 0;
	VEC_RESERVE(wishes, wishes.n + more);
	return wishes;
}

static void put(struct wishes *wishes, const char *id, const struct wish *wish)
{
	size_t kept = 0;

	VEC_FOREACH(other, *wishes) {
		if (streq(other->id, id) && wish)
			wishes->at[kept++] = *wish;
		else if (!streq(other->id, id) && !(wish && wishes_clash(other, wish)))
			wishes->at[kept++] = *other;
	}
	wishes->n = kept;
	if (wish && !wishes_find(*wishes, id))
		VEC_PUSH(*wishes, *wish);
}

struct wishes wishes_with(struct wishes wishes, const char *id, const struct wish *wish)
{
	wishes = copy_with_room(wishes, 1);
	put(&wishes, id, wish);
	return wishes;
}

struct wishes wishes_with_all(struct wishes wishes, struct wishes others)
{
	wishes = copy_with_room(wishes, others.n);
	VEC_FOREACH(other, others)
		put(&wishes, other->id, other);
	return wishes;
}

static const char *word_problem(const char *word)
{
	const char *quote = strchr(word, '"'), *equals = strchr(word, '=');

	if (!str_only(str_until(word, "="), LETTERS DIGITS "_-.") || word[0] == '-')
		return "an argument's name has only letters, digits, dots, dashes and underscores";
	if (quote && (quote != equals + 1 || strchr(quote + 1, '"') != word + strlen(word) - 1))
		return "double quotes can only stand around a whole value";
	return NULL;
}

const char *boot_text_problem(const char *text)
{
	struct strv words = cmdline_words(text);

	for (const char *c = text; *c; c++)
		if (*c < ' ' || *c > '~')
			return "boot loaders pass on only plain ASCII";
	if (strpbrk(text, "`'\\"))
		return "a backtick, a single quote or a backslash would not reach the kernel as it is typed; write the "
		       "argument as /proc/cmdline should show it";
	VEC_EACH(word, words)
		if (word_problem(word))
			return word_problem(word);
	return words.n ? NULL : "it is empty";
}

struct strv boot_vital_arguments(const char *text)
{
	struct strv found = { 0 };

	VEC_EACH(argument, cmdline_split(text))
		if (str_matches(str_until(argument, "="), vital) &&
		    !streq(str_until(argument, "="), "rd.driver.blacklist"))
			VEC_PUSH(found, argument);
	return found;
}
