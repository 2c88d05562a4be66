/*
 * One wish that hosttune has put into the boot loader's files. The id is the wish's, and the state is wish_format(), or
 * NULL if there is none. Writes go into a draft, and its commit writes the files once for all of them.
 */
#pragma once

#include "resources/boot/plan.h"
#include "resources/resource.h"

extern const struct resource_kind boot_kind;

struct resource boot_resource(const struct wish *wish);
/* Judges the next boot's entries, and then this boot. The claim's data is its wish. */
void boot_judge(struct host *host, const struct claim *claim, struct finding *finding);
/* The same for a wish that is only checked. While the host runs, the entries only say what the next boot will bring. */
struct finding boot_check(struct host *host, const struct wish *wish);
/* Why the wishes among those changes must not join what is written; or NULL. */
const char *boot_guard(struct host *host, const struct resource *resource, const char *state, struct changes changes);
/* Why that line does not do what the wishes ask, or might not boot; or NULL. */
const char *boot_guard_line(struct host *host, const struct planned_line *line, struct wishes wishes);
/* Why some sysctl.NAME=VALUE among those arguments is a value that its file is never given; or NULL. */
const char *boot_guard_sysctls(const char *text);
/* For LOADER_OTHER: says so, and where its arguments are set. */
const char *boot_cannot_write(const struct loader *loader);
const char *boot_commit(struct host *host, bool keep);
/* Commits what has been asked for already, on the run's terms. Returns NULL, or why it could not. */
const char *boot_commit_again(struct host *host);
/* Brings what has been written into the entry that kernel-install has just made. Returns NULL, or why it could not. */
const char *boot_take_in_kernel(struct host *host, const char *version);

/* memory.c: why the line, with those arguments of ours, would leave too little memory to start; or NULL. */
const char *boot_guard_memory(struct host *host, const char *asked, const struct planned_line *line);

/* root.c: why the line, or a module that those arguments keep out, might cost the boot its root; or NULL. */
const char *boot_guard_root(struct host *host, const struct planned_line *line);
const char *boot_guard_blacklist(struct host *host, const char *asked, const struct boot_plan *plan);

/* effect.c: whether what the kernel was started with has done what it should. */
struct boot_effect {
	const char *problem; /* it has not taken effect */
	const char *warning, *note;
	bool is_hidden; /* its module is loaded, and does not show it */
};

struct boot_effect boot_effect(struct host *host, const struct wish *wish);

#define CONSOLES_PATH "/proc/consoles"

/* What a loaded module shows of its parameter, or NULL. */
const char *parameter_of(struct host *host, const char *module, const char *name);
/* Why an option for that module has nobody to take it, or NULL. */
const char *module_problem(struct host *host, const char *module);

/* Many arguments only give a kernel file its first value, and are in effect while the file keeps that. */
struct first_value {
	const char *path; /* perhaps a glob; NULL if the argument is not of that kind */
	struct constraint value;
};

/* Takes an argument as cmdline_split() gives it. */
struct first_value first_value_of(const char *argument);
/* A module's parameter, which may be Y, N or a number in any base, as a decimal number; NULL for other text. */
const char *parameter_number(const char *value);
