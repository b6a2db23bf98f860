/* The remote's thread. A round sends the waiting lookups and then some writes in one pipeline. When
 * one fails the server is down: lookups skip it, writes wait, and probes find when it is back. */
#include "daemon/remote/private.h"

#include <stdio.h>
#include <stdlib.h>

#define ROUND_LOOKUPS 1024
/* Plain bytes; few, as the next lookups wait for them. */
#define ROUND_WRITE_BYTES (256 * KIB)
/* A write may itself be why its rounds fail. */
#define WRITE_ATTEMPTS 3
/* A server has a limit on connections, which a fleet's idle daemons must not use up. */
#define IDLE_NS (10 * UINT64_C(1000000000))
#define FIRST_REST_MS 1000U
#define LONGEST_REST_MS 30000U
/* Nothing is marked bad for long. */
#define REFUSAL_EXPIRY_SECONDS (24 * 3600U)

static void note_error(struct remote *remote, const struct error *error)
{
    uv_mutex_lock(&remote->lock);
    remote->last_error = *error;
    uv_mutex_unlock(&remote->lock);
}

static void answer(struct remote *remote, struct operations *lookups)
{
    if (STAILQ_EMPTY(lookups))
        return;
    uv_mutex_lock(&remote->lock);
    STAILQ_CONCAT(&remote->answered, lookups);
    uv_mutex_unlock(&remote->lock);
    uv_async_send(&remote->wake_loop);
}

static void end_write(struct remote *remote, struct operation *write, atomic_uint_least64_t *count)
{
    ++*count;
    remote->counts.writes_queued--;
    remote->queued_bytes -= write_weight(&write->value);
    bytes_unref(write->value.body);
    free(write);
}

static void queue_command(struct remote *remote, const struct operation *operation)
{
    struct connection *connection = &remote->connection;
    const struct subject_name name = subject_name(operation->subject);
    struct buffer *encoded = &remote->encoded;
    if (operation->lookup) {
        connection_queue(connection, "GET %s", name.text);
    } else if (value_encode(&remote->codec, operation->subject, &operation->value, encoded)) {
        const uint32_t seconds = operation->value.kind == VALUE_REFUSAL
                                     ? MIN(remote->expiry_seconds, REFUSAL_EXPIRY_SECONDS)
                                     : remote->expiry_seconds;
        connection_queue(connection, "SET %s %b EX %u", name.text, encoded->data, encoded->size,
                         seconds);
        remote->counts.bytes_written += encoded->size;
    } else {
        connection->commands.failed = true;
    }
}

/* False if the reply is about the server rather than the key. */
static bool answers_get(const redisReply *reply, struct error *error)
{
    return reply->type == REDIS_REPLY_NIL || reply->type == REDIS_REPLY_STRING ||
           (reply->type == REDIS_REPLY_ERROR && strstr(reply->str, "WRONGTYPE") == reply->str) ||
           reply_complaint(reply, error);
}

/* A damaged entry is a miss, so it is converted and written over. */
static void take_get_reply(struct remote *remote, struct operation *lookup, const redisReply *reply)
{
    struct remote_counts *counts = &remote->counts;
    if (reply->type == REDIS_REPLY_STRING) {
        counts->bytes_read += reply->len;
        lookup->value =
            value_decode(&remote->codec, lookup->subject, span_of(reply->str, reply->len));
    }
    if (reply->type == REDIS_REPLY_NIL)
        counts->misses++;
    else if (lookup->value.kind == VALUE_NONE)
        counts->damaged++;
    else
        counts->hits++;
}

/* A server that is full or a replica is still worth reading from. */
static void take_set_reply(struct remote *remote, struct operation *write, const redisReply *reply)
{
    struct error error;
    const bool is_stored = reply->type == REDIS_REPLY_STATUS || reply_complaint(reply, &error);
    if (!is_stored)
        note_error(remote, &error);
    end_write(remote, write, is_stored ? &remote->counts.writes : &remote->counts.writes_refused);
}

/* Leaves in `round` what got no reply. */
static bool exchange(struct remote *remote, struct operations *round, struct error *error)
{
    struct operation *operation;
    STAILQ_FOREACH (operation, round, link)
        queue_command(remote, operation);
    remote->counts.round_trips++;
    struct operations found = STAILQ_HEAD_INITIALIZER(found);
    while ((operation = STAILQ_FIRST(round))) {
        redisReply *reply = connection_ready_reply(&remote->connection);
        if (!reply) {
            answer(remote, &found);
            reply = connection_reply(&remote->connection, error);
        }
        if (!reply || (operation->lookup && !answers_get(reply, error))) {
            freeReplyObject(reply);
            connection_close(&remote->connection);
            break;
        }
        STAILQ_REMOVE_HEAD(round, link);
        if (operation->lookup) {
            take_get_reply(remote, operation, reply);
            STAILQ_INSERT_TAIL(&found, operation, link);
        } else {
            take_set_reply(remote, operation, reply);
        }
        freeReplyObject(reply);
    }
    answer(remote, &found);
    return STAILQ_EMPTY(round);
}

/* A GET, as that is all that a reader may be allowed. */
static bool probe(struct connection *connection, struct error *error)
{
    connection_queue(connection, "GET %s", subject_name((struct subject){}).text);
    redisReply *reply = connection_reply(connection, error);
    const bool is_answered = reply && answers_get(reply, error);
    freeReplyObject(reply);
    return is_answered;
}

static bool run_round(struct remote *remote, struct operations *round, struct error *error)
{
    struct connection *connection = &remote->connection;
    /* A kept connection may have been closed since, by a restart or the server's idle limit. */
    if (connection->reader) {
        if (exchange(remote, round, error))
            return true;
        if (error->status != SHC_ERROR_STORAGE)
            return false;
    }
    if (!connection_open(connection, error) || (remote->is_down && !probe(connection, error)))
        return false;
    struct operation *operation;
    STAILQ_FOREACH (operation, round, link)
        operation->attempts++;
    return exchange(remote, round, error);
}

/* From here on, functions are called with the lock held. */
static void skip_lookups(struct remote *remote)
{
    struct operation *lookup;
    if (STAILQ_EMPTY(&remote->lookups))
        return;
    STAILQ_FOREACH (lookup, &remote->lookups, link)
        remote->counts.skipped++;
    STAILQ_CONCAT(&remote->answered, &remote->lookups);
    uv_async_send(&remote->wake_loop);
}

static void go_down(struct remote *remote, struct operations *round, const struct error *error)
{
    connection_close(&remote->connection);
    remote->counts.outages += !remote->is_down;
    remote->is_down = true;
    remote->last_error = *error;
    for (struct operation *operation; (operation = operations_take(round));) {
        if (operation->lookup)
            STAILQ_INSERT_TAIL(&remote->lookups, operation, link);
        else if (operation->attempts < WRITE_ATTEMPTS)
            STAILQ_INSERT_TAIL(&remote->writes, operation, link);
        else
            end_write(remote, operation, &remote->counts.writes_dropped);
    }
    skip_lookups(remote);
    remote->rest_ms = MIN(MAX(remote->rest_ms * 2, FIRST_REST_MS), LONGEST_REST_MS);
    /* The clock's low digits keep a fleet from coming back all at once. */
    const uint64_t now_ns = uv_hrtime();
    const uint64_t rest_ms = remote->rest_ms + now_ns / 1000 % (remote->rest_ms / 4);
    remote->retry_at_ns = now_ns + rest_ms * 1000000;
}

static void fill_round(struct remote *remote, struct operations *round)
{
    struct operation *operation;
    for (int count = 0; count < ROUND_LOOKUPS && (operation = operations_take(&remote->lookups));
         count++)
        STAILQ_INSERT_TAIL(round, operation, link);
    for (size_t bytes = 0;
         bytes < ROUND_WRITE_BYTES && (operation = operations_take(&remote->writes));) {
        bytes += write_weight(&operation->value);
        STAILQ_INSERT_TAIL(round, operation, link);
    }
}

static bool work(struct remote *remote)
{
    struct operations round = STAILQ_HEAD_INITIALIZER(round);
    struct error error;
    fill_round(remote, &round);
    uv_mutex_unlock(&remote->lock);
    const bool succeeded = run_round(remote, &round, &error);
    if (succeeded == remote->is_down)
        fprintf(stderr, "shadercached: the remote %s is %s%s\n", remote->address.shown,
                succeeded ? "back" : "skipped: ", succeeded ? "" : error.message);
    uv_mutex_lock(&remote->lock);
    if (!succeeded) {
        go_down(remote, &round, &error);
        return false;
    }
    /* Passing a probe is not yet recovery: the rests go on growing until lookups are served. */
    if (!remote->is_down)
        remote->rest_ms = 0;
    else
        skip_lookups(remote);
    remote->is_down = false;
    return true;
}

static void hang_up(struct remote *remote)
{
    connection_free(&remote->connection);
    codec_free(&remote->codec);
    buffer_free(&remote->encoded);
}

/* Returns true if there is a round to run. */
static bool wait_for_work(struct remote *remote)
{
    if (remote->is_down) {
        skip_lookups(remote);
        const uint64_t now_ns = uv_hrtime();
        if (now_ns >= remote->retry_at_ns)
            return true;
        uv_cond_timedwait(&remote->wake_thread, &remote->lock, remote->retry_at_ns - now_ns);
    } else if (!STAILQ_EMPTY(&remote->lookups) || !STAILQ_EMPTY(&remote->writes)) {
        return true;
    } else if (!remote->connection.reader) {
        uv_cond_wait(&remote->wake_thread, &remote->lock);
    } else if (uv_cond_timedwait(&remote->wake_thread, &remote->lock, IDLE_NS) != 0) {
        hang_up(remote);
    }
    return false;
}

void remote_thread(void *argument)
{
    struct remote *remote = argument;
    uv_mutex_lock(&remote->lock);
    while (!remote->is_closing)
        if (wait_for_work(remote))
            work(remote);
    skip_lookups(remote);
    while (!STAILQ_EMPTY(&remote->writes) && work(remote)) {
    }
    for (struct operation *write; (write = operations_take(&remote->writes));)
        end_write(remote, write, &remote->counts.writes_dropped);
    uv_mutex_unlock(&remote->lock);
    hang_up(remote);
}
