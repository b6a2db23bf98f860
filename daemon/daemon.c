#include "daemon/daemon.h"

#include <signal.h>

#define TICK_MS 250
#define TICKS_PER_SECOND (1000 / TICK_MS)
#define DRAIN_MS 1000

static void on_evicted(struct daemon *daemon, shc_hash key)
{
    hot_remove(&daemon->hot, key);
    misses_note_eviction(&daemon->misses, key);
}

static void on_turnover(struct daemon *daemon)
{
    listener_drain_hits(&daemon->listener);
}

static void on_prefetched(struct daemon *daemon, const struct entry *entry)
{
    const bool may_be_stale =
        entry->kind == ENTRY_BLOB && blobs_may_have_put(&daemon->blobs, entry->key);
    if (!may_be_stale && !hot_find(&daemon->hot, entry->kind, entry->key))
        hot_publish(&daemon->hot, entry);
    if (entry->kind == ENTRY_RESULT)
        hot_hint(&daemon->hot, entry->summary_key, entry->key);
}

static void enter_phase(struct daemon *daemon, enum phase phase)
{
    daemon->phase = phase;
    daemon->phase_ms = uv_now(&daemon->loop);
}

static void on_stopping_tick(uv_timer_t *timer)
{
    struct daemon *daemon = timer->loop->data;
    const bool is_drained =
        !daemon->listener.outstanding || uv_now(&daemon->loop) - daemon->phase_ms >= DRAIN_MS;
    if (daemon->phase == PHASE_DRAINING && is_drained) {
        enter_phase(daemon, PHASE_CLOSING);
        listener_end_sessions(&daemon->listener);
        pool_close(&daemon->pool);
    }
    if (daemon->phase == PHASE_CLOSING && !daemon->holds && !daemon->listener.outstanding &&
        LIST_EMPTY(&daemon->pool.workers))
        uv_stop(&daemon->loop);
}

void daemon_stop(struct daemon *daemon)
{
    if (daemon->phase != PHASE_SERVING)
        return;
    enter_phase(daemon, PHASE_DRAINING);
    listener_stop(&daemon->listener);
    residence_stop_listening(&daemon->residence);
    hot_withdraw(&daemon->hot);
    uv_timer_start(&daemon->tick, on_stopping_tick, 0, 1);
}

bool daemon_check_build(struct daemon *daemon)
{
    const bool is_current = build_is_current(&daemon->build);
    if (!is_current)
        daemon_stop(daemon);
    return is_current;
}

static bool is_unwanted(struct daemon *daemon)
{
    const uint64_t now_ms = uv_now(&daemon->loop);
    const bool is_on_demand = daemon->settings.detach || daemon->residence.is_activated;
    const uint64_t idle_ms = is_on_demand ? daemon->settings.idle_seconds * 1000 : 0;
    if (daemon->listener.session_count || daemon->listener.outstanding || daemon->holds)
        daemon->last_needed_ms = now_ms;
    const uint64_t since_ms = MAX(daemon->last_needed_ms, daemon->last_request_ms);
    return (idle_ms && now_ms - since_ms >= idle_ms) || !residence_is_reachable(&daemon->residence);
}

static void on_tick(uv_timer_t *timer)
{
    struct daemon *daemon = timer->loop->data;
    listener_tick(&daemon->listener);
    misses_examine(daemon);
    if (++daemon->ticks % TICKS_PER_SECOND)
        return;
    listener_drain_hits(&daemon->listener);
    pool_tick(&daemon->pool);
    background_tick(daemon);
    if (daemon_check_build(daemon) && is_unwanted(daemon))
        daemon_stop(daemon);
}

static void on_signal(uv_signal_t *handle, int)
{
    daemon_stop(handle->loop->data);
}

static bool open_loop(struct daemon *daemon, struct error *error)
{
    static const int stop_signals[] = {SIGTERM, SIGINT, SIGHUP};
    const int failure = uv_loop_init(&daemon->loop);
    if (failure)
        return error_set(error, SHC_ERROR_NO_DAEMON, "no event loop: %s", uv_strerror(failure));
    daemon->loop.data = daemon;
    daemon->started_ms = daemon->last_request_ms = uv_now(&daemon->loop);
    for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
        if (uv_signal_init(&daemon->loop, &daemon->signals[i]) == 0)
            uv_signal_start(&daemon->signals[i], on_signal, stop_signals[i]);
    uv_timer_init(&daemon->loop, &daemon->tick);
    uv_timer_start(&daemon->tick, on_tick, TICK_MS, TICK_MS);
    return true;
}

static bool open_store(struct daemon *daemon, struct error *error)
{
    const struct store_settings settings = {
        .directory = residence_directory(&daemon->residence),
        .max_bytes = daemon->settings.max_size,
        .identity = daemon->build.identity,
        .layers = &daemon->layers,
        .daemon = daemon,
        .on_evicted = on_evicted,
        .on_turnover = on_turnover,
        .on_prefetched = on_prefetched,
    };
    if (!layers_open(&daemon->layers, daemon->settings.packs, daemon->build.identity))
        return error_out_of_memory(error);
    daemon->store = store_open(&daemon->loop, &settings, error);
    return daemon->store != nullptr;
}

bool daemon_open(struct daemon *daemon, struct error *error)
{
    const struct settings *settings = &daemon->settings;
    if (residence_take(&daemon->residence, settings->directory, settings->socket, error) &&
        build_identify(&daemon->build, residence_directory(&daemon->residence), error) &&
        open_loop(daemon, error) && remote_open(&daemon->loop, settings, &daemon->remote, error) &&
        hot_open(&daemon->hot, daemon->build.identity, settings->memory_size, error) &&
        open_store(daemon, error) && listener_start(&daemon->listener, daemon, error)) {
        pool_open(&daemon->pool, daemon);
        TAILQ_INIT(&daemon->blobs.calls);
        misses_open(&daemon->misses);
        background_start(daemon);
        return true;
    }
    residence_stop_listening(&daemon->residence);
    return false;
}

static void close_handle(uv_handle_t *handle, void *)
{
    if (!uv_is_closing(handle))
        uv_close(handle, nullptr);
}

void daemon_run(struct daemon *daemon)
{
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    remote_close(&daemon->remote);
    store_close(daemon->store);
    uv_walk(&daemon->loop, close_handle, nullptr);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    uv_loop_close(&daemon->loop);
    misses_close(&daemon->misses);
    layers_close(&daemon->layers);
    failures_free(&daemon->failures);
    applications_free(&daemon->applications);
    hot_close(&daemon->hot);
    residence_unlock(&daemon->residence);
}
