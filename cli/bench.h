// What bench's command line holds besides the library's options.
#pragma once

#include "base/vec.h"

struct settings;

/** -L or -P. Its further values are among the operands, until they are taken out. */
struct parameter_option {
    const char *name;
    size_t operand;
    bool is_scan;
};

struct bench_arguments {
    VEC(struct parameter_option) parameters;
    VEC(char *) lists; /**< As the library takes them, up to a NULL. */
    const char *step;
    size_t after_resume; /**< The operand that follows --resume. */
};

pfl_error *parse_parameter_list(const char *name, const char *text, void *settings);
pfl_error *parse_parameter_scan(const char *name, const char *text, void *settings);
/** Takes the values of -L and -P, and a file after --resume, out of the operands. */
MUST_USE pfl_error *take_bench_operands(struct settings *settings);

void free_bench_settings(struct settings *settings);

/** The library's options, with callbacks that use the console. It points into itself. */
struct bench_call {
    struct pfl_bench_options options;
    struct pfl_open_options open;
    bool interrupted;
};

void prepare_bench_call(const struct settings *settings, struct bench_call *out);

pfl_error *parse_warmup(const char *name, const char *text, void *out);
pfl_error *parse_resume(const char *name, const char *text, void *settings);

// The options that bench and bisect share.
// clang-format off
#define MEASURING_OPTIONS \
    {"--file", "SUITE", "run the benchmarks of a YAML file", parse_text, SETTING(bench.suite), "-f"}, \
    {"--gate", "NAME[:higher|:lower]", "what decides: wall (default), cpu, rss, a counter or a metric", parse_text, \
     SETTING(bench.gate)}, \
    {"--threshold", "PERCENT", "the least change that counts (default: 2)", parse_percent, \
     SETTING(bench.threshold_percent)}, \
    FAIL_ON_OPTION, \
    {"--explain", NULL, "also profile with perf, and name the functions that changed", parse_flag, \
     SETTING(bench.explain)}, \
    {"--rounds", "N", "run exactly N rounds (default: until the verdict is sure)", parse_positive, \
     SETTING(bench.rounds), \
     "-r"}, \
    {"--max-rounds", "N", "stop after N rounds (default: 320)", parse_positive, SETTING(bench.max_rounds)}, \
    {"--max-time", "SECONDS", "start no run after this long", parse_seconds, SETTING(bench.max_time_ns)}, \
    {"--timeout", "SECONDS", "a run that takes longer fails", parse_seconds, SETTING(bench.timeout_ns)}, \
    {"--warmup", "N", "discard N rounds first (default: 1)", parse_warmup, SETTING(bench.warmup), "-w"}, \
    {"--setup", "CMD", "run before all runs", parse_list, SETTING(bench.setup), "-s"}, \
    {"--prepare", "CMD", "run before each run", parse_list, SETTING(bench.prepare), "-p"}, \
    {"--conclude", "CMD", "run after each run", parse_list, SETTING(bench.conclude), "-C"}, \
    {"--cleanup", "CMD", "run after all runs; give these four once, or once per CMD", parse_list, \
     SETTING(bench.cleanup), \
     "-c"}, \
    {"--metric", "NAME[:UNIT][:higher][=REGEX]", "a value that CMD prints, as 'NAME: 12.5'", parse_list, \
     SETTING(bench.metrics)}, \
    {"--filter", "PATTERN", "keep a benchmark, a configuration or BENCHMARK:CONFIG", parse_list, SETTING(bench.filters)}

#define SAVING_OPTIONS \
    {"--save", "FILE", "append each run to a new results file", parse_text, SETTING(bench.save)}, \
    {"--resume", NULL, "go on from what that file holds", parse_resume, 0}
// clang-format on
