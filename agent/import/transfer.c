#include "import/transfer.h"
#include "profile/builder.h"

const char *transfer_put(const struct transfer *transfer, const char *const *path, const char *value)
{
	const char *cause = NULL;
	struct entry *entry = builder_set(transfer->draft, path, value, &cause);

	if (entry)
		entry->origin = transfer->origin;
	return entry ? NULL : cause;
}
