#include "formats/results/csv_names.h"

#include <strings.h>

#include "base/units.h"

// Lists of words, best first where they rank.
static const char *const statistics[] = {"median p50", "mean avg average", "min minimum best", "p75", "p90", "p95",
                                         "p99",        "p999 p9999",       "max maximum worst"};
static const char whole_measure[] = "time times wall walltime wallclock clock real realtime elapsed total runtime "
                                    "duration latency execution exec run response per op iter iteration call "
                                    "throughput bandwidth speed ops memory mem rss maxrss peak usage used";
static const char part_measure[] = "cpu cputime user sys system utime stime setup warmup teardown gc alloc";

static struct pfl_str last_word(struct pfl_str name)
{
    struct pfl_str last = {0};
    for (struct pfl_str word; (word = pfl_next_name_word(&name)).size;)
        last = word;
    return last;
}

static bool is_unit(struct pfl_str text)
{
    return text.size && pfl_unit_after_number(text).size == text.size;
}

// Whether a name has a word of `list`, and else only words such as "number of".
static bool is_just(struct pfl_str name, const char *list)
{
    bool found = false;
    for (struct pfl_str word; (word = pfl_next_name_word(&name)).size;) {
        if (!pfl_word_in(word, list) && !pfl_word_in(word, "n num nr no number of count id index idx"))
            return false;
        found |= pfl_word_in(word, list);
    }
    return found;
}

struct pfl_str pfl_csv_parameter_name(struct pfl_str name)
{
    static const char *const prefixes[] = {"param: ", "param:", "param_", "parameter_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        size_t size = strlen(prefixes[i]);
        if (name.size > size && strncasecmp(name.at, prefixes[i], size) == 0)
            return (struct pfl_str){name.at + size, name.size - size};
    }
    return name;
}

static bool is_bookkeeping(struct pfl_str name)
{
    return pfl_name_has(name, "timestamp datetime unixtime seed") ||
           is_just(name, "ts epoch rep repeat repetition replicate sample run trial attempt iter iteration id index "
                         "idx pid build job sha hash git commit revision rev exit code returncode unnamed 0") ||
           (pfl_name_has(name, "start started end ended finish finished begin unix epoch created date") &&
            is_just(name, "start started end ended finish finished begin unix epoch created date time at"));
}

static bool is_spread(struct pfl_str name, struct pfl_str unit)
{
    static const char words[] = "stddev stdev std sd dev deviation stderr sem variance cv rsd rme ci ci95 ci99 "
                                "mad iqr margin moe outliers error err";
    return pfl_name_has(name, words) || pfl_name_has(unit, words);
}

static bool is_workload(struct pfl_str name, enum pfl_quantity quantity)
{
    if (pfl_name_has(name, "timeout limit budget deadline interval"))
        return !pfl_name_has(name, "misses missed");
    if (quantity != PFL_UNKNOWN_QUANTITY && quantity != PFL_MEMORY)
        return false;
    if (pfl_quantity_of(name, (struct pfl_str){0}) == PFL_MEMORY ||
        pfl_name_has(name, "output out result compressed binary code bundle peak"))
        return false;
    return pfl_word_in(name, "n") || is_just(name, "thread process worker core node rank client param parameter") ||
           pfl_word_in(last_word(name), "threads nthreads procs nprocs np processes workers cores cpus gpus nodes "
                                        "ranks clients connections users concurrency parallelism jobs size blocksize "
                                        "batchsize bs batch length len elements depth iodepth width height dim scale "
                                        "level resolution payload dataset input workload scenario case query "
                                        "operation mode params parameters args");
}

enum pfl_csv_kind pfl_csv_kind_of(struct pfl_str name, struct pfl_str unit)
{
    enum pfl_quantity quantity = pfl_quantity_of(name, unit);
    if (pfl_csv_parameter_name(name).size != name.size)
        return PFL_CSV_WORKLOAD;
    if (is_spread(name, unit))
        return PFL_CSV_SPREAD;
    // "run (ms)" and "build_s" are measures, and "start_time_ms" is not.
    if (is_bookkeeping(name) && (!is_unit(unit) || pfl_name_has(name, "timestamp ts unix epoch start end")))
        return PFL_CSV_BOOKKEEPING;
    if (is_workload(name, quantity))
        return PFL_CSV_WORKLOAD;
    if (!is_unit(unit) && is_just(name, "iterations iters samples rounds runs reps repeats repetitions loops trials "
                                        "count cnt forks warmup warmups"))
        return PFL_CSV_COUNT;
    if (quantity != PFL_UNKNOWN_QUANTITY)
        return PFL_CSV_MEASURE;
    if (is_just(name, "impl implementation variant algorithm algo method backend engine library compiler flags device"))
        return PFL_CSV_VARIANT;
    return is_just(name, "host hostname machine comment comments note notes label message description status")
               ? PFL_CSV_REMARK
               : PFL_CSV_UNKNOWN;
}

// 0 for none.
static unsigned statistic_in(struct pfl_str name)
{
    for (unsigned i = 0; i < COUNT_OF(statistics); i++)
        if (pfl_name_has(name, statistics[i]))
            return i + 1;
    return 0;
}

static bool has_words_of_its_own(struct pfl_str name)
{
    for (struct pfl_str word; (word = pfl_next_name_word(&name)).size;)
        if (!pfl_word_in(word, whole_measure) && !pfl_word_in(word, part_measure) && !statistic_in(word) &&
            !is_unit(word))
            return true;
    return false;
}

bool pfl_csv_names_a_metric(struct pfl_str name, struct pfl_str unit)
{
    return pfl_csv_kind_of(name, unit) == PFL_CSV_MEASURE && (!has_words_of_its_own(name) || is_unit(name));
}

static struct pfl_str cut_at(struct pfl_str name, const char *at)
{
    struct pfl_str kept = {name.at, (size_t)(at - name.at)};
    while (kept.size && kept.at[kept.size - 1] && strchr(" _-./,([", kept.at[kept.size - 1]))
        kept.size--;
    return kept.size ? kept : name;
}

struct pfl_str pfl_csv_take_unit(struct pfl_str *heading, bool min_is_least)
{
    struct pfl_str whole = *heading, rest = whole, unit = {0};
    const char *end = whole.at + whole.size;
    bool enclosed = pfl_str_ends(whole, ")") || pfl_str_ends(whole, "]");
    const char *mark = enclosed ? memrchr(whole.at, end[-1] == ')' ? '(' : '[', whole.size) : NULL;
    if (mark && mark != whole.at) {
        *heading = cut_at(whole, mark);
        return (struct pfl_str){mark + 1, (size_t)(end - mark - 2)};
    }
    bool is_rate = pfl_quantity_of(whole, (struct pfl_str){0}) == PFL_RATE;
    for (struct pfl_str word, before = {0}; (word = pfl_next_name_word(&rest)).size; before = word) {
        struct pfl_str tail = {word.at, (size_t)(end - word.at)};
        bool is_divided = pfl_name_has(tail, "per") || memchr(tail.at, '/', tail.size);
        struct pfl_str found = is_divided && is_unit(tail) ? tail : word;
        enum pfl_quantity quantity = is_unit(found) ? pfl_quantity_of((struct pfl_str){0}, found) : 0;
        // In "rows_per_s" and "MB_s", the last word is not the unit.
        if (!quantity || quantity == PFL_OTHER_COST || (is_rate && quantity != PFL_RATE) ||
            pfl_word_in(before, "per") || pfl_word_in(word, "b h ps bit bits") ||
            (pfl_word_in(word, "min") && (min_is_least || !before.size || rest.size)) ||
            (pfl_word_in(whole, "s") && whole.at[0] == 'S'))
            continue;
        unit = found;
        if (found.at + found.size != end)
            continue;
        *heading = quantity == PFL_RATE ? whole : cut_at(whole, found.at);
        break;
    }
    return unit;
}

enum { NEVER_DECIDES = PFL_NONE - 1 };

// The lowest decides. Each line orders those that the lines above leave equal.
static uint32_t rank_of(struct pfl_str metric, struct pfl_str unit)
{
    if (pfl_str_is(metric, "value") && !unit.size)
        return 0;
    if (pfl_csv_kind_of(metric, unit) != PFL_CSV_MEASURE && !(is_just(metric, "size") && is_unit(unit)))
        return NEVER_DECIDES;
    uint32_t rank = pfl_quantity_of(metric, unit);
    bool is_whole = !has_words_of_its_own(metric) || pfl_name_has(metric, "value total");
    rank = rank * 3 + (pfl_name_has(metric, part_measure) ? 2 : !is_whole);
    rank = rank * 2 + !unit.size;
    rank = rank * 2 + pfl_name_has(metric, "duration elapsed"); // Beside a latency, that is the length of the test.
    return rank * (COUNT_OF(statistics) + 1) + MAX(statistic_in(metric), is_unit(unit) ? 0 : statistic_in(unit));
}

struct choice {
    uint32_t rank, series;
};

pfl_error *pfl_csv_choose_metrics(struct pfl_parsed_file *file, const char *own, bool has_set_length)
{
    TRY(pfl_parsed_choose_baselines(file));
    const struct pfl_dict *names = &file->source->names;
    SCOPED_FREE struct choice *choices = NULL; // A cell's is at its first series.
    TRY(ALLOCATE(choices, file->series.count));
    SCOPED_MAP(cells);
    SCOPED_MAP(ranks);
    for (uint32_t i = 0; i < file->series.count; i++) {
        const struct pfl_parsed_series *series = &file->series.at[i];
        uint32_t first = MIN(pfl_map_get(&cells, series->benchmark, series->config), i);
        TRY(pfl_map_put(&cells, series->benchmark, series->config, first));
        struct pfl_str metric = pfl_dict_str(names, series->metric);
        uint32_t rank = pfl_map_get(&ranks, series->metric, series->unit);
        if (rank == PFL_NONE) {
            rank = own && pfl_str_is(metric, own) ? 0 : rank_of(metric, pfl_dict_str(names, series->unit));
            rank = has_set_length && pfl_word_in(metric, PFL_CSV_LENGTHS) ? NEVER_DECIDES : rank;
            TRY(pfl_map_put(&ranks, series->metric, series->unit, rank));
        }
        if (first == i || rank < choices[first].rank)
            choices[first] = (struct choice){rank, rank == NEVER_DECIDES ? PFL_NONE : i};
        else if (rank == choices[first].rank)
            choices[first].series = PFL_NONE;
    }
    for (uint32_t i = 0; i < file->series.count; i++) {
        struct pfl_parsed_series *series = &file->series.at[i];
        series->decides = choices[pfl_map_get(&cells, series->benchmark, series->config)].series == i;
        series->gated = series->decides && series->baseline != PFL_NONE;
    }
    return NULL;
}
