// What goes into the results file: the machine, the plan, and each run as it ends.
#include <math.h>
#include <sched.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/lines.h"
#include "base/number.h"
#include "run/bench/harness.h"

// Adds what follows `start` in the first line that has it. A machine that does not tell is no fault.
static void add_fact(struct pfl_words *out, const char *key, const char *path, const char *start)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    SCOPED_BUFFER(text);
    pfl_error_free(pfl_lines_read(path, NULL, &lines));
    for (struct pfl_str line; pfl_lines_next(&lines, &line);) {
        if (!pfl_str_starts(line, start))
            continue;
        const char *value = pfl_buffer_set(&text, "%.*s", (int)(line.size - strlen(start) - pfl_str_ends(line, "\"")),
                                           line.at + strlen(start));
        pfl_words_add(out, key, value + strspn(value, " \t:\""));
        return;
    }
}

static pfl_error *describe_machine(struct pfl_words *out)
{
    struct utsname system = {0};
    struct sysinfo state = {0};
    cpu_set_t allowed;
    uname(&system);
    sysinfo(&state);
    SCOPED_BUFFER(text);
    pfl_words_add(out, "host", system.nodename);
    add_fact(out, "cpu", "/proc/cpuinfo", "model name");
    long cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : get_nprocs();
    pfl_words_add(out, "cpus", pfl_buffer_set(&text, "%ld", cpus), "arch", system.machine, "kernel", system.release);
    add_fact(out, "os", "/etc/os-release", "PRETTY_NAME=");
    add_fact(out, "governor", "/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "");
    pfl_words_add(out, "memory", pfl_human_bytes((int64_t)state.totalram * state.mem_unit).text);
    text.size = 0;
    pfl_put_fixed(&text, (double)state.loads[0] / (1 << SI_LOAD_SHIFT), 2);
    pfl_words_add(out, "load", pfl_buffer_cstr(&text), "perfloom", pfl_version());
    return pfl_words_check(out);
}

pfl_error *bench_write_header(struct pfl_bench *bench)
{
    SCOPED_VEC pfl_written_cells cells = {0};
    SCOPED_VEC VEC(struct pfl_written_metric) metrics = {0};
    FOR_EACH_CELL (bench, cell)
        TRY(bench_list_cell(cell, &cells));
    for (size_t i = 0; i < bench->measures.count; i++)
        TRY(VEC_PUSH(&metrics, bench->measures.at[i].written));
    return pfl_results_write_header(
        &bench->writer, &(struct pfl_written_header){bench->started_unix_ns, bench->seed, bench->machine.list.at,
                                                     bench->judging.threshold, bench->judging.fixed_rounds, metrics.at,
                                                     cells.at, metrics.count, cells.count});
}

pfl_error *bench_open_journal(struct pfl_bench *bench)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    bench->started_unix_ns = now.tv_sec * PFL_SECOND + now.tv_nsec;
    bench->random = bench->seed = (uint64_t)now.tv_nsec << 22 | (uint64_t)getpid(); // A double holds it exactly.
    TRY(describe_machine(&bench->machine));
    TRY(pfl_results_writer_open(bench->options.save, &bench->writer));
    bench->writer.facts = bench->facts.list.at;
    if (bench->writer.file.size && !bench->options.resume)
        return pfl_fail(PFL_USAGE, bench->options.save, "add --resume to go on from it, or choose another name",
                        "is there already, and would be overwritten");
    if (bench->writer.file.size)
        TRY(bench_resume(bench));
    return bench_write_header(bench);
}

pfl_error *bench_set_figure(pfl_figures *figures, unsigned round, double figure)
{
    TRY(VEC_EXTEND(figures, round, 0xff)); // Those bytes are a NaN.
    figures->at[round - 1] = figure;
    return NULL;
}

static double figure_of(const struct pfl_bench_run *run)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < run->values.count; i++) {
        if (strcmp(run->values.at[i].metric, run->cell->names.gate) == 0) {
            sum += run->values.at[i].value;
            count++;
        }
    }
    return count ? sum / count : NAN;
}

static pfl_error *record_failure(struct pfl_bench_run *run, struct pfl_written_run *line, const pfl_error *failure)
{
    SCOPED_BUFFER(tail);
    if (run->stderr_tail.size) {
        pfl_puts(&tail, ": ");
        pfl_put_tail(&tail, pfl_buffer_str(&run->stderr_tail));
    }
    SCOPED_BUFFER(label);
    if (pfl_str_starts(pfl_cstr(failure->message), pfl_buffer_set(&label, "%s: ", run->cell->label)))
        label.size = 0; // The message names the program itself.
    bench_warn(
        run->bench, true,
        bench_cell_fails(failure->hint, "%s%s%s", pfl_buffer_cstr(&label), failure->message, pfl_buffer_cstr(&tail)));
    run->cell->failed = true;
    line->round = line->round ? line->round : (unsigned)run->cell->figures.count + 1;
    line->error = failure->message;
    line->stderr_tail = pfl_buffer_str(&run->stderr_tail);
    TRY(bench_record_parts(run, line));
    return pfl_results_write_run(&run->bench->writer, line);
}

pfl_error *bench_record(struct pfl_bench_run *run, unsigned round, unsigned order, pfl_error *outcome)
{
    const struct pfl_bench_options *options = &run->bench->options;
    const struct pfl_written_cell *names = &run->cell->names;
    struct pfl_written_run line = {names,
                                   round,
                                   order,
                                   .values = run->values.at,
                                   .collected = run->collected.list.at,
                                   .value_count = run->values.count,
                                   .collected_count = run->collected.list.count};
    if (outcome && outcome->code != PFL_PROGRAM_FAILED)
        return outcome;
    if (!outcome && isnan(figure_of(run)))
        outcome = bench_cell_fails("gate on another measure", "the run has no value of '%s'", names->gate);
    if (outcome) {
        pfl_error *error = record_failure(run, &line, outcome);
        pfl_error_free(outcome);
        return error;
    }
    TRY(bench_record_parts(run, &line)); // The command's own line comes last, and so marks the round as whole.
    if (!round)
        return NULL;
    for (size_t i = 0; options->collected && i < line.collected_count; i++)
        options->collected(options->user, names->benchmark, names->config, round, line.collected[i]);
    TRY(bench_set_figure(&run->cell->figures, round, figure_of(run)));
    run->cell->left_running |= run->left_running != NULL;
    line.left_running = run->left_running;
    line.programs = run->fingerprints.list.at;
    run->cell->fingerprinted |= run->takes_fingerprints;
    return pfl_results_write_run(&run->bench->writer, &line);
}
