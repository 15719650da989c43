// The rules that look at a whole layer.
#include "subjects/io/rules/rules.h"
#include "table/schemas/darshan.h"

#define HEAVY_METADATA 0.3
#define HEAVY_STDIO 0.1
enum { MANY_FILES = 1000, FILES_PER_RANK = 4, MANY_FOR_ANY_JOB = 10000 };

static pfl_error *examine_modules(const struct pfl_io_job *job, struct pfl_io_findings *findings)
{
    const struct pfl_batch *modules = &job->source->held.of[TABLE_io_modules];
    SCOPED_BUFFER(name);
    SCOPED_BUFFER(message);
    for (size_t i = 0; i < modules->rows; i++) {
        struct io_modules_row row = io_modules_get(modules, i);
        if (!row.partial || !row.module.at)
            continue;
        const char *module = pfl_buffer_set(&name, "%.*s", STR_ARGS(row.module));
        pfl_putf(&message,
                 "%s ran out of room for records, so its totals are lower bounds and its costliest files may be "
                 "missing. To record all, raise DARSHAN_MODMEM (MiB), and in the file that DARSHAN_CONFIG_PATH names "
                 "set `MAX_RECORDS N %s`, or leave files out with NAME_EXCLUDE.",
                 module, module);
        TRY(pfl_io_add_finding(findings, (struct pfl_io_finding){"partial_data", module, .unmeasured = true},
                               &message));
    }
    return NULL;
}

static int64_t count_of(const struct pfl_io_layer *layer, const char *ending)
{
    int64_t count = 0;
    for (const struct pfl_io_operation *operation = layer->kind->operations; operation->name; operation++)
        count += pfl_str_ends(pfl_cstr(operation->name), ending) ? MAX(layer->sums[operation->column], 0) : 0;
    return count;
}

static bool has_heavy_metadata(const struct pfl_io_job *job, const struct pfl_io_layer *layer)
{
    return layer->files.count && pfl_io_stats_of(job, layer)->metadata_cost > layer->time_by_slowest * HEAVY_METADATA;
}

// Layers above repeat the metadata of those below, so only the one that has most is named.
static pfl_error *examine_metadata(const struct pfl_io_job *job, struct pfl_io_findings *findings)
{
    const struct pfl_io_layer *layer = NULL;
    for (const struct pfl_io_layer *other = job->layers; other <= &job->layers[IO_DFS]; other++) {
        bool repeats = other == &job->layers[IO_MPIIO] && layer;
        if (!repeats && has_heavy_metadata(job, other) &&
            (!layer || pfl_io_stats_of(job, other)->metadata_cost > pfl_io_stats_of(job, layer)->metadata_cost))
            layer = other;
    }
    if (!layer)
        return NULL;
    const struct pfl_io_file_stats *stats = pfl_io_stats_of(job, layer);
    SCOPED_BUFFER(scratch);
    SCOPED_BUFFER(evidence);
    pfl_putf(&evidence, "Metadata takes %s of the time in %s: %s open%s",
             pfl_human_share(stats->metadata_cost / layer->time_by_slowest).text, layer->kind->name,
             pfl_human_count(count_of(layer, "open")).text, pfl_plural(count_of(layer, "open")));
    static const char *const others[] = {"stat", "seek"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (count_of(layer, others[i]))
            pfl_putf(&evidence, ", %s %s%s", pfl_human_count(count_of(layer, others[i])).text, others[i],
                     pfl_plural(count_of(layer, others[i])));
    const char *subject = layer->kind->name;
    if (stats->most_metadata.file) {
        const char *name = pfl_io_name_of(stats->most_metadata.file, &scratch);
        pfl_putf(&evidence, "; the largest part (%s) is on %s",
                 pfl_human_share(stats->most_metadata.cost / stats->metadata_cost).text, name);
        subject = stats->most_metadata.cost > stats->metadata_cost / 2 ? name : subject;
    }
    pfl_putc(&evidence, '.');
    return pfl_io_add_finding(
        findings,
        (struct pfl_io_finding){"metadata_heavy", subject, layer, stats->most_metadata.file, stats->metadata_cost,
                                false,
                                "Keep files open instead of reopening them, let one rank stat or read and "
                                "broadcast, and create fewer files in one folder."},
        &evidence);
}

static pfl_error *examine_file_count(const struct pfl_io_job *job, struct pfl_io_findings *findings,
                                     const struct pfl_io_layer *layer)
{
    const struct pfl_io_file_stats *stats = pfl_io_stats_of(job, layer);
    int64_t files = (int64_t)layer->files.count;
    if (files < MANY_FILES || (files < MANY_FOR_ANY_JOB && files < FILES_PER_RANK * layer->job_ranks))
        return NULL;
    SCOPED_BUFFER(evidence);
    pfl_putf(&evidence, "%s opened %s files, %s for each rank; %s of them moved under 1 MiB.", layer->kind->name,
             pfl_human_count(files).text, pfl_human_count(MAX(files / layer->job_ranks, 1)).text,
             pfl_human_percent(stats->small_files, files).text);
    return pfl_io_add_finding(
        findings,
        (struct pfl_io_finding){"many_files", layer->kind->name, layer, NULL,
                                stats->metadata_cost + stats->small_file_cost, false,
                                "Pack them into a few large files (HDF5, tar shards, SquashFS), or stage them "
                                "on storage local to the node."},
        &evidence);
}

static pfl_error *examine_stdio(const struct pfl_io_job *job, struct pfl_io_findings *findings)
{
    const struct pfl_io_layer *layer = &job->layers[IO_STDIO];
    int64_t bytes = pfl_io_bytes(&layer->traffic), others = 0;
    for (size_t i = 0; i < IO_LAYERS; i++)
        others = i == IO_STDIO ? others : MAX(others, pfl_io_bytes(&job->layers[i].traffic));
    if (bytes < IO_MIB || (double)bytes <= (double)others * HEAVY_STDIO)
        return NULL;
    const struct pfl_io_file *largest = pfl_io_file_at(&layer->files, 0);
    for (size_t i = 1; i < layer->files.count; i++)
        if (pfl_io_bytes(&pfl_io_file_at(&layer->files, i)->traffic) > pfl_io_bytes(&largest->traffic))
            largest = pfl_io_file_at(&layer->files, i);
    SCOPED_BUFFER(scratch);
    SCOPED_BUFFER(evidence);
    pfl_putf(&evidence,
             "%s went through STDIO in %s calls, against %s through any other layer; the largest part (%s) is %s.",
             pfl_human_bytes(bytes).text, pfl_human_count(pfl_io_requests(&layer->traffic)).text,
             pfl_human_bytes(others).text, pfl_human_percent(pfl_io_bytes(&largest->traffic), bytes).text,
             pfl_io_name_of(largest, &scratch));
    double stake = layer->time_by_slowest - job->stats[IO_STDIO].metadata_cost;
    return pfl_io_add_finding(
        findings,
        (struct pfl_io_finding){"stdio_heavy", layer->kind->name, layer, largest, stake, false,
                                "Move bulk data in large binary blocks with POSIX, MPI-IO or HDF5, or at least "
                                "give the stream a buffer of some MiB with setvbuf."},
        &evidence);
}

pfl_error *pfl_io_examine_layers(const struct pfl_io_job *job, struct pfl_io_findings *findings)
{
    TRY(examine_metadata(job, findings));
    static const unsigned openers[] = {IO_POSIX, IO_STDIO, IO_DFS};
    for (size_t i = 0; i < COUNT_OF(openers); i++)
        TRY(examine_file_count(job, findings, &job->layers[openers[i]]));
    TRY(examine_stdio(job, findings));
    return examine_modules(job, findings);
}
