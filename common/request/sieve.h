/* Finds the few entries of a pipeline layout that a module may declare, many at a time. */
#ifndef COMMON_REQUEST_SIEVE_H
#define COMMON_REQUEST_SIEVE_H

#include "common/request/rule.h"

#define SIEVE_ENTRIES 64U

static inline uint64_t sieve_everything(size_t count)
{
    return UINT64_MAX >> (SIEVE_ENTRIES - count);
}

/* Gives a bit for each of 1 to SIEVE_ENTRIES bindings or remaps. It is set at least for those of
 * this stage that name a declared resource, a pseudo-set or a pseudo-binding. */
uint64_t sieve_plain(const struct rule *rule, const void *entries, size_t entry_size, size_t count);
uint64_t sieve_avx2(const struct rule *rule, const void *entries, size_t entry_size, size_t count);

static inline uint64_t sieve_declared(const struct rule *rule, const void *entries,
                                      size_t entry_size, size_t count)
{
#if defined(__x86_64__) || defined(__i386__)
    if (__builtin_cpu_supports("avx2"))
        return sieve_avx2(rule, entries, entry_size, count);
#endif
    return sieve_plain(rule, entries, entry_size, count);
}

#endif
