/*
 * As in TuneD, a section's cmdline options add words to one line and remove words from it. The words of the finished
 * line that the kernel heeds then become the profile's phrases, that is, its entries under boot.arguments.
 */
#include "host/boot/cmdline.h"
#include "import/tuned_reader.h"
#include "profile/writer.h"
#include "resources/boot/wish.h"
#include "util/number.h"

static bool has_open_reference(const char *text)
{
	int depth = 0;

	for (; *text; text++)
		depth += (*text == '{') - (*text == '}');
	return depth > 0;
}

/*
 * Returns hosttune's CPU rule for a nest of TuneD's functions around calc_isolated_cores, or NULL. The call is given
 * without its outer "${" and "}".
 */
static const char *core_rule_of(const char *call)
{
	bool all_but = true;
	const char *count;

	for (;; call = strchr(call + strlen("f:"), ':') + strlen(":${")) {
		if (str_after(call, "f:cpulist_invert:${"))
			all_but = !all_but;
		else if (!str_matches(call, WORDS("f:cpulist_unpack:${*", "f:cpulist_pack:${*", "f:cpulist_online:${*",
						  "f:cpulist_present:${*")))
			break;
	}
	count = str_after(call, "f:calc_isolated_cores");
	count = !count ? "" : *count == ':' ? str_until(count + 1, "}") : "1";
	return number_or(count, 0) ? str_fmt("%sfirst %s per package", all_but ? "all but " : "", count) : NULL;
}

/*
 * Returns the phrase with TuneD's lists of CPUs replaced by hosttune's rules, or NULL if it has some other ${...} that
 * only TuneD can work out.
 */
static const char *with_core_rules(const char *phrase)
{
	struct buf out = { 0 };

	for (const char *start; (start = strstr(phrase, "${"));) {
		size_t length = tuned_reference_length(start);
		const char *rule = length ? core_rule_of(str_slice(start + 2, length - 3)) : NULL;

		if (!rule)
			return NULL;
		buf_fmt(&out, "%s${%s}", str_slice(phrase, (size_t)(start - phrase)), rule);
		phrase = start + length;
	}
	return str_fmt("%s%s", buf_text(&out), phrase);
}

/* A ${...} is part of one word, whatever blanks it holds. */
static struct strv words_of(const char *text)
{
	struct strv words = { 0 };

	VEC_EACH(part, cmdline_words(text)) {
		const char *last = words.n ? words.at[words.n - 1] : NULL;

		if (last && has_open_reference(last))
			words.at[words.n - 1] = str_fmt("%s %s", last, part);
		else
			VEC_PUSH(words, part);
	}
	return words;
}

/*
 * Removes the word from the line, and from what earlier sections have put into the draft. Returns whether the word was
 * found.
 */
static bool remove_word(struct tuned *tuned, const char *text)
{
	struct boot_words *line = &tuned->boot_line, kept = { 0 };
	const char *in_profile = with_core_rules(text);
	bool found;

	VEC_FOREACH(word, *line)
		if (!streq(word->text, text))
			VEC_PUSH(kept, *word);
	found = kept.n < line->n;
	*line = kept;
	VEC_EACH(entry, tuned->draft->entries) {
		if (in_profile && entry->key && streq(entry->setting, BOOT_ARGUMENTS) &&
		    strv_contains(words_of(entry->name), in_profile)) {
			if (!streq(entry->name, in_profile))
				tuned_lose(tuned, entry->origin,
					   str_fmt("a later section takes %s out of %s", text, entry->name));
			entry->key = NULL;
			found = true;
		}
	}
	return found;
}

/* Adds the phrase to boot.arguments or boot.without, as the key says. Returns why it is lost, or NULL. */
static const char *put_phrase(struct tuned *tuned, struct origin origin, const char *key, const char *text)
{
	const char *known = with_core_rules(text);

	return known ? tuned_put(tuned, origin, WORDS("boot", key), yaml_string(known)) :
		       "what has ${...} is left out, since " ON_THE_HOST;
}

const char *tuned_cmdline_edit(struct tuned *tuned, struct origin origin, const char *value)
{
	bool removes = value[0] == '-';
	const char *lost = NULL;

	VEC_EACH(word, words_of(value + (removes || value[0] == '+'))) {
		if (!removes)
			VEC_PUSH(tuned->boot_line, { word, origin });
		else if (!remove_word(tuned, word))
			lost = str_also(lost, put_phrase(tuned, origin, "without", word));
	}
	return lost;
}

static bool is_page_size(const char *argument)
{
	return str_matches(argument, WORDS("hugepagesz=*", "default_hugepagesz=*"));
}

/* Whether the line gives what the argument at that index asks for, as it does for a mere repeat. */
static bool holds_anyway(struct strv arguments, size_t index)
{
	const char *argument = arguments.at[index], *size = "";

	for (size_t i = 0; i < index && str_after(argument, "hugepages="); i++)
		if (is_page_size(arguments.at[i]))
			size = arguments.at[i];
	return cmdline_has(strv_join(arguments, " "), str_fmt("%s %s", size, argument), USUAL_PAGE_AT_4K, NULL);
}

/*
 * Returns the words that the kernel heeds. The other words are recorded as losses, unless what they ask for holds
 * anyway.
 */
static struct boot_words heeded_words(struct tuned *tuned, struct boot_words line)
{
	struct strv arguments = { 0 }, heeded;
	struct boot_words result = { 0 };
	size_t next = 0;

	for (size_t i = 0; i < line.n; i++) {
		const struct boot_word *word = &line.at[i];
		struct strv as_read =
			cmdline_split(str_replace_char(str_or(with_core_rules(word->text), word->text), ' ', '_'));

		VEC_PUSH(arguments, as_read.n ? as_read.at[0] : word->text);
	}
	heeded = cmdline_heeded(arguments, USUAL_PAGE_AT_4K);
	for (size_t i = 0; i < line.n; i++) {
		if (next < heeded.n && heeded.at[next] == arguments.at[i]) {
			VEC_PUSH(result, line.at[i]);
			next++;
		} else if (!holds_anyway(arguments, i)) {
			tuned_lose(tuned, line.at[i].origin,
				   str_fmt("the kernel ignores %s here, because of another argument", line.at[i].text));
		}
	}
	return result;
}

/*
 * A profile's phrases can come in any order, so words whose order matters must share one: the consoles, and a size of
 * huge page with its count. A count without a size must precede every size, and so takes them all into its phrase.
 */
static struct boot_words phrases_of(struct boot_words words)
{
	struct boot_words phrases = { 0 };
	size_t consoles = SIZE_MAX, pages = SIZE_MAX;

	VEC_FOREACH(word, words) {
		bool is_size = is_page_size(word->text);
		size_t *shared = NULL;

		if (str_after(word->text, "console="))
			shared = &consoles;
		else if (is_size || str_after(word->text, "hugepages="))
			shared = &pages;
		if (is_size && pages != SIZE_MAX && !str_after(phrases.at[pages].text, "hugepages="))
			pages = SIZE_MAX;

		if (shared && *shared != SIZE_MAX) {
			phrases.at[*shared].text = str_fmt("%s %s", phrases.at[*shared].text, word->text);
			continue;
		}
		if (shared)
			*shared = phrases.n;
		VEC_PUSH(phrases, *word);
	}
	return phrases;
}

/*
 * In a profile, a later phrase replaces one that it contradicts, although the kernel might have taken both. This
 * records the replaced phrases as losses.
 */
static void note_displaced(struct tuned *tuned, struct entries entries)
{
	struct map kept = { 0 };

	VEC_EACH(entry, entries)
		if (entry->key)
			map_add(&kept, entry->name);
	VEC_EACH(entry, entries)
		if (!map_get(&kept, entry->name))
			tuned_lose(tuned, entry->origin,
				   str_fmt("a later argument contradicts %s, and takes its place", entry->name));
}

void tuned_cmdline_finish(struct tuned *tuned)
{
	struct boot_words phrases = phrases_of(heeded_words(tuned, tuned->boot_line));
	struct entries entries = { 0 };

	tuned->boot_line = (struct boot_words){ 0 };
	VEC_FOREACH(phrase, phrases) {
		const char *cause = put_phrase(tuned, phrase->origin, "arguments", phrase->text);

		if (cause)
			tuned_lose(tuned, phrase->origin, cause);
		else
			VEC_PUSH(entries, tuned->draft->entries.at[tuned->draft->entries.n - 1]);
	}
	note_displaced(tuned, entries);
}
