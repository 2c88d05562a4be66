#pragma once

/* What the libFuzzer targets share. Each defines fuzz(), and aborts where a property does not hold. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "host/host.h"
#include "profile/files.h"

#define REQUIRE(condition)                                         \
	do {                                                       \
		if (!(condition)) {                                \
			fputs("not so: " #condition "\n", stderr); \
			abort();                                   \
		}                                                  \
	} while (0)

/* The text ends with a NUL that the size does not count. */
void fuzz(const char *text, size_t size);

/* A host where nothing exists. */
struct host *fuzz_nowhere(void);
/* A scratch tree, which keeps its files from one input to the next. */
struct host *fuzz_tree(void);
void fuzz_put(struct host *host, const char *path, const char *bytes, size_t size);
/* NULL if it is not text. */
const struct profile_file *fuzz_file(const char *bytes, size_t size);
/* Whether it loads, and its settings can hold together. */
bool fuzz_profile_is_valid(const char *text);
