#include "daemon/blobs.h"

#include "common/blob_name.h"
#include "daemon/daemon.h"
#include "daemon/session.h"

#include <inttypes.h>
#include <stdlib.h>

enum blob_state {
    BLOB_READING,  /* the store has the lookup */
    BLOB_WAITING,  /* for another session's claim */
    BLOB_CLAIMING, /* answered, and holding the claim */
};

/* A session has at most one. */
struct blob_call {
    struct session *session; /* NULL once it has ended while the store still has the lookup */
    enum blob_state state;
    bool wants_claim;
    uint32_t id;
    uint64_t started_ns;
    struct store_lookup lookup;
    TAILQ_ENTRY(blob_call) link;
};

static size_t filter_bit(const struct blobs *blobs, shc_hash key)
{
    return (size_t)(key.low % (sizeof blobs->put_filter * 8));
}

bool blobs_may_have_put(const struct blobs *blobs, shc_hash key)
{
    const size_t bit = filter_bit(blobs, key);
    return blobs->put_filter[bit / 8] >> bit % 8 & 1;
}

static void end_call(struct blob_call *call)
{
    struct session *session = call->session;
    TAILQ_REMOVE(&session->daemon->blobs.calls, call, link);
    session->blob_call = nullptr;
    call->session = nullptr;
    if (call->state != BLOB_CLAIMING)
        session_release(session, 0);
    if (call->state != BLOB_READING)
        free(call);
}

static void answer(struct blob_call *call, struct bytes *data, shc_served served)
{
    struct session *session = call->session;
    const struct outcome outcome = {.kind = data ? OUTCOME_FOUND : OUTCOME_ABSENT,
                                    .payload = data,
                                    .key = call->lookup.key,
                                    .served = served};
    session_answer(session, call->id, &outcome);
    count_answer(&session->daemon->counters, session->application, outcome.served, outcome.cost_us,
                 call->started_ns);
    if (data)
        store_note_uses(session->daemon->store, session->application->name, &outcome.key, 1);
    else
        session->daemon->misses.counts[MISS_BLOB]++;
    if (data || !call->wants_claim) {
        end_call(call);
    } else {
        call->state = BLOB_CLAIMING;
        session_release(session, 0);
    }
}

static struct blob_call *find_call(const struct blobs *blobs, shc_hash key, enum blob_state state)
{
    struct blob_call *call;
    TAILQ_FOREACH (call, &blobs->calls, link)
        if (call->state == state && hash_equal(call->lookup.key, key))
            break;
    return call;
}

static void answer_absent(struct blob_call *call)
{
    call->state = BLOB_WAITING;
    if (!call->wants_claim ||
        !find_call(&call->session->daemon->blobs, call->lookup.key, BLOB_CLAIMING))
        answer(call, nullptr, SHC_SERVED_NONE);
}

static void on_store_answer(struct store_lookup *lookup, const struct entry *found)
{
    struct blob_call *call = CONTAINER_OF(lookup, struct blob_call, lookup);
    if (!call->session) {
        free(call);
    } else if (found) {
        call->state = BLOB_WAITING;
        hot_publish(&call->session->daemon->hot, found);
        answer(call, found->payload, SHC_SERVED_DISK);
    } else {
        answer_absent(call);
    }
}

void blobs_abandon(struct session *session)
{
    struct blob_call *call = session->blob_call;
    if (!call)
        return;
    const struct blobs *blobs = &session->daemon->blobs;
    struct blob_call *heir =
        call->state == BLOB_CLAIMING ? find_call(blobs, call->lookup.key, BLOB_WAITING) : nullptr;
    end_call(call);
    if (heir)
        answer(heir, nullptr, SHC_SERVED_NONE);
}

void blobs_yield(struct session *session, struct frame *)
{
    blobs_abandon(session);
}

void blobs_get(struct session *session, struct frame *frame)
{
    struct daemon *daemon = session->daemon;
    struct reader reader = frame_reader(frame);
    struct span space;
    const shc_hash key = blob_name_decode(&reader, &space);
    if (reader.failed || session->blob_call) {
        session_reply_malformed(session, frame);
        return;
    }
    const struct hot_record *record = hot_find(&daemon->hot, ENTRY_BLOB, key);
    struct bytes *data = record ? hot_copy(&daemon->hot, record) : nullptr;
    struct blob_call *call = data || !record ? malloc(sizeof *call) : nullptr;
    if (!call) {
        bytes_unref(data);
        session_reply_no_memory(session, frame->header.id);
        return;
    }
    *call = (struct blob_call){.session = session,
                               .state = BLOB_WAITING,
                               .wants_claim = frame->header.type == MESSAGE_BLOB_CLAIM,
                               .id = frame->header.id,
                               .started_ns = uv_hrtime(),
                               .lookup = {.kind = ENTRY_BLOB, .key = key, .done = on_store_answer}};
    TAILQ_INSERT_TAIL(&daemon->blobs.calls, call, link);
    session->blob_call = call;
    session_hold(session, 0);
    if (data)
        answer(call, data, SHC_SERVED_MEMORY);
    else if (store_may_hold(daemon->store, key) && store_find(daemon->store, &call->lookup))
        call->state = BLOB_READING;
    else
        answer_absent(call);
    bytes_unref(data);
}

/* Lookups under way are answered too, as the store may be about to give them the old data. */
static void announce(struct daemon *daemon, const struct entry *entry)
{
    struct blobs *blobs = &daemon->blobs;
    const size_t bit = filter_bit(blobs, entry->key);
    blobs->put_filter[bit / 8] |= (uint8_t)(1U << bit % 8);
    for (struct blob_call *call = TAILQ_FIRST(&blobs->calls), *next; call; call = next) {
        next = TAILQ_NEXT(call, link);
        if (!hash_equal(call->lookup.key, entry->key))
            continue;
        if (call->state == BLOB_CLAIMING)
            end_call(call);
        else
            answer(call, entry->payload, SHC_SERVED_MEMORY);
    }
}

void blobs_put(struct session *session, struct frame *frame)
{
    struct daemon *daemon = session->daemon;
    struct reader reader = frame_reader(frame);
    struct span space;
    struct entry entry = {.kind = ENTRY_BLOB, .key = blob_name_decode(&reader, &space)};
    if (reader.failed) {
        session_reply_malformed(session, frame);
        return;
    }
    if (reader.rest.size > daemon->settings.max_blob_size) {
        struct error error;
        error_set(&error, SHC_ERROR_LIMIT,
                  "the blob has %zu bytes; the limit is %" PRIu64 " (max_blob_size)",
                  reader.rest.size, daemon->settings.max_blob_size);
        channel_send_failure(&session->channel, frame->header.id, &error, nullptr);
        return;
    }
    struct bytes *whole = frame_take_payload(frame);
    entry.identity = daemon->build.identity;
    entry.payload = whole ? bytes_slice(whole, reader.rest) : nullptr;
    entry.blob_space = bytes_copy(space);
    bytes_unref(whole);
    if (entry.payload && entry.blob_space) {
        hot_publish(&daemon->hot, &entry);
        store_put(daemon->store, &entry, session->application->name);
        announce(daemon, &entry);
        session_reply(session, MESSAGE_DONE, frame->header.id);
        session->awaits_store = store_is_behind(daemon->store);
    } else {
        session_reply_no_memory(session, frame->header.id);
    }
    entry_unref(&entry);
}
