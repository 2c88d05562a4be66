/* The options that name running processes, and the devices that a job works with. */
#include "cli/cli.h"
#include "host/gpu/reachable.h"
#include "host/job/job.h"
#include "util/number.h"

static int add_gpu(struct cli *cli, struct pci_list gpus, const char *number, struct pci_list *devices,
		   struct error *error)
{
	uint64_t index = number_or(number, UINT64_MAX);

	if (index >= gpus.n)
		return error_set(error, EXIT_USAGE, "there is no GPU '%s'; %s", number,
				 gpus.n ? str_fmt("use 0 to %zu%s", gpus.n - 1,
						  streq(cli->options.verb, "exec") ? ", or local-rank" : "") :
					  "this host has none");
	VEC_PUSH(*devices, gpus.at[index]);
	return 0;
}

int cli_find_devices(struct cli *cli, struct pci_list gpus, struct pci_list *ret, struct error *error)
{
	const char *gpu = cli->options.text[OPTION_GPU], *device = cli->options.text[OPTION_DEVICE];
	struct strv numbers = str_split(gpu, ",");
	const char *selector, *cause = NULL;

	VEC_EACH(number, numbers)
		if (add_gpu(cli, gpus, number, ret, error) < 0)
			return -1;
	if (gpu)
		return numbers.n ? 0 : add_gpu(cli, gpus, gpu, ret, error);

	selector = selector_parse(device, &cause);
	if (!selector)
		return error_set(error, EXIT_USAGE, "bad selector '%s'; %s", device, cause);
	*ret = selector_find(&cli->host, selector);
	return ret->n ? 0 : error_set(error, EXIT_USAGE, "no device matches %s", selector);
}

bool cli_names_jobs(const struct cli *cli)
{
	return options_have(&cli->options, OPTION(PID) | OPTION(JOB) | OPTION(CONTAINER));
}

int cli_choose_jobs(struct cli *cli, bool or_all, struct error *error)
{
	const char *const *text = cli->options.text;
	bool names_jobs = cli_names_jobs(cli), names_devices = text[OPTION_GPU] || text[OPTION_DEVICE];
	struct job_choice choice = { .all = or_all && !names_jobs,
				     .pid = (pid_t)number_or(text[OPTION_PID], 0),
				     .slurm_job =
					     text[OPTION_JOB] ? number_format(number_or(text[OPTION_JOB], 0)) : NULL,
				     .container = text[OPTION_CONTAINER] };
	struct host *host = &cli->host;

	if (choice.all && names_devices)
		return error_set(error, EXIT_USAGE,
				 "--%s says what a job works with, so it needs --pid, --job or --container",
				 text[OPTION_GPU] ? "gpu" : "device");
	/*
	 * For the caller, --gpu counts the GPUs that it can reach, as exec does. For another process it counts all
	 * GPUs, as reports do.
	 */
	if (names_devices &&
	    cli_find_devices(cli, names_jobs ? pci_gpus(host) : reachable_gpus(host), &choice.devices, error) < 0)
		return -1;
	if (!host_has(host, HAS_OUR_PROCESS) || !(choice.all || names_jobs || names_devices))
		return 0;
	return jobs_choose(host, &choice, error);
}
