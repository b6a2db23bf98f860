/* A configuration is read by encoding it, so that the one decoder builds its lists. */
#include "common/bounds.h"
#include "common/directive.h"
#include "common/json/values.h"

#include <strings.h>

#define MAX_COLUMNS 64

/* The names that an object may have: a list's columns and, in the request, the lists. */
struct members {
    const char *names[MAX_COLUMNS + 1];
    json_t *values[MAX_COLUMNS];
};

static bool sort_members(enum tag tag, json_t *object, struct members *members, struct error *error)
{
    *members = (struct members){};
    if (!json_is_object(object))
        return error_set(error, SHC_ERROR_INVALID, "expected an object in { }");
    size_t count = 0;
    for (; count < lists[tag].column_count; count++)
        members->names[count] = lists[tag].columns[count].name;
    for (enum tag list = TAG_REQUEST + 1; tag == TAG_REQUEST && list < TAG_COUNT; list++)
        members->names[count++] = lists[list].name;
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value) {
        uint32_t index;
        if (strncasecmp(name, "out_", 4) == 0)
            continue;
        if (!name_find(name, members->names, "field", &index, error))
            return false;
        if (members->values[index])
            return error_set(error, SHC_ERROR_INVALID, "%s is given twice", members->names[index]);
        members->values[index] = value;
    }
    return true;
}

static bool encode_columns(enum tag tag, const struct members *members, struct buffer *out,
                           struct error *error)
{
    for (size_t i = 0; i < lists[tag].column_count; i++)
        if (!column_from_json(&lists[tag].columns[i], members->values[i], out, error))
            return error_prefix(error, "%s", members->names[i]);
    return true;
}

static bool encode_entry(enum tag tag, json_t *entry, struct buffer *out, struct error *error)
{
    if (lists[tag].column_count == 1)
        return (!json_is_null(entry) || error_set(error, SHC_ERROR_INVALID, "expected a value")) &&
               column_from_json(lists[tag].columns, entry, out, error);
    struct members members;
    return sort_members(tag, entry, &members, error) && encode_columns(tag, &members, out, error);
}

static bool encode_heading(enum tag tag, size_t count, struct buffer *out, struct error *error)
{
    if (count > LIMIT_LIST_ENTRIES)
        return error_set(error, SHC_ERROR_LIMIT, "%s has %zu entries; the limit is %u",
                         lists[tag].name, count, LIMIT_LIST_ENTRIES);
    if (count) {
        buffer_append_u32(out, list_heading(tag, lists[tag].column_count));
        buffer_append_u32(out, (uint32_t)count);
    }
    return true;
}

static bool encode_options(json_t *options, struct buffer *out, struct error *error)
{
    if (!json_is_object(options))
        return error_set(error, SHC_ERROR_INVALID, "options: expected an object in { }");
    if (!encode_heading(TAG_OPTIONS, json_object_size(options), out, error))
        return false;
    const char *name;
    json_t *value;
    json_object_foreach (options, name, value) {
        uint32_t words[2];
        if (!name_find(name, option_names, "option", &words[0], error))
            return false;
        if (!word_from_json(option_rules[words[0]].type, value, &words[1], error))
            return error_prefix(error, "option %s", option_names[words[0]]);
        buffer_append(out, words, sizeof words);
    }
    return true;
}

static bool encode_list(enum tag tag, json_t *entries, struct buffer *out, struct error *error)
{
    if (!entries || json_is_null(entries))
        return true;
    if (tag == TAG_OPTIONS)
        return encode_options(entries, out, error);
    if (!json_is_array(entries))
        return error_set(error, SHC_ERROR_INVALID, "%s: expected a list in [ ]", lists[tag].name);
    if (!encode_heading(tag, json_array_size(entries), out, error))
        return false;
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (!encode_entry(tag, json_array_get(entries, i), out, error))
            return error_prefix(error, "%s[%zu]", lists[tag].name, i);
    return true;
}

bool request_from_json(json_t *config, struct parsed_request *parsed, struct error *error)
{
    *parsed = (struct parsed_request){};
    struct buffer *out = &parsed->encoded;
    struct members members;
    if (!sort_members(TAG_REQUEST, config, &members, error) ||
        !encode_heading(TAG_REQUEST, 1, out, error) ||
        !encode_columns(TAG_REQUEST, &members, out, error))
        return false;
    for (enum tag tag = TAG_REQUEST + 1; tag < TAG_COUNT; tag++)
        if (!encode_list(tag, members.values[lists[TAG_REQUEST].column_count + tag - 1], out,
                         error))
            return false;
    return out->failed ? error_out_of_memory(error)
                       : request_decode(buffer_span(out), &parsed->decoded, error);
}

void parsed_request_free(struct parsed_request *parsed)
{
    decoded_request_free(&parsed->decoded);
    buffer_free(&parsed->encoded);
}

static json_t *options_to_json(const shc_request *request)
{
    json_t *options = json_object();
    for (size_t i = 0; i < request->option_count; i++) {
        const shc_option option = request->options[i];
        if (option.id && (uint32_t)option.id < OPTION_LIMIT)
            options = object_with(options, option_names[option.id], option_to_json(option));
    }
    return options;
}

json_t *request_to_json(const shc_request *request)
{
    json_t *config = entry_to_json(TAG_REQUEST, (const uint8_t *)request);
    for (enum tag tag = TAG_REQUEST + 1; tag < TAG_COUNT; tag++)
        if (request_list(request, tag).count)
            config = object_with(config, lists[tag].name,
                                 tag == TAG_OPTIONS ? options_to_json(request)
                                                    : list_to_json(request, tag));
    return config;
}

/* Callers look fields up by their names, so these get the table's spelling. */
static json_t *respell(json_t *config, struct error *error)
{
    struct members members;
    if (!sort_members(TAG_REQUEST, config, &members, error))
        return nullptr;
    json_t *respelled = json_object();
    for (size_t i = 0; members.names[i]; i++)
        if (members.values[i] && !json_is_null(members.values[i]))
            respelled = object_with(respelled, members.names[i], json_incref(members.values[i]));
    if (!respelled)
        error_out_of_memory(error);
    return respelled;
}

json_t *config_parse(struct span text, struct error *error)
{
    text = text_without_bom(text);
    json_error_t fault;
    json_t *config = json_loadb(text.size ? (const char *)text.data : "", text.size,
                                JSON_REJECT_DUPLICATES, &fault);
    if (!config) {
        error_set(error, SHC_ERROR_INVALID, "line %d, column %d: not valid JSON in UTF-8: %s",
                  fault.line, fault.column, fault.text);
        return nullptr;
    }
    json_t *respelled = respell(config, error);
    json_decref(config);
    return respelled;
}

/* Gives both sides of NAME=VALUE without the spaces around them, or NULL. */
static json_t *split_assignment(const char *assignment, const char *form, struct error *error)
{
    const char *equals = strchr(assignment, '=');
    if (!equals) {
        error_set(error, SHC_ERROR_INVALID, "\"%.200s\" is not of the form %s", assignment, form);
        return nullptr;
    }
    const char *bounds[][2] = {{assignment, equals}, {equals + 1, equals + strlen(equals)}};
    json_t *sides = json_array();
    for (size_t i = 0; i < ARRAY_SIZE(bounds); i++) {
        const char *start = bounds[i][0] + strspn(bounds[i][0], " ");
        const char *end = bounds[i][1];
        while (end > start && end[-1] == ' ')
            end--;
        sides = array_with(sides, bytes_to_json(span_of(start, (size_t)(end - start))));
    }
    if (!sides)
        error_out_of_memory(error);
    return sides;
}

static json_t *member_or_new(json_t *config, enum tag tag, json_t *empty)
{
    if (json_object_get(config, lists[tag].name))
        json_decref(empty);
    else
        json_object_set_new(config, lists[tag].name, empty);
    return json_object_get(config, lists[tag].name);
}

bool config_set_option(json_t *config, const char *assignment, struct error *error)
{
    json_t *sides = split_assignment(assignment, "OPTION=VALUE", error);
    json_t *options = member_or_new(config, TAG_OPTIONS, json_object());
    uint32_t id;
    uint32_t word;
    bool done = sides && name_find(json_string_value(json_array_get(sides, 0)), option_names,
                                   "option", &id, error);
    if (done && !word_from_json(option_rules[id].type, json_array_get(sides, 1), &word, error))
        done = error_prefix(error, "option %s", option_names[id]);
    if (done) {
        /* It goes last, and so wins over any other spelling of its name. */
        json_object_del(options, option_names[id]);
        done = json_object_set(options, option_names[id], json_array_get(sides, 1)) == 0 ||
               error_out_of_memory(error);
    }
    json_decref(sides);
    return done;
}

static void remove_spec_value(json_t *values, uint32_t id)
{
    for (size_t i = json_array_size(values); i--;) {
        struct members members;
        struct error ignored;
        uint32_t other = 0;
        if (sort_members(TAG_SPEC_VALUES, json_array_get(values, i), &members, &ignored) &&
            (!members.values[0] ||
             word_from_json(TYPE_NUMBER, members.values[0], &other, &ignored)) &&
            other == id)
            json_array_remove(values, i);
    }
}

bool config_set_spec(json_t *config, const char *assignment, struct error *error)
{
    json_t *sides = split_assignment(assignment, "ID=VALUE", error);
    json_t *values = member_or_new(config, TAG_SPEC_VALUES, json_array());
    struct buffer scratch = {};
    uint32_t id;
    bool done = sides && word_from_json(TYPE_NUMBER, json_array_get(sides, 0), &id, error) &&
                column_from_json(&lists[TAG_SPEC_VALUES].columns[1], json_array_get(sides, 1),
                                 &scratch, error);
    if (done) {
        remove_spec_value(values, id);
        json_t *entry =
            json_pack("{sI sO}", "id", (json_int_t)id, "value", json_array_get(sides, 1));
        done = json_array_append_new(values, entry) == 0 || error_out_of_memory(error);
    }
    buffer_free(&scratch);
    json_decref(sides);
    return done;
}
