#include "resources/qos/drivers.h"
#include "host/net/netdev.h"

static const struct dcb_driver drivers[] = {
	{ WORDS("mlx5_core"), .keeps_link_for_ets = true, .replaces_entries = true },
	{ WORDS("bnxt_en"), .is_bnxt = true },
	{ WORDS("amd-xgbe", "bnx2x", "cxgb4", "fm10k", "i40e", "ixgbe", "mlx4_core", "qede", "qlcnic"),
	  .ignores_dscp = true },
	{},
};

const struct dcb_driver *dcb_driver_of(struct host *host, const char *dir)
{
	const char *name = netdev_driver(host, dir);
	const struct dcb_driver *driver = drivers;

	while (driver->names && !str_in(name, driver->names))
		driver++;
	return driver;
}

/* Adds the DSCP's entries for those priorities or, without are_wanted, removes them. It skips what is already so. */
static int set_entries(struct host *host, const char *dir, unsigned dscp, unsigned priorities, bool are_wanted)
{
	int r = 0;

	for (unsigned priority = 0; priority < N_PRIORITIES && r == 0; priority++) {
		struct dcb now;

		r = dcb_get(host, dir, &now);
		if (r == 0 && priorities & 1U << priority && (bool)(now.dscp[dscp] & 1U << priority) != are_wanted)
			r = dcb_set_dscp(host, dir, dscp, priority, are_wanted);
	}
	return r;
}

/*
 * The old entries are removed first, since bnxt forgets a DSCP when any of its entries goes, and ice takes no second
 * entry. For mlx5 they are removed last, since a table that is empty for a moment would drop it to PCP.
 */
int dcb_write_dscp(struct host *host, const char *dir, unsigned dscp, uint8_t wanted)
{
	int r = dcb_driver_of(host, dir)->replaces_entries ? 0 : set_entries(host, dir, dscp, ~(unsigned)wanted, false);

	if (r < 0)
		return r;
	r = set_entries(host, dir, dscp, wanted, true);
	if (r == 0)
		return set_entries(host, dir, dscp, ~(unsigned)wanted, false);
	/* bnxt leaves an entry in the kernel's table although its firmware has refused it. */
	if (dcb_driver_of(host, dir)->is_bnxt)
		set_entries(host, dir, dscp, wanted, false);
	return r;
}

/* A reset of bnxt's firmware takes ETS and the entries away, but the kernel's table goes on showing the entries. */
static int send_entries_again(struct host *host, const char *dir, const struct dcb *dcb)
{
	int r = 0;

	for (unsigned dscp = 0; dscp < N_DSCPS && r == 0; dscp++) {
		r = dcb_write_dscp(host, dir, dscp, 0);
		if (r == 0)
			r = dcb_write_dscp(host, dir, dscp, dcb->dscp[dscp]);
	}
	return r;
}

/* ETS that has never been set is all zeros, which reads as "0:strict". */
static bool lacks_ets(const struct dcb *dcb)
{
	return streq(ets_state(&dcb->ets), "0:strict");
}

int dcb_write_ets(struct host *host, const char *dir, const char *state)
{
	struct dcb dcb;
	int r = dcb_get(host, dir, &dcb);
	bool had_none = r == 0 && lacks_ets(&dcb);

	ets_lay_out(state, &dcb.ets);
	if (r == 0)
		r = dcb_set_ets(host, dir, &dcb.ets);
	if (r < 0 || !dcb_driver_of(host, dir)->is_bnxt)
		return r;
	/* bnxt picks its lossless queues when PFC is set, from the classes that it has then. So PFC is set again. */
	if (dcb.pfc.pfc_en)
		r = dcb_set_pfc(host, dir, &dcb.pfc);
	return r == 0 && had_none ? send_entries_again(host, dir, &dcb) : r;
}

bool dcb_pfc_needs_ets(struct host *host, const char *dir, const struct dcb *dcb, uint8_t lossless)
{
	return lossless && lacks_ets(dcb) && dcb_driver_of(host, dir)->is_bnxt;
}

static const char *equal_shares(uint8_t lossless)
{
	struct strv others = str_split(lossless > 1 ? priorities_format(lossless & 0xfe) : "", ",");
	size_t share = 100 / (others.n + 1);
	const char *shares = str_fmt("0:%zu", 100 - share * others.n);

	VEC_EACH(priority, others)
		shares = str_fmt("%s,%s:%zu", shares, priority, share);
	return shares;
}

int dcb_write_pfc(struct host *host, const char *dir, uint8_t lossless)
{
	struct dcb dcb;
	int r = dcb_get(host, dir, &dcb);

	if (r == 0 && dcb_pfc_needs_ets(host, dir, &dcb, lossless))
		r = dcb_write_ets(host, dir, equal_shares(lossless));
	dcb.pfc.pfc_en = lossless;
	return r < 0 ? r : dcb_set_pfc(host, dir, &dcb.pfc);
}
