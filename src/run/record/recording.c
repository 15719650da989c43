#include "run/record/recording.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "run/note.h"

/** A terminal's Ctrl-C has reached the command too, and it may end by that alone. */
#define TIME_TO_OBEY_TERMINAL (200 * PFL_MS)
#define TIME_TO_OBEY_SIGTERM (3 * PFL_SECOND)

void record_note(const struct pfl_recording *recording, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pfl_vnote(recording->options.note, recording->options.user, format, arguments);
    va_end(arguments);
}

void record_warn(const struct pfl_recording *recording, pfl_error *warning)
{
    if (recording->options.warn)
        recording->options.warn(recording->options.user, false, warning->message, warning->hint);
    pfl_error_free(warning);
}

void record_saved(const struct pfl_recording *recording, const char *path, int64_t rank)
{
    if (recording->options.saved)
        recording->options.saved(recording->options.user, path, rank);
}

static enum pfl_urge ask(struct pfl_recording *recording)
{
    const struct pfl_record_options *options = &recording->options;
    if (options->progress) {
        enum pfl_urge urge = options->progress(options->user, recording->activity, recording->fraction);
        recording->urge = MAX(recording->urge, urge);
    }
    return recording->urge;
}

pfl_error *record_check(struct pfl_recording *recording, enum pfl_urge urge)
{
    return ask(recording) >= urge ? pfl_fail(PFL_CANCELLED, NULL, NULL, "interrupted") : NULL;
}

pfl_error *record_pause(struct pfl_recording *recording, int64_t ns)
{
    for (int64_t deadline = pfl_now() + ns; ns > 0; ns = deadline - pfl_now()) {
        poll(NULL, 0, (int)(MIN(ns, RECORD_TICK) / PFL_MS) + 1);
        TRY(record_check(recording, PFL_FINISH));
    }
    return NULL;
}

// Waits for the process and its descendants.
static void await_tree(struct pfl_recording *recording, struct pfl_process *process, int64_t ns)
{
    for (int64_t deadline = pfl_now() + ns; pfl_now() < deadline && ask(recording) < PFL_ABANDON;) {
        if (!pfl_process_wait(process, RECORD_TICK))
            continue;
        if (!pfl_relatives_signal(&process->descendants, 0))
            return;
        poll(NULL, 0, RECORD_TICK / PFL_MS);
    }
}

static void end_tree(struct pfl_recording *recording, struct pfl_process *process)
{
    pfl_process_signal_descendants(process, 0);
    await_tree(recording, process, recording->ran_out_of_time ? 0 : TIME_TO_OBEY_TERMINAL);
    pfl_process_signal_descendants(process, SIGTERM);
    if (process->running)
        kill(process->pid, SIGTERM);
    await_tree(recording, process, TIME_TO_OBEY_SIGTERM);
    pfl_process_signal_descendants(process, SIGKILL);
}

// perf forks a child named "perf-exec", opens its events, begins the file, and only then lets the child run the
// command.
static bool has_started_command(struct pfl_process *perf, const struct pfl_pending *file)
{
    if (pfl_pending_size(file) <= 0)
        return false;
    pfl_process_signal_descendants(perf, 0);
    for (size_t i = 0; i < perf->descendants.count; i++) {
        SCOPED_BUFFER(path);
        char name[16] = "";
        int input = open(pfl_buffer_set(&path, "/proc/%d/comm", perf->descendants.at[i].pid), O_RDONLY | O_CLOEXEC);
        if (input < 0)
            continue;
        bool is_held = read(input, name, sizeof name - 1) > 0 && strcmp(name, "perf-exec\n") == 0;
        close(input);
        if (is_held)
            return false;
    }
    return true;
}

pfl_error *record_run(struct pfl_recording *recording, const char *const *command, const struct pfl_pending *file,
                      struct pfl_guard_cleanup wish, int *status)
{
    record_set_activity(recording, NULL);
    TRY(record_check(recording, PFL_FINISH));
    SCOPED_PROCESS(process);
    TRY(pfl_process_start(command, PFL_IN_FOREGROUND, &process));
    SCOPED_GUARD(guard);
    TRY(pfl_guard_post(&process, TIME_TO_OBEY_SIGTERM, wish, &guard));
    int64_t duration = file ? recording->options.duration_ns : 0, began = 0;
    for (bool ended = false; !ended && recording->urge == PFL_GO_ON && !recording->ran_out_of_time; ask(recording)) {
        ended = pfl_process_wait(&process, RECORD_TICK);
        if (!ended && duration && !began && has_started_command(&process, file))
            began = pfl_now();
        recording->ran_out_of_time = !ended && began && pfl_now() - began >= duration;
    }
    if (process.running)
        end_tree(recording, &process);
    while (file && !pfl_process_wait(&process, RECORD_TICK))
        TRY(record_check(recording, PFL_ABANDON));
    *status = process.status;
    return record_check(recording, PFL_ABANDON);
}

pfl_error *record_command_failed(const struct pfl_recording *recording, int status)
{
    if (recording->options.exit_code)
        *recording->options.exit_code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    SCOPED_BUFFER(ending);
    pfl_put_ending(&ending, status);
    return pfl_fail(PFL_PROGRAM_FAILED, NULL, "the recording of that run was kept", "the command failed: %s %s",
                    recording->options.command[0], pfl_buffer_cstr(&ending));
}
