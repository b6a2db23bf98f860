/* The stored result of the same input whose request differs least from a given one. */
#ifndef DAEMON_STORE_NEAREST_H
#define DAEMON_STORE_NEAREST_H

#include "common/json/json.h"
#include "daemon/store/rows.h"

struct wanted {
    shc_hash key;
    shc_hash input_hash;
    shc_hash identity;
    struct span request; /* normalized */
};

struct nearest {
    struct bytes *request; /* for the caller to unref; NULL if the input has no other result */
    shc_hash key;
    struct difference difference;
    bool has_other_converter;
    size_t compared;
};

/* On the store's thread. Compares the `limit` newest results, leaving out the wanted one and those
 * stored after it. */
struct nearest nearest_find(struct database *db, const struct wanted *wanted, size_t limit);

/* {"key", "other_converter", "compared", "changes": as request_difference gives them}, or JSON's
 * null if none was found. On any thread. */
json_t *nearest_to_json(const struct nearest *nearest, struct span wanted_request);

#endif
