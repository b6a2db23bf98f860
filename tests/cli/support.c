#include "tests/cli/support.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

const char *out;
const char *err;
static struct buffer out_bytes;
static struct buffer err_bytes;
static json_t *lines;

static void forget_output(void)
{
    buffer_free(&out_bytes);
    buffer_free(&err_bytes);
    json_decref(lines);
    lines = nullptr;
}

void run(int status, const char *format, ...)
{
    char *command;
    va_list arguments;
    va_start(arguments, format);
    ck_assert(vasprintf(&command, format, arguments) >= 0);
    va_end(arguments);
    forget_output();
    const int got = shell(&out_bytes, "(%s) 2>%s/.stderr </dev/null", command, scratch);
    err_bytes = read_file(".stderr");
    out = (const char *)out_bytes.data;
    err = (const char *)err_bytes.data;
    ck_assert_msg(got == status, "%.500s: status %d, not %d: %.2000s", command, got, status, err);
    free(command);
}

static pid_t start_on(int terminal, const char *command)
{
    const pid_t child = fork();
    ck_assert(child >= 0);
    if (child)
        return child;
    setsid();
    ioctl(terminal, TIOCSCTTY, 0);
    for (int stream = 0; stream < 3; stream++)
        dup2(terminal, stream);
    execl("/bin/sh", "sh", "-c", command, (char *)nullptr);
    _exit(127);
}

void run_on_terminal(int status, const char *command, const char *cue, const char *keys)
{
    forget_output();
    const int screen = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    ck_assert(screen >= 0 && grantpt(screen) == 0 && unlockpt(screen) == 0);
    const int terminal = open(ptsname(screen), O_RDWR | O_NOCTTY | O_CLOEXEC);
    struct termios before;
    struct termios after;
    ck_assert(terminal >= 0 && tcgetattr(screen, &before) == 0);
    ioctl(terminal, TIOCSWINSZ, &(struct winsize){.ws_row = 40, .ws_col = 100});
    const pid_t child = start_on(terminal, command);
    close(terminal);

    char part[4096];
    buffer_printf(&out_bytes, "%s", "");
    for (ssize_t got; (got = read(screen, part, sizeof part)) > 0;) {
        buffer_printf(&out_bytes, "%.*s", (int)got, part);
        if (cue && fnmatch(cue, (const char *)out_bytes.data, 0) == 0) {
            ck_assert(write(screen, keys, strlen(keys)) > 0);
            cue = nullptr;
        }
    }
    out = (const char *)out_bytes.data;
    err = "";
    int ending;
    ck_assert(waitpid(child, &ending, 0) == child && tcgetattr(screen, &after) == 0);
    close(screen);
    const int got = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
    ck_assert_msg(got == status, "%s: status %d, not %d: %.2000s", command, got, status, out);
    ck_assert(before.c_lflag == after.c_lflag && before.c_cc[VSUSP] == after.c_cc[VSUSP]);
}

size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}

static json_t *parse_lines(void)
{
    json_t *parsed = json_array();
    for (const char *at = out; *at; at += strcspn(at, "\n") + 1) {
        json_t *line = json_loadb(at, strcspn(at, "\n"), 0, nullptr);
        ck_assert_msg(line && strchr(at, '\n'), "not a line of JSON: %.500s", at);
        json_array_append_new(parsed, line);
    }
    return parsed;
}

json_t *member_at(size_t line, const char *path)
{
    lines = lines ? lines : parse_lines();
    json_t *value = json_array_get(lines, line);
    for (const char *at = path; *at; at += strspn(at, ".")) {
        const size_t size = strcspn(at, ".");
        value = json_is_array(value) ? json_array_get(value, strtoul(at, nullptr, 10))
                                     : json_object_getn(value, at, size);
        at += size;
    }
    return value;
}

const char *text_at(size_t line, const char *path)
{
    const char *text = json_string_value(member_at(line, path));
    ck_assert_msg(text, "no text %s in line %zu of: %.2000s", path, line, out);
    return text;
}

int64_t integer_at(size_t line, const char *path)
{
    const json_t *number = member_at(line, path);
    ck_assert_msg(json_is_integer(number), "no number %s in line %zu of: %.2000s", path, line, out);
    return json_integer_value(number);
}

void save_text(const char *path, const char *text)
{
    save(path, span_of(text, strlen(text)));
}

void save_compiled(const char *path, const char *source_path)
{
    struct buffer module = tool_compile_file(source_path);
    save(path, buffer_span(&module));
    buffer_free(&module);
}

struct key convert(const char *arguments)
{
    run(0, "shadercache convert %s --json", arguments);
    struct key key;
    ck_assert_int_eq(snprintf(key.digits, sizeof key.digits, "%s", text_at(0, "key")), 32);
    return key;
}
