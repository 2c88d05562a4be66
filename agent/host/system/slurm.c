#include "host/system/slurm.h"

#include "host/fs/conf.h"
#include "host/fs/fs.h"
#include "host/job/process.h"

#define MAX_FILES 32
#define ALL_BUT "PropagateResourceLimitsExcept"
#define ONLY "PropagateResourceLimits"

static bool lists_memlock(const struct conf_line *line)
{
	VEC_EACH(limit, str_split(conf_word(line), ","))
		if (str_in_any_case(limit, WORDS("MEMLOCK", "RLIMIT_MEMLOCK", "ALL")))
			return true;
	return false;
}

/* In the name of a file to include, %c stands for the ClusterName of an earlier line, in lower case. */
static const char *with_cluster_name(const char *name, struct conf_lines earlier)
{
	const char *cluster = NULL, *mark = strstr(name, "%c");

	VEC_FOREACH(line, earlier)
		if (line->value && strcasecmp(line->key, "ClusterName") == 0)
			cluster = str_lower(conf_word(line));
	if (!mark || !cluster)
		return name;
	return str_fmt("%.*s%s%s", (int)(mark - name), name, cluster, with_cluster_name(mark + strlen("%c"), earlier));
}

/* Appends the file's lines, with those of each file that it includes in the place of the Include line. */
static void read_in_order(struct host *host, const char *path, const char *dir, unsigned *files_left,
			  struct conf_lines *lines)
{
	struct conf_lines own = { 0 };

	conf_read(host, path, &own);
	VEC_FOREACH(line, own) {
		struct strv words = str_split(line->key, BLANKS);
		const char *name;

		VEC_PUSH(*lines, *line);
		if (words.n < 2 || strcasecmp(words.at[0], "include") != 0 || *files_left == 0)
			continue;
		--*files_left;
		name = with_cluster_name(words.at[1], *lines);
		read_in_order(host, name[0] == '/' ? name : path_join(dir, name), dir, files_left, lines);
	}
}

const char *slurm_conf_of(struct host *host, pid_t slurmd)
{
	const char *earlier = host_swap_fault(host, NULL), *path = NULL, *prefix;
	struct fs_file line = { .text = "" };

	VEC_EACH(variable, process_variables(host, slurmd, WORDS("SLURM_CONF")))
		path = str_after(variable, "SLURM_CONF=");
	host_swap_fault(host, earlier); /* Only root may read slurmd's environment. */
	fs_read(host, path_join(process_dir(slurmd), "cmdline"), FS_MAX_SIZE, &line);
	for (const char *word = line.text; word < line.text + line.size; word += strlen(word) + 1)
		if (str_after(word, "-f") && word + strlen("-f") + 1 < line.text + line.size)
			path = word[2] ? word + 2 : word + 3;
	prefix = line.text[0] == '/' ? path_dir(path_dir(line.text)) : NULL;
	return path || !prefix ? path : path_join(prefix, "etc/slurm.conf");
}

struct slurm_memlock slurm_memlock_read(struct host *host, const char *likely)
{
	const struct conf_line *all_but = NULL, *only = NULL;
	const char *path = likely && fs_text(host, likely) ? likely : NULL;
	struct conf_lines lines = { 0 };

	FOREACH_WORD(dir, WORDS("/etc/slurm", "/etc/slurm-llnl", "/run/slurm/conf"))
		if (!path && fs_text(host, path_join(dir, "slurm.conf")))
			path = path_join(dir, "slurm.conf");
	if (!path)
		return (struct slurm_memlock){ 0 };
	read_in_order(host, path, path_dir(path), &(unsigned){ MAX_FILES }, &lines);
	VEC_FOREACH(line, lines) {
		all_but = line->value && strcasecmp(line->key, ALL_BUT) == 0 ? line : all_but;
		only = line->value && strcasecmp(line->key, ONLY) == 0 ? line : only;
	}
	/* Slurm ignores PropagateResourceLimits if PropagateResourceLimitsExcept is set. */
	if (all_but ? lists_memlock(all_but) : only && !lists_memlock(only))
		return (struct slurm_memlock){ path };
	if (all_but)
		return (struct slurm_memlock){ path, conf_place(all_but),
					       str_fmt("add MEMLOCK to " ALL_BUT " at %s", conf_place(all_but)) };
	if (only && strcasecmp(conf_word(only), "ALL") != 0)
		return (struct slurm_memlock){ path, conf_place(only),
					       str_fmt("take MEMLOCK out of " ONLY " at %s", conf_place(only)) };
	return (struct slurm_memlock){ path, only ? conf_place(only) : path,
				       "add " ALL_BUT "=MEMLOCK to the cluster's slurm.conf" };
}
