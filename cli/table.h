/* Aligned columns on standard output. Any text may go in a cell. */
#ifndef CLI_TABLE_H
#define CLI_TABLE_H

#include "common/buffer.h"

#define TABLE_MAX_COLUMNS 12

struct table {
    /* A letter for each column: 'l' or 'r', for the side that it is aligned to. */
    const char *columns;
    unsigned indent;
    /* Zero at the start. */
    struct buffer text;
    struct buffer cells;
    size_t widths[TABLE_MAX_COLUMNS];
};

/* Takes a string for each column. */
#define TABLE_ROW(table, ...) table_add_row(table, (const char *[TABLE_MAX_COLUMNS]){__VA_ARGS__})
void table_add_row(struct table *table, const char *const *cells);
/* A row of a table with two columns. */
void table_add_pair(struct table *table, const char *name, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Also empties it. */
void table_print(struct table *table);

#endif
