#include "cli/request.h"
#include "cli/text.h"
#include "common/json/values.h"

static const char *const option_help[OPTION_LIMIT] = {
#define OPTION(id, name, type, fallback, scope, stages, needs, home, help) \
    [SHC_OPTION_##id] = (help),
#include "common/request/options.def"
#undef OPTION
};

static json_t *describe(uint32_t id)
{
    const struct option_rule *rule = &option_rules[id];
    const struct field_type *type = &field_types[rule->type];
    json_t *targets = json_array();
    for (uint32_t target = 0; target <= SHC_TARGET_SPIRV; target++)
        if (rule->scope & FOR_TARGET(target))
            json_array_append_new(targets, json_string(name_of(NAMES_TARGET, target)));
    json_t *values = type->kind == FIELD_ENUM ? json_array() : nullptr;
    for (size_t i = 0; values && type->names[i]; i++)
        json_array_append_new(values, json_string(type->names[i]));
    return json_pack("{ss so so so* ss}", "name", option_names[id], "targets", targets, "default",
                     option_default_to_json(id), "values", values, "help", option_help[id]);
}

static void print_option(const json_t *option)
{
    struct buffer text = {};
    buffer_printf(&text, "%s=", string_at(option, "name"));
    if (json_is_null(json_object_get(option, "default")))
        buffer_printf(&text, "unset");
    else
        append_plain(&text, json_object_get(option, "default"));
    if (json_array_size(json_object_get(option, "targets"))) {
        buffer_printf(&text, "  (");
        append_plain(&text, json_object_get(option, "targets"));
        buffer_printf(&text, ")");
    }
    buffer_printf(&text, "\n    %s", string_at(option, "help"));
    if (json_object_get(option, "values")) {
        buffer_printf(&text, " One of: ");
        append_plain(&text, json_object_get(option, "values"));
        buffer_printf(&text, ".");
    }
    puts(checked(text.data));
    buffer_free(&text);
}

static bool run(struct cli *cli)
{
    uint32_t target = 0;
    if (!flag_name(cli, "to", NAMES_TARGET, &target))
        return false;
    const uint32_t scope = flag_value(cli, "to") ? FOR_TARGET(target) : UINT32_MAX;
    for (uint32_t id = 1; id < OPTION_LIMIT; id++) {
        if (!(option_rules[id].scope & scope))
            continue;
        json_t *option = describe(id);
        if (cli->json)
            print_json(option, false);
        else
            print_option(option);
        json_decref(option);
    }
    return true;
}

/* clang-format off */
static const struct flag flags[] = {
    {.name = "to", .value = "TARGET", .help = "only the options of this target", .letter = 't', .choices = TARGET_CHOICES},
    {}
};
/* clang-format on */

const struct command options_command = {
    .name = "options",
    .summary = "List the options for --set and --config, with their defaults",
    .flags = {flags},
    .run = run};
