// `hot_ost`: a Lustre target that is slower than the others, or has more than its part of the data.
#include <inttypes.h>

#include "subjects/io/rules/rules.h"

enum { FAR_ABOVE = 3, FEWEST_TO_COMPARE = 4, FEWEST_FILES = 4, LEAST_BYTES = 16 << 20, MOST_REPORTED = 3 };

struct hot_ost {
    const struct pfl_io_ost *ost;
    bool slow;
    double stake, usual; /**< Seconds per byte if it is slow, else bytes. */
};

static double bytes_of(const struct pfl_io_ost *ost)
{
    return ost->bytes_read + ost->bytes_written;
}

static int ascending(const void *left, const void *right)
{
    return ORDER(*(const double *)left, *(const double *)right);
}

// Small amounts say nothing of a target's speed. Leaves 0 if too few OSTs have more.
static pfl_error *median_seconds_per_byte(const struct pfl_io_job *job, double *out)
{
    SCOPED_VEC VEC(double) costs = {0};
    for (size_t i = 0; i < job->osts.count; i++)
        if (bytes_of(&job->osts.at[i]) >= LEAST_BYTES)
            TRY(VEC_PUSH(&costs, job->osts.at[i].time / bytes_of(&job->osts.at[i])));
    VEC_SORT(&costs, ascending);
    *out = costs.count >= FEWEST_TO_COMPARE ? costs.at[(costs.count - 1) / 2] : 0;
    return NULL;
}

static struct hot_ost judge(const struct pfl_io_job *job, const struct pfl_io_ost *ost, double median, double all_bytes)
{
    double bytes = bytes_of(ost), others = (all_bytes - bytes) / (double)MAX(job->osts.count - 1, 1);
    if (bytes < LEAST_BYTES)
        return (struct hot_ost){0};
    double wait = MAX(ost->cost, ost->longest_wait);
    if (ost->files >= FEWEST_FILES && ost->largest < bytes / 2 && bytes > FAR_ABOVE * others)
        return (struct hot_ost){ost, false, wait * (1 - MAX(others / bytes, 1 / (double)ost->files)), others};
    if (median > 0 && ost->time / bytes > FAR_ABOVE * median)
        return (struct hot_ost){ost, true, wait * (1 - median * bytes / ost->time), median};
    return (struct hot_ost){0};
}

static int costliest_first(const void *left, const void *right)
{
    const struct hot_ost *a = left, *b = right;
    int order = ORDER(b->stake, a->stake);
    return order ? order : ORDER(a->ost, b->ost);
}

static pfl_error *report(const struct pfl_io_job *job, struct pfl_io_findings *findings, const struct hot_ost *hot)
{
    const struct pfl_io_ost *ost = hot->ost;
    SCOPED_BUFFER(subject);
    SCOPED_BUFFER(scratch);
    SCOPED_BUFFER(evidence);
    pfl_puts(&evidence, pfl_buffer_set(&subject, "OST %" PRId64, ost->ost));
    if (hot->slow)
        pfl_putf(&evidence, " served a rank at %s/s, where the median OST gave %s/s.",
                 pfl_human_volume(bytes_of(ost) / ost->time).text, pfl_human_volume(1 / hot->usual).text);
    else if (job->osts.count > 1)
        pfl_putf(&evidence, " took %s, against a mean of %s for the job's other OSTs.",
                 pfl_human_volume(bytes_of(ost)).text, pfl_human_volume(hot->usual).text);
    else
        pfl_putf(&evidence, " took all of the job's %s on Lustre.", pfl_human_volume(bytes_of(ost)).text);
    pfl_putf(&evidence, " It holds %s file%s; the slowest is %s.", pfl_human_count(ost->files).text,
             pfl_plural(ost->files), pfl_io_name_of(ost->slowest_file, &scratch));
    const char *remedy = hot->slow
                             ? "Tell the administrators, since it may be failing, rebuilding or busy with another "
                               "job; until then avoid it with `lfs setstripe -o` or a pool."
                             : "Let Lustre choose where files start (`lfs setstripe -i -1`), or stripe them wider.";
    return pfl_io_add_finding(findings,
                              (struct pfl_io_finding){"hot_ost", pfl_buffer_cstr(&subject), &job->layers[IO_POSIX],
                                                      ost->slowest_file, hot->stake, false, remedy},
                              &evidence);
}

pfl_error *pfl_io_examine_osts(const struct pfl_io_job *job, struct pfl_io_findings *findings)
{
    double median, bytes = 0;
    TRY(median_seconds_per_byte(job, &median));
    for (size_t i = 0; i < job->osts.count; i++)
        bytes += bytes_of(&job->osts.at[i]);
    SCOPED_VEC VEC(struct hot_ost) list = {0};
    for (size_t i = 0; i < job->osts.count; i++) {
        struct hot_ost hot = judge(job, &job->osts.at[i], median, bytes);
        if (hot.stake > 0)
            TRY(VEC_PUSH(&list, hot));
    }
    VEC_SORT(&list, costliest_first);
    for (size_t i = 0; i < MIN(list.count, MOST_REPORTED); i++)
        TRY(report(job, findings, &list.at[i]));
    return NULL;
}
