#include "tests/support/cache.h"

#include "common/bounds.h"
#include "common/clock.h"

#include <stdlib.h>
#include <unistd.h>

static const shc_blob_name name = {"metal", "pipeline", 8};

static void put(const shc_blob_name *blob, const char *text)
{
    ck_assert_int_eq(shc_blob_put(client, blob, text, strlen(text), nullptr), SHC_OK);
}

static shc_served assert_holds(const shc_blob_name *blob, const char *text)
{
    shc_result result;
    ck_assert_int_eq(shc_blob_get(client, blob, &result), SHC_OK);
    ck_assert(result.size == strlen(text) && memcmp(result.code, text, result.size) == 0);
    const shc_served served = result.served;
    shc_result_release(&result);
    return served;
}

START_TEST(blobs_are_kept_by_namespace_and_key_and_can_be_replaced)
{
    const shc_blob_name shifted = {"metalp", "ipeline", 7};
    shc_result old;
    ck_assert_int_eq(shc_blob_get(client, &name, &old), SHC_MISS);
    put(&name, "first");
    put(&shifted, "");
    ck_assert_int_eq(shc_blob_get(client, &name, &old), SHC_OK);
    put(&name, "second");
    ck_assert_int_eq(assert_holds(&name, "second"), SHC_SERVED_MEMORY);
    ck_assert_mem_eq(old.code, "first", 5);
    shc_result_release(&old);
    ck_assert_int_eq(statistic("shared_memory_hits"), 2);
    stop_daemon();
    assert_holds(&name, "second");
    assert_holds(&shifted, "");
    ck_assert_int_eq(statistic("entries"), 2);
}
END_TEST

START_TEST(a_blob_too_large_for_shared_memory_replaces_a_small_one)
{
    setenv("SHADERCACHE_MEMORY_SIZE", "1M", 1);
    setenv("SHADERCACHE_MAX_BLOB_SIZE", "3M", 1);
    char *large = calloc(4 * MIB, 1);
    ck_assert(large);
    memset(large, 'x', 2 * MIB);
    put(&name, "small");
    put(&name, large);
    ck_assert_int_eq(assert_holds(&name, large), SHC_SERVED_DISK);
    shc_result result;
    ck_assert_int_eq(shc_blob_put(client, &name, large, 4 * MIB, &result), SHC_ERROR_LIMIT);
    ck_assert(strstr(result.message, "max_blob_size"));
    shc_result_release(&result);
    assert_holds(&name, large);
    free(large);
}
END_TEST

static bool claim_and_build(uint32_t)
{
    shc_result result;
    const shc_status status = shc_blob_claim(client, &name, 0, &result);
    if (status == SHC_MISS) {
        shell(nullptr, "echo >> builds");
        put(&name, "built");
    }
    return status == SHC_MISS || (status == SHC_OK && memcmp(result.code, "built", 5) == 0);
}

START_TEST(one_of_many_claimers_builds)
{
    pid_t children[8];
    for (size_t i = 0; i < ARRAY_SIZE(children); i++)
        children[i] = start_child(claim_and_build, 0);
    for (size_t i = 0; i < ARRAY_SIZE(children); i++)
        finish_child(children[i]);
    ck_assert_int_eq(shell(nullptr, "test $(wc -l < builds) = 1"), 0);
}
END_TEST

static bool claim_and_stall(uint32_t)
{
    shc_result result;
    return shc_blob_claim(client, &name, 0, &result) == SHC_MISS && pause();
}

START_TEST(a_claim_ends_with_its_process_or_its_release)
{
    const pid_t holder = start_child(claim_and_stall, 0);
    while (statistic("misses") == 0)
        sleep_us(1000);
    shc_result result;
    ck_assert_int_eq(shc_blob_claim(client, &name, 50, &result), SHC_ERROR_TIMEOUT);
    shc_result_release(&result);
    kill_and_wait(holder);
    ck_assert_int_eq(shc_blob_claim(client, &name, 0, &result), SHC_MISS);
    /* The child must not inherit the claim, or it would wait for itself. */
    const pid_t heir = start_child(claim_and_build, 0);
    shc_result_release(&result);
    finish_child(heir);
    assert_holds(&name, "built");
}
END_TEST

START_TEST(a_blob_cannot_stand_in_for_a_conversion)
{
    struct buffer module = numbered_shader(4);
    shc_result converted;
    const shc_request request = {.code = module.data, .size = module.size};
    ck_assert_int_eq(shc_convert(client, &request, &converted), SHC_OK);
    put(&(shc_blob_name){"", &converted.key, sizeof converted.key}, "forged");
    put(&(shc_blob_name){"", module.data, module.size}, "forged");
    ck_assert_int_eq(convert_numbered(client, 4), SHC_SERVED_MEMORY);
    ck_assert_int_eq(statistic("entries"), 3);
    shc_result_release(&converted);
    buffer_free(&module);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("blobs");
    TCase *group = suite_add_cache_group(suite, "blobs");
    tcase_add_test(group, blobs_are_kept_by_namespace_and_key_and_can_be_replaced);
    tcase_add_test(group, a_blob_too_large_for_shared_memory_replaces_a_small_one);
    tcase_add_test(group, one_of_many_claimers_builds);
    tcase_add_test(group, a_claim_ends_with_its_process_or_its_release);
    tcase_add_test(group, a_blob_cannot_stand_in_for_a_conversion);
    return suite;
}
