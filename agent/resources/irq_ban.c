/*
 * A ban is an entry in irqbalance's own list. That list holds only about 120 IRQs, and a host with RDMA adapters has
 * more. The rest are sealed instead: their smp_affinity, which irqbalance writes, is made read-only. hosttune itself
 * writes smp_affinity_list.
 */
#include "host/fs/fs.h"
#include "host/system/irqbalance.h"
#include "resources/irq.h"
#include "util/number.h"

/* The list ends with its daemon, and a later daemon's may hold someone else's ban of the same IRQ. Hence the pid. */
struct ban {
	unsigned pid, irq;
};

static const char *mask_path(const struct ban *ban)
{
	return str_fmt("%s/smp_affinity", irq_dir(ban->irq));
}

/*
 * A hardened unit, as on Debian 13, gives irqbalance a /proc of its own, and each mount of /proc keeps the mode that it
 * has once seen. So the mode is set in both mounts, and the one in irqbalance's mount counts.
 */
static const char *mask_path_of_daemon(struct host *host, const struct ban *ban)
{
	unsigned pid = irqbalance_pid(host);

	return pid ? str_fmt("/proc/%u/root%s", pid, mask_path(ban)) : mask_path(ban);
}

/* If both files are read-only, the kernel manages the vector, and that is no seal. */
static bool is_sealed(struct host *host, const struct ban *ban)
{
	const char *path = mask_path_of_daemon(host, ban);
	struct stat mask, list;

	return fs_stat(host, path, &mask) == 0 && !(mask.st_mode & 0222) &&
	       fs_stat(host, str_fmt("%s_list", path), &list) == 0 && (list.st_mode & 0222);
}

/*
 * The file in irqbalance's mount is sealed first and unsealed last, so a run that is killed in between can be undone.
 */
static int seal(struct host *host, const struct ban *ban)
{
	int r = fs_set_mode(host, mask_path_of_daemon(host, ban), 0444);

	return r < 0 ? r : fs_set_mode(host, mask_path(ban), 0444);
}

/*
 * Since 1.9.3, irqbalance gives up on an IRQ that it may not write, until it rescans. A rescan is requested before the
 * unsealing, in case this run is killed halfway, and again after it, in case irqbalance has just met the read-only file
 * once more.
 */
static int unseal(struct host *host, const struct ban *ban)
{
	int r = irqbalance_rescan(host);

	if (r == 0)
		r = fs_set_mode(host, mask_path(ban), 0644);
	if (r == 0)
		r = fs_set_mode(host, mask_path_of_daemon(host, ban), 0644);
	return r < 0 ? r : irqbalance_rescan(host);
}

static int read_list(struct host *host, const struct ban *ban, struct strv *ret)
{
	return ban->pid == irqbalance_pid(host) ? irqbalance_bans(host, ret) : 0;
}

static const char *no_answer(int error)
{
	return str_fmt("cannot ask irqbalance, which may move it: %s",
		       error == -EACCES ? "that takes root" : errno_text(error));
}

static void ban_read(struct host *host, const struct resource *resource, struct finding *finding)
{
	const struct ban *ban = resource->data;
	struct strv bans = { 0 };
	int r = read_list(host, ban, &bans);

	if (!host_has(host, HAS_BUS))
		*finding = finding_offline(host, "irqbalance");
	else if (is_sealed(host, ban) && (ban->pid != irqbalance_pid(host) || irqbalance_heeds_modes(host)))
		finding->state = "banned";
	else if (r < 0)
		*finding = finding_unknown(host_denial(host, r, no_answer(r)));
	else
		finding->state = strv_contains(bans, number_format(ban->irq)) ? "banned" : "balanced";
}

static int ban_write(struct host *host, const struct resource *resource, const char *state, struct write_result *result)
{
	const struct ban *ban = resource->data;
	const char *number = number_format(ban->irq);
	bool banning = streq(state, "banned");
	struct strv bans = { 0 }, wanted = { 0 };
	int r;

	host->cache.irqbalance = NULL; /* the list is replaced whole, so start from the latest */
	r = read_list(host, ban, &bans);
	VEC_EACH(other, bans)
		if (!streq(other, number))
			VEC_PUSH(wanted, other);
	if (banning)
		VEC_PUSH(wanted, number);
	if (r == 0 && wanted.n != bans.n)
		r = irqbalance_set_bans(host, wanted);
	if (banning ? r == -E2BIG && irqbalance_heeds_modes(host) : r == 0 && is_sealed(host, ban)) {
		r = banning ? seal(host, ban) : unseal(host, ban);
		if (r < 0)
			result->message = str_fmt("cannot make %s %s for irqbalance: %s", mask_path(ban),
						  banning ? "read-only" : "writable again", errno_text(r));
	} else if (r < 0) {
		result->message = r == -E2BIG ? "irqbalance's list of bans is full; stop it, or tune fewer devices" :
						no_answer(r);
	}
	return r;
}

/* A ban is written before the IRQ's mask, so that irqbalance cannot move the IRQ in between. */
static int ban_rank(UNUSED struct host *host, UNUSED const struct resource *resource, const char *state)
{
	return streq(state, "banned") ? RANK_GROUP : RANK_LATE;
}

static struct resource resource_of(struct ban ban)
{
	return (struct resource){ &irq_ban_kind, str_fmt("irqbalance %u", ban.irq), mem_copy(&ban, sizeof(ban)) };
}

static const char *ban_lasting_name(UNUSED struct host *host, const struct resource *resource)
{
	const struct ban *ban = resource->data;

	return str_fmt("%u/%u", ban->pid, ban->irq);
}

static bool ban_from_name(UNUSED struct host *host, const char *name, struct resource *resource)
{
	struct ban ban = { (unsigned)number_or(path_dir(name), 0), (unsigned)number_or(path_base(name), 0) };

	*resource = resource_of(ban);
	return ban.pid && ban.irq;
}

const struct resource_kind irq_ban_kind = {
	.name = "irqbalance",
	.noun = "IRQs in irqbalance",
	.lifetime = LIFETIME_CLAIM, /* the number may go to another device */
	.read = ban_read,
	.write = ban_write,
	.rank = ban_rank,
	.lasting_name = ban_lasting_name,
	.from_name = ban_from_name,
};

struct resource irq_ban_resource(struct host *host, unsigned irq)
{
	return resource_of((struct ban){ irqbalance_pid(host), irq });
}
