/* Child processes that must not outlast a deadline. */
#pragma once

#include <sys/types.h>

#include "util/str.h"

/* Reads until the end of the file or the deadline (-ETIMEDOUT). */
int child_read(int fd, uint64_t deadline_ms, struct buf *content);
/* Kills the child, and does not wait long for it: one that is stuck in the kernel never ends. */
void child_abandon(pid_t pid);

/* Runs a program, without a shell. Returns its exit status or a negative errno, and what it printed. */
int child_run(const char *const *argv, unsigned timeout_ms, const char **ret_output);
/*
 * In a child that may get stuck: lets go of every descriptor but this one, so that it holds neither our lock nor
 * our caller's pipes. Returns the descriptor's new number.
 */
int child_keep_only(int fd);
