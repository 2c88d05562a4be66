#include "host/pci/config.h"

#include <fcntl.h>
#include <pci/pci.h>
#include <setjmp.h>

#include "host/fs/fs.h"

#define HEADER_SIZE 64
#define EXTENDED_START 0x100
#define SPACE_SIZE 4096

struct space {
	size_t size; /* how much of it has been read */
	uint8_t bytes[SPACE_SIZE];
	uint8_t excerpt[SPACE_SIZE]; /* the same bytes, with zeros for all that hosttune does not use */
};

static const struct capability {
	unsigned id, type, fill;
	unsigned start, end; /* the part of the space in which its list of capabilities lies */
	unsigned length;     /* up to the last register that is used */
} capabilities[] = {
	[PCI_CAPABILITY_EXPRESS] = { PCI_CAP_ID_EXP, PCI_CAP_NORMAL, PCI_FILL_CAPS, HEADER_SIZE, EXTENDED_START,
				     PCI_EXP_LNKCTL + 4 },
	[PCI_CAPABILITY_ACS] = { PCI_EXT_CAP_ID_ACS, PCI_CAP_EXTENDED, PCI_FILL_EXT_CAPS, EXTENDED_START, SPACE_SIZE,
				 PCI_ACS_CTRL + 2 },
};

/* libpci's error callback must not return, and gets no context. Only a damaged pci.ids can be recovered from. */
static jmp_buf *libpci_recovery;
static bool libpci_is_starting;

static void __attribute__((noreturn)) on_libpci_error(UNUSED char *format, ...)
{
	if (libpci_recovery)
		longjmp(*libpci_recovery, 1);
	mem_exhausted();
}

/* Until its error callback is set, libpci calls exit(1) when memory runs out, and status 1 would mean drift. */
static void on_libpci_exit(void)
{
	if (libpci_is_starting)
		mem_exhausted();
}

static void on_libpci_warning(UNUSED char *format, ...)
{
}

/* libpci only interprets bytes here. With an empty dump as its source it cannot reach any real device. */
static struct pci_access *libpci(struct host *host)
{
	static char parameter[] = "dump.name", empty[] = "/dev/null";

	if (!host->libpci) {
		static bool guarded;

		guarded = guarded || atexit(on_libpci_exit) == 0;
		libpci_is_starting = true;
		host->libpci = pci_alloc();
		libpci_is_starting = false;
		host->libpci->method = PCI_ACCESS_DUMP;
		host->libpci->error = on_libpci_error;
		host->libpci->warning = on_libpci_warning;
		pci_set_param(host->libpci, parameter, empty);
		pci_init(host->libpci);
	}
	return host->libpci;
}

void pci_config_close(struct host *host)
{
	if (host->libpci)
		pci_cleanup(host->libpci);
	host->libpci = NULL;
}

static int read_bytes(int fd, unsigned offset, void *bytes, size_t size)
{
	ssize_t got = pread(fd, bytes, size, offset);

	if (got < 0)
		return -errno;
	return (size_t)got < size ? -ENODATA : 0;
}

/*
 * Returns the capability's offset, or a negative errno. A list that points outside its part of the space is refused, so
 * that it cannot send a write to another register.
 */
static int find_in_list(struct pci_dev *device, int fd, struct space *space, const struct capability *wanted)
{
	int r = read_bytes(fd, wanted->start, space->bytes + wanted->start, wanted->end - wanted->start);

	if (r < 0)
		return r;
	space->size = wanted->end;
	pci_fill_info(device, (int)wanted->fill);
	for (const struct pci_cap *cap = device->first_cap; cap; cap = cap->next) {
		unsigned length = cap->id == wanted->id ? wanted->length : 4;

		if (cap->type != wanted->type)
			continue;
		if (cap->addr < wanted->start || cap->addr + length > wanted->end)
			return -EBADMSG;
		memcpy(space->excerpt + cap->addr, space->bytes + cap->addr, length);
		if (cap->id == wanted->id)
			return (int)cap->addr;
	}
	return -EOPNOTSUPP;
}

/*
 * Some old chips hang on a read of a register that they lack. So each part of the space is read only if the part before
 * it shows that it exists.
 */
static int find(struct host *host, int fd, struct space *space, enum pci_capability capability)
{
	int r = read_bytes(fd, 0, space->bytes, HEADER_SIZE);
	struct pci_dev *device;

	if (r < 0)
		return r;
	space->size = HEADER_SIZE;
	memcpy(space->excerpt, space->bytes, PCI_BASE_ADDRESS_0);
	space->excerpt[PCI_CAPABILITY_LIST] = space->bytes[PCI_CAPABILITY_LIST];
	if (memcmp(space->bytes + PCI_COMMAND, "\xff\xff\xff\xff", 4) == 0)
		return -ENODEV;
	if (!(space->bytes[PCI_STATUS] & PCI_STATUS_CAP_LIST)) {
		space->size = EXTENDED_START; /* nothing of interest is missing */
		return -EOPNOTSUPP;
	}

	device = pci_get_dev(libpci(host), 0, 0, 0, 0);
	pci_setup_cache(device, space->bytes, SPACE_SIZE);
	for (enum pci_capability next = PCI_CAPABILITY_EXPRESS; next <= capability && r >= 0; next++)
		r = find_in_list(device, fd, space, &capabilities[next]);
	pci_free_dev(device);
	return r;
}

static int locate(struct host *host, struct pci_device *device, int fd, enum pci_capability capability)
{
	int *known = &device->capability[capability];
	struct space space;
	int r;

	if (*known)
		return *known;
	space = (struct space){ 0 };
	r = find(host, fd, &space, capability);
	if (r > 0 && capability == PCI_CAPABILITY_EXPRESS)
		device->express_type = (space.bytes[r + PCI_EXP_FLAGS] & PCI_EXP_FLAGS_TYPE) >> 4;
	if (r > 0 || r == -EOPNOTSUPP)
		*known = r;
	return r;
}

static int open_config(struct host *host, const struct pci_device *device, int flags)
{
	int fd = fs_open(host, path_join(device->dir, "config"), flags, NULL);

	return fd == -ENOENT && fs_exists(host, device->dir) ? -ENODATA : fd;
}

int pci_config_read(struct host *host, struct pci_device *device, struct pci_register reg, uint16_t *ret)
{
	CLEANUP_CLOSE int fd = open_config(host, device, O_RDONLY);
	int r = fd < 0 ? fd : locate(host, device, fd, reg.capability);
	uint8_t bytes[2];

	if (r < 0)
		return r;
	r = read_bytes(fd, (unsigned)r + reg.offset, bytes, sizeof(bytes));
	if (r < 0)
		return r;
	if (bytes[0] == 0xff && bytes[1] == 0xff)
		return -ENODEV;
	*ret = (uint16_t)(bytes[1] << 8 | bytes[0]);
	return 0;
}

int pci_config_write(struct host *host, struct pci_device *device, struct pci_register reg, uint16_t value)
{
	CLEANUP_CLOSE int fd = open_config(host, device, O_RDWR);
	int r = fd < 0 ? fd : locate(host, device, fd, reg.capability);
	const uint8_t bytes[2] = { (uint8_t)value, (uint8_t)(value >> 8) };
	ssize_t written;

	if (r < 0)
		return r;
	written = pwrite(fd, bytes, sizeof(bytes), (off_t)r + reg.offset);
	if (written < 0)
		return -errno;
	return (size_t)written < sizeof(bytes) ? -EMSGSIZE : 0;
}

int pci_config_type(struct host *host, struct pci_device *device)
{
	int r = device->capability[PCI_CAPABILITY_EXPRESS];

	if (r == 0) {
		CLEANUP_CLOSE int fd = open_config(host, device, O_RDONLY);

		r = fd < 0 ? fd : locate(host, device, fd, PCI_CAPABILITY_EXPRESS);
	}
	return r < 0 ? r : device->express_type;
}

const char *pci_config_error(struct host *host, int error)
{
	if (error == -ENODEV)
		return "its config space reads as all ones: the device is powered off or gone";
	if (error == -EBADMSG)
		return "its list of capabilities is damaged";
	if (error != -ENODATA)
		return host_denial(host, error, str_fmt("cannot read its config space: %s", errno_text(error)));
	if (!host_has(host, HAS_REAL_KERNEL))
		return "the tree does not hold that part of its config space; capture it as root";
	return host_denial(host, -EPERM, "that part of its config space cannot be read; it takes root (CAP_SYS_ADMIN)");
}

size_t pci_config_excerpt(struct host *host, struct pci_device *device, const char **ret)
{
	CLEANUP_CLOSE int fd = open_config(host, device, O_RDONLY);
	struct space space = { 0 };

	if (fd >= 0)
		find(host, fd, &space, PCI_CAPABILITY_ACS);
	*ret = mem_copy(space.excerpt, SPACE_SIZE);
	return space.size;
}

const char *pci_product_name(struct host *host, struct pci_device *device)
{
	const unsigned vendor = pci_vendor(host, device), id = pci_device_id(host, device);
	struct pci_access *access = libpci(host);
	const char *volatile found = NULL;
	jmp_buf recovery;
	char name[256];

	libpci_recovery = &recovery;
	/* Skip udev's hardware database: libpci leaks memory at each miss there. */
	if (setjmp(recovery) == 0)
		found = pci_lookup_name(access, name, sizeof(name),
					PCI_LOOKUP_VENDOR | PCI_LOOKUP_DEVICE | PCI_LOOKUP_NO_HWDB, vendor, id);
	libpci_recovery = NULL;
	return found ? str_copy(found) : str_fmt("%04x:%04x", vendor, id);
}
