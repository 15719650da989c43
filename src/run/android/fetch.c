// Brings the recording and its side files from the device.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "run/android/device.h"
#include "run/record/saving.h"

#define STAGED DEVICE_FOLDER "/side"
#define NAMES_MARK "names=follow\n"
#define TIME_TO_COPY (300 * PFL_SECOND)

static const char *folder_of(const struct device *device)
{
    const char *folder = device->adb.recording->options.output;
    return folder ? folder : ".";
}

static const char *set_path(struct pfl_buffer *path, const struct device *device, const char *name)
{
    const char *folder = device->adb.recording->options.output;
    bool needs_slash = folder && !pfl_str_ends(pfl_cstr(folder), "/");
    return pfl_buffer_set(path, "%s%s%s", folder ? folder : "", needs_slash ? "/" : "", name);
}

static const char *set_numbered(struct pfl_buffer *path, const struct device *device, uint64_t number)
{
    set_path(path, device, "perf-");
    pfl_putf(path, "%" PRIu64 ".data", number);
    return pfl_buffer_cstr(path);
}

// N if the name is perf-N.data, else -1.
static int64_t number_in(const char *name)
{
    if (!pfl_str_starts(pfl_cstr(name), "perf-"))
        return -1;
    const char *number = name + strlen("perf-");
    size_t digits = strspn(number, "0123456789");
    return digits && digits <= 18 && strcmp(number + digits, ".data") == 0 ? strtoll(number, NULL, 10) : -1;
}

// The number after the highest, so that numbers follow time.
static uint64_t next_number(const struct device *device)
{
    int64_t highest = -1;
    DIR *folder = opendir(folder_of(device));
    if (folder) {
        for (struct dirent *entry; (entry = readdir(folder));)
            highest = MAX(highest, number_in(entry->d_name));
        closedir(folder);
    }
    return (uint64_t)(highest + 1);
}

// An empty file holds the name against other recorders.
static pfl_error *reserve_next(const struct device *device, struct pfl_buffer *path)
{
    uint64_t number = next_number(device);
    int fd;
    do
        fd = open(set_numbered(path, device, number++), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    while (fd < 0 && errno == EEXIST);
    return fd < 0 || close(fd) != 0 ? pfl_write_error(pfl_buffer_cstr(path), errno) : NULL;
}

pfl_error *device_check_output(const struct device *device)
{
    const struct pfl_record_options *options = &device->adb.recording->options;
    SCOPED_BUFFER(path);
    for (unsigned round = 0; options->indexed && round < MAX(options->repeat, 1); round++)
        TRY(record_check_replaceable(set_numbered(&path, device, options->index + round)));
    SCOPED_PENDING(trial);
    return pfl_pending_create(folder_of(device), "", &trial);
}

// adbd may lack the privilege that wrote the file.
static pfl_error *measure(struct device *device, const char *remote, int64_t *size)
{
    SCOPED_BUFFER(script);
    pfl_buffer_set(&script, "f=%s; [ -f $f ] || exit 0; chmod 644 $f && echo size=$(wc -c <$f)", remote);
    TRY(adb_shell(&device->adb, (struct adb_script){pfl_buffer_cstr(&script), true, TIME_TO_COPY, "read a file"}));
    struct pfl_str value = adb_value(&device->adb, "size");
    *size = value.size ? strtoll(value.at, NULL, 10) : 0;
    return NULL;
}

// Android's init kills all that adbd has started when that restarts, whatever its session. No exit code is then noted.
static pfl_error *why_unfinished(const struct device *device)
{
    if (device->state.status)
        return device_recorder_failed(device);
    if (!device->state.ended)
        return pfl_fail(PFL_PROGRAM_FAILED, NULL,
                        "a restart of adbd or of the device does that; do not run `adb root`, `adb unroot` or `adb "
                        "tcpip`, or change the USB mode, while recording",
                        "the recorder failed: simpleperf was killed, and did not finish the recording");
    return pfl_fail(PFL_PROGRAM_FAILED, NULL, "check the free space on the device",
                    "the recorder failed: simpleperf did not finish the recording");
}

static pfl_error *fetch_recording(struct device *device, unsigned round)
{
    struct pfl_recording *recording = device->adb.recording;
    int64_t size;
    TRY(measure(device, DEVICE_RECORDING, &size));
    if (!size) {
        device->holds_recording = false;
        if (device->state.status || !device->state.ended)
            return why_unfinished(device);
        SCOPED_BUFFER(said);
        pfl_put_tail(&said, pfl_buffer_str(&device->state.log));
        return pfl_fail(PFL_PROGRAM_FAILED, NULL, "check the free space on the device",
                        "the recorder failed: simpleperf left no recording: %s", pfl_buffer_cstr(&said));
    }
    SCOPED_PENDING(file);
    TRY(pfl_pending_create(folder_of(device), "", &file));
    TRY(adb_pull(&device->adb, DEVICE_RECORDING, size, &file));
    SCOPED_BUFFER(path);
    set_numbered(&path, device, recording->options.indexed ? recording->options.index + round : next_number(device));
    TRY(pfl_buffer_check(&path));
    if (device->state.status || !record_is_finished(&file)) {
        device->holds_recording = false;
        return record_set_aside(&file, path.at, why_unfinished(device));
    }
    if (!recording->options.indexed)
        TRY(reserve_next(device, &path));
    TRY(record_save(&file, path.at));
    record_saved(recording, path.at, -1);
    return NULL;
}

// Copies the matches into our folder under numbers, so that no name from the device is ever a part of a command. The
// names come back with a slash after each, the one byte that cannot be in them. Only run-as can read an app's files.
static pfl_error *stage(struct device *device, const char *pattern, bool as_app, struct pfl_buffer *names)
{
    SCOPED_BUFFER(list);
    pfl_puts(&list, "for f in ");
    pfl_put_pattern(&list, pattern);
    pfl_puts(&list, "; do [ -f \"$f\" ] && [ -r \"$f\" ] && printf '%s\\n' \"$f\"; done");
    SCOPED_BUFFER(script);
    pfl_puts(&script, as_app ? "as() { run-as " : "as() { ");
    if (as_app)
        pfl_put_quoted(&script, device->state.app.at);
    pfl_puts(&script, " \"$@\"; }; n=0; echo " NAMES_MARK "as sh -c ");
    pfl_put_quoted(&script, pfl_buffer_cstr(&list));
    pfl_puts(&script, " 2>/dev/null | while IFS= read -r f; do as cat -- \"$f\" </dev/null >" STAGED "$n || exit 1; "
                      "n=$((n + 1)); printf '%s/' \"${f##*/}\"; done");
    TRY(pfl_buffer_check(list.failed ? &list : &script));
    TRY(adb_shell(&device->adb, (struct adb_script){pfl_buffer_cstr(&script), true, TIME_TO_COPY, "copy side files"}));
    const char *mark = strstr(pfl_buffer_cstr(&device->adb.reply), NAMES_MARK);
    pfl_buffer_set(names, "%s", mark ? mark + strlen(NAMES_MARK) : "");
    return pfl_buffer_check(names);
}

static pfl_error *fetch_staged(struct device *device, unsigned number, const char *name, struct pfl_words *fetched)
{
    bool taken = number_in(name) >= 0 || pfl_words_find(fetched, name) != PFL_NONE;
    if (taken || !*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0) {
        record_warn(device->adb.recording, pfl_fail(PFL_USAGE, name, "narrow the patterns of --pull",
                                                    "was not pulled, since that name is taken"));
        return NULL;
    }
    SCOPED_BUFFER(path);
    int64_t size;
    TRY(measure(device, pfl_buffer_set(&path, STAGED "%u", number), &size));
    SCOPED_PENDING(file);
    TRY(pfl_pending_create(folder_of(device), "", &file));
    TRY(adb_pull(&device->adb, pfl_buffer_cstr(&path), size, &file));
    pfl_words_add(fetched, name);
    return record_save(&file, set_path(&path, device, name));
}

static pfl_error *fetch_matches(struct device *device, const char *pattern, struct pfl_words *fetched)
{
    SCOPED_BUFFER(names);
    TRY(stage(device, pattern, false, &names));
    if (!strchr(pfl_buffer_cstr(&names), '/') && device->state.app.size && !device->adb.is_root)
        TRY(stage(device, pattern, true, &names));
    unsigned count = 0;
    for (char *name = names.at, *end; name && (end = strchr(name, '/')); name = end + 1) {
        *end = 0;
        TRY(fetch_staged(device, count++, name, fetched));
    }
    if (!count)
        record_warn(device->adb.recording,
                    pfl_fail(PFL_NOT_FOUND, NULL, "give a whole path, in quotes so that your own shell leaves it alone",
                             "no readable file on the device matches %s", pattern));
    return pfl_words_check(fetched);
}

pfl_error *device_fetch(struct device *device, unsigned round)
{
    record_set_activity(device->adb.recording, "pulling the recording");
    TRY(fetch_recording(device, round));
    device->holds_recording = false;
    record_set_activity(device->adb.recording, "pulling side files");
    SCOPED_WORDS(fetched);
    for (const char *const *pattern = device->adb.recording->options.pull; pattern && *pattern; pattern++)
        TRY(fetch_matches(device, *pattern, &fetched));
    return NULL;
}
