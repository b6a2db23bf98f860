#include "bench/peers.h"

#include "bench/measure.h"
#include "bench/rig.h"
#include "common/clock.h"
#include "common/hash.h"

#include <fcntl.h>
#include <hiredis/hiredis.h>
#include <lmdb.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#define MAX_VALUE_BYTES (64 * MIB)

shc_hash peer_key(const shc_request *request)
{
    const shc_hash parts[] = {
        hash_bytes(request->code, request->size),
        hash_bytes(request->bindings, request->binding_count * sizeof *request->bindings),
        {request->options->id, request->options->value}};
    return hash_bytes(parts, sizeof parts);
}

void peer_fill(const struct peer *peer, const struct workload *workload)
{
    peer->open();
    for (size_t i = 0; i < workload->count; i++)
        peer->put(peer_key(&workload->shaders[i].request), workload->shaders[i].expected);
    peer->close();
    peer->open();
}

/* ---- LMDB: a pointer into its map, with one read transaction renewed for each lookup ---- */

static MDB_env *lmdb;
static MDB_txn *lmdb_reader;
static MDB_dbi lmdb_table;

static void lmdb_open(void)
{
    REQUIRE(!mdb_env_create(&lmdb) && !mdb_env_set_mapsize(lmdb, 2048 * MIB) &&
            !mdb_env_open(lmdb, "lmdb", MDB_NOSUBDIR | MDB_NOSYNC | MDB_NOTLS, 0600) &&
            !mdb_txn_begin(lmdb, nullptr, MDB_RDONLY, &lmdb_reader) &&
            !mdb_dbi_open(lmdb_reader, nullptr, 0, &lmdb_table));
}

static void lmdb_put(shc_hash key, struct span value)
{
    MDB_txn *writer;
    mdb_txn_reset(lmdb_reader);
    REQUIRE(!mdb_txn_begin(lmdb, nullptr, 0, &writer) &&
            !mdb_put(writer, lmdb_table, &(MDB_val){sizeof key, &key},
                     &(MDB_val){value.size, (void *)value.data}, 0) &&
            !mdb_txn_commit(writer));
}

static struct span lmdb_get(shc_hash key)
{
    MDB_val value;
    mdb_txn_reset(lmdb_reader);
    REQUIRE(!mdb_txn_renew(lmdb_reader) &&
            !mdb_get(lmdb_reader, lmdb_table, &(MDB_val){sizeof key, &key}, &value));
    return span_of(value.mv_data, value.mv_size);
}

static void lmdb_close(void)
{
    mdb_txn_abort(lmdb_reader);
    mdb_env_close(lmdb);
}

const struct peer peer_lmdb = {"LMDB", lmdb_open, lmdb_put, lmdb_get, lmdb_close};

/* ---- zstd at its default level, with one context and reused buffers ---- */

static uint8_t packed[MAX_VALUE_BYTES];
static uint8_t unpacked[MAX_VALUE_BYTES];
static ZSTD_DCtx *decompressor;

static size_t compress(struct span value)
{
    const size_t size = ZSTD_compress(packed, sizeof packed, value.data, value.size, 3);
    REQUIRE(!ZSTD_isError(size));
    return size;
}

static struct span decompress(const void *data, size_t size)
{
    if (!decompressor)
        decompressor = ZSTD_createDCtx();
    size = ZSTD_decompressDCtx(decompressor, unpacked, sizeof unpacked, data, size);
    REQUIRE(!ZSTD_isError(size));
    return span_of(unpacked, size);
}

/* ---- SQLite in process: WAL, a rowid table and a prepared statement ---- */

static sqlite3 *database;
static sqlite3_stmt *selection;

static void sqlite_open(void)
{
    const bool is_new = access("sqlite", F_OK) != 0;
    REQUIRE(sqlite3_open("sqlite", &database) == SQLITE_OK);
    REQUIRE(!is_new || !sqlite3_exec(database,
                                     "PRAGMA journal_mode = WAL;"
                                     "CREATE TABLE cache (key BLOB UNIQUE, value BLOB)",
                                     nullptr, nullptr, nullptr));
    REQUIRE(!sqlite3_prepare_v2(database, "SELECT value FROM cache WHERE key = ?", -1, &selection,
                                nullptr));
}

static void sqlite_put(shc_hash key, struct span value)
{
    sqlite3_stmt *insertion;
    REQUIRE(
        !sqlite3_exec(database, "PRAGMA synchronous = OFF", nullptr, nullptr, nullptr) &&
        !sqlite3_prepare_v2(database, "REPLACE INTO cache VALUES (?, ?)", -1, &insertion, nullptr));
    sqlite3_bind_blob(insertion, 1, &key, sizeof key, SQLITE_STATIC);
    sqlite3_bind_blob(insertion, 2, packed, (int)compress(value), SQLITE_STATIC);
    REQUIRE(sqlite3_step(insertion) == SQLITE_DONE);
    sqlite3_finalize(insertion);
}

static struct span sqlite_get(shc_hash key)
{
    sqlite3_bind_blob(selection, 1, &key, sizeof key, SQLITE_STATIC);
    REQUIRE(sqlite3_step(selection) == SQLITE_ROW);
    const void *data = sqlite3_column_blob(selection, 0);
    const struct span value = decompress(data, (size_t)sqlite3_column_bytes(selection, 0));
    sqlite3_reset(selection);
    return value;
}

static void sqlite_close(void)
{
    sqlite3_finalize(selection);
    sqlite3_close(database);
}

const struct peer peer_sqlite = {"SQLite with zstd", sqlite_open, sqlite_put, sqlite_get,
                                 sqlite_close};

/* ---- A zstd file for each entry, as driver caches keep them ---- */

static int folder;

static void files_open(void)
{
    mkdir("files", S_IRWXU);
    folder = open("files", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static void files_put(shc_hash key, struct span value)
{
    save_file(text("files/%s", hash_format(key).digits), span_of(packed, compress(value)));
}

static struct span files_get(shc_hash key)
{
    const int file = openat(folder, hash_format(key).digits, O_RDONLY);
    const ssize_t size = read(file, packed, sizeof packed);
    REQUIRE(size > 0);
    close(file);
    return decompress(packed, (size_t)size);
}

static void files_close(void)
{
    close(folder);
}

const struct peer peer_files = {"a zstd file per entry", files_open, files_put, files_get,
                                files_close};

/* ---- Redis on a Unix socket, uncompressed ---- */

static pid_t redis_server;
static redisContext *redis;
static redisReply *redis_reply;

void redis_start(void)
{
    redis_server = start_program(
        ARGUMENTS("redis-server", "--port", "0", "--unixsocket", REDIS_SOCKET, "--save", ""),
        nullptr);
    for (int waited_ms = 0; access(REDIS_SOCKET, F_OK) != 0; waited_ms++) {
        REQUIRE(waited_ms < 10000);
        sleep_us(1000);
    }
}

void redis_stop(void)
{
    REQUIRE(kill(redis_server, SIGTERM) == 0);
    finish_process(redis_server);
}

static void redis_open(void)
{
    redis = redisConnectUnix(REDIS_SOCKET);
    REQUIRE(redis && !redis->err);
}

static void redis_put(shc_hash key, struct span value)
{
    freeReplyObject(redisCommand(redis, "SET %b %b", &key, sizeof key, value.data, value.size));
}

static struct span redis_get(shc_hash key)
{
    freeReplyObject(redis_reply);
    redis_reply = redisCommand(redis, "GET %b", &key, sizeof key);
    REQUIRE(redis_reply && redis_reply->type == REDIS_REPLY_STRING);
    return span_of(redis_reply->str, redis_reply->len);
}

static void redis_close(void)
{
    redisFree(redis);
}

const struct peer peer_redis = {"Redis on a Unix socket", redis_open, redis_put, redis_get,
                                redis_close};
