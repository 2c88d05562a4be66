/*
 * Adds heirs (see heirs_adopt() in run.h) to the journal. A write watches the heirs that exist at the time, so an heir
 * that the journal lacks has appeared since. That heir gets records of its own, which every way of undoing then treats
 * like those of any other side effect.
 */
#include "engine/run.h"

/*
 * Gives the heir a copy of each record of its source. If the heir does not hold the value that was written, the copies
 * have its present value as the original, so that undoing leaves it as it is.
 */
static void adopt(struct run *run, const struct record *source, const struct resource *heir)
{
	struct finding reading = resource_read(run->host, heir);
	bool has_inherited = streq(reading.state, source->finished ? source->after.state : source->intended);

	if (reading.verdict != VERDICT_HOLDS)
		return;
	VEC_EACH(earlier, run->journal.runs) {
		for (size_t i = 0, count = earlier->records.n; i < count; i++) {
			struct record copy = *earlier->records.at[i];

			if (copy.kind != source->kind || !streq(copy.name, source->name))
				continue;
			copy.name = resource_lasting_name(run->host, heir);
			copy.side_effect = true;
			if (!has_inherited) {
				copy.before = copy.after = (struct recorded){ reading.state, reading.state };
				copy.finished = true;
			}
			VEC_PUSH(earlier->records, mem_copy(&copy, sizeof(copy)));
		}
	}
}

void heirs_adopt(struct run *run)
{
	struct records records = journal_squash(run->journal.runs.at, run->journal.runs.n);
	struct map known = { 0 };

	VEC_EACH(record, records)
		map_add(&known, record->name);
	VEC_EACH(record, records) {
		struct side_effects heirs = { 0 }, unknown = { 0 };

		if (record->kind->heirs)
			record->kind->heirs(run->host, record->name, &heirs);
		VEC_FOREACH(heir, heirs)
			if (!map_get(&known, resource_lasting_name(run->host, &heir->resource)))
				VEC_PUSH(unknown, *heir);
		/*
		 * A journal with no heir at all is from a release that did not watch heirs, so any of them may be older
		 * than the write.
		 */
		if (host_take_fault(run->host) || unknown.n == heirs.n)
			continue;
		VEC_FOREACH(heir, unknown)
			adopt(run, record, &heir->resource);
	}
}
