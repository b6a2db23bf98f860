#include "cli/batch.h"
#include "cli/entries.h"
#include "cli/format.h"
#include "cli/misses.h"
#include "cli/request.h"
#include "cli/source.h"
#include "cli/table.h"
#include "common/chain.h"
#include "common/hash.h"

#define DEFAULT_LIMIT 20

static void add_field(struct table *table, const json_t *field)
{
    struct buffer value = {};
    struct buffer reason = {};
    append_plain(&value, json_object_get(field, "value"));
    buffer_printf(&reason, "%s", string_at(field, "reason"));
    if (json_array_size(json_object_get(field, "ignored"))) {
        buffer_printf(&reason, "; without effect: ");
        append_plain(&reason, json_object_get(field, "ignored"));
    }
    TABLE_ROW(table, string_at(field, "field"), (const char *)reason.data,
              (const char *)value.data);
    buffer_free(&value);
    buffer_free(&reason);
}

static void print_fields(const json_t *answer, bool kept)
{
    struct table table = {.columns = "lll"};
    size_t index;
    const json_t *field;
    json_array_foreach (json_object_get(answer, "fields"), index, field) {
        if (is_true_at(field, "kept") != kept)
            continue;
        if (!table.cells.size)
            TABLE_HEADING(&table, kept ? "IN THE KEY" : "NOT IN THE KEY", "BECAUSE", "VALUE");
        add_field(&table, field);
    }
    table_print(&table);
}

static void print_explanation(json_t *answer)
{
    struct table table = {.columns = "ll"};
    if (*string_at(answer, "file"))
        table_add_pair(&table, "File", "%s, %s to %s", string_at(answer, "file"),
                       string_at(answer, "from"), string_at(answer, "to"));
    TABLE_ROW(&table, "Key", string_at(answer, "key"));
    if (json_object_get(answer, "stored"))
        TABLE_ROW(&table, "Stored",
                  is_true_at(answer, "stored") ? "yes: it would hit" : "no: it would miss");
    else
        table_add_pair(&table, "Missed", "%s, in %s", format_age(number_at(answer, "time_ms")).text,
                       string_at(answer, "application"));
    if (!is_true_at(answer, "stored"))
        add_miss_cause(&table, answer);
    table_print(&table);
    print_miss_differences(answer);
    print_fields(answer, true);
    print_fields(answer, false);
}

/* `module` gets the result of a stored first step. */
static bool explain_step(struct cli *cli, const char *path, const shc_request *request,
                         struct buffer *module)
{
    struct buffer encoded = {};
    struct buffer data = {};
    json_t *answer = nullptr;
    if (request_encode(request, &encoded, &cli->error)) {
        buffer_append_sized(&data, buffer_span(&encoded));
        buffer_append(&data, request->code, request->size);
        checked(data.failed ? nullptr : &data);
        answer = call_daemon(
            cli,
            (struct call){.name = "explain", .data = buffer_span(&data), .answer_data = module});
    }
    buffer_free(&encoded);
    buffer_free(&data);
    if (!answer)
        return false;
    const shc_target target =
        request->language == SHC_LANGUAGE_SPIRV ? request->target : SHC_TARGET_SPIRV;
    json_t *line =
        json_pack("{so ss ss}", "file", json_text(path), "from",
                  name_of(NAMES_LANGUAGE, request->language), "to", name_of(NAMES_TARGET, target));
    json_object_update_new(line, answer);
    if (cli->json)
        print_json(line, false);
    else
        print_explanation(line);
    json_decref(line);
    return true;
}

static bool explain_file(struct cli *cli, const struct input_file *file, const shc_request *base)
{
    if (file->problem)
        return error_set(&cli->error, SHC_ERROR_INVALID, "%s", file->problem);
    struct source source = {};
    struct buffer module = {};
    bool succeeded = source_load(cli, file->path, &file->status, base, &source, &cli->error) &&
                     explain_step(cli, file->path, &source.request, &module);
    if (succeeded && module.size) {
        shc_request second = chain_second_step(&source.request);
        second.code = module.data;
        second.size = module.size;
        fputs(cli->json ? "" : "\n", stdout);
        succeeded = explain_step(cli, file->path, &second, nullptr);
    }
    source_free(&source);
    buffer_free(&module);
    return succeeded;
}

static bool explain_files(struct cli *cli, const shc_request *request)
{
    struct inputs inputs = inputs_gather(cli, nullptr);
    bool succeeded = true;
    for (size_t i = 0; i < inputs.count && !ferror(stdout); i++) {
        fputs(cli->json || !i ? "" : "\n", stdout);
        if (explain_file(cli, &inputs.files[i], request))
            continue;
        succeeded = false;
        if (status_is_no_daemon(cli->error.status))
            break;
        report_failure(cli, inputs.files[i].path, cli->error.message, nullptr);
        cli->error.message[0] = '\0';
    }
    inputs_free(&inputs);
    return succeeded;
}

static bool list_misses(struct cli *cli)
{
    uint64_t limit = DEFAULT_LIMIT;
    json_t *answer = flag_count(cli, "limit", &limit) ? misses_fetch(cli, limit) : nullptr;
    if (!answer)
        return false;
    const json_t *misses = json_object_get(answer, "misses");
    for (size_t i = 0; cli->json && i < json_array_size(misses); i++)
        print_json(json_array_get(misses, i), false);
    if (!cli->json)
        print_miss_list(answer);
    if (!cli->json && output_is_terminal())
        puts(json_array_size(misses) ? "\nFor the whole story of one: shadercache explain KEY"
                                     : "No misses since the daemon started.");
    json_decref(answer);
    return true;
}

static bool describes_request(const struct cli *cli)
{
    const struct flag *const groups[] = {request_flags, source_flags};
    for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
        for (const struct flag *flag = groups[i]; flag->name; flag++)
            if (flag_value(cli, flag->name))
                return true;
    return false;
}

static bool run(struct cli *cli)
{
    if (!cli->operand_count)
        return describes_request(cli) ? usage_error(cli, "these flags need a FILE to explain")
                                      : list_misses(cli);
    const char *operand = cli->operands[0];
    if (cli->operand_count == 1 && !describes_request(cli) && is_hash_prefix(operand)) {
        const char *name = flag_value(cli, "application");
        json_t *arguments =
            json_pack("{ss so*}", "key", operand, "application", name ? json_text(name) : nullptr);
        return call_and_print(cli, (struct call){.name = "misses", .arguments = arguments},
                              print_explanation);
    }
    struct parsed_request parsed;
    const bool succeeded =
        request_from_flags(cli, &parsed) && explain_files(cli, &parsed.decoded.request);
    parsed_request_free(&parsed);
    return succeeded;
}

static const struct flag flags[] = {
    {.name = "limit", .value = "N", .help = "misses to list (default: 20)", .letter = 'n'}, {}};

const struct command explain_command = {
    .name = "explain",
    .operands = "[FILE|DIR...|KEY]",
    .summary = "Say why a request misses, and what is in its key",
    .details = "With a FILE and the flags of 'convert', it says whether that conversion is stored "
               "and, if not, how it differs from the nearest that is. Nothing is converted.\n\n"
               "Alone, it lists the latest misses of all programs; with the KEY of one of them, it "
               "explains that miss.\n\n"
               "Example: shadercache explain sky.frag.spv --to msl --config pipeline.json",
    .flags = {request_flags, source_flags, flags},
    .run = run};
