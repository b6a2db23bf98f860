#include "daemon/store/nearest.h"

#include "daemon/store/contents.h"

/* By the number of differences, then by converter, then by the gravest difference. */
static uint64_t remoteness(const struct nearest *nearest)
{
    const uint64_t rank = 2 * (uint64_t)nearest->difference.distance + nearest->has_other_converter;
    return (rank + 1) * DIFFERENCE_CAUSE_COUNT - nearest->difference.cause;
}

static void consider(struct database *db, const struct wanted *wanted, const struct row *row,
                     struct nearest *best)
{
    shc_hash hash;
    struct error ignored;
    struct nearest other = {.request = content_read(db, row->request, &hash),
                            .key = row->key,
                            .has_other_converter = !hash_equal(row->identity, wanted->identity),
                            .compared = ++best->compared};
    if (other.request &&
        request_difference(bytes_span(other.request), wanted->request, &other.difference, nullptr,
                           &ignored) &&
        (!best->request || remoteness(&other) < remoteness(best))) {
        bytes_unref(best->request);
        *best = other;
    } else {
        bytes_unref(other.request);
    }
}

struct nearest nearest_find(struct database *db, const struct wanted *wanted, size_t limit)
{
    struct nearest best = {};
    struct row row;
    const int64_t input = content_find(db, wanted->input_hash);
    if (!input)
        return best;
    const int64_t before = row_by_key(db, wanted->key, &row) ? row.id : INT64_MAX;
    sqlite3_stmt *query =
        sql_query(db,
                  "SELECT " ROW_COLUMNS " FROM entries e "
                  "WHERE e.input = ? AND e.id < ? ORDER BY e.id DESC LIMIT ?",
                  VALUES(sql_int(input), sql_int(before), sql_int((int64_t)limit)));
    while (sql_next(db, query)) {
        row_from_query(query, &row);
        consider(db, wanted, &row, &best);
    }
    return best;
}

json_t *nearest_to_json(const struct nearest *nearest, struct span wanted_request)
{
    if (!nearest->request)
        return json_null();
    struct difference difference;
    struct error ignored;
    json_t *changes = json_array();
    if (!changes || !request_difference(bytes_span(nearest->request), wanted_request, &difference,
                                        changes, &ignored)) {
        json_decref(changes);
        return nullptr;
    }
    return json_pack("{ss sb sI so}", "key", hash_format(nearest->key).digits, "other_converter",
                     nearest->has_other_converter, "compared", (json_int_t)nearest->compared,
                     "changes", changes);
}
