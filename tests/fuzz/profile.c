/* A profile is refused with a message, or what `show` would print of it is a profile too. */
#include "engine/engine.h"
#include "fuzz.h"
#include "profile/writer.h"
#include "report/report.h"
#include "settings/setting.h"

void fuzz(const char *text, size_t size)
{
	struct profile profile = { .name = "input" };
	struct buf shown = { 0 };
	struct error error;

	VEC_PUSH(profile.files, fuzz_file(text, size));
	if (!profile.files.at[0])
		return;
	if (profile_merge(fuzz_nowhere(), fuzz_nowhere(), settings_keys(), &profile, &error) < 0 ||
	    engine_validate(&profile, &error) < 0) {
		REQUIRE(error.code == EXIT_USAGE && *report_text_error(&error));
		return;
	}
	VEC_EACH(entry, profile.entries)
		if (entry->undecided) /* it may contradict another */
			return;
	profile_write(&shown, settings_keys(), profile.entries, 0);
	REQUIRE(fuzz_profile_is_valid(buf_text(&shown)));
}
