/* What can be checked of an installation without making one; `./dev package` does the rest. */
#include "common/clock.h"
#include "tests/support/cache.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define HEADER SOURCE_DIR "/client-lib/shadercache.h"
#define MANUALS SOURCE_DIR "/man"

static void assert_silent(const char *command)
{
    struct buffer output;
    const int status = shell(&output, "exec 2>&1; %s", command);
    ck_assert_msg(status == 0 && !output.size, "%s: %.900s", command, output.data);
    buffer_free(&output);
}

#define STRICTLY \
    " -pedantic -Wall -Wextra -Wconversion -Werror -fsyntax-only -I" SOURCE_DIR "/common " HEADER

START_TEST(the_header_is_clean_in_c_and_cpp)
{
    assert_silent("cc -x c -std=c99 -Wstrict-prototypes" STRICTLY);
    assert_silent("cc -x c -std=c23" STRICTLY);
    assert_silent("c++ -x c++ -std=c++11 -Wold-style-cast -Wshadow" STRICTLY);
    assert_silent("c++ -x c++ -std=c++23" STRICTLY);
}
END_TEST

START_TEST(the_manuals_are_clean_and_complete)
{
    /* Below a warning, mandoc also judges by which other pages the machine has installed. */
    assert_silent("mandoc -Tlint -Wwarning " MANUALS "/*.[1-8]");
    assert_silent("shadercached --help | sed -n '/max_size:$/,$s/^  --\\([^ ]*\\).*/\\1/p' |"
                  "tr - _ > settings; grep -qx remote_read_only settings || exit;"
                  "for name in $(cat settings); do grep -q \"^.It Ic $name \" " MANUALS
                  "/shadercache-config.5 || echo $name; done");
    assert_silent("grep -o 'shc_[a-z_]*(' " HEADER " | tr -d '(' > functions;"
                  "grep -qx shc_convert functions || exit;"
                  "for name in $(cat functions); do grep -q \"^.Fn $name \" " MANUALS
                  "/libshadercache.3 || echo $name; done");
}
END_TEST

static int listener;

/* As systemd does. */
static bool run_with_listener(uint32_t)
{
    if (dup2(listener, 3) == 3)
        execl("/bin/sh", "sh", "-c", "LISTEN_PID=$$ LISTEN_FDS=1 exec shadercached 2>>log",
              nullptr);
    return false;
}

static shc_client *listen_for_daemon(void)
{
    const struct sockaddr_un usual = {.sun_family = AF_UNIX, .sun_path = "cache/run/socket"};
    ck_assert_int_eq(shell(nullptr, "mkdir -p -m 700 cache/run && rm -f %s", usual.sun_path), 0);
    listener = socket(AF_UNIX, SOCK_STREAM, 0);
    ck_assert(bind(listener, (const struct sockaddr *)&usual, sizeof usual) == 0 &&
              listen(listener, 8) == 0);
    return new_client(&(shc_client_settings){.flags = SHC_CLIENT_NO_START});
}

START_TEST(an_activated_daemon_leaves_the_socket_for_the_next)
{
    shc_client *user = listen_for_daemon();
    const pid_t first = start_child(run_with_listener, 0);
    ck_assert_int_eq(convert_numbered(user, 1), SHC_SERVED_CONVERTED);
    ck_assert(kill(first, SIGTERM) == 0);
    finish_child(first);

    setenv("SHADERCACHE_IDLE_SECONDS", "3", 1);
    const pid_t second = start_child(run_with_listener, 0);
    ck_assert_int_ne(convert_numbered(user, 1), SHC_SERVED_CONVERTED);
    shc_client_destroy(&user);
    finish_child(second);
    close(listener);
}
END_TEST

/* systemd replaces the socket of a daemon that was started on demand, which then leaves. */
START_TEST(an_activated_daemon_waits_for_its_predecessor)
{
    convert_numbered(client, 1);
    const pid_t predecessor = (pid_t)statistic("pid");
    ck_assert(kill(predecessor, SIGSTOP) == 0);
    shc_client *user = listen_for_daemon();
    const pid_t daemon = start_child(run_with_listener, 0);
    close(listener);
    sleep_us(300000);
    ck_assert(kill(predecessor, SIGCONT) == 0);
    ck_assert_int_ne(convert_numbered(user, 1), SHC_SERVED_CONVERTED);
    shc_client_destroy(&user);
    ck_assert(kill(daemon, SIGTERM) == 0);
    finish_child(daemon);
}
END_TEST

START_TEST(what_is_no_listening_socket_is_refused)
{
    assert_silent("sh -c 'LISTEN_PID=$$ LISTEN_FDS=1 exec shadercached' 2>&1 3</dev/null |"
                  "grep -q 'one listening Unix stream socket'");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("package");
    TCase *group = suite_add_cache_group(suite, "package");
    tcase_add_test(group, the_header_is_clean_in_c_and_cpp);
    tcase_add_test(group, the_manuals_are_clean_and_complete);
    tcase_add_test(group, an_activated_daemon_leaves_the_socket_for_the_next);
    tcase_add_test(group, an_activated_daemon_waits_for_its_predecessor);
    tcase_add_test(group, what_is_no_listening_socket_is_refused);
    return suite;
}
