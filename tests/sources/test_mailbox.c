#include "client-lib/mail.h"
#include "client-lib/view.h"
#include "common/clock.h"
#include "tests/support/cache.h"

static struct mailbox mailbox;

static struct span letter_of(uint32_t number)
{
    static uint8_t bytes[MAX_LETTER_BYTES];
    const size_t size = 1 + number * 7919 % MAX_LETTER_BYTES;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(number + i / 3);
    return span_of(bytes, size);
}

START_TEST(letters_arrive_whole_and_in_order)
{
    mailbox.written = mailbox.read = UINT32_MAX - 1;
    uint32_t sent = 0;
    for (uint32_t received = 0; received < 200; received++) {
        while (mailbox_put(&mailbox, &(struct message){.parts[1] = letter_of(sent)}))
            sent++;
        struct buffer letter = {};
        const struct span expected = letter_of(received);
        ck_assert(mailbox_take(&mailbox, &letter) && letter.size == expected.size);
        ck_assert(memcmp(letter.data, expected.data, expected.size) == 0);
        buffer_free(&letter);
    }
}

static void await_emptied(struct mailbox *shared)
{
    while (shared->read != shared->written)
        sleep_us(2000);
}

START_TEST(damaged_mail_is_dropped_without_a_reply)
{
    convert_numbered(client, 0);
    struct mailbox *shared = &atomic_load(&client->view)->log->mailbox;
    struct buffer module = numbered_shader(1);
    const shc_request request = {.code = module.data, .size = module.size};
    ck_assert(mailbox_put(shared, &(struct message){.parts = {letter_of(1)}}));
    shared->written += 2 * MAILBOX_BYTES;
    await_emptied(shared);
    ck_assert(mailbox_put(shared, &(struct message){.parts = {letter_of(1)}}));
    await_emptied(shared);
    ck_assert_int_eq(convert_numbered(client, 2), SHC_SERVED_CONVERTED);

    ck_assert(mail_prefetch(client, &request));
    while (statistic("conversions") < 3)
        sleep_us(2000);
    ck_assert_int_eq(convert_numbered(client, 1), SHC_SERVED_MEMORY);
    buffer_free(&module);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("mailbox");
    tcase_add_test(suite_add_group(suite, "ring"), letters_arrive_whole_and_in_order);
    tcase_add_test(suite_add_cache_group(suite, "daemon"), damaged_mail_is_dropped_without_a_reply);
    return suite;
}
