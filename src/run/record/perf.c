// Records a command, or running processes, on this machine.
#include <inttypes.h>
#include <signal.h>

#include "base/number.h"
#include "run/record/keeping.h"
#include "run/record/launcher.h"
#include "run/record/naming.h"
#include "run/record/perf_setup.h"
#include "run/record/runtimes.h"
#include "run/record/saving.h"
#include "run/record/switches.h"
#include "run/record/target.h"

#define TIME_TO_SAVE (10 * PFL_SECOND)
#define START_SIGNAL "perfloom-started"

/** A file system may take back some space that it had set aside for a file, once that is closed. */
enum { ROOM_AFTER_A_FAILURE = 1 << 20 };

struct output {
    struct pfl_pending *file;
    const char *path;
};

// perf exits as its command did, so only the file tells whether perf itself got to the end. If just the last sections
// do not fit, perf leaves them out in silence.
static pfl_error *check_whole(struct output output, int status)
{
    bool finished = record_is_finished(output.file);
    int lack = record_lack_of_room(output.file->path.at, finished ? 1 : ROOM_AFTER_A_FAILURE);
    if (lack)
        return record_no_room(output.path, lack);
    if (finished)
        return NULL;
    SCOPED_BUFFER(ending);
    pfl_put_ending(&ending, status);
    return pfl_fail(PFL_PROGRAM_FAILED, NULL, "check the limits of this job; `perf record` on its own says more",
                    "perf %s before it had finished the recording", pfl_buffer_cstr(&ending));
}

static void set_aside_when_killed(void *context)
{
    const struct output *output = context;
    pfl_error_free(record_set_aside(output->file, output->path, pfl_fail(PFL_CANCELLED, NULL, NULL, "killed")));
    pfl_pending_drop(output->file);
}

// perf writes its own command line into the recording, so the temporary name is what carries the rank and job there,
// and that the recording had a time limit.
static pfl_error *create_beside(const char *path, struct record_place place, bool is_timed, struct pfl_pending *out)
{
    SCOPED_BUFFER(folder);
    SCOPED_BUFFER(suffix);
    int size = (int)(pfl_base_name(path) - path);
    pfl_buffer_set(&folder, "%.*s", MAX(size - 1, 1), size ? path : ".");
    if (is_timed)
        pfl_puts(&suffix, ".perfloom-timed");
    if (place.job)
        pfl_putf(&suffix, ".perfloom-job=%" PRIu64, place.job >> 1);
    if (place.size)
        pfl_putf(&suffix, ".perfloom-size=%" PRId64, place.size);
    if (place.rank >= 0)
        pfl_putf(&suffix, ".perfloom-rank=%" PRId64, place.rank);
    TRY(pfl_buffer_check(folder.failed ? &folder : &suffix));
    return pfl_pending_create(pfl_buffer_cstr(&folder), pfl_buffer_cstr(&suffix), out);
}

// Only perf is signalled. It runs a command of its own once its events are on, and the time counts from then.
static pfl_error *attach(struct pfl_recording *recording, struct pfl_words *command, struct output *output, int *status)
{
    static const char idle[] = "echo " START_SIGNAL "; exec sleep 2147483647";
    SCOPED_BUFFER(pids);
    for (const char *const *pid = recording->options.pids; *pid; pid++)
        pfl_putf(&pids, "%s%s", pids.size ? "," : "", *pid);
    pfl_words_add(command, "-p", pfl_buffer_cstr(&pids), "--", "/bin/sh", "-c", idle);
    TRY(pfl_buffer_check(&pids));
    TRY(pfl_words_check(command));
    int64_t duration = recording->options.duration_ns, passed = 0, began = 0;
    SCOPED_PROCESS(perf);
    TRY(pfl_process_start(command->list.at, PFL_CAPTURED, &perf));
    SCOPED_GUARD(guard);
    TRY(pfl_guard_post(&perf, TIME_TO_SAVE, (struct pfl_guard_cleanup){set_aside_when_killed, output}, &guard));
    record_set_activity(recording, "recording");
    while ((!duration || passed < duration) && (recording->urge == PFL_GO_ON || !began) &&
           !pfl_process_wait(&perf, duration ? MIN(duration - passed, RECORD_TICK) : RECORD_TICK)) {
        if (!began && strstr(pfl_buffer_cstr(&perf.output), START_SIGNAL)) {
            began = pfl_now();
            pfl_process_signal_descendants(&perf, 0);
            if (!duration) // Only from here on does an interrupt give a recording.
                record_note(recording, "recording process %s until it ends, or until Ctrl-C", pids.at);
        }
        passed = began ? pfl_now() - began : 0;
        recording->fraction = duration ? MIN((double)passed / (double)duration, 1) : -1;
        TRY(record_check(recording, PFL_ABANDON));
    }
    if (perf.running)
        kill(perf.pid, SIGTERM);
    record_set_activity(recording, "saving");
    while (!pfl_process_wait(&perf, RECORD_TICK))
        TRY(record_check(recording, PFL_ABANDON));
    pfl_relatives_signal(&perf.descendants, SIGKILL); // A perf that crashes leaves its command behind.
    *status = perf.status;
    if (pfl_pending_size(output->file) > 0)
        return NULL;
    TRY(record_check(recording, PFL_FINISH)); // Ctrl-C reaches a child that has not yet left our process group.
    TRY(record_check_pids(recording->options.pids));
    return record_explain_perf(&perf.output);
}

static pfl_error *run_perf(struct pfl_recording *recording, struct output output, int *status)
{
    SCOPED_WORDS(command);
    if (recording->options.command && !recording->options.no_runtime_options)
        TRY(record_put_runtime_settings(recording, &command));
    TRY(record_set_up_perf(recording, output.file->path.at, &command));
    SCOPED(record_thinning_stop) struct record_thinning *thinning = NULL;
    TRY(record_thinning_start(&command, output.file->path.at, &thinning));
    if (recording->options.pids) {
        pfl_error *error = attach(recording, &command, &output, status);
        return error ? record_set_aside(output.file, output.path, error) : NULL;
    }
    pfl_words_add(&command, "-q", "--");
    pfl_words_extend(&command, recording->options.command);
    TRY(pfl_words_check(&command));
    struct pfl_guard_cleanup wish = {set_aside_when_killed, &output};
    pfl_error *error = record_run(recording, command.list.at, output.file, wish, status);
    return error ? record_set_aside(output.file, output.path, error) : NULL;
}

pfl_error *pfl_record_with_perf(struct pfl_recording *recording)
{
    const struct pfl_record_options *options = &recording->options;
    TRY(options->pids ? record_check_pids(options->pids) : record_check_interpreter(options->command[0]));
    time_t began = time(NULL);
    struct record_place place = record_find_place();
    int64_t rank = place.rank;
    SCOPED_BUFFER(name);
    TRY(record_name_output(recording->options.output, rank, &name));
    const char *path = pfl_buffer_cstr(&name);
    TRY(record_check_replaceable(path));
    SCOPED_PENDING(file);
    TRY(create_beside(path, place, options->duration_ns || options->pids, &file));
    int status = 0;
    struct output output = {&file, path};
    TRY(run_perf(recording, output, &status));

    int64_t size = pfl_pending_size(&file);
    pfl_error *failure = check_whole(output, status);
    if (failure && size <= 0)
        return pfl_first_error(record_check(recording, PFL_FINISH), failure);
    if (failure)
        return record_set_aside(&file, path, failure);
    TRY(record_save(&file, path));
    if (rank < 0)
        record_note(recording, "recorded %s (%s)", path, pfl_human_bytes(size).text);
    record_keep_names(recording, path, began);
    record_saved(recording, path, rank);
    if (options->pids) // An interrupt is its usual end.
        return NULL;
    TRY(record_check(recording, PFL_FINISH));
    return status && !recording->ran_out_of_time ? record_command_failed(recording, status) : NULL;
}
