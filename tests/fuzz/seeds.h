/* Sound inputs for each target, made from the shaders in the tree by the project's own writers. */
#ifndef TESTS_FUZZ_SEEDS_H
#define TESTS_FUZZ_SEEDS_H

#include "tests/fuzz/targets.h"

struct seeds {
    struct buffer items[512];
    uint32_t count;
};

extern struct seeds seeds[FUZZ_COUNT];

void seeds_make(void);

/* ---- Shared by seeds.c and seeds_packs.c ---- */

static inline struct span text_span(const char *text)
{
    return span_of(text, strlen(text));
}

void seed_add(enum fuzz_id id, struct span head, struct span rest);
/* A conversion as a pack, and as a remote's value. */
void seed_pack(struct span module, struct span request, struct span record);
void seed_other_values(void);

#endif
