#ifndef COMMON_ERROR_H
#define COMMON_ERROR_H

#include "common/shadercache-types.h"
#include "common/util.h"

/* Why something failed, in words fit for the user. */
struct error {
    shc_status status;
    char message[1024];
};

/* All return false, so that a failing function can end with `return error_set(...)`. */
bool error_set(struct error *error, shc_status status, const char *format, ...) PRINTF_LIKE(3, 4);
/* Appends ": " and the description of errno. */
bool error_set_errno(struct error *error, shc_status status, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Puts "CONTEXT: " before the present message. */
bool error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
bool error_out_of_memory(struct error *error);

#endif
