/* ls, show, evict, pin, unpin, verify and stats. */
#include "tests/cli/support.h"

#include <stdlib.h>

static void assert_listed(const char *flags, size_t count)
{
    run(0, "shadercache ls --json %s", flags);
    ck_assert_msg(count_of(out, "\n") == count, "ls %s: not %zu entries: %.2000s", flags, count,
                  out);
}

/* Three results of "editor" and one of "game". */
static struct key fill(void)
{
    save_numbered("1.spv", 1);
    save_numbered("2.spv", 2);
    save_compiled("v.spv", EXAMPLES "/transform.vert");
    run(0, "shadercache convert . --to msl --application editor");
    return convert("1.spv --to glsl --application game");
}

START_TEST(ls_filters_and_sorts)
{
    const struct key key = fill();
    assert_listed("", 4);
    assert_listed("--application editor", 3);
    assert_listed("--target msl --stage fragment", 2);
    assert_listed("--older-than 1h", 0);
    assert_listed("--newer-than 1h", 4);
    assert_listed("--kind blob", 0);
    assert_listed("--application \"' OR 1=1 --\"", 0);
    assert_listed("--target glsl", 1);
    ck_assert_str_eq(text_at(0, "key"), key.digits);
    assert_listed("--sort size", 4);
    ck_assert_str_eq(text_at(0, "stage"), "vertex");
    assert_listed("--sort size --reverse", 4);
    ck_assert_str_eq(text_at(3, "stage"), "vertex");

    run(0, "shadercache ls --target glsl");
    const char *row = strchr(out, '\n') + 1;
    ck_assert(strncmp(row, key.digits, 12) == 0);
    ck_assert_int_eq(strstr(row, "game") - row, strstr(out, "APPLICATIONS") - out);
}
END_TEST

START_TEST(pages_cover_everything_once)
{
    for (uint32_t i = 0; i < 120; i++)
        convert_numbered(client, i);
    assert_listed("", 50);
    assert_has(err, "--page 2");
    assert_listed("--page 3", 20);
    ck_assert_str_eq(err, "");
    assert_listed("--page 4", 0);
    assert_listed("--limit 60 --page 2", 60);
    ck_assert_str_eq(err, "");
    run(0, "shadercache ls --all --json >all && sort -u all | wc -l && "
           "for p in 1 2 3; do shadercache ls --json --page $p; done | cmp - all");
    ck_assert_str_eq(out, "120\n");
}
END_TEST

START_TEST(show_gives_enough_to_repeat_a_conversion)
{
    save_compiled("a.spv", EXAMPLES "/textured.frag");
    save_text("c.json", "{\"bindings\": [{\"binding\": 1, \"texture\": 6}]}");
    const struct key key = convert("a.spv --to msl -c c.json -s msl_version=2.3 -o a.metal");
    run(0, "shadercache stop && shadercache show %.4s", key.digits);
    assert_has(out, key.digits);
    assert_has(out, "\"msl_version\": \"2.3\"");
    assert_has(out, "[[texture(6)]]");
    assert_has(out, "OpEntryPoint Fragment %main");
    run(0, "pgrep -c -P %d shadercache-wor", (int)statistic("pid"));
    ck_assert_str_eq(out, "1\n");

    run(0, "shadercache show %s --json", key.digits);
    assert_has(text_at(0, "code"), "[[texture(6)]]");
    assert_has(text_at(0, "input"), "OpImageSampleImplicitLod");
    run(0, "shadercache show %s --only output | cmp - a.metal", key.digits);
    run(0, "shadercache show %s --only input --raw | cmp - a.spv", key.digits);
    run(0, "spirv-dis --no-indent a.spv >a.text && shadercache show %s --only input | cmp - a.text",
        key.digits);
    run(0, "shadercache show %s --only config >shown.json", key.digits);
    const struct key again = convert("a.spv -c shown.json");
    ck_assert_str_eq(again.digits, key.digits);
}
END_TEST

START_TEST(show_knows_blobs)
{
    const shc_blob_name name = {"driver 1.0", "key", 3};
    ck_assert_int_eq(shc_blob_put(client, &name, "a\0b", 3, nullptr), SHC_OK);
    assert_listed("--kind blob", 1);
    char *key = strdup(text_at(0, "key"));
    run(0, "shadercache show %s", key);
    assert_has(out, "driver 1.0");
    assert_has(out, "3 B of binary data");
    run(0, "shadercache show %s --only output | od -An -tx1", key);
    ck_assert_str_eq(out, " 61 00 62\n");
    run(1, "shadercache show %s --only input", key);
    free(key);
}
END_TEST

START_TEST(evict_takes_what_is_named_and_spares_pins)
{
    const struct key key = fill();
    run(0, "shadercache evict --all --dry-run");
    assert_has(out, key.digits);
    assert_has(out, "Would evict 4 entries");
    run(1, "shadercache evict %s 0123456789abcdef", key.digits);
    assert_listed("", 4);

    run(0, "shadercache pin %.6s", key.digits);
    ck_assert_str_eq(out, "Pinned 1 entry.\n");
    run(0, "shadercache stop && shadercache evict --stage vertex --json");
    ck_assert_int_eq(integer_at(0, "evicted"), 1);
    run(0, "shadercache evict --all --application nobody --json");
    ck_assert_int_eq(integer_at(0, "evicted"), 0);
    run(0, "shadercache evict --to-size 0");
    assert_has(out, "Evicted 2 entries");
    run(0, "shadercache evict --all");
    assert_has(out, "pinned: 1 entry");
    run(1, "shadercache evict %s", key.digits);
    assert_listed("--pinned", 1);

    run(0, "shadercache unpin --application game && shadercache evict %s", key.digits);
    assert_listed("", 0);
    convert("1.spv --to glsl");
    ck_assert_str_eq(text_at(0, "served"), "converted");
}
END_TEST

START_TEST(verify_finds_and_repairs_damage)
{
    const struct key key = fill();
    run(0, "shadercache verify --reconvert");
    ck_assert_str_eq(out, "Checked 4 entries: 0 damaged.\n"
                          "Converted 4 entries again: 0 came out different, 0 skipped.\n");
    run(0, "shadercache stop");
    run(0,
        "python3 -c 'import sqlite3, sys\n"
        "with sqlite3.connect(sys.argv[1]) as db: db.execute(sys.argv[2])' cache/*.db "
        "\"UPDATE contents SET data = zeroblob(length(data)) WHERE id = "
        "(SELECT payload FROM entries WHERE key = x'%s')\"",
        key.digits);
    run(1, "shadercache verify");
    assert_has(out, key.digits);
    assert_has(err, "--repair");
    run(0, "shadercache verify --repair --json");
    ck_assert_int_eq(integer_at(0, "removed"), 1);
    run(0, "shadercache verify");
    assert_listed("", 3);
}
END_TEST

START_TEST(stats_split_by_tier_and_application)
{
    fill();
    run(0, "shadercache stop; for i in 1 2 3; do shadercache convert 1.spv -t msl --application a; "
           "done; shadercache convert 2.spv -t hlsl --application 'b\"\\'");
    run(0, "shadercache stats | tr -s ' '");
    assert_has(out, "Hit rate 75.0% of 4\n");
    assert_has(out, "Hits 3: 2 memory (50.0%), 1 disk (25.0%)\n");
    assert_has(out, "Misses 1: 1 target\n");
    assert_has(out, "\na 3 0 100.0% ");
    assert_has(out, "\neditor 0 0 - 0 us 3\n");
    assert_has(out, "Compression ");
    assert_has(out, "Latency over the socket, disk");

    run(0, "SHADERCACHE_MAX_SIZE=4M shadercache stats --application a");
    assert_has(out, "\na  ");
    assert_lacks(out, "editor");
    assert_has(out, "applies after 'shadercache stop'");

    run(0, "shadercache stats --prometheus | tee metrics");
    assert_has(out, "\nshadercache_hits_total{tier=\"memory\"} 2\n");
    assert_has(out, "\nshadercache_miss_causes_total{cause=\"target\"} 1\n");
    assert_has(out, "\nshadercache_application_misses_total{application=\"b\\\"\\\\x5c\"} 1\n");
    assert_has(out, "_bucket{served=\"memory\",le=\"+Inf\"} 2\n");
    assert_has(out, "\nshadercache_entries 5\n");
    run(1, "grep -Ev '^(# (HELP|TYPE) [a-z_]+ .+|[a-z_]+(\\{.+\\})? [0-9.e+-]+)$' metrics");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cli entries");
    TCase *group = suite_add_cache_group(suite, "entries");
    tcase_add_test(group, ls_filters_and_sorts);
    tcase_add_test(group, pages_cover_everything_once);
    tcase_add_test(group, show_gives_enough_to_repeat_a_conversion);
    tcase_add_test(group, show_knows_blobs);
    tcase_add_test(group, evict_takes_what_is_named_and_spares_pins);
    tcase_add_test(group, verify_finds_and_repairs_damage);
    tcase_add_test(group, stats_split_by_tier_and_application);
    return suite;
}
