/* The codes and immediate actions are from NVIDIA's Xid catalog of October 2025. It calls other codes unused. */
#include "host/gpu/xid.h"
#include "util/cpuset.h"

#define LINK_CODES "74,136,144-150,155"

#define NOTHING "no action is needed", false
#define RESTART_JOB "restart the application", false, XID_TAKES_RELAUNCH
#define ASK_NVIDIA "if it comes again, ask NVIDIA", false
#define RESET_GPU "drain the host and reset the GPU", true, XID_TAKES_RESET
#define RESET_LINKS "drain the host, reset the GPU, and check its links", true, XID_TAKES_RESET
#define RESTART_HOST "restart the host", true, XID_TAKES_REBOOT

static const struct row {
	const char *codes;
	struct xid_meaning meaning;
} rows[] = {
	{ "8", { "a channel timed out", RESTART_JOB } },
	{ "11,25,32,80", { "the GPU was sent bad commands or data", RESTART_JOB } },
	{ "13,69", { "graphics engine exception", RESTART_JOB } },
	{ "31", { "GPU memory page fault", RESTART_JOB } },
	{ "37-38,66-67", { "the driver or its firmware has made an error", NOTHING } },
	{ "39-41,70-72,75-77,85,126-135", { "copy engine exception", RESTART_JOB } },
	{ "43", { "the GPU stopped processing an application's work", NOTHING } },
	{ "44", { "a fault in a context switch", NOTHING } },
	{ "45", { "cleanup after an earlier error, or after a job was killed", "see the Xid before it", false } },
	{ "46,109,158", { "the GPU timed out", RESET_GPU } },
	{ "48,171-172", { "double-bit ECC error", RESET_GPU } },
	{ "54", { "the GPU lacks auxiliary power", "check its power cables", true } },
	{ "60,68,82-84,86,88-89,96-105,139", { "an exception in a video or image engine", RESTART_JOB } },
	{ "62,169", { "a microcontroller has halted", RESET_GPU } },
	{ "63", { "a memory row was marked for remapping", "memory_health says whether that takes a reset", false } },
	{ "64", { "remapping a memory row failed", RESET_GPU } },
	{ LINK_CODES, { "NVLink error", RESET_LINKS } },
	{ "78", { "a virtual GPU did not start", "update the host's or the guest's driver", false } },
	{ "79", { "the GPU has fallen off the bus", RESTART_HOST } },
	{ "92", { "many single-bit ECC errors", ASK_NVIDIA } },
	{ "93", { "the infoROM is written too often", ASK_NVIDIA } },
	{ "94", { "contained memory error", RESTART_JOB } },
	{ "95", { "uncontained memory error", RESET_GPU } },
	{ "14,106-107", { "a test message", NOTHING } },
	{ "108", { "a peer's access over NVLink had a bad address", NOTHING } },
	{ "110", { "a security fault", RESET_GPU } },
	{ "119", { "GSP time-out", RESET_GPU } },
	{ "120", { "GSP error", RESET_GPU } },
	{ "121", { "a corrected error on the link to the CPU", NOTHING } },
	{ "137", { "a peer's access over NVLink was refused", NOTHING } },
	{ "140", { "an ECC error that the driver could not recover from", RESET_GPU } },
	{ "141,152-153", { "an error in an engine that the driver has dealt with", NOTHING } },
	{ "142", { "an error in a video encoder", ASK_NVIDIA } },
	{ "143", { "the GPU did not initialise", RESET_GPU } },
	{ "151",
	  { "the keys of confidential computing were not rotated", "restart the virtual machine", true,
	    XID_TAKES_REBOOT } },
	{ "154",
	  { "the driver asks for a recovery", "see GPU Recovery Action in nvidia-smi -q", true, XID_TAKES_RESET } },
	{ "156", { "a part of the GPU is to be retired", RESET_GPU } },
	{ "157,160-161", { "a part of the GPU was, or could not be, retired", ASK_NVIDIA } },
	{ "159", { "an error on the coherent link to the CPU", "see whether the driver asks for a recovery", false } },
	/* The catalog has no action for these. */
	{ "162-165", { "a report of the power smoothing circuit", ASK_NVIDIA } },
	{ "166,170", { "a violation of the GPU's protection", ASK_NVIDIA } },
	{ "168", { "errors in its protected memory have reduced its capacity", ASK_NVIDIA } },
	{ "167", { "a fatal PCIe time-out", RESET_GPU } },
	/* These are newer than the catalog, and from the driver's nverror.h, which gives no actions. */
	{ "173,181", { "the link to the CPU has failed", RESET_GPU } },
	{ "175", { "the memory subsystem has hung", RESET_GPU } },
	{ "176", { "many corrected PCIe errors", "if it comes again, reseat the GPU", false } },
	{ "177", { "a memory bank was marked for remapping", "memory_health says whether that takes a reset", false } },
	{ "178", { "an address translation by a peer met poisoned memory", RESTART_JOB } },
	{ "179", { "the GPU has cut itself off, to contain an error", RESET_GPU } },
	{ "180", { "an error in a self-test", ASK_NVIDIA } },
	{ "182", { "a PCIe reset has failed", RESTART_HOST } },
};

/*
 * NVLink's hardware units. The low bits of a report's first number name the unit: ten bits (old_id) before driver 575,
 * and seven (id) since. Each bit of the second number is an error. An error that is not listed here is judged by what
 * its line states, or by an Xid 154 after it.
 */
static const struct unit {
	unsigned code, old_id, id;
	uint32_t ignored, fatal;
} units[] = {
	{ 144, 0x021, 0x01, 0x2d, 0x12 },           /* SAW_MVB */
	{ 145, 0x062, 0x03, 0x80000000, 0 },        /* RLW_CTRL */
	{ 145, 0x082, 0x04, 0x80000300, 0xc0 },     /* RLW_REMAP */
	{ 145, 0x0a2, 0x05, 0x80000001, 0x2 },      /* RLW_RSPCOL */
	{ 145, 0x0c2, 0x06, 0x8000000f, 0 },        /* RLW_RXPIPE */
	{ 145, 0x0e2, 0x07, 0x80000002, 0x31 },     /* RLW_SRC_TRACK */
	{ 145, 0x102, 0x08, 0x80010001, 0x120002 }, /* RLW_TAGSTATE */
	{ 146, 0x123, 0x09, 0x80000003, 0x4 },      /* TLW_CTRL */
	{ 146, 0x143, 0x0a, 0x80000003, 0x4 },      /* TLW_RX, pipe 0 */
	{ 146, 0x143, 0x0b, 0x80000003, 0x4 },      /* TLW_RX, pipe 1 */
	{ 146, 0x163, 0x0c, 0x80000003, 0x4 },      /* TLW_TX, pipe 0 */
	{ 146, 0x163, 0x0d, 0x80000003, 0x4 },      /* TLW_TX, pipe 1 */
	{ 147, 0x184, 0x0e, 0x80000001, 0 },        /* TREX */
	{ 148, 0x005, 0x0f, 0x80000000, 0 },        /* NVLPW */
};

static bool is_unit(uint32_t interrupt, unsigned old_id, unsigned id)
{
	return (interrupt & 0x3ff) == old_id || (interrupt & 0x7f) == id;
}

/* Xid 149 differs: either its first number holds a reason, or its second is a plain number and not a set of bits. */
static enum xid_severity decode_netir(uint32_t interrupt, uint32_t status, enum xid_severity stated)
{
	unsigned reason = interrupt >> 20 & 0x3f;

	/* A link has gone down. Reasons 38 and 40 are the only reports that say "Fatal" and need no action. */
	if (is_unit(interrupt, 0x1c6, 0x11))
		return reason == 38 || reason == 40 ? XID_IGNORED : stated;
	if (stated == XID_FATAL)
		return stated;
	if (is_unit(interrupt, 0x226, 0x13)) /* NETIR_BER_EVENT */
		return status <= 3 ? XID_IGNORED : stated;
	return is_unit(interrupt, 0x246, 0x14) && status == 3 ? XID_IGNORED : stated; /* NETIR_MFDE_EVENT */
}

enum xid_severity xid_decode(unsigned code, uint32_t interrupt, uint32_t status, enum xid_severity stated)
{
	if (code == 149)
		return decode_netir(interrupt, status, stated);
	for (const struct unit *unit = units; unit < units + ELEMENTSOF(units); unit++) {
		if (unit->code != code || !is_unit(interrupt, unit->old_id, unit->id))
			continue;
		if (stated == XID_FATAL || status & unit->fatal)
			return XID_FATAL;
		return status && !(status & ~unit->ignored) ? XID_IGNORED : stated;
	}
	return stated;
}

static struct xid_meaning catalogued(unsigned code)
{
	struct cpuset codes;

	for (size_t i = 0; i < ELEMENTSOF(rows); i++)
		if (cpuset_parse_list(rows[i].codes, &codes) && cpuset_has(codes, code))
			return rows[i].meaning;
	return (struct xid_meaning){ "unknown to hosttune", "look it up in NVIDIA's Xid catalog", false };
}

struct xid_meaning xid_meaning(const struct xid_count *count)
{
	struct xid_meaning meaning = catalogued(count->code);

	if (count->is_switch && count->severity == XID_FATAL)
		return (struct xid_meaning){ "a fatal NVSwitch error", "drain the host, and restart it", true,
					     XID_TAKES_REBOOT };
	if (count->is_switch)
		return (struct xid_meaning){ count->severity == XID_NONFATAL ? "a non-fatal NVSwitch error" :
									       "an NVSwitch reports an event",
					     ASK_NVIDIA };
	if (count->code == XID_RECOVERY_CHANGED && count->severity == XID_NONFATAL)
		return (struct xid_meaning){ "the driver no longer asks for a recovery", NOTHING };
	if (count->severity == XID_IGNORED)
		return (struct xid_meaning){ "an NVLink event that NVIDIA's catalog ignores", NOTHING };
	if (count->severity == XID_NONFATAL)
		return (struct xid_meaning){ str_fmt("%s, not fatal", meaning.what), ASK_NVIDIA };
	if (count->severity == XID_FATAL && !meaning.is_fault)
		return (struct xid_meaning){ meaning.what, RESET_GPU };
	return meaning;
}

bool xid_is_about_links(unsigned code)
{
	struct cpuset codes;

	return cpuset_parse_list(LINK_CODES, &codes) && cpuset_has(codes, code);
}
