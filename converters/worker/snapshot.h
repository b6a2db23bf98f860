/* A copy of what the worker keeps from job to job: its variables, the converters' among them, and
 * the heap that they point into. Putting it back after each job undoes any stray write there. */
#ifndef CONVERTERS_WORKER_SNAPSHOT_H
#define CONVERTERS_WORKER_SNAPSHOT_H

#include <stddef.h>
#include <stdint.h>

/* For the few variables that every job changes and that are reset by their owners. */
#ifdef __ELF__
#define OUTSIDE_SNAPSHOT __attribute__((section("outside_snapshot")))
#else
#define OUTSIDE_SNAPSHOT
#endif

bool snapshot_open(size_t heap_capacity);
bool snapshot_take(uint8_t *heap, size_t heap_size);
bool snapshot_matches(void);
void snapshot_restore(void);

#endif
