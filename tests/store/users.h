/* What the store's tests with the real daemon share. */
#ifndef TESTS_STORE_USERS_H
#define TESTS_STORE_USERS_H

#include "common/hash.h"
#include "tests/support/administrator.h"
#include "tests/support/numbered.h"

#define STORE_FILE "cache/store.db"

/* Runs an admin command that must succeed. Its members are JSON with ' for ", and the answer lasts
 * until the next call. */
json_t *ask(const char *command, const char *format, ...) PRINTF_LIKE(2, 3);
int64_t number_in(const json_t *object, const char *name);
/* Why nothing is being stored, or "". */
const char *storing_problem(void);

/* Blobs that do not compress. */
void put_noise(uint32_t number, size_t size);
bool has_noise(uint32_t number, size_t size);

/* The key of a numbered shader, which is converted if need be. */
struct hash_text key_of(uint32_t number);

/* The data folder's size, by du. */
int64_t du_bytes(void);
/* What `stats` shows, having asserted that du agrees. */
int64_t shown_bytes(void);
/* Stops the daemon, and runs SQL on its store. */
int64_t query_store(const char *sql);
/* Cuts a file short, zeroes a stretch of it or flips bits. */
void damage_file(const char *path, uint64_t *seed);

#endif
