#include "client-lib/reclaim.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

static struct lane_counter readers[HOT_LANES];
static alignas(64) atomic_uintptr_t lane_owners[HOT_LANES];
static alignas(64) struct mapping *retired;

struct mapping *mapping_open(int descriptor, size_t least_size, enum sharing sharing)
{
    size_t size;
    if (!platform_shared_size(descriptor, &size) || size < least_size)
        return nullptr;
    struct mapping *mapping = aligned_alloc(alignof(struct mapping), sizeof *mapping);
    if (!mapping)
        return nullptr;
    *mapping = (struct mapping){.base = platform_map(descriptor, size, sharing), .size = size};
    if (mapping->base)
        return mapping;
    free(mapping);
    return nullptr;
}

/* The first threads each get a lane to themselves; later ones share, which is only slower.
 * Thread-local storage could allocate, and would tie the library to the dynamic loader. */
static uint32_t find_lane(void)
{
    const uintptr_t self = (uintptr_t)pthread_self();
    const uint32_t home = (uint32_t)((uint64_t)self * 0x9e3779b97f4a7c15U >> 32);
    for (uint32_t step = 0; step < HOT_LANES; step++) {
        const uint32_t lane = (home + step) % HOT_LANES;
        uintptr_t owner = atomic_load_explicit(&lane_owners[lane], memory_order_relaxed);
        if (owner == self ||
            (!owner && atomic_compare_exchange_strong(&lane_owners[lane], &owner, self)))
            return lane;
    }
    return home % HOT_LANES;
}

uint32_t reader_enter(void)
{
    const uint32_t lane = find_lane();
    atomic_fetch_add(&readers[lane].count, 1);
    return lane;
}

void reader_leave(uint32_t lane)
{
    atomic_fetch_sub_explicit(&readers[lane].count, 1, memory_order_release);
}

void reclaim_retire(struct mapping *mapping)
{
    if (!mapping)
        return;
    mapping->lanes_to_see = (1U << HOT_LANES) - 1;
    mapping->next_retired = retired;
    retired = mapping;
}

static uint32_t busy_lanes(const struct lane_counter *counters)
{
    uint32_t busy = 0;
    for (uint32_t lane = 0; lane < HOT_LANES; lane++)
        busy |= (uint32_t)(atomic_load(&counters[lane].count) != 0) << lane;
    return busy;
}

void reclaim_sweep(void)
{
    for (struct mapping **at = &retired; *at;) {
        struct mapping *mapping = *at;
        mapping->lanes_to_see &= busy_lanes(readers);
        if (mapping->lanes_to_see || busy_lanes(mapping->pins)) {
            at = &mapping->next_retired;
            continue;
        }
        *at = mapping->next_retired;
        munmap(mapping->base, mapping->size);
        free(mapping->companion);
        free(mapping);
    }
}

void reclaim_forget_readers(void)
{
    for (uint32_t lane = 0; lane < HOT_LANES; lane++) {
        atomic_store(&readers[lane].count, 0);
        atomic_store(&lane_owners[lane], 0);
    }
}
