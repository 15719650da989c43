// --rev: finds the revisions before the cells are planned, builds them, and names them in the results.
#include <inttypes.h>

#include "run/bench/bench.h"

// A revision may well be compared with itself.
static pfl_error *add_revision(struct pfl_bench *bench, const char *const *names, size_t index)
{
    struct pfl_revision revision;
    TRY(pfl_revision_find(&bench->repository, names[index], &revision));
    unsigned number = 1;
    for (size_t i = 0; i < index; i++)
        number += strcmp(names[i], names[index]) == 0;
    if (number > 1)
        TRY(pfl_heap_format(&bench->suite.heap, &revision.name, "%s #%u", names[index], number));
    return VEC_PUSH(&bench->revisions, revision);
}

pfl_error *bench_find_revisions(struct pfl_bench *bench)
{
    const struct pfl_bench_options *options = &bench->options;
    if (!options->revisions || !*options->revisions) {
        if (options->build_command)
            return pfl_usage("add --rev main --rev ., or build with --setup", "--build-command needs --rev");
        if (bench->suite.build && !bench->varies_environment)
            bench_note(bench, "the suite's 'build' is not run, since there is no --rev");
        return NULL;
    }
    if (options->builds && *options->builds)
        return pfl_usage("compare either revisions or folders", "--rev does not go with --build");
    bench->varies_environment = true;
    TRY(pfl_repository_open(options, &bench->suite, &bench->repository));
    for (size_t i = 0; options->revisions[i]; i++)
        TRY(add_revision(bench, options->revisions, i));
    return NULL;
}

// The last revision is the one that the file stands for in a history.
static pfl_error *describe_revisions(struct pfl_bench *bench, struct pfl_words *facts)
{
    SCOPED_BUFFER(key);
    SCOPED_BUFFER(text);
    SCOPED_BUFFER(reused);
    for (size_t i = 0; i < bench->revisions.count; i++) {
        const struct pfl_revision *revision = bench->revisions.at + i;
        pfl_buffer_set(&text, "%s", revision->commit);
        if (revision->is_working_tree)
            pfl_putf(&text, "+%016" PRIx64, revision->files);
        pfl_words_add(facts, pfl_buffer_set(&key, BENCH_REVISION_KEY "%s", revision->name), pfl_buffer_cstr(&text));
        pfl_words_add(facts, pfl_buffer_set(&key, "subject.%s", revision->name), revision->subject);
        if (revision->reused && bench->repository.build)
            pfl_putf(&reused, "%s%s", reused.size ? ", " : "", revision->name);
    }
    const struct pfl_revision *last = bench->revisions.at + bench->revisions.count - 1;
    TRY(pfl_revision_depth(&bench->repository, last, &text));
    pfl_words_add(facts, "commit", last->commit, "commit_time", last->committed, "commit_depth",
                  pfl_buffer_cstr(&text));
    if (reused.size)
        pfl_words_add(facts, "reused_builds", pfl_buffer_cstr(&reused));
    return pfl_words_check(facts);
}

pfl_error *bench_build_revisions(struct pfl_bench *bench)
{
    // From the first --setup on, a keeper must know that its programs run in checkouts.
    for (size_t i = 0; i < COUNT_OF(bench->keepers); i++)
        bench->keepers[i].padding = bench->varies_environment;
    for (size_t i = 0; i < COUNT_OF(bench->workers); i++)
        bench->workers[i].padding = bench->varies_environment;
    if (!bench->revisions.count || !bench->cells.count)
        return NULL;
    TRY(bench_check_save(&bench->options));
    bench->checked_out_from = &bench->repository;
    // The working tree comes first, so that its user can go on editing while the others are built.
    for (size_t i = 0; i < bench->revisions.count; i++)
        if (bench->revisions.at[i].is_working_tree)
            TRY(pfl_revision_build(&bench->repository, bench->revisions.at + i));
    for (size_t i = 0; i < bench->revisions.count; i++)
        TRY(pfl_revision_build(&bench->repository, bench->revisions.at + i));
    return describe_revisions(bench, &bench->facts);
}

pfl_error *bench_check_save(const struct pfl_bench_options *options)
{
    struct stat status;
    if (!options->save || options->resume || stat(options->save, &status) != 0 || !S_ISREG(status.st_mode) ||
        !status.st_size)
        return NULL;
    return pfl_fail(PFL_USAGE, options->save, "add --resume to go on from it, or choose another name",
                    "is there already, and would be overwritten");
}

void bench_vary_environment(struct pfl_bench *bench)
{
    enum { PAGE = 4096 };
    if (bench->varies_environment)
        bench->keepers[PFL_MEASURED].padding = bench->keepers[PFL_SERVER].padding = 1 + bench_random(bench) % PAGE;
}

void bench_free_revisions(struct pfl_bench *bench)
{
    for (size_t i = 0; i < bench->revisions.count; i++)
        pfl_revision_release(bench->revisions.at + i);
    free(bench->revisions.at);
    pfl_repository_close(&bench->repository);
    pfl_words_free(&bench->facts);
}
