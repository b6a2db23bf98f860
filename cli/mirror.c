#include "cli/mirror.h"

#include "cli/files.h"
#include "cli/source.h"

#include <stdlib.h>
#include <unistd.h>

/* Of equal outputs, the earlier input's comes first. */
static int compare_outputs(const void *left, const void *right)
{
    const struct input_file *a = *(struct input_file *const *)left;
    const struct input_file *b = *(struct input_file *const *)right;
    const int order = strcmp(a->output, b->output);
    return order ? order : (a > b) - (a < b);
}

static int compare_existing_outputs(const void *left, const void *right)
{
    const struct input_file *a = *(struct input_file *const *)left;
    const struct input_file *b = *(struct input_file *const *)right;
    const struct file_identity pair[] = {identity_of(&a->output_status),
                                         identity_of(&b->output_status)};
    const int order = compare_identities(&pair[0], &pair[1]);
    return order ? order : (a > b) - (a < b);
}

static void refuse_clash(struct input_file *file, const struct input_file *earlier)
{
    struct buffer problem = {};
    buffer_printf(&problem, "its output, %s, is already that of %s", file->output, earlier->path);
    file->problem = checked(problem.data);
}

static void refuse_equal_names(struct input_file **files, size_t count)
{
    qsort(files, count, sizeof *files, compare_outputs);
    for (size_t first = 0, i = 1; i < count; i++) {
        if (strcmp(files[i]->output, files[first]->output) == 0)
            refuse_clash(files[i], files[first]);
        else
            first = i;
    }
}

/* Symbolic links and letter case can give a file two names. Hard links do no harm, as replacing one
 * leaves the others alone. */
static void refuse_equal_files(struct input_file **files, size_t count)
{
    size_t existing = 0;
    for (size_t i = 0; i < count; i++) {
        const struct stat *status = &files[i]->output_status;
        if (!files[i]->problem && S_ISREG(status->st_mode) && status->st_nlink == 1)
            files[existing++] = files[i];
    }
    qsort(files, existing, sizeof *files, compare_existing_outputs);
    for (size_t first = 0, i = 1; i < existing; i++) {
        if (is_same_file(&files[i]->output_status, &files[first]->output_status))
            refuse_clash(files[i], files[first]);
        else
            first = i;
    }
}

struct mirror {
    const char *folder;
    bool exists;
    shc_target target;
};

static void name_output(const struct mirror *mirror, struct input_file *file, bool keeps_extension)
{
    static const char *const extensions[] = {[SHC_TARGET_MSL] = "metal",
                                             [SHC_TARGET_GLSL] = "glsl",
                                             [SHC_TARGET_ESSL] = "essl",
                                             [SHC_TARGET_HLSL] = "hlsl",
                                             [SHC_TARGET_SPIRV] = "spv"};
    const char *folder = mirror->folder;
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    const char *name = strcmp(file->path, "-") == 0 ? "stdin" : file->relative;
    const size_t size = keeps_extension ? strlen(name) : source_stem_size(name);
    free(file->output);
    if (asprintf(&file->output, "%s%s%.*s.%s", folder, slash, (int)size, name,
                 extensions[mirror->target]) < 0)
        checked(nullptr);
    if (!mirror->exists || stat(file->output, &file->output_status) != 0)
        file->output_status = (struct stat){};
}

/* A source often lies beside its module: x.frag and x.frag.spv then keep their whole names. */
static void tell_apart(const struct mirror *mirror, struct input_file **files, size_t count)
{
    qsort(files, count, sizeof *files, compare_outputs);
    for (size_t first = 0, end; first < count; first = end) {
        bool names_differ = false;
        for (end = first + 1; end < count && strcmp(files[end]->output, files[first]->output) == 0;
             end++)
            names_differ |= strcmp(files[end]->relative, files[first]->relative) != 0;
        for (size_t i = first; names_differ && i < end; i++)
            name_output(mirror, files[i], true);
    }
}

void mirror_inputs(const char *folder, shc_target target, struct inputs *inputs)
{
    const struct mirror mirror = {folder, access(folder, F_OK) == 0, target};
    struct input_file **named = checked(calloc(inputs->count + 1, sizeof *named));
    size_t count = 0;
    for (struct input_file *file = inputs->files; file < inputs->files + inputs->count; file++) {
        if (file->problem)
            continue;
        name_output(&mirror, file, false);
        /* One that would replace itself is refused later, and must not change another's name. */
        if (!is_same_file(&file->status, &file->output_status))
            named[count++] = file;
    }
    tell_apart(&mirror, named, count);
    refuse_equal_names(named, count);
    refuse_equal_files(named, count);
    free(named);
}
