// Makes the cells, and finds every mistake that can be found before anything runs.
#include <sys/stat.h>

#include "base/text.h"
#include "run/bench/harness.h"

struct build {
    const char *name, *folder;
};

typedef VEC(struct build) builds;

static pfl_error *add_build(struct pfl_heap *heap, const char *text, builds *all)
{
    size_t size = strcspn(text, "=");
    if (!size || !text[size] || !text[size + 1])
        return pfl_usage("such as --build main=../main --build pr=.", "--build takes NAME=DIR, not '%s'", text);
    struct stat status;
    SCOPED_FREE char *folder = realpath(text + size + 1, NULL);
    if (!folder || stat(folder, &status) != 0 || !S_ISDIR(status.st_mode))
        return pfl_fail(PFL_USAGE, text + size + 1, "--build takes NAME=DIR", "there is no such folder");
    struct build build;
    TRY(pfl_heap_copy(heap, (struct pfl_str){text, size}, &build.name));
    TRY(pfl_heap_copy(heap, pfl_cstr(folder), &build.folder));
    for (size_t i = 0; i < all->count; i++)
        if (strcmp(all->at[i].name, build.name) == 0)
            return pfl_usage("give each its own name", "there are two builds '%s'", build.name);
    return VEC_PUSH(all, build);
}

static pfl_error *name_cell(struct pfl_bench *bench, struct pfl_bench_cell *cell, const char *build)
{
    struct pfl_heap *heap = &bench->suite.heap;
    const char *config = cell->scope.entry.config->name, *benchmark = cell->scope.entry.benchmark->name;
    // With only one command, its text would tell no two revisions apart.
    bool is_named = bench->suite.path || (bench->options.names && *bench->options.names);
    if (bench->revisions.count > 1 && bench->suite.entries.count == 1 && !is_named)
        config = NULL;
    cell->names = (struct pfl_written_cell){benchmark, config ? config : build ? build : "default", .build = build};
    if (config && build)
        TRY(pfl_heap_format(heap, &cell->names.config, "%s@%s", config, build));
    SCOPED_BUFFER(label);
    if (bench->suite.path || strcmp(benchmark, "bench") != 0) {
        pfl_put_printable(&label, pfl_cstr(benchmark));
        pfl_puts(&label, config || build ? ":" : "");
    }
    pfl_put_printable(&label, pfl_cstr(config || build ? cell->names.config : ""));
    return pfl_heap_copy(heap, pfl_buffer_str(&label), &cell->label);
}

// Its text, and with `with_folder` all else that tells it from other commands. NULL if there is none.
static pfl_error *describe(struct pfl_bench *bench, const struct pfl_scope *scope, const struct pfl_yaml *node,
                           bool with_folder, const char **out)
{
    *out = NULL;
    if (!node)
        return NULL;
    SCOPED_COMMAND(command);
    SCOPED_BUFFER(text);
    TRY(pfl_command_create(scope, node, &command));
    if (with_folder && command.folder)
        pfl_putf(&text, "%s\n", command.folder);
    if (node->line)
        pfl_command_describe(&command, &text);
    else
        pfl_puts(&text, node->text);
    TRY(pfl_buffer_check(&text));
    return pfl_heap_copy(&bench->suite.heap, pfl_buffer_str(&text), out);
}

static pfl_error *try_command(const struct pfl_scope *scope, const struct pfl_yaml *node)
{
    SCOPED_COMMAND(command);
    return node ? pfl_command_create(scope, node, &command) : NULL;
}

static pfl_error *try_request(const struct pfl_scope *scope, const struct pfl_request_plan *plan)
{
    SCOPED(bench_request_free) struct pfl_request_text text = {0};
    return plan->line ? bench_write_request(scope, plan, &text) : NULL;
}

static pfl_error *try_the_rest(struct pfl_scope scope)
{
    const struct pfl_benchmark *benchmark = scope.entry.benchmark;
    SCOPED_WORDS(expected);
    TRY(pfl_expand_words(&scope, benchmark->expect, &expected));
    TRY(try_command(&scope, benchmark->server.command));
    TRY(try_request(&scope, &benchmark->server.ready));
    for (size_t i = 0; i < benchmark->send.count; i++)
        TRY(try_request(&scope, benchmark->send.at + i));
    TRY(try_request(&scope, &benchmark->collect.request));
    TRY(try_command(&scope, benchmark->link.run));
    TRY(try_command(&scope, benchmark->link.unless));
    scope.file = "FILE";
    for (size_t i = 0; i < benchmark->steps.count; i++) {
        TRY(try_command(&scope, benchmark->steps.at[i].run));
        TRY(try_command(&scope, benchmark->steps.at[i].unless));
    }
    return NULL;
}

// Replaces every placeholder once, with stand-ins for what only a run will know.
static pfl_error *try_texts(struct pfl_bench *bench, struct pfl_bench_cell *cell)
{
    const struct pfl_benchmark *benchmark = cell->scope.entry.benchmark;
    struct pfl_scope scope = cell->scope;
    SCOPED_WORDS(files);
    SCOPED_WORDS(folders);
    TRY(pfl_expand_words(&scope, benchmark->files, &files));
    TRY(pfl_expand_words(&scope, benchmark->search_path, &folders));
    scope.unique = "UNIQUE";
    TRY(describe(bench, &scope, benchmark->hooks[PFL_SETUP], true, &cell->setup_key));
    TRY(describe(bench, &scope, benchmark->hooks[PFL_CLEANUP], true, &cell->cleanup_key));
    TRY(try_command(&scope, benchmark->hooks[PFL_PREPARE]));
    TRY(try_command(&scope, benchmark->hooks[PFL_CONCLUDE]));
    scope.files = &files;
    scope.results = "RESULTS";
    scope.port = benchmark->server.command ? "PORT" : NULL;
    TRY(try_the_rest(scope));
    // Results stay valid for --resume when the suite's folder moves.
    scope.build = scope.suite->path || bench->revisions.count ? "." : scope.build;
    return describe(bench, &scope, benchmark->command ? benchmark->command : benchmark->server.command, false,
                    &cell->names.command);
}

// With builds, a cell is compared with its twin in the first. Otherwise with the first cell of its benchmark.
static void pair_cells(struct pfl_bench *bench, size_t build_count)
{
    struct pfl_bench_cell *first = bench->cells.at;
    FOR_EACH_CELL (bench, cell) {
        if (build_count > 1 ? (size_t)(cell - first) == build_count
                            : strcmp(cell->names.benchmark, first->names.benchmark) != 0)
            first = cell;
        if (cell == first)
            continue;
        cell->baseline = first;
        cell->names.baseline = first->names.config;
        bench->judging.comparisons++;
    }
}

pfl_error *bench_plan(struct pfl_bench *bench)
{
    struct pfl_suite *suite = &bench->suite;
    SCOPED_VEC builds all = {0};
    for (const char *const *build = bench->options.builds; build && *build; build++)
        TRY(add_build(&suite->heap, *build, &all));
    // One revision alone gives its cells no name, so that the files of many commits make a history.
    for (size_t i = 0; i < bench->revisions.count; i++)
        TRY(VEC_PUSH(&all, (struct build){bench->revisions.count > 1 ? bench->revisions.at[i].name : NULL,
                                          bench->revisions.at[i].folder}));
    if (!all.count)
        TRY(VEC_PUSH(&all, (struct build){NULL, suite->folder}));
    TRY(bench_select(bench, all.count));
    for (size_t i = 0; i < suite->entries.count * all.count; i++) {
        struct build build = all.at[i % all.count];
        TRY(VEC_PUSH(&bench->cells,
                     (struct pfl_bench_cell){.scope = {suite, suite->entries.at[i / all.count], build.folder}}));
        struct pfl_bench_cell *cell = bench->cells.at + i;
        TRY(name_cell(bench, cell, build.name));
        TRY(bench_plan_harness(cell));
        TRY(bench_plan_metrics(bench, cell));
        TRY(try_texts(bench, cell));
        if (cell->scope.entry.benchmark->server.command && !bench->http)
            TRY(pfl_http_create(&bench->http));
    }
    pair_cells(bench, all.count);
    double percent = suite->pace.threshold;
    bench->judging.threshold = percent ? MAX(percent, 0) / 100 : PFL_DEFAULT_THRESHOLD;
    bench->judging.fixed_rounds = suite->pace.rounds;
    return NULL;
}
