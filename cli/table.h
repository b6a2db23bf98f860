/* Aligned columns on standard output. Any text may go in a cell. */
#ifndef CLI_TABLE_H
#define CLI_TABLE_H

#include "common/buffer.h"

#include <jansson.h>
#include <stdio.h>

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
/* A first row, set off from what was printed before. */
#define TABLE_HEADING(table, ...) (putchar('\n'), TABLE_ROW(table, __VA_ARGS__))
void table_add_row(struct table *table, const char *const *cells);
/* A row of a table with two columns. */
void table_add_pair(struct table *table, const char *name, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* The same with append_plain's text, unless the value is missing or an empty list. */
void table_add_value(struct table *table, const char *name, json_t *value);
/* Also empties it. */
void table_print(struct table *table);

#endif
