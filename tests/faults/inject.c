#include "tests/faults/inject.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

/* The loader allocates before a sanitizer is ready. */
#define UNSANITIZED __attribute__((no_sanitize("address", "thread", "undefined")))
#define EXPORTED __attribute__((visibility("default")))

struct plan *plan;
static _Thread_local const void *last_refused;

UNSANITIZED static bool fails(enum shortage shortage, int cause)
{
    if (!plan || plan->shortage != shortage)
        return false;
    const unsigned call = ++plan->calls;
    if (call < plan->first || call > plan->last)
        return false;
    errno = cause;
    return true;
}

/* A sanitizer's allocator, where there is one, has the first name. */
#define ALLOCATOR(name, libc_name, parameters, arguments)                                       \
    void *__interceptor_##name parameters __attribute__((weak));                                \
    void *libc_name parameters;                                                                 \
    EXPORTED UNSANITIZED void *name parameters                                                  \
    {                                                                                           \
        if (!fails(SHORTAGE_OF_MEMORY, ENOMEM))                                                 \
            return __interceptor_##name ? __interceptor_##name arguments : libc_name arguments; \
        last_refused = __builtin_return_address(0);                                             \
        return nullptr;                                                                         \
    }

/* The linker's --wrap sends the project's calls here. */
#define CALL(type, name, failure, cause, parameters, arguments)                         \
    type __real_##name parameters;                                                      \
    type __wrap_##name parameters;                                                      \
    type __wrap_##name parameters                                                       \
    {                                                                                   \
        return fails(SHORTAGE_OF_SOCKETS, cause) ? (failure) : __real_##name arguments; \
    }

/* clang-format off */
ALLOCATOR(malloc, __libc_malloc, (size_t size), (size))
ALLOCATOR(calloc, __libc_calloc, (size_t nmemb, size_t size), (nmemb, size))
ALLOCATOR(realloc, __libc_realloc, (void *ptr, size_t size), (ptr, size))
ALLOCATOR(aligned_alloc, __libc_memalign, (size_t alignment, size_t size), (alignment, size))

CALL(int, socket, -1, EMFILE, (int a, int b, int c), (a, b, c))
CALL(int, socketpair, -1, EMFILE, (int a, int b, int c, int *d), (a, b, c, d))
CALL(int, bind, -1, ENOMEM, (int a, const struct sockaddr *b, socklen_t c), (a, b, c))
CALL(int, listen, -1, ENOMEM, (int a, int b), (a, b))
CALL(int, connect, -1, ENOMEM, (int a, const struct sockaddr *b, socklen_t c), (a, b, c))
CALL(int, accept4, -1, EMFILE, (int a, struct sockaddr *b, socklen_t *c, int d), (a, b, c, d))
CALL(int, getsockopt, -1, ENOBUFS, (int a, int b, int c, void *d, socklen_t *e), (a, b, c, d, e))
CALL(ssize_t, sendmsg, -1, ENOBUFS, (int a, const struct msghdr *b, int c), (a, b, c))
CALL(ssize_t, recvmsg, -1, ENOMEM, (int a, struct msghdr *b, int c), (a, b, c))
CALL(int, poll, -1, EINTR, (struct pollfd *a, nfds_t b, int c), (a, b, c))
CALL(int, memfd_create, -1, EMFILE, (const char *a, unsigned b), (a, b))
CALL(void *, mmap, MAP_FAILED, ENOMEM, (void *a, size_t b, int c, int d, int e, off_t f),
     (a, b, c, d, e, f))
/* clang-format on */

static void note_crash(int number)
{
    Dl_info caller;
    if (number != SIGABRT || !dladdr(last_refused, &caller) || !strstr(caller.dli_fname, "libuv"))
        plan->crash = number;
    raise(number);
}

[[gnu::constructor]] static void take_plan(void)
{
    const char *path = getenv(PLAN_VARIABLE);
    if (!path)
        return;
    const int file = open(path, O_RDWR);
    plan = __real_mmap(nullptr, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    const struct sigaction action = {.sa_handler = note_crash, .sa_flags = (int)SA_RESETHAND};
    static const int signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaction(signals[i], &action, nullptr);
}
