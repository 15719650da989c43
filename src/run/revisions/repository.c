// Finds the repository and its revisions, and says why if it cannot.
#include <inttypes.h>

#include "base/lines.h"
#include "run/revisions/revisions.h"

// A suite's commands run in its folder, if the repository has that; all others where we do.
static pfl_error *find_prefix(struct pfl_repository *repository)
{
    SCOPED_FREE char *here = realpath(".", NULL);
    const char *folders[] = {repository->suite->folder, here};
    size_t size = strlen(repository->top);
    repository->prefix = "";
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (folders[i] && strncmp(folders[i], repository->top, size) == 0 &&
            (folders[i][size] == '/' || !folders[i][size]))
            return pfl_heap_copy(&repository->heap, pfl_cstr(folders[i] + size), &repository->prefix);
    return NULL;
}

pfl_error *pfl_repository_open(const struct pfl_bench_options *options, const struct pfl_suite *suite,
                               struct pfl_repository *out)
{
    out->options = options;
    out->suite = suite;
    out->build = suite->build;
    pfl_buffer_set(&out->activity, "reading the repository");
    pfl_error *error = pfl_check_program("git");
    if (error)
        return pfl_error_with_hint(error, "revisions need git; install it, or compare folders with --build");
    SCOPED_BUFFER(top);
    error = pfl_git(out, ".", GIT_WORDS("rev-parse", "--show-toplevel"), &top);
    if (error && error->code == PFL_PROGRAM_FAILED)
        return pfl_first_error(pfl_usage("run it in the project's working tree, or compare folders with --build",
                                         "this folder is in no git repository that can be used: %s", error->message),
                               error);
    TRY(error);
    TRY(pfl_heap_copy(&out->heap, pfl_buffer_str(&top), &out->top));
    TRY(find_prefix(out));
    TRY(revisions_find_cache(out));
    return revisions_hash_recipe(out);
}

void pfl_repository_close(struct pfl_repository *repository)
{
    pfl_keeper_close(&repository->keeper);
    pfl_heap_free(&repository->heap);
    pfl_buffer_free(&repository->activity);
}

bool pfl_repository_is_shallow(struct pfl_repository *repository)
{
    SCOPED_BUFFER(answer);
    pfl_error_free(pfl_git(repository, repository->top, GIT_WORDS("rev-parse", "--is-shallow-repository"), &answer));
    return pfl_str_is(pfl_buffer_str(&answer), "true");
}

static pfl_error *resolve(struct pfl_repository *repository, const char *name, struct pfl_buffer *out)
{
    pfl_error *error =
        pfl_git(repository, repository->top, GIT_WORDS("rev-parse", "-q", "--verify", "--end-of-options", name), out);
    if (error)
        return error;
    SCOPED_BUFFER(peeled); // In a step of its own, since a name such as :/text would take the suffix for its own.
    pfl_buffer_set(&peeled, "%s^{commit}", pfl_buffer_cstr(out));
    TRY(pfl_git(repository, repository->top, GIT_WORDS("rev-parse", "-q", "--verify", pfl_buffer_cstr(&peeled)), out));
    return out->at[0] == '^' ? pfl_fail(PFL_PROGRAM_FAILED, NULL, NULL, "it is a range") : NULL;
}

static pfl_error *unknown_revision(struct pfl_repository *repository, const char *name)
{
    SCOPED_BUFFER(remote);
    SCOPED_BUFFER(text);
    pfl_error *absent = resolve(repository, pfl_buffer_set(&remote, "origin/%s", name), &text);
    if (!absent)
        return pfl_usage(pfl_buffer_set(&text, "did you mean '%s'?", pfl_buffer_cstr(&remote)),
                         "the repository has no revision '%s'", name);
    pfl_error_free(absent);
    if (pfl_repository_is_shallow(repository))
        return pfl_usage("get the history with `git fetch --unshallow`, or a branch with `git fetch origin NAME:NAME`",
                         "the repository is a shallow clone, and has no revision '%s'", name);
    return pfl_usage("name a branch, a tag or a commit; `git fetch` gets those that only the remote has",
                     "the repository has no revision '%s'", name);
}

pfl_error *pfl_revision_find(struct pfl_repository *repository, const char *name, struct pfl_revision *out)
{
    struct pfl_heap *heap = &repository->heap;
    *out = (struct pfl_revision){name, .is_working_tree = strcmp(name, ".") == 0};
    const char *asked = out->is_working_tree ? "HEAD" : name;
    SCOPED_BUFFER(text);
    pfl_error *error = resolve(repository, asked, &text);
    if (error && error->code == PFL_PROGRAM_FAILED)
        return pfl_first_error(unknown_revision(repository, asked), error);
    TRY(error);
    TRY(pfl_heap_copy(heap, pfl_buffer_str(&text), &out->commit));
    TRY(pfl_git(repository, repository->top,
                GIT_WORDS("log", "-1", "--encoding=UTF-8", "--format=%ct %s", out->commit, "--"), &text));
    struct pfl_str line = pfl_buffer_str(&text);
    TRY(pfl_heap_copy(heap, pfl_take_word(&line), &out->committed));
    TRY(pfl_heap_copy(heap, line, &out->subject));
    if (out->is_working_tree)
        TRY(revisions_walk_working_tree(repository, NULL, &out->files));
    // Every key has the same length, and so has every path that a program sees.
    uint64_t key = pfl_hash_text(repository->recipe ^ out->files, pfl_cstr(out->commit));
    TRY(pfl_heap_format(heap, &out->entry, "%s/%016" PRIx64, repository->cache, key));
    return pfl_heap_format(heap, &out->folder, "%s/tree%s", out->entry, repository->prefix);
}

pfl_error *pfl_revision_depth(struct pfl_repository *repository, const struct pfl_revision *revision,
                              struct pfl_buffer *out)
{
    return pfl_git(repository, repository->top, GIT_WORDS("rev-list", "--count", revision->commit, "--"), out);
}
