/* What measure and trial have found, as text and as JSON. */
#pragma once

#include "measure/measure.h"
#include "trial/trial.h"
#include "util/json.h"

/* Formats the number to at least three significant digits, and never with an exponent: "53.5", "0.00412", "12400". */
const char *report_number(double value);

void measurement_text(struct buf *out, const struct measurement *measurement);
void measurement_json(json_t *root, const struct measurement *measurement);

/* trial.c */
void trial_text(struct buf *out, const struct trial_result *result);
void trial_json(json_t *root, const struct trial_result *result);
