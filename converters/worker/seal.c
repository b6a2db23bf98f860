#include "converters/worker/seal.h"

#include "converters/worker/snapshot.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A job that writes to more than this has gone astray, and is left to crash. */
#define MAX_SAVED_PAGES 1024U

static uint8_t *sealed;
static size_t sealed_size;
static size_t page_size;
static uint8_t *copies;
OUTSIDE_SNAPSHOT static uint8_t *saved[MAX_SAVED_PAGES];
OUTSIDE_SNAPSHOT static volatile size_t saved_count;

static void on_fault(int number, siginfo_t *fault, void *)
{
    const size_t offset = (uintptr_t)fault->si_addr - (uintptr_t)sealed;
    if (offset < sealed_size && saved_count < MAX_SAVED_PAGES) {
        uint8_t *page = sealed + offset / page_size * page_size;
        memcpy(copies + saved_count * page_size, page, page_size);
        saved[saved_count++] = page;
        if (mprotect(page, page_size, PROT_READ | PROT_WRITE) == 0)
            return;
    }
    signal(number, SIG_DFL);
    raise(number);
}

static bool watch_faults(void)
{
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    copies = mmap(nullptr, MAX_SAVED_PAGES * page_size, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    /* Some systems report a write to a protected page as SIGBUS. */
    return copies != MAP_FAILED && sigaction(SIGSEGV, &action, nullptr) == 0 &&
           sigaction(SIGBUS, &action, nullptr) == 0;
}

bool seal_apply(uint8_t *start, size_t size)
{
    sealed = start;
    sealed_size = size;
    return (copies || watch_faults()) && mprotect(start, size, PROT_READ) == 0;
}

bool seal_undo_writes(void)
{
    if (!saved_count)
        return true;
    for (size_t i = saved_count; i--;)
        memcpy(saved[i], copies + i * page_size, page_size);
    saved_count = 0;
    return mprotect(sealed, sealed_size, PROT_READ) == 0;
}

bool seal_lift(void)
{
    return !sealed ||
           (seal_undo_writes() && mprotect(sealed, sealed_size, PROT_READ | PROT_WRITE) == 0);
}
