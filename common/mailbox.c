#include "common/mailbox.h"

static uint32_t copy_in(struct mailbox *mailbox, uint32_t position, struct span bytes)
{
    const size_t at = position % MAILBOX_BYTES;
    const size_t first = MIN(bytes.size, MAILBOX_BYTES - at);
    if (bytes.size) {
        memcpy(mailbox->ring + at, bytes.data, first);
        memcpy(mailbox->ring, bytes.data + first, bytes.size - first);
    }
    return position + (uint32_t)bytes.size;
}

static uint32_t copy_out(const struct mailbox *mailbox, uint32_t position, void *out, uint32_t size)
{
    const size_t at = position % MAILBOX_BYTES;
    const size_t first = MIN(size, MAILBOX_BYTES - at);
    memcpy(out, mailbox->ring + at, first);
    memcpy((uint8_t *)out + first, mailbox->ring, size - first);
    return position + size;
}

bool mailbox_put(struct mailbox *mailbox, const struct message *message)
{
    const uint32_t size = message_header(message).size;
    uint32_t position = atomic_load(&mailbox->written);
    const uint32_t used = position - atomic_load(&mailbox->read);
    if (size > MAX_LETTER_BYTES || used > MAILBOX_BYTES - sizeof size - size)
        return false;
    position = copy_in(mailbox, position, span_of(&size, sizeof size));
    for (size_t i = 0; i < FRAME_MAX_PARTS; i++)
        position = copy_in(mailbox, position, message->parts[i]);
    atomic_store_explicit(&mailbox->written, position, memory_order_release);
    return true;
}

bool mailbox_take(struct mailbox *mailbox, struct buffer *letter)
{
    const uint32_t end = atomic_load(&mailbox->written);
    const uint32_t start = atomic_load(&mailbox->read);
    if (start == end)
        return false;
    uint32_t size;
    const uint32_t position = copy_out(mailbox, start, &size, sizeof size);
    const uint32_t used = end - start;
    const bool is_whole =
        size && size <= MAX_LETTER_BYTES && used <= MAILBOX_BYTES && sizeof size + size <= used;
    void *out = is_whole ? buffer_extend(letter, size) : nullptr;
    atomic_store(&mailbox->read, out ? copy_out(mailbox, position, out, size) : end);
    return out != nullptr;
}
