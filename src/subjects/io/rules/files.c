// The rules whose subject is a file. Where many files have one fault, they make one finding together.
#include "subjects/io/rules/rules.h"

#define SMALL_SHARE 0.1
#define MISALIGNED_SHARE 0.1
#define RANDOM_SHARE 0.2
#define COLLECTIVE_SHARE 0.2
/** Among many files with one fault, one that has this share of the I/O time stands alone. */
#define SHARE_OF_ITS_OWN 0.2
enum { FEW_FILES = 3, MANY_SMALL = 1000, MANY_INDEPENDENT = 100 };
enum {
    RANKS_PER_STRIPE = 4,
    FEW_STRIPES = 2,
    SOME_STRIPES = 8,
    MANY_RANKS = 64,
    BYTES_PER_STRIPE = 64 << 20,
    USEFUL_STRIPES = 16
};

/** What a rule found in a file, or in several. The meaning of `part` and `whole` is the rule's. */
struct fault {
    const struct pfl_io_file *file;
    double stake;
    int64_t part, whole, bytes, files;
    bool mild;
};

/** A file under examination. */
struct candidate {
    const struct pfl_io_job *job;
    const struct pfl_io_layer *layer;
    const struct pfl_io_file *file;
    int64_t requests, ranks;
    double weight, data_cost;
};

struct file_rule {
    const char *name;
    unsigned layers;
    int64_t floor; /**< A finding needs a `part` above this. */
    /** Its stake is 0 if there is no fault. */
    struct fault (*examine)(const struct candidate *candidate);
    void (*explain)(struct pfl_buffer *out, const struct fault *fault, const char *layer, const char *files);
    const char *remedy;
};

// What so many of a file's requests cost besides their bytes, taking a request to cost as much as moving 1 MiB.
static double overhead_of(const struct candidate *candidate, int64_t requests)
{
    double megabytes = (double)pfl_io_bytes(&candidate->file->traffic) / IO_MIB;
    return candidate->data_cost * (double)MIN(requests, candidate->requests) /
           ((double)candidate->requests + megabytes);
}

static bool is_often(const struct candidate *candidate, int64_t count, double share)
{
    return count >= IO_FEWEST_REQUESTS && candidate->requests > 0 &&
           (double)count > (double)candidate->requests * share;
}

static struct fault of_requests(const struct candidate *candidate, int64_t count, double stake)
{
    return (struct fault){candidate->file, stake, count, candidate->requests, pfl_io_bytes(&candidate->file->traffic)};
}

// What matters is what reaches the file system, so MPI-IO counts only where POSIX has no record.
static struct fault find_small(const struct candidate *candidate)
{
    const struct pfl_io_file *file = candidate->file;
    if (!is_often(candidate, file->small, SMALL_SHARE) ||
        (*candidate->layer->kind->table == TABLE_mpiio &&
         (file->collective > candidate->requests / 2 ||
          pfl_io_find_file(&candidate->job->layers[IO_POSIX].files, file->id))))
        return (struct fault){0};
    return of_requests(candidate, file->small, overhead_of(candidate, file->small));
}

static void put_requests(struct pfl_buffer *out, const struct fault *fault, const char *layer, const char *files,
                         const char *what)
{
    pfl_putf(out, "%s of the %s %s requests (%s) to %s %s; the mean size is %s.", pfl_human_count(fault->part).text,
             pfl_human_count(fault->whole).text, layer, pfl_human_percent(fault->part, fault->whole).text, files, what,
             pfl_human_bytes(fault->bytes / MAX(fault->whole, 1)).text);
}

static void explain_small(struct pfl_buffer *out, const struct fault *fault, const char *layer, const char *files)
{
    put_requests(out, fault, layer, files, "are under 1 MiB");
}

// A misaligned request splits a block at each end. Small ones cannot help it, and making them larger comes first.
static struct fault find_misaligned(const struct candidate *candidate)
{
    const struct pfl_io_file *file = candidate->file;
    if (!is_often(candidate, file->misaligned, MISALIGNED_SHARE))
        return (struct fault){0};
    double share = MIN((double)file->misaligned / (double)candidate->requests, 1);
    double stake = MIN(candidate->data_cost * share / 2, 2 * overhead_of(candidate, file->misaligned));
    struct fault fault = of_requests(candidate, file->misaligned, stake);
    fault.mild = file->small > MANY_SMALL && file->small > file->misaligned / 2;
    return fault;
}

static void explain_misaligned(struct pfl_buffer *out, const struct fault *fault, const char *layer, const char *files)
{
    put_requests(out, fault, layer, files, "do not start on a block of the file system");
}

static struct fault find_random(const struct candidate *candidate)
{
    int64_t count = candidate->file->out_of_order;
    return is_often(candidate, count, RANDOM_SHARE) ? of_requests(candidate, count, overhead_of(candidate, count))
                                                    : (struct fault){0};
}

static void explain_random(struct pfl_buffer *out, const struct fault *fault, const char *layer, const char *files)
{
    put_requests(out, fault, layer, files, "go back to an earlier offset");
}

static struct fault find_redundant(const struct candidate *candidate)
{
    const struct pfl_io_file *file = candidate->file;
    int64_t read = file->traffic.bytes_read, extent = file->last_read + 1;
    if (!pfl_io_was_read_again(file))
        return (struct fault){0};
    return (struct fault){file, file->traffic.read_time * candidate->weight * (1 - (double)extent / (double)read), read,
                          extent};
}

static void explain_redundant(struct pfl_buffer *out, const struct fault *fault, const char *layer, const char *files)
{
    pfl_putf(out, "%s read %s from %s, ", layer, pfl_human_bytes(fault->part).text, files);
    pfl_put_fixed(out, (double)fault->part / (double)fault->whole, 1);
    pfl_putf(out, " times the extent of %s.", pfl_human_bytes(fault->whole).text);
}

// Large independent requests need no help from other ranks.
static struct fault find_independent(const struct candidate *candidate)
{
    int64_t independent = candidate->requests - candidate->file->collective;
    if (candidate->ranks < 2 || !is_often(candidate, independent, 1 - COLLECTIVE_SHARE))
        return (struct fault){0};
    struct fault fault = of_requests(candidate, independent, overhead_of(candidate, independent));
    fault.mild = fault.bytes / candidate->requests >= IO_MIB;
    return fault;
}

static void explain_independent(struct pfl_buffer *out, const struct fault *fault, const char *layer, const char *files)
{
    put_requests(out, fault, layer, files, "are independent, although ranks share the file");
}

// The layout is Lustre's and the offsets are POSIX's, but under MPI-IO the ranks wait there.
static struct fault find_narrow(const struct candidate *candidate)
{
    const struct pfl_io_file *file = candidate->file,
                             *below = pfl_io_find_file(&candidate->job->layers[IO_POSIX].files, file->id);
    bool above = *candidate->layer->kind->table == TABLE_mpiio;
    if (candidate->ranks < RANKS_PER_STRIPE ||
        (!above && pfl_io_find_file(&candidate->job->layers[IO_MPIIO].files, file->id)))
        return (struct fault){0};
    int64_t stripes = pfl_io_stripes_of(&candidate->job->striping, below ? below : file),
            bytes = pfl_io_bytes(&file->traffic);
    if (!stripes || stripes > SOME_STRIPES || bytes / stripes < BYTES_PER_STRIPE ||
        candidate->ranks / stripes < (stripes <= FEW_STRIPES ? RANKS_PER_STRIPE : MANY_RANKS))
        return (struct fault){0};
    double kept = (double)stripes / (double)MIN(candidate->ranks, USEFUL_STRIPES);
    return (struct fault){file, candidate->data_cost * (1 - kept), stripes, candidate->ranks, bytes};
}

static void explain_narrow(struct pfl_buffer *out, const struct fault *fault, const char *layer, const char *files)
{
    int64_t stripes = fault->part / fault->files;
    pfl_putf(out, "%s ranks moved %s through %s, striped over only %s OST%s%s.",
             pfl_human_count(fault->whole / fault->files).text, pfl_human_bytes(fault->bytes).text, files,
             pfl_human_count(stripes).text, pfl_plural(stripes), fault->files > 1 ? " each" : "");
}

static const struct file_rule rules[] = {
    {"small_requests", 1 << IO_POSIX | 1 << IO_MPIIO | 1 << IO_DFS, MANY_SMALL, find_small, explain_small,
     "Gather them into requests of 1 MiB or more: buffer in the program, or use collective MPI-IO or larger HDF5 "
     "chunks."},
    {"misaligned", 1 << IO_POSIX, 0, find_misaligned, explain_misaligned,
     "Pad headers and records to the block or stripe size (H5Pset_alignment, nc_var_align_size, striping_unit)."},
    {"random_access", 1 << IO_POSIX, 0, find_random, explain_random,
     "Sort the requests by offset, or read a large range once and pick from it in memory."},
    {"redundant_reads", 1 << IO_POSIX | 1 << IO_STDIO, 0, find_redundant, explain_redundant,
     "Read the data once and keep it in memory, or read it on one rank and broadcast it."},
    {"no_collectives", 1 << IO_MPIIO, MANY_INDEPENDENT - 1, find_independent, explain_independent,
     "Use MPI_File_write_all and MPI_File_read_all (in HDF5, H5FD_MPIO_COLLECTIVE), so that MPI can merge them."},
    {"narrow_striping", 1 << IO_POSIX | 1 << IO_MPIIO, 0, find_narrow, explain_narrow,
     "Stripe wider before the file is created: `lfs setstripe -c 16 FOLDER`, or the hint striping_factor."},
};

typedef VEC(struct fault) fault_list;

static int costliest_first(const void *left, const void *right)
{
    const struct fault *a = left, *b = right;
    int order = ORDER(b->stake, a->stake);
    return order ? order : ORDER(a->file->id, b->file->id);
}

static pfl_error *report(struct pfl_io_findings *findings, const struct pfl_io_layer *layer,
                         const struct file_rule *rule, const struct fault *fault)
{
    if (!fault->files || fault->part <= rule->floor)
        return NULL;
    SCOPED_BUFFER(scratch);
    SCOPED_BUFFER(files);
    SCOPED_BUFFER(evidence);
    const char *name = pfl_io_name_of(fault->file, &scratch);
    pfl_puts(&files, name);
    if (fault->files > 1)
        pfl_putf(&files, " and %s other file%s", pfl_human_count(fault->files - 1).text, pfl_plural(fault->files - 1));
    rule->explain(&evidence, fault, layer->kind->name, pfl_buffer_cstr(&files));
    return pfl_io_add_finding(
        findings,
        (struct pfl_io_finding){rule->name, name, layer, fault->file, fault->stake, fault->mild, rule->remedy},
        &evidence);
}

static pfl_error *report_all(struct pfl_io_findings *findings, const struct pfl_io_layer *layer,
                             const struct file_rule *rule, fault_list *faults)
{
    VEC_SORT(faults, costliest_first);
    size_t notable = 0;
    for (size_t i = 0; i < faults->count; i++)
        notable += pfl_io_matters(findings, faults->at[i].stake);
    struct fault rest = {0};
    for (const struct fault *fault = faults->at; fault && fault < faults->at + faults->count; fault++) {
        bool alone = notable <= FEW_FILES ? pfl_io_matters(findings, fault->stake)
                                          : fault->stake >= findings->io_time * SHARE_OF_ITS_OWN;
        if (alone && fault->part > rule->floor) {
            TRY(report(findings, layer, rule, fault));
        } else if (!rest.files) {
            rest = *fault;
        } else {
            rest.files++;
            rest.stake += fault->stake;
            rest.part += fault->part;
            rest.whole += fault->whole;
            rest.bytes += fault->bytes;
        }
    }
    return report(findings, layer, rule, &rest);
}

static pfl_error *gather(const struct pfl_io_job *job, unsigned number, fault_list *faults)
{
    const struct pfl_io_layer *layer = &job->layers[number];
    const struct pfl_io_file_stats *stats = &job->stats[number];
    for (size_t i = 0; i < stats->candidates.count; i++) {
        const struct pfl_io_file *file = stats->candidates.at[i];
        struct candidate candidate = {job,
                                      layer,
                                      file,
                                      pfl_io_requests(&file->traffic),
                                      pfl_io_ranks_of(layer, file),
                                      pfl_io_weight(layer, file)};
        candidate.data_cost = pfl_io_data_time(&file->traffic) * candidate.weight;
        for (size_t rule = 0; rule < COUNT_OF(rules); rule++) {
            struct fault fault = rules[rule].layers >> number & 1 ? rules[rule].examine(&candidate) : (struct fault){0};
            fault.files = 1;
            if (fault.stake > 0)
                TRY(VEC_PUSH(&faults[rule], fault));
        }
    }
    return NULL;
}

pfl_error *pfl_io_examine_files(const struct pfl_io_job *job, struct pfl_io_findings *findings)
{
    pfl_error *error = NULL;
    for (unsigned layer = 0; layer <= IO_DFS && !error; layer++) {
        fault_list faults[COUNT_OF(rules)] = {0};
        error = gather(job, layer, faults);
        for (size_t rule = 0; rule < COUNT_OF(rules); rule++) {
            error = error ? error : report_all(findings, &job->layers[layer], &rules[rule], &faults[rule]);
            free(faults[rule].at);
        }
    }
    return error;
}
