#include "cli/inputs.h"

#include "cli/files.h"
#include "cli/source.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>

struct gathering {
    const struct cli *cli;
    struct buffer files;
    struct stat skipped;
};

static void add(struct gathering *gathering, const char *path, size_t relative_at,
                const struct stat *status, const char *problem)
{
    struct input_file *file = checked(buffer_extend(&gathering->files, sizeof *file));
    *file = (struct input_file){.path = checked(strdup(path)),
                                .problem = problem ? checked(strdup(problem)) : nullptr};
    file->relative = file->path + relative_at;
    if (status)
        file->status = *status;
}

static void add_unreadable(struct gathering *gathering, const char *path, int cause)
{
    struct error error;
    errno = cause;
    error_set_errno(&error, SHC_ERROR_STORAGE, "cannot read");
    add(gathering, path, 0, nullptr, error.message);
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void visit(struct gathering *gathering, FTS *walk, FTSENT *entry, size_t relative_at)
{
    const struct stat *status = entry->fts_statp;
    const bool is_inside = entry->fts_level > FTS_ROOTLEVEL;
    const bool is_skipped = entry->fts_info == FTS_D && is_same_file(status, &gathering->skipped);
    if (is_inside && (entry->fts_name[0] == '.' || is_skipped))
        fts_set(walk, entry, FTS_SKIP);
    else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
        add_unreadable(gathering, entry->fts_path, entry->fts_errno);
    else if (!source_is_shader(gathering->cli, entry->fts_name))
        return;
    else if (entry->fts_info == FTS_F)
        add(gathering, entry->fts_path, relative_at, status, nullptr);
    else if (entry->fts_info == FTS_NS || entry->fts_info == FTS_SLNONE)
        add_unreadable(gathering, entry->fts_path, entry->fts_errno ? entry->fts_errno : ENOENT);
}

static void add_folder(struct gathering *gathering, const char *operand)
{
    char *root = checked(strdup(operand));
    size_t size = strlen(root);
    while (size > 1 && root[size - 1] == '/')
        root[--size] = '\0';
    /* Among several operands a folder keeps its name, so that equal names within do not meet. */
    const char *name = root + name_offset(root);
    const bool keeps_name = gathering->cli->operand_count > 1 && name[strspn(name, ".")];
    const size_t relative_at = keeps_name ? name_offset(root) : size + (root[size - 1] != '/');

    const size_t before = gathering->files.size;
    FTS *walk = checked(fts_open((char *[]){root, nullptr}, FTS_LOGICAL, compare_names));
    for (FTSENT *entry; (entry = fts_read(walk));)
        visit(gathering, walk, entry, relative_at);
    if (errno)
        add_unreadable(gathering, operand, errno);
    fts_close(walk);
    if (gathering->files.size == before)
        add(gathering, operand, 0, nullptr, "the folder holds no shaders");
    free(root);
}

struct inputs inputs_gather(const struct cli *cli, const char *skipped)
{
    struct gathering gathering = {.cli = cli};
    struct inputs inputs = {};
    for (size_t i = 0; i < cli->operand_count; i++) {
        const char *path = cli->operands[i];
        struct stat status;
        if (!file_status(path, &status)) {
            add_unreadable(&gathering, path, errno);
        } else if (S_ISDIR(status.st_mode) && strcmp(path, "-") != 0) {
            if (skipped)
                stat(skipped, &gathering.skipped);
            inputs.has_folder = true;
            add_folder(&gathering, path);
        } else {
            add(&gathering, path, name_offset(path), &status, nullptr);
        }
    }
    inputs.files = (struct input_file *)gathering.files.data;
    inputs.count = gathering.files.size / sizeof *inputs.files;
    return inputs;
}

void input_file_free(struct input_file *file)
{
    free(file->path);
    free(file->problem);
    free(file->output);
}

void inputs_free(struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        input_file_free(&inputs->files[i]);
    free(inputs->files);
}
