/* A spirv-cross in PATH may be a link to the drop-in, a copy of it, or a script that runs it. So
 * the files tried so far travel in the environment, and a drop-in that gets them goes on to the
 * next. */
#include "cli/spirv-cross/real.h"

#include "common/buffer.h"
#include "common/location.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define TRIED "SHADERCACHE_SPIRV_CROSS_TRIED"

/* False if it is no file, or was noted before. */
static bool note_tried(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    char file[48];
    snprintf(file, sizeof file, "<%jx:%jx>", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    const char *tried = getenv(TRIED);
    if (tried && strstr(tried, file))
        return false;
    struct buffer all = {};
    buffer_printf(&all, "%s%s", tried ? tried : "", file);
    const bool is_noted = !all.failed && setenv(TRIED, (const char *)all.data, 1) == 0;
    buffer_free(&all);
    return is_noted;
}

static void try_program(char *path, char **arguments)
{
    char *const own_name = arguments[0];
    arguments[0] = path;
    if (note_tried(path))
        execv(path, arguments);
    arguments[0] = own_name;
}

/* A copy, since setting a variable may move the others. NULL if it is unset or empty. */
static char *copy_variable(const char *name)
{
    const char *value = environment_value(name);
    return value ? strdup(value) : nullptr;
}

static void search_path(const char *name, char **arguments)
{
    char *folders = copy_variable("PATH");
    char usual[] = "/usr/local/bin:/usr/bin:/bin";
    char *rest = folders ? folders : usual;
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        struct buffer path = {};
        buffer_printf(&path, "%s/%s", *folder ? folder : ".", name);
        if (!path.failed)
            try_program((char *)path.data, arguments);
        buffer_free(&path);
    }
    free(folders);
}

bool real_is_sought(void)
{
    return getenv(TRIED) != nullptr;
}

void real_run(char **arguments, struct error *error)
{
    /* Where the system has this name, it spares the first detour. */
    note_tried("/proc/self/exe");
    char *named = copy_variable("SHADERCACHE_SPIRV_CROSS");
    if (!named) {
        search_path("spirv-cross", arguments);
        error_set(error, SHC_ERROR_UNSUPPORTED, "the real spirv-cross is not in PATH");
        return;
    }
    if (strchr(named, '/'))
        try_program(named, arguments);
    else
        search_path(named, arguments);
    error_set(error, SHC_ERROR_UNSUPPORTED,
              "SHADERCACHE_SPIRV_CROSS (%s) is no real spirv-cross that can be run", named);
    free(named);
}
