#include "tests/support/numbered.h"

void convert_range(const char *application, uint32_t first, uint32_t end)
{
    shc_client *user = new_client(
        &(shc_client_settings){.application = application, .flags = SHC_CLIENT_NO_SHARED_MEMORY});
    for (uint32_t number = first; number < end; number++)
        convert_numbered(user, number);
    shc_client_destroy(&user);
}

bool is_cached(uint32_t number)
{
    struct buffer module = numbered_shader(number);
    shc_result result;
    const shc_status status =
        shc_lookup(client, &(shc_request){.code = module.data, .size = module.size}, &result);
    if (status == SHC_OK)
        assert_is_numbered(&result, number);
    else
        ck_assert_int_eq(status, SHC_MISS);
    shc_result_release(&result);
    buffer_free(&module);
    return status == SHC_OK;
}

void assert_cached(uint32_t first, uint32_t end)
{
    for (uint32_t number = first; number < end; number++)
        ck_assert_msg(is_cached(number), "shader %u is not cached", number);
}

struct buffer numbered_blob(uint32_t number)
{
    struct buffer text = {};
    buffer_printf(&text, "%u\n", number);
    for (uint64_t choice = number; text.size < 16 * KIB;) {
        uint64_t line = random_below(&choice, 200);
        for (int word = 0; word < 40; word++)
            buffer_printf(&text, "%x ", random_below(&line, 1U << 30));
    }
    return text;
}

void put_blobs(uint32_t first, uint32_t end)
{
    for (uint32_t number = first; number < end; number++) {
        struct buffer blob = numbered_blob(number);
        const shc_blob_name name = {"test", &number, sizeof number};
        ck_assert_int_eq(shc_blob_put(client, &name, blob.data, blob.size, nullptr), SHC_OK);
        buffer_free(&blob);
    }
}

void assert_blobs(uint32_t first, uint32_t end)
{
    for (uint32_t number = first; number < end; number++) {
        struct buffer blob = numbered_blob(number);
        const shc_blob_name name = {"test", &number, sizeof number};
        shc_result result;
        ck_assert_int_eq(shc_blob_get(client, &name, &result), SHC_OK);
        ck_assert(result.size == blob.size && memcmp(result.code, blob.data, blob.size) == 0);
        shc_result_release(&result);
        buffer_free(&blob);
    }
}
