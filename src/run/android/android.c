// The steps of a recording, in the order that each action needs them.
#include "run/android/android.h"

#include "base/number.h"
#include "run/android/device.h"

#define DEFAULT_DURATION (30 * PFL_SECOND)
#define TIME_TO_START (30 * PFL_SECOND)
/** How long simpleperf may overrun its own --duration before it is told to stop. */
#define TIME_TO_END (5 * PFL_SECOND)
/** Each look runs a shell on the device, which a system-wide recording would show. */
#define LOOK_WHILE_RECORDING (2 * PFL_SECOND)
#define SHORTEST_PAUSE (10 * PFL_MS)

static bool has_option(const struct device *device, const char *option)
{
    return pfl_words_find(&device->options, option) != PFL_NONE;
}

static pfl_error *require_root(struct device *device, const char *hint)
{
    TRY(adb_seek_root(&device->adb));
    if (device->adb.is_root)
        return NULL;
    return pfl_fail(PFL_NOT_PERMITTED, NULL, hint, "no root on the device: `su 0`, `su -c` and `adb root` all failed");
}

static pfl_error *prepare(struct device *device)
{
    TRY(device_look(device));
    TRY(device_check_free(device));
    if (has_option(device, "-a"))
        TRY(require_root(device, "recording the whole system needs root; --app PACKAGE does not, for an app that is "
                                 "debuggable or profileable"));
    else if (!has_option(device, "--app"))
        TRY(adb_seek_root(&device->adb));
    TRY(record_check(device->adb.recording, PFL_FINISH));
    return device_claim(device);
}

static pfl_error *never_started(const struct device *device)
{
    if (has_option(device, "--app") || device->state.app.size)
        return pfl_fail(PFL_PROGRAM_FAILED, NULL, "check the package's name, and start the app",
                        "the recorder never started, because the app is not running");
    SCOPED_BUFFER(said);
    pfl_put_tail(&said, pfl_buffer_str(&device->state.log));
    return pfl_fail(PFL_PROGRAM_FAILED, NULL, "try simpleperf by itself in `adb shell`",
                    "the recorder failed: simpleperf gave no start signal: %s", pfl_buffer_cstr(&said));
}

// simpleperf gives no signal until the app runs. If what follows may be what launches it, to wait would be a deadlock.
static pfl_error *start(struct device *device, bool app_may_follow)
{
    struct pfl_recording *recording = device->adb.recording;
    const struct device_state *state = &device->state;
    record_set_activity(recording, "starting simpleperf");
    TRY(record_check(recording, PFL_FINISH));
    TRY(device_launch(device));
    bool told = false;
    for (int64_t began = pfl_now();;) {
        TRY(device_look(device));
        int64_t waited = pfl_now() - began;
        if (state->started)
            return NULL;
        if (state->ended)
            return device_recorder_failed(device);
        if (state->awaits_app && !told)
            record_note(recording, "the app is not running; recording begins when it starts");
        told |= state->awaits_app;
        if (state->awaits_app && app_may_follow)
            return NULL;
        if (waited > TIME_TO_START)
            return never_started(device);
        TRY(record_pause(recording, SHORTEST_PAUSE + MIN(waited / 4, 200 * PFL_MS)));
    }
}

// `duration` is 0 if only simpleperf knows it.
static pfl_error *await_end(struct device *device, int64_t duration)
{
    struct pfl_recording *recording = device->adb.recording;
    record_note(recording, "recording%s%s; Ctrl-C ends it sooner", duration ? " for " : "",
                duration ? pfl_human_time(duration).text : "");
    record_set_activity(recording, "recording");
    int64_t began = pfl_now(), passed = 0;
    while (!device->state.ended && device->state.claimed && (!duration || passed - TIME_TO_END < duration)) {
        int64_t from_end = duration ? llabs(duration - passed) : INT64_MAX;
        TRY(record_pause(recording, MAX(MIN(MIN(passed + RECORD_TICK, from_end), LOOK_WHILE_RECORDING), RECORD_TICK)));
        TRY(device_look(device));
        passed = pfl_now() - began;
        recording->fraction = duration ? (double)MIN(passed, duration) / (double)duration : -1;
    }
    if (passed + PFL_SECOND < duration && device->state.ended && !device->state.status)
        record_warn(recording, pfl_fail(PFL_PARTIAL, NULL, "simpleperf stops when what it records has exited",
                                        "the recording ended early, within %s", pfl_human_time(passed).text));
    return NULL;
}

static pfl_error *stop_and_fetch(struct device *device, unsigned round, bool should_be_running)
{
    struct pfl_recording *recording = device->adb.recording;
    const struct device_state *state = &device->state;
    device->holds_recording = true;
    record_set_activity(recording, "waiting for simpleperf to finish");
    if (!state->started)
        TRY(device_look(device));
    if (!state->started) {
        device->holds_recording = false;
        return state->ended ? device_recorder_failed(device) : never_started(device);
    }
    bool was_stopped = state->stopped, was_running;
    TRY(device_stop(device, &was_running));
    if (!state->ended)
        record_warn(recording,
                    pfl_fail(PFL_PARTIAL, NULL, "the device may have restarted",
                             "the recording had ended early: simpleperf was killed, and may not have finished"));
    else if (!state->status && should_be_running && !was_running && !was_stopped)
        record_warn(recording, pfl_fail(PFL_PARTIAL, NULL, "simpleperf stops at its --duration, and when the app exits",
                                        "the recording had ended early, so it lacks the end of the run"));
    return device_fetch(device, round);
}

// With a command, simpleperf has no duration to end it. Its recording stays on the device for --stop.
static void stop_when_killed(void *context)
{
    struct device *device = context;
    device->adb.recording->options = (struct pfl_record_options){.serial = device->adb.recording->options.serial};
    bool was_running;
    pfl_error_free(device_stop(device, &was_running));
}

// Whatever ends the run, what has been recorded is fetched. Losing that is the worse error.
static pfl_error *record_round(struct device *device, unsigned round, int64_t duration)
{
    struct pfl_recording *recording = device->adb.recording;
    const char *const *command = recording->options.command;
    TRY(start(device, command));
    int status = 0;
    struct pfl_guard_cleanup wish = {stop_when_killed, device};
    pfl_error *error = command ? record_run(recording, command, NULL, wish, &status) : await_end(device, duration);
    if (!error && command)
        error = record_check(recording, PFL_FINISH);
    if (!error && status)
        error = record_command_failed(recording, status);
    device->holds_recording = true;
    return recording->urge == PFL_ABANDON ? error : pfl_first_error(stop_and_fetch(device, round, command), error);
}

// Cleans the device, or says what is left on it.
static pfl_error *leave(struct device *device, pfl_error *outcome)
{
    struct pfl_recording *recording = device->adb.recording;
    if (device->holds_recording) {
        pfl_error *error = pfl_fail(outcome->code, NULL,
                                    "`perfloom record --android --stop -o DIR` fetches it, and `--reset` discards it",
                                    "%s; the recording is left on the device as " DEVICE_RECORDING, outcome->message);
        return pfl_first_error(error, outcome);
    }
    record_set_activity(recording, "cleaning the device");
    pfl_error *failure = record_check(recording, PFL_ABANDON);
    failure = failure ? failure : device_clear(device);
    if (!failure)
        return outcome;
    return pfl_error_with_hint(pfl_first_error(outcome, failure),
                               DEVICE_FOLDER " is left on the device; `perfloom record --android --reset` clears it");
}

static pfl_error *record(struct device *device)
{
    const struct pfl_record_options *options = &device->adb.recording->options;
    bool whole = options->action == PFL_RECORD_WHOLE;
    int64_t duration = options->duration_ns || !whole || options->command ? options->duration_ns : DEFAULT_DURATION;
    TRY(device_choose_options(device, &duration));
    if (whole)
        TRY(device_check_output(device));
    TRY(prepare(device));
    pfl_error *error = device_find_simpleperf(device);
    if (!error && !whole) {
        error = start(device, true);
        error = error ? error : record_check(device->adb.recording, PFL_FINISH);
        if (!error)
            return NULL;
    }
    for (unsigned round = 0; !error && round < MAX(options->repeat, 1); round++)
        error = record_round(device, round, duration);
    return leave(device, error);
}

// Takes over what an earlier process has left, with the privilege that it had.
static pfl_error *take_over(struct device *device)
{
    if (device->state.as_root)
        TRY(require_root(device, "the recorder was started as root, and only root can stop it"));
    device->adb.must_tidy_up = true;
    return NULL;
}

static pfl_error *stop(struct device *device)
{
    TRY(device_look(device));
    if (!device->state.launched)
        return pfl_fail(PFL_WRONG_STATE, NULL,
                        device->state.claimed ? "a start is under way or was cut short; `--reset` clears that"
                                              : "begin with `perfloom record --android --start`",
                        "the device is not recording");
    TRY(device_check_output(device));
    TRY(take_over(device));
    return leave(device, stop_and_fetch(device, 0, true));
}

static pfl_error *reset(struct device *device)
{
    TRY(device_look(device));
    if (device->state.claimed) {
        TRY(take_over(device));
        TRY(device_clear(device));
    }
    record_note(device->adb.recording, device->state.claimed ? "cleared " DEVICE_FOLDER : "there was nothing to clear");
    return NULL;
}

pfl_error *pfl_record_on_android(struct pfl_recording *recording)
{
    struct device device = {.adb.recording = recording};
    record_set_activity(recording, "preparing the device");
    enum pfl_record_action action = recording->options.action;
    pfl_error *error = action == PFL_RECORD_STOP    ? stop(&device)
                       : action == PFL_RECORD_RESET ? reset(&device)
                                                    : record(&device);
    pfl_buffer_free(&device.adb.reply);
    pfl_buffer_free(&device.state.app);
    pfl_buffer_free(&device.state.log);
    pfl_words_free(&device.options);
    return error;
}
