#include "state/journal.h"

#include "host/fs/fs.h"

#define MAX_SIZE ((size_t)24 * 1024 * 1024)
#define MAX_RUNS 16
#define MAX_RECORDS 32768

const char *journal_key(const struct resource_kind *kind, const char *name)
{
	return str_fmt("%s %s", kind->name, name);
}

const char *change_key(const char *setting, const char *target)
{
	return str_fmt("%s\n%s", setting, target);
}

bool record_is_void(const struct record *record)
{
	return record->finished && streq(record->before.state, record->after.state);
}

static void squash_record(struct record *sum, const struct record *later)
{
	struct record first = *sum;

	/* The later run only watched the resource, so the value that it found is not hosttune's doing. */
	if (later->side_effect && record_is_void(later))
		return;
	*sum = *later;
	sum->before = first.before;
	sum->secret |= first.secret;
	if (later->side_effect && !first.side_effect) {
		sum->side_effect = false;
		sum->setting = first.setting;
		sum->target = first.target;
	}
}

struct records journal_squash(struct journal_run *const *runs, size_t n_runs)
{
	struct records squashed = { 0 };
	struct map by_key = { 0 };

	for (size_t i = 0; i < n_runs; i++) {
		VEC_EACH(record, runs[i]->records) {
			const char *key = record->kind ? journal_key(record->kind, record->name) : NULL;
			struct record *sum = key ? map_get(&by_key, key) : NULL;

			if (sum) {
				squash_record(sum, record);
			} else if (key) {
				sum = mem_copy(record, sizeof(*record));
				map_set(&by_key, key, sum);
				VEC_PUSH(squashed, sum);
			}
		}
	}
	return squashed;
}

static const char *way_out(struct host *host)
{
	return str_fmt("Nothing was changed. Reboot, or move %s away and give up the original values that it holds",
		       host_path(host, JOURNAL_PATH));
}

static bool names_are_valid(struct host *host, const struct journal *journal)
{
	struct host nowhere = { .root = host->root, .root_fd = -1 };
	struct resource resource;

	VEC_EACH(run, journal->runs)
		VEC_EACH(record, run->records)
			if (!record->kind->from_name(&nowhere, record->name, &resource))
				return false;
	return true;
}

/*
 * Whether the file has too many objects for its size: a real record takes over 100 bytes. Megabytes of "{}," would take
 * gigabytes to parse.
 */
static bool is_too_dense(const struct fs_file *file)
{
	size_t weight = 0;

	for (size_t i = 0; i < file->size; i++)
		weight += file->text[i] == '{' || file->text[i] == '[' ? 32 : file->text[i] == ',' ? 4 : 0;
	return weight > file->size + 65536;
}

int journal_load(struct host *host, struct journal *ret, struct error *error)
{
	const char *boot_id = str_or(host_boot_id(host), ""), *problem;
	struct journal journal = { 0 };
	struct fs_file file;
	int r = fs_read(host, JOURNAL_PATH, MAX_SIZE, &file);

	*ret = (struct journal){ .boot_id = boot_id };
	if (host->fault)
		return error_set(error, EXIT_TROUBLE, "%s", host_take_fault(host));
	if (r == -ENOENT)
		return 0;
	if (r < 0 && r != -EFBIG && r != -EBADFD && r != -EISDIR)
		return error_set(error, EXIT_TROUBLE, "cannot read %s: %s", host_path(host, JOURNAL_PATH),
				 errno_text(r));

	problem = r < 0 || is_too_dense(&file) ? "is damaged: it is not a file of a sane size and shape" :
						 journal_parse(file.text, file.size, &journal);
	if (!str_is_empty(journal.boot_id) && !*boot_id)
		return error_set(
			error, EXIT_TROUBLE,
			"cannot tell whether the journal is this boot's, since there is no %s; nothing was changed",
			host_path(host, BOOT_ID_PATH));
	if (journal.boot_id && !streq(journal.boot_id, boot_id))
		return 0;
	if (!problem && !names_are_valid(host, &journal))
		problem = "is damaged: it names something that hosttune never writes";
	if (problem)
		return error_set(error, EXIT_TROUBLE, "the journal %s. %s", problem, way_out(host));
	*ret = journal;
	return 0;
}

bool journal_peek(struct host *host, enum lifetime lifetime, struct strv *ret_keys)
{
	const struct mem_scratch scratch = mem_scratch_begin();
	struct fs_file file = { 0 };
	int r = fs_read(host, JOURNAL_PATH, MAX_SIZE, &file);
	bool is_sound = r == -ENOENT || (r == 0 && journal_looks_whole(file.text));
	const char *lines = strv_join(journal_skim(str_or(file.text, ""), lifetime), "\n");

	*ret_keys = str_split(mem_scratch_keep(&scratch, lines), "\n");
	return is_sound;
}

bool journal_run_has_changes(const struct journal_run *run)
{
	VEC_EACH(record, run->records)
		if (record->kind && !record_is_void(record))
			return true;
	return false;
}

static bool run_did_nothing(const struct journal_run *run)
{
	return !journal_run_has_changes(run) && run->foreign.n == 0 && run->role != RUN_TRIAL;
}

size_t journal_last_change(const struct journal *journal)
{
	for (size_t end = journal->runs.n; end > 0; end--) {
		const struct journal_run *run = journal->runs.at[end - 1];

		if (run->role == RUN_TRIAL || (run->role != RUN_HELD && journal_run_has_changes(run)))
			return end;
	}
	return 0;
}

static struct journal_run *folded(struct journal_run *const *runs, size_t n_runs, enum run_role role)
{
	struct journal_run *sum =
		NEW_FROM(struct journal_run, runs[n_runs - 1]->profile, journal_squash(runs, n_runs), role);

	for (size_t i = 0; i < n_runs; i++)
		VEC_EACH(text, runs[i]->foreign)
			VEC_PUSH(sum->foreign, text);
	return sum;
}

void journal_drop_empty_runs(struct journal *journal)
{
	size_t kept = 0;

	VEC_EACH(run, journal->runs)
		if (!run_did_nothing(run))
			journal->runs.at[kept++] = run;
	journal->runs.n = kept;
}

/*
 * Returns the journal as it is to be saved. Consecutive refreshes are folded into one run, and so are old runs, so that
 * a timer that fights another tuner cannot fill /run. Every original survives the folding, and the latest changes stay
 * separate for --last.
 */
static struct journal compacted(const struct journal *journal)
{
	struct journal compact = { .boot_id = journal->boot_id };
	size_t records = 0, changes = 0, old;

	VEC_EACH(run, journal->runs) {
		struct journal_run **last = compact.runs.n ? &compact.runs.at[compact.runs.n - 1] : NULL;

		if (run_did_nothing(run))
			continue;
		if (last && (*last)->role == run->role && (run->role == RUN_HELD || run->role == RUN_TRIAL))
			*last = folded((struct journal_run *[]){ *last, run }, 2, run->role);
		else
			VEC_PUSH(compact.runs, run);
	}

	for (old = compact.runs.n; old > 0 && changes < MAX_RUNS && records < MAX_RECORDS; old--) {
		records += compact.runs.at[old - 1]->records.n;
		changes += compact.runs.at[old - 1]->role != RUN_HELD && compact.runs.at[old - 1]->role != RUN_TRIAL;
	}
	if (old > 1) {
		compact.runs.at[old - 1] = folded(compact.runs.at, old, RUN_CHANGED);
		compact.runs.at += old - 1;
		compact.runs.n -= old - 1;
	}
	return compact;
}

static bool holds_secrets(const struct journal *journal)
{
	VEC_EACH(run, journal->runs) {
		VEC_EACH(record, run->records)
			if (record->secret)
				return true;
		VEC_EACH(text, run->foreign)
			if (strstr(text, "\"secret\":true"))
				return true;
	}
	return false;
}

int journal_save(struct host *host, struct journal *journal, struct error *error)
{
	struct journal compact = compacted(journal);
	const char *text = compact.runs.n ? journal_format(&compact) : NULL;
	int r;

	if (!text)
		r = fs_remove(host, JOURNAL_PATH);
	else if (strlen(text) > MAX_SIZE)
		r = -EFBIG;
	else /* Readable by all, so that plan and revert --dry-run need no root. */
		r = fs_replace(host, JOURNAL_PATH, text,
			       holds_secrets(&compact) || store_holds_credential(text) ? 0600 : 0644);
	if (r < 0)
		return error_set(error, EXIT_TROUBLE, "cannot write the journal %s: %s", host_path(host, JOURNAL_PATH),
				 errno_text(r));
	return 0;
}
