/* Requests and results as JSON, for the CLI and the daemon. The client library has none of this.
 * A function that returns json_t gives a new reference, or NULL on failure. */
#ifndef COMMON_JSON_JSON_H
#define COMMON_JSON_JSON_H

#include "common/request/encoding.h"
#include "common/request/normalize.h"

#include <jansson.h>

/* A JSON string of any bytes: unless they are UTF-8, those above 127 become '?'. */
json_t *bytes_to_json(struct span bytes);

static inline json_t *json_text(const char *text)
{
    return bytes_to_json(span_of(text, text ? strlen(text) : 0));
}

/* ---- Names ---- */

enum name_kind {
    NAMES_LANGUAGE,
    NAMES_TARGET,
    NAMES_STAGE,
    NAMES_VALIDATION,
    NAMES_PASS, /* values are single bits */
    NAMES_SERVED
};

/* "unknown" for a value without a name. */
const char *name_of(enum name_kind kind, uint32_t value);
/* Ignores letter case, '-' and '_'. The error suggests the nearest name. */
bool name_parse(enum name_kind kind, const char *name, uint32_t *value, struct error *error);
/* The most similar of a NULL-terminated list of names. */
const char *name_nearest(const char *name, const char *const *names);
json_t *passes_to_json(uint32_t passes);

/* ---- Configurations: a request without its input, as a JSON object ---- */

/* Reads a config file's bytes. Lists and values are checked by request_from_json. */
json_t *config_parse(struct span text, struct error *error);
/* Merge OPTION=VALUE, or a specialization constant's ID=VALUE, over a configuration. */
bool config_set_option(json_t *config, const char *assignment, struct error *error);
bool config_set_spec(json_t *config, const char *assignment, struct error *error);

struct parsed_request {
    /* `decoded.request` may be copied and changed; its lists live as long as this struct. */
    struct decoded_request decoded;
    struct buffer encoded;
};

/* Borrows nothing from `config`. Free `parsed` even after a failure. */
bool request_from_json(json_t *config, struct parsed_request *parsed, struct error *error);
void parsed_request_free(struct parsed_request *parsed);
/* What request_from_json reads. */
json_t *request_to_json(const shc_request *request);

/* ---- Results ---- */

/* Points the request's output arrays into `storage`, an empty buffer that the caller frees. */
bool request_add_outputs(shc_request *request, struct buffer *storage, struct error *error);
/* Adds to `object`: key, served, code (text targets), code_hash, size, passes, note (if any), the
 * facts, and each list that has an output array, with its out_* fields. */
bool result_to_json(const shc_request *request, const shc_result *result, json_t *object);
/* The code of a result for SHC_TARGET_REFLECTION. */
json_t *reflection_to_json(struct span code, struct error *error);

/* ---- Explanations ---- */

/* {"key", "request": the normalized request, "fields": [{"field": "bindings[3]", "value",
 * "kept": true or false, "reason", "ignored": names of a kept entry's members that are not in the
 * key}]}, with an element for each thing that the request sets. */
json_t *request_explain(const shc_request *request, const struct key_basis *basis,
                        struct error *error);

/* In the order of precedence. */
enum difference_cause {
    DIFFERENCE_NONE,
    DIFFERENCE_TARGET,
    DIFFERENCE_ENTRY_POINT,
    DIFFERENCE_PASSES,
    DIFFERENCE_SPECIALIZATION,
    DIFFERENCE_OPTIONS,
    DIFFERENCE_BINDINGS,
    DIFFERENCE_INTERFACE,
    DIFFERENCE_SOURCE,
    DIFFERENCE_CAUSE_COUNT
};

const char *difference_cause_name(enum difference_cause cause);

struct difference {
    enum difference_cause cause; /* the first that applies */
    /* Smaller is nearer: the number of differences, where another target or entry point weighs more
     * than all else. */
    uint32_t distance;
};

/* Compares two encoded, normalized, word-aligned requests in linear time. `changes` is NULL, or an
 * array that gets {"field", "cause", "stored", "requested"} for each difference, with null for a
 * side that lacks the entry. */
bool request_difference(struct span stored, struct span requested, struct difference *difference,
                        json_t *changes, struct error *error);

#endif
