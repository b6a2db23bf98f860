/* The test's own redis-server, on a socket in its scratch folder. */
#ifndef TESTS_REMOTE_REDIS_H
#define TESTS_REMOTE_REDIS_H

#include "tests/support/cache.h"

#include <hiredis/hiredis.h>

#define REDIS_SOCKET "redis.sock"

/* A cache group whose tests each have an empty server, which SHADERCACHE_REMOTE names. */
TCase *suite_add_redis_group(Suite *suite, const char *name);

extern pid_t redis_process;

/* With a port it listens on loopback too, and returns false if that is taken. */
bool redis_start(uint16_t port, const char *options);
void redis_kill(void);
/* The reply, which is no error, lasts until the next call. The format is redisCommand's. */
const redisReply *redis(const char *format, ...);

void set_remote(const char *format, ...) PRINTF_LIKE(1, 2);
/* Stops the daemon and empties its folder, so that the next is another machine's. */
void change_machine(void);
/* A number or truth in the remote's part of the statistics. */
int64_t remote_statistic(const char *name);
void await_remote_statistic(const char *name, int64_t wanted);
void assert_last_error(const char *part);

/* Converts the numbered shaders with full validation through a queue, checks each text, and returns
 * how many the remote served. `midway`, if any, runs with many requests on their way. */
uint32_t run_batch(uint32_t first, uint32_t count, void (*midway)(void));

#endif
