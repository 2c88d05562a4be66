/* Which entry systemd-boot, or GRUB's blscfg command, starts when nobody chooses. */
#include <ctype.h>
#include <fnmatch.h>

#include "host/boot/efi.h"
#include "host/boot/entries.h"
#include "host/fs/fs.h"
#include "util/number.h"

/* Orders the parts of a version by their first character: "1~rc" is older than "1", and "1" is older than "1-2". */
static size_t rank_of(char first)
{
	static const char marks[] = { '~', '\0', '-', '^', '.' };
	const char *mark = memchr(marks, first, sizeof(marks));

	return mark ? (size_t)(mark - marks) : sizeof(marks) + !!isdigit((unsigned char)first);
}

/* Returns the next number, word or mark, and moves past it. */
static const char *next_part(const char **text)
{
	const char *start = *text + strcspn(*text, LETTERS DIGITS "~-^.");
	size_t length = MAX(MAX(strspn(start, DIGITS), strspn(start, LETTERS)), (size_t)(*start != '\0'));

	*text = start + length;
	return str_slice(start, length);
}

/* Follows the UAPI group's Version Format Specification. GRUB orders the names of kernels the same way. */
static int compare_versions(const char *a, const char *b)
{
	int order = 0;

	while (order == 0 && (*a || *b)) {
		const char *left = next_part(&a), *right = next_part(&b);

		order = COMPARE(rank_of(*left), rank_of(*right));
		if (order == 0 && isdigit((unsigned char)*left))
			order = COMPARE(strtod(left, NULL), strtod(right, NULL));
		else if (order == 0)
			order = strcmp(left, right);
	}
	return order;
}

static const char *field(const struct boot_entry *entry, const char *key)
{
	return str_or(boot_entry_field(entry, key), "");
}

static bool has_no_boots_left(const struct boot_entry *entry)
{
	return str_matches(path_base(entry->path), WORDS("*+0.*", "*+0-[0-9]*"));
}

/* Sorts entries as the loader's menu does. An entry without variables is systemd-boot's. */
static int compare_entries(const void *a, const void *b)
{
	const struct boot_entry *left = a, *right = b;
	int order = 0;

	if (!left->variables) {
		order = COMPARE(has_no_boots_left(left), has_no_boots_left(right));
		if (order == 0)
			order = COMPARE(!*field(left, "sort-key"), !*field(right, "sort-key"));
		FOREACH_WORD(key, WORDS("sort-key", "machine-id"))
			if (order == 0 && *field(left, "sort-key"))
				order = strcmp(field(left, key), field(right, key));
		if (order == 0 && *field(left, "sort-key"))
			order = compare_versions(field(right, "version"), field(left, "version"));
	}
	return order ? order : compare_versions(boot_entry_name(right), boot_entry_name(left));
}

/* Returns systemd-boot's default entry, as a glob over the names of the entries' files; or NULL. */
static const char *systemd_boots_choice(struct host *host)
{
	const char *choice = efi_get(host, "LoaderEntryDefault");

	FOREACH_WORD(dir, ESP_DIRS) {
		struct boot_entry file = { .text = choice ? NULL :
							    fs_text(host, str_fmt("%s/loader/loader.conf", dir)) };

		choice = str_or(choice, boot_entry_field(&file, "default"));
	}
	return streq(choice, "@saved") ? efi_get(host, "LoaderEntryLastBooted") : choice;
}

static bool is_chosen(const struct boot_entry *entry, size_t index, const char *choice)
{
	const char *name = boot_entry_name(entry);

	if (entry->variables)
		return streq(choice, name) || streq(choice, field(entry, "title")) ||
		       number_or(choice, SIZE_MAX) == index;
	return fnmatch(choice, str_fmt("%s%s", name, strrchr(entry->path, '.')), FNM_CASEFOLD) == 0 ||
	       fnmatch(choice, path_base(entry->path), FNM_CASEFOLD) == 0;
}

const struct boot_entry *boot_entry_default(struct host *host, struct boot_entries entries)
{
	struct boot_entries menu = { 0 };
	const char *choice;

	if (entries.n == 0)
		return NULL;
	choice = entries.at[0].variables ? boot_entry_grubs_default(entries.at) : systemd_boots_choice(host);
	VEC_FOREACH(entry, entries)
		VEC_PUSH(menu, *entry);
	VEC_SORT(menu, compare_entries);
	for (size_t i = 0; i < menu.n && !str_is_empty(choice); i++)
		if (is_chosen(&menu.at[i], i, choice))
			return &menu.at[i];
	return menu.at;
}
