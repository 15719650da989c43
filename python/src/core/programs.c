// The calls that run other programs. What they find on the way is kept as news.
#include "core.h"

#include "base/number.h"

static void hear_note(void *user, const char *message)
{
    add_news(user, (const char *[NEWS_FIELDS]){"note", message});
}

static void hear_value(void *user, const char *benchmark, const char *config, unsigned round, const char *value)
{
    char number[PFL_NUMBER_SIZE];
    *pfl_format_u64(number, round) = 0;
    add_news(user, (const char *[NEWS_FIELDS]){"collected", benchmark, config, number, value});
}

static void hear_saved(void *user, const char *path, int64_t rank)
{
    add_news(user, (const char *[NEWS_FIELDS]){"saved", path});
}

static bool bench_goes_on(void *user, const char *activity, double fraction)
{
    return !((struct handle *)user)->interrupts;
}

// Ctrl-C also ends the reading that a benchmark does. Its results, once they are the handle's trace, are not affected.
static bool reading_goes_on(void *user, const char *activity, const char *path, double fraction)
{
    struct handle *handle = user;
    return handle->trace || !handle->interrupts;
}

static enum pfl_urge recorder_urge(void *user, const char *activity, double fraction)
{
    unsigned interrupts = ((struct handle *)user)->interrupts;
    return interrupts > 1 ? PFL_ABANDON : interrupts ? PFL_FINISH : PFL_GO_ON;
}

bool fill_bench_options(struct handle *handle, PyObject *given, PyObject *given_open, PyObject *kept,
                        struct pfl_open_options *open, struct pfl_bench_options *options)
{
#define BENCH(member, kind) FIELD(pfl_bench_options, member, kind)
    static const struct field fields[] = {
        BENCH(suite, TEXT),
        BENCH(commands, LIST),
        BENCH(names, LIST),
        BENCH(parameters, LIST),
        BENCH(metrics, LIST),
        BENCH(setup, LIST),
        BENCH(prepare, LIST),
        BENCH(conclude, LIST),
        BENCH(cleanup, LIST),
        BENCH(builds, LIST),
        BENCH(revisions, LIST),
        BENCH(build_command, TEXT),
        BENCH(filters, LIST),
        BENCH(shard, NATURAL),
        BENCH(shards, NATURAL),
        BENCH(gate, TEXT),
        {"threshold", REAL, offsetof(struct pfl_bench_options, threshold_percent)},
        BENCH(rounds, NATURAL),
        BENCH(max_rounds, NATURAL),
        BENCH(warmup, INTEGER),
        {"max_time", DURATION, offsetof(struct pfl_bench_options, max_time_ns)},
        {"timeout", DURATION, offsetof(struct pfl_bench_options, timeout_ns)},
        BENCH(save, TEXT),
        BENCH(resume, FLAG),
        BENCH(explain, FLAG),
        BENCH(keep_baselines, FLAG),
        {0},
    };
    if (!fill_open_options(handle, given_open, open, kept))
        return false;
    open->progress = reading_goes_on;
    *options = (struct pfl_bench_options){
        sizeof *options,         .open = open,  .warn = hear_warning, .note = hear_note, .progress = bench_goes_on,
        .collected = hear_value, .user = handle};
    return fill_options(given, fields, options, kept);
}

/** Leaves the results as the handle's trace, and gives the number of cells that failed. */
PyObject *core_bench(PyObject *module, PyObject *arguments)
{
    struct handle *handle;
    PyObject *given, *given_open;
    OWNED kept = PyList_New(0);
    struct pfl_open_options open;
    struct pfl_bench_options options;
    if (!PyArg_ParseTuple(arguments, "O&OO", to_handle, &handle, &given, &given_open) ||
        !fill_bench_options(handle, given, given_open, kept, &open, &options))
        return NULL;
    struct pfl_bench_result result = {0};
    pfl_error *error = COUNTING_INTERRUPTS(handle, pfl_bench(&options, &result));
    handle->trace = result.trace;
    if (!error && result.interrupted)
        error = pfl_fail(PFL_CANCELLED, NULL, NULL, "cancelled");
    return error ? raise_error(error) : PyLong_FromUnsignedLong(result.failed);
}

PyObject *core_record(PyObject *module, PyObject *arguments)
{
#define RECORD(member, kind) FIELD(pfl_record_options, member, kind)
    static const struct field fields[] = {
        RECORD(output, TEXT),
        RECORD(recorder_options, TEXT),
        RECORD(android, FLAG),
        RECORD(action, NATURAL),
        RECORD(serial, TEXT),
        RECORD(ndk, TEXT),
        RECORD(app, TEXT),
        RECORD(pull, LIST),
        {"duration", DURATION, offsetof(struct pfl_record_options, duration_ns)},
        RECORD(indexed, FLAG),
        RECORD(index, WIDE),
        {0},
    };
    struct handle *handle;
    PyObject *given;
    OWNED kept = PyList_New(0);
    if (!PyArg_ParseTuple(arguments, "O&O", to_handle, &handle, &given))
        return NULL;
    struct pfl_record_options options = {sizeof options,      .warn = hear_warning,      .note = hear_note,
                                         .saved = hear_saved, .progress = recorder_urge, .user = handle};
    if (!fill_options(given, fields, &options, kept))
        return NULL;
    pfl_error *error = COUNTING_INTERRUPTS(handle, pfl_record(&options));
    return error ? raise_error(error) : Py_NewRef(Py_None);
}
