// What a keeper does in its own process.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "run/bench/keeper.h"

#ifndef SYS_close_range // The headers are from before Linux 5.9, but the kernel need not be.
#define SYS_close_range 436
#endif

enum { MOST_NAMES = 3 };
enum { SOCKET = 3, OUTPUT = 4, FIRST_FREE = 5, MOST_CLOSED = 1 << 16, PIPE_SIZE = 1 << 16, LARGE_KIB = 16 << 10 };

/** How long to try before giving up on a process that SIGKILL does not end, such as one of another user. */
#define TIME_TO_DIE (5 * PFL_SECOND)

/** Children that outlive a program are left running once they have slept, computed or lived so long without it. */
#define STRAGGLER_SLEEP (20 * PFL_MS)
#define STRAGGLER_CPU (100 * PFL_MS)
#define STRAGGLER_LIFE PFL_SECOND

struct keeper {
    int child_events, stderr_pipe;
    long own_kib;
    struct pfl_counters counters;
    struct pfl_keeper_request *order;
    char **strings;

    pid_t program; /**< 0 once it has ended. */
    pid_t group;
    int64_t started;
    bool owes_ending, spares, awaits;
    struct pfl_ending ending;
};

// Programs inherit the first three descriptors as they are, so a run opens nothing.
static void arrange_descriptors(struct keeper *keeper, int socket, int output)
{
    socket = fcntl(socket, F_DUPFD, FIRST_FREE);
    output = fcntl(output, F_DUPFD, FIRST_FREE);
    dup3(socket, SOCKET, O_CLOEXEC);
    dup3(output, OUTPUT, O_CLOEXEC);
    int nothing = open("/dev/null", O_RDWR), ends[2];
    for (int fd = 0; fd < SOCKET; fd++)
        dup2(nothing, fd);
    if (syscall(SYS_close_range, FIRST_FREE, ~0U, 0) != 0)
        for (int fd = FIRST_FREE; fd < MIN(sysconf(_SC_OPEN_MAX), MOST_CLOSED); fd++)
            close(fd);
    if (pipe2(ends, O_CLOEXEC) != 0 || dup2(ends[1], STDERR_FILENO) < 0 || fcntl(ends[0], F_SETFL, O_NONBLOCK) != 0)
        _exit(EXIT_FAILURE);
    keeper->stderr_pipe = ends[0];
}

static bool take_stderr(struct keeper *keeper)
{
    char block[8 << 10], *tail = keeper->ending.stderr_tail;
    ssize_t size = read(keeper->stderr_pipe, block, sizeof block);
    if (size <= 0)
        return false;
    size_t fresh = MIN((size_t)size, PFL_KEPT_STDERR), kept = MIN(keeper->ending.stderr_size, PFL_KEPT_STDERR - fresh);
    memmove(tail, tail + keeper->ending.stderr_size - kept, kept);
    memcpy(tail + kept, block + size - fresh, fresh);
    keeper->ending.stderr_size = kept + fresh;
    return size == sizeof block;
}

// Says whether any child is left.
static bool reap(struct keeper *keeper)
{
    struct pfl_ending *ending = &keeper->ending;
    for (;;) {
        int status;
        struct rusage used;
        pid_t pid = wait4(-1, &status, WNOHANG | __WALL, &used);
        if (pid <= 0)
            return pid == 0;
        if (pid == keeper->program) {
            ending->wall = pfl_now() - keeper->started;
            ending->status = status;
            keeper->program = 0;
        }
        ending->cpu += (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * PFL_SECOND +
                       (used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1000;
        if (keeper->own_kib < LARGE_KIB || used.ru_maxrss > keeper->own_kib + LARGE_KIB / 4)
            ending->rss = MAX(ending->rss, used.ru_maxrss * 1024);
    }
}

// Returns the events of the socket. With `wanted` 0, that can only be that it was closed.
static int await_news(struct keeper *keeper, short wanted, int ms)
{
    struct pollfd watched[] = {
        {SOCKET, wanted, 0}, {keeper->child_events, POLLIN, 0}, {keeper->stderr_pipe, POLLIN, 0}};
    struct signalfd_siginfo event;
    poll(watched, COUNT_OF(watched), ms);
    if (watched[1].revents)
        (void)!read(keeper->child_events, &event, sizeof event);
    if (watched[2].revents)
        take_stderr(keeper);
    return watched[0].revents;
}

static void signal_tree(int number, bool only_children)
{
    SCOPED_VEC pfl_relatives tree = {0};
    pfl_relatives_find(&tree, getpid());
    for (size_t i = 0; i < tree.count; i++)
        if (!only_children || tree.at[i].parent == getpid())
            kill(tree.at[i].pid, number);
}

// /proc is read only if something outlives the SIGTERM to the group.
static void end_tree(struct keeper *keeper, int64_t grace_ns)
{
    if (!reap(keeper))
        return;
    bool grouped = keeper->group && kill(-keeper->group, SIGTERM) == 0;
    if (!grouped)
        signal_tree(SIGTERM, true);
    int64_t deadline = pfl_now() + grace_ns;
    for (int64_t left = grace_ns; left > 0 && reap(keeper); left = deadline - pfl_now())
        if (await_news(keeper, 0, (int)(left / PFL_MS) + 1))
            break;
    for (deadline = pfl_now() + TIME_TO_DIE; reap(keeper) && pfl_now() < deadline; poll(NULL, 0, 1)) {
        if (grouped)
            grouped = kill(-keeper->group, SIGKILL) == 0;
        signal_tree(SIGKILL, false);
    }
}

static void name_processes(const pfl_relatives *tree, char *out, size_t room)
{
    snprintf(out, room, "a process"); // /proc may not show it.
    for (size_t i = 0, named = 0, size = 0; i < tree->count && named < MOST_NAMES; i++) {
        size_t first = 0;
        while (strcmp(tree->at[first].name, tree->at[i].name) != 0)
            first++;
        if (first == i && *tree->at[i].name)
            size += (size_t)snprintf(out + size, room - size, "%s%s", named++ ? ", " : "", tree->at[i].name);
    }
}

// Says whether all children have ended by the deadline.
static bool await_children(struct keeper *keeper, int64_t deadline)
{
    for (int64_t left; reap(keeper);)
        if ((left = deadline - pfl_now()) <= 0 || await_news(keeper, 0, (int)(left / PFL_MS) + 1))
            return false;
    return true;
}

// The reader of a process substitution, or a helper that was just killed, ends a moment after the program. That
// moment is part of the run. Waiting for a CPU is not held against a child, so a busy machine raises no false alarm.
static void await_stragglers(struct keeper *keeper)
{
    int64_t ended = pfl_now(), last_active = ended, first_cpu = -1, last_cpu = -1;
    while (!await_children(keeper, pfl_now() + STRAGGLER_SLEEP / 3)) {
        SCOPED_VEC pfl_relatives tree = {0};
        int64_t now = pfl_now(), cpu = keeper->ending.cpu;
        pfl_relatives_find(&tree, getpid());
        bool is_active = false;
        for (size_t i = 0; i < tree.count; i++) {
            is_active |= tree.at[i].is_active;
            cpu += (int64_t)tree.at[i].ticks * (PFL_SECOND / sysconf(_SC_CLK_TCK));
        }
        first_cpu = first_cpu < 0 ? cpu : first_cpu;
        last_active = is_active || cpu != last_cpu ? pfl_now() : last_active;
        last_cpu = cpu;
        if (now - last_active < STRAGGLER_SLEEP && cpu - first_cpu < STRAGGLER_CPU && now - ended < STRAGGLER_LIFE)
            continue;
        if (!reap(keeper))
            break;
        name_processes(&tree, keeper->ending.left_running, sizeof keeper->ending.left_running);
        return;
    }
    keeper->ending.wall = pfl_now() - keeper->started;
}

static void tell_ending(struct keeper *keeper)
{
    for (int blocks = 0; blocks < PIPE_SIZE >> 10 && take_stderr(keeper); blocks++)
        continue;
    pfl_counters_take(&keeper->counters, keeper->ending.counters);
    send(SOCKET, &keeper->ending, offsetof(struct pfl_ending, stderr_tail) + keeper->ending.stderr_size, MSG_NOSIGNAL);
    keeper->owes_ending = false;
    keeper->program = keeper->group = 0;
}

static bool is_among(const char *variable, char *const *others, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t size = strcspn(others[i], "=");
        if (strncmp(variable, others[i], size) == 0 && variable[size] == '=')
            return true;
    }
    return false;
}

// Lists the folder, the program, the words and a NULL. Returns the environment.
static char **list_strings(struct keeper *keeper)
{
    const struct pfl_keeper_request *order = keeper->order;
    char *text = (char *)(order + 1), **next = keeper->strings;
    for (uint32_t i = 0; i < 2 + order->words; i++, text += strlen(text) + 1)
        *next++ = text;
    *next++ = NULL;
    if (!order->variables)
        return environ;
    char **environment = next;
    for (uint32_t i = 0; i < order->variables; i++, text += strlen(text) + 1)
        *next++ = text;
    for (char **ours = environ; ours && *ours; ours++)
        if (!is_among(*ours, environment, order->variables))
            *next++ = *ours;
    *next = NULL;
    while (*environment && !strchr(*environment, '=')) // Bare names come first, and only unset ours.
        environment++;
    return environment;
}

// posix_spawn() would map a stack and reset each signal for every run, within the time that is measured.
// NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
static __attribute__((noinline)) pid_t spawn(struct keeper *keeper, char **environment)
{
    static const sigset_t none;
    pid_t pid = vfork();
    if (pid != 0)
        return pid;
    setpgid(0, 0);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if ((!(keeper->order->keeping & PFL_KEEP_OUTPUT) || dup2(OUTPUT, STDOUT_FILENO) >= 0) &&
        (!*keeper->strings[0] || chdir(keeper->strings[0]) == 0))
        execve(keeper->strings[1], keeper->strings + 2, environment);
    *(volatile int *)&keeper->ending.start_errno = errno;
    _exit(EXIT_FAILURE);
}
// NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)

static void start(struct keeper *keeper)
{
    char **environment = list_strings(keeper);
    memset(&keeper->ending, 0, offsetof(struct pfl_ending, stderr_tail));
    keeper->ending.rss = -1;
    keeper->owes_ending = true;
    keeper->spares = keeper->order->keeping & PFL_SPARE_CHILDREN;
    keeper->awaits = keeper->order->keeping & PFL_AWAIT_CHILDREN;
    keeper->started = pfl_now();
    pid_t pid = spawn(keeper, environment);
    if (pid < 0)
        keeper->ending.start_errno = errno;
    keeper->program = keeper->group = MAX(pid, 0);
}

static void set_up(struct keeper *keeper, int socket, int output, unsigned counters)
{
    setpgid(0, 0); // What kills our caller's group must leave us to clean up.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    arrange_descriptors(keeper, socket, output);
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    keeper->child_events = signalfd(-1, &child, SFD_CLOEXEC);
    pfl_counters_open(&keeper->counters, counters);
    size_t variables = 0;
    while (environ && environ[variables])
        variables++;
    keeper->order = malloc(PFL_LONGEST_ORDER);
    keeper->strings = malloc((PFL_LONGEST_ORDER + variables) * sizeof(char *));
    struct rusage own;
    if (keeper->child_events < 0 || !keeper->order || !keeper->strings || getrusage(RUSAGE_SELF, &own) != 0)
        _exit(EXIT_FAILURE);
    keeper->own_kib = own.ru_maxrss;
}

void pfl_keeper_serve(int socket, int output, unsigned counters)
{
    struct keeper keeper = {0};
    set_up(&keeper, socket, output, counters);
    for (;;) {
        bool stopped = false;
        if (await_news(&keeper, POLLIN, -1)) {
            if (recv(SOCKET, keeper.order, PFL_LONGEST_ORDER, 0) <= 0)
                break;
            stopped = !keeper.order->words;
            if (stopped)
                end_tree(&keeper, keeper.order->grace_ns);
            else
                start(&keeper);
        } else if (reap(&keeper) && keeper.owes_ending && !keeper.program && !keeper.spares) {
            if (keeper.awaits && !keeper.ending.status)
                await_stragglers(&keeper);
            end_tree(&keeper, keeper.order->grace_ns);
        }
        if (keeper.owes_ending && (stopped || !keeper.program))
            tell_ending(&keeper);
    }
    end_tree(&keeper, 0);
    _exit(EXIT_SUCCESS);
}
