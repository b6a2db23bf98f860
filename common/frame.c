#include "common/frame.h"

#include "common/platform/platform.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

union control {
    struct cmsghdr alignment;
    uint8_t bytes[CMSG_SPACE(FRAME_MAX_DESCRIPTORS * sizeof(int))];
};

static enum transfer why_stalled(ssize_t result)
{
    return result < 0 && errno == EAGAIN ? TRANSFER_BLOCKED : TRANSFER_CLOSED;
}

static void keep_descriptors(struct frame *frame, struct msghdr *message)
{
    const struct cmsghdr *control = CMSG_FIRSTHDR(message);
    if (!control || control->cmsg_level != SOL_SOCKET || control->cmsg_type != SCM_RIGHTS)
        return;
    for (size_t at = 0; CMSG_LEN(at) < control->cmsg_len; at += sizeof(int)) {
        int descriptor;
        memcpy(&descriptor, CMSG_DATA(control) + at, sizeof descriptor);
        if (frame->descriptor_count < FRAME_MAX_DESCRIPTORS)
            frame->descriptors[frame->descriptor_count++] = descriptor;
        else
            close(descriptor);
    }
}

/* Fills `part`, which holds the frame's bytes from offset `start`. */
static enum transfer receive_part(int socket, struct frame *frame, struct iovec part, size_t start)
{
    while (frame->received < start + part.iov_len) {
        const size_t have = frame->received - start;
        struct iovec rest = {(uint8_t *)part.iov_base + have, part.iov_len - have};
        union control control;
        struct msghdr message = {.msg_iov = &rest,
                                 .msg_iovlen = 1,
                                 .msg_control = &control,
                                 .msg_controllen = sizeof control};
        const ssize_t got = platform_receive(socket, &message);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return why_stalled(got);
        keep_descriptors(frame, &message);
        frame->received += (size_t)got;
    }
    return TRANSFER_DONE;
}

enum transfer frame_receive(int socket, struct frame *frame, size_t max_size)
{
    const struct iovec header = {&frame->header, sizeof frame->header};
    const enum transfer state = receive_part(socket, frame, header, 0);
    if (state != TRANSFER_DONE)
        return state;
    if (frame->header.size > max_size)
        return TRANSFER_TOO_LARGE;
    if (!frame->payload) {
        frame->payload = malloc((size_t)frame->header.size + 1);
        if (!frame->payload)
            return TRANSFER_NO_MEMORY;
        frame->payload[frame->header.size] = 0;
    }
    const struct iovec payload = {frame->payload, frame->header.size};
    return receive_part(socket, frame, payload, sizeof frame->header);
}

void frame_clear(struct frame *frame)
{
    for (uint32_t i = 0; i < frame->descriptor_count; i++)
        if (frame->descriptors[i] >= 0)
            close(frame->descriptors[i]);
    free(frame->payload);
    *frame = (struct frame){};
}

struct frame_header message_header(const struct message *message)
{
    struct frame_header header = {0, message->type, message->id};
    for (size_t i = 0; i < FRAME_MAX_PARTS; i++)
        header.size += (uint32_t)message->parts[i].size;
    return header;
}

static void attach_descriptors(const struct message *message, struct msghdr *out,
                               union control *storage)
{
    const size_t size = message->descriptor_count * sizeof(int);
    memset(storage, 0, sizeof *storage);
    out->msg_control = storage;
    out->msg_controllen = (socklen_t)CMSG_SPACE(size);
    struct cmsghdr *control = &storage->alignment;
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    control->cmsg_len = (socklen_t)CMSG_LEN(size);
    memcpy(CMSG_DATA(control), message->descriptors, size);
}

enum transfer message_send(int socket, struct message *message)
{
    const struct frame_header header = message_header(message);
    while (message->sent < sizeof header + header.size) {
        struct iovec rest[FRAME_MAX_PARTS + 1];
        struct msghdr out = {.msg_iov = rest};
        size_t skip = message->sent;
        for (size_t i = 0; i <= FRAME_MAX_PARTS; i++) {
            const struct span part = i ? message->parts[i - 1] : span_of(&header, sizeof header);
            if (skip < part.size)
                rest[out.msg_iovlen++] =
                    (struct iovec){(uint8_t *)part.data + skip, part.size - skip};
            skip -= MIN(skip, part.size);
        }
        union control control;
        if (message->sent == 0 && message->descriptor_count)
            attach_descriptors(message, &out, &control);
        const ssize_t sent = sendmsg(socket, &out, MSG_NOSIGNAL);
        if (sent < 0 && errno == EINTR)
            continue;
        if (sent <= 0)
            return why_stalled(sent);
        message->sent += (size_t)sent;
    }
    return TRANSFER_DONE;
}

void failure_write(const struct error *error, struct buffer *head)
{
    buffer_append_u32(head, error->status);
    buffer_append_sized(head, span_of(error->message, strlen(error->message)));
}

bool failure_read(const struct frame *frame, shc_status *status, const char **text,
                  struct span *partial)
{
    struct reader reader = frame_reader(frame);
    const uint32_t code = reader_u32(&reader);
    /* A newer peer's status must still read as a failure. */
    *status =
        code > SHC_MISS && code <= SHC_ERROR_STORAGE ? (shc_status)code : SHC_ERROR_UNSUPPORTED;
    *text = (const char *)reader_sized(&reader).data;
    *partial = reader.rest;
    return !reader.failed;
}
