#include <stdio.h>

#include "cli/console.h"
#include "cli/destination.h"
#include "cli/run.h"
#include "cli/signals.h"

struct listener {
    bool android, attached, told_of_interrupt, is_rank;
    struct pfl_buffer to_report;
};

static enum pfl_urge on_progress(void *user, const char *activity, double fraction)
{
    struct listener *listener = user;
    unsigned signals = count_deferred_signals();
    if (signals && !listener->told_of_interrupt)
        console_note(NULL, !deferred_ctrl_c()   ? "told to stop: saving and cleaning up"
                           : listener->attached ? "saving the recording; a second Ctrl-C gives that up"
                                                : "interrupted: saving and cleaning up; a second Ctrl-C gives that up");
    listener->told_of_interrupt |= signals != 0;
    if (activity)
        console_progress(NULL, activity, "", fraction);
    else
        console_clear();
    return signals == 0 ? PFL_GO_ON : signals == 1 ? PFL_FINISH : PFL_ABANDON;
}

static void on_saved(void *user, const char *path, int64_t rank)
{
    struct listener *listener = user;
    listener->is_rank |= rank >= 0;
    if (listener->android) {
        console_clear();
        puts(path);
        fflush(stdout);
    } else if (rank < 0) {
        pfl_puts(&listener->to_report, path);
    }
}

static pfl_error *choose(const struct settings *settings, struct pfl_record_options *out)
{
    const struct record_settings *given = &settings->record;
    if (given->start + given->stop + given->reset > 1)
        return pfl_usage(NULL, "give only one of --start, --stop and --reset");
    if (out->android ? given->perf_options : given->simpleperf_options)
        return pfl_usage("perf records on this machine, and simpleperf with --android", "%s",
                         out->android ? "--perf-options does not go with --android"
                                      : "--simpleperf-options needs --android");
    out->action = given->start   ? PFL_RECORD_START
                  : given->stop  ? PFL_RECORD_STOP
                  : given->reset ? PFL_RECORD_RESET
                                 : PFL_RECORD_WHOLE;
    out->recorder_options = out->android ? given->simpleperf_options : given->perf_options;
    out->command = settings->operands.at;
    if (given->start && out->android && (out->output || out->indexed || out->pull))
        console_warn(NULL, false, "--start saves nothing, so it ignores -o, --index and --pull", "give them to --stop");
    return check_format(settings); // Now, and not after a long run.
}

static pfl_error *report(const struct settings *settings, const char *path)
{
    struct settings copy = *settings;
    copy.operands.at = (const char *[]){path, NULL};
    copy.operands.count = 1;
    return report_command.run(&copy);
}

static pfl_error *run(struct settings *settings)
{
    struct pfl_record_options options = settings->record.options;
    TRY(choose(settings, &options));
    struct listener listener = {options.android, options.pids != NULL};
    options.size = sizeof options;
    options.warn = console_warn;
    options.note = console_note;
    options.saved = on_saved;
    options.progress = on_progress;
    options.user = &listener;
    int exit_code = 0;
    options.exit_code = &exit_code;
    console_begin(true);
    defer_signals(2);
    pfl_error *error = pfl_record(&options);
    defer_signals(0);
    settings->gate.rank_exit_code = listener.is_rank ? exit_code : 0;
    console_clear();
    if (listener.to_report.size && count_deferred_signals() < 2) {
        pfl_error *unreported = report(settings, pfl_buffer_cstr(&listener.to_report));
        if (unreported)
            console_error(unreported);
        pfl_error_free(unreported);
    }
    pfl_buffer_free(&listener.to_report);
    return error;
}

static pfl_error *parse_index(const char *name, const char *text, void *out)
{
    struct pfl_record_options *options = out;
    options->indexed = true;
    return parse_count(name, text, &options->index);
}

#define OPTION(member) SETTING(record.options.member)

static const struct option_spec options[] = {
    {"--output", "PATH", "the file or folder; %r is the rank, %h the host", parse_text, OPTION(output), "-o"},
    {"--pid", "PID,...", "record running processes, in place of a command", parse_names, OPTION(pids), "-p"},
    {"--duration", "SECONDS", "stop after this long (on Android alone, the default is 30)", parse_seconds,
     OPTION(duration_ns)},
    {"--frequency", "HZ", "samples per second of CPU time (default: 999)", parse_positive, OPTION(frequency), "-F"},
    {"--call-graph", "MODE", "fp, lbr or dwarf,BYTES (default: dwarf,16384)", parse_text, OPTION(call_graph)},
    {"--no-off-cpu", NULL, "do not record where threads wait", parse_flag, OPTION(no_off_cpu)},
    {"--no-runtime-options", NULL, "do not ask Node, Java, Python and .NET for names", parse_flag,
     OPTION(no_runtime_options)},
    {"--perf-options", "TEXT", "in place of the default events and call graph", parse_text,
     SETTING(record.perf_options)},
    {"--android", NULL, "record on a device, through adb; the options below need it", parse_flag, OPTION(android)},
    {"--serial", "SERIAL", "the device (default: ANDROID_SERIAL, or the only one)", parse_text, OPTION(serial)},
    {"--app", "PACKAGE", "record one app, which needs no root", parse_text, OPTION(app)},
    {"--ndk", "PATH", "push this NDK's simpleperf (default: ANDROID_NDK_HOME)", parse_text, OPTION(ndk)},
    {"--simpleperf-options", "TEXT", "in place of -g -f 1000 --trace-offcpu -e cpu-clock -a", parse_text,
     SETTING(record.simpleperf_options)},
    {"--repeat", "N", "make N recordings", parse_positive, OPTION(repeat)},
    {"--index", "N", "save as perf-N.data (default: the next free N)", parse_index, SETTING(record.options)},
    {"--pull", "GLOB", "fetch these files of the device too; may be repeated", parse_list, OPTION(pull)},
    {"--start", NULL, "start recording, and return", parse_flag, SETTING(record.start)},
    {"--stop", NULL, "stop that recording, and fetch it", parse_flag, SETTING(record.stop)},
    {"--reset", NULL, "discard what an earlier run has left on the device", parse_flag, SETTING(record.reset)},
    {0},
};

const struct command record_command = {
    .name = "record",
    .operands = "[OPTION...] [-- COMMAND...]",
    .summary = "profile a command with perf, or an Android device with simpleperf",
    .about = "Records COMMAND or --pid with perf, keeps perf.data and prints the report. Under mpirun or srun\n"
             "each rank writes a file of its own, and `perfloom report DIR` combines them.\n\n"
             "With --android it records on a device: for --duration, while COMMAND runs on this\n"
             "machine, or from --start to --stop. It saves perf-N.data in the folder that -o names.",
    .examples = "  perfloom record -- ./program input.txt\n"
                "  perfloom record --pid 1234 --duration 10\n"
                "  mpirun -n 8 perfloom record -o 'profiles/%h-%r.data' -- ./solver\n"
                "  perfloom record --android --app org.example.app --duration 10\n"
                "  perfloom record --android --repeat 5 -o runs -- ./run-test.sh\n"
                "  perfloom record --android --start\n"
                "  perfloom record --android --stop -o runs --pull '/data/local/tmp/jit-*.dump'\n",
    .options = options,
    .reads_no_recordings = true,
    .runs_operands = true,
    .run = run,
};
