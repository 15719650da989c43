#include "cli/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "cli/console.h"

// `timeout` and MPI launchers signal both a process and its group. Nobody presses a key twice as fast.
enum { MOST_DEFERRED = 2, ECHO_MS = 20 };

static const char *_Atomic unfinished_file;
static atomic_bool defers;
static atomic_int deferred_number;
static atomic_uint deferred_count;
static _Atomic int64_t deferred_ms;

static void end_by(int number)
{
    const char *path = unfinished_file;
    if (path)
        unlink(path);
    console_clear();
    signal(number, SIG_DFL);
    raise(number);
}

static void on_signal(int number)
{
    int64_t now = console_now_ms();
    if (defers && deferred_count && now - deferred_ms < ECHO_MS)
        return;
    if (!defers || deferred_count == MOST_DEFERRED) {
        end_by(number);
        return;
    }
    deferred_number = number;
    deferred_ms = now;
    deferred_count++;
}

void handle_signals(void)
{
    static const int ending[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(ending); i++) {
        struct sigaction before, action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
        if (sigaction(ending[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN) // As under nohup.
            sigaction(ending[i], &action, NULL);
    }
    // These come as errors of write() instead.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); // If it were ignored, the exit codes of children would be lost.
}

void remove_on_signal(const char *path)
{
    unfinished_file = path;
}

void defer_signals(bool deferred)
{
    defers = deferred;
}

unsigned count_deferred_signals(void)
{
    return deferred_count;
}

void obey_deferred_signal(void)
{
    if (deferred_count)
        end_by(deferred_number);
}
