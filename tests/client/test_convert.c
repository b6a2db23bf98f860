/* A request's way through the tiers, as a program that links the library sees it. */
#include "common/clock.h"
#include "tests/support/cache.h"

#include "common/bounds.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static shc_request request_for(const struct buffer *module)
{
    return (shc_request){.code = module->data, .size = module->size};
}

static void assert_fails(const shc_request *request, shc_status status, const char *cause)
{
    shc_result result;
    ck_assert_int_eq(shc_convert(client, request, &result), status);
    ck_assert_msg(strstr(result.message, cause), "no '%s' in: %s", cause, result.message);
    shc_result_release(&result);
}

START_TEST(misses_then_hits_memory_then_disk)
{
    ck_assert_int_eq(convert_numbered(client, 7), SHC_SERVED_CONVERTED);
    ck_assert_int_eq(convert_numbered(client, 7), SHC_SERVED_MEMORY);
    ck_assert_int_eq(statistic("misses"), 1);
    ck_assert_int_eq(statistic("hits"), 1);
    ck_assert_int_eq(statistic("shared_memory_hits"), 1);
    ck_assert_int_eq(statistic("entries"), 1);
    stop_daemon();
    shc_client *other = new_client(&(shc_client_settings){.application = "other"});
    ck_assert_int_eq(convert_numbered(other, 7), SHC_SERVED_DISK);
    ck_assert_int_eq(convert_numbered(client, 7), SHC_SERVED_MEMORY);
    ck_assert_int_eq(statistic("conversions"), 0);
    shc_client_destroy(&other);
    ck_assert_ptr_null(other);
}
END_TEST

START_TEST(lookup_and_peek_never_convert)
{
    struct buffer module = numbered_shader(1);
    const shc_request request = request_for(&module);
    shc_result result;
    ck_assert_int_eq(shc_lookup(client, &request, &result), SHC_MISS);
    ck_assert_int_eq(statistic("conversions"), 0);
    shc_client *other = new_client(&(shc_client_settings){.application = "other"});
    convert_numbered(other, 1);
    shc_client_destroy(&other);
    stop_daemon();
    ck_assert_int_eq(shc_peek(client, &request, &result), SHC_MISS);
    ck_assert_int_eq(shc_lookup(client, &request, &result), SHC_OK);
    ck_assert_int_eq(result.served, SHC_SERVED_DISK);
    shc_result_release(&result);
    ck_assert_int_eq(shc_peek(client, &request, &result), SHC_OK);
    assert_is_numbered(&result, 1);
    shc_result_release(&result);
    buffer_free(&module);
}
END_TEST

START_TEST(handles_and_the_socket_give_the_same_entry)
{
    struct buffer module = numbered_shader(3);
    shc_module *handle;
    ck_assert_int_eq(shc_module_create(module.data, module.size, &handle), SHC_OK);
    shc_client *plain = new_client(&(shc_client_settings){.flags = SHC_CLIENT_NO_SHARED_MEMORY});
    shc_result results[3];
    const shc_request by_bytes = request_for(&module);
    ck_assert_int_eq(shc_convert(client, &by_bytes, &results[0]), SHC_OK);
    buffer_free(&module);
    ck_assert_int_eq(shc_convert(client, &(shc_request){.module = handle}, &results[1]), SHC_OK);
    ck_assert_int_eq(shc_convert(plain, &(shc_request){.module = handle}, &results[2]), SHC_OK);
    for (size_t i = 1; i < 3; i++) {
        ck_assert_int_eq(results[i].served, SHC_SERVED_MEMORY);
        ck_assert_mem_eq(&results[i].key, &results[0].key, sizeof(shc_hash));
        ck_assert_str_eq(results[i].code, results[0].code);
    }
    ck_assert_int_eq(statistic("shared_memory_hits"), 1);
    for (size_t i = 0; i < 3; i++)
        shc_result_release(&results[i]);
    shc_module_destroy(&handle);
    shc_client_destroy(&plain);
}
END_TEST

START_TEST(a_result_outlives_daemon_and_client)
{
    convert_numbered(client, 5);
    struct buffer module = numbered_shader(5);
    const shc_request request = request_for(&module);
    shc_client *other = new_client(nullptr);
    shc_result held;
    ck_assert_int_eq(shc_convert(other, &request, &held), SHC_OK);
    kill_and_wait((pid_t)statistic("pid"));
    convert_numbered(other, 6);
    shc_client_destroy(&other);
    assert_is_numbered(&held, 5);
    shc_result_release(&held);
    shc_result_release(&held);
    buffer_free(&module);
}
END_TEST

static bool convert_in_new_client(uint32_t number)
{
    return convert_numbered(new_client(nullptr), number) != SHC_SERVED_NONE;
}

START_TEST(sixty_four_cold_starts_give_one_daemon_and_one_conversion)
{
    pid_t children[64];
    for (size_t i = 0; i < ARRAY_SIZE(children); i++)
        children[i] = start_child(convert_in_new_client, 9);
    for (size_t i = 0; i < ARRAY_SIZE(children); i++)
        finish_child(children[i]);
    ck_assert_int_eq(statistic("conversions"), 1);
    /* One daemon has answered them all. */
    while (statistic("connections") > 1)
        continue;
    ck_assert_int_eq(statistic("hits") + statistic("misses"), 64);
}
END_TEST

START_TEST(a_large_module_is_sent_only_when_needed)
{
    struct buffer module = numbered_shader(11);
    const uint32_t no_line = 1 << 16 | 317;
    for (size_t i = 0; i < 100000; i++)
        buffer_append_u32(&module, no_line);
    const shc_request request = request_for(&module);
    const shc_served expected[] = {SHC_SERVED_CONVERTED, SHC_SERVED_MEMORY};
    for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
        shc_result result;
        ck_assert_msg(shc_convert(client, &request, &result) == SHC_OK, "%s", result.message);
        ck_assert_int_eq(result.served, expected[i]);
        assert_is_numbered(&result, 11);
        shc_result_release(&result);
    }
    ck_assert_int_eq(statistic("misses"), 1);
    buffer_free(&module);
}
END_TEST

START_TEST(bad_requests_name_their_cause)
{
    struct buffer module = numbered_shader(1);
    shc_request request = request_for(&module);
    assert_fails(&(shc_request){}, SHC_ERROR_INVALID, "empty");
    assert_fails(&(shc_request){.code = "#version 450\nvoid main() {}\n", .size = 28},
                 SHC_ERROR_INVALID, "SPIR-V");
    assert_fails(&(shc_request){.code = module.data, .size = LIMIT_INPUT_BYTES + 1},
                 SHC_ERROR_LIMIT, "max_input_size");
    request.entry_point = "other";
    assert_fails(&request, SHC_ERROR_INVALID, "main");
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_CONVERTED);
    buffer_free(&module);
}
END_TEST

START_TEST(full_validation_is_never_answered_from_an_unchecked_module)
{
    /* A fragment shader must declare its origin, which SPIRV-Cross does not mind. */
    struct buffer module = numbered_shader(2);
    uint32_t *words = (uint32_t *)module.data;
    ck_assert_uint_eq(words[18], 7);
    words[18] = 9;
    shc_request request = request_for(&module);
    shc_result result;
    ck_assert_int_eq(shc_convert(client, &request, &result), SHC_OK);
    shc_result_release(&result);
    request.validation = SHC_VALIDATE_FULL;
    assert_fails(&request, SHC_ERROR_INVALID, "--validate structure");

    words[18] = 7;
    for (shc_target target = SHC_TARGET_MSL; target <= SHC_TARGET_GLSL; target++) {
        request.target = target;
        ck_assert_int_eq(shc_convert(client, &request, &result), SHC_OK);
        shc_result_release(&result);
    }
    ck_assert_int_eq(statistic("validations"), 1);
    stop_daemon();
    ck_assert_int_eq(shc_convert(client, &request, &result), SHC_OK);
    shc_result_release(&result);
    ck_assert_int_eq(statistic("validations"), 0);
    buffer_free(&module);
}
END_TEST

START_TEST(limits_end_one_conversion_and_are_remembered)
{
    static const struct {
        const char *path, *setting, *value, *named;
    } cases[] = {
        {SOURCE_DIR "/tests/cases/hungry_null_array.spvasm", "SHADERCACHE_WORKER_MEMORY", "64M",
         "worker_memory"},
        {SOURCE_DIR "/tests/cases/slow_null_arrays.spvasm", "SHADERCACHE_CPU_MS", "200", "cpu_ms"},
    };
    setenv(cases[_i].setting, cases[_i].value, 1);
    struct buffer module = tool_compile_file(cases[_i].path);
    const shc_request request = request_for(&module);
    assert_fails(&request, SHC_ERROR_LIMIT, cases[_i].named);
    assert_fails(&request, SHC_ERROR_LIMIT, cases[_i].named);
    ck_assert_int_eq(statistic("worker_deaths"), 1);
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_CONVERTED);
    buffer_free(&module);
}
END_TEST

static void *convert_at_random(void *seed)
{
    for (size_t i = 0; i < 2500; i++)
        convert_numbered(client, random_below(seed, 900));
    return nullptr;
}

START_TEST(threads_hit_rightly_while_segments_retire)
{
    setenv("SHADERCACHE_MEMORY_SIZE", "256K", 1);
    uint64_t seeds[] = {1, 2, 3, 4};
    pthread_t threads[ARRAY_SIZE(seeds)];
    for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
        ck_assert(pthread_create(&threads[i], nullptr, convert_at_random, &seeds[i]) == 0);
    for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
        pthread_join(threads[i], nullptr);
    ck_assert_int_eq(statistic("conversions"), statistic("entries"));
    ck_assert_int_le(statistic("memory_bytes"), 256 * KIB);
    ck_assert_int_gt(statistic("shared_memory_hits"), 0);
    ck_assert_int_eq(statistic("hits") + statistic("misses"), 10000);
}
END_TEST

START_TEST(many_handles_come_and_go_in_any_order)
{
    constexpr size_t HANDLES = 500;
    constexpr size_t SHADERS = 7;
    static shc_module *handles[HANDLES];
    uint64_t seed = 1;
    for (size_t step = 0; step < 10 * HANDLES; step++) {
        const uint32_t at = step < HANDLES ? (uint32_t)step : random_below(&seed, HANDLES);
        if (handles[at]) {
            shc_result result;
            ck_assert(!shc_convert(client, &(shc_request){.module = handles[at]}, &result));
            assert_is_numbered(&result, at % SHADERS);
            shc_result_release(&result);
            shc_module_destroy(&handles[at]);
        } else {
            struct buffer module = numbered_shader(at % SHADERS);
            ck_assert(!shc_module_create(module.data, module.size, &handles[at]));
            buffer_free(&module);
        }
    }
    for (size_t at = 0; at < HANDLES; at++)
        shc_module_destroy(&handles[at]);
}
END_TEST

START_TEST(a_stranger_that_keeps_reading_the_disk_has_neighbours_read_ahead)
{
    constexpr size_t SHADERS = 200;
    for (uint32_t number = 0; number < SHADERS; number++)
        convert_numbered(client, number);
    stop_daemon();
    shc_client *stranger = new_client(&(shc_client_settings){.application = "stranger"});
    for (uint32_t number = 0; number < 16; number++) {
        ck_assert_int_eq(convert_numbered(stranger, number), SHC_SERVED_DISK);
        /* This also waits until the search for the stranger's own entries has ended. */
        ck_assert_int_eq(statistic("entries"), SHADERS);
    }
    struct buffer last = numbered_shader(SHADERS - 1);
    shc_result result;
    while (shc_peek(stranger, &(shc_request){.code = last.data, .size = last.size}, &result) ==
           SHC_MISS)
        sleep_us(1000);
    assert_is_numbered(&result, SHADERS - 1);
    shc_result_release(&result);
    buffer_free(&last);
    shc_client_destroy(&stranger);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("convert");
    TCase *group = suite_add_cache_group(suite, "convert");
    tcase_add_test(group, misses_then_hits_memory_then_disk);
    tcase_add_test(group, lookup_and_peek_never_convert);
    tcase_add_test(group, handles_and_the_socket_give_the_same_entry);
    tcase_add_test(group, many_handles_come_and_go_in_any_order);
    tcase_add_test(group, a_stranger_that_keeps_reading_the_disk_has_neighbours_read_ahead);
    tcase_add_test(group, a_result_outlives_daemon_and_client);
    tcase_add_test(group, sixty_four_cold_starts_give_one_daemon_and_one_conversion);
    tcase_add_test(group, a_large_module_is_sent_only_when_needed);
    tcase_add_test(group, bad_requests_name_their_cause);
    tcase_add_test(group, full_validation_is_never_answered_from_an_unchecked_module);
    tcase_add_loop_test(group, limits_end_one_conversion_and_are_remembered, 0, 2);
    tcase_add_test(group, threads_hit_rightly_while_segments_retire);
    return suite;
}
