#include "tests/packs/support.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void restart(void)
{
    stop_daemon();
    shc_client_destroy(&client);
    client = new_client(NULL);
}

static void point_into_scratch(const char *variable, const char *name)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/%s", scratch, name);
    stop_daemon();
    setenv(variable, (const char *)path.data, 1);
    buffer_free(&path);
    restart();
}

void use_cache(const char *name)
{
    point_into_scratch("SHADERCACHE_DIR", name);
}

void upgrade(void)
{
    ck_assert_int_eq(shell(NULL, "mkdir new && cp " BUILD_DIR "/shadercached " BUILD_DIR
                                 "/shadercache-worker new && echo >> new/shadercache-worker"),
                     0);
    point_into_scratch("SHADERCACHE_DAEMON", "new/shadercached");
}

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
    struct buffer text = {0};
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
        ck_assert_int_eq(shc_blob_put(client, &name, blob.data, blob.size, NULL), SHC_OK);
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

int64_t count_from(const char *arguments, const char *name)
{
    struct buffer output;
    ck_assert_msg(shell(&output, "shadercache %s --json", arguments) == 0, "%s failed", arguments);
    json_t *answer = json_loads((const char *)output.data, JSON_DISABLE_EOF_CHECK, NULL);
    const json_t *count = json_object_get(answer, name);
    ck_assert_msg(json_is_integer(count), "no %s in %s", name, output.data);
    const int64_t value = json_integer_value(count);
    json_decref(answer);
    buffer_free(&output);
    return value;
}

void assert_fails(const char *arguments, const char *cause)
{
    struct buffer output;
    const int status = shell(&output, "shadercache %s 2>&1", arguments);
    ck_assert_msg(status == 1 && strstr((const char *)output.data, cause),
                  "%s gave status %d and: %s", arguments, status, output.data);
    buffer_free(&output);
}

struct pack *open_pack(const char *path)
{
    const int file = open(path, O_RDONLY);
    struct error error;
    ck_assert_int_ge(file, 0);
    struct pack *pack = pack_open(file, NULL, &error);
    ck_assert_msg(pack, "%s", error.message);
    close(file);
    return pack;
}

void make_wrong_pack(const char *path)
{
    convert_range("game", 1, 3);
    ck_assert_int_eq(count_from("export right.pack", "entries"), 2);
    struct pack *pack = open_pack("right.pack");
    struct codec codec = {0};
    struct pack_entry entry;
    struct error error;
    ck_assert(pack_read_entry(pack, &codec, 0, PACK_ALL_PARTS, &entry, &error));
    bytes_unref(entry.entry.payload);
    entry.entry.payload =
        pack_read_content(pack, &codec, pack->entries[1].parts[PART_PAYLOAD], &error);
    const int file = creat(path, 0600);
    struct pack_writer *writer = pack_writer_new(file, NULL);
    ck_assert(pack_writer_add(writer, &entry, &error) &&
              pack_writer_finish(writer, &(uint64_t){0}, &error));
    close(file);
    pack_writer_free(writer);
    pack_entry_unref(&entry);
    codec_free(&codec);
    pack_close(pack);
}

struct interrupter {
    struct admin_request request;
    double share;
    pid_t daemon;
    enum interruption how;
};

static void on_progress(struct admin_request *request, uint64_t done, uint64_t total)
{
    const struct interrupter *interrupter = CONTAINER_OF(request, struct interrupter, request);
    if ((double)done <= interrupter->share * (double)total)
        return;
    if (interrupter->how != INTERRUPT_CLIENT)
        kill(interrupter->daemon, interrupter->how == INTERRUPT_BY_KILL ? SIGKILL : SIGTERM);
    _exit(EXIT_SUCCESS);
}

bool interrupt(const char *command, const char *path, double share, enum interruption how)
{
    struct interrupter interrupter = {
        {.json = command, .on_progress = on_progress}, share, (pid_t)statistic("pid"), how};
    const pid_t child = fork();
    ck_assert(child >= 0);
    if (child == 0) {
        const int file = path ? open(path, O_RDONLY) : -1;
        interrupter.request.file = path ? &file : NULL;
        client_admin(client, &interrupter.request, &(struct admin_answer){0}, &(struct error){0});
        _exit(EXIT_FAILURE);
    }
    int status;
    ck_assert(waitpid(child, &status, 0) == child);
    if (status == 0 && how != INTERRUPT_CLIENT)
        await_exit(interrupter.daemon);
    return status == 0;
}
