/*
 * A line may have a label before it, and whatever is no part of an inventory is passed over:
 *
 *   gpu017: {...}                       clush and pdsh
 *    17: {...}                          srun --label, which also cuts a long line into many, among other hosts' lines
 *   [pod/hosttune-x7k2p/hosttune] {...} kubectl logs --prefix
 *   gpu017 | CHANGED | rc=0 ...         Ansible, with the rest on that line or the next
 */
#include <errno.h>

#include "inventory/inventory_format.h"
#include "inventory/read_collected.h"
#include "util/map.h"
#include "util/utf8.h"

#define MAX_INVENTORY_BYTES ((size_t)64 << 20)

/*
 * A sender collects the pieces of an inventory that have come under one label. The pieces are from malloc(), since the
 * memory pool would never free them.
 */
struct sender {
	const char *label;
	char *pieces;
	size_t length;
};

struct reader {
	collected_fn *take;
	void *context;
	VEC(struct sender *) senders;
	struct map by_label;
	struct sender *file,
		*plain; /* lines without a label are the file's, or those of the host that Ansible has named */
	int n_found;
};

static struct sender *sender_for(struct reader *reader, const char *label, size_t length)
{
	char key[256];
	struct sender *sender;

	snprintf(key, sizeof(key), "%.*s", (int)MIN(length, sizeof(key)), label);
	sender = map_get(&reader->by_label, key);
	if (!sender) {
		sender = NEW_FROM(struct sender, str_copy(key));
		map_set(&reader->by_label, sender->label, sender);
		VEC_PUSH(reader->senders, sender);
	}
	return sender;
}

/* Returns the sender of the line, and advances *text past the label. */
static struct sender *take_label(struct reader *reader, const char **text)
{
	const char *line = *text + strspn(*text, " "), *pod = str_after(line, "[pod/");
	size_t length = strspn(line, LETTERS DIGITS "-_.@");

	if (pod && strstr(pod, "] ")) {
		*text = strstr(pod, "] ") + 2;
		return sender_for(reader, pod, strcspn(pod, "/]"));
	}
	if (length > 0 && str_after(line + length, " | ")) {
		reader->plain = str_ends_with(line, ">>") ? sender_for(reader, line, length) : reader->file;
		return sender_for(reader, line, length);
	}
	if (length == 0 || !str_after(line + length, ": "))
		return reader->plain;
	*text = line + length + 2;
	return sender_for(reader, line, length);
}

/*
 * Passes on the inventories in the JSON at the start of the text. Returns the length of that JSON, or 0 if there is
 * none.
 */
static size_t take_json(struct reader *reader, const struct sender *sender, const char *text)
{
	json_error_t end;
	CLEANUP_JSON json_t *json = json_loads(text, JSON_DISABLE_EOF_CHECK, &end);
	size_t count = json_is_object(json) ? 1 : json_array_size(json); /* jq --slurp makes an array */

	for (size_t i = 0; i < count; i++)
		reader->take(reader->context, sender->label, json_is_object(json) ? json : json_array_get(json, i));
	reader->n_found += (int)count;
	return json ? (size_t)end.position : 0;
}

static void end_pieces(struct reader *reader, struct sender *sender)
{
	char host[256];

	if (sender->pieces && !streq(sender->pieces, "[") && !take_json(reader, sender, sender->pieces)) {
		const char *named = strstr(sender->pieces, "\"host\":\"");
		bool has_name = named && sscanf(named, "\"host\":\"%255[^\"]\"%c", host, &(char){ 0 }) == 2;

		reader->take(reader->context, has_name ? str_copy(host) : sender->label, NULL);
		reader->n_found++;
	}
	free(sender->pieces);
	*sender = (struct sender){ sender->label };
}

static void add_piece(struct reader *reader, struct sender *sender, const char *text)
{
	size_t length = strlen(text);
	char *pieces = realloc(sender->pieces, sender->length + length + 1);

	if (!pieces)
		mem_exhausted();
	memcpy(pieces + sender->length, text, length + 1);
	*sender = (struct sender){ sender->label, pieces, sender->length + length };
	/* An inventory that is spread over many lines, as by jq, has only its last bracket at the margin. */
	if (str_in(text, WORDS("}", "]")) || sender->length > MAX_INVENTORY_BYTES ||
	    streq(pieces + sender->length - MIN(sender->length, strlen(INVENTORY_END)), INVENTORY_END))
		end_pieces(reader, sender);
}

static void take_line(struct reader *reader, const char *text)
{
	struct sender *sender = take_label(reader, &text);
	const char *start =
		(text[0] == '{' || streq(text, "[")) && !sender->pieces ? text : strstr(text, INVENTORY_START);
	size_t length;

	if (start)
		end_pieces(reader, sender);
	/*
	 * Files that lack a final line break leave several inventories on one line, and the first of those may be cut
	 * short.
	 */
	while (start) {
		const char *next;

		length = take_json(reader, sender, start);
		next = strstr(start + MAX(length, 1), INVENTORY_START);
		if (length == 0)
			add_piece(reader, sender, next ? str_slice(start, (size_t)(next - start)) : start);
		if (!next)
			return;
		end_pieces(reader, sender);
		start = next;
	}
	/* When a line is too long for pdsh, pdsh keeps only its end. */
	if (sender->pieces ? !str_after(text, "hosttune: ") : strstr(text, INVENTORY_END) != NULL)
		add_piece(reader, sender, text);
}

/* Windows' shells save what they redirect as UTF-16. */
static void take_utf16(struct reader *reader, FILE *file)
{
	const char *text, *cause, *before = "";
	struct buf bytes = { 0 };
	char chunk[65536];

	for (size_t got; (got = fread(chunk, 1, sizeof(chunk), file)) > 0;)
		buf_add_bytes(&bytes, chunk, got);
	text = utf8_from_file(buf_text(&bytes), bytes.length, &cause, &before);
	VEC_EACH(line, str_split(str_or(text, before), "\r\n"))
		take_line(reader, line);
}

int collected_read(FILE *file, const char *name, collected_fn *take, void *context)
{
	struct reader reader = { take, context };
	char *line = NULL;
	size_t room = 0;
	int r;

	reader.plain = reader.file = sender_for(&reader, name, strlen(name));
	if (ungetc(getc(file), file) >= 0xfe)
		take_utf16(&reader, file);
	for (ssize_t length; (length = getline(&line, &room, file)) > 0;) {
		while (length > 0 && (line[length - 1] == '\n' || line[length - 1] == '\r'))
			line[--length] = '\0';
		take_line(&reader, str_or(str_after(line, "\xef\xbb\xbf"), line));
	}
	r = ferror(file) ? -errno : 0;
	free(line);
	VEC_EACH(sender, reader.senders)
		end_pieces(&reader, sender);
	return r < 0 ? r : reader.n_found;
}
