#include "cli/console.h"
#include "cli/destination.h"
#include "cli/signals.h"

static pfl_error *search(struct settings *settings, const struct pfl_sink *sink)
{
    struct bench_call call;
    prepare_bench_call(settings, &call);
    call.options.commands += 2;
    defer_signals(1);
    pfl_error *error =
        pfl_bisect(settings->operands.at[0], settings->operands.at[1], &call.options, sink, &settings->gate.outcomes);
    if (!error && settings->gate.outcomes & PFL_GOT_NO_VERDICT && !call.interrupted)
        console_warn(NULL, true, "the time is up, and the search has not ended", "raise --max-time");
    return error;
}

static pfl_error *run(struct settings *settings)
{
    TRY(take_bench_operands(settings));
    const char *save = settings->bench.save, *suite = settings->bench.suite;
    if (settings->operands.count < (suite ? 2 : 3))
        return pfl_usage(
            "usage: perfloom bisect GOOD BAD 'CMD', or -f SUITE in place of CMD; see perfloom bisect --help",
            "bisect needs two commits, and a command or a suite");
    struct destination destination;
    pfl_error *error = destination_open(settings, (const char *[]){suite ? suite : save, save, NULL}, &destination);
    return destination_close(&destination, error ? error : search(settings, &destination.sink));
}

static const struct option_spec options[] = {
    {"--build-command", "CMD", "build each commit with this, once", parse_text, SETTING(bench.build_command)},
    MEASURING_OPTIONS,
    SAVING_OPTIONS,
    {0},
};

const struct command bisect_command = {
    .name = "bisect",
    .operands = "GOOD BAD 'CMD' | GOOD BAD -f SUITE",
    .summary = "find the commit that made a command slower",
    .about = "Confirms that the two git commits differ, then runs commits between them in turn with\n"
             "both ends, for as many rounds as it takes to be sure. It names each commit that makes a\n"
             "step, with its size, and with --explain the function. Your working tree stays as it is.\n"
             "Rounds are counted for each comparison, and --max-time for the whole search.\n"
             "docs/bisect.md has the method.",
    .examples = "  perfloom bisect v1.4 main './program input.txt' --build-command make --gate cpu --explain\n"
                "  perfloom bisect HEAD~50 HEAD 'pytest -k parse --benchmark-json {results}'\n"
                "  perfloom bisect v1.4 main -f suite.yaml --save search.jsonl --resume\n",
    .options = options,
    .reads_no_recordings = true,
    .run = run,
};
