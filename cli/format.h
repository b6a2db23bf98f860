/* Numbers and keys as people read them. */
#ifndef CLI_FORMAT_H
#define CLI_FORMAT_H

#include <stdint.h>

struct short_text {
    char text[32];
};

struct short_text format_count(uint64_t count);                /* 1,510 */
struct short_text format_size(uint64_t bytes);                 /* 20.3 KiB */
struct short_text format_duration(uint64_t us);                /* 1.9 ms, 3 h */
struct short_text format_age(uint64_t time_ms);                /* 5 min ago */
struct short_text format_share(uint64_t part, uint64_t whole); /* 99.5% */
struct short_text format_entries(uint64_t count);              /* 1 entry, 1,510 entries */
struct short_text format_key(const char *key);                 /* its first digits */

#endif
