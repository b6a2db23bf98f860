#include "tests/support/suite.h"

#include <stdlib.h>

TCase *suite_add_group(Suite *suite, const char *name)
{
    TCase *group = tcase_create(name);
    tcase_set_timeout(group, 300);
    suite_add_tcase(suite, group);
    return group;
}

struct buffer read_stream(FILE *file)
{
    struct buffer content = {};
    do {
        ck_assert(buffer_reserve(&content, 64 * KIB + 1));
        content.size += fread(content.data + content.size, 1, 64 * KIB, file);
        ck_assert(!ferror(file));
    } while (!feof(file));
    content.data[content.size] = 0;
    return content;
}

struct buffer read_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file, "cannot open %s", path);
    const struct buffer content = read_stream(file);
    fclose(file);
    return content;
}

void save(const char *path, struct span content)
{
    FILE *file = fopen(path, "wb");
    ck_assert(file);
    ck_assert_uint_eq(fwrite(content.data, 1, content.size, file), content.size);
    ck_assert_int_eq(fclose(file), 0);
}

int main(void)
{
    SRunner *runner = srunner_create(test_suite());
    srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
