#pragma once

#include "doctor/doctor.h"
#include "report/report.h"

/*
 * Returns doctor's text, which includes the outcome's warnings. If the style is unfolded, it also lists the ranks and
 * every check.
 */
const char *report_doctor(const struct outcome *outcome, const struct examination *examination,
			  struct text_style style);
