#include "cli/request.h"

#include "cli/files.h"

#define PASS_CHOICES                                                                        \
    "specialize, inherit-qualifiers, retain-geometry-outputs, compact-temps, strip-debug, " \
    "optimize"

/* clang-format off */
const struct flag request_flags[] = {
    {.name = "to", .value = "TARGET", .help = "the language to convert to", .letter = 't', .choices = TARGET_CHOICES},
    {.name = "config", .value = "FILE", .help = "read options, bindings and inputs from a JSON file", .letter = 'c'},
    {.name = "set", .value = "OPTION=VALUE", .help = "set a converter option, such as msl_version=2.3; 'shadercache options' lists them", .letter = 's'},
    {.name = "entry", .value = "NAME", .help = "the entry point, if the module has several", .letter = 'e'},
    {.name = "stage", .value = "STAGE", .help = "the entry point's stage, such as vertex or fragment"},
    {.name = "pass", .value = "NAME", .help = "also run this pass", .choices = PASS_CHOICES},
    {.name = "no-pass", .value = "NAME", .help = "leave out a pass that runs by default", .choices = PASS_CHOICES},
    {.name = "spec", .value = "ID=VALUE", .help = "give a specialization constant its value"},
    VALIDATE_FLAG,
    {}
};
/* clang-format on */

bool flag_name(struct cli *cli, const char *flag, enum name_kind kind, uint32_t *value)
{
    const char *name = flag_value(cli, flag);
    return !name || name_parse(kind, name, value, &cli->error) || flag_error(cli, flag);
}

static bool check_config(json_t *config, struct error *error)
{
    struct parsed_request parsed = {};
    const bool is_valid = request_from_json(config, &parsed, error);
    parsed_request_free(&parsed);
    return is_valid;
}

static json_t *read_config(const char *path, struct error *error)
{
    struct buffer text = {};
    json_t *config = nullptr;
    if (file_read(path, nullptr, &text, error))
        config = config_parse(buffer_span(&text), error);
    buffer_free(&text);
    if (!config)
        error_prefix(error, "%s", path);
    return config;
}

static bool merge_flags(struct cli *cli, json_t *config)
{
    const char *value;
    for (size_t cursor = 0; (value = flag_next(cli, "set", &cursor));)
        if (!config_set_option(config, value, &cli->error))
            return flag_error(cli, "set");
    for (size_t cursor = 0; (value = flag_next(cli, "spec", &cursor));)
        if (!config_set_spec(config, value, &cli->error))
            return flag_error(cli, "spec");
    return true;
}

/* The flags are checked on their own first: a fault in them is wrong usage, one in the file is bad
 * input. */
static json_t *gather_config(struct cli *cli)
{
    json_t *config = json_object();
    bool is_valid = flag_is_single(cli, "config") && merge_flags(cli, config);
    if (is_valid && !check_config(config, &cli->error)) {
        cli->is_misused = true;
        is_valid = false;
    }
    const char *path = flag_value(cli, "config");
    if (is_valid && path) {
        json_decref(config);
        config = read_config(path, &cli->error);
        is_valid = config &&
                   (check_config(config, &cli->error) || error_prefix(&cli->error, "%s", path)) &&
                   merge_flags(cli, config);
    }
    if (is_valid)
        return config;
    json_decref(config);
    return nullptr;
}

static uint32_t passes_named(struct cli *cli, const char *flag)
{
    uint32_t passes = 0;
    uint32_t pass;
    const char *name;
    for (size_t cursor = 0; (name = flag_next(cli, flag, &cursor));)
        passes |= name_parse(NAMES_PASS, name, &pass, &cli->error) ? pass : 0;
    return passes;
}

bool request_apply_flags(struct cli *cli, shc_request *request)
{
    const uint32_t passes = passes_named(cli, "pass");
    const uint32_t no_passes = passes_named(cli, "no-pass");
    const uint32_t both = passes & no_passes;
    if (both)
        return usage_error(cli, "--pass and --no-pass both name %s",
                           name_of(NAMES_PASS, both & -both));
    if (no_passes & SHC_PASS_SPECIALIZE && request->spec_value_count)
        return usage_error(cli, "--no-pass specialize cannot go with specialization values");
    request->passes = (request->passes & ~no_passes) | passes;
    request->no_passes = (request->no_passes & ~passes) | no_passes;
    if (flag_value(cli, "entry"))
        request->entry_point = flag_value(cli, "entry");
    uint32_t target = request->target;
    uint32_t stage = request->stage;
    uint32_t validation = request->validation;
    const bool is_valid = flag_name(cli, "to", NAMES_TARGET, &target) &&
                          flag_name(cli, "stage", NAMES_STAGE, &stage) &&
                          flag_name(cli, "validate", NAMES_VALIDATION, &validation);
    request->target = (shc_target)target;
    request->stage = (shc_stage)stage;
    request->validation = (shc_validation)validation;
    return is_valid;
}

bool request_from_flags(struct cli *cli, struct parsed_request *parsed)
{
    *parsed = (struct parsed_request){};
    if (!flag_is_single(cli, "to"))
        return false;
    json_t *config = nullptr;
    if ((flag_value(cli, "config") || flag_value(cli, "set") || flag_value(cli, "spec")) &&
        !(config = gather_config(cli)))
        return false;
    bool is_valid = !config || request_from_json(config, parsed, &cli->error);
    shc_request *request = &parsed->decoded.request;
    if (!json_object_get(config, "validation"))
        request->validation = SHC_VALIDATE_FULL;
    if (is_valid && !flag_value(cli, "to") && !json_object_get(config, "target"))
        is_valid = usage_error(cli, "--to is missing: give one of " TARGET_CHOICES);
    json_decref(config);
    return is_valid && request_apply_flags(cli, request);
}
