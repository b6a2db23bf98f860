/* The daemon's side of list, show, evict, pin and verify. */
#include "tests/store/users.h"

#include <stdlib.h>

#define BLOB_BYTES (20 * KIB)

static size_t count_listed(const char *filter)
{
    return json_array_size(json_object_get(ask("list", "'limit': 1000, %s", filter), "entries"));
}

static bool is_set(const json_t *object, const char *name)
{
    return json_is_true(json_object_get(object, name));
}

static const struct {
    const char *name, *column;
} sorts[] = {
    {"used", "used"}, {"created", "id"}, {"size", "size"}, {"cost", "cost_us"}, {"uses", "uses"}};

/* Gathers the pages into the SQL for a list of keys. */
static struct buffer page_through(const char *arguments)
{
    struct buffer keys = {}, after = {};
    buffer_printf(&after, " ");
    for (const char *next = ""; next;) {
        const json_t *page = ask("list", "'limit': 7, %s %s", arguments, after.data);
        const json_t *entries = json_object_get(page, "entries");
        next = json_string_value(json_object_get(page, "next"));
        ck_assert(next ? json_array_size(entries) == 7 : json_array_size(entries) > 0);
        for (size_t i = 0; i < json_array_size(entries); i++)
            buffer_printf(&keys, "%s",
                          json_string_value(json_object_get(json_array_get(entries, i), "key")));
        after.size = 0;
        buffer_printf(&after, ", 'after': '%s'", next ? next : "");
    }
    buffer_free(&after);
    return keys;
}

START_TEST(pages_have_the_order_that_sql_gives)
{
    convert_range("game", 0, 30);
    convert_range("other", 95, 107);
    convert_range("game", 10, 20);
    convert_range("game", 100, 105);
    for (int variant = 0; variant < 4; variant++) {
        const bool is_reversed = variant & 1, is_filtered = variant & 2;
        const char *direction = is_reversed ? "" : "DESC";
        struct buffer text = {};
        buffer_printf(&text, "'sort': '%s', 'reverse': %s %s", sorts[_i].name,
                      is_reversed ? "true" : "false", is_filtered ? ", 'application': 'game'" : "");
        struct buffer keys = page_through((const char *)text.data);
        ck_assert_uint_eq(keys.size / 32, is_filtered ? 35 : 42);
        text.size = 0;
        buffer_printf(&text,
                      "SELECT lower(group_concat(hex(key), '')) = '%s' FROM (SELECT key FROM "
                      "entries WHERE %d OR id IN (SELECT entry FROM uses WHERE application = 1) "
                      "ORDER BY %s %s, id %s)",
                      keys.data, !is_filtered, sorts[_i].column, direction, direction);
        ck_assert_msg(query_store((const char *)text.data), "variant %d", variant);
        buffer_free(&keys);
        buffer_free(&text);
    }
}
END_TEST

START_TEST(filters_choose_entries_and_hits_attribute_them)
{
    convert_range("game", 0, 10);
    put_noise(0, 100);
    shc_client *other = new_client(&(shc_client_settings){.application = "other'; --"});
    for (uint32_t number = 0; number < 4; number++)
        convert_numbered(other, number);
    ck_assert_int_ge(statistic("shared_memory_hits"), 3);
    ck_assert_uint_eq(count_listed("'application': 'other\\u0027; --'"), 4);
    shc_client_destroy(&other);
    ck_assert_uint_eq(count_listed("'application': 'nobody'"), 0);
    ck_assert_uint_eq(count_listed("'kind': 'blob'"), 1);
    ck_assert_uint_eq(count_listed("'target': 'msl', 'stage': 'fragment'"), 10);
    ck_assert_uint_eq(count_listed("'stage': 'vertex'"), 0);
    ck_assert_uint_eq(count_listed("'target': 'glsl'"), 0);
    query_store("UPDATE entries SET used = used - 7200000 WHERE id <= 3");
    ck_assert_uint_eq(count_listed("'older_than': 3600"), 3);
    ck_assert_uint_eq(count_listed("'newer_than': 3600"), 8);
    ck_assert_int_eq(count_from("evict --older-than 1h", "evicted"), 3);
    assert_cached(3, 10);
}
END_TEST

START_TEST(show_gives_the_code_and_the_input_and_counts_no_use)
{
    const struct hash_text key = key_of(12345);
    struct buffer module = numbered_shader(12345), output;
    ck_assert_int_eq(shell(&output, "shadercache show %.6s --only output", key.digits), 0);
    ck_assert(strstr((const char *)output.data, "= 12345u;"));
    buffer_free(&output);
    ck_assert_int_eq(shell(&output, "shadercache show %s --only input --raw", key.digits), 0);
    ck_assert(output.size == module.size && memcmp(output.data, module.data, module.size) == 0);
    const json_t *entry = ask("show", "'key': '%s'", key.digits);
    ck_assert_str_eq(json_string_value(json_object_get(entry, "key")), key.digits);
    ck_assert_str_eq(json_string_value(json_object_get(entry, "stage")), "fragment");
    ck_assert_int_eq(number_in(entry, "uses"), 1);
    ck_assert_int_eq(number_in(entry, "input_size"), (int64_t)module.size);
    ck_assert(is_set(entry, "current"));
    buffer_free(&output);
    buffer_free(&module);
}
END_TEST

START_TEST(a_bad_key_changes_nothing)
{
    convert_range("game", 0, 3);
    const struct hash_text key = key_of(0);
    query_store("UPDATE entries SET key = CAST(x'abcdef' || substr(key, 4) AS BLOB) WHERE id > 1");
    static const char *const cases[][2] = {{"abcdef", "ambiguous"},
                                           {"abc", "not a key"},
                                           {"wxyz", "not a key"},
                                           {"0123456789abcdef", "no entry has"}};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        char arguments[80];
        snprintf(arguments, sizeof arguments, "evict %s %s", key.digits, cases[i][0]);
        assert_fails(arguments, cases[i][1]);
    }
    static const char *const refused[] = {
        "{\"command\": \"evict\"}",
        "{\"command\": \"evict\", \"keys\": []}",
        "{\"command\": \"evict\", \"keys\": [1]}",
        "{\"command\": \"evict\", \"all\": true, \"target\": \"msl\"}",
        "{\"command\": \"evict\", \"to_size\": -1}",
        "{\"command\": \"evict\", \"target\": \"metal\"}",
        "{\"command\": \"pin\"}",
        "{\"command\": \"list\", \"limit\": 0}",
        "{\"command\": \"list\", \"sort\": \"name\"}",
        "{\"command\": \"list\", \"after\": \"x\"}",
        "{\"command\": \"show\"}"};
    for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
        struct error error;
        ck_assert(!client_admin(client, &(struct admin_request){.json = refused[i]},
                                &(struct admin_answer){}, &error));
        ck_assert_msg(error.status == SHC_ERROR_INVALID, "%s: %s", refused[i], error.message);
    }
    ck_assert_int_eq(statistic("entries"), 3);
}
END_TEST

START_TEST(evict_spares_pins_and_a_dry_run_spares_all)
{
    convert_range("game", 0, 10);
    const struct hash_text first = key_of(0), second = key_of(1);
    ck_assert_int_eq(number_in(ask("pin", "'keys': ['%s']", first.digits), "changed"), 1);
    for (int is_dry = 1; is_dry >= 0; is_dry--) {
        const json_t *answer =
            ask("evict", "'keys': ['%s', '%s', '%.8s'], 'dry_run': %s", first.digits, second.digits,
                second.digits, is_dry ? "true" : "false");
        ck_assert_int_eq(number_in(answer, "evicted"), 1);
        ck_assert_int_eq(number_in(answer, "pinned_kept"), 1);
        ck_assert_int_eq(is_cached(1), is_dry);
    }
    ck_assert_int_eq(count_from("evict --all --dry-run", "evicted"), 8);
    ck_assert_int_eq(count_from("evict --all", "evicted"), 8);
    ck_assert(is_cached(0) && !is_cached(2));
}
END_TEST

START_TEST(evicting_to_a_size_gives_the_space_back)
{
    for (uint32_t number = 0; number < 300; number++)
        put_noise(number, BLOB_BYTES);
    ck_assert(has_noise(0, BLOB_BYTES));
    const int64_t expected = count_from("evict --to-size 2M --dry-run", "evicted");
    ck_assert_int_eq(statistic("entries"), 300);
    const json_t *answer = ask("evict", "'to_size': %u", 2 * MIB);
    const int64_t evicted = number_in(answer, "evicted");
    ck_assert_int_le(llabs(evicted - expected), 6);
    ck_assert_int_eq(number_in(answer, "disk_bytes"), du_bytes());
    ck_assert(du_bytes() <= 2 * MIB && du_bytes() > 2 * MIB * 9 / 10);
    for (uint32_t number = 0; number < 300; number++)
        ck_assert_int_eq(has_noise(number, BLOB_BYTES), !number || number > evicted);

    ck_assert_int_eq(count_from("pin --all", "changed"), 300 - evicted);
    convert_range("game", 0, 5);
    answer = ask("evict", "'to_size': 0");
    ck_assert_int_eq(number_in(answer, "evicted"), 5);
    ck_assert_int_eq(number_in(answer, "pinned_kept"), 300 - evicted);
}
END_TEST

START_TEST(verify_finds_damaged_contents_and_repair_removes_them)
{
    convert_range("game", 0, 40);
    put_noise(0, 100);
    const json_t *answer = ask("verify", "'reconvert': true");
    ck_assert(is_set(answer, "ok") && number_in(answer, "checked") == 41);
    ck_assert_int_eq(number_in(answer, "reconverted"), 40);
    query_store("UPDATE contents SET data = zeroblob(length(data)) WHERE id IN "
                "(SELECT payload FROM entries WHERE id IN (1, 41) UNION "
                "SELECT input FROM entries WHERE id = 2)");
    for (int round = 0; round < 2; round++) {
        answer = ask("verify", "'repair': %s", round ? "true" : "false");
        ck_assert_int_eq(number_in(answer, "damaged"), 3);
        ck_assert_uint_eq(json_array_size(json_object_get(answer, "problems")), 3);
        ck_assert_int_eq(is_set(answer, "ok"), round);
        ck_assert_int_eq(statistic("entries"), round ? 38 : 41);
    }
    convert_range("game", 0, 40);
    ck_assert_int_eq(count_from("verify", "checked"), 40);
    ck_assert_int_eq(statistic("conversions"), 2);
}
END_TEST

START_TEST(a_pin_keeps_the_first_step_from_source_too)
{
    ck_assert_int_eq(shell(nullptr, "cp " SOURCE_DIR "/examples/shaders/textured.frag . && "
                                    "shadercache convert textured.frag --to msl && "
                                    "shadercache convert textured.frag --to hlsl"),
                     0);
    ck_assert_int_eq(count_from("pin --target msl", "changed"), 2);
    ck_assert_int_eq(count_from("pin --target hlsl", "changed"), 1);
    ck_assert_int_eq(count_from("unpin --target hlsl", "changed"), 1);
    ck_assert_int_eq(count_from("evict --all", "evicted"), 1);
    restart();
    ck_assert_int_eq(shell(nullptr, "shadercache convert textured.frag --to msl"), 0);
    ck_assert_int_eq(statistic("conversions"), 0);
    const json_t *entries = json_object_get(ask("list", "'target': 'msl'"), "entries");
    const char *key = json_string_value(json_object_get(json_array_get(entries, 0), "key"));
    ck_assert_int_eq(number_in(ask("unpin", "'keys': ['%s']", key), "changed"), 2);
    ck_assert_int_eq(statistic("pinned"), 0);
}
END_TEST

START_TEST(taking_an_import_back_spares_what_was_pinned_or_replaced)
{
    for (uint32_t number = 0; number < 3; number++)
        put_noise(number, 100);
    query_store("INSERT INTO importing SELECT id FROM entries;"
                "UPDATE entries SET pinned = 1 WHERE id = 1;"
                "UPDATE entries SET payload = payload WHERE id = 2");
    ck_assert_int_eq(statistic("entries"), 2);
    ck_assert(has_noise(0, 100) && has_noise(1, 100));
    ck_assert_int_eq(query_store("SELECT count(*) FROM importing"), 0);
}
END_TEST

static const char *const structural_damage[] = {
    "UPDATE totals SET stored_bytes = 5", "UPDATE applications SET entries = 1000",
    "INSERT INTO contents (hash, size, data) VALUES (x'00', 1, x'00')",
    /* Two indexes change places, which leaves the schema's text as it was. */
    "PRAGMA writable_schema = ON; CREATE TEMP TABLE two AS SELECT sum(rootpage) AS pages FROM "
    "sqlite_schema WHERE name IN ('entries_by_used', 'entries_by_priority');"
    "UPDATE main.sqlite_schema SET rootpage = (SELECT pages FROM two) - rootpage "
    "WHERE name IN ('entries_by_used', 'entries_by_priority')"};

START_TEST(repair_rebuilds_a_damaged_structure)
{
    convert_range("game", 0, 20);
    query_store(structural_damage[_i]);
    const json_t *answer = ask("verify", "'repair': false");
    ck_assert(json_is_string(json_object_get(answer, "structure")) && !is_set(answer, "ok"));
    answer = ask("verify", "'repair': true");
    ck_assert(is_set(answer, "rebuilt") && is_set(answer, "ok"));
    ck_assert_int_eq(number_in(answer, "checked"), 20);
    ck_assert(json_is_null(json_object_get(ask("verify", "'repair': false"), "structure")));
    assert_cached(0, 20);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("store commands");
    TCase *group = suite_add_cache_group(suite, "commands");
    tcase_add_loop_test(group, pages_have_the_order_that_sql_gives, 0, ARRAY_SIZE(sorts));
    tcase_add_test(group, filters_choose_entries_and_hits_attribute_them);
    tcase_add_test(group, show_gives_the_code_and_the_input_and_counts_no_use);
    tcase_add_test(group, a_bad_key_changes_nothing);
    tcase_add_test(group, evict_spares_pins_and_a_dry_run_spares_all);
    tcase_add_test(group, evicting_to_a_size_gives_the_space_back);
    tcase_add_test(group, verify_finds_damaged_contents_and_repair_removes_them);
    tcase_add_test(group, a_pin_keeps_the_first_step_from_source_too);
    tcase_add_test(group, taking_an_import_back_spares_what_was_pinned_or_replaced);
    tcase_add_loop_test(group, repair_rebuilds_a_damaged_structure, 0,
                        ARRAY_SIZE(structural_damage));
    return suite;
}
