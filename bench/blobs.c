/* Blobs, with the workload's texts as their data, against the same in LMDB and SQLite. */
#include "bench/peers.h"
#include "bench/suites.h"
#include "common/hash.h"

#include <stdlib.h>

#define GET_ROUNDS 10

/* `peer` is NULL for ours. */
static double time_put(shc_client *client, const struct peer *peer, const struct shader *shader,
                       size_t key)
{
    const shc_blob_name name = {"bench", &key, sizeof key};
    const double start = now_us();
    if (peer)
        peer->put(hash_bytes(&key, sizeof key), shader->expected);
    else
        REQUIRE(
            !shc_blob_put(client, &name, shader->expected.data, shader->expected.size, nullptr));
    return now_us() - start;
}

static double time_get(shc_client *client, const struct peer *peer, const struct shader *shader,
                       size_t key, bool compares)
{
    const shc_blob_name name = {"bench", &key, sizeof key};
    shc_result result = {};
    const double start = now_us();
    REQUIRE(peer || shc_blob_get(client, &name, &result) == SHC_OK);
    const struct span found =
        peer ? peer->get(hash_bytes(&key, sizeof key)) : span_of(result.code, result.size);
    if (compares)
        require_text(shader, found.data, found.size);
    shc_result_release(&result);
    return now_us() - start;
}

struct medians {
    double put;
    double get;
};

static struct medians measure(shc_client *client, const struct peer *peer,
                              const struct workload *workload)
{
    struct samples puts = {};
    struct samples gets = {};
    size_t *order = calloc(workload->count, sizeof *order);
    REQUIRE(order);
    for (size_t i = 0; i < workload->count; i++)
        samples_add(&puts, time_put(client, peer, &workload->shaders[i], i));
    /* The first round compares every byte, and is not timed. */
    for (size_t round = 0; round <= GET_ROUNDS; round++) {
        shuffle(order, workload->count);
        for (size_t i = 0; i < workload->count; i++) {
            const double took =
                time_get(client, peer, &workload->shaders[order[i]], order[i], !round);
            if (round)
                samples_add(&gets, took);
        }
    }
    free(order);
    return (struct medians){samples_median(&puts), samples_median(&gets)};
}

void bench_blobs(const struct workload *workload)
{
    static const struct peer *const peers[] = {&peer_lmdb, &peer_sqlite};
    report_heading("Blobs: %s", workload->name);
    rig_new_cache();
    shc_client *client = rig_client("game");
    REQUIRE(!shc_blob_put(client, &(shc_blob_name){"start", "", 0}, "", 0, nullptr));
    const struct medians ours = measure(client, nullptr, workload);
    shc_client_destroy(&client);
    rig_stop_daemon();
    for (size_t i = 0; i < ARRAY_SIZE(peers); i++) {
        peers[i]->open();
        const struct medians theirs = measure(nullptr, peers[i], workload);
        peers[i]->close();
        report((struct comparison){"Get", ours.get, peers[i]->name, theirs.get, 0, UNIT_US});
        report((struct comparison){"Put", ours.put, peers[i]->name, theirs.put, 0, UNIT_US});
    }
}
