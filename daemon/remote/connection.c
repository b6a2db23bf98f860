#include "daemon/remote/connection.h"

#include "daemon/remote/value.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdarg.h>
#include <unistd.h>
#include <uv.h>

/* Waiting uses patience up, and each byte moved earns a microsecond back, up to the timeout. So
 * both silence and less than 1 MB/s, at which converting is quicker, end the connection. */
static void earn_patience(struct connection *connection, size_t bytes)
{
    connection->patience_us =
        MIN(connection->patience_us + (int64_t)bytes, connection->timeout_ms * INT64_C(1000));
}

static void renew_patience(struct connection *connection)
{
    connection->patience_us = connection->timeout_ms * INT64_C(1000);
}

static bool await(struct connection *connection, short events, struct error *error)
{
    for (;;) {
        const uint64_t started_ns = uv_hrtime();
        const int ready = poll(&(struct pollfd){connection->socket, events, 0}, 1,
                               (int)(connection->patience_us / 1000));
        const int64_t waited_us = (int64_t)((uv_hrtime() - started_ns) / 1000);
        connection->patience_us = MAX(connection->patience_us - waited_us, 0);
        if (ready > 0)
            return true;
        if (ready == 0 || errno != EINTR)
            return error_set(error, SHC_ERROR_TIMEOUT, "no answer in %u ms (remote_timeout_ms)",
                             connection->timeout_ms);
    }
}

static bool finish_connecting(struct connection *connection, struct error *error)
{
    int failure = errno;
    if (failure == EINPROGRESS || failure == EINTR) {
        if (!await(connection, POLLOUT, error))
            return false;
        getsockopt(connection->socket, SOL_SOCKET, SO_ERROR, &failure,
                   &(socklen_t){sizeof failure});
    }
    errno = failure;
    return !failure || error_set_errno(error, SHC_ERROR_STORAGE, "cannot connect");
}

static bool connect_to(struct connection *connection, const struct sockaddr *peer, socklen_t size,
                       struct error *error)
{
    const int stream = connection->socket = socket(peer->sa_family, SOCK_STREAM, 0);
    if (stream < 0)
        return error_set_errno(error, SHC_ERROR_STORAGE, "cannot connect");
    fcntl(stream, F_SETFD, FD_CLOEXEC);
    fcntl(stream, F_SETFL, O_NONBLOCK);
    if (peer->sa_family != AF_UNIX)
        setsockopt(stream, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (connect(stream, peer, size) == 0 || finish_connecting(connection, error))
        return true;
    close(stream);
    return false;
}

/* The addresses share one timeout, so each attempt begins after the last that failed. */
static bool connect_to_host(struct connection *connection, struct error *error)
{
    const struct addrinfo *first =
        resolver_find(&connection->resolver, connection->address->host, connection->address->port,
                      connection->timeout_ms, error);
    if (!first)
        return false;
    uint32_t count = 0;
    for (const struct addrinfo *at = first; at; at = at->ai_next)
        count++;
    for (uint32_t tried = 0; tried < count && connection->patience_us; tried++) {
        const struct addrinfo *at = first;
        for (uint32_t i = connection->failed_addresses % count; i; i--)
            at = at->ai_next;
        if (connect_to(connection, at->ai_addr, at->ai_addrlen, error))
            return true;
        connection->failed_addresses++;
    }
    resolver_forget(&connection->resolver);
    return false;
}

/* The server's words are left out, as it may quote the password back. */
static bool expect_ok(struct connection *connection, const char *what, struct error *error)
{
    redisReply *reply = connection_reply(connection, error);
    const bool is_ok =
        reply && (reply->type == REDIS_REPLY_STATUS ||
                  error_set(error, SHC_ERROR_INVALID, "the server refused %s", what));
    freeReplyObject(reply);
    return is_ok;
}

static bool log_in(struct connection *connection, struct error *error)
{
    const struct remote_address *address = connection->address;
    const bool has_login = address->user[0] || address->password[0];
    if (address->user[0])
        connection_queue(connection, "AUTH %s %s", address->user, address->password);
    else if (has_login)
        connection_queue(connection, "AUTH %s", address->password);
    if (address->database)
        connection_queue(connection, "SELECT %u", address->database);
    return (!has_login || expect_ok(connection, "the user or password", error)) &&
           (!address->database || expect_ok(connection, "the database's number", error));
}

bool connection_open(struct connection *connection, struct error *error)
{
    const struct sockaddr_un *local = &connection->address->local;
    renew_patience(connection);
    if (!(local->sun_path[0]
              ? connect_to(connection, (const struct sockaddr *)local, sizeof *local, error)
              : connect_to_host(connection, error)))
        return false;
    connection->reader = redisReaderCreate();
    if (!connection->reader) {
        close(connection->socket);
        return error_out_of_memory(error);
    }
    if (log_in(connection, error))
        return true;
    connection_close(connection);
    return false;
}

void connection_close(struct connection *connection)
{
    if (!connection->reader)
        return;
    close(connection->socket);
    redisReaderFree(connection->reader);
    connection->reader = nullptr;
    buffer_free(&connection->commands);
    connection->sent = connection->received = 0;
}

void connection_free(struct connection *connection)
{
    connection_close(connection);
    resolver_forget(&connection->resolver);
}

void connection_queue(struct connection *connection, const char *format, ...)
{
    char *command;
    va_list arguments;
    va_start(arguments, format);
    const int size = redisvFormatCommand(&command, format, arguments);
    va_end(arguments);
    renew_patience(connection);
    if (size < 0) {
        connection->commands.failed = true;
        return;
    }
    buffer_append(&connection->commands, command, (size_t)size);
    redisFreeCommand(command);
}

/* A failure to send shows when reading, after whatever the server said before it hung up. */
static void send_some(struct connection *connection)
{
    struct buffer *commands = &connection->commands;
    if (!commands->size)
        return;
    const ssize_t sent = send(connection->socket, commands->data + connection->sent,
                              commands->size - connection->sent, MSG_NOSIGNAL);
    if (sent > 0) {
        connection->sent += (size_t)sent;
        earn_patience(connection, (size_t)sent);
    }
    if (connection->sent == commands->size || (sent < 0 && errno != EAGAIN && errno != EINTR))
        connection->sent = commands->size = 0;
}

static bool receive_some(struct connection *connection, struct error *error)
{
    char bytes[32 * KIB];
    const ssize_t got = recv(connection->socket, bytes, sizeof bytes, 0);
    if (got == 0)
        return error_set(error, SHC_ERROR_STORAGE, "the server closed the connection");
    if (got < 0)
        return errno == EAGAIN || errno == EINTR ||
               error_set_errno(error, SHC_ERROR_STORAGE, "the connection broke");
    earn_patience(connection, (size_t)got);
    connection->received += (size_t)got;
    if (connection->received > VALUE_MAX_STORED_BYTES)
        return error_set(error, SHC_ERROR_LIMIT, "a reply is larger than any entry can be");
    return redisReaderFeed(connection->reader, bytes, (size_t)got) == REDIS_OK ||
           error_out_of_memory(error);
}

redisReply *connection_ready_reply(struct connection *connection)
{
    void *reply = nullptr;
    redisReaderGetReply(connection->reader, &reply);
    if (reply)
        connection->received = 0;
    return reply;
}

static bool move_bytes(struct connection *connection, struct error *error)
{
    if (connection->commands.failed)
        return error_out_of_memory(error);
    if (connection->reader->err)
        return error_set(error, SHC_ERROR_INVALID, "the answer is not in Redis's protocol");
    send_some(connection);
    return await(connection, connection->commands.size ? POLLIN | POLLOUT : POLLIN, error) &&
           receive_some(connection, error);
}

redisReply *connection_reply(struct connection *connection, struct error *error)
{
    redisReply *reply;
    while (!(reply = connection_ready_reply(connection)) && move_bytes(connection, error)) {
    }
    return reply;
}

bool reply_complaint(const redisReply *reply, struct error *error)
{
    error_set(error, SHC_ERROR_INVALID, "the server said: %.200s",
              reply->type == REDIS_REPLY_ERROR ? reply->str : "something unexpected");
    for (char *at = error->message; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    return false;
}
