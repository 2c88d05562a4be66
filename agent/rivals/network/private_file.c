#include "host/fs/fs.h"
#include "rivals/network/managers.h"

const char *private_file_text(struct host *host, const char *path)
{
	struct fs_file file;

	if (fs_read_cached(host, path, &file) == -EACCES && host_has(host, HAS_BOOTED))
		return NULL;
	return conf_text(host, path);
}

bool private_file_read(struct host *host, const char *path, struct conf_lines *lines)
{
	const char *text = private_file_text(host, path);

	if (text)
		conf_parse(text, path, lines);
	return text;
}
