#include <elf.h>
#include <endian.h>
#include <fcntl.h>

#include "host/fs/fs.h"
#include "host/system/elf_file.h"

#define MAX_ENTRIES 256

/* False unless it is a 64-bit ELF file in our own byte order, as those of all GPU hosts are. */
static bool read_header(int fd, Elf64_Ehdr *ret)
{
	return fd >= 0 && pread(fd, ret, sizeof(*ret), 0) == sizeof(*ret) &&
	       memcmp(ret->e_ident, ELFMAG, SELFMAG) == 0 && ret->e_ident[EI_CLASS] == ELFCLASS64 &&
	       ret->e_ident[EI_DATA] == (BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB);
}

const char *elf_arch(struct host *host, const char *path)
{
	static const char *const names[] = {
		[EM_X86_64] = "x86_64", [EM_AARCH64] = "aarch64", [EM_PPC64] = "ppc64le", [EM_RISCV] = "riscv64"
	};
	CLEANUP_CLOSE int fd = fs_open(host, path, O_RDONLY, NULL);
	Elf64_Ehdr header;

	return read_header(fd, &header) && header.e_machine < ELEMENTSOF(names) ? names[header.e_machine] : NULL;
}

bool elf_is_whole(struct host *host, const char *path)
{
	struct stat info;
	CLEANUP_CLOSE int fd = fs_open(host, path, O_RDONLY, &info);
	Elf64_Ehdr header = { 0 };

	if (!fs_check(host, path, fd))
		return false;
	if (read_header(fd, &header)) /* the section headers come last */
		return header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize <= (uint64_t)info.st_size;
	return memcmp(header.e_ident, "#!", 2) == 0 ||
	       (memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_version != 0);
}

const char *elf_native_arch(struct host *host)
{
	return str_or(elf_arch(host, "/usr/lib/systemd/systemd"), elf_arch(host, "/bin/sh"));
}

/* Reads MAX_ENTRIES entries at the offset. The rest of the table is zeros, and it always ends in a zeroed entry. */
static void *read_table(int fd, uint64_t offset, size_t entry_size)
{
	void *table = mem_alloc(entry_size * (MAX_ENTRIES + 1));

	return offset <= INT64_MAX && pread(fd, table, entry_size * MAX_ENTRIES, (off_t)offset) > 0 ?
		       table :
		       mem_alloc(entry_size * (MAX_ENTRIES + 1));
}

static struct strv needed_libraries(int fd, const Elf64_Ehdr *header)
{
	const Elf64_Phdr *segments = read_table(fd, header->e_phoff, sizeof(Elf64_Phdr));
	size_t n_segments = MIN(header->e_phnum, MAX_ENTRIES);
	const Elf64_Dyn *dynamic = NEW(Elf64_Dyn);
	uint64_t address = 0, strings = 0;
	struct strv names = { 0 };

	for (size_t i = 0; i < n_segments; i++)
		if (segments[i].p_type == PT_DYNAMIC)
			dynamic = read_table(fd, segments[i].p_offset, sizeof(Elf64_Dyn));
	for (const Elf64_Dyn *entry = dynamic; entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag == DT_RPATH || entry->d_tag == DT_RUNPATH) /* it brings its own libraries */
			return names;
		if (entry->d_tag == DT_STRTAB)
			address = entry->d_un.d_ptr;
	}
	for (size_t i = 0; i < n_segments; i++)
		if (segments[i].p_type == PT_LOAD && address - segments[i].p_vaddr < segments[i].p_filesz)
			strings = address - segments[i].p_vaddr + segments[i].p_offset;
	for (const Elf64_Dyn *entry = dynamic; entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == DT_NEEDED)
			VEC_PUSH(names, read_table(fd, strings + entry->d_un.d_val, 1));
	return names;
}

static bool has_library(struct host *host, const char *name)
{
	FOREACH_WORD(dir, WORDS("/usr/lib/*-linux-*", "/lib/*-linux-*", "/usr/lib64", "/lib64", "/usr/lib", "/lib",
				"/usr/local/lib"))
		if (fs_glob(host, path_join(dir, name)).n > 0)
			return true;
	return false;
}

struct strv elf_missing_libraries(struct host *host, const char *path)
{
	CLEANUP_CLOSE int fd = fs_open(host, path, O_RDONLY, NULL);
	struct strv needed = { 0 }, missing = { 0 };
	Elf64_Ehdr header;

	if (fs_check(host, path, fd) && read_header(fd, &header) && has_library(host, "libc.so.6"))
		needed = needed_libraries(fd, &header);
	VEC_EACH(name, needed)
		if (!has_library(host, name))
			VEC_PUSH(missing, name);
	return missing;
}
