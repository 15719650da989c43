#include "engine/stack_filter.h"

#include "engine/scan.h"
#include "import/plain_pattern.h"
#include "import/slices.h"
#include "table/functions.h"

static const struct pfl_loss_kind no_stacks = {
    "no_match", "--focus, --ignore and --hide do not apply to this source, which has no stacks or regions", NULL,
    "all of it is shown", false};
static const struct pfl_loss_kind keeps_nothing = {"no_match", "the filter keeps nothing", NULL,
                                                   "`perfloom table profile` without it lists the names", false};
static const struct pfl_loss_kind unmatched = {"no_match", "no function or region matches a filter", NULL,
                                               "`perfloom table profile` without it lists the names", false};

pfl_error *pfl_compile_name_filter(pfl_trace *trace)
{
    trace->names.demangles = !trace->settings.options.no_demangle;
    for (const pfl_trace *handle = trace; handle; handle = handle->parent) {
        TRY(pfl_name_filter_add(&trace->names, PFL_FOCUS, handle->filter.focus));
        TRY(pfl_name_filter_add(&trace->names, PFL_IGNORE, handle->filter.ignore));
        TRY(pfl_name_filter_add(&trace->names, PFL_HIDE, handle->filter.hide));
    }
    return NULL;
}

void pfl_stack_filter_destroy(struct pfl_stack_filter *filter)
{
    if (!filter)
        return;
    free(filter->verdicts.at);
    free(filter->wholes.at);
    free(filter);
}

/** The first scan. Most sources with samples have one partition, so one lock serves. */
struct judging {
    const struct pfl_name_filter *names;
    struct pfl_source *source;
    struct pfl_stack_filter *out;
    pthread_mutex_t lock;
    struct pfl_functions functions;
    VEC(struct stacks_row) stacks;
    VEC(bool) sampled;      /**< By stack plus one. */
    struct pfl_map regions; /**< The names of slices, as keys. */
    VEC(pfl_name) region_names;
    bool *hits; /**< By pattern. */
};

static void end_judging(struct judging *judging)
{
    pfl_functions_free(&judging->functions);
    free(judging->stacks.at);
    free(judging->sampled.at);
    pfl_map_free(&judging->regions);
    free(judging->region_names.at);
    free(judging->hits);
}

static pfl_error *add_to_whole(pfl_metric_wholes *wholes, pfl_name metric, struct pfl_cost cost)
{
    for (size_t i = wholes->count; i--;) {
        if (wholes->at[i].metric == metric) {
            pfl_add_cost(&wholes->at[i].cost, cost);
            return NULL;
        }
    }
    return VEC_PUSH(wholes, (struct pfl_metric_whole){metric, cost});
}

static pfl_error *take_samples(struct judging *judging, const struct pfl_batch *batch)
{
    struct samples_arrays rows = samples_of(batch);
    for (size_t i = 0; i < batch->rows; i++) {
        int64_t weight = rows.weight[i] == PFL_NULL_I64 ? 0 : rows.weight[i];
        int64_t count = judging->source->sums_samples && rows.period[i] > 0 ? weight / rows.period[i] : 1;
        TRY(add_to_whole(&judging->out->wholes, rows.event[i], (struct pfl_cost){count, weight}));
        uint32_t index = rows.stack[i] + 1; // PFL_NONE wraps to 0.
        TRY(VEC_EXTEND(&judging->sampled, (size_t)index + 1, 0));
        judging->sampled.at[index] = true;
    }
    return NULL;
}

static pfl_error *note_region(struct judging *judging, pfl_name name)
{
    if (pfl_map_get(&judging->regions, 0, name) != PFL_NONE)
        return NULL;
    TRY(pfl_map_put(&judging->regions, 0, name, 0));
    return VEC_PUSH(&judging->region_names, name);
}

static pfl_error *take_slices(struct judging *judging, const struct pfl_batch *batch)
{
    struct slices_arrays rows = slices_of(batch);
    struct pfl_cost sum = {0};
    for (size_t i = 0; i < batch->rows; i++) {
        pfl_add_cost(&sum, (struct pfl_cost){!rows.resumed[i], rows.self[i]});
        TRY(note_region(judging, rows.name[i]));
    }
    return add_to_whole(&judging->out->wholes, 0, sum);
}

static pfl_error *take_sums(void *context, unsigned worker, const struct pfl_slice_sum *sums, size_t count)
{
    struct judging *judging = context;
    pfl_error *error = NULL;
    pthread_mutex_lock(&judging->lock);
    for (size_t i = 0; i < count && !error; i++) {
        if (!sums[i].self.count && !sums[i].self.weight)
            continue;
        error = note_region(judging, sums[i].callee.name);
        error = error ? error : add_to_whole(&judging->out->wholes, 0, sums[i].self);
    }
    pthread_mutex_unlock(&judging->lock);
    return error;
}

static pfl_error *take_locked(struct judging *judging, const struct pfl_batch *batch)
{
    pfl_table table = batch->schema->table;
    for (size_t i = 0; table == TABLE_stacks && i < batch->rows; i++)
        TRY(VEC_PUSH(&judging->stacks, stacks_get(batch, i)));
    return table == TABLE_frames    ? pfl_functions_take(&judging->functions, batch)
           : table == TABLE_samples ? take_samples(judging, batch)
           : table == TABLE_slices  ? take_slices(judging, batch)
                                    : NULL;
}

static pfl_error *take(void *context, unsigned worker, const struct pfl_batch *batch)
{
    struct judging *judging = context;
    pthread_mutex_lock(&judging->lock);
    pfl_error *error = take_locked(judging, batch);
    pthread_mutex_unlock(&judging->lock);
    return error;
}

static pfl_error *judge_stacks(struct judging *judging)
{
    const struct pfl_functions *functions = &judging->functions;
    SCOPED_FREE pfl_matches *of_functions = NULL;
    SCOPED_FREE pfl_matches *of_stacks = NULL;
    TRY(ALLOCATE(of_functions, functions->list.count));
    TRY(ALLOCATE(of_stacks, judging->stacks.count));
    for (size_t i = PFL_FIRST_FUNCTION; i < functions->list.count; i++) {
        enum pfl_name_kind kind = functions->list.at[i].unnamed ? PFL_ADDRESS_NAME
                                  : judging->source->sums_calls ? PFL_REGION_NAME
                                                                : PFL_FUNCTION_NAME;
        TRY(pfl_match_name(judging->names, pfl_dict_cstr(functions->names, functions->list.at[i].name), kind,
                           judging->hits, &of_functions[i]));
    }
    TRY(VEC_EXTEND(&judging->out->verdicts, judging->stacks.count, 0));
    struct pfl_stack_verdict *verdicts = judging->out->verdicts.at;
    for (uint32_t i = 0; i < judging->stacks.count; i++) {
        struct stacks_row row = judging->stacks.at[i];
        bool is_root = row.parent == PFL_NONE;
        pfl_matches own = row.frame < functions->of_frames.count ? of_functions[functions->of_frames.at[row.frame]] : 0;
        of_stacks[i] = own | (is_root ? 0 : of_stacks[row.parent]);
        verdicts[i] = is_root ? (struct pfl_stack_verdict){PFL_NONE, false, row.truncated} : verdicts[row.parent];
        verdicts[i].shown = own & PFL_HIDDEN ? verdicts[i].shown : i;
        verdicts[i].is_kept = verdicts[i].shown != PFL_NONE && pfl_keeps_stack(judging->names, of_stacks[i]);
    }
    return NULL;
}

static bool keeps_sample(const struct pfl_name_filter *names, const struct pfl_stack_filter *filter, uint32_t stack)
{
    return stack < filter->verdicts.count ? filter->verdicts.at[stack].is_kept : !names->focus;
}

static void put_patterns(struct pfl_buffer *out, const struct pfl_name_filter *names, const bool *left_out)
{
    for (size_t i = 0; i < names->patterns.count; i++)
        if (!left_out || !left_out[i])
            pfl_putf(out, "%s%s '%s'", out->size ? " " : "", pfl_name_rule_options[names->patterns.at[i].rule],
                     names->patterns.at[i].text);
}

static bool is_part_of_a_name(const struct judging *judging, const char *text)
{
    const struct pfl_functions *functions = &judging->functions;
    for (size_t i = PFL_FIRST_FUNCTION; i < functions->list.count; i++)
        if (strstr(pfl_dict_cstr(functions->names, functions->list.at[i].name), text))
            return true;
    for (size_t i = 0; i < judging->region_names.count; i++)
        if (strstr(pfl_dict_cstr(&judging->source->names, judging->region_names.at[i]), text))
            return true;
    return false;
}

// A pasted name such as `solve(int)` or `!$omp for` is a valid expression, which does not match that name.
static void put_corrections(struct pfl_buffer *out, const struct judging *judging)
{
    for (size_t i = 0; i < judging->names->patterns.count; i++) {
        const struct pfl_name_pattern *pattern = &judging->names->patterns.at[i];
        if (judging->hits[i] || !strpbrk(pattern->text, "^$*+?([{") || !is_part_of_a_name(judging, pattern->text))
            continue;
        pfl_puts(out, "; for the name itself, write ");
        pfl_put_plain_pattern(out, pattern->rule, pattern->text);
    }
}

// Of regions only the names are known here. The report tells if no path has those that it needs.
static pfl_error *warn_of_misses(struct judging *judging, struct pfl_losses *losses)
{
    bool keeps_any = false;
    pfl_matches possible = 0;
    for (uint32_t i = 0; i < judging->sampled.count; i++)
        keeps_any |= judging->sampled.at[i] && keeps_sample(judging->names, judging->out, i - 1);
    bool shows_any = false;
    for (size_t i = 0; i < judging->region_names.count; i++) {
        pfl_matches own;
        TRY(pfl_match_name(judging->names, pfl_dict_cstr(&judging->source->names, judging->region_names.at[i]),
                           PFL_REGION_NAME, judging->hits, &own));
        possible |= own & PFL_IGNORED ? 0 : own;
        shows_any |= !(own & (PFL_IGNORED | PFL_HIDDEN));
    }
    keeps_any |= shows_any && pfl_keeps_stack(judging->names, possible);
    SCOPED_BUFFER(text);
    put_patterns(&text, judging->names, keeps_any ? judging->hits : NULL);
    put_corrections(&text, judging);
    TRY(pfl_buffer_check(&text));
    return pfl_lose(losses, keeps_any ? &unmatched : &keeps_nothing, text.size && judging->out->wholes.count, "%s",
                    pfl_buffer_cstr(&text));
}

pfl_error *pfl_resolve_stack_filter(const pfl_trace *trace, const struct pfl_job *job, struct pfl_opened *opened)
{
    struct pfl_source *source = opened->source;
    if (!trace->names.patterns.count)
        return NULL;
    if (!pfl_tables_have_any(source->fills, PFL_LIST(&TABLE_samples, &TABLE_call_paths)))
        return trace->entries.count > 1
                   ? pfl_lose(&opened->losses, &no_stacks, 1, "%s", "")
                   : pfl_fail(PFL_USAGE, source->input.path, "leave out --focus, --ignore and --hide",
                              "it has no stacks or regions");
    TRY(ALLOCATE(opened->stacks, 1));
    SCOPED(end_judging)
    struct judging judging = {&trace->names, source, opened->stacks, PTHREAD_MUTEX_INITIALIZER};
    TRY(ALLOCATE(judging.hits, trace->names.patterns.count));
    TRY(pfl_functions_init(&judging.functions, &source->names));
    const struct pfl_sum_sink sums = {&judging, take_sums};
    struct pfl_request request = {.adds_slices = true, .splits_tracks = true, .sums = &sums};
    request.columns[TABLE_samples] = request.columns[TABLE_stacks] = PFL_ALL_COLUMNS;
    request.columns[TABLE_frames] = PFL_FUNCTION_COLUMNS;
    if (pfl_tables_have(source->fills, TABLE_call_paths))
        request.columns[TABLE_slices] = PFL_BIT(slices_name) | PFL_BIT(slices_self) | PFL_BIT(slices_resumed);
    TRY(pfl_scan_again(opened, job, &request, &(struct pfl_consumer){&judging, take, NULL}));
    TRY(judge_stacks(&judging));
    opened->filter.names = &trace->names;
    return warn_of_misses(&judging, &opened->losses);
}

pfl_error *pfl_filter_stack_rows(const struct pfl_opened *opened, const struct pfl_batch *rows, struct pfl_batch *out)
{
    const struct pfl_stack_filter *filter = opened->stacks;
    for (size_t i = 0; rows->schema->table == TABLE_samples && i < rows->rows; i++) {
        struct samples_row row = samples_get(rows, i);
        if (!keeps_sample(opened->filter.names, filter, row.stack))
            continue;
        uint32_t shown = row.stack < filter->verdicts.count ? filter->verdicts.at[row.stack].shown : row.stack;
        row.period = opened->source->sums_calls && shown != row.stack ? 0 : row.period; // Those calls are hidden too.
        row.stack = shown;
        TRY(samples_add(out, row));
    }
    for (size_t i = 0; rows->schema->table == TABLE_stacks && i < rows->rows; i++) {
        struct stacks_row row = stacks_get(rows, i);
        if (row.parent < filter->verdicts.count) {
            struct pfl_stack_verdict above = filter->verdicts.at[row.parent];
            row.parent = above.shown;
            row.truncated = above.shown == PFL_NONE && above.is_truncated;
        }
        TRY(stacks_add(out, row));
    }
    return NULL;
}
