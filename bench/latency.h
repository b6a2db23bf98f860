/* The slow hits of a program that runs beside other work. */
#ifndef BENCH_LATENCY_H
#define BENCH_LATENCY_H

#include "bench/workload.h"

#include <sys/types.h>

/* Times the hits of this tier while `process` runs or, if that is 0, for a quiet spell. */
double hit_p99(shc_client *client, const struct workload *workload, shc_served tier, pid_t process);

#endif
