#include "subjects/io/log_tables.h"

#include "subjects/io/tables.h"

enum { MOST_COMMON_SIZES = 10 };

/** One table's rows for one layer. */
struct listing {
    const struct pfl_io_job *job;
    const struct pfl_io_layer *layer;
    const struct pfl_io_file_stats *stats;
    struct pfl_str module;
    const struct pfl_io_listing *wanted;
    struct pfl_batch *out;
};

static int64_t whole(double value)
{
    return value < 0x1p62 ? llrint(MAX(value, 0)) : INT64_MAX;
}

static int64_t sum_of(const struct pfl_io_layer *layer, unsigned column)
{
    return layer->counts.sums[column] < 0 ? PFL_NULL_I64 : layer->counts.sums[column];
}

static pfl_error *list_summary(const struct listing *listing)
{
    const struct pfl_io_layer *layer = listing->layer;
    const struct pfl_io_use *uses = listing->stats->uses;
    if (!layer->kind->summarised)
        return NULL;
    const struct pfl_io_rank *slowest = &layer->slowest_as_stored;
    double time = slowest->time + layer->everyone.time;
    int64_t bytes = pfl_io_bytes(&layer->traffic);
    return io_summary_add(listing->out,
                          (struct io_summary_row){
                              .module = listing->module,
                              .partial = layer->partial,
                              .total_bytes = bytes,
                              .files = uses[IO_ALL_FILES].files,
                              .read_only_files = uses[IO_READ_ONLY].files,
                              .write_only_files = uses[IO_WRITE_ONLY].files,
                              .read_write_files = uses[IO_READ_WRITE].files,
                              .shared_files = uses[IO_SHARED].files + uses[IO_PARTLY_SHARED].files,
                              .time_by_slowest = pfl_seconds_to_ns(time),
                              .mib_per_s = time != 0 ? (double)bytes / IO_MIB / time : 0,
                              .slowest_rank = slowest->rank,
                              .slowest_rank_time = pfl_seconds_to_ns(slowest->time),
                              .slowest_rank_metadata_time = pfl_seconds_to_ns(slowest->traffic.metadata_time),
                              .shared_time = pfl_seconds_to_ns(layer->everyone.time),
                          });
}

static pfl_error *list_costs(const struct listing *listing)
{
    const struct pfl_io_layer *layer = listing->layer;
    struct pfl_io_traffic traffic = layer->traffic;
    traffic.write_time -= layer->wait_time;
    return io_costs_add(listing->out,
                        (struct io_costs_row){
                            listing->module,
                            layer->partial,
                            (int64_t)layer->files.count,
                            IO_TRAFFIC_CELLS(traffic),
                            .wait_time = layer->kind->wait_time ? pfl_seconds_to_ns(layer->wait_time) : PFL_NULL_I64,
                            .time_per_rank = pfl_seconds_to_ns(pfl_io_time(&layer->traffic) / (double)layer->job_ranks),
                            .time_by_slowest = pfl_seconds_to_ns(layer->time_by_slowest),
                        });
}

static pfl_error *list_operations(const struct listing *listing)
{
    for (const struct pfl_io_operation *operation = listing->layer->kind->operations; operation->name; operation++)
        TRY(io_operations_add(listing->out, (struct io_operations_row){listing->module, pfl_cstr(operation->name),
                                                                       sum_of(listing->layer, operation->column)}));
    return NULL;
}

static pfl_error *list_sizes(const struct listing *listing)
{
    unsigned first = listing->layer->kind->sizes;
    for (unsigned bin = 0; first && bin < IO_SIZE_BINS; bin++)
        TRY(io_sizes_add(listing->out, (struct io_sizes_row){listing->module, pfl_cstr(pfl_io_bins[bin].name),
                                                             bin ? pfl_io_bins[bin - 1].most + 1 : 0,
                                                             pfl_io_bins[bin].most, sum_of(listing->layer, first + bin),
                                                             sum_of(listing->layer, first + IO_SIZE_BINS + bin)}));
    return NULL;
}

static int commonest_first(const void *left, const void *right)
{
    const struct pfl_io_size *a = left, *b = right;
    int order = ORDER(b->count, a->count);
    return order ? order : ORDER(b->size, a->size);
}

static pfl_error *list_common_sizes(const struct listing *listing)
{
    size_t count = listing->layer->counts.sizes.count;
    SCOPED_FREE struct pfl_io_size *sizes = NULL;
    TRY(ALLOCATE(sizes, count));
    for (size_t i = 0; i < count; i++)
        sizes[i] = listing->layer->counts.sizes.at[i];
    pfl_sort(sizes, count, sizeof *sizes, commonest_first);
    for (size_t i = 0; i < MIN(count, MOST_COMMON_SIZES); i++)
        TRY(io_common_sizes_add(listing->out,
                                (struct io_common_sizes_row){listing->module, sizes[i].size, sizes[i].count}));
    return NULL;
}

static pfl_error *list_patterns(const struct listing *listing)
{
    const struct pfl_io_layer *layer = listing->layer;
    if (*layer->kind->table != TABLE_posix)
        return NULL;
    struct io_patterns_row all = {listing->module, pfl_cstr("all"),
                                  .misaligned = sum_of(layer, posix_POSIX_FILE_NOT_ALIGNED),
                                  .misaligned_in_memory = sum_of(layer, posix_POSIX_MEM_NOT_ALIGNED),
                                  .switches = sum_of(layer, posix_POSIX_RW_SWITCHES)};
    for (unsigned writes = 0; writes < 2; writes++) {
        struct io_patterns_row row = {listing->module,
                                      pfl_cstr(writes ? "write" : "read"),
                                      writes ? layer->traffic.writes : layer->traffic.reads,
                                      sum_of(layer, posix_POSIX_CONSEC_READS + writes),
                                      sum_of(layer, posix_POSIX_SEQ_READS + writes),
                                      PFL_NULL_I64,
                                      PFL_NULL_I64,
                                      PFL_NULL_I64};
        TRY(io_patterns_add(listing->out, row));
        all.count += row.count;
        all.consecutive += MAX(row.consecutive, 0);
        all.sequential += MAX(row.sequential, 0);
    }
    return io_patterns_add(listing->out, all);
}

static pfl_error *list_file_kinds(const struct listing *listing)
{
    static const char *const names[IO_USES] = {"total",  "read_only", "write_only",   "read_write",
                                               "unique", "shared",    "partly_shared"};
    for (size_t i = 0; i < IO_USES; i++) {
        const struct pfl_io_use *use = &listing->stats->uses[i];
        bool sized = listing->layer->kind->last_read && use->files;
        TRY(io_file_kinds_add(
            listing->out, (struct io_file_kinds_row){listing->module, pfl_cstr(names[i]), use->files, use->bytes,
                                                     sized ? whole(use->extents / (double)use->files) : PFL_NULL_I64,
                                                     sized ? use->largest : PFL_NULL_I64}));
    }
    return NULL;
}

static double share_of(const struct pfl_io_layer *layer, double cost)
{
    return layer->time_by_slowest > 0 ? MIN(cost / layer->time_by_slowest, 1) : NAN;
}

static pfl_error *list_file(const struct listing *listing, const struct pfl_io_file *file)
{
    const struct pfl_io_layer *layer = listing->layer;
    bool is_all = listing->stats->costly_files == 1 && pfl_io_cost(layer, file) > 0;
    double share = share_of(layer, is_all ? layer->time_by_slowest : pfl_io_cost(layer, file));
    return io_files_add(listing->out, (struct io_files_row){listing->module, file->id, pfl_cstr(file->name),
                                                            pfl_io_ranks_of(layer, file),
                                                            IO_TRAFFIC_CELLS(file->traffic), .share = share});
}

static bool is_listed(const struct pfl_batch *files, size_t first_row, uint64_t id)
{
    for (size_t i = first_row; i < files->rows; i++)
        if (io_files_of(files).id[i] == id)
            return true;
    return false;
}

static pfl_error *list_files(const struct listing *listing)
{
    size_t first_row = listing->out->rows;
    for (size_t i = 0; i < listing->stats->costliest.count; i++)
        TRY(list_file(listing, listing->stats->costliest.at[i].file));
    const struct pfl_io_findings *findings = listing->wanted->findings;
    for (size_t i = 0; findings && i < findings->list.count; i++) {
        const struct pfl_io_finding *finding = &findings->list.at[i];
        if (finding->layer == listing->layer && finding->file && !is_listed(listing->out, first_row, finding->file->id))
            TRY(list_file(listing, finding->file));
    }
    return NULL;
}

static int most_time_first(const void *left, const void *right)
{
    const struct pfl_io_ranked *a = left, *b = right;
    int order = ORDER(b->cost, a->cost);
    return order ? order : ORDER(a->file->id, b->file->id);
}

// Like other profiles, this one sums time over the ranks.
static pfl_error *list_profile(const struct listing *listing)
{
    const struct pfl_io_files *files = &listing->layer->files;
    SCOPED_BUFFER(scratch);
    SCOPED_FREE struct pfl_io_ranked *order = NULL;
    TRY(ALLOCATE(order, files->count));
    for (size_t i = 0; i < files->count; i++)
        order[i] = (struct pfl_io_ranked){pfl_io_time(&pfl_io_file_at(files, i)->traffic), pfl_io_file_at(files, i)};
    pfl_sort(order, files->count, sizeof *order, most_time_first);
    for (size_t i = 0; i < MIN(files->count, listing->wanted->profile_rows); i++) {
        int64_t requests = pfl_io_requests(&order[i].file->traffic), time = pfl_seconds_to_ns(order[i].cost);
        TRY(profile_add(listing->out, (struct profile_row){listing->module,
                                                           pfl_cstr("ns"),
                                                           pfl_cstr(pfl_io_name_of(order[i].file, &scratch)),
                                                           {0},
                                                           requests,
                                                           requests,
                                                           time,
                                                           time}));
    }
    return pfl_buffer_check(&scratch);
}

static pfl_error *list_file_systems(const struct listing *listing)
{
    const struct pfl_source *source = listing->job->source;
    for (size_t i = 0; i < listing->stats->file_systems.count; i++) {
        const struct pfl_io_file_system *system = &listing->stats->file_systems.at[i];
        struct pfl_str mount = system->stream ? pfl_cstr(system->stream) : pfl_dict_str(&source->names, system->mount);
        TRY(io_file_systems_add(
            listing->out, (struct io_file_systems_row){
                              listing->module, mount, pfl_io_type_of_mount(listing->job, system->mount), system->files,
                              system->files_read, system->files_written, IO_TRAFFIC_CELLS(system->traffic),
                              .share = share_of(listing->layer, system->cost)}));
    }
    return NULL;
}

static pfl_error *list_ranks(const struct listing *listing)
{
    const struct pfl_io_layer *layer = listing->layer;
    for (size_t i = 0; i < layer->ranks.count + (layer->everyone.files != 0); i++) {
        const struct pfl_io_rank *rank = i < layer->ranks.count ? &layer->ranks.at[i] : &layer->everyone;
        TRY(io_ranks_add(listing->out, (struct io_ranks_row){listing->module, rank->rank, rank->files,
                                                             IO_TRAFFIC_CELLS(rank->traffic)}));
    }
    return NULL;
}

static pfl_error *list_osts(const struct pfl_io_job *job, struct pfl_batch *out)
{
    for (size_t i = 0; i < job->osts.count; i++) {
        const struct pfl_io_ost *ost = &job->osts.at[i];
        TRY(io_osts_add(out, (struct io_osts_row){pfl_dict_str(&job->source->names, ost->mount), ost->ost, ost->files,
                                                  whole(ost->bytes_read), whole(ost->bytes_written),
                                                  pfl_seconds_to_ns(ost->time)}));
    }
    return NULL;
}

static pfl_error *list_overview(const struct pfl_io_job *job, struct pfl_batch *out)
{
    bool ended = job->header.run_time > 0;
    return io_overview_add(out, (struct io_overview_row){
                                    .jobid = job->header.jobid,
                                    .uid = job->header.uid,
                                    .program = pfl_io_program(job),
                                    .command = job->header.exe,
                                    .nprocs = job->header.nprocs,
                                    .run_time = ended ? pfl_seconds_to_ns(job->header.run_time) : PFL_NULL_I64,
                                    .io_time = pfl_seconds_to_ns(job->io_time),
                                    .io_share = ended ? job->io_time / job->header.run_time : NAN,
                                    .module = pfl_cstr(job->costliest ? job->costliest->kind->name : NULL),
                                    .overlapping = job->costliest && pfl_io_calls_overlap(job->costliest),
                                });
}

static pfl_error *list_evidence(const struct pfl_io_findings *findings, struct pfl_batch *out)
{
    SCOPED_BUFFER(scratch);
    for (size_t i = 0; i < findings->list.count; i++) {
        const struct pfl_io_finding *finding = &findings->list.at[i];
        TRY(io_evidence_add(
            out, (struct io_evidence_row){pfl_cstr(finding->message),
                                          pfl_cstr(finding->layer ? finding->layer->kind->name : NULL),
                                          pfl_cstr(finding->file ? pfl_io_name_of(finding->file, &scratch) : NULL)}));
    }
    return pfl_buffer_check(&scratch);
}

pfl_error *pfl_io_list_job(const struct pfl_io_job *job, const struct pfl_io_listing *wanted, struct pfl_table_set *out)
{
    static const struct {
        const pfl_table *table;
        pfl_error *(*list)(const struct listing *listing);
    } lists[] = {{&TABLE_io_summary, list_summary},
                 {&TABLE_io_costs, list_costs},
                 {&TABLE_io_operations, list_operations},
                 {&TABLE_io_sizes, list_sizes},
                 {&TABLE_io_common_sizes, list_common_sizes},
                 {&TABLE_io_patterns, list_patterns},
                 {&TABLE_io_file_kinds, list_file_kinds},
                 {&TABLE_io_files, list_files},
                 {&TABLE_io_file_systems, list_file_systems},
                 {&TABLE_io_ranks, list_ranks},
                 {&TABLE_profile, list_profile}};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (!pfl_tables_have(wanted->tables, *lists[i].table) ||
            (*lists[i].table == TABLE_profile && !wanted->profile_rows))
            continue;
        for (const struct pfl_io_layer *layer = job->layers; layer < job->layers + IO_LAYERS; layer++)
            if (layer->files.count)
                TRY(lists[i].list(&(struct listing){job, layer, pfl_io_stats_of(job, layer),
                                                    pfl_cstr(layer->kind->name), wanted, out->of[*lists[i].table]}));
    }
    if (pfl_tables_have(wanted->tables, TABLE_io_overview))
        TRY(list_overview(job, out->of[TABLE_io_overview]));
    if (pfl_tables_have(wanted->tables, TABLE_io_osts))
        TRY(list_osts(job, out->of[TABLE_io_osts]));
    return wanted->findings ? list_evidence(wanted->findings, out->of[TABLE_io_evidence]) : NULL;
}
