#include "cli/batch.h"
#include "cli/format.h"
#include "cli/request.h"
#include "cli/source.h"
#include "cli/table.h"
#include "cli/text.h"
#include "common/hash.h"

static struct short_text format_value(const json_t *object, const char *name)
{
    struct buffer text = {};
    append_plain(&text, json_object_get(object, name));
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%s", (const char *)text.data);
    buffer_free(&text);
    return out;
}

/* Such as float32, uint16x2, float32x4x4[3]. */
static struct short_text format_type(const json_t *variable)
{
    char storage[sizeof(struct short_text) * 4];
    struct buffer text = buffer_over(storage, sizeof storage);
    buffer_printf(&text, "%.8s", string_at(variable, "scalar"));
    if (number_at(variable, "bits") > 1)
        buffer_printf(&text, "%u", (unsigned)number_at(variable, "bits"));
    if (number_at(variable, "columns") > 1)
        buffer_printf(&text, "x%u", (unsigned)number_at(variable, "columns"));
    if (number_at(variable, "vecsize") > 1)
        buffer_printf(&text, "x%u", (unsigned)number_at(variable, "vecsize"));
    if (number_at(variable, "count") > 1)
        buffer_printf(&text, "[%u]", (unsigned)number_at(variable, "count"));
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%.31s", (const char *)text.data);
    return out;
}

static void print_variables(const char *heading, const json_t *variables)
{
    struct table table = {.columns = "lllll", .indent = 2};
    size_t index;
    const json_t *variable;
    json_array_foreach (variables, index, variable) {
        if (!index)
            TABLE_HEADING(&table, heading, "LOCATION", "TYPE", "USED");
        char place[80];
        const bool has_location = json_is_integer(json_object_get(variable, "location"));
        const int size =
            snprintf(place, sizeof place, "%s%s", has_location ? "" : "builtin ",
                     format_value(variable, has_location ? "location" : "builtin").text);
        if (number_at(variable, "component"))
            snprintf(place + size, sizeof place - (size_t)size, ", component %u",
                     (unsigned)number_at(variable, "component"));
        TABLE_ROW(&table, string_at(variable, "name"), place, format_type(variable).text,
                  is_true_at(variable, "used") ? "yes" : "no",
                  is_true_at(variable, "per_patch") ? "per patch" : "");
    }
    table_print(&table);
}

static void add_resource(struct table *table, const json_t *resource)
{
    const bool is_bound = strcmp(string_at(resource, "descriptor"), "push_constants") != 0;
    const char *texture = string_at(resource, "texture_type");
    const uint64_t size = number_at(resource, "size");
    const uint64_t count = number_at(resource, "count");
    TABLE_ROW(
        table, string_at(resource, "name"), is_bound ? format_value(resource, "set").text : "-",
        is_bound ? format_value(resource, "binding").text : "-", string_at(resource, "descriptor"),
        count ? format_count(count).text : "unsized", is_true_at(resource, "used") ? "yes" : "no",
        strcmp(texture, "none") != 0 ? texture
        : size                       ? format_size(size).text
                                     : "");
}

static void print_entry_point(const json_t *entry)
{
    struct table table = {.columns = "ll"};
    table_add_pair(&table, "Entry point", "%s (%s)", string_at(entry, "name"),
                   string_at(entry, "stage"));
    table_add_value(&table, "Workgroup", json_object_get(entry, "workgroup"));
    table_add_value(&table, "Tessellation", json_object_get(entry, "tessellation"));
    table_print(&table);
    print_variables("INPUT", json_object_get(entry, "inputs"));
    print_variables("OUTPUT", json_object_get(entry, "outputs"));

    table = (struct table){.columns = "lrrlrll", .indent = 2};
    size_t index;
    const json_t *resource;
    json_array_foreach (json_object_get(entry, "resources"), index, resource) {
        if (!index)
            TABLE_HEADING(&table, "RESOURCE", "SET", "BINDING", "DESCRIPTOR", "COUNT", "USED",
                          "HOLDS");
        add_resource(&table, resource);
    }
    table_print(&table);
}

static void print_reflection(const struct batch *batch, const char *path, const json_t *reflection)
{
    if (batch->inputs->count > 1)
        print_file_heading(path);
    size_t index;
    const json_t *item;
    json_array_foreach (json_object_get(reflection, "entry_points"), index, item) {
        fputs(index ? "\n" : "", stdout);
        print_entry_point(item);
    }
    struct table table = {.columns = "lrll"};
    json_array_foreach (json_object_get(reflection, "constants"), index, item) {
        if (!index)
            TABLE_HEADING(&table, "SPECIALIZATION CONSTANT", "ID", "TYPE", "DEFAULT");
        TABLE_ROW(&table, string_at(item, "name"), format_value(item, "id").text,
                  format_type(item).text, format_value(item, "default").text);
    }
    table_print(&table);
}

static bool print(struct batch *batch, const struct input_file *file, const struct source *,
                  const shc_result *result, struct error *error)
{
    json_t *reflection = reflection_to_json(span_of(result->code, result->size), error);
    if (!reflection)
        return false;
    json_t *line =
        json_pack("{so ss ss}", "file", json_text(file->path), "key",
                  hash_format(result->key).digits, "served", name_of(NAMES_SERVED, result->served));
    json_object_update_new(line, reflection);
    if (batch->cli->json)
        print_json(line, batch->inputs->count == 1);
    else
        print_reflection(batch, file->path, line);
    json_decref(line);
    return true;
}

static bool run(struct cli *cli)
{
    shc_request request = {.target = SHC_TARGET_REFLECTION, .validation = SHC_VALIDATE_FULL};
    if (!request_apply_flags(cli, &request))
        return false;
    struct inputs inputs = inputs_gather(cli, nullptr);
    const bool succeeded = batch_run(
        &(struct batch){.cli = cli, .inputs = &inputs, .request = &request, .print = print});
    inputs_free(&inputs);
    return succeeded;
}

/* clang-format off */
static const struct flag flags[] = {
    {.name = "entry", .value = "NAME", .help = "the entry point to compile a source for", .letter = 'e'},
    {.name = "stage", .value = "STAGE", .help = "the stage to compile a source for"},
    VALIDATE_FLAG,
    {}
};
/* clang-format on */

const struct command reflect_command = {
    .name = "reflect",
    .operands = "FILE|DIR...",
    .summary = "Describe a shader's entry points, interface and resources",
    .details =
        "The description is cached as a conversion is. --json adds the members of each block.",
    .flags = {flags, source_flags},
    .min_operands = 1,
    .converts = true,
    .run = run};
