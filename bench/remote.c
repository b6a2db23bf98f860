/* A machine that fills from Redis, against one that converts. Both start with an empty folder. */
#include "bench/peers.h"
#include "bench/suites.h"

#include <hiredis/hiredis.h>
#include <stdlib.h>

#define ROUNDS 3

static redisContext *server;

static redisReply *ask_server(const char *command)
{
    redisReply *reply = redisCommand(server, command);
    REQUIRE(reply && reply->type != REDIS_REPLY_ERROR);
    return reply;
}

static double server_figure(const char *name)
{
    redisReply *reply = ask_server("INFO");
    const char *line = strstr(reply->str, text("\n%s:", name));
    REQUIRE(line);
    const double figure = strtod(line + strlen(name) + 2, nullptr);
    freeReplyObject(reply);
    return figure;
}

static double server_cpu_us(void)
{
    return (server_figure("used_cpu_sys") + server_figure("used_cpu_user")) * 1e6;
}

static shc_client *new_machine(bool has_remote)
{
    rig_new_cache();
    char *path = realpath(REDIS_SOCKET, nullptr);
    setenv("SHADERCACHE_REMOTE", has_remote ? text("redis+unix://%s", path) : "", 1);
    free(path);
    REQUIRE(rig_statistic("entries") == 0);
    return rig_client("game");
}

struct times {
    struct samples answered;
    struct samples stored;
};

/* Returns how many jobs the workers ran. */
static int64_t time_batch(const struct workload *workload, bool has_remote, struct times *times)
{
    shc_client *client = new_machine(has_remote);
    const double start = now_us();
    convert_batch(client, workload);
    samples_add(&times->answered, now_us() - start);
    const int64_t jobs = rig_statistic("conversions") + rig_statistic("validations");
    shc_client_destroy(&client);
    rig_stop_daemon();
    samples_add(&times->stored, now_us() - start);
    return jobs;
}

static void measure_batches(const struct workload *workload, shc_validation validation)
{
    for (size_t i = 0; i < workload->count; i++)
        workload->shaders[i].request.validation = validation;
    struct times alone = {};
    struct times first = {};
    struct times second = {};
    for (size_t round = 0; round < ROUNDS; round++) {
        freeReplyObject(ask_server("FLUSHALL"));
        const int64_t jobs = time_batch(workload, false, &alone);
        REQUIRE(time_batch(workload, true, &first) == jobs);
        REQUIRE(time_batch(workload, true, &second) == 0);
    }
    const char *how = validation == SHC_VALIDATE_FULL ? "full" : "structure";
    const char *peer = "no remote, all workers";
    report((struct comparison){
        text("Filling a batch, %s validation", how), samples_median(&second.answered), peer,
        samples_median(&alone.answered), workload_target(workload, 0.1), UNIT_US});
    report((struct comparison){"The same, until it is on disk", samples_median(&second.stored),
                               peer, samples_median(&alone.stored), 0, UNIT_US});
    report((struct comparison){"The first machine's batch, until it is on disk and in Redis",
                               samples_median(&first.stored), peer, samples_median(&alone.stored),
                               0, UNIT_US});
}

static double time_singles(const struct workload *workload, shc_served expected)
{
    shc_client *client = new_machine(true);
    struct samples times = {};
    for (size_t i = 0; i < workload->count; i++) {
        const double start = now_us();
        REQUIRE(convert_checked(client, &workload->shaders[i]) == expected);
        samples_add(&times, now_us() - start);
    }
    shc_client_destroy(&client);
    rig_stop_daemon();
    return samples_median(&times);
}

/* What sizing a server needs. */
static void measure_server(const struct workload *workload)
{
    const double count = (double)workload->count;
    double text_bytes = 0;
    for (size_t i = 0; i < workload->count; i++)
        text_bytes += (double)workload->shaders[i].expected.size;
    freeReplyObject(ask_server("FLUSHALL"));
    double memory = -server_figure("used_memory");
    const double miss_us = time_singles(workload, SHC_SERVED_CONVERTED);
    memory += server_figure("used_memory");

    double traffic = -server_figure("total_net_output_bytes");
    double single_cpu_us = -server_cpu_us();
    const double hit_us = time_singles(workload, SHC_SERVED_REMOTE);
    single_cpu_us += server_cpu_us();
    traffic += server_figure("total_net_output_bytes");
    double batch_cpu_us = -server_cpu_us();
    time_batch(workload, true, &(struct times){});
    batch_cpu_us += server_cpu_us();

    report((struct comparison){"One remote hit", hit_us, "one miss", miss_us, 0, UNIT_US});
    report((struct comparison){"Redis's CPU for an entry in a batch", batch_cpu_us / count,
                               "asked for singly", single_cpu_us / count, 0, UNIT_US});
    report((struct comparison){"Redis's memory for an entry", memory / count, "its text",
                               text_bytes / count, 0, UNIT_BYTES});
    report((struct comparison){"Sent for an entry", traffic / count, "its text", text_bytes / count,
                               0, UNIT_BYTES});
}

void bench_remote(const struct workload *workload)
{
    report_heading("Remote: %s, %zu shaders", workload->name, workload->count);
    redis_start();
    server = redisConnectUnix(REDIS_SOCKET);
    REQUIRE(server && !server->err);
    /* A stall on a busy machine should show in the times, not end the run. */
    setenv("SHADERCACHE_REMOTE_TIMEOUT_MS", "10000", 1);
    measure_batches(workload, SHC_VALIDATE_FULL);
    measure_batches(workload, SHC_VALIDATE_STRUCTURE);
    measure_server(workload);
    unsetenv("SHADERCACHE_REMOTE");
    redisFree(server);
    redis_stop();
}
