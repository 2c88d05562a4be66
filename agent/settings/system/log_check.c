#include "settings/system/log_check.h"
#include "host/fs/fs.h"
#include "host/system/kernel_log.h"

static struct finding unreadable_log(struct host *host, int error)
{
	if (!host_has(host, HAS_OUR_PROCESS) && (fs_is_absent(error) || error == -EBADFD))
		return finding_offline(host, "the kernel log");
	return finding_unknown(
		host_denial(host, error,
			    str_fmt("cannot read the kernel log, " KMSG_PATH ": %s; it takes root, on the host itself",
				    errno_text(error))));
}

const struct kernel_log *log_check_read(struct expansion *expansion)
{
	const struct kernel_log *log;
	int r = kernel_log_read(expansion->host, &log);

	if (r < 0)
		claim_finding(expansion, unreadable_log(expansion->host, r), "");
	return r < 0 ? NULL : log;
}

void log_check_wrapped(struct expansion *expansion, const char *things, bool lenient)
{
	struct finding finding =
		finding_unknown(str_fmt("the kernel log has wrapped, and the system journal does not have all "
					"the rest, so some %s of this boot may not be counted",
					things));

	/* Root may find the missing lines in the system journal, so other users are told that it takes root. */
	if (host_has(expansion->host, HAS_OUR_PROCESS) && geteuid() != 0) {
		claim_finding(
			expansion,
			finding_unknown(host_denial(expansion->host, -EACCES,
						    "the kernel log has wrapped, and reading the rest takes root")),
			"kernel log");
		return;
	}
	finding.warning = finding.message;
	claim_finding(expansion, finding, "kernel log")->lenient = lenient;
}
