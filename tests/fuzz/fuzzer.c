/* libFuzzer's entry points, for the target that FUZZ_TARGET names. */
#include "tests/fuzz/targets.h"

#include <stdlib.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static const struct fuzz_target *target;

/* NOLINTNEXTLINE(readability-non-const-parameter) */
int LLVMFuzzerInitialize(int *, char ***)
{
    const char *name = getenv("FUZZ_TARGET");
    for (size_t i = 0; name && i < FUZZ_COUNT; i++)
        if (strcmp(name, fuzz_targets[i].name) == 0)
            target = &fuzz_targets[i];
    PROMISE_THAT(target, "FUZZ_TARGET names a target");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target->run(span_of(data, size));
    return 0;
}

/* libFuzzer's own changes, byte by byte, seldom leave a module valid. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    uint64_t state = seed;
    const bool by_words = target != &fuzz_targets[FUZZ_CONFIG] && seed % 3 && size <= capacity;
    return by_words ? fuzz_mutate(data, size, capacity, &state)
                    : LLVMFuzzerMutate(data, size, capacity);
}
