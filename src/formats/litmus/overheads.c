// Feather-Trace overhead traces behind the reader contract. A file is a source, and its only partition; the scan shares
// out the work.
#include "formats/litmus/overheads.h"

#include "base/number.h"
#include "base/text.h"
#include "formats/litmus/litmus.h"
#include "formats/litmus/run.h"
#include "import/labels.h"
#include "table/schemas/litmus.h"

#define USUAL_NAME "@(ft.bin|ft[-_0-9]*.bin|*.ft|overheads_*.bin)"

#define LEAST_MHZ 0.001
#define MOST_MHZ 1e6

static const struct pfl_loss_kind bad_rate = {"bad_clock_rate",
                                              "clock-frequency is no rate in MHz, so pairs stay in cycles", NULL,
                                              "correct it, or give the rate with --cpu-mhz", false};

static bool guess(const char *path, struct pfl_str head)
{
    if (!head.size && litmus_is_named(path, "*=*.bin"))
        return !litmus_is_named(path, pfl_sched_trace_reader.usual_name);
    return ft_looks_right(head, litmus_is_named(path, USUAL_NAME)) && !litmus_is_text(head);
}

static pfl_error *find_rate(struct pfl_source *source, struct ft_trace *trace)
{
    struct pfl_str stated = pfl_label_value(pfl_dict_str(&source->names, source->labels), "clock-frequency");
    double given = source->settings->options.cpu_mhz, rate = given > 0 ? given : pfl_label_number(stated);
    trace->cpu_mhz = given > 0 || (rate >= LEAST_MHZ && rate <= MOST_MHZ) ? rate : NAN;
    if (isnan(trace->cpu_mhz))
        return pfl_lose(&source->losses, &bad_rate, stated.at && !pfl_str_is(stated, "null"), "it is %.*s",
                        STR_ARGS(stated));
    SCOPED_BUFFER(text);
    pfl_put_double(&text, rate);
    return pfl_source_note(source, "cpu_mhz", pfl_buffer_str(&text));
}

static pfl_error *name_events(struct pfl_source *source, struct ft_trace *trace)
{
    TRY(pfl_intern(&source->names, pfl_cstr("cycles"), &trace->cycles));
    TRY(pfl_intern(&source->names, pfl_cstr("ns"), &trace->ns));
    for (unsigned id = 0; id < FT_IDS; id++) {
        if (ft_event_name(id))
            TRY(pfl_intern(&source->names, pfl_cstr(ft_event_name(id)), &trace->events[id]));
        else if (ft_is_event(id))
            TRY(pfl_internf(&source->names, &trace->events[id], "%u", id));
    }
    return NULL;
}

static pfl_error *unknown_event(const char *path, const char *wanted)
{
    struct pfl_guess guess = {.word = wanted};
    for (unsigned id = 0; id < FT_IDS; id++)
        if (ft_event_name(id))
            pfl_guess_offer(&guess, ft_event_name(id));
    SCOPED_BUFFER(hint);
    if (guess.best)
        pfl_putf(&hint, "did you mean %s? ", guess.best);
    pfl_puts(&hint, "`perfloom table metrics` lists its events");
    return pfl_fail(PFL_USAGE, path, pfl_buffer_cstr(&hint), "no event is named '%s'", wanted);
}

// Which events a trace has is known only after a scan, so --event may name any that there could be.
static pfl_error *choose_event(struct pfl_source *source, struct ft_trace *trace)
{
    const char *wanted = source->settings->options.event;
    source->depends_on = PFL_BY_EVENT;
    trace->event = wanted ? ft_event_id(wanted) : PFL_NONE;
    if (trace->event == PFL_NONE)
        return wanted && source->among == 1 ? unknown_event(source->input.path, wanted) : NULL;
    pfl_name spelling;
    TRY(pfl_intern(&source->names, pfl_cstr(wanted), &spelling));
    return VEC_PUSH(&source->event_types, spelling);
}

static pfl_error *open_trace(struct pfl_source *source, const struct pfl_job *job)
{
    struct ft_trace *trace;
    TRY(ALLOCATE(trace, 1));
    source->state = trace;
    TRY(litmus_describe_run(source, litmus_stem(source->input.path)));
    TRY(name_events(source, trace));
    TRY(choose_event(source, trace));
    if (litmus_is_params(source->input.path, (struct pfl_str){0}))
        return NULL;
    TRY(find_rate(source, trace));
    TRY(ft_file_open(&source->input, job, &trace->file));
    TRY(litmus_check_end(source, &source->input, sizeof(struct ft_record)));
    TRY(litmus_note_records(source, trace->file.records));
    if (!trace->file.records)
        return NULL;
    source->partitions = 1;
    TRY(pfl_source_note(source, "layout", pfl_cstr(trace->file.old ? "old, without pids" : "2012.3 and later")));
    return pfl_source_note(source, "byte_order", pfl_cstr(trace->file.big_endian ? "big-endian" : "little-endian"));
}

static void close_trace(struct pfl_source *source)
{
    free(source->state);
}

// Cycle counters are no time line: they wrap, and each CPU has its own.
static pfl_error *first_time(struct pfl_source *source, const struct pfl_job *job, int64_t *out)
{
    *out = PFL_NULL_I64;
    return NULL;
}

static const struct pfl_option own_options[] = {
    {PFL_OPTION(best_effort, FLAG), "--best-effort", NULL, "count overheads of tasks that are not real-time too"},
    {PFL_OPTION(cpu_mhz, MHZ), "--cpu-mhz", "MHZ", "the traced machine's clock rate, to turn cycles into time"},
    {0},
};

const struct pfl_reader pfl_feather_trace_reader = {
    .name = "feather-trace",
    .title = "LITMUS^RT",
    .options = {"For LITMUS^RT", own_options},
    .usual_name = USUAL_NAME,
    .tables = PFL_TABLE_GROUPS(pfl_litmus_tables),
    .scanned = PFL_LIST(&TABLE_overhead_samples, &TABLE_overhead_losses, &TABLE_metrics),
    .guess = guess,
    .is_part = litmus_is_params,
    .describes_run = litmus_describes_run,
    .open = open_trace,
    .close = close_trace,
    .first_time = first_time,
    .begin = ft_scan_begin,
    .next = ft_scan_next,
    .end = ft_scan_end,
};
