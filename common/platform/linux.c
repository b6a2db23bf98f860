#include "common/platform/platform.h"

#include "common/util.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* Linux 6.1 */
#endif

int platform_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

int platform_accept(int listener)
{
    return accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
}

bool platform_socket_pair(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
}

ssize_t platform_receive(int socket, struct msghdr *message)
{
    return recvmsg(socket, message, MSG_CMSG_CLOEXEC);
}

bool platform_peer_user(int socket, uid_t *user)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return false;
    *user = peer.uid;
    return true;
}

void *platform_map(int descriptor, size_t size, enum sharing sharing)
{
    /* The kernel aligns private memory for large pages, but not shared memory. */
    void *place = size == LARGE_PAGE_BYTES
                      ? mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                      : nullptr;
    if (place == MAP_FAILED)
        return nullptr;
    void *base = mmap(place, size, sharing_protection(sharing),
                      MAP_SHARED | (place ? MAP_FIXED : 0), descriptor, 0);
    if (base == MAP_FAILED && place)
        munmap(place, size);
    return base == MAP_FAILED ? nullptr : base;
}

bool platform_make_large_page(void *start)
{
    /* Only a range that holds a page can be collapsed. */
    platform_prefault(start, 1);
    return madvise(start, LARGE_PAGE_BYTES, MADV_COLLAPSE) == 0;
}

void *platform_share(size_t size, enum sharing sharing, int *descriptor)
{
    const int memory = memfd_create("shadercache", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (memory < 0)
        return nullptr;
    /* FUTURE_WRITE spares the mapping made before it, and no other. */
    const int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL |
                      (sharing == SHARE_READ_ONLY ? F_SEAL_FUTURE_WRITE : 0);
    void *base =
        ftruncate(memory, (off_t)size) == 0 ? platform_map(memory, size, SHARE_WRITABLE) : nullptr;
    if (base && fcntl(memory, F_ADD_SEALS, seals) == 0) {
        *descriptor = memory;
        return base;
    }
    if (base)
        munmap(base, size);
    close(memory);
    return nullptr;
}

bool platform_shared_size(int descriptor, size_t *size)
{
    const int seals = fcntl(descriptor, F_GET_SEALS);
    struct stat status;
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(descriptor, &status) != 0)
        return false;
    *size = (size_t)status.st_size;
    return true;
}

void platform_prefault(void *start, size_t size)
{
    /* Shared memory is mapped writable even by a read, which costs less. */
    madvise(start, size, MADV_POPULATE_READ);
}

/* The kernel marks a robust mutex whose owner dies. Its futex is the word holding our thread id. */
bool platform_life_sign_claim(struct life_sign *sign)
{
    static_assert(sizeof(pthread_mutex_t) <= sizeof sign->words, "the mutex fits");
    pthread_mutex_t *mutex = (pthread_mutex_t *)sign->words;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    errno = pthread_mutex_init(mutex, &attributes);
    pthread_mutexattr_destroy(&attributes);
    if (errno == 0)
        errno = pthread_mutex_lock(mutex);
    sign->watched = sign->words[0] == (uint32_t)gettid() ? 0 : 1;
    return errno == 0;
}

bool platform_beacon_open(struct beacon *beacon)
{
    const int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    *beacon = (struct beacon){epoll_create1(EPOLL_CLOEXEC), {timer, -1}, -1, false};
    struct epoll_event event = {.events = EPOLLIN};
    if (epoll_ctl(beacon->descriptor, EPOLL_CTL_ADD, timer, &event) == 0)
        return true;
    platform_beacon_close(beacon);
    return false;
}

void platform_beacon_aim(struct beacon *beacon, int socket, bool for_writing, int32_t in_ms)
{
    if (socket != beacon->socket || for_writing != beacon->for_writing) {
        struct epoll_event event = {.events = EPOLLIN | (for_writing ? EPOLLOUT : 0)};
        if (beacon->socket >= 0)
            epoll_ctl(beacon->descriptor, EPOLL_CTL_DEL, beacon->socket, nullptr);
        if (socket >= 0)
            epoll_ctl(beacon->descriptor, EPOLL_CTL_ADD, socket, &event);
        beacon->socket = socket;
        beacon->for_writing = for_writing;
    }
    /* All zeroes would disarm the timer, hence the extra nanosecond. */
    struct itimerspec when = {};
    if (in_ms >= 0)
        when.it_value = (struct timespec){in_ms / 1000, in_ms % 1000 * 1000000L + 1};
    timerfd_settime(beacon->parts[0], 0, &when, nullptr);
}

void platform_beacon_close(struct beacon *beacon)
{
    close(beacon->descriptor);
    close(beacon->parts[0]);
}

const char *platform_program_name(void)
{
    return program_invocation_short_name;
}

void platform_set_thread_niceness(int niceness)
{
    setpriority(PRIO_PROCESS, 0, niceness);
}

void platform_close_descriptors_from(int lowest)
{
    closefrom(lowest);
}

#ifdef PLATFORM_CONFINEMENT
#include <seccomp.h>
#include <signal.h>
#include <sys/prctl.h>

bool platform_confine(void)
{
    static const int allowed[] = {
        SCMP_SYS(recvmsg),       SCMP_SYS(sendmsg),      SCMP_SYS(write),
        SCMP_SYS(close),         SCMP_SYS(mmap),         SCMP_SYS(mmap2),
        SCMP_SYS(munmap),        SCMP_SYS(mprotect),     SCMP_SYS(madvise),
        SCMP_SYS(brk),           SCMP_SYS(futex),        SCMP_SYS(setitimer),
        SCMP_SYS(clock_gettime), SCMP_SYS(getpid),       SCMP_SYS(clock_gettime64),
        SCMP_SYS(gettid),        SCMP_SYS(rt_sigreturn), SCMP_SYS(rt_sigprocmask),
        SCMP_SYS(sigaltstack),   SCMP_SYS(exit_group),   SCMP_SYS(restart_syscall),
        SCMP_SYS(sched_yield),   SCMP_SYS(rt_sigaction),
    };
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0)
        return false;
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int result = filter ? 0 : -ENOMEM;
    for (size_t i = 0; result == 0 && i < ARRAY_SIZE(allowed); i++)
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed[i], 0);
    /* abort() signals its own process. */
    if (result == 0)
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(tgkill), 1,
                                  SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)getpid(), 0));
    /* Otherwise older kernels turn off store speculation, which slows conversion. */
    if (result == 0 && seccomp_api_get() >= 4)
        result = seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    errno = -result;
    return result == 0;
}
#endif
