/* The verbs, and what they share. */
#pragma once

#include <sys/types.h>

#include "cli/options.h"
#include "host/pci/pci.h"
#include "util/json.h"

struct cli {
	struct options options;
	struct host host;
	struct outcome outcome;          /* verbs that yield no report use only its warnings */
	struct examination *examination; /* doctor's, or NULL */
	struct buf out;                  /* goes to standard output, or to --output, when the verb returns */
	json_t *json;                    /* from cli_json() */
	uint64_t *last_said;             /* under --every: a hash of what the previous round printed */
	bool has_rival_rounds;           /* another apply --every is running on the host */
};

/* Runs the command line, and returns the exit status. */
int cli_main(int argc, char **argv);

/* A verb returns its exit status, or -1 with the error set. */
typedef int verb_fn(struct cli *cli, struct error *error);
verb_fn verb_plan, verb_apply, verb_verify, verb_revert, verb_rollback, verb_enable, verb_disable; /* tune.c */
/* Each of these is in the file that is named after it. */
verb_fn verb_doctor, verb_status, verb_history, verb_validate, verb_show, verb_topology, verb_exec, verb_measure,
	verb_trial, verb_snapshot, verb_inventory, verb_diff, verb_export, verb_import, verb_list, verb_explain;

/* common.c */

/* The first argument, or NULL. */
const char *cli_argument(const struct cli *cli);
/* Sets up a host where nothing exists, and the only facts are those of --fact. */
int cli_open_nowhere(const struct cli *cli, struct host *host, struct error *error);
/*
 * Loads the profile that the arguments name, or else the configured files, and merges it with the facts of the host
 * "facts". The profile's warnings go to the outcome.
 */
int cli_load_profile(struct cli *cli, struct host *facts, struct profile *ret, struct error *error);
/* Renders the outcome, and returns its exit status. */
int cli_report(struct cli *cli);

/*
 * For a verb whose result is not a report: returns the JSON object to fill in, or NULL unless the format is JSON. The
 * warnings are added to the object on delivery.
 */
json_t *cli_json(struct cli *cli);

/* jobs.c */

/* Finds the devices that --gpu names by number, or --device by selector. The numbers are indexes into "gpus". */
int cli_find_devices(struct cli *cli, struct pci_list gpus, struct pci_list *ret, struct error *error);
/* Whether an option names processes to judge. */
bool cli_names_jobs(const struct cli *cli);
/*
 * Tells the host which jobs to judge: those that the options name. If no option names any, or_all chooses every job,
 * and otherwise the caller is judged.
 */
int cli_choose_jobs(struct cli *cli, bool or_all, struct error *error);

/* every.c */

/*
 * A round is one repetition of the verb under --every. Runs rounds until a signal asks to stop, and returns the exit
 * status or -1.
 */
int every_run(struct cli *cli, int (*round)(struct cli *cli), struct error *error);
/* Whether the text differs from what the round before printed. It remembers the text for the next round. */
bool every_is_news(const struct cli *cli, const char *text);

/* output.c */

/* Makes sure that descriptors 0 to 2 are taken, so that no file of ours can become one of them. */
void output_prepare(void);
bool output_is_stdout(const struct options *options);
/* Fails if --output names a place that cannot be written. Call this before changing anything. */
int output_check(const struct options *options, struct error *error);
int output_write(const struct options *options, const char *text, struct error *error);
void output_diagnostic(const char *text);
void output_warnings(struct strv warnings);
bool output_wants_color(const struct options *options);
