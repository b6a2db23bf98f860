#ifndef COMMON_BOUNDS_H
#define COMMON_BOUNDS_H

#include "common/util.h"

/* The formats' own bounds. The daemon's settings can only lower the first two. */
#define LIMIT_INPUT_BYTES (64 * MIB)
#define LIMIT_BLOB_BYTES (256 * MIB)
#define LIMIT_RESULT_BYTES (256 * MIB)
#define LIMIT_REQUEST_BYTES (64 * MIB)
#define LIMIT_LIST_ENTRIES 65536U
#define LIMIT_NAME_BYTES 255U
#define LIMIT_BLOB_KEY_BYTES (64 * KIB)
#define LIMIT_NULL_ELEMENTS (1U << 24)
#define LIMIT_INTERFACE_ELEMENTS 65536U

#endif
