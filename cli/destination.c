#include "cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <perfloom/output.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/signals.h"

enum { NARROWEST_REPORT = 20, WIDEST_REPORT = 160 };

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

static pfl_error *list_inputs(const struct settings *settings, const char *const *inputs, struct destination *out)
{
    const char *const *lists[] = {inputs, settings->open.symbols};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const char *const *path = lists[i]; path && *path; path++)
            TRY(VEC_PUSH(&out->inputs, *path));
    const char *files[] = {settings->open.kallsyms, settings->open.proguard};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i])
            TRY(VEC_PUSH(&out->inputs, files[i]));
    return VEC_PUSH(&out->inputs, NULL);
}

static pfl_error *check_replaceable(const struct destination *destination)
{
    struct pfl_output_options options = {sizeof options, destination->inputs.at, destination->export_format, true};
    return pfl_check_output(destination->path, &options);
}

// Neither file need exist yet, so their folders are compared.
static bool is_same_place(const char *first, const char *second)
{
    const char *paths[] = {first, second};
    struct stat folders[2];
    SCOPED_BUFFER(folder);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (stat(pfl_buffer_set(&folder, "%.*s.", (int)(pfl_base_name(paths[i]) - paths[i]), paths[i]), &folders[i]) !=
            0)
            return false;
    return folders[0].st_dev == folders[1].st_dev && folders[0].st_ino == folders[1].st_ino &&
           strcmp(pfl_base_name(first), pfl_base_name(second)) == 0;
}

static pfl_error *open_file(const struct settings *settings, struct destination *out)
{
    const char *path = settings->output;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) { // A device or a pipe is written to, not replaced.
        out->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        return out->fd < 0 ? pfl_write_error(path, errno) : NULL;
    }
    if (settings->bench.save && is_same_place(path, settings->bench.save))
        return pfl_usage("--save keeps the runs, and -o the report", "--save and -o name the same file");
    out->path = path;
    out->existed = exists;
    TRY(check_replaceable(out));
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

// COLUMNS describes the user's screen, which a pipe may end on too, but a named file does not.
static unsigned report_width(int fd, bool to_file)
{
    const char *columns = to_file ? NULL : getenv("COLUMNS");
    unsigned long asked = columns && !columns[strspn(columns, "0123456789")] ? strtoul(columns, NULL, 10) : 0;
    return (unsigned)MIN(asked ? MAX(asked, NARROWEST_REPORT) : console_width(fd), WIDEST_REPORT);
}

pfl_error *destination_open(const struct settings *settings, const char *const *inputs, struct destination *out)
{
    bool to_file =
        settings->output && strcmp(settings->output, "-") != 0 && strcmp(settings->output, "/dev/stdout") != 0;
    *out = (struct destination){.sink = {.size = sizeof out->sink,
                                         .write = write_all,
                                         .user = out,
                                         .name = to_file ? settings->output : "<stdout>"},
                                .fd = to_file ? -1 : STDOUT_FILENO,
                                .export_format = settings->export_format};
    TRY(choose_format(settings, &out->sink));
    TRY(list_inputs(settings, inputs, out));
    if (to_file)
        TRY(open_file(settings, out));
    if (settings->anchor) {
        out->path = settings->anchor;
        TRY(check_replaceable(out));
    }
    out->sink.width = report_width(out->fd, to_file);
    out->sink.terminal = isatty(out->fd);
    out->sink.color = console_takes_color(out->fd);
    struct stat status;
    console_begin(fstat(out->fd, &status) != 0 || !S_ISREG(status.st_mode));
    return NULL;
}

pfl_error *destination_leave_out(const struct destination *destination, pfl_trace *trace)
{
    return destination->path ? pfl_leave_out(trace, destination->path) : NULL;
}

// A file that has appeared meanwhile may be the results of a command that `bench` ran.
static pfl_error *give_name(const struct destination *destination)
{
    if (!destination->existed)
        TRY(check_replaceable(destination));
    if (rename(destination->temporary.at, destination->target.at) != 0)
        return pfl_write_error(destination->sink.name, errno);
    return NULL;
}

pfl_error *destination_close(struct destination *destination, pfl_error *outcome)
{
    console_clear();
    if (destination->reader_left)
        pfl_error_free(TAKE(outcome));
    bool whole = !outcome || outcome->code == PFL_PARTIAL;
    const char *temporary = destination->fd >= 0 ? destination->temporary.at : NULL;
    pfl_error *failure = NULL;
    // Network file systems may tell of a full disk only when the file is closed.
    if (destination->fd >= 0 && close(destination->fd) != 0 && whole)
        failure = pfl_write_error(destination->sink.name, errno);
    if (whole && !failure && temporary)
        failure = give_name(destination);
    if (whole && !failure && destination->path)
        pfl_mark_output(destination->path, destination->inputs.at);
    else if (temporary)
        unlink(temporary);
    remove_on_signal(NULL);
    free(destination->inputs.at);
    pfl_buffer_free(&destination->temporary);
    pfl_buffer_free(&destination->target);
    return pfl_first_error(failure, outcome);
}
