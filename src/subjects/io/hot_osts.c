// `hot_ost`: a Lustre target that is slower than the others, or has more than its part of the data.
#include <inttypes.h>

#include "subjects/io/rules.h"

enum { FAR_ABOVE = 3, FEWEST_TO_COMPARE = 4, FEWEST_FILES = 4, LEAST_BYTES = 16 << 20, MOST_REPORTED = 3 };

struct hot {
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
static pfl_error *median_pace(const struct pfl_io *io, double *out)
{
    SCOPED_VEC VEC(double) paces = {0};
    for (size_t i = 0; i < io->osts.count; i++)
        if (bytes_of(&io->osts.at[i]) >= LEAST_BYTES)
            TRY(VEC_PUSH(&paces, io->osts.at[i].time / bytes_of(&io->osts.at[i])));
    VEC_SORT(&paces, ascending);
    *out = paces.count >= FEWEST_TO_COMPARE ? paces.at[(paces.count - 1) / 2] : 0;
    return NULL;
}

static struct hot judge(const struct pfl_io *io, const struct pfl_io_ost *ost, double usual_pace, double all_bytes)
{
    double bytes = bytes_of(ost), others = (all_bytes - bytes) / (double)MAX(io->osts.count - 1, 1);
    if (bytes < LEAST_BYTES)
        return (struct hot){0};
    double wait = MAX(ost->cost, ost->longest_wait);
    if (ost->files >= FEWEST_FILES && ost->largest < bytes / 2 && bytes > FAR_ABOVE * others)
        return (struct hot){ost, false, wait * (1 - MAX(others / bytes, 1 / (double)ost->files)), others};
    if (usual_pace > 0 && ost->time / bytes > FAR_ABOVE * usual_pace)
        return (struct hot){ost, true, wait * (1 - usual_pace * bytes / ost->time), usual_pace};
    return (struct hot){0};
}

static int costliest_first(const void *left, const void *right)
{
    const struct hot *a = left, *b = right;
    int order = ORDER(b->stake, a->stake);
    return order ? order : ORDER(a->ost, b->ost);
}

static pfl_error *report(struct pfl_io *io, const struct hot *hot)
{
    const struct pfl_io_ost *ost = hot->ost;
    SCOPED_BUFFER(subject);
    SCOPED_BUFFER(scratch);
    SCOPED_BUFFER(evidence);
    pfl_puts(&evidence, pfl_buffer_set(&subject, "OST %" PRId64, ost->ost));
    if (hot->slow)
        pfl_putf(&evidence, " served a rank at %s/s, where the median OST gave %s/s.",
                 pfl_human_volume(bytes_of(ost) / ost->time).text, pfl_human_volume(1 / hot->usual).text);
    else if (io->osts.count > 1)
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
    return pfl_io_report(io, (struct pfl_io_case){"hot_ost", pfl_buffer_cstr(&subject), hot->stake, false, remedy},
                         &evidence);
}

pfl_error *pfl_io_examine_osts(struct pfl_io *io)
{
    double pace, bytes = 0;
    TRY(median_pace(io, &pace));
    for (size_t i = 0; i < io->osts.count; i++)
        bytes += bytes_of(&io->osts.at[i]);
    SCOPED_VEC VEC(struct hot) list = {0};
    for (size_t i = 0; i < io->osts.count; i++) {
        struct hot hot = judge(io, &io->osts.at[i], pace, bytes);
        if (hot.stake > 0)
            TRY(VEC_PUSH(&list, hot));
    }
    VEC_SORT(&list, costliest_first);
    for (size_t i = 0; i < MIN(list.count, MOST_REPORTED); i++)
        TRY(report(io, &list.at[i]));
    return NULL;
}
