#include "tests/support/corpus.h"

#include "tests/support/suite.h"
#include "tests/support/tools.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>

bool tests_are_long(void)
{
    const char *value = getenv("SHADERCACHE_TEST_LONG");
    return value && strcmp(value, "1") == 0;
}

static size_t visit_files(const char *pattern, size_t stride,
                          struct buffer (*load)(const char *path),
                          void (*visit)(const char *path, struct span module))
{
    glob_t found;
    ck_assert_msg(glob(pattern, GLOB_BRACE, nullptr, &found) == 0, "nothing matches %s", pattern);
    size_t count = 0;
    for (size_t i = 0; i < found.gl_pathc; i += stride, count++) {
        struct buffer module = load(found.gl_pathv[i]);
        visit(found.gl_pathv[i], buffer_span(&module));
        buffer_free(&module);
    }
    globfree(&found);
    return count;
}

static size_t visit_matches(const char *folder, const char *pattern, size_t stride,
                            void (*visit)(const char *path, struct span module))
{
    const char *corpus = getenv("SHADERCACHE_CORPUS");
    if (!corpus || !*corpus) {
        puts("skipped: SHADERCACHE_CORPUS is not set");
        fflush(stdout);
        return 0;
    }
    char paths[PATH_MAX];
    snprintf(paths, sizeof paths, "%s/%s/*/%s", corpus, folder, pattern);
    return visit_files(paths, tests_are_long() ? 1 : stride, read_file, visit);
}

size_t visit_corpus(const char *pattern, size_t stride,
                    void (*visit)(const char *path, struct span module))
{
    return visit_matches("*", pattern, stride, visit);
}

size_t visit_corpus_folder(const char *folder, size_t stride,
                           void (*visit)(const char *path, struct span content))
{
    return visit_matches(folder, "*", stride, visit);
}

void visit_shaders(const char *pattern, void (*visit)(const char *path, struct span module))
{
    visit_files(pattern, 1, tool_compile_file, visit);
}
