// Which simpleperf runs, with which options, and what its failures mean.
#include <inttypes.h>
#include <unistd.h>

#include "run/android/device.h"

#define DEFAULT_OPTIONS "-g -f 1000 --trace-offcpu -e cpu-clock -a"
// Android 16 refuses samples of the kernel to all but root.
#define APP_OPTIONS "-g -f 1000 --trace-offcpu -e cpu-clock:u -a"
#define PUSHED DEVICE_FOLDER "/simpleperf"

static void add_duration(struct pfl_words *out, int64_t ns)
{
    SCOPED_BUFFER(seconds);
    pfl_putf(&seconds, "%" PRId64 ".%09" PRId64, ns / PFL_SECOND, ns % PFL_SECOND);
    while (pfl_str_ends(pfl_buffer_str(&seconds), "0"))
        seconds.size--;
    seconds.size -= pfl_str_ends(pfl_buffer_str(&seconds), ".");
    pfl_words_add(out, "--duration", pfl_buffer_cstr(&seconds));
}

// Ours go first, since the user's may end with a command for simpleperf to run.
pfl_error *device_choose_options(struct device *device, int64_t *duration_ns)
{
    const struct pfl_record_options *options = &device->adb.recording->options;
    SCOPED_WORDS(given);
    TRY(pfl_words_split(&given, options->recorder_options ? options->recorder_options
                                : options->app            ? APP_OPTIONS
                                                          : DEFAULT_OPTIONS));
    if (pfl_words_find(&given, "-o") != PFL_NONE || pfl_words_find(&given, "--start_profiling_fd") != PFL_NONE)
        return pfl_usage("perfloom sets these itself; its own -o names the folder",
                         "simpleperf's options may not have -o or --start_profiling_fd");
    bool has_duration = pfl_words_find(&given, "--duration") != PFL_NONE;
    if ((has_duration && options->duration_ns) || (options->app && pfl_words_find(&given, "--app") != PFL_NONE))
        return pfl_usage("give it once", "%s is among simpleperf's options too",
                         has_duration && options->duration_ns ? "--duration" : "--app");
    *duration_ns = has_duration ? 0 : *duration_ns;
    if (*duration_ns)
        add_duration(&device->options, *duration_ns);
    uint32_t all = pfl_words_find(&given, "-a");
    if (options->app && all == PFL_NONE)
        pfl_words_add(&device->options, "--app", options->app);
    for (uint32_t i = 0; i < given.list.count; i++) {
        if (options->app && i == all)
            pfl_words_add(&device->options, "--app", options->app);
        else
            pfl_words_add(&device->options, given.list.at[i]);
    }
    return pfl_words_check(&device->options);
}

// The NDK's name for what `uname -m` says, or NULL.
static const char *abi_of(struct pfl_str machine)
{
    static const struct {
        const char *start, *abi;
    } abis[] = {{"aarch64", "arm64"}, {"arm64", "arm64"}, {"arm", "arm"},  {"x86_64", "x86_64"},  {"i386", "x86"},
                {"i486", "x86"},      {"i586", "x86"},    {"i686", "x86"}, {"riscv64", "riscv64"}};
    for (size_t i = 0; i < COUNT_OF(abis); i++)
        if (pfl_str_starts(machine, abis[i].start))
            return abis[i].abi;
    return NULL;
}

// Sets `simpleperf`, or says in `trouble` why the NDK's is of no use.
static pfl_error *try_ndk(struct device *device, const char *ndk, const char *abi, struct pfl_buffer *trouble)
{
    SCOPED_BUFFER(path);
    pfl_buffer_set(&path, "%s%s/simpleperf/bin/android/%s/simpleperf", *ndk == '-' ? "./" : "", ndk, abi);
    TRY(pfl_buffer_check(&path));
    if (access(path.at, R_OK) != 0) {
        pfl_putf(trouble, "there is no %s", path.at);
        return NULL;
    }
    TRY(adb_push(&device->adb, path.at, PUSHED));
    TRY(adb_shell(&device->adb, (struct adb_script){"chmod 755 " PUSHED " && " PUSHED " --version"}));
    if (device->adb.status == 0) {
        device->simpleperf = PUSHED;
        return NULL;
    }
    pfl_putf(trouble, "%s does not run on the device (", path.at);
    pfl_put_tail(trouble, pfl_buffer_str(&device->adb.reply));
    pfl_putc(trouble, ')');
    return NULL;
}

pfl_error *device_find_simpleperf(struct device *device)
{
    struct adb *adb = &device->adb;
    TRY(adb_shell(adb, (struct adb_script){"echo machine=$(uname -m); command -v simpleperf"}));
    bool has_own = adb->status == 0;
    struct pfl_str machine = adb_value(adb, "machine");
    const char *abi = abi_of(machine), *ndk = adb->recording->options.ndk;
    ndk = ndk ? ndk : getenv("ANDROID_NDK_HOME");
    SCOPED_BUFFER(name);
    SCOPED_BUFFER(trouble);
    pfl_put_str(&name, abi ? pfl_cstr(abi) : machine);
    if (ndk && *ndk && abi)
        TRY(try_ndk(device, ndk, abi, &trouble));
    else if (ndk && *ndk)
        pfl_puts(&trouble, "the NDK has none for that ABI");
    if (device->simpleperf)
        return NULL;
    const char *hint = "pass --ndk, or set ANDROID_NDK_HOME, to an NDK that has simpleperf for this ABI";
    if (!has_own)
        return pfl_fail(PFL_NOT_FOUND, NULL, hint, "no simpleperf for the ABI %s: the device has none, and %s",
                        pfl_buffer_cstr(&name), trouble.size ? pfl_buffer_cstr(&trouble) : "no NDK was named");
    if (trouble.size)
        record_warn(adb->recording, pfl_fail(PFL_NOT_FOUND, NULL, hint, "using the device's own simpleperf, since %s",
                                             pfl_buffer_cstr(&trouble)));
    device->simpleperf = "simpleperf";
    return NULL;
}

pfl_error *device_recorder_failed(const struct device *device)
{
    static const struct {
        const char *sign, *hint;
    } remedies[] = {
        {"debuggable", "make the app debuggable or profileable in its manifest, or run `adb root` first"},
        {"needs root", "use --app PACKAGE, or a device that allows root"},
        {"record kernel samples", "add :u to the event in --simpleperf-options, as in -e cpu-clock:u"},
        {"perf_harden", "run `adb shell setprop security.perf_harden 0`"},
        {"trace off cpu", "give --simpleperf-options without --trace-offcpu"},
        {"not supported", "`adb shell simpleperf list` shows the events; choose one with --simpleperf-options"},
        {"No space left", "the device's storage is full; free some space on it"},
        {"output file", "free some space on the device"},
        {"", "check --simpleperf-options against `adb shell simpleperf help record`"},
    };
    const struct device_state *state = &device->state;
    size_t i = 0;
    while (!strstr(state->log.size ? state->log.at : "", remedies[i].sign))
        i++;
    SCOPED_BUFFER(said);
    pfl_put_tail(&said, pfl_buffer_str(&state->log));
    return pfl_fail(PFL_PROGRAM_FAILED, NULL, remedies[i].hint,
                    "the recorder failed: simpleperf exited with code %d%s: %s", state->status,
                    state->started ? "" : " before it started", pfl_buffer_cstr(&said));
}
