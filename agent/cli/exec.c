/* Finds the devices that --gpu or --device names, binds beside them, and becomes the command. */
#include <errno.h>

#include "cli/cli.h"
#include "host/cpu/binding.h"
#include "host/cpu/cpus.h"
#include "host/gpu/rank.h"
#include "host/gpu/reachable.h"

static bool are_on_one_node(struct host *host, struct pci_list devices)
{
	VEC_EACH(device, devices)
		if (pci_node(host, device) != pci_node(host, devices.at[0]))
			return false;
	return devices.n > 0;
}

static int find_rank_gpus(struct cli *cli, struct pci_list *devices, struct error *error)
{
	struct strv environment = strv_from((const char *const *)environ);
	struct rank_gpus gpus;
	struct local_rank rank;

	if (!launcher_rank(getpid(), environment, &rank))
		return error_set(error, EXIT_USAGE, "--gpu local-rank needs a launcher that puts a number in %s",
				 launcher_variables());
	if (nodes_list(&cli->host).n <= 1 && !cli->host.fault) /* with one node, there is nothing to bind to */
		return 0;
	gpus = rank_gpus(&cli->host, environment, rank);
	if (!gpus.doubt || are_on_one_node(&cli->host, gpus.devices))
		*devices = gpus.devices;
	else
		outcome_warn(&cli->outcome, "cannot tell this rank's GPU: %s; running unbound",
			     str_or(host_take_fault(&cli->host), gpus.doubt));
	return 0;
}

static int find_devices(struct cli *cli, struct pci_list *devices, struct error *error)
{
	const char *gpu = cli->options.text[OPTION_GPU], *device = cli->options.text[OPTION_DEVICE];

	if (!gpu == !device)
		return error_set(error, EXIT_USAGE, "exec takes one of --gpu and --device");
	if (streq(gpu, "local-rank"))
		return find_rank_gpus(cli, devices, error);
	return cli_find_devices(cli, gpu ? reachable_gpus(&cli->host) : (struct pci_list){ 0 }, devices, error);
}

int verb_exec(struct cli *cli, struct error *error)
{
	const char *const *command = strv_words(cli->options.arguments);
	struct pci_list devices = { 0 };
	const char *warning;
	int cause;

	if (find_devices(cli, &devices, error) < 0)
		return -1;
	warning = devices.n > 0 ? bind_beside(&cli->host, devices) : NULL;
	if (warning)
		outcome_warn(&cli->outcome, "%s", warning);
	output_warnings(cli->outcome.warnings);
	cli->outcome.warnings.n = 0;

	execvp(command[0], (char *const *)command);
	cause = errno;
	return error_set(error, cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE, "cannot run %s: %s", command[0],
			 errno_text(cause));
}
