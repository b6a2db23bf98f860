#include "common/hash.h"
#include "daemon/pack/pack.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

/* Put together from the format's description, not by the writer. It must stay readable. */
static const char version_1[] =
    /* header */
    "895348435041434b01000000"
    /* content 1 */
    "28b52ffd200421000074657874"
    /* content 2 */
    "28b52ffd2009490000050000000103022307"
    /* content 3 */
    "28b52ffd200319000061736b"
    /* content 4 */
    "28b52ffd200529000067616d6500"
    /* row of content 1 */
    "c5c7aa8756528026394e22f9ff4ea6c514646174368256f5040000000d0000000100000000000000"
    /* row of content 2 */
    "f0a7a82ab0512f4a5531f0826549300997268385a2bc636b04000000120000000200000000000000"
    /* row of content 3 */
    "d2a00622b211d1b218bd57443327024fc4d017f7ddc5725b030000000c0000000100000000000000"
    /* row of content 4 */
    "cb827d2da63d121f80594272fb1c1587e0c557db12d92a51050000000e0000000100000000000000"
    /* row of the entry */
    "01000000000000000200000000000000030000000000000004000000000000000100000002000000"
    "03000000000000000000000004000000dc050000070000000000000001010501"
    /* trailer */
    "0400000001000000000000000000000000000000000000005067eee435ba12c9aa27ccb7a6748e51"
    "53484350454e440a";

/* Likewise, with a blob and a dictionary. */
static const char version_1_with_dictionary[] =
    /* header */
    "895348435041434b01000000"
    /* content 1, the dictionary, which is a zstd frame itself */
    "28b52ffd202f79010028b52ffd20263101005b6120626c6f62207468617420697320616c6c20696e"
    "207468652064696374696f6e6172795d"
    /* content 2 */
    "28b52ffd20243d00000861010010a984"
    /* content 3 */
    "28b52ffd20052900006d6574616c"
    /* row of content 1 */
    "1f6b8801575fe1f34249cac570d74a25f36275dcceb22c082f000000380000000000000000000000"
    /* row of content 2 */
    "beb2db02604d3f551bec0b78a49defc965c838e4580a202c24000000100000000100000000000000"
    /* row of content 3 */
    "1a01372ac060bc99383d4d4d57302bca639105f337963fd9050000000e0000000100000000000000"
    /* row of the entry */
    "05000000000000000600000000000000030000000000000004000000000000000200000000000000"
    "0000000000000000030000000000000000000000010000000000000002000000"
    /* trailer */
    "030000000100000000000000010000000000000000000000a9c5216612fc4a148f31f6de92831ed8"
    "53484350454e440a";

static struct bytes *from_hex(const char *digits)
{
    struct bytes *pack = bytes_new(strlen(digits) / 2);
    for (size_t i = 0; i < pack->size; i++)
        pack->data[i] =
            (uint8_t)strtoul((char[]){digits[2 * i], digits[2 * i + 1], 0}, nullptr, 16);
    return pack;
}

static struct pack_entry fixed_entry(void)
{
    return (struct pack_entry){
        .entry = {.kind = ENTRY_RESULT,
                  .key = {1, 2},
                  .identity = {3, 4},
                  .payload = bytes_copy(span_of("text", 4)),
                  .cost_us = 1500,
                  .recipe = {.input_hash = hash_bytes("\3\2#\7", 4),
                             .input = bytes_copy(span_of("\3\2#\7", 4)),
                             .request = bytes_copy(span_of("ask", 3))},
                  .target = SHC_TARGET_GLSL,
                  .stage = SHC_STAGE_FRAGMENT},
        .applications = bytes_copy(span_of("game", 5)),
        .uses = 7,
        .pinned = true,
    };
}

/* Entries share a request, and ten in a row share an input. */
static struct pack_entry numbered_entry(uint32_t number, size_t payload_size)
{
    struct pack_entry entry = fixed_entry();
    struct buffer text = {};
    for (uint64_t seed = number % 3; text.size < payload_size;)
        buffer_printf(&text, "%u ", random_below(&seed, 1000000));
    buffer_printf(&text, "%u", number);
    const uint32_t input = number / 10;
    bytes_unref(entry.entry.payload);
    bytes_unref(entry.entry.recipe.input);
    entry.entry.key.low = number;
    entry.entry.payload = bytes_copy(buffer_span(&text));
    entry.entry.recipe.input = bytes_copy(span_of(&input, sizeof input));
    entry.entry.recipe.input_hash = hash_bytes(&input, sizeof input);
    buffer_free(&text);
    return entry;
}

/* Takes over `expected`. */
static void assert_entry(const struct pack *pack, uint32_t index, struct pack_entry expected)
{
    struct codec codec = {};
    struct pack_entry got;
    struct error error;
    ck_assert_msg(pack_read_entry(pack, &codec, index, PACK_ALL_PARTS, &got, &error), "%s",
                  error.message);
    const struct entry *a = &got.entry;
    const struct entry *b = &expected.entry;
    ck_assert(hash_equal(a->key, b->key) && hash_equal(a->identity, b->identity) &&
              hash_equal(a->recipe.input_hash, b->recipe.input_hash));
    ck_assert(a->kind == b->kind && a->cost_us == b->cost_us && a->target == b->target &&
              a->stage == b->stage && got.uses == expected.uses && got.pinned == expected.pinned);
    for (enum pack_part part = 0; part < PART_COUNT; part++) {
        const struct span read = bytes_span(*pack_entry_part(&got, part));
        const struct span given = bytes_span(*pack_entry_part(&expected, part));
        ck_assert_uint_eq(read.size, given.size);
        ck_assert(read.size == 0 || memcmp(read.data, given.data, read.size) == 0);
    }
    pack_entry_unref(&got);
    pack_entry_unref(&expected);
    codec_free(&codec);
}

static bool reads_wholly(struct bytes *bytes, struct error *error)
{
    struct pack *pack = pack_open(-1, bytes, error);
    struct codec codec = {};
    bool ok = pack != nullptr;
    for (uint32_t i = 0; ok && i < pack->trailer.entry_count; i++) {
        struct pack_entry entry;
        ok = pack_read_entry(pack, &codec, i, PACK_ALL_PARTS, &entry, error);
        pack_entry_unref(&entry);
    }
    codec_free(&codec);
    pack_close(pack);
    return ok;
}

static void assert_refused(struct bytes *bytes, const char *cause)
{
    struct error error;
    ck_assert(!reads_wholly(bytes, &error));
    ck_assert_msg(strstr(error.message, cause), "%s", error.message);
}

START_TEST(version_1_is_read_and_written_byte_for_byte)
{
    struct bytes *fixed = from_hex(version_1);
    struct error error;
    struct pack *pack = pack_open(-1, fixed, &error);
    ck_assert_msg(pack, "%s", error.message);
    ck_assert_uint_eq(pack->trailer.entry_count, 1);
    assert_entry(pack, 0, fixed_entry());

    struct buffer written = {};
    struct pack_writer *writer = pack_writer_new(-1, &written);
    struct pack_entry entry = fixed_entry();
    uint64_t size = 0;
    ck_assert(pack_writer_add(writer, &entry, &error) && pack_writer_finish(writer, &size, &error));
    ck_assert_uint_eq(size, fixed->size);
    ck_assert_mem_eq(written.data, fixed->data, fixed->size);

    pack_entry_unref(&entry);
    pack_writer_free(writer);
    buffer_free(&written);
    pack_close(pack);
    bytes_unref(fixed);
}
END_TEST

START_TEST(version_1_is_read_with_its_dictionary)
{
    static const char text[] = "a blob that is all in the dictionary";
    struct bytes *fixed = from_hex(version_1_with_dictionary);
    struct error error;
    struct pack *pack = pack_open(-1, fixed, &error);
    ck_assert_msg(pack, "%s", error.message);
    const struct entry blob = {.kind = ENTRY_BLOB,
                               .key = {5, 6},
                               .identity = {3, 4},
                               .payload = bytes_copy(span_of(text, strlen(text))),
                               .blob_space = bytes_copy(span_of("metal", 5))};
    assert_entry(pack, 0, (struct pack_entry){.entry = blob, .uses = 1});
    pack_close(pack);
    bytes_unref(fixed);
}
END_TEST

START_TEST(every_flipped_bit_and_every_cut_is_refused)
{
    struct bytes *pack = from_hex(version_1);
    for (size_t bit = 0; bit < pack->size * 8; bit++) {
        pack->data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        assert_refused(pack, "pack");
        pack->data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    pack->data[offsetof(struct pack_header, version)] = 2;
    assert_refused(pack, "format 2, which is newer");
    pack->data[offsetof(struct pack_header, version)] = 1;
    while (--pack->size)
        assert_refused(pack, "truncated");
    assert_refused(pack, "empty");
    bytes_unref(pack);
}
END_TEST

START_TEST(wrong_rows_under_a_right_checksum_stay_in_bounds)
{
    const size_t covered = 4 * sizeof(struct pack_content_row) + sizeof(struct pack_entry_row) +
                           offsetof(struct pack_trailer, checksum);
    uint64_t seed = 1;
    unsigned refused = 0;
    for (unsigned round = 0; round < 3000; round++) {
        struct bytes *pack = from_hex(version_1);
        uint8_t *checksum = pack->data + pack->size - sizeof(shc_hash) - strlen(PACK_END_MAGIC);
        (checksum - covered)[random_below(&seed, (uint32_t)covered)] =
            (uint8_t)random_below(&seed, round % 2 ? 6 : 256);
        const shc_hash sealed = hash_bytes(checksum - covered, covered);
        memcpy(checksum, &sealed, sizeof sealed);
        struct error error;
        refused += !reads_wholly(pack, &error);
        bytes_unref(pack);
    }
    ck_assert_uint_gt(refused, 1000);
}
END_TEST

START_TEST(a_file_holds_each_content_once)
{
    const uint32_t count = 400;
    const size_t payload_size = 2000;
    FILE *file = tmpfile();
    ck_assert_ptr_nonnull(file);
    struct pack_writer *writer = pack_writer_new(fileno(file), nullptr);
    struct error error;
    for (uint32_t i = 0; i < 2 * count; i++) {
        struct pack_entry entry = numbered_entry(i % count, payload_size);
        if (i < count)
            pack_writer_sample(writer, &entry.entry);
        else
            ck_assert(pack_writer_add(writer, &entry, &error));
        pack_entry_unref(&entry);
    }
    uint64_t size = 0;
    ck_assert(pack_writer_finish(writer, &size, &error));
    pack_writer_free(writer);
    ck_assert_uint_lt(size, count * payload_size / 6);

    struct pack *pack = pack_open(fileno(file), nullptr, &error);
    fclose(file);
    ck_assert_msg(pack, "%s", error.message);
    /* Payloads and inputs, then the request, the names and a dictionary. */
    ck_assert_uint_eq(pack->trailer.content_count, count + count / 10 + 3);
    for (uint32_t i = 0; i < count; i++)
        assert_entry(pack, i, numbered_entry(i, payload_size));
    pack_close(pack);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("pack format");
    TCase *group = suite_add_group(suite, "format");
    tcase_add_test(group, version_1_is_read_and_written_byte_for_byte);
    tcase_add_test(group, version_1_is_read_with_its_dictionary);
    tcase_add_test(group, every_flipped_bit_and_every_cut_is_refused);
    tcase_add_test(group, wrong_rows_under_a_right_checksum_stay_in_bounds);
    tcase_add_test(group, a_file_holds_each_content_once);
    return suite;
}
