/* Whether each GPU can reach the others' memory. */
#include "host/gpu/nvidia.h"
#include "settings/gpu/check.h"

/*
 * Returns the GPUs that this GPU is tested against. Dead GPUs are left out: a question about one would fail or hang,
 * and the failure would be held against the GPU that was asked.
 */
static struct pci_list peers_of(struct expansion *expansion, struct pci_device *gpu)
{
	struct host *host = expansion->host;
	struct pci_list peers = { 0 };

	PCI_EACH_PART(peer, selector_find(host, expansion->entry->name), host)
		if (!streq(peer->name, gpu->name) && nvidia_is_gpu(host, peer) && !pci_is_passed_through(host, peer) &&
		    !gpu_is_dead(host, peer) && !gpu_is_in_mig(host, peer) &&
		    (!entry_is_auto(expansion->entry) || pci_device_id(host, peer) == pci_device_id(host, gpu)))
			VEC_PUSH(peers, peer);
	return peers;
}

static unsigned count_unreached(struct expansion *expansion, struct pci_device *gpu)
{
	unsigned count = 0;

	VEC_EACH(peer, peers_of(expansion, gpu)) {
		struct nvml_answer answer =
			nvml_ask(expansion->host, gpu, (struct nvml_question){ NVML_P2P, .peer = peer->address });

		count += answer.code == NVML_SUCCESS && !answer.reaches_peer;
	}
	return count;
}

/* Returns why the GPU has no peers to reach, or NULL. */
static const char *lack_of_peers(struct expansion *expansion, struct pci_device *gpu)
{
	struct host *host = expansion->host;

	if (gpu_is_in_mig(host, gpu))
		return GPU_IN_MIG;
	if (entry_is_auto(expansion->entry) && nvidia_is_gpu(host, gpu) && host_has(host, HAS_NVML) &&
	    !gpu_has_fabric(host, gpu))
		return "there is no NVSwitch fabric";
	return NULL;
}

static struct finding check_p2p(struct expansion *expansion, struct pci_device *gpu)
{
	const struct entry *entry = expansion->entry;
	struct constraint wanted = entry_is_auto(entry) ? constraint_exact("1") : entry->constraint;
	struct finding finding = finding_skipped(REASON_ABSENT, "no other NVIDIA GPU matches");
	const char *offence = NULL, *lack = lack_of_peers(expansion, gpu);
	struct host *host = expansion->host;
	struct strv offenders = { 0 };
	struct nvml_answer answer;

	if (lack)
		return finding_skipped(REASON_ABSENT, lack);
	if (gpu_is_dead(host, gpu) && !gpu_check_get(host, gpu, NVML_ALIVE, &answer, &finding))
		return finding;
	VEC_EACH(peer, peers_of(expansion, gpu)) {
		if (!gpu_check_ask(host, gpu, (struct nvml_question){ NVML_P2P, .peer = peer->address }, &answer,
				   &finding))
			return finding;
		/* No GPU reaches one that is cut off. Report only that one, which misses more peers than the rest. */
		if (entry_is_auto(entry) && !answer.reaches_peer &&
		    count_unreached(expansion, peer) > count_unreached(expansion, gpu))
			continue;
		finding = (struct finding){ .found = answer.reaches_peer ? "true" : "false" };
		if (!constraint_holds(&wanted, answer.reaches_peer ? "1" : "0")) {
			offence = finding.found;
			VEC_PUSH(offenders, pci_title(host, peer));
		}
	}
	if (!offence)
		return finding;
	finding = finding_drift(offence, str_fmt("with %s; try: nvidia-smi topo -p2p r", strv_join(offenders, ", ")));
	if (streq(offence, "true"))
		return finding;
	return finding_diagnosed(
		finding, MEND(REBOOT,
			      str_fmt("cannot reach the memory of %s",
				      offenders.n == 1 ? offenders.at[0] : str_fmt("%zu other GPUs", offenders.n)),
			      "end the host's jobs and restart it; if that lasts, see: nvidia-smi topo -p2p r",
			      .impact = gpu_has_fabric(host, gpu) ? IMPACT_BREAKS : IMPACT_SLOWS));
}

static void expand_p2p(struct expansion *expansion)
{
	struct host *host = expansion->host;

	PCI_EACH_PART(gpu,
		      host_has(host, HAS_NVML) ? selector_find(host, expansion->entry->name) : (struct pci_list){ 0 },
		      host)
		if (nvidia_is_gpu(host, gpu) && !lack_of_peers(expansion, gpu))
			VEC_EACH(peer, peers_of(expansion, gpu))
				nvml_look_ahead(host, gpu->address,
						(struct nvml_question){ NVML_P2P, .peer = peer->address });
	devices_check(expansion);
}

const struct setting gpu_peer_settings[] = {
	{
		DEVICE_CHECK("p2p"),
		.key.type = &type_boolean,
		.key.choices = WORDS("auto"),
		.key.help = "Whether the GPU can read and write each other GPU that the selector matches, those in MIG "
			    "mode aside. auto is true where there is an NVSwitch fabric, and is skipped elsewhere.",
		.expand = expand_p2p,
		.check = check_p2p,
		IF_WRONG(SLOWS, EDIT),
		.asks = NVML_ASKS(MIG),
		NO_SURVEY("it belongs to pairs of GPUs, and follows from their links"),
	},
	{},
};
