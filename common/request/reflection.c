#include "common/request/reflection.h"

static bool range_fits(shc_range range, size_t count)
{
    return range.first <= count && range.count <= count - range.first;
}

/* Every row starts with its name. */
static bool names_fit(const void *rows, size_t count, size_t row_size, size_t names_size)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t name;
        memcpy(&name, (const uint8_t *)rows + i * row_size, sizeof name);
        if (name >= names_size)
            return false;
    }
    return true;
}

static bool references_fit(const shc_reflection *tables, size_t names_size)
{
    for (size_t i = 0; i < tables->entry_point_count; i++) {
        const shc_entry_info *entry = &tables->entry_points[i];
        if (!range_fits(entry->inputs, tables->variable_count) ||
            !range_fits(entry->outputs, tables->variable_count) ||
            !range_fits(entry->resources, tables->resource_count))
            return false;
    }
    for (size_t i = 0; i < tables->resource_count; i++)
        if (!range_fits(tables->resources[i].members, tables->member_count))
            return false;
#define NAMES_FIT(row) \
    names_fit(tables->row##s, tables->row##_count, sizeof *tables->row##s, names_size)
    return NAMES_FIT(constant) && NAMES_FIT(entry_point) && NAMES_FIT(variable) &&
           NAMES_FIT(resource) && NAMES_FIT(member);
}

bool reflection_read(struct span code, shc_reflection *reflection)
{
    *reflection = (shc_reflection){};
    struct reader reader = reader_of(code);
    struct reflection_header header;
    reader_copy(&reader, &header, sizeof header);
    if (header.magic != REFLECTION_MAGIC || (uintptr_t)code.data % sizeof(uint64_t))
        return false;
    shc_reflection tables = {};
#define TAKE(row)                            \
    tables.row##_count = header.row##_count; \
    tables.row##s = reader_take_array(&reader, header.row##_count, sizeof *tables.row##s)
    TAKE(constant);
    TAKE(entry_point);
    TAKE(variable);
    TAKE(resource);
    TAKE(member);
    const struct span names = reader.rest;
    if (reader.failed || !names.size || names.data[names.size - 1] ||
        !references_fit(&tables, names.size))
        return false;
    tables.names = (const char *)names.data;
    *reflection = tables;
    return true;
}
