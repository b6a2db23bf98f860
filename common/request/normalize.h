/* The relevance rule: reduces a request to what can change its result. Client and daemon both make
 * keys here, and the converter is given nothing else. */
#ifndef COMMON_REQUEST_NORMALIZE_H
#define COMMON_REQUEST_NORMALIZE_H

#include "common/request/fields.h"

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
    /* Which of the caller's bindings or remaps were kept; the count may exceed what is listed. */
    size_t kept_count;
    uint16_t kept[128];
    size_t resource_cursor; /* the rule's own */
    uint64_t storage[1024]; /* spares usual requests an allocation */
};

/* Needs no initialized `normalized`. Free it even after a failure. */
bool request_normalize(const shc_request *request, const struct key_basis *basis,
                       struct normalized *normalized, struct error *error);
/* The same for a hit, which needs no `normalized->request`. */
bool request_make_key(const shc_request *request, const struct key_basis *basis,
                      struct normalized *normalized, struct error *error);
void normalized_free(struct normalized *normalized);

/* REASON(name, whether the field is in the key, why). */
#define RULE_REASONS(REASON)                                                                     \
    REASON(APPLIES, true, "it can affect this conversion")                                       \
    REASON(USED, true, "the shader uses it")                                                     \
    REASON(DECLARED, true, "the module declares it")                                             \
    REASON(CONVERTER_BUFFER, true, "it places a buffer that the converter adds")                 \
    REASON(PADDING, true, "it pads an argument buffer that the shader uses")                     \
    REASON(LAYOUT, true, "it shapes the buffer between two stages")                              \
    REASON(DEFAULT, false, "it is the default")                                                  \
    REASON(OVERRIDDEN, false, "a later value replaces it")                                       \
    REASON(OTHER_TARGET, false, "it does not apply to this target or input language")            \
    REASON(OTHER_STAGE, false, "it does not apply to this stage")                                \
    REASON(NEEDS_OPTION, false, "it has no effect without another option")                       \
    REASON(NO_EFFECT, false, "this conversion has nothing that it acts on")                      \
    REASON(UNUSED, false, "the shader does not use it")                                          \
    REASON(UNDECLARED, false, "the module does not declare it")                                  \
    REASON(NO_ARGUMENT_BUFFER, false, "the shader has no argument buffer for this set")          \
    REASON(ONLY_EXISTENCE, false, "unused; the key holds only that the stage has such an entry") \
    REASON(AS_DECLARED, false, "it does not change the type that the shader declares")           \
    REASON(NOT_CAPTURED, false, "the stage's outputs are not written to a buffer")

enum reason {
#define REASON(name, ...) REASON_##name,
    RULE_REASONS(REASON)
#undef REASON
};

static inline bool reason_keeps(enum reason reason)
{
#define REASON(name, keeps, text) | (uint32_t)(keeps) << REASON_##name
    return (0 RULE_REASONS(REASON)) >> reason & 1;
#undef REASON
}

/* Hears the rule's decision on each list entry; of two for one entry, the later stands. `kept` is
 * the entry as the key holds it, and means nothing for one that is dropped. */
struct rule_observer {
    void (*decided)(struct rule_observer *observer, enum tag tag, size_t index, enum reason reason,
                    const void *kept);
};

/* The same rule and result as request_normalize, without the shortcuts that skip entries. */
bool request_normalize_observed(const shc_request *request, const struct key_basis *basis,
                                struct rule_observer *observer, struct normalized *normalized,
                                struct error *error);

/* The passes that run unless a request turns them off. */
uint32_t default_passes(shc_target target, shc_stage stage);

#endif
