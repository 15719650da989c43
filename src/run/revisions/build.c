// Takes a revision from the cache, or checks it out and builds it there.
#include <unistd.h>

#include "base/lines.h"
#include "run/revisions/revisions.h"

static pfl_error *copy_working_tree(struct pfl_repository *repository, const struct pfl_revision *revision,
                                    const char *tree)
{
    uint64_t files;
    TRY(revisions_borrow(repository, repository->top, revision->commit, tree));
    TRY(revisions_walk_working_tree(repository, tree, &files));
    if (files == revision->files)
        return NULL;
    return pfl_fail(PFL_PROGRAM_FAILED, NULL, "run it again; let git ignore files that are being written, such as logs",
                    "the working tree changed while it was copied");
}

static pfl_error *check_out(struct pfl_repository *repository, const struct pfl_revision *revision)
{
    SCOPED_BUFFER(tree);
    pfl_buffer_set(&tree, "%s/tree", revision->entry);
    TRY(pfl_buffer_check(&tree));
    pfl_buffer_set(&repository->activity, "checking out %s", revision->name);
    pfl_error *error = revision->is_working_tree
                           ? copy_working_tree(repository, revision, tree.at)
                           : revisions_check_out(repository, repository->top, revision->commit, tree.at);
    if (error && error->code == PFL_PROGRAM_FAILED)
        return pfl_first_error(pfl_fail(PFL_PROGRAM_FAILED, NULL, error->hint, "'%s' cannot be checked out: %s",
                                        revision->name, error->message),
                               error);
    TRY(error);
    if (access(revision->folder, F_OK) == 0)
        return NULL;
    return pfl_fail(PFL_PROGRAM_FAILED, NULL, "run it from a folder that every revision has", "'%s' has no folder %s",
                    revision->name, repository->prefix + 1);
}

static pfl_error *explain_failure(struct pfl_repository *repository, const struct pfl_revision *revision,
                                  const char *log, const char *ending)
{
    SCOPED_BUFFER(output);
    SCOPED_BUFFER(tail);
    SCOPED_BUFFER(hint);
    TRY(revisions_run_words(repository, GIT_WORDS("tail", "-c", "4096", log), &output));
    pfl_put_tail(&tail, pfl_buffer_str(&output));
    return pfl_fail(PFL_PROGRAM_FAILED, NULL, pfl_buffer_set(&hint, "all its output is in %s", log),
                    "the build of '%s' %s: %s", revision->name, ending, pfl_buffer_cstr(&tail));
}

static pfl_error *run_build(struct pfl_repository *repository, const struct pfl_revision *revision)
{
    SCOPED_COMMAND(build);
    SCOPED_BUFFER(log);
    TRY(revisions_build_command(repository, revision->folder, &build));
    pfl_buffer_set(&log, "%s/log", revision->entry);
    TRY(pfl_buffer_check(&log));
    SCOPED_COMMAND(logged);
    logged.folder = revision->folder;
    revisions_leave_repository(&logged.words);
    pfl_words_extend(&logged.words, build.environment.list.at);
    pfl_words_add(&logged.words, "/bin/sh", "-c", "exec >\"$1\" 2>&1; shift; exec \"$@\"", "sh", log.at);
    pfl_words_extend(&logged.words, build.words.list.at);
    pfl_buffer_set(&repository->activity, "building %s", revision->name);
    pfl_error *error = revisions_run(repository, &logged, NULL);
    if (error && error->code == PFL_PROGRAM_FAILED)
        return pfl_first_error(explain_failure(repository, revision, log.at, error->message), error);
    return error;
}

static pfl_error *fill_entry(struct pfl_repository *repository, struct pfl_revision *revision)
{
    TRY(revisions_claim_entry(repository, revision));
    if (revision->reused)
        return NULL;
    TRY(revisions_trim_cache(repository)); // Builds that fail must not pile up either.
    TRY(check_out(repository, revision));
    if (repository->build)
        TRY(run_build(repository, revision));
    TRY(revisions_finish_entry(repository, revision));
    return revisions_trim_cache(repository);
}

pfl_error *pfl_revision_build(struct pfl_repository *repository, struct pfl_revision *revision)
{
    pfl_error *error = revision->locked ? NULL : fill_entry(repository, revision);
    if (error)
        pfl_revision_release(revision);
    return error;
}
