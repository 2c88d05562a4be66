/* What doctor calls the things that it has examined: in its first line, and in a finding. */
#include "doctor/doctor.h"
#include "host/cpu/cpus.h"
#include "host/fs/fs.h"
#include "host/gpu/nvidia.h"
#include "host/job/job.h"
#include "host/net/netdev.h"
#include "host/net/port.h"
#include "host/pci/nvme.h"

static const char *counted(size_t count, const char *noun)
{
	return str_fmt("%zu %s%s", count, noun, count == 1 ? "" : "s");
}

/* Adds one part for each distinct name. words() makes the part from the name and from how often it occurs. */
static void add_tally(struct strv *parts, struct strv names, const char *(*words)(size_t count, const char *name))
{
	struct map seen = { 0 };

	VEC_EACH(name, names) {
		size_t count = 0;

		VEC_EACH(other, names)
			count += streq(other, name);
		if (map_add(&seen, name))
			VEC_PUSH(*parts, words(count, name));
	}
}

static size_t count_sockets(struct host *host)
{
	struct strv packages = { 0 };

	/*
	 * A node lies within one socket, so one CPU of each node is enough. But firmware may show several sockets as a
	 * single node, and then every CPU is read.
	 */
	struct nodes nodes = nodes_list(host);
	struct cpuset cpus = nodes.n > 1 ? (struct cpuset){ 0 } : cpus_online(host);

	VEC_FOREACH(node, nodes.n > 1 ? nodes : (struct nodes){ 0 })
		if (!cpuset_is_empty(node->cpus))
			cpuset_add(&cpus, cpuset_nth(node->cpus, 0));
	CPUSET_FOREACH(cpu, cpus) {
		const char *package = fs_try_line(host, str_fmt(CPU_DIR "/cpu%d/topology/physical_package_id", cpu));

		if (package)
			strv_add_once(&packages, package);
	}
	return packages.n;
}

static const char *gpu_model(struct host *host, struct pci_device *gpu)
{
	const char *model = nvidia_is_gpu(host, gpu) ? nvidia_gpu_field(host, gpu, "Model") :
						       fs_try_line(host, path_join(gpu->dir, "product_name"));

	if (str_is_empty(model) || streq(model, "Unknown"))
		return str_fmt("GPU %04x:%04x", pci_vendor(host, gpu), pci_device_id(host, gpu));
	return str_or(str_after(model, "NVIDIA "), model);
}

static const char *times(size_t count, const char *model)
{
	return str_fmt("%zu x %s", count, model);
}

static const char *named(struct host *host, struct strv parts)
{
	return str_fmt("%s%s%s", host_name(host), *host_name(host) ? ": " : "", strv_join(parts, ", "));
}

const char *outline_host(struct host *host)
{
	struct strv parts = { 0 }, models = { 0 }, ports = { 0 };
	size_t sockets = count_sockets(host);

	if (sockets > 0)
		VEC_PUSH(parts, counted(sockets, "socket"));
	VEC_PUSH(parts, counted(cpuset_count(cpus_online(host)), "CPU"));
	VEC_EACH(gpu, pci_gpus(host))
		VEC_PUSH(models, gpu_model(host, gpu));
	add_tally(&parts, models, times);
	if (models.n == 0)
		VEC_PUSH(parts, "no GPU");
	VEC_EACH(port, ports_select(host, "rdma"))
		if (port->dir)
			VEC_PUSH(ports, port_is_roce(host, port)                         ? "RoCE port" :
					streq(port_link_layer(host, port), "InfiniBand") ? "InfiniBand port" :
											   "RDMA port");
	add_tally(&parts, ports, counted);
	return named(host, parts);
}

const char *outline_jobs(struct host *host)
{
	struct strv parts = { 0 };

	VEC_EACH(job, jobs_of(host)->list)
		VEC_PUSH(parts, job->ranks.n > 1 ? str_fmt("%s with %zu ranks", job->owner.title, job->ranks.n) :
						   job->owner.title);
	return named(host, strv_from(WORDS(strv_some(parts))));
}

const char *outline_device(struct host *host, const char *address)
{
	struct pci_device *device = pci_find(host, address);
	const char *noun = "device", *name = NULL;
	struct strv names;

	if (device && pci_is_gpu(host, device))
		return pci_title(host, device);
	if (device && pci_is_nvme(host, device)) {
		noun = "drive";
		name = nvme_controller(host, device);
	} else if (device && pci_is_nic(host, device)) {
		noun = "adapter";
		names = pci_rdma_names(host, device);
		names = names.n > 0 ? names : netdevs_of(host, device);
		name = names.n > 0 ? names.at[0] : NULL;
	} else if (device && pci_is_bridge(host, device)) {
		noun = "PCIe switch";
	}
	VEC_EACH(other, selector_find(host, "nvswitch"))
		noun = other == device ? "NVSwitch" : noun;
	return name ? str_fmt("the %s %s (%s)", noun, path_base(name), address) :
		      str_fmt("the %s at %s", noun, address);
}
