#include "util/error.h"

#include "util/utf8.h"

const char *origin_format(struct origin origin)
{
	return origin.source ? str_fmt("%s:%u", origin.source->name, origin.line) : NULL;
}

const char *origin_line(struct origin origin)
{
	struct strv lines = str_lines(origin.source ? origin.source->text : NULL);

	return origin.line > 0 && origin.line <= lines.n ? lines.at[origin.line - 1] : NULL;
}

struct origin origin_after(const struct source *source, const char *text)
{
	struct strv lines = str_lines(str_fmt("%s.", text));

	return (struct origin){ source, (unsigned)lines.n, (unsigned)utf8_length(lines.at[lines.n - 1]) };
}

const char *errno_text(int error)
{
	return strerror(abs(error));
}
