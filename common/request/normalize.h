/* The relevance rule: reduces a request to what can change its result. Client and daemon both make
 * keys here, and the converter is given nothing else. */
#ifndef COMMON_REQUEST_NORMALIZE_H
#define COMMON_REQUEST_NORMALIZE_H

#include "common/buffer.h"
#include "common/error.h"

/* Raise with any change to the rule, the summary, the encoding or the result record. A client with
 * another version uses the socket alone. */
#define KEY_RULE_VERSION 1U

struct key_basis {
    shc_hash identity; /* the converter's build */
    shc_hash input;
    struct span summary; /* empty for a language without one */
};

struct normalized {
    shc_hash key;
    shc_stage stage;
    /* The normalized request as request_decode reads it. Normalizing it again changes nothing. */
    struct span request;
    struct buffer canonical;
    uint64_t storage[512]; /* spares usual requests an allocation */
};

/* Needs no initialized `normalized`. Free it even after a failure. */
bool request_normalize(const shc_request *request, const struct key_basis *basis,
                       struct normalized *normalized, struct error *error);
void normalized_free(struct normalized *normalized);

#endif
