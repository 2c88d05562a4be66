/* Whether what the kernel was started with has done what it should. */
#pragma once

#include "host/host.h"
#include "profile/constraint.h"
#include "resources/boot/wish.h"

struct boot_effect {
	const char *problem; /* it has not taken effect */
	const char *warning, *note;
	bool is_hidden; /* its module is loaded, and does not show it */
};

struct boot_effect boot_effect(struct host *host, const struct wish *wish);

/* Many arguments only give a kernel file its first value, and are in effect while the file keeps that. */
struct first_value {
	const char *path; /* perhaps a glob; NULL if the argument is not of that kind */
	struct constraint value;
};

/* Takes an argument as cmdline_split() gives it. */
struct first_value first_value_of(const char *argument);
/* A module's parameter, which may be Y, N or a number in any base, as a decimal number; NULL for other text. */
const char *parameter_number(const char *value);
