// The scripts that keep the device's folder. They need only a POSIX shell and toybox.
//
//   about      "root=yes" and "app=PACKAGE", for whoever stops the recorder
//   pid        the recorder's id and start time, which tells it from a later process with that id
//   started    simpleperf's start signal
//   log        its stdout and stderr
//   status     its exit code
//   stopped    exists once we have stopped it
#include "run/android/device.h"

/** simpleperf writes its symbols last, which can take minutes. */
#define TIME_TO_FINISH (900 * PFL_SECOND)

#define LOG_MARK "log=follows"

// The status is read first: once there is one, the rest is final.
static const char look[] = "cd " DEVICE_FOLDER " 2>/dev/null || exit 0; echo claimed=yes; "
                           "[ -s status ] && read -r s <status && echo status=$s; "
                           "[ -s pid ] && echo launched=yes; [ -s started ] && echo started=yes; "
                           "[ -f stopped ] && echo stopped=yes; "
                           "cat about 2>/dev/null; echo " LOG_MARK "; tail -n 20 log 2>/dev/null";

// Runs its arguments. Field 20 after the name in /proc/PID/stat is the start time.
static const char supervise[] = "exec \"$@\" 3>started >log 2>&1 & p=$!; "
                                "read -r s </proc/$p/stat; set -- ${s##*\\) }; echo $p ${20} >pid; "
                                "wait $p; echo $? >status";

// `n` counts twentieths of a second, also where sleep takes only whole ones.
#define DEFINE_PAUSE "pause() { n=$((n + 1)); sleep 0.05 2>/dev/null || { sleep 1; n=$((n + 19)); }; }; "

#define DEFINE_ALIVE                                                                            \
    "p=; [ -s pid ] && read -r p born <pid; "                                                   \
    "alive() { [ -n \"$p\" ] && read -r s 2>/dev/null </proc/$p/stat && set -- ${s##*\\) } && " \
    "[ \"$1\" != Z ] && [ \"${20}\" = \"$born\" ]; }; "

// If the supervisor was killed too, no status ever comes.
#define AWAIT_STATUS "n=0; while [ -n \"$p\" ] && [ ! -s status ] && [ $n -lt 20 ]; do pause; done; "

static const char stop[] = "cd " DEVICE_FOLDER " || exit 1; " DEFINE_PAUSE DEFINE_ALIVE
                           "if alive; then echo running=yes; kill -TERM $p || ! alive || exit 1; fi; : >stopped; "
                           "while alive; do pause; done; " AWAIT_STATUS;

// Without root, simpleperf works through a child that belongs to the app, and heeds no signal until the app runs.
static const char clear[] =
    "cd " DEVICE_FOLDER " 2>/dev/null || exit 0; " DEFINE_PAUSE DEFINE_ALIVE
    "alive && kill -TERM $p; n=0; while alive && [ $n -lt 40 ]; do pause; done; "
    "if alive; then for c in $(pgrep -P $p); do kill -KILL $c || run-as \"$app\" kill -KILL $c; done; "
    "kill -KILL $p || ! alive || exit 1; fi; " AWAIT_STATUS "cd .. && rm -rf " DEVICE_FOLDER;

pfl_error *device_look(struct device *device)
{
    struct adb *adb = &device->adb;
    struct device_state *state = &device->state;
    TRY(adb_shell(adb, (struct adb_script){look}));
    char *log = adb->reply.size ? strstr(adb->reply.at, LOG_MARK) : NULL;
    pfl_buffer_set(&state->log, "%s", log ? log + strlen(LOG_MARK) : "");
    if (log)
        *log = 0; // Nothing in it may pass for a value.
    state->claimed = adb_value(adb, "claimed").at;
    state->as_root = pfl_str_is(adb_value(adb, "root"), "yes");
    state->launched = adb_value(adb, "launched").at;
    state->awaits_app = strstr(pfl_buffer_cstr(&state->log), "Waiting for process of app");
    state->started = adb_value(adb, "started").at;
    state->stopped = adb_value(adb, "stopped").at;
    state->ended = adb_value(adb, "status").at;
    state->status = state->ended ? (int)strtol(adb_value(adb, "status").at, NULL, 10) : 0;
    pfl_buffer_set(&state->app, "%.*s", STR_ARGS(adb_value(adb, "app")));
    return pfl_buffer_check(state->log.failed ? &state->log : &state->app);
}

pfl_error *device_check_free(const struct device *device)
{
    const struct device_state *state = &device->state;
    if (!state->claimed)
        return NULL;
    return pfl_fail(PFL_WRONG_STATE, NULL,
                    "`perfloom record --android --stop -o DIR` saves that recording, and `--reset` discards it",
                    "the device is already recording%s",
                    state->ended      ? ", or was: that recording has ended, but nobody has fetched it"
                    : state->launched ? ""
                                      : ", or about to");
}

pfl_error *device_claim(struct device *device)
{
    uint32_t option = pfl_words_find(&device->options, "--app"); // It may have come with simpleperf's options.
    const char *app = option == PFL_NONE ? NULL : device->options.list.at[option + 1];
    SCOPED_BUFFER(script);
    pfl_putf(&script, "umask 022; mkdir " DEVICE_FOLDER " && printf 'root=%s\\napp=%%s\\n' ",
             device->adb.is_root ? "yes" : "no");
    pfl_put_quoted(&script, app ? app : "");
    pfl_puts(&script, " >" DEVICE_FOLDER "/about");
    TRY(pfl_buffer_check(&script));
    device->adb.must_tidy_up = true;
    pfl_error *error =
        adb_shell(&device->adb, (struct adb_script){pfl_buffer_cstr(&script), .doing = "make " DEVICE_FOLDER});
    if (error && error->code == PFL_PROGRAM_FAILED && strstr(error->message, "exists")) {
        device->state.claimed = true;
        return pfl_first_error(device_check_free(device), error);
    }
    return error;
}

// adbd hangs up on what a closed shell leaves behind, hence the trap and the new session.
pfl_error *device_launch(struct device *device)
{
    SCOPED_BUFFER(script);
    pfl_puts(&script, "cd " DEVICE_FOLDER " || exit 1; umask 022; rm -f pid started log status stopped perf.data; "
                      "trap '' HUP; detach=; command -v setsid >/dev/null && detach=setsid; "
                      "exec $detach sh -c ");
    pfl_put_quoted(&script, supervise);
    pfl_putf(&script, " sh %s record -o " DEVICE_RECORDING " --start_profiling_fd 3 ", device->simpleperf);
    if (device->options.list.count)
        pfl_put_command(&script, device->options.list.at);
    pfl_puts(&script, " </dev/null >/dev/null 2>&1 & " DEFINE_PAUSE
                      "n=0; until [ -s pid ]; do [ $n -lt 200 ] || exit 1; pause; done");
    TRY(pfl_buffer_check(&script));
    return adb_shell(&device->adb, (struct adb_script){pfl_buffer_cstr(&script), true, .doing = "run simpleperf"});
}

pfl_error *device_stop(struct device *device, bool *was_running)
{
    TRY(adb_shell(&device->adb, (struct adb_script){stop, true, TIME_TO_FINISH, "stop simpleperf"}));
    *was_running = adb_value(&device->adb, "running").at;
    return device_look(device);
}

pfl_error *device_clear(struct device *device)
{
    SCOPED_BUFFER(script);
    pfl_puts(&script, "app=");
    pfl_put_quoted(&script, pfl_buffer_cstr(&device->state.app));
    pfl_putf(&script, "; %s", clear);
    TRY(pfl_buffer_check(&script));
    return adb_shell(&device->adb, (struct adb_script){pfl_buffer_cstr(&script), true, .doing = "clean the device"});
}
