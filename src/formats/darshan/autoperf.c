// AutoPerf's two modules start with one record of another kind, about the whole job.
#include "formats/darshan/scan.h"

enum { APMPI_HEADER_SIZE = 48, APXC_HEADER_SIZE = 72 };

#define APMPI_MAGIC UINT64_C(0x41504d5049)
#define APXC_MAGIC UINT64_C(0x4155544f50455246)
/** Set in a mode if the nodes differ. */
#define MIXED_MODES UINT64_C(0x80000000)

static pfl_error *add_apmpi(struct darshan_scan *scan, struct darshan_record record, struct cursor in,
                            struct pfl_batch *batch)
{
    scan->timed_waits = take32(&in) != 0;
    take32(&in);
    double variance = take_double(&in), of_waits = take_double(&in);
    return batch ? apmpi_job_add(batch, (struct apmpi_job_row){record.id, record.rank, record.name, variance,
                                                               scan->timed_waits ? of_waits : NAN})
                 : NULL;
}

static struct pfl_str mode_name(uint64_t mode, const char *const *names, size_t count)
{
    mode &= MIXED_MODES - 1;
    return pfl_cstr(names[mode < count ? mode : 0]);
}

static pfl_error *add_apxc(struct darshan_record record, struct cursor in, struct pfl_batch *batch)
{
    static const char *const memory_modes[] = {"MM_UNKNOWN", "MM_FLAT", "MM_EQUAL", "MM_SPLIT", "MM_CACHE"};
    static const char *const cluster_modes[] = {"CM_UNKNOWN", "CM_ALL2ALL", "CM_QUAD", "CM_HEMI", "CM_SNC4", "CM_SNC2"};
    struct apxc_job_row row = {record.id, record.rank, record.name};
    row.APXC_BLADES = (int64_t)take64(&in);
    row.APXC_CHASSIS = (int64_t)take64(&in);
    row.APXC_GROUPS = (int64_t)take64(&in);
    uint64_t memory = take64(&in), cluster = take64(&in);
    row.APXC_MEMORY_MODE = mode_name(memory, memory_modes, COUNT_OF(memory_modes));
    row.APXC_MEMORY_MODE_CONSISTENT = !(memory & MIXED_MODES);
    row.APXC_CLUSTER_MODE = mode_name(cluster, cluster_modes, COUNT_OF(cluster_modes));
    row.APXC_CLUSTER_MODE_CONSISTENT = !(cluster & MIXED_MODES);
    row.APXC_APPLICATION_ID = take64(&in);
    return batch ? apxc_job_add(batch, row) : NULL;
}

pfl_error *darshan_take_autoperf(void *context, struct cursor *in, size_t *need)
{
    struct darshan_scan *scan = context;
    if (scan->had_header)
        return darshan_take_counters(scan, in, need);
    bool of_mpi = *scan->module->table == TABLE_apmpi;
    size_t size = of_mpi ? APMPI_HEADER_SIZE : APXC_HEADER_SIZE;
    if (darshan_lacks(in, size, need))
        return NULL;
    scan->had_header = true;
    struct cursor header = cursor_over(take_bytes(in, size), size, in->big_endian);
    struct darshan_record record;
    TRY(darshan_take_record(scan, &header, &record));
    const struct darshan_region *region = &scan->part->region;
    if (take64(&header) != (of_mpi ? APMPI_MAGIC : APXC_MAGIC))
        return pfl_corrupt(region->input->path, region->offset, "%s does not start with its header record",
                           region->what);
    struct pfl_batch *batch = record.kept ? scan->scan->tables[of_mpi ? TABLE_apmpi_job : TABLE_apxc_job] : NULL;
    TRY(of_mpi ? add_apmpi(scan, record, header, batch) : add_apxc(record, header, batch));
    return batch ? pfl_batch_flush(batch) : NULL;
}
