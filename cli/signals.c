#include "cli/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "cli/console.h"

enum { ECHO_MS = 50 };

static const char *_Atomic unfinished_file;
static atomic_uint most_deferred;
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

static void on_signal(int number, siginfo_t *info, void *context)
{
    int64_t now = console_now_ms();
    // `timeout` leads our process group, and signals first us and then the group. That is one request.
    if (most_deferred && deferred_count && info->si_pid == getpgrp() && now - deferred_ms < ECHO_MS)
        return;
    if (deferred_count >= most_deferred) {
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
        struct sigaction before, action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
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

void defer_signals(unsigned most)
{
    most_deferred = most;
}

unsigned count_deferred_signals(void)
{
    return deferred_count;
}

bool deferred_ctrl_c(void)
{
    return deferred_count && deferred_number == SIGINT;
}

void obey_deferred_signal(void)
{
    if (deferred_count)
        end_by(deferred_number);
}
