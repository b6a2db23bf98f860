#include "tests/store/users.h"

#include "tests/store/fixture.h"

#include <stdarg.h>
#include <stdlib.h>

json_t *ask(const char *command, const char *format, ...)
{
    static json_t *answer;
    char *members;
    va_list arguments;
    va_start(arguments, format);
    ck_assert(vasprintf(&members, format, arguments) >= 0);
    va_end(arguments);
    for (char *quote = members; (quote = strchr(quote, '\''));)
        *quote = '"';
    struct buffer text = {};
    buffer_printf(&text, "{\"command\": \"%s\", %s}", command, members);
    json_decref(answer);
    answer = admin((const char *)text.data);
    buffer_free(&text);
    free(members);
    return answer;
}

int64_t number_in(const json_t *object, const char *name)
{
    const json_t *number = json_object_get(object, name);
    ck_assert_msg(json_is_integer(number), "there is no number %s", name);
    return json_integer_value(number);
}

const char *storing_problem(void)
{
    const char *problem =
        json_string_value(json_object_get(ask("stats", "'all': true"), "not_storing"));
    return problem ? problem : "";
}

static struct buffer noise(uint32_t number, size_t size)
{
    struct buffer data = {};
    for (uint32_t part[] = {number, 0}; data.size < size; part[1]++) {
        const shc_hash hash = hash_bytes(part, sizeof part);
        buffer_append(&data, &hash, MIN(sizeof hash, size - data.size));
    }
    return data;
}

void put_noise(uint32_t number, size_t size)
{
    struct buffer data = noise(number, size);
    const shc_blob_name name = {"noise", &number, sizeof number};
    ck_assert_int_eq(shc_blob_put(client, &name, data.data, data.size, nullptr), SHC_OK);
    buffer_free(&data);
}

bool has_noise(uint32_t number, size_t size)
{
    struct buffer data = noise(number, size);
    shc_result result;
    const shc_status status =
        shc_blob_get(client, &(shc_blob_name){"noise", &number, sizeof number}, &result);
    ck_assert_msg(status == SHC_MISS ||
                      (status == SHC_OK && hash_equal(hash_bytes(result.code, result.size),
                                                      hash_span(buffer_span(&data)))),
                  "blob %u is wrong", number);
    shc_result_release(&result);
    buffer_free(&data);
    return status == SHC_OK;
}

struct hash_text key_of(uint32_t number)
{
    struct buffer module = numbered_shader(number);
    shc_result result;
    ck_assert_int_eq(
        shc_convert(client, &(shc_request){.code = module.data, .size = module.size}, &result),
        SHC_OK);
    const struct hash_text key = hash_format(result.key);
    shc_result_release(&result);
    buffer_free(&module);
    return key;
}

int64_t du_bytes(void)
{
    struct buffer output;
    ck_assert_int_eq(shell(&output, "du -sk cache"), 0);
    const int64_t bytes = strtoll((const char *)output.data, nullptr, 10) * KIB;
    buffer_free(&output);
    return bytes;
}

int64_t shown_bytes(void)
{
    /* The store may write between the two, until it has caught up. */
    int64_t shown;
    AWAIT((shown = count_from("stats", "disk_bytes")) == du_bytes());
    return shown;
}

int64_t query_store(const char *sql)
{
    stop_daemon();
    return query_database(STORE_FILE, sql);
}

void damage_file(const char *path, uint64_t *seed)
{
    struct buffer file = read_file(path);
    const uint32_t at = random_below(seed, (uint32_t)file.size);
    const uint32_t how = random_below(seed, 4);
    if (how == 0)
        file.size = at;
    else if (how == 1)
        memset(file.data + at, 0, MIN(file.size - at, 6000));
    for (int flips = 0; how > 1 && flips < 10; flips++)
        file.data[random_below(seed, (uint32_t)file.size)] ^= (uint8_t)(1 << random_below(seed, 8));
    save(path, buffer_span(&file));
    buffer_free(&file);
}
