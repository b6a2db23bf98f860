#include "cli/misses.h"

#include "cli/entries.h"
#include "cli/format.h"
#include "common/json/json.h"

json_t *misses_fetch(struct cli *cli, uint64_t limit)
{
    const char *name = flag_value(cli, "application");
    json_t *arguments = json_pack("{sI so*}", "limit", (json_int_t)limit, "application",
                                  name ? json_text(name) : nullptr);
    return call_daemon(cli, (struct call){.name = "misses", .arguments = arguments});
}

static const char *cause_in_words(const json_t *miss)
{
    static const char *const causes[][2] = {
        {"new_input", "nothing is stored for this input"},
        {"converter", "the stored result is from another build of the converter"},
        {"evicted", "the result was stored, and has been evicted"},
        {"in_flight", "another request was already converting it"},
        {"not_validated", "a lookup asked for full validation, which the module has not had"},
        {"unexamined", "the store could not be searched"}};
    for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
        if (strcmp(string_at(miss, "cause"), causes[i][0]) == 0)
            return causes[i][1];
    return *string_at(miss, "error") ? string_at(miss, "error")
                                     : "the input is stored with another configuration";
}

void add_miss_cause(struct table *table, const json_t *miss)
{
    const json_t *nearest = json_object_get(miss, "nearest");
    TABLE_ROW(table, "Cause", cause_in_words(miss));
    if (json_is_object(nearest))
        table_add_pair(table, "Nearest", "%s%s, of %s compared", string_at(nearest, "key"),
                       is_true_at(nearest, "other_converter") ? " (from another converter)" : "",
                       format_entries(number_at(nearest, "compared")).text);
}

static const json_t *changes_of(const json_t *miss)
{
    return json_object_get(json_object_get(miss, "nearest"), "changes");
}

void print_miss_differences(const json_t *miss)
{
    struct table table = {.columns = "lll"};
    size_t index;
    const json_t *change;
    json_array_foreach (changes_of(miss), index, change) {
        if (!index)
            TABLE_HEADING(&table, "DIFFERENCE", "STORED", "REQUESTED");
        struct buffer stored = {};
        struct buffer requested = {};
        append_plain(&stored, json_object_get(change, "stored"));
        append_plain(&requested, json_object_get(change, "requested"));
        TABLE_ROW(&table, string_at(change, "field"), stored.size ? (char *)stored.data : "none",
                  requested.size ? (char *)requested.data : "none");
        buffer_free(&stored);
        buffer_free(&requested);
    }
    table_print(&table);
}

static void append_detail(struct buffer *text, const json_t *miss)
{
    const json_t *changes = changes_of(miss);
    const char *error = string_at(miss, "error");
    buffer_printf(text, "%.*s", (int)strcspn(error, "\n"), error);
    if (json_array_size(changes))
        buffer_printf(text, "%s", string_at(json_array_get(changes, 0), "field"));
    if (json_array_size(changes) > 1)
        buffer_printf(text, " and %zu more", json_array_size(changes) - 1);
}

void print_miss_list(const json_t *answer)
{
    struct table table = {.columns = "rllllll"};
    size_t index;
    const json_t *miss;
    json_array_foreach (json_object_get(answer, "misses"), index, miss) {
        if (!index)
            TABLE_ROW(&table, "MISSED", "APPLICATION", "KEY", "TARGET", "STAGE", "CAUSE", "DETAIL");
        struct buffer detail = {};
        append_detail(&detail, miss);
        TABLE_ROW(&table, format_age(number_at(miss, "time_ms")).text,
                  string_at(miss, "application"), format_key(string_at(miss, "key")).text,
                  string_at(miss, "target"), string_at(miss, "stage"), string_at(miss, "cause"),
                  (const char *)detail.data);
        buffer_free(&detail);
    }
    table_print(&table);
}
