// The rules whose subject is a file. Where many files have one fault, they make one finding together.
#include "subjects/io/rules/remedies.h"
#include "subjects/io/rules/rules.h"

#define SMALL_SHARE 0.1
#define MISALIGNED_SHARE 0.1
#define RANDOM_SHARE 0.2
#define COLLECTIVE_SHARE 0.2
#define SYNCED_SHARE 0.1
#define AMPLIFIED 1.5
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
    double alone;   /**< The stake for the rank that has the file to itself; 0 if it is shared. */
    double imports; /**< The share of the stake that is in Python's modules. */
};

/** Causes come before their symptoms. */
enum { AMPLIFICATION, FREQUENT_SYNC, SMALL, MISALIGNED, RANDOM, REDUNDANT, INDEPENDENT, NARROW, RULES };

/** A file under examination. */
struct candidate {
    const struct pfl_io_job *job;
    const struct pfl_io_layer *layer;
    const struct pfl_io_file *file;
    int64_t requests, ranks;
    struct pfl_io_times costs;
    double data_cost;
};

struct file_rule {
    const char *name;
    unsigned layers;
    int floor; /**< A finding needs a `part` above this. */
    /** Its stake is 0 if there is no fault. */
    struct fault (*examine)(const struct candidate *candidate);
    void (*explain)(struct pfl_buffer *out, const struct fault *fault, const char *layer, const char *files);
    void (*remedy)(struct pfl_buffer *out, struct pfl_io_setting setting);
    unsigned symptoms; /**< The rules that it silences in the same file. */
};

static double overhead_of(const struct candidate *candidate, int64_t requests)
{
    return candidate->data_cost * pfl_io_overhead_share(&candidate->file->traffic, requests);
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

static double excess(int64_t moved, int64_t asked)
{
    return moved > asked ? 1 - (double)asked / (double)moved : 0;
}

// To serve a request with gaps, MPI reads the whole range, and for a write then writes it back. Such reads return
// nothing where the file is new, but still take time. A program's own POSIX reads of what it wrote are no such thing.
static struct fault find_amplified(const struct candidate *candidate)
{
    const struct pfl_io_layer *mpiio = &candidate->job->layers[IO_MPIIO];
    const struct pfl_io_file *above = pfl_io_find_file(&mpiio->files, candidate->file->id);
    if (!above || (mpiio->partial && pfl_io_ranks_of(mpiio, above) < candidate->ranks))
        return (struct fault){0};
    const struct pfl_io_traffic *moved = &candidate->file->traffic, *asked = &above->traffic;
    bool rewrites =
        asked->bytes_written > 0 && moved->bytes_written > asked->bytes_written && moved->reads > moved->writes / 2;
    rewrites |= asked->bytes_written > 0 && moved->reads > 0 &&
                (double)moved->bytes_written >= (double)asked->bytes_written * AMPLIFIED;
    bool sieves = asked->bytes_read > 0 && (double)moved->bytes_read >= (double)asked->bytes_read * AMPLIFIED;
    if ((!rewrites && !sieves) || pfl_io_bytes(asked) <= 0 ||
        (double)pfl_io_bytes(moved) < (double)pfl_io_bytes(asked) * AMPLIFIED)
        return (struct fault){0};
    double stake = candidate->costs.read * (asked->bytes_read ? excess(moved->bytes_read, asked->bytes_read) : 1) +
                   candidate->costs.write * (rewrites ? excess(moved->bytes_written, asked->bytes_written) : 0);
    return (struct fault){candidate->file, stake, pfl_io_bytes(moved), pfl_io_bytes(asked)};
}

static void explain_amplified(struct pfl_buffer *out, const struct fault *fault, const char *layer, const char *files)
{
    pfl_putf(out, "The program asked MPI-IO for %s on %s, but POSIX moved %s, ", pfl_human_bytes(fault->whole).text,
             files, pfl_human_bytes(fault->part).text);
    pfl_put_fixed(out, (double)fault->part / (double)fault->whole, 1);
    pfl_puts(out, " times as much. Unless the program also uses POSIX there itself, that is data sieving: MPI reads "
                  "the gaps between the pieces of a request too");
    const struct pfl_io_traffic *moved = &fault->file->traffic;
    if (moved->bytes_written > 0)
        pfl_puts(out, ", and writes them back");
    if (moved->bytes_written > 0 && fault->files == 1 && pfl_io_data_time(moved) > 0)
        pfl_putf(out, ". Reading takes %s of POSIX's time in reads and writes",
                 pfl_human_share(moved->read_time / pfl_io_data_time(moved)).text);
    pfl_putc(out, '.');
}

// Darshan counts a sync's time as writing. A sync is taken to cost as much as a request.
static struct fault find_syncs(const struct candidate *candidate)
{
    const struct pfl_io_traffic *traffic = &candidate->file->traffic;
    int64_t syncs = candidate->file->syncs;
    if (syncs / candidate->ranks < IO_FEWEST_REQUESTS || traffic->writes <= 0 ||
        (double)syncs <= (double)traffic->writes * SYNCED_SHARE)
        return (struct fault){0};
    double share = (double)syncs / ((double)syncs + (double)traffic->writes + (double)traffic->bytes_written / IO_MIB);
    return (struct fault){candidate->file, candidate->costs.write * share, syncs, traffic->writes,
                          traffic->bytes_written};
}

static void explain_syncs(struct pfl_buffer *out, const struct fault *fault, const char *layer, const char *files)
{
    pfl_putf(out, "%s calls of fsync or fdatasync went with %s write%s to %s, one for every %s.",
             pfl_human_count(fault->part).text, pfl_human_count(fault->whole).text, pfl_plural(fault->whole), files,
             pfl_human_bytes(fault->bytes / fault->part).text);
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
    if (!is_often(candidate, file->misaligned, MISALIGNED_SHARE) || file->small > file->misaligned / 2)
        return (struct fault){0};
    double share = MIN((double)file->misaligned / (double)candidate->requests, 1);
    double stake = MIN(candidate->data_cost * share / 2, 2 * overhead_of(candidate, file->misaligned));
    return of_requests(candidate, file->misaligned, stake);
}

static void explain_misaligned(struct pfl_buffer *out, const struct fault *fault, const char *layer, const char *files)
{
    put_requests(out, fault, layer, files, "do not start on a block of the file system");
}

// Each further pass over a file has to go back once, and no order would spare it that.
static struct fault find_random(const struct candidate *candidate)
{
    int64_t count = candidate->file->out_of_order;
    return is_often(candidate, count - pfl_io_repeats(candidate->file), RANDOM_SHARE)
               ? of_requests(candidate, count, overhead_of(candidate, count))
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
    return (struct fault){file, candidate->costs.read * excess(read, extent), read, extent};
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
    if (candidate->ranks < 2 || !is_often(candidate, independent, 1 - COLLECTIVE_SHARE) ||
        pfl_io_bytes(&candidate->file->traffic) / candidate->requests >= IO_MIB)
        return (struct fault){0};
    return of_requests(candidate, independent, overhead_of(candidate, independent));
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

static const struct file_rule rules[RULES] = {
    [AMPLIFICATION] = {"amplification", 1 << IO_POSIX, 0, find_amplified, explain_amplified, pfl_io_remedy_amplified,
                       1 << SMALL | 1 << MISALIGNED | 1 << RANDOM | 1 << REDUNDANT},
    [FREQUENT_SYNC] = {"frequent_sync", 1 << IO_POSIX, 0, find_syncs, explain_syncs, pfl_io_remedy_syncs,
                       1 << MISALIGNED},
    [SMALL] = {"small_requests", 1 << IO_POSIX | 1 << IO_MPIIO | 1 << IO_DFS, MANY_SMALL, find_small, explain_small,
               pfl_io_remedy_small},
    [MISALIGNED] = {"misaligned", 1 << IO_POSIX, 0, find_misaligned, explain_misaligned, pfl_io_remedy_misaligned},
    [RANDOM] = {"random_access", 1 << IO_POSIX, 0, find_random, explain_random, pfl_io_remedy_random},
    [REDUNDANT] = {"redundant_reads", 1 << IO_POSIX | 1 << IO_STDIO, 0, find_redundant, explain_redundant,
                   pfl_io_remedy_redundant},
    [INDEPENDENT] = {"no_collectives", 1 << IO_MPIIO, MANY_INDEPENDENT - 1, find_independent, explain_independent,
                     pfl_io_remedy_independent},
    [NARROW] = {"narrow_striping", 1 << IO_POSIX | 1 << IO_MPIIO, 0, find_narrow, explain_narrow, pfl_io_remedy_narrow},
};

typedef VEC(struct fault) fault_list;

static int costliest_first(const void *left, const void *right)
{
    const struct fault *a = left, *b = right;
    int order = ORDER(b->stake, a->stake);
    return order ? order : ORDER(a->file->id, b->file->id);
}

static pfl_error *report(const struct pfl_io_job *job, struct pfl_io_findings *findings,
                         const struct pfl_io_layer *layer, const struct file_rule *rule, const struct fault *fault)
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
    SCOPED_BUFFER(remedy);
    rule->remedy(&remedy, pfl_io_setting_of(job, layer, fault->file));
    const char *advice = fault->imports > 0.5 ? IO_REMEDY_FOR_IMPORTS : pfl_buffer_cstr(&remedy);
    TRY(pfl_buffer_check(&remedy));
    return pfl_io_add_finding(
        findings, (struct pfl_io_finding){rule->name, name, layer, fault->file, fault->stake, false, advice},
        &evidence);
}

static pfl_error *report_all(const struct pfl_io_job *job, struct pfl_io_findings *findings,
                             const struct pfl_io_layer *layer, const struct file_rule *rule, fault_list *faults)
{
    VEC_SORT(faults, costliest_first);
    size_t notable = 0;
    for (size_t i = 0; i < faults->count; i++)
        notable += pfl_io_matters(findings, faults->at[i].stake);
    struct fault rest = {0};
    SCOPED_FREE double *by_rank =
        NULL; // Files of different ranks are used side by side, so their stakes do not add up.
    if (faults->count)
        TRY(ALLOCATE(by_rank, (size_t)layer->job_ranks));
    double shared = 0, longest = 0;
    for (const struct fault *fault = faults->at; fault && fault < faults->at + faults->count; fault++) {
        bool alone = notable <= FEW_FILES ? pfl_io_matters(findings, fault->stake)
                                          : fault->stake >= findings->io_time * SHARE_OF_ITS_OWN;
        if (alone && fault->part > rule->floor) {
            TRY(report(job, findings, layer, rule, fault));
            continue;
        }
        if (fault->alone > 0 && fault->file->rank >= 0 && fault->file->rank < layer->job_ranks) {
            by_rank[fault->file->rank] += fault->alone;
            longest = MAX(longest, by_rank[fault->file->rank]);
        } else {
            shared += fault->stake;
        }
        if (!rest.files) {
            rest = *fault;
        } else {
            rest.files++;
            rest.imports = (rest.imports * rest.stake + fault->imports * fault->stake) / (rest.stake + fault->stake);
            rest.stake += fault->stake;
            rest.part += fault->part;
            rest.whole += fault->whole;
            rest.bytes += fault->bytes;
        }
    }
    rest.stake = MIN(rest.stake, shared + longest);
    return report(job, findings, layer, rule, &rest);
}

// A file's cost spreads the slowest rank's time over the files of all ranks, so it can pass what any rank spent there.
static void bound_stake(const struct candidate *candidate, struct fault *fault)
{
    const struct pfl_io_sharing *sharing = pfl_io_sharing_of(candidate->layer, candidate->file);
    double part = fault->stake / candidate->data_cost;
    if (!sharing)
        fault->alone = part * pfl_io_data_time(&candidate->file->traffic);
    else if (!sharing->reduced)
        fault->stake = MIN(fault->stake, part * sharing->slowest.time);
}

static pfl_error *gather(const struct pfl_io_job *job, const struct pfl_io_findings *findings, unsigned number,
                         fault_list *faults)
{
    const struct pfl_io_layer *layer = &job->layers[number];
    const struct pfl_io_file_stats *stats = &job->stats[number];
    for (size_t i = 0; i < stats->candidates.count; i++) {
        const struct pfl_io_file *file = stats->candidates.at[i];
        struct candidate candidate = {
            job, layer, file, pfl_io_requests(&file->traffic), pfl_io_ranks_of(layer, file), pfl_io_costs(layer, file)};
        candidate.data_cost = candidate.costs.read + candidate.costs.write;
        double explained[RULES] = {0}; // Up to this stake, a cause speaks for the rule.
        for (size_t rule = 0; rule < COUNT_OF(rules); rule++) {
            struct fault fault = rules[rule].layers >> number & 1 ? rules[rule].examine(&candidate) : (struct fault){0};
            fault.files = 1;
            if (fault.stake <= explained[rule] || isnan(fault.stake))
                continue;
            bound_stake(&candidate, &fault);
            fault.imports = pfl_io_is_import(file);
            TRY(VEC_PUSH(&faults[rule], fault));
            for (size_t symptom = rule + 1; rules[rule].symptoms >> symptom; symptom++)
                if (rules[rule].symptoms >> symptom & 1)
                    explained[symptom] =
                        MAX(explained[symptom], pfl_io_matters(findings, fault.stake) ? INFINITY : fault.stake);
        }
    }
    return NULL;
}

pfl_error *pfl_io_examine_files(const struct pfl_io_job *job, struct pfl_io_findings *findings)
{
    pfl_error *error = NULL;
    for (unsigned layer = 0; layer <= IO_DFS && !error; layer++) {
        fault_list faults[COUNT_OF(rules)] = {0};
        error = gather(job, findings, layer, faults);
        for (size_t rule = 0; rule < COUNT_OF(rules); rule++) {
            error = error ? error : report_all(job, findings, &job->layers[layer], &rules[rule], &faults[rule]);
            free(faults[rule].at);
        }
    }
    return error;
}
