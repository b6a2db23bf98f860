#include "converters/convert.h"

#include "common/request/encoding.h"
#include "common/request/result.h"
#include "converters/backends/backend.h"
#include "converters/frontends/frontends.h"
#include "converters/passes/passes.h"
#include "converters/spirv/extent.h"
#include "converters/spirv/structure.h"
#include "converters/spirv/tools.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>

/* A module in native byte order, and what is known of it. */
struct subject {
    const uint32_t *words;
    size_t count;
    uint32_t *swapped;
    enum verdict verdict;
    /* Set, with the validator's words, once it has refused the module. */
    struct error invalid;
};

struct job {
    const shc_request *request;
    struct subject subject;
    /* Its message is the result's note. */
    struct error note;
};

/* Free `subject->swapped` even after a failure. */
static bool subject_open(struct subject *subject, struct span input, enum verdict verdict,
                         struct error *error)
{
    subject->words = (const uint32_t *)input.data;
    subject->count = input.size / sizeof(uint32_t);
    subject->swapped = nullptr;
    subject->verdict = verdict;
    subject->invalid.status = SHC_OK;
    if (input.size % sizeof(uint32_t))
        return error_set(error, SHC_ERROR_INVALID, "not SPIR-V: %zu bytes are not whole words",
                         input.size);
    if (subject->count && subject->words[0] == __builtin_bswap32(SpvMagicNumber)) {
        subject->swapped = malloc(input.size);
        if (!subject->swapped)
            return error_out_of_memory(error);
        for (size_t i = 0; i < subject->count; i++)
            subject->swapped[i] = __builtin_bswap32(subject->words[i]);
        subject->words = subject->swapped;
    }
    if (verdict != VERDICT_NONE)
        return true;
    bool has_unknown = false;
    if (!spirv_check_structure(subject->words, subject->count, &has_unknown, error))
        return false;
    subject->verdict = has_unknown ? VERDICT_BEYOND_VALIDATOR : VERDICT_NONE;
    return true;
}

/* Runs the validator at most once. */
static bool subject_is_acceptable(struct subject *subject)
{
    if (subject->verdict == VERDICT_NONE && subject->invalid.status == SHC_OK &&
        spirv_validate(subject->words, subject->count, &subject->invalid))
        subject->verdict = VERDICT_VALID;
    return subject->verdict != VERDICT_NONE;
}

/* The validator's own words, without the heading before them. */
static const char *complaint(const struct subject *subject)
{
    const char *colon = strstr(subject->invalid.message, ": ");
    return colon ? colon + 2 : subject->invalid.message;
}

bool convert_validate(struct span module, enum verdict *verdict, struct error *error)
{
    struct subject subject;
    const bool valid =
        subject_open(&subject, module, VERDICT_NONE, error) &&
        (subject_is_acceptable(&subject) ||
         error_set(error, subject.invalid.status,
                   "invalid SPIR-V (--validate structure would convert it anyway): %s",
                   complaint(&subject)));
    *verdict = subject.verdict;
    free(subject.swapped);
    return valid;
}

bool convert_disassemble(struct span module, struct buffer *text, struct error *error)
{
    struct subject subject;
    struct buffer copy = {};
    bool done = subject_open(&subject, module, VERDICT_NONE, error);
    if (done) {
        buffer_append(&copy, subject.words, module.size);
        done = !copy.failed || error_out_of_memory(error);
    }
    if (done) {
        spirv_hide_source_languages((uint32_t *)copy.data, subject.count);
        done = spirv_disassemble((const uint32_t *)copy.data, subject.count, text, error);
    }
    buffer_free(&copy);
    free(subject.swapped);
    return done;
}

static enum pass_consent before_rewrite(void *context, struct error *error)
{
    struct subject *subject = context;
    if (subject_is_acceptable(subject))
        return PASS_GO_ON;
    error_set(error, subject->invalid.status, "passes need valid SPIR-V: %s", complaint(subject));
    return PASS_FAIL;
}

/* Default passes never cost a caller the conversion. */
static bool run_passes(struct job *job, struct pass_output *output, struct error *error)
{
    const shc_request *request = job->request;
    const uint32_t defaults = default_passes(request->target, request->stage);
    const struct pass_plan plan = {
        .passes = (defaults & ~request->no_passes) | request->passes,
        .target = request->target,
        .entry_point = request->entry_point,
        .stage = request->stage,
        .spec_values = request->spec_values,
        .spec_value_count = request->spec_value_count,
        .edits = request->edits,
        .edit_count = request->edit_count,
        .zeroes_variables = request_option(request, SHC_OPTION_FORCE_ZERO_INITIALIZED_VARIABLES),
        .before_rewrite = before_rewrite,
        .context = &job->subject,
    };
    if (!plan.passes || passes_run(&plan, job->subject.words, job->subject.count, output, error))
        return true;
    *output = (struct pass_output){};
    if (request->passes || error->status == SHC_ERROR_NO_MEMORY)
        return false;
    error_set(&job->note, SHC_OK, "the default passes were skipped: %s", error->message);
    return true;
}

static bool run_backend(const struct backend_job *job, struct buffer *out, struct error *error)
{
    if (job->request->target != SHC_TARGET_SPIRV)
        return spirv_check_extents(job->words, job->count, job->request->target == SHC_TARGET_MSL,
                                   error) &&
               backend_run(job, out, error);
    shc_result result = job->known;
    result.code = (const char *)job->words;
    result.size = job->count * sizeof *job->words;
    return result_write(&result, nullptr, out, error);
}

static bool convert_module(struct job *job, struct buffer *out, struct error *error)
{
    struct subject *subject = &job->subject;
    job->note.message[0] = '\0';
    if (subject->verdict == VERDICT_BEYOND_VALIDATOR)
        error_set(&job->note, SHC_OK,
                  "the module uses something that the validator does not know, so only its "
                  "structure was checked");
    struct pass_output passed = {};
    if (!run_passes(job, &passed, error))
        return false;

    const struct backend_job backend = {
        .request = job->request,
        .words = passed.words ? passed.words : subject->words,
        .count = passed.words ? passed.count : subject->count,
        .known = {.message = job->note.message,
                  .facts = {.stage = job->request->stage, .passes = passed.changed}},
    };
    const bool converted = run_backend(&backend, out, error);
    free(passed.words);
    if (!converted && error->status == SHC_ERROR_CONVERSION && !subject_is_acceptable(subject)) {
        const struct error cause = *error;
        error_set(error, cause.status, "%s; the module is not valid SPIR-V: %s", cause.message,
                  complaint(subject));
    }
    return converted;
}

static bool convert_spirv(struct span input, const shc_request *request, enum verdict verdict,
                          struct buffer *out, struct error *error)
{
    struct job job;
    job.request = request;
    const bool converted =
        subject_open(&job.subject, input, verdict, error) && convert_module(&job, out, error);
    free(job.subject.swapped);
    return converted;
}

static bool convert_source(struct span input, const shc_request *request, struct buffer *out,
                           struct error *error)
{
    struct buffer module = {};
    bool converted = frontend_compile(request, input, &module, error);
    const shc_result result = {
        .code = (const char *)module.data, .size = module.size, .facts.stage = request->stage};
    converted = converted && result_write(&result, nullptr, out, error);
    buffer_free(&module);
    return converted;
}

bool convert_run(struct span input, struct span request, enum verdict verdict, struct buffer *out,
                 struct error *error)
{
    struct decoded_request decoded;
    const bool converted = request_decode(request, &decoded, error) &&
                           request_check_values(&decoded.request, error) &&
                           (decoded.request.language == SHC_LANGUAGE_SPIRV
                                ? convert_spirv(input, &decoded.request, verdict, out, error)
                                : convert_source(input, &decoded.request, out, error));
    decoded_request_free(&decoded);
    return converted;
}
