// Checks that the options of a recording fit together, and picks the recorder.
#include <errno.h>
#include <sys/stat.h>

#include "api/options.h"
#include "api/start.h"
#include "run/android/android.h"

static pfl_error *check_for_perf(const struct pfl_record_options *options)
{
    const char *misplaced = options->action    ? "--start, --stop or --reset"
                            : options->serial  ? "--serial"
                            : options->ndk     ? "--ndk"
                            : options->app     ? "--app"
                            : options->pull    ? "--pull"
                            : options->repeat  ? "--repeat"
                            : options->indexed ? "--index"
                                               : NULL;
    if (misplaced)
        return pfl_usage("see perfloom record --help", "%s needs --android", misplaced);
    if (options->duration_ns < 0)
        return pfl_usage(NULL, "the duration is out of range");
    if (options->command && options->pids)
        return pfl_usage("--duration says for how long to record a process", "give a command or --pid, and not both");
    if (!options->command && !options->pids)
        return pfl_usage("usage: perfloom record -- COMMAND, perfloom record --pid PID, or perfloom record --android; "
                         "see perfloom record --help",
                         "record needs a command to run");
    if (pfl_str_is(pfl_cstr(options->output), "-"))
        return pfl_usage("name a file or a folder", "a recording cannot go to stdout, which belongs to the command");
    return NULL;
}

static pfl_error *check_for_android(const struct pfl_record_options *options)
{
    const char *misplaced = options->pids                 ? "--pid"
                            : options->frequency          ? "-F"
                            : options->call_graph         ? "--call-graph"
                            : options->no_off_cpu         ? "--no-off-cpu"
                            : options->no_runtime_options ? "--no-runtime-options"
                                                          : NULL;
    if (misplaced)
        return pfl_usage("use --simpleperf-options", "%s does not go with --android", misplaced);
    if (options->action > PFL_RECORD_RESET || options->duration_ns < 0)
        return pfl_usage(NULL, "the action or the duration is out of range");
    if (options->action && (options->command || options->repeat > 1))
        return pfl_usage("leave them out to record around a command",
                         "--start, --stop and --reset take neither a command nor --repeat");
    if (options->app && (*options->app == '-' || strpbrk(options->app, "\r\n")))
        return pfl_usage("`adb shell pm list packages` lists them", "'%s' is not a package's name", options->app);
    struct stat status;
    if (options->ndk && options->action <= PFL_RECORD_START && stat(options->ndk, &status) != 0)
        return pfl_read_error(options->ndk, errno);
    return NULL;
}

pfl_error *pfl_record(const struct pfl_record_options *options)
{
    ENTER_LIBRARY;
    struct pfl_recording recording = {0};
    struct pfl_record_options *taken = &recording.options;
    TRY(TAKE_OPTIONS(options, taken));
    taken->command = taken->command && *taken->command ? taken->command : NULL;
    taken->pids = taken->pids && *taken->pids ? taken->pids : NULL;
    taken->output = taken->output && *taken->output ? taken->output : NULL;
    TRY(taken->android ? check_for_android(taken) : check_for_perf(taken));
    if (taken->command)
        TRY(pfl_check_program(taken->command[0]));
    return taken->android ? pfl_record_on_android(&recording) : pfl_record_with_perf(&recording);
}
