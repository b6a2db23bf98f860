/* Linked into the worker by --enable-sanitizer-reports. A worker has no environment and no standard
 * error, and may not open files, so a sanitizer's report would vanish with it. */
#include <seccomp.h>

/* Tests make converters crash on purpose, so a signal is left for the daemon to explain. */
#define OPTIONS \
    "log_path=" BUILD_DIR "/reports/worker:handle_segv=0:handle_sigbus=0:handle_sigfpe=0"

const char *__asan_default_options(void);
const char *__tsan_default_options(void);

const char *__asan_default_options(void)
{
    return OPTIONS;
}

const char *__tsan_default_options(void)
{
    return OPTIONS;
}

/* Takes the place of libseccomp's. */
int seccomp_load(scmp_filter_ctx)
{
    return 0;
}
