#include "run/android/adb.h"

#include <errno.h>
#include <inttypes.h>

#include "run/record/saving.h"
#include "run/words.h"

#define END_MARK "\nperfloom-exit="
#define LINK_HINT "check the cable and `adb devices`"

struct watch {
    int64_t patience;
    const struct pfl_pending *download; /**< While it grows, the link is alive. */
    int64_t size;
};

static pfl_error *await_adb(struct adb *adb, struct pfl_process *process, struct watch watch)
{
    for (int64_t heard = pfl_now(), arrived = 0; !pfl_process_wait(process, RECORD_TICK);) {
        if (watch.download && pfl_pending_size(watch.download) > arrived) {
            arrived = pfl_pending_size(watch.download);
            adb->recording->fraction = (double)arrived / (double)MAX(watch.size, arrived);
            heard = pfl_now();
        }
        TRY(record_check(adb->recording, adb->must_tidy_up ? PFL_ABANDON : PFL_FINISH));
        if (pfl_now() - heard > watch.patience)
            return pfl_fail(PFL_LINK_LOST, NULL, LINK_HINT,
                            "the link to the device was lost: no answer for %" PRId64 " s",
                            watch.patience / PFL_SECOND);
    }
    return NULL;
}

static pfl_error *run_adb(struct adb *adb, const char *const *arguments, struct watch watch)
{
    SCOPED_WORDS(command);
    pfl_words_add(&command, "adb");
    if (adb->recording->options.serial)
        pfl_words_add(&command, "-s", adb->recording->options.serial);
    pfl_words_extend(&command, arguments);
    TRY(pfl_words_check(&command));
    SCOPED_PROCESS(process);
    pfl_error *error = pfl_process_start(command.list.at, PFL_CAPTURED, &process);
    if (error && error->code == PFL_NOT_FOUND)
        return pfl_error_with_hint(error, "install it (`apt install adb`), or put the SDK's platform-tools on PATH");
    TRY(error);
    TRY(await_adb(adb, &process, watch));
    adb->status = process.status;
    adb->reply.size = 0;
    for (size_t i = 0; i < process.output.size; i++) // Before Android 7 the shell has a terminal, which adds a CR.
        if (process.output.at[i] != '\r' || i + 1 == process.output.size || process.output.at[i + 1] != '\n')
            pfl_putc(&adb->reply, process.output.at[i]);
    pfl_buffer_cstr(&adb->reply);
    return pfl_buffer_check(process.output.failed ? &process.output : &adb->reply);
}

pfl_error *adb_command(struct adb *adb, const char *const *arguments)
{
    return run_adb(adb, arguments, (struct watch){ADB_PATIENCE});
}

static pfl_error *several_devices(struct adb *adb)
{
    TRY(adb_command(adb, (const char *[]){"devices", NULL}));
    SCOPED_BUFFER(serials);
    char *rest = NULL;
    for (char *line = adb->reply.size ? strtok_r(adb->reply.at, "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest))
        if (strchr(line, '\t'))
            pfl_putf(&serials, "%s%.*s", serials.size ? ", " : ": ", (int)strcspn(line, "\t"), line);
    return pfl_fail(PFL_NO_DEVICE, NULL, "there is more than one device, so choose with --serial or ANDROID_SERIAL",
                    "several devices are connected%s", pfl_buffer_cstr(&serials));
}

// Why a script did not get to its end.
static pfl_error *unreachable(struct adb *adb)
{
    static const struct {
        const char *sign, *message, *hint;
    } causes[] = {
        {"unauthorized", "the device is unauthorised", "unlock it, and accept its prompt to allow USB debugging"},
        {"no devices", "no device is connected", "plug one in and turn on USB debugging; `adb devices` must list it"},
        {"' not found", "no device has that serial", "`adb devices` lists the serials"},
        {"offline", "the device is offline", "plug it in again, or run `adb reconnect offline`"},
        {"permissions", "this user may not open the device", "join the group plugdev, and check the udev rules"},
        {"daemon", "adb cannot reach its server", "try `adb devices`"},
    };
    const char *text = pfl_buffer_cstr(&adb->reply);
    if (!adb->answered && strstr(text, "more than one"))
        return several_devices(adb);
    SCOPED_BUFFER(said);
    for (size_t i = 0; !adb->answered && i < COUNT_OF(causes); i++) {
        const char *sign = strstr(text, causes[i].sign), *line = sign;
        if (!sign)
            continue;
        while (line > text && line[-1] != '\n')
            line--;
        return pfl_fail(PFL_NO_DEVICE, NULL, causes[i].hint, "%s (%.*s)", causes[i].message, (int)strcspn(line, "\n"),
                        line);
    }
    pfl_put_tail(&said, adb->status ? pfl_cstr(text) : pfl_cstr("a command was cut off"));
    return pfl_fail(PFL_LINK_LOST, NULL, LINK_HINT, "the link to the device was lost: %s", pfl_buffer_cstr(&said));
}

static pfl_error *failed_to(struct adb *adb, const char *doing)
{
    SCOPED_BUFFER(said);
    pfl_put_tail(&said, pfl_buffer_str(&adb->reply));
    return pfl_fail(PFL_PROGRAM_FAILED, NULL, "check the link, and the free space here and on the device",
                    "could not %s: %s", doing, pfl_buffer_cstr(&said));
}

// adb's exit code says little: old devices give none, and a dropped link gives 0. So the script ends with a mark.
pfl_error *adb_shell(struct adb *adb, struct adb_script script)
{
    SCOPED_BUFFER(line);
    if (script.privileged && adb->su != ADB_NO_SU) {
        pfl_puts(&line, adb->su == ADB_AOSP_SU ? "su 0 sh -c " : "su -c ");
        pfl_put_quoted(&line, script.text);
    } else {
        pfl_putf(&line, "(%s)", script.text);
    }
    pfl_putf(&line, " </dev/null 2>&1; s=$?; echo; echo %s$s", &END_MARK[1]);
    TRY(pfl_buffer_check(&line));
    TRY(run_adb(adb, (const char *[]){"shell", pfl_buffer_cstr(&line), NULL},
                (struct watch){script.patience ? script.patience : ADB_PATIENCE}));
    const char *text = pfl_buffer_cstr(&adb->reply), *mark = NULL;
    for (const char *next = text; (next = strstr(next, END_MARK)); next++)
        mark = next;
    if (!mark || !strchr(mark + 1, '\n'))
        return unreachable(adb);
    adb->answered = true;
    adb->status = (int)strtol(mark + strlen(END_MARK), NULL, 10);
    adb->reply.size = (size_t)(mark - text);
    pfl_buffer_cstr(&adb->reply);
    return adb->status && script.doing ? failed_to(adb, script.doing) : NULL;
}

struct pfl_str adb_value(const struct adb *adb, const char *key)
{
    size_t size = strlen(key);
    for (const char *line = adb->reply.size ? adb->reply.at : ""; *line;) {
        const char *end = strchrnul(line, '\n');
        if (strncmp(line, key, size) == 0 && line[size] == '=')
            return (struct pfl_str){line + size + 1, (size_t)(end - line) - size - 1};
        line = end + (*end != 0);
    }
    return (struct pfl_str){0};
}

// adb has many words for a link that drops during a copy, so the device is asked whether it is still there.
static pfl_error *copy_failed(struct adb *adb, const char *doing)
{
    pfl_error *error = failed_to(adb, doing);
    return pfl_first_error(adb_shell(adb, (struct adb_script){":"}), error);
}

pfl_error *adb_push(struct adb *adb, const char *local, const char *remote)
{
    TRY(run_adb(adb, (const char *[]){"push", local, remote, NULL}, (struct watch){4 * ADB_PATIENCE}));
    return adb->status ? copy_failed(adb, "push to the device") : NULL;
}

pfl_error *adb_pull(struct adb *adb, const char *remote, int64_t size, const struct pfl_pending *local)
{
    TRY(run_adb(adb, (const char *[]){"pull", remote, local->path.at, NULL},
                (struct watch){ADB_PATIENCE, local, size}));
    if (!adb->status && pfl_pending_size(local) == size)
        return NULL;
    // adb removes what it has written, so only its words tell that there was no room.
    const char *said = pfl_buffer_cstr(&adb->reply);
    if (strstr(said, "No space left on device") || strstr(said, "quota exceeded"))
        return record_no_room(adb->recording->options.output, strstr(said, "quota exceeded") ? EDQUOT : ENOSPC);
    if (!adb->status)
        pfl_buffer_set(&adb->reply, "%" PRId64 " of %" PRId64 " bytes arrived", MAX(pfl_pending_size(local), 0), size);
    return copy_failed(adb, "pull from the device");
}
