/* A variable's file starts with four bytes of attributes. In the variables used here, UTF-16 text and a NUL follow. */
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "host/boot/efi.h"
#include "host/fs/fs.h"
#include "util/io.h"
#include "util/utf8.h"

#define ATTRIBUTES_SIZE 4
#define LASTING_AND_FOR_ALL 7

static const char *path_of(const char *name)
{
	return str_fmt(EFI_VARIABLES_DIR "/%s-4a67b082-0a4c-41cf-b6c7-440b29bb8c4f", name);
}

bool efi_is_absent(struct host *host)
{
	return host_has(host, HAS_BOOTED) && fs_is_dir(host, "/sys/firmware") && !fs_is_dir(host, "/sys/firmware/efi");
}

const char *efi_get(struct host *host, const char *name)
{
	struct buf marked = { 0 };
	struct fs_file file;

	if (!host_has(host, HAS_BOOTED) ||
	    !fs_check(host, path_of(name), fs_read(host, path_of(name), FS_MAX_SIZE, &file)) ||
	    file.size <= ATTRIBUTES_SIZE)
		return NULL;
	buf_add(&marked, "\xff\xfe");
	for (size_t i = ATTRIBUTES_SIZE; i + 1 < file.size && (file.text[i] || file.text[i + 1]); i += 2)
		buf_add_bytes(&marked, file.text + i, 2);
	return str_or(utf8_from_file(marked.text, marked.length, NEW(const char *), NEW(const char *)), "");
}

/* The kernel makes these files immutable, since some firmware does not survive the loss of its own variables. */
static int unprotect(struct host *host, const char *path)
{
	CLEANUP_CLOSE int fd = fs_open(host, path, O_RDONLY, NULL);
	int flags = 0;

	if (fd < 0)
		return fd;
	if (ioctl(fd, FS_IOC_GETFLAGS, &flags) < 0 || !(flags & FS_IMMUTABLE_FL))
		return 0;
	flags &= ~FS_IMMUTABLE_FL;
	return ioctl(fd, FS_IOC_SETFLAGS, &flags) < 0 ? -errno : 0;
}

int efi_set(struct host *host, const char *name, const char *text)
{
	size_t size = ATTRIBUTES_SIZE + 2 * (strlen(str_or(text, "")) + 1);
	char *bytes = mem_alloc(size);
	CLEANUP_CLOSE int fd = -1;
	int r = unprotect(host, path_of(name));

	if (r == 0)
		r = fs_remove(host, path_of(name));
	if ((r < 0 && !fs_is_absent(r)) || !text)
		return fs_is_absent(r) ? 0 : r;
	bytes[0] = LASTING_AND_FOR_ALL;
	for (size_t i = 0; text[i]; i++)
		bytes[ATTRIBUTES_SIZE + 2 * i] = text[i];
	fd = fs_open_or_create(host, path_of(name), 0644);
	return fd < 0 ? fd : io_write_all(fd, bytes, size);
}
