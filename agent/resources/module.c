/* Whether a kernel module is loaded. The id is its name. A loaded module is never unloaded. */
#include "host/fs/fs.h"
#include "host/system/modules.h"
#include "resources/kinds.h"

static void module_read(struct host *host, const struct resource *resource, struct finding *finding)
{
	if (module_is_present(host, resource->id))
		finding->state = "loaded";
	else if (fs_is_dir(host, "/sys/module"))
		finding->state = "unloaded";
	else
		*finding = host_has(host, HAS_PROGRAMS) ? finding_unknown("there is no /sys/module") :
							  finding_offline(host, "modprobe");
}

static int module_write(struct host *host, const struct resource *resource, UNUSED const char *state,
			struct write_result *result)
{
	result->message = module_load(host, resource->id);
	return result->message ? -EIO : 0;
}

static const char *module_shortfall(UNUSED const struct resource *resource, UNUSED const char *wanted,
				    UNUSED const char *state)
{
	return "modprobe succeeded, but no module of that name is loaded; is the name an alias, or disabled in "
	       "modprobe.d?";
}

const struct resource_kind module_kind = {
	.name = "module",
	.lifetime = LIFETIME_NO_UNDO,
	.not_for_trials = "it would load a module, and that cannot be undone",
	.writer_needs = HAS_PROGRAMS,
	.writer = "modprobe",
	.read = module_read,
	.write = module_write,
	.shortfall = module_shortfall,
};
