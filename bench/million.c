/* A store of a million entries beside smaller ones. One entry is a real result; the others are
 * small made-up ones, written by the store's own code, each with its input and summary. */
#include "bench/suites.h"
#include "common/clock.h"
#include "daemon/store/key_filter.h"
#include "daemon/store/space.h"

#include <stdlib.h>

#define FEW 1000U
#define MANY 100000U
#define MILLION 1000000U
#define ROUNDS 21
#define ENTRIES_PER_COMMIT 100000U
#define PRIVATE_LIMIT_BYTES 64e6
/* It has used every made-up entry. */
#define OWNER "catalogue"

static struct bytes *made_up(uint32_t number, uint32_t part, size_t size)
{
    struct bytes *bytes = bytes_new(size);
    REQUIRE(bytes);
    memset(bytes->data, 0, size);
    const uint32_t words[] = {0, part, number};
    memcpy(bytes->data, words, sizeof words);
    return bytes;
}

/* One in ten is a vertex shader. */
static void write_made_up(struct database *db, shc_hash identity, uint32_t number)
{
    struct entry entry = {.kind = ENTRY_RESULT,
                          .key = hash_bytes(&number, sizeof number),
                          .payload = made_up(number, 0, 100 + number % 100),
                          .cost_us = 1000,
                          .identity = identity,
                          .recipe.input = made_up(number, 1, 100),
                          .recipe.request = made_up(number % 100, 2, 64),
                          .summary = made_up(number % 1000, 3, 64),
                          .stage = number % 10 ? SHC_STAGE_FRAGMENT : SHC_STAGE_VERTEX};
    entry.recipe.input_hash = hash_span(bytes_span(entry.recipe.input));
    entry_write_for(db, &entry, OWNER);
    entry_unref(&entry);
}

static void fill(const struct shader *shader, uint32_t count)
{
    rig_new_cache();
    shc_client *client = rig_client("game");
    convert_checked(client, shader);
    shc_client_destroy(&client);
    rig_stop_daemon();

    static struct key_filter keys;
    struct database db = {.keys = &keys};
    struct row real;
    REQUIRE(database_open(&db, "cache/" DATABASE_FILE, OPEN_STORE) && row_by_id(&db, 1, &real));
    sql_script(&db, "PRAGMA cache_size = -200000");
    for (uint32_t number = 1; number < count;) {
        database_begin(&db);
        do
            write_made_up(&db, real.identity, number);
        while (++number < count && number % ENTRIES_PER_COMMIT);
        REQUIRE(database_end(&db));
        database_checkpoint(&db);
    }
    database_close(&db);
}

static double time_first_hit(const struct shader *shader, const char *application)
{
    struct samples times = {0};
    for (int round = 0; round < ROUNDS; round++) {
        rig_stop_daemon();
        const double start = now_us();
        shc_client *client = rig_client(application);
        REQUIRE(convert_checked(client, shader) != SHC_SERVED_CONVERTED);
        samples_add(&times, now_us() - start);
        shc_client_destroy(&client);
    }
    const double median = samples_median(&times);
    samples_free(&times);
    return median;
}

static double time_command(const char *name)
{
    struct samples times = {0};
    for (int round = 0; round < ROUNDS; round++)
        samples_add(&times, time_program(ARGUMENTS(CLI, name, "--json"), NULL));
    const double median = samples_median(&times);
    samples_free(&times);
    return median;
}

struct figures {
    double first_hit_us, owner_first_hit_us, ls_us, stats_us, private_bytes;
    /* The daemon's CPU time for each entry. */
    double sort_us, verify_us, evict_us;
};

static double daemon_cpu_for(const char *const *arguments, struct figures *figures)
{
    const pid_t daemon = (pid_t)rig_statistic("pid");
    const double before = process_cpu_us(daemon);
    const pid_t command = start_program(arguments, NULL);
    do {
        const double private_bytes = process_memory(daemon, "RssAnon");
        figures->private_bytes = MAX(figures->private_bytes, private_bytes);
        sleep_us(10000);
    } while (!process_has_ended(command));
    finish_process(command);
    return process_cpu_us(daemon) - before;
}

static struct figures measure(const struct shader *shader, uint32_t count)
{
    fill(shader, count);
    struct figures figures = {.first_hit_us = time_first_hit(shader, "game"),
                              .owner_first_hit_us = time_first_hit(shader, OWNER)};
    /* Waits behind the prefetch, which is no part of what follows. */
    daemon_cpu_for(ARGUMENTS(CLI, "ls", "--json"), &figures);
    REQUIRE(rig_statistic("entries") == count);
    figures.ls_us = time_command("ls");
    figures.stats_us = time_command("stats");
    figures.sort_us = daemon_cpu_for(ARGUMENTS(CLI, "ls", "--sort", "size", "--json"), &figures) / count;
    figures.verify_us = daemon_cpu_for(ARGUMENTS(CLI, "verify"), &figures) / count;
    const double evicting = daemon_cpu_for(ARGUMENTS(CLI, "evict", "--stage", "vertex"), &figures);
    figures.evict_us = evicting / (double)(count - rig_statistic("entries"));
    return figures;
}

static void compare(const char *what, double ours, const char *peer_name, double peer,
                    double target)
{
    report((struct comparison){what, ours, peer_name, peer, target, UNIT_US});
}

void bench_million(const struct workload *workload)
{
    static const char thousand[] = "with a thousand", tenth[] = "with 100,000";
    report_heading("A million entries");
    setenv("SHADERCACHE_COMPACT_SECONDS", "0", 1);
    const struct figures few = measure(workload->shaders, FEW);
    const struct figures many = measure(workload->shaders, MANY);
    const struct figures all = measure(workload->shaders, MILLION);
    rig_new_cache();
    unsetenv("SHADERCACHE_COMPACT_SECONDS");

    compare("The first hit, daemon start included", all.first_hit_us, thousand, few.first_hit_us,
            2);
    compare("The same for the application that used them all", all.owner_first_hit_us, thousand,
            few.owner_first_hit_us, 2);
    compare("The first page of `ls`", all.ls_us, thousand, few.ls_us, 2);
    compare("`stats`", all.stats_us, thousand, few.stats_us, 2);
    report((struct comparison){"The daemon's private memory at its largest", all.private_bytes,
                               "the limit", PRIVATE_LIMIT_BYTES, 1, UNIT_BYTES});
    compare("`ls --sort size`, CPU for each entry", all.sort_us, tenth, many.sort_us, 0);
    compare("`verify`, CPU for each entry", all.verify_us, tenth, many.verify_us, 0);
    compare("`evict` of a tenth, CPU for each evicted", all.evict_us, tenth, many.evict_us, 0);
}
