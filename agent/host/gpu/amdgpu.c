/*
 * Each read of a counter makes the driver ask the GPU's registers or its firmware, and add what it finds to a total
 * that it keeps. So reading stops no job and takes nothing from another reader, but it can hang with the firmware.
 */
#include <inttypes.h>
#include <stdio.h>

#include "host/fs/fs.h"
#include "host/gpu/amdgpu.h"
#include "host/pci/ask.h"
#include "util/number.h"

#define COPY_TEXT(array, text) snprintf(array, sizeof(array), "%s", text)

/*
 * Returns the hardware block that a counter's file is about: "umc" for "umc_err_count" or, where the firmware does the
 * counting, for "aca_umc". Returns NULL for other files.
 */
static const char *block_of(const char *file)
{
	return str_ends_with(file, "_err_count") ? str_slice(file, strlen(file) - strlen("_err_count")) :
						   str_after(file, "aca_");
}

/* The text is "ue: 0\nce: 0\nde: 0": uncorrected, corrected and deferred errors. The last may be missing. */
static void take_counts(struct host *host, const char *path, const char *text, struct amdgpu_errors *errors)
{
	uint64_t count;

	if (!number_parse(str_or(str_field(text, "ue"), ""), &count)) {
		host_note_fault(host, "%s has no count: %s", path, text);
		return;
	}
	errors->is_counted = true;
	errors->deferred += number_or(str_field(text, "de"), 0);
	if (count > 0)
		COPY_TEXT(errors->uncorrected,
			  str_fmt("%s%s%s %" PRIu64, errors->uncorrected, *errors->uncorrected ? ", " : "",
				  block_of(path_base(path)), count));
}

/* Linux 6.1 also has a file for each block that cannot count, so only some refusals mean that something is wrong. */
static void read_counters(struct host *host, const char *dir, struct amdgpu_errors *errors)
{
	VEC_EACH(name, fs_list(host, dir)) {
		const char *path = path_join(dir, name), *text;
		struct fs_file file;
		int r;

		if (!block_of(name))
			continue;
		r = fs_read(host, path, FS_MAX_SIZE, &file);
		text = r < 0 ? "" : str_trim(file.text);
		if (streq(text, "Query currently inaccessible")) {
			errors->is_resetting = true;
		} else if (r != -EINVAL && r != -EIO && !streq(text, AMDGPU_REFUSED)) {
			if (fs_check(host, path, r))
				take_counts(host, path, text, errors);
		} else if (str_after(name, "aca_") || streq(block_of(name), "umc")) {
			COPY_TEXT(errors->refused, name);
			return; /* Each further question to firmware that has stopped would take seconds. */
		}
	}
}

/* "0x00000001 : 0x00001000 : R", where R is reserved, P pending and F failed */
static void read_bad_pages(struct host *host, const char *dir, struct amdgpu_errors *errors)
{
	VEC_EACH(line, str_lines(fs_attribute(host, dir, "gpu_vram_bad_pages"))) {
		if (!str_matches(line, WORDS("0x* : [RPF]")))
			host_note_fault(host, "%s/gpu_vram_bad_pages is no list of pages", dir);
		errors->pages_pending += str_ends_with(line, ": P");
		errors->pages_failed += str_ends_with(line, ": F");
	}
}

static void ask(struct host *host, const struct pci_device *gpu, void *answer)
{
	const char *earlier = host_swap_fault(host, NULL), *dir = path_join(gpu->dir, "ras");
	struct amdgpu_errors *errors = answer;

	read_counters(host, dir, errors);
	read_bad_pages(host, dir, errors);
	COPY_TEXT(errors->unread, str_or(host_swap_fault(host, earlier), ""));
}

/* The driver does not wake a GPU for these files. */
bool amdgpu_can_be_asked(struct host *host, struct pci_device *gpu)
{
	return fs_is_dir(host, path_join(gpu->dir, "ras")) &&
	       !streq(fs_attribute(host, gpu->dir, "power/runtime_status"), "suspended");
}

struct map amdgpu_errors_of(struct host *host, struct pci_list gpus)
{
	return pci_ask_each(host, gpus, ask, sizeof(struct amdgpu_errors));
}
