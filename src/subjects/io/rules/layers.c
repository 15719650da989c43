// The rules that look at a whole layer.
#include "subjects/io/rules/remedies.h"
#include "subjects/io/rules/rules.h"

#define HEAVY_METADATA 0.3
#define HEAVY_STDIO 0.1
#define PART_WORTH_NAMING 0.1
enum { MANY_FILES = 1000, FILES_PER_RANK = 4, MANY_FOR_ANY_JOB = 10000, LARGE_FILE = 64 << 20 };
/** Calls of one rank on one file, and files of one rank. */
enum { REPEATED_CALLS = 10, SEVERAL_FILES = 16 };

static int64_t count_of(const struct pfl_io_layer *layer, const char *ending)
{
    int64_t count = 0;
    for (const struct pfl_io_operation *operation = layer->kind->operations; operation->name; operation++)
        count += pfl_str_ends(pfl_cstr(operation->name), ending) ? MAX(layer->counts.sums[operation->column], 0) : 0;
    return count;
}

static bool has_heavy_metadata(const struct pfl_io_job *job, const struct pfl_io_layer *layer)
{
    return layer->files.count && pfl_io_stats_of(job, layer)->metadata_cost > layer->time_by_slowest * HEAVY_METADATA;
}

// NULL where the calls are few, so that the program can hardly make fewer.
static const char *remedy_for_metadata(const struct pfl_io_layer *layer)
{
    double uses = (double)layer->everyone.files * (double)layer->job_ranks;
    for (size_t i = 0; i < layer->ranks.count; i++)
        uses += (double)layer->ranks.at[i].files;
    if ((double)count_of(layer, "open") >= uses * REPEATED_CALLS)
        return "Keep files open instead of reopening them.";
    if ((double)count_of(layer, "stat") >= uses * REPEATED_CALLS)
        return "Stat each file once and keep the answer, instead of polling it.";
    if ((double)count_of(layer, "seek") >= uses * REPEATED_CALLS)
        return "Seek less: read or write longer ranges in order.";
    if (uses >= (double)layer->job_ranks * SEVERAL_FILES)
        return "Open fewer files: pack them into one, or keep them on storage local to the node.";
    return NULL;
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
    if (stats->most_metadata.file && stats->most_metadata.cost >= stats->metadata_cost * PART_WORTH_NAMING) {
        const char *name = pfl_io_name_of(stats->most_metadata.file, &scratch);
        pfl_putf(&evidence, "; the largest part (%s) is on %s",
                 pfl_human_share(stats->most_metadata.cost / stats->metadata_cost).text, name);
        subject = stats->most_metadata.cost > stats->metadata_cost / 2 ? name : subject;
    }
    pfl_putc(&evidence, '.');
    const char *remedy = remedy_for_metadata(layer);
    if (remedy && stats->import_time > layer->traffic.metadata_time / 2)
        remedy = IO_REMEDY_FOR_IMPORTS;
    if (!remedy && layer->counts.impossible.count) // Its share may be large only because other times were set aside.
        return NULL;
    return pfl_io_add_finding(
        findings,
        (struct pfl_io_finding){
            "metadata_heavy", subject, layer, stats->most_metadata.file, stats->metadata_cost, !remedy,
            remedy ? remedy : "The calls are few but slow. If other runs show the same, tell the administrators."},
        &evidence);
}

static pfl_error *examine_file_count(const struct pfl_io_job *job, struct pfl_io_findings *findings,
                                     const struct pfl_io_layer *layer)
{
    const struct pfl_io_file_stats *stats = pfl_io_stats_of(job, layer);
    int64_t files = (int64_t)layer->files.count;
    if (files < MANY_FILES || (files < MANY_FOR_ANY_JOB && files < FILES_PER_RANK * layer->job_ranks) ||
        pfl_io_bytes(&layer->traffic) / files >= LARGE_FILE)
        return NULL;
    SCOPED_BUFFER(evidence);
    pfl_putf(&evidence, "%s has records of %s files", layer->kind->name, pfl_human_count(files).text);
    if (layer->job_ranks > 1 && files >= layer->job_ranks)
        pfl_putf(&evidence, ", %s for each rank", pfl_human_count(files / layer->job_ranks).text);
    pfl_putf(&evidence, "; %s of them moved under 1 MiB.", pfl_human_percent(stats->small_files, files).text);
    bool is_all = stats->small_file_cost >= stats->data_cost;
    double stake = is_all ? layer->time_by_slowest : stats->metadata_cost + stats->small_file_cost;
    return pfl_io_add_finding(
        findings,
        (struct pfl_io_finding){"many_files", layer->kind->name, layer, NULL, stake, false,
                                "Pack them into a few large files (tar shards, SquashFS), or stage them "
                                "on storage local to the node."},
        &evidence);
}

static const char *remedy_for_stream(const struct pfl_io_layer *layer, const struct pfl_io_file *file)
{
    struct pfl_str name = pfl_cstr(file->name ? file->name : "");
    if (pfl_str_is(name, "<STDOUT>") || pfl_str_is(name, "<STDERR>"))
        return "Print less, or less often, and write results to a file.";
    if (file->traffic.writes > file->traffic.reads && count_of(layer, "flush") > layer->traffic.writes / 2)
        return "Call fflush less often: after nearly every write, it leaves the stream's buffer nothing to gather.";
    return "Move bulk data in large binary blocks, or at least give the stream a buffer of some MiB with setvbuf.";
}

static pfl_error *examine_stdio(const struct pfl_io_job *job, struct pfl_io_findings *findings)
{
    const struct pfl_io_layer *layer = &job->layers[IO_STDIO];
    int64_t bytes = pfl_io_bytes(&layer->traffic), others = 0;
    for (size_t i = 0; i < IO_LAYERS; i++)
        others = i == IO_STDIO ? others : MAX(others, pfl_io_bytes(&job->layers[i].traffic));
    if (bytes < IO_MIB || (double)bytes <= (double)others * HEAVY_STDIO)
        return NULL;
    // Large calls pass the stream's buffer by, and cost no more than those of POSIX.
    struct pfl_io_ranked worst = {0};
    struct pfl_io_traffic small = {0};
    double stake = 0;
    for (size_t i = 0; i < layer->files.count; i++) {
        const struct pfl_io_file *file = pfl_io_file_at(&layer->files, i);
        int64_t calls = pfl_io_requests(&file->traffic);
        if (calls < IO_FEWEST_REQUESTS || pfl_io_bytes(&file->traffic) / calls >= IO_MIB)
            continue;
        double overhead = pfl_io_data_cost(layer, file) * pfl_io_overhead_share(&file->traffic, calls);
        pfl_io_add(&small, &file->traffic);
        stake += overhead;
        if (overhead > worst.cost)
            worst = (struct pfl_io_ranked){overhead, file};
    }
    if (!worst.file)
        return NULL;
    SCOPED_BUFFER(scratch);
    SCOPED_BUFFER(evidence);
    pfl_putf(&evidence,
             "%s went through STDIO in %s calls with a mean size of %s; the largest part of their cost (%s) is on %s.",
             pfl_human_bytes(pfl_io_bytes(&small)).text, pfl_human_count(pfl_io_requests(&small)).text,
             pfl_human_bytes(pfl_io_bytes(&small) / MAX(pfl_io_requests(&small), 1)).text,
             pfl_human_share(worst.cost / stake).text, pfl_io_name_of(worst.file, &scratch));
    return pfl_io_add_finding(findings,
                              (struct pfl_io_finding){"stdio_heavy", layer->kind->name, layer, worst.file, stake, false,
                                                      remedy_for_stream(layer, worst.file)},
                              &evidence);
}

pfl_error *pfl_io_examine_layers(const struct pfl_io_job *job, struct pfl_io_findings *findings)
{
    TRY(examine_metadata(job, findings));
    static const unsigned openers[] = {IO_POSIX, IO_STDIO, IO_DFS};
    for (size_t i = 0; i < COUNT_OF(openers); i++)
        TRY(examine_file_count(job, findings, &job->layers[openers[i]]));
    return examine_stdio(job, findings);
}
