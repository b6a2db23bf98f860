#include "tests/remote/redis.h"

#include "common/clock.h"

#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define WINDOW 32U

pid_t redis_process;
static redisContext *context;
static redisReply *last_reply;

bool redis_start(uint16_t port, const char *options)
{
    struct buffer command = {};
    buffer_printf(&command,
                  "exec redis-server --bind 127.0.0.1 --port %u --unixsocket " REDIS_SOCKET
                  " --save '' --logfile redis.log %s",
                  port, options);
    redis_process = fork();
    ck_assert(redis_process >= 0);
    if (redis_process == 0) {
        execl("/bin/sh", "sh", "-c", command.data, nullptr);
        _exit(EXIT_FAILURE);
    }
    buffer_free(&command);
    for (; waitpid(redis_process, nullptr, WNOHANG) == 0; sleep_us(2000)) {
        context = redisConnectUnix(REDIS_SOCKET);
        if (context && !context->err)
            return true;
        redisFree(context);
    }
    ck_assert_msg(port, "redis-server did not start");
    return false;
}

void redis_kill(void)
{
    if (!redis_process)
        return;
    ck_assert(kill(redis_process, SIGKILL) == 0 && waitpid(redis_process, nullptr, 0) > 0);
    redis_process = 0;
    redisFree(context);
}

const redisReply *redis(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    redisReply *reply = redisvCommand(context, format, arguments);
    va_end(arguments);
    ck_assert_msg(reply && reply->type != REDIS_REPLY_ERROR, "%s: %s", format,
                  reply ? reply->str : context->errstr);
    freeReplyObject(last_reply);
    return last_reply = reply;
}

void set_remote(const char *format, ...)
{
    char url[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(url, sizeof url, format, arguments);
    va_end(arguments);
    setenv("SHADERCACHE_REMOTE", url, 1);
}

static void set_up(void)
{
    redis_start(0, "");
    set_remote("redis+unix://%s/" REDIS_SOCKET, scratch);
    /* A loaded test machine must not look like a slow server. */
    setenv("SHADERCACHE_REMOTE_TIMEOUT_MS", "30000", 1);
}

TCase *suite_add_redis_group(Suite *suite, const char *name)
{
    TCase *group = suite_add_cache_group(suite, name);
    tcase_add_checked_fixture(group, set_up, redis_kill);
    return group;
}

void change_machine(void)
{
    stop_daemon();
    ck_assert_int_eq(shell(nullptr, "rm -rf cache"), 0);
}

static json_t *remote_field(const char *name)
{
    json_t *stats = admin("{\"command\": \"stats\"}");
    json_t *field = json_incref(json_object_get(json_object_get(stats, "remote"), name));
    ck_assert_msg(field, "stats has no remote.%s", name);
    json_decref(stats);
    return field;
}

int64_t remote_statistic(const char *name)
{
    json_t *field = remote_field(name);
    const int64_t value = json_is_true(field) ? 1 : json_integer_value(field);
    json_decref(field);
    return value;
}

void await_remote_statistic(const char *name, int64_t wanted)
{
    while (remote_statistic(name) != wanted)
        sleep_us(20000);
}

void assert_last_error(const char *part)
{
    json_t *field = remote_field("last_error");
    const char *text = json_is_string(field) ? json_string_value(field) : "nothing";
    ck_assert_msg(strstr(text, part), "no '%s' in '%s'", part, text);
    json_decref(field);
}

uint32_t run_batch(uint32_t first, uint32_t count, void (*midway)(void))
{
    struct buffer *modules = calloc(count, sizeof *modules);
    shc_queue *queue;
    ck_assert(modules && shc_queue_create(client, &queue) == SHC_OK);
    uint32_t from_remote = 0;
    for (uint32_t sent = 0, done = 0; done < count; done++) {
        for (; sent < MIN(count, done + WINDOW); sent++) {
            modules[sent] = numbered_shader(first + sent);
            const shc_request request = {.code = modules[sent].data,
                                         .size = modules[sent].size,
                                         .validation = SHC_VALIDATE_FULL};
            ck_assert_int_eq(shc_queue_submit(queue, &request, SHC_PRIORITY_NORMAL, sent), SHC_OK);
        }
        if (midway && done == count / 3)
            midway();
        shc_completion completion;
        ck_assert_int_eq(shc_queue_collect(queue, -1, &completion), SHC_OK);
        ck_assert_msg(completion.status == SHC_OK, "%s", completion.result.message);
        assert_is_numbered(&completion.result, first + (uint32_t)completion.tag);
        from_remote += completion.result.served == SHC_SERVED_REMOTE;
        shc_result_release(&completion.result);
        buffer_free(&modules[completion.tag]);
    }
    shc_queue_destroy(&queue);
    free(modules);
    return from_remote;
}
