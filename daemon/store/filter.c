#include "common/clock.h"
#include "common/json/json.h"
#include "daemon/store/scan.h"

static bool parse_mask(enum name_kind kind, const char *name, uint32_t *mask, struct error *error)
{
    uint32_t value;
    if (name && !name_parse(kind, name, &value, error))
        return false;
    *mask = name ? 1U << value : 0;
    return true;
}

/* Never 0, which stands for no bound. */
static int64_t seconds_ago(double seconds)
{
    const int64_t now = wall_clock_ms();
    return seconds * 1000 < (double)now ? now - (int64_t)(seconds * 1000) : 1;
}

bool filter_from_json(json_t *arguments, struct filter *filter, struct error *error)
{
    const char *kind = nullptr, *target = nullptr, *stage = nullptr;
    double older = 0, newer = 0;
    int pinned = 0;
    json_error_t cause;
    *filter = (struct filter){};
    if (json_unpack_ex(arguments, &cause, 0, "{s?s s?s s?s s?s s?F s?F s?b}", "application",
                       &filter->application, "kind", &kind, "target", &target, "stage", &stage,
                       "older_than", &older, "newer_than", &newer, "pinned", &pinned))
        return error_set(error, SHC_ERROR_INVALID, "bad filter: %s", cause.text);
    if (older < 0 || newer < 0)
        return error_set(error, SHC_ERROR_INVALID, "an age cannot be negative");
    if (kind && strcmp(kind, "result") != 0 && strcmp(kind, "blob") != 0)
        return error_set(error, SHC_ERROR_INVALID, "unknown kind '%s': use result or blob", kind);
    if (kind)
        filter->kinds = 1U << (kind[0] == 'b' ? ENTRY_BLOB : ENTRY_RESULT);
    filter->only_pinned = pinned;
    filter->used_before_ms = json_object_get(arguments, "older_than") ? seconds_ago(older) : 0;
    filter->used_since_ms = json_object_get(arguments, "newer_than") ? seconds_ago(newer) : 0;
    return parse_mask(NAMES_TARGET, target, &filter->targets, error) &&
           parse_mask(NAMES_STAGE, stage, &filter->stages, error);
}

bool filter_is_empty(const struct filter *filter)
{
    return !filter->application && !filter->kinds && !filter->targets && !filter->stages &&
           !filter->used_before_ms && !filter->used_since_ms && !filter->only_pinned &&
           !filter->other_identity;
}
