#include "run/record/runtimes.h"

#include <sys/wait.h>

#define TRIAL_TIME (10 * PFL_SECOND)
#define ENV "/usr/bin/env"

/** Best first. Plain --perf-basic-prof would leave a log in the working folder. */
static const char *const node_options[] = {"--perf-basic-prof-only-functions --interpreted-frames-native-stack",
                                           "--perf-basic-prof-only-functions"};

static const char java_options[] = "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions "
                                   "-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer";

static const struct {
    const char *name, *value;
    const char *rival; /**< Another variable for the same purpose. */
} switches[] = {
    {"PYTHONPERFSUPPORT", "1", "PYTHON_PERF_JIT_SUPPORT"},
    {"DOTNET_PerfMapEnabled", "3", "COMPlus_PerfMapEnabled"}, // 1 adds a jitdump, which .NET 10 leaves torn.
    {"DOTNET_EnableWriteXorExecute", "0", "COMPlus_EnableWriteXorExecute"},
};

static const char *value_of(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

// The user's options go last, since the last word on a flag stands.
static pfl_error *put_options(const char *name, const char *options, struct pfl_words *out)
{
    SCOPED_BUFFER(setting);
    pfl_words_add(out,
                  pfl_buffer_set(&setting, "%s=%s%s%s", name, options, *value_of(name) ? " " : "", value_of(name)));
    return pfl_buffer_check(&setting);
}

// Node does not start with an option that it does not know.
static pfl_error *try_node(struct pfl_recording *recording, const char *options, bool *refused)
{
    enum { INVALID_ARGUMENT = 9 };
    const char *node = recording->options.command[0];
    struct pfl_str name = pfl_cstr(pfl_base_name(node));
    node = pfl_str_is(name, "node") || pfl_str_is(name, "nodejs") ? node : "node";
    SCOPED_BUFFER(setting);
    const char *command[] = {ENV, pfl_buffer_set(&setting, "NODE_OPTIONS=%s", options), node, "--version", NULL};
    TRY(pfl_buffer_check(&setting));
    SCOPED_PROCESS(process);
    TRY(pfl_process_start(command, PFL_CAPTURED, &process));
    for (int64_t deadline = pfl_now() + TRIAL_TIME; !pfl_process_wait(&process, RECORD_TICK) && pfl_now() < deadline;)
        TRY(record_check(recording, PFL_FINISH));
    *refused = !process.running && WIFEXITED(process.status) && WEXITSTATUS(process.status) == INVALID_ARGUMENT;
    return NULL;
}

pfl_error *record_put_runtime_settings(struct pfl_recording *recording, struct pfl_words *out)
{
    pfl_words_add(out, ENV);
    bool refused = true;
    for (size_t i = 0; i < COUNT_OF(node_options) && refused; i++) {
        TRY(try_node(recording, node_options[i], &refused));
        if (!refused)
            TRY(put_options("NODE_OPTIONS", node_options[i], out));
    }
    TRY(put_options("JAVA_TOOL_OPTIONS", java_options, out));
    SCOPED_BUFFER(setting);
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (!getenv(switches[i].name) && !getenv(switches[i].rival))
            pfl_words_add(out, pfl_buffer_set(&setting, "%s=%s", switches[i].name, switches[i].value));
    return pfl_buffer_check(&setting);
}

bool record_user_wants_maps(void)
{
    return strstr(value_of("NODE_OPTIONS"), "--perf-basic-prof") ||
           strstr(value_of("JAVA_TOOL_OPTIONS"), "+DumpPerfMapAtExit") || getenv("PYTHONPERFSUPPORT") ||
           getenv("DOTNET_PerfMapEnabled") || getenv("COMPlus_PerfMapEnabled");
}
