#include "host/fs/memo.h"
#include "host/fs/store.h"

#define MEMO_DIR STATE_DIR "/memos"

static bool keeps_memos(const struct host *host)
{
	return host_has(host, HAS_OUR_ROOT) && geteuid() == 0;
}

json_t *memo_load(struct host *host, const char *name)
{
	json_t *memo = NULL;
	const char *ignored;

	if (keeps_memos(host))
		store_read(host, str_fmt(MEMO_DIR "/%s.json", name), &memo, &ignored);
	return memo;
}

void memo_save(struct host *host, const char *name, const json_t *memo)
{
	if (keeps_memos(host))
		store_write(host, str_fmt(MEMO_DIR "/%s.json", name), json_format(memo, JSON_COMPACT), true);
}
