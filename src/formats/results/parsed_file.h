// What the readers of result files share. Opening parses the whole text into series and samples, which scans list.
#pragma once

#include "base/lines.h"
#include "formats/results/results.h"
#include "import/labels.h"
#include "table/schemas/benchmarks.h"

/** Its fields are those of `benchmark_series`. */
struct pfl_parsed_series {
    pfl_name benchmark, config, metric, unit, command, error, error_output, identity, left_running;
    uint32_t baseline, samples;
    bool decides, gated, higher_is_better, exact, unclear;
    bool stands_alone; /**< Its configuration only tells it from a namesake. */
    double factor;     /**< Turns the unit that it was last asked for with into its own. */
    int64_t stated_count;
    double stated_mean, stated_median;
};

struct pfl_parsed_sample {
    uint32_t series, round;
    double value; /**< NaN for a run that failed. */
};

struct pfl_parsed_file {
    struct pfl_source *source;
    struct pfl_lines lines; /**< Only while it is parsed. */
    struct pfl_meter meter;
    struct pfl_map index;
    struct pfl_map quantities; /**< By metric and unit. */
    VEC(struct pfl_parsed_series) series;
    VEC(struct pfl_parsed_sample) samples;
};

/** Beyond this, sums and squares of values would overflow. */
#define PFL_LARGEST_VALUE 1e100

/** The decimal number that text spells, in quotes or not, or NaN if it is none, or too large. */
static inline double pfl_parsed_number(struct pfl_str text)
{
    if (text.size > 2 && text.at[0] == '"' && text.at[text.size - 1] == '"')
        text = (struct pfl_str){text.at + 1, text.size - 2};
    double number = pfl_label_number(text);
    return fabs(number) <= PFL_LARGEST_VALUE ? number : NAN;
}

MUST_USE static inline pfl_error *pfl_parsed_name(struct pfl_parsed_file *file, struct pfl_str text, pfl_name *out)
{
    return pfl_intern(&file->source->names, text, out);
}

/** The series of these names, or PFL_NONE. */
uint32_t pfl_parsed_find(const struct pfl_parsed_file *file, pfl_name benchmark, pfl_name config, pfl_name metric);

struct pfl_series_names {
    struct pfl_str benchmark, config, metric, unit;
};

/**
 * Finds a series or adds it. The pointer lasts until the next is added. Values that are then added are converted to the
 * unit that it had first; if they cannot be, this fails.
 */
MUST_USE pfl_error *pfl_parsed_series(struct pfl_parsed_file *file, struct pfl_series_names names,
                                      struct pfl_parsed_series **out);
/** With a `round` of 0, samples are numbered as they come. */
MUST_USE pfl_error *pfl_parsed_add(struct pfl_parsed_file *file, struct pfl_parsed_series *series, uint32_t round,
                                   double value);
/** Adds a run that failed. */
MUST_USE pfl_error *pfl_parsed_fail(struct pfl_parsed_file *file, struct pfl_parsed_series *series, uint32_t round,
                                    struct pfl_str why);

/** As pfl_lines_next(), with progress. `out` is empty at the end. */
MUST_USE pfl_error *pfl_parsed_next_line(struct pfl_parsed_file *file, struct pfl_str *out);
/** Reports the line last taken as skipped. */
MUST_USE pfl_error *pfl_parsed_bad_line(struct pfl_parsed_file *file, const char *why);
/** Warns unless the text ends with a line break. In a format without an end mark, only that can show a cut. */
MUST_USE pfl_error *pfl_parsed_check_end(struct pfl_parsed_file *file);

/** Lets the first metric of each benchmark and configuration decide, and makes its first configuration the baseline. */
MUST_USE pfl_error *pfl_parsed_choose_baselines(struct pfl_parsed_file *file);

/** Appends the first bytes of a text file as plain lines, less one that is cut. False if it is no text. */
bool pfl_head_as_text(struct pfl_str head, struct pfl_lines *out);
/** Whether the first bytes are of a JSON object that has all these keys somewhere. The list ends with NULL. */
bool pfl_head_has_keys(struct pfl_str head, ...) __attribute__((sentinel));

MUST_USE pfl_error *pfl_parsed_open(struct pfl_source *source, const struct pfl_job *job,
                                    pfl_error *(*parse)(struct pfl_parsed_file *file));
void pfl_parsed_close(struct pfl_source *source);
pfl_error *pfl_parsed_first_time(struct pfl_source *source, const struct pfl_job *job, int64_t *out);
pfl_error *pfl_parsed_begin(struct pfl_scan *scan, uint32_t partition, void **cursor);
pfl_error *pfl_parsed_next(void *cursor, struct pfl_progress *progress);

/** Defines a reader from the functions `guess` and `parse` of its file. */
#define PFL_RESULTS_READER(reader, ...)                                                 \
    static pfl_error *open_file(struct pfl_source *source, const struct pfl_job *job)   \
    {                                                                                   \
        return pfl_parsed_open(source, job, parse);                                     \
    }                                                                                   \
    const struct pfl_reader reader = {__VA_ARGS__,                                      \
                                      .tables = PFL_TABLE_GROUPS(pfl_benchmark_tables), \
                                      .scanned = PFL_LIST(&TABLE_measurements),         \
                                      .guess = guess,                                   \
                                      .open = open_file,                                \
                                      .close = pfl_parsed_close,                        \
                                      .first_time = pfl_parsed_first_time,              \
                                      .begin = pfl_parsed_begin,                        \
                                      .next = pfl_parsed_next,                          \
                                      .end = free}
