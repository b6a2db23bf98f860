/* Module handles. A hit starts by waiting for its handle to come from memory, so handles are small
 * and share pages, apart from their bytes. */
#ifndef CLIENT_LIB_MODULE_H
#define CLIENT_LIB_MODULE_H

#include "client-lib/shadercache.h"

struct shc_module {
    shc_hash hash;
    union {
        uint8_t *bytes;
        shc_module *next_free;
    };
    size_t size;
};

#endif
