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
static size_t spare_size;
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

static char *new_block(size_t size)
{
	struct block *block = mem_malloc(sizeof(*block) + size);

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
		return memset(new_block(size), 0, size);

	size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
	if (!spare || size > spare_size) {
		spare = new_block(BLOCK_SIZE);
		spare_size = BLOCK_SIZE;
	}
	memory = spare;
	spare += size;
	spare_size -= size;
	return memset(memory, 0, size);
}

void *mem_copy(const void *from, size_t size)
{
	return memcpy(mem_alloc(size), from, size);
}

void *mem_grow(void *array, size_t count, size_t *capacity, size_t element_size)
{
	void *larger;

	if (count < *capacity)
		return array;
	*capacity = count ? count * 2 : 1;
	larger = mem_alloc(*capacity * element_size);
	return count ? memcpy(larger, array, count * element_size) : larger;
}

void mem_reset(void)
{
	while (blocks) {
		struct block *next = blocks->next;

		free(blocks);
		blocks = next;
	}
	spare = NULL;
	spare_size = 0;
}
