#include "common/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool buffer_grow(struct buffer *buffer, size_t extra)
{
    uint8_t *data = nullptr;
    size_t capacity = 0;
    if (!buffer->failed && extra <= SIZE_MAX / 2 - buffer->size) {
        capacity = MAX(buffer->size + extra, MAX(buffer->capacity * 2, 256));
        data = realloc(buffer->borrowed ? nullptr : buffer->data, capacity);
    }
    if (!data) {
        buffer->failed = true;
        return false;
    }
    if (buffer->borrowed && buffer->data)
        memcpy(data, buffer->data, buffer->size);
    *buffer = (struct buffer){.data = data, .size = buffer->size, .capacity = capacity};
    return true;
}

void buffer_free(struct buffer *buffer)
{
    if (!buffer->borrowed)
        free(buffer->data);
    *buffer = (struct buffer){};
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(nullptr, 0, format, arguments);
    va_end(arguments);
    if (length < 0 || !buffer_reserve(buffer, (size_t)length + 1)) {
        buffer->failed = true;
        return;
    }
    va_start(arguments, format);
    vsnprintf((char *)buffer->data + buffer->size, (size_t)length + 1, format, arguments);
    va_end(arguments);
    buffer->size += (size_t)length;
}

void buffer_append_sized(struct buffer *buffer, struct span bytes)
{
    static const uint8_t zeroes[4];
    if (bytes.size >= UINT32_MAX) {
        buffer->failed = true;
        return;
    }
    buffer_append_u32(buffer, (uint32_t)bytes.size);
    buffer_append(buffer, bytes.data, bytes.size);
    buffer_append(buffer, zeroes, 4 - bytes.size % 4);
}
