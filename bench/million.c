/* A store of a million entries beside smaller ones. One entry is a real result; the others are
 * small made-up ones, written by the store's own code, each with its input and summary. */
#include "bench/suites.h"
#include "common/clock.h"
#include "daemon/store/key_filter.h"
#include "daemon/store/space.h"

#include <stdio.h>
#include <stdlib.h>

#define ROUNDS 21
#define ENTRIES_PER_COMMIT 100000U
#define PRIVATE_LIMIT_BYTES 64e6
/* It has used every made-up entry. */
#define OWNER "catalogue"
/* The shell keeps the hint about further pages out of the report. */
#define LISTING(order) ARGUMENTS("sh", "-c", "exec \"$0\" ls --sort $1 2>&1", CLI, order)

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
            write_made_up(&db, real.identity, number++);
        while (number < count && number % ENTRIES_PER_COMMIT);
        REQUIRE(database_end(&db));
        database_checkpoint(&db);
    }
    database_close(&db);
}

enum size {
    FEW,
    MANY,
    MILLION,
    SIZE_COUNT
};

static const uint32_t entry_counts[SIZE_COUNT] = {1000, 100000, 1000000};

/* The stores take turns as the data folder. */
static void switch_store(enum size from, enum size to)
{
    rig_stop_daemon();
    REQUIRE(rename("cache", text("store-%d", from)) == 0 &&
            rename(text("store-%d", to), "cache") == 0);
}

static double time_first_hit(const struct shader *shader, const char *application)
{
    rig_stop_daemon();
    const double start = now_us();
    shc_client *client = rig_client(application);
    REQUIRE(convert_checked(client, shader) != SHC_SERVED_CONVERTED);
    const double took = now_us() - start;
    shc_client_destroy(&client);
    return took;
}

/* Each round adds one of each to a store's samples. */
static const char *const quick_names[] = {"The first hit, daemon start included",
                                          "The first page of `ls`", "`stats`",
                                          "The first hit of the application that used them all"};

static void take_round(const struct shader *shader, struct samples *times)
{
    samples_add(times++, time_first_hit(shader, "game"));
    samples_add(times++, time_program(LISTING("used"), nullptr));
    samples_add(times++, time_program(ARGUMENTS(CLI, "stats"), nullptr));
    samples_add(times, time_first_hit(shader, OWNER));
}

/* Starts and ends with the largest store. */
static void measure_quick_answers(const struct shader *shader)
{
    struct samples large[ARRAY_SIZE(quick_names)] = {}, small[ARRAY_SIZE(quick_names)] = {};
    for (int round = 0; round < ROUNDS; round++) {
        take_round(shader, large);
        switch_store(MILLION, FEW);
        take_round(shader, small);
        switch_store(FEW, MILLION);
    }
    for (size_t i = 0; i < ARRAY_SIZE(quick_names); i++)
        report((struct comparison){quick_names[i], samples_median(&large[i]), "with a thousand",
                                   samples_median(&small[i]), 2, UNIT_US});
}

struct long_work {
    double private_bytes;
    /* The daemon's CPU time for each entry. */
    double sort_us, verify_us, evict_us;
};

static double daemon_cpu_for(const char *const *arguments, struct long_work *work)
{
    const pid_t daemon = (pid_t)rig_statistic("pid");
    const double before = process_cpu_us(daemon);
    const pid_t command = start_program(arguments, nullptr);
    do {
        const double private_bytes = process_memory(daemon, "RssAnon");
        work->private_bytes = MAX(work->private_bytes, private_bytes);
        sleep_us(10000);
    } while (!process_has_ended(command));
    finish_process(command);
    return process_cpu_us(daemon) - before;
}

static struct long_work measure_long_work(const struct shader *shader, uint32_t count)
{
    struct long_work work = {};
    REQUIRE(rig_statistic("entries") == count);
    const char *const *sorting = LISTING("size");
    work.sort_us = daemon_cpu_for(sorting, &work) / count;
    work.verify_us = daemon_cpu_for(ARGUMENTS(CLI, "verify"), &work) / count;
    const double evicting = daemon_cpu_for(ARGUMENTS(CLI, "evict", "--stage", "vertex"), &work);
    work.evict_us = evicting / (double)(count - rig_statistic("entries"));
    /* For their memory alone: a prefetch of all that fits, and the filter that a miss fills. */
    rig_stop_daemon();
    shc_client *owner = rig_client(OWNER);
    convert_checked(owner, shader);
    shc_result missing;
    REQUIRE(shc_blob_get(owner, &(shc_blob_name){"none", "", 1}, &missing) == SHC_MISS);
    shc_result_release(&missing);
    daemon_cpu_for(sorting, &work);
    shc_client_destroy(&owner);
    return work;
}

static void report_growth(const char *what, double million_us, double many_us)
{
    report((struct comparison){what, million_us, "with 100,000", many_us, 0, UNIT_US});
}

void bench_million(const struct workload *workload)
{
    const struct shader *shader = workload->shaders;
    report_heading("A million entries");
    setenv("SHADERCACHE_COMPACT_SECONDS", "0", 1);
    for (enum size size = FEW; size < SIZE_COUNT; size++) {
        fill(shader, entry_counts[size]);
        REQUIRE(size == MILLION || rename("cache", text("store-%d", size)) == 0);
    }
    measure_quick_answers(shader);
    const struct long_work all = measure_long_work(shader, entry_counts[MILLION]);
    switch_store(MILLION, MANY);
    const struct long_work many = measure_long_work(shader, entry_counts[MANY]);
    rig_new_cache();
    time_program(ARGUMENTS("sh", "-c", "rm -r store-?"), nullptr);
    unsetenv("SHADERCACHE_COMPACT_SECONDS");

    report((struct comparison){"The daemon's private memory at its largest", all.private_bytes,
                               "the limit", PRIVATE_LIMIT_BYTES, 1, UNIT_BYTES});
    report_growth("`ls --sort size`, CPU for each entry", all.sort_us, many.sort_us);
    report_growth("`verify`, CPU for each entry", all.verify_us, many.verify_us);
    report_growth("`evict` of a tenth, CPU for each evicted", all.evict_us, many.evict_us);
}
