/* A ring in shared memory through which a client asks for prefetches without a system call. A
 * letter is its size and then a CONVERT's payload. The daemon trusts nothing in it. */
#ifndef COMMON_MAILBOX_H
#define COMMON_MAILBOX_H

#include "common/frame.h"

#include <stdatomic.h>

#define MAILBOX_BYTES (512 * KIB)
#define MAX_LETTER_BYTES (MAILBOX_BYTES / 8)

struct mailbox {
    /* Bytes so far, modulo 2^32. */
    alignas(64) atomic_uint_least32_t written;
    atomic_uint_least32_t read;
    uint8_t ring[MAILBOX_BYTES];
};

/* For one writer at a time. False if there is no room. */
bool mailbox_put(struct mailbox *mailbox, const struct message *message);
/* Appends the oldest letter. False if there is none; a malformed one empties the mailbox. */
bool mailbox_take(struct mailbox *mailbox, struct buffer *letter);

#endif
