#include "util/mem.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#ifndef __has_feature
#define __has_feature(name) 0
#endif

/* AddressSanitizer sees an overrun only if every object is a block of its own. */
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define BLOCK_SIZE ((size_t)0)
#else
#define BLOCK_SIZE ((size_t)64 * 1024)
#endif

struct block {
	struct block *next;
	alignas(max_align_t) char data[];
};

static struct block *blocks;
static char *spare;
static size_t spare_size, used;
static void (*exhaustion_handler)(void);

void mem_on_exhaustion(void (*handler)(void))
{
	exhaustion_handler = handler;
}

void mem_exhausted(void)
{
	if (exhaustion_handler)
		exhaustion_handler();
	abort();
}

void *mem_malloc(size_t size)
{
	void *memory = malloc(size ? size : 1);

	if (!memory)
		mem_exhausted();
	return memory;
}

/* Returns zeroed memory. A large block comes straight from the kernel, so its unused pages cost nothing. */
static char *new_block(size_t size)
{
	struct block *block = calloc(1, sizeof(*block) + size);

	if (!block)
		mem_exhausted();

	used += size;
	block->next = blocks;
	blocks = block;
	return block->data;
}

void *mem_alloc(size_t size)
{
	char *memory;

	if (size > SIZE_MAX / 4)
		mem_exhausted();
	if (size + 1 > BLOCK_SIZE / 4)
		return new_block(size);

	size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
	if (!spare || size > spare_size) {
		spare = new_block(BLOCK_SIZE);
		spare_size = BLOCK_SIZE;
	}
	memory = spare;
	spare += size;
	spare_size -= size;
	return memory;
}

void *mem_copy(const void *from, size_t size)
{
	return memcpy(mem_alloc(size), from, size);
}

void *mem_reserve(void *array, size_t count, size_t *capacity, size_t wanted, size_t element_size)
{
	void *larger;

	if (wanted <= *capacity)
		return array;
	*capacity = wanted;
	larger = mem_alloc(wanted * element_size);
	return count ? memcpy(larger, array, count * element_size) : larger;
}

void *mem_grow(void *array, size_t count, size_t *capacity, size_t element_size)
{
	return count < *capacity ? array : mem_reserve(array, count, capacity, count ? count * 2 : 1, element_size);
}

struct mem_mark mem_mark(void)
{
	/* Give up the rest of the current block: a release frees whole blocks, so none may span the mark. */
	spare_size = 0;
	return (struct mem_mark){ blocks, used };
}

size_t mem_used_since(struct mem_mark mark)
{
	return used - mark.used;
}

void mem_release(struct mem_mark mark)
{
	while (blocks != mark.block) {
		struct block *next = blocks->next;

		free(blocks);
		blocks = next;
	}
	used = mark.used;
	spare = NULL;
	spare_size = 0;
}

struct mem_scratch mem_scratch_begin(void)
{
	return (struct mem_scratch){ { blocks, used }, spare, spare_size };
}

/* The free space of the block that was current at the start is handed out again, so zero what was taken of it. */
void mem_scratch_end(const struct mem_scratch *scratch)
{
	size_t taken = scratch->spare_size - (blocks == scratch->mark.block ? spare_size : 0);

	mem_release(scratch->mark);
	spare = scratch->spare;
	spare_size = scratch->spare_size;
	if (spare)
		memset(spare, 0, taken);
}

char *mem_scratch_keep(const struct mem_scratch *scratch, const char *text)
{
	size_t size = text ? strlen(text) + 1 : 0;
	char *saved = text ? memcpy(mem_malloc(size), text, size) : NULL, *kept;

	mem_scratch_end(scratch);
	kept = saved ? mem_copy(saved, size) : NULL;
	free(saved);
	return kept;
}
