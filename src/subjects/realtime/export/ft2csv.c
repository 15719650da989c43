// The samples of one event as ft2csv prints them: as recorded, whatever the clock rate, in the order of their STARTs.
#include "base/number.h"
#include "subjects/exporter.h"
#include "subjects/realtime/subject.h"
#include "table/schemas/litmus.h"

static const struct pfl_loss_kind absent = {"no_match", "the trace has no record of this event", NULL,
                                            "`perfloom table metrics` lists its events", false};

struct writing {
    struct pfl_exporting *exporting;
    bool present;
};

static void put_tick(struct pfl_buffer *out, uint64_t tick)
{
    pfl_put_u64(out, tick == PFL_NULL_U64 ? 0 : tick);
    pfl_put(out, ", ", 2);
}

static pfl_error *take(void *context, unsigned worker, const struct pfl_batch *batch)
{
    struct writing *writing = context;
    writing->present = true;
    if (batch->schema->table != TABLE_overhead_samples)
        return NULL;
    struct pfl_buffer *out = &writing->exporting->output->text;
    struct overhead_samples_arrays samples = overhead_samples_of(batch);
    for (size_t i = 0; i < batch->rows; i++) {
        if (writing->exporting->options->raw) {
            pfl_put(out, &(float){(float)samples.raw[i]}, sizeof(float));
            continue;
        }
        put_tick(out, samples.start[i]);
        put_tick(out, samples.end[i]);
        pfl_put_u64(out, samples.raw[i]);
        pfl_putc(out, '\n');
    }
    return pfl_output_pause(writing->exporting->output);
}

static pfl_error *write_samples(struct pfl_exporting *exporting)
{
    if (!exporting->source->settings->options.event)
        return pfl_usage("add one such as --event CXS; `perfloom table metrics` lists them",
                         "an ft2csv export holds one event");
    if (exporting->options->raw && exporting->output->sink.terminal)
        return pfl_usage("name a file with -o", "--raw writes binary numbers, which a terminal cannot show");
    struct pfl_request request = {.ordered = true};
    request.columns[TABLE_overhead_samples] = exporting->options->raw ? PFL_BIT(overhead_samples_raw) : PFL_ALL_COLUMNS;
    request.columns[TABLE_overhead_losses] = PFL_ALL_COLUMNS;
    struct writing writing = {exporting, false};
    TRY(pfl_scan_source(exporting->opened, exporting->job, &request, &(struct pfl_consumer){&writing, take, NULL},
                        &exporting->losses));
    bool told = !exporting->source->partitions || exporting->opened->filter.metric == PFL_NONE;
    return pfl_lose(&exporting->losses, &absent, !writing.present && !told, "%s",
                    exporting->source->settings->options.event);
}

const struct pfl_exporter pfl_ft2csv_exporter = {
    .name = "ft2csv",
    .about = "the overhead samples of --event NAME",
    .needs = PFL_LIST(&TABLE_overhead_samples),
    .takes_several = true,
    .write = write_samples,
};
