/* The kernel's answers about DCB. Whatever a NIC holds, its state as text must bring the same back. */
#include "host/net/dcb.h"
#include "resources/qos/priorities.h"

#include "fuzz.h"

static void check_states(const struct dcb *dcb)
{
	struct ieee_ets restored = { 0 };

	REQUIRE(priorities_of(priorities_format(dcb->pfc.pfc_en)) == dcb->pfc.pfc_en);
	ets_lay_out(ets_state(&dcb->ets), &restored);
	REQUIRE(memcmp(restored.prio_tc, dcb->ets.prio_tc, N_PRIORITIES) == 0);
	REQUIRE(streq(ets_state(&restored), ets_state(&dcb->ets)) &&
		streq(ets_shares(&restored), ets_shares(&dcb->ets)));
}

void fuzz(const char *text, size_t size)
{
	/* A copy of just that size, so that the sanitizer sees a read of even one byte too many. */
	char *bytes = malloc(MAX(size, 1));
	struct netlink_bytes answer;
	struct dcb dcb;

	REQUIRE(bytes);
	memcpy(bytes, text, size);
	if (netlink_unwrap((struct netlink_bytes){ bytes, size }, &answer) == 0) {
		REQUIRE(dcb_parse_result(answer) <= 0);
		if (dcb_parse(answer, &dcb) == 0)
			check_states(&dcb);
	}
	free(bytes);
}
