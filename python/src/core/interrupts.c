// Python's own handler of SIGINT only sets a flag, which no one looks at during a call of the library. For the length
// of a call on the main thread, ours stands before it and cancels that call.
#include "core.h"

#include <sched.h>
#include <sys/syscall.h>

#include "base/job.h"

static struct handle *_Atomic counting;
static atomic_bool interrupted;
static atomic_uint handlers_running;
static struct sigaction before;
static bool installed;

bool on_main_thread(void)
{
    return syscall(SYS_gettid) == getpid();
}

static void on_interrupt(int number, siginfo_t *info, void *context)
{
    handlers_running++;
    if (before.sa_flags & SA_SIGINFO)
        before.sa_sigaction(number, info, context);
    else
        before.sa_handler(number);
    struct handle *counter = counting;
    if (counter)
        counter->interrupts++;
    interrupted = true;
    handlers_running--;
}

void begin_interruptible(struct handle *counter)
{
    if (!on_main_thread() || sigaction(SIGINT, NULL, &before) != 0 || before.sa_handler == SIG_DFL ||
        before.sa_handler == SIG_IGN)
        return;
    interrupted = false;
    counting = counter;
    pfl_interrupt = counter ? NULL : &interrupted;
    struct sigaction ours = before;
    ours.sa_sigaction = on_interrupt;
    ours.sa_flags |= SA_SIGINFO;
    installed = sigaction(SIGINT, &ours, NULL) == 0;
}

void end_interruptible(void)
{
    if (!on_main_thread() || !installed)
        return;
    sigaction(SIGINT, &before, NULL);
    installed = false;
    counting = NULL;
    pfl_interrupt = NULL;
    while (handlers_running) // On another thread, with a handle that may be freed next.
        sched_yield();
}
