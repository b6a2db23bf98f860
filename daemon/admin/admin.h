/* Admin commands: a JSON object in, with "command" naming a row of the table in admin.c, and a JSON
 * value out. Everything here runs on the loop. */
#ifndef DAEMON_ADMIN_ADMIN_H
#define DAEMON_ADMIN_ADMIN_H

#include "common/error.h"
#include "daemon/bytes.h"

#include <jansson.h>
#include <sys/queue.h>

struct daemon;
struct frame;
struct session;

/* Lives until admin_reply or admin_fail, one of which a command must call, now or later. */
struct admin_call {
    struct daemon *daemon;
    json_t *arguments;
    struct bytes *data; /* sent along by the caller; may be empty */
    int file;           /* a descriptor sent along, or -1; the daemon opens no path for a client */
    /* Set when the caller has gone or the daemon is stopping: long work should end soon. Any
     * thread may read it. */
    atomic_bool abandoned;

    struct session *session;
    uint32_t id;
    size_t weight;
    LIST_ENTRY(admin_call) link;
};

void admin_start(struct session *session, struct frame *frame);
void admin_abandon(struct session *session);

/* Whether the argument is given as true. */
bool admin_flag(const struct admin_call *call, const char *name);
void admin_progress(struct admin_call *call, uint64_t done, uint64_t total);
/* Takes over `answer`, where NULL means that memory ran out. `data` may be NULL. */
void admin_reply(struct admin_call *call, json_t *answer, struct bytes *data);
void admin_fail(struct admin_call *call, const struct error *error);

/* The commands. Each file opens with its arguments and its answer. */
void admin_evict(struct admin_call *call);
void admin_list(struct admin_call *call);
void admin_pin(struct admin_call *call);
void admin_unpin(struct admin_call *call);
void admin_show(struct admin_call *call);
void admin_verify(struct admin_call *call);
void admin_disassemble(struct admin_call *call);
void admin_explain(struct admin_call *call);
void admin_misses(struct admin_call *call);
void admin_stats(struct admin_call *call);
void admin_count_bypass(struct admin_call *call);
void admin_compact(struct admin_call *call);
void admin_export(struct admin_call *call);
void admin_import(struct admin_call *call);
void admin_warm(struct admin_call *call);

#endif
