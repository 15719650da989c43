// Each finding's share is of the spans of all GPUs, and no time is at stake in two of them.
#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "subjects/gpu/run.h"

enum { LONGEST_NAME = 100 };

/** A second name is mentioned if it has this part of the first one's time. */
#define WORTH_NAMING 0.25

/** Every step has some time before its first activity. From this share on, the span gives a wrong picture. */
#define LONG_ENDS 0.2

struct judging {
    const struct gpu_job *job;
    struct pfl_dict *names;
    struct pfl_findings *findings;
    struct gpu_run sum;
    int64_t ranks;
    const char *the_gpu_is, *its;
    struct pfl_buffer text;
};

static void free_judging(struct judging *judging)
{
    gpu_run_free(&judging->sum);
    pfl_buffer_free(&judging->text);
}

static pfl_error *add_up(struct judging *judging)
{
    struct gpu_run *sum = &judging->sum;
    for (const struct gpu_run *run = judging->job->runs; run < judging->job->runs + judging->job->count; run++) {
        judging->ranks += run == judging->job->runs || run->origin.rank != run[-1].origin.rank;
        sum->origin.size = MAX(sum->origin.size, run->origin.size);
        sum->has_launches |= run->has_launches;
        sum->has_operators |= run->has_operators;
        sum->steps = MAX(sum->steps, run->steps);
        sum->devices += run->devices;
        sum->with_ends += run->with_ends;
        sum->span += run->span;
        sum->exposed += run->exposed;
        sum->kernels += run->kernels;
        sum->compute += run->compute;
        sum->lead += run->lead;
        sum->loader_in_lead += run->loader_in_lead;
        sum->loader = run->loader ? run->loader : sum->loader;
        sum->waits.collectives += run->waits.collectives;
        sum->waits.exposed += run->waits.exposed;
        for (size_t i = 0; i < run->ends.rows.count; i++)
            TRY(pfl_tally_add(&sum->ends, run->ends.rows.at[i]));
        for (size_t i = 0; i < run->stalls.rows.count; i++)
            TRY(pfl_tally_add(&sum->stalls, run->stalls.rows.at[i]));
        for (size_t i = 0; i < run->exposed_kernels.rows.count; i++)
            TRY(pfl_tally_add(&sum->exposed_kernels, run->exposed_kernels.rows.at[i]));
    }
    pfl_tally_sort(&sum->ends, judging->names);
    pfl_tally_sort(&sum->stalls, judging->names);
    pfl_tally_sort(&sum->exposed_kernels, judging->names);
    return NULL;
}

static bool is_much(const struct judging *judging, int64_t time)
{
    return pfl_share(time, judging->sum.span) >= PFL_WORTH_A_WARNING;
}

static void put_name(struct judging *judging, pfl_name name)
{
    struct pfl_str whole = pfl_dict_str(judging->names, name);
    SCOPED_BUFFER(kernel);
    if (pfl_str_starts(whole, "void ") || pfl_str_starts(whole, "_Z") || pfl_str_starts(whole, "nccl") ||
        pfl_str_starts(whole, "rccl")) {
        gpu_put_kernel(&kernel, whole.at);
        whole = pfl_buffer_str(&kernel);
        judging->text.failed |= kernel.failed;
    }
    struct pfl_str head = pfl_is_utf8(whole) ? pfl_text_head(whole, LONGEST_NAME) : whole;
    pfl_putf(&judging->text, "%.*s%s", STR_ARGS(head), head.size < whole.size ? "…" : "");
}

static void put_stake(struct judging *judging, int64_t time)
{
    pfl_putf(&judging->text, "%s (%s of %s time)", pfl_human_time(time).text,
             pfl_human_percent(time, judging->sum.span).text, judging->its);
}

static pfl_error *add(struct judging *judging, const char *rule, pfl_name subject, bool warning, double share)
{
    return pfl_findings_add(
        judging->findings,
        (struct pfl_finding){pfl_cstr(rule), pfl_dict_str(judging->names, subject), NULL, warning, share},
        &judging->text);
}

static pfl_error *warn(struct judging *judging, const char *rule, pfl_name subject, int64_t time)
{
    return add(judging, rule, subject, true, pfl_share(time, judging->sum.span));
}

struct stall {
    int64_t all;
    struct pfl_tally_row first, second; /**< Its longest rows. */
};

static void extend_stall(struct stall *stall, struct pfl_tally_row row)
{
    stall->second = stall->first.duration && !stall->second.duration ? row : stall->second;
    stall->first = stall->first.duration ? stall->first : row;
    stall->all += row.duration;
}

static struct stall stall_of(const struct judging *judging, enum gpu_stall cause)
{
    struct stall stall = {0};
    for (size_t i = 0; i < judging->sum.stalls.rows.count; i++)
        if (judging->sum.stalls.rows.at[i].kind == cause)
            extend_stall(&stall, judging->sum.stalls.rows.at[i]);
    return stall;
}

static void put_place(struct judging *judging, struct pfl_tally_row row, int64_t all)
{
    pfl_puts(&judging->text, row.name ? "in " : "outside any operator");
    put_name(judging, row.name);
    if (row.duration < all - all / 100)
        pfl_putf(&judging->text, " (%s)", pfl_human_time(row.duration).text);
}

static void put_places(struct judging *judging, struct stall stall)
{
    put_place(judging, stall.first, stall.all);
    bool has_second = (double)stall.second.duration >= WORTH_NAMING * (double)stall.first.duration;
    if (has_second) {
        pfl_puts(&judging->text, " and ");
        put_place(judging, stall.second, stall.all);
    }
}

static bool begin_idle(struct judging *judging, struct stall stall)
{
    if (!is_much(judging, stall.all))
        return false;
    pfl_putf(&judging->text, "%s idle for ", judging->the_gpu_is);
    put_stake(judging, stall.all);
    return true;
}

// A single step loads its batch before its first activity, and so outside the span.
static pfl_error *examine_input(struct judging *judging)
{
    const struct gpu_run *sum = &judging->sum;
    struct stall stall = stall_of(judging, GPU_STALL_INPUT);
    double share = pfl_share(stall.all, sum->span),
           with_lead = pfl_share(stall.all + sum->loader_in_lead, sum->span + sum->lead);
    if (sum->loader_in_lead > stall.all && with_lead >= PFL_WORTH_A_WARNING) {
        share = with_lead;
        stall.first.name = sum->loader;
        pfl_putf(&judging->text, "Before the GPU gets any work, the step spends %s (%s of it) in ",
                 pfl_human_time(sum->loader_in_lead / sum->devices).text,
                 pfl_human_percent(sum->loader_in_lead, sum->span + sum->lead).text);
        put_name(judging, sum->loader);
    } else if (begin_idle(judging, stall)) {
        pfl_puts(&judging->text, " while the host gets the next batch ");
        put_places(judging, stall);
    } else {
        return NULL;
    }
    pfl_puts(&judging->text,
             strstr(pfl_dict_cstr(judging->names, stall.first.name), "_SingleProcess")
                 ? ". It loads in the training process; give the DataLoader num_workers, so that it loads ahead."
                 : ". Give the DataLoader more workers, or make a sample cheaper to read and prepare.");
    return add(judging, "input_bound", stall.first.name, true, share);
}

// Of several steps, the gaps between them show what is usual. Their ends are news only if they are much longer.
static pfl_error *examine_ends(struct judging *judging)
{
    const struct gpu_run *sum = &judging->sum;
    struct stall ends = {0};
    for (size_t i = 0; i < sum->ends.rows.count; i++)
        if (!sum->loader || sum->ends.rows.at[i].name != sum->loader)
            extend_stall(&ends, sum->ends.rows.at[i]);
    int64_t idle = 0;
    for (size_t i = 0; sum->steps > 1 && i < sum->stalls.rows.count; i++)
        idle += sum->stalls.rows.at[i].duration;
    if (!sum->steps || pfl_share(ends.all, sum->with_ends) < LONG_ENDS || ends.all / 2 < idle)
        return NULL;
    pfl_putf(&judging->text,
             "%s idle for %s (%s of the step%s) before the first activity or after the last, while the host is ",
             judging->the_gpu_is, pfl_human_time(ends.all).text, pfl_human_percent(ends.all, sum->with_ends).text,
             pfl_plural(sum->steps * judging->ranks));
    put_places(judging, ends);
    pfl_puts(&judging->text, ". The other figures leave that time out. ");
    pfl_puts(&judging->text, ends.first.name ? "To see whether it recurs, record more steps."
                                             : "Mark that code with torch.profiler.record_function to see what it is.");
    return add(judging, "idle_outside_span", ends.first.name, true, pfl_share(ends.all, sum->with_ends));
}

static pfl_error *examine_synchronization(struct judging *judging)
{
    struct stall stall = stall_of(judging, GPU_STALL_SYNCHRONIZATION);
    if (!begin_idle(judging, stall))
        return NULL;
    pfl_puts(&judging->text, " because the host waits for the GPU ");
    put_places(judging, stall);
    pfl_puts(&judging->text,
             strstr(pfl_dict_cstr(judging->names, stall.first.name), "Synchronize")
                 ? ", and prepares the next work only afterwards. Synchronise less often, or later."
                 : ", and prepares the next work only afterwards. Keep values on the GPU and read them less often, "
                   "and copy with pinned memory and non_blocking=True.");
    return warn(judging, "host_synchronization", stall.first.name, stall.all);
}

static pfl_error *examine_launches(struct judging *judging)
{
    struct stall stall = stall_of(judging, GPU_STALL_LAUNCHES);
    if (!begin_idle(judging, stall))
        return NULL;
    pfl_puts(&judging->text, " because the host cannot launch work fast enough");
    if (judging->sum.kernels)
        pfl_putf(&judging->text, ": the %s kernels take %s on average", pfl_human_count(judging->sum.kernels).text,
                 pfl_human_time(judging->sum.compute / judging->sum.kernels).text);
    pfl_puts(
        &judging->text,
        strstr(pfl_dict_cstr(judging->names, stall.first.name), "Compiled")
            ? ". Use larger batches, or replay them as a CUDA graph, as torch.compile does in the mode reduce-overhead."
            : ". Use larger batches, fuse kernels with torch.compile, or replay them as a CUDA graph.");
    pfl_puts(&judging->text, " Profiling slows the host too, most of all with with_stack or record_shapes.");
    return warn(judging, "launch_bound", 0, stall.all);
}

static pfl_error *examine_host(struct judging *judging)
{
    struct stall stall = stall_of(judging, GPU_STALL_HOST);
    if (!begin_idle(judging, stall))
        return NULL;
    pfl_puts(&judging->text, " while the host is busy, above all ");
    put_places(judging, stall);
    pfl_puts(&judging->text, stall.first.name ? ". Make that faster, or do it while the GPU has work queued."
                             : judging->sum.has_operators
                                 ? ". Mark that code with torch.profiler.record_function to see what it is."
                                 : ". Record ProfilerActivity.CPU too, to see what it does.");
    pfl_puts(&judging->text,
             judging->sum.steps ? "" : " If it is only warm-up, give the profiler a schedule that skips it.");
    return warn(judging, "host_bound", stall.first.name, stall.all);
}

static pfl_error *examine_unexplained(struct judging *judging)
{
    struct stall queued = stall_of(judging, GPU_STALL_QUEUED), unknown = stall_of(judging, GPU_STALL_UNKNOWN);
    if (begin_idle(judging, queued)) {
        pfl_puts(&judging->text, " although the next work has been launched. Such gaps lie between very short kernels, "
                                 "or are work that the trace lacks, as that of another process.");
        TRY(add(judging, "queued_work", 0, false, pfl_share(queued.all, judging->sum.span)));
    }
    if (!begin_idle(judging, unknown))
        return NULL;
    pfl_puts(&judging->text, " before work whose launch the trace lacks, so the cause is unknown. ");
    pfl_puts(&judging->text, judging->sum.has_launches
                                 ? "That work may have been launched before the recording began; record more steps."
                                 : "Record ProfilerActivity.CPU and ProfilerActivity.CUDA together.");
    return warn(judging, "missing_launches", 0, unknown.all);
}

static void put_cause(struct judging *judging, struct pfl_tally_row row, int64_t all)
{
    pfl_putf(&judging->text, "%s of that ", pfl_human_percent(row.duration, all).text);
    if (row.kind % 2)
        pfl_puts(&judging->text,
                 row.name ? "since its GPU is idle while its host is in " : "since its GPU is idle for longer");
    else
        pfl_puts(&judging->text,
                 row.name ? "since its GPU takes longer for " : "for a reason that its trace does not show");
    put_name(judging, row.name);
}

static pfl_error *examine_rank(struct judging *judging, int64_t rank, struct pfl_tally *causes, int64_t *reported)
{
    struct pfl_tally_row all = {0};
    for (size_t i = 0; i < causes->rows.count; i++) {
        all.duration += causes->rows.at[i].duration;
        all.part += causes->rows.at[i].part;
    }
    if (!causes->rows.count || !is_much(judging, all.part))
        return NULL;
    *reported += all.part;
    pfl_tally_sort(causes, judging->names);
    struct pfl_tally_row first = causes->rows.at[0];
    pfl_putf(&judging->text, "The other ranks wait %s in collectives for rank %" PRId64 ", ",
             pfl_human_time(all.duration).text, rank);
    put_cause(judging, first, all.duration);
    if (causes->rows.count > 1 && (double)causes->rows.at[1].duration >= WORTH_NAMING * (double)first.duration) {
        pfl_puts(&judging->text, ", and ");
        put_cause(judging, causes->rows.at[1], all.duration);
    }
    pfl_puts(&judging->text, ". They compute nothing during ");
    put_stake(judging, all.part);
    pfl_puts(&judging->text, first.kind % 2 ? ". See that rank's own report, and check its host."
                             : first.name   ? ". Spread that work evenly, or check that rank's GPU."
                                            : ". It may only have started its profiler later, so record more steps.");
    pfl_name subject;
    TRY(pfl_internf(judging->names, &subject, "rank %" PRId64, rank));
    return warn(judging, "late_rank", subject, all.part);
}

static pfl_error *examine_ranks(struct judging *judging, int64_t *reported)
{
    const struct gpu_job *job = judging->job;
    for (size_t first = 0, end; first < job->count; first = end) {
        int64_t rank = job->runs[first].origin.rank, caused = 0;
        for (end = first; end < job->count && job->runs[end].origin.rank == rank; end++)
            caused += job->runs[end].waits.caused;
        SCOPED_TALLY(causes);
        for (size_t i = 0; is_much(judging, caused) && i < job->delays.rows.count; i++) {
            struct pfl_tally_row row = job->delays.rows.at[i];
            if (row.kind / 2 >= first && row.kind / 2 < end)
                TRY(pfl_tally_add(&causes, (struct pfl_tally_row){row.kind % 2, row.name, .duration = row.duration,
                                                                  .part = row.part}));
        }
        TRY(examine_rank(judging, rank, &causes, reported));
    }
    int64_t rest = judging->sum.waits.exposed - *reported;
    if (!is_much(judging, rest))
        return NULL;
    pfl_puts(&judging->text,
             *reported ? "Besides that, the ranks wait for one another for " : "The ranks wait for one another for ");
    put_stake(judging, rest);
    pfl_puts(&judging->text, ", and no single one is to blame. `perfloom table delays` lists what each was late with; "
                             "batches of uneven size are a usual cause.");
    *reported += rest;
    return warn(judging, "uneven_ranks", 0, rest);
}

static pfl_error *examine_communication(struct judging *judging, int64_t reported)
{
    const struct gpu_run *sum = &judging->sum;
    int64_t exposed = sum->exposed - reported;
    if (!is_much(judging, exposed) || !sum->exposed_kernels.rows.count)
        return NULL;
    pfl_puts(&judging->text, reported ? "Besides that waiting, communication" : "Communication");
    pfl_puts(&judging->text, " runs with no compute beside it for ");
    put_stake(judging, exposed);
    pfl_puts(&judging->text, ", above all ");
    put_name(judging, sum->exposed_kernels.rows.at[0].name);
    pfl_puts(&judging->text, ". ");
    if (judging->ranks < MAX(sum->origin.size, 2))
        pfl_puts(&judging->text, "Some of that may be waiting for a late rank, which a folder with the traces of all "
                                 "ranks shows. Otherwise overlap");
    else if (!sum->waits.collectives || judging->job->unmatched)
        pfl_puts(&judging->text,
                 "Some of that may be waiting for a late rank, in kernels that were not matched. Otherwise overlap");
    else
        pfl_puts(&judging->text, "Overlap");
    pfl_puts(&judging->text, " it with compute, send less, or send less often.");
    return warn(judging, "exposed_communication", 0, exposed);
}

static pfl_error *examine_members(struct judging *judging)
{
    const struct gpu_job *job = judging->job;
    if (job->recordings > 1) {
        pfl_putf(&judging->text,
                 "There are up to %" PRIu32 " traces of one rank, and the figures add them up. If they are of "
                 "different jobs, give each job a folder of its own.",
                 job->recordings);
        TRY(add(judging, "several_jobs", 0, true, 0));
    }
    if (job->count > 1 && judging->ranks < judging->sum.origin.size) {
        pfl_putf(&judging->text,
                 "These are %s of the job's %s ranks, so waiting for any other counts as communication.",
                 pfl_human_count(judging->ranks).text, pfl_human_count(judging->sum.origin.size).text);
        TRY(add(judging, "missing_ranks", 0, false, 0));
    }
    if (!job->unmatched)
        return NULL;
    pfl_putf(&judging->text,
             "The ranks disagree on the number, the kinds or the ends of %s collective kernels, so waiting in those "
             "counts as communication. Check that every rank recorded the same steps of one job.",
             pfl_human_count(job->unmatched).text);
    return add(judging, "unmatched_collectives", 0, false, 0);
}

pfl_error *gpu_add_findings(const struct gpu_job *job, struct pfl_dict *names, struct pfl_findings *findings)
{
    SCOPED(free_judging) struct judging judging = {job, names, findings};
    TRY(add_up(&judging));
    judging.the_gpu_is = judging.ranks > 1 ? "The GPUs are" : "The GPU is";
    judging.its = judging.ranks > 1 ? "the GPUs'" : "the GPU's";
    int64_t waiting = 0;
    TRY(examine_input(&judging));
    TRY(examine_ends(&judging));
    TRY(examine_synchronization(&judging));
    TRY(examine_launches(&judging));
    TRY(examine_host(&judging));
    TRY(examine_unexplained(&judging));
    TRY(examine_ranks(&judging, &waiting));
    TRY(examine_communication(&judging, waiting));
    return examine_members(&judging);
}
