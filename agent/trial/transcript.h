/*
 * A transcript is what a trial keeps of one output stream of its command: the last match of the metric, and the last
 * lines, for an error message.
 */
#pragma once

#include <regex.h>

#include "util/error.h"

#define TRANSCRIPT_MAX_LINE 65536
#define TRANSCRIPT_TAIL 1024

/* A job may print without end, so a transcript has a fixed size. Initialise it to zero, except for the metric. */
struct transcript {
	const regex_t *metric; /* or NULL */
	bool has_match;
	char match[64];
	bool is_partial; /* the number goes on before or after the match */
	char line[TRANSCRIPT_MAX_LINE + 1];
	size_t line_length;
	char tail[TRANSCRIPT_TAIL + 1];
	size_t tail_length;
};

int transcript_compile_metric(const char *text, regex_t *ret, struct error *error);
void transcript_take(struct transcript *transcript, const char *bytes, size_t size);
/* Processes a last line that has no line break. */
void transcript_finish(struct transcript *transcript);
/*
 * Parses the number in the last match, and fails unless it is above zero. The number may have commas between its
 * thousands.
 */
int transcript_number(const struct transcript *transcript, double *ret, struct error *error);
/* The last few lines, joined into one; or NULL if nothing was printed. */
const char *transcript_last_words(const struct transcript *transcript);
