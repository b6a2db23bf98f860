#include "daemon/store/scan.h"

#include <stdlib.h>

/* Each query yields a row, then its position in the order, and starts after the position ?1, ?2. */
#define SELECT_FROM(position) "SELECT " ROW_COLUMNS ", " position " FROM "
static const struct order {
    const char *sql;
    bool descends;
} orders[] = {
    [SCAN_OLDEST_FIRST] = {SELECT_FROM("0, id") "entries e WHERE id > ?2 ORDER BY id", false},
    [SCAN_NEWEST_FIRST] = {SELECT_FROM("0, id") "entries e WHERE id < ?2 ORDER BY id DESC", true},
    [SCAN_LAST_USED_FIRST] = {SELECT_FROM("used, id") "entries e WHERE (used, id) < (?1, ?2) "
                                                      "ORDER BY used DESC, id DESC",
                              true},
    [SCAN_LAST_USED_LAST] = {SELECT_FROM("used, id") "entries e WHERE (used, id) > (?1, ?2) "
                                                     "ORDER BY used, id",
                             false},
    [SCAN_EVICTION_ORDER] = {SELECT_FROM("priority, id") "entries e WHERE NOT pinned AND "
                                                         "(priority, id) > (?1, ?2) "
                                                         "ORDER BY priority, id",
                             false},
};
static const struct order by_first_use = {
    SELECT_FROM("0, u.id") "uses u CROSS JOIN entries e ON e.id = entry "
                           "WHERE application = ?3 AND u.id > ?2 ORDER BY u.id",
    false};

static bool in_mask(uint32_t mask, uint32_t value)
{
    return !mask || (value < 32 && mask >> value & 1);
}

static bool has_target_and_stage(const struct filter *filter, struct database *db,
                                 const struct row *row)
{
    if (in_mask(filter->targets, row->target) && in_mask(filter->stages, row->stage))
        return true;
    return filter->with_sources && is_first_step(row->kind, row->language) &&
           sql_integer(db,
                       "SELECT 1 FROM entries s JOIN contents c ON c.hash = s.module "
                       "JOIN entries e ON e.input = c.id WHERE s.id = ?1 "
                       "AND (NOT ?2 OR ?2 >> e.target & 1) AND (NOT ?3 OR ?3 >> e.stage & 1)",
                       VALUES(sql_int(row->id), sql_int(filter->targets), sql_int(filter->stages)));
}

static bool matches(const struct filter *filter, struct database *db, const struct row *row)
{
    if (row->kind == ENTRY_BLOB && (filter->targets || filter->stages || filter->other_identity))
        return false;
    return in_mask(filter->kinds, row->kind) && has_target_and_stage(filter, db, row) &&
           (row->pinned || !filter->only_pinned) &&
           (!filter->used_before_ms || row->used_ms <= filter->used_before_ms) &&
           (!filter->used_since_ms || row->used_ms >= filter->used_since_ms) &&
           !(filter->other_identity && hash_equal(row->identity, *filter->other_identity));
}

/* Only a damaged index fails to move on, and following it might never end. */
static bool advance(struct scan *scan, const struct order *order, sqlite3_stmt *query)
{
    const int64_t major = sqlite3_column_int64(query, ROW_COLUMN_COUNT);
    const int64_t minor = sqlite3_column_int64(query, ROW_COLUMN_COUNT + 1);
    const bool same = major == scan->position[0];
    const int64_t now = same ? minor : major;
    const int64_t before = scan->position[same];
    scan->position[0] = major;
    scan->position[1] = minor;
    scan->examined++;
    return order->descends ? now < before : now > before;
}

void scan_start_after(struct scan *scan, int64_t used_ms, int64_t id)
{
    scan->has_position = true;
    scan->position[0] = used_ms;
    scan->position[1] = id;
}

static sqlite3_stmt *resume(struct scan *scan, struct database *db, const struct order *order,
                            int64_t application)
{
    const int64_t before_all = order->descends ? INT64_MAX : INT64_MIN;
    if (!scan->has_position)
        scan_start_after(scan, before_all, before_all);
    if (!scan->examined)
        scan->total = (uint64_t)(order == &by_first_use
                                     ? application_entry_count(db, scan->filter.application)
                                     : entry_count(db));
    return sql_query(db, order->sql,
                     VALUES(sql_int(scan->position[0]), sql_int(scan->position[1]),
                            order == &by_first_use ? sql_int(application) : (struct sql_value){}));
}

bool scan_step(struct scan *scan, struct database *db)
{
    const struct filter *filter = &scan->filter;
    const int64_t application = filter->application ? application_find(db, filter->application) : 0;
    scan->finished |= filter->application && !application;
    if (scan->finished)
        return false;
    const struct order *order =
        application && scan->order == SCAN_OLDEST_FIRST ? &by_first_use : &orders[scan->order];
    sqlite3_stmt *query = resume(scan, db, order, application);
    while (sql_next(db, query)) {
        struct row row;
        row_from_query(query, &row);
        if (!advance(scan, order, query))
            return database_found_damage(db, "its entries are out of order");
        const bool wanted =
            matches(filter, db, &row) &&
            (!application || order == &by_first_use ||
             sql_integer(db, "SELECT 1 FROM uses WHERE entry = ? AND application = ?",
                         VALUES(sql_int(row.id), sql_int(application))));
        if ((wanted && !scan->visit(scan, db, &row)) || database_step_is_over(db)) {
            sqlite3_reset(query);
            return true;
        }
    }
    scan->finished = true;
    return false;
}

/* The key that starts with the digits and goes on with `filler`. */
static shc_hash complete_key(const char *digits, char filler)
{
    struct hash_text text;
    memset(text.digits, filler, sizeof text.digits);
    memcpy(text.digits, digits, strlen(digits));
    uint8_t bytes[sizeof(shc_hash)];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] =
            (uint8_t)strtoul((char[]){text.digits[2 * i], text.digits[2 * i + 1], 0}, nullptr, 16);
    shc_hash key;
    memcpy(&key, bytes, sizeof key);
    return key;
}

bool row_by_abbreviation(struct database *db, const char *digits, struct row *row,
                         struct error *error)
{
    if (!is_hash_prefix(digits))
        return error_set(error, SHC_ERROR_INVALID,
                         "'%s' is not a key: give %u to 32 hexadecimal digits", digits,
                         MIN_HASH_DIGITS);
    const shc_hash first = complete_key(digits, '0');
    const shc_hash last = complete_key(digits, 'f');
    sqlite3_stmt *query =
        sql_row(db, "SELECT " ROW_COLUMNS " FROM entries e WHERE key BETWEEN ? AND ?",
                VALUES(sql_hash(&first), sql_hash(&last)));
    if (!query)
        return error_set(error, SHC_ERROR_INVALID, "no entry has the key %s", digits);
    row_from_query(query, row);
    const bool is_unique = !sql_next(db, query);
    if (!is_unique)
        error_set(error, SHC_ERROR_INVALID, "the key %s is ambiguous: it could be %s or %s", digits,
                  hash_format(row->key).digits, hash_format(column_hash(query, 1)).digits);
    sqlite3_reset(query);
    return is_unique;
}
