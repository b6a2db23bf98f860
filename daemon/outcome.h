#ifndef DAEMON_OUTCOME_H
#define DAEMON_OUTCOME_H

#include "common/request/summary.h"
#include "daemon/bytes.h"

enum outcome_kind {
    OUTCOME_FOUND,
    OUTCOME_FAILED,
    OUTCOME_ABSENT, /* and nobody asked for it to be made */
    OUTCOME_NEEDS_INPUT,
    OUTCOME_CANCELLED
};

/* How a job, a query or a blob lookup ended. It lasts only for the call that it is passed to. */
struct outcome {
    enum outcome_kind kind;
    struct bytes *payload; /* the result record or blob; after a failure, any partial text */

    shc_hash key;
    shc_served served;
    enum verdict verdict;
    uint32_t cost_us;
    struct bytes *summary; /* of a query's input, if it got that far */

    const struct error *error;
    /* The failure says nothing about the request: memory was short, or a worker was killed. */
    bool is_passing;
    bool cost_a_worker;
};

static inline struct outcome outcome_passing_failure(const struct error *error)
{
    return (struct outcome){.kind = OUTCOME_FAILED, .error = error, .is_passing = true};
}

static inline struct outcome outcome_no_memory(void)
{
    static const struct error error = {SHC_ERROR_NO_MEMORY, "the daemon is out of memory"};
    return outcome_passing_failure(&error);
}

#endif
