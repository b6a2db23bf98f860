/* Single fields and list entries, to and from JSON. */
#ifndef COMMON_JSON_VALUES_H
#define COMMON_JSON_VALUES_H

#include "common/json/json.h"

/* Ignores letter case, '-' and '_'. */
bool names_equal(const char *a, const char *b);
/* Looks in a NULL-terminated list. The error calls the name a `noun` and suggests the nearest. */
bool name_find(const char *name, const char *const *names, const char *noun, uint32_t *index,
               struct error *error);
/* For a type that has names. Gives the name's position in them. */
bool type_name_find(enum field_type_id type, const char *name, const char *noun, uint32_t *index,
                    struct error *error);

/* Takes a value as its own JSON type or as text, and checks its range. */
bool word_from_json(enum field_type_id type, const json_t *json, uint32_t *word,
                    struct error *error);
/* Appends a column as request_decode reads it. `json` is NULL where it was left out. */
bool column_from_json(const struct column *column, const json_t *json, struct buffer *out,
                      struct error *error);

static inline bool columns_equal(const struct column *column, const uint8_t *a, const uint8_t *b)
{
    const struct span first = column_bytes(column, a);
    const struct span second = column_bytes(column, b);
    return first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
}

json_t *word_to_json(enum field_type_id type, uint32_t word);
json_t *option_to_json(shc_option option);
/* null for an option that has none. */
json_t *option_default_to_json(uint32_t id);
json_t *column_to_json(const struct column *column, const uint8_t *entry);
/* An object, or the bare value in a list of one column. */
json_t *entry_to_json(enum tag tag, const uint8_t *entry);
json_t *list_to_json(const shc_request *request, enum tag tag);
json_t *workgroup_to_json(const shc_workgroup *workgroup);
/* null for SHC_NONE. */
json_t *index_to_json(uint32_t index);

/* Both take over `value`. If either argument is NULL they free the other and return NULL, so a
 * value is built without checks and is NULL if any part failed. */
json_t *object_with(json_t *object, const char *key, json_t *value);
json_t *array_with(json_t *array, json_t *value);

#endif
