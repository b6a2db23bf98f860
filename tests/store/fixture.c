#include "tests/store/fixture.h"

#include "common/request/summary.h"
#include "daemon/store/rows.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct fixture fixture;
static json_t *last_stats;

static void on_evicted(struct daemon *, shc_hash key)
{
    buffer_append(&fixture.evicted, &key, sizeof key);
}

static void on_prefetched(struct daemon *, const struct entry *entry)
{
    buffer_append(&fixture.prefetched, &entry->key, sizeof entry->key);
}

static void set_up(void)
{
    fixture = (struct fixture){.folder = "/tmp/shadercache-store-XXXXXX",
                               .settings = {.directory = fixture.folder,
                                            .max_bytes = 1024 * MIB,
                                            .identity = {1, 2},
                                            .on_evicted = on_evicted,
                                            .on_prefetched = on_prefetched}};
    ck_assert(mkdtemp(fixture.folder));
    snprintf(fixture.file, sizeof fixture.file, "%s/store.db", fixture.folder);
    ck_assert_int_eq(uv_loop_init(&fixture.loop), 0);
}

static int64_t visit_files(bool remove)
{
    DIR *folder = opendir(fixture.folder);
    int64_t total = 0;
    struct stat status;
    for (const struct dirent *file; folder && (file = readdir(folder));) {
        if (strcmp(file->d_name, "..") != 0 && !fstatat(dirfd(folder), file->d_name, &status, 0))
            total += status.st_blocks * 512;
        if (remove)
            unlinkat(dirfd(folder), file->d_name, 0);
    }
    if (folder)
        closedir(folder);
    return total;
}

int64_t folder_bytes(void)
{
    return visit_files(false);
}

void empty_folder(void)
{
    visit_files(true);
}

static void tear_down(void)
{
    close_store();
    ck_assert_int_eq(uv_loop_close(&fixture.loop), 0);
    empty_folder();
    rmdir(fixture.folder);
    buffer_free(&fixture.evicted);
    buffer_free(&fixture.prefetched);
    json_decref(last_stats);
    last_stats = nullptr;
}

TCase *add_store_group(Suite *suite, const char *name)
{
    TCase *group = suite_add_group(suite, name);
    tcase_add_checked_fixture(group, set_up, tear_down);
    return group;
}

void open_store(void)
{
    struct error error;
    fixture.store = store_open(&fixture.loop, &fixture.settings, &error);
    ck_assert_msg(fixture.store, "%s", error.message);
}

void close_store(void)
{
    if (fixture.store)
        store_close(fixture.store);
    fixture.store = nullptr;
    uv_run(&fixture.loop, UV_RUN_DEFAULT);
}

void reopen_store(void)
{
    close_store();
    open_store();
}

static struct bytes *sample_bytes(uint64_t seed, size_t size)
{
    struct bytes *bytes = bytes_new(size);
    ck_assert(bytes);
    seed = hash_bytes(&seed, sizeof seed).low;
    for (size_t i = 0; i < size; i++)
        bytes->data[i] = (uint8_t)(i <= size / 2 ? random_below(&seed, 256) : 0);
    return bytes;
}

shc_hash sample_key(uint32_t number)
{
    return hash_bytes(&number, sizeof number);
}

struct entry sample_result(uint32_t number, size_t size)
{
    const uint64_t seed = (uint64_t)number << 8, input_seed = (uint64_t)number / 2 << 8;
    struct entry entry = {.kind = ENTRY_RESULT,
                          .key = sample_key(number),
                          .payload = sample_bytes(seed, size),
                          .cost_us = 100,
                          .identity = fixture.settings.identity,
                          .recipe.input = sample_bytes(input_seed + 1, size),
                          .recipe.request = sample_bytes(seed + 2, 40),
                          .summary = sample_bytes(input_seed + 3, 64),
                          .target = (shc_target)(number % 2),
                          .stage = number % 3 ? SHC_STAGE_FRAGMENT : SHC_STAGE_VERTEX};
    memset(entry.summary->data, VERDICT_NONE, sizeof(uint32_t));
    entry.recipe.input_hash = hash_span(bytes_span(entry.recipe.input));
    return entry;
}

struct entry sample_blob(uint32_t number, size_t size)
{
    return (struct entry){.kind = ENTRY_BLOB,
                          .key = sample_key(number),
                          .payload = sample_bytes(((uint64_t)number << 8) + 4, size),
                          .blob_space = bytes_copy(span_of("metal", 5))};
}

void put(struct entry entry, const char *application)
{
    store_put(fixture.store, &entry, application);
    entry_unref(&entry);
}

void put_results(uint32_t first, uint32_t end, size_t size, const char *application)
{
    for (uint32_t number = first; number < end; number++)
        put(sample_result(number, size), application);
}

struct waiter {
    struct store_lookup lookup;
    struct store_report report;
    struct bytes *payload;
    bool done;
};

static void wait_for(const struct waiter *waiter)
{
    ck_assert_msg(!waiter->done, "called back from within the call");
    while (!waiter->done)
        uv_run(&fixture.loop, UV_RUN_ONCE);
}

static void on_found(struct store_lookup *lookup, const struct entry *found)
{
    struct waiter *waiter = CONTAINER_OF(lookup, struct waiter, lookup);
    waiter->payload = found ? bytes_ref(found->payload) : nullptr;
    waiter->done = true;
}

static bool finds(struct store_lookup lookup, const struct bytes *expected)
{
    struct waiter waiter = {.lookup = lookup};
    waiter.lookup.done = on_found;
    const bool may_hold = store_may_hold(fixture.store, lookup.key);
    ck_assert(store_find(fixture.store, &waiter.lookup));
    wait_for(&waiter);
    if (!waiter.payload)
        return false;
    ck_assert_msg(may_hold, "the filter denies a stored key");
    ck_assert_msg(waiter.payload->size == expected->size &&
                      !memcmp(waiter.payload->data, expected->data, expected->size),
                  "the store returned wrong bytes");
    bytes_unref(waiter.payload);
    return true;
}

bool holds(struct entry entry)
{
    const bool found =
        finds((struct store_lookup){.kind = entry.kind, .key = entry.key}, entry.payload);
    entry_unref(&entry);
    return found;
}

bool holds_summary_of(struct entry entry)
{
    const bool found = finds((struct store_lookup){.kind = ENTRY_SUMMARY,
                                                   .key = entry_summary_key(&entry),
                                                   .input_hash = entry.recipe.input_hash},
                             entry.summary);
    entry_unref(&entry);
    return found;
}

uint32_t count_held(uint32_t first, uint32_t end, size_t size)
{
    uint32_t count = 0;
    for (uint32_t number = first; number < end; number++)
        count += holds(sample_result(number, size));
    return count;
}

static void on_report(struct store_report *report, json_t *stats)
{
    json_decref(last_stats);
    last_stats = stats;
    CONTAINER_OF(report, struct waiter, report)->done = true;
}

json_t *store_stats(void)
{
    struct waiter waiter = {.report.done = on_report};
    ck_assert(store_report(fixture.store, &waiter.report));
    wait_for(&waiter);
    ck_assert(last_stats);
    return last_stats;
}

int64_t store_stat(const char *name)
{
    const json_t *value = json_object_get(store_stats(), name);
    ck_assert_msg(json_is_integer(value), "no statistic is called %s", name);
    return json_integer_value(value);
}

void wait_for_repair(void)
{
    while (json_is_true(json_object_get(store_stats(), "repairing")))
        uv_sleep(1);
}

static int keep_first_column(void *result, int, char **values, char **)
{
    *(int64_t *)result = values[0] ? strtoll(values[0], nullptr, 10) : 0;
    return 0;
}

int64_t query_database(const char *path, const char *sql)
{
    sqlite3 *connection;
    int64_t result = 0;
    ck_assert_int_eq(sqlite3_open(path, &connection), SQLITE_OK);
    const int code = sqlite3_exec(connection, sql, keep_first_column, &result, nullptr);
    ck_assert_msg(code == SQLITE_OK, "%s: %s", sql, sqlite3_errmsg(connection));
    sqlite3_close(connection);
    return result;
}

int64_t query_file(const char *sql)
{
    return query_database(fixture.file, sql);
}

static int add_to_seal(void *seal, int, char **values, char **)
{
    *(uint64_t *)seal += hash_bytes(values[0], strlen(values[0])).low;
    return 0;
}

void seal_as_format(const char *path, int64_t format)
{
    sqlite3 *connection;
    uint64_t seal = hash_bytes(&format, sizeof format).low;
    ck_assert_int_eq(sqlite3_open(path, &connection), SQLITE_OK);
    sqlite3_exec(connection, "SELECT sql FROM sqlite_schema WHERE sql NOT NULL", add_to_seal, &seal,
                 nullptr);
    sqlite3_close(connection);
    char sql[80];
    snprintf(sql, sizeof sql, "PRAGMA user_version = %d; PRAGMA application_id = %d", (int)format,
             (int)(seal & INT32_MAX));
    query_database(path, sql);
}
