#include "common/directive.h"

static void advance(struct span *text, size_t size)
{
    *text = span_of(text->data + size, text->size - size);
}

static bool skip_prefix(struct span *text, const char *prefix)
{
    const size_t length = strlen(prefix);
    if (text->size < length || memcmp(text->data, prefix, length) != 0)
        return false;
    advance(text, length);
    return true;
}

struct span text_without_bom(struct span text)
{
    skip_prefix(&text, "\xef\xbb\xbf");
    return text;
}

static bool skip_continuation(struct span *text)
{
    return skip_prefix(text, "\\\r\n") || skip_prefix(text, "\\\n") || skip_prefix(text, "\\\r");
}

static bool skip_block_comment(struct span *text)
{
    if (!skip_prefix(text, "/*"))
        return false;
    const uint8_t *end = memmem(text->data, text->size, "*/", 2);
    advance(text, end ? (size_t)(end - text->data) + 2 : text->size);
    return true;
}

static void skip_space(struct span *text)
{
    while (skip_prefix(text, " ") || skip_prefix(text, "\t") || skip_block_comment(text) ||
           skip_continuation(text))
        continue;
}

static struct span take_line(struct span *text)
{
    const uint8_t *start = text->data;
    bool in_comment = false;
    bool in_string = false;
    while (text->size && *text->data != '\n' && *text->data != '\r') {
        const bool in_code = !in_comment && !in_string;
        in_string ^= *text->data == '"';
        if (in_code && skip_prefix(text, "//"))
            in_comment = true;
        else if (!skip_continuation(text) && !(in_code && skip_block_comment(text)))
            advance(text, 1);
    }
    const struct span line = span_of(start, (size_t)(text->data - start));
    advance(text, MIN(text->size, 1));
    return line;
}

static bool is_word_character(uint8_t c)
{
    return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

bool directive_take(struct span *operands, const char *token)
{
    skip_space(operands);
    struct span rest = *operands;
    if (!skip_prefix(&rest, token) ||
        (is_word_character((uint8_t)*token) && rest.size && is_word_character(*rest.data)))
        return false;
    *operands = rest;
    return true;
}

bool directive_find(struct span *text, const char *name, struct span *operands)
{
    /* Lines are read only as far as the name's last occurrence. */
    for (const uint8_t *next; (next = memmem(text->data, text->size, name, strlen(name)));) {
        while (text->data <= next) {
            *operands = take_line(text);
            if (directive_take(operands, "#") && directive_take(operands, name))
                return true;
        }
    }
    return false;
}

bool directive_take_file_name(struct span *operands, struct span *name)
{
    const int closer = directive_take(operands, "\"")  ? '"'
                       : directive_take(operands, "<") ? '>'
                                                       : 0;
    const uint8_t *end = closer ? memchr(operands->data, closer, operands->size) : nullptr;
    if (!end)
        return false;
    *name = span_of(operands->data, (size_t)(end - operands->data));
    advance(operands, name->size + 1);
    return true;
}
