/* For systems other than Linux. It cannot seal memory, notice a killed daemon on a hit, or filter
 * system calls; docs/deployment.md says what follows from that. */
#include "common/platform/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static int prepare(int descriptor, int status_flags)
{
    if (descriptor >= 0) {
        fcntl(descriptor, F_SETFD, FD_CLOEXEC);
        fcntl(descriptor, F_SETFL, status_flags);
    }
    return descriptor;
}

int platform_socket(void)
{
    return prepare(socket(AF_UNIX, SOCK_STREAM, 0), O_NONBLOCK);
}

int platform_accept(int listener)
{
    return prepare(accept(listener, nullptr, nullptr), O_NONBLOCK);
}

bool platform_socket_pair(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && prepare(ends[0], 0) >= 0 &&
           prepare(ends[1], 0) >= 0;
}

ssize_t platform_receive(int socket, struct msghdr *message)
{
    const ssize_t size = recvmsg(socket, message, 0);
    const struct cmsghdr *control = size > 0 ? CMSG_FIRSTHDR(message) : nullptr;
    if (control && control->cmsg_type == SCM_RIGHTS) {
        const int *descriptors = (const int *)CMSG_DATA(control);
        for (size_t i = 0; i < (control->cmsg_len - CMSG_LEN(0)) / sizeof(int); i++)
            fcntl(descriptors[i], F_SETFD, FD_CLOEXEC);
    }
    return size;
}

/* POSIX has no such call. The BSDs and macOS share getpeereid, which libbsd supplies elsewhere. */
int getpeereid(int socket, uid_t *user, gid_t *group);

bool platform_peer_user(int socket, uid_t *user)
{
    gid_t group;
    return getpeereid(socket, user, &group) == 0;
}

void *platform_map(int descriptor, size_t size, enum sharing sharing)
{
    void *base = mmap(nullptr, size, sharing_protection(sharing), MAP_SHARED, descriptor, 0);
    return base == MAP_FAILED ? nullptr : base;
}

bool platform_make_large_page(void *)
{
    return false;
}

void *platform_share(size_t size, enum sharing sharing, int *descriptor)
{
    static unsigned sequence;
    char name[32];
    snprintf(name, sizeof name, "/shc-%ld-%u", (long)getpid(), sequence++);
    const int memory = shm_open(name, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    if (memory < 0)
        return nullptr;
    const int handed = shm_open(name, sharing == SHARE_READ_ONLY ? O_RDONLY : O_RDWR, 0);
    shm_unlink(name);
    void *base = handed >= 0 && ftruncate(memory, (off_t)size) == 0
                     ? platform_map(memory, size, SHARE_WRITABLE)
                     : nullptr;
    close(memory);
    if (!base) {
        close(handed);
        return nullptr;
    }
    *descriptor = handed;
    return base;
}

bool platform_shared_size(int descriptor, size_t *size)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    *size = (size_t)status.st_size;
    return true;
}

void platform_prefault(void *start, size_t size)
{
    posix_madvise(start, size, POSIX_MADV_WILLNEED);
}

bool platform_life_sign_claim(struct life_sign *sign)
{
    sign->watched = 0;
    return true;
}

/* The beacon's number is made to stand for the socket, or for one end of a pair: the first end
 * has an unread byte, the second never has. */
bool platform_beacon_open(struct beacon *beacon)
{
    if (!platform_socket_pair(beacon->parts))
        return false;
    beacon->descriptor = fcntl(beacon->parts[1], F_DUPFD_CLOEXEC, 0);
    if (beacon->descriptor >= 0 && write(beacon->parts[1], "", 1) == 1)
        return true;
    platform_beacon_close(beacon);
    return false;
}

void platform_beacon_aim(struct beacon *beacon, int socket, bool for_writing, int32_t in_ms)
{
    const int idle = socket >= 0 ? socket : beacon->parts[1];
    dup2(in_ms == 0 || for_writing ? beacon->parts[0] : idle, beacon->descriptor);
    fcntl(beacon->descriptor, F_SETFD, FD_CLOEXEC);
}

void platform_beacon_close(struct beacon *beacon)
{
    close(beacon->descriptor);
    close(beacon->parts[0]);
    close(beacon->parts[1]);
}

const char *getprogname(void);

const char *platform_program_name(void)
{
    const char *name = getprogname();
    return name ? name : "";
}

void platform_set_thread_niceness(int)
{
}

void platform_close_descriptors_from(int lowest)
{
    const long end = sysconf(_SC_OPEN_MAX);
    for (int descriptor = lowest; descriptor < end && descriptor < 65536; descriptor++)
        close(descriptor);
}

#ifdef PLATFORM_CONFINEMENT
/* With no descriptor or process to spare, nothing can be opened or started. An orphan ends when it
 * next uses its socket, or at its CPU deadline. */
bool platform_confine(void)
{
    const struct rlimit none = {0, 0};
    return setrlimit(RLIMIT_NOFILE, &none) == 0 && setrlimit(RLIMIT_NPROC, &none) == 0;
}
#endif
