#include "tests/sources/support.h"

#include <stdlib.h>
#include <sys/stat.h>

void put_bytes(const char *path, struct span content)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char *folder = strndup(path, (size_t)(slash - path));
        mkdir(folder, S_IRWXU);
        free(folder);
    }
    save(path, content);
}

void put_text(const char *path, const char *text)
{
    put_bytes(path, span_of(text, strlen(text)));
}

static void assert_outcome(const char *arguments, const char *more, int status,
                           const char *expected)
{
    struct buffer output;
    const int got = shell(&output, "shadercache convert %s %s 2>&1", arguments, more);
    ck_assert_msg(got == status && strstr((const char *)output.data, expected),
                  "convert %s: expected status %d and '%s', got %d and: %.1500s", arguments, status,
                  expected, got, output.data);
    buffer_free(&output);
}

void assert_prints(const char *arguments, const char *expected)
{
    assert_outcome(arguments, "", 0, expected);
}

void assert_served(const char *arguments, const char *served)
{
    char quoted[32];
    snprintf(quoted, sizeof quoted, "\"%s\"", served);
    assert_outcome(arguments, "--json", 0, quoted);
}

void assert_refuses(const char *arguments, const char *expected)
{
    assert_outcome(arguments, "", 1, expected);
}

void assert_same_module(const char *arguments, const char *oracle)
{
    ck_assert_msg(shell(nullptr, "%s 2>&1", oracle) == 0, "%s failed", oracle);
    assert_outcome(arguments, "--to spirv -o ours.spv", 0, "");
    ck_assert_msg(shell(nullptr, "cmp ours.spv expected.spv") == 0, "convert %s differs from %s",
                  arguments, oracle);
}
