// Runs a benchmark, and opens its results.
#include "run/bench/bench.h"
#include "api/options.h"
#include "api/start.h"
#include "engine/trace.h"

static pfl_error *check(const struct pfl_bench_options *options)
{
    if (options->resume && !options->save)
        return pfl_usage("name it with --save FILE", "--resume needs the results file to go on from");
    if (pfl_str_is(pfl_cstr(options->save), "-"))
        return pfl_usage("name a file; --format json prints the results", "--save cannot write to stdout");
    if (options->rounds && options->max_rounds && options->max_rounds < options->rounds)
        return pfl_usage("give only one of them", "--max-rounds is less than --rounds");
    if (options->max_time_ns < 0 || options->timeout_ns < 0 || options->max_time_ns > INT64_MAX / 2 ||
        options->timeout_ns > INT64_MAX / 2 || !(options->threshold_percent <= 100))
        return pfl_usage(NULL, "a time or the threshold is out of range");
    return NULL;
}

// A file without a name moves into the trace, as one from a pipe would.
static pfl_error *open_unnamed(struct pfl_input *file, const struct pfl_open_options *options, pfl_trace **out)
{
    SCOPED_BUFFER(path);
    pfl_trace *trace;
    TRY(pfl_trace_create((const char *[]){pfl_buffer_set(&path, "/proc/self/fd/%d", file->fd), NULL}, options, &trace));
    struct pfl_entry *entry = trace->entries.at;
    trace->store.spool = *file;
    file->owns_fd = false;
    entry->input_size = strlen(file->path);
    pfl_error *error = pfl_store_name(&trace->store, file->path, (struct pfl_extent){0, file->size}, &entry->path);
    if (error)
        pfl_trace_release(trace);
    else
        *out = trace;
    return error;
}

pfl_error *pfl_bench(const struct pfl_bench_options *options, struct pfl_bench_result *out)
{
    ENTER_LIBRARY;
    SCOPED_FREE struct pfl_bench *bench = NULL;
    TRY(ALLOCATE(bench, 1));
    struct pfl_open_options open;
    TRY(TAKE_OPTIONS(options, &bench->options));
    TRY(TAKE_OPTIONS(bench->options.open, &open));
    TRY(check(&bench->options));
    bench->options.open = &open;
    struct pfl_bench_result result = {0};
    pfl_error *error = pfl_bench_run(bench);
    if (!error)
        error = bench->options.save
                    ? pfl_trace_create((const char *[]){bench->options.save, NULL}, &open, &result.trace)
                    : open_unnamed(&bench->writer.file, &open, &result.trace);
    FOR_EACH_CELL (bench, cell)
        result.failed += cell->failed || cell->harness.has_failure;
    result.empty = !bench->cells.count;
    result.interrupted = bench->interrupted;
    pfl_bench_free(bench);
    if (!error)
        *out = result;
    return error;
}
