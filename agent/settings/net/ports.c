/* The rates and errors of the ports of a host's fabric. */
#include <inttypes.h>

#include "host/fs/fs.h"
#include "host/net/netdev.h"
#include "settings/net/port_check.h"
#include "util/number.h"

static struct finding check_rate(struct expansion *expansion, const struct port *port, struct port_status status)
{
	const struct entry *entry = expansion->entry;
	struct host *host = expansion->host;
	struct finding finding = { .found = number_format(status.rate_gbps) };
	const char *gbps = status.rate_gbps ? finding.found : "under 1";
	struct diagnosis diagnosis = MEND(SERVICE, str_fmt("runs at %s Gb/s", gbps), CHECK_CABLE, port_title(port));
	struct vote vote = { 0 };

	if (port_is_unused(host, port, status))
		return port_unused(expansion->host, port);
	if (!status.is_active && entry_is_auto(entry))
		return finding_skipped(REASON_INACTIVE, "it is not active");
	if (!status.is_active)
		return finding_stated("0", port_why_inactive(host, port, status));
	if (!status.has_rate)
		return finding_skipped(REASON_ABSENT, "it reports no rate");
	if (!entry_is_auto(entry) && !constraint_holds(&entry->constraint, finding.found)) {
		finding = finding_stated(finding.found, diagnosis);
		diagnosis.problem = str_fmt("%s, but the profile asks for %s", diagnosis.problem, entry_want(entry));
		return finding_diagnosed(finding, diagnosis);
	}
	if (entry_is_auto(entry))
		vote = port_vote(expansion, port, status);
	if (vote.better == 0)
		return finding;
	diagnosis.problem = str_fmt("%s, and %s %" PRIu64, diagnosis.problem, vote_words(vote), vote.best);
	return vote_is_lost(vote) ? finding_stated(finding.found, diagnosis) :
				    finding_doubt(finding.found, NULL, diagnosis);
}

/*
 * For a port with error counters that are missing or do not answer. The given finding rests on the counters that did
 * answer, and stands unchanged only if port_must_count() is false.
 */
static struct finding without_counters(struct expansion *expansion, const struct port *port, struct finding finding)
{
	struct diagnosis diagnosis =
		MEND(SERVICE, "does not answer for its error counters", "see the kernel log", port_title(port));
	const char *words = diagnosis_words(diagnosis, NULL);

	if (!port_must_count(expansion->host, port))
		return finding;
	if (!entry_is_auto(expansion->entry))
		return finding_unknown(words);
	if (finding.warning && finding.diagnosis)
		diagnosis.problem = str_fmt("%s; and it %s", finding.diagnosis->problem, diagnosis.problem);
	finding.warning = str_also(finding.warning, words);
	return finding_diagnosed(finding, diagnosis);
}

static struct finding check_errors(struct expansion *expansion, const struct port *port, struct port_status status)
{
	struct port_errors errors = port_errors(expansion->host, port);
	uint64_t losses = errors.losses, sum = errors.sum + losses;
	struct finding finding = { .found = number_format(sum) };
	struct diagnosis diagnosis;

	if (port_is_unused(expansion->host, port, status))
		return port_unused(expansion->host, port);
	if (!errors.has_counters && losses == 0)
		return without_counters(expansion, port, finding_skipped(REASON_ABSENT, "it shows no error counters"));
	if (losses > 0)
		VEC_PUSH(errors.raised, str_fmt("its link lost %" PRIu64 " time%s", losses, losses == 1 ? "" : "s"));
	diagnosis = MEND(SERVICE, str_fmt("has errors, which matter if they grow: %s", strv_join(errors.raised, ", ")),
			 NULL, port_title(port));
	if (port_is_efa(expansion->host, port))
		diagnosis.fix = "run this again later; if they grow here and not on its peers, replace the instance";
	if (errors.uncounted.n > 0) {
		finding.message = str_fmt("not counted, since a peer that dies raises them too: %s",
					  strv_join(errors.uncounted, ", "));
		diagnosis.problem = str_fmt("%s (%s)", diagnosis.problem, finding.message);
	}
	if (entry_is_auto(expansion->entry) && sum > 0)
		finding = finding_remark(finding.found, NULL, diagnosis);
	else if (!entry_is_auto(expansion->entry) && sum > entry_ceiling(expansion->entry))
		return finding_stated(finding.found, diagnosis);
	return errors.has_silent_counter ? without_counters(expansion, port, finding) : finding;
}

const struct setting port_settings[] = {
	{
		DEVICE_CHECK("rate_gbps"),
		.key.type = &type_number,
		.key.choices = WORDS("auto"),
		.key.refuse = refuse_choice_among_others,
		.key.help = "The rate at which each port runs, in whole Gb/s; for RoCE, the speed of its interface. "
			    "One that "
			    "has had no link in this boot is skipped. Under auto, a rate below that of most of its "
			    "twins is drift, and below that of "
			    "some a warning.",
		EACH_PORT(check_rate),
		IF_WRONG(SLOWS, SERVICE),
		SURVEY_OF(ports_present, FLOOR, "0"),
		.reads = WORDS(PORT_FILES("rate"), NET_CLASS_DIR "/*/speed"),
	},
	{
		DEVICE_CHECK("port_errors"),
		.key.type = &type_number,
		.key.choices = WORDS("auto"),
		.key.refuse = refuse_all_but_ceiling,
		.key.help = "How often a port has lost its link, and the errors that a bad cable causes, since its "
			    "counters were last cleared; for EFA, its impaired connections. Under auto any is a "
			    "warning; a number is a ceiling on their sum.",
		EACH_PORT(check_errors),
		IF_WRONG(SLOWS, SERVICE, .fix = "run this again later; if they have grown, clean or replace its cable"),
		NO_SURVEY("it counts events, and is no setting of the host"),
		.reads = WORDS(PORT_FILES("*counters/link_*"), PORT_FILES("*counters/*_err*"),
			       PORT_FILES("hw_counters/*_events"), NET_CLASS_DIR "/*/statistics/*_errors",
			       NET_CLASS_DIR "/*/statistics/rx_packets", NET_CLASS_DIR "/*/bonding_slave/",
			       NET_CLASS_DIR "/*/device/"),
	},
	{},
};
