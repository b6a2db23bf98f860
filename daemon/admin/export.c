/* export: writes a pack to the descriptor, a regular file, or without one returns it as the data.
 * The arguments are a filter, or else "own_requests": true for just the requests that the caller's
 * application has made. The answer has "entries", "unreadable" and "bytes". */
#include "daemon/daemon.h"
#include "daemon/pack/catalog.h"
#include "daemon/session.h"

#include <sys/stat.h>

/* A prime, so that stepping by it visits a listing out of order and never twice. */
#define SAMPLE_STRIDE UINT64_C(4294967291)
#define MOST_SAMPLED_ENTRIES 8192U

struct export
{
    struct catalog catalog;
    struct pack_writer *writer;
    struct buffer memory;
    uint64_t entries, bytes;
};

/* Reads through a listing of its own, spread over the whole one. */
static bool offer_samples(struct export *export)
{
    struct catalog *catalog = &export->catalog;
    const struct listed *all = catalog_listed(catalog);
    const size_t count = catalog_count(catalog);
    const struct buffer whole = catalog->listing;
    catalog->listing = (struct buffer){0};
    for (uint64_t i = 0; i < MIN(count, MOST_SAMPLED_ENTRIES); i++)
        catalog_append(catalog, all[i * SAMPLE_STRIDE % count].key, 0, 0);

    bool ok = true;
    for (size_t offered = 0;
         ok && catalog->next < catalog_count(catalog) && offered < CODEC_OFFERED_BYTES;
         offered += catalog->batch_bytes) {
        ok = chore_goes_on(&catalog->chore, 0, count) && catalog_read_store(catalog);
        for (size_t i = 0; i < catalog->batch_count; i++)
            pack_writer_sample(export->writer, &catalog->batch[i].entry);
    }
    catalog_free(catalog);
    catalog->listing = whole;
    catalog->next = 0;
    catalog->unreadable = 0;
    return ok;
}

static bool add_entry(struct export *export, struct pack_entry entry)
{
    struct chore *chore = &export->catalog.chore;
    if (entry.entry.kind == ENTRY_BLOB)
        entry.entry.identity = chore->daemon->build.identity;
    if (!export->catalog.with_payloads) {
        entry.entry.summary = NULL;
        entry.applications = NULL;
        entry.pinned = false;
    }
    export->entries++;
    if (export->memory.size > LIMIT_BLOB_BYTES)
        return error_set(&chore->error, SHC_ERROR_LIMIT, "a pack in memory is limited to %u MiB",
                         LIMIT_BLOB_BYTES / MIB);
    return pack_writer_add(export->writer, &entry, &chore->error);
}

static bool add_entries(struct export *export)
{
    struct catalog *catalog = &export->catalog;
    while (catalog->next < catalog_count(catalog)) {
        if (!chore_goes_on(&catalog->chore, catalog->next, catalog_count(catalog)) ||
            !catalog_read_store(catalog))
            return false;
        for (size_t i = 0; i < catalog->batch_count; i++) {
            if (!add_entry(export, catalog->batch[i]))
                return false;
        }
    }
    return true;
}

static bool run(struct chore *chore)
{
    struct export *export = CONTAINER_OF(chore, struct export, catalog.chore);
    const int file = chore->call->file;
    struct stat status;
    /* A pipe that nobody reads would hold the thread, and so the daemon's exit, for ever. */
    if (file >= 0 && (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)))
        return error_set(&chore->error, SHC_ERROR_INVALID, "a pack must be a regular file");
    export->writer = pack_writer_new(file, &export->memory);
    if (!export->writer)
        return error_out_of_memory(&chore->error);
    return catalog_list_store(&export->catalog) && offer_samples(export) && add_entries(export) &&
           pack_writer_finish(export->writer, &export->bytes, &chore->error);
}

static void end(struct chore *chore, bool succeeded)
{
    struct export *export = CONTAINER_OF(chore, struct export, catalog.chore);
    pack_writer_free(export->writer);
    catalog_free(&export->catalog);
    struct bytes *data = succeeded ? bytes_copy(buffer_span(&export->memory)) : NULL;
    buffer_free(&export->memory);
    chore_answer(chore, succeeded && (data || error_out_of_memory(&chore->error)),
                 json_pack("{sI sI sI}", "entries", (json_int_t) export->entries, "unreadable",
                           (json_int_t) export->catalog.unreadable, "bytes",
                           (json_int_t) export->bytes),
                 data);
    bytes_unref(data);
}

void admin_export(struct admin_call *call)
{
    const bool own_requests = admin_flag(call, "own_requests");
    struct filter filter = {.application = call->session->application->name,
                            .kinds = 1U << ENTRY_RESULT};
    struct chore draft = {.run = run, .end = end, .daemon = call->daemon, .call = call};
    if (!own_requests && !filter_from_json(call->arguments, &filter, &draft.error)) {
        admin_fail(call, &draft.error);
        return;
    }
    struct catalog *catalog = (struct catalog *)chore_new(sizeof(struct export), &draft);
    if (catalog) {
        catalog->scan.filter = filter;
        catalog->with_payloads = !own_requests;
        chore_start(&catalog->chore);
    }
}
