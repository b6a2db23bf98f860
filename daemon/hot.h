/* Writes the table that common/hot_table.h describes. The oldest segment makes room for the newest.
 */
#ifndef DAEMON_HOT_H
#define DAEMON_HOT_H

#include "common/error.h"
#include "daemon/entry.h"

#include <sys/queue.h>

struct hot_segment {
    uint8_t *base; /* NULL when unused */
    size_t size;
    /* The free room lies between the records and the bodies. */
    size_t records_end;
    size_t bodies_start;
    size_t prefaulted_start;
    int descriptor;
    uint32_t serial;
    uint32_t live_records;
    uint64_t first_ticket;
    TAILQ_ENTRY(hot_segment) by_age;
};

struct hot {
    struct hot_index *index;
    int index_descriptor;
    uint64_t max_bytes;
    uint64_t bytes;
    size_t segment_size;
    uint32_t record_count;
    uint32_t next_serial;
    uint64_t next_ticket;
    uint32_t ticket_count;  /* a multiple of 32 */
    uint64_t *ticket_slots; /* each live record's slot value, by its ticket */
    struct hot_segment *filling;
    TAILQ_HEAD(, hot_segment) oldest_first;
    struct hot_segment segments[HOT_MAX_SEGMENTS];
};

bool hot_open(struct hot *hot, shc_hash identity, uint64_t max_bytes, struct error *error);
/* Tells clients to look for another daemon. */
void hot_withdraw(struct hot *hot);
void hot_close(struct hot *hot);

/* Replaces any record with the key. An entry that does not fit is left to the store. */
void hot_publish(struct hot *hot, const struct entry *entry);
void hot_remove(struct hot *hot, shc_hash key);
/* Tells the readers of a summary which result they will probably want next. */
void hot_hint(struct hot *hot, shc_hash summary, shc_hash result);
void hot_clear(struct hot *hot);

/* These give a record that is valid until the table next changes, or NULL. */
const struct hot_record *hot_find(const struct hot *hot, enum entry_kind kind, shc_hash key);
const struct hot_record *hot_find_ticket(const struct hot *hot, uint32_t ticket);
/* Puts a record's payload together; NULL without memory. */
struct bytes *hot_copy(const struct hot *hot, const struct hot_record *record);

/* The serial number of the segment that holds a key, or 0. */
uint32_t hot_serial_of(const struct hot *hot, shc_hash key);
/* Stays the table's; -1 if there is no such segment. */
int hot_segment_descriptor(const struct hot *hot, uint32_t serial);

#endif
