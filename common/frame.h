/* Carries messages, with descriptors, over a stream socket that may or may not block. */
#ifndef COMMON_FRAME_H
#define COMMON_FRAME_H

#include "common/buffer.h"
#include "common/error.h"
#include "common/protocol.h"

#define FRAME_MAX_BYTES (LIMIT_BLOB_BYTES + MIB)
#define FRAME_MAX_DESCRIPTORS 4
#define FRAME_MAX_PARTS 3

struct frame_header {
    uint32_t size; /* of the payload */
    enum message_type type;
    uint32_t id;
};

enum transfer {
    TRANSFER_DONE,
    TRANSFER_BLOCKED,
    TRANSFER_CLOSED,
    TRANSFER_TOO_LARGE,
    TRANSFER_NO_MEMORY
};

/* A frame being received, or received. Zeroed means that nothing has arrived. */
struct frame {
    struct frame_header header;
    uint8_t *payload; /* from malloc, followed by a NUL; whoever keeps it clears this */
    size_t received;
    /* Whoever keeps one puts -1 in its place. */
    int descriptors[FRAME_MAX_DESCRIPTORS];
    uint32_t descriptor_count;
};

/* Goes on where it last blocked. It reads nothing beyond the frame. */
enum transfer frame_receive(int socket, struct frame *frame, size_t max_size);
/* Frees and closes what was not kept, ready for the next frame. */
void frame_clear(struct frame *frame);

static inline struct reader frame_reader(const struct frame *frame)
{
    return reader_of(span_of(frame->payload, frame->header.size));
}

struct message {
    enum message_type type;
    uint32_t id;
    struct span parts[FRAME_MAX_PARTS];
    int descriptors[FRAME_MAX_DESCRIPTORS];
    uint32_t descriptor_count;
    size_t sent;
};

struct frame_header message_header(const struct message *message);
/* Goes on where it last blocked, and never raises SIGPIPE. */
enum transfer message_send(int socket, struct message *message);

/* The first part of a FAILURE; FAILURE_HEAD_BYTES of storage spare it an allocation. */
#define FAILURE_HEAD_BYTES (sizeof(struct error) + 16)
void failure_write(const struct error *error, struct buffer *head);
/* `text` and `partial` point into the frame, and are followed by a NUL. */
bool failure_read(const struct frame *frame, shc_status *status, const char **text,
                  struct span *partial);

#endif
