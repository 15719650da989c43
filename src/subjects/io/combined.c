#include "subjects/io/combined.h"

#include <float.h>

#include "engine/findings.h"
#include "subjects/io/tables.h"

/** Past so many files, a new one is kept only if it has a large part of its log's time. */
enum { MOST_FILES = 1 << 16, MOST_RULES = 20 };
#define LARGE_PART 0.25

enum by { BY_ALL, BY_JOB, BY_USER, BY_PROGRAM, BY_LOG, BY_LAYER, BY_FILE_SYSTEM, BY_FILE, BY_SIZE };

struct group {
    enum by by;
    const char *module;
    struct pfl_str name;
    size_t first_seen;
    int64_t logs, warnings;
    struct pfl_io_traffic traffic;
    double io_time, run_time, at_stake;
    float *stakes; /**< By rule, the seconds at stake in its warnings; NULL if it has none. */
};

typedef VEC(struct group) group_list;

/** The warnings of one log. */
struct log_warnings {
    int64_t warnings;
    double stakes[MOST_RULES], at_stake;
};

/** One rule's findings in all logs. */
struct rule_total {
    struct pfl_str rule;
    int64_t logs, last_log;
    bool warning;
    double stake, worst;
    // Of the finding with most at stake:
    struct pfl_buffer subject, example, file;
    const char *module, *log;
};

struct pfl_io_totals {
    bool for_page;
    struct pfl_dict keys; /**< A key's code is one more than its place in `groups`. */
    struct pfl_buffer key;
    group_list groups;
    group_list costliest_logs; /**< Their names are the trace's own paths. */
    struct rule_total rules[MOST_RULES];
    size_t rule_count, files;
    int64_t logs;
    double io_time;
};

enum { KEY_HEAD = 2 };

static struct pfl_str key_of(struct pfl_io_totals *totals, enum by by, const struct pfl_io_layer *layer,
                             struct pfl_str name)
{
    totals->key.size = 0;
    pfl_putc(&totals->key, (char)by);
    pfl_putc(&totals->key, (char)(layer ? layer->kind - pfl_io_kinds : 0));
    pfl_put_str(&totals->key, name);
    return pfl_buffer_str(&totals->key);
}

// Counts the log at hand in a group, which is added if it is new.
static pfl_error *join(struct pfl_io_totals *totals, enum by by, const struct pfl_io_layer *layer, struct pfl_str name,
                       struct group **out)
{
    pfl_name code;
    TRY(pfl_intern(&totals->keys, key_of(totals, by, layer, name), &code));
    TRY(pfl_buffer_check(&totals->key));
    if (code > totals->groups.count) {
        struct pfl_str kept = {name.at ? pfl_dict_cstr(&totals->keys, code) + KEY_HEAD : NULL, name.size};
        TRY(VEC_PUSH(&totals->groups, (struct group){by, layer ? layer->kind->name : NULL, kept, code}));
        totals->files += by == BY_FILE;
    }
    *out = &totals->groups.at[code - 1];
    (*out)->logs++;
    return NULL;
}

static pfl_error *add_traffic(struct pfl_io_totals *totals, enum by by, const struct pfl_io_layer *layer,
                              struct pfl_str name, const struct pfl_io_traffic *traffic, double time)
{
    bool has_room =
        by != BY_FILE || totals->files < MOST_FILES || (time > 0 && time >= layer->time_by_slowest * LARGE_PART);
    if (!has_room && !pfl_dict_find(&totals->keys, key_of(totals, by, layer, name)))
        return NULL;
    struct group *group;
    TRY(join(totals, by, layer, name, &group));
    pfl_io_add(&group->traffic, traffic);
    group->io_time += time;
    return NULL;
}

static pfl_error *add_layer(struct pfl_io_totals *totals, const struct pfl_io_job *job,
                            const struct pfl_io_layer *layer)
{
    TRY(add_traffic(totals, BY_LAYER, layer, pfl_cstr(layer->kind->name), &layer->traffic, layer->time_by_slowest));
    const struct pfl_io_file_stats *stats = pfl_io_stats_of(job, layer);
    for (size_t i = 0; i < stats->file_systems.count; i++) {
        const struct pfl_io_file_system *system = &stats->file_systems.at[i];
        struct pfl_str mount =
            system->stream ? pfl_cstr(system->stream) : pfl_dict_str(&job->source->names, system->mount);
        TRY(add_traffic(totals, BY_FILE_SYSTEM, layer, mount, &system->traffic, system->cost));
    }
    for (unsigned bin = 0; layer->kind->sizes && bin < IO_SIZE_BINS; bin++) {
        const int64_t *sums = &layer->counts.sums[layer->kind->sizes + bin];
        TRY(add_traffic(totals, BY_SIZE, layer, pfl_cstr(pfl_io_bins[bin].name),
                        &(struct pfl_io_traffic){.reads = MAX(sums[0], 0), .writes = MAX(sums[IO_SIZE_BINS], 0)}, 0));
    }
    SCOPED_BUFFER(scratch);
    for (size_t i = 0; i < layer->files.count; i++) {
        const struct pfl_io_file *file = pfl_io_file_at(&layer->files, i);
        TRY(add_traffic(totals, BY_FILE, layer, pfl_cstr(pfl_io_name_of(file, &scratch)), &file->traffic,
                        pfl_io_cost(layer, file)));
    }
    return NULL;
}

// The place of a rule in `rules`, which has room for all.
static size_t rule_number(struct pfl_io_totals *totals, struct pfl_str rule)
{
    size_t i = 0;
    while (i < totals->rule_count && pfl_str_order(totals->rules[i].rule, rule) != 0)
        i++;
    totals->rules[i].rule = rule;
    totals->rule_count = MAX(totals->rule_count, i + 1);
    return i;
}

static struct log_warnings sum_warnings(struct pfl_io_totals *totals, const struct pfl_io_findings *findings)
{
    struct log_warnings warned = {0};
    for (size_t i = 0; i < findings->list.count; i++) {
        const struct pfl_io_finding *finding = &findings->list.at[i];
        if (!finding->warning)
            continue;
        double *stake = &warned.stakes[rule_number(totals, pfl_cstr(finding->rule))];
        *stake = MIN(*stake + finding->share * findings->io_time, findings->io_time);
        warned.at_stake = MAX(warned.at_stake, *stake);
        *stake = MAX(*stake, FLT_MIN); // A warning with no known stake still names its rule.
        warned.warnings++;
    }
    return warned;
}

static pfl_error *add_log(struct group *group, const struct pfl_io_job *job, const struct log_warnings *warned)
{
    if (job->costliest)
        pfl_io_add(&group->traffic, &job->costliest->traffic);
    group->io_time += job->io_time;
    group->run_time += MAX(job->header.run_time, 0);
    group->warnings += warned->warnings;
    group->at_stake += warned->at_stake;
    if (warned->warnings && !group->stakes)
        TRY(ALLOCATE(group->stakes, MOST_RULES));
    for (size_t i = 0; warned->warnings && i < MOST_RULES; i++)
        group->stakes[i] += (float)warned->stakes[i];
    return NULL;
}

static int in_listing_order(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    int order = ORDER(a->by, b->by);
    order = order ? order : ORDER(b->io_time, a->io_time);
    return order ? order : ORDER(a->first_seen, b->first_seen);
}

// Whether a page needs this log or file, since a finding names it.
static bool is_named(const struct pfl_io_totals *totals, const struct group *group)
{
    for (size_t i = 0; totals->for_page && i < totals->rule_count; i++) {
        const struct rule_total *total = &totals->rules[i];
        if (group->by == BY_LOG
                ? group->name.at == total->log
                : group->module == total->module && pfl_str_order(group->name, pfl_buffer_str(&total->file)) == 0)
            return true;
    }
    return false;
}

static void drop_cheap_logs(struct pfl_io_totals *totals)
{
    group_list *logs = &totals->costliest_logs;
    VEC_SORT(logs, in_listing_order);
    size_t kept = IO_MOST_COMBINED_ROWS;
    for (size_t i = kept; i < logs->count; i++) {
        if (is_named(totals, &logs->at[i]))
            logs->at[kept++] = logs->at[i];
        else
            free(logs->at[i].stakes);
    }
    logs->count = kept;
}

static pfl_error *rank_log(struct pfl_io_totals *totals, const char *path, const struct pfl_io_job *job,
                           const struct log_warnings *warned)
{
    group_list *logs = &totals->costliest_logs;
    if (logs->count == (size_t)4 * IO_MOST_COMBINED_ROWS)
        drop_cheap_logs(totals);
    TRY(VEC_PUSH(logs, (struct group){BY_LOG, NULL, pfl_cstr(path), (size_t)totals->logs, .logs = 1}));
    return add_log(&logs->at[logs->count - 1], job, warned);
}

static pfl_error *add_to_owners(struct pfl_io_totals *totals, const char *path, const struct pfl_io_job *job,
                                const struct pfl_io_findings *findings)
{
    char id[PFL_NUMBER_SIZE], user[PFL_NUMBER_SIZE];
    const struct pfl_str names[] = {[BY_ALL] = {0},
                                    [BY_JOB] = {id, (size_t)(pfl_format_i64(id, job->header.jobid) - id)},
                                    [BY_USER] = {user, (size_t)(pfl_format_i64(user, job->header.uid) - user)},
                                    [BY_PROGRAM] = pfl_io_program(job)};
    struct log_warnings warned = sum_warnings(totals, findings);
    for (enum by by = BY_ALL; by <= BY_PROGRAM; by++) {
        struct group *group;
        TRY(join(totals, by, NULL, names[by], &group));
        TRY(add_log(group, job, &warned));
    }
    return rank_log(totals, path, job, &warned);
}

static pfl_error *take_as_example(struct rule_total *total, const char *path, const struct pfl_io_job *job,
                                  const struct pfl_io_finding *finding)
{
    SCOPED_BUFFER(scratch);
    total->log = path;
    total->module = finding->layer ? finding->layer->kind->name : NULL;
    pfl_buffer_set(&total->file, "%s", finding->file ? pfl_io_name_of(finding->file, &scratch) : "");
    pfl_buffer_set(&total->subject, "%s", finding->subject);
    pfl_buffer_set(&total->example, "%s: %s", pfl_base_name(job->source->input.path), finding->message);
    TRY(pfl_buffer_check(&total->file));
    return pfl_first_error(pfl_buffer_check(&total->subject), pfl_buffer_check(&total->example));
}

// The findings of one rule in one log may be about the same time, which counts once.
static pfl_error *add_findings(struct pfl_io_totals *totals, const char *path, const struct pfl_io_job *job,
                               const struct pfl_io_findings *findings)
{
    double shares[MOST_RULES] = {0};
    for (size_t i = 0; i < findings->list.count; i++) {
        const struct pfl_io_finding *finding = &findings->list.at[i];
        size_t number = rule_number(totals, pfl_cstr(finding->rule));
        struct rule_total *total = &totals->rules[number];
        double share = MIN(finding->share, 1 - shares[number]), stake = finding->share * job->io_time;
        shares[number] += share;
        if (!total->logs || stake > total->worst) {
            total->worst = stake;
            TRY(take_as_example(total, path, job, finding));
        }
        total->logs += total->last_log != totals->logs;
        total->last_log = totals->logs;
        total->warning |= finding->warning;
        total->stake += share * job->io_time;
    }
    return NULL;
}

struct pfl_io_totals *pfl_io_totals_create(bool for_page)
{
    struct pfl_io_totals *totals = calloc(1, sizeof *totals);
    if (!totals)
        return NULL;
    totals->for_page = for_page;
    pfl_dict_init(&totals->keys);
    return totals;
}

pfl_error *pfl_io_totals_add(struct pfl_io_totals *totals, const char *path, const struct pfl_io_job *job,
                             const struct pfl_io_findings *findings)
{
    totals->logs++;
    totals->io_time += job->io_time;
    TRY(add_to_owners(totals, path, job, findings));
    for (const struct pfl_io_layer *layer = job->layers; layer < job->layers + IO_LAYERS; layer++)
        if (layer->files.count)
            TRY(add_layer(totals, job, layer));
    return add_findings(totals, path, job, findings);
}

static struct io_combined_row row_of(const struct pfl_io_totals *totals, const struct group *group)
{
    static const char *const names[] = {"all", "job", "user", "program", "log", "layer", "file_system", "file", "size"};
    bool of_logs = group->by <= BY_LOG;
    struct io_combined_row row = {pfl_cstr(names[group->by]),
                                  group->name,
                                  pfl_cstr(group->module),
                                  group->logs,
                                  IO_TRAFFIC_CELLS(group->traffic),
                                  .io_time = pfl_seconds_to_ns(group->io_time),
                                  .run_time = of_logs ? pfl_seconds_to_ns(group->run_time) : PFL_NULL_I64,
                                  .warnings = of_logs ? group->warnings : PFL_NULL_I64,
                                  .at_stake = of_logs ? pfl_seconds_to_ns(group->at_stake) : PFL_NULL_I64};
    if (group->by == BY_SIZE)
        row.bytes_read = row.bytes_written = row.read_time = row.write_time = row.metadata_time = row.io_time =
            PFL_NULL_I64;
    float most = 0;
    for (size_t i = 0; group->stakes && i < totals->rule_count; i++) {
        row.rule = group->stakes[i] > most ? totals->rules[i].rule : row.rule;
        most = MAX(most, group->stakes[i]);
    }
    return row;
}

static pfl_error *list_findings(const struct pfl_io_totals *totals, struct pfl_table_set *out)
{
    SCOPED(pfl_findings_free) struct pfl_findings findings = {0};
    SCOPED_BUFFER(message);
    for (const struct rule_total *total = totals->rules; total < totals->rules + totals->rule_count; total++) {
        double share = totals->io_time > 0 ? MIN(total->stake / totals->io_time, 1) : 0;
        if (!total->warning && share < PFL_WORTH_A_NOTE)
            continue;
        pfl_putf(&message, "In %s of the %s logs", pfl_human_count(total->logs).text,
                 pfl_human_count(totals->logs).text);
        if (share > 0)
            pfl_putf(&message, ", with %s of all their I/O time at stake", pfl_human_share(share).text);
        pfl_putf(&message, ". %s %.*s",
                 total->logs == 1 ? "That is"
                 : share > 0      ? "Most is in"
                                  : "The first is",
                 STR_ARGS(pfl_buffer_str(&total->example)));
        if (totals->for_page)
            TRY(io_evidence_add(out->of[TABLE_io_evidence],
                                (struct io_evidence_row){pfl_buffer_str(&message), pfl_cstr(total->module),
                                                         pfl_buffer_str(&total->file), pfl_cstr(total->log)}));
        bool warning = total->warning && (share == 0 || share >= PFL_WORTH_A_WARNING);
        TRY(pfl_findings_add(&findings,
                             (struct pfl_finding){total->rule, pfl_buffer_str(&total->subject), NULL, warning, share},
                             &message));
    }
    return pfl_findings_list(&findings, out);
}

pfl_error *pfl_io_totals_list(struct pfl_io_totals *totals, struct pfl_table_set *out)
{
    if (totals->logs < 2)
        return NULL;
    for (group_list *logs = &totals->costliest_logs; logs->count; logs->count--)
        TRY(VEC_PUSH(&totals->groups, logs->at[logs->count - 1]));
    VEC_SORT(&totals->groups, in_listing_order);
    size_t listed[BY_SIZE + 1] = {0};
    for (const struct group *group = totals->groups.at; group < totals->groups.at + totals->groups.count; group++)
        if ((group->by != BY_LOG && group->by != BY_FILE) || listed[group->by]++ < IO_MOST_COMBINED_ROWS ||
            is_named(totals, group))
            TRY(io_combined_add(out->of[TABLE_io_combined], row_of(totals, group)));
    return list_findings(totals, out);
}

static void free_groups(group_list *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        free(groups->at[i].stakes);
    free(groups->at);
}

void pfl_io_totals_destroy(struct pfl_io_totals *totals)
{
    free_groups(&totals->groups);
    free_groups(&totals->costliest_logs);
    for (size_t i = 0; i < totals->rule_count; i++) {
        pfl_buffer_free(&totals->rules[i].subject);
        pfl_buffer_free(&totals->rules[i].example);
        pfl_buffer_free(&totals->rules[i].file);
    }
    pfl_buffer_free(&totals->key);
    pfl_dict_free(&totals->keys);
    free(totals);
}
