/* Turns a parsed command line into a request, choosing the entry point as spirv-cross does. */
#include "cli/spirv-cross/command.h"
#include "common/request/summary.h"

struct entry_point {
    shc_stage stage;
    const char *name;
    const char *new_name;
};

static struct reader entry_points_of(struct span summary)
{
    struct reader reader = reader_of(summary);
    struct summary head;
    reader_copy(&reader, &head, sizeof head);
    pairs_take(&reader, (size_t)head.resource_count + head.spec_count);
    return reader;
}

/* Returns how many renames apply to it. */
static size_t next_entry_point(const struct command_line *command, struct reader *reader,
                               struct entry_point *entry)
{
    entry->stage = reader_u32(reader);
    entry->name = entry->new_name = (const char *)reader_sized(reader).data;
    const struct buffer *part = &command->parts[PART_RENAMES];
    const struct rename *renames = (const struct rename *)part->data;
    size_t applied = 0;
    for (size_t i = 0; i < part->size / sizeof *renames; i++) {
        if (renames[i].stage == entry->stage && strcmp(renames[i].from, entry->new_name) == 0) {
            entry->new_name = renames[i].to;
            applied++;
        }
    }
    return applied;
}

static bool choose_entry_point(const struct command_line *command, struct entry_point *chosen,
                               struct error *error)
{
    const struct settings *settings = &command->settings;
    const char *name = settings->entry && *settings->entry ? settings->entry : nullptr;
    size_t matches = 0;
    size_t renamed = 0;
    struct reader reader = entry_points_of(buffer_span(&command->summary));
    while (reader.rest.size && !reader.failed) {
        struct entry_point entry;
        renamed += next_entry_point(command, &reader, &entry);
        if ((!settings->stage || settings->stage == entry.stage) &&
            (!name || strcmp(name, entry.new_name) == 0) && !matches++)
            *chosen = entry;
    }
    if (renamed != command->parts[PART_RENAMES].size / sizeof(struct rename))
        return error_set(error, SHC_ERROR_INVALID, "there is no such entry point to rename");
    if (!matches)
        return error_set(error, SHC_ERROR_INVALID, "the module has no such entry point");
    /* With neither flag the first counts; among several of one stage the choice is arbitrary. */
    if (matches > 1 && (name || settings->stage))
        return error_set(error, SHC_ERROR_INVALID, "give both --entry and --stage");
    return *chosen->new_name || error_set(error, SHC_ERROR_INVALID, "the entry point has no name");
}

static void add_option(struct command_line *command, shc_option_id id, uint32_t value)
{
    const shc_option option = {id, value};
    buffer_append(&command->parts[TAG_OPTIONS], &option, sizeof option);
}

static bool attach_lists(const struct command_line *command, shc_request *request,
                         struct error *error)
{
    bool failed = false;
#define LIST(tag, member, count, entry, ...)                         \
    request->member = (const entry *)command->parts[TAG_##tag].data; \
    request->count = command->parts[TAG_##tag].size / sizeof(entry); \
    failed |= command->parts[TAG_##tag].failed;
    REQUEST_LISTS(LIST)
#undef LIST
    return !failed || error_out_of_memory(error);
}

bool command_request(struct command_line *command, struct span module, shc_request *request,
                     struct error *error)
{
    struct entry_point entry = {SHC_STAGE_ANY, "", ""};
    if (!summary_scan(SHC_LANGUAGE_SPIRV, module, &command->summary, error) ||
        !choose_entry_point(command, &entry, error))
        return false;
    if (entry.new_name != entry.name) {
        const shc_edit rename = {.kind = SHC_EDIT_RENAME_ENTRY_POINT, .text = entry.new_name};
        buffer_append(&command->parts[TAG_EDITS], &rename, sizeof rename);
    }
    *request = (shc_request){
        .code = module.data,
        .size = module.size,
        .target = command->settings.msl    ? SHC_TARGET_MSL
                  : command->settings.hlsl ? SHC_TARGET_HLSL
                                           : SHC_TARGET_GLSL,
        .entry_point = entry.name,
        .stage = entry.stage,
        .no_passes = SHC_PASS_ALL,
    };
    if (!attach_lists(command, request, error))
        return false;
    /* The program ignores this flag on macOS, though its library does not. */
    if (request_option(request, SHC_OPTION_PLATFORM) != PLATFORM_IOS)
        add_option(command, SHC_OPTION_EMULATE_CUBE_ARRAY, 0);
    add_option(command, SHC_OPTION_KEEP_SOURCE_VERSION, 1);
    return attach_lists(command, request, error);
}
