#include "converters/worker/snapshot.h"

#include "common/util.h"

#include <string.h>
#include <sys/mman.h>

struct region {
    uint8_t *start;
    size_t size;
};

OUTSIDE_SNAPSHOT static struct region copy;
/* The heap, and the variables before and after those that are left out. */
OUTSIDE_SNAPSHOT static struct region regions[3];

bool snapshot_open(size_t heap_capacity)
{
#ifdef __ELF__
    extern uint8_t __data_start[], __start_outside_snapshot[], __stop_outside_snapshot[], _end[];
    regions[1] = (struct region){__data_start,
                                 (uintptr_t)__start_outside_snapshot - (uintptr_t)__data_start};
    regions[2] = (struct region){__stop_outside_snapshot,
                                 (uintptr_t)_end - (uintptr_t)__stop_outside_snapshot};
#endif
    copy.size = heap_capacity + regions[1].size + regions[2].size;
    copy.start = mmap(nullptr, copy.size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return copy.start != MAP_FAILED;
}

bool snapshot_take(uint8_t *heap, size_t heap_size)
{
    /* The heap alone, put back without the variables that point into it, would do harm. */
    if (!regions[1].start)
        return true;
    regions[0].start = heap;
    regions[0].size = heap_size;
    const size_t size = heap_size + regions[1].size + regions[2].size;
    if (mprotect(copy.start, size, PROT_READ | PROT_WRITE) != 0)
        return false;
    for (size_t i = 0, at = 0; i < ARRAY_SIZE(regions); at += regions[i++].size)
        memcpy(copy.start + at, regions[i].start, regions[i].size);
    return mprotect(copy.start, size, PROT_READ) == 0;
}

bool snapshot_matches(void)
{
    for (size_t i = 0, at = 0; i < ARRAY_SIZE(regions); at += regions[i++].size)
        if (memcmp(copy.start + at, regions[i].start, regions[i].size) != 0)
            return false;
    return true;
}

void snapshot_restore(void)
{
    for (size_t i = 0, at = 0; i < ARRAY_SIZE(regions); at += regions[i++].size)
        memcpy(regions[i].start, copy.start + at, regions[i].size);
}
