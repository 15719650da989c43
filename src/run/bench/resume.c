// Takes up what a results file holds of the cells that are planned.
#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "base/dict.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/text.h"
#include "import/json.h"
#include "import/labels.h"
#include "run/bench/harness.h"

enum { LAST_ROUND = 100000000 };

#define ANOTHER_FILE "choose another name for --save"

struct resumer {
    struct pfl_bench *bench;
    struct pfl_dict keys;  /**< The planned cells come first, so a code is an index from 1. */
    struct pfl_dict texts; /**< Holds the strings of the file, without their escapes. */
    bool saw_header, lacked_memory;
    size_t runs;
};

// Empty unless the value is a string.
static const char *text_of(struct resumer *resumer, struct pfl_str value)
{
    SCOPED_BUFFER(text);
    pfl_json_unescape(value, &text);
    pfl_putc(&text, '\0');
    pfl_name code = 0;
    pfl_error *error = text.failed ? pfl_no_memory() : pfl_intern(&resumer->texts, pfl_buffer_str(&text), &code);
    resumer->lacked_memory |= error != NULL;
    pfl_error_free(error);
    return code ? pfl_dict_str(&resumer->texts, code).at : "";
}

static const char *text_at(struct resumer *resumer, struct pfl_str object, const char *key)
{
    return text_of(resumer, pfl_json_get(object, key));
}

// 0 unless the value is a number.
static double number_of(struct pfl_str value)
{
    double number = pfl_label_number(value);
    return isnan(number) ? 0 : number;
}

// Our names are raw bytes, and the file's are UTF-8.
static bool is_written_as(const char *ours, const char *written)
{
    SCOPED_BUFFER(text);
    pfl_put_utf8(&text, pfl_cstr(ours));
    return pfl_str_is(pfl_buffer_str(&text), written);
}

static pfl_error *find_cell(struct resumer *resumer, const char *benchmark, const char *config,
                            struct pfl_bench_cell **out)
{
    SCOPED_BUFFER(key);
    pfl_put_json_string(&key, pfl_cstr(benchmark));
    pfl_put_json_string(&key, pfl_cstr(config));
    TRY(pfl_buffer_check(&key));
    pfl_name code;
    TRY(pfl_intern(&resumer->keys, pfl_buffer_str(&key), &code));
    *out = code <= resumer->bench->cells.count ? resumer->bench->cells.at + code - 1 : NULL;
    return NULL;
}

// Then the file may hold the cells that are left out this time.
static bool is_partial(const struct pfl_bench_options *options)
{
    return options->shards || (options->filters && *options->filters);
}

// The new header will speak for the old values too, so it must keep their unit and, unless told otherwise, direction.
static pfl_error *take_metric(struct resumer *resumer, struct pfl_measure *measure, struct pfl_str saved)
{
    struct pfl_bench *bench = resumer->bench;
    struct pfl_written_metric *ours = &measure->written;
    const char *unit = text_at(resumer, saved, "unit");
    if (*unit && !ours->unit)
        TRY(bench_adopt_unit(bench, measure, pfl_cstr(unit)));
    if (*unit && !is_written_as(ours->unit, unit))
        return pfl_fail(PFL_USAGE, bench->options.save, "give the metric that unit, or " ANOTHER_FILE,
                        "has values of '%s' in %s, and not in %s", ours->name, unit, ours->unit);
    struct pfl_str higher = pfl_json_get(saved, "higher_is_better");
    if (!measure->better && (pfl_str_is(higher, "true") || pfl_str_is(higher, "false"))) {
        ours->higher_is_better = pfl_str_is(higher, "true");
        ours->has_direction = true;
    }
    return NULL;
}

// What a harness has reported stays in the unit that it had first.
static pfl_error *take_reported_metrics(struct resumer *resumer, struct pfl_str header)
{
    struct pfl_bench *bench = resumer->bench;
    for (struct pfl_json_items items = {pfl_json_get(header, "metrics")}; pfl_json_next(&items);) {
        struct pfl_measure measure = {0};
        if (bench_find_measure(bench, text_of(resumer, items.key)))
            continue;
        TRY(pfl_heap_copy(&bench->suite.heap, pfl_cstr(text_of(resumer, items.key)), &measure.written.name));
        TRY(take_metric(resumer, &measure, items.value));
        TRY(VEC_PUSH(&bench->measures, measure));
    }
    return NULL;
}

static pfl_error *check_revisions(struct resumer *resumer, struct pfl_str header)
{
    for (const char *const *fact = resumer->bench->facts.list.at; fact && *fact; fact += 2) {
        if (!pfl_str_starts(pfl_cstr(fact[0]), BENCH_REVISION_KEY))
            continue;
        bool is_same = false;
        for (struct pfl_json_items items = {header}; pfl_json_next(&items) && items.key.at;)
            is_same |= is_written_as(fact[0], text_of(resumer, items.key)) &&
                       strcmp(fact[1], text_of(resumer, items.value)) == 0;
        if (!is_same)
            return pfl_fail(PFL_USAGE, resumer->bench->options.save, ANOTHER_FILE,
                            "was not measured on what '%s' is today", fact[0] + strlen(BENCH_REVISION_KEY));
    }
    return NULL;
}

static pfl_error *take_part(struct resumer *resumer, struct pfl_str header, struct pfl_str written)
{
    struct pfl_written_cell names = {text_at(resumer, written, "benchmark"), text_at(resumer, written, "config"),
                                     .gate = text_at(resumer, written, "gate"),
                                     .reported_as = text_at(resumer, written, "reported_as")};
    struct pfl_bench_cell *cell;
    struct pfl_bench_part *part;
    TRY(find_cell(resumer, text_at(resumer, written, "part_of"), names.config, &cell));
    if (!cell) {
        uint32_t known = resumer->keys.count;
        TRY(find_cell(resumer, names.benchmark, names.config, &cell));
        resumer->bench->judging.comparisons += resumer->keys.count > known && *text_at(resumer, written, "baseline");
        return NULL;
    }
    if (!*names.reported_as || bench_find_part(cell, names.benchmark))
        return NULL;
    struct pfl_str gate = pfl_criteria_of(cell->harness.gate, 0).metric;
    if (!cell->harness.channel || (gate.at && strncmp(names.gate, gate.at, gate.size) != 0))
        return pfl_fail(PFL_USAGE, resumer->bench->options.save, "give the same --gate, or " ANOTHER_FILE,
                        "has the benchmarks that %s reports, gated on '%s'", cell->label, names.gate);
    if (!bench_find_measure(resumer->bench, names.gate))
        TRY(take_reported_metrics(resumer, header));
    return bench_add_part(resumer->bench, cell, names, &part);
}

static pfl_error *take_header(struct resumer *resumer, struct pfl_str header)
{
    struct pfl_bench *bench = resumer->bench;
    const char *path = bench->options.save, *host = text_at(resumer, pfl_json_get(header, "machine"), "host");
    if (!resumer->saw_header && !is_written_as(bench->machine.list.at[1], host))
        bench_warn(bench, false,
                   pfl_fail(PFL_USAGE, path, "ratios stay fair, but the figures mix two machines",
                            "was begun on another machine, %s", host));
    resumer->saw_header = true;
    TRY(check_revisions(resumer, header));
    for (struct pfl_measure *measure = bench->measures.at; measure < bench->measures.at + bench->measures.count;
         measure++)
        TRY(take_metric(resumer, measure, pfl_json_get(pfl_json_get(header, "metrics"), measure->written.name)));
    for (struct pfl_json_items cells = {pfl_json_get(header, "cells")}; pfl_json_next(&cells);) {
        struct pfl_str written = cells.value;
        struct pfl_bench_cell *cell;
        if (pfl_json_get(written, "part_of").at) {
            TRY(take_part(resumer, header, written));
            continue;
        }
        uint32_t known = resumer->keys.count;
        TRY(find_cell(resumer, text_at(resumer, written, "benchmark"), text_at(resumer, written, "config"), &cell));
        // The report will count the comparisons of the whole file.
        bench->judging.comparisons += resumer->keys.count > known && *text_at(resumer, written, "baseline");
        if (!cell && !is_partial(&bench->options))
            return pfl_fail(PFL_USAGE, path, "give the same commands, or " ANOTHER_FILE,
                            "has results of another command: %s", text_at(resumer, written, "command"));
        if (cell && !is_written_as(cell->names.command, text_at(resumer, written, "command")))
            return pfl_fail(PFL_USAGE, path, ANOTHER_FILE, "has results of %s for another command: %s", cell->label,
                            text_at(resumer, written, "command"));
        if (cell)
            cell->resumed = true;
    }
    return NULL;
}

// A newcomer would make up for the old rounds alone, and yet count as paired with them.
static pfl_error *check_pairs(struct pfl_bench *bench)
{
    FOR_EACH_CELL (bench, cell)
        if (cell->baseline && cell->baseline->resumed && !cell->resumed)
            return pfl_fail(PFL_USAGE, bench->options.save, "give the same commands, or " ANOTHER_FILE,
                            "lacks %s, which can no longer run in turn with its baseline", cell->label);
    return NULL;
}

static pfl_error *take_programs(struct resumer *resumer, struct pfl_bench_cell *cell, struct pfl_str programs)
{
    for (struct pfl_json_items items = {programs}; pfl_json_next(&items) && items.key.at;) {
        pfl_words_add(&cell->saved_programs, text_of(resumer, items.key), text_of(resumer, items.value));
        cell->fingerprinted = true;
    }
    return pfl_words_check(&cell->saved_programs);
}

static pfl_error *take_run_of_part(struct resumer *resumer, struct pfl_str line, unsigned round)
{
    const char *name = text_at(resumer, line, "benchmark"), *config = text_at(resumer, line, "config");
    FOR_EACH_CELL (resumer->bench, cell) {
        struct pfl_bench_part *part = bench_find_part(cell, name);
        if (!part || !is_written_as(cell->names.config, config))
            continue;
        part->failed |= pfl_str_is(pfl_json_get(line, "ok"), "false");
        cell->harness.has_failure |= part->failed;
        return bench_set_figure(&part->figures, round,
                                pfl_label_number(pfl_json_get(pfl_json_get(line, "values"), part->names.gate)));
    }
    return NULL;
}

// Rounds that timed a command are not to be followed by rounds that read its results.
static pfl_error *keep_timing(struct resumer *resumer, struct pfl_bench_cell *cell)
{
    if (!cell->harness.channel || cell->harness.parts.count)
        return NULL;
    if (cell->harness.channel == PFL_IN_FILES || cell->harness.gate)
        return pfl_fail(PFL_USAGE, resumer->bench->options.save, "give the same --gate, or " ANOTHER_FILE,
                        "has runs in which %s was timed as a whole", cell->label);
    cell->harness.channel = PFL_NO_HARNESS;
    return NULL;
}

static pfl_error *take_run(struct resumer *resumer, struct pfl_str line)
{
    struct pfl_bench_cell *cell;
    double round = number_of(pfl_json_get(line, "round"));
    TRY(find_cell(resumer, text_at(resumer, line, "benchmark"), text_at(resumer, line, "config"), &cell));
    if (round < 1 || round > LAST_ROUND || (cell && cell->failed))
        return NULL;
    if (!cell)
        return take_run_of_part(resumer, line, (unsigned)round);
    if (pfl_json_get(line, "profile").at) {
        cell->profiles = MAX(cell->profiles, (unsigned)round);
        return NULL;
    }
    resumer->runs++;
    cell->failed = pfl_str_is(pfl_json_get(line, "ok"), "false");
    if (cell->failed) {
        bench_warn(resumer->bench, true,
                   bench_cell_fails("to try it again, use another file", "%s: failed before, and is not run again: %s",
                                    cell->label, text_at(resumer, line, "error")));
        return NULL;
    }
    TRY(keep_timing(resumer, cell));
    cell->left_running |= *text_at(resumer, line, "left_running") != 0;
    TRY(take_programs(resumer, cell, pfl_json_get(line, "programs")));
    struct pfl_str value = pfl_json_get(pfl_json_get(line, "values"), cell->names.gate);
    if (!value.at)
        return pfl_fail(PFL_USAGE, resumer->bench->options.save, ANOTHER_FILE, "has runs of %s without '%s'",
                        cell->label, cell->names.gate);
    double sum = number_of(value);
    size_t count = 0;
    for (struct pfl_json_items items = {value}; pfl_json_next(&items); count++)
        sum += number_of(items.value);
    return bench_set_figure(&cell->figures, (unsigned)round, sum / (double)MAX(count, 1));
}

// A line that a crash has torn is dropped, since its run will be made again.
static pfl_error *mend_end(struct pfl_bench *bench, struct pfl_str last_line, bool is_whole)
{
    struct pfl_input *file = &bench->writer.file;
    char last;
    bench->resumed_size = file->size;
    TRY(pfl_input_read(file, file->size - 1, &last, 1, "the last line"));
    if (last == '\n')
        return NULL;
    if (is_whole || last_line.at[0] != '{' || last_line.at[last_line.size - 1] != last) {
        file->size++;
        return write(file->fd, "\n", 1) == 1 ? NULL : pfl_write_error(file->path, errno);
    }
    bench_warn(bench, false, pfl_fail(PFL_TRUNCATED, file->path, NULL, "the last line was cut short, and is dropped"));
    pfl_put_str(&bench->torn_line, last_line);
    TRY(pfl_buffer_check(&bench->torn_line));
    bench->resumed_size = file->size -= last_line.size;
    return ftruncate(file->fd, (off_t)file->size) == 0 ? NULL : pfl_write_error(file->path, errno);
}

static pfl_error *take_lines(struct resumer *resumer)
{
    struct pfl_bench *bench = resumer->bench;
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    TRY(pfl_lines_load(&bench->writer.file, &lines));
    struct pfl_str last = {0};
    bool is_whole = true;
    for (struct pfl_str text; pfl_lines_next(&lines, &text); last = text) {
        struct pfl_str line = text.at[0] == '{' ? pfl_json_value(text) : (struct pfl_str){0};
        is_whole = line.at != NULL;
        if (number_of(pfl_json_get(line, "perfloom_results")) == 1)
            TRY(take_header(resumer, line));
        else if (!resumer->saw_header)
            break;
        else if (is_whole) // The report will name the others.
            TRY(take_run(resumer, line));
    }
    // Lines of UTF-8 cannot be added to UTF-16, whose size changes by more than a mark's when it is decoded.
    if (!resumer->saw_header || bench->writer.file.size - lines.text.size > strlen("\ufeff"))
        return pfl_fail(PFL_USAGE, bench->options.save, ANOTHER_FILE, "is not a results file that can be resumed");
    TRY(check_pairs(bench));
    bench_note(bench, "going on from %s run%s in %s", pfl_human_count((int64_t)resumer->runs).text,
               pfl_plural((int64_t)resumer->runs), bench->options.save);
    return mend_end(bench, last, is_whole);
}

pfl_error *bench_resume(struct pfl_bench *bench)
{
    struct resumer resumer = {bench};
    pfl_dict_init(&resumer.keys);
    pfl_dict_init(&resumer.texts);
    pfl_error *error = NULL;
    FOR_EACH_CELL (bench, cell)
        error = error ? error
                      : find_cell(&resumer, cell->names.benchmark, cell->names.config, &(struct pfl_bench_cell *){0});
    error = error ? error : take_lines(&resumer);
    pfl_dict_free(&resumer.keys);
    pfl_dict_free(&resumer.texts);
    return resumer.lacked_memory ? pfl_first_error(pfl_no_memory(), error) : error;
}

static pfl_error *check_programs_of(struct pfl_bench *bench, struct pfl_bench_cell *cell)
{
    SCOPED_RUN(run, bench, cell);
    pfl_error *error = bench_inspect_cell(&run);
    if (error && (error->code != PFL_PROGRAM_FAILED || !run.programs.count))
        return error;
    pfl_error_free(error); // Of the conclude command, which may miss what a run would have made.
    const char *const *saved = cell->saved_programs.list.at, *const *found = run.fingerprints.list.at;
    for (; *saved; saved += 2) {
        bool is_there = false, is_same = false;
        for (size_t i = 0; i < run.fingerprints.list.count; i += 2) {
            is_there |= is_written_as(found[i], saved[0]);
            is_same |= is_written_as(found[i], saved[0]) && strcmp(found[i + 1], saved[1]) == 0;
        }
        if (!is_same)
            return pfl_fail(PFL_USAGE, bench->options.save, "put the program back, or " ANOTHER_FILE,
                            "%s %s since the runs of %s were saved", saved[0], is_there ? "has changed" : "has gone",
                            cell->label);
    }
    return NULL;
}

static pfl_error *restore_file(struct pfl_bench *bench)
{
    const struct pfl_input *file = &bench->writer.file;
    const struct pfl_buffer *torn = &bench->torn_line;
    if (ftruncate(file->fd, (off_t)bench->resumed_size) != 0 ||
        (torn->size && write(file->fd, torn->at, torn->size) < 0))
        return pfl_write_error(file->path, errno);
    return NULL;
}

pfl_error *bench_check_programs(struct pfl_bench *bench)
{
    FOR_EACH_CELL (bench, cell) {
        pfl_error *error = cell->saved_programs.list.count && !cell->failed ? check_programs_of(bench, cell) : NULL;
        if (error)
            return error->code == PFL_CANCELLED ? error : pfl_first_error(error, restore_file(bench));
    }
    return NULL;
}
