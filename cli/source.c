#include "cli/source.h"

#include "cli/files.h"

#include <strings.h>

size_t source_stem_size(const char *name)
{
    const char *dot = strrchr(name, '.');
    const bool is_module = dot && (strcasecmp(dot, ".spv") == 0 || strcasecmp(dot, ".spirv") == 0);
    return is_module ? (size_t)(dot - name) : strlen(name);
}

bool source_is_shader(const struct cli *cli, const char *name)
{
    (void)cli;
    return name[source_stem_size(name)] != '\0';
}

bool source_load(const struct cli *cli, const char *path, const struct stat *status,
                 const shc_request *base, struct source *source, struct error *error)
{
    (void)cli;
    source->bytes.size = 0;
    if (!file_read(path, status, &source->bytes, error))
        return false;
    source->request = *base;
    source->request.code = source->bytes.data;
    source->request.size = source->bytes.size;
    return true;
}

void source_free(struct source *source)
{
    buffer_free(&source->bytes);
}
