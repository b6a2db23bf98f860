#include "cli/text.h"

#include "cli/cli.h"
#include "cli/progress.h"

#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>
#include <wchar.h>

#define JSON_FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

static bool overrides_direction(wchar_t character)
{
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

/* Returns the first character's width, or -1 if it must be escaped. */
static int measure(struct span text, size_t *size)
{
    /* Loading a locale takes as long as a hit, so it waits until there is a use for it. */
    static bool has_locale;
    *size = 1;
    if (text.data[0] < 0x80)
        return text.data[0] >= ' ' && text.data[0] != 0x7f ? 1 : -1;
    if (!has_locale)
        setlocale(LC_CTYPE, "C.UTF-8");
    has_locale = true;
    wchar_t character;
    const size_t used = mbrtowc(&character, (const char *)text.data, text.size, &(mbstate_t){});
    if (used > text.size)
        return -1;
    const int width = overrides_direction(character) ? -1 : wcwidth(character);
    *size = width < 0 ? 1 : used;
    return width;
}

size_t text_append_safe(struct buffer *out, struct span text, bool keep_lines)
{
    size_t columns = 0;
    for (size_t at = 0, size; at < text.size; at += size) {
        const uint8_t byte = text.data[at];
        const int width = measure(span_of(text.data + at, text.size - at), &size);
        if (width >= 0 || (keep_lines && (byte == '\n' || byte == '\t')))
            buffer_append(out, text.data + at, size);
        else
            buffer_printf(out, "\\x%02x", byte);
        columns += width < 0 ? 4 : (size_t)width;
    }
    checked(out->failed ? nullptr : out);
    return columns;
}

static void write_and_free(struct buffer *text, FILE *stream)
{
    if (text->size)
        fwrite(text->data, 1, text->size, stream);
    buffer_free(text);
}

void print_safe(const char *text)
{
    struct buffer safe = {};
    text_append_safe(&safe, span_of(text, text ? strlen(text) : 0), false);
    write_and_free(&safe, stdout);
}

void print_file_heading(const char *path)
{
    static bool is_first = true;
    fputs(is_first ? "== " : "\n== ", stdout);
    is_first = false;
    print_safe(path);
    putchar('\n');
}

bool output_is_terminal(void)
{
    static int answer = -1;
    if (answer < 0)
        answer = isatty(STDOUT_FILENO);
    return answer;
}

void print_code(struct span code)
{
    if (!output_is_terminal()) {
        fwrite(code.data, 1, code.size, stdout);
        return;
    }
    struct buffer safe = {};
    text_append_safe(&safe, code, true);
    write_and_free(&safe, stdout);
}

void print_error(const char *subject, const char *message)
{
    struct buffer line = {};
    buffer_printf(&line, "shadercache: ");
    if (subject) {
        text_append_safe(&line, span_of(subject, strlen(subject)), false);
        buffer_printf(&line, ": ");
    }
    /* Later lines are indented, so that none can pass for a message of its own. */
    for (const char *at = message; *at;) {
        const size_t size = strcspn(at, "\n");
        text_append_safe(&line, span_of(at, size), true);
        at += size + strspn(at + size, "\n");
        buffer_printf(&line, *at ? "\n    " : "\n");
    }
    progress_clear();
    fflush(stdout);
    write_and_free(&line, stderr);
}

void print_json(const json_t *value, bool may_indent)
{
    size_t flags = JSON_FLAGS;
    flags |= may_indent && output_is_terminal() ? JSON_INDENT(2) : JSON_COMPACT;
    json_dumpf(value, stdout, flags | (output_is_terminal() ? JSON_ENSURE_ASCII : 0));
    putchar('\n');
}

bool flush_output(struct error *error)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    error_set_errno(error, SHC_ERROR_STORAGE, "cannot write to standard output");
    /* `shadercache ls | head` needs no complaint. */
    struct pollfd output = {.fd = STDOUT_FILENO};
    if (poll(&output, 1, 0) > 0 && output.revents & (POLLERR | POLLHUP))
        error->message[0] = '\0';
    return false;
}

uint64_t number_at(const json_t *object, const char *name)
{
    return (uint64_t)json_integer_value(json_object_get(object, name));
}

const char *string_at(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

bool is_true_at(const json_t *object, const char *name)
{
    return json_is_true(json_object_get(object, name));
}

static int append_piece(const char *piece, size_t size, void *text)
{
    buffer_printf(text, "%.*s", (int)size, piece);
    return 0;
}

void append_json(struct buffer *text, const json_t *value, size_t flags)
{
    json_dump_callback(value, append_piece, text, JSON_FLAGS | flags);
}

void append_plain(struct buffer *text, json_t *value)
{
    buffer_printf(text, "%s",
                  !value || json_is_null(value) ? "none"
                  : json_is_string(value)       ? json_string_value(value)
                                                : "");
    if (json_is_number(value) || json_is_boolean(value))
        append_json(text, value, 0);
    const char *separator = "";
    size_t index;
    const char *name;
    json_t *member;
    json_array_foreach (value, index, member) {
        buffer_printf(text, "%s", index ? ", " : "");
        append_plain(text, member);
    }
    json_object_foreach (value, name, member) {
        buffer_printf(text, json_is_array(member) ? "%s%s=[" : "%s%s=", separator, name);
        append_plain(text, member);
        buffer_printf(text, "%s", json_is_array(member) ? "]" : "");
        separator = " ";
    }
    checked(text->failed ? nullptr : text);
}
