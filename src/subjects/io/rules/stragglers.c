// `straggler`: one rank that the others wait for.
#include <inttypes.h>

#include "subjects/io/rules/remedies.h"
#include "subjects/io/rules/rules.h"

/** "Far above" the others, on a shared file and in the whole job. */
enum { ON_A_FILE = 2, IN_THE_JOB = 3 };
enum { MOST_STRAGGLERS = 3, FEWEST_RANKS = 4, BULK = 256 << 20, USEFUL_WRITERS = 16 };
#define NEARLY_ALL 0.9

struct straggler {
    const struct pfl_io_layer *layer;
    const struct pfl_io_file *file; /**< The one with most at stake; NULL for the rank's own files. */
    struct pfl_io_part part;
    double usual_time, usual_bytes, stake;
    int64_t files;
    bool serial; /**< It does the I/O of the whole job. */
};

// What the other ranks have, weighted by what they have. Idle ranks then do not count, so that one of many aggregators
// of a collective call is compared with its like.
static double usual(double own, double sum, double squares, int64_t ranks)
{
    double rest = MAX(sum - own, 0), mean = rest / (double)(ranks - 1);
    return rest > 0 && squares > 0 ? MIN(MAX((squares - own * own) / rest, mean), rest) : mean;
}

static struct straggler judge(const struct pfl_io_layer *layer, const struct pfl_io_file *file, struct pfl_io_part part)
{
    const struct pfl_io_sharing *sharing = pfl_io_sharing_of(layer, file);
    struct straggler found = {
        layer,
        file,
        part,
        usual(part.time, pfl_io_time(&file->traffic), sharing->time_squares, sharing->ranks),
        usual((double)part.bytes, (double)pfl_io_bytes(&file->traffic), sharing->byte_squares, sharing->ranks),
        .files = 1};
    found.usual_time = MAX(found.usual_time, sharing->fastest_time);
    if (part.rank < 0 || part.rank >= layer->job_ranks)
        return found;
    if (part.time > ON_A_FILE * found.usual_time)
        found.stake = part.time - found.usual_time;
    else if ((double)part.bytes > ON_A_FILE * found.usual_bytes && part.bytes >= IO_MIB)
        found.stake = part.time * (1 - found.usual_bytes / (double)part.bytes);
    return found;
}

static struct straggler of_file(const struct pfl_io_layer *layer, const struct pfl_io_file *file)
{
    const struct pfl_io_sharing *sharing = pfl_io_sharing_of(layer, file);
    if (!sharing || sharing->ranks < 2 || pfl_io_bytes(&file->traffic) <= 0)
        return (struct straggler){0};
    struct straggler slowest = judge(layer, file, sharing->slowest), busiest = judge(layer, file, sharing->busiest);
    return busiest.stake > slowest.stake ? busiest : slowest;
}

// Where most ranks have files of their own, one may have far more to do than the next.
static struct straggler of_job(const struct pfl_io_layer *layer)
{
    size_t count = layer->ranks.count;
    if (count < FEWEST_RANKS || layer->ranks.at[count / 2].time <= 0 || (int64_t)count * 2 < layer->job_ranks ||
        layer->slowest.time <= IN_THE_JOB * layer->ranks.at[1].time)
        return (struct straggler){0};
    const struct pfl_io_rank *next = &layer->ranks.at[1];
    return (struct straggler){layer,
                              NULL,
                              {layer->slowest.rank, pfl_io_bytes(&layer->slowest.traffic), layer->slowest.time},
                              next->time,
                              (double)pfl_io_bytes(&next->traffic),
                              layer->slowest.time - next->time,
                              1};
}

// One rank moves the data of all. Under MPI-IO it may be an aggregator, and a partial layer may lack the other ranks.
static struct straggler of_serial_job(const struct pfl_io_job *job, const struct pfl_io_layer *layer)
{
    const struct pfl_io_traffic *own = &layer->slowest.traffic;
    double all = 0;
    for (const struct pfl_io_layer *other = job->layers; other <= &job->layers[IO_DFS]; other++)
        all = MAX(all, (double)pfl_io_bytes(&other->traffic));
    if (layer->job_ranks < FEWEST_RANKS || !layer->ranks.count || layer->partial || job->layers[IO_MPIIO].files.count ||
        pfl_io_bytes(own) < BULK || (double)pfl_io_bytes(own) < all * NEARLY_ALL ||
        (layer->ranks.count > 1 && layer->slowest.time <= IN_THE_JOB * layer->ranks.at[1].time))
        return (struct straggler){0};
    double stake = pfl_io_data_time(own) * (1 - 1 / (double)MIN(layer->job_ranks, USEFUL_WRITERS));
    return (struct straggler){layer,          NULL,       {layer->slowest.rank, pfl_io_bytes(own), layer->slowest.time},
                              .stake = stake, .files = 1, .serial = true};
}

static int by_rank(const void *left, const void *right)
{
    const struct straggler *a = left, *b = right;
    int order = ORDER(a->part.rank, b->part.rank);
    order = order ? order : ORDER(a->layer, b->layer);
    order = order ? order : ORDER(!a->file, !b->file);
    order = order ? order : ORDER(b->stake, a->stake);
    return order || !a->file ? order : ORDER(a->file->id, b->file->id);
}

static int costliest_first(const void *left, const void *right)
{
    const struct straggler *a = left, *b = right;
    int order = ORDER(b->stake, a->stake);
    return order ? order : by_rank(a, b);
}

// Sums each rank's shared files within a layer, and keeps the layer that has most. Returns how many ranks are left.
static size_t merge(struct straggler *list, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0, end; i < count; i = end) {
        struct straggler sum = list[i];
        for (end = i + 1;
             end < count && list[end].part.rank == sum.part.rank && list[end].layer == sum.layer && list[end].file;
             end++) {
            sum.stake += list[end].stake;
            sum.files++;
        }
        if (!kept || list[kept - 1].part.rank != sum.part.rank)
            list[kept++] = sum;
        else if (sum.stake > list[kept - 1].stake * 1.01) // On a tie, the shared file says more.
            list[kept - 1] = sum;
    }
    return kept;
}

// An aggregator moves the others' data by design. And in a collective call, the slowest rank is one that waited.
static bool is_collective_role(const struct pfl_io_job *job, const struct straggler *found)
{
    const struct pfl_io_file *above =
        found->file ? pfl_io_find_file(&job->layers[IO_MPIIO].files, found->file->id) : NULL;
    if (!above || above->collective <= 0)
        return false;
    bool moved_more = (double)found->part.bytes > ON_A_FILE * found->usual_bytes;
    return found->layer == &job->layers[IO_MPIIO]
               ? !moved_more && above->collective > pfl_io_requests(&above->traffic) / 2
               : moved_more;
}

static const char *remedy_for(const struct pfl_io_job *job, const struct straggler *found)
{
    if (found->serial)
        return "If the other ranks wait for it, let several of them share the reading and writing.";
    struct pfl_io_setting setting = found->file ? pfl_io_setting_of(job, found->layer, found->file)
                                                : (struct pfl_io_setting){.lustre = job->osts.count > 0};
    if ((double)found->part.bytes > ON_A_FILE * found->usual_bytes)
        return setting.mpiio && !setting.collective
                   ? "Divide the data evenly among the ranks, or use collective I/O so that MPI does."
                   : "Divide the data evenly among the ranks.";
    return setting.lustre
               ? "Its share of the data does not explain that, so look at its node, its OSTs and contention for locks."
               : "Its share of the data does not explain that, so look at its node and at contention for locks.";
}

static pfl_error *report(const struct pfl_io_job *job, struct pfl_io_findings *findings, const struct straggler *found)
{
    SCOPED_BUFFER(subject);
    SCOPED_BUFFER(scratch);
    SCOPED_BUFFER(evidence);
    if (found->serial)
        pfl_putf(&evidence, "Rank %" PRId64 " alone moved %s in %s through %s, %s of what all %s ranks moved there.",
                 found->part.rank, pfl_human_bytes(found->part.bytes).text, pfl_human_seconds(found->part.time).text,
                 found->layer->kind->name,
                 pfl_human_percent(found->part.bytes, pfl_io_bytes(&found->layer->traffic)).text,
                 pfl_human_count(found->layer->job_ranks).text);
    else
        pfl_putf(&evidence, "Rank %" PRId64 " moved %s in %s through %s on %s; %s moved %s in %s.", found->part.rank,
                 pfl_human_bytes(found->part.bytes).text, pfl_human_seconds(found->part.time).text,
                 found->layer->kind->name, found->file ? pfl_io_name_of(found->file, &scratch) : "its own files",
                 found->file ? "a typical other rank" : "the next slowest", pfl_human_volume(found->usual_bytes).text,
                 pfl_human_seconds(found->usual_time).text);
    if (found->files > 1)
        pfl_putf(&evidence, " It lags on %s other file%s too.", pfl_human_count(found->files - 1).text,
                 pfl_plural(found->files - 1));
    return pfl_io_add_finding(
        findings,
        (struct pfl_io_finding){"straggler", pfl_buffer_set(&subject, "rank %" PRId64, found->part.rank), found->layer,
                                found->file, MIN(found->stake, found->layer->time_by_slowest), false,
                                remedy_for(job, found)},
        &evidence);
}

pfl_error *pfl_io_examine_ranks(const struct pfl_io_job *job, struct pfl_io_findings *findings)
{
    SCOPED_VEC VEC(struct straggler) list = {0};
    for (const struct pfl_io_layer *layer = job->layers; layer <= &job->layers[IO_DFS]; layer++) {
        const struct pfl_io_file_stats *stats = pfl_io_stats_of(job, layer);
        size_t count = stats->candidates.count;
        for (size_t i = 0; i <= count; i++) {
            struct straggler found = i < count ? of_file(layer, stats->candidates.at[i]) : of_job(layer);
            if (i == count && found.stake <= 0)
                found = of_serial_job(job, layer);
            if (found.stake > 0 && !is_collective_role(job, &found))
                TRY(VEC_PUSH(&list, found));
        }
    }
    VEC_SORT(&list, by_rank);
    list.count = merge(list.at, list.count);
    VEC_SORT(&list, costliest_first);
    for (size_t i = 0; i < MIN(list.count, MOST_STRAGGLERS); i++)
        TRY(report(job, findings, &list.at[i]));
    return NULL;
}
