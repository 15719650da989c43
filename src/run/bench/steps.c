// A benchmark's source files, and the steps that bring each up to date, several at once.
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/number.h"
#include "run/bench/bench.h"

#define SLICE (2 * PFL_MS)

/** One step on one file. */
struct task {
    struct pfl_keeper *keeper;
    const char *file; /**< NULL in the link step. */
    bool active, checking;
    unsigned retries;
    int64_t deadline;
};

static const char *look_in(const char *suite, const char *folder, const char *name, struct pfl_buffer *path)
{
    path->size = 0;
    if (*name != '/' && *folder != '/')
        pfl_putf(path, "%s/", suite);
    if (*name != '/' && strcmp(folder, ".") != 0)
        pfl_putf(path, "%s/", folder);
    pfl_puts(path, name);
    const char *text = pfl_buffer_cstr(path);
    return access(text, F_OK) == 0 ? text : NULL;
}

pfl_error *bench_find_files(struct pfl_bench_cell *cell)
{
    const struct pfl_benchmark *benchmark = cell->scope.entry.benchmark;
    SCOPED_WORDS(names);
    SCOPED_WORDS(folders);
    SCOPED_BUFFER(text);
    TRY(pfl_expand_words(&cell->scope, benchmark->files, &names));
    TRY(pfl_expand_words(&cell->scope, benchmark->search_path, &folders));
    pfl_words_add(&folders, ".");
    TRY(pfl_words_check(&folders));
    for (size_t i = 0; i < names.list.count; i++) {
        const char *found = NULL;
        for (size_t j = 0; !found && j < folders.list.count; j++)
            found = look_in(cell->scope.build, folders.list.at[j], names.list.at[i], &text);
        if (!found) {
            pfl_buffer_set(&text, "under %s, the search path is: ", cell->scope.build);
            pfl_put_command(&text, folders.list.at);
            return bench_cell_fails(pfl_buffer_cstr(&text), "the file %s of line %u is not on the search path",
                                    names.list.at[i], benchmark->files->line);
        }
        pfl_words_add(&cell->files, found);
    }
    return pfl_words_check(&cell->files);
}

static pfl_error *start(struct pfl_bench_run *run, const struct pfl_suite_step *step, struct task *task)
{
    SCOPED_COMMAND(command);
    struct pfl_scope scope = run->scope;
    scope.file = task->file;
    scope.files = &run->cell->files;
    TRY(bench_make_command(run->bench, scope, task->checking ? step->unless : step->run, &command));
    task->active = true;
    task->deadline = pfl_now() + step->timeout;
    return pfl_keeper_start(task->keeper, &command, 0);
}

static const char *describe(const struct pfl_suite_step *step, const struct task *task, struct pfl_buffer *out)
{
    pfl_putf(out, "%sthe %sstep of line %u", task->checking ? "the check of " : "", task->file ? "" : "link ",
             step->run->line);
    if (task->file)
        pfl_putf(out, ", for %s,", pfl_base_name(task->file));
    return pfl_buffer_cstr(out);
}

static pfl_error *advance(struct pfl_bench_run *run, const struct pfl_suite_step *step, struct task *task)
{
    SCOPED_BUFFER(what);
    SCOPED_BUFFER(when);
    struct pfl_keeper *keeper = task->keeper;
    TRY(pfl_keeper_wait(keeper, SLICE));
    if (keeper->busy && pfl_now() < task->deadline)
        return NULL;
    if (keeper->busy) {
        TRY(bench_end(keeper));
        return bench_blame(run, keeper,
                           bench_cell_fails("raise its timeout if it needs longer", "%s timed out after %s",
                                            describe(step, task, &what), pfl_human_time(step->timeout).text));
    }
    task->active = false;
    if (bench_succeeded(keeper))
        return NULL;
    bool again = WIFEXITED(keeper->ending.status) && (unsigned)WEXITSTATUS(keeper->ending.status) == step->retry_on &&
                 task->retries < step->retries;
    if (task->retries)
        pfl_putf(&when, " in the last of %u tries", task->retries + 1);
    if (keeper->ending.start_errno || (!task->checking && !again))
        return bench_ending_error(run, keeper, describe(step, task, &what), pfl_buffer_cstr(&when));
    task->retries += !task->checking;
    task->checking = false;
    return start(run, step, task);
}

static pfl_error *run_tasks(struct pfl_bench_run *run, const struct pfl_suite_step *step, const char *const *files,
                            size_t count)
{
    struct pfl_bench *bench = run->bench;
    struct task tasks[BENCH_MOST_JOBS] = {0};
    size_t jobs = MIN(bench->suite.jobs ? bench->suite.jobs : (size_t)MAX(get_nprocs(), 2), BENCH_MOST_JOBS), next = 0;
    for (bool active = true; active || next < count;) {
        active = false;
        for (size_t i = 0; i < jobs; i++) {
            TRY(bench_check(bench));
            if (tasks[i].active) {
                TRY(advance(run, step, tasks + i));
            } else if (next < count) {
                tasks[i] = (struct task){bench->workers + i, files[next++], .checking = step->unless != NULL};
                TRY(start(run, step, tasks + i));
            }
            active |= tasks[i].active;
        }
    }
    return NULL;
}

static pfl_error *run_step(struct pfl_bench_run *run, const struct pfl_suite_step *step, const char *const *files,
                           size_t count)
{
    pfl_error *error = step->run ? run_tasks(run, step, files, count) : NULL;
    for (size_t i = 0; error && i < BENCH_MOST_JOBS; i++)
        pfl_keeper_close(run->bench->workers + i);
    return error;
}

pfl_error *bench_run_steps(struct pfl_bench_run *run)
{
    const struct pfl_benchmark *benchmark = run->scope.entry.benchmark;
    const struct pfl_words *files = &run->cell->files;
    for (size_t i = 0; i < benchmark->steps.count; i++)
        TRY(run_step(run, benchmark->steps.at + i, files->list.at, files->list.count));
    return run_step(run, &benchmark->link, (const char *[]){NULL}, 1);
}
