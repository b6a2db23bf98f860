#include "cli/includes.h"

#include "cli/files.h"
#include "common/bounds.h"
#include "common/directive.h"

#include <stdlib.h>

#define MAX_FILES 4096U

/* A link to a file from another folder counts as another file: its own includes may differ. */
struct identity {
    struct file_identity file;
    struct file_identity folder;
};

/* Places in `bytes` are offsets while it grows. */
struct file {
    struct identity identity;
    char *folder;
    size_t text_at;
    size_t size;
};

struct answer {
    size_t name_at;
    uint32_t file;
    uint32_t includer;
};

struct search {
    const struct cli *cli;
    struct buffer *bytes;
    struct buffer files; /* the source itself is file 0 */
    struct buffer answers;
    struct error *error;
};

static struct file *file_at(const struct search *search, uint32_t index)
{
    return (struct file *)search->files.data + index;
}

static uint32_t file_count(const struct search *search)
{
    return (uint32_t)(search->files.size / sizeof(struct file));
}

static char *folder_of(const char *path)
{
    return checked(name_offset(path) ? strndup(path, name_offset(path)) : strdup("./"));
}

static bool try_folder(const char *folder, const char *name, struct buffer *path,
                       struct stat *status)
{
    path->size = 0;
    const bool needs_slash = *folder && folder[strlen(folder) - 1] != '/';
    buffer_printf(path, "%s%s%s", folder, needs_slash ? "/" : "", name);
    return stat(checked(path->data), status) == 0 && S_ISREG(status->st_mode);
}

static bool locate(const struct search *search, uint32_t includer, const char *name,
                   struct buffer *path, struct stat *status)
{
    if (*name == '/')
        return try_folder("", name, path, status);
    if (try_folder(file_at(search, includer)->folder, name, path, status))
        return true;
    const char *folder;
    for (size_t cursor = 0; (folder = flag_next(search->cli, "include-dir", &cursor));)
        if (try_folder(*folder ? folder : ".", name, path, status))
            return true;
    return includer && try_folder(file_at(search, 0)->folder, name, path, status);
}

/* Returns the file's index, or 0 on failure. */
static uint32_t read_once(struct search *search, const char *path, const struct stat *status)
{
    struct file file = {.folder = folder_of(path), .text_at = search->bytes->size};
    struct stat folder = {};
    stat(file.folder, &folder);
    file.identity = (struct identity){identity_of(status), identity_of(&folder)};
    uint32_t index = 1;
    while (index < file_count(search) &&
           memcmp(&file_at(search, index)->identity, &file.identity, sizeof file.identity) != 0)
        index++;
    if (index < file_count(search)) {
        free(file.folder);
        return index;
    }
    struct buffer text = {};
    const bool is_read =
        file_read(path, status, &text, search->error) || error_prefix(search->error, "%s", path);
    file.size = text.size;
    buffer_append(search->bytes, text.data, text.size);
    buffer_free(&text);
    *(struct file *)checked(buffer_extend(&search->files, sizeof file)) = file;
    return is_read ? index : 0;
}

static bool within_limits(const struct search *search)
{
    if (search->bytes->failed || search->answers.failed)
        return error_out_of_memory(search->error);
    return (file_count(search) <= MAX_FILES + 1 &&
            search->answers.size <= LIMIT_LIST_ENTRIES * sizeof(struct answer) &&
            search->bytes->size - file_at(search, 0)->size <= LIMIT_REQUEST_BYTES) ||
           error_set(search->error, SHC_ERROR_LIMIT,
                     "the includes pass the limit of %u files, %u directives or %u MiB", MAX_FILES,
                     LIMIT_LIST_ENTRIES, LIMIT_REQUEST_BYTES / MIB);
}

static bool answer_directive(struct search *search, uint32_t includer, struct span spelled)
{
    char *name = checked(strndup((const char *)spelled.data, spelled.size));
    char *portable = checked(strdup(name));
    for (char *at = portable; (at = strchr(at, '\\'));)
        *at = '/';
    struct buffer path = {};
    struct stat status;
    bool is_sound = true;
    if (locate(search, includer, portable, &path, &status)) {
        const uint32_t file = read_once(search, (const char *)path.data, &status);
        const struct answer answer = {search->bytes->size, file, includer};
        buffer_append(search->bytes, name, strlen(name) + 1);
        buffer_append(&search->answers, &answer, sizeof answer);
        is_sound = file && within_limits(search);
    }
    buffer_free(&path);
    free(portable);
    free(name);
    return is_sound;
}

static bool scan_file(struct search *search, uint32_t index)
{
    const struct file file = *file_at(search, index);
    size_t left = text_without_bom(span_of(search->bytes->data + file.text_at, file.size)).size;
    for (;;) {
        struct span text = span_of(search->bytes->data + file.text_at + file.size - left, left);
        struct span operands;
        struct span name;
        if (!directive_find(&text, "include", &operands))
            return true;
        left = text.size;
        if (directive_take_file_name(&operands, &name) && !answer_directive(search, index, name))
            return false;
    }
}

/* Files were numbered in the order of their first answer, which alone carries the text. */
static void list_answers(const struct search *search, struct source *source)
{
    const struct answer *answers = (const struct answer *)search->answers.data;
    const size_t count = search->answers.size / sizeof *answers;
    shc_include *includes = checked(buffer_extend(&source->includes, count * sizeof *includes));
    uint32_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        const struct file *file = file_at(search, answers[i].file);
        includes[i] = (shc_include){.name = (const char *)source->bytes.data + answers[i].name_at,
                                    .text = source->bytes.data + file->text_at,
                                    .size = answers[i].file > listed ? file->size : 0,
                                    .file = answers[i].file,
                                    .includer = answers[i].includer};
        listed = MAX(listed, answers[i].file);
    }
    for (uint32_t i = 1; i < file_count(search); i++)
        *(struct file_identity *)checked(
            buffer_extend(&source->included_files, sizeof(struct file_identity))) =
            file_at(search, i)->identity.file;
    source->request.includes = includes;
    source->request.include_count = count;
}

bool includes_gather(const struct cli *cli, const char *path, struct source *source,
                     struct error *error)
{
    struct search search = {.cli = cli, .bytes = &source->bytes, .error = error};
    *(struct file *)checked(buffer_extend(&search.files, sizeof(struct file))) =
        (struct file){.folder = folder_of(path), .size = source->bytes.size};
    bool is_sound = true;
    for (uint32_t i = 0; is_sound && i < file_count(&search); i++)
        is_sound = scan_file(&search, i);
    if (is_sound && search.answers.size)
        list_answers(&search, source);
    for (uint32_t i = 0; i < file_count(&search); i++)
        free(file_at(&search, i)->folder);
    buffer_free(&search.files);
    buffer_free(&search.answers);
    return is_sound;
}
