#include "daemon/remote/address.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>

#define TCP_SCHEME "redis://"
#define UNIX_SCHEME "redis+unix://"
#define DEFAULT_PORT 6379
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool refuse(struct error *error, const char *cause)
{
    return error_set(error, SHC_ERROR_INVALID,
                     "%s; expected " TCP_SCHEME "[[USER:]PASSWORD@]HOST[:PORT][/DB] or " UNIX_SCHEME
                     "/PATH, with %%XX for any of @/?%% in a password",
                     cause);
}

static bool skip(const char **text, const char *prefix)
{
    const bool matches = strncasecmp(*text, prefix, strlen(prefix)) == 0;
    if (matches)
        *text += strlen(prefix);
    return matches;
}

/* Moves `text` up to the first of `stops`. False for a bad escape or too long a part. */
static bool take_part(const char **text, const char *stops, char *part, size_t capacity)
{
    const char *at = *text;
    size_t size = 0;
    for (; *at && !strchr(stops, *at); at++) {
        char letter = *at;
        if (letter == '%') {
            if (!isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]))
                return false;
            letter = (char)strtoul((char[]){at[1], at[2], '\0'}, nullptr, 16);
            at += 2;
        }
        if (!letter || size + 1 == capacity)
            return false;
        part[size++] = letter;
    }
    part[size] = '\0';
    *text = at;
    return true;
}

static bool take_number(const char **text, uint32_t least, uint32_t most, uint32_t *number)
{
    char *end;
    const unsigned long value = strtoul(*text, &end, 10);
    const bool fits = isdigit((unsigned char)**text) && value >= least && value <= most;
    *number = (uint32_t)value;
    *text = end;
    return fits;
}

static bool take_login(const char **text, struct remote_address *address)
{
    if ((*text)[strcspn(*text, "@/")] != '@')
        return true;
    const bool has_user = (*text)[strcspn(*text, ":@")] == ':';
    return (!has_user ||
            (take_part(text, ":", address->user, sizeof address->user) && skip(text, ":"))) &&
           take_part(text, "@", address->password, sizeof address->password) && skip(text, "@");
}

static bool take_host(const char **text, struct remote_address *address)
{
    const bool is_bracketed = skip(text, "[");
    if (!take_part(text, is_bracketed ? "]" : ":/?", address->host, sizeof address->host) ||
        (is_bracketed && !skip(text, "]")))
        return false;
    for (const char *at = address->host; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(is_bracketed ? "-._:%" : "-._", *at))
            return false;
    return address->host[0];
}

static bool parse_tcp(const char *text, struct remote_address *address, struct error *error)
{
    if (!take_host(&text, address))
        return refuse(error, "the host's name is missing or malformed");
    if (skip(&text, ":") && !take_number(&text, 1, UINT16_MAX, &address->port))
        return refuse(error, "the port is not a number from 1 to 65535");
    if ((skip(&text, "/") && *text && !take_number(&text, 0, INT32_MAX, &address->database)) ||
        *text)
        return refuse(error, "only a database's number may follow the host");
    return true;
}

static bool parse_unix(const char *text, struct remote_address *address, struct error *error)
{
    address->local.sun_family = AF_UNIX;
    if (*text != '/')
        return refuse(error, "the socket's path is not absolute");
    if (!take_part(&text, "?", address->local.sun_path, sizeof address->local.sun_path))
        return refuse(error, "the socket's path is too long or has a bad escape");
    if ((skip(&text, "?db=") && !take_number(&text, 0, INT32_MAX, &address->database)) || *text)
        return refuse(error, "only ?db=NUMBER may follow the socket's path");
    return true;
}

bool remote_address_parse(const char *url, struct remote_address *address, struct error *error)
{
    *address = (struct remote_address){.port = DEFAULT_PORT};
    if (skip(&url, "rediss://"))
        return refuse(error, "TLS is not built in, and needs a tunnel such as stunnel");
    const bool is_unix = skip(&url, UNIX_SCHEME);
    if (!is_unix && !skip(&url, TCP_SCHEME))
        return refuse(error, "the URL's scheme is unknown");
    if (!take_login(&url, address))
        return refuse(error, "the user or password is too long or has a bad escape");
    /* What is left is shown, so it must not be the tail of a password. */
    if (strchr(url, '@'))
        return refuse(error, "an @ is out of place");
    snprintf(address->shown, sizeof address->shown, "%s%s", is_unix ? UNIX_SCHEME : TCP_SCHEME,
             url);
    return (is_unix ? parse_unix : parse_tcp)(url, address, error);
}

bool remote_address_read_password(struct remote_address *address, const char *path,
                                  struct error *error)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return error_set_errno(error, SHC_ERROR_INVALID, "%s", path);
    char text[sizeof address->password + sizeof BYTE_ORDER_MARK] = "";
    const size_t size = fread(text, 1, sizeof text - 1, file);
    const bool is_read = !ferror(file) || error_set_errno(error, SHC_ERROR_INVALID, "%s", path);
    fclose(file);
    if (!is_read)
        return false;
    const char *line = text;
    skip(&line, BYTE_ORDER_MARK);
    size_t length = strcspn(line, "\r\n");
    while (length && isblank((unsigned char)line[length - 1]))
        length--;
    if (strlen(text) != size || !length || length >= sizeof address->password)
        return error_set(error, SHC_ERROR_INVALID,
                         "%s: the first line must be a password of 1 to %zu bytes of UTF-8", path,
                         sizeof address->password - 1);
    memcpy(address->password, line, length);
    address->password[length] = '\0';
    return true;
}
