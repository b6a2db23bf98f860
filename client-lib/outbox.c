#include "client-lib/outbox.h"

#include <stdlib.h>

struct letter {
    struct letter *next;
    struct message message;
    uint8_t payload[];
};

static void insert_after(struct outbox *outbox, struct letter *previous, struct letter *letter)
{
    struct letter **place = previous ? &previous->next : &outbox->first;
    letter->next = *place;
    *place = letter;
    if (!letter->next)
        outbox->last = letter;
    outbox->bytes += letter->message.parts[0].size;
}

bool outbox_add(struct outbox *outbox, const struct message *message, bool is_urgent)
{
    const size_t size = message_header(message).size;
    struct letter *letter = malloc(sizeof *letter + size);
    if (!letter)
        return false;
    struct buffer payload = buffer_over(letter->payload, size);
    for (size_t i = 0; i < FRAME_MAX_PARTS; i++)
        buffer_append(&payload, message->parts[i].data, message->parts[i].size);
    letter->message = (struct message){
        .type = message->type, .id = message->id, .parts = {buffer_span(&payload)}};
    if (is_urgent) {
        insert_after(outbox, outbox->last_urgent ? outbox->last_urgent : outbox->first, letter);
        outbox->last_urgent = letter;
    } else {
        insert_after(outbox, outbox->last, letter);
    }
    return true;
}

static struct letter *take_first(struct outbox *outbox)
{
    struct letter *letter = outbox->first;
    outbox->first = letter->next;
    outbox->bytes -= letter->message.parts[0].size;
    if (outbox->last == letter)
        outbox->last = nullptr;
    if (outbox->last_urgent == letter)
        outbox->last_urgent = nullptr;
    return letter;
}

enum transfer outbox_flush(struct outbox *outbox, int socket)
{
    while (outbox->first) {
        const enum transfer state = message_send(socket, &outbox->first->message);
        if (state != TRANSFER_DONE)
            return state;
        free(take_first(outbox));
    }
    return TRANSFER_DONE;
}

void outbox_drop_cancellation(struct outbox *outbox, uint32_t id)
{
    /* Nothing overtakes the first letter, which may have begun. */
    for (struct letter *previous = outbox->first; previous && previous->next;
         previous = previous->next) {
        struct letter *letter = previous->next;
        if (letter->message.type != MESSAGE_CANCEL || letter->message.id != id)
            continue;
        previous->next = letter->next;
        if (outbox->last == letter)
            outbox->last = previous;
        free(letter);
        return;
    }
}

void outbox_keep_prefetches(struct outbox *outbox, bool for_new_connection)
{
    struct outbox kept = {};
    while (outbox->first) {
        struct letter *letter = take_first(outbox);
        if (for_new_connection)
            letter->message.sent = 0;
        if (letter->message.id == PREFETCH_ID || letter->message.sent)
            insert_after(&kept, kept.last, letter);
        else
            free(letter);
    }
    *outbox = kept;
}

void outbox_clear(struct outbox *outbox)
{
    while (outbox->first)
        free(take_first(outbox));
}
