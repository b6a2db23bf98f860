#include "tests/fuzz/seeds.h"

#include "common/frame.h"
#include "common/json/json.h"
#include "common/request/reflection.h"
#include "common/request/result.h"
#include "converters/convert.h"
#include "daemon/codec/transform.h"
#include "tests/keys/drafts.h"
#include "tests/sources/dxbc_sample.h"
#include "tests/support/corpus.h"
#include "tests/support/suite.h"

#include <stdlib.h>

struct seeds seeds[FUZZ_COUNT];

static struct error error;
static uint64_t state = 1;

void seed_add(enum fuzz_id id, struct span head, struct span rest)
{
    ck_assert_uint_lt(seeds[id].count, ARRAY_SIZE(seeds[id].items));
    if (head.size + rest.size > FUZZ_MAX_BYTES)
        return;
    struct buffer *seed = &seeds[id].items[seeds[id].count++];
    buffer_append(seed, head.data, head.size);
    buffer_append(seed, rest.data, rest.size);
}

static void add_message(const struct message *message)
{
    const struct frame_header header = message_header(message);
    struct buffer payload = {};
    for (size_t i = 0; i < FRAME_MAX_PARTS; i++)
        buffer_append(&payload, message->parts[i].data, message->parts[i].size);
    PROMISE(payload.data);
    seed_add(FUZZ_WIRE, span_of(&header, sizeof header), buffer_span(&payload));
    buffer_free(&payload);
}

static void add_request(const shc_request *request, struct span input)
{
    struct buffer encoded = {};
    struct buffer summary = {};
    ck_assert(request_encode(request, &encoded, &error));
    struct convert_head head = {.flags = CONVERT_HAS_INPUT, .request_size = (uint32_t)encoded.size};
    struct message message = {
        .type = MESSAGE_CONVERT,
        .parts = {span_of(&head, sizeof head), buffer_span(&encoded), input},
    };
    add_message(&message);
    if (language_has_summary(request->language)) {
        ck_assert(summary_scan(request->language, input, &summary, &error));
        head.flags = CONVERT_LOOKUP_ONLY;
        message.parts[2] = buffer_span(&summary);
        add_message(&message);
    }
    buffer_free(&summary);
    buffer_free(&encoded);

    json_t *config = request_to_json(request);
    char *text = json_dumps(config, JSON_COMPACT);
    ck_assert(text);
    /* A long list is slow to read, and reaches no more code. */
    if (strlen(text) < KIB)
        seed_add(FUZZ_CONFIG, text_span(text), (struct span){});
    free(text);
    json_decref(config);
}

/* Gives the result's record, which is empty if the converter refuses the request. */
static struct buffer add_result(const shc_request *request, struct span module)
{
    struct buffer encoded = {};
    struct buffer record = {};
    ck_assert(request_encode(request, &encoded, &error));
    if (convert_run(module, buffer_span(&encoded), VERDICT_VALID, &record, &error)) {
        const struct result_head head = {};
        add_message(&(struct message){
            .type = MESSAGE_RESULT, .parts = {span_of(&head, sizeof head), buffer_span(&record)}});
        seed_pack(module, buffer_span(&encoded), buffer_span(&record));
    } else {
        buffer_free(&record);
    }
    buffer_free(&encoded);
    return record;
}

static void add_pipelines(struct span module)
{
    struct buffer record = add_result(&(shc_request){.target = SHC_TARGET_REFLECTION}, module);
    struct subject subject = {.module = module};
    shc_result result = {};
    if (result_read(buffer_span(&record), &result)) {
        ck_assert(reflection_read(span_of(result.code, result.size), &subject.reflection));
        subject.entry = subject.reflection.entry_points;
        const struct mode *mode;
        do
            mode = &modes[random_below(&state, (uint32_t)mode_count)];
        while (!(mode->stages >> subject.entry->stage & 1));
        struct draft draft = {};
        draft_pipeline(&draft, &subject, mode, &state);
        struct buffer converted = add_result(&draft.request, module);
        buffer_free(&converted);
        add_request(&draft.request, module);
        draft_free(&draft);
        draft = (struct draft){.request.target = mode->target};
        for (int i = 0; i < 12; i++)
            draft_mutate(&draft, &subject, &state);
        add_request(&draft.request, module);
        draft_free(&draft);
    }
    buffer_free(&record);
}

static void add_module(const char *path, struct span module)
{
    /* These are made to take a converter seconds, or gigabytes. */
    if (strstr(path, "/limit_") || strstr(path, "_null_array"))
        return;
    const struct module_head heads[] = {
        {SHC_PASS_ALL, SHC_TARGET_GLSL, {0, SHC_SPEC_BITS, 1}},
        {SHC_PASS_ALL & ~SHC_PASS_SPECIALIZE & ~SHC_PASS_STRIP_DEBUG, SHC_TARGET_MSL, {}},
    };
    for (size_t i = 0; i < ARRAY_SIZE(heads); i++)
        seed_add(FUZZ_MODULES, span_of(&heads[i], sizeof heads[i]), module);

    struct buffer encoded = {};
    buffer_append_u32(&encoded, (uint32_t)module.size);
    ck_assert(transform_encode(module, &encoded));
    seed_add(FUZZ_TRANSFORM, module, (struct span){});
    seed_add(FUZZ_TRANSFORM, buffer_span(&encoded), (struct span){});
    buffer_free(&encoded);
    add_pipelines(module);
}

static void add_sources(void)
{
    const struct module_head head = {};
    const struct span text = text_span("\xef\xbb\xbf#version 450\r\n/* #include <a> */ # include "
                                       "\\\n\"b.h\" // c\n#include <d>\nvoid main() {}\n");
    struct buffer dxbc = dxbc_sample(1, 0);
    seed_add(FUZZ_MODULES, span_of(&head, sizeof head), text);
    seed_add(FUZZ_MODULES, span_of(&head, sizeof head), buffer_span(&dxbc));
    add_request(&(shc_request){.language = SHC_LANGUAGE_DXBC,
                               .registers = &(shc_register){.index = 2},
                               .register_count = 1},
                buffer_span(&dxbc));
    add_request(&(shc_request){.language = SHC_LANGUAGE_GLSL,
                               .stage = SHC_STAGE_FRAGMENT,
                               .defines = (shc_define[]){{"B", "1"}, {"A", nullptr}},
                               .define_count = 2,
                               .includes = &(shc_include){.name = "b.h", .text = "//", .size = 2},
                               .include_count = 1},
                text);
    buffer_free(&dxbc);
}

static void add_others(void)
{
    static const char *const texts[] = {
        "\xef\xbb\xbf# a cache\r\n[daemon]\r\nMax-Size = 1.5 GiB ; most\r\n\r\nworkers=4\r\n",
        "packs = /a:/b\nremote = off\nremote_read_only = yes\nmemory_size: 64M\n",
        "remote = redis://me:p%40ss@cache.invalid:6380/2\n",
        "redis://[::1]:1/0",
        "redis+unix://:word@/run/redis%20socket?db=3",
        "msl-version = 2.3",
        "3=bits:0x3f800000",
        "7 = -1.5",
    };
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
        seed_add(FUZZ_CONFIG, text_span(texts[i]), (struct span){});

    struct buffer failure = {};
    error_set(&error, SHC_ERROR_CONVERSION, "it failed");
    failure_write(&error, &failure);
    add_message(&(struct message){.type = MESSAGE_FAILURE,
                                  .parts = {buffer_span(&failure), text_span("so far")}});
    buffer_free(&failure);
    const uint32_t mail[] = {UINT32_MAX - 15, 16, 4, 1, 4, 2};
    add_message(&(struct message){.parts = {span_of(mail, sizeof mail)}});
}

void seeds_make(void)
{
    visit_shaders(SOURCE_DIR "/{tests/cases,tests/keys/shaders,examples/shaders}/*", add_module);
    add_sources();
    add_others();
    seed_other_values();
}
