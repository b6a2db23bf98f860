#include "daemon/warm.h"

#include "common/json/json.h"
#include "daemon/daemon.h"
#include "daemon/pack/catalog.h"
#include "daemon/query.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum fate {
    FATE_UNSETTLED, /* worth another try at the next start */
    FATE_MADE,
    FATE_REFUSED
};

struct redo {
    struct query query;
    struct warming *warming;
    enum fate fate;
    shc_hash key;
};

struct warming {
    struct catalog catalog;
    struct share *share;

    /* When warming from a pack. */
    int file;
    struct bytes *memory;
    struct bytes *application;
    bool trusts_pins;
    struct pack *pack;
    struct codec codec;

    struct redo redos[WARM_BATCH_ENTRIES];
    size_t in_flight;
    size_t settled; /* of the batch, or of the pack's index while it is listed */

    bool left_some;
    uint64_t requests, converted, present, failed, retired;
    struct error first_error;
};

static struct warming *warming_of(struct chore *chore)
{
    return CONTAINER_OF(chore, struct warming, catalog.chore);
}

static void land_one(struct warming *warming)
{
    if (--warming->in_flight == 0)
        chore_resume(&warming->catalog.chore);
}

static void on_redone(struct query *query, const struct outcome *outcome)
{
    struct redo *redo = CONTAINER_OF(query, struct redo, query);
    struct warming *warming = redo->warming;
    if (outcome->kind == OUTCOME_FOUND) {
        redo->fate = FATE_MADE;
        redo->key = outcome->key;
        ++*(outcome->served == SHC_SERVED_CONVERTED ? &warming->converted : &warming->present);
    } else {
        if (outcome->kind == OUTCOME_FAILED && !outcome->is_passing &&
            outcome->error->status != SHC_ERROR_LIMIT)
            redo->fate = FATE_REFUSED;
        if (outcome->kind == OUTCOME_FAILED && warming->first_error.status == SHC_OK)
            warming->first_error = *outcome->error;
        warming->failed++;
    }
    land_one(warming);
}

static void convert_batch(struct chore *chore)
{
    static const struct error too_large = {SHC_ERROR_LIMIT,
                                           "an input is larger than the limit (max_input_size)"};
    struct warming *warming = warming_of(chore);
    warming->in_flight = warming->catalog.batch_count + 1;
    for (size_t i = 0; i < warming->catalog.batch_count; i++) {
        struct redo *redo = &warming->redos[i];
        *redo = (struct redo){.query = {.daemon = chore->daemon,
                                        .recipe = warming->catalog.batch[i].entry.recipe,
                                        .share = warming->share,
                                        .priority = SHC_PRIORITY_BACKGROUND,
                                        .is_speculative = true,
                                        .done = on_redone},
                              .warming = warming};
        if (bytes_span(redo->query.recipe.input).size > chore->daemon->settings.max_input_size)
            on_redone(&redo->query, &(struct outcome){.kind = OUTCOME_FAILED, .error = &too_large});
        else
            query_start(&redo->query);
    }
    land_one(warming);
}

static void take_marks(const struct warming *warming, struct database *db, int64_t id,
                       const struct pack_entry *entry)
{
    const struct pack_entry own = {.applications = warming->application};
    row_take_marks(db, id, warming->application ? &own : entry);
}

/* An old result goes once its successor is stored, or can never be, unless it is pinned. */
static void settle(struct warming *warming, struct database *db, struct pack_entry *entry,
                   const struct redo *redo)
{
    struct row old;
    struct row fresh;
    const bool is_stale = !warming->pack && row_by_key(db, entry->entry.key, &old);
    const bool is_stored = redo->fate == FATE_MADE && row_by_key(db, redo->key, &fresh);
    const bool is_final =
        redo->fate == FATE_REFUSED ||
        (redo->fate == FATE_MADE && layers_hold(&warming->catalog.chore.daemon->layers, redo->key));
    entry->pinned = is_stale ? old.pinned : entry->pinned && warming->trusts_pins;
    if (is_stored)
        take_marks(warming, db, fresh.id, entry);
    if (!is_stale)
        return;
    /* Otherwise the most used, being the first redone, would be the first evicted. */
    if (is_stored && !fresh.uses)
        sql_run(db,
                "UPDATE entries SET (used, priority) = "
                "(SELECT used, priority FROM entries WHERE id = ?) WHERE id = ?",
                VALUES(sql_int(old.id), sql_int(fresh.id)));
    if (is_stored || (is_final && !old.pinned)) {
        row_remove(db, &old);
        warming->retired++;
    } else if (!is_final) {
        warming->left_some = true;
    }
}

static bool settle_batch(struct chore *chore, struct database *db)
{
    struct warming *warming = warming_of(chore);
    while (warming->settled < warming->catalog.batch_count) {
        const size_t i = warming->settled++;
        settle(warming, db, &warming->catalog.batch[i], &warming->redos[i]);
        if (database_step_is_over(db))
            return true;
    }
    return false;
}

static int most_used_first(const void *left, const void *right)
{
    const struct listed *a = left;
    const struct listed *b = right;
    if (a->uses != b->uses)
        return a->uses > b->uses ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

static bool redo_listed(struct warming *warming)
{
    const unsigned parts = 1U << PART_INPUT | 1U << PART_REQUEST | 1U << PART_APPLICATIONS;
    struct catalog *catalog = &warming->catalog;
    struct chore *chore = &catalog->chore;
    const size_t count = catalog_count(catalog);
    if (count)
        qsort(catalog_listed(catalog), count, sizeof(struct listed), most_used_first);
    warming->requests += count;
    catalog->batch_limit = WARM_BATCH_ENTRIES;
    while (catalog->next < count) {
        warming->settled = 0;
        if (!chore_goes_on(chore, catalog->next, count) ||
            !(warming->pack ? catalog_read_pack(catalog, warming->pack, &warming->codec, parts)
                            : catalog_read_store(catalog)) ||
            !chore_on_loop(chore, convert_batch) || !chore_in_store(chore, settle_batch))
            return false;
    }
    return true;
}

bool warm_is_due(struct database *db, shc_hash identity)
{
    const struct sql_value *values = VALUES(sql_hash(&identity));
    if (sql_integer(db, "SELECT 1 FROM warmed WHERE identity = ?", values))
        return false;
    sql_run(db, "DELETE FROM warmed", nullptr);
    if (sql_integer(db, "SELECT 1 FROM entries", nullptr))
        return true;
    sql_run(db, "INSERT INTO warmed VALUES (?)", values);
    return false;
}

static bool note_warmed(struct chore *chore, struct database *db)
{
    sql_run(db, "INSERT OR REPLACE INTO warmed (rowid, identity) VALUES (1, ?)",
            VALUES(sql_hash(&chore->daemon->build.identity)));
    return false;
}

static bool run_stale(struct chore *chore)
{
    struct warming *warming = warming_of(chore);
    warming->catalog.scan.filter.other_identity = &chore->daemon->build.identity;
    return catalog_list_store(&warming->catalog) && redo_listed(warming) &&
           (warming->left_some || chore_in_store(chore, note_warmed));
}

/* A game imports the same requests at every launch, so what is stored is not even decoded. */
static bool list_pack(struct chore *chore, struct database *db)
{
    struct warming *warming = warming_of(chore);
    while (warming->settled < warming->pack->trailer.entry_count) {
        const uint32_t index = (uint32_t)warming->settled++;
        const struct pack_entry_row *listed = &warming->pack->entries[index];
        struct row row;
        if (listed->kind != ENTRY_RESULT)
            continue;
        if (warming->application && row_by_key(db, listed->key, &row) &&
            hash_equal(row.identity, chore->daemon->build.identity)) {
            take_marks(warming, db, row.id, nullptr);
            warming->requests++;
            warming->present++;
        } else {
            catalog_append(&warming->catalog, listed->key, listed->uses, index);
        }
        if (database_step_is_over(db))
            return true;
    }
    return false;
}

static bool run_pack(struct chore *chore)
{
    struct warming *warming = warming_of(chore);
    warming->pack = chore_open_pack(chore, warming->file, warming->memory);
    return warming->pack && chore_in_store(chore, list_pack) &&
           (!warming->catalog.listing.failed || error_out_of_memory(&chore->error)) &&
           redo_listed(warming);
}

static void release(struct warming *warming)
{
    catalog_free(&warming->catalog);
    codec_free(&warming->codec);
    pack_close(warming->pack);
    bytes_unref(warming->memory);
    bytes_unref(warming->application);
    if (warming->file >= 0)
        close(warming->file);
    share_unref(warming->share);
}

static void end(struct chore *chore, bool succeeded)
{
    struct warming *warming = warming_of(chore);
    warming->failed += warming->catalog.unreadable;
    json_t *answer =
        json_pack("{sI sI sI sI sI}", "requests", (json_int_t)warming->requests, "converted",
                  (json_int_t)warming->converted, "present", (json_int_t)warming->present, "failed",
                  (json_int_t)warming->failed, "retired", (json_int_t)warming->retired);
    if (warming->first_error.status == SHC_OK && warming->catalog.unreadable)
        error_set(&warming->first_error, SHC_ERROR_STORAGE, "a stored request is damaged");
    if (warming->first_error.status != SHC_OK)
        json_object_set_new(answer, "first_error", json_text(warming->first_error.message));
    release(warming);
    chore_answer(chore, succeeded, answer, nullptr);
}

static bool take_source(struct warming *warming, const struct warm_source *source)
{
    warming->share = share_new();
    warming->trusts_pins = source->trusts_pins;
    warming->memory = bytes_ref(source->memory);
    warming->file = source->file < 0 ? -1 : fcntl(source->file, F_DUPFD_CLOEXEC, 0);
    if (source->application)
        warming->application =
            bytes_copy(span_of(source->application, strlen(source->application) + 1));
    return warming->share && (source->file < 0 || warming->file >= 0) &&
           (!source->application || warming->application);
}

static bool start(struct chore *draft, const struct warm_source *source)
{
    draft->end = end;
    struct chore *chore = chore_new(sizeof(struct warming), draft);
    if (!chore)
        return false;
    if (take_source(warming_of(chore), source)) {
        chore_start(chore);
        return true;
    }
    release(warming_of(chore));
    free(chore);
    error_set(&draft->error, SHC_ERROR_NO_MEMORY, "the daemon is out of memory or descriptors");
    chore_answer(draft, false, nullptr, nullptr);
    return false;
}

void warm_stale(struct daemon *daemon, struct admin_call *call)
{
    start(&(struct chore){.run = run_stale, .daemon = daemon, .call = call},
          &(struct warm_source){.file = -1});
}

bool warm_from_pack(struct daemon *daemon, const struct warm_source *source,
                    struct admin_call *call, struct error *error)
{
    struct chore draft = {.run = run_pack,
                          .daemon = daemon,
                          .call = call,
                          .outlives_call = true,
                          .held_bytes = bytes_span(source->memory).size};
    const bool started = start(&draft, source);
    *error = draft.error;
    return started;
}
