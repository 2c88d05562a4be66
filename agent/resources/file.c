#include "resources/file.h"

#include "host/fs.h"
#include "resources/file_quirks.h"
#include "util/utf8.h"

#define MAX_VALUE_SIZE 65536

static bool is_write_only(const struct stat *info)
{
	return (info->st_mode & 0444) == 0 && (info->st_mode & 0222);
}

static struct finding write_only(const char *path)
{
	const char *why = str_fmt("%s is write-only, so it can be neither verified nor undone", path);

	return (struct finding){ .verdict = VERDICT_DIFFERS, .message = why, .refusal = why };
}

static struct finding unreadable(struct host *host, const char *path, int error)
{
	struct finding finding = { 0 };
	struct stat info;

	if (fs_is_absent(error))
		return finding_skipped(REASON_ABSENT, str_fmt("this kernel has no %s",
							      strstr(path, "/cpufreq/") ? path_base(path) : path));
	if (error == -EISDIR)
		return finding_skipped(REASON_ABSENT, str_fmt("%s is a directory, not a value", path));
	if (error == -EACCES && fs_stat(host, path, &info) == 0 && is_write_only(&info))
		return write_only(path);
	if (!quirk_read(host, path, error, &finding))
		fs_check(host, path, error);
	return finding;
}

static void file_read(struct host *host, const struct resource *resource, struct finding *finding)
{
	const char *path = resource->id, *text;
	struct fs_file file;
	int r;

	if (str_after(path, SYSCTL_DIR "/net/") && host_in_other_netns(host)) {
		*finding = finding_unknown("net.* would show this process's network namespace, not the host's");
		return;
	}
	r = fs_read(host, path, MAX_VALUE_SIZE, &file);
	if (r < 0 || is_write_only(&file.stat)) {
		*finding = r < 0 ? unreadable(host, path, r) : write_only(path);
		return;
	}

	text = str_replace_char(str_trim(file.text), '\t', ' ');
	finding->state = str_after(path, "/sys/") ? fs_selected(text) : text;
	finding->secret = host->running && !(file.stat.st_mode & S_IROTH);
	if (strchr(text, '\n') || !utf8_is_valid(text))
		finding->refusal = str_fmt("%s does not hold one line of text, so a change could not be undone", path);
	else if (host->running && !(file.stat.st_mode & 0222))
		finding->refusal = str_fmt("%s is read-only", path);
	quirk_read(host, path, 0, finding);
}

static int file_write(struct host *host, const struct resource *resource, const char *state,
		      struct write_result *result)
{
	const char *path = resource->id, *cause;
	CLEANUP_CLOSE int fd = fs_open_to_write(host, path);
	int r = fd < 0 ? fd : fs_write_value(host, fd, state);

	if (r == 0)
		return 0;
	cause = r == -EMSGSIZE ? "the kernel took only a part of it" : errno_text(r);
	result->message =
		str_also(str_fmt("cannot write '%s' to %s: %s", state, path, cause), quirk_refusal(host, path, r));
	return r;
}

static bool file_from_name(UNUSED struct host *host, const char *name, struct resource *resource)
{
	*resource = file_resource(name);
	return (str_after(name, "/sys/") || str_after(name, SYSCTL_DIR "/")) && path_is_plain(name);
}

const struct resource_kind file_kind = {
	.name = "file",
	.coupled = true,
	.read = file_read,
	.write = file_write,
	.disturbs = quirk_disturbs,
	.rank = quirk_rank,
	.shortfall = quirk_shortfall,
	.from_name = file_from_name,
};

struct resource file_resource(const char *path)
{
	return (struct resource){ &file_kind, path, NULL };
}
