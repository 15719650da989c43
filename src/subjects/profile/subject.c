#include "subjects/profile/subject.h"

#include "base/text.h"
#include "subjects/profile/breakdown.h"
#include "subjects/profile/origins/origins.h"
#include "subjects/profile/sum/sum.h"
#include "subjects/profile/tables.h"

// Offers the costliest functions whose names hold the one that was not found, or else the nearest in spelling.
static pfl_error *check_function(const char *option, const char *wanted, pfl_table table,
                                 const struct pfl_answers *answers)
{
    enum { MOST_OFFERS = 5 };
    if (!wanted)
        return NULL;
    SCOPED_BUFFER(name);
    SCOPED_BUFFER(hint);
    size_t offers = 0;
    bool sampled = false;
    for (size_t source = 0; source < answers->count; source++) {
        const struct pfl_table_set *tables = &answers->sources[source];
        if (tables->of[table]->rows)
            return NULL;
        sampled |= tables->of[TABLE_summary]->rows && !summary_get(tables->of[TABLE_summary], 0).of_regions;
        for (size_t i = 0; i < tables->of[TABLE_profile]->rows && offers < MOST_OFFERS; i++) {
            struct pfl_guess guess = {.word = wanted};
            const char *bare = pfl_buffer_set(&name, "'%.*s'",
                                              STR_ARGS(pfl_bare_name(profile_get(tables->of[TABLE_profile], i).name)));
            bool offered = strstr(pfl_buffer_cstr(&hint), bare) != NULL;
            name.size -= name.size != 0;
            bare = pfl_buffer_cstr(&name) + (name.size != 0);
            pfl_guess_offer(&guess, bare);
            if (!offered && profile_get(tables->of[TABLE_profile], i).total && (guess.best || strcasestr(bare, wanted)))
                pfl_putf(&hint, "%s'%s'", offers++ ? ", " : "did you mean ", bare);
        }
    }
    if (table != TABLE_callers && table != TABLE_callees && !sampled)
        return pfl_usage("use --callers, --callees or --tree", "%s needs samples; regions have no lines or addresses",
                         option);
    pfl_puts(&hint, offers ? "?" : "`perfloom table profile` lists the names");
    return pfl_usage(pfl_buffer_cstr(&hint), "no function or region named '%s' has any cost", wanted);
}

static pfl_error *check_breakdown(const char *by, const struct pfl_answers *answers)
{
    bool has_costs = false, is_named = false;
    for (size_t source = 0; source < answers->count; source++) {
        const struct pfl_batch *parts = answers->sources[source].of[TABLE_breakdown];
        has_costs |= answers->sources[source].of[TABLE_summary]->rows != 0;
        for (size_t i = 0; i < parts->rows; i++)
            is_named |= breakdown_get(parts, i).name.at || pfl_breakdown_named(by) != PFL_BY_LABEL;
    }
    if (is_named || (!has_costs && answers->first_lead == &pfl_costs_analysis))
        return NULL;
    return pfl_usage(
        "samples can be added up by module, file, process, thread or a label, and regions by process or thread",
        "nothing here can be added up by '%s'", by);
}

static pfl_error *check_answers(const struct pfl_questions *questions, const struct pfl_answers *answers)
{
    TRY(check_function("--callers", questions->callers, TABLE_callers, answers));
    TRY(check_function("--callees", questions->callees, TABLE_callees, answers));
    TRY(check_function("--lines", questions->lines, TABLE_lines, answers));
    TRY(check_function("--source", questions->source, TABLE_source_lines, answers));
    TRY(check_function("--annotate", questions->annotate, TABLE_instructions, answers));
    return questions->by ? check_breakdown(questions->by, answers) : NULL;
}

static size_t list_asked(const struct pfl_report_options *options, pfl_table *out)
{
    size_t count = 0;
    if (options->tree)
        out[count++] = TABLE_call_tree;
    if (options->lines)
        out[count++] = TABLE_lines;
    if (options->callers)
        out[count++] = TABLE_callers;
    if (options->callees)
        out[count++] = TABLE_callees;
    if (options->by)
        out[count++] = TABLE_breakdown;
    if (options->source)
        out[count++] = TABLE_source_lines;
    if (options->annotate)
        out[count++] = TABLE_instructions;
    return count;
}

const struct pfl_subject pfl_profile_subject = {
    .name = "profile",
    .tables = PFL_TABLE_GROUPS(pfl_answer_tables, pfl_profile_tables),
    .analyses = PFL_ANALYSES(&pfl_costs_analysis, &pfl_origins_analysis, &pfl_outliers_analysis),
    .always = PFL_LIST(&TABLE_profile, &TABLE_hot_path, &TABLE_track_profile),
    .list_asked = list_asked,
    .check_answers = check_answers,
};
