#include "cli/destination.h"

#include "cli/files.h"
#include "cli/mirror.h"
#include "cli/output.h"
#include "common/clock.h"
#include "common/json/json.h"

#include <stdlib.h>

#define TWIN_PATIENCE_MS 2000

static void protect(struct destination *destination, const struct stat *status)
{
    struct file_identity *added = checked(buffer_extend(&destination->protected, sizeof *added));
    *added = identity_of(status);
}

static void protect_inputs(const struct cli *cli, const struct inputs *inputs,
                           struct destination *destination)
{
    struct stat status;
    const char *config = flag_value(cli, "config");
    if (config && file_status(config, &status))
        protect(destination, &status);
    for (size_t i = 0; i < inputs->count; i++)
        protect(destination, &inputs->files[i].status);
    qsort(destination->protected.data, destination->protected.size / sizeof(struct file_identity),
          sizeof(struct file_identity), compare_identities);
}

static bool is_input(const struct destination *destination, const struct source *source,
                     const struct stat *status)
{
    const struct file_identity identity = identity_of(status);
    for (size_t at = 0; at < source->included_files.size; at += sizeof identity)
        if (compare_identities(source->included_files.data + at, &identity) == 0)
            return true;
    return bsearch(&identity, destination->protected.data,
                   destination->protected.size / sizeof identity, sizeof identity,
                   compare_identities) != nullptr;
}

/* Whether results would go into a folder that is being converted: `d -o d`, or `a b -o .`. */
static bool is_in_place(const struct cli *cli, const struct stat *folder)
{
    bool is_found = false;
    for (size_t i = 0; !is_found && i < cli->operand_count; i++) {
        struct stat operand;
        struct stat other;
        struct buffer parent = {};
        buffer_printf(&parent, "%s/..", cli->operands[i]);
        is_found = stat(cli->operands[i], &operand) == 0 && S_ISDIR(operand.st_mode) &&
                   (is_same_file(&operand, folder) ||
                    (cli->operand_count > 1 && stat(checked(parent.data), &other) == 0 &&
                     is_same_file(&other, folder)));
        buffer_free(&parent);
    }
    return is_found;
}

/* With --from, results in another language than the target's are what the user is asking for. */
static void drop_earlier_results(const struct cli *cli, shc_target target,
                                 const struct receipts *receipts, struct inputs *inputs)
{
    const char *from = flag_value(cli, "from");
    if (from && strcmp(from, name_of(NAMES_TARGET, target)) != 0)
        return;
    size_t kept = 0;
    for (struct input_file *file = inputs->files; file < inputs->files + inputs->count; file++) {
        if (receipts_cover(receipts, file->path, &file->status))
            input_file_free(file);
        else
            inputs->files[kept++] = *file;
    }
    inputs->count = kept;
}

static bool plan_folder(struct cli *cli, const char *path, const struct stat *existing,
                        shc_target target, struct inputs *inputs, struct destination *destination)
{
    destination->is_folder = true;
    if (existing && inputs->has_folder && is_in_place(cli, existing)) {
        if (!receipts_load(&destination->receipts, path, &cli->error))
            return false;
        destination->keeps_receipts = target != SHC_TARGET_MSL && target != SHC_TARGET_ESSL;
        drop_earlier_results(cli, target, &destination->receipts, inputs);
        if (!inputs->count)
            return error_set(&cli->error, SHC_ERROR_INVALID, "%s holds only earlier results", path);
    }
    destination->has_several_files = inputs->count > 1;
    mirror_inputs(path, target, inputs);
    return true;
}

bool destination_plan(struct cli *cli, const char *path, shc_target target, struct inputs *inputs,
                      struct destination *destination)
{
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    const bool needs_folder = inputs->count > 1 || inputs->has_folder;
    if (exists && !S_ISDIR(status.st_mode) && needs_folder && strcmp(path, "/dev/null") != 0)
        return usage_error(cli, "-o: %s is a file, and these inputs need a folder", path);
    if (exists ? S_ISDIR(status.st_mode) : needs_folder || path[strlen(path) - 1] == '/') {
        if (!plan_folder(cli, path, exists ? &status : nullptr, target, inputs, destination))
            return false;
    } else {
        for (size_t i = 0; i < inputs->count; i++) {
            inputs->files[i].output = checked(strdup(path));
            if (exists)
                inputs->files[i].output_status = status;
        }
    }
    protect_inputs(cli, inputs, destination);
    return true;
}

static bool refuse(const char *path, const char *reason, struct error *error)
{
    return error_set(error, SHC_ERROR_INVALID, "its output, %s, %s", path, reason);
}

/* A second run of the same command may be writing the file, which then grows by whole pages. */
static bool is_or_becomes_equal(const char *path, struct span bytes)
{
    struct stat status;
    for (int waited_ms = 0; waited_ms < TWIN_PATIENCE_MS && stat(path, &status) == 0; waited_ms++) {
        if ((uint64_t)status.st_size >= bytes.size || status.st_size % (off_t)(4 * KIB))
            return file_touch_if_equal(path, &status, bytes);
        sleep_us(1000);
    }
    return false;
}

static bool create(const struct destination *destination, const char *path, struct span bytes,
                   struct error *error)
{
    const enum creation creation = file_create(path, bytes, error);
    if (creation != CREATION_EXISTS)
        return creation == CREATION_DONE;
    struct stat status;
    if (stat(path, &status) != 0)
        return refuse(path, "is a link that leads nowhere", error);
    if (!destination->has_several_files)
        return file_replace(path, &status, bytes, error);
    return is_or_becomes_equal(path, bytes) ||
           refuse(path, "has just been written for another input, or by another program", error);
}

bool destination_write(const struct destination *destination, const struct input_file *file,
                       const struct source *source, struct span bytes, struct error *error)
{
    const char *path = file->output;
    const struct stat *existing = file->output_status.st_mode ? &file->output_status : nullptr;
    const bool is_file = existing && S_ISREG(existing->st_mode);
    if (is_file && is_input(destination, source, existing))
        return refuse(path, "is an input; choose another with -o", error);
    const bool is_current = is_file && file_touch_if_equal(path, existing, bytes);
    if (destination->keeps_receipts) {
        if (is_file && !is_current && !receipts_cover(&destination->receipts, path, existing))
            return refuse(path, "may be a source; remove it, or choose another with -o", error);
        if (!receipts_add(&destination->receipts, path, bytes, error))
            return false;
    }
    return is_current || (existing ? file_replace(path, existing, bytes, error)
                                   : create(destination, path, bytes, error));
}

void destination_free(struct destination *destination)
{
    buffer_free(&destination->protected);
    receipts_free(&destination->receipts);
}
