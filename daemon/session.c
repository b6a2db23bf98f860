#include "daemon/session.h"

#include "daemon/admin/admin.h"
#include "daemon/conversion.h"
#include "daemon/daemon.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_HELLO_BYTES (4 * KIB)
#define MAX_OUTSTANDING 4096
#define MAX_OUTSTANDING_BYTES (128 * MIB)

void session_reply(struct session *session, enum message_type type, uint32_t id)
{
    channel_send(&session->channel, type, id, span_of(nullptr, 0), nullptr, nullptr);
}

/* Reads ahead what the application used before, once for each launch. It is put off until the first
 * answer from disk, which should not queue behind it, or the next tick. */
static void prefetch_for(struct daemon *daemon, struct application *application)
{
    if (!application->wants_prefetch)
        return;
    store_prefetch(daemon->store, application->name, daemon->hot.max_bytes / 2);
    application->was_prefetched = true;
    application->wants_prefetch = false;
}

void session_answer(struct session *session, uint32_t id, const struct outcome *outcome)
{
    struct daemon *daemon = session->daemon;
    if (outcome->kind == OUTCOME_FOUND) {
        const struct result_head head = {.key = outcome->key, .served = outcome->served};
        channel_send(&session->channel, MESSAGE_RESULT, id, span_of(&head, sizeof head),
                     outcome->payload, nullptr);
    } else if (outcome->kind == OUTCOME_FAILED) {
        channel_send_failure(&session->channel, id, outcome->error, outcome->payload);
        daemon->counters.failures++;
    } else {
        const bool needs_input = outcome->kind == OUTCOME_NEEDS_INPUT;
        session_reply(session, needs_input ? MESSAGE_NEED_INPUT : MESSAGE_MISS, id);
    }
    if (outcome->served == SHC_SERVED_DISK) {
        prefetch_for(daemon, session->application);
        store_prefetch_around(daemon->store, outcome->key, daemon->hot.max_bytes / 16);
    }
}

void session_reply_malformed(struct session *session, const struct frame *frame)
{
    struct error error;
    error_set(&error, SHC_ERROR_INVALID, "malformed frame of type %u with %u bytes",
              frame->header.type, frame->header.size);
    channel_send_failure(&session->channel, frame->header.id, &error, nullptr);
}

void session_reply_no_memory(struct session *session, uint32_t id)
{
    channel_send_failure(&session->channel, id, outcome_no_memory().error, nullptr);
}

static void update_pause(struct session *session)
{
    channel_pause(&session->channel, session->outstanding >= MAX_OUTSTANDING ||
                                         session->outstanding_bytes >= MAX_OUTSTANDING_BYTES ||
                                         session->awaits_store);
}

static void free_if_finished(struct session *session)
{
    if (session->is_closed && !session->outstanding) {
        share_unref(session->share);
        free(session);
    }
}

void session_hold(struct session *session, size_t bytes)
{
    session->daemon->listener.outstanding++;
    session->outstanding++;
    session->outstanding_bytes += bytes;
    update_pause(session);
}

void session_release(struct session *session, size_t bytes)
{
    session->daemon->listener.outstanding--;
    session->outstanding--;
    session->outstanding_bytes -= bytes;
    update_pause(session);
    free_if_finished(session);
}

bool session_is_busy(const struct session *session)
{
    return session->outstanding || session->blob_call;
}

static void handle_hello(struct session *session, struct frame *frame)
{
    struct daemon *daemon = session->daemon;
    struct reader reader = frame_reader(frame);
    struct hello hello;
    reader_copy(&reader, &hello, sizeof hello);
    if (frame->header.type != MESSAGE_HELLO || hello.magic != PROTOCOL_MAGIC)
        session_reply_malformed(session, frame);
    else if (daemon->phase == PHASE_SERVING && daemon_check_build(daemon))
        session->application = applications_find(&daemon->applications, reader.rest);
    if (!session->application) {
        session_end(session);
        return;
    }
    session->channel.max_frame_size = FRAME_MAX_BYTES;
    session->application->wants_prefetch |= hello.table_version != 0;

    const shc_hash summary =
        summary_key(daemon->build.identity, hello.first_input, SHC_LANGUAGE_SPIRV);
    const struct welcome welcome = {PROTOCOL_MAGIC, PROTOCOL_VERSION, (uint32_t)getpid(),
                                    hot_serial_of(&daemon->hot, summary)};
    struct message reply = {.type = MESSAGE_WELCOME,
                            .id = frame->header.id,
                            .parts = {span_of(&welcome, sizeof welcome)}};
    struct hit_drain *spare = &daemon->listener.spare_drain;
    if (hello.table_version != HOT_TABLE_VERSION || (!spare->log && !hit_drain_open(spare))) {
        channel_send_now(&session->channel, &reply);
        return;
    }
    reply.descriptors[reply.descriptor_count++] = daemon->hot.index_descriptor;
    reply.descriptors[reply.descriptor_count++] = spare->descriptor;
    if (welcome.segment_serial)
        reply.descriptors[reply.descriptor_count++] =
            hot_segment_descriptor(&daemon->hot, welcome.segment_serial);
    channel_send_now(&session->channel, &reply);
    close(spare->descriptor);
    session->drain = (struct hit_drain){spare->log, -1};
    spare->log = nullptr;
}

static void handle_stop(struct session *session, struct frame *)
{
    /* Left open on purpose: the client sees its end when the process ends. */
    fcntl(session->channel.socket, F_DUPFD_CLOEXEC, 0);
    daemon_stop(session->daemon);
}

static void handle_segment(struct session *session, struct frame *frame)
{
    struct reader reader = frame_reader(frame);
    const int segment = hot_segment_descriptor(&session->daemon->hot, reader_u32(&reader));
    struct message reply = {.type = segment >= 0 ? MESSAGE_DONE : MESSAGE_MISS,
                            .id = frame->header.id,
                            .descriptors = {segment},
                            .descriptor_count = segment >= 0};
    channel_send_now(&session->channel, &reply);
}

static void on_frame(struct channel *channel, struct frame *frame)
{
    static void (*const handlers[])(struct session *, struct frame *) = {
        [MESSAGE_STOP] = handle_stop,         [MESSAGE_CONVERT] = conversion_start,
        [MESSAGE_CANCEL] = conversion_cancel, [MESSAGE_SEGMENT] = handle_segment,
        [MESSAGE_BLOB_GET] = blobs_get,       [MESSAGE_BLOB_CLAIM] = blobs_get,
        [MESSAGE_BLOB_YIELD] = blobs_yield,   [MESSAGE_BLOB_PUT] = blobs_put,
        [MESSAGE_ADMIN] = admin_start,
    };
    struct session *session = CONTAINER_OF(channel, struct session, channel);
    struct daemon *daemon = session->daemon;
    const enum message_type type = frame->header.type;
    TAILQ_REMOVE(&daemon->listener.sessions, session, link);
    TAILQ_INSERT_TAIL(&daemon->listener.sessions, session, link);
    if (type != MESSAGE_ADMIN && type != MESSAGE_HELLO)
        daemon->last_request_ms = uv_now(&daemon->loop);
    if (!session->application) {
        handle_hello(session, frame);
    } else if (type < ARRAY_SIZE(handlers) && handlers[type]) {
        handlers[type](session, frame);
        update_pause(session);
    } else {
        struct error error;
        error_set(&error, SHC_ERROR_UNSUPPORTED,
                  "the daemon, version " PACKAGE_VERSION ", knows no frame of type %u", type);
        channel_send_failure(channel, frame->header.id, &error, nullptr);
    }
}

static void on_end(struct channel *channel, enum transfer cause)
{
    struct session *session = CONTAINER_OF(channel, struct session, channel);
    if (cause == TRANSFER_TOO_LARGE)
        session_reply_malformed(session, &channel->incoming);
    else if (cause == TRANSFER_NO_MEMORY)
        session_reply_no_memory(session, channel->incoming.header.id);
    session_end(session);
}

static void on_closed(struct channel *channel)
{
    struct session *session = CONTAINER_OF(channel, struct session, channel);
    session->is_closed = true;
    free_if_finished(session);
}

void session_begin(struct daemon *daemon, int socket)
{
    static const struct channel_events events = {on_frame, on_end, on_closed};
    struct session *session = calloc(1, sizeof *session);
    struct share *share = share_new();
    if (!session || !share ||
        !channel_open(&session->channel, &daemon->loop, socket, &events, MAX_HELLO_BYTES)) {
        share_unref(share);
        free(session);
        close(socket);
        return;
    }
    session->daemon = daemon;
    session->share = share;
    TAILQ_INSERT_TAIL(&daemon->listener.sessions, session, link);
    daemon->listener.session_count++;
    channel_read(&session->channel);
}

static void abandon_requests(struct session *session)
{
    conversions_abandon(session);
    admin_abandon(session);
    blobs_abandon(session);
}

void session_end(struct session *session)
{
    struct listener *listener = &session->daemon->listener;
    TAILQ_REMOVE(&listener->sessions, session, link);
    listener->session_count--;
    channel_close(&session->channel);
    abandon_requests(session);
    conversions_collect_mail(session);
    const bool had_log = session->drain.log != nullptr;
    hit_drain_run(&session->drain, session->daemon, session->application);
    hit_drain_close(&session->drain);
    if (had_log && !listener->spare_drain.log)
        hit_drain_open(&listener->spare_drain);
}

void session_tick(struct session *session)
{
    /* A later launch finds its entries in memory, or else shows by a hit on disk that it did not.
     */
    if (session->application && !session->application->was_prefetched)
        prefetch_for(session->daemon, session->application);
    /* Mail must not fill the session's allowance, or its own requests would wait behind it. */
    if (session->outstanding < MAX_OUTSTANDING / 2 &&
        session->outstanding_bytes < MAX_OUTSTANDING_BYTES / 2)
        conversions_collect_mail(session);
    const bool is_waiting = session->outstanding || session->awaits_store;
    if (is_waiting && !session->channel.backlog)
        session_reply(session, MESSAGE_ALIVE, 0);
    if (session->channel.is_deaf)
        abandon_requests(session);
    session->awaits_store = session->awaits_store && store_is_behind(session->daemon->store);
    update_pause(session);
}
