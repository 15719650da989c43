// Becomes root in whichever way the device allows.
#include "run/android/adb.h"

/** Magisk asks on the screen first. */
#define TIME_TO_GRANT (60 * PFL_SECOND)
#define TIME_TO_RESTART (10 * PFL_SECOND)

static pfl_error *try_su(struct adb *adb, enum adb_su su)
{
    adb->su = su;
    pfl_error *error = adb_shell(adb, (struct adb_script){"echo uid=$(id -u)", true, TIME_TO_GRANT});
    adb->is_root = !error && pfl_str_is(adb_value(adb, "uid"), "0");
    adb->su = adb->is_root ? su : ADB_NO_SU;
    return error;
}

// The old adbd may still answer after `adb root`, or drop the link as it goes.
static pfl_error *await_restart(struct adb *adb)
{
    for (int64_t deadline = pfl_now() + TIME_TO_RESTART;;) {
        TRY(adb_command(adb, (const char *[]){"wait-for-device", NULL}));
        pfl_error *error = try_su(adb, ADB_NO_SU);
        if (adb->is_root || pfl_now() > deadline || (error && error->code != PFL_LINK_LOST))
            return error;
        pfl_error_free(error);
        TRY(record_pause(adb->recording, 200 * PFL_MS));
    }
}

pfl_error *adb_seek_root(struct adb *adb)
{
    for (enum adb_su su = ADB_NO_SU; su <= ADB_MAGISK_SU && !adb->is_root; su++)
        TRY(try_su(adb, su));
    if (adb->is_root)
        return NULL;
    // This comes last, because it drops everyone's connections to the device.
    TRY(adb_command(adb, (const char *[]){"root", NULL}));
    const char *said = pfl_buffer_cstr(&adb->reply);
    if (strstr(said, "cannot run as root") || strstr(said, "disabled") || (adb->status && !strstr(said, "restarting")))
        return NULL;
    TRY(await_restart(adb));
    if (adb->is_root)
        record_note(adb->recording, "restarted adbd as root; `adb unroot` undoes that");
    return NULL;
}
