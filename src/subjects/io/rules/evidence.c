// The rules about the log itself: what it lacks, and what in it cannot be taken at its word.
#include <inttypes.h>

#include "subjects/io/rules/rules.h"
#include "table/schemas/darshan.h"

static pfl_error *examine_modules(const struct pfl_io_job *job, struct pfl_io_findings *findings)
{
    const struct pfl_batch *modules = job->source->held.of[TABLE_io_modules];
    SCOPED_BUFFER(name);
    SCOPED_BUFFER(message);
    for (size_t i = 0; i < modules->rows; i++) {
        struct io_modules_row row = io_modules_get(modules, i);
        if (!row.partial || !row.module.at)
            continue;
        const char *module = pfl_buffer_set(&name, "%.*s", STR_ARGS(row.module));
        pfl_putf(
            &message,
            "%s ran out of room for records, so %s. To record all, raise DARSHAN_MODMEM (MiB), and in the file that "
            "DARSHAN_CONFIG_PATH names set `MAX_RECORDS N %s`, or leave files out with NAME_EXCLUDE.",
            module,
            pfl_str_starts(row.module, "DXT_") ? "its trace lacks calls. The layer's totals do not come from it"
                                               : "its totals are lower bounds and its costliest files may be missing",
            module);
        TRY(pfl_io_add_finding(findings, (struct pfl_io_finding){"partial_data", module, .unmeasured = true},
                               &message));
    }
    return NULL;
}

static pfl_error *add_note(struct pfl_io_findings *findings, const struct pfl_io_layer *layer,
                           struct pfl_buffer *message)
{
    return pfl_io_add_finding(findings,
                              (struct pfl_io_finding){"impossible_counter", layer ? layer->kind->name : "HEATMAP",
                                                      layer, .mild = true, .unmeasured = true},
                              message);
}

// `layer` is NULL for the heatmaps.
static pfl_error *report_impossible(struct pfl_io_findings *findings, const struct pfl_io_layer *layer,
                                    const struct pfl_io_impossible *found)
{
    if (!found->count)
        return NULL;
    SCOPED_BUFFER(scratch);
    SCOPED_BUFFER(message);
    pfl_putf(&message, "The log has %.6g as %s", found->value, found->counter);
    if (found->rank >= 0)
        pfl_putf(&message, " of rank %" PRId64, found->rank);
    const struct pfl_io_file *file = layer ? pfl_io_find_file(&layer->files, found->id) : NULL;
    if (file)
        pfl_putf(&message, " on %s", pfl_io_name_of(file, &scratch));
    pfl_puts(&message, ", which cannot be true. It is left out of the totals");
    if (found->count > 1)
        pfl_putf(&message, ", with %s more such value%s", pfl_human_count(found->count - 1).text,
                 pfl_plural(found->count - 1));
    pfl_puts(&message, ". The fault is in the recording, not in the job.");
    return add_note(findings, layer, &message);
}

static pfl_error *report_pipes(struct pfl_io_findings *findings, const struct pfl_io_layer *layer)
{
    if (!layer->pipes.count)
        return NULL;
    SCOPED_BUFFER(scratch);
    SCOPED_BUFFER(message);
    pfl_putf(&message,
             "%s in %s %s record%s is left out of the I/O time, since it looks like waiting for the other end of a "
             "pipe: next to no data moved. The longest wait (%s) is on %s.",
             pfl_human_seconds(layer->pipes.time).text, pfl_human_count(layer->pipes.count).text, layer->kind->name,
             pfl_plural(layer->pipes.count), pfl_human_seconds(layer->pipes.longest).text,
             pfl_io_name_of(pfl_io_find_file(&layer->files, layer->pipes.id), &scratch));
    return add_note(findings, layer, &message);
}

static pfl_error *report_overlap(struct pfl_io_findings *findings, const struct pfl_io_layer *layer)
{
    if (!pfl_io_calls_overlap(layer))
        return NULL;
    SCOPED_BUFFER(message);
    pfl_putf(&message,
             "The time in %s adds up to %s in a run of %s, so calls overlapped, as those of threads do. Its I/O time "
             "is taken to be the most that it can be, %s.",
             layer->kind->name, pfl_human_seconds(layer->summed_time).text, pfl_human_seconds(layer->run_time).text,
             pfl_human_seconds(layer->time_by_slowest).text);
    return add_note(findings, layer, &message);
}

pfl_error *pfl_io_examine_evidence(const struct pfl_io_job *job, struct pfl_io_findings *findings)
{
    for (const struct pfl_io_layer *layer = job->layers; layer < job->layers + IO_LAYERS; layer++) {
        TRY(report_impossible(findings, layer, &layer->counts.impossible));
        TRY(report_pipes(findings, layer));
        TRY(report_overlap(findings, layer));
    }
    TRY(report_impossible(findings, NULL, &job->impossible_bins));
    return examine_modules(job, findings);
}
