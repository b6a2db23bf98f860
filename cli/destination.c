#include "cli/destination.h"

#include "cli/output.h"
#include "cli/source.h"

#include <stdlib.h>

struct identity {
    uint64_t device;
    uint64_t inode;
};

static struct identity identity_of(const struct stat *status)
{
    return (struct identity){(uint64_t)status->st_dev, (uint64_t)status->st_ino};
}

static int compare_identities(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct identity));
}

static void protect(struct destination *destination, const struct stat *status)
{
    struct identity *added = checked(buffer_extend(&destination->protected, sizeof *added));
    *added = identity_of(status);
}

/* Of equal outputs, the earlier input's comes first. */
static int compare_outputs(const void *left, const void *right)
{
    const struct input_file *a = *(struct input_file *const *)left;
    const struct input_file *b = *(struct input_file *const *)right;
    const int order = strcmp(a->output, b->output);
    return order ? order : (a > b) - (a < b);
}

static void refuse_clashes(struct input_file **files, size_t count)
{
    qsort(files, count, sizeof *files, compare_outputs);
    for (size_t first = 0, i = 1; i < count; i++) {
        if (strcmp(files[i]->output, files[first]->output) != 0) {
            first = i;
            continue;
        }
        struct buffer problem = {0};
        buffer_printf(&problem, "its output, %s, is already that of %s", files[i]->output,
                      files[first]->path);
        files[i]->problem = checked(problem.data);
    }
}

static void name_output(struct input_file *file, const char *folder, shc_target target,
                        bool keeps_extension)
{
    static const char *const extensions[] = {[SHC_TARGET_MSL] = "metal",
                                             [SHC_TARGET_GLSL] = "glsl",
                                             [SHC_TARGET_ESSL] = "essl",
                                             [SHC_TARGET_HLSL] = "hlsl",
                                             [SHC_TARGET_SPIRV] = "spv"};
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    const char *name = strcmp(file->path, "-") == 0 ? "stdin" : file->relative;
    const size_t size = keeps_extension ? strlen(name) : source_stem_size(name);
    free(file->output);
    if (asprintf(&file->output, "%s%s%.*s.%s", folder, slash, (int)size, name, extensions[target]) <
        0)
        checked(NULL);
}

/* A source often lies beside its module: x.frag and x.frag.spv then keep their whole names. */
static void tell_apart(struct input_file **files, size_t count, const char *folder,
                       shc_target target)
{
    qsort(files, count, sizeof *files, compare_outputs);
    for (size_t first = 0, end; first < count; first = end) {
        bool names_differ = false;
        for (end = first + 1; end < count && strcmp(files[end]->output, files[first]->output) == 0;
             end++)
            names_differ |= strcmp(files[end]->relative, files[first]->relative) != 0;
        for (size_t i = first; names_differ && i < end; i++)
            name_output(files[i], folder, target, true);
    }
}

static void mirror(const char *folder, shc_target target, struct inputs *inputs)
{
    struct input_file **named = checked(calloc(inputs->count + 1, sizeof *named));
    size_t count = 0;
    for (struct input_file *file = inputs->files; file < inputs->files + inputs->count; file++) {
        if (file->problem)
            continue;
        name_output(file, folder, target, false);
        named[count++] = file;
    }
    tell_apart(named, count, folder, target);
    refuse_clashes(named, count);
    free(named);
}

bool destination_plan(struct cli *cli, const char *path, shc_target target, struct inputs *inputs,
                      struct destination *destination)
{
    struct stat status;
    const char *config = flag_value(cli, "config");
    if (config && stat(config, &status) == 0)
        protect(destination, &status);
    for (size_t i = 0; i < inputs->count; i++)
        protect(destination, &inputs->files[i].status);
    qsort(destination->protected.data, destination->protected.size / sizeof(struct identity),
          sizeof(struct identity), compare_identities);

    const bool exists = stat(path, &status) == 0;
    const bool needs_folder = inputs->count > 1 || inputs->has_folder;
    if (exists && S_ISREG(status.st_mode) && needs_folder)
        return usage_error(cli, "-o: %s is a file, and these inputs need a folder", path);
    if (exists ? S_ISDIR(status.st_mode) : needs_folder || path[strlen(path) - 1] == '/')
        mirror(path, target, inputs);
    else
        for (size_t i = 0; i < inputs->count; i++)
            inputs->files[i].output = checked(strdup(path));
    return true;
}

bool destination_write(struct destination *destination, const char *path, struct span bytes,
                       struct error *error)
{
    const enum creation creation = file_create(path, bytes, error);
    if (creation != CREATION_EXISTS)
        return creation == CREATION_DONE;
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists && S_ISREG(status.st_mode)) {
        const struct identity identity = identity_of(&status);
        if (bsearch(&identity, destination->protected.data,
                    destination->protected.size / sizeof identity, sizeof identity,
                    compare_identities))
            return error_set(error, SHC_ERROR_INVALID,
                             "its output, %s, is an input; choose another with -o", path);
    }
    return file_replace(path, exists ? &status : NULL, bytes, error);
}

void destination_free(struct destination *destination)
{
    buffer_free(&destination->protected);
}
