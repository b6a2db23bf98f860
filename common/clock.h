#ifndef COMMON_CLOCK_H
#define COMMON_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static inline int64_t monotonic_ms(void)
{
    return (int64_t)(clock_ns(CLOCK_MONOTONIC) / 1000000U);
}

static inline int64_t wall_clock_ms(void)
{
    return (int64_t)(clock_ns(CLOCK_REALTIME) / 1000000U);
}

/* A signal may cut it short. */
static inline void sleep_us(uint32_t microseconds)
{
    const struct timespec span = {(time_t)(microseconds / 1000000),
                                  (long)(microseconds % 1000000) * 1000};
    nanosleep(&span, nullptr);
}

#endif
