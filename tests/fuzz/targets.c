#include "tests/fuzz/targets.h"

#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

const struct fuzz_target fuzz_targets[FUZZ_COUNT] = {
    [FUZZ_CONFIG] = {"config", fuzz_config}, [FUZZ_MODULES] = {"modules", fuzz_modules},
    [FUZZ_PACKS] = {"packs", fuzz_packs},    [FUZZ_TRANSFORM] = {"transform", fuzz_transform},
    [FUZZ_WIRE] = {"wire", fuzz_wire},
};

#define WORD sizeof(uint32_t)
#define LONGEST_RUN 12U

static uint32_t word_at(const uint8_t *data, size_t index)
{
    uint32_t word;
    memcpy(&word, data + index * WORD, WORD);
    return word;
}

/* The size of a run of words from `*index` on, which is moved to what looks like the start of a
 * SPIR-V instruction if one is near. */
static size_t pick_run(const uint8_t *data, size_t count, size_t *index)
{
    for (size_t at = *index; at < MIN(count, *index + LONGEST_RUN); at++) {
        const size_t length = word_at(data, at) >> 16;
        if (length && length <= MIN(LONGEST_RUN, count - at)) {
            *index = at;
            return length * WORD;
        }
    }
    return WORD;
}

static uint32_t change_word(uint32_t word, uint32_t other, uint64_t *seed)
{
    static const uint32_t edges[] = {0, 0xff, 0xffff, 0x10000, INT32_MAX, 1U << 31, UINT32_MAX};
    switch (random_below(seed, 6)) {
    case 0:
        return edges[random_below(seed, ARRAY_SIZE(edges))];
    case 1:
        return word ^ 1U << random_below(seed, 32);
    case 2:
        return random_below(seed, 64);
    case 3:
        return other;
    default:
        return word + random_below(seed, 9) - 4;
    }
}

size_t fuzz_mutate(uint8_t *data, size_t size, size_t capacity, uint64_t *seed)
{
    const uint32_t count = (uint32_t)(size / WORD);
    if (!count)
        return size;
    size_t index = random_below(seed, count);
    size_t other = random_below(seed, count);
    const uint32_t choice = random_below(seed, 32);
    if (choice == 0)
        return random_below(seed, (uint32_t)size);
    if (choice > 10) {
        const uint32_t word = change_word(word_at(data, index), word_at(data, other), seed);
        memcpy(data + index * WORD, &word, WORD);
        return size;
    }
    uint8_t run[LONGEST_RUN * WORD];
    const size_t length = pick_run(data, count, &index);
    uint8_t *from = data + index * WORD;
    if (choice > 5 || length > capacity - size) {
        memmove(from, from + length, size - index * WORD - length);
        return size - length;
    }
    memcpy(run, from, length);
    pick_run(data, count, &other);
    memmove(data + other * WORD + length, data + other * WORD, size - other * WORD);
    memcpy(data + other * WORD, run, length);
    return size + length;
}

uint8_t *exact_copy(struct span bytes)
{
    uint8_t *copy = malloc(MAX(bytes.size, 1));
    PROMISE(copy);
    return bytes.size ? memcpy(copy, bytes.data, bytes.size) : copy;
}

bool spans_are_equal(struct span a, struct span b)
{
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

void touch(const void *data, size_t size)
{
    uint8_t *volatile copy = exact_copy(span_of(data, size));
    free(copy);
}

void promise_broken(const char *file, int line, const char *why)
{
    fprintf(stderr, "%s:%d: broken promise: %s\n", file, line, why);
    abort();
}
