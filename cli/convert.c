#include "cli/batch.h"
#include "cli/destination.h"
#include "cli/format.h"
#include "cli/output.h"
#include "cli/request.h"
#include "cli/source.h"
#include "cli/text.h"
#include "common/clock.h"

#include <unistd.h>

struct conversion {
    struct batch batch;
    struct destination destination;
};

static bool print_line(const struct input_file *file, const shc_request *request,
                       const shc_result *result, struct error *error)
{
    json_t *line = json_pack("{so so*}", "file", json_text(file->path), "output",
                             file->output ? json_text(file->output) : nullptr);
    const bool is_whole = result_to_json(request, result, line);
    if (is_whole)
        print_json(line, false);
    json_decref(line);
    return is_whole || error_set(error, SHC_ERROR_INVALID, "the result cannot be given as JSON");
}

static bool write_file(struct batch *batch, const struct input_file *file,
                       const struct source *source, const shc_result *result, struct error *error)
{
    const struct conversion *conversion = CONTAINER_OF(batch, struct conversion, batch);
    return destination_write(&conversion->destination, file, source,
                             span_of(result->code, result->size), error);
}

static bool print(struct batch *batch, const struct input_file *file, const struct source *source,
                  const shc_result *result, struct error *error)
{
    if (batch->cli->json)
        return print_line(file, &source->request, result, error);
    if (result->message)
        print_error(file->path, result->message);
    if (file->output)
        return true;
    if (batch->inputs->count > 1 && output_is_terminal())
        print_file_heading(file->path);
    print_code(span_of(result->code, result->size));
    return true;
}

static void print_summary(const struct batch *batch, uint64_t took_ns)
{
    const size_t *served = batch->served;
    const size_t hits =
        served[SHC_SERVED_MEMORY] + served[SHC_SERVED_DISK] + served[SHC_SERVED_REMOTE];
    fprintf(stderr, "%s from the cache, %s converted, %s failed in %s\n", format_count(hits).text,
            format_count(served[SHC_SERVED_CONVERTED]).text,
            format_count(served[SHC_SERVED_NONE]).text, format_duration(took_ns / 1000).text);
}

/* A config file may well serve several targets, but a flag was meant for this one. */
static void note_idle_options(const struct cli *cli, shc_target target)
{
    const char *given;
    for (size_t cursor = 0; (given = flag_next(cli, "set", &cursor));) {
        for (size_t id = 1; id < OPTION_LIMIT; id++) {
            const size_t size = strlen(option_names[id]);
            const uint32_t scope = option_rules[id].scope;
            if (strncmp(given, option_names[id], size) == 0 && given[size] == '=' &&
                scope <= FOR_SPIRV_INPUT && !(scope & FOR_TARGET(target)))
                fprintf(stderr, "shadercache: note: %s has no effect on %s\n", option_names[id],
                        name_of(NAMES_TARGET, target));
        }
    }
}

static bool convert_all(struct cli *cli, const shc_request *request)
{
    const char *output = flag_value(cli, "output");
    if (output && names_standard_output(output))
        output = nullptr;
    if (request->target == SHC_TARGET_REFLECTION)
        return usage_error(cli, "for reflection, use 'shadercache reflect'");
    const bool prints_binary = request->target == SHC_TARGET_SPIRV && !output && !cli->json;
    if (prints_binary && output_is_terminal())
        return usage_error(cli, "SPIR-V is binary: give -o, or redirect standard output");
    note_idle_options(cli, request->target);
    const uint64_t started_ns = clock_ns(CLOCK_MONOTONIC);
    struct inputs inputs = inputs_gather(cli, output);
    struct conversion conversion = {.batch = {.cli = cli,
                                              .inputs = &inputs,
                                              .request = request,
                                              .write = output ? write_file : nullptr,
                                              .print = print}};
    bool succeeded =
        output ? destination_plan(cli, output, request->target, &inputs, &conversion.destination)
               : !prints_binary || inputs.count == 1 ||
                     usage_error(cli, "several modules cannot share standard output: give -o DIR");
    if (succeeded) {
        conversion.batch.writes_at_once = conversion.destination.is_folder;
        succeeded = batch_run(&conversion.batch);
        if (inputs.count > 1 && isatty(STDERR_FILENO))
            print_summary(&conversion.batch, clock_ns(CLOCK_MONOTONIC) - started_ns);
    }
    destination_free(&conversion.destination);
    inputs_free(&inputs);
    return succeeded;
}

static bool run(struct cli *cli)
{
    struct parsed_request parsed;
    const bool succeeded =
        request_from_flags(cli, &parsed) && convert_all(cli, &parsed.decoded.request);
    parsed_request_free(&parsed);
    return succeeded;
}

static const struct flag flags[] = {{.name = "output",
                                     .value = "FILE|DIR",
                                     .help = "write here instead of to standard output",
                                     .letter = 'o'},
                                    {}};

const struct command convert_command = {
    .name = "convert",
    .operands = "FILE|DIR...",
    .summary = "Convert shaders, from the cache if it has them",
    .details = "A folder stands for the shaders in it, at any depth, and is mirrored under -o DIR. "
               "The file - is standard input. One bad file does not stop the others.\n\n"
               "Example: shadercache convert shaders --to msl --set msl_version=2.3 -o metal",
    .flags = {request_flags, source_flags, flags},
    .min_operands = 1,
    .converts = true,
    .run = run};
