/* Time on the monotonic clock, for time-outs; and the date, for records. */
#pragma once

#include <time.h>

#include "util/str.h"

static inline uint64_t clock_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now_ms(void)
{
	return clock_now_ns() / 1000000;
}

static inline int clock_ms_until(uint64_t deadline_ms)
{
	uint64_t now = clock_now_ms();

	return now < deadline_ms ? (int)(deadline_ms - now) : 0;
}

/* A signal cuts the sleep short. */
static inline void clock_sleep_ms(unsigned ms)
{
	nanosleep(&(struct timespec){ .tv_sec = ms / 1000, .tv_nsec = (long)(ms % 1000) * 1000000 }, NULL);
}

/* Returns the time that many seconds from now, as in "2026-12-25T14:03:11Z". */
static inline const char *clock_date_in(unsigned seconds)
{
	time_t now = time(NULL) + seconds;
	struct tm parts;
	char text[32];

	strftime(text, sizeof(text), "%FT%TZ", gmtime_r(&now, &parts));
	return str_copy(text);
}

static inline const char *clock_date(void)
{
	return clock_date_in(0);
}
