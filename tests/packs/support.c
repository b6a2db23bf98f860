#include "tests/packs/support.h"

#include "common/request/summary.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct pack *open_pack(const char *path)
{
    const int file = open(path, O_RDONLY);
    struct error error;
    ck_assert_int_ge(file, 0);
    struct pack *pack = pack_open(file, nullptr, &error);
    ck_assert_msg(pack, "%s", error.message);
    close(file);
    return pack;
}

void make_wrong_pack(const char *path, enum wrongness wrongness)
{
    convert_range("game", 1, 3);
    ck_assert_int_eq(count_from("export right.pack", "entries"), 2);
    struct pack *pack = open_pack("right.pack");
    struct codec codec = {};
    struct pack_entry entry;
    struct error error;
    ck_assert(
        pack_read_entry(pack, &codec, wrongness == WRONG_KEY, PACK_ALL_PARTS, &entry, &error));
    entry.entry.key = pack->entries[0].key;
    if (wrongness == WRONG_SUMMARY) {
        entry.entry.summary->data[offsetof(struct summary, output_locations)] ^= 0x80;
    } else {
        bytes_unref(entry.entry.payload);
        entry.entry.payload =
            pack_read_content(pack, &codec, pack->entries[1].parts[PART_PAYLOAD], &error);
    }
    const int file = creat(path, 0600);
    struct pack_writer *writer = pack_writer_new(file, nullptr);
    ck_assert(pack_writer_add(writer, &entry, &error) &&
              pack_writer_finish(writer, &(uint64_t){}, &error));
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
        interrupter.request.file = path ? &file : nullptr;
        client_admin(client, &interrupter.request, &(struct admin_answer){}, &(struct error){});
        _exit(EXIT_FAILURE);
    }
    int status;
    ck_assert(waitpid(child, &status, 0) == child);
    if (status == 0 && how != INTERRUPT_CLIENT)
        await_exit(interrupter.daemon);
    return status == 0;
}
