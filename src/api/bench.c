// Runs a benchmark and opens its results, or runs a bisection and writes what it has found.
#include "run/bench/bench.h"
#include "api/options.h"
#include "api/start.h"
#include "engine/trace.h"
#include "output/rows.h"
#include "run/bisect/bisect.h"
#include "table/arrow.h"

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

static pfl_error *write_bisection(const struct pfl_bisect *bisect, struct pfl_output *output)
{
    enum pfl_format format = output->sink.format;
    if (format == PFL_TEXT || format == PFL_MARKDOWN || format == PFL_HTML) {
        SCOPED_PAGE(page, output);
        pfl_bisect_page(bisect, &page);
        return pfl_page_write(&page, output);
    }
    const pfl_table tables[] = {TABLE_bisection, TABLE_causes};
    for (size_t i = 0; i < (format == PFL_CSV || format == PFL_TSV ? 1 : COUNT_OF(tables)); i++) {
        struct ArrowArrayStream stream;
        if (format == PFL_JSON)
            pfl_putf(&output->text, "%s\"%s\": ", i ? ",\n" : "{\n", pfl_schemas[tables[i]].name);
        TRY(pfl_arrow_stream_of(&bisect->tables, 1, tables[i], &stream));
        TRY(pfl_write_rows(&stream, pfl_schemas[tables[i]].name, output));
    }
    pfl_puts(&output->text, format == PFL_JSON ? "\n}\n" : "");
    return NULL;
}

pfl_error *pfl_bisect(const char *good, const char *bad, const struct pfl_bench_options *options,
                      const struct pfl_sink *sink, unsigned *outcomes)
{
    static const unsigned by_verdict[] = {[PFL_NO_VERDICT] = PFL_GOT_INCONCLUSIVE,
                                          [PFL_SLOWER] = PFL_GOT_SLOWER,
                                          [PFL_FASTER] = PFL_GOT_FASTER,
                                          [PFL_SAME] = PFL_GOT_SAME,
                                          [PFL_INCONCLUSIVE] = PFL_GOT_INCONCLUSIVE};
    ENTER_LIBRARY;
    if (!good || !bad)
        return pfl_usage(NULL, "a bisection needs two commits");
    struct pfl_caller caller = {.lock = PTHREAD_MUTEX_INITIALIZER};
    struct pfl_job job = pfl_job_begin(&caller);
    SCOPED(pfl_output_free) struct pfl_output output = {.job = &job};
    SCOPED_FREE struct pfl_bisect *bisect = NULL;
    TRY(ALLOCATE(bisect, 1));
    struct pfl_open_options open;
    TRY(TAKE_OPTIONS(options, &bisect->plan.options));
    TRY(TAKE_OPTIONS(bisect->plan.options.open, &open));
    TRY(check(&bisect->plan.options));
    TRY(pfl_take_picture_sink(sink, PFL_HTML, &output));
    bisect->plan.options.open = &open;
    pfl_error *error = pfl_bisect_run(bisect, good, bad);
    error = error ? error : write_bisection(bisect, &output);
    if (outcomes)
        *outcomes = bisect->stopped ? PFL_GOT_NO_VERDICT
                                    : by_verdict[bisect->whole.verdict] | (bisect->lost_series ? PFL_GOT_MISSING : 0);
    pfl_bisect_free(bisect);
    return error ? error : pfl_output_finish(&output);
}
