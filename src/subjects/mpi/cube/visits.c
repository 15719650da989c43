// Finds the regions that are so short, and called so often, that measuring them distorts the profile.
#include <ctype.h>

#include "base/number.h"
#include "base/text.h"
#include "subjects/mpi/cube/cube.h"
#include "subjects/mpi/regions.h"

/** A region is small below the first, as for scorep-score. The second is about what Score-P adds to each visit. */
enum { SMALL_NS = 1000, OVERHEAD_NS = 100, FEWEST_VISITS = 10000 };
/** A region is frequent if that comes to this share of all time. */
#define LEAST_OVERHEAD 0.001

static double overhead_of(const struct pfl_visited_region *region, int64_t total)
{
    return (double)region->visits * OVERHEAD_NS / (double)total;
}

// Score-P cannot filter MPI calls or OpenMP constructs.
static bool distorts(const struct pfl_dict *names, const struct pfl_visited_region *region, int64_t total)
{
    struct pfl_str paradigm = pfl_dict_str(names, region->about.paradigm);
    return (pfl_str_is(paradigm, "compiler") || pfl_str_is(paradigm, "user")) &&
           !pfl_str_is(pfl_dict_str(names, region->about.role), "artificial") && region->visits >= FEWEST_VISITS &&
           region->self / region->visits < SMALL_NS && overhead_of(region, total) >= LEAST_OVERHEAD;
}

// A pattern is a shell wildcard that ends at a blank. One that is spelled as a keyword needs an escape too.
static struct pfl_str pattern_of(struct pfl_str name, struct pfl_buffer *out)
{
    bool is_keyword = pfl_str_is(name, "EXCLUDE") || pfl_str_is(name, "INCLUDE") || pfl_str_is(name, "MANGLED") ||
                      pfl_str_is(name, "DEMANGLED") || pfl_str_starts(name, "SCOREP_");
    pfl_buffer_set(out, "%s", is_keyword ? "\\" : "");
    for (size_t i = 0; i < name.size; i++) {
        bool is_control = iscntrl((unsigned char)name.at[i]);
        if (!is_control && strchr(" *?[]#\\", name.at[i]))
            pfl_putc(out, '\\');
        pfl_put(out, is_control ? "?" : &name.at[i], 1);
    }
    return pfl_buffer_str(out);
}

static int by_visits(const void *left, const void *right)
{
    const struct pfl_visited_region *a = left, *b = right;
    return a->visits != b->visits ? ORDER(b->visits, a->visits) : ORDER(a->about.frame, b->about.frame);
}

static pfl_error *report(struct pfl_study *study, const struct pfl_visited_region *worst, int64_t count,
                         struct pfl_cost small, struct pfl_cost all)
{
    struct pfl_str name;
    TRY(pfl_region_text(study, worst->about.name, &name));
    SCOPED_BUFFER(message);
    pfl_putf(&message,
             "%s small, frequent region%s %s of the calls and %s of the time, much of which is the cost of measuring. "
             "`%.*s` is called %s times, for %s each. Measure again with a filter that leaves %s out.",
             pfl_human_count(count).text, count == 1 ? " has" : "s have",
             pfl_human_percent(small.count, all.count).text, pfl_human_percent(small.weight, all.weight).text,
             STR_ARGS(pfl_bare_name(name)), pfl_human_count(worst->visits).text,
             pfl_human_time(worst->self / MAX(worst->visits, 1)).text, count == 1 ? "it" : "them");
    double share = pfl_share(small.weight, all.weight);
    return pfl_findings_add(
        &study->findings,
        (struct pfl_finding){pfl_cstr("small_regions"), name, NULL, share >= PFL_WORTH_A_WARNING, share}, &message);
}

pfl_error *pfl_list_region_visits(struct pfl_study *study, struct pfl_visited_region *regions, size_t count)
{
    const struct pfl_dict *names = &study->source->names;
    pfl_sort(regions, count, sizeof *regions, by_visits);
    struct pfl_cost all = {0}, small = {0};
    for (size_t i = 0; i < count; i++)
        pfl_add_cost(&all, (struct pfl_cost){regions[i].visits, regions[i].self});
    double overhead = 0;
    for (size_t i = 0; i < count; i++)
        overhead += distorts(names, &regions[i], all.weight) ? overhead_of(&regions[i], all.weight) : 0;

    const struct pfl_visited_region *worst = NULL;
    int64_t filtered = 0;
    SCOPED_BUFFER(pattern);
    for (size_t i = 0; i < count; i++) {
        struct cube_regions_row about = regions[i].about;
        struct region_visits_row row = {{0}, pfl_dict_str(names, about.paradigm), regions[i].visits, regions[i].self};
        if (overhead >= PFL_WORTH_A_NOTE && distorts(names, &regions[i], all.weight)) {
            row.filter =
                pattern_of(pfl_dict_str(names, about.mangled_name ? about.mangled_name : about.name), &pattern);
            worst = worst ? worst : &regions[i];
            filtered++;
            pfl_add_cost(&small, (struct pfl_cost){row.count, row.self});
        }
        TRY(pfl_region_text(study, about.name, &row.name));
        if (row.filter.at || i < pfl_rows_to_list(study, count))
            TRY(region_visits_add(study->out->of[TABLE_region_visits], row));
    }
    TRY(pfl_buffer_check(&pattern));
    return worst && pfl_study_wants(study, TABLE_findings) ? report(study, worst, filtered, small, all) : NULL;
}
