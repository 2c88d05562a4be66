/*
 * Options are handled as a list of pieces. A piece is a word, or a size of huge page together with its count, or the
 * break between two lines of options.
 */
#include "resources/boot/edit.h"
#include "host/boot/cmdline.h"

#define LINE_BREAK "\n"

static struct strv pieces_of(const char *options)
{
	struct strv pieces = { 0 };

	for (const char *line = options; line; line = str_after(strchrnul(line, '\n'), LINE_BREAK)) {
		struct strv words = cmdline_words(str_until(line, LINE_BREAK));

		if (line != options)
			VEC_PUSH(pieces, LINE_BREAK);
		for (size_t i = 0; i < words.n; i++) {
			bool has_count = str_after(words.at[i], "hugepagesz=") && i + 1 < words.n &&
					 str_after(words.at[i + 1], "hugepages=");

			VEC_PUSH(pieces, has_count ? str_fmt("%s %s", words.at[i], words.at[i + 1]) : words.at[i]);
			i += has_count;
		}
	}
	return pieces;
}

/* The old text keeps its blanks if it has only grown, and otherwise those at its start. */
static const char *joined(const char *old_text, struct strv pieces)
{
	struct strv old = pieces_of(old_text);
	struct buf out = { 0 };
	size_t same = 0;

	while (same < MIN(old.n, pieces.n) && streq(old.at[same], pieces.at[same]))
		same++;
	if (same < old.n)
		same = 0;
	buf_add_bytes(&out, old_text, same ? strlen(old_text) : strspn(old_text, " \t"));
	for (size_t i = same; i < pieces.n; i++) {
		bool has_blank = out.length > 0 && strchr(" \t", out.text[out.length - 1]);

		buf_fmt(&out, "%s%s", has_blank || streq(pieces.at[i], LINE_BREAK) ? "" : " ", pieces.at[i]);
	}
	return buf_text(&out);
}

static struct strv spliced(struct strv pieces, size_t at, size_t removed, struct strv added)
{
	struct strv result = { 0 };

	for (size_t i = 0; i < at; i++)
		VEC_PUSH(result, pieces.at[i]);
	VEC_EACH(piece, added)
		VEC_PUSH(result, piece);
	for (size_t i = at + removed; i < pieces.n; i++)
		VEC_PUSH(result, pieces.at[i]);
	return result;
}

/* The pieces that the kernel reads come before this index. */
static size_t kernels_end(struct strv pieces)
{
	size_t end = 0;

	while (end < pieces.n && !streq(pieces.at[end], "--") && pieces.at[end][0] != '#')
		end++;
	return end;
}

/* What a variable holds is not ours to edit. */
static bool is_fixed(const struct boot_entry *entry, const char *piece)
{
	return streq(piece, LINE_BREAK) || (entry->variables && piece[0] == '$');
}

static bool holds_in(const struct boot_entry *entry, const struct wish *wish, struct strv pieces)
{
	return wish_holds(wish, boot_entry_expand(entry, strv_join(pieces, " ")), NULL);
}

static void note_drop(struct grub_edit *edit, const char *piece, bool is_needed)
{
	strv_add_once(&edit->dropped, piece);
	if (is_needed)
		strv_add_once(&edit->dropped_for_all, piece);
}

static struct strv forbid(const struct boot_entry *entry, struct strv pieces, const struct wish *wish,
			  struct grub_edit *edit)
{
	for (size_t i = kernels_end(pieces); i-- > 0;) {
		const char *argument = boot_entry_expand(entry, pieces.at[i]);
		/* The other options of pci=a,b are not ours to take away. */
		bool goes_whole = !strchr(argument, ',') || !strchr(wish->text, '=') ||
				  cmdline_mentions(wish->text, argument, NULL);

		if (is_fixed(entry, pieces.at[i]) || wish_holds(wish, argument, NULL) || !goes_whole)
			continue;
		note_drop(edit, pieces.at[i], true);
		pieces = spliced(pieces, i, 1, (struct strv){ 0 });
	}
	/* For an image that has no grub.cfg yet. A size must never go without its count. */
	if (!str_after(wish->text, "hugepagesz"))
		note_drop(edit, grub_words(wish->text), true);
	return pieces;
}

/* Takes out what would beat our pieces although they come later, and other values for their subjects. */
static struct strv make_room(const struct boot_entry *entry, struct strv pieces, const struct wish *wish,
			     struct strv ours, struct grub_edit *edit)
{
	size_t end = kernels_end(pieces);
	bool is_beaten = !holds_in(entry, wish, spliced(pieces, end, 0, ours));
	struct strv kept = { 0 }, editable = { 0 }, subjects = { 0 };

	VEC_EACH(piece, ours)
		VEC_PUSH(subjects, cmdline_subject(boot_entry_expand(entry, piece)));
	for (size_t i = 0; i < pieces.n; i++) {
		const char *piece = pieces.at[i];
		bool beats;

		if (i >= end || is_fixed(entry, piece)) {
			VEC_PUSH(kept, piece);
			continue;
		}
		VEC_PUSH(editable, piece);
		beats = is_beaten && !holds_in(entry, wish, spliced(editable, editable.n, 0, ours));
		if (beats || strv_contains(subjects, cmdline_subject(boot_entry_expand(entry, piece)))) {
			note_drop(edit, piece, beats);
			editable.n--;
		} else {
			VEC_PUSH(kept, piece);
		}
	}
	return kept;
}

static struct strv add(const struct boot_entry *entry, struct strv pieces, const struct wish *wish,
		       struct grub_edit *edit)
{
	struct strv ours = pieces_of(entry->is_bls ? wish->text : grub_words(wish->text)), last;

	if (entry->is_bls && holds_in(entry, wish, pieces))
		return pieces;
	pieces = make_room(entry, pieces, wish, ours, edit);
	last = spliced(pieces, kernels_end(pieces), 0, ours);
	/* Against a first use that stands in a variable, only coming before it helps. */
	return entry->is_bls && !holds_in(entry, wish, last) ? spliced(pieces, 0, 0, ours) : last;
}

const char *options_with(const struct boot_entry *entry, const char *options, struct wishes wishes,
			 struct grub_edit *edit)
{
	struct strv pieces = pieces_of(options);

	VEC_FOREACH(wish, wishes)
		pieces = wish_forbids(wish) ? forbid(entry, pieces, wish, edit) : add(entry, pieces, wish, edit);
	return joined(options, pieces);
}

static size_t count(struct strv pieces, const char *piece)
{
	size_t n = 0;

	VEC_EACH(other, pieces)
		n += streq(other, piece);
	return n;
}

/* Just past the piece's last use, or 0. */
static size_t after_last(struct strv pieces, const char *piece)
{
	while (pieces.n > 0 && !streq(pieces.at[pieces.n - 1], piece))
		pieces.n--;
	return pieces.n;
}

/* Whether somebody has given its subject a value since. */
static bool is_superseded(const char *piece, struct strv now, struct strv before)
{
	VEC_EACH(other, now)
		if (count(before, other) == 0 && streq(cmdline_subject(other), cmdline_subject(piece)))
			return true;
	return false;
}

const char *options_unpatched(const char *options, const struct patch *patch, const char *template)
{
	struct strv now = pieces_of(options), before = pieces_of(patch->before), after = pieces_of(patch->after);
	size_t place = 0;

	VEC_EACH(piece, after)
		if (count(after, piece) > count(before, piece) && count(now, piece) > count(before, piece))
			now = spliced(now, after_last(now, piece) - 1, 1, (struct strv){ 0 });
	/* Each that comes back follows the piece that it followed. */
	VEC_EACH(piece, before) {
		if (count(after, piece) < count(before, piece) && count(now, piece) < count(before, piece) &&
		    (!template || count(pieces_of(template), piece) > 0) && !is_superseded(piece, now, before))
			now = spliced(now, place++, 0, strv_from(WORDS(piece)));
		else if (after_last(now, piece) > 0)
			place = MIN(after_last(now, piece), kernels_end(now));
	}
	return joined(options, now);
}
