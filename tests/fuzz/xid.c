/* The kernel log's records. A snapshot's excerpt gives the same counts. */
#include "host/xid.h"

#include "fuzz.h"

void fuzz(const char *text, UNUSED size_t size)
{
	struct xid_log log = { 0 }, again = { 0 };

	xid_parse(&log, text);
	xid_parse(&again, xid_format(&log));
	REQUIRE(log.counts.n == again.counts.n && streq(xid_format(&log), xid_format(&again)));
}
