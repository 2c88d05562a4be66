/*
 * The kind of resource for the kernel's command line. Each resource is one wish (wish.h) that hosttune has put into the
 * boot loader's files. The id is the wish's. The state is wish_format(), or NULL if the wish is not there. Writes go
 * into a draft (view.h), and one commit writes the files for all of them.
 */
#pragma once

#include "resources/boot/plan.h"
#include "resources/resource.h"

extern const struct resource_kind boot_kind;

struct resource boot_resource(const struct wish *wish);
/* Judges the next boot's entries, and then this boot. The claim's data is its wish (verdict.c). */
void boot_judge(struct host *host, const struct claim *claim, struct finding *finding);
/*
 * Like boot_judge(), for a wish that is only checked. On a running host the running kernel decides, and the entries
 * only say what the next boot will bring.
 */
struct finding boot_check(struct host *host, const struct wish *wish);
/* Returns why the wishes among the changes must not be added to those already written, or NULL. */
const char *boot_guard(struct host *host, const struct resource *resource, const char *state, struct changes changes);
/* Returns why the line does not do what the wishes ask, or might not boot; or NULL. */
const char *boot_guard_line(struct host *host, const struct planned_line *line, struct wishes wishes);
/* Returns why a sysctl.NAME=VALUE among the arguments has a value that hosttune writes on no host, or NULL. */
const char *boot_guard_sysctls(const char *text);
/* For LOADER_OTHER: returns a message that hosttune cannot write this loader, and where its arguments are set. */
const char *boot_cannot_write(const struct loader *loader);
const char *boot_commit(struct host *host, bool keep);
/* Commits the present wishes unchanged, under the run's boot_terms. Returns NULL, or why it could not. */
const char *boot_commit_again(struct host *host);
/* Puts the written wishes into the entry that kernel-install has just made. Returns NULL, or why it could not. */
const char *boot_take_in_kernel(struct host *host, const char *version);

/* memory.c: returns why the line would leave too little memory to start, or NULL. `asked` is hosttune's arguments. */
const char *boot_guard_memory(struct host *host, const char *asked, const struct planned_line *line);

/* root.c: these return why the line, or a module that `asked` blacklists, might cost the boot its root; or NULL. */
const char *boot_guard_root(struct host *host, const struct planned_line *line);
const char *boot_guard_blacklist(struct host *host, const char *asked, const struct boot_plan *plan);

/* effect.c: whether an argument that the kernel was started with has taken effect. */
struct boot_effect {
	const char *problem; /* why it has not, or NULL */
	const char *warning, *note;
	bool is_hidden; /* the argument's module is loaded, but does not show the parameter */
};

struct boot_effect boot_effect(struct host *host, const struct wish *wish);

#define CONSOLES_PATH "/proc/consoles"

/* Returns the value that a loaded module shows for its parameter, or NULL. */
const char *parameter_of(struct host *host, const char *module, const char *name);
/* Returns a message if the module is neither loaded nor installed, so that nothing takes its options; or NULL. */
const char *module_problem(struct host *host, const char *module);

/*
 * Many arguments only give a kernel file its first value, and are in effect for as long as the file keeps that value.
 */
struct first_value {
	const char *path; /* perhaps a glob; NULL if the argument is not of that kind */
	struct constraint value;
};

/* Takes an argument as cmdline_split() gives it. */
struct first_value first_value_of(const char *argument);
/* Converts a module's parameter, which may be Y, N or a number in any base, to decimal. Returns NULL for other text. */
const char *parameter_number(const char *value);
