/* URLs and stored values, with no server. */
#include "common/hash.h"
#include "common/request/result.h"
#include "daemon/remote/address.h"
#include "daemon/remote/value.h"
#include "tests/support/suite.h"

START_TEST(urls_are_taken_apart)
{
    static const char *const cases[][2] = {
        {"redis://cache", "||cache|6379||0|redis://cache"},
        {"REDIS://cache.test:1/", "||cache.test|1||0|redis://cache.test:1/"},
        {"redis://word@[::1]:7000/15", "|word|::1|7000||15|redis://[::1]:7000/15"},
        {"redis://me:a:b%40%2f@cache", "me|a:b@/|cache|6379||0|redis://cache"},
        {"redis://me:@cache", "me||cache|6379||0|redis://cache"},
        {"redis+unix:///a%20b/s", "|||6379|/a b/s|0|redis+unix:///a%20b/s"},
        {"redis+unix://:word@/s?db=2", "|word||6379|/s|2|redis+unix:///s?db=2"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct remote_address address;
        struct error error;
        struct buffer parts = {};
        ck_assert_msg(remote_address_parse(cases[i][0], &address, &error), "%s", cases[i][0]);
        buffer_printf(&parts, "%s|%s|%s|%u|%s|%u|%s", address.user, address.password, address.host,
                      address.port, address.local.sun_path, address.database, address.shown);
        ck_assert_str_eq((const char *)parts.data, cases[i][1]);
        buffer_free(&parts);
    }
}
END_TEST

START_TEST(a_wrong_url_is_explained_and_never_quoted)
{
    static const char *const cases[][2] = {
        {"secret:6379", "scheme"},
        {"rediss://secret@cache", "TLS"},
        {"redis://", "host"},
        {"redis://[::1", "host"},
        {"redis://a secret", "host"},
        {"redis://cache:0", "port"},
        {"redis://cache:65536", "port"},
        {"redis://cache:secret", "port"},
        {"redis://cache/-1", "database"},
        {"redis://cache?password=secret", "database"},
        {"redis://me:1/secret@cache", "@"},
        {"redis://secret%@cache", "escape"},
        {"redis://secret%00@cache", "escape"},
        {"redis+unix://secret", "absolute"},
        {"redis+unix:///s?password=secret", "?db"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct remote_address address;
        struct error error;
        ck_assert_msg(!remote_address_parse(cases[i][0], &address, &error), "%s", cases[i][0]);
        const char *cause = strstr(error.message, cases[i][1]);
        ck_assert_msg(cause && cause < strchr(error.message, ';'), "%s", error.message);
        ck_assert(!strstr(error.message, "secret"));
    }
}
END_TEST

static const struct subject conversion = {{1, 2}, false};
static const struct subject validation = {{1, 2}, true};
static struct codec codec;

static enum value_kind decoded_kind(struct subject subject, struct span stored)
{
    const struct value value = value_decode(&codec, subject, stored);
    bytes_unref(value.body);
    return value.kind;
}

static struct value some_result(void)
{
    struct buffer record = {};
    struct error error;
    ck_assert(result_write(&(shc_result){.code = "void main() {}", .size = 14}, nullptr, &record,
                           &error));
    return (struct value){VALUE_RESULT, 1234, bytes_adopt(record.data, record.size)};
}

START_TEST(no_damage_goes_unnoticed)
{
    const struct value result = some_result();
    struct buffer stored = {};
    ck_assert(value_encode(&codec, conversion, &result, &stored));
    const struct value decoded = value_decode(&codec, conversion, buffer_span(&stored));
    ck_assert(decoded.kind == VALUE_RESULT && decoded.number == 1234);
    ck_assert_mem_eq(decoded.body->data, result.body->data, result.body->size);

    for (size_t bit = 0; bit < stored.size * 8; bit++) {
        ck_assert(!decoded_kind(conversion, span_of(stored.data, bit / 8)));
        stored.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        ck_assert(!decoded_kind(conversion, buffer_span(&stored)));
        stored.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    ck_assert(!decoded_kind((struct subject){{1, 3}, false}, buffer_span(&stored)));
    ck_assert(!decoded_kind(validation, buffer_span(&stored)));
    bytes_unref(decoded.body);
    bytes_unref(result.body);
    buffer_free(&stored);
}
END_TEST

START_TEST(a_right_checksum_does_not_excuse_nonsense)
{
    const struct value altered = some_result();
    altered.body->data[altered.body->size - 2] ^= 1;
    const struct value unterminated = some_result();
    unterminated.body->data[unterminated.body->size - 1] = 'x';
    const struct {
        struct subject subject;
        struct value value;
    } cases[] = {
        {conversion, altered},
        {conversion, unterminated},
        {validation, some_result()},
        {conversion, {VALUE_RESULT, 0, nullptr}},
        {conversion, {VALUE_VERDICT, VERDICT_VALID, nullptr}},
        {validation, {VALUE_VERDICT, VERDICT_NONE, nullptr}},
        {conversion, {VALUE_REFUSAL, SHC_ERROR_INVALID, bytes_copy(span_of("\4\0\0\0text", 8))}},
        {conversion, {VALUE_REFUSAL, SHC_OK, bytes_copy(span_of("\3\0\0\0why", 8))}},
    };
    struct buffer stored = {};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        ck_assert(value_encode(&codec, cases[i].subject, &cases[i].value, &stored));
        ck_assert_msg(!decoded_kind(cases[i].subject, buffer_span(&stored)), "case %zu", i);
        bytes_unref(cases[i].value.body);
    }
    buffer_free(&stored);
}
END_TEST

START_TEST(the_format_is_fixed)
{
    const struct subject_name name = subject_name(validation);
    ck_assert_str_eq(name.text, "shc1:v:01000000000000000200000000000000");
    struct buffer stored = {};
    ck_assert(value_encode(&codec, validation,
                           &(struct value){VALUE_VERDICT, VERDICT_VALID, nullptr}, &stored));
    const uint32_t trailer[] = {1, 0, 2, 0, 1, 2, 1, 0};
    const shc_hash checksum = hash_bytes(trailer, sizeof trailer);
    ck_assert_uint_eq(stored.size, sizeof trailer + sizeof checksum);
    ck_assert_mem_eq(stored.data, trailer, sizeof trailer);
    ck_assert_mem_eq(stored.data + sizeof trailer, &checksum, sizeof checksum);
    buffer_free(&stored);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("remote formats");
    TCase *group = suite_add_group(suite, "formats");
    tcase_add_test(group, urls_are_taken_apart);
    tcase_add_test(group, a_wrong_url_is_explained_and_never_quoted);
    tcase_add_test(group, no_damage_goes_unnoticed);
    tcase_add_test(group, a_right_checksum_does_not_excuse_nonsense);
    tcase_add_test(group, the_format_is_fixed);
    return suite;
}
