/* Frames to and from a client or a worker, on the loop. A peer that does not read is no longer
 * read from, so what waits for it stays bounded. */
#ifndef DAEMON_CHANNEL_H
#define DAEMON_CHANNEL_H

#include "common/frame.h"
#include "daemon/bytes.h"

#include <sys/queue.h>
#include <uv.h>

struct channel;
struct parcel;

struct channel_events {
    void (*on_frame)(struct channel *channel, struct frame *frame);
    /* Nothing more can be read. The owner must call channel_close. */
    void (*on_end)(struct channel *channel, enum transfer cause);
    /* The channel's memory is the owner's to free. */
    void (*on_closed)(struct channel *channel);
};

struct channel {
    uv_poll_t poll;
    const struct channel_events *events;
    int socket;
    int watched;
    size_t max_frame_size;
    struct frame incoming;
    STAILQ_HEAD(, parcel) outgoing;
    size_t backlog;
    bool is_paused;
    bool is_deaf; /* the peer has gone, though what it sent may be unread */
    bool is_closing;
};

/* Takes over the socket, unless it fails. */
bool channel_open(struct channel *channel, uv_loop_t *loop, int socket,
                  const struct channel_events *events, size_t max_frame_size);
void channel_close(struct channel *channel);
/* Handles what has arrived, without waiting for the loop to notice. */
void channel_read(struct channel *channel);
void channel_pause(struct channel *channel, bool is_paused);

/* The payload is `head`, which is copied if it must wait, and then the bodies, which may be NULL.
 */
void channel_send(struct channel *channel, enum message_type type, uint32_t id, struct span head,
                  struct bytes *body, struct bytes *second_body);
void channel_send_failure(struct channel *channel, uint32_t id, const struct error *error,
                          struct bytes *partial);
/* For a message with descriptors, which cannot wait: a peer with no room for it is cut off.
 * If the system refuses the descriptors, the message goes without them. */
void channel_send_now(struct channel *channel, struct message *message);

/* Takes over a frame's payload; NULL without memory. */
struct bytes *frame_take_payload(struct frame *frame);

#endif
