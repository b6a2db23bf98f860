/* Runs the real command, as a shell or a terminal would. */
#ifndef TESTS_CLI_SUPPORT_H
#define TESTS_CLI_SUPPORT_H

#include "tests/support/cache.h"

#define EXAMPLES SOURCE_DIR "/examples/shaders"

/* What the last command wrote. The next one replaces it. */
extern const char *out;
extern const char *err;

/* Runs a shell command, and fails the test unless it exits with `status`. */
void run(int status, const char *format, ...) PRINTF_LIKE(2, 3);

/* The same on a terminal of 100 columns, whose whole output goes to `out`. Once that matches the
 * glob `cue`, `keys` are typed; both may be NULL. Also asserts that its modes are left as found. */
void run_on_terminal(int status, const char *command, const char *cue, const char *keys);

#define assert_has(text, part) ck_assert_msg(strstr(text, part), "no '%s' in: %.2000s", part, text)
#define assert_lacks(text, part) ck_assert_msg(!strstr(text, part), "'%s' in: %.2000s", part, text)

size_t count_of(const char *text, const char *part);

/* A member of a line of JSON in `out`, by a path such as "nearest.changes.0.field". It lasts until
 * the next command, and is NULL if there is none. */
json_t *member_at(size_t line, const char *path);
/* These fail the test unless it has that type. */
const char *text_at(size_t line, const char *path);
int64_t integer_at(size_t line, const char *path);

void save_text(const char *path, const char *text);
/* Compiles a GLSL or assembly file. */
void save_compiled(const char *path, const char *source_path);

struct key {
    char digits[33];
};

/* Runs `shadercache convert ARGUMENTS --json` on one file. */
struct key convert(const char *arguments);

#endif
