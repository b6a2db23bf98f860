/* A pipelined connection to Redis. hiredis speaks the protocol; the socket is ours, because its
 * timeouts bound neither a name's lookup nor a reply that trickles in. */
#ifndef DAEMON_REMOTE_CONNECTION_H
#define DAEMON_REMOTE_CONNECTION_H

#include "common/buffer.h"
#include "daemon/remote/address.h"
#include "daemon/remote/resolver.h"

#include <hiredis/hiredis.h>

struct connection {
    /* Set by the owner, who zeroes the rest. */
    const struct remote_address *address;
    uint32_t timeout_ms;

    struct resolver resolver;
    uint32_t failed_addresses;
    int socket;
    redisReader *reader; /* NULL while closed */
    struct buffer commands;
    size_t sent;
    size_t received; /* since the last reply */
    int64_t patience_us;
};

/* Connects, logs in and selects the database. */
bool connection_open(struct connection *connection, struct error *error);
void connection_close(struct connection *connection);
/* Also forgets the host's addresses. The connection can be opened again. */
void connection_free(struct connection *connection);

/* Only queues the command. The format is redisFormatCommand's. */
void connection_queue(struct connection *connection, const char *format, ...);
/* The next reply if it has already arrived, else NULL. */
redisReply *connection_ready_reply(struct connection *connection);
/* Sends what is queued and returns the next reply, for freeReplyObject. After NULL, close;
 * SHC_ERROR_STORAGE then says that the connection was lost. */
redisReply *connection_reply(struct connection *connection, struct error *error);

/* Describes an error reply in printable ASCII. Returns false. */
bool reply_complaint(const redisReply *reply, struct error *error);

#endif
