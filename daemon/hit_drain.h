/* Turns a client's hit log into counters and recency. */
#ifndef DAEMON_HIT_DRAIN_H
#define DAEMON_HIT_DRAIN_H

#include "common/hot_table.h"

struct application;
struct daemon;

struct hit_drain {
    struct hit_log *log; /* NULL when there is none */
    int descriptor;      /* until it has been handed over */
};

bool hit_drain_open(struct hit_drain *drain);
void hit_drain_run(struct hit_drain *drain, struct daemon *daemon, struct application *application);
void hit_drain_close(struct hit_drain *drain);

#endif
