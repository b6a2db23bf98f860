/* Every call that differs between systems. configure picks linux.c or posix.c. Descriptors made
 * here are close-on-exec, and failures return -1, NULL or false with errno set. */
#ifndef COMMON_PLATFORM_PLATFORM_H
#define COMMON_PLATFORM_PLATFORM_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/socket.h>

/* ---- Unix stream sockets; only a pair's ends block ---- */

int platform_socket(void);
int platform_accept(int listener);
bool platform_socket_pair(int ends[2]);
/* recvmsg, with received descriptors made close-on-exec. */
ssize_t platform_receive(int socket, struct msghdr *message);
bool platform_peer_user(int socket, uid_t *user);

/* ---- Shared memory ---- */

#define LARGE_PAGE_BYTES ((size_t)2 << 20)

enum sharing {
    SHARE_READ_ONLY,
    SHARE_WRITABLE
};

static inline int sharing_protection(enum sharing sharing)
{
    return sharing == SHARE_WRITABLE ? PROT_READ | PROT_WRITE : PROT_READ;
}

/* Returns the creator's writable mapping, and the descriptor to hand to other processes. */
void *platform_share(size_t size, enum sharing sharing, int *descriptor);
/* Gives the size of received memory, or fails if it could shrink under a mapping. */
bool platform_shared_size(int descriptor, size_t *size);
/* Maps all of it, where large pages can back it. */
void *platform_map(int descriptor, size_t size, enum sharing sharing);
/* Tries to back a new mapping of LARGE_PAGE_BYTES with one page. That is quicker to fill, to map
 * and to read than many small ones. */
bool platform_make_large_page(void *start);
/* Hints that all these pages of a shared mapping are about to be written. */
void platform_prefault(void *start, size_t size);

/* Shared words in which the system, if it can, notes the death of the thread that claimed them. */
struct life_sign {
    alignas(8) atomic_uint_least32_t words[15];
    uint32_t watched;
};

bool platform_life_sign_claim(struct life_sign *sign);

static inline bool life_sign_is_alive(const struct life_sign *sign)
{
    const uint32_t owner_died = 0x40000000;
    return !(atomic_load_explicit(&sign->words[sign->watched % 8], memory_order_relaxed) &
             owner_died);
}

/* ---- One lasting descriptor that polls readable for a changing socket or a timer ---- */

struct beacon {
    int descriptor;
    int parts[2];
    int socket;
    bool for_writing;
};

bool platform_beacon_open(struct beacon *beacon);
/* `socket` may be -1, and must be replaced here before it is closed. A negative `in_ms` is never;
 * systems without timer descriptors know only that and 0. */
void platform_beacon_aim(struct beacon *beacon, int socket, bool for_writing, int32_t in_ms);
void platform_beacon_close(struct beacon *beacon);

/* ---- Processes ---- */

const char *platform_program_name(void);
/* Does nothing where niceness belongs to the whole process. */
void platform_set_thread_niceness(int niceness);
void platform_close_descriptors_from(int lowest);
/* From here on the process dies with its parent, and can use only the descriptors that it has.
 * Compiled only with PLATFORM_CONFINEMENT, which keeps libseccomp out of the client library. */
bool platform_confine(void);

#endif
