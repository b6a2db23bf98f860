#include "client-lib/hit.h"

#include "client-lib/link.h"
#include "client-lib/result.h"
#include "client-lib/view.h"
#include "common/chain.h"
#include "common/request/result.h"
#include "common/request/summary.h"

enum sighting {
    SIGHTING_FOUND,
    SIGHTING_ABSENT,
    SIGHTING_NEEDS_VIEW,
    SIGHTING_NEEDS_SEGMENT
};

struct place {
    struct mapping *mapping;
    struct hot_record record;
    struct span lead;
    struct span body;
    uint32_t serial;
};

/* Starts loading a record and its lead at once, as the tables there are searched at random. GCC
 * drops calls to a function that only prefetches, unless it has been inlined. */
INLINE void prefetch_record(const struct mapping *mapping, size_t offset)
{
    constexpr size_t LINES = 6;
    if (offset + LINES * HOT_RECORD_ALIGNMENT <= mapping->size)
#pragma GCC unroll 8
        for (size_t line = 0; line < LINES; line++)
            __builtin_prefetch((const uint8_t *)mapping->base + offset +
                               line * HOT_RECORD_ALIGNMENT);
}

/* Trusts no offset or size, as the memory may be damaged. */
static inline enum sighting find_record(const struct view *view, enum entry_kind kind, shc_hash key,
                                        struct place *place)
{
    struct hot_probe probe = hot_probe_start(view->index, key);
    for (uint64_t slot; (slot = hot_probe_next(view->index, key, &probe));) {
        place->serial = hot_slot_serial(slot);
        place->mapping = atomic_load(&view->segments[place->serial % HOT_MAX_SEGMENTS]);
        if (!place->mapping || place->mapping->serial != place->serial)
            return SIGHTING_NEEDS_SEGMENT;
        const size_t offset = hot_slot_offset(slot);
        const size_t size = place->mapping->size;
        const struct hot_record *record = &place->record;
        if (offset > size - sizeof *record)
            continue;
        const uint8_t *base = place->mapping->base;
        prefetch_record(place->mapping, offset);
        memcpy(&place->record, base + offset, sizeof *record);
        if (hash_equal(record->key, key) && record->kind == kind &&
            record->lead_size <= size - sizeof *record - offset &&
            (uint64_t)record->body_offset + record->body_size < size) {
            place->lead = span_of(base + offset + sizeof *record, record->lead_size);
            place->body = span_of(base + record->body_offset, record->body_size);
            return SIGHTING_FOUND;
        }
    }
    return SIGHTING_ABSENT;
}

/* Lets the likely result arrive from memory while the key is being made. */
INLINE void follow_hint(const struct view *view, uint64_t hint)
{
    const struct mapping *mapping =
        atomic_load(&view->segments[hot_slot_serial(hint) % HOT_MAX_SEGMENTS]);
    if (!mapping)
        return;
    const struct hot_probe probe =
        hot_probe_start(view->index, (shc_hash){.low = hint >> HOT_HINT_SHIFT});
    __builtin_prefetch(&view->index->slots[(probe.position + 1) & probe.mask]);
    prefetch_record(mapping, hot_slot_offset(hint));
}

/* A malformed request counts as absent: the daemon says what is wrong with it. `result` may be
 * NULL. */
static enum sighting find_conversion(const struct view *view, const shc_request *request,
                                     shc_hash input, struct place *place, shc_result *result)
{
    struct key_basis basis = {.identity = view->index->identity, .input = input};
    if (language_has_summary(request->language)) {
        const shc_hash key = summary_key(basis.identity, input, request->language);
        const enum sighting sighting = find_record(view, ENTRY_SUMMARY, key, place);
        if (sighting != SIGHTING_FOUND)
            return sighting;
        basis.summary = place->lead;
        follow_hint(view, place->record.hint);
    }
    if (chain_needs_verdict(request) && summary_verdict(basis.summary) == VERDICT_NONE)
        return SIGHTING_ABSENT;

    struct normalized normalized;
    struct error ignored;
    enum sighting sighting = SIGHTING_ABSENT;
    if (request_make_key(request, &basis, &normalized, &ignored))
        sighting = find_record(view, ENTRY_RESULT, normalized.key, place);
    if (sighting == SIGHTING_FOUND && result &&
        !result_take_record(result, place->lead, place->body, request, &normalized))
        sighting = SIGHTING_ABSENT;
    normalized_free(&normalized);
    return sighting;
}

static inline void note_use(struct hit_log *log, const struct hot_record *record)
{
    const uint32_t ticket = record->ticket % HOT_MAX_RECORDS;
    atomic_uint_least32_t *word = &log->tickets[ticket / 32];
    const uint32_t bit = 1U << ticket % 32;
    /* Reading first leaves the line shared between threads that hit the same entries. */
    if (!(atomic_load_explicit(word, memory_order_relaxed) & bit))
        atomic_fetch_or_explicit(word, bit, memory_order_relaxed);
}

/* Pins the result and notes its use, and that of `module` if it led here. */
static inline void keep(struct hit_log *log, uint32_t lane, const struct place *place,
                        const struct place *module, bool ends_request, shc_result *result)
{
    result->key = place->record.key;
    result->served = SHC_SERVED_MEMORY;
    atomic_uint *pin = &place->mapping->pins[lane].count;
    atomic_fetch_add_explicit(pin, 1, memory_order_relaxed);
    result->owner[OWNER_PIN] = pin;
    note_use(log, &place->record);
    if (module)
        note_use(log, &module->record);
    const uint32_t saved_us = place->record.cost_us + (module ? module->record.cost_us : 0);
    atomic_fetch_add_explicit(&log->lanes[lane].saved_us, saved_us, memory_order_release);
    atomic_fetch_add_explicit(&log->lanes[lane].hits, ends_request, memory_order_release);
}

static inline const struct view *usable_view(shc_client *client)
{
    const struct view *view = atomic_load(&client->view);
    return view && view_is_alive(view) && view_is_tidy(view) ? view : nullptr;
}

static enum sighting look(shc_client *client, const shc_request *request, shc_hash hash,
                          struct place *place, shc_result *result)
{
    const uint32_t lane = reader_enter();
    const struct view *view = usable_view(client);
    enum sighting sighting = SIGHTING_NEEDS_VIEW;
    if (view)
        sighting = request ? find_conversion(view, request, hash, place, result)
                           : find_record(view, ENTRY_BLOB, hash, place);
    if (sighting == SIGHTING_FOUND) {
        if (!request)
            result_take_blob(result, place->body);
        keep(view->log, lane, place, nullptr, !request || !chain_has_second_step(request), result);
    }
    reader_leave(lane);
    return sighting;
}

bool hit_find_both_steps(shc_client *client, const shc_request *request, shc_hash hash,
                         shc_result *result)
{
    const shc_request second = chain_second_step(request);
    const uint32_t lane = reader_enter();
    const struct view *view = usable_view(client);
    struct place module;
    struct place place;
    const bool is_found =
        view && find_conversion(view, request, hash, &module, nullptr) == SIGHTING_FOUND &&
        find_conversion(view, &second, result_code_hash(module.lead), &place, result) ==
            SIGHTING_FOUND;
    if (is_found)
        keep(view->log, lane, &place, &module, true, result);
    reader_leave(lane);
    return is_found;
}

/* SHC_MISS means that this daemon shares no memory with us. */
static shc_status renew_view(shc_client *client, shc_hash input, struct error *error)
{
    library_lock();
    struct view *view = atomic_load(&client->view);
    const bool is_alive = view && view_is_alive(view);
    if (is_alive)
        view_tidy(view);
    else if (view)
        links_forget_daemon(client);
    const bool has_asked = client->view_link != nullptr;
    reclaim_sweep();
    library_unlock();
    if (has_asked)
        return is_alive ? SHC_OK : SHC_MISS;
    struct link *link = link_open_with_view(client, input, error);
    if (!link)
        return error->status;
    link_give_back(link);
    return SHC_OK;
}

static shc_status fetch_segment(shc_client *client, uint32_t serial, struct error *error)
{
    struct message message = {.type = MESSAGE_SEGMENT, .parts = {span_of(&serial, sizeof serial)}};
    struct frame reply = {};
    struct link *link = link_exchange(client, &message, 0, &reply, error);
    if (!link)
        return error->status;
    link_give_back(link);
    const bool has_segment = reply.header.type == MESSAGE_DONE && reply.descriptor_count == 1;
    if (has_segment) {
        library_lock();
        view_add_segment(client, serial, reply.descriptors[0]);
        reclaim_sweep();
        library_unlock();
    }
    frame_clear(&reply);
    return has_segment ? SHC_OK : SHC_MISS;
}

shc_status hit_find(shc_client *client, const shc_request *request, shc_hash hash,
                    shc_result *result, struct error *error)
{
    if (client->flags & SHC_CLIENT_NO_SHARED_MEMORY)
        return SHC_MISS;
    /* Enough for a new view, the summary's segment, the result's, and a retirement between. */
    for (int attempt = 0; attempt < 6; attempt++) {
        struct place place;
        const enum sighting sighting = look(client, request, hash, &place, result);
        if (sighting == SIGHTING_FOUND)
            return SHC_OK;
        if (sighting == SIGHTING_ABSENT)
            break;
        const shc_status status = sighting == SIGHTING_NEEDS_VIEW
                                      ? renew_view(client, hash, error)
                                      : fetch_segment(client, place.serial, error);
        if (status != SHC_OK)
            return status;
    }
    return SHC_MISS;
}
