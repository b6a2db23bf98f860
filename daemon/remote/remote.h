/* The tier that machines share, on Redis or Valkey. The network and zstd run on its own thread;
 * these functions are called on the loop, never wait, and call back on the loop, never from within
 * the call. All but remote_open accept NULL, which is no remote. */
#ifndef DAEMON_REMOTE_REMOTE_H
#define DAEMON_REMOTE_REMOTE_H

#include "daemon/remote/value.h"
#include "daemon/settings.h"

#include <jansson.h>
#include <uv.h>

struct remote;

/* Gives NULL if the settings name no remote. The first lookup connects, not this call. */
bool remote_open(uv_loop_t *loop, const struct settings *settings, struct remote **opened,
                 struct error *error);
/* The one call that waits: sends what is queued, for as long as the server keeps up. Lookups still
 * due end first. The loop must run once more to close the handles. */
void remote_close(struct remote **opened);

/* False while the server is being skipped. */
bool remote_is_up(const struct remote *remote);

struct remote_lookup {
    struct subject subject;
    /* Gets the outcome of another daemon's job, or OUTCOME_ABSENT. */
    void (*done)(struct remote_lookup *lookup, const struct outcome *outcome);
};

/* The caller keeps `lookup` until it is done. False if the server is not asked. */
bool remote_find(struct remote *remote, struct remote_lookup *lookup);
/* Shares a job's outcome soon, if it holds for every machine. */
void remote_put(struct remote *remote, struct subject subject, const struct outcome *outcome);

json_t *remote_report(struct remote *remote);

#endif
