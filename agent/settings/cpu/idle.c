/* cpu.max_idle_latency_us, which disables the idle states that take too long to leave. */
#include "host/cpu/cpus.h"
#include "host/fs/fs.h"
#include "resources/file/file.h"
#include "settings/setting.h"
#include "util/number.h"

#define STATES CPU_DIR "/cpu[0-9]*/cpuidle/state[0-9]*"

/* A choice is one way to give the latency ceiling: a number, or one of the host's idle states in TuneD's spelling. */
struct choice {
	const char *id, *name; /* of the state; both are NULL for a number */
	bool no_zero;          /* a state without latency does not count */
};

static struct choice choice_of(const char *text)
{
	return (struct choice){ str_or(str_after(text, "cstate.id:"), str_after(text, "cstate.id_no_zero:")),
				str_or(str_after(text, "cstate.name:"), str_after(text, "cstate.name_no_zero:")),
				str_ends_with(str_until(text, ":"), "_no_zero") };
}

static const char *parse_choice(const struct entry *entry, const char *text, bool is_last, const char **ret_cause)
{
	struct choice choice = choice_of(text);
	const char *value;

	if (choice.name)
		value = *choice.name ? str_trim(choice.name) : NULL;
	else
		value = type_number.parse(entry, str_trim(str_or(choice.id, text)), ret_cause);
	if (value && (choice.id || choice.name))
		return str_fmt("%s:%s", str_until(text, ":"), value);
	if (value && !is_last)
		*ret_cause = "a number fits every host, so nothing may follow it";
	return is_last ? value : NULL;
}

static const char *parse_latency(const struct entry *entry, const char *text, const char **ret_cause)
{
	struct strv choices = str_split(text, "|");

	for (size_t i = 0; i < choices.n; i++) {
		choices.at[i] = parse_choice(entry, str_trim(choices.at[i]), i + 1 == choices.n, ret_cause);
		if (!choices.at[i])
			return NULL;
	}
	return choices.n ? strv_join(choices, "|") : NULL;
}

static const struct value_type type_latency = { "latency",
						"a whole number, or idle states as in cstate.name:C1|cstate.id:1|3",
						parse_latency, .ordered = true };

static uint64_t latency_of(struct host *host, const char *dir)
{
	uint64_t latency = 0;

	if (!number_parse(str_or(fs_attribute(host, dir, "latency"), ""), &latency))
		host_note_fault(host, "%s/latency does not hold a number", dir);
	return latency;
}

/*
 * Finds the latency of the first choice that the host has, and returns false if it has none. As in TuneD, the first
 * CPU's states stand for those of all CPUs.
 */
static bool resolve_ceiling(struct host *host, const struct entry *entry, uint64_t *ret)
{
	VEC_EACH(text, str_split(entry->constraint.max ? entry->constraint.max : entry->constraint.one_of.at[0], "|")) {
		struct choice choice = choice_of(text);

		if (number_parse(text, ret))
			return true;
		VEC_EACH(dir, fs_glob(host, str_fmt(CPU_DIR "/cpu%d/cpuidle/state%s", cpuset_next(cpus_online(host), 0),
						    str_or(choice.id, "[0-9]*")))) {
			if (choice.name && !streq(fs_attribute(host, dir, "name"), choice.name))
				continue;
			*ret = latency_of(host, dir);
			if (*ret > 0 || !choice.no_zero)
				return true;
		}
	}
	return false;
}

static const char *show_disabled(const char *state)
{
	return streq(state, "0") ? "enabled" : "disabled";
}

static void claim_disabled(struct expansion *expansion, int cpu, const char *dir)
{
	const char *name = str_or(fs_attribute(expansion->host, dir, "name"), path_base(dir));
	struct claim *claim =
		claim_add(expansion, file_resource(str_fmt("%s/disable", dir)), str_fmt("cpu%d %s", cpu, name));

	claim->constraint = constraint_exact("1");
	claim->want = "disabled";
	claim->show = show_disabled;
	claim->noun = "idle states";
}

/* States are chosen by latency: their indexes differ from one CPU model to the next. */
static void expand_idle(struct expansion *expansion)
{
	uint64_t ceiling = 0, slowest = 0;
	struct host *host = expansion->host;
	struct cpuset online = cpus_online(host);
	bool any = false;

	if (!resolve_ceiling(host, expansion->entry, &ceiling)) {
		claim_absent(expansion, "the CPU has no such idle state");
		return;
	}
	CPUSET_FOREACH(cpu, online) {
		struct strv states = fs_glob_parts(host, str_fmt(CPU_DIR "/cpu%d/cpuidle/state[0-9]*", cpu));

		VEC_EACH_PART(dir, states, host, str_fmt("cpu%d %s", cpu, path_base(dir))) {
			uint64_t latency = latency_of(host, dir);

			if (latency > ceiling)
				claim_disabled(expansion, cpu, dir);
			slowest = MAX(slowest, latency);
			any = true;
		}
	}
	if (!any)
		claim_absent(expansion, "no cpuidle driver");
	else if (slowest <= ceiling)
		claim_finding(expansion,
			      (struct finding){ .found = number_format(slowest), .message = "no idle state is slower" },
			      "");
}

/* Returns the latency of the slowest enabled state, or NULL if no state is disabled. */
static const char *find_ceiling(struct host *host, const char **ret_detail)
{
	uint64_t slowest = 0;
	size_t disabled = 0;

	VEC_EACH(dir, fs_glob(host, STATES)) {
		if (streq(fs_attribute(host, dir, "disable"), "1"))
			disabled++;
		else
			slowest = MAX(slowest, number_or(fs_attribute(host, dir, "latency"), 0));
	}
	*ret_detail = str_fmt("%zu states disabled", disabled);
	return disabled ? number_format(slowest) : NULL;
}

const struct setting idle_settings[] = {
	{
		.key.pattern = "cpu.max_idle_latency_us",
		.key.type = &type_latency,
		.key.refuse = refuse_all_but_ceiling,
		.key.help =
			"Idle states that take longer than this many microseconds to leave are disabled. Faster "
			"ones are not touched. As in TuneD, cstate.id:N or cstate.name:NAME stands for the latency of "
			"that state on the host's first CPU. Of several with | between them, the first that the host "
			"has counts, and the last may be a number. cstate.id_no_zero and cstate.name_no_zero pass over "
			"a state whose latency is 0.",
		.key.risk = "Idle CPUs draw more power, and leave busy ones less room for turbo.",
		.expand = expand_idle,
		.late = true,
		IF_UNSET(SLOWS),
		SURVEY(OWN, "0"),
		.survey.find = find_ceiling,
		.survey.as_a_whole = true,
		.reads = WORDS(STATES "/name", STATES "/latency", STATES "/disable"),
		.tuned = WORDS("cpu.force_latency"),
	},
	{},
};
