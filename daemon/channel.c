#include "daemon/channel.h"

#include <stdlib.h>
#include <unistd.h>

#define MAX_BACKLOG (4 * MIB)
/* Then other peers get their turn. */
#define FRAMES_PER_TURN 16

struct parcel {
    STAILQ_ENTRY(parcel) link;
    struct message message;
    struct bytes *bodies[2];
    size_t weight;
    uint8_t head[];
};

static void on_poll(uv_poll_t *poll, int status, int events);

static bool may_read(const struct channel *channel)
{
    return !channel->is_closing && !channel->is_paused && channel->backlog <= MAX_BACKLOG;
}

static void watch(struct channel *channel)
{
    const int wanted = (may_read(channel) ? UV_READABLE : 0) |
                       (STAILQ_EMPTY(&channel->outgoing) ? 0 : UV_WRITABLE);
    if (!channel->is_closing && wanted != channel->watched)
        uv_poll_start(&channel->poll, wanted, on_poll);
    channel->watched = wanted;
}

static void drop_first(struct channel *channel)
{
    struct parcel *parcel = STAILQ_FIRST(&channel->outgoing);
    STAILQ_REMOVE_HEAD(&channel->outgoing, link);
    channel->backlog -= parcel->weight;
    bytes_unref(parcel->bodies[0]);
    bytes_unref(parcel->bodies[1]);
    free(parcel);
}

static void stop_sending(struct channel *channel)
{
    channel->is_deaf = true;
    while (!STAILQ_EMPTY(&channel->outgoing))
        drop_first(channel);
}

/* After a lost reply the peer must not go on waiting for it. */
static void cut_off(struct channel *channel)
{
    stop_sending(channel);
    shutdown(channel->socket, SHUT_RDWR);
}

static void flush(struct channel *channel)
{
    while (!STAILQ_EMPTY(&channel->outgoing)) {
        const enum transfer state =
            message_send(channel->socket, &STAILQ_FIRST(&channel->outgoing)->message);
        if (state == TRANSFER_BLOCKED)
            return;
        if (state == TRANSFER_DONE)
            drop_first(channel);
        else
            cut_off(channel);
    }
}

void channel_read(struct channel *channel)
{
    for (int turn = 0; turn < FRAMES_PER_TURN && may_read(channel); turn++) {
        const enum transfer state =
            frame_receive(channel->socket, &channel->incoming, channel->max_frame_size);
        if (state == TRANSFER_BLOCKED)
            break;
        if (state == TRANSFER_DONE)
            channel->events->on_frame(channel, &channel->incoming);
        else
            channel->events->on_end(channel, state);
        frame_clear(&channel->incoming);
    }
    watch(channel);
}

static void on_poll(uv_poll_t *poll, int status, int events)
{
    struct channel *channel = CONTAINER_OF(poll, struct channel, poll);
    /* libuv stops watching after a hang-up, though there may be more to read. */
    if (status < 0) {
        channel->watched = 0;
        stop_sending(channel);
    }
    flush(channel);
    if (status < 0 || events & UV_READABLE)
        channel_read(channel);
    else
        watch(channel);
}

bool channel_open(struct channel *channel, uv_loop_t *loop, int socket,
                  const struct channel_events *events, size_t max_frame_size)
{
    *channel =
        (struct channel){.events = events, .socket = socket, .max_frame_size = max_frame_size};
    STAILQ_INIT(&channel->outgoing);
    if (uv_poll_init(loop, &channel->poll, socket) != 0)
        return false;
    watch(channel);
    return true;
}

static void on_closed(uv_handle_t *handle)
{
    struct channel *channel = CONTAINER_OF(handle, struct channel, poll);
    frame_clear(&channel->incoming);
    channel->events->on_closed(channel);
}

void channel_close(struct channel *channel)
{
    if (channel->is_closing)
        return;
    channel->is_closing = true;
    stop_sending(channel);
    uv_close((uv_handle_t *)&channel->poll, on_closed);
    close(channel->socket);
}

void channel_pause(struct channel *channel, bool is_paused)
{
    channel->is_paused = is_paused;
    watch(channel);
}

static bool enqueue(struct channel *channel, const struct message *message, struct bytes *body,
                    struct bytes *second_body)
{
    const struct span head = message->parts[0];
    struct parcel *parcel = malloc(sizeof *parcel + head.size);
    if (!parcel)
        return false;
    *parcel = (struct parcel){.message = *message,
                              .bodies = {bytes_ref(body), bytes_ref(second_body)},
                              .weight = sizeof *parcel + message_header(message).size};
    if (head.size)
        memcpy(parcel->head, head.data, head.size);
    parcel->message.parts[0].data = parcel->head;
    STAILQ_INSERT_TAIL(&channel->outgoing, parcel, link);
    channel->backlog += parcel->weight;
    return true;
}

static enum transfer try_send(struct channel *channel, struct message *message)
{
    return STAILQ_EMPTY(&channel->outgoing) ? message_send(channel->socket, message)
                                            : TRANSFER_BLOCKED;
}

void channel_send(struct channel *channel, enum message_type type, uint32_t id, struct span head,
                  struct bytes *body, struct bytes *second_body)
{
    if (channel->is_deaf)
        return;
    struct message message = {
        .type = type, .id = id, .parts = {head, bytes_span(body), bytes_span(second_body)}};
    const enum transfer state = try_send(channel, &message);
    if (state == TRANSFER_DONE)
        return;
    if (state != TRANSFER_BLOCKED || !enqueue(channel, &message, body, second_body))
        cut_off(channel);
    watch(channel);
}

void channel_send_failure(struct channel *channel, uint32_t id, const struct error *error,
                          struct bytes *partial)
{
    uint8_t storage[FAILURE_HEAD_BYTES];
    struct buffer head = buffer_over(storage, sizeof storage);
    failure_write(error, &head);
    channel_send(channel, MESSAGE_FAILURE, id, buffer_span(&head), partial, nullptr);
}

void channel_send_now(struct channel *channel, struct message *message)
{
    if (channel->is_deaf)
        return;
    enum transfer state = try_send(channel, message);
    /* The system caps the descriptors that lie unread in all of a user's sockets together. */
    if (state == TRANSFER_CLOSED && message->descriptor_count) {
        message->descriptor_count = 0;
        state = try_send(channel, message);
    }
    if (state != TRANSFER_DONE)
        cut_off(channel);
}

struct bytes *frame_take_payload(struct frame *frame)
{
    struct bytes *payload = bytes_adopt(frame->payload, frame->header.size);
    if (payload)
        frame->payload = nullptr;
    return payload;
}
