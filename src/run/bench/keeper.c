#include "run/bench/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static pfl_error *cannot_fork(int number)
{
    char text[128];
    return pfl_fail(PFL_LIMIT, NULL, "check `ulimit -u`, `ulimit -n` and the free memory", "cannot start a process: %s",
                    strerror_r(number, text, sizeof text));
}

static pfl_error *keeper_lost(struct pfl_keeper *keeper)
{
    keeper->busy = false;
    return pfl_fail(PFL_LINK_LOST, NULL, "a benchmark must not kill its parent, and the system must not lack memory",
                    "the process that watches over the runs has gone");
}

pfl_error *pfl_keeper_open(struct pfl_keeper *keeper, unsigned counters)
{
    if (keeper->pid)
        return NULL;
    pfl_input_close(&keeper->output);
    TRY(pfl_input_create_temporary("a command's output", &keeper->output));
    fcntl(keeper->output.fd, F_SETFL, O_APPEND);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return cannot_fork(errno);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t pid = fork();
    if (pid == 0)
        pfl_keeper_serve(ends[1], keeper->output.fd, counters);
    int number = errno;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return cannot_fork(number);
    }
    keeper->pid = pid;
    keeper->socket = ends[0];
    return NULL;
}

void pfl_keeper_close(struct pfl_keeper *keeper)
{
    if (keeper->pid) {
        shutdown(keeper->socket, SHUT_RDWR); // Another fork of our caller may hold the socket too.
        close(keeper->socket);
        while (waitpid(keeper->pid, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    pfl_input_close(&keeper->output);
    pfl_buffer_free(&keeper->order);
    *keeper = (struct pfl_keeper){.padding = keeper->padding};
}

static void put_strings(struct pfl_buffer *out, const char *const *strings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pfl_put(out, strings[i], strlen(strings[i]) + 1);
}

pfl_error *pfl_keeper_start(struct pfl_keeper *keeper, struct pfl_command *command, unsigned keeping)
{
    TRY(pfl_keeper_open(keeper, 0));
    TRY(pfl_command_find_program(command));
    // Only programs in a checkout are padded. In a git hook, these would lead them back to the user's repository.
    static const char *const unset[] = {"GIT_DIR",        "GIT_WORK_TREE",        "GIT_INDEX_FILE",
                                        "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"};
    size_t variables = command->environment.list.count + (keeper->padding ? COUNT_OF(unset) + 1 : 0);
    struct pfl_keeper_request order = {PFL_TIME_TO_OBEY, (uint32_t)command->words.list.count, (uint32_t)variables,
                                       keeping};
    struct pfl_buffer *bytes = &keeper->order;
    bytes->size = 0;
    pfl_put(bytes, &order, offsetof(struct pfl_keeper_request, keeping) + sizeof order.keeping);
    pfl_put_repeated(bytes, 0, sizeof order - bytes->size);
    put_strings(bytes, (const char *[]){command->folder ? command->folder : "", command->program.at}, 2);
    put_strings(bytes, command->words.list.at, order.words);
    put_strings(bytes, unset, keeper->padding ? COUNT_OF(unset) : 0);
    put_strings(bytes, command->environment.list.at, command->environment.list.count);
    if (keeper->padding) {
        pfl_puts(bytes, "PERFLOOM_PADDING=");
        pfl_put_repeated(bytes, 'x', keeper->padding);
        pfl_putc(bytes, '\0');
    }
    TRY(pfl_buffer_check(bytes));
    if (bytes->size > PFL_LONGEST_ORDER)
        return pfl_fail(PFL_PROGRAM_FAILED, NULL, "pass long lists in a file", "the command is longer than 128 KiB");
    if ((keeping & PFL_KEEP_OUTPUT || keeper->output.size) && ftruncate(keeper->output.fd, 0) != 0)
        return pfl_write_error(keeper->output.path, errno);
    keeper->output.size = 0;
    keeper->busy = true;
    return send(keeper->socket, bytes->at, bytes->size, MSG_NOSIGNAL) < 0 ? keeper_lost(keeper) : NULL;
}

pfl_error *pfl_keeper_wait(struct pfl_keeper *keeper, int64_t ns)
{
    int ms = (int)((MAX(ns, 0) + PFL_MS - 1) / PFL_MS);
    if (!keeper->busy || poll(&(struct pollfd){keeper->socket, POLLIN, 0}, 1, ms) <= 0)
        return NULL;
    keeper->busy = false;
    return recv(keeper->socket, &keeper->ending, sizeof keeper->ending, 0) <= 0 ? keeper_lost(keeper) : NULL;
}

void pfl_keeper_stop(struct pfl_keeper *keeper, int64_t grace_ns)
{
    struct pfl_keeper_request order;
    memset(&order, 0, sizeof order);
    order.grace_ns = grace_ns;
    if (keeper->pid)
        send(keeper->socket, &order, sizeof order, MSG_NOSIGNAL);
}

uint64_t pfl_keeper_output_size(struct pfl_keeper *keeper)
{
    struct stat status;
    keeper->output.size = fstat(keeper->output.fd, &status) == 0 ? (uint64_t)status.st_size : 0;
    return keeper->output.size;
}
