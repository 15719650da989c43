#include "cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/bytes.h"
#include "cli/console.h"
#include "cli/signals.h"

enum { WIDEST_REPORT = 160 };

// A format's own name comes before its other spellings.
static const struct {
    const char *name;
    enum pfl_format format;
} formats[] = {{"text", PFL_TEXT},   {"txt", PFL_TEXT},    {"csv", PFL_CSV},      {"tsv", PFL_TSV},
               {"json", PFL_JSON},   {"jsonl", PFL_JSONL}, {"ndjson", PFL_JSONL}, {"markdown", PFL_MARKDOWN},
               {"md", PFL_MARKDOWN}, {"html", PFL_HTML},   {"htm", PFL_HTML},     {"svg", PFL_SVG}};

const char *format_name(enum pfl_format format)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].format == format)
            return formats[i].name;
    return NULL;
}

static pfl_error *choose_format(const struct settings *settings, struct pfl_sink *out)
{
    struct pfl_str file = pfl_cstr(settings->output ? pfl_base_name(settings->output) : "");
    out->gzip = pfl_str_ends(file, ".gz");
    SCOPED_BUFFER(bare);
    const char *dot = strrchr(pfl_buffer_set(&bare, "%.*s", (int)file.size - (out->gzip ? 3 : 0), file.at), '.');
    const char *name = settings->format ? settings->format : dot ? dot + 1 : "text";
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strcasecmp(name, formats[i].name) == 0) {
            out->format = formats[i].format;
            return NULL;
        }
    }
    if (settings->format)
        return pfl_usage("the formats are text, csv, tsv, json, jsonl, markdown and html", "there is no format '%s'",
                         name);
    return pfl_usage("use .txt, .csv, .tsv, .json, .jsonl, .md or .html, or add --format",
                     "no format has the extension '%s'", dot);
}

pfl_error *check_format(const struct settings *settings)
{
    return choose_format(settings, &(struct pfl_sink){0});
}

static int write_all(void *user, const void *bytes, size_t count)
{
    struct destination *destination = user;
    console_yield();
    for (size_t done = 0; done < count;) {
        ssize_t written = write(destination->fd, (const char *)bytes + done, count - done);
        if (written < 0 && errno == EAGAIN) {
            poll(&(struct pollfd){destination->fd, POLLOUT, 0}, 1, -1);
        } else if (written < 0 && errno != EINTR) {
            destination->reader_left = errno == EPIPE;
            return errno;
        }
        done += (size_t)MAX(written, 0);
    }
    return 0;
}

// A zip whose first member is a profile, or that has none. A zip of recordings may be an input in a searched folder.
static bool is_profile_archive(struct pfl_str head)
{
    enum { NAME_SIZE_AT = 26, NAME_AT = 30 };
    if (!pfl_str_starts(head, "PK\3\4") || head.size < NAME_AT)
        return pfl_str_starts(head, "PK\5\6");
    size_t size = load16((const uint8_t *)head.at + NAME_SIZE_AT, false);
    return size <= head.size - NAME_AT && pfl_str_ends((struct pfl_str){head.at + NAME_AT, size}, ".json");
}

// Samples as float32 are each 0 or of a plausible size. The words of a recording, with their zero bytes, are not.
static bool is_sample_array(struct pfl_str head)
{
    bool plausible = head.size % sizeof(float) == 0;
    for (size_t i = 0; plausible && i < head.size; i += sizeof(float)) {
        float value;
        memcpy(&value, head.at + i, sizeof value);
        plausible = value == 0 || (fabsf(value) > 1e-9F && fabsf(value) < 1e20F);
    }
    return plausible;
}

// Inputs may lie in a folder, or beside an anchor, so their names do not tell. But each has a NUL early on.
static bool may_be_recording(const struct settings *settings)
{
    char head[512];
    gzFile file = gzopen(settings->output, "rbe"); // It sees through gzip, in which an earlier output may be.
    int size = file ? gzread(file, head, sizeof head) : 0;
    if (file)
        gzclose(file);
    if (size <= 0 || !memchr(head, 0, (size_t)size))
        return false;
    if (settings->export.archive)
        return !is_profile_archive((struct pfl_str){head, (size_t)size});
    return !settings->export.raw || !is_sample_array((struct pfl_str){head, (size_t)size});
}

static pfl_error *check_not_input(const struct settings *settings, const struct stat *output, const char *const *inputs)
{
    bool is_input = false;
    for (; *inputs; inputs++) {
        struct stat input;
        int status = strcmp(*inputs, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(*inputs, &input);
        is_input |= status == 0 && input.st_dev == output->st_dev && input.st_ino == output->st_ino;
    }
    if (is_input || may_be_recording(settings))
        return pfl_fail(PFL_USAGE, settings->output, "choose another name for the output",
                        "%s an input, and would be overwritten",
                        is_input ? "is" : "is neither text nor an earlier output of this kind, so it may be");
    return NULL;
}

static pfl_error *open_file(const struct settings *settings, const char *const *inputs, struct destination *out)
{
    const char *path = settings->output;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) { // A device or a pipe is written to, not replaced.
        out->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        return out->fd < 0 ? pfl_write_error(path, errno) : NULL;
    }
    if (exists)
        TRY(check_not_input(settings, &status, inputs));
    SCOPED_FREE char *resolved = exists ? realpath(path, NULL) : NULL; // A link keeps pointing at the file.
    const char *target = pfl_buffer_set(&out->target, "%s", resolved ? resolved : path);
    pfl_buffer_set(&out->temporary, "%.*s.perfloom-XXXXXX", (int)(pfl_base_name(target) - target), target);
    TRY(pfl_buffer_check(out->target.failed ? &out->target : &out->temporary));
    out->fd = mkostemp(out->temporary.at, O_CLOEXEC);
    if (out->fd < 0)
        return pfl_write_error(path, errno);
    remove_on_signal(out->temporary.at);
    mode_t mask = umask(0);
    umask(mask);
    fchmod(out->fd, exists ? status.st_mode & 0777 : 0666 & ~mask);
    return NULL;
}

pfl_error *destination_open(const struct settings *settings, const char *const *inputs, struct destination *out)
{
    bool to_file =
        settings->output && strcmp(settings->output, "-") != 0 && strcmp(settings->output, "/dev/stdout") != 0;
    *out = (struct destination){.sink = {.size = sizeof out->sink,
                                         .write = write_all,
                                         .user = out,
                                         .name = to_file ? settings->output : "<stdout>"},
                                .fd = to_file ? -1 : STDOUT_FILENO};
    TRY(choose_format(settings, &out->sink));
    if (to_file)
        TRY(open_file(settings, inputs, out));
    unsigned width = console_width(out->fd);
    out->sink.width = MIN(width, WIDEST_REPORT);
    out->sink.terminal = isatty(out->fd);
    out->sink.color = console_takes_color(out->fd);
    struct stat status;
    console_begin(fstat(out->fd, &status) != 0 || !S_ISREG(status.st_mode));
    return NULL;
}

pfl_error *destination_close(struct destination *destination, pfl_error *outcome)
{
    console_clear();
    if (destination->reader_left)
        pfl_error_free(TAKE(outcome));
    bool whole = !outcome || outcome->code == PFL_PARTIAL;
    const char *temporary = destination->fd >= 0 ? destination->temporary.at : NULL;
    // Network file systems may tell of a full disk only when the file is closed.
    if (destination->fd >= 0 &&
        (close(destination->fd) != 0 || (whole && temporary && rename(temporary, destination->target.at) != 0)) &&
        whole) {
        outcome = pfl_first_error(pfl_write_error(destination->sink.name, errno), outcome);
        whole = false;
    }
    if (temporary && !whole)
        unlink(temporary);
    remove_on_signal(NULL);
    pfl_buffer_free(&destination->temporary);
    pfl_buffer_free(&destination->target);
    return outcome;
}
