// A run's server: starting it on a free port, sending it input, and collecting its output.
#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "run/bench/bench.h"

enum { MOST_REPLIES = 1000000, MOST_COLLECTED = 256 << 20, SHOWN_WIDTH = 200, CONNECT_MS = 50 };

#define READY_PAUSE (2 * PFL_MS)
#define READY_ASK_TIME (2 * PFL_SECOND)
/** How long after a broken connection a server may still turn out to have exited. */
#define TIME_TO_EXIT (2 * PFL_SECOND)

#define SCOPED_REPLY(name) SCOPED(free_reply) struct pfl_reply name = {0}

static void free_reply(struct pfl_reply *reply)
{
    pfl_buffer_free(&reply->body);
}

static struct pfl_keeper *server_of(const struct pfl_bench_run *run)
{
    return &run->bench->keepers[PFL_SERVER];
}

static pfl_error *find_free_port(struct sockaddr_in *out)
{
    char reason[128];
    socklen_t size = sizeof *out;
    *out = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool found = fd >= 0 && bind(fd, (void *)out, size) == 0 && getsockname(fd, (void *)out, &size) == 0;
    int number = errno;
    if (fd >= 0)
        close(fd);
    return found ? NULL
                 : bench_cell_fails("the loopback interface must be up", "there is no free port: %s",
                                    strerror_r(number, reason, sizeof reason));
}

static bool is_listening(const struct sockaddr_in *address)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return false;
    struct pollfd watched = {fd, POLLOUT, 0};
    bool connected = connect(fd, (const void *)address, sizeof *address) == 0 ||
                     (errno == EINPROGRESS && poll(&watched, 1, CONNECT_MS) == 1 && watched.revents == POLLOUT);
    close(fd);
    return connected;
}

static bool is_good(const struct pfl_reply *reply)
{
    return reply->response.end == PFL_HTTP_DONE && reply->response.status / 100 == 2;
}

static pfl_error *await_ready(struct pfl_bench_run *run, const struct sockaddr_in *address)
{
    const struct pfl_server_plan *plan = &run->scope.entry.benchmark->server;
    SCOPED_REPLY(reply);
    for (int64_t deadline = pfl_now() + plan->timeout; pfl_now() < deadline;) {
        TRY(bench_check(run->bench));
        TRY(pfl_keeper_wait(server_of(run), READY_PAUSE));
        if (!server_of(run)->busy)
            return bench_ending_error(run, server_of(run), "the server", " before it was ready");
        if (plan->ready.line)
            TRY(bench_ask(run, &plan->ready, MIN(MIN(plan->ready.timeout, READY_ASK_TIME), deadline - pfl_now()),
                          &reply));
        if (plan->ready.line ? is_good(&reply) : is_listening(address))
            return NULL;
    }
    return bench_cell_fails(reply.response.status ? "it listens, but its answer to 'ready' is no success"
                                                  : "it must listen on 127.0.0.1 at {port}; or raise its timeout",
                            "the server was not ready after %s", pfl_human_time(plan->timeout).text);
}

pfl_error *bench_start_server(struct pfl_bench_run *run)
{
    struct sockaddr_in address;
    TRY(find_free_port(&address));
    snprintf(run->port, sizeof run->port, "%u", ntohs(address.sin_port));
    snprintf(run->unique, sizeof run->unique, "u%016" PRIx64, bench_random(run->bench));
    run->scope.port = run->port;
    run->scope.unique = run->unique;
    SCOPED_COMMAND(command);
    TRY(pfl_command_create(&run->scope, run->scope.entry.benchmark->server.command, &command));
    TRY(pfl_keeper_start(server_of(run), &command, 0));
    run->serving = true;
    return await_ready(run, &address);
}

static pfl_error *await_exit(struct pfl_bench_run *run)
{
    for (int64_t deadline = pfl_now() + TIME_TO_EXIT; server_of(run)->busy && pfl_now() < deadline;) {
        TRY(bench_check(run->bench));
        TRY(pfl_keeper_wait(server_of(run), BENCH_TICK));
    }
    return NULL;
}

static pfl_error *bad_reply(struct pfl_bench_run *run, const struct pfl_request_plan *plan,
                            const struct pfl_reply *reply)
{
    SCOPED_BUFFER(text);
    if (!server_of(run)->busy)
        return bench_ending_error(run, server_of(run), "the server",
                                  pfl_buffer_set(&text, " before it answered the request of line %u", plan->line));
    if (reply->response.end == PFL_HTTP_STALLED)
        return bench_cell_fails("raise its timeout if it needs longer", "the request of line %u timed out after %s",
                                plan->line, pfl_human_time(plan->timeout).text);
    if (reply->response.end != PFL_HTTP_DONE)
        return bench_cell_fails(NULL, "the request of line %u failed: %s", plan->line, reply->response.trouble);
    pfl_put_printable(&text, (struct pfl_str){reply->body.at, MIN(reply->body.size, SHOWN_WIDTH)});
    return bench_cell_fails(NULL, "the server answered the request of line %u with status %d%s%s", plan->line,
                            reply->response.status, text.size ? ": " : "", pfl_buffer_cstr(&text));
}

pfl_error *bench_send(struct pfl_bench_run *run)
{
    const struct pfl_benchmark *benchmark = run->scope.entry.benchmark;
    SCOPED_REPLY(reply);
    for (size_t i = 0; i < benchmark->send.count; i++) {
        const struct pfl_request_plan *plan = benchmark->send.at + i;
        if (!plan->line)
            continue;
        TRY(bench_ask(run, plan, plan->timeout, &reply));
        if (plan->ignores_reply || is_good(&reply))
            continue;
        if (reply.response.end == PFL_HTTP_BROKEN)
            TRY(await_exit(run));
        return bad_reply(run, plan, &reply);
    }
    return NULL;
}

pfl_error *bench_collect(struct pfl_bench_run *run)
{
    const struct pfl_collect_plan *plan = &run->scope.entry.benchmark->collect;
    bool wants_all = plan->count == PFL_COLLECT_ALL;
    SCOPED_REPLY(reply);
    for (size_t count = 0, bytes = 0; plan->request.line && (wants_all || count < (size_t)plan->count); count++) {
        TRY(bench_check_run(run));
        if (count > MOST_REPLIES || bytes > MOST_COLLECTED)
            return bench_cell_fails("with 'count: all', the server must exit",
                                    "the server sent more than a million values, or 256 MiB");
        TRY(bench_ask(run, &plan->request, plan->request.timeout, &reply));
        if (reply.response.end == PFL_HTTP_BROKEN)
            TRY(await_exit(run));
        if (!is_good(&reply))
            return wants_all && !server_of(run)->busy && bench_succeeded(server_of(run))
                       ? NULL
                       : bad_reply(run, &plan->request, &reply);
        if (memchr(pfl_buffer_cstr(&reply.body), 0, reply.body.size))
            return bench_cell_fails(NULL, "the reply to the request of line %u is not text", plan->request.line);
        pfl_words_add(&run->collected, pfl_buffer_cstr(&reply.body));
        bytes += reply.body.size;
    }
    return pfl_words_check(&run->collected);
}
