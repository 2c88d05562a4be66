/*
 * Many boot arguments only give a kernel file its first value. Such an argument is in effect while the file keeps that
 * value, so it cannot hold together with a setting that gives the file another.
 */
#pragma once

#include "profile/constraint.h"

struct first_value {
	const char *path; /* perhaps a glob; NULL if the argument is not of that kind */
	struct constraint value;
};

/* Takes an argument as cmdline_split() gives it. */
struct first_value first_value_of(const char *argument);
/* A module's parameter, which may be Y, N or a number in any base, as a decimal number; NULL for other text. */
const char *parameter_number(const char *value);
