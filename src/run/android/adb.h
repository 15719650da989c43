// One device, through the adb on PATH.
#pragma once

#include "run/pending.h"
#include "run/record/recording.h"

/** How long a device may be silent before its link counts as lost. */
#define ADB_PATIENCE (30 * PFL_SECOND)

enum adb_su { ADB_NO_SU, ADB_AOSP_SU, ADB_MAGISK_SU };

struct adb {
    struct pfl_recording *recording;
    bool answered;     /**< The device has been reached, so any failure of adb is a lost link. */
    bool must_tidy_up; /**< We have things on the device, so only PFL_ABANDON cuts a command short. */
    bool is_root;      /**< Scripts that are `privileged` run as root... */
    enum adb_su su;    /**< ...in this way. */

    struct pfl_buffer reply; /**< What the last script printed, on stdout and stderr. */
    int status;              /**< Its exit code. */
};

struct adb_script {
    const char *text;
    bool privileged;
    int64_t patience;  /**< 0: ADB_PATIENCE. */
    const char *doing; /**< "make a folder". If set, it is an error for the script to fail. */
};

/** Runs a script in the device's shell. */
MUST_USE pfl_error *adb_shell(struct adb *adb, struct adb_script script);

/** The value in the reply's first line that starts with `key` and "=". Its `at` is NULL if there is none. */
struct pfl_str adb_value(const struct adb *adb, const char *key);

/** Runs another adb command, such as {"root", NULL}. If adb refuses, `status` is not 0 and `reply` says why. */
MUST_USE pfl_error *adb_command(struct adb *adb, const char *const *arguments);

MUST_USE pfl_error *adb_push(struct adb *adb, const char *local, const char *remote);

/** Fails unless all `size` bytes arrive. */
MUST_USE pfl_error *adb_pull(struct adb *adb, const char *remote, int64_t size, const struct pfl_pending *local);

/** Tries each way to become root, and sets `is_root` and `su`. It is no error if none works. */
MUST_USE pfl_error *adb_seek_root(struct adb *adb);
