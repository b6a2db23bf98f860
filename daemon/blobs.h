/* Opaque data that clients get and put, and the claims by which one builds it while others wait. */
#ifndef DAEMON_BLOBS_H
#define DAEMON_BLOBS_H

#include "common/frame.h"

#include <sys/queue.h>

struct blob_call;
struct session;

struct blobs {
    TAILQ_HEAD(, blob_call) calls; /* the oldest first */
    /* One bit, by key, for every blob put since the start. */
    uint8_t put_filter[8 * KIB];
};

void blobs_get(struct session *session, struct frame *frame);
void blobs_put(struct session *session, struct frame *frame);
void blobs_yield(struct session *session, struct frame *frame);
void blobs_abandon(struct session *session);

/* Unlike a result, a blob can change, so a copy read ahead from the store may be out of date. */
bool blobs_may_have_put(const struct blobs *blobs, shc_hash key);

#endif
