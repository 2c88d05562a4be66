/* Settings that say what kind of host a profile is for. */
#include "settings/setting.h"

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

static const struct value_type type_fact = {
	"fact", "the values that an override's 'when' accepts for that fact", parse_fact, NULL, true, LIST_ANY_OF, true
};

static const struct fact_test *test_of(const struct entry *entry)
{
	return NEW_FROM(struct fact_test, entry->name, entry->constraint.one_of, entry->constraint.min,
			entry->constraint.max);
}

static const char *refuse_test(const struct entry *entry)
{
	return facts_refuse(test_of(entry));
}

static const char *doubt_test(UNUSED const struct profile *profile, const struct entry *entry)
{
	return facts_doubt(test_of(entry));
}

static void expand_require(struct expansion *expansion)
{
	const char *name = expansion->entry->name;
	enum truth truth = facts_test(expansion->host, test_of(expansion->entry));
	struct finding finding = { .found = streq(name, "device") ? NULL : facts_get(expansion->host, name) };

	if (truth == TRUTH_UNKNOWN) {
		finding = finding_unknown(str_fmt("cannot tell; give --fact %s=VALUE", name));
	} else if (truth == TRUTH_NO) {
		finding.verdict = VERDICT_DIFFERS;
		finding.message = "the profile is meant for another kind of host";
	}
	claim_finding(expansion, finding, "");
}

const struct setting fact_settings[] = {
	{
		.key.pattern = "require.*",
		.key.name = &name_fact,
		.key.type = &type_fact,
		.key.check_only = true,
		.key.refuse = refuse_test,
		.caution = doubt_test,
		.key.help = "A fact about the host that must hold, such as its arch or kernel; the keys and values are "
			    "those of an override's when. If it does not, that is drift; apply still writes the rest, "
			    "so put what would do harm elsewhere under an override.",
		.phase = PHASE_CHECKS,
		.expand = expand_require,
		NO_SURVEY("it says what a profile is meant for, and no setting of the host"),
	},
	{},
};
