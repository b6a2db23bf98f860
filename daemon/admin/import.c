/* import: takes a pack from the descriptor or, without one, from the data. Results and blobs of
 * this converter build are merged; every other request is converted in the background.
 *
 *   "check": true         verifies the pack and changes nothing
 *   "own_requests": true  trusts nothing but requests, and gives them to the caller's application
 *
 * The answer has "entries", which is the sum of "imported", "present", "no_room", "queued" and
 * "skipped" (blobs that were not trusted). */
#include "daemon/daemon.h"
#include "daemon/pack/merge.h"
#include "daemon/session.h"
#include "daemon/warm.h"

static bool open_only(struct chore *chore)
{
    struct merge *merge = CONTAINER_OF(chore, struct merge, catalog.chore);
    merge->pack = chore_open_pack(chore, chore->call->file, chore->call->data);
    return merge->pack != nullptr;
}

static bool open_and_merge(struct chore *chore)
{
    struct merge *merge = CONTAINER_OF(chore, struct merge, catalog.chore);
    return open_only(chore) &&
           (admin_flag(chore->call, "check") ? merge_check : merge_apply)(merge);
}

static json_t *conclude(struct merge *merge)
{
    struct chore *chore = &merge->catalog.chore;
    const bool own_requests = chore->run == open_only;
    const json_int_t entries = merge->pack->trailer.entry_count;
    if (admin_flag(chore->call, "check"))
        return json_pack("{sI}", "entries", entries);
    json_int_t queued = 0;
    for (json_int_t i = 0; i < entries; i++) {
        const struct pack_entry_row *row = &merge->pack->entries[i];
        queued += row->kind == ENTRY_RESULT &&
                  (own_requests || !pack_row_is_usable(row, chore->daemon->build.identity));
    }
    const struct warm_source source = {
        .file = chore->call->file,
        .memory = chore->call->data,
        .application = own_requests ? chore->call->session->application->name : nullptr,
        .trusts_pins = !own_requests};
    if (queued && !warm_from_pack(chore->daemon, &source, nullptr, &chore->error))
        return nullptr;
    const json_int_t usable = (json_int_t)catalog_count(&merge->catalog);
    const json_int_t imported = (json_int_t)merge->imported;
    const json_int_t present = (json_int_t)merge->present;
    return json_pack("{sI sI sI sI sI sI}", "entries", entries, "imported", imported, "present",
                     present, "no_room", usable - imported - present, "queued", queued, "skipped",
                     entries - usable - queued);
}

static void end(struct chore *chore, bool succeeded)
{
    struct merge *merge = CONTAINER_OF(chore, struct merge, catalog.chore);
    json_t *answer = nullptr;
    if (succeeded) {
        error_out_of_memory(&chore->error);
        answer = conclude(merge);
    }
    if (merge->imported)
        chore->daemon->background.compacted_ms = 0;
    merge_free(merge);
    chore_answer(chore, answer != nullptr, answer, nullptr);
}

void admin_import(struct admin_call *call)
{
    struct chore draft = {
        .end = end, .daemon = call->daemon, .call = call, .held_bytes = call->data->size};
    /* A game does not wait its turn behind a long merge. */
    draft.run = admin_flag(call, "own_requests") ? open_only : open_and_merge;
    struct chore *chore = chore_new(sizeof(struct merge), &draft);
    if (chore)
        chore_start(chore);
}
