#include "tests/support/administrator.h"

#include <stdlib.h>

void restart(void)
{
    stop_daemon();
    shc_client_destroy(&client);
    client = new_client(nullptr);
}

static void point_into_scratch(const char *variable, const char *name)
{
    struct buffer path = {};
    buffer_printf(&path, "%s/%s", scratch, name);
    stop_daemon();
    setenv(variable, (const char *)path.data, 1);
    buffer_free(&path);
    restart();
}

void use_cache(const char *name)
{
    point_into_scratch("SHADERCACHE_DIR", name);
}

void upgrade(void)
{
    ck_assert_int_eq(shell(nullptr, "mkdir new && cp " BUILD_DIR "/shadercached " BUILD_DIR
                                    "/shadercache-worker new && echo >> new/shadercache-worker"),
                     0);
    point_into_scratch("SHADERCACHE_DAEMON", "new/shadercached");
}

int64_t count_from(const char *arguments, const char *name)
{
    struct buffer output;
    ck_assert_msg(shell(&output, "shadercache %s --json", arguments) == 0, "%s failed", arguments);
    json_t *answer = json_loads((const char *)output.data, JSON_DISABLE_EOF_CHECK, nullptr);
    const json_t *count = json_object_get(answer, name);
    ck_assert_msg(json_is_integer(count), "no %s in %s", name, output.data);
    const int64_t value = json_integer_value(count);
    json_decref(answer);
    buffer_free(&output);
    return value;
}

void assert_fails(const char *arguments, const char *cause)
{
    struct buffer output;
    const int status = shell(&output, "shadercache %s 2>&1", arguments);
    ck_assert_msg(status == 1 && strstr((const char *)output.data, cause),
                  "%s gave status %d and: %s", arguments, status, output.data);
    buffer_free(&output);
}
