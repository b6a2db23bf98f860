/* The daemon's state and its life: open, serve, drain, close. Unless a header says otherwise,
 * everything in daemon/ runs on the loop's thread. */
#ifndef DAEMON_DAEMON_H
#define DAEMON_DAEMON_H

#include "daemon/application.h"
#include "daemon/background.h"
#include "daemon/blobs.h"
#include "daemon/build.h"
#include "daemon/chore.h"
#include "daemon/failures.h"
#include "daemon/flight.h"
#include "daemon/hot.h"
#include "daemon/listener.h"
#include "daemon/misses.h"
#include "daemon/pack/layers.h"
#include "daemon/pool.h"
#include "daemon/remote/remote.h"
#include "daemon/residence.h"
#include "daemon/settings.h"
#include "daemon/store/store.h"

enum phase {
    PHASE_SERVING,
    /* No new client is taken, and work in hand gets a moment to finish. */
    PHASE_DRAINING,
    /* Clients and workers are gone; only holds are waited for. */
    PHASE_CLOSING
};

struct daemon {
    uv_loop_t loop;
    struct settings settings;
    struct residence residence;
    struct build build;
    struct listener listener;
    struct hot hot;
    struct store *store;
    struct layers layers;
    struct remote *remote; /* NULL without one */
    struct pool pool;
    struct flights flights;
    struct failures failures;
    struct blobs blobs;
    struct applications applications;
    struct counters counters;
    struct misses misses;
    struct chores chores;
    struct background background;

    enum phase phase;
    /* Background work counts itself here. It puts off an idle exit, and the store stays open until
     * it has ended, which it must do soon once the phase is past PHASE_SERVING. */
    unsigned holds;
    /* In the loop's time. */
    uint64_t started_ms;
    uint64_t phase_ms;
    uint64_t last_request_ms;
    uint64_t last_needed_ms;
    uint32_t ticks;
    uv_timer_t tick;
    uv_signal_t signals[3];
};

/* After a failure the process must end. */
bool daemon_open(struct daemon *daemon, struct error *error);
/* Returns once stopped, with everything on disk. */
void daemon_run(struct daemon *daemon);
void daemon_stop(struct daemon *daemon);
/* False, and the daemon stops, if another build has been installed over this one. */
bool daemon_check_build(struct daemon *daemon);

#endif
