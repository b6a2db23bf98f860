#include "daemon/hot.h"

#include "common/request/result.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <uv.h>

#define FIRST_SLOT_COUNT 512U
#define LEAST_RECORD_BYTES (2 * HOT_RECORD_ALIGNMENT)
#define GRAIN (64 * KIB)
#define MAX_SEGMENT_SIZE LARGE_PAGE_BYTES

static_assert(MAX_SEGMENT_SIZE / HOT_RECORD_ALIGNMENT <= 0x10000, "offsets fit in a slot");

bool hot_open(struct hot *hot, shc_hash identity, uint64_t max_bytes, struct error *error)
{
    hot->index = platform_share(sizeof *hot->index, SHARE_READ_ONLY, &hot->index_descriptor);
    if (!hot->index || !platform_life_sign_claim(&hot->index->life))
        return error_set_errno(error, SHC_ERROR_NO_MEMORY, "cannot make shared memory");
    /* Tickets go round, so more than records can use would only take ever more pages. */
    hot->ticket_count =
        (uint32_t)MIN(ALIGN_UP(max_bytes / LEAST_RECORD_BYTES, 32), HOT_MAX_RECORDS);
    hot->ticket_slots = calloc(hot->ticket_count, sizeof *hot->ticket_slots);
    if (!hot->ticket_slots)
        return error_out_of_memory(error);
    hot->index->identity = identity;
    atomic_store(&hot->index->slot_mask, FIRST_SLOT_COUNT - 1);
    hot->max_bytes = max_bytes;
    hot->segment_size = (size_t)MIN(ALIGN_UP(max_bytes / 32, GRAIN), MAX_SEGMENT_SIZE);
    /* So that a client never takes another daemon's segment for one of ours. */
    hot->next_serial = (uint32_t)(uv_hrtime() * 0x9e3779b97f4a7c15U >> 32);
    TAILQ_INIT(&hot->oldest_first);
    return true;
}

void hot_withdraw(struct hot *hot)
{
    atomic_store(&hot->index->closed, 1);
}

/* The index stays mapped: the kernel marks its sign of life when the process ends. */
void hot_close(struct hot *hot)
{
    free(hot->ticket_slots);
}

static struct hot_record *record_at(const struct hot *hot, uint64_t slot)
{
    const struct hot_segment *segment = &hot->segments[hot_slot_serial(slot) % HOT_MAX_SEGMENTS];
    return (struct hot_record *)(segment->base + hot_slot_offset(slot));
}

/* Leaves the probe at the key's slot, and returns it, or at the empty one where it would go. */
static uint64_t seek(const struct hot *hot, shc_hash key, struct hot_probe *probe)
{
    *probe = hot_probe_start(hot->index, key);
    uint64_t slot;
    do
        slot = hot_probe_next(hot->index, key, probe);
    while (slot && !hash_equal(record_at(hot, slot)->key, key));
    return slot;
}

const struct hot_record *hot_find(const struct hot *hot, enum entry_kind kind, shc_hash key)
{
    struct hot_probe probe;
    const uint64_t slot = seek(hot, key, &probe);
    return slot && record_at(hot, slot)->kind == kind ? record_at(hot, slot) : nullptr;
}

const struct hot_record *hot_find_ticket(const struct hot *hot, uint32_t ticket)
{
    const uint64_t slot = hot->ticket_slots[ticket];
    return slot ? record_at(hot, slot) : nullptr;
}

struct bytes *hot_copy(const struct hot *hot, const struct hot_record *record)
{
    const uint32_t serial = hot_slot_serial(hot->ticket_slots[record->ticket]);
    const uint8_t *base = hot->segments[serial % HOT_MAX_SEGMENTS].base;
    struct bytes *payload = bytes_new((size_t)record->lead_size + record->body_size);
    if (payload) {
        memcpy(payload->data, record + 1, record->lead_size);
        memcpy(payload->data + record->lead_size, base + record->body_offset, record->body_size);
    }
    return payload;
}

uint32_t hot_serial_of(const struct hot *hot, shc_hash key)
{
    struct hot_probe probe;
    return hot_slot_serial(seek(hot, key, &probe));
}

int hot_segment_descriptor(const struct hot *hot, uint32_t serial)
{
    const struct hot_segment *segment = &hot->segments[serial % HOT_MAX_SEGMENTS];
    return segment->base && segment->serial == serial ? segment->descriptor : -1;
}

static void set_slot(struct hot *hot, uint32_t position, uint64_t slot)
{
    atomic_store_explicit(&hot->index->slots[position], slot, memory_order_release);
}

/* Closes the gap with the slots that probed past it, so that none needs a tombstone. */
static void clear_slot(struct hot *hot, struct hot_probe probe)
{
    uint32_t gap = probe.position;
    for (uint32_t at = (gap + 1) & probe.mask;; at = (at + 1) & probe.mask) {
        const uint64_t slot = atomic_load(&hot->index->slots[at]);
        if (!slot)
            break;
        const uint32_t home = (uint32_t)record_at(hot, slot)->key.low;
        if (((at - home) & probe.mask) >= ((at - gap) & probe.mask)) {
            set_slot(hot, gap, slot);
            gap = at;
        }
    }
    set_slot(hot, gap, 0);
}

static struct hot_segment *forget_record(struct hot *hot, uint64_t slot)
{
    struct hot_segment *segment = &hot->segments[hot_slot_serial(slot) % HOT_MAX_SEGMENTS];
    hot->ticket_slots[record_at(hot, slot)->ticket] = 0;
    hot->record_count--;
    segment->live_records--;
    return segment;
}

static size_t record_footprint(size_t lead_size)
{
    return ALIGN_UP(sizeof(struct hot_record) + lead_size, HOT_RECORD_ALIGNMENT);
}

/* One spare byte, so that even a blob is followed by a NUL. */
static size_t body_footprint(size_t body_size)
{
    return ALIGN_UP(body_size + 1, HOT_RECORD_ALIGNMENT);
}

static void retire(struct hot *hot, struct hot_segment *segment)
{
    for (size_t offset = 0; segment->live_records;) {
        const struct hot_record *record = (const struct hot_record *)(segment->base + offset);
        struct hot_probe probe;
        const uint64_t slot = hot_slot_make(record->key, segment->serial, offset);
        if (seek(hot, record->key, &probe) == slot) {
            forget_record(hot, slot);
            clear_slot(hot, probe);
        }
        offset += record_footprint(record->lead_size);
    }
    atomic_store(&hot->index->serials[segment->serial % HOT_MAX_SEGMENTS], 0);
    atomic_fetch_add(&hot->index->retirements, 1);
    TAILQ_REMOVE(&hot->oldest_first, segment, by_age);
    munmap(segment->base, segment->size);
    close(segment->descriptor);
    hot->bytes -= segment->size;
    if (hot->filling == segment)
        hot->filling = nullptr;
    segment->base = nullptr;
}

static void release_record(struct hot *hot, uint64_t slot)
{
    struct hot_segment *segment = forget_record(hot, slot);
    if (!segment->live_records)
        retire(hot, segment);
}

void hot_remove(struct hot *hot, shc_hash key)
{
    struct hot_probe probe;
    const uint64_t slot = seek(hot, key, &probe);
    if (slot) {
        clear_slot(hot, probe);
        release_record(hot, slot);
    }
}

void hot_clear(struct hot *hot)
{
    while (!TAILQ_EMPTY(&hot->oldest_first))
        retire(hot, TAILQ_FIRST(&hot->oldest_first));
}

static struct hot_segment *add_segment(struct hot *hot, size_t size)
{
    hot->next_serial += hot->next_serial == 0;
    const uint32_t serial = hot->next_serial++;
    struct hot_segment *segment = &hot->segments[serial % HOT_MAX_SEGMENTS];
    if (segment->base)
        retire(hot, segment);
    while (hot->bytes + size > hot->max_bytes && !TAILQ_EMPTY(&hot->oldest_first))
        retire(hot, TAILQ_FIRST(&hot->oldest_first));
    *segment = (struct hot_segment){.size = size,
                                    .bodies_start = size,
                                    .prefaulted_start = size,
                                    .serial = serial,
                                    .first_ticket = hot->next_ticket};
    segment->base = platform_share(size, SHARE_READ_ONLY, &segment->descriptor);
    if (!segment->base)
        return nullptr;
    /* The first stays sparse, as a daemon that is started for one shader needs little of it. */
    if (hot->bytes && size == LARGE_PAGE_BYTES && platform_make_large_page(segment->base))
        segment->prefaulted_start = 0;
    hot->bytes += size;
    TAILQ_INSERT_TAIL(&hot->oldest_first, segment, by_age);
    atomic_store(&hot->index->serials[serial % HOT_MAX_SEGMENTS], serial);
    return segment;
}

static struct hot_segment *find_room(struct hot *hot, size_t size)
{
    if (size > hot->max_bytes / 4)
        return nullptr;
    /* Tickets go round, and none may come up again while its record lives. */
    struct hot_segment *oldest;
    while ((oldest = TAILQ_FIRST(&hot->oldest_first)) &&
           hot->next_ticket - oldest->first_ticket >= hot->ticket_count)
        retire(hot, oldest);
    if (size > hot->segment_size / 2)
        return add_segment(hot, ALIGN_UP(size, GRAIN));
    if (!hot->filling || size > hot->filling->bodies_start - hot->filling->records_end)
        hot->filling = add_segment(hot, hot->segment_size);
    return hot->filling;
}

/* Readers miss for a moment, and ask over the socket, which waits for this to end. */
static void grow_index(struct hot *hot, uint32_t slot_count)
{
    for (uint32_t position = 0; position < slot_count; position++)
        set_slot(hot, position, 0);
    atomic_store(&hot->index->slot_mask, slot_count * 2 - 1);
    for (uint32_t ticket = 0; ticket < MIN(hot->next_ticket, hot->ticket_count); ticket++) {
        const uint64_t slot = hot->ticket_slots[ticket];
        struct hot_probe probe;
        if (slot && !seek(hot, record_at(hot, slot)->key, &probe))
            set_slot(hot, probe.position, slot);
    }
}

static size_t lead_size_of(const struct entry *entry)
{
    if (entry->kind == ENTRY_RESULT)
        return result_lead_size(bytes_span(entry->payload));
    return entry->kind == ENTRY_SUMMARY ? entry->payload->size : 0;
}

static uint64_t append_record(struct hot *hot, struct hot_segment *segment,
                              const struct entry *entry, size_t lead_size)
{
    const size_t offset = segment->records_end;
    const size_t body_size = entry->payload->size - lead_size;
    segment->records_end += record_footprint(lead_size);
    segment->bodies_start -= body_footprint(body_size);
    if (segment->bodies_start < segment->prefaulted_start) {
        const size_t start = segment->bodies_start / GRAIN * GRAIN;
        platform_prefault(segment->base + start, segment->prefaulted_start - start);
        segment->prefaulted_start = start;
    }
    struct hot_record *record = (struct hot_record *)(segment->base + offset);
    *record = (struct hot_record){.key = entry->key,
                                  .kind = entry->kind,
                                  .lead_size = (uint32_t)lead_size,
                                  .ticket = (uint32_t)(hot->next_ticket++ % hot->ticket_count),
                                  .cost_us = entry->cost_us,
                                  .body_offset = (uint32_t)segment->bodies_start,
                                  .body_size = (uint32_t)body_size};
    memcpy(record + 1, entry->payload->data, lead_size);
    memcpy(segment->base + segment->bodies_start, entry->payload->data + lead_size, body_size);
    segment->live_records++;
    hot->record_count++;
    hot->ticket_slots[record->ticket] = hot_slot_make(entry->key, segment->serial, offset);
    return hot->ticket_slots[record->ticket];
}

void hot_publish(struct hot *hot, const struct entry *entry)
{
    const size_t lead_size = lead_size_of(entry);
    struct hot_segment *segment = find_room(
        hot, record_footprint(lead_size) + body_footprint(entry->payload->size - lead_size));
    if (!segment) {
        hot_remove(hot, entry->key);
        return;
    }
    const uint32_t slot_count = atomic_load(&hot->index->slot_mask) + 1;
    /* A full index stays in the CPU's cache, which saves more than its longer probes cost. */
    if (hot->record_count >= slot_count / 4 * 3 && slot_count < HOT_MAX_SLOTS)
        grow_index(hot, slot_count);
    struct hot_probe probe;
    const uint64_t replaced = seek(hot, entry->key, &probe);
    set_slot(hot, probe.position, append_record(hot, segment, entry, lead_size));
    if (replaced)
        release_record(hot, replaced);
}

void hot_hint(struct hot *hot, shc_hash summary, shc_hash result)
{
    struct hot_probe probe;
    const uint64_t summary_slot = seek(hot, summary, &probe);
    const uint64_t result_slot = seek(hot, result, &probe);
    if (summary_slot && result_slot)
        record_at(hot, summary_slot)->hint = hot_hint_make(result_slot, result);
}
