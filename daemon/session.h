/* One client's connection: the handshake, and each message passed to its handler. */
#ifndef DAEMON_SESSION_H
#define DAEMON_SESSION_H

#include "daemon/channel.h"
#include "daemon/hit_drain.h"
#include "daemon/outcome.h"

struct admin_call;
struct blob_call;
struct conversion;
struct share;

struct session {
    struct channel channel;
    struct daemon *daemon;
    struct application *application; /* NULL until the handshake */
    struct share *share;
    struct hit_drain drain;
    LIST_HEAD(, conversion) conversions;
    LIST_HEAD(, admin_call) admin_calls;
    struct blob_call *blob_call; /* waiting, or holding a claim */
    size_t outstanding;
    size_t outstanding_bytes;
    bool awaits_store;
    bool is_closed; /* it lives on until nothing is outstanding */
    TAILQ_ENTRY(session) link;
};

/* Takes over the socket. */
void session_begin(struct daemon *daemon, int socket);
void session_end(struct session *session);
void session_tick(struct session *session);
bool session_is_busy(const struct session *session);

/* A request that is answered later holds its session, with the memory that it takes up. Too much
 * outstanding pauses the reading of that client alone. */
void session_hold(struct session *session, size_t bytes);
void session_release(struct session *session, size_t bytes);

void session_reply(struct session *session, enum message_type type, uint32_t id);
/* Sends a result, a blob, a miss or a failure. */
void session_answer(struct session *session, uint32_t id, const struct outcome *outcome);
void session_reply_malformed(struct session *session, const struct frame *frame);
void session_reply_no_memory(struct session *session, uint32_t id);

#endif
