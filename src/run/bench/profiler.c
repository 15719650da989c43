// Recording a run with perf: a command from start to end, a server from its input to its output.
#include <errno.h>
#include <unistd.h>

#include "run/bench/bench.h"
#include "run/record/perf_setup.h"

/** Only the frames up to the program's own function count. The odd rate keeps out of step with timers. */
#define CALL_GRAPH "dwarf,4096"
#define FREQUENCY 3989
#define TIME_TO_SAVE (120 * PFL_SECOND)

static enum pfl_urge on_progress(void *user, const char *activity, double fraction)
{
    struct pfl_bench *bench = user;
    pfl_error_free(bench_check(bench));
    return bench->interrupted ? PFL_FINISH : PFL_GO_ON;
}

// The recording has no name of its own, so none is left behind however we end.
const char *bench_recording_path(const struct pfl_bench *bench, struct pfl_buffer *out)
{
    return pfl_buffer_set(out, "/proc/%d/fd/%d", getpid(), bench->recording.fd);
}

pfl_error *bench_set_up_profiler(struct pfl_bench *bench)
{
    SCOPED_BUFFER(path);
    struct pfl_recording recording = {
        .options = {.call_graph = CALL_GRAPH, .frequency = FREQUENCY, .progress = on_progress, .user = bench}};
    pfl_buffer_set(&bench->activity, "trying perf");
    TRY(pfl_input_create_temporary("a recording", &bench->recording));
    return record_set_up_perf(&recording, bench_recording_path(bench, &path), &bench->perf);
}

static pfl_error *begin_command(struct pfl_bench *bench, struct pfl_words *out)
{
    pfl_words_extend(out, bench->perf.list.at);
    pfl_words_add(out, "-q", "-N");
    return ftruncate(bench->recording.fd, 0) == 0 ? NULL : pfl_write_error(bench->recording.path, errno);
}

pfl_error *bench_wrap_in_profiler(struct pfl_bench_run *run, struct pfl_command *command)
{
    SCOPED_WORDS(inner);
    inner = command->words;
    command->words = (struct pfl_words){0};
    TRY(begin_command(run->bench, &command->words));
    pfl_words_add(&command->words, "--");
    pfl_words_extend(&command->words, inner.list.at);
    return pfl_words_check(&command->words);
}

pfl_error *bench_attach_profiler(struct pfl_bench_run *run)
{
    struct pfl_bench *bench = run->bench;
    struct pfl_keeper *perf = &bench->keepers[PFL_PROFILER];
    SCOPED_VEC pfl_relatives tree = {0};
    SCOPED_BUFFER(pids);
    SCOPED_COMMAND(command);
    pfl_relatives_find(&tree, bench->keepers[PFL_SERVER].pid);
    for (size_t i = 0; i < tree.count; i++)
        pfl_putf(&pids, "%s%d", i ? "," : "", tree.at[i].pid);
    TRY(begin_command(bench, &command.words));
    // perf starts its command once it records, and every version does, unlike --control.
    pfl_words_add(&command.words, "-p", pfl_buffer_cstr(&pids), "--", "/bin/sh", "-c", "echo; exec sleep 99999999");
    TRY(pfl_words_check(&command.words));
    TRY(pfl_keeper_start(perf, &command, PFL_KEEP_OUTPUT));
    for (int64_t deadline = pfl_now() + TIME_TO_SAVE; !pfl_keeper_output_size(perf);) {
        TRY(bench_check(bench));
        TRY(pfl_keeper_wait(perf, PFL_MS));
        if (!perf->busy || pfl_now() > deadline)
            return bench_blame(run, perf, bench_cell_fails(NULL, "perf could not attach to the server"));
    }
    return NULL;
}

pfl_error *bench_detach_profiler(struct pfl_bench_run *run)
{
    struct pfl_keeper *perf = &run->bench->keepers[PFL_PROFILER];
    pfl_keeper_stop(perf, TIME_TO_SAVE);
    while (perf->busy) {
        TRY(bench_check(run->bench));
        TRY(pfl_keeper_wait(perf, BENCH_TICK));
    }
    return NULL;
}
