/* The library against a go-between, which passes requests to the real daemon and tampers with what
 * comes back. Damage may change the text, but the library must stay inside what it was given. */
#include "client-lib/result.h"
#include "client-lib/view.h"
#include "tests/faults/support.h"

#include <malloc.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define MOCK_SOCKET "mock"
/* Of each piece of shared memory, this much is in use. */
#define USED_BYTES (64 * KIB)

enum tampering {
    TAMPER_WITH_REPLIES,
    TAMPER_WITH_MEMORY,
    TAMPER_WITH_VERSION
};

static enum tampering tampering;
static pid_t mock;

/* Aims at words in use and their neighbours, as most of a table is empty. */
static void damage_words(uint32_t *words, size_t count, uint64_t *seed)
{
    size_t at = random_below(seed, (uint32_t)count);
    for (int tries = 0; tries < 500 && !words[at]; tries++)
        at = random_below(seed, (uint32_t)(tries % 2 ? count : MIN(count, 256)));
    at = (at + random_below(seed, 2)) % count;
    const uint32_t choices[] = {0,
                                words[at] ^ 1U << random_below(seed, 32),
                                words[at] + 4 * random_below(seed, 16),
                                UINT32_MAX >> random_below(seed, 32),
                                UINT32_MAX - random_below(seed, 64),
                                USED_BYTES - 4 * random_below(seed, 32)};
    words[at] = choices[random_below(seed, ARRAY_SIZE(choices))];
}

static void replace_memory(int *descriptor, uint64_t *seed)
{
    struct stat status;
    fstat(*descriptor, &status);
    size_t size = (size_t)status.st_size;
    if (random_below(seed, 20) == 0)
        size = 64 + random_below(seed, 2 * KIB);
    const size_t used = MIN(size, USED_BYTES);
    void *original = mmap(nullptr, used, PROT_READ, MAP_SHARED, *descriptor, 0);
    close(*descriptor);
    uint32_t *copy = memcpy(platform_share(size, SHARE_WRITABLE, descriptor), original, used);
    for (uint32_t left = random_below(seed, size > MIB ? 2 : 12); left; left--)
        damage_words(copy, used / sizeof *copy, seed);
    munmap(original, used);
    munmap(copy, size);
}

static void damage_reply(struct message *reply, uint8_t *payload, uint64_t *seed)
{
    const uint32_t size = (uint32_t)reply->parts[0].size;
    const uint32_t how = random_below(seed, reply->type == MESSAGE_WELCOME ? 80 : 12);
    if (how == 0)
        reply->type = MESSAGE_WELCOME + random_below(seed, MESSAGE_ALIVE - MESSAGE_WELCOME);
    else if (how == 1)
        reply->parts[0].size = random_below(seed, size);
    else if (how == 2 && reply->descriptor_count)
        reply->descriptors[0] = STDIN_FILENO;
    else if (how < 10 && size >= sizeof(uint32_t))
        damage_words((uint32_t *)payload, MIN(size, 256) / sizeof(uint32_t), seed);
}

static bool pass_on(int from, int to, bool is_reply, uint64_t *seed)
{
    struct frame frame = {};
    if (frame_receive(from, &frame, FRAME_MAX_BYTES) != TRANSFER_DONE)
        return false;
    if (frame.header.type == MESSAGE_HELLO && tampering == TAMPER_WITH_VERSION)
        ((struct hello *)frame.payload)->table_version--;
    struct message message = {.type = frame.header.type,
                              .id = frame.header.id,
                              .parts = {span_of(frame.payload, frame.header.size)},
                              .descriptor_count = frame.descriptor_count};
    for (uint32_t i = 0; i < frame.descriptor_count; i++) {
        if (tampering == TAMPER_WITH_MEMORY)
            replace_memory(&frame.descriptors[i], seed);
        message.descriptors[i] = frame.descriptors[i];
    }
    if (is_reply && tampering == TAMPER_WITH_REPLIES && message.type != MESSAGE_ALIVE)
        damage_reply(&message, frame.payload, seed);
    const bool is_sent = message_send(to, &message) == TRANSFER_DONE;
    frame_clear(&frame);
    return is_sent;
}

[[noreturn]] static void go_between(int library, uint64_t seed)
{
    struct pollfd ends[] = {{library, POLLIN, 0}, {connect_plainly(), POLLIN, 0}};
    for (bool is_open = true; is_open && poll(ends, 2, -1) > 0;) {
        const bool is_reply = ends[1].revents != 0;
        is_open = pass_on(ends[is_reply].fd, ends[!is_reply].fd, is_reply, &seed);
    }
    _exit(EXIT_SUCCESS);
}

static bool accept_for_ever(uint32_t listener)
{
    signal(SIGCHLD, SIG_IGN);
    for (uint64_t seed = 1;; seed++) {
        const int library = accept((int)listener, nullptr, nullptr);
        if (fork() == 0)
            go_between(library, seed * 0x9e3779b97f4a7c15U);
        close(library);
    }
}

static void start_mock(enum tampering kind)
{
    const struct sockaddr_un address = {AF_UNIX, MOCK_SOCKET};
    const int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert(bind(listener, (const struct sockaddr *)&address, sizeof address) == 0 &&
              listen(listener, SOMAXCONN) == 0);
    tampering = kind;
    mock = start_child(accept_for_ever, (uint32_t)listener);
    close(listener);
}

static shc_client *new_dupe(uint32_t flags)
{
    return new_client(
        &(shc_client_settings){.socket = MOCK_SOCKET, .flags = flags | SHC_CLIENT_NO_START});
}

static void assert_inside(struct span whole, const void *part, size_t size)
{
    const size_t offset = (uintptr_t)part - (uintptr_t)whole.data;
    if (part && (offset > whole.size || size > whole.size - offset))
        ck_abort_msg("%zu bytes at %zu are outside the %zu given", size, offset, whole.size);
}

/* The segment that a result pins, or else the allocation that it owns. */
static struct span holder_of(const shc_client *user, const shc_result *result)
{
    void *storage = result->owner[OWNER_STORAGE];
    for (size_t i = 0; result->owner[OWNER_PIN] && i < HOT_MAX_SEGMENTS; i++) {
        const struct mapping *mapping = user->view->segments[i];
        if (mapping && (uintptr_t)result->owner[OWNER_PIN] - (uintptr_t)mapping < sizeof *mapping)
            return span_of(mapping->base, mapping->size);
    }
    return span_of(storage, malloc_usable_size(storage));
}

static void inspect(const shc_client *user, shc_result *result)
{
    const struct span whole = holder_of(user, result);
    assert_inside(whole, result->code, result->size + 1);
    assert_inside(whole, result->message, result->message ? strlen(result->message) + 1 : 0);
    assert_inside(whole, result->function_name,
                  result->function_name ? strlen(result->function_name) + 1 : 0);
    assert_inside(whole, result->macros, result->macro_count * sizeof *result->macros);
    assert_inside(whole, result->assigned_bindings,
                  result->assigned_binding_count * sizeof *result->assigned_bindings);
    assert_inside(whole, result->assigned_locations,
                  result->assigned_location_count * sizeof *result->assigned_locations);
    shc_result_release(result);
}

/* Returns how many of its four calls succeeded. */
static uint32_t use_every_call(shc_client *user, struct span module)
{
    const shc_binding bindings[] = {{.count = 1}, {.set = 7, .count = 1}};
    const shc_variable inputs[] = {{.location = 0}, {.location = 100}};
    shc_use binding_uses[ARRAY_SIZE(bindings)];
    shc_use input_uses[ARRAY_SIZE(inputs)];
    shc_request request = {.code = module.data,
                           .size = module.size,
                           .bindings = bindings,
                           .binding_count = ARRAY_SIZE(bindings),
                           .binding_uses = binding_uses,
                           .inputs = inputs,
                           .input_count = ARRAY_SIZE(inputs),
                           .input_uses = input_uses};
    shc_completion done;
    shc_queue *queue;
    ck_assert_int_eq(shc_queue_create(user, &queue), SHC_OK);
    shc_queue_submit(queue, &request, SHC_PRIORITY_NORMAL, 0);
    ck_assert_int_eq(shc_queue_collect(queue, -1, &done), SHC_OK);
    shc_queue_destroy(&queue);
    uint32_t successes = done.status == SHC_OK;
    inspect(user, &done.result);
    successes += shc_convert(user, &request, &done.result) == SHC_OK;
    inspect(user, &done.result);
    request.entry_point = "absent";
    successes += shc_convert(user, &request, &done.result) == SHC_ERROR_INVALID;
    inspect(user, &done.result);
    successes += shc_blob_get(user, &(shc_blob_name){"a", "b", 1}, &done.result) == SHC_OK;
    inspect(user, &done.result);
    return successes;
}

START_TEST(the_library_stays_inside_what_it_was_given)
{
    setenv("SHADERCACHE_MEMORY_SIZE", "256K", 1);
    struct buffer module = tool_compile_file(SOURCE_DIR "/examples/shaders/textured.frag");
    ck_assert_int_eq(shc_blob_put(client, &(shc_blob_name){"a", "b", 1}, "data", 4, nullptr),
                     SHC_OK);
    ck_assert_uint_eq(use_every_call(client, buffer_span(&module)), 4);
    start_mock((enum tampering)_i);
    const int64_t descriptors = descriptor_count(getpid());
    const uint32_t rounds = tests_are_long() ? 5000 : 400;
    uint32_t successes = 0;
    for (uint32_t round = 0; round < rounds; round++) {
        const bool is_blind = _i == TAMPER_WITH_REPLIES && round % 4;
        shc_client *user = new_dupe(is_blind ? SHC_CLIENT_NO_SHARED_MEMORY : 0);
        successes += use_every_call(user, buffer_span(&module));
        shc_client_destroy(&user);
    }
    kill(mock, SIGKILL);
    ck_assert_int_eq(descriptor_count(getpid()), descriptors);
    ck_assert_uint_gt(successes, rounds);
    /* Damaged memory sends some requests to the socket, and damaged replies are refused. */
    if (_i == TAMPER_WITH_MEMORY)
        ck_assert_int_gt(statistic("hits"), rounds / 10);
    else
        ck_assert_uint_lt(successes, 4 * rounds);
    buffer_free(&module);
}
END_TEST

START_TEST(a_library_with_another_table_layout_is_served_over_the_socket)
{
    ck_assert_int_eq(try_shader(client, 1), SHC_OK);
    start_mock(TAMPER_WITH_VERSION);
    shc_client *older = new_dupe(0);
    ck_assert_int_eq(convert_numbered(older, 1), SHC_SERVED_MEMORY);
    for (uint32_t round = 0; round < 2; round++) {
        ck_assert_int_eq(try_shader(older, 2), SHC_OK);
        ck_assert_int_eq(try_batch(older, 3, 4), SHC_OK);
        ck_assert_int_eq(try_blob(older, 1, span_of("data", 4)), SHC_OK);
    }
    ck_assert(!older->view);
    ck_assert_int_eq(statistic("conversions"), 6);
    shc_client_destroy(&older);
    kill(mock, SIGKILL);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("mock daemon");
    TCase *group = suite_add_fault_group(suite, "mock daemon");
    tcase_add_loop_test(group, the_library_stays_inside_what_it_was_given, TAMPER_WITH_REPLIES,
                        TAMPER_WITH_MEMORY + 1);
    tcase_add_test(group, a_library_with_another_table_layout_is_served_over_the_socket);
    return suite;
}
