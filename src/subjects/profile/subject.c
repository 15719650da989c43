#include "subjects/profile/subject.h"

#include "base/text.h"
#include "subjects/profile/tables.h"

// Offers the costliest functions whose names hold the one that was not found, or else the nearest in spelling.
static pfl_error *check_function(const char *wanted, pfl_table table, const struct pfl_answers *answers)
{
    enum { MOST_OFFERS = 5 };
    SCOPED_BUFFER(name);
    SCOPED_BUFFER(hint);
    size_t offers = 0;
    bool sampled = false;
    for (size_t source = 0; source < answers->count; source++) {
        const struct pfl_table_set *tables = &answers->sources[source];
        if (tables->of[table].rows)
            return NULL;
        sampled |= tables->of[TABLE_summary].rows && !summary_get(&tables->of[TABLE_summary], 0).of_regions;
        for (size_t i = 0; i < tables->of[TABLE_profile].rows && offers < MOST_OFFERS; i++) {
            struct pfl_guess guess = {.word = wanted};
            const char *bare = pfl_buffer_set(&name, "'%.*s'",
                                              STR_ARGS(pfl_bare_name(profile_get(&tables->of[TABLE_profile], i).name)));
            bool offered = strstr(pfl_buffer_cstr(&hint), bare) != NULL;
            name.size -= name.size != 0;
            bare = pfl_buffer_cstr(&name) + (name.size != 0);
            pfl_guess_offer(&guess, bare);
            if (!offered && profile_get(&tables->of[TABLE_profile], i).total &&
                (guess.best || strcasestr(bare, wanted)))
                pfl_putf(&hint, "%s'%s'", offers++ ? ", " : "did you mean ", bare);
        }
    }
    if (table == TABLE_lines && !sampled)
        return pfl_usage("use --callers or --tree", "--lines needs samples; regions have no lines");
    pfl_puts(&hint, offers ? "?" : "`perfloom table profile` lists the names");
    return pfl_usage(pfl_buffer_cstr(&hint), "no function or region named '%s' has any cost", wanted);
}

static pfl_error *check_answers(const struct pfl_questions *questions, const struct pfl_answers *answers)
{
    if (questions->callers)
        TRY(check_function(questions->callers, TABLE_callers, answers));
    return questions->lines ? check_function(questions->lines, TABLE_lines, answers) : NULL;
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
    return count;
}

const struct pfl_subject pfl_profile_subject = {
    .name = "profile",
    .tables = PFL_TABLE_GROUPS(pfl_answer_tables, pfl_profile_tables),
    .analyses = PFL_ANALYSES(&pfl_costs_analysis),
    .always = PFL_LIST(&TABLE_profile, &TABLE_hot_path, &TABLE_track_profile),
    .list_asked = list_asked,
    .check_answers = check_answers,
};
