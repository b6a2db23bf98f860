/* What differs between two normalized requests. Their lists are sorted, so one merge finds it. */
#include "common/json/values.h"

/* More than all the entries of a request can add up to. */
#define FAR (1U << 26)

static const enum difference_cause list_causes[TAG_COUNT] = {
#define LIST(tag, member, count, entry, scope, cause) [TAG_##tag] = DIFFERENCE_##cause,
    REQUEST_LISTS(LIST)
#undef LIST
};

struct comparison {
    const shc_request *stored;
    const shc_request *requested;
    struct difference *difference;
    json_t *changes;
    bool failed;
};

const char *difference_cause_name(enum difference_cause cause)
{
    static const char *const names[DIFFERENCE_CAUSE_COUNT] = {
        "none",    "target",   "entry_point", "passes", "specialization",
        "options", "bindings", "interface",   "source"};
    return cause < DIFFERENCE_CAUSE_COUNT ? names[cause] : "unknown";
}

/* Returns whether the caller is to describe the difference. */
static bool count(struct comparison *comparison, enum difference_cause cause)
{
    struct difference *difference = comparison->difference;
    difference->distance += cause <= DIFFERENCE_ENTRY_POINT ? FAR : 1;
    if (!difference->cause || cause < difference->cause)
        difference->cause = cause;
    return comparison->changes != nullptr;
}

static void describe(struct comparison *comparison, enum difference_cause cause, json_t *field,
                     json_t *stored, json_t *requested)
{
    json_t *change =
        json_pack("{so ss so so}", "field", field, "cause", difference_cause_name(cause), "stored",
                  stored, "requested", requested);
    comparison->failed |= json_array_append_new(comparison->changes, change) != 0;
}

static enum difference_cause cause_of_column(const struct comparison *comparison,
                                             const struct column *column)
{
    switch (column->offset) {
    case offsetof(shc_request, target):
        return DIFFERENCE_TARGET;
    case offsetof(shc_request, stage):
    case offsetof(shc_request, entry_point):
        return DIFFERENCE_ENTRY_POINT;
    case offsetof(shc_request, passes):
        /* Values for constants turn this pass on by themselves. */
        return (comparison->stored->passes ^ comparison->requested->passes) == SHC_PASS_SPECIALIZE
                   ? DIFFERENCE_SPECIALIZATION
                   : DIFFERENCE_PASSES;
    case offsetof(shc_request, no_passes):
        return DIFFERENCE_PASSES;
    default:
        return DIFFERENCE_SOURCE;
    }
}

static void compare_single_fields(struct comparison *comparison)
{
    const uint8_t *stored = (const uint8_t *)comparison->stored;
    const uint8_t *requested = (const uint8_t *)comparison->requested;
    for (size_t i = 0; i < lists[TAG_REQUEST].column_count; i++) {
        const struct column *column = &lists[TAG_REQUEST].columns[i];
        const enum difference_cause cause = cause_of_column(comparison, column);
        if (!columns_equal(column, stored, requested) && count(comparison, cause))
            describe(comparison, cause, json_string(column->name), column_to_json(column, stored),
                     column_to_json(column, requested));
    }
}

/* The columns that say what an entry is about. */
struct identity {
    const struct column *columns;
    size_t count;
};

static struct identity identity_of(enum tag tag)
{
    const bool placed = lists[tag].columns[0].type == TYPE_STAGE;
    const bool two = placed || tag == TAG_INPUTS || tag == TAG_OUTPUTS;
    return (struct identity){lists[tag].columns + placed, two ? 2 : 1};
}

static int order_entries(struct identity identity, const uint8_t *a, const uint8_t *b)
{
    for (const struct column *column = identity.columns; identity.count--; column++) {
        if (columns_equal(column, a, b))
            continue;
        if (column_kind(column) == FIELD_TEXT)
            return strcmp((const char *)column_bytes(column, a).data,
                          (const char *)column_bytes(column, b).data);
        return column_word(column, a) < column_word(column, b) ? -1 : 1;
    }
    return 0;
}

/* Such as "bindings[set 0, binding 1].texture". `member` may be NULL. */
static json_t *name_entry(enum tag tag, const uint8_t *entry, const struct column *member)
{
    const struct identity identity = identity_of(tag);
    struct buffer text = {};
    buffer_printf(&text, "%s[", lists[tag].name);
    for (size_t i = 0; i < identity.count; i++) {
        json_t *value = column_to_json(&identity.columns[i], entry);
        buffer_printf(&text, "%s%s ", i ? ", " : "", identity.columns[i].name);
        if (json_is_string(value))
            buffer_printf(&text, "%s", json_string_value(value));
        else
            buffer_printf(&text, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        json_decref(value);
    }
    buffer_printf(&text, "]%s%s", member ? "." : "", member ? member->name : "");
    json_t *name = text.failed ? nullptr : bytes_to_json(buffer_span(&text));
    buffer_free(&text);
    return name;
}

static json_t *option_or_default(uint32_t id, const uint8_t *entry)
{
    return entry ? option_to_json(*(const shc_option *)entry) : option_default_to_json(id);
}

/* Either entry may be NULL. */
static void compare_entries(struct comparison *comparison, enum tag tag, const uint8_t *stored,
                            const uint8_t *requested)
{
    const struct list *list = &lists[tag];
    const enum difference_cause cause = list_causes[tag];
    const uint8_t *either = stored ? stored : requested;
    const uint32_t id = tag == TAG_OPTIONS && either ? column_word(list->columns, either) : 0;
    if (id && id < OPTION_LIMIT) {
        if ((!stored || !requested || memcmp(stored, requested, list->entry_size) != 0) &&
            count(comparison, cause))
            describe(comparison, cause, json_sprintf("options.%s", option_names[id]),
                     option_or_default(id, stored), option_or_default(id, requested));
    } else if (!stored || !requested) {
        if (count(comparison, cause))
            describe(comparison, cause, name_entry(tag, either, nullptr),
                     stored ? entry_to_json(tag, stored) : json_null(),
                     requested ? entry_to_json(tag, requested) : json_null());
    } else {
        for (size_t i = 0; i < list->column_count; i++) {
            const struct column *column = &list->columns[i];
            if (!columns_equal(column, stored, requested) && count(comparison, cause))
                describe(comparison, cause, name_entry(tag, stored, column),
                         column_to_json(column, stored), column_to_json(column, requested));
        }
    }
}

static void compare_lists(struct comparison *comparison, enum tag tag)
{
    const struct entries stored = request_list(comparison->stored, tag);
    const struct entries requested = request_list(comparison->requested, tag);
    const size_t size = lists[tag].entry_size;
    for (size_t s = 0, r = 0; s < stored.count || r < requested.count;) {
        int order = s == stored.count ? 1 : -1;
        if (s < stored.count && r < requested.count)
            order =
                order_entries(identity_of(tag), stored.data + s * size, requested.data + r * size);
        compare_entries(comparison, tag, order <= 0 ? stored.data + s * size : nullptr,
                        order >= 0 ? requested.data + r * size : nullptr);
        s += order <= 0;
        r += order >= 0;
    }
}

bool request_difference(struct span stored, struct span requested, struct difference *difference,
                        json_t *changes, struct error *error)
{
    *difference = (struct difference){};
    struct decoded_request sides[2] = {};
    bool done =
        request_decode(stored, &sides[0], error) && request_decode(requested, &sides[1], error);
    if (done) {
        struct comparison comparison = {&sides[0].request, &sides[1].request, difference, changes,
                                        false};
        compare_single_fields(&comparison);
        for (enum tag tag = TAG_REQUEST + 1; tag < TAG_COUNT; tag++)
            compare_lists(&comparison, tag);
        done = !comparison.failed || error_out_of_memory(error);
    }
    decoded_request_free(&sides[0]);
    decoded_request_free(&sides[1]);
    return done;
}
