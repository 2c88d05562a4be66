/* Child processes that must not outlast a deadline. */
#pragma once

#include <sys/types.h>

#include "util/str.h"

/*
 * Appends what the descriptor yields, and drops output beyond 4 MiB. Returns 0 at the end of the file, -ETIMEDOUT at
 * the deadline, or another negative errno.
 */
int child_read(int fd, uint64_t deadline_ms, struct buf *content);
/* Waits for the child to end, but not past the deadline. */
void child_await(pid_t pid, uint64_t deadline_ms);
/* Kills the child, and waits only briefly, since a process that is stuck in the kernel never ends. */
void child_abandon(pid_t pid);

/*
 * Forks a child that runs serve() on a socket, and that is killed when this process ends. The child closes the other
 * descriptors, so that if it gets stuck it holds neither our lock nor our caller's pipes. Returns our end of the
 * socket, or a negative errno.
 */
int child_start(void (*serve)(int fd, const void *task), const void *task, pid_t *ret_pid);
/* Receives one message of exactly that size. Returns 0, -ETIMEDOUT at the deadline, or -EPIPE if the child has gone. */
int child_receive(int fd, uint64_t deadline_ms, void *ret, size_t size);

/*
 * Runs a program, without a shell. Returns its exit status, 128 plus the signal that killed it, or a negative errno.
 * *ret_output is its stdout and stderr together.
 */
int child_run(const char *const *argv, unsigned timeout_ms, const char **ret_output);
