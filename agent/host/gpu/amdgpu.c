#include <inttypes.h>

#include "host/fs/fs.h"
#include "host/gpu/amdgpu.h"
#include "util/number.h"

struct amdgpu_errors amdgpu_errors(struct host *host, const struct pci_device *gpu)
{
	struct strv counters = fs_glob(host, str_fmt("%s/ras/*_err_count", gpu->dir));
	const char *pages = fs_attribute(host, gpu->dir, "ras/gpu_vram_bad_pages");
	struct amdgpu_errors errors = { counters.n > 0 || pages };

	/* "ue: 0\nce: 0\nde: 0", the last only for memory */
	VEC_EACH(path, counters) {
		const char *text = str_or(fs_line(host, path), ""), *name = path_base(path);
		uint64_t count;

		errors.deferred += strstr(text, "de: ") ? strtoull(strstr(text, "de: ") + strlen("de: "), NULL, 10) : 0;
		if (!number_parse(str_until(str_or(str_after(text, "ue: "), ""), BLANKS), &count))
			host_note_fault(host, "%s has no count: %s", path, text);
		else if (count > 0)
			VEC_PUSH(errors.uncorrected,
				 str_fmt("%s %" PRIu64, str_slice(name, strlen(name) - strlen("_err_count")), count));
	}
	/* "0x00000001 : 0x00001000 : R", where R is reserved, P pending and F failed */
	VEC_EACH(line, str_lines(pages)) {
		if (!str_matches(line, WORDS("0x* : [RPF]")))
			host_note_fault(host, "%s/ras/gpu_vram_bad_pages is no list of pages", gpu->dir);
		errors.pages_pending += str_ends_with(line, ": P");
		errors.pages_failed += str_ends_with(line, ": F");
	}
	return errors;
}
