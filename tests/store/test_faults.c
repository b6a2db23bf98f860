/* Each test runs once for each kind of fault, and fails the Nth file operation for every N. */
#include "tests/store/faulty_files.h"
#include "tests/store/fixture.h"

#define SIZE 2000U
#define LARGE (24 * KIB)
#define BLOB 100U

static const char *problem(void)
{
    return json_string_value(json_object_get(store_stats(), "not_storing"));
}

/* A report syncs the files, so what it does not call lost has to survive even a power cut. */
static bool all_is_stored(enum fault fault)
{
    const json_t *stats = store_stats();
    const char *reason = json_string_value(json_object_get(stats, "not_storing"));
    if (reason && fault == FAULT_FULL_DISK)
        ck_assert_str_eq(reason, "the disk is full");
    return !reason && !json_integer_value(json_object_get(stats, "not_stored"));
}

/* Returns false if the run ended before the fault came. */
static bool end_run(enum fault fault, uint32_t operation)
{
    close_store();
    const bool was_reached = faults_heal();
    if (fault == FAULT_POWER_CUT)
        faults_restore_power(operation);
    open_store();
    return was_reached;
}

static void assert_storing_works(uint32_t number, uint32_t operation)
{
    store_stats();
    put(sample_result(number, SIZE), "game");
    const char *reason = problem();
    ck_assert_msg(!reason, "after operation %u: %s", operation, reason);
    ck_assert_msg(holds(sample_result(number, SIZE)), "after operation %u", operation);
}

static void assert_file_is_sound(uint32_t operation)
{
    close_store();
    ck_assert_msg(query_file("PRAGMA locking_mode = EXCLUSIVE;"
                             "SELECT integrity_check = 'ok' AND (SELECT entries FROM totals) = "
                             "(SELECT count(*) FROM entries) FROM pragma_integrity_check"),
                  "after operation %u", operation);
}

START_TEST(a_new_store_survives)
{
    const enum fault fault = (enum fault)_i;
    uint32_t operation = 0, losses = 0;
    for (bool was_reached = true; was_reached;) {
        empty_folder();
        faults_arm(fault, ++operation);
        open_store();
        put_results(0, 4, SIZE, "game");
        const bool is_stored = all_is_stored(fault);
        count_held(0, 4, SIZE);
        if (fault == FAULT_POWER_CUT) {
            was_reached = end_run(fault, operation);
        } else {
            was_reached = faults_heal();
            ck_assert_int_eq(store_stat("repairs"), 0);
        }
        wait_for_repair();
        const uint32_t held = count_held(0, 4, SIZE);
        ck_assert_msg(held == 4 || !is_stored, "operation %u lost what was stored", operation);
        losses += held < 4;
        assert_storing_works(9, operation);
        assert_file_is_sound(operation);
    }
    ck_assert_uint_gt(losses, 3);
}
END_TEST

static struct buffer make_full_store(void)
{
    fixture.settings.max_bytes = 400 * KIB;
    open_store();
    put_results(0, 4, SIZE, "game");
    put(sample_blob(BLOB, SIZE), "game");
    close_store();
    query_file("PRAGMA locking_mode = EXCLUSIVE; UPDATE entries SET pinned = 1");
    open_store();
    put_results(10, 16, LARGE, "game");
    close_store();
    return read_file(fixture.file);
}

START_TEST(a_full_store_survives_commits_eviction_and_checkpoints)
{
    const enum fault fault = (enum fault)_i;
    faults_arm(fault, 0);
    struct buffer image = make_full_store();
    uint32_t operation = 0, losses = 0;
    for (bool was_reached = true; was_reached;) {
        empty_folder();
        save(fixture.file, buffer_span(&image));
        faults_arm(fault, ++operation);
        fixture.evicted.size = 0;
        open_store();
        put(sample_blob(BLOB, SIZE + 1), "game");
        const bool is_replaced = all_is_stored(fault);
        /* This fails the test if the old blob comes back, whether or not the new one was stored. */
        holds(sample_blob(BLOB, SIZE + 1));
        put_results(20, 22, LARGE, "game");
        count_held(0, 2, SIZE);
        ck_assert_int_eq(store_stat("repairs"), 0);
        was_reached = end_run(fault, operation);

        ck_assert_msg(count_held(0, 4, SIZE) == 4, "operation %u lost old entries", operation);
        ck_assert(!is_replaced || holds(sample_blob(BLOB, SIZE + 1)));
        count_held(10, 16, LARGE);
        losses += count_held(20, 22, LARGE) < 2;
        assert_storing_works(9, operation);
        ck_assert_int_eq(store_stat("repairs") + store_stat("damaged_entries"), 0);
        assert_file_is_sound(operation);
    }
    ck_assert_uint_gt(fixture.evicted.size, 0);
    ck_assert_uint_gt(losses, 3);
    buffer_free(&image);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("store faults");
    TCase *group = add_store_group(suite, "faults");
    tcase_add_loop_test(group, a_new_store_survives, 0, FAULT_COUNT);
    tcase_add_loop_test(group, a_full_store_survives_commits_eviction_and_checkpoints, 0,
                        FAULT_COUNT);
    return suite;
}
