#include "daemon/failures.h"

#include "common/hash.h"

#include <stdlib.h>

#define REMEMBER_MS (10 * 60 * 1000)
/* A refusal with more text than this is simply found again. */
#define MAX_PARTIAL_BYTES (64 * KIB)

struct failure {
    shc_hash key;
    uint64_t until_ms;
    struct bytes *partial;
    struct error error;
};

static void forget(struct failure **place)
{
    if (*place)
        bytes_unref((*place)->partial);
    free(*place);
    *place = nullptr;
}

void failures_remember(struct failures *failures, shc_hash key, const struct outcome *outcome,
                       uint64_t now_ms)
{
    if (outcome->is_passing || bytes_span(outcome->payload).size > MAX_PARTIAL_BYTES)
        return;
    struct failure_ring *ring = &failures->rings[outcome->cost_a_worker];
    struct failure **place = &ring->places[ring->next++ % MAX_FAILURES];
    forget(place);
    *place = malloc(sizeof **place);
    if (*place)
        **place = (struct failure){key, now_ms + REMEMBER_MS, bytes_ref(outcome->payload),
                                   *outcome->error};
}

static bool recall(const struct failure_ring *ring, shc_hash key, uint64_t now_ms,
                   struct outcome *outcome)
{
    for (size_t i = 0; i < MIN(ring->next, MAX_FAILURES); i++) {
        const struct failure *failure = ring->places[i];
        if (failure && hash_equal(failure->key, key) && now_ms < failure->until_ms) {
            *outcome = (struct outcome){
                .kind = OUTCOME_FAILED, .payload = failure->partial, .error = &failure->error};
            return true;
        }
    }
    return false;
}

bool failures_recall(const struct failures *failures, shc_hash key, uint64_t now_ms,
                     struct outcome *outcome)
{
    return recall(&failures->rings[0], key, now_ms, outcome) ||
           recall(&failures->rings[1], key, now_ms, outcome);
}

void failures_free(struct failures *failures)
{
    for (size_t ring = 0; ring < ARRAY_SIZE(failures->rings); ring++)
        for (size_t i = 0; i < MAX_FAILURES; i++)
            forget(&failures->rings[ring].places[i]);
}
