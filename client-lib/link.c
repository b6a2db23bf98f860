#include "client-lib/link.h"

#include "client-lib/reach.h"
#include "client-lib/view.h"
#include "common/clock.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_IDLE_LINKS 8
#define PROMPT_REPLY_NS 300000U

bool link_wait(const struct link *link, bool for_writing, int64_t until_ms)
{
    struct pollfd watch = {link->socket, for_writing ? POLLIN | POLLOUT : POLLIN, 0};
    for (int64_t left; (left = until_ms - monotonic_ms()) > 0;)
        if (poll(&watch, 1, (int)MIN(left, INT32_MAX)) != 0)
            return true;
    return false;
}

bool link_malformed_reply(struct error *error)
{
    return error_set(error, SHC_ERROR_NO_DAEMON, "the daemon sent a malformed reply");
}

bool link_explain(const struct link *link, enum transfer state, struct error *error)
{
    switch (state) {
    case TRANSFER_DONE:
        return true;
    case TRANSFER_BLOCKED:
        return error_set(error, SHC_ERROR_TIMEOUT, "the daemon did not answer within %u ms",
                         link->client->timeout_ms);
    case TRANSFER_NO_MEMORY:
        return error_out_of_memory(error);
    case TRANSFER_TOO_LARGE:
        return link_malformed_reply(error);
    default:
        return error_set(error, SHC_ERROR_NO_DAEMON, "the daemon closed the connection");
    }
}

bool link_send(struct link *link, struct message *message, struct error *error)
{
    message->sent = 0;
    int64_t until_ms = 0;
    for (;;) {
        const size_t before = message->sent;
        const enum transfer state = message_send(link->socket, message);
        if (state != TRANSFER_BLOCKED)
            return link_explain(link, state, error);
        if (!until_ms || message->sent != before)
            until_ms = monotonic_ms() + link->client->timeout_ms;
        const int64_t left = until_ms - monotonic_ms();
        if (left <= 0)
            return link_explain(link, state, error);
        poll(&(struct pollfd){link->socket, POLLOUT, 0}, 1, (int)left);
    }
}

/* Waking a thread takes as long as a prompt reply does, so while replies are prompt it stays awake
 * for them. */
static bool await_reply(struct link *link, int64_t until_ms)
{
    const uint64_t prompt_until_ns = clock_ns(CLOCK_MONOTONIC) + PROMPT_REPLY_NS;
    while (!link->was_kept_waiting && clock_ns(CLOCK_MONOTONIC) < prompt_until_ns)
        if (poll(&(struct pollfd){link->socket, POLLIN, 0}, 1, 0) != 0)
            return true;
    const bool has_come = link_wait(link, false, until_ms);
    link->was_kept_waiting = clock_ns(CLOCK_MONOTONIC) > prompt_until_ns;
    return has_come;
}

bool link_receive(struct link *link, struct frame *frame, int64_t give_up_ms, struct error *error)
{
    int64_t until_ms = monotonic_ms() + link->client->timeout_ms;
    for (;;) {
        if (give_up_ms && give_up_ms < until_ms)
            until_ms = give_up_ms;
        if (link->socket >= 0 && !await_reply(link, until_ms))
            return link_explain(link, TRANSFER_BLOCKED, error);
        const size_t before = frame->received;
        const enum transfer state = frame_receive(link->socket, frame, FRAME_MAX_BYTES);
        if (frame->received != before)
            until_ms = monotonic_ms() + link->client->timeout_ms;
        if (state == TRANSFER_DONE && frame->header.type == MESSAGE_ALIVE)
            frame_clear(frame);
        else if (state != TRANSFER_BLOCKED)
            return link_explain(link, state, error);
    }
}

static void discard(struct link *link)
{
    if (link->client->view_link == link)
        view_retire(link->client);
    LIST_REMOVE(link, sibling);
    if (link->socket >= 0)
        close(link->socket);
    free(link);
}

static void discard_links(shc_client *client, bool even_in_use)
{
    view_retire(client);
    for (struct link *link = LIST_FIRST(&client->links), *next; link; link = next) {
        next = LIST_NEXT(link, sibling);
        if (even_in_use || !link->in_use)
            discard(link);
    }
}

void links_forget_daemon(shc_client *client)
{
    discard_links(client, false);
}

void links_free(shc_client *client)
{
    discard_links(client, true);
}

void links_disown(shc_client *client)
{
    struct link *link;
    LIST_FOREACH (link, &client->links, sibling) {
        if (link->socket >= 0)
            close(link->socket);
        link->socket = -1;
    }
    discard_links(client, false);
}

void link_close(struct link *link)
{
    library_lock();
    discard(link);
    library_unlock();
}

void link_close_broken(struct link *link)
{
    shc_client *client = link->client;
    library_lock();
    /* A link disowned at fork says nothing about the daemon. */
    if (link->socket >= 0)
        links_forget_daemon(client);
    discard(link);
    reclaim_sweep();
    library_unlock();
}

static bool accept_welcome(struct link *link, const struct frame *reply, bool with_view,
                           struct error *error)
{
    struct reader reader = frame_reader(reply);
    struct welcome welcome;
    reader_copy(&reader, &welcome, sizeof welcome);
    if (reply->header.type != MESSAGE_WELCOME || welcome.magic != PROTOCOL_MAGIC)
        return error_set(error, SHC_ERROR_NO_DAEMON, "the socket is not a shadercache daemon's");
    link->daemon_pid = (pid_t)welcome.pid;
    library_lock();
    if (with_view && !link->client->view_link) {
        link->client->view_link = link;
        if (reply->descriptor_count >= 2)
            view_install(link->client, reply->descriptors[0], reply->descriptors[1]);
        if (reply->descriptor_count >= 3)
            view_add_segment(link->client, welcome.segment_serial, reply->descriptors[2]);
    }
    library_unlock();
    return true;
}

static bool greet(struct link *link, const shc_hash *first_input, struct error *error)
{
    const char *name = link->client->application;
    const struct hello hello = {.magic = PROTOCOL_MAGIC,
                                .protocol_version = PROTOCOL_VERSION,
                                .table_version = first_input ? HOT_TABLE_VERSION : 0,
                                .first_input = first_input ? *first_input : (shc_hash){}};
    struct message message = {
        .type = MESSAGE_HELLO,
        .parts = {span_of(&hello, sizeof hello), span_of(name, strnlen(name, LIMIT_NAME_BYTES))}};
    struct frame reply = {};
    const bool greeted = link_send(link, &message, error) && link_receive(link, &reply, 0, error) &&
                         accept_welcome(link, &reply, first_input != nullptr, error);
    frame_clear(&reply);
    return greeted;
}

/* The socket is made under the lock, so that no fork comes between making and listing it. */
static struct link *link_new(shc_client *client, struct error *error)
{
    struct link *link = malloc(sizeof *link);
    if (!link) {
        error_out_of_memory(error);
        return nullptr;
    }
    library_lock();
    *link = (struct link){.client = client, .socket = platform_socket(), .in_use = true};
    if (link->socket < 0)
        error_set_errno(error, SHC_ERROR_NO_DAEMON, "cannot make a socket");
    LIST_INSERT_HEAD(&client->links, link, sibling);
    library_unlock();
    if (link->socket >= 0)
        return link;
    link_close(link);
    return nullptr;
}

static struct link *connect_and_greet(shc_client *client, bool may_start,
                                      const shc_hash *first_input, struct error *error)
{
    may_start = may_start && !(client->flags & SHC_CLIENT_NO_START);
    /* A daemon that is on its way out accepts and then hangs up. */
    for (int attempt = 0; attempt < LINK_ATTEMPTS; attempt++) {
        struct link *link = link_new(client, error);
        if (!link)
            return nullptr;
        const bool reached = reach_daemon(client, link->socket, may_start, error);
        if (reached && greet(link, first_input, error))
            return link;
        link_close(link);
        if (!reached || error->status != SHC_ERROR_NO_DAEMON)
            break;
    }
    return nullptr;
}

struct link *link_open(shc_client *client, struct error *error)
{
    return connect_and_greet(client, true, nullptr, error);
}

struct link *link_open_if_running(shc_client *client, struct error *error)
{
    return connect_and_greet(client, false, nullptr, error);
}

struct link *link_open_with_view(shc_client *client, shc_hash first_input, struct error *error)
{
    return connect_and_greet(client, true, &first_input, error);
}

struct link *link_take(shc_client *client, struct error *error)
{
    library_lock();
    struct link *link = LIST_FIRST(&client->links);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow LIST_REMOVE to the head. */
    while (link && link->in_use)
        link = LIST_NEXT(link, sibling);
    if (link)
        link->in_use = true;
    library_unlock();
    return link ? link : link_open(client, error);
}

void link_give_back(struct link *link)
{
    library_lock();
    size_t idle = 0;
    const struct link *other;
    LIST_FOREACH (other, &link->client->links, sibling)
        idle += !other->in_use;
    link->in_use = false;
    if (link->socket < 0 || (idle >= MAX_IDLE_LINKS && link != link->client->view_link))
        discard(link);
    library_unlock();
}

struct link *link_exchange(shc_client *client, struct message *message, int64_t give_up_ms,
                           struct frame *reply, struct error *error)
{
    for (int attempt = 0; attempt < LINK_ATTEMPTS; attempt++) {
        struct link *link = link_take(client, error);
        if (!link)
            return nullptr;
        if (link_send(link, message, error) && link_receive(link, reply, give_up_ms, error))
            return link;
        frame_clear(reply);
        if (error->status != SHC_ERROR_NO_DAEMON) {
            link_close(link);
            break;
        }
        link_close_broken(link);
    }
    return nullptr;
}
