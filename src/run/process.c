#include "run/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/lines.h"

#ifndef SYS_pidfd_open // The headers are from before Linux 5.3, but the kernel need not be.
#define SYS_pidfd_open 434
#endif

enum { KEPT_OUTPUT = 1 << 20, READ_SIZE = 1 << 16, TAIL_LINES = 6, TAIL_BYTES = 2000, BLIND_WAIT_MS = 2 };

int64_t pfl_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * PFL_SECOND + time.tv_nsec;
}

static pfl_error *start_error(const char *name, int number)
{
    char text[128];
    if (number == ENOENT || number == ENOTDIR)
        return pfl_fail(PFL_NOT_FOUND, name,
                        strchr(name, '/') ? "check the path, and the #! line if it is a script"
                                          : "check PATH; a program in this folder needs ./ before its name",
                        "command not found");
    return pfl_fail(PFL_UNREADABLE, name, "it must be a program, or a script with a #! line, that you may execute",
                    "cannot be run: %s", strerror_r(number, text, sizeof text));
}

static int why_not_runnable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return ENOENT;
    return S_ISREG(status.st_mode) && access(path, X_OK) == 0 ? 0 : EACCES;
}

pfl_error *pfl_check_program(const char *name)
{
    int reason = strchr(name, '/') ? why_not_runnable(name) : ENOENT;
    const char *folders = getenv("PATH");
    folders = folders ? folders : "/bin:/usr/bin";
    SCOPED_BUFFER(path);
    for (bool more = *name && !strchr(name, '/'); more && reason;) {
        size_t size = strcspn(folders, ":");
        int found = why_not_runnable(pfl_buffer_set(&path, "%.*s%s%s", (int)size, folders, size ? "/" : "", name));
        reason = found == ENOENT ? reason : found;
        more = folders[size];
        folders += size + 1;
    }
    TRY(pfl_buffer_check(&path));
    return reason ? start_error(name, reason) : NULL;
}

// Returns an errno value. `output_fd` is -1 for a process in the foreground.
static int spawn(const char *const *arguments, int output_fd, pid_t *out)
{
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_init(&attributes);
    posix_spawn_file_actions_init(&actions);
    // Our caller may ignore these to get errors from write() instead, which other programs do not expect.
    sigset_t restored;
    sigemptyset(&restored);
    sigaddset(&restored, SIGPIPE);
    sigaddset(&restored, SIGXFSZ);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | (output_fd >= 0 ? POSIX_SPAWN_SETPGROUP : 0));
    bool ready = output_fd < 0 || (posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO) == 0 &&
                                   posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO) == 0 &&
                                   posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0) == 0);
    int number = ready ? posix_spawnp(out, arguments[0], &actions, &attributes, (char **)arguments, environ) : ENOMEM;
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return number;
}

static void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

pfl_error *pfl_process_start(const char *const *arguments, enum pfl_process_mode mode, struct pfl_process *out)
{
    int ends[2] = {-1, -1};
    if (mode == PFL_CAPTURED && pipe2(ends, O_CLOEXEC) != 0)
        return pfl_read_error(arguments[0], errno);
    pid_t pid = 0;
    int number = spawn(arguments, ends[1], &pid);
    close_fd(&ends[1]);
    if (number) {
        close_fd(&ends[0]);
        return start_error(arguments[0], number);
    }
    if (ends[0] >= 0)
        fcntl(ends[0], F_SETFL, O_NONBLOCK);
    *out = (struct pfl_process){pid, mode, true, .exit_fd = (int)syscall(SYS_pidfd_open, pid, 0), .output_fd = ends[0]};
    return NULL;
}

// Takes a bounded amount, since a child that has outlived the process may never stop writing.
static void take_output(struct pfl_process *process)
{
    struct pfl_buffer *output = &process->output;
    for (size_t taken = 0; process->output_fd >= 0 && taken < KEPT_OUTPUT;) {
        char block[READ_SIZE];
        ssize_t size = read(process->output_fd, block, sizeof block);
        if (size == 0)
            close_fd(&process->output_fd);
        if (size <= 0)
            break;
        pfl_put(output, block, (size_t)size);
        taken += (size_t)size;
    }
    if (output->size > 2 * KEPT_OUTPUT) {
        memmove(output->at, output->at + output->size - KEPT_OUTPUT, KEPT_OUTPUT);
        output->size = KEPT_OUTPUT;
    }
}

bool pfl_process_wait(struct pfl_process *process, int64_t ns)
{
    for (int64_t deadline = pfl_now() + ns; process->running;) {
        // Kernels before 5.3 have no descriptor that tells of an exit.
        int64_t ms = (MAX(deadline - pfl_now(), 0) + PFL_MS - 1) / PFL_MS;
        struct pollfd watched[] = {{process->exit_fd, POLLIN, 0}, {process->output_fd, POLLIN, 0}};
        int ready = poll(watched, COUNT_OF(watched), (int)MIN(ms, process->exit_fd < 0 ? BLIND_WAIT_MS : INT32_MAX));
        process->running = waitpid(process->pid, &process->status, WNOHANG) == 0;
        take_output(process);
        if (ready < 0 || pfl_now() >= deadline)
            break;
    }
    return !process->running;
}

bool pfl_process_signal_descendants(struct pfl_process *process, int number)
{
    pfl_relatives_find(&process->descendants, process->running ? process->pid : 0);
    return pfl_relatives_signal(&process->descendants, number);
}

void pfl_process_close(struct pfl_process *process)
{
    if (!process->pid)
        return;
    if (process->running) {
        kill(process->pid, SIGSTOP); // So that it starts no more.
        pfl_process_signal_descendants(process, SIGKILL);
        kill(process->mode == PFL_CAPTURED ? -process->pid : process->pid, SIGKILL);
        while (!pfl_process_wait(process, PFL_SECOND))
            kill(process->pid, SIGKILL); // It may have left its group.
    }
    close_fd(&process->exit_fd);
    close_fd(&process->output_fd);
    pfl_buffer_free(&process->output);
    free(process->descendants.at);
    *process = (struct pfl_process){0};
}

void pfl_put_ending(struct pfl_buffer *out, int status)
{
    if (WIFSIGNALED(status))
        pfl_putf(out, "was killed by signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
    else
        pfl_putf(out, "exited with code %d", WEXITSTATUS(status));
}

void pfl_put_tail(struct pfl_buffer *out, struct pfl_str output)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    size_t size = MIN(output.size, TAIL_BYTES), count = 0;
    pfl_put(&lines.text, size ? output.at + output.size - size : "", size);
    struct pfl_str last[TAIL_LINES];
    for (struct pfl_str line; pfl_lines_next(&lines, &line);)
        last[count++ % TAIL_LINES] = line;
    for (size_t i = count - MIN(count, TAIL_LINES); i < count; i++)
        pfl_putf(out, "%.*s%s", STR_ARGS(last[i % TAIL_LINES]), i + 1 < count ? " | " : "");
    if (!count)
        pfl_puts(out, "it printed nothing");
}
