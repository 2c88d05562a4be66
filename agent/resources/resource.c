#include "resources/resource.h"

const char *resource_title(const char *setting, const struct resource *resource, const char *state)
{
	return resource->kind->describe ? str_fmt("%s (%s)", setting, resource->kind->describe(state)) : setting;
}

const char *resource_label(const struct resource *resource)
{
	return resource->kind->label ? resource->kind->label(resource) : resource->id;
}

const char *resource_noun(const struct resource *resource)
{
	return str_or(resource->kind->own_noun ? resource->kind->own_noun(resource) : NULL, resource->kind->noun);
}

struct disruption resource_disrupts(struct host *host, const struct resource *resource, const char *state)
{
	const char *harm = resource->kind->disrupts ? resource->kind->disrupts(host, resource, state) : NULL;
	const char *fault = host_take_fault(host);

	if (!fault)
		return (struct disruption){ harm, NULL };
	return (struct disruption){ NULL, str_fmt("cannot tell whether the write is disruptive: %s", fault) };
}

int resource_rank(struct host *host, const struct resource *resource, const char *state)
{
	return resource->kind->rank ? resource->kind->rank(host, resource, state) : RANK_USUAL;
}

const char *resource_harms(struct host *host, const struct resource *resource, const char *state, struct changes coming)
{
	const char *refusal = resource->kind->harms ? resource->kind->harms(host, resource, state, coming) : NULL;

	return str_or(host_take_fault(host), refusal);
}

const char *resource_guard(struct host *host, const struct resource *resource, const char *state, struct changes coming)
{
	const char *refusal = resource->kind->guard ? resource->kind->guard(host, resource, state, coming) : NULL;

	refusal = str_or(host_take_fault(host), refusal);
	return refusal ? refusal : resource_harms(host, resource, state, coming);
}

bool resources_are_neighbours(const struct resource *a, const struct resource *b)
{
	return a->kind == b->kind && a->kind->coupled && streq(path_dir(a->id), path_dir(b->id));
}

const char *resource_presence(const struct resource_kind *kind, const char *state)
{
	if (kind->describe)
		return kind->describe(state);
	return state ? "present" : "absent";
}

bool resource_is_derived(const struct resource *resource)
{
	return resource->kind->is_derived && resource->kind->is_derived(resource);
}

bool resource_is_costly(const struct resource *resource)
{
	return resource->kind->is_costly && resource->kind->is_costly(resource);
}

const char *changes_state(struct changes changes, const char *id)
{
	VEC_FOREACH(change, changes)
		if (streq(change->resource.id, id))
			return change->state;
	return NULL;
}

const char *resource_lasting_name(struct host *host, const struct resource *resource)
{
	return resource->kind->lasting_name ? resource->kind->lasting_name(host, resource) : resource->id;
}

struct finding resource_read(struct host *host, const struct resource *resource)
{
	struct finding finding = { 0 };

	resource->kind->read(host, resource, &finding);
	return host->fault ? finding_unknown(host_take_fault(host)) : finding;
}

/* Whether the state is what one of the claim's values would read back as. */
static bool means_the_same(struct host *host, const struct claim *claim, struct finding *reading)
{
	const struct resource *resource = &claim->resource;

	if (!resource->kind->reads_back)
		return false;
	VEC_EACH(value, claim->constraint.one_of) {
		const char *note = NULL;

		if (values_equal(resource->kind->reads_back(host, resource, value, reading->state, &note),
				 reading->state)) {
			reading->message = note;
			return true;
		}
	}
	return false;
}

struct finding claim_judge(struct host *host, const struct claim *claim, struct finding reading)
{
	if (reading.verdict != VERDICT_HOLDS)
		return reading;
	if (reading.state && !reading.found)
		reading.found = claim->show ? claim->show(reading.state) : reading.state;

	if (claim->judge)
		claim->judge(host, claim, &reading);
	else if (reading.state && !constraint_holds(&claim->constraint, reading.state) &&
		 !means_the_same(host, claim, &reading))
		reading.verdict = VERDICT_DIFFERS;
	reading.caveat = claim->caveat;
	if (reading.verdict == VERDICT_HOLDS && claim->resource.kind->caveat)
		reading.caveat = claim->resource.kind->caveat(host, &claim->resource, reading.state);
	if (claim->review)
		claim->review(host, claim, &reading);
	return host->fault ? finding_unknown(host_take_fault(host)) : reading;
}

struct finding finding_state(const char *state, const char *message)
{
	return (struct finding){ .state = state, .message = message };
}

struct finding finding_in_state(const char *state, struct finding other)
{
	other.verdict = VERDICT_HOLDS;
	other.state = state;
	return other;
}

struct finding finding_doubtful(const char *found, const char *warning)
{
	return (struct finding){ .found = found, .warning = warning, .is_doubtful = true };
}

struct finding finding_skipped(enum reason reason, const char *message)
{
	return (struct finding){ .verdict = VERDICT_SKIPPED, .reason = reason, .message = message };
}

struct finding finding_unknown(const char *message)
{
	return (struct finding){ .verdict = VERDICT_UNKNOWN, .message = message };
}

struct finding finding_drift(const char *found, const char *message)
{
	return (struct finding){ .verdict = VERDICT_DIFFERS, .found = found, .message = message };
}

struct finding finding_diagnosed(struct finding finding, struct diagnosis diagnosis)
{
	finding.diagnosis = mem_copy(&diagnosis, sizeof(diagnosis));
	return finding;
}

struct finding finding_fault(const char *found, const char *cause, struct diagnosis diagnosis)
{
	return finding_diagnosed(finding_drift(found, str_also(cause, diagnosis.fix)), diagnosis);
}

struct finding finding_stated(const char *found, struct diagnosis diagnosis)
{
	return finding_diagnosed(finding_drift(found, diagnosis_words(diagnosis, NULL)), diagnosis);
}

struct finding finding_doubt(const char *found, const char *subject, struct diagnosis diagnosis)
{
	diagnosis.impact = IMPACT_ADVICE;
	return finding_diagnosed(finding_doubtful(found, diagnosis_words(diagnosis, subject)), diagnosis);
}

struct finding finding_remark(const char *found, const char *subject, struct diagnosis diagnosis)
{
	struct finding finding = finding_doubt(found, subject, diagnosis);

	finding.is_doubtful = false;
	return finding;
}

struct finding finding_offline(const struct host *host, const char *what)
{
	const char *message = str_fmt("%s is not consulted under --root", what);

	if (host_has(host, HAS_REAL_KERNEL))
		return finding_unknown(str_also(message, "run hosttune on the host itself"));
	return finding_skipped(REASON_OFFLINE, message);
}

static void finding_read(UNUSED struct host *host, const struct resource *resource, struct finding *finding)
{
	*finding = *(const struct finding *)resource->data;
}

struct resource finding_resource(struct finding finding)
{
	static const struct resource_kind kind = { .name = "finding", .read = finding_read };

	return (struct resource){ &kind, NULL, mem_copy(&finding, sizeof(finding)) };
}
