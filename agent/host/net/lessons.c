#include "host/net/lessons.h"
#include "host/fs/store.h"
#include "host/net/netdev.h"
#include "util/json.h"
#include "util/number.h"

static json_t *load(struct host *host)
{
	json_t *lessons = NULL;
	const char *ignored;

	store_read(host, LESSONS_PATH, &lessons, &ignored);
	return lessons ? lessons : store_document();
}

static const char *recall(struct host *host, const char *key)
{
	CLEANUP_JSON json_t *lessons = load(host);

	return json_get_text(lessons, key);
}

/* If it cannot be saved, the next verify merely finds drift, or a flap. */
static void learn(struct host *host, const char *key, const char *value)
{
	CLEANUP_JSON json_t *lessons = load(host);

	json_put_text(lessons, key, value);
	store_write(host, LESSONS_PATH, json_format(lessons, JSON_INDENT(1)), false);
}

static const char *rounding_key(struct host *host, const char *path, const char *value)
{
	return str_fmt("%s of %s", value, netdev_lasting_path(host, path));
}

const char *lesson_rounding(struct host *host, const char *path, const char *value)
{
	return recall(host, rounding_key(host, path, value));
}

void lesson_learn_rounding(struct host *host, const char *path, const char *value, const char *result)
{
	learn(host, rounding_key(host, path, value), result);
}

/* The count of downs starts at 0 or 1, by the driver. Every up but a lasting one has ended in a loss. */
uint64_t netdev_link_losses(struct host *host, const char *dir)
{
	uint64_t ups = netdev_number(host, dir, "carrier_up_count");

	return ups - MIN(ups, netdev_number(host, dir, "carrier"));
}

/* The counts start afresh when the index does. */
static const char *losses_key(struct host *host, const char *dir)
{
	return str_fmt("links lost by interface %s", number_format(netdev_number(host, dir, "ifindex")));
}

uint64_t lesson_own_losses(struct host *host, const char *dir)
{
	return number_or(recall(host, losses_key(host, dir)), 0);
}

void lesson_learn_losses(struct host *host, const char *dir, uint64_t losses_before)
{
	uint64_t losses = netdev_link_losses(host, dir);

	if (losses > losses_before)
		learn(host, losses_key(host, dir),
		      number_format(lesson_own_losses(host, dir) + losses - losses_before));
}
