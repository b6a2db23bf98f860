/* The C library's heap. Results pass through it by the thousand, and taking the same pages from the
 * system again and again costs more than copying them. */
#ifndef DAEMON_HEAP_H
#define DAEMON_HEAP_H

#include "common/util.h"

#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

/* Call it before any thread starts. */
static inline void heap_keep_while_busy(void)
{
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, MIB);
    mallopt(M_TRIM_THRESHOLD, 4 * MIB);
    /* malloc_trim shrinks only the first arena. */
    mallopt(M_ARENA_MAX, 1);
#endif
}

static inline void heap_give_back(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

#endif
