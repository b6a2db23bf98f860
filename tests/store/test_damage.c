/* Damage to every page of a store in turn. The fixture fails a test at any wrong byte. */
#include "daemon/store/database.h"
#include "tests/store/fixture.h"

#include <unistd.h>

#define SIZE 1500U
#define COUNT 60U
#define FILE_HEADER_BYTES 100U

enum damage {
    DAMAGE_FLIP,
    DAMAGE_ZERO,
    DAMAGE_TRUNCATE,
    DAMAGE_COUNT
};

static struct buffer make_store(void)
{
    open_store();
    put_results(0, COUNT, SIZE, "game");
    close_store();
    return read_file(fixture.file);
}

static void write_damaged(const struct buffer *image, enum damage damage, size_t offset,
                          uint64_t *seed)
{
    struct buffer copy = {};
    buffer_append(&copy, image->data, image->size);
    if (damage == DAMAGE_FLIP) {
        /* A page's header and its first cell pointers decide the most. */
        copy.data[offset + random_below(seed, 24)] ^= (uint8_t)(1 << random_below(seed, 8));
        for (int i = 0; i < 3; i++)
            copy.data[offset + random_below(seed, PAGE_BYTES)] ^= 0x10;
    } else if (damage == DAMAGE_ZERO) {
        memset(copy.data + offset, 0, PAGE_BYTES);
    } else {
        copy.size = offset + random_below(seed, PAGE_BYTES);
    }
    empty_folder();
    save(fixture.file, buffer_span(&copy));
    buffer_free(&copy);
}

/* Returns how many entries were kept. The others can be stored again. */
static uint32_t use_damaged_store(size_t offset)
{
    open_store();
    count_held(0, COUNT, SIZE);
    wait_for_repair();
    const uint32_t kept = count_held(0, COUNT, SIZE);
    /* A write may be the first to meet the damage, and a read the first to meet a bad content. */
    for (int round = 0; count_held(0, COUNT + 2, SIZE) < COUNT + 2; round++) {
        ck_assert_msg(round < 3, "damage at %zu was never mended", offset);
        put_results(0, COUNT + 2, SIZE, "game");
        wait_for_repair();
    }
    close_store();
    return kept;
}

START_TEST(damage_anywhere_gives_misses_and_a_repair)
{
    struct buffer image = make_store();
    uint64_t seed = 5;
    size_t kept = 0, pages = 0;
    for (size_t offset = 0; offset < image.size; offset += PAGE_BYTES, pages++) {
        write_damaged(&image, (enum damage)_i, offset, &seed);
        kept += use_damaged_store(offset);
    }
    /* A cut takes half of the file on average, and the index of the rest with it at times. */
    ck_assert_uint_gt(kept, pages * COUNT * (_i == DAMAGE_TRUNCATE ? 15 : 85) / 100);
    buffer_free(&image);
}
END_TEST

START_TEST(no_byte_of_the_header_stops_the_start)
{
    struct buffer image = make_store();
    for (size_t offset = 0; offset < FILE_HEADER_BYTES; offset++) {
        image.data[offset] ^= 0x42;
        empty_folder();
        save(fixture.file, buffer_span(&image));
        image.data[offset] ^= 0x42;
        use_damaged_store(offset);
    }
    buffer_free(&image);
}
END_TEST

START_TEST(a_rebuild_keeps_entries_pins_and_applications)
{
    struct buffer image = make_store();
    buffer_free(&image);
    query_file("UPDATE entries SET pinned = 1 WHERE id <= 7; DROP INDEX entries_by_used");
    open_store();
    /* Stopping in mid-repair loses nothing either. */
    reopen_store();
    wait_for_repair();
    ck_assert_uint_eq(count_held(0, COUNT, SIZE), COUNT);
    ck_assert_int_eq(store_stat("pinned"), 7);
    const json_t *applications = json_object_get(store_stats(), "entries_by_application");
    ck_assert_int_eq(json_integer_value(json_object_get(applications, "game")), COUNT);
    close_store();
    ck_assert_int_eq(query_file("SELECT count(*) FROM entries INDEXED BY entries_by_used"), COUNT);
    ck_assert_int_eq(chdir(fixture.folder), 0);
    ck_assert_int_ne(access("store.db.damaged", F_OK), 0);
}
END_TEST

START_TEST(rows_that_changed_places_give_no_wrong_result)
{
    struct buffer image = make_store();
    buffer_free(&image);
    query_file("UPDATE entries SET (payload, checksum) = "
               "(SELECT payload, checksum FROM entries WHERE id = 2) WHERE id = 1");
    open_store();
    ck_assert_uint_eq(count_held(0, COUNT, SIZE), COUNT - 1);
    ck_assert_int_eq(store_stat("damaged_entries"), 1);
    ck_assert_int_eq(store_stat("entries"), COUNT - 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("store damage");
    TCase *group = add_store_group(suite, "damage");
    tcase_add_loop_test(group, damage_anywhere_gives_misses_and_a_repair, 0, DAMAGE_COUNT);
    tcase_add_test(group, no_byte_of_the_header_stops_the_start);
    tcase_add_test(group, a_rebuild_keeps_entries_pins_and_applications);
    tcase_add_test(group, rows_that_changed_places_give_no_wrong_result);
    return suite;
}
