#include "cli/progress.h"

#include "cli/format.h"
#include "cli/text.h"
#include "common/clock.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define QUIET_AT_FIRST_MS 250
#define REDRAW_EVERY_MS 80
#define MAX_BAR_COLUMNS 40

static struct {
    const char *label; /* NULL without a terminal */
    int64_t started_ms;
    int64_t next_draw_ms;
    int drawn_columns;
} bar;

void progress_start(const char *label)
{
    bar.label = isatty(STDERR_FILENO) ? label : nullptr;
    bar.started_ms = monotonic_ms();
    bar.next_draw_ms = bar.started_ms + QUIET_AT_FIRST_MS;
}

void progress_clear(void)
{
    if (bar.drawn_columns)
        fprintf(stderr, "\r%*s\r", bar.drawn_columns, "");
    bar.drawn_columns = 0;
}

void progress_update(uint64_t done, uint64_t total)
{
    if (!bar.label || !total || monotonic_ms() < bar.next_draw_ms)
        return;
    bar.next_draw_ms = monotonic_ms() + REDRAW_EVERY_MS;
    const double share = (double)MIN(done, total) / (double)total;
    const double spent_us = (double)(monotonic_ms() - bar.started_ms) * 1000;
    char left[48] = "";
    if (done)
        snprintf(left, sizeof left, ", %s left",
                 format_duration((uint64_t)(spent_us / share - spent_us)).text);

    struct winsize window = {};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    const int room = (window.ws_col ? window.ws_col : 80) - 1;
    const int length = MAX(MIN(room - (int)strlen(bar.label) - 45, MAX_BAR_COLUMNS), 5);
    char cells[MAX_BAR_COLUMNS + 1] = {};
    memset(cells, '.', (size_t)length);
    memset(cells, '#', (size_t)(share * length));
    char line[256];
    const int size = snprintf(line, sizeof line, "%s [%s] %s of %s%s", bar.label, cells,
                              format_count(done).text, format_count(total).text, left);
    bar.drawn_columns = MIN(MAX(size, bar.drawn_columns), room);
    fprintf(stderr, "\r%-*.*s", bar.drawn_columns, room, line);
}
