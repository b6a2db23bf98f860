/* Whatever a request holds, going through its key must give what SPIRV-Cross gives for the request
 * itself. The key, the conversion of the normalized request and the filling of outputs are the
 * product's; a table in this process stands for the daemon's tiers. */
#include "common/hash.h"
#include "common/json/json.h"
#include "common/request/reflection.h"
#include "common/request/result.h"
#include "converters/convert.h"
#include "tests/keys/direct.h"
#include "tests/keys/drafts.h"
#include "tests/support/corpus.h"
#include "tests/support/suite.h"

#include <stdlib.h>

#define REQUESTS_PER_PIPELINE 8
#define PIPELINES_PER_SHADER 24
#define MAX_MODES 32

struct stored {
    shc_hash key;
    bool converted;
    struct error error;
    struct buffer record;
};

/* One module, and the results stored for it. */
struct bench {
    const char *name;
    struct subject subject;
    struct buffer summary;
    struct buffer stored;
    uint64_t seed;
};

static struct {
    size_t requests;
    size_t converted;
    size_t refused;
    size_t past_padding;
    size_t hits[MAX_MODES];
    size_t possible_hits[MAX_MODES];
} totals;

/* Unlike ck_assert, costs nothing while it holds. */
static void expect(bool holds, const struct bench *bench, const shc_request *request,
                   const char *what)
{
    if (holds)
        return;
    printf("%s\n", json_dumps(request_to_json(request), 0));
    fflush(stdout);
    ck_abort_msg("%s, with the request above: %s", bench->name, what);
}

/* NULL, with `error`, if the rule refuses the request. Free `normalized` either way. */
static const struct stored *fetch(struct bench *bench, const shc_request *request,
                                  struct normalized *normalized, struct error *error)
{
    const struct key_basis basis = {.summary = buffer_span(&bench->summary)};
    if (!request_normalize(request, &basis, normalized, error))
        return nullptr;
    struct stored *all = (struct stored *)bench->stored.data;
    for (size_t i = 0; i < bench->stored.size / sizeof *all; i++)
        if (hash_equal(all[i].key, normalized->key))
            return &all[i];
    struct stored *made = buffer_extend(&bench->stored, sizeof *made);
    ck_assert_ptr_nonnull(made);
    *made = (struct stored){.key = normalized->key};
    made->converted = convert_run(bench->subject.module, normalized->request, VERDICT_VALID,
                                  &made->record, &made->error);
    return made;
}

static void forget_results(struct bench *bench)
{
    struct stored *all = (struct stored *)bench->stored.data;
    for (size_t i = 0; i < bench->stored.size / sizeof *all; i++)
        buffer_free(&all[i].record);
    buffer_free(&bench->stored);
}

/* The daemon normalizes what it has stored, and explanations take no shortcuts. */
static void check_other_routes(const struct bench *bench, const shc_request *request, shc_hash key)
{
    const struct key_basis basis = {.summary = buffer_span(&bench->summary)};
    struct error error;
    json_t *explanation = request_explain(request, &basis, &error);
    const char *explained = json_string_value(json_object_get(explanation, "key"));
    expect(explained && strcmp(explained, hash_format(key).digits) == 0, bench, request,
           "the explanation has another key");
    struct parsed_request parsed;
    struct normalized again;
    expect(request_from_json(json_object_get(explanation, "request"), &parsed, &error) &&
               request_normalize(&parsed.decoded.request, &basis, &again, &error) &&
               hash_equal(again.key, key),
           bench, request, "the normalized request has another key");
    normalized_free(&again);
    parsed_request_free(&parsed);
    json_decref(explanation);
}

static bool is_among(const void *row, const void *rows, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        if (memcmp(row, (const uint8_t *)rows + i * size, size) == 0)
            return true;
    return false;
}

static bool same_rows(const void *a, size_t a_count, const void *b, size_t b_count, size_t size)
{
    for (size_t i = 0; i < a_count; i++)
        if (!is_among((const uint8_t *)a + i * size, b, b_count, size))
            return false;
    return a_count == b_count;
}

static const char *difference_between(const shc_result *ours, const shc_result *direct)
{
#define SAME_ROWS(row, count) \
    same_rows(direct->row##s, direct->row##_count, ours->row##s, count, sizeof *ours->row##s)
    /* SPIRV-Cross has no way to ask where it put its own buffers. */
    size_t assigned = 0;
    for (size_t i = 0; i < ours->assigned_binding_count; i++)
        assigned += ours->assigned_bindings[i].binding < SHC_BINDING_ARGUMENT_BUFFER;
    if (ours->size != direct->size || strcmp(ours->code, direct->code) != 0) {
        printf("Ours:\n%s\nDirect:\n%s\n", ours->code, direct->code);
        return "the text differs";
    }
    if (strcmp(ours->function_name, direct->function_name) != 0)
        return "the function's name differs";
    if (ours->facts.flags != direct->facts.flags)
        return "the flags differ";
    if (memcmp(&ours->facts.workgroup, &direct->facts.workgroup, sizeof(shc_workgroup)) != 0)
        return "the workgroup differs";
    if (!SAME_ROWS(macro, ours->macro_count))
        return "the macros differ";
    if (!SAME_ROWS(assigned_binding, assigned))
        return "the assigned indices differ";
    return SAME_ROWS(assigned_location, ours->assigned_location_count)
               ? nullptr
               : "the assigned locations differ";
}

static bool lacked_padding(const struct stored *stored)
{
    return !stored->converted &&
           strstr(stored->error.message, "resource base type could not be determined");
}

/* Where slots overlap, newer releases of SPIRV-Cross can walk on to entries above the highest slot
 * in use. The key has none of those, so that such a layout gets an error. */
static bool ran_past_padding(const struct stored *stored)
{
    return direct_has_option(SHC_OPTION_RUNTIME_ARRAY_RICH_DESCRIPTOR) && lacked_padding(stored);
}

/* Returns the hash of what a perfect cache would compare: the text and its facts. */
static shc_hash compare(const struct bench *bench, const shc_request *given,
                        const struct stored *stored, const struct normalized *normalized)
{
    shc_request requests[2] = {*given, *given};
    struct buffer uses[2] = {};
    struct error error;
    for (size_t i = 0; i < ARRAY_SIZE(uses); i++)
        expect(request_add_outputs(&requests[i], &uses[i], &error), bench, given, error.message);
    memset(uses[0].data, 0xa5, uses[0].size);
    const shc_result *direct = direct_convert(&requests[1]);
    const bool fail_alike =
        !stored->converted && direct->message && strstr(stored->error.message, direct->message);
    if (ran_past_padding(stored) && !fail_alike) {
        totals.past_padding++;
    } else if (direct->message || !stored->converted) {
        expect(!stored->converted, bench, given, direct->message);
        expect(fail_alike, bench, given, stored->error.message);
        expect(hash_equal(hash_span(buffer_span(&stored->record)),
                          hash_bytes(direct->code, direct->size)),
               bench, given, "the partial text differs");
    } else {
        shc_result ours = {};
        expect(result_read(buffer_span(&stored->record), &ours), bench, given, "bad record");
        const char *difference = difference_between(&ours, direct);
        expect(!difference, bench, given, difference);
        result_fill_outputs(buffer_span(&stored->record), &requests[0],
                            totals.requests % 2 ? normalized : nullptr);
        expect(memcmp(uses[0].data, uses[1].data, uses[0].size) == 0, bench, given,
               "the used flags or texture types differ");
        totals.converted++;
    }
    buffer_free(&uses[0]);
    buffer_free(&uses[1]);
    shc_hash outcome = hash_bytes(direct->code, direct->size);
    outcome.low ^= direct->facts.flags;
    return outcome;
}

/* Whether two entries of a list give a builtin different places. The result then depends on their
 * order in SPIRV-Cross, and on their locations here. */
static bool repeats_builtin(const shc_variable *entries, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if (entries[i].builtin && entries[i].builtin == entries[j].builtin &&
                pair_key(entries[i].location, entries[i].component) <
                    pair_key(entries[j].location, entries[j].component))
                return true;
    return false;
}

/* Newer releases of SPIRV-Cross take this entry to mean that every array of varyings is unsized. */
static bool misleads_direct(const shc_request *request)
{
    for (size_t i = 0; i < request->binding_count; i++)
        if (!request->bindings[i].set && !request->bindings[i].binding &&
            !request->bindings[i].count)
            return direct_has_option(SHC_OPTION_RUNTIME_ARRAY_RICH_DESCRIPTOR);
    return false;
}

/* Older releases pad up to an aliased block through every slot there is, and then fail. A direct
 * call never gets past an entry with a count of 0 on the way. */
static bool would_hang_direct(const shc_request *request, const struct stored *stored)
{
    for (size_t i = 0; i < request->binding_count; i++)
        if (!request->bindings[i].count)
            return lacked_padding(stored);
    return false;
}

/* A refusal must be for one of the documented reasons. SPIRV-Cross is not asked then, as it would
 * hang, abort or pick one of two entries. */
static void note_refusal(const struct bench *bench, const shc_request *request,
                         const struct error *error)
{
    expect(strstr(error->message, "has different entries for") || strstr(error->message, ": give "),
           bench, request, error->message);
    totals.refused++;
}

/* Returns false for a refused request. */
static bool try_request(struct bench *bench, const shc_request *request, shc_hash *outcome)
{
    struct normalized normalized;
    struct error error;
    const struct stored *stored = fetch(bench, request, &normalized, &error);
    const bool refused = !stored || stored->error.status == SHC_ERROR_INVALID;
    if (refused) {
        note_refusal(bench, request, stored ? &stored->error : &error);
    } else if (would_hang_direct(request, stored)) {
        totals.refused++;
    } else {
        *outcome = compare(bench, request, stored, &normalized);
        if (++totals.requests % 8 == 0)
            check_other_routes(bench, request, normalized.key);
    }
    normalized_free(&normalized);
    return !refused && stored->converted;
}

static const struct mode *draw_mode(struct bench *bench)
{
    for (;;) {
        const struct mode *mode = &modes[random_below(&bench->seed, (uint32_t)mode_count)];
        if (mode->stages >> bench->subject.entry->stage & 1)
            return mode;
    }
}

static void try_mutations(struct bench *bench, size_t requests)
{
    struct draft base = {};
    struct draft draft = {};
    const size_t start = totals.requests;
    for (size_t i = 0; totals.requests - start < requests; i++) {
        if (i % REQUESTS_PER_PIPELINE == 0) {
            forget_results(bench);
            draft_pipeline(&base, &bench->subject, draw_mode(bench), &bench->seed);
        }
        draft_copy(&draft, &base);
        for (uint32_t changes = 1U << random_below(&bench->seed, 4); changes; changes--)
            draft_mutate(&draft, &bench->subject, &bench->seed);
        shc_hash outcome;
        if (misleads_direct(&draft.request) ||
            repeats_builtin(draft.request.inputs, draft.request.input_count) ||
            repeats_builtin(draft.request.outputs, draft.request.output_count))
            continue;
        /* Changes that still convert pile up, which reaches combinations of them. */
        if (try_request(bench, &draft.request, &outcome))
            draft_copy(&base, &draft);
    }
    draft_free(&draft);
    draft_free(&base);
}

/* One shader in many pipelines of a program, which keeps to one mode. */
static void try_pipelines(struct bench *bench, size_t pipelines)
{
    const struct mode *mode = draw_mode(bench);
    struct draft draft = {};
    struct buffer outcomes = {};
    for (size_t i = 0; i < pipelines; i++) {
        draft_pipeline(&draft, &bench->subject, mode, &bench->seed);
        const size_t stored = bench->stored.size;
        shc_hash outcome;
        if (!try_request(bench, &draft.request, &outcome))
            continue;
        totals.hits[mode - modes] += bench->stored.size == stored;
        totals.possible_hits[mode - modes] +=
            is_among(&outcome, outcomes.data, outcomes.size / sizeof outcome, sizeof outcome);
        buffer_append(&outcomes, &outcome, sizeof outcome);
    }
    buffer_free(&outcomes);
    draft_free(&draft);
}

static void try_module(const char *name, struct span module,
                       void (*try_entry_point)(struct bench *bench, size_t amount), size_t amount)
{
    struct bench bench = {name, .subject.module = module, .seed = hash_span(module).low};
    struct error error;
    ck_assert_msg(summary_scan(SHC_LANGUAGE_SPIRV, module, &bench.summary, &error), "%s", name);
    struct normalized normalized;
    const struct stored *stored =
        fetch(&bench, &(shc_request){.target = SHC_TARGET_REFLECTION}, &normalized, &error);
    normalized_free(&normalized);
    ck_assert_msg(stored && stored->converted, "%s has no reflection", name);
    struct buffer record = stored->record;
    buffer_free(&bench.stored);
    shc_result result = {};
    shc_reflection *reflection = &bench.subject.reflection;
    ck_assert(result_read(buffer_span(&record), &result) &&
              reflection_read(span_of(result.code, result.size), reflection));
    for (size_t i = 0; i < reflection->entry_point_count; i++) {
        bench.subject.entry = &reflection->entry_points[i];
        try_entry_point(&bench, amount);
        forget_results(&bench);
    }
    buffer_free(&record);
    buffer_free(&bench.summary);
}

/* Neither refusals nor failures may hide the cases that matter. */
static void report_requests(const char *what)
{
    printf("%s: %zu requests equal (%zu converted), %zu more refused\n", what, totals.requests,
           totals.converted, totals.refused);
    if (totals.past_padding)
        printf("%s: %zu of those failed past their padding instead\n", what, totals.past_padding);
    fflush(stdout);
    ck_assert_uint_le(totals.past_padding, totals.requests / 200);
    ck_assert_uint_gt(totals.converted, totals.requests / 2);
    ck_assert_uint_lt(totals.refused, totals.requests / 4);
}

static void mutate_own(const char *name, struct span module)
{
    try_module(name, module, try_mutations, tests_are_long() ? 8000 : 1500);
}

START_TEST(changed_requests_on_our_shaders_equal_direct_conversion)
{
    visit_shaders(SOURCE_DIR "/tests/keys/shaders/*", mutate_own);
    report_requests("own shaders");
}
END_TEST

/* Small modules are many times faster, and the large ones resemble each other. */
static void mutate_corpus(const char *name, struct span module)
{
    const size_t requests = module.size > 8 * KIB ? 16 : 304;
    try_module(name, module, try_mutations, tests_are_long() ? requests : requests / 8);
}

START_TEST(changed_requests_on_the_corpus_equal_direct_conversion)
{
    if (!visit_corpus("*.spv", 17, mutate_corpus))
        return;
    report_requests("corpus");
    ck_assert(!tests_are_long() || totals.requests >= 300000);
}
END_TEST

static void run_pipelines(const char *name, struct span module)
{
    try_module(name, module, try_pipelines, PIPELINES_PER_SHADER);
}

START_TEST(pipelines_get_nine_in_ten_of_the_possible_hits)
{
    if (!visit_corpus("*.spv", 23, run_pipelines))
        return;
    size_t hits = 0;
    size_t possible = 0;
    for (size_t i = 0; i < mode_count; i++) {
        printf("%s: %zu of %zu possible hits\n", modes[i].name, totals.hits[i],
               totals.possible_hits[i]);
        hits += totals.hits[i];
        possible += totals.possible_hits[i];
    }
    printf("all modes: %zu of %zu possible hits\n", hits, possible);
    report_requests("pipelines");
    ck_assert_uint_eq(totals.past_padding, 0);
    ck_assert_uint_gt(possible, 0);
    ck_assert_uint_ge(hits * 10, possible * 9);
}
END_TEST

Suite *test_suite(void)
{
    static const char *const names[] = {"own", "corpus", "hits"};
    const TTest *const tests[] = {changed_requests_on_our_shaders_equal_direct_conversion,
                                  changed_requests_on_the_corpus_equal_direct_conversion,
                                  pipelines_get_nine_in_ten_of_the_possible_hits};
    Suite *suite = suite_create("differential");
    for (size_t i = 0; i < ARRAY_SIZE(tests); i++) {
        TCase *group = suite_add_group(suite, names[i]);
        if (tests_are_long())
            tcase_set_timeout(group, 7200);
        tcase_add_test(group, tests[i]);
    }
    return suite;
}
