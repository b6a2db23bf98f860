/* Where the remote is, and how to log in. No message made here quotes the URL, as it may hold a
 * password. */
#ifndef DAEMON_REMOTE_ADDRESS_H
#define DAEMON_REMOTE_ADDRESS_H

#include "common/error.h"

#include <sys/un.h>

struct remote_address {
    struct sockaddr_un local; /* its path is empty for TCP */
    char host[256];
    uint32_t port;
    uint32_t database;
    char user[256];
    char password[1024];
    char shown[320]; /* the URL without user and password */
};

/* redis://[[USER:]PASSWORD@]HOST[:PORT][/DATABASE] or
 * redis+unix://[[USER:]PASSWORD@]/PATH[?db=DATABASE], with percent escapes. */
bool remote_address_parse(const char *url, struct remote_address *address, struct error *error);
/* Takes the password from the file's first line. */
bool remote_address_read_password(struct remote_address *address, const char *path,
                                  struct error *error);

#endif
