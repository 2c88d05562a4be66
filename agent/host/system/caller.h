/* Who is running hosttune. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The person's login, also behind sudo; or, for a service, its unit. */
const char *caller_name(bool from_unit);
/* The nearest of this process's ancestors that runs as that user, such as the shell above sudo; or 0. */
pid_t caller_process(uid_t uid);
/* Whether the process with that PID descends from this process. */
bool caller_is_above(pid_t pid);
