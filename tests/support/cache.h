/* A scratch cache with the real daemon, for tests that act as its clients. */
#ifndef TESTS_SUPPORT_CACHE_H
#define TESTS_SUPPORT_CACHE_H

#include "client-lib/admin.h"
#include "common/clock.h"
#include "tests/support/suite.h"
#include "tests/support/tools.h"

#include <jansson.h>
#include <sys/types.h>

/* What takes longer has hung, however loaded the machine is. */
#define HANG_MS 60000

#define AWAIT(condition)                                                                 \
    for (const int64_t hung_ms = monotonic_ms() + HANG_MS; !(condition); sleep_us(2000)) \
    ck_assert_msg(monotonic_ms() < hung_ms, "it never came true that %s", #condition)

/* Each test of the group gets an empty scratch folder as its working directory, an environment
 * that points there and at the build's programs, and `client`. The daemon starts on demand, so
 * setenv configures it. Afterwards it is stopped and the folder removed. */
TCase *suite_add_cache_group(Suite *suite, const char *name);

extern shc_client *client;
extern char scratch[];

shc_client *new_client(const shc_client_settings *settings);
void stop_daemon(void);
/* Sends SIGKILL, and waits until the process has ended. */
void kill_and_wait(pid_t process);
void await_exit(pid_t process);
/* One of the daemon's workers, or 0. */
pid_t worker_of(pid_t daemon);

/* Runs an admin command given as JSON text, which must succeed. */
json_t *admin(const char *command);
int64_t statistic(const char *name);
void await_statistic(const char *name, int64_t value);

/* Runs a shell command and returns its exit status. `output`, which may be NULL, gets its standard
 * output followed by a NUL. Only the tests' own text belongs in a command. */
int shell(struct buffer *output, const char *format, ...) PRINTF_LIKE(2, 3);

/* A small valid fragment shader whose MSL and GLSL contain `number`. */
struct buffer numbered_shader(uint32_t number);
void save_numbered(const char *path, uint32_t number);
/* Converts it to MSL and asserts that the text is that shader's. */
shc_served convert_numbered(shc_client *user, uint32_t number);
void assert_is_numbered(const shc_result *result, uint32_t number);

/* Runs `body` in a forked child; finish_child asserts that it returned true. */
pid_t start_child(bool (*body)(uint32_t argument), uint32_t argument);
void finish_child(pid_t child);

#endif
