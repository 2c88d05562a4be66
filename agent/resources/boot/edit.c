/*
 * Options are handled as a list of pieces. A piece is a word, or a size of huge page together with its count, or the
 * break between two lines of options.
 */
#include "resources/boot/edit.h"
#include "host/boot/cmdline.h"

#define LINE_BREAK "\n"

struct editor {
	const struct boot_entry *entry;
	struct strv pieces;
	struct grub_edit *edit;
	struct map subjects; /* a cache: piece -> cmdline_subject() */
};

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

/* Joins the pieces. If they only extend the old text, all its blanks are kept; otherwise only its leading ones are. */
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

/* Returns a new list, with the added pieces inserted before that index. */
static struct strv spliced(struct strv pieces, size_t at, struct strv added)
{
	struct strv result = { 0 };

	VEC_RESERVE(result, pieces.n + added.n);
	for (size_t i = 0; i < at; i++)
		VEC_PUSH(result, pieces.at[i]);
	VEC_EACH(piece, added)
		VEC_PUSH(result, piece);
	for (size_t i = at; i < pieces.n; i++)
		VEC_PUSH(result, pieces.at[i]);
	return result;
}

static void put_in(struct strv *pieces, size_t at, struct strv added)
{
	VEC_EACH(piece, added) {
		VEC_PUSH(*pieces, piece);
		memmove((void *)(pieces->at + at + 1), (void *)(pieces->at + at),
			(pieces->n - 1 - at) * sizeof(*pieces->at));
		pieces->at[at++] = piece;
	}
}

static void take_out(struct strv *pieces, size_t at)
{
	pieces->n--;
	memmove((void *)(pieces->at + at), (void *)(pieces->at + at + 1), (pieces->n - at) * sizeof(*pieces->at));
}

/* Returns the index at which the kernel's arguments end: that of "--", of a comment, or the end of the list. */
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

/* Whether the wish would hold with our pieces inserted before that index. */
static bool holds_in(const struct boot_entry *entry, const struct wish *wish, struct strv pieces, size_t at,
		     struct strv ours)
{
	MEM_SCRATCH();

	return wish_holds(wish, boot_entry_expand(entry, strv_join(spliced(pieces, at, ours), " ")), NULL);
}

static void note_drop(struct grub_edit *edit, const char *piece, bool is_needed)
{
	strv_add_once(&edit->dropped, piece);
	if (is_needed)
		strv_add_once(&edit->dropped_for_all, piece);
}

static bool is_forbidden(const struct boot_entry *entry, const char *piece, const struct wish *wish)
{
	MEM_SCRATCH();
	const char *argument = boot_entry_expand(entry, piece);

	if (is_fixed(entry, piece) || wish_holds(wish, argument, NULL))
		return false;
	/* The other options of pci=a,b are not ours to take away. */
	return !strchr(argument, ',') || !strchr(wish->text, '=') || cmdline_mentions(wish->text, argument, NULL);
}

static void forbid(struct editor *editor, const struct wish *wish)
{
	for (size_t i = kernels_end(editor->pieces); i-- > 0;) {
		if (!is_forbidden(editor->entry, editor->pieces.at[i], wish))
			continue;
		note_drop(editor->edit, editor->pieces.at[i], true);
		take_out(&editor->pieces, i);
	}
	/*
	 * Drop the argument even if no line has it, for an image that has no grub.cfg yet. But hugepagesz= must never
	 * be dropped without its count.
	 */
	if (!str_after(wish->text, "hugepagesz"))
		note_drop(editor->edit, grub_words(wish->text), true);
}

static const char *subject_of(struct editor *editor, const char *piece)
{
	if (!map_get(&editor->subjects, piece)) {
		struct mem_scratch scratch = mem_scratch_begin();
		char *subject = mem_scratch_keep(&scratch, cmdline_subject(boot_entry_expand(editor->entry, piece)));

		map_set(&editor->subjects, piece, subject);
	}
	return map_get(&editor->subjects, piece);
}

/* Whether the wish would fail if our pieces followed the editable pieces up to and including that index. */
static bool is_beaten_at(const struct editor *editor, size_t index, const struct wish *wish, struct strv ours)
{
	MEM_SCRATCH();
	struct strv editable = { 0 };

	for (size_t i = 0; i <= index; i++)
		if (!is_fixed(editor->entry, editor->pieces.at[i]))
			VEC_PUSH(editable, editor->pieces.at[i]);
	return !holds_in(editor->entry, wish, editable, editable.n, ours);
}

/* Removes the pieces that would override ours even from an earlier position, and other values of the same arguments. */
static void make_room(struct editor *editor, const struct wish *wish, struct strv ours)
{
	size_t end = kernels_end(editor->pieces);
	bool is_beaten = !holds_in(editor->entry, wish, editor->pieces, end, ours);
	struct strv subjects = { 0 };

	VEC_EACH(piece, ours)
		VEC_PUSH(subjects, subject_of(editor, piece));
	for (size_t i = 0; i < end;) {
		const char *piece = editor->pieces.at[i];
		bool is_ours_to_edit = !is_fixed(editor->entry, piece);
		bool beats = is_ours_to_edit && is_beaten && is_beaten_at(editor, i, wish, ours);

		if (beats || (is_ours_to_edit && strv_contains(subjects, subject_of(editor, piece)))) {
			note_drop(editor->edit, piece, beats);
			take_out(&editor->pieces, i);
			end--;
		} else {
			i++;
		}
	}
}

static void add(struct editor *editor, const struct wish *wish)
{
	const struct boot_entry *entry = editor->entry;
	struct strv ours = pieces_of(entry->variables ? grub_words(wish->text) : wish->text);
	size_t end;

	if (entry->is_bls && holds_in(entry, wish, editor->pieces, 0, (struct strv){ 0 }))
		return;
	make_room(editor, wish, ours);
	end = kernels_end(editor->pieces);
	/* If the first use of an argument wins, and a variable holds one, our pieces have to go to the front. */
	put_in(&editor->pieces, entry->is_bls && !holds_in(entry, wish, editor->pieces, end, ours) ? 0 : end, ours);
}

const char *options_with(const struct boot_entry *entry, const char *options, struct wishes wishes,
			 struct grub_edit *edit)
{
	struct editor editor = { entry, pieces_of(options), edit };

	VEC_FOREACH(wish, wishes) {
		if (wish_forbids(wish))
			forbid(&editor, wish);
		else
			add(&editor, wish);
	}
	return joined(options, editor.pieces);
}

static size_t count(struct strv pieces, const char *piece)
{
	size_t n = 0;

	VEC_EACH(other, pieces)
		n += streq(other, piece);
	return n;
}

/* Returns the index just past the piece's last use, or 0. */
static size_t after_last(struct strv pieces, const char *piece)
{
	while (pieces.n > 0 && !streq(pieces.at[pieces.n - 1], piece))
		pieces.n--;
	return pieces.n;
}

/* Whether somebody has given the piece's argument another value since the patch. */
static bool is_superseded(const char *piece, struct strv now, struct strv before)
{
	MEM_SCRATCH();

	VEC_EACH(other, now)
		if (count(before, other) == 0 && streq(cmdline_subject(other), cmdline_subject(piece)))
			return true;
	return false;
}

const char *options_unpatched(const char *options, const struct patch *patch, const char *template)
{
	struct strv now = pieces_of(options), before = pieces_of(patch->before), after = pieces_of(patch->after);
	struct strv offered = pieces_of(str_or(template, ""));
	size_t place = 0;

	VEC_EACH(piece, after)
		if (count(after, piece) > count(before, piece) && count(now, piece) > count(before, piece))
			take_out(&now, after_last(now, piece) - 1);
	/* Each piece that is put back goes after the piece that it used to follow. */
	VEC_EACH(piece, before) {
		if (count(after, piece) < count(before, piece) && count(now, piece) < count(before, piece) &&
		    (!template || count(offered, piece) > 0) && !is_superseded(piece, now, before))
			put_in(&now, place++, strv_from(WORDS(piece)));
		else if (after_last(now, piece) > 0)
			place = MIN(after_last(now, piece), kernels_end(now));
	}
	return joined(options, now);
}
