#include "trial/transcript.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

#define LAST_LINES 3

int transcript_compile_metric(const char *text, regex_t *ret, struct error *error)
{
	char cause[128];
	int r;

	/* POSIX would read \d as the letter d, and the expression would never match. */
	if (strstr(text, "\\d"))
		return error_set(error, EXIT_USAGE,
				 "--metric is a POSIX extended expression, so write 0-9 in brackets for \\d");
	r = regcomp(ret, text, REG_EXTENDED);
	if (r != 0) {
		regerror(r, ret, cause, sizeof(cause));
		return error_set(error, EXIT_USAGE, "--metric '%s' is no regular expression: %s", text, cause);
	}
	if (ret->re_nsub > 0)
		return 0;
	regfree(ret);
	return error_set(error, EXIT_USAGE, "--metric needs a group around the number, as in '([0-9.]+) tokens/s'");
}

static bool is_digit(const char *line, regoff_t at)
{
	return at >= 0 && isdigit((unsigned char)line[at]);
}

/* Whether the character at that offset is a comma between thousands. */
static bool is_separator(const char *line, regoff_t at)
{
	return is_digit(line, at - 1) && line[at] == ',' && strspn(line + at + 1, DIGITS) == 3;
}

/* Whether the number goes on across that edge of the group: as in 12|3, 1.|5, 1,|234 and 1e+|04. */
static bool cuts_number(const char *line, regoff_t edge, regmatch_t whole)
{
	regoff_t sign = edge - (edge > 0 && strchr("+-", line[edge - 1]));
	const char *rest = line + edge;

	if (is_digit(line, edge - 1) && is_digit(line, edge))
		return true;
	/* Text that the expression itself matches around the group is no part of the number. */
	if (edge == whole.rm_so && is_digit(line, edge))
		return is_separator(line, edge - 1) ||
		       (is_digit(line, sign - 2) && strchr(sign == edge ? ".eE" : "eE", line[sign - 1]));
	if (edge == whole.rm_eo && is_digit(line, edge - 1) && *rest)
		return is_separator(line, edge) || (*rest == '.' && is_digit(rest, 1)) ||
		       (strchr("eE", *rest) && is_digit(rest, rest[1] == '+' || rest[1] == '-' ? 2 : 1));
	return false;
}

void transcript_finish(struct transcript *transcript)
{
	const char *line = transcript->line;
	regmatch_t groups[2];

	transcript->line[transcript->line_length] = '\0';
	if (transcript->metric && transcript->line_length > 0 &&
	    regexec(transcript->metric, line, ELEMENTSOF(groups), groups, 0) == 0 && groups[1].rm_so >= 0) {
		snprintf(transcript->match, sizeof(transcript->match), "%.*s", (int)(groups[1].rm_eo - groups[1].rm_so),
			 line + groups[1].rm_so);
		transcript->has_match = true;
		transcript->is_partial =
			cuts_number(line, groups[1].rm_so, groups[0]) || cuts_number(line, groups[1].rm_eo, groups[0]);
	}
	transcript->line_length = 0;
}

static void keep_tail(struct transcript *transcript, const char *bytes, size_t size)
{
	size_t taken = MIN(size, TRANSCRIPT_TAIL), kept = MIN(transcript->tail_length, TRANSCRIPT_TAIL - taken);

	memmove(transcript->tail, transcript->tail + transcript->tail_length - kept, kept);
	memcpy(transcript->tail + kept, bytes + size - taken, taken);
	transcript->tail_length = kept + taken;
}

void transcript_take(struct transcript *transcript, const char *bytes, size_t size)
{
	keep_tail(transcript, bytes, size);
	/* A progress bar ends its lines with a carriage return. */
	for (size_t i = 0; i < size && transcript->metric; i++) {
		if (bytes[i] == '\n' || bytes[i] == '\r' || bytes[i] == '\0')
			transcript_finish(transcript);
		else if (transcript->line_length < TRANSCRIPT_MAX_LINE)
			transcript->line[transcript->line_length++] = bytes[i];
	}
}

int transcript_number(const struct transcript *transcript, double *ret, struct error *error)
{
	const char *match = transcript->match;
	struct buf plain = { 0 };
	char *end;

	if (transcript->is_partial)
		return error_set(error, EXIT_DRIFT,
				 "--metric took '%s' from the output, which is only a part of a number; widen the "
				 "group, as in ([0-9.,e+-]+)",
				 match);
	for (regoff_t at = 0; match[at]; at++)
		if (!is_separator(match, at))
			buf_add_bytes(&plain, match + at, 1);
	*ret = strtod(buf_text(&plain), &end);
	if (*end || !*match || !isfinite(*ret))
		return error_set(error, EXIT_DRIFT, "--metric took '%s' from the output, which is no number", match);
	return *ret > 0 ? 0 :
			  error_set(error, EXIT_DRIFT,
				    "--metric took '%s' from the output, but a ratio needs a number above zero", match);
}

const char *transcript_last_words(const struct transcript *transcript)
{
	struct strv lines = str_split(str_slice(transcript->tail, transcript->tail_length), "\r\n"), last = { 0 };

	for (size_t i = lines.n - MIN(lines.n, LAST_LINES); i < lines.n; i++)
		VEC_PUSH(last, str_trim(lines.at[i]));
	return last.n ? strv_join(last, " / ") : NULL;
}
