/* Settings that say what kind of host a profile is for. */
#include "host/selector.h"
#include "settings/devices.h"
#include "util/number.h"

static const char *parse_fact_name(const char *text, const char **ret_cause)
{
	const char *nearest = str_nearest(text, facts_names());

	*ret_cause = nearest ? str_fmt("did you mean '%s'?", nearest) :
			       str_fmt("use %s", strv_alternatives(strv_from(facts_names())));
	return str_in(text, facts_names()) ? text : NULL;
}

static const struct name_type name_fact = { "FACT", parse_fact_name, false };

static const char *parse_fact(const struct entry *entry, const char *text, const char **ret_cause)
{
	return facts_parse(entry->name, text, ret_cause);
}

static const struct value_type type_fact = { "fact",     "what when takes for that fact", parse_fact, NULL, false,
					     LIST_ANY_OF };

static void expand_require(struct expansion *expansion)
{
	const char *name = expansion->entry->name;
	enum truth truth = facts_test(expansion->host, name, expansion->entry->constraint.one_of);
	struct finding finding = { .found = streq(name, "device") ? NULL : facts_get(expansion->host, name) };

	if (truth == TRUTH_UNKNOWN) {
		finding = finding_unknown(str_fmt("cannot tell; give --fact %s=VALUE", name));
	} else if (truth == TRUTH_NO) {
		finding.verdict = VERDICT_DIFFERS;
		finding.message = "the profile is meant for another kind of host";
	}
	claim_finding(expansion, finding, "");
}

static void expand_count(struct expansion *expansion)
{
	const struct entry *entry = expansion->entry;
	size_t count = selector_find(expansion->host, entry->name).n;
	struct finding finding = { .state = number_format(count) };
	struct claim *claim;

	if (count == 0 && entry->required == REQUIRED_NO) {
		devices_matched(expansion);
		return;
	}
	if (!constraint_holds(&entry->constraint, finding.state) &&
	    number_or(constraint_solve(&entry->constraint, finding.state).at[0], 0) > count) {
		finding.reason = REASON_ABSENT; /* which --wait waits for */
		finding.message = "a device may have fallen off the bus; see lspci and the kernel log";
	}
	claim = claim_finding(expansion, finding, "");
	claim->required = false;
}

const struct setting require_settings[] = {
	{
		.key.pattern = "require.*",
		.key.name = &name_fact,
		.key.type = &type_fact,
		.key.check_only = true,
		.key.help = "A fact that must hold, with the keys and values of when. If it does not, that is drift; "
			    "apply still "
			    "writes the rest, so put what would do harm elsewhere under an override.",
		.phase = PHASE_CHECKS,
		.expand = expand_require,
	},
	{
		.key.pattern = "devices.*.count",
		.key.name = &name_selector,
		.key.type = &type_number,
		.key.check_only = true,
		.key.help = "How many PCI functions the selector matches.",
		.phase = PHASE_PERSISTENCE, /* early, so that --wait has them all before any is tuned */
		.expand = expand_count,
	},
	{},
};
