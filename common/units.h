#ifndef COMMON_UNITS_H
#define COMMON_UNITS_H

#include "common/error.h"

/* Reads "4096", "512K", "1.5G" or "64 MiB" in any letter case. Units are powers of 1024. */
bool parse_size(const char *text, uint64_t *bytes, struct error *error);
/* Reads true, yes, on or 1 as 1, and their opposites as 0, in any letter case. */
bool parse_bool(const char *text, uint32_t *value);

#endif
