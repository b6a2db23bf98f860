/* Listens to the relevance rule as it makes a key, so an explanation cannot differ from it. */
#include "common/hash.h"
#include "common/json/values.h"

static const char *const reason_texts[] = {
#define REASON(name, keeps, text) text,
    RULE_REASONS(REASON)
#undef REASON
};

struct decision {
    enum reason reason;
    uint64_t ignored; /* a bit for each column that the key does not hold as given */
};

struct listener {
    struct rule_observer observer;
    const shc_request *request;
    struct decision *decisions[TAG_COUNT];
};

static void note_decision(struct rule_observer *observer, enum tag tag, size_t index,
                          enum reason reason, const void *kept)
{
    const struct listener *listener = CONTAINER_OF(observer, struct listener, observer);
    const struct list *list = &lists[tag];
    const uint8_t *given = request_list(listener->request, tag).data + index * list->entry_size;
    struct decision decision = {reason, 0};
    for (size_t i = 0; i < list->column_count && reason_keeps(reason); i++)
        if (list->columns[i].type != TYPE_STAGE && !columns_equal(&list->columns[i], given, kept))
            decision.ignored |= (uint64_t)1 << i;
    listener->decisions[tag][index] = decision;
}

static json_t *field_to_json(json_t *name, json_t *value, bool kept, const char *reason,
                             json_t *ignored)
{
    return json_pack("{so so sb ss so}", "field", name, "value", value, "kept", kept, "reason",
                     reason, "ignored", ignored);
}

static const char *why_not_kept(const struct column *column)
{
    if (column->type == TYPE_VALIDATION)
        return "it is checked for every request and never changes a result";
    return "leaving it out gives the same conversion";
}

static json_t *explain_single_fields(const shc_request *request, const shc_request *normalized)
{
    json_t *fields = json_array();
    const uint8_t *given = (const uint8_t *)request;
    const shc_request unset = {};
    for (size_t i = 0; i < lists[TAG_REQUEST].column_count; i++) {
        const struct column *column = &lists[TAG_REQUEST].columns[i];
        const bool kept =
            column->type == TYPE_TARGET
                ? columns_equal(column, given, (const uint8_t *)normalized)
                : !columns_equal(column, (const uint8_t *)&unset, (const uint8_t *)normalized);
        if (column->type == TYPE_TARGET || !columns_equal(column, given, (const uint8_t *)&unset))
            fields = array_with(
                fields,
                field_to_json(json_string(column->name), column_to_json(column, given), kept,
                              kept ? reason_texts[REASON_APPLIES] : why_not_kept(column),
                              json_array()));
    }
    return fields;
}

static json_t *explain_entry(const struct listener *listener, enum tag tag, size_t index)
{
    const struct list *list = &lists[tag];
    const struct decision decision = listener->decisions[tag][index];
    json_t *ignored = json_array();
    for (size_t i = 0; i < list->column_count; i++)
        if (decision.ignored >> i & 1)
            ignored = array_with(ignored, json_string(list->columns[i].name));
    json_t *name;
    json_t *value;
    if (tag == TAG_OPTIONS) {
        const shc_option option = listener->request->options[index];
        name = json_sprintf("options.%s", option_names[option.id]);
        value = option_to_json(option);
    } else {
        name = json_sprintf("%s[%zu]", list->name, index);
        value = entry_to_json(tag,
                              request_list(listener->request, tag).data + index * list->entry_size);
    }
    return field_to_json(name, value, reason_keeps(decision.reason), reason_texts[decision.reason],
                         ignored);
}

static json_t *explain(const struct listener *listener, const struct normalized *normalized,
                       struct error *error)
{
    struct decoded_request decoded;
    json_t *object = nullptr;
    if (request_decode(normalized->request, &decoded, error)) {
        json_t *fields = explain_single_fields(listener->request, &decoded.request);
        for (enum tag tag = TAG_REQUEST + 1; tag < TAG_COUNT; tag++)
            for (size_t i = 0; i < request_list(listener->request, tag).count; i++)
                fields = array_with(fields, explain_entry(listener, tag, i));
        object = json_pack("{ss so so}", "key", hash_format(normalized->key).digits, "request",
                           request_to_json(&decoded.request), "fields", fields);
        if (!object)
            error_out_of_memory(error);
    }
    decoded_request_free(&decoded);
    return object;
}

json_t *request_explain(const shc_request *request, const struct key_basis *basis,
                        struct error *error)
{
    if (!request_check_shape(request, error))
        return nullptr;
    size_t total = 0;
    for (enum tag tag = 0; tag < TAG_COUNT; tag++)
        total += request_list(request, tag).count;
    struct decision *decisions = calloc(total, sizeof *decisions);
    if (!decisions) {
        error_out_of_memory(error);
        return nullptr;
    }
    struct listener listener = {{note_decision}, request, {decisions}};
    for (enum tag tag = 1; tag < TAG_COUNT; tag++)
        listener.decisions[tag] =
            listener.decisions[tag - 1] + request_list(request, tag - 1).count;

    struct normalized normalized;
    json_t *object = nullptr;
    if (request_normalize_observed(request, basis, &listener.observer, &normalized, error))
        object = explain(&listener, &normalized, error);
    normalized_free(&normalized);
    free(decisions);
    return object;
}
