#include "daemon/listener.h"

#include "daemon/daemon.h"
#include "daemon/session.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#define MAX_SESSIONS 4096U

/* The library reconnects when it next needs to, so an idle client loses nothing by this. */
static void make_room(struct listener *listener)
{
    struct session *victim;
    TAILQ_FOREACH (victim, &listener->sessions, link)
        if (!session_is_busy(victim))
            break;
    session_end(victim ? victim : TAILQ_FIRST(&listener->sessions));
}

static void on_connection(uv_poll_t *poll, int, int)
{
    struct listener *listener = CONTAINER_OF(poll, struct listener, poll);
    const int socket = platform_accept(listener->daemon->residence.listener);
    uid_t user;
    if (socket < 0) {
        listener->is_resting = errno != EAGAIN && errno != EINTR && errno != ECONNABORTED;
        if (listener->is_resting)
            uv_poll_stop(poll);
    } else if (!platform_peer_user(socket, &user) || user != geteuid()) {
        close(socket);
    } else {
        if (listener->session_count >= listener->max_sessions)
            make_room(listener);
        session_begin(listener->daemon, socket);
    }
}

bool listener_start(struct listener *listener, struct daemon *daemon, struct error *error)
{
    /* A session may hold a few descriptors, and the table and the workers need their own. */
    struct rlimit files = {};
    getrlimit(RLIMIT_NOFILE, &files);
    const rlim_t affordable = files.rlim_cur / (FRAME_MAX_DESCRIPTORS + 3);
    listener->max_sessions = (size_t)MAX(MIN(affordable, MAX_SESSIONS), 1);
    listener->daemon = daemon;
    TAILQ_INIT(&listener->sessions);
    const int failure = uv_poll_init(&daemon->loop, &listener->poll, daemon->residence.listener);
    if (failure)
        return error_set(error, SHC_ERROR_NO_DAEMON, "cannot listen: %s", uv_strerror(failure));
    uv_poll_start(&listener->poll, UV_READABLE, on_connection);
    return true;
}

void listener_stop(struct listener *listener)
{
    listener->is_resting = false;
    uv_close((uv_handle_t *)&listener->poll, nullptr);
}

void listener_end_sessions(struct listener *listener)
{
    while (!TAILQ_EMPTY(&listener->sessions))
        session_end(TAILQ_FIRST(&listener->sessions));
    hit_drain_close(&listener->spare_drain);
}

void listener_tick(struct listener *listener)
{
    if (listener->is_resting)
        uv_poll_start(&listener->poll, UV_READABLE, on_connection);
    listener->is_resting = false;
    for (struct session *session = TAILQ_FIRST(&listener->sessions), *next; session;
         session = next) {
        next = TAILQ_NEXT(session, link);
        session_tick(session);
    }
}

void listener_drain_hits(struct listener *listener)
{
    struct session *session;
    TAILQ_FOREACH (session, &listener->sessions, link)
        hit_drain_run(&session->drain, listener->daemon, session->application);
}
