/* Growing and reading byte strings. Both sides remember their first failure, so a caller makes
 * all its calls and checks `failed` once. */
#ifndef COMMON_BUFFER_H
#define COMMON_BUFFER_H

#include "common/util.h"

#include <stdint.h>
#include <string.h>

/* Bytes that somebody else owns. */
struct span {
    const uint8_t *data;
    size_t size;
};

static inline struct span span_of(const void *data, size_t size)
{
    return (struct span){(const uint8_t *)data, size};
}

/* Zeroed means empty. */
struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool borrowed; /* `data` is the caller's storage, not the heap's */
    bool failed;
};

/* A buffer that allocates only once it outgrows `storage`. */
static inline struct buffer buffer_over(void *storage, size_t capacity)
{
    return (struct buffer){(uint8_t *)storage, 0, capacity, true, false};
}

static inline struct span buffer_span(const struct buffer *buffer)
{
    return span_of(buffer->data, buffer->size);
}

bool buffer_grow(struct buffer *buffer, size_t extra);
void buffer_free(struct buffer *buffer);
/* Keeps a NUL after the text, which `size` does not count. */
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* Makes room for `extra` more bytes without counting them in `size`. */
static inline bool buffer_reserve(struct buffer *buffer, size_t extra)
{
    return (buffer->data && extra <= buffer->capacity - buffer->size) || buffer_grow(buffer, extra);
}

/* Adds `size` uninitialized bytes and returns them, or NULL. */
static inline void *buffer_extend(struct buffer *buffer, size_t size)
{
    if (!buffer_reserve(buffer, size))
        return nullptr;
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

static inline void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    void *end = size ? buffer_extend(buffer, size) : nullptr;
    if (end)
        memcpy(end, data, size);
}

static inline void buffer_append_u32(struct buffer *buffer, uint32_t value)
{
    buffer_append(buffer, &value, sizeof value);
}

/* Appends the length, the bytes, and one to four NULs up to a whole word. */
void buffer_append_sized(struct buffer *buffer, struct span bytes);

struct reader {
    struct span rest;
    bool failed;
};

static inline struct reader reader_of(struct span bytes)
{
    return (struct reader){bytes, false};
}

/* Returns the next `size` bytes in place, or NULL if there are fewer. */
static inline const void *reader_take(struct reader *reader, size_t size)
{
    if (reader->failed || size > reader->rest.size) {
        reader->failed = true;
        return nullptr;
    }
    const uint8_t *start = reader->rest.data;
    if (size)
        reader->rest = span_of(start + size, reader->rest.size - size);
    return start;
}

static inline const void *reader_take_array(struct reader *reader, size_t count, size_t item_size)
{
    size_t size;
    return reader_take(reader, __builtin_mul_overflow(count, item_size, &size) ? SIZE_MAX : size);
}

/* Copies the next bytes, or zeroes if there are too few. */
static inline void reader_copy(struct reader *reader, void *out, size_t size)
{
    const void *start = reader_take(reader, size);
    if (start)
        memcpy(out, start, size);
    else
        memset(out, 0, size);
}

static inline uint32_t reader_u32(struct reader *reader)
{
    uint32_t value;
    reader_copy(reader, &value, sizeof value);
    return value;
}

/* Reads what buffer_append_sized wrote. The result is always followed by a NUL, even on failure. */
static inline struct span reader_sized(struct reader *reader)
{
    const uint32_t size = reader_u32(reader);
    const uint8_t *start = (const uint8_t *)reader_take_array(reader, size / 4 + 1, 4);
    if (start && start[size] == 0)
        return span_of(start, size);
    reader->failed = true;
    return span_of("", 0);
}

#endif
