/* The values of the flags that were given, and complaints about them. */
#include "cli/cli.h"
#include "common/units.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>

bool usage_error(struct cli *cli, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cli->error.message, sizeof cli->error.message, format, arguments);
    va_end(arguments);
    cli->is_misused = true;
    return false;
}

bool flag_error(struct cli *cli, const char *name)
{
    cli->is_misused = true;
    return error_prefix(&cli->error, "--%s", name);
}

const char *flag_next(const struct cli *cli, const char *name, size_t *cursor)
{
    while (*cursor < cli->argument_count) {
        const struct argument *argument = &cli->arguments[(*cursor)++];
        if (strcmp(argument->flag->name, name) == 0)
            return argument->value;
    }
    return nullptr;
}

const char *flag_value(const struct cli *cli, const char *name)
{
    const char *last = nullptr;
    size_t cursor = 0;
    for (const char *value; (value = flag_next(cli, name, &cursor));)
        last = value;
    return last;
}

bool flag_is_single(struct cli *cli, const char *name)
{
    size_t cursor = 0;
    flag_next(cli, name, &cursor);
    return !flag_next(cli, name, &cursor) || usage_error(cli, "--%s can be given only once", name);
}

bool flag_count(struct cli *cli, const char *name, uint64_t *count)
{
    const char *text = flag_value(cli, name);
    if (!text)
        return true;
    char *end;
    *count = strtoull(text, &end, 10);
    return (isdigit((unsigned char)*text) && !*end && *count >= 1 && *count <= INT32_MAX) ||
           usage_error(cli, "--%s: '%s' is not a whole number from 1 to %d", name, text, INT32_MAX);
}

bool flag_size(struct cli *cli, const char *name, uint64_t *bytes)
{
    const char *text = flag_value(cli, name);
    return !text || parse_size(text, bytes, &cli->error) || flag_error(cli, name);
}

bool flag_duration(struct cli *cli, const char *name, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1},     {"ms", 1e-3}, {"s", 1},     {"m", 60},
                 {"h", 3600}, {"d", 86400}, {"w", 604800}};
    const char *text = flag_value(cli, name);
    if (!text)
        return true;
    char *end;
    const double number = strtod(text, &end);
    const bool is_number = end != text && end == text + strspn(text, "0123456789.");
    for (size_t i = 0; is_number && number < 1e9 && i < ARRAY_SIZE(units); i++) {
        if (strcmp(end, units[i].name) == 0) {
            *seconds = number * units[i].seconds;
            return true;
        }
    }
    return usage_error(cli, "--%s: '%s' is not a time such as 90s, 15m, 12h, 30d or 2w", name,
                       text);
}
