#include "cli/console.h"
#include "cli/destination.h"
#include "cli/signals.h"

static bool on_progress(void *user, const char *activity, double fraction)
{
    bool *interrupted = user;
    if (count_deferred_signals() && !*interrupted)
        console_note(NULL, !deferred_ctrl_c()
                               ? "told to stop: reporting what was measured"
                               : "interrupted: reporting what was measured; a second Ctrl-C gives that up");
    *interrupted = count_deferred_signals() != 0;
    console_progress(NULL, activity, "", fraction);
    return !*interrupted;
}

// The library has said so on stderr. A step that parses the JSON or posts the page still gets one.
static pfl_error *report_empty_shard(const struct pfl_sink *sink)
{
    bool is_page = sink->format == PFL_MARKDOWN || sink->format == PFL_HTML;
    const char *text = is_page                    ? "This shard is empty, so nothing was measured.\n"
                       : sink->format == PFL_JSON ? "{}\n"
                                                  : "";
    int number = sink->gzip ? 0 : sink->write(sink->user, text, strlen(text));
    return number ? pfl_write_error(sink->name, number) : NULL;
}

void prepare_bench_call(const struct settings *settings, struct bench_call *out)
{
    *out = (struct bench_call){settings->bench, settings->open};
    out->open.size = sizeof out->open;
    out->open.warn = console_warn;
    out->options.size = sizeof out->options;
    out->options.open = &out->open;
    out->options.warn = console_warn;
    out->options.note = console_note;
    out->options.progress = on_progress;
    out->options.user = &out->interrupted;
    out->options.keep_baselines = settings->gate.fail_on != 0;
}

static pfl_error *measure_and_report(struct settings *settings, struct pfl_sink *sink)
{
    struct bench_call call;
    prepare_bench_call(settings, &call);
    struct pfl_bench_result result;
    defer_signals(1);
    pfl_error *error = pfl_bench(&call.options, &result);
    if (error && error->code == PFL_CANCELLED) // Before anything was measured.
        obey_deferred_signal();
    TRY(error);
    if (result.empty) {
        pfl_close(result.trace);
        return report_empty_shard(sink);
    }
    error =
        pfl_report(result.trace,
                   &(struct pfl_report_options){sizeof(struct pfl_report_options), .outcomes = &settings->gate.outcomes,
                                                .fail_on = settings->gate.fail_on},
                   sink);
    pfl_close(result.trace);
    return error;
}

static pfl_error *run(struct settings *settings)
{
    TRY(take_bench_operands(settings));
    const char *save = settings->bench.save, *suite = settings->bench.suite;
    struct destination destination;
    pfl_error *error = destination_open(settings, (const char *[]){suite ? suite : save, save, NULL}, &destination);
    return destination_close(&destination, error ? error : measure_and_report(settings, &destination.sink));
}

void free_bench_settings(struct settings *settings)
{
    const struct pfl_bench_options *options = &settings->bench;
    const char *const *lists[] = {options->names,   options->metrics,  options->setup,
                                  options->prepare, options->conclude, options->cleanup,
                                  options->builds,  options->filters,  options->revisions};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        free((void *)lists[i]);
    for (size_t i = 0; i < settings->bench_arguments.lists.count; i++)
        free(settings->bench_arguments.lists.at[i]);
    free(settings->bench_arguments.lists.at);
    free(settings->bench_arguments.parameters.at);
}

pfl_error *parse_warmup(const char *name, const char *text, void *out)
{
    uint64_t count;
    TRY(parse_count(name, text, &count));
    *(int *)out = count ? (int)MIN(count, INT32_MAX) : -1;
    return NULL;
}

static pfl_error *parse_shard(const char *name, const char *text, void *out)
{
    struct pfl_bench_options *options = out;
    size_t size = strspn(text, "0123456789");
    uint64_t shard = strtoull(text, NULL, 10);
    pfl_error *error = text[size] == '/' ? parse_positive(name, text + size + 1, &options->shards) : NULL;
    bool fits = text[size] == '/' && !error && shard >= 1 && shard <= options->shards;
    pfl_error_free(error);
    options->shard = (unsigned)shard;
    return fits ? NULL : pfl_usage(NULL, "%s takes I/N with I from 1 to N, such as 1/4, not '%s'", name, text);
}

pfl_error *parse_resume(const char *name, const char *text, void *out)
{
    struct settings *settings = out;
    settings->bench_arguments.after_resume = settings->operands.count;
    return parse_flag(name, text, &settings->bench.resume);
}

#define OPTION(member) SETTING(bench.member)

static const struct option_spec options[] = {
    MEASURING_OPTIONS,
    {"--command-name", "NAME", "name the commands, in their order", parse_list, OPTION(names), "-n"},
    {"--parameter-list", "NAME A,B", "put each value in place of {NAME}", parse_parameter_list, 0, "-L"},
    {"--parameter-scan", "NAME MIN MAX", "the same for a range", parse_parameter_scan, 0, "-P"},
    {"--parameter-step-size", "STEP", "the step of a scan (default: 1)", parse_text, SETTING(bench_arguments.step),
     "-D"},
    {"--build", "NAME=DIR", "run in each DIR, and compare with the first", parse_list, OPTION(builds)},
    {"--rev", "REV", "the same for git revisions; . is the working tree", parse_list, OPTION(revisions)},
    {"--build-command", "CMD", "build each revision with this, once", parse_text, OPTION(build_command)},
    {"--shard", "I/N", "keep the Ith of N parts of the benchmarks", parse_shard, SETTING(bench)},
    SAVING_OPTIONS,
    {0},
};

const struct command bench_command = {
    .name = "bench",
    .operands = "'CMD'... | -f SUITE",
    .summary = "measure commands in turn, then compare them",
    .about = "Runs the commands in shuffled rounds until it is sure which is slower, so that a busy\n"
             "machine raises no false alarm. The first command is the baseline. Each run gives wall\n"
             "time, CPU time and peak memory. A shell is used only for a command that needs one.\n"
             "docs/bench.md describes suites, which can also start servers.",
    .examples = "  perfloom bench './old input.txt' './new input.txt'\n"
                "  perfloom bench ./old ./new --gate cpu --explain\n"
                "  perfloom bench -L level 1,6,9 'gzip -{level} -c big.txt'\n"
                "  perfloom bench ./old ./new --metric speed:MB/s\n"
                "  perfloom bench --rev main --rev . --build-command make './program input.txt'\n"
                "  perfloom bench -f suite.yaml --save nightly.jsonl --resume\n"
                "  perfloom bench -f suite.yaml --build main=../main --build pr=. --fail-on slower -o pr.md\n",
    .options = options,
    .reads_no_recordings = true,
    .run = run,
};
