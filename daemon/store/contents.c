#include "daemon/store/contents.h"

#include "common/bounds.h"

/* Below this, compression saves less than it costs. */
#define PLAIN_BELOW_BYTES 256U
#define MAX_LOADED_DICTIONARIES 16U

struct loaded_dictionary {
    int64_t id;
    struct codec_dictionary *dictionary;
};

void contents_forget_dictionaries(struct database *db)
{
    const struct loaded_dictionary *loaded = (struct loaded_dictionary *)db->dictionaries.data;
    for (size_t i = 0; i < db->dictionaries.size / sizeof *loaded; i++)
        codec_dictionary_free(loaded[i].dictionary);
    buffer_free(&db->dictionaries);
}

static const struct codec_dictionary *load_dictionary(struct database *db, int64_t id)
{
    const struct loaded_dictionary *loaded = (struct loaded_dictionary *)db->dictionaries.data;
    const size_t count = db->dictionaries.size / sizeof *loaded;
    for (size_t i = 0; i < count; i++)
        if (loaded[i].id == id)
            return loaded[i].dictionary;
    if (count == MAX_LOADED_DICTIONARIES)
        contents_forget_dictionaries(db);

    sqlite3_stmt *query =
        sql_row(db, "SELECT checksum, data FROM dictionaries WHERE id = ?", VALUES(sql_int(id)));
    if (!query || !hash_equal(column_hash(query, 0), hash_span(column_span(query, 1))))
        return nullptr;
    struct loaded_dictionary added = {id, nullptr};
    if (buffer_reserve(&db->dictionaries, sizeof added))
        added.dictionary = codec_dictionary_new(column_span(query, 1));
    sqlite3_reset(query);
    if (added.dictionary)
        buffer_append(&db->dictionaries, &added, sizeof added);
    else
        database_out_of_memory(db);
    return added.dictionary;
}

int64_t content_find(struct database *db, shc_hash hash)
{
    return sql_integer(db, "SELECT id FROM contents WHERE hash = ?", VALUES(sql_hash(&hash)));
}

struct content content_write(struct database *db, enum content_class content_class,
                             const struct bytes *plain)
{
    if (!plain)
        return (struct content){};
    struct span stored = bytes_span(plain);
    struct content content = {.hash = hash_span(stored)};
    /* Asking for the size reads the row, and so exposes an index that has outlived it. */
    content.id = sql_integer(db, "SELECT id FROM contents WHERE hash = ? AND size = ?",
                             VALUES(sql_hash(&content.hash), sql_int((int64_t)plain->size)));
    if (content.id || db->failed)
        return content;

    if (plain->size >= PLAIN_BELOW_BYTES) {
        if (!codec_encode_fastest(&db->codec, stored, &db->scratch)) {
            buffer_free(&db->scratch);
            database_out_of_memory(db);
        } else if (db->scratch.size < plain->size) {
            stored = buffer_span(&db->scratch);
        }
    }
    if (sql_run(db, "INSERT INTO contents VALUES (NULL, ?, ?, ?, ?, NULL, ?)",
                VALUES(sql_hash(&content.hash), sql_int(content_class),
                       sql_int((int64_t)plain->size), sql_int(CODEC_FAST), sql_blob(stored))))
        content.id = sqlite3_last_insert_rowid(db->connection);
    db->written += stored.size + PAGE_BYTES;
    return content;
}

enum {
    COLUMN_HASH,
    COLUMN_SIZE,
    COLUMN_CODEC,
    COLUMN_DICTIONARY,
    COLUMN_DATA
};

static enum codec_outcome decode(struct database *db, sqlite3_stmt *row, int first,
                                 struct bytes *plain)
{
    const enum codec_id codec = (enum codec_id)sqlite3_column_int(row, first + COLUMN_CODEC);
    const struct span stored = column_span(row, first + COLUMN_DATA);
    if (codec == CODEC_FAST && stored.size == plain->size) {
        if (stored.size)
            memcpy(plain->data, stored.data, stored.size);
        return CODEC_OK;
    }
    const int64_t dictionary_id = sqlite3_column_int64(row, first + COLUMN_DICTIONARY);
    const struct codec_dictionary *dictionary =
        dictionary_id ? load_dictionary(db, dictionary_id) : nullptr;
    if (dictionary_id && !dictionary)
        return CODEC_DAMAGED;
    return codec_decode(&db->codec, codec, dictionary, stored, plain->data, plain->size);
}

struct bytes *content_from_query(struct database *db, sqlite3_stmt *row, int first, shc_hash *hash)
{
    const uint64_t size = (uint64_t)sqlite3_column_int64(row, first + COLUMN_SIZE);
    if (size > LIMIT_BLOB_BYTES) /* no other content may be larger */
        return nullptr;
    *hash = column_hash(row, first + COLUMN_HASH);
    struct bytes *plain = bytes_new((size_t)size);
    const enum codec_outcome outcome = plain ? decode(db, row, first, plain) : CODEC_NO_MEMORY;
    if (outcome == CODEC_OK && hash_equal(*hash, hash_span(bytes_span(plain))))
        return plain;
    if (outcome == CODEC_NO_MEMORY)
        database_out_of_memory(db);
    bytes_unref(plain);
    return nullptr;
}

struct bytes *content_read(struct database *db, int64_t id, shc_hash *hash)
{
    sqlite3_stmt *row = sql_row(db, "SELECT " READ_COLUMNS("c") " FROM contents c WHERE id = ?",
                                VALUES(sql_int(id)));
    struct bytes *plain = row ? content_from_query(db, row, 0, hash) : nullptr;
    sqlite3_reset(row);
    return plain;
}

void content_remove_if_damaged(struct database *db, int64_t id)
{
    shc_hash hash;
    struct bytes *plain = content_read(db, id, &hash);
    if (!plain)
        sql_run(db, "DELETE FROM contents WHERE id = ?", VALUES(sql_int(id)));
    bytes_unref(plain);
}
