#include "cli/format.h"
#include "cli/output.h"
#include "cli/pack.h"
#include "cli/spool.h"
#include "cli/text.h"
#include "common/protocol.h"

#include <inttypes.h>
#include <unistd.h>

static json_t *export_to(struct cli *cli, json_t *filter, int file)
{
    return call_daemon(cli, (struct call){.name = "export",
                                          .arguments = json_incref(filter),
                                          .progress = "Exporting",
                                          .file = &file});
}

static bool export_to_stream(struct cli *cli, json_t *filter, int stream, json_t **answer)
{
    if (isatty(stream))
        return usage_error(cli, "a pack is binary: give a file, or redirect standard output");
    const int spool = spool_open(&cli->error);
    if (spool < 0)
        return false;
    const bool is_whole = (*answer = export_to(cli, filter, spool)) &&
                          lseek(spool, 0, SEEK_SET) == 0 &&
                          spool_copy(spool, stream, "the pack", &cli->error);
    close(spool);
    return is_whole;
}

/* `export x.spv` may be meant to export that shader, and a game may keep its assets in
 * game.pack. */
static bool is_foreign_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return false;
    char start[sizeof PACK_MAGIC];
    FILE *file = fopen(path, "rb");
    const bool is_pack = file && fgets(start, sizeof start, file) && strcmp(start, PACK_MAGIC) == 0;
    if (file)
        fclose(file);
    return !is_pack;
}

static bool export_to_path(struct cli *cli, json_t *filter, const char *path, json_t **answer)
{
    if (is_foreign_file(path))
        return error_set(&cli->error, SHC_ERROR_INVALID,
                         "%s exists and is not a pack; name the pack to write", path);
    struct output output;
    if (!output_open(&output, path, &cli->error))
        return false;
    bool is_whole;
    if (output.resolved)
        is_whole = (*answer = export_to(cli, filter, output.descriptor)) &&
                   (fsync(output.descriptor) == 0 ||
                    error_set_errno(&cli->error, SHC_ERROR_STORAGE, "cannot write %s", path));
    else
        is_whole = export_to_stream(cli, filter, output.descriptor, answer);
    return output_finish(&output, is_whole, &cli->error);
}

static void print(const struct cli *cli, const json_t *answer)
{
    if (cli->json)
        print_json(answer, true);
    else
        printf("Exported %s in %s.\n", format_entries(number_at(answer, "entries")).text,
               format_size(number_at(answer, "bytes")).text);
}

static bool run(struct cli *cli)
{
    const char *path = cli->operands[0];
    const bool is_standard = names_standard_output(path);
    json_t *filter = json_object();
    json_t *answer = nullptr;
    const bool is_written = filter_add(cli, filter) &&
                            (is_standard ? export_to_stream(cli, filter, STDOUT_FILENO, &answer)
                                         : export_to_path(cli, filter, path, &answer));
    if (is_written && !is_standard)
        print(cli, answer);
    const uint64_t unreadable = number_at(answer, "unreadable");
    json_decref(filter);
    json_decref(answer);
    return is_written && (!unreadable || error_set(&cli->error, SHC_ERROR_STORAGE,
                                                   "damaged entries were left out (%" PRIu64
                                                   "); 'shadercache verify --repair' removes them",
                                                   unreadable));
}

const struct command export_command = {
    .name = "export",
    .operands = "PACK",
    .summary = "Write the cache, or the entries that match, to a pack",
    .details = "A pack holds results with their inputs and requests, and blobs. The file appears "
               "only once it is whole. The file - is standard output.\n\n"
               "Example: shadercache export game.pack --application game --target msl",
    .flags = {filter_flags},
    .min_operands = 1,
    .max_operands = 1,
    .run = run};
