#include "cli/console.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/dict.h"
#include "base/number.h"
#include "base/text.h"

enum { FIRST_PROGRESS_MS = 500, NEXT_PROGRESS_MS = 100 };
enum { SHOWN_FOR_A_HINT = 5, MOST_HINTS = 64 };

static struct {
    atomic_bool shows_progress; /**< One source may be written while the next is read. */
    bool results_visible, hides_warnings, skips_repeats, saw_error;
    struct pfl_dict told;
    int64_t due_ms;
    atomic_bool line_shown; /**< A signal handler reads it too. */
    struct {
        char *text;
        int64_t warnings;
    } hints[MOST_HINTS];
} console;

int64_t console_now_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static bool is_capable(int fd)
{
    const char *kind = getenv("TERM");
    return isatty(fd) && !(kind && strcmp(kind, "dumb") == 0);
}

bool console_takes_color(int fd)
{
    const char *refusal = getenv("NO_COLOR");
    return is_capable(fd) && !(refusal && *refusal);
}

unsigned console_width(int fd)
{
    struct winsize size;
    return ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

void console_begin(bool results_visible)
{
    console.shows_progress = is_capable(STDERR_FILENO);
    console.results_visible = results_visible;
    console.due_ms = console_now_ms() + FIRST_PROGRESS_MS;
}

void console_clear(void)
{
    if (atomic_exchange(&console.line_shown, false))
        (void)!write(STDERR_FILENO, "\r\033[K", 4);
}

void console_yield(void)
{
    if (!console.results_visible)
        return;
    console.shows_progress = false;
    console_clear();
}

void console_leave_warnings_to_page(void)
{
    console.hides_warnings = isatty(STDERR_FILENO);
}

static void tell(const char *label, const char *color, const char *message, const char *hint)
{
    console_clear();
    bool colored = console_takes_color(STDERR_FILENO);
    fprintf(stderr, "perfloom: %s%s:%s %s\n", colored ? color : "", label, colored ? "\033[0m" : "", message);
    if (hint && *hint)
        fprintf(stderr, "  hint: %s\n", hint);
}

// Counts a warning. Hundreds of sources may have the same one, and would bury the others.
static bool is_one_too_many(const char *hint)
{
    for (size_t i = 0; hint && *hint && i < MOST_HINTS; i++) {
        if (!console.hints[i].text)
            console.hints[i].text = strdup(hint);
        if (console.hints[i].text && strcmp(console.hints[i].text, hint) == 0)
            return ++console.hints[i].warnings > SHOWN_FOR_A_HINT;
    }
    return false;
}

void console_skip_repeats(void)
{
    pfl_dict_init(&console.told);
    console.skips_repeats = true;
}

static bool is_repeat(const char *message)
{
    pfl_name code = pfl_dict_find(&console.told, pfl_cstr(message));
    if (code)
        return true;
    pfl_error_free(pfl_intern(&console.told, pfl_cstr(message), &code));
    return false;
}

void console_end(void)
{
    int64_t left_out = 0;
    for (size_t i = 0; i < MOST_HINTS; i++) {
        left_out += MAX(console.hints[i].warnings - SHOWN_FOR_A_HINT, 0);
        free(TAKE(console.hints[i].text));
    }
    SCOPED_BUFFER(message);
    if (left_out)
        console_warn(NULL, false,
                     pfl_buffer_set(&message,
                                    "%s more warning%s like those above; `perfloom table diagnostics` lists all",
                                    pfl_human_count(left_out).text, pfl_plural(left_out)),
                     NULL);
}

void console_warn(void *user, bool failed, const char *message, const char *hint)
{
    console.saw_error |= failed;
    if (console.skips_repeats && is_repeat(message))
        return;
    if (failed || (!console.hides_warnings && !is_one_too_many(hint)))
        tell(failed ? "error" : "warning", failed ? "\033[1;31m" : "\033[1;33m", message, hint);
}

void console_note(void *user, const char *message)
{
    console_clear();
    fprintf(stderr, "perfloom: %s\n", message);
}

void console_error(const pfl_error *error)
{
    console_warn(NULL, true, pfl_error_message(error), pfl_error_hint(error));
}

bool console_saw_error(void)
{
    return console.saw_error;
}

bool console_progress(void *user, const char *activity, const char *path, double fraction)
{
    if (!console.shows_progress || console_now_ms() < console.due_ms)
        return true;
    console.due_ms = console_now_ms() + NEXT_PROGRESS_MS;
    SCOPED_BUFFER(line);
    if (fraction >= 0)
        pfl_putf(&line, "%3d%% ", (int)(fraction * 100));
    pfl_putf(&line, "%s %s", activity, path);
    unsigned width = console_width(STDERR_FILENO);
    console.line_shown = true;
    fprintf(stderr, "\r%.*s\033[K", STR_ARGS(pfl_text_head(pfl_buffer_str(&line), (width ? width : 80) - 1)));
    return true;
}
