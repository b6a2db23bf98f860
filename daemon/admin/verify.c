/* {"command": "verify", "reconvert", "repair", and "keys" or a filter if not all} gives {"checked",
 * "damaged", "reconverted", "different", "skipped", "removed", "structure", "rebuilt", "problems",
 * "ok"}. The file's structure is checked only when everything is.
 *
 * The store's thread reads a batch, the workers convert it again, and the next step judges it. */
#include "common/json/json.h"
#include "common/request/encoding.h"
#include "common/request/normalize.h"
#include "daemon/admin/selection.h"
#include "daemon/daemon.h"
#include "daemon/session.h"
#include "daemon/store/audit.h"

#define BATCH_ENTRIES 32U
#define BATCH_BYTES (8 * MIB)

/* The gravest comes last. */
enum finding {
    FINDING_SAME,
    FINDING_NONE, /* the check failed for reasons of its own */
    FINDING_DIFFERENT
};

struct trial {
    struct verification *verification;
    struct entry entry;
    struct job job;
    enum finding finding;
};

struct counts {
    json_int_t checked, damaged, reconverted, different, skipped, removed;
};

struct verification {
    struct selection selection;
    bool reconverts, repairs;
    bool is_whole, is_surveyed, is_scanned, is_rebuilt;
    json_int_t entries_before;
    json_t *structure; /* what is wrong with it, or NULL */
    struct counts counts;
    json_t *problems;

    struct trial trials[BATCH_ENTRIES];
    size_t trial_count, trial_bytes, running;
};

static void note_problem(struct verification *verification, struct database *db,
                         const struct row *row, const char *problem)
{
    if (json_array_size(verification->problems) < MAX_LISTED_KEYS)
        json_array_append_new(
            verification->problems,
            json_pack("{ss ss}", "key", hash_format(row->key).digits, "problem", problem));
    if (verification->repairs) {
        row_remove_damaged(db, row);
        verification->counts.removed++;
    }
}

static bool batch_is_full(const struct verification *verification)
{
    return verification->trial_count == BATCH_ENTRIES || verification->trial_bytes >= BATCH_BYTES;
}

static bool differs_beyond_verdict(struct span stored, struct span fresh)
{
    const size_t skipped = sizeof(uint32_t);
    return stored.size != fresh.size ||
           (fresh.size > skipped &&
            memcmp(stored.data + skipped, fresh.data + skipped, fresh.size - skipped) != 0);
}

/* A result that is right for its request is still wrong under another's key, and a false summary
 * leads requests to such keys. */
static enum finding check_key(const struct entry *entry)
{
    const struct recipe *recipe = &entry->recipe;
    struct error error = {};
    struct buffer summary = {};
    struct decoded_request decoded;
    bool is_right = request_decode(bytes_span(recipe->request), &decoded, &error) &&
                    (!language_has_summary(recipe->language) ||
                     summary_scan(recipe->language, bytes_span(recipe->input), &summary, &error));
    if (is_right && !summary.failed) {
        const struct key_basis basis = {entry->identity, recipe->input_hash, buffer_span(&summary)};
        struct normalized normalized;
        is_right =
            request_make_key(&decoded.request, &basis, &normalized, &error) &&
            hash_equal(normalized.key, entry->key) &&
            !(entry->summary && differs_beyond_verdict(bytes_span(entry->summary), basis.summary));
        normalized_free(&normalized);
    }
    const bool lacks_memory = summary.failed || error.status == SHC_ERROR_NO_MEMORY;
    buffer_free(&summary);
    decoded_request_free(&decoded);
    if (lacks_memory)
        return FINDING_NONE;
    return is_right ? FINDING_SAME : FINDING_DIFFERENT;
}

static void add_trial(struct verification *verification, const struct entry *entry)
{
    if (!hash_equal(entry->identity, verification->selection.call->daemon->build.identity)) {
        verification->counts.skipped++;
        return;
    }
    verification->trials[verification->trial_count++] = (struct trial){
        .verification = verification, .entry = entry_ref(entry), .finding = check_key(entry)};
    verification->trial_bytes += entry->payload->size + bytes_span(entry->recipe.input).size;
}

static bool visit(struct scan *scan, struct database *db, const struct row *row)
{
    struct verification *verification = CONTAINER_OF(scan, struct verification, selection.scan);
    struct entry entry = {};
    verification->counts.checked++;
    if (!row_read_whole(db, row, &entry) ||
        (!entry.summary && summary_is_damaged(db, row->input))) {
        verification->counts.damaged++;
        note_problem(verification, db, row, "damaged");
    } else if (verification->reconverts && row->kind == ENTRY_RESULT) {
        add_trial(verification, &entry);
    }
    entry_unref(&entry);
    return !batch_is_full(verification);
}

static void clear_batch(struct verification *verification)
{
    while (verification->trial_count)
        entry_unref(&verification->trials[--verification->trial_count].entry);
    verification->trial_bytes = 0;
}

static void judge_batch(struct verification *verification, struct database *db)
{
    for (size_t i = 0; i < verification->trial_count; i++) {
        const struct trial *trial = &verification->trials[i];
        struct row row;
        verification->counts.skipped += trial->finding == FINDING_NONE;
        verification->counts.reconverted += trial->finding != FINDING_NONE;
        if (trial->finding == FINDING_DIFFERENT && row_by_key(db, trial->entry.key, &row)) {
            verification->counts.different++;
            if (verification->repairs)
                summary_remove(db, row.input);
            note_problem(verification, db, &row, "different");
        }
    }
    clear_batch(verification);
}

static void note_structure(struct verification *verification, const char *complaint)
{
    if (!verification->structure)
        verification->structure = json_text(complaint);
}

static void survey(struct verification *verification, struct database *db)
{
    struct error complaint;
    const json_int_t entries = entry_count(db);
    verification->is_surveyed = true;
    if (verification->is_rebuilt) {
        const json_int_t lost =
            verification->entries_before > entries ? verification->entries_before - entries : 0;
        verification->counts.damaged = verification->counts.removed = lost;
        return;
    }
    verification->entries_before = entries;
    if (!verification->is_whole || audit_store(db, &complaint))
        return;
    note_structure(verification, complaint.message);
    if (verification->repairs)
        database_found_damage(db, complaint.message);
}

static bool step(struct selection *selection, struct database *db)
{
    struct verification *verification = (struct verification *)selection;
    if (!verification->is_surveyed) {
        survey(verification, db);
        return true;
    }
    if (verification->trial_count && verification->trials[0].job.done)
        judge_batch(verification, db);
    if (!verification->is_scanned)
        verification->is_scanned = !selection_step(selection, db);
    return !verification->is_scanned && !batch_is_full(verification);
}

static void end_trial(struct verification *verification)
{
    if (--verification->running == 0)
        selection_run(&verification->selection);
}

static void on_converted(struct job *job, const struct outcome *outcome)
{
    struct trial *trial = CONTAINER_OF(job, struct trial, job);
    const struct span stored = bytes_span(trial->entry.payload);
    const struct span fresh = bytes_span(outcome->payload);
    const bool is_made = outcome->kind == OUTCOME_FOUND;
    if (!is_made && (outcome->is_passing || outcome->error->status == SHC_ERROR_LIMIT))
        trial->finding = MAX(trial->finding, FINDING_NONE);
    else if (!is_made || !hash_equal(hash_span(fresh), hash_span(stored)))
        trial->finding = FINDING_DIFFERENT;
    end_trial(trial->verification);
}

static void convert_batch(struct verification *verification)
{
    const struct admin_call *call = verification->selection.call;
    verification->running = verification->trial_count + 1;
    for (size_t i = 0; i < verification->trial_count; i++) {
        struct trial *trial = &verification->trials[i];
        trial->job = (struct job){.type = MESSAGE_JOB_CONVERT,
                                  .input = trial->entry.recipe.input,
                                  .request = trial->entry.recipe.request,
                                  .verdict = summary_verdict(bytes_span(trial->entry.summary)),
                                  .share = call->session->share,
                                  .priority = SHC_PRIORITY_BACKGROUND,
                                  .done = on_converted};
        pool_submit(&call->daemon->pool, &trial->job);
    }
    end_trial(verification);
}

/* A file that SQLite cannot read is rebuilt unasked. What is then verified is its successor. */
static void start_over(struct verification *verification)
{
    struct selection *selection = &verification->selection;
    note_structure(verification, "a part of the file cannot be read");
    clear_batch(verification);
    verification->is_rebuilt = true;
    verification->is_surveyed = verification->is_scanned = false;
    verification->counts = (struct counts){};
    json_array_clear(verification->problems);
    selection->task = (struct store_task){};
    selection_rewind(selection);
    selection_run(selection);
}

static json_t *answer(const struct verification *verification)
{
    const struct counts *counts = &verification->counts;
    const bool is_ok = counts->damaged + counts->different == counts->removed &&
                       (!verification->structure || verification->is_rebuilt);
    return json_pack("{sI sI sI sI sI sI so? sb so sb}", "checked", counts->checked, "damaged",
                     counts->damaged, "reconverted", counts->reconverted, "different",
                     counts->different, "skipped", counts->skipped, "removed", counts->removed,
                     "structure", verification->structure, "rebuilt", verification->is_rebuilt,
                     "problems", verification->problems, "ok", is_ok);
}

static void done(struct selection *selection)
{
    struct verification *verification = (struct verification *)selection;
    if (selection->task.met_repair && !verification->is_rebuilt) {
        start_over(verification);
    } else if (verification->trial_count && !selection->task.failed) {
        convert_batch(verification);
    } else {
        clear_batch(verification);
        selection_end(selection, answer(verification), nullptr);
    }
}

void admin_verify(struct admin_call *call)
{
    struct selection *selection = selection_new(call, sizeof(struct verification));
    if (!selection)
        return;
    struct verification *verification = (struct verification *)selection;
    verification->reconverts = admin_flag(selection->call, "reconvert");
    verification->repairs = admin_flag(selection->call, "repair");
    verification->is_whole = !selection->keys && filter_is_empty(&selection->scan.filter);
    verification->problems = json_array();
    selection->scan.visit = visit;
    selection->step = step;
    selection->done = done;
    selection_run(selection);
}
