#include "settings/gpu/check.h"
#include "host/fs/fs.h"
#include "host/gpu/nvidia.h"

bool gpu_check_ask(struct host *host, struct pci_device *gpu, struct nvml_question question, struct nvml_answer *ret,
		   struct finding *ret_failure)
{
	ret->code = NVML_SUCCESS;
	if (gpu_ask(host, gpu, question, ret, ret_failure))
		return true;
	if (nvml_is_fault(ret->code))
		ret_failure->verdict = VERDICT_DIFFERS;
	return false;
}

bool gpu_check_get(struct host *host, struct pci_device *gpu, enum nvml_query query, struct nvml_answer *ret,
		   struct finding *ret_failure)
{
	return gpu_check_ask(host, gpu, (struct nvml_question){ .query = query }, ret, ret_failure);
}

bool gpu_is_in_mig(struct host *host, struct pci_device *gpu)
{
	return gpu_try(host, gpu, NVML_MIG).mode.now;
}

bool claim_if_no_nvidia(struct expansion *expansion)
{
	bool none = !nvidia_driver_version(expansion->host) && nvidia_gpus(expansion->host).n == 0;

	if (none)
		claim_absent(expansion, "no NVIDIA GPU");
	return none;
}

struct strv gpus_with_driver(struct host *host)
{
	return nvidia_driver_version(host) ? strv_from(WORDS("gpu")) : (struct strv){ 0 };
}

/* The driver's own list of GPUs takes one read, where finding them on the bus takes hundreds. */
void settings_look_ahead(struct host *host, const struct profile *profile, struct strv only)
{
	struct pci_address gpu, peer;
	struct strv names = { 0 };
	unsigned asks = 0;

	VEC_EACH(entry, profile->entries)
		if (setting_is_selected(only, entry->setting) &&
		    (!entry->name || str_in(entry->name, WORDS("gpu", "all"))))
			asks |= setting_of(entry->key)->asks;
	if (asks && host_has(host, HAS_NVML))
		names = fs_list(host, NVIDIA_PROC_DIR "/gpus");
	host_take_fault(host); /* the checks meet it again */

	VEC_EACH(name, names) {
		if (!pci_address_parse(name, &gpu))
			continue;
		for (enum nvml_query query = 0; query < N_NVML_QUERIES; query++)
			if (asks & 1U << query && query != NVML_P2P &&
			    (query != NVML_INFOROM || !nvidia_inforom_was_valid(host, name)))
				nvml_look_ahead(host, gpu, (struct nvml_question){ .query = query });
		VEC_EACH(other, names)
			if (asks & NVML_ASKS(P2P) && other != name && pci_address_parse(other, &peer))
				nvml_look_ahead(host, gpu, (struct nvml_question){ NVML_P2P, .peer = peer });
	}
}
