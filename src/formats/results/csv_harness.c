#include "formats/results/csv_harness.h"

#include <stdio.h>

#include "base/units.h"
#include "formats/results/csv_names.h"

static uint32_t column_named(const struct pfl_csv_header *header, const char *name)
{
    for (uint32_t i = 0; i < header->names.count; i++)
        if (pfl_word_in(header->names.at[i], name))
            return i;
    return PFL_NONE;
}

static bool has_columns(const struct pfl_csv_header *header, const char *list)
{
    for (const char *at = list; *at; at += strcspn(at, " "), at += *at == ' ') {
        char name[32];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(at, " "), at);
        if (column_named(header, name) == PFL_NONE)
            return false;
    }
    return true;
}

static bool is_parameter(struct pfl_str name)
{
    return pfl_csv_parameter_name(name).size != name.size;
}

static bool is_pytest(const struct pfl_csv_header *header)
{
    for (size_t i = 0; i < header->names.count; i++)
        if (!is_parameter(header->names.at[i]) &&
            !pfl_word_in(header->names.at[i], "name min max mean stddev median iqr outliers ops rounds iterations"))
            return false;
    // Other tables have these columns too, in any unit, but not pytest-benchmark's count of outliers.
    return has_columns(header, "name mean outliers");
}

// Only the name, the parameters and one value are read of a summary.
static void keep_summary(struct pfl_csv_header *header, const char *benchmark, const char *value, const char *metric,
                         const char *unit)
{
    for (size_t i = 0; i < header->names.count; i++) {
        struct pfl_str name = header->names.at[i];
        if (pfl_word_in(name, value)) {
            header->roles[i] = PFL_CSV_VALUE;
            header->names.at[i] = pfl_cstr(metric);
            header->units[i] = pfl_cstr(unit);
        } else if (pfl_word_in(name, benchmark)) {
            header->roles[i] = PFL_CSV_BENCHMARK;
        } else if (!is_parameter(name) && !pfl_word_in(name, "mode threads unit")) {
            header->roles[i] = PFL_CSV_IGNORED;
        }
    }
}

void pfl_csv_detect_harness(struct pfl_csv_header *header)
{
    header->harness = PFL_CSV_NO_HARNESS;
    if (has_columns(header, "name iterations real_time cpu_time time_unit error_occurred error_message")) {
        header->harness = PFL_CSV_GOOGLE;
        header->count = column_named(header, "iterations");
        header->failure = column_named(header, "error_occurred");
        header->message = column_named(header, "error_message");
        header->names.at[column_named(header, "real_time")] = pfl_cstr("wall");
        header->names.at[column_named(header, "cpu_time")] = pfl_cstr("cpu");
        for (size_t i = 0; i < header->names.count; i++)
            if (pfl_word_in(header->names.at[i], "iterations label error_occurred error_message"))
                header->roles[i] = PFL_CSV_IGNORED;
            else if (pfl_word_in(header->names.at[i], "bytes_per_second items_per_second"))
                header->units[i] = pfl_cstr(pfl_name_has(header->names.at[i], "bytes") ? "bytes/s" : "items/s");
            else if (i > header->message) // Counters may have any name.
                header->roles[i] = PFL_CSV_OTHER;
        return;
    }
    if (has_columns(header, "benchmark mode threads samples score unit")) {
        header->harness = PFL_CSV_JMH;
        keep_summary(header, "benchmark", "score", "score", NULL);
    } else if (has_columns(header, "command mean stddev median user system min max") || is_pytest(header)) {
        header->harness = PFL_CSV_SUMMARY;
        keep_summary(header, "command name", "mean", "wall", "s");
    }
    header->count = column_named(header, "samples rounds");
    header->median = column_named(header, "median");
}

static struct pfl_str without_end(struct pfl_str name, const char *end)
{
    return (struct pfl_str){name.at, name.size - strlen(end)};
}

// A benchmark may itself be called BM_mean, but then no BM_median follows it.
static bool starts_aggregates(struct pfl_str name, struct pfl_lines ahead)
{
    struct pfl_str next;
    if (!pfl_str_ends(name, "_mean") || !pfl_lines_next(&ahead, &next))
        return false;
    struct pfl_str stem = without_end(name, "mean");
    size_t start = next.at[0] == '"', end = start + stem.size;
    return next.size > end && memcmp(next.at + start, stem.at, stem.size) == 0 &&
           pfl_str_starts((struct pfl_str){next.at + end, next.size - end}, "median");
}

static void read_google(const struct pfl_csv_header *header, const struct pfl_csv_fields *row, struct pfl_lines ahead,
                        struct pfl_csv_aggregates *aggregates, struct pfl_csv_meaning *out)
{
    struct pfl_str name = out->benchmark;
    double iterations = pfl_parsed_number(out->count);
    if (pfl_word_in(pfl_csv_field(row, header->failure), "true")) {
        out->failure = pfl_csv_field(row, header->message);
    } else if (isnan(iterations)) { // A fitted complexity, a skipped benchmark, or the header of an appended run.
        out->what = PFL_CSV_NO_RESULT;
    } else if (starts_aggregates(name, ahead)) {
        pfl_buffer_set(&aggregates->benchmark, "%.*s", STR_ARGS(without_end(name, "mean")));
        aggregates->runs = iterations;
        out->what = PFL_CSV_MEAN;
        out->benchmark = without_end(name, "_mean");
    } else if (iterations == aggregates->runs && pfl_str_starts(name, pfl_buffer_cstr(&aggregates->benchmark))) {
        out->what = pfl_str_ends(name, "_median") ? PFL_CSV_MEDIAN : PFL_CSV_NO_RESULT;
        out->benchmark = out->what == PFL_CSV_MEDIAN ? without_end(name, "_median") : name;
    } else {
        aggregates->runs = NAN;
    }
}

struct pfl_csv_meaning pfl_csv_meaning_of(const struct pfl_csv_header *header, const struct pfl_csv_fields *row,
                                          struct pfl_lines ahead, struct pfl_csv_aggregates *aggregates)
{
    struct pfl_csv_meaning meaning = {.benchmark = pfl_csv_field(row, header->columns[PFL_CSV_BENCHMARK]),
                                      .metric = pfl_csv_field(row, header->columns[PFL_CSV_METRIC])};
    if (pfl_word_in(pfl_csv_field(row, header->columns[PFL_CSV_OK]), "false 0 no f n failed"))
        meaning.failure = pfl_cstr("marked as not ok");
    if (header->harness == PFL_CSV_NO_HARNESS)
        return meaning;
    meaning.count = pfl_csv_field(row, header->count);
    if (header->harness == PFL_CSV_GOOGLE) {
        read_google(header, row, ahead, aggregates, &meaning);
        return meaning;
    }
    meaning.what = PFL_CSV_MEAN;
    meaning.median = pfl_csv_field(row, header->median);
    struct pfl_str name = meaning.benchmark;
    const char *colon = header->harness == PFL_CSV_JMH && name.size ? memchr(name.at, ':', name.size) : NULL;
    if (colon) { // A secondary metric.
        meaning.benchmark.size = (size_t)(colon - name.at);
        meaning.metric = (struct pfl_str){colon + 1, name.size - meaning.benchmark.size - 1};
    }
    return meaning;
}
