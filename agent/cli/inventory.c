#include "inventory/inventory.h"
#include "cli/cli.h"

/* The inventory is JSON, even under --format text. */
int verb_inventory(struct cli *cli, UNUSED struct error *error)
{
	CLEANUP_JSON json_t *inventory = inventory_take(&cli->host);

	buf_add(&cli->out, inventory_format(inventory));
	return json_array_size(json_object_get(inventory, "unread")) > 0 ? EXIT_TROUBLE : EXIT_OK;
}
