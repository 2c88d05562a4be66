/* Settings that say what kind of host a profile is for. */
#include "settings/setting.h"

#define RULED_OUT "require.not.*"

static const char *parse_fact_name(UNUSED const struct key *key, const char *text, const char **ret_cause)
{
	*ret_cause = "one 'not' cancels the other, so remove both";
	return streq(text, "not") ? NULL : parse_among(text, facts_names(), ret_cause);
}

static const struct name_type name_fact = { "FACT", parse_fact_name, false };

static const char *parse_fact(const struct entry *entry, const char *text, const char **ret_cause)
{
	return facts_parse(entry->name, text, ret_cause);
}

static const struct value_type type_fact = {
	"fact", "the values that an override's 'when' accepts for that fact", parse_fact, NULL, true, LIST_ANY_OF, true
};

static struct fact_test *test_of(const struct entry *entry)
{
	return NEW_FROM(struct fact_test, entry->name, entry->constraint.one_of, entry->constraint.min,
			entry->constraint.max, streq(entry->key->pattern, RULED_OUT));
}

static const char *refuse_test(const struct entry *entry)
{
	return facts_refuse(test_of(entry));
}

static const char *doubt_test(UNUSED const struct profile *profile, const struct entry *entry)
{
	return facts_doubt(test_of(entry));
}

/*
 * Returns the host's value of the fact, or NULL. For the fact "device" under require.not, the value is the list of the
 * entry's selectors that match a device.
 */
static const char *found_for(struct host *host, const struct entry *entry)
{
	struct strv present = { 0 };

	if (!streq(entry->name, "device"))
		return facts_get(host, entry->name);
	VEC_EACH(selector, test_of(entry)->is_negated ? entry->constraint.one_of : present)
		if (facts_test(host, &(struct fact_test){ entry->name, strv_from(WORDS(selector)) }) == TRUTH_YES)
			VEC_PUSH(present, selector);
	return present.n > 0 ? strv_join(present, ", ") : NULL;
}

static struct finding check_fact(struct host *host, const struct entry *entry)
{
	const struct fact_test *test = test_of(entry);
	enum truth truth = facts_test(host, test);
	const char *found = found_for(host, entry), *problem, *fix = "use a profile that fits this host";

	if (truth == TRUTH_UNKNOWN)
		return finding_unknown(str_fmt("cannot tell; give --fact %s=VALUE", entry->name));
	if (truth == TRUTH_YES)
		return (struct finding){ .found = found };
	problem = found ? str_fmt("has %s: %s", entry->name, found) : str_fmt("has no such %s", entry->name);
	problem = test->is_negated ? str_fmt("%s, which the profile rules out", problem) :
				     str_fmt("%s, but the profile is meant for %s", problem, entry_want(entry));
	if (str_in(entry->name, WORDS("kernel", "page_size")))
		fix = test->is_negated ? "install and boot another kernel" : "install and boot such a kernel";
	return finding_diagnosed(finding_drift(found, "the profile is meant for another kind of host"),
				 MEND(EDIT, problem, fix));
}

static void expand_ruled_out(struct expansion *expansion)
{
	struct claim *claim = claim_finding(expansion, check_fact(expansion->host, expansion->entry), "");
	struct strv values = expansion->entry->constraint.one_of;

	claim->want = values.n > 1 ? str_fmt("none of %s", strv_join(values, ", ")) : str_fmt("not %s", claim->want);
}

#define FACT_ROW(text)                                                                                    \
	.key.pattern = (text), .key.name = &name_fact, .key.type = &type_fact, .key.refuse = refuse_test, \
	.caution = doubt_test, IF_WRONG(SLOWS, EDIT),                                                     \
	NO_SURVEY("it says what a profile is meant for, and no setting of the host")

const struct setting fact_settings[] = {
	{
		FACT_ROW("require.*"),
		.key.help = "A fact about the host that must hold, such as its arch or kernel; the keys and values are "
			    "those of an override's when. If it does not, that is drift; apply still writes the rest, "
			    "so put what would do harm elsewhere under an override.",
		HOST_CHECK(check_fact),
	},
	{
		FACT_ROW(RULED_OUT),
		.key.help = "A fact about the host that must not hold, such as a kernel with a known fault.",
		CHECK_ROW,
		.expand = expand_ruled_out,
	},
	{},
};
