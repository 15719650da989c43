// What the records of all modules have in common.
#include <inttypes.h>

#include "formats/darshan/scan.h"

pfl_error *darshan_check_rank(const struct darshan_scan *scan, int64_t rank)
{
    // What lies on a time line is never shared, and needs the track of its rank.
    bool timed = scan->slot == DARSHAN_DXT_POSIX || scan->slot == DARSHAN_DXT_MPIIO || scan->slot == DARSHAN_HEATMAP;
    if (rank >= (timed ? 0 : -1) && rank < scan->log->ranks)
        return NULL;
    const struct darshan_region *region = &scan->part->region;
    return pfl_corrupt(region->input->path, region->offset, "%s has a record of rank %" PRId64 ", in a job of %" PRId64,
                       region->what, rank, scan->log->ranks);
}

pfl_error *darshan_check_count(const struct darshan_scan *scan, int64_t count, int64_t most, const char *what)
{
    if (count >= 0 && count <= most)
        return NULL;
    const struct darshan_region *region = &scan->part->region;
    return pfl_corrupt(region->input->path, region->offset,
                       "%s has a record that claims %" PRId64 " %s; at most %" PRId64 " are possible", region->what,
                       count, what, most);
}

pfl_error *darshan_take_record(const struct darshan_scan *scan, struct cursor *in, struct darshan_record *out)
{
    out->id = take64(in);
    out->rank = (int64_t)take64(in);
    TRY(darshan_check_rank(scan, out->rank));
    out->name = darshan_name_of(scan->names, out->id);
    out->kept = darshan_keeps(scan, out->rank, out->name);
    return NULL;
}
