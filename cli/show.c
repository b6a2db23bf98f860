#include "cli/entries.h"
#include "cli/format.h"
#include "cli/table.h"
#include "common/json/json.h"

static bool is_blob(const json_t *entry)
{
    return strcmp(string_at(entry, "kind"), "blob") == 0;
}

static json_t *fetch(struct cli *cli, const char *key, const char *part, struct buffer *bytes)
{
    json_t *arguments = json_pack("{so ss}", "key", json_text(key), "part", part);
    return call_daemon(cli,
                       (struct call){.name = "show", .arguments = arguments, .answer_data = bytes});
}

static bool fetch_input(struct cli *cli, const json_t *entry, struct buffer *bytes)
{
    json_t *again = fetch(cli, string_at(entry, "key"), "input", bytes);
    const bool is_fetched = again != nullptr;
    json_decref(again);
    return is_fetched;
}

static bool is_text(struct span bytes)
{
    return !bytes.size || !memchr(bytes.data, 0, bytes.size);
}

static void replace(struct buffer *bytes, struct buffer replacement)
{
    buffer_free(bytes);
    *bytes = replacement;
}

static struct buffer indented(const json_t *value)
{
    struct buffer text = {};
    append_json(&text, value, JSON_INDENT(2));
    buffer_printf(&text, "\n");
    return text;
}

/* Turns a module or a reflection record into text, and leaves other forms alone. */
static bool make_readable(struct cli *cli, const char *form, struct buffer *bytes)
{
    json_t *answer = json_null();
    struct buffer text = {};
    if (strcmp(form, "spirv") == 0) {
        answer = call_daemon(
            cli,
            (struct call){.name = "disassemble", .data = buffer_span(bytes), .answer_data = &text});
        replace(bytes, text);
    } else if (strcmp(form, "reflection") == 0) {
        answer = reflection_to_json(buffer_span(bytes), &cli->error);
        text = indented(answer);
        replace(bytes, text);
    }
    const bool succeeded = answer != nullptr;
    json_decref(answer);
    return succeeded;
}

static void print_facts(const json_t *entry)
{
    struct table table = {.columns = "ll"};
    TABLE_ROW(&table, "Key", string_at(entry, "key"));
    if (is_blob(entry)) {
        table_add_pair(&table, "Blob", "%s in the namespace %s",
                       format_size(number_at(entry, "size")).text, string_at(entry, "namespace"));
    } else {
        table_add_pair(&table, "Conversion", "%s (%s) to %s, in %s", string_at(entry, "language"),
                       format_size(number_at(entry, "input_size")).text, string_at(entry, "target"),
                       format_duration(number_at(entry, "cost_us")).text);
        TABLE_ROW(&table, "Stage", string_at(entry, "stage"));
        TABLE_ROW(&table, "Input hash", string_at(entry, "input_hash"));
        table_add_pair(&table, "Converter", "%s%s", string_at(entry, "converter"),
                       is_true_at(entry, "current") ? "" : " (not the one now in use)");
    }
    table_add_value(&table, "Changed by", json_object_get(entry, "passes"));
    if (*string_at(entry, "note"))
        TABLE_ROW(&table, "Note", string_at(entry, "note"));
    TABLE_ROW(&table, "Stored", format_age(number_at(entry, "created_ms")).text);
    table_add_pair(&table, "Uses", "%s, the last %s", format_count(number_at(entry, "uses")).text,
                   format_age(number_at(entry, "used_ms")).text);
    table_add_value(&table, "Used by", json_object_get(entry, "applications"));
    TABLE_ROW(&table, "Pinned", is_true_at(entry, "pinned") ? "yes" : "no");
    table_print(&table);
}

static void print_config(const json_t *entry)
{
    struct buffer text = indented(json_object_get(entry, "config"));
    print_code(buffer_span(&text));
    buffer_free(&text);
}

static void print_section(const char *title, const char *part, struct span bytes)
{
    printf("\n--- %s ---\n", title);
    if (!is_text(bytes)) {
        printf("%s of binary data; --only %s writes it out.\n", format_size(bytes.size).text, part);
        return;
    }
    print_code(bytes);
    if (bytes.size && bytes.data[bytes.size - 1] != '\n')
        putchar('\n');
}

/* Binary data has no place in JSON. */
static void add_text(json_t *entry, const char *name, struct span bytes)
{
    if (is_text(bytes))
        json_object_set_new(entry, name, json_stringn((const char *)bytes.data, bytes.size));
}

static bool show_all(struct cli *cli, json_t *entry, struct buffer *output, struct buffer *input)
{
    if (!is_blob(entry) && (!make_readable(cli, string_at(entry, "target"), output) ||
                            !fetch_input(cli, entry, input) ||
                            !make_readable(cli, string_at(entry, "language"), input)))
        return false;
    if (cli->json) {
        add_text(entry, "code", buffer_span(output));
        add_text(entry, "input", buffer_span(input));
        print_json(entry, true);
        return true;
    }
    print_facts(entry);
    if (!is_blob(entry)) {
        puts("\n--- Configuration ---");
        print_config(entry);
    }
    print_section("Output", "output", buffer_span(output));
    if (!is_blob(entry))
        print_section("Input", "input", buffer_span(input));
    return true;
}

static bool show_part(struct cli *cli, const json_t *entry, const char *part, struct buffer *bytes)
{
    const bool is_output = strcmp(part, "output") == 0;
    if (is_blob(entry) && !is_output)
        return error_set(&cli->error, SHC_ERROR_INVALID, "a blob has no %s", part);
    if (strcmp(part, "config") == 0) {
        print_config(entry);
        return true;
    }
    if ((!is_output && !fetch_input(cli, entry, bytes)) ||
        (!flag_value(cli, "raw") &&
         !make_readable(cli, string_at(entry, is_output ? "target" : "language"), bytes)))
        return false;
    if (output_is_terminal() && !is_text(buffer_span(bytes)))
        return usage_error(cli, "the %s is binary: redirect standard output", part);
    print_code(buffer_span(bytes));
    return true;
}

static bool run(struct cli *cli)
{
    const char *part = flag_value(cli, "only");
    if (!part && flag_value(cli, "raw"))
        return usage_error(cli, "--raw needs --only input or --only output");
    if (part && cli->json && strcmp(part, "config") != 0)
        return usage_error(cli, "give either --json or --only %s", part);
    struct buffer output = {};
    struct buffer input = {};
    json_t *entry = fetch(cli, cli->operands[0], "result", &output);
    const bool succeeded =
        entry && (part ? show_part(cli, entry, part, strcmp(part, "output") == 0 ? &output : &input)
                       : show_all(cli, entry, &output, &input));
    json_decref(entry);
    buffer_free(&output);
    buffer_free(&input);
    return succeeded;
}

/* clang-format off */
static const struct flag flags[] = {
    {.name = "only", .value = "PART", .help = "print this part and nothing else", .choices = "config, output, input"},
    {.name = "raw", .help = "with --only, give SPIR-V as it is stored instead of disassembled"},
    {}
};
/* clang-format on */

const struct command show_command = {
    .name = "show",
    .operands = "KEY",
    .summary = "Show an entry's configuration, output and input",
    .details =
        "The configuration holds only what is in the key, in the form that 'convert --config' "
        "reads. " KEY_HELP,
    .flags = {flags},
    .min_operands = 1,
    .max_operands = 1,
    .run = run};
