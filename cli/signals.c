#include "cli/signals.h"

#include "common/util.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static void (*volatile last_deed)(void);
/* Each side writes one and then reads the other, so at least one of them sees both. */
static atomic_int pending;
static atomic_int holds;

static void end_by(int number)
{
    if (last_deed)
        last_deed();
    signal(number, SIG_DFL);
    raise(number);
}

static void on_signal(int number)
{
    pending = number;
    if (!holds)
        end_by(number);
}

static void install_handlers(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
        if (signal(signals[i], on_signal) == SIG_IGN)
            signal(signals[i], SIG_IGN);
}

static void catch_signals(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
}

void on_fatal_signal(void (*clean_up)(void))
{
    last_deed = clean_up;
    catch_signals();
}

void signals_hold(void)
{
    catch_signals();
    holds++;
    if (!pending)
        return;
    signals_release();
    for (;;)
        pause();
}

void signals_release(void)
{
    if (--holds == 0 && pending)
        end_by(pending);
}
