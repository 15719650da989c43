// `view`: writes the report as a page, and hands that to a browser.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/input.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/run.h"

/** A browser that still runs after this long has started, and may outlive us. */
enum { PATIENCE_MS = 1000, GLANCE_MS = 10, MOST_WORDS = 32 };

static bool needs_terminal(const char *program)
{
    static const char *const names[] = {"lynx", "w3m", "links", "links2", "elinks", "www-browser"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(pfl_base_name(program), names[i]) == 0)
            return true;
    return false;
}

static bool start_browser(char *const *words)
{
    bool is_detached = !needs_terminal(words[0]);
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | (is_detached ? POSIX_SPAWN_SETSID : 0));
    posix_spawn_file_actions_init(&actions);
    int number = 0, status = 0;
    for (int fd = 0; is_detached && !number && fd <= STDERR_FILENO; fd++)
        number = posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    pid_t pid = 0;
    number = number ? number : posix_spawnp(&pid, words[0], &actions, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    for (int waited = 0; !number && waited < PATIENCE_MS && !waitpid(pid, &status, is_detached ? WNOHANG : 0);
         waited += GLANCE_MS)
        poll(NULL, 0, GLANCE_MS);
    return !number && status == 0;
}

// A command is the path of a program, or words with blanks between, of which %s stands for the page. No shell reads it.
static bool try_command(char *command, char *page)
{
    char *words[MOST_WORDS + 2] = {0}, *rest;
    size_t count = 0;
    bool has_page = false;
    const char *blanks = access(command, X_OK) == 0 ? "" : " \t";
    for (char *word = strtok_r(command, blanks, &rest); word && count < MOST_WORDS;
         word = strtok_r(NULL, blanks, &rest)) {
        bool is_page = strcmp(word, "%s") == 0;
        words[count++] = is_page ? page : word;
        has_page |= is_page;
    }
    words[count] = has_page ? NULL : page;
    return count && start_browser(words);
}

static pfl_error *open_page(const char *path)
{
    SCOPED_FREE char *page = realpath(path, NULL);
    if (!page)
        return pfl_read_error(path, errno);
    SCOPED_BUFFER(text);
    pfl_put_printable(&text, pfl_cstr(page));
    puts(pfl_buffer_cstr(&text));
    fflush(stdout);
    pfl_buffer_set(&text, "%s:xdg-open", getenv("BROWSER") ? getenv("BROWSER") : "");
    TRY(pfl_buffer_check(&text));
    char *rest;
    for (char *command = strtok_r(text.at, ":", &rest); command; command = strtok_r(NULL, ":", &rest))
        if (try_command(command, page))
            return NULL;
    console_note(NULL, "no browser could be started; open that file in one, or set BROWSER");
    return NULL;
}

static pfl_error *run(struct settings *settings)
{
    if (!settings->operands.count)
        return missing_input(&view_command);
    const char *named = settings->output;
    if (named && (strcmp(named, "-") == 0 || pfl_str_ends(pfl_cstr(named), ".gz")))
        return pfl_usage("use -o FILE.html, or `perfloom report`", "a browser cannot open '%s'", named);
    SCOPED_BUFFER(temporary);
    if (!named) {
        settings->output = pfl_buffer_set(&temporary, "%s/perfloom-XXXXXX.html", pfl_temporary_folder());
        TRY(pfl_buffer_check(&temporary));
        int fd = mkostemps(temporary.at, (int)strlen(".html"), O_CLOEXEC);
        if (fd < 0)
            return pfl_write_error(pfl_temporary_folder(), errno);
        close(fd);
    }
    settings->format = "html";
    pfl_error *error = report_command.run(settings);
    if (!error || error->code == PFL_PARTIAL)
        return pfl_first_error(error, open_page(settings->output));
    if (!named)
        unlink(temporary.at);
    return error;
}

const struct command view_command = {
    .name = "view",
    .operands = "INPUT...",
    .summary = "the report as a page in your browser, with flame graphs and a time line",
    .about = "Writes the report as one HTML page, prints its path, and opens it through $BROWSER or\n"
             "xdg-open. The page goes into $TMPDIR, where only you can read it, unless -o names a file.",
    .examples = "  perfloom view perf.data\n"
                "  perfloom view scorep-run/ --from 2s -o run.html\n"
                "  BROWSER=firefox perfloom view perf.data --focus parse\n",
    .options = report_options,
    .writes_no_rows = true,
    .run = run,
};
