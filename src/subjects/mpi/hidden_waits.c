// Without events, neither the partners of a call nor the clocks are known. Only each rank's own sums can be compared: a
// rank that works less than the busiest, and is in MPI for that much longer, has probably waited for it.
#include "subjects/mpi/hidden_waits.h"

#include "base/number.h"
#include "base/text.h"
#include "subjects/mpi/by_track.h"
#include "table/schemas/mpi_terms.h"

/** From this share of all time on, such calls get a finding even if no imbalance accounts for them. */
#define MUCH_HIDDEN 0.2
/** From this share of their time on, one region stands for them all. */
#define ONE_REGION 0.9

/** The times of a rank's main thread, within the user's window. */
struct rank {
    uint32_t track;
    int64_t life, in_mpi;
    int64_t hidden; /**< The part of `in_mpi` that is in calls without events. */
    const struct pfl_self_time *regions, *end;
};

struct survey {
    const struct pfl_study *study;
    VEC(struct rank) ranks;
    VEC(int64_t) by_name;
    pfl_name main_call; /**< The region with the most hidden time. */
    const struct rank *suspect;
    int64_t hidden;
};

static void free_survey(struct survey *survey)
{
    free(survey->ranks.at);
    free(survey->by_name.at);
}

bool pfl_may_be_waiting(const struct pfl_study *study, pfl_name region)
{
    const char *name = pfl_dict_cstr(&study->source->names, region);
    return pfl_is_mpi_name(name) && !strcasestr(name, "MPI_File_");
}

static int64_t work_of(const struct rank *rank)
{
    return rank->life - rank->in_mpi;
}

static pfl_error *list_ranks(struct survey *survey, const struct pfl_threads *threads,
                             const struct pfl_self_times *times)
{
    const struct pfl_study *study = survey->study;
    const struct pfl_self_time *region = times->list.at, *end = region + times->list.count;
    while (region < end) {
        const struct pfl_track_role *role = &threads->tracks[region->track];
        struct rank rank = {region->track, pfl_period_length(pfl_period_overlap(role->recorded, pfl_window(study))),
                            .regions = region};
        for (; region < end && region->track == rank.track; region++) {
            TRY(VEC_EXTEND(&survey->by_name, (size_t)region->name + 1, 0));
            rank.in_mpi += region->in_mpi && pfl_may_be_waiting(study, region->name) ? region->self : 0;
        }
        rank.end = region;
        if (role->main == rank.track && pfl_is_shown_thread(study, threads, rank.track))
            TRY(VEC_PUSH(&survey->ranks, rank));
    }
    return NULL;
}

struct covering {
    struct survey *survey;
    const struct pfl_operations *operations;
    const struct pfl_self_time *regions; /**< Of all tracks. */
    int64_t *hidden;                     /**< By index of `regions`. */
    int64_t **covered;                   /**< By slot and name. */
};

// Of each region's time, what its calls with events do not cover is hidden.
static pfl_error *cover_rank(void *context, uint32_t number, unsigned slot)
{
    const struct covering *covering = context;
    const struct survey *survey = covering->survey;
    const struct pfl_calls *calls = &covering->operations->calls;
    struct rank *rank = &survey->ranks.at[number];
    const pfl_track_paths *paths = &calls->paths[rank->track];
    if (!covering->covered[slot])
        TRY(ALLOCATE(covering->covered[slot], survey->by_name.count));
    int64_t *covered = covering->covered[slot];
    for (const struct pfl_self_time *region = rank->regions; region < rank->end; region++)
        covered[region->name] = 0;
    for (uint32_t i = 0; i < calls->of[rank->track].count; i++) {
        const struct pfl_mpi_call *call = pfl_call_at(calls, rank->track, i);
        struct pfl_period period =
            pfl_as_recorded(&covering->operations->clocks, rank->track, (struct pfl_period){call->start, call->end});
        pfl_name name = call->path < paths->count ? paths->at[call->path].label : PFL_NONE;
        if (name < survey->by_name.count)
            covered[name] += pfl_period_length(pfl_period_overlap(period, pfl_window(survey->study)));
        TRY(pfl_records_pass(calls->store, &calls->of[rank->track], i));
    }
    for (const struct pfl_self_time *region = rank->regions; region < rank->end; region++)
        if (region->in_mpi && pfl_may_be_waiting(survey->study, region->name))
            covering->hidden[region - covering->regions] = MAX(region->self - covered[region->name], 0);
    return NULL;
}

static pfl_error *cover_ranks(struct covering *covering)
{
    const struct pfl_study *study = covering->survey->study;
    uint32_t count = (uint32_t)covering->survey->ranks.count;
    unsigned slots = pfl_track_slots(study, count);
    TRY(ALLOCATE(covering->covered, slots));
    pfl_error *error = pfl_visit_tracks(study, &(struct pfl_track_visitor){covering, count, cover_rank});
    while (slots)
        free(covering->covered[--slots]);
    free(covering->covered);
    return error;
}

static pfl_error *find_hidden(struct survey *survey, const struct pfl_operations *operations,
                              const struct pfl_self_times *times)
{
    SCOPED_FREE int64_t *hidden = NULL;
    TRY(ALLOCATE(hidden, times->list.count));
    TRY(cover_ranks(&(struct covering){survey, operations, times->list.at, hidden}));
    for (struct rank *rank = survey->ranks.at; rank < survey->ranks.at + survey->ranks.count; rank++) {
        for (const struct pfl_self_time *region = rank->regions; region < rank->end; region++) {
            survey->by_name.at[region->name] += hidden[region - times->list.at];
            rank->hidden += hidden[region - times->list.at];
        }
        survey->hidden += rank->hidden;
    }
    for (pfl_name name = 1; name < survey->by_name.count; name++) {
        int64_t more = survey->by_name.at[name] - survey->by_name.at[survey->main_call];
        if (more > 0 || (more == 0 && pfl_name_order(survey->study, name, survey->main_call) < 0))
            survey->main_call = name;
    }
    return NULL;
}

// A rank that ends long before the suspect, instead of staying in MPI, has not waited for it.
static int64_t probable_waiting(const struct survey *survey, const struct rank *suspect)
{
    int64_t sum = 0;
    for (const struct rank *rank = survey->ranks.at; rank < survey->ranks.at + survey->ranks.count; rank++) {
        int64_t less_work = work_of(suspect) - work_of(rank);
        if (rank->in_mpi - suspect->in_mpi >= less_work / 2)
            sum += MAX(MIN(rank->hidden - suspect->hidden, less_work), 0);
    }
    return sum;
}

// Nobody waits in such a call for a rank that makes neither that call nor any that could be its other end.
static bool may_be_partner(const struct survey *survey, const struct rank *rank)
{
    static const char *const other_ends[] = {"send", "recv", "MPI_Start", "MPI_Wait", "MPI_Test", "MPI_Win_"};
    for (const struct pfl_self_time *region = rank->regions; region < rank->end; region++) {
        const char *name = pfl_dict_cstr(&survey->study->source->names, region->name);
        for (size_t i = 0; region->in_mpi && i < COUNT_OF(other_ends); i++)
            if (region->name == survey->main_call || strcasestr(name, other_ends[i]))
                return true;
    }
    return false;
}

// The busiest rank may have done its extra work where nobody waited for it, as at the end. So the rank that is least in
// such calls is tried too. Returns the waiting that the suspect accounts for.
static int64_t find_suspect(struct survey *survey)
{
    const struct rank *busiest = NULL, *promptest = NULL;
    int64_t mean_work = 0;
    for (const struct rank *rank = survey->ranks.at; rank < survey->ranks.at + survey->ranks.count; rank++) {
        mean_work += work_of(rank) / (int64_t)survey->ranks.count;
        if (!may_be_partner(survey, rank))
            continue;
        busiest = busiest && work_of(busiest) >= work_of(rank) ? busiest : rank;
        promptest = promptest && promptest->hidden <= rank->hidden ? promptest : rank;
    }
    if (!busiest)
        return 0;
    bool is_promptest = probable_waiting(survey, promptest) > 2 * probable_waiting(survey, busiest);
    survey->suspect = is_promptest ? promptest : busiest;
    return work_of(survey->suspect) > mean_work ? probable_waiting(survey, survey->suspect) : 0;
}

// A rank that lives longer than another may have waited for that one's tracer to start, which is nobody's fault.
static int64_t hidden_after_start(const struct survey *survey)
{
    int64_t shortest = INT64_MAX, sum = 0;
    for (size_t i = 0; i < survey->ranks.count; i++)
        shortest = MIN(shortest, survey->ranks.at[i].life);
    for (size_t i = 0; i < survey->ranks.count; i++)
        sum += MAX(survey->ranks.at[i].hidden - (survey->ranks.at[i].life - shortest), 0);
    return sum;
}

static pfl_error *put_calls(struct pfl_buffer *out, const struct survey *survey, int64_t total)
{
    pfl_name most = survey->main_call;
    struct pfl_str text;
    TRY(pfl_region_text(survey->study, most, &text));
    pfl_putf(out, "%s of all time is in `%.*s`%s, where the trace does not show who was waited for.",
             pfl_human_percent(survey->hidden, total).text, STR_ARGS(pfl_bare_name(text)),
             pfl_share(survey->by_name.at[most], survey->hidden) < ONE_REGION ? " and other MPI calls" : "");
    return NULL;
}

// The region with over half of what the suspect works more than the others' mean, or 0.
static pfl_name uneven_region(struct survey *survey, int64_t excess)
{
    int64_t *others = survey->by_name.at;
    memset(others, 0, survey->by_name.count * sizeof *others);
    for (const struct rank *rank = survey->ranks.at; rank < survey->ranks.at + survey->ranks.count; rank++)
        for (const struct pfl_self_time *region = rank->regions; rank != survey->suspect && region < rank->end;
             region++)
            others[region->name] += region->self;
    pfl_name found = 0;
    int64_t most = excess / 2;
    for (const struct pfl_self_time *region = survey->suspect->regions; region < survey->suspect->end; region++) {
        int64_t more = region->self - others[region->name] / (int64_t)(survey->ranks.count - 1);
        if (more > most && !pfl_may_be_waiting(survey->study, region->name)) {
            found = region->name;
            most = more;
        }
    }
    return found;
}

static pfl_error *put_imbalance(struct pfl_buffer *out, struct survey *survey, const struct pfl_threads *threads,
                                int64_t waiting)
{
    int64_t most = work_of(survey->suspect), second = 0, sum = 0, count = (int64_t)survey->ranks.count;
    for (const struct rank *rank = survey->ranks.at; rank < survey->ranks.at + count; rank++) {
        sum += rank == survey->suspect ? 0 : work_of(rank);
        bool is_rival = rank != survey->suspect && may_be_partner(survey, rank) &&
                        rank->hidden - survey->suspect->hidden < survey->hidden / count;
        second = is_rival ? MAX(second, work_of(rank)) : second;
    }
    int64_t mean = sum / MAX(count - 1, 1);
    pfl_putf(out, " About %s of that is probably waiting for %s", pfl_human_time(waiting).text,
             most - second > (most - mean) / 2 ? "" : "the busiest ranks, such as ");
    pfl_put_rank(out, survey->study, threads, survey->suspect->track);
    pfl_putf(out, ", which works for %s while the %s %s.", pfl_human_time(most).text,
             count == 2 ? "other works for" : "others average", pfl_human_time(mean).text);
    struct pfl_str region;
    TRY(pfl_region_text(survey->study, uneven_region(survey, most - mean), &region));
    pfl_puts(out, " Even out the work");
    if (region.at)
        pfl_putf(out, " in `%.*s`", STR_ARGS(pfl_bare_name(region)));
    pfl_putf(out, " to save up to %s.", pfl_human_time(most - (sum + most) / count).text);
    return NULL;
}

// The finding has no subject, since it is sure of no rank.
pfl_error *pfl_report_hidden_waits(struct pfl_study *study, const struct pfl_operations *operations,
                                   const struct pfl_threads *threads, const struct pfl_self_times *times,
                                   int64_t led_back)
{
    SCOPED(free_survey) struct survey survey = {study};
    if (threads->thread_count < 2 || !times->total || study->source->lacks_messages) // That has a finding of its own.
        return NULL;
    TRY(list_ranks(&survey, threads, times));
    if (!survey.ranks.count)
        return NULL;
    TRY(find_hidden(&survey, operations, times));
    int64_t waiting = find_suspect(&survey);
    bool uneven = survey.ranks.count > 1 && pfl_share(waiting, times->total) >= PFL_WORTH_A_WARNING;
    if (!uneven && pfl_share(hidden_after_start(&survey), times->total) < MUCH_HIDDEN)
        return NULL;
    SCOPED_BUFFER(message);
    TRY(put_calls(&message, &survey, times->total));
    if (uneven)
        TRY(put_imbalance(&message, &survey, threads, waiting));
    else
        pfl_puts(&message, " It may be transfer, overhead or waiting. No rank's total of work accounts for it, so none "
                           "is named; look on the time line for ranks that take turns to be slow.");
    struct pfl_finding finding = {.rule = pfl_cstr(PFL_HIDDEN_WAITS),
                                  .warning = true,
                                  .share = pfl_share(survey.hidden + led_back, times->total)};
    return pfl_findings_add(&study->findings, finding, &message);
}
