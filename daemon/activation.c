#include "daemon/activation.h"

#include "common/location.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIRST_HANDED_DESCRIPTOR 3

static int socket_option(int socket, int name)
{
    int value = 0;
    getsockopt(socket, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
    return value;
}

bool activation_take(int *listener, struct sockaddr_un *address, struct error *error)
{
    const char *addressee = environment_value("LISTEN_PID");
    const char *count = environment_value("LISTEN_FDS");
    const int socket = FIRST_HANDED_DESCRIPTOR;
    *listener = -1;
    if (!addressee || !count || strtol(addressee, nullptr, 10) != getpid())
        return true;
    *address = (struct sockaddr_un){};
    if (strcmp(count, "1") != 0 || !socket_option(socket, SO_ACCEPTCONN) ||
        socket_option(socket, SO_TYPE) != SOCK_STREAM ||
        getsockname(socket, (struct sockaddr *)address, &(socklen_t){sizeof *address - 1}) != 0 ||
        address->sun_family != AF_UNIX || !address->sun_path[0])
        return error_set(
            error, SHC_ERROR_INVALID,
            "socket activation must pass one listening Unix stream socket with a path");
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    fcntl(socket, F_SETFL, O_NONBLOCK);
    *listener = socket;
    return true;
}
