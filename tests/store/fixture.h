/* A store in a scratch folder, without the daemon, and numbered entries whose every byte follows
 * from the number. */
#ifndef TESTS_STORE_FIXTURE_H
#define TESTS_STORE_FIXTURE_H

#include "daemon/store/store.h"
#include "tests/support/suite.h"

#include <limits.h>

struct fixture {
    uv_loop_t loop;
    struct store *store;
    struct store_settings settings;
    char folder[64];
    char file[96];
    struct buffer evicted; /* keys */
    struct buffer prefetched;
};

extern struct fixture fixture;

/* Adds a case whose tests each start with an empty folder and a closed store. */
TCase *add_store_group(Suite *suite, const char *name);
void open_store(void);
void close_store(void);
void reopen_store(void);
void empty_folder(void);

/* Results 2n and 2n + 1 have one input. Payloads compress to about half. */
struct entry sample_result(uint32_t number, size_t size);
struct entry sample_blob(uint32_t number, size_t size);
shc_hash sample_key(uint32_t number);
/* Takes the entry over. */
void put(struct entry entry, const char *application);
void put_results(uint32_t first, uint32_t end, size_t size, const char *application);

/* These take the entry over, and fail the test if the store returns anything else for it. */
bool holds(struct entry entry);
bool holds_summary_of(struct entry entry);
uint32_t count_held(uint32_t first, uint32_t end, size_t size);

/* Valid until the next call. */
json_t *store_stats(void);
int64_t store_stat(const char *name);
void wait_for_repair(void);
/* Runs SQL on the closed store, and returns the last first column. */
int64_t query_file(const char *sql);
int64_t query_database(const char *path, const char *sql);
/* Marks the file as a later release would, in the way that all releases must share. */
void seal_as_format(const char *path, int64_t format);
/* What du shows. */
int64_t folder_bytes(void);

#endif
