/* Other ways to cache a conversion, each used as its authors advise. All share our hash function,
 * and key on the module and the whole configuration. */
#ifndef BENCH_PEERS_H
#define BENCH_PEERS_H

#include "bench/workload.h"

struct peer {
    const char *name;
    void (*open)(void);
    void (*put)(shc_hash key, struct span value);
    /* Valid until the next call. */
    struct span (*get)(shc_hash key);
    void (*close)(void);
};

extern const struct peer peer_lmdb;
extern const struct peer peer_sqlite;
extern const struct peer peer_files;
extern const struct peer peer_redis;

shc_hash peer_key(const shc_request *request);
/* Leaves the peer open. */
void peer_fill(const struct peer *peer, const struct workload *workload);

/* Debian's redis-server, on a socket in the scratch folder. */
#define REDIS_SOCKET "redis.sock"
void redis_start(void);
void redis_stop(void);

#endif
