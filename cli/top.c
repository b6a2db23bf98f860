#include "cli/misses.h"
#include "cli/report.h"
#include "cli/signals.h"
#include "cli/text.h"
#include "common/clock.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* The alternate screen, without a cursor, and cutting long lines instead of wrapping them. */
#define ENTER_SCREEN "\033[?1049h\033[?25l\033[?7l"
#define LEAVE_SCREEN "\033[?7h\033[?25h\033[?1049l"
#define CLEAR_SCREEN "\033[H\033[J"
#define OVERVIEW_ROWS 19
#define MIN_INTERVAL_SECONDS 0.05

static struct termios keyboard;
static bool has_keyboard;

static void leave_screen(void)
{
    if (has_keyboard)
        tcsetattr(STDIN_FILENO, TCSANOW, &keyboard);
    /* Not stdio, as a signal handler comes here. If the terminal is gone there is nothing to do. */
    [[maybe_unused]] const ssize_t ignored =
        write(STDOUT_FILENO, LEAVE_SCREEN, strlen(LEAVE_SCREEN));
}

static void enter_screen(void)
{
    has_keyboard = tcgetattr(STDIN_FILENO, &keyboard) == 0;
    on_fatal_signal(leave_screen);
    struct termios single_keys = keyboard;
    single_keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    single_keys.c_cc[VMIN] = 1;
    /* Suspending would leave the shell on our screen. */
    single_keys.c_cc[VSUSP] = _POSIX_VDISABLE;
    if (has_keyboard)
        tcsetattr(STDIN_FILENO, TCSANOW, &single_keys);
    fputs(ENTER_SCREEN, stdout);
}

/* False if the user quits. */
static bool pause_for(double seconds)
{
    const int64_t until_ms = monotonic_ms() + (int64_t)(seconds * 1000);
    struct pollfd keys = {has_keyboard ? STDIN_FILENO : -1, POLLIN, 0};
    for (int64_t left; (left = until_ms - monotonic_ms()) > 0;) {
        char key;
        if (poll(&keys, 1, (int)MIN(left, INT32_MAX)) > 0 &&
            (read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == 'Q'))
            return false;
    }
    return true;
}

/* The rows that each of the two lists may take. */
static size_t list_rows(void)
{
    struct winsize window = {};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    return window.ws_row ? (size_t)MAX((window.ws_row - OVERVIEW_ROWS) / 2, 1) : 10;
}

static void draw(struct cli *cli, json_t *stats, json_t *earlier)
{
    const size_t rows = list_rows();
    /* A new daemon counts from zero. */
    if (number_at(stats, "pid") != number_at(earlier, "pid"))
        earlier = nullptr;
    report_overview(stats);
    report_applications(stats, earlier, rows);
    json_t *misses = misses_fetch(cli, rows);
    if (number_at(misses, "total"))
        putchar('\n');
    print_miss_list(misses);
    json_decref(misses);
}

/* Takes over `stats`. */
static bool watch(struct cli *cli, json_t *stats, double interval, uint64_t count, bool has_screen)
{
    json_t *earlier = nullptr;
    bool succeeded;
    for (uint64_t shown = 0;;) {
        fputs(has_screen ? CLEAR_SCREEN : shown && !cli->json ? "\n" : "", stdout);
        if (stats && cli->json)
            print_json(stats, false);
        else if (stats)
            draw(cli, stats, earlier);
        else if (!cli->json)
            puts("No daemon answers.");
        if (has_screen)
            fputs("\nPress q to quit.", stdout);
        json_decref(earlier);
        earlier = stats;
        succeeded = flush_output(&cli->error);
        if (!succeeded || ++shown == count || !pause_for(interval))
            break;
        stats = report_fetch(cli);
    }
    json_decref(earlier);
    return succeeded;
}

static bool run(struct cli *cli)
{
    double interval = 1;
    uint64_t count = 0;
    if (!flag_duration(cli, "interval", &interval) || !flag_count(cli, "count", &count))
        return false;
    if (interval < MIN_INTERVAL_SECONDS)
        return usage_error(cli, "--interval must be at least 50ms");
    json_t *stats = report_fetch(cli);
    /* Watching must not bring back a daemon that somebody stops. */
    if (!stats || !open_client(cli, SHC_CLIENT_NO_START | SHC_CLIENT_NO_SHARED_MEMORY)) {
        json_decref(stats);
        return false;
    }
    const bool has_screen = output_is_terminal() && !cli->json && !count;
    if (has_screen)
        enter_screen();
    const bool succeeded = watch(cli, stats, interval, count, has_screen);
    if (has_screen)
        leave_screen();
    return succeeded;
}

/* clang-format off */
static const struct flag flags[] = {
    {.name = "interval", .value = "TIME", .help = "how often to update (default: 1s)", .letter = 'd'},
    {.name = "count", .value = "N", .help = "print this many updates, one below the other, and end", .letter = 'n'},
    {}
};
/* clang-format on */

const struct command top_command = {
    .name = "top",
    .summary = "Watch hit rates, applications and misses live",
    .details = "Press q to quit. With --json, each update is a line such as 'stats --json' prints.",
    .flags = {flags},
    .run = run};
