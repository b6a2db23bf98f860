/* Clocks, samples and the report. Any failure ends the benchmark with a message. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "common/buffer.h"

#include <err.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 : errx(1, "%s:%d: %s does not hold", __FILE__, __LINE__, #condition))

double now_us(void);

/* Zeroed means empty. */
struct samples {
    struct buffer values;
};

void samples_add(struct samples *samples, double value);
double samples_at(struct samples *samples, double fraction);
void samples_free(struct samples *samples);

static inline double samples_median(struct samples *samples)
{
    return samples_at(samples, 0.5);
}

enum unit {
    UNIT_US,
    UNIT_BYTES
};

/* One line of the report. Less is better for both figures. */
struct comparison {
    const char *what;
    double ours;
    const char *peer_name;
    double peer;
    double target; /* the most that ours / peer should be, or 0 */
    enum unit unit;
};

PRINTF_LIKE(1, 2) void report_heading(const char *format, ...);
void report(struct comparison row);
/* Ranks the rows that missed their targets, the worst first. */
void report_gaps(void);

/* Bars on a logarithmic scale, in µs. */
struct bar {
    const char *name;
    double us;
    bool is_ours;
};

void draw_chart(const char *path, const char *title, const struct bar *bars, size_t count);

/* Formats into memory that lasts. */
PRINTF_LIKE(1, 2) const char *text(const char *format, ...);

#endif
