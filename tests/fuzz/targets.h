/* One function for each family of parsers. It takes any bytes, and aborts if a promise is broken.
 * fuzzer.c drives them with libFuzzer, and test_fuzz.c with seeded mutations. */
#ifndef TESTS_FUZZ_TARGETS_H
#define TESTS_FUZZ_TARGETS_H

#include "common/buffer.h"
#include "common/shadercache-lists.h"

#define FUZZ_MAX_BYTES (16 * KIB)

enum fuzz_id {
    FUZZ_CONFIG,
    FUZZ_MODULES,
    FUZZ_PACKS,
    FUZZ_TRANSFORM,
    FUZZ_WIRE,
    FUZZ_COUNT
};

struct fuzz_target {
    const char *name;
    /* `input` comes from malloc. Says whether the parser accepted it. */
    bool (*run)(struct span input);
};

extern const struct fuzz_target fuzz_targets[FUZZ_COUNT];

bool fuzz_config(struct span input);
bool fuzz_modules(struct span input);
bool fuzz_packs(struct span input);
bool fuzz_transform(struct span input);
bool fuzz_wire(struct span input);

/* Comes before the shader in an input of fuzz_modules. */
struct module_head {
    uint32_t passes;
    uint32_t target;
    shc_spec_value spec_value;
};

/* Makes one change that suits a format of words, and returns the new size. */
size_t fuzz_mutate(uint8_t *data, size_t size, size_t capacity, uint64_t *seed);

/* A copy with no slack after it, so that a sanitizer sees any read past its end. Free it. */
uint8_t *exact_copy(struct span bytes);
bool spans_are_equal(struct span a, struct span b);
/* Reads every byte, as a caller would. */
void touch(const void *data, size_t size);

[[noreturn]] void promise_broken(const char *file, int line, const char *why);
#define PROMISE_THAT(condition, why) \
    ((condition) ? (void)0 : promise_broken(__FILE__, __LINE__, why))
#define PROMISE(condition) PROMISE_THAT(condition, #condition)

#endif
