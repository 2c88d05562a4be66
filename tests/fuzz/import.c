/* Whatever import prints is a valid profile. */
#include "import/import.h"

#include "fuzz.h"

void fuzz(const char *text, size_t size)
{
	const struct profile_file *file = fuzz_file(text, size);
	struct buf out = { 0 };
	struct error error;

	if (file && import_file(fuzz_nowhere(), file, &out, &error) >= 0)
		REQUIRE(fuzz_profile_is_valid(buf_text(&out)));
}
