/* An entry's options on the first line, and a wish on each of the others. Taking the wishes back loses no word. */
#include "fuzz.h"
#include "host/boot/cmdline.h"
#include "resources/boot/edit.h"

static const char *sorted_words(const char *options)
{
	struct strv words = cmdline_words(options);

	strv_sort(words);
	return strv_join(words, " ");
}

void fuzz(const char *text, size_t size)
{
	struct boot_entry entry = { .is_bls = size % 3, .variables = size % 3 < 2 ? NEW(struct map) : NULL };
	struct strv lines = str_lines(text);
	struct wishes wishes = { 0 };
	struct grub_edit edit = { 0 };
	struct patch patch = { "", str_fmt(" %s", lines.n ? lines.at[0] : "") };
	struct cpuset cpus;

	if (size > 600 ||
	    strchr(patch.before, '"')) /* an open quote swallows what follows, and the guard refuses that */
		return;
	for (size_t i = 1; i < lines.n; i++) {
		const char *argument = lines.at[i] + (lines.at[i][0] == '-');
		struct wish wish =
			wish_new(argument == lines.at[i] ? BOOT_ARGUMENTS : BOOT_WITHOUT, argument, argument);

		if (!boot_text_problem(argument) && !strchr(argument, '"'))
			wishes = wishes_with(wishes, wish.id, &wish);
	}
	patch.after = options_with(&entry, patch.before, wishes, &edit);
	grub_script(&edit, &edit);
	cmdline_huge_pages(patch.after, 2 << 20);
	cmdline_isolated(patch.after, "domain", 7, &cpus);
	if (!strstr(patch.after, "hugepages")) /* where taking a word out can pair a size with another count */
		REQUIRE(streq(sorted_words(options_unpatched(patch.after, &patch, NULL)), sorted_words(patch.before)));
}
