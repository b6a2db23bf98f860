#include "tests/faults/support.h"

#include "client-lib/link.h"
#include "common/hot_table.h"

#include <dirent.h>
#include <grp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define SAMPLE_NUMBER 987654321
#define MAX_BATCH 16
#define TEXT_OF(value) #value
#define TEXT(macro) TEXT_OF(macro)

/* The sample shader and its text, and where the number is in each. */
static uint32_t sample_words[128];
static size_t sample_size;
static size_t number_word;
static struct buffer sample_text;
static size_t number_offset;

static void learn_sample(void)
{
    struct buffer module = numbered_shader(SAMPLE_NUMBER);
    sample_text = tool_convert(buffer_span(&module), "--msl");
    const char *text = (const char *)sample_text.data;
    number_offset = (size_t)(strstr(text, TEXT(SAMPLE_NUMBER)) - text);
    sample_size = module.size;
    memcpy(sample_words, module.data, module.size);
    for (number_word = 0; sample_words[number_word] != SAMPLE_NUMBER;)
        number_word++;
    buffer_free(&module);
}

static void forget_sample(void)
{
    buffer_free(&sample_text);
}

TCase *suite_add_fault_group(Suite *suite, const char *name)
{
    TCase *group = suite_add_cache_group(suite, name);
    tcase_add_unchecked_fixture(group, learn_sample, forget_sample);
    return group;
}

void report(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    fflush(stdout);
}

static shc_request request_numbered(uint32_t number, uint32_t *words)
{
    memcpy(words, sample_words, sample_size);
    words[number_word] = number;
    return (shc_request){.code = words,
                         .size = sample_size,
                         .validation = number % 4 ? SHC_VALIDATE_STRUCTURE : SHC_VALIDATE_FULL};
}

static shc_status judge(shc_status status, shc_result *result, uint32_t number)
{
    char expected[1024];
    const char *text = (const char *)sample_text.data;
    const size_t size =
        (size_t)snprintf(expected, sizeof expected, "%.*s%u%s", (int)number_offset, text, number,
                         text + number_offset + strlen(TEXT(SAMPLE_NUMBER)));
    if (status == SHC_OK && (result->size != size || memcmp(result->code, expected, size + 1) != 0))
        ck_abort_msg("shader %u came back as %s", number, result->code);
    if (status != SHC_OK && !result->message)
        ck_abort_msg("shader %u got status %d without a message", number, status);
    shc_result_release(result);
    return status;
}

shc_status try_shader(shc_client *user, uint32_t number)
{
    uint32_t words[ARRAY_SIZE(sample_words)];
    const shc_request request = request_numbered(number, words);
    shc_result result;
    return judge(shc_convert(user, &request, &result), &result, number);
}

shc_status try_batch(shc_client *user, uint32_t first, uint32_t count)
{
    uint32_t words[MAX_BATCH][ARRAY_SIZE(sample_words)];
    shc_queue *queue;
    shc_status worst = shc_queue_create(user, &queue);
    uint32_t pending = 0;
    for (uint32_t i = 0; worst == SHC_OK && i < MIN(count, MAX_BATCH); i++) {
        const shc_request request = request_numbered(first + i, words[i]);
        worst = shc_queue_submit(queue, &request, SHC_PRIORITY_NORMAL, first + i);
        pending += worst == SHC_OK;
    }
    for (shc_completion done; pending; pending--) {
        if (shc_queue_collect(queue, -1, &done) != SHC_OK)
            ck_abort_msg("a queue lost %u requests", pending);
        const shc_status status = judge(done.status, &done.result, (uint32_t)done.tag);
        if (status != SHC_OK && (worst == SHC_OK || is_shortage(worst)))
            worst = status;
    }
    shc_queue_destroy(&queue);
    return worst;
}

shc_status try_blob(shc_client *user, uint32_t number, struct span content)
{
    const shc_blob_name name = {"test", &number, sizeof number};
    shc_result result;
    shc_status status = shc_blob_claim(user, &name, 0, &result);
    if (status == SHC_MISS)
        status = shc_blob_put(user, &name, content.data, content.size, nullptr);
    else if (status == SHC_OK &&
             (result.size != content.size || memcmp(result.code, content.data, content.size) != 0))
        ck_abort_msg("blob %u is wrong", number);
    shc_result_release(&result);
    return status;
}

bool is_shortage(shc_status status)
{
    return status == SHC_ERROR_NO_DAEMON || status == SHC_ERROR_NO_MEMORY;
}

void assert_refused(shc_client *user, const shc_request *request, shc_status status,
                    const char *cause)
{
    shc_result result;
    const shc_status actual = shc_convert(user, request, &result);
    ck_assert_msg(actual == status && strstr(result.message, cause),
                  "expected status %d and '%s', but got %d: %s", status, cause, actual,
                  result.message);
    shc_result_release(&result);
}

shc_queue *start_slow_conversion(shc_client *user)
{
    static struct buffer module;
    if (!module.data)
        module = tool_compile_file(SOURCE_DIR "/tests/cases/slow_null_arrays.spvasm");
    shc_queue *queue;
    ck_assert_int_eq(shc_queue_create(user, &queue), SHC_OK);
    const shc_request request = {.code = module.data, .size = module.size};
    ck_assert_int_eq(shc_queue_submit(queue, &request, SHC_PRIORITY_NORMAL, 0), SHC_OK);
    AWAIT(statistic("jobs_running") == 1);
    return queue;
}

pid_t daemon_pid(void)
{
    struct link *link = link_open(client, &(struct error){});
    if (!link)
        return 0;
    const pid_t daemon = link->daemon_pid;
    link_close(link);
    return daemon;
}

int64_t process_status(pid_t process, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/status", (int)process);
    struct buffer status = read_file(path);
    const char *line = strstr((const char *)status.data, name);
    ck_assert_msg(line, "%s has no %s", path, name);
    const int64_t value = strtoll(line + strlen(name) + 1, nullptr, 10);
    buffer_free(&status);
    return value;
}

int64_t descriptor_count(pid_t process)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd", (int)process);
    DIR *folder = opendir(path);
    ck_assert(folder);
    int64_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

void *shared_zeroes(size_t size)
{
    void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ck_assert(memory != MAP_FAILED);
    return memory;
}

void install_daemon(const char *program)
{
    ck_assert_int_eq(shell(nullptr,
                           "mkdir -m 755 bin && cp " BUILD_DIR "/%s bin/shadercached && "
                           "cp -p " BUILD_DIR "/shadercache-worker bin && chmod 755 bin/*",
                           program),
                     0);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/bin/shadercached", scratch);
    setenv("SHADERCACHE_DAEMON", path, 1);
    restart();
}

bool become(uid_t user)
{
    return setgroups(0, nullptr) == 0 && setgid(user) == 0 && setuid(user) == 0;
}

void lend_scratch(uid_t user)
{
    install_daemon("shadercached");
    ck_assert(chown(scratch, user, user) == 0 && chmod(scratch, 0755) == 0);
}

bool can_change_user(void)
{
    if (geteuid() != 0)
        report("skipped: acting as other users, which only root can do");
    return geteuid() == 0;
}

int connect_plainly(void)
{
    struct location location;
    const int link = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (location_guess(nullptr, nullptr, &location, &(struct error){}) &&
        connect(link, (const struct sockaddr *)&location.socket, sizeof location.socket) == 0)
        return link;
    close(link);
    return -1;
}

bool send_plainly(int socket, enum message_type type, struct span first, struct span second)
{
    struct message message = {.type = type, .parts = {first, second}};
    return message_send(socket, &message) == TRANSFER_DONE;
}

int connect_and_greet(struct frame *welcome)
{
    const struct hello hello = {.magic = PROTOCOL_MAGIC,
                                .protocol_version = PROTOCOL_VERSION,
                                .table_version = welcome ? HOT_TABLE_VERSION : 0};
    struct frame unwanted = {};
    const int link = connect_plainly();
    const bool is_welcome =
        send_plainly(link, MESSAGE_HELLO, span_of(&hello, sizeof hello), span_of("plain", 5)) &&
        frame_receive(link, welcome ? welcome : &unwanted, KIB) == TRANSFER_DONE;
    frame_clear(&unwanted);
    if (is_welcome)
        return link;
    close(link);
    return -1;
}

uint32_t live_serial(const struct frame *welcome)
{
    ck_assert_uint_eq(welcome->descriptor_count, 2);
    struct hot_index *index =
        mmap(nullptr, sizeof *index, PROT_READ, MAP_SHARED, welcome->descriptors[0], 0);
    ck_assert(index != MAP_FAILED);
    uint32_t serial = 0;
    for (size_t i = 0; !serial && i < HOT_MAX_SEGMENTS; i++)
        serial = index->serials[i];
    munmap(index, sizeof *index);
    return serial;
}
