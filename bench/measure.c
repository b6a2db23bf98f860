#include "bench/measure.h"

#include "common/clock.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static struct buffer missed;
static const char *heading;

double now_us(void)
{
    return (double)clock_ns(CLOCK_MONOTONIC) / 1e3;
}

const char *text(const char *format, ...)
{
    char *result;
    va_list arguments;
    va_start(arguments, format);
    REQUIRE(vasprintf(&result, format, arguments) >= 0);
    va_end(arguments);
    return result;
}

void samples_add(struct samples *samples, double value)
{
    buffer_append(&samples->values, &value, sizeof value);
}

static int compare_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

double samples_at(struct samples *samples, double fraction)
{
    double *values = (double *)samples->values.data;
    const size_t count = samples->values.size / sizeof *values;
    REQUIRE(count && !samples->values.failed);
    qsort(values, count, sizeof *values, compare_doubles);
    return values[MIN((size_t)(fraction * (double)count), count - 1)];
}

void samples_free(struct samples *samples)
{
    buffer_free(&samples->values);
}

static const char *figure(double value, enum unit unit)
{
    static const char *const names[][3] = {{"µs", "ms", "s"}, {"B", "KB", "MB"}};
    size_t scale = 0;
    for (; scale < 2 && value >= 999.5; scale++)
        value /= 1000;
    return text(value >= 999.5 ? "%.0f %s" : "%.3g %s", value, names[unit][scale]);
}

static const char *ratio(double value)
{
    return value <= 0.5 ? text(value < 0.001 ? "1/%.0f" : "1/%.3g", 1 / value)
                        : text("%.2f", value);
}

void report_heading(const char *format, ...)
{
    char *title;
    va_list arguments;
    va_start(arguments, format);
    REQUIRE(vasprintf(&title, format, arguments) >= 0);
    va_end(arguments);
    heading = title;
    printf("\n### %s\n\n| What | Ours | Peer or floor | Its figure | Ratio | Target |\n"
           "|---|--:|---|--:|--:|---|\n",
           title);
}

void report(struct comparison row)
{
    const bool is_met = row.ours <= row.target * row.peer;
    printf("| %s | %s | %s | %s | %s | %s |\n", row.what, figure(row.ours, row.unit), row.peer_name,
           figure(row.peer, row.unit), ratio(row.ours / row.peer),
           row.target > 0 ? text("%s: %s", ratio(row.target), is_met ? "met" : "**missed**") : "");
    fflush(stdout);
    if (row.target > 0 && !is_met) {
        row.what = text("%s: %s", heading, row.what);
        buffer_append(&missed, &row, sizeof row);
    }
}

static double gap(const struct comparison *row)
{
    return row->ours / row->peer / row->target;
}

static int compare_gaps(const void *left, const void *right)
{
    return compare_doubles(&(double){gap(right)}, &(double){gap(left)});
}

void report_gaps(void)
{
    struct comparison *rows = (struct comparison *)missed.data;
    const size_t count = missed.size / sizeof *rows;
    puts(count ? "\n### Missed targets\n" : "\nEvery target was met.");
    if (count)
        qsort(rows, count, sizeof *rows, compare_gaps);
    for (size_t i = 0; i < count; i++)
        printf("- %s, against %s: %.2f times the target\n", rows[i].what, rows[i].peer_name,
               gap(&rows[i]));
}

void draw_chart(const char *path, const char *title, const struct bar *bars, size_t count)
{
    constexpr int LEFT = 250;
    constexpr int DECADE = 90;
    constexpr int ROW = 26;
    constexpr int TOP = 44;
    FILE *file = fopen(path, "w");
    REQUIRE(file);
    const size_t bottom = TOP + ROW * count;
    fprintf(file,
            "<svg xmlns='http://www.w3.org/2000/svg' width='780' height='%zu' "
            "font-family='sans-serif' font-size='13'>\n<rect width='100%%' height='100%%' "
            "fill='white'/>\n<text x='12' y='24' font-weight='bold'>%s</text>\n",
            bottom + 32, title);
    for (int decade = 0; decade <= 5; decade++)
        fprintf(file,
                "<path d='M%d %dV%zu' stroke='#ddd'/><text x='%d' y='%zu' text-anchor='middle' "
                "fill='#666'>%s</text>\n",
                LEFT + DECADE * decade, TOP - 4, bottom, LEFT + DECADE * decade, bottom + 18,
                figure(pow(10, decade - 1), UNIT_US));
    for (size_t i = 0; i < count; i++) {
        const double width = fmax(DECADE * (log10(bars[i].us) + 1), 1);
        const size_t y = TOP + ROW * i;
        fprintf(file,
                "<text x='%d' y='%zu' text-anchor='end'>%s</text><rect x='%d' y='%zu' "
                "width='%.0f' height='18' fill='%s'/><text x='%.0f' y='%zu'>%s</text>\n",
                LEFT - 8, y + 14, bars[i].name, LEFT, y, width,
                bars[i].is_ours ? "#1a6fc4" : "#aab", LEFT + width + 6, y + 14,
                figure(bars[i].us, UNIT_US));
    }
    REQUIRE(fputs("</svg>\n", file) >= 0 && fclose(file) == 0);
}
