#include "inventory/snapshot_format.h"
#include "host/fs/fs.h"
#include "inventory/platform.h"
#include "state/holding.h"

int snapshot_version(struct host *tree, struct error *error)
{
	const char *text = fs_line(tree, SNAPSHOT_MARK);
	CLEANUP_JSON json_t *mark = json_loads(str_or(text, ""), 0, NULL);
	unsigned version = json_get_number(mark, "version");

	/*
	 * Versions 1 and 2 have no mark. Every kernel has a clock source, and version 1 kept neither that nor the
	 * generation.
	 */
	if (!text && !tree->fault)
		return fs_exists(tree, CLOCK_SOURCE_PATH) || fs_exists(tree, HOLDING_PATH) ? 2 : 1;
	if (version == 0 || version > SNAPSHOT_VERSION)
		return error_set(error, EXIT_TROUBLE, "cannot read %s: %s", host_path(tree, SNAPSHOT_MARK),
				 version ? "it is from a newer hosttune; use that one" : "it is damaged");
	return (int)version;
}

bool snapshot_migrate(int version, json_t *inventory)
{
	/* The other properties that version 1 lacks are IF_PRESENT, so they need no note. */
	if (version == 1)
		FOREACH_WORD(name, WORDS("clock source", INVENTORY_GENERATION))
			inventory_note(inventory, "unknown", name);
	return version == 1;
}
