#include "host/job/nccl_topology.h"

#define MAX_DEPTH 64
#define MAX_MASK_WORDS 32 /* of 32 bits, in a cpu_set_t */
#define MAX_TOKEN_LENGTH 254
#define CLASS_DISPLAY 0x03
#define CLASS_ACCELERATOR 0x12

struct tag {
	const char *name;
	unsigned line;
	bool closes, is_single;
	const char *version, *numaid, *affinity, *busid, *class;
};

struct reader {
	const char *at, *end;
	unsigned line;
	struct nccl_topology topology;
};

static bool fail(struct reader *reader, const char *error)
{
	if (!reader->topology.error) {
		reader->topology.error = error;
		reader->topology.line = reader->line;
	}
	return false;
}

static void advance(struct reader *reader, size_t length)
{
	for (; length > 0; length--)
		reader->line += *reader->at++ == '\n';
}

static bool skip(struct reader *reader, const char *text)
{
	bool is_there = str_after(reader->at, text);

	advance(reader, is_there ? strlen(text) : 0);
	return is_there;
}

static const char *take_until(struct reader *reader, const char *stops)
{
	const char *token = str_until(reader->at, stops);

	if (strlen(token) > MAX_TOKEN_LENGTH)
		fail(reader, "a name or a value is too long");
	advance(reader, strlen(token));
	return token;
}

static bool read_attribute(struct reader *reader, struct tag *tag)
{
	const char *name = take_until(reader, "= >/\r\n"), *quote, *value;
	const char **slot = streq(name, "version")  ? &tag->version :
			    streq(name, "numaid")   ? &tag->numaid :
			    streq(name, "affinity") ? &tag->affinity :
			    streq(name, "busid")    ? &tag->busid :
			    streq(name, "class")    ? &tag->class :
						      NULL;

	if (!skip(reader, "="))
		return true;
	quote = *reader->at == '\'' ? "'" : "\"";
	if (!skip(reader, quote))
		return fail(reader, "a value has no quotes");
	value = take_until(reader, quote);
	if (slot && !*slot)
		*slot = value;
	return skip(reader, quote) || fail(reader, "a value does not end");
}

/* False at the end of the file, and on an error. */
static bool read_tag(struct reader *reader, struct tag *tag)
{
	for (;;) {
		const char *end;

		advance(reader, strspn(reader->at, " \r\n"));
		if (!skip(reader, "<!--"))
			break;
		end = memmem(reader->at, (size_t)(reader->end - reader->at), "-->", strlen("-->"));
		if (!end)
			return fail(reader, "a comment does not end");
		advance(reader, (size_t)(end - reader->at) + strlen("-->"));
	}
	if (reader->at == reader->end)
		return false;
	if (!skip(reader, "<"))
		return fail(reader, *reader->at == '\t'                   ? "it has a tab" :
				    str_after(reader->at, "\xef\xbb\xbf") ? "it has a byte order mark" :
									    "it has text outside a tag");
	*tag = (struct tag){ .line = reader->line, .closes = skip(reader, "/") };
	tag->name = take_until(reader, "= >/\r\n");
	while (!tag->closes && skip(reader, " "))
		if (!read_attribute(reader, tag))
			return false;
	tag->is_single = !tag->closes && skip(reader, "/");
	if (tag->is_single)
		take_until(reader, "= >/\r\n");
	if (!skip(reader, ">"))
		return fail(reader, streq(tag->name, "?xml") ? "it has an XML declaration" :
							       "a tag does not end with > on its line");
	return !reader->topology.error;
}

static struct cpuset parse_mask(const char *text)
{
	struct strv words = str_split(text, ",");
	size_t count = MIN(words.n, MAX_MASK_WORDS);
	struct cpuset cpus = { 0 };

	for (unsigned i = 0; i < count; i++) {
		unsigned long bits = strtoul(words.at[count - 1 - i], NULL, 16);

		for (unsigned bit = 0; bit < 32; bit++)
			if (bits >> bit & 1)
				cpuset_add(&cpus, i * 32 + bit);
	}
	return cpus;
}

/*
 * Records the element, and returns whether it is a <system>, <cpu> or <pci> in its proper place. NCCL ignores an
 * element that is out of its place, and all inside it.
 */
static bool take_in(struct reader *reader, const struct tag *tag, size_t depth, long version)
{
	struct nccl_topology *topology = &reader->topology;
	unsigned long class = strtoul(str_or(tag->class, ""), NULL, 16) >> 16;
	long node = tag->numaid ? strtol(tag->numaid, NULL, 0) : -1;
	struct pci_address address;

	if (!streq(tag->name, depth == 0 ? "system" : depth == 1 ? "cpu" : "pci"))
		return false;
	if (depth == 0 && strtol(str_or(tag->version, ""), NULL, 0) != version)
		return fail(reader, str_fmt("its version is not %ld", version));
	if (depth == 1)
		VEC_PUSH(topology->sockets, { tag->line, node >= 0 && node <= CPUSET_MAX ? (int)node : -1,
					      tag->affinity != NULL, parse_mask(tag->affinity) });
	if (depth > 1 && topology->sockets.n > 0 && (class == CLASS_DISPLAY || class == CLASS_ACCELERATOR) &&
	    pci_address_parse(str_or(tag->busid, ""), &address))
		VEC_PUSH(topology->sockets.at[topology->sockets.n - 1].gpus, { address, tag->line });
	return true;
}

struct nccl_topology nccl_topology_parse(const char *text, size_t size, long version)
{
	struct reader reader = { text, text + size, 1 };
	size_t depth = 0, known_depth = 0;
	const char *open[MAX_DEPTH];
	struct tag tag;

	while (!reader.topology.error && read_tag(&reader, &tag)) {
		if (tag.closes) {
			/* NCCL lets a closing tag of any name close an element that it ignores. */
			if (depth == 0 || (--depth < known_depth && !streq(open[depth], tag.name)))
				fail(&reader, "a tag closes another element than the one that is open");
			known_depth = MIN(known_depth, depth);
		} else if (depth == MAX_DEPTH) {
			fail(&reader, "its elements are nested too deeply");
		} else {
			known_depth += known_depth == depth && take_in(&reader, &tag, depth, version) && !tag.is_single;
			if (!tag.is_single)
				open[depth++] = tag.name;
		}
	}
	if (depth > 0)
		fail(&reader, "it ends inside an element");
	return reader.topology;
}
