#include "tests/support/tools.h"

#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool tool_run(const char *command, struct span input, struct buffer *output)
{
    char folder[] = "/tmp/shadercache-tool-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(folder));
    char in[64], out[64];
    snprintf(in, sizeof in, "%s/in", folder);
    snprintf(out, sizeof out, "%s/out", folder);
    FILE *file = fopen(in, "wb");
    ck_assert(file && fwrite(input.data, 1, input.size, file) == input.size && fclose(file) == 0);

    struct buffer line = {};
    buffer_printf(&line, "(%s) <%s >%s", command, in, out);
    ck_assert(!line.failed);
    const bool succeeded = system((const char *)line.data) == 0;
    buffer_free(&line);
    if (output)
        *output = read_file(out);
    ck_assert(unlink(in) == 0 && unlink(out) == 0 && rmdir(folder) == 0);
    return succeeded;
}

static struct buffer run_or_fail(const char *before, const char *argument, const char *after,
                                 struct span input)
{
    char command[512];
    snprintf(command, sizeof command, "%s %s %s", before, argument, after);
    struct buffer output;
    const bool succeeded = tool_run(command, input, &output);
    ck_assert_msg(succeeded, "%s failed: %.1000s", command, (const char *)output.data);
    return output;
}

struct buffer tool_compile(const char *kind, const char *source)
{
    const struct span text = span_of(source, strlen(source));
    if (strcmp(kind, "spvasm") != 0)
        return run_or_fail("glslangValidator -V -w --quiet --stdin -S", kind, "-o /dev/stdout",
                           text);
    /* Assembly names its version as spirv-dis prints it. */
    const char *target = strstr(source, "; Version: 1.4") ? "spv1.4" : "spv1.0";
    return run_or_fail("spirv-as --target-env", target, "-o - -", text);
}

struct buffer tool_compile_file(const char *path)
{
    struct buffer source = read_file(path);
    const struct buffer module = tool_compile(strrchr(path, '.') + 1, (const char *)source.data);
    buffer_free(&source);
    return module;
}

struct buffer tool_disassemble(struct span module)
{
    return run_or_fail("spirv-dis", "--no-indent", "-", module);
}

struct buffer tool_convert(struct span module, const char *options)
{
    return run_or_fail("spirv-cross", options, "- 2>&1", module);
}

void tool_assert_compiles(const char *stage, const char *source)
{
    struct buffer log =
        run_or_fail("glslangValidator --stdin -S", stage, "", span_of(source, strlen(source)));
    buffer_free(&log);
}
