/* Finds the devices that --gpu or --device names, binds beside them, and becomes the command. */
#include <errno.h>

#include "cli/cli.h"
#include "host/cpu/binding.h"
#include "host/gpu/nvidia.h"
#include "util/number.h"

static int add_gpu(struct pci_list gpus, const char *number, struct pci_list *devices, struct error *error)
{
	uint64_t index = number_or(number, UINT64_MAX);

	if (index >= gpus.n)
		return error_set(error, EXIT_USAGE, "there is no GPU '%s'; %s", number,
				 gpus.n ? str_fmt("use 0 to %zu, or local-rank", gpus.n - 1) : "this host has none");
	VEC_PUSH(*devices, gpus.at[index]);
	return 0;
}

static const char *local_rank(void)
{
	FOREACH_WORD(name, WORDS("LOCAL_RANK", "SLURM_LOCALID", "OMPI_COMM_WORLD_LOCAL_RANK"))
		if (!str_is_empty(getenv(name)))
			return getenv(name);
	return NULL;
}

/* CUDA's default order is fastest first, which is address order only among GPUs of one model. */
static void warn_about_order(struct cli *cli, struct pci_list gpus)
{
	VEC_EACH(gpu, gpus)
		if (pci_device_id(&cli->host, gpu) != pci_device_id(&cli->host, gpus.at[0]) &&
		    !streq(getenv("CUDA_DEVICE_ORDER"), "PCI_BUS_ID"))
			outcome_warn(&cli->outcome, "the GPUs differ in model, so CUDA may number them otherwise; set "
						    "CUDA_DEVICE_ORDER=PCI_BUS_ID");
}

static void add_by_uuid(struct cli *cli, struct pci_list gpus, const char *uuid, struct pci_list *devices)
{
	VEC_EACH(gpu, gpus)
		if (str_after(str_or(nvidia_gpu_field(&cli->host, gpu, "GPU UUID"), ""),
			      str_or(str_after(str_until(uuid, "/"), "MIG-"), uuid)))
			VEC_PUSH(*devices, gpu);
	if (devices->n != 1) {
		outcome_warn(&cli->outcome, "cannot tell which GPU %s is; running unbound", uuid);
		devices->n = 0;
	}
}

static int add_rank(struct cli *cli, struct pci_list gpus, struct pci_list *devices, struct error *error)
{
	const char *gpu = local_rank(), *list = getenv("CUDA_VISIBLE_DEVICES");
	struct strv visible = str_split(str_or(list, ""), ", ");
	uint64_t rank;

	if (!gpu || !number_parse(gpu, &rank))
		return error_set(
			error, EXIT_USAGE,
			"--gpu local-rank needs a number in LOCAL_RANK, SLURM_LOCALID or OMPI_COMM_WORLD_LOCAL_RANK");
	if (visible.n == 1) /* as with srun --gpus-per-task=1, where each task sees only its own */
		rank = 0;
	if (list && rank >= visible.n)
		return error_set(error, EXIT_USAGE, "local rank %s has no GPU in CUDA_VISIBLE_DEVICES=%s", gpu, list);
	if (list)
		gpu = visible.at[rank];

	if (str_after(gpu, "GPU-") || str_after(gpu, "MIG-")) {
		add_by_uuid(cli, gpus, gpu, devices);
		return 0;
	}
	warn_about_order(cli, gpus);
	return add_gpu(gpus, gpu, devices, error);
}

static int find_gpus(struct cli *cli, const char *text, struct pci_list *devices, struct error *error)
{
	struct pci_list gpus = nvidia_visible_gpus(&cli->host);
	struct strv numbers = str_split(text, ",");

	if (streq(text, "local-rank"))
		return add_rank(cli, gpus, devices, error);
	VEC_EACH(number, numbers)
		if (add_gpu(gpus, number, devices, error) < 0)
			return -1;
	return numbers.n ? 0 : add_gpu(gpus, text, devices, error);
}

static int find_devices(struct cli *cli, struct pci_list *devices, struct error *error)
{
	const char *gpu = cli->options.text[OPTION_GPU], *device = cli->options.text[OPTION_DEVICE];
	const char *selector, *cause = NULL;

	if (!gpu == !device)
		return error_set(error, EXIT_USAGE, "exec takes one of --gpu and --device");
	if (gpu)
		return find_gpus(cli, gpu, devices, error);

	selector = selector_parse(device, &cause);
	if (!selector)
		return error_set(error, EXIT_USAGE, "bad selector '%s'; %s", device, cause);
	*devices = selector_find(&cli->host, selector);
	return devices->n ? 0 : error_set(error, EXIT_USAGE, "no device matches %s", selector);
}

int verb_exec(struct cli *cli, struct error *error)
{
	const char *const *command = strv_words(cli->options.arguments);
	struct pci_list devices = { 0 };
	int cause;

	if (find_devices(cli, &devices, error) < 0)
		return -1;
	if (devices.n > 0)
		VEC_EACH(warning, bind_beside(&cli->host, devices))
			outcome_warn(&cli->outcome, "%s", warning);
	output_warnings(cli->outcome.warnings);
	cli->outcome.warnings.n = 0;

	execvp(command[0], (char *const *)command);
	cause = errno;
	return error_set(error, cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE, "cannot run %s: %s", command[0],
			 errno_text(cause));
}
