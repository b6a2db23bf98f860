/* Connections to the daemon. A blocking call has one to itself while it lasts, so threads never
 * wait for each other; idle ones are kept for the next call. */
#ifndef CLIENT_LIB_LINK_H
#define CLIENT_LIB_LINK_H

#include "client-lib/client.h"
#include "common/frame.h"

#include <sys/types.h>

struct link {
    shc_client *client;
    int socket; /* -1 in a forked child */
    pid_t daemon_pid;
    bool in_use;
    bool was_kept_waiting; /* for its last reply */
    LIST_ENTRY(link) sibling;
};

/* These start a daemon if they may and must. Only link_take may reuse a connection. */
struct link *link_open(shc_client *client, struct error *error);
struct link *link_open_with_view(shc_client *client, shc_hash first_input, struct error *error);
struct link *link_take(shc_client *client, struct error *error);
/* Never starts one. */
struct link *link_open_if_running(shc_client *client, struct error *error);
void link_give_back(struct link *link);
void link_close(struct link *link);
/* For a broken link: the idle ones, which lead to the same daemon, and the view go with it. */
void link_close_broken(struct link *link);

/* Both fail once the daemon has been silent for the client's timeout. */
bool link_send(struct link *link, struct message *message, struct error *error);
/* Skips signs of life. It also fails at `give_up_ms`, unless that is 0. */
bool link_receive(struct link *link, struct frame *frame, int64_t give_up_ms, struct error *error);
/* False if the time comes first. */
bool link_wait(const struct link *link, bool for_writing, int64_t until_ms);
bool link_explain(const struct link *link, enum transfer state, struct error *error);
bool link_malformed_reply(struct error *error);

/* These need the library's lock. */
void links_forget_daemon(shc_client *client);
void links_disown(shc_client *client);
void links_free(shc_client *client);

/* How often a request is tried when its daemon goes away. */
#define LINK_ATTEMPTS 4

/* Sends a message that is safe to repeat, and waits for its reply, which the caller clears. Returns
 * the link, still taken, or NULL. */
struct link *link_exchange(shc_client *client, struct message *message, int64_t give_up_ms,
                           struct frame *reply, struct error *error);

#endif
