#include "tests/spirv-cross/compare.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

void compile_shader(const char *name)
{
    char module[128];
    snprintf(module, sizeof module, "%s.spv", name);
    if (access(module, F_OK) == 0)
        return;
    const char *compiler = strstr(name, ".spvasm")
                               ? "spirv-as --target-env spv1.0"
                               : "glslangValidator --quiet --target-env vulkan1.1";
    ck_assert_int_eq(shell(nullptr, "%s '" SOURCE_DIR "/tests/spirv-cross/shaders/%s' -o %s",
                           compiler, name, module),
                     0);
}

struct buffer transcript(const char *program, const char *command)
{
    struct buffer text;
    shell(&text,
          "X=%s; { %s; } 2>errors; s=$?; [ -s errors ] && echo errors: && cat errors; echo exit $s",
          program, command);
    return text;
}

bool compare(const char *format, ...)
{
    char *command;
    va_list arguments;
    va_start(arguments, format);
    ck_assert(vasprintf(&command, format, arguments) >= 0);
    va_end(arguments);
    struct buffer real = transcript("spirv-cross", command);
    struct buffer ours = transcript(DROP_IN, command);
    size_t same = 0;
    while (same < real.size && real.data[same] == ours.data[same])
        same++;
    ck_assert_msg(same == real.size && same == ours.size,
                  "%s: from byte %zu, \"%.200s\" should be \"%.200s\"", command, same,
                  ours.data + same, real.data + same);
    const bool succeeded = strcmp((const char *)real.data + real.size - 7, "exit 0\n") == 0;
    buffer_free(&real);
    buffer_free(&ours);
    free(command);
    return succeeded;
}
