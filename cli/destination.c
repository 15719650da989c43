#include "cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "cli/console.h"

enum { WIDEST_REPORT = 160 };

static const char *_Atomic unfinished_file;

static void end_by_signal(int number)
{
    const char *path = unfinished_file;
    if (path)
        unlink(path);
    console_clear();
    raise(number);
}

void handle_signals(void)
{
    static const int ending[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(ending); i++) {
        struct sigaction before, action = {.sa_handler = end_by_signal, .sa_flags = (int)SA_RESETHAND};
        if (sigaction(ending[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN) // As under nohup.
            sigaction(ending[i], &action, NULL);
    }
    // These come as errors of write() instead.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static pfl_error *choose_format(const struct settings *settings, struct pfl_sink *out)
{
    static const struct {
        const char *name;
        enum pfl_format format;
    } formats[] = {{"text", PFL_TEXT},    {"txt", PFL_TEXT},          {"csv", PFL_CSV},
                   {"tsv", PFL_TSV},      {"json", PFL_JSON},         {"jsonl", PFL_JSONL},
                   {"ndjson", PFL_JSONL}, {"markdown", PFL_MARKDOWN}, {"md", PFL_MARKDOWN}};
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
        return pfl_usage("the formats are text, csv, tsv, json, jsonl and markdown", "there is no format '%s'", name);
    return pfl_usage("use .txt, .csv, .tsv, .json, .jsonl or .md, or add --format", "no format has the extension '%s'",
                     dot);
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

// Inputs may lie in a folder, or beside an anchor, so their names do not tell. But each has a NUL early on.
static bool holds_binary_data(const char *path)
{
    char head[512];
    gzFile file = gzopen(path, "rbe"); // It sees through gzip, in which an earlier output may be.
    int size = file ? gzread(file, head, sizeof head) : 0;
    if (file)
        gzclose(file);
    return size > 0 && memchr(head, 0, (size_t)size);
}

static pfl_error *check_not_input(const char *path, const struct stat *output, const char *const *inputs)
{
    bool is_input = false;
    for (; *inputs; inputs++) {
        struct stat input;
        int status = strcmp(*inputs, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(*inputs, &input);
        is_input |= status == 0 && input.st_dev == output->st_dev && input.st_ino == output->st_ino;
    }
    if (is_input || holds_binary_data(path))
        return pfl_fail(PFL_USAGE, path, "choose another name for the output", "%s an input, and would be overwritten",
                        is_input ? "is" : "is not text, so it may be");
    return NULL;
}

static pfl_error *open_file(const char *path, const char *const *inputs, struct destination *out)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) { // A device or a pipe is written to, not replaced.
        out->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        return out->fd < 0 ? pfl_write_error(path, errno) : NULL;
    }
    if (exists)
        TRY(check_not_input(path, &status, inputs));
    SCOPED_FREE char *resolved = exists ? realpath(path, NULL) : NULL; // A link keeps pointing at the file.
    const char *target = pfl_buffer_set(&out->target, "%s", resolved ? resolved : path);
    pfl_buffer_set(&out->temporary, "%.*s.perfloom-XXXXXX", (int)(pfl_base_name(target) - target), target);
    TRY(pfl_buffer_check(out->target.failed ? &out->target : &out->temporary));
    out->fd = mkostemp(out->temporary.at, O_CLOEXEC);
    if (out->fd < 0)
        return pfl_write_error(path, errno);
    unfinished_file = out->temporary.at;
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
        TRY(open_file(settings->output, inputs, out));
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
    const char *temporary = unfinished_file;
    // Network file systems may tell of a full disk only when the file is closed.
    if (destination->fd >= 0 &&
        (close(destination->fd) != 0 || (whole && temporary && rename(temporary, destination->target.at) != 0)) &&
        whole) {
        outcome = pfl_first_error(pfl_write_error(destination->sink.name, errno), outcome);
        whole = false;
    }
    if (temporary && !whole)
        unlink(temporary);
    unfinished_file = NULL;
    pfl_buffer_free(&destination->temporary);
    pfl_buffer_free(&destination->target);
    return outcome;
}
