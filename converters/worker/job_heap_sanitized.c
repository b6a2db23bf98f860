/* A sanitizer brings its own malloc, so only the limit is kept. */
#include "common/protocol.h"
#include "common/sanitizer.h"
#include "converters/job_heap.h"

#include <unistd.h>

#if IS_SANITIZED

int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
                                              void (*)(const volatile void *));
size_t __sanitizer_get_allocated_size(const volatile void *block);

static int64_t room;

static void on_malloc(const volatile void *, size_t size)
{
    room -= (int64_t)size;
    if (room < 0)
        _exit(WORKER_EXIT_MEMORY_LIMIT);
}

static void on_free(const volatile void *block)
{
    room += block ? (int64_t)__sanitizer_get_allocated_size(block) : 0;
}

bool job_heap_open(uint64_t limit)
{
    room = (int64_t)limit;
    return __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
}

void job_heap_begin(void)
{
}

bool job_heap_discard(void)
{
    return true;
}

bool job_heap_goes_whole(void)
{
    return false;
}

void job_heap_suspend(void)
{
}

void job_heap_resume(void)
{
}

void job_heap_begin_tables(void)
{
}

void job_heap_end_tables(void)
{
}

#endif
