#include "fuzz.h"

#include <fcntl.h>

#include "engine/engine.h"
#include "host/fs/fs.h"
#include "settings/setting.h"
#include "state/host_store.h"
#include "util/io.h"
#include "util/json.h"
#include "util/utf8.h"

static struct host tree = { .root_fd = -1 };

struct host *fuzz_nowhere(void)
{
	struct host *host = NEW(struct host);

	host_open(host, HOST_NONE, NULL, &state_store, &(struct error){ 0 });
	return host;
}

struct host *fuzz_tree(void)
{
	REQUIRE(getenv("FUZZ_TREE") &&
		host_open(&tree, HOST_IMAGE, getenv("FUZZ_TREE"), &state_store, &(struct error){ 0 }) == 0);
	return &tree;
}

void fuzz_put(struct host *host, const char *path, const char *bytes, size_t size)
{
	CLEANUP_CLOSE int dir = fs_make_dirs(host, path_dir(path));
	CLEANUP_CLOSE int fd = openat(dir, path_base(path), O_WRONLY | O_CREAT, 0644);

	REQUIRE(io_write_all(fd, bytes, size) == 0 && ftruncate(fd, (off_t)size) == 0);
}

const struct profile_file *fuzz_file(const char *bytes, size_t size)
{
	const char *cause, *before, *text = utf8_from_file(bytes, size, &cause, &before);

	return text ? NEW_FROM(struct profile_file, { "input", text }, FILE_ON_HOST, "/input", "input") : NULL;
}

bool fuzz_profile_is_valid(const char *text)
{
	struct profile profile = { .name = "input" };
	struct error error = { 0 };

	VEC_PUSH(profile.files, fuzz_file(text, strlen(text)));
	if (profile.files.at[0] &&
	    profile_merge(fuzz_nowhere(), fuzz_nowhere(), settings_keys(), &profile, &error) == 0 &&
	    engine_validate(&profile, &error) == 0)
		return true;
	fprintf(stderr, "%s\n%s\n", text, profile.files.at[0] ? error.message : "not text");
	return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	json_setup();
	fuzz(str_slice((const char *)data, size), size);
	host_close(&tree);
	mem_release((struct mem_mark){ 0 });
	return 0;
}
