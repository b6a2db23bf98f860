#include "client-lib/module.h"

#include "client-lib/client.h"
#include "client-lib/input.h"
#include "common/hash.h"

#include <stdlib.h>

#define SHELF_BYTES 4096U

/* Aligned to its size, so that a handle leads to it. */
struct shelf {
    LIST_ENTRY(shelf) link;
    shc_module *first_free;
    size_t taken;
    shc_module handles[];
};

#define SHELF_HANDLES ((SHELF_BYTES - sizeof(struct shelf)) / sizeof(shc_module))

/* Under the library's lock. */
static LIST_HEAD(, shelf) shelves_with_room;

static void add_shelf(void)
{
    struct shelf *shelf = aligned_alloc(SHELF_BYTES, SHELF_BYTES);
    if (!shelf)
        return;
    *shelf = (struct shelf){};
    for (size_t i = SHELF_HANDLES; i--;) {
        shelf->handles[i].next_free = shelf->first_free;
        shelf->first_free = &shelf->handles[i];
    }
    LIST_INSERT_HEAD(&shelves_with_room, shelf, link);
}

static shc_module *take_handle(void)
{
    library_lock();
    if (LIST_EMPTY(&shelves_with_room))
        add_shelf();
    struct shelf *shelf = LIST_FIRST(&shelves_with_room);
    shc_module *handle = shelf ? shelf->first_free : nullptr;
    if (handle) {
        shelf->first_free = handle->next_free;
        if (++shelf->taken == SHELF_HANDLES)
            LIST_REMOVE(shelf, link);
    }
    library_unlock();
    return handle;
}

static void give_back(shc_module *handle)
{
    struct shelf *shelf = (struct shelf *)((uint8_t *)handle - (uintptr_t)handle % SHELF_BYTES);
    library_lock();
    if (shelf->taken-- == SHELF_HANDLES)
        LIST_INSERT_HEAD(&shelves_with_room, shelf, link);
    handle->next_free = shelf->first_free;
    shelf->first_free = handle;
    if (!shelf->taken) {
        LIST_REMOVE(shelf, link);
        free(shelf);
    }
    library_unlock();
}

shc_status shc_module_create(const void *code, size_t size, shc_module **created)
{
    struct error error;
    if (!created)
        return SHC_ERROR_INVALID;
    *created = nullptr;
    if (!input_check(code, size, &error))
        return error.status;
    uint8_t *bytes = library_watch_forks() ? malloc(size) : nullptr;
    shc_module *module = bytes ? take_handle() : nullptr;
    if (!module) {
        free(bytes);
        return SHC_ERROR_NO_MEMORY;
    }
    memcpy(bytes, code, size);
    *module = (shc_module){.hash = hash_bytes(bytes, size), .bytes = bytes, .size = size};
    *created = module;
    return SHC_OK;
}

void shc_module_destroy(shc_module **module)
{
    if (module && *module) {
        free((*module)->bytes);
        give_back(*module);
        *module = nullptr;
    }
}
