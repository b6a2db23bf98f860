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

struct exporting {
    struct catalog catalog;
    struct pack_writer *writer;
    struct buffer memory;
    uint64_t entries, bytes;
};

/* Reads through a listing of its own, spread over the whole one. */
static bool offer_samples(struct exporting *exporting)
{
    struct catalog *catalog = &exporting->catalog;
    const struct listed *all = catalog_listed(catalog);
    const size_t count = catalog_count(catalog);
    const struct buffer whole = catalog->listing;
    catalog->listing = (struct buffer){};
    for (uint64_t i = 0; i < MIN(count, MOST_SAMPLED_ENTRIES); i++)
        catalog_append(catalog, all[i * SAMPLE_STRIDE % count].key, 0, 0);

    bool ok = true;
    for (size_t offered = 0;
         ok && catalog->next < catalog_count(catalog) && offered < CODEC_OFFERED_BYTES;
         offered += catalog->batch_bytes) {
        ok = chore_goes_on(&catalog->chore, 0, count) && catalog_read_store(catalog);
        for (size_t i = 0; i < catalog->batch_count; i++)
            pack_writer_sample(exporting->writer, &catalog->batch[i].entry);
    }
    catalog_free(catalog);
    catalog->listing = whole;
    catalog->next = 0;
    catalog->unreadable = 0;
    return ok;
}

static bool add_entry(struct exporting *exporting, struct pack_entry entry)
{
    struct chore *chore = &exporting->catalog.chore;
    if (entry.entry.kind == ENTRY_BLOB)
        entry.entry.identity = chore->daemon->build.identity;
    if (!exporting->catalog.with_payloads) {
        entry.entry.summary = nullptr;
        entry.applications = nullptr;
        entry.pinned = false;
    }
    exporting->entries++;
    if (exporting->memory.size > LIMIT_BLOB_BYTES)
        return error_set(&chore->error, SHC_ERROR_LIMIT, "a pack in memory is limited to %u MiB",
                         LIMIT_BLOB_BYTES / MIB);
    return pack_writer_add(exporting->writer, &entry, &chore->error);
}

static bool add_entries(struct exporting *exporting)
{
    struct catalog *catalog = &exporting->catalog;
    while (catalog->next < catalog_count(catalog)) {
        if (!chore_goes_on(&catalog->chore, catalog->next, catalog_count(catalog)) ||
            !catalog_read_store(catalog))
            return false;
        for (size_t i = 0; i < catalog->batch_count; i++) {
            if (!add_entry(exporting, catalog->batch[i]))
                return false;
        }
    }
    return true;
}

static bool run(struct chore *chore)
{
    struct exporting *exporting = CONTAINER_OF(chore, struct exporting, catalog.chore);
    const int file = chore->call->file;
    struct stat status;
    /* A pipe that nobody reads would hold the thread, and so the daemon's exit, for ever. */
    if (file >= 0 && (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)))
        return error_set(&chore->error, SHC_ERROR_INVALID, "a pack must be a regular file");
    exporting->writer = pack_writer_new(file, &exporting->memory);
    if (!exporting->writer)
        return error_out_of_memory(&chore->error);
    return catalog_list_store(&exporting->catalog) && offer_samples(exporting) &&
           add_entries(exporting) &&
           pack_writer_finish(exporting->writer, &exporting->bytes, &chore->error);
}

static void end(struct chore *chore, bool succeeded)
{
    struct exporting *exporting = CONTAINER_OF(chore, struct exporting, catalog.chore);
    pack_writer_free(exporting->writer);
    catalog_free(&exporting->catalog);
    struct bytes *data = succeeded ? bytes_copy(buffer_span(&exporting->memory)) : nullptr;
    buffer_free(&exporting->memory);
    chore_answer(chore, succeeded && (data || error_out_of_memory(&chore->error)),
                 json_pack("{sI sI sI}", "entries", (json_int_t)exporting->entries, "unreadable",
                           (json_int_t)exporting->catalog.unreadable, "bytes",
                           (json_int_t)exporting->bytes),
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
    struct catalog *catalog = (struct catalog *)chore_new(sizeof(struct exporting), &draft);
    if (catalog) {
        catalog->scan.filter = filter;
        catalog->scan.filter.with_sources = true;
        catalog->with_payloads = !own_requests;
        chore_start(&catalog->chore);
    }
}
