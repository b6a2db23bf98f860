#include "common/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(struct error *error, const char *text)
{
    const size_t used = strlen(error->message);
    const size_t length = strnlen(text, sizeof error->message - 1 - used);
    memcpy(error->message + used, text, length);
    error->message[used + length] = '\0';
}

PRINTF_LIKE(3, 0)
static void describe(struct error *error, const char *cause, const char *format, va_list arguments)
{
    vsnprintf(error->message, sizeof error->message, format, arguments);
    if (cause) {
        append(error, ": ");
        append(error, cause);
    }
}

bool error_set(struct error *error, shc_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(error, nullptr, format, arguments);
    va_end(arguments);
    error->status = status;
    return false;
}

bool error_set_errno(struct error *error, shc_status status, const char *format, ...)
{
    const char *cause = strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    describe(error, cause, format, arguments);
    va_end(arguments);
    error->status = status;
    return false;
}

bool error_prefix(struct error *error, const char *format, ...)
{
    const struct error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    describe(error, cause.message, format, arguments);
    va_end(arguments);
    return false;
}

bool error_out_of_memory(struct error *error)
{
    return error_set(error, SHC_ERROR_NO_MEMORY, "out of memory");
}
