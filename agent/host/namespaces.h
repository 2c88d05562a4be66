/* --host: from a privileged container, acting on the machine that runs it. */
#pragma once

#include "util/error.h"

/* The host's files, for a process that stays in its container. */
#define HOST_ROOT_FROM_CONTAINER "/proc/1/root"

/*
 * Fails if this process lacks the rights or namespaces that --host needs. The error names the pod's
 * setting to change.
 */
int namespaces_check_host(struct error *error);
/*
 * Moves this process into the namespaces of PID 1. A container's first process must not call this if it keeps running,
 * since probes and `kubectl exec` start in that process's namespaces.
 */
int namespaces_join_host(struct error *error);

/*
 * Between these two calls, paths resolve in the container's root and working directory, as the user meant them. The
 * first returns a negative errno on failure. Unless the process has joined the host, both do nothing.
 */
int namespaces_visit_caller(void);
void namespaces_return_to_host(void);
