/* Messages, copied, that wait for room in a socket that must not block. */
#ifndef CLIENT_LIB_OUTBOX_H
#define CLIENT_LIB_OUTBOX_H

#include "common/frame.h"

struct letter;

/* Zeroed means empty. */
struct outbox {
    struct letter *first;
    struct letter *last;
    struct letter *last_urgent;
    size_t bytes;
};

/* An urgent message goes before all others that have not begun. False without memory. */
bool outbox_add(struct outbox *outbox, const struct message *message, bool is_urgent);
enum transfer outbox_flush(struct outbox *outbox, int socket);
/* For a request that has been answered: an urgent one could take its id, overtake the cancellation
 * and fall victim to it. */
void outbox_drop_cancellation(struct outbox *outbox, uint32_t id);
/* Drops all but prefetches, which nothing else remembers, and a message that must be finished. */
void outbox_keep_prefetches(struct outbox *outbox, bool for_new_connection);
void outbox_clear(struct outbox *outbox);

/* No reply carries this id. */
#define PREFETCH_ID UINT32_MAX

#endif
