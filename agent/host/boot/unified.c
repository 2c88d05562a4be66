/* Unified kernel images and their add-ons. Each is a PE file that may have arguments in a section named .cmdline. */
#include <endian.h>
#include <fcntl.h>

#include "host/boot/efi.h"
#include "host/boot/entries.h"
#include "host/fs/fs.h"

#define HEADER_POINTER_AT 0x3c
#define MAX_SECTION_SIZE 65536U

struct pe_header {
	char magic[4];
	uint16_t machine, n_sections;
	uint32_t date, symbols_at, n_symbols;
	uint16_t optional_header_size, flags;
};

struct pe_section {
	char name[8];
	uint32_t size, address, padded_size, at, unused[4];
};

/*
 * Returns the file's first .cmdline section; later ones are for the image's other profiles. Returns NULL if the file
 * has none, or is not a PE file.
 */
static const char *cmdline_section(struct host *host, const char *path)
{
	CLEANUP_CLOSE int fd = fs_open(host, path, O_RDONLY, NULL);
	struct pe_section section;
	struct pe_header header;
	uint32_t header_at;
	off_t at;

	if (!fs_check(host, path, fd) ||
	    pread(fd, &header_at, sizeof(header_at), HEADER_POINTER_AT) != sizeof(header_at) ||
	    pread(fd, &header, sizeof(header), le32toh(header_at)) != sizeof(header) ||
	    memcmp(header.magic, "PE\0", sizeof(header.magic)) != 0)
		return NULL;
	at = (off_t)le32toh(header_at) + (off_t)sizeof(header) + le16toh(header.optional_header_size);
	for (unsigned i = 0; i < le16toh(header.n_sections); i++, at += (off_t)sizeof(section)) {
		size_t size;
		char *text;

		if (pread(fd, &section, sizeof(section), at) != sizeof(section))
			break;
		if (memcmp(section.name, ".cmdline", sizeof(section.name)) != 0)
			continue;
		size = MIN(MIN(le32toh(section.size), le32toh(section.padded_size)), MAX_SECTION_SIZE);
		text = mem_alloc(size + 1);
		if (pread(fd, text, size, le32toh(section.at)) == (ssize_t)size)
			return text;
		host_note_fault(host, "cannot read the command line in %s", host_path(host, path));
		break;
	}
	return NULL;
}

/* The file of the image that a BLS entry starts, or NULL if it starts a plain kernel. */
static const char *image_of(struct host *host, const struct boot_entry *entry)
{
	const char *name = str_or(boot_entry_field(entry, "uki"), boot_entry_field(entry, "efi"));
	const char *path = str_fmt("%s/%s", path_dir(path_dir(path_dir(entry->path))), str_or(name, entry->kernel));

	return name || (str_ends_with(path, ".efi") && cmdline_section(host, path)) ? path : NULL;
}

/* The stub appends the add-ons for all images, and then the image's own, each group in the order of their names. */
static void take_in_add_ons(struct host *host, struct boot_entry *entry, const char *partition)
{
	const char *image =
		entry->is_bls ? entry->kernel : str_fmt("%s/%s.efi", path_dir(entry->path), boot_entry_name(entry));
	time_t newest = 0;
	struct stat info;

	if (fs_stat(host, entry->path, &info) == 0)
		newest = info.st_mtime;
	FOREACH_WORD(dir, WORDS(str_fmt("%s/loader/addons", partition), str_fmt("%s.extra.d", image))) {
		struct strv names = fs_list(host, dir);

		strv_sort(names);
		VEC_EACH(name, names) {
			const char *path = path_join(dir, name);

			if (!str_matches(name, WORDS("[!.]*.addon.efi")))
				continue;
			entry->options = str_fmt("%s %s", entry->options, str_or(cmdline_section(host, path), ""));
			/* Callers date the command line by entry->path, so point that at the newest file. */
			if (fs_stat(host, path, &info) == 0 && info.st_mtime > newest) {
				newest = info.st_mtime;
				entry->path = path;
			}
		}
	}
}

struct boot_entries boot_entries_unified(struct host *host, struct boot_entries bls)
{
	struct boot_entries images = { 0 }, next = { 0 };
	struct boot_entry entry;

	VEC_FOREACH(other, bls) {
		entry = *other;
		entry.kernel = image_of(host, other);
		if (entry.kernel)
			VEC_PUSH(images, entry);
	}
	FOREACH_WORD(dir, efi_is_absent(host) ? (const char *const[]){ NULL } : ESP_DIRS)
		VEC_EACH(path, fs_glob(host, str_fmt("%s/EFI/Linux/*.efi", dir)))
			VEC_PUSH(images, { path, path, "", .kernel = path });
	if (images.n == 0)
		return next;
	entry = *boot_entry_default(host, images);
	if (!*str_trim(entry.options))
		entry.options = cmdline_section(host, entry.kernel);
	if (!entry.options)
		return next;
	take_in_add_ons(host, &entry, path_dir(path_dir(path_dir(entry.path))));
	entry.cmdline = boot_entry_expand(&entry, entry.options);
	VEC_PUSH(next, entry);
	return next;
}
