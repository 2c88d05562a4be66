/* A feature file for Kubernetes' Node Feature Discovery, which makes each line a label of the node. */
#include "report/labels.h"
#include "report/report.h"
#include "util/clock.h"

#define PREFIX "feature.node.kubernetes.io/hosttune."

static const char *labels(enum exit_code code, const char *digest, unsigned valid_s)
{
	static const char *const words[] = {
		[EXIT_OK] = "ok",           [EXIT_DRIFT] = "drift",     [EXIT_USAGE] = "error",
		[EXIT_PENDING] = "pending", [EXIT_TROUBLE] = "unknown",
	};
	struct buf out = { 0 };

	/* The labels expire, so that they do not outlive the process that was keeping them true. */
	buf_fmt(&out, "# +expiry-time=%s\n", clock_date_in(valid_s));
	buf_fmt(&out, PREFIX "tuned=%s\n" PREFIX "status=%s\n", code == EXIT_OK ? "true" : "false", words[code]);
	if (digest)
		buf_fmt(&out, PREFIX "digest=%s\n", digest);
	return buf_text(&out);
}

const char *report_labels(const struct outcome *outcome, unsigned valid_s)
{
	return labels(outcome_exit_code(outcome), outcome->circumstances.digest, valid_s);
}

const char *labels_of_health(enum truth healthy)
{
	return str_fmt(PREFIX "healthy=%s\n", healthy == TRUTH_YES ? "true" :
					      healthy == TRUTH_NO  ? "false" :
								     "unknown");
}

const char *report_labels_error(const struct error *error, unsigned valid_s)
{
	return labels(error->code == EXIT_USAGE ? EXIT_USAGE : EXIT_TROUBLE, NULL, valid_s);
}
