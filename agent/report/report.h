/* An outcome in each format. Whatever came from a profile or a device is escaped for that format. */
#pragma once

#include "engine/item.h"

#define REPORT_VERSION 1

/* Text normally folds similar items into one line. Unfolded text, as with -v, has a line for each item. */
struct text_style {
	bool unfolded, color;
	bool lists_skipped; /* list the skipped items, even though the text is folded */
};

/* Call this before rendering any format, since reports end up in logs and in files that everyone may read. */
void report_mask_credentials(struct outcome *outcome);

const char *report_text(const struct outcome *outcome, struct text_style style);
/* Only the failed items, for --quiet. */
const char *report_text_failures(const struct outcome *outcome);
const char *report_json(const struct outcome *outcome);
const char *report_junit(const struct outcome *outcome);
const char *report_prometheus(const struct outcome *outcome);
const char *report_line(const struct outcome *outcome);

/* The labels expire after valid_s seconds. */
const char *report_labels(const struct outcome *outcome, unsigned valid_s);
const char *report_labels_error(const struct error *error, unsigned valid_s);

/* These render an error in each format. The command may be NULL. */
const char *report_json_error(const char *command, const struct error *error);
const char *report_junit_error(const char *command, const struct error *error);
const char *report_prometheus_error(const char *command, const struct error *error);
const char *report_line_error(const char *command, const struct error *error);
/* Returns the error's message with its file and line, followed by the line that it points at. */
const char *report_text_error(const struct error *error);

/* Returns the word for the status that people see in this outcome. */
const char *report_status(const struct outcome *outcome, enum status status);
/* "verify gpu-node: 3 drift, 200 ok" */
const char *report_summary(const struct outcome *outcome);
/* "powersave -> performance" */
const char *report_values(const struct item *item);
/* Returns, in words, the action that brings a pending item into effect. */
const char *report_action(const struct item *item);
/* Returns the item's message, preceded by its action or its reason. Returns NULL if there is nothing to say. */
const char *report_advice(const struct item *item);
/* "drift cpu.governor policy0: powersave -> performance (gpu-node.yaml:6)" */
const char *report_sentence(const struct item *item);

/* Sends each change and failure to the system journal, and the summary to `systemctl status`. */
void report_to_systemd(const struct outcome *outcome);
/* Logs only the changes, and any notice about refreshes. It is for a run that none of hosttune's units has started. */
void report_changes_to_systemd(const struct outcome *outcome);
void report_error_to_systemd(const struct error *error);
