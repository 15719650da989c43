#include "run/record/perf_setup.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/lines.h"
#include "run/record/compression.h"
#include "run/record/saving.h"
#include "run/record/switches.h"

#define TRIAL_TIME (120 * PFL_SECOND)

// cpu-clock needs no PMU, is one event on hybrid CPUs too, and weighs samples in time. The odd rate keeps
// out of step with timers.
#define DEFAULT_FREQUENCY 999
#define DEFAULT_CALL_GRAPH "dwarf,16384"

#define INSTALL_HINT                                                                                                 \
    "install it: `apt install linux-perf` on Debian, `apt install linux-tools-$(uname -r)` on Ubuntu, `dnf install " \
    "perf` on Fedora and RHEL"

enum { DEFAULT_BUFFER = 512 << 10, LARGEST_BUFFER = 4 << 20, ALL_BUFFERS = 64 << 20 };

/** What we would like of perf, best first. Older versions and kernels refuse the earlier lines. */
static const struct {
    const char *options;
    bool sizes_buffer;
} wishes[] = {
    // Stack copies shrink a hundredfold, but then perf has build ids only if the kernel (5.12) gives them.
    {"-k CLOCK_MONOTONIC --no-bpf-event --buildid-mmap -z", true},
    {"-k CLOCK_MONOTONIC --no-bpf-event --buildid-mmap", true},
    {"-k CLOCK_MONOTONIC --no-bpf-event", true},
    {"-k CLOCK_MONOTONIC", false},
    {"", false},
};

struct attempt {
    size_t wish;
    /** Where the kernel may not be sampled, perf drops to user space by itself. But new kernels refuse even then,
     * unless it also gives up kernel call chains. */
    bool user_only;
    enum record_waiting waiting;
};

// perf's own buffer holds only 32 stack copies per CPU. What a user may lock beyond RLIMIT_MEMLOCK is shared by all
// ranks on a node, so it is not counted on.
static void add_buffer_size(struct pfl_words *out)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    uint64_t allowed = geteuid() == 0 ? ALL_BUFFERS : MIN(limit.rlim_cur, ALL_BUFFERS);
    uint64_t cpus = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN), size = LARGEST_BUFFER;
    while (size > DEFAULT_BUFFER && (size + (uint64_t)getpagesize()) * cpus > allowed)
        size /= 2;
    SCOPED_BUFFER(text);
    if (size > DEFAULT_BUFFER)
        pfl_words_add(out, "-m", pfl_buffer_set(&text, "%uM", (unsigned)(size >> 20)));
}

// The rate is a term of the event, since -F would apply to tracepoints too.
static pfl_error *put_sampling(const struct pfl_record_options *options, struct pfl_words *out)
{
    SCOPED_BUFFER(text);
    if (options->recorder_options) {
        TRY(pfl_words_split(out, options->recorder_options));
        if (options->frequency)
            pfl_words_add(out, "-F", pfl_buffer_set(&text, "%u", options->frequency));
    } else {
        unsigned frequency = options->frequency ? options->frequency : DEFAULT_FREQUENCY;
        pfl_words_add(out, "-e", pfl_buffer_set(&text, "cpu-clock/freq=%u/", frequency));
    }
    if (options->call_graph || !options->recorder_options)
        pfl_words_add(out, "--call-graph", options->call_graph ? options->call_graph : DEFAULT_CALL_GRAPH);
    return pfl_buffer_check(&text);
}

static pfl_error *put_command(const struct pfl_recording *recording, struct attempt attempt, const char *path,
                              struct pfl_words *out)
{
    pfl_words_add(out, "perf", "record", "-o", path);
    TRY(pfl_words_split(out, wishes[attempt.wish].options));
    if (wishes[attempt.wish].sizes_buffer)
        add_buffer_size(out);
    if (attempt.user_only)
        pfl_words_add(out, "--all-user", "--user-callchains");
    size_t ours = out->list.count;
    TRY(put_sampling(&recording->options, out));
    record_put_waiting(attempt.waiting, out);
    for (size_t i = ours; i < out->list.count; i++)
        if (pfl_str_starts(pfl_cstr(out->list.at[i]), "-o") || pfl_str_starts(pfl_cstr(out->list.at[i]), "--output"))
            return pfl_usage("use perfloom's own -o", "perf's options may not name the output");
    return NULL;
}

static pfl_error *refusal(void)
{
    SCOPED(pfl_lines_free) struct pfl_lines setting = {0};
    struct pfl_str level = pfl_cstr("unknown");
    pfl_error *unreadable = pfl_lines_read("/proc/sys/kernel/perf_event_paranoid", NULL, &setting);
    if (!unreadable)
        pfl_lines_next(&setting, &level);
    pfl_error_free(unreadable);
    return pfl_fail(
        PFL_NOT_PERMITTED, NULL,
        "run `sudo sysctl kernel.perf_event_paranoid=1` (2 is enough without kernel stacks, and -a needs 0); "
        "a container also needs `--cap-add PERFMON`, or a seccomp profile that allows perf_event_open",
        "perf is not permitted to record; kernel.perf_event_paranoid is %.*s", STR_ARGS(level));
}

pfl_error *record_explain_perf(struct pfl_buffer *output)
{
    const char *text = pfl_buffer_cstr(output);
    // Debian and Ubuntu have a script called perf, which looks for the one that matches the kernel.
    if (strstr(text, "perf not found for kernel") || strstr(text, "is not installed"))
        return pfl_fail(PFL_NOT_FOUND, NULL, INSTALL_HINT, "perf is not installed for this kernel");
    if (strstr(text, "error mapping pages"))
        return pfl_fail(PFL_NOT_PERMITTED, NULL, "raise `ulimit -l`, or `sudo sysctl kernel.perf_event_mlock_kb=8192`",
                        "perf is not permitted to lock memory for its buffers");
    if (strstr(text, "perf_event_paranoid") || strstr(text, "No permission") || strstr(text, "not permitted") ||
        strstr(text, "Permission denied"))
        return refusal();
    // A wrong option is named first, and followed by pages of usage.
    const char *usage = strcasestr(text, "usage: perf");
    SCOPED_BUFFER(tail);
    pfl_put_tail(&tail, (struct pfl_str){text, usage && usage > text ? (size_t)(usage - text) : strlen(text)});
    return pfl_fail(PFL_PROGRAM_FAILED, NULL, "see `perf help record`, and check -F, --call-graph and --perf-options",
                    "perf cannot record: %s", pfl_buffer_cstr(&tail));
}

// In the real run, perf shares its stderr and its exit code with the command, so its own failures must be found first.
static pfl_error *try_out(struct pfl_recording *recording, struct attempt attempt, const char *path,
                          pfl_error **failure)
{
    SCOPED_WORDS(command);
    TRY(put_command(recording, attempt, path, &command));
    pfl_words_add(&command, "-N", "--", "/bin/sh", "-c", ":");
    TRY(pfl_words_check(&command));
    SCOPED_PROCESS(perf);
    TRY(pfl_process_start(command.list.at, PFL_CAPTURED, &perf));
    for (int64_t deadline = pfl_now() + TRIAL_TIME; !pfl_process_wait(&perf, RECORD_TICK);) {
        TRY(record_check(recording, PFL_FINISH));
        if (pfl_now() > deadline)
            return pfl_fail(PFL_PROGRAM_FAILED, NULL, "try `perf record true`", "perf hangs on an empty command");
    }
    int lack = perf.status ? record_lack_of_room(path, 1) : 0;
    bool is_faulty = false;
    if (!perf.status && attempt.wish == 0)
        TRY(record_is_compression_faulty(recording, path, &is_faulty));
    (void)!truncate(path, 0); // Or perf would keep it as PATH.old.
    if (lack)
        return record_no_room(NULL, lack);
    *failure = perf.status ? record_explain_perf(&perf.output)
               : is_faulty ? pfl_fail(PFL_UNSUPPORTED, NULL, NULL, "this perf may fail to compress a recording")
                           : NULL;
    return NULL;
}

// Adds to an attempt that works as much of waiting as perf and the kernel permit.
static pfl_error *put_with_waiting(struct pfl_recording *recording, struct attempt attempt, const char *path,
                                   struct pfl_words *out)
{
    for (attempt.waiting = record_most_waiting(&recording->options, attempt.user_only); attempt.waiting;
         attempt.waiting--) {
        pfl_error *failure = NULL;
        TRY(try_out(recording, attempt, path, &failure));
        if (!failure)
            break;
        pfl_error_free(failure);
    }
    return put_command(recording, attempt, path, out);
}

pfl_error *record_set_up_perf(struct pfl_recording *recording, const char *path, struct pfl_words *out)
{
    pfl_error *failure = pfl_check_program("perf");
    if (failure) {
        pfl_error_free(failure);
        return pfl_fail(PFL_NOT_FOUND, NULL, INSTALL_HINT, "perf is not installed, or not on PATH");
    }
    for (size_t wish = 0; wish < COUNT_OF(wishes); wish++) {
        struct attempt attempt = {wish};
        pfl_error_free(TAKE(failure));
        TRY(try_out(recording, attempt, path, &failure));
        if (!failure)
            return put_with_waiting(recording, attempt, path, out);
        attempt.user_only = failure->code == PFL_NOT_PERMITTED;
        if (!attempt.user_only)
            continue;
        pfl_error *again = NULL, *error = try_out(recording, attempt, path, &again);
        if (error || !again) {
            pfl_error_free(failure);
            return error ? error : put_with_waiting(recording, attempt, path, out);
        }
        pfl_error_free(again);
    }
    return failure;
}
