/* Hits, timed one at a time in shuffled order, with the contenders taking turns round by round.
 * Each round pushes the last out of the CPU's caches, so a lookup is also timed when repeated. */
#include "bench/direct.h"
#include "bench/peers.h"
#include "bench/suites.h"
#include "common/hash.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define SAMPLES_WANTED 15000
#define VARIANTS 1000
#define SCALING_ROUNDS 9

enum contender_id {
    FROM_HANDLE,
    FROM_BYTES,
    LMDB,
    SQLITE,
    FILES,
    REDIS,
    MANY_FROM_HANDLE,
    MANY_FROM_BYTES,
    OVER_SOCKET,
    COLD_FROM_BYTES,
    COLD_LMDB,
    THROUGH_QUEUE,
    CONTENDER_COUNT
};

struct contender {
    const struct peer *peer;
    shc_client *client;
    shc_queue *queue;
    bool uses_handle;
    bool has_many_bindings;
    /* Otherwise the module is read just before, as by a program that has loaded or built it. */
    bool is_cold;
    struct samples first;
    struct samples repeated;
};

static shc_result get_ours(const struct contender *contender, const shc_request *request)
{
    shc_completion done;
    if (contender->queue)
        REQUIRE(shc_queue_submit(contender->queue, request, SHC_PRIORITY_NORMAL, 0) == SHC_OK &&
                shc_queue_collect(contender->queue, 0, &done) == SHC_OK);
    else
        done.status = shc_convert(contender->client, request, &done.result);
    REQUIRE(done.status == SHC_OK && done.result.served == SHC_SERVED_MEMORY);
    return done.result;
}

static double time_hit(const struct contender *contender, const struct shader *shader,
                       bool compares)
{
    shc_request request = shader->request;
    request.module = contender->uses_handle ? shader->module : nullptr;
    request.binding_count = contender->has_many_bindings ? MOST_BINDINGS : USUAL_BINDINGS;
    /* The further bindings may be ones that the shader uses, which makes another text. */
    if (contender->has_many_bindings && compares) {
        char *expected = direct_msl(&request);
        REQUIRE(expected);
        convert_checked(contender->client, &(struct shader){shader->path, request, nullptr,
                                                            span_of(expected, strlen(expected))});
        free(expected);
        return 0;
    }
    if (!contender->is_cold)
        REQUIRE(hash_bytes(request.code, request.size).low);
    shc_result result;
    const double start = now_us();
    struct span found;
    if (contender->peer) {
        found = contender->peer->get(peer_key(&request));
    } else {
        result = get_ours(contender, &request);
        found = span_of(result.code, result.size);
    }
    if (compares)
        require_text(shader, found.data, found.size);
    if (!contender->peer)
        shc_result_release(&result);
    const double took = now_us() - start;
    REQUIRE(contender->has_many_bindings || found.size == shader->expected.size);
    return took;
}

/* The first and last rounds compare every byte and are not timed; the others compare sizes. */
static void race(struct contender *contenders, size_t count, const struct workload *workload)
{
    size_t *order = calloc(workload->count, sizeof *order);
    REQUIRE(order);
    const size_t last = MIN(SAMPLES_WANTED / workload->count, 100) + 2;
    for (size_t round = 0; round <= last; round++) {
        const bool compares = round == 0 || round == last;
        for (struct contender *contender = contenders; contender < contenders + count;
             contender++) {
            shuffle(order, workload->count);
            for (size_t i = 0; i < workload->count; i++) {
                const struct shader *shader = &workload->shaders[order[i]];
                const double took = time_hit(contender, shader, compares);
                if (compares)
                    continue;
                samples_add(&contender->first, took);
                samples_add(&contender->repeated, time_hit(contender, shader, false));
            }
        }
    }
    free(order);
}

static double direct_median(const struct workload *workload)
{
    struct samples times = {};
    for (size_t i = 0; i < workload->count; i++) {
        const double start = now_us();
        free(direct_msl(&workload->shaders[i].request));
        samples_add(&times, now_us() - start);
    }
    return samples_median(&times);
}

static void report_race(struct contender *all, const struct workload *workload, bool repeated)
{
    static const struct {
        const char *what;
        enum contender_id ours;
        enum contender_id peer;
        double fraction;
        double target;
    } rows[] = {
        {"From bytes", FROM_BYTES, LMDB, 0.5, 1.25},
        {"From bytes", FROM_BYTES, SQLITE, 0.5, 1 / 15.0},
        {"From bytes", FROM_BYTES, FILES, 0.5, 0.1},
        {"From bytes", FROM_BYTES, REDIS, 0.5, 0.1},
        {"From a module handle", FROM_HANDLE, LMDB, 0.5, 0.75},
        {"From bytes, p99", FROM_BYTES, LMDB, 0.99, 1.5},
        {"From bytes that were not read just before", COLD_FROM_BYTES, COLD_LMDB, 0.5, 1.25},
        {"From bytes, 512 bindings", MANY_FROM_BYTES, FROM_BYTES, 0.5, 2},
        {"From a module handle, 512 bindings", MANY_FROM_HANDLE, FROM_HANDLE, 0.5, 2},
        {"From bytes, through a queue", THROUGH_QUEUE, LMDB, 0.5, 0},
        {"Over the socket alone", OVER_SOCKET, REDIS, 0.5, 0},
    };
    report_heading("Hits, %s: %s", repeated ? "repeated" : "first in a while", workload->name);
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        struct contender *ours = &all[rows[i].ours];
        struct contender *peer = &all[rows[i].peer];
        if (repeated && ours->is_cold)
            continue;
        report((struct comparison){
            rows[i].what, samples_at(repeated ? &ours->repeated : &ours->first, rows[i].fraction),
            peer->peer ? peer->peer->name : "64 bindings",
            samples_at(repeated ? &peer->repeated : &peer->first, rows[i].fraction),
            workload_target(workload, rows[i].target), UNIT_US});
    }
}

static void chart_race(struct contender *all, const struct workload *workload)
{
    struct bar bars[REDIS + 2] = {
        [FROM_HANDLE] = {"shadercache, from a module handle", 0, true},
        [FROM_BYTES] = {"shadercache, from bytes", 0, true},
        [REDIS + 1] = {"SPIRV-Cross, no cache", direct_median(workload), false}};
    for (size_t i = 0; i <= REDIS; i++) {
        bars[i].us = samples_median(&all[i].repeated);
        bars[i].name = all[i].peer ? all[i].peer->name : bars[i].name;
    }
    report((struct comparison){"From bytes", bars[FROM_BYTES].us, bars[REDIS + 1].name,
                               bars[REDIS + 1].us, 0, UNIT_US});
    draw_chart(CHART_PATH, "Median time to get a shader's MSL again (logarithmic)", bars,
               ARRAY_SIZE(bars));
}

struct hitter {
    shc_client *client;
    const struct workload *workload;
    size_t hits;
};

static void *hit_repeatedly(void *argument)
{
    const struct hitter *hitter = argument;
    shc_use uses[USUAL_BINDINGS];
    for (size_t i = 0; i < hitter->hits; i++) {
        const struct shader *shader = &hitter->workload->shaders[i % hitter->workload->count];
        shc_request request = shader->request;
        request.module = shader->module;
        request.binding_uses = uses;
        shc_result result;
        REQUIRE(shc_convert(hitter->client, &request, &result) == SHC_OK &&
                result.size == shader->expected.size);
        shc_result_release(&result);
    }
    return nullptr;
}

/* The time for each hit, with this thread alone or with a second thread or process. */
static double time_together(struct hitter *hitter, bool with_thread, bool with_process)
{
    pthread_t thread;
    const pid_t child = with_process ? fork() : -1;
    const double start = now_us();
    if (with_thread)
        REQUIRE(pthread_create(&thread, nullptr, hit_repeatedly, hitter) == 0);
    hit_repeatedly(hitter);
    if (child == 0)
        _exit(0);
    if (with_thread)
        pthread_join(thread, nullptr);
    if (with_process)
        finish_process(child);
    return (now_us() - start) / (double)(hitter->hits * (with_thread || with_process ? 2 : 1));
}

static void measure_scaling(shc_client *client, const struct workload *workload)
{
    struct hitter hitter = {client, workload, 2000000};
    struct samples times[3] = {};
    for (size_t round = 0; round < SCALING_ROUNDS * ARRAY_SIZE(times); round++)
        samples_add(&times[round % 3], time_together(&hitter, round % 3 == 1, round % 3 == 2));
    report((struct comparison){"Two threads, time per hit", samples_median(&times[1]), "one thread",
                               samples_median(&times[0]), 1 / 1.9, UNIT_US});
    report((struct comparison){"Two processes, time per hit", samples_median(&times[2]),
                               "one process", samples_median(&times[0]), 1 / 1.9, UNIT_US});
}

static void measure_variants(shc_client *client, const struct workload *workload)
{
    /* The first module gets the variants; the second, just as large, is the control. */
    struct workload pair = workload_generate("variants", 4 * KIB, 2);
    for (size_t i = 0; i < pair.count; i++)
        convert_checked(client, &pair.shaders[i]);
    shc_binding bindings[USUAL_BINDINGS];
    shc_request variant = pair.shaders[0].request;
    memcpy(bindings, variant.bindings, sizeof bindings);
    variant.bindings = bindings;
    for (uint32_t i = 1; i <= VARIANTS; i++) {
        shc_result result;
        bindings[1].buffer = i;
        REQUIRE(shc_convert(client, &variant, &result) == SHC_OK &&
                result.served == SHC_SERVED_CONVERTED);
        shc_result_release(&result);
    }
    const struct contender contender = {.client = client};
    struct samples times[2] = {};
    for (size_t i = 0; i < 2 * SAMPLES_WANTED; i++)
        samples_add(&times[i % 2], time_hit(&contender, &pair.shaders[i % 2], i < 2));
    report((struct comparison){"A module with 1,000 stored variants", samples_median(&times[0]),
                               "one with none", samples_median(&times[1]),
                               workload_target(workload, 1.1), UNIT_US});
}

void bench_hits(const struct workload *workload)
{
    rig_new_cache();
    shc_client *client = rig_client("game");
    shc_client *plain;
    REQUIRE(
        !shc_client_create(&(shc_client_settings){.flags = SHC_CLIENT_NO_SHARED_MEMORY}, &plain));
    convert_batch(client, workload);
    shc_queue *queue;
    REQUIRE(shc_queue_create(client, &queue) == SHC_OK);
    struct contender contenders[CONTENDER_COUNT] = {
        [FROM_HANDLE] = {.client = client, .uses_handle = true},
        [FROM_BYTES] = {.client = client},
        [LMDB] = {.peer = &peer_lmdb},
        [SQLITE] = {.peer = &peer_sqlite},
        [FILES] = {.peer = &peer_files},
        [REDIS] = {.peer = &peer_redis},
        [MANY_FROM_HANDLE] = {.client = client, .uses_handle = true, .has_many_bindings = true},
        [MANY_FROM_BYTES] = {.client = client, .has_many_bindings = true},
        [OVER_SOCKET] = {.client = plain},
        [COLD_FROM_BYTES] = {.client = client, .is_cold = true},
        [COLD_LMDB] = {.peer = &peer_lmdb, .is_cold = true},
        [THROUGH_QUEUE] = {.client = client, .queue = queue},
    };
    redis_start();
    for (size_t i = LMDB; i <= REDIS; i++)
        peer_fill(contenders[i].peer, workload);
    race(contenders, CONTENDER_COUNT, workload);
    for (size_t i = LMDB; i <= REDIS; i++)
        contenders[i].peer->close();
    redis_stop();
    report_race(contenders, workload, false);
    report_race(contenders, workload, true);
    if (workload->is_main) {
        chart_race(contenders, workload);
        measure_scaling(client, workload);
        measure_variants(client, workload);
    }
    shc_queue_destroy(&queue);
    shc_client_destroy(&plain);
    shc_client_destroy(&client);
}
