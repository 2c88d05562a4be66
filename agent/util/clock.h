/* Time on the monotonic clock, for time-outs. */
#pragma once

#include <time.h>

#include "util/macro.h"

static inline uint64_t clock_now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static inline int clock_ms_until(uint64_t deadline_ms)
{
	uint64_t now = clock_now_ms();

	return now < deadline_ms ? (int)(deadline_ms - now) : 0;
}

/* A signal cuts it short. */
static inline void clock_sleep_ms(unsigned ms)
{
	nanosleep(&(struct timespec){ .tv_sec = ms / 1000, .tv_nsec = (long)(ms % 1000) * 1000000 }, NULL);
}
