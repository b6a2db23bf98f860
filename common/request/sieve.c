/* On x86 this is compiled a second time, with -mavx2, as sieve_avx2. */
#include "common/request/sieve.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#ifndef SIEVE
#define SIEVE sieve_plain
#endif

#define LANES 8U
typedef uint32_t lanes __attribute__((vector_size(LANES * sizeof(uint32_t))));
typedef lanes unaligned_lanes __attribute__((aligned(1), may_alias));

static_assert(FILTER_ROWS == LANES, "each row of a summary's filter has a lane");
static_assert(MAX(sizeof(shc_binding), sizeof(shc_remap)) <= sizeof(lanes), "entries fit");

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#define LOOK_UP(table, rows) __builtin_shufflevector(table, rows)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (lanes){__VA_ARGS__})
#define LOOK_UP(table, rows) __builtin_shuffle(table, rows)
#endif
#define LOAD(address) (*(const unaligned_lanes *)(address))
#define FRONTS(a, b) SHUFFLE(a, b, 0, 1, 2, 3, 8, 9, 10, 11)
#define ZIP_LOW(a, b) SHUFFLE(a, b, 0, 8, 1, 9, 4, 12, 5, 13)
#define ZIP_HIGH(a, b) SHUFFLE(a, b, 2, 10, 3, 11, 6, 14, 7, 15)

INLINE uint64_t sign_bits(const lanes *values)
{
#ifdef __AVX2__
    return (uint64_t)_mm256_movemask_ps((__m256)*values);
#else
    uint64_t bits = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        bits |= (*values)[lane] >> 31 << lane;
    return bits;
#endif
}

/* Of LANES entries, each of which starts with its stage, set and binding. */
INLINE uint64_t sift_group(const struct rule *rule, const uint8_t *entries, size_t size)
{
    const lanes first = FRONTS(LOAD(entries), LOAD(entries + 4 * size));
    const lanes second = FRONTS(LOAD(entries + size), LOAD(entries + 5 * size));
    const lanes third = FRONTS(LOAD(entries + 2 * size), LOAD(entries + 6 * size));
    const lanes fourth = FRONTS(LOAD(entries + 3 * size), LOAD(entries + 7 * size));
    const lanes stage = ZIP_LOW(ZIP_LOW(first, third), ZIP_LOW(second, fourth));
    const lanes set = ZIP_HIGH(ZIP_LOW(first, third), ZIP_LOW(second, fourth));
    const lanes binding = ZIP_LOW(ZIP_HIGH(first, third), ZIP_HIGH(second, fourth));

    /* From here on only sign bits count. */
    const lanes is_listed = LOOK_UP(LOAD(rule->summary->binding_bits), set) << ~binding % 32;
    const lanes is_declared = is_listed & ~(rule->summary->highest_binding - binding);
    const lanes is_pseudo = set | binding;
    const lanes passed = (is_declared | is_pseudo) & (lanes)STAGE_APPLIES(rule, stage);
    return sign_bits(&passed);
}

INLINE uint64_t sift(const struct rule *rule, const uint8_t *entries, size_t size, size_t count)
{
    uint64_t passed = 0;
    size_t at = 0;
    for (; at * size + (LANES - 1) * size + sizeof(lanes) <= count * size; at += LANES)
        passed |= sift_group(rule, entries + at * size, size) << at;
    if (at == count)
        return passed;
    uint8_t padded[LANES * sizeof(lanes)] = {};
    memcpy(padded, entries + at * size, (count - at) * size);
    return (passed | sift_group(rule, padded, size) << at) & sieve_everything(count);
}

uint64_t SIEVE(const struct rule *rule, const void *entries, size_t entry_size, size_t count)
{
    return entry_size == sizeof(shc_binding) ? sift(rule, entries, sizeof(shc_binding), count)
                                             : sift(rule, entries, sizeof(shc_remap), count);
}
