#include "common/hash.h"
#include "daemon/codec/transform.h"
#include "tests/support/suite.h"
#include "tests/support/tools.h"

#include <stdlib.h>

static struct buffer compile_case(void)
{
    return tool_compile_file(SOURCE_DIR "/tests/cases/struct_nested_flat.frag");
}

/* Instructions of every shape, whose operands are mostly plausible ids. */
static struct buffer random_module(uint64_t seed, uint32_t instructions)
{
    static const uint32_t header[] = {0x07230203, 0x10000, 8, 900, 0};
    struct buffer module = {};
    buffer_append(&module, header, sizeof header);
    for (uint32_t i = 0; i < instructions; i++) {
        const uint32_t operands = random_below(&seed, 9);
        const uint32_t opcode = random_below(&seed, i < instructions / 4 ? 54 : 400);
        buffer_append_u32(&module, (operands + 1) << 16 | opcode);
        for (uint32_t j = 0; j < operands; j++) {
            const uint32_t bound = random_below(&seed, 16) ? i + 2 : UINT32_MAX;
            buffer_append_u32(&module, random_below(&seed, bound));
        }
    }
    return module;
}

static void damage(struct buffer *bytes, uint64_t *seed)
{
    for (uint32_t flips = 1 + random_below(seed, 4); flips; flips--)
        bytes->data[random_below(seed, (uint32_t)bytes->size)] ^=
            (uint8_t)(1 + random_below(seed, 255));
    if (random_below(seed, 4) == 0)
        bytes->size = random_below(seed, (uint32_t)bytes->size);
}

static void assert_reversible(struct span plain)
{
    struct buffer encoded = {};
    uint8_t *restored = malloc(MAX(plain.size, 1));
    ck_assert(transform_encode(plain, &encoded));
    ck_assert_uint_le(encoded.size, transform_bound(plain.size));
    ck_assert_int_eq(transform_decode(buffer_span(&encoded), restored, plain.size), CODEC_OK);
    ck_assert(memcmp(restored, plain.data, plain.size) == 0);
    free(restored);
    buffer_free(&encoded);
}

START_TEST(the_transform_is_exact_for_any_bytes)
{
    struct buffer real = compile_case();
    for (size_t size = 0; size <= real.size; size++)
        assert_reversible(span_of(real.data, size));
    assert_reversible(span_of(real.data + 1, real.size - 1));
    struct buffer record = {};
    buffer_append_sized(&record, span_of("before", 6));
    buffer_append_sized(&record, buffer_span(&real));
    ck_assert_int_eq(codec_choose_dense(buffer_span(&record)), CODEC_SPIRV);
    for (; record.size; record.size--)
        assert_reversible(buffer_span(&record));
    buffer_free(&record);

    uint64_t seed = 1;
    for (uint32_t round = 0; round < 2000; round++) {
        struct buffer module = random_module(round, round % 2 * round);
        assert_reversible(buffer_span(&module));
        if (round % 2 == 0) {
            module.size = 0;
            buffer_append(&module, real.data, real.size);
        }
        damage(&module, &seed);
        assert_reversible(buffer_span(&module));
        buffer_free(&module);
    }
    buffer_free(&real);
}
END_TEST

/* Stores and packs hold this output, so neither check may ever need a new value. */
START_TEST(the_transform_is_frozen)
{
    static const uint32_t module[] = {
        0x07230203, 0x10000, 8, 6, 0, /* header */
        0x50036,    1,       2, 0, 3, /* %2 = OpFunction %1 None %3 */
        0x200f8,    4,                /* %4 = OpLabel */
        0x200f9,    4,                /* OpBranch %4 */
    };
    static const uint8_t expected[] = {
        15,  0,   0, 0,       /* the code's size */
        1,                    /* it is SPIR-V */
        5,   54,  1, 0, 0, 0, /* a jump, the next id, 0, the next id */
        2,   248, 1, 0,       /* the next id */
        2,   249, 1, 2,       /* the latest id */
        128, 128, 4, 8, 6, 0, /* the header */
        2,                    /* the jump, by 1 */
    };
    struct buffer encoded = {};
    ck_assert(transform_encode(span_of(module, sizeof module), &encoded));
    ck_assert_uint_eq(encoded.size, sizeof expected);
    ck_assert_mem_eq(encoded.data, expected, sizeof expected);

    struct buffer large = random_module(7, 40000);
    encoded.size = 0;
    ck_assert(transform_encode(buffer_span(&large), &encoded));
    const struct hash_text digest = hash_format(hash_span(buffer_span(&encoded)));
    ck_assert_str_eq(digest.digits, "11f7acf590b7d405cf08f650ea92ab25");
    buffer_free(&large);
    buffer_free(&encoded);
}
END_TEST

START_TEST(damaged_data_never_decodes_out_of_bounds)
{
    struct buffer plain = compile_case();
    uint8_t *restored = malloc(plain.size);
    struct codec codec = {};
    struct buffer bytes = {};
    uint64_t seed = 2;
    unsigned refused = 0;
    for (unsigned round = 0; round < 3000; round++) {
        bytes.size = 0;
        ck_assert(transform_encode(buffer_span(&plain), &bytes));
        damage(&bytes, &seed);
        refused += transform_decode(buffer_span(&bytes), restored, plain.size) == CODEC_DAMAGED;

        ck_assert(codec_encode_dense(&codec, CODEC_SPIRV, nullptr, buffer_span(&plain), &bytes));
        damage(&bytes, &seed);
        refused += codec_decode(&codec, random_below(&seed, 4), nullptr, buffer_span(&bytes),
                                restored, plain.size) == CODEC_DAMAGED;
        ck_assert_ptr_null(codec_dictionary_new(span_of(bytes.data, bytes.size / 2)));
    }
    ck_assert_uint_gt(refused, 3000);
    codec_free(&codec);
    buffer_free(&bytes);
    buffer_free(&plain);
    free(restored);
}
END_TEST

/* Variants that share most of their bytes with each other and few with themselves. */
static struct buffer variant(enum codec_id id, uint32_t number)
{
    struct buffer module = random_module(3, 300);
    if (id != CODEC_SPIRV)
        module.data[0] = 0;
    buffer_append_u32(&module, number);
    return module;
}

START_TEST(a_dictionary_shrinks_what_it_has_not_seen)
{
    const enum codec_id id = (enum codec_id)_i;
    struct codec_samples samples[CODEC_COUNT] = {};
    struct buffer trained = {};
    ck_assert(!codec_train(&samples[id], &trained));
    for (uint32_t number = 0; number < 60; number++) {
        struct buffer sample = variant(id, number);
        codec_samples_add(samples, buffer_span(&sample));
        buffer_free(&sample);
    }
    ck_assert(codec_train(&samples[id], &trained));
    struct codec_dictionary *encoding = codec_dictionary_new_for_encoding(buffer_span(&trained));
    struct codec_dictionary *decoding = codec_dictionary_new(buffer_span(&trained));
    ck_assert(encoding && decoding);

    struct codec codec = {};
    struct buffer plain = variant(id, 1000);
    struct buffer stored = {};
    ck_assert(codec_encode_fast(&codec, buffer_span(&plain), &stored));
    const size_t fast_size = stored.size;
    ck_assert(codec_encode_dense(&codec, id, encoding, buffer_span(&plain), &stored));
    ck_assert_uint_lt(stored.size, fast_size / 4);

    uint8_t *restored = malloc(plain.size);
    const struct span frame = buffer_span(&stored);
    ck_assert_int_eq(codec_decode(&codec, id, nullptr, frame, restored, plain.size), CODEC_DAMAGED);
    ck_assert_int_eq(codec_decode(&codec, id, decoding, frame, restored, plain.size), CODEC_OK);
    ck_assert(memcmp(restored, plain.data, plain.size) == 0);

    free(restored);
    buffer_free(&stored);
    buffer_free(&plain);
    buffer_free(&trained);
    codec_free(&codec);
    codec_dictionary_free(encoding);
    codec_dictionary_free(decoding);
    codec_samples_free(&samples[id]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("codec");
    TCase *group = suite_add_group(suite, "codec");
    tcase_add_test(group, the_transform_is_exact_for_any_bytes);
    tcase_add_test(group, the_transform_is_frozen);
    tcase_add_test(group, damaged_data_never_decodes_out_of_bounds);
    tcase_add_loop_test(group, a_dictionary_shrinks_what_it_has_not_seen, CODEC_DENSE, CODEC_COUNT);
    return suite;
}
