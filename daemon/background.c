#include "daemon/daemon.h"
#include "daemon/pack/merge.h"
#include "daemon/store/compact.h"
#include "daemon/warm.h"

/* All in one step, so that no report sees half of an import. */
static bool open_step(struct store_task *task, struct database *db)
{
    struct daemon *daemon = CONTAINER_OF(task, struct daemon, background.opening);
    while (merge_take_back(db))
        continue;
    daemon->background.warming_is_due = warm_is_due(db, daemon->build.identity);
    return false;
}

static void on_opened(struct store_task *task)
{
    struct daemon *daemon = CONTAINER_OF(task, struct daemon, background.opening);
    if (daemon->phase != PHASE_SERVING)
        return;
    if (daemon->background.warming_is_due || task->failed)
        warm_stale(daemon, nullptr);
    for (size_t i = 0; i < count_layers(&daemon->layers); i++) {
        const struct layer *layer = layer_at(&daemon->layers, i);
        struct error ignored; /* its requests are then converted when they are made */
        if (layer->requests)
            warm_from_pack(daemon, &(struct warm_source){.file = layer->pack->file}, nullptr,
                           &ignored);
    }
}

void background_start(struct daemon *daemon)
{
    chores_open(daemon);
    daemon->background.opening =
        (struct store_task){.step = open_step, .done = on_opened, .urgent = true};
    store_run(daemon->store, &daemon->background.opening);
}

/* Once for each quiet spell. */
void background_tick(struct daemon *daemon)
{
    const uint64_t wait_ms = daemon->settings.compact_seconds * 1000;
    const uint64_t quiet_ms = store_quiet_ms(daemon->store);
    const uint64_t now_ms = uv_now(&daemon->loop);
    if (TAILQ_EMPTY(&daemon->chores.list) && wait_ms && quiet_ms >= wait_ms &&
        daemon->background.compacted_ms <= now_ms - quiet_ms) {
        daemon->background.compacted_ms = now_ms;
        compact_start(daemon, nullptr);
    }
}
