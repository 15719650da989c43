// A recorder on a device. It runs detached, and all that is known of it lies in one folder there. So it outlives a
// lost link, and any later process can stop it.
#pragma once

#include "run/android/adb.h"
#include "run/words.h"

#define DEVICE_FOLDER "/data/local/tmp/perfloom-session"
#define DEVICE_RECORDING DEVICE_FOLDER "/perf.data"

/** What the folder showed when it was last looked at. */
struct device_state {
    bool claimed;    /**< It exists. */
    bool as_root;    /**< The recorder runs as root. */
    bool launched;   /**< A recorder was run... */
    bool awaits_app; /**< ...which has said that the app is not running yet, */
    bool started;    /**< has given its start signal, */
    bool stopped;    /**< has been stopped by us, */
    bool ended;      /**< or has exited, */
    int status;      /**< with this code. */
    struct pfl_buffer app, log;
};

struct device {
    struct adb adb;
    struct device_state state;
    const char *simpleperf;
    struct pfl_words options; /**< Those of `simpleperf record`. */
    bool holds_recording;     /**< The folder has the only copy of a recording, so it must stay. */
};

/* folder.c */

/** Fills `state`. */
MUST_USE pfl_error *device_look(struct device *device);
/** Fails if `state` shows a folder. */
MUST_USE pfl_error *device_check_free(const struct device *device);
/** Makes the folder, which only one of several callers can. */
MUST_USE pfl_error *device_claim(struct device *device);
/** Runs simpleperf, and does not wait for its start signal. */
MUST_USE pfl_error *device_launch(struct device *device);
/** Asks the recorder to finish its file, waits for its exit, and looks again. */
MUST_USE pfl_error *device_stop(struct device *device, bool *was_running);
/** Ends the recorder, by force if need be, and removes the folder. */
MUST_USE pfl_error *device_clear(struct device *device);

/* simpleperf.c */

/** Fills `options`. Sets `*duration_ns` to 0 if the user's options for simpleperf have a duration of their own. */
MUST_USE pfl_error *device_choose_options(struct device *device, int64_t *duration_ns);
/** Sets `simpleperf`, pushing the NDK's if there is one. */
MUST_USE pfl_error *device_find_simpleperf(struct device *device);
/** The error for a recorder that ended badly. */
FAILURE device_recorder_failed(const struct device *device);

/* fetch.c */

/** Fails unless the recordings can be saved. */
MUST_USE pfl_error *device_check_output(const struct device *device);
/** Pulls the recording of this round, counted from 0, and the side files. Clears `holds_recording` once it is safe. */
MUST_USE pfl_error *device_fetch(struct device *device, unsigned round);
