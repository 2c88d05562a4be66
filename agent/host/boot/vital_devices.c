#include "host/boot/vital_devices.h"
#include "host/fs/fs.h"
#include "host/net/netdev.h"

/*
 * Virtual functions are left out, since something has to make them anew in each boot. So is nouveau, which runs no job,
 * and has to be blacklisted for a boot before NVIDIA's driver can be installed.
 */
struct strv vital_devices(struct host *host)
{
	struct strv devices = { 0 };

	VEC_EACH(gpu, pci_gpus(host))
		if (pci_driver(host, gpu) && !streq(pci_driver(host, gpu), "nouveau") &&
		    !pci_is_virtual_function(host, gpu))
			VEC_PUSH(devices, gpu->name);
	VEC_EACH(link, fs_glob(host, NET_CLASS_DIR "/*")) {
		const char *dir = fs_realpath(host, link);

		/* Reading the carrier of an interface that is down fails, which is no fault. */
		if (dir && fs_is_dir(host, dir) && netdev_has_port(host, dir) &&
		    !fs_link(host, path_join(dir, "device/physfn")) &&
		    streq(fs_try_line(host, path_join(dir, "carrier")), "1"))
			VEC_PUSH(devices, path_base(link));
	}
	return devices;
}

const char *vital_device_loss(const char *device)
{
	return str_fmt(strchr(device, ':') ? "the GPU at %s had no driver" : "%s was gone or had no link", device);
}
