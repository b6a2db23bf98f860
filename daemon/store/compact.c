/* Each batch is one transaction that swaps rows for equal ones, so compaction can end anywhere.
 *
 * It goes through the contents by rising id, so those not yet compacted are the ones after the last
 * that is. The newest dictionary of each codec is the current one. Older ones stay until a pass
 * over everything has moved their contents on, so finding one means that a pass was cut short. */
#include "daemon/store/compact.h"

#include "common/clock.h"
#include "common/platform/platform.h"
#include "daemon/store/contents.h"
#include "daemon/store/rows.h"
#include "daemon/store/space.h"

/* Any nicer, and on a busy machine a stopping daemon would wait long for the step in hand. */
#define LOW_NICENESS 10

enum {
    LEAST_CONTENT_BYTES = 256,
    MOST_CONTENT_BYTES = 8 * MIB, /* bounds memory, and the wait for an interruption */
    BATCH_PIECES = 256,
    BATCH_BYTES = 2 * MIB,
    MOST_SAMPLING_BATCHES = 128,
    WORTH_DOING_UNASKED_BYTES = MIB,
    /* Training anew means a pass over everything. It is due when one entry in so many is newer than
     * the dictionaries, which keeps the work in proportion to what was added. */
    NEW_SHARE_WHEN_ASKED = 8,
    NEW_SHARE_WHEN_IDLE = 2
};

struct piece {
    int64_t id;
    int64_t content_class;
    shc_hash hash;
    struct bytes *plain;
    enum codec_id codec;
    struct buffer stored;
    bool still_there;
};

struct current_dictionary {
    int64_t id; /* 0: none, or not yet stored */
    struct buffer trained;
    struct codec_dictionary *loaded;
};

struct compaction {
    struct chore chore;
    struct codec codec;
    struct current_dictionary dictionaries[CODEC_COUNT];
    struct codec_samples samples[CODEC_COUNT];
    bool training_is_due;
    bool whole_pass;
    uint64_t pending_bytes;
    int64_t first_id, last_id, cursor;
    shc_hash sample_cursor;

    struct piece pieces[BATCH_PIECES];
    size_t piece_count;
    size_t batch_bytes;
    bool more;

    uint64_t recoded, bytes_before, bytes_after;
};

static struct compaction *compaction_of(struct chore *chore)
{
    return CONTAINER_OF(chore, struct compaction, chore);
}

#define CONTENT_COLUMNS "SELECT id, class, size, codec, dictionary, hash FROM contents "
enum {
    COLUMN_ID,
    COLUMN_CLASS,
    COLUMN_SIZE,
    COLUMN_CODEC,
    COLUMN_DICTIONARY,
    COLUMN_HASH
};

/* 0 for a content that compaction leaves alone. */
static uint64_t eligible_size(sqlite3_stmt *content)
{
    const int64_t size = sqlite3_column_int64(content, COLUMN_SIZE);
    return size >= LEAST_CONTENT_BYTES && size <= MOST_CONTENT_BYTES ? (uint64_t)size : 0;
}

/* Returns when the dictionary was made, or 0. */
static int64_t read_current_dictionary(struct database *db, enum codec_id codec,
                                       struct current_dictionary *current, bool *damaged)
{
    sqlite3_stmt *query = sql_row(
        db, "SELECT id, checksum, data, created FROM dictionaries WHERE codec = ? ORDER BY id DESC",
        VALUES(sql_int(codec)));
    if (!query)
        return 0;
    const struct span trained = column_span(query, 2);
    if (!hash_equal(column_hash(query, 1), hash_span(trained))) {
        *damaged = true;
        return 0;
    }
    current->id = sqlite3_column_int64(query, 0);
    buffer_append(&current->trained, trained.data, trained.size);
    if (current->trained.failed)
        database_out_of_memory(db);
    return sqlite3_column_int64(query, 3);
}

#define NOT_CURRENT "FROM dictionaries WHERE id NOT IN (?, ?)"
#define CURRENT_IDS(compaction)                                 \
    VALUES(sql_int((compaction)->dictionaries[CODEC_DENSE].id), \
           sql_int((compaction)->dictionaries[CODEC_SPIRV].id))

static bool survey(struct chore *chore, struct database *db)
{
    struct compaction *compaction = compaction_of(chore);
    int64_t trained_ms = 0;
    for (enum codec_id codec = CODEC_DENSE; codec < CODEC_COUNT; codec++) {
        const int64_t created_ms = read_current_dictionary(
            db, codec, &compaction->dictionaries[codec], &compaction->training_is_due);
        trained_ms = MAX(trained_ms, created_ms);
    }
    const int share = chore->only_when_idle ? NEW_SHARE_WHEN_IDLE : NEW_SHARE_WHEN_ASKED;
    compaction->training_is_due |=
        trained_ms < sql_integer(db,
                                 "SELECT created FROM entries WHERE id >= (SELECT max(id) FROM "
                                 "entries) - (SELECT entries FROM totals) / ? ORDER BY id",
                                 VALUES(sql_int(share)));
    compaction->whole_pass = sql_integer(db, "SELECT 1 " NOT_CURRENT, CURRENT_IDS(compaction));
    compaction->first_id = sql_integer(db, "SELECT min(id) FROM contents", nullptr);
    compaction->last_id = sql_integer(db, "SELECT max(id) FROM contents", nullptr);
    compaction->cursor = compaction->last_id;
    space_measure(db);
    compaction->bytes_before = db->file_bytes;
    return false;
}

/* Moves the cursor back to the last content that has been compacted. */
static bool find_pending(struct chore *chore, struct database *db)
{
    struct compaction *compaction = compaction_of(chore);
    sqlite3_stmt *query = sql_query(db, CONTENT_COLUMNS "WHERE id <= ? ORDER BY id DESC",
                                    VALUES(sql_int(compaction->cursor)));
    while (sql_next(db, query) && sqlite3_column_int(query, COLUMN_CODEC) == CODEC_FAST) {
        const int64_t id = sqlite3_column_int64(query, COLUMN_ID);
        if (id <= 0 || id > compaction->cursor)
            return database_found_damage(db, "its contents are out of order");
        compaction->cursor = id - 1;
        compaction->pending_bytes += eligible_size(query);
        if (database_step_is_over(db))
            return true;
    }
    return false;
}

static void clear_batch(struct compaction *compaction)
{
    for (size_t i = 0; i < compaction->piece_count; i++) {
        bytes_unref(compaction->pieces[i].plain);
        buffer_free(&compaction->pieces[i].stored);
    }
    compaction->piece_count = 0;
    compaction->batch_bytes = 0;
}

/* A damaged content is left for a lookup or `verify` to remove. */
static void read_piece(struct compaction *compaction, struct database *db, sqlite3_stmt *content)
{
    struct piece piece = {.id = sqlite3_column_int64(content, COLUMN_ID),
                          .content_class = sqlite3_column_int64(content, COLUMN_CLASS)};
    piece.plain = eligible_size(content) ? content_read(db, piece.id, &piece.hash) : nullptr;
    if (piece.plain) {
        compaction->pieces[compaction->piece_count++] = piece;
        compaction->batch_bytes += piece.plain->size;
    }
}

/* A batch is written in one transaction, so it must fit the log of a small store. */
static bool batch_is_full(const struct compaction *compaction, const struct database *db)
{
    return compaction->piece_count == BATCH_PIECES ||
           compaction->batch_bytes >= MIN(BATCH_BYTES, db->max_log_bytes / 2);
}

/* The order of hashes is as good as a random one. */
static bool read_samples(struct chore *chore, struct database *db)
{
    struct compaction *compaction = compaction_of(chore);
    const shc_hash after = compaction->sample_cursor;
    sqlite3_stmt *query =
        sql_query(db, CONTENT_COLUMNS "WHERE hash > ? ORDER BY hash", VALUES(sql_hash(&after)));
    while ((compaction->more = sql_next(db, query))) {
        const shc_hash hash = column_hash(query, COLUMN_HASH);
        if (memcmp(&hash, &compaction->sample_cursor, sizeof hash) <= 0)
            return database_found_damage(db, "its contents are out of order");
        compaction->sample_cursor = hash;
        read_piece(compaction, db, query);
        if (batch_is_full(compaction, db) || database_step_is_over(db))
            return !batch_is_full(compaction, db);
    }
    return false;
}

static bool gather_samples(struct compaction *compaction)
{
    size_t read_bytes = 0;
    compaction->more = true;
    for (unsigned batch = 0;
         compaction->more && batch < MOST_SAMPLING_BATCHES && read_bytes < CODEC_OFFERED_BYTES;
         batch++) {
        if (!chore_goes_on(&compaction->chore, 0, 0) ||
            !chore_in_store(&compaction->chore, read_samples))
            return false;
        for (size_t i = 0; i < compaction->piece_count; i++)
            codec_samples_add(compaction->samples, bytes_span(compaction->pieces[i].plain));
        read_bytes += compaction->batch_bytes;
        clear_batch(compaction);
    }
    return true;
}

static bool store_new_dictionaries(struct chore *chore, struct database *db)
{
    struct compaction *compaction = compaction_of(chore);
    for (enum codec_id codec = CODEC_DENSE; codec < CODEC_COUNT; codec++) {
        struct current_dictionary *current = &compaction->dictionaries[codec];
        const struct span trained = buffer_span(&current->trained);
        const shc_hash checksum = hash_span(trained);
        if (current->id || !trained.size ||
            !sql_run(
                db, "INSERT INTO dictionaries (codec, checksum, created, data) VALUES (?, ?, ?, ?)",
                VALUES(sql_int(codec), sql_hash(&checksum), sql_int(wall_clock_ms()),
                       sql_blob(trained))))
            continue;
        current->id = sqlite3_last_insert_rowid(db->connection);
        compaction->whole_pass = true;
        db->written += trained.size;
    }
    return false;
}

/* A codec with too few samples keeps the dictionary that it has, if any. */
static bool train(struct compaction *compaction)
{
    if (!gather_samples(compaction))
        return false;
    for (enum codec_id codec = CODEC_DENSE; codec < CODEC_COUNT; codec++) {
        struct current_dictionary *current = &compaction->dictionaries[codec];
        struct buffer trained = {};
        if (codec_train(&compaction->samples[codec], &trained)) {
            buffer_free(&current->trained);
            current->trained = trained;
            current->id = 0;
        } else {
            buffer_free(&trained);
        }
        codec_samples_free(&compaction->samples[codec]);
    }
    return chore_in_store(&compaction->chore, store_new_dictionaries);
}

static bool read_batch(struct chore *chore, struct database *db)
{
    struct compaction *compaction = compaction_of(chore);
    sqlite3_stmt *query =
        sql_query(db, CONTENT_COLUMNS "WHERE id > ? AND id <= ? ORDER BY id",
                  VALUES(sql_int(compaction->cursor), sql_int(compaction->last_id)));
    while ((compaction->more = sql_next(db, query))) {
        const int64_t id = sqlite3_column_int64(query, COLUMN_ID);
        const uint32_t codec = (uint32_t)sqlite3_column_int(query, COLUMN_CODEC);
        if (id <= compaction->cursor)
            return database_found_damage(db, "its contents are out of order");
        compaction->cursor = id;
        if (codec == CODEC_FAST || codec >= CODEC_COUNT ||
            sqlite3_column_int64(query, COLUMN_DICTIONARY) != compaction->dictionaries[codec].id)
            read_piece(compaction, db, query);
        if (batch_is_full(compaction, db) || database_step_is_over(db))
            return !batch_is_full(compaction, db);
    }
    return false;
}

/* The new bytes are to be the only copy, so they must first prove to decode. */
static bool recode(struct compaction *compaction, struct piece *piece)
{
    const struct span plain = bytes_span(piece->plain);
    piece->codec = codec_choose_dense(plain);
    struct current_dictionary *current = &compaction->dictionaries[piece->codec];
    if (current->id && !current->loaded)
        current->loaded = codec_dictionary_new_for_encoding(buffer_span(&current->trained));
    struct bytes *decoded = bytes_new(plain.size);
    enum codec_outcome outcome = CODEC_NO_MEMORY;
    if (decoded && (current->loaded || !current->id) &&
        codec_encode_dense(&compaction->codec, piece->codec, current->loaded, plain,
                           &piece->stored))
        outcome = codec_decode(&compaction->codec, piece->codec, current->loaded,
                               buffer_span(&piece->stored), decoded->data, plain.size);
    const bool exact =
        outcome == CODEC_OK && memcmp(decoded->data, piece->plain->data, plain.size) == 0;
    bytes_unref(decoded);
    if (outcome == CODEC_NO_MEMORY)
        return error_out_of_memory(&compaction->chore.error);
    return exact || error_set(&compaction->chore.error, SHC_ERROR_STORAGE,
                              "a content did not survive compression, and was left as it is");
}

/* Rows that shrank in place would leave their pages mostly empty. The dictionary is gone if the
 * store has been emptied meanwhile. */
static bool write_batch(struct chore *chore, struct database *db)
{
    struct compaction *compaction = compaction_of(chore);
    struct piece *const end = compaction->pieces + compaction->piece_count;
    for (struct piece *piece = compaction->pieces; piece < end; piece++)
        piece->still_there = sql_run(db,
                                     "DELETE FROM contents WHERE id = ?1 AND hash = ?2 AND "
                                     "(?3 = 0 OR ?3 IN (SELECT id FROM dictionaries))",
                                     VALUES(sql_int(piece->id), sql_hash(&piece->hash),
                                            sql_int(compaction->dictionaries[piece->codec].id))) &&
                             sqlite3_changes(db->connection);
    for (const struct piece *piece = compaction->pieces; piece < end; piece++) {
        if (!piece->still_there)
            continue;
        sql_run(db,
                "INSERT INTO contents (id, hash, class, size, codec, dictionary, data) "
                "VALUES (?, ?, ?, ?, ?, ?, ?)",
                VALUES(sql_int(piece->id), sql_hash(&piece->hash), sql_int(piece->content_class),
                       sql_int((int64_t)piece->plain->size), sql_int(piece->codec),
                       sql_id(compaction->dictionaries[piece->codec].id),
                       sql_blob(buffer_span(&piece->stored))));
        db->written += piece->stored.size + PAGE_BYTES;
        compaction->recoded++;
    }
    return false;
}

static bool recode_all(struct compaction *compaction)
{
    struct chore *chore = &compaction->chore;
    if (compaction->whole_pass)
        compaction->cursor = MAX(compaction->first_id, 1) - 1;
    const uint64_t start = (uint64_t)compaction->cursor;
    do {
        const uint64_t done = (uint64_t)compaction->cursor - start;
        if (!chore_goes_on(chore, done, (uint64_t)compaction->last_id - start) ||
            !chore_in_store(chore, read_batch))
            return false;
        for (size_t i = 0; i < compaction->piece_count; i++) {
            if (!recode(compaction, &compaction->pieces[i]))
                return false;
        }
        if (!chore_in_lull(chore, write_batch))
            return false;
        clear_batch(compaction);
    } while (compaction->more);
    return true;
}

static bool drop_old_dictionaries(struct chore *chore, struct database *db)
{
    struct compaction *compaction = compaction_of(chore);
    sql_run(db, "DELETE " NOT_CURRENT, CURRENT_IDS(compaction));
    contents_forget_dictionaries(db);
    return false;
}

static bool release_some(struct chore *chore, struct database *db)
{
    struct compaction *compaction = compaction_of(chore);
    compaction->more = space_release(db);
    compaction->bytes_after = db->file_bytes;
    return false;
}

static bool release_space(struct compaction *compaction)
{
    bool ok;
    do
        ok = chore_in_lull(&compaction->chore, release_some);
    while (ok && compaction->more);
    return ok;
}

static bool run(struct chore *chore)
{
    struct compaction *compaction = compaction_of(chore);
    /* Compressing would otherwise hold up the threads that a hit on disk wakes. */
    platform_set_thread_niceness(LOW_NICENESS);
    bool ok = chore_in_store(chore, survey);
    /* Under a steady stream of puts, each of its many steps would wait for the whole queue. */
    chore->task.overtakes_writes = true;
    ok = ok && chore_in_store(chore, find_pending);
    if (ok && (!chore->only_when_idle || compaction->whole_pass ||
               compaction->pending_bytes >= WORTH_DOING_UNASKED_BYTES))
        ok = (!compaction->training_is_due || train(compaction)) && recode_all(compaction) &&
             chore_in_store(chore, drop_old_dictionaries) && release_space(compaction);

    clear_batch(compaction);
    codec_free(&compaction->codec);
    for (enum codec_id codec = CODEC_DENSE; codec < CODEC_COUNT; codec++) {
        buffer_free(&compaction->dictionaries[codec].trained);
        codec_dictionary_free(compaction->dictionaries[codec].loaded);
        codec_samples_free(&compaction->samples[codec]);
    }
    return ok;
}

static void end(struct chore *chore, bool succeeded)
{
    struct compaction *compaction = compaction_of(chore);
    chore_answer(chore, succeeded,
                 json_pack("{sI sI sI}", "recompressed", (json_int_t)compaction->recoded,
                           "bytes_before", (json_int_t)compaction->bytes_before, "bytes_after",
                           (json_int_t)compaction->bytes_after),
                 nullptr);
}

void compact_start(struct daemon *daemon, struct admin_call *call)
{
    struct chore draft = {
        .run = run, .end = end, .daemon = daemon, .call = call, .only_when_idle = !call};
    struct chore *chore = chore_new(sizeof(struct compaction), &draft);
    if (chore)
        chore_start(chore);
}
