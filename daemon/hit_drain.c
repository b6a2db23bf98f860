#include "daemon/hit_drain.h"

#include "daemon/daemon.h"

#include <sys/mman.h>
#include <unistd.h>

/* More than any thread manages between two drains; a log that says so is lying. */
#define MAX_CREDIBLE_HITS (UINT64_C(1) << 28)
#define MAX_CREDIBLE_SAVED_US (UINT64_C(1) << 44)

bool hit_drain_open(struct hit_drain *drain)
{
    drain->log = platform_share(sizeof *drain->log, SHARE_WRITABLE, &drain->descriptor);
    if (drain->log)
        platform_prefault(drain->log, sizeof drain->log->lanes);
    return drain->log != nullptr;
}

void hit_drain_close(struct hit_drain *drain)
{
    if (!drain->log)
        return;
    munmap(drain->log, sizeof *drain->log);
    if (drain->descriptor >= 0)
        close(drain->descriptor);
    drain->log = nullptr;
}

static uint64_t take_count(atomic_uint_least64_t *counter, uint64_t credible)
{
    const uint64_t count = atomic_load(counter) ? atomic_exchange(counter, 0) : 0;
    return count <= credible ? count : 0;
}

static void note_tickets(struct hit_log *log, struct daemon *daemon, const char *application)
{
    shc_hash keys[1024];
    size_t count = 0;
    const uint64_t issued = MIN(daemon->hot.next_ticket, daemon->hot.ticket_count);
    for (uint32_t word = 0; word < (issued + 31) / 32; word++) {
        uint32_t bits =
            atomic_load(&log->tickets[word]) ? atomic_exchange(&log->tickets[word], 0) : 0;
        for (; bits; bits &= bits - 1) {
            const uint32_t ticket = word * 32 + (uint32_t)__builtin_ctz(bits);
            const struct hot_record *record = hot_find_ticket(&daemon->hot, ticket);
            if (record && record->kind != ENTRY_SUMMARY)
                keys[count++] = record->key;
            if (count == ARRAY_SIZE(keys)) {
                store_note_uses(daemon->store, application, keys, count);
                count = 0;
            }
        }
    }
    if (count)
        store_note_uses(daemon->store, application, keys, count);
}

void hit_drain_run(struct hit_drain *drain, struct daemon *daemon, struct application *application)
{
    if (!drain->log)
        return;
    uint64_t hits = 0;
    uint64_t saved_us = 0;
    for (size_t lane = 0; lane < HOT_LANES; lane++) {
        hits += take_count(&drain->log->lanes[lane].hits, MAX_CREDIBLE_HITS);
        saved_us += take_count(&drain->log->lanes[lane].saved_us, MAX_CREDIBLE_SAVED_US);
    }
    /* A first step saves time without being a hit. */
    if (!hits && !saved_us)
        return;
    application->tally.saved_us += saved_us;
    application->tally.served[SHC_SERVED_MEMORY] += hits;
    daemon->counters.shared_memory_hits += hits;
    note_tickets(drain->log, daemon, application->name);
}
