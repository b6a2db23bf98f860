#include "cli/table.h"

#include "cli/cli.h"
#include "cli/text.h"

#include <stdarg.h>
#include <stdlib.h>

/* One very long name must not widen every row. */
#define MAX_PADDED_COLUMNS 60U

struct cell {
    size_t start;
    size_t size;
    size_t width;
};

void table_add_row(struct table *table, const char *const *cells)
{
    for (size_t column = 0; table->columns[column]; column++) {
        const char *text = cells[column] ? cells[column] : "";
        struct cell *cell = checked(buffer_extend(&table->cells, sizeof *cell));
        cell->start = table->text.size;
        cell->width = text_append_safe(&table->text, span_of(text, strlen(text)), false);
        cell->size = table->text.size - cell->start;
        if (cell->width <= MAX_PADDED_COLUMNS)
            table->widths[column] = MAX(table->widths[column], cell->width);
    }
}

void table_add_pair(struct table *table, const char *name, const char *format, ...)
{
    char *value;
    va_list arguments;
    va_start(arguments, format);
    const int size = vasprintf(&value, format, arguments);
    va_end(arguments);
    TABLE_ROW(table, name, checked(size < 0 ? nullptr : value));
    free(value);
}

void table_add_value(struct table *table, const char *name, json_t *value)
{
    if (!value || (json_is_array(value) && !json_array_size(value)))
        return;
    struct buffer text = {};
    append_plain(&text, value);
    TABLE_ROW(table, name, (const char *)text.data);
    buffer_free(&text);
}

static void print_row(const struct table *table, const struct cell *cells)
{
    size_t gap = table->indent;
    for (size_t column = 0; table->columns[column]; column++) {
        const struct cell *cell = &cells[column];
        const size_t padding = table->widths[column] - MIN(cell->width, table->widths[column]);
        const bool is_right = table->columns[column] == 'r';
        gap += is_right ? padding : 0;
        if (cell->size) {
            printf("%*s", (int)gap, "");
            fwrite(table->text.data + cell->start, 1, cell->size, stdout);
            gap = 0;
        }
        gap += 2 + (is_right ? 0 : padding);
    }
    putchar('\n');
}

void table_print(struct table *table)
{
    const struct cell *cells = (const struct cell *)table->cells.data;
    for (size_t at = 0; at < table->cells.size / sizeof *cells; at += strlen(table->columns))
        print_row(table, cells + at);
    buffer_free(&table->text);
    buffer_free(&table->cells);
    *table = (struct table){.columns = table->columns, .indent = table->indent};
}
