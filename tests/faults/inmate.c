/* Has the worker's heap and confinement, and misbehaves as a converter gone astray would. It says
 * what it got away with, and exits with 1 if anything. */
#include "common/platform/platform.h"
#include "common/util.h"
#include "converters/job_heap.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static int status;

static void expect(bool holds, const char *what)
{
    if (!holds && write(STDOUT_FILENO, what, strlen(what)) > 0)
        status = EXIT_FAILURE;
}

#define EXPECT(condition) expect(condition, "not true: " #condition "\n")
#define EXPECT_DENIED(call) EXPECT((call) == -1 && errno == EPERM)

static void escape(char **argv)
{
    const pid_t parent = getppid();
    int ends[2];
    char *const arguments[] = {argv[0], nullptr};
    EXPECT(platform_confine());
    EXPECT_DENIED(open(argv[0], O_RDONLY));
    EXPECT_DENIED(creat("made", 0600));
    EXPECT_DENIED(mkdir("made", 0700));
    EXPECT_DENIED(unlink("made"));
    EXPECT_DENIED(socket(AF_UNIX, SOCK_STREAM, 0));
    EXPECT_DENIED(socket(AF_INET, SOCK_DGRAM, 0));
    EXPECT_DENIED(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    EXPECT_DENIED(memfd_create("made", 0));
    EXPECT_DENIED(kill(parent, 0));
    EXPECT_DENIED(tgkill(parent, parent, 0));
    EXPECT_DENIED(prctl(PR_SET_PDEATHSIG, 0));
    EXPECT_DENIED(_Fork());
    EXPECT_DENIED(execv(argv[0], arguments));
}

static volatile int in_data = 1;
static volatile int in_bss;
static volatile int *volatile lazy[2];
static volatile int *volatile table;

static void fill_lazily(size_t index)
{
    job_heap_suspend();
    lazy[index] = calloc(1, sizeof(int));
    job_heap_resume();
}

static void fill_table(void)
{
    job_heap_begin_tables();
    table = calloc(1, sizeof(int));
    job_heap_end_tables();
}

static void scribble(void)
{
    job_heap_begin();
    fill_lazily(0);
    fill_table();
    EXPECT(job_heap_discard());

    job_heap_begin();
    in_data = in_bss = *lazy[0] = *table = 7;
    /* What is built on damaged memory must not be kept either. */
    fill_lazily(1);
    EXPECT(job_heap_discard());

    job_heap_begin();
    EXPECT(in_data == 1 && in_bss == 0 && *lazy[0] == 0 && *table == 0 && !lazy[1]);
    in_data = 7;
    fill_table();
    EXPECT(!job_heap_discard());
}

int main(int argc, char **argv)
{
    if (argc != 2 || !job_heap_open(64 * MIB))
        return 2;
    if (strcmp(argv[1], "escape") == 0)
        escape(argv);
    else
        scribble();
    _exit(status);
}
