#include "run/guard.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef SYS_close_range // The headers are from before Linux 5.9, but the kernel need not be.
#define SYS_close_range 436
#endif

enum { TICK_MS = 20 };

static void await_orphanhood(pid_t parent)
{
    sigset_t all;
    sigfillset(&all);
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    while (getppid() == parent)
        sigwaitinfo(&all, NULL);
}

// Signals them and the children that they have by now, and gives them time to end.
static void end_family(pfl_relatives *family, size_t first, int number, int64_t ns)
{
    pfl_relatives_find(family, 0);
    pfl_relatives chosen = {.at = family->at + first, .count = family->count - first};
    pfl_relatives_signal(&chosen, number);
    for (int64_t deadline = pfl_now() + ns; pfl_now() < deadline && pfl_relatives_signal(family, 0);)
        poll(NULL, 0, TICK_MS);
}

pfl_error *pfl_guard_post(const struct pfl_process *process, int64_t grace_ns, struct pfl_guard_cleanup wish,
                          struct pfl_guard *out)
{
    SCOPED_VEC pfl_relatives family = {0};
    if (!pfl_relatives_add(&family, process->pid))
        return NULL;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t parent = getpid(), pid = fork();
    int number = errno;
    if (pid == 0) {
        // With a group and a name of its own, it survives a kill of our group, or of all that have our name.
        setpgid(0, 0);
        prctl(PR_SET_NAME, "pfl-guard");
        syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0); // Or the files that other threads close would stay open.
        await_orphanhood(parent);
        end_family(&family, 0, SIGTERM, grace_ns);
        end_family(&family, 1, SIGKILL, grace_ns); // A recorder saves its work only once its command has gone.
        end_family(&family, 0, SIGKILL, grace_ns);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        if (wish.run)
            wish.run(wish.context);
        _exit(0);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    char text[128];
    if (pid < 0)
        return pfl_fail(PFL_PROGRAM_FAILED, NULL, "check `ulimit -u` and the free memory", "cannot start a process: %s",
                        strerror_r(number, text, sizeof text));
    out->pid = pid;
    return NULL;
}

void pfl_guard_dismiss(struct pfl_guard *guard)
{
    if (!guard->pid)
        return;
    kill(guard->pid, SIGKILL);
    while (waitpid(guard->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    guard->pid = 0;
}
