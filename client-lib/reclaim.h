/* Unmaps shared memory that other threads may be reading, without making them lock.
 *
 * A thread counts itself into its lane for the length of a hit, and pins the mapping of a result
 * that it keeps. A retired mapping, which no new hit can reach, goes once every lane has been seen
 * empty and no pin is left. */
#ifndef CLIENT_LIB_RECLAIM_H
#define CLIENT_LIB_RECLAIM_H

#include "common/hot_table.h"

struct lane_counter {
    alignas(64) atomic_uint count;
};

struct mapping {
    void *base;
    size_t size;
    uint32_t serial;
    uint32_t lanes_to_see; /* once retired */
    struct mapping *next_retired;
    void *companion; /* an allocation that is freed with it */
    struct lane_counter pins[HOT_LANES];
};

/* NULL unless the memory has at least `least_size` bytes. The descriptor stays the caller's. */
struct mapping *mapping_open(int descriptor, size_t least_size, enum sharing sharing);

/* Returns the calling thread's lane. */
uint32_t reader_enter(void);
void reader_leave(uint32_t lane);

/* These need the library's lock. */
void reclaim_retire(struct mapping *mapping);
void reclaim_sweep(void);
void reclaim_forget_readers(void);

#endif
