// Makes sure that each revision is measured by its own programs, and not by those of the user's working tree.
#include <unistd.h>

#include "run/bench/bench.h"

static bool is_elf(const char *path)
{
    SCOPED_INPUT(file);
    char magic[4] = "";
    pfl_error *error = pfl_input_open(path, &file);
    pfl_error_free(error ? error : pfl_input_read(&file, 0, magic, sizeof magic, "its start"));
    return memcmp(magic, "\177ELF", sizeof magic) == 0;
}

// One script may well drive all revisions. A program that each has built for itself is what was meant to be compared.
static pfl_error *check_program(struct pfl_bench *bench, const char *folder, const char *named)
{
    const struct pfl_repository *repository = bench->checked_out_from;
    SCOPED_FREE char *path = realpath(named, NULL);
    size_t size = strlen(repository->top);
    if (!path || !pfl_str_starts(pfl_cstr(path), repository->top) || path[size] != '/')
        return NULL;
    SCOPED_BUFFER(own);
    pfl_buffer_set(&own, "%.*s%s", (int)(strlen(folder) - strlen(repository->prefix)), folder, path + size);
    TRY(pfl_buffer_check(&own));
    if (access(own.at, F_OK) != 0)
        return NULL;
    pfl_error *error = pfl_fail(PFL_USAGE, path, "name it by a relative path, so that each revision runs its own",
                                "is in your working tree, so every revision would run this one file");
    if (is_elf(path))
        return error;
    bench_warn(bench, false, error);
    return NULL;
}

pfl_error *bench_check_checkouts(struct pfl_bench *bench)
{
    FOR_EACH_CELL (bench, cell) {
        if (!bench->checked_out_from || cell->baseline || cell->failed)
            continue;
        SCOPED_RUN(run, bench, cell);
        TRY(bench_find_programs(&run));
        for (size_t i = 0; i < run.programs.count; i++)
            TRY(check_program(bench, cell->scope.build, run.programs.at[i].path));
    }
    return NULL;
}
