#include "converters/job_heap.h"

#include "common/protocol.h"
#include "common/sanitizer.h"
#include "converters/worker/seal.h"
#include "converters/worker/snapshot.h"

#include <malloc.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if !IS_SANITIZED /* see job_heap_sanitized.c */

#define EXPORTED [[gnu::visibility("default")]]

/* A block is a word that holds its size class, and then 16-byte-aligned data. Classes go up by 16
 * bytes to SMALL_LIMIT, and then by quarters of each power of two. */
#define HEADER 8U
#define SMALL_SHIFT 10U
#define SMALL_LIMIT (1U << SMALL_SHIFT)
#define SMALL_CLASSES (SMALL_LIMIT / 16)
#define CLASS_COUNT (SMALL_CLASSES + 4 * 54 + 1)
#define HUGE_PAGE (2 * MIB)
/* This much stays resident between jobs. */
#define KEPT_BYTES (16 * MIB)
#define LASTING_BYTES (64 * MIB)
#define TABLES_BYTES (2048 * MIB)
/* Indexes in a damaged module send stray writes up to gigabytes past a block; they land here. */
#define MOAT_BYTES (SIZE_MAX / 4 < UINT64_C(1) << 40 ? 0 : (size_t)(UINT64_C(1) << 40))

struct free_block {
    struct free_block *next;
};

struct heap {
    uint8_t *top;
    uint8_t *committed;
    uint8_t *base;
    uint8_t *end;
    struct free_block *free_blocks[CLASS_COUNT];
};

static struct heap lasting;
OUTSIDE_SNAPSHOT static struct heap job;
OUTSIDE_SNAPSHOT static struct heap tables;
/* As it was when sealed: what a job frees there does not count either. */
static struct heap sealed_tables;
static struct heap *outside_jobs = &lasting;
OUTSIDE_SNAPSHOT static struct heap *current = &lasting;
OUTSIDE_SNAPSHOT static unsigned suspensions = 1;
OUTSIDE_SNAPSHOT static bool has_snapshot;
/* The job had changed nothing that lasts when it was last suspended. */
OUTSIDE_SNAPSHOT static bool was_untouched;
/* Tables were built from memory that may be damaged, and cannot be taken back. */
OUTSIDE_SNAPSHOT static bool is_spoiled;

static uint8_t *reserve(size_t size)
{
    uint8_t *start =
        mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? nullptr : start;
}

/* Takes less than was asked for where the address space is capped. */
static bool heap_open(struct heap *heap, size_t size, size_t moat)
{
    uint8_t *start = reserve(size + HUGE_PAGE + moat);
    while (!start && !(start = reserve(size + HUGE_PAGE)) && size > KEPT_BYTES)
        size /= 2;
    if (!start)
        return false;
    heap->base = heap->committed = start + (HUGE_PAGE - (uintptr_t)start % HUGE_PAGE);
    heap->top = heap->base + HEADER;
    heap->end = heap->base + size;
    return true;
}

static size_t class_size(size_t class)
{
    if (class <= SMALL_CLASSES)
        return class * 16;
    const size_t step = class - SMALL_CLASSES - 1;
    return (5 + step % 4) << (SMALL_SHIFT - 2 + step / 4);
}

static size_t class_for(size_t size)
{
    if (__builtin_expect(size <= SMALL_LIMIT - HEADER, 1))
        return (size + HEADER + 15) / 16;
    if (size > SIZE_MAX / 4)
        _exit(WORKER_EXIT_MEMORY_LIMIT);
    const uint64_t last = size + HEADER - 1;
    const size_t shift = (size_t)(63 - __builtin_clzll(last));
    return SMALL_CLASSES + 1 + (shift - SMALL_SHIFT) * 4 + (size_t)(last >> (shift - 2) & 3);
}

[[gnu::noinline]] static void commit(struct heap *heap, size_t size)
{
    if (!heap->base && !heap_open(heap, LASTING_BYTES, 0))
        _exit(WORKER_EXIT_NO_MEMORY);
    if (size > (size_t)(heap->end - heap->top))
        _exit(WORKER_EXIT_MEMORY_LIMIT);
    const size_t needed = ALIGN_UP((size_t)(heap->top - heap->base) + size, HUGE_PAGE);
    uint8_t *committed = MIN(heap->base + needed, heap->end);
    if (mprotect(heap->base, (size_t)(committed - heap->base), PROT_READ | PROT_WRITE) != 0)
        _exit(WORKER_EXIT_NO_MEMORY);
    heap->committed = committed;
}

static size_t *header_of(void *data)
{
    return (size_t *)((uint8_t *)data - HEADER);
}

static uint8_t *carve(struct heap *heap, size_t size)
{
    if (__builtin_expect((intptr_t)size > heap->committed - heap->top, 0))
        commit(heap, size);
    heap->top += size;
    return heap->top - size;
}

static inline void *allocate(size_t size)
{
    struct heap *heap = current;
    const size_t class = class_for(size);
    struct free_block *block = heap->free_blocks[class];
    if (block) {
        heap->free_blocks[class] = block->next;
        return block;
    }
    void *data = carve(heap, class_size(class)) + HEADER;
    *header_of(data) = class;
    return data;
}

static bool holds(const struct heap *heap, const void *data)
{
    return (uintptr_t)data - (uintptr_t)heap->base < (size_t)(heap->end - heap->base);
}

static struct heap *heap_of(const void *data)
{
    if (__builtin_expect(holds(&job, data), 1))
        return &job;
    return holds(&tables, data) ? &tables : &lasting;
}

/* A damaged header must not turn into a write outside the heap. */
static size_t class_of(void *data)
{
    const size_t class = *header_of(data);
    if (class >= CLASS_COUNT)
        abort();
    return class;
}

EXPORTED void *malloc(size_t size)
{
    return allocate(size);
}

EXPORTED void free(void *ptr)
{
    if (!ptr)
        return;
    struct free_block *block = ptr;
    struct free_block **list = &heap_of(ptr)->free_blocks[class_of(ptr)];
    block->next = *list;
    *list = block;
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
    size_t total;
    if (ckd_mul(&total, nmemb, size))
        _exit(WORKER_EXIT_MEMORY_LIMIT);
    return memset(allocate(total), 0, total);
}

EXPORTED size_t malloc_usable_size(void *ptr)
{
    return ptr ? class_size(class_of(ptr)) - HEADER : 0;
}

EXPORTED void *realloc(void *ptr, size_t size)
{
    const size_t capacity = malloc_usable_size(ptr);
    if (!ptr)
        return allocate(size);
    if (size <= capacity)
        return ptr;
    /* What outlives jobs must go on doing so. */
    struct heap *const previous = current;
    current = heap_of(ptr);
    void *grown = memcpy(allocate(size), ptr, capacity);
    current = previous;
    free(ptr);
    return grown;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    if (alignment <= 16)
        return allocate(size);
    const size_t class = class_for(size);
    uint8_t *data = carve(current, class_size(class) + alignment) + HEADER;
    data += -(uintptr_t)data % alignment;
    *header_of(data) = class;
    return data;
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    return aligned_alloc(alignment, size);
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    *memptr = aligned_alloc(alignment, size);
    return 0;
}

bool job_heap_open(uint64_t limit)
{
    if (!snapshot_open(LASTING_BYTES) ||
        !heap_open(&job, (size_t)MIN(limit, MIN(SIZE_MAX / 2, UINT64_C(1) << 40)), MOAT_BYTES))
        return false;
#ifdef MADV_HUGEPAGE
    madvise(job.base, (size_t)(job.end - job.base), MADV_HUGEPAGE);
#endif
    return true;
}

static void take_snapshot(void)
{
    has_snapshot = snapshot_take(lasting.base, (size_t)(lasting.top - lasting.base));
    if (!has_snapshot)
        _exit(WORKER_EXIT_NO_MEMORY);
}

void job_heap_suspend(void)
{
    if (suspensions++ == 0)
        was_untouched = snapshot_matches();
    current = outside_jobs;
}

void job_heap_resume(void)
{
    if (--suspensions)
        return;
    current = &job;
    /* Otherwise what was just built goes with the job, and the next builds it again. */
    if (was_untouched)
        take_snapshot();
}

void job_heap_begin_tables(void)
{
    job_heap_suspend();
    is_spoiled = is_spoiled || !was_untouched;
    tables = sealed_tables;
    if (tables.base ? !seal_lift() : !heap_open(&tables, TABLES_BYTES, 0))
        _exit(WORKER_EXIT_NO_MEMORY);
    current = outside_jobs = &tables;
}

void job_heap_end_tables(void)
{
    outside_jobs = &lasting;
    sealed_tables = tables;
    if (!seal_apply(tables.base, (size_t)(tables.committed - tables.base)))
        _exit(WORKER_EXIT_NO_MEMORY);
    job_heap_resume();
}

void job_heap_begin(void)
{
    if (!has_snapshot)
        take_snapshot();
    suspensions = 0;
    current = &job;
}

bool job_heap_discard(void)
{
    suspensions = 1;
    current = &lasting;
    snapshot_restore();
    if (job.top > job.base + KEPT_BYTES)
        madvise(job.base + KEPT_BYTES, (size_t)(job.committed - job.base) - KEPT_BYTES,
                MADV_DONTNEED);
    job.top = job.base + HEADER;
    memset(job.free_blocks, 0, sizeof job.free_blocks);
    return !is_spoiled && seal_undo_writes();
}

bool job_heap_goes_whole(void)
{
    return true;
}

/* The C++ ABI's hooks around a function-local static's first use. The worker has one thread, and
 * never runs destructors at exit, whose list would otherwise be allocated in a job's heap. */
int __cxa_guard_acquire(const uint8_t *guard);
void __cxa_guard_release(uint8_t *guard);
void __cxa_guard_abort(const uint8_t *guard);
int __cxa_atexit(void (*destructor)(void *), void *object, void *library);

EXPORTED int __cxa_guard_acquire(const uint8_t *guard)
{
    if (!*guard)
        job_heap_suspend();
    return !*guard;
}

EXPORTED void __cxa_guard_release(uint8_t *guard)
{
    *guard = 1;
    job_heap_resume();
}

EXPORTED void __cxa_guard_abort(const uint8_t *)
{
    job_heap_resume();
}

EXPORTED int __cxa_atexit(void (*)(void *), void *, void *)
{
    return 0;
}

#endif
