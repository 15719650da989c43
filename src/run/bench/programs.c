// Starting a cell's programs, waiting for them, and saying how they failed.
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "run/bench/harness.h"

enum { LARGEST_OUTPUT = 256 << 20 };

pfl_error *bench_make_command(struct pfl_bench *bench, struct pfl_scope scope, const struct pfl_yaml *node,
                              struct pfl_command *out)
{
    char unique[24];
    snprintf(unique, sizeof unique, "u%016" PRIx64, bench_random(bench));
    scope.unique = unique;
    return pfl_command_create(&scope, node, out);
}

pfl_error *bench_check_run(struct pfl_bench_run *run)
{
    TRY(bench_check(run->bench));
    if (run->deadline == BENCH_NEVER || pfl_now() < run->deadline)
        return NULL;
    return bench_cell_fails("raise the timeout if it needs longer", "timed out after %s",
                            pfl_human_time(run->scope.entry.benchmark->timeout).text);
}

pfl_error *bench_end(struct pfl_keeper *keeper)
{
    pfl_keeper_stop(keeper, PFL_TIME_TO_OBEY);
    while (keeper->busy)
        TRY(pfl_keeper_wait(keeper, BENCH_TICK));
    return NULL;
}

pfl_error *bench_blame(struct pfl_bench_run *run, const struct pfl_keeper *keeper, pfl_error *error)
{
    if (error && !run->stderr_tail.size)
        pfl_put(&run->stderr_tail, keeper->ending.stderr_tail, keeper->ending.stderr_size);
    return error;
}

pfl_error *bench_ending_error(struct pfl_bench_run *run, const struct pfl_keeper *keeper, const char *what,
                              const char *when)
{
    SCOPED_BUFFER(text);
    char reason[128];
    int number = keeper->ending.start_errno;
    if (what)
        pfl_putf(&text, "%s ", what);
    if (number) {
        pfl_putf(&text, "cannot be run: %s", strerror_r(number, reason, sizeof reason));
    } else {
        pfl_put_ending(&text, keeper->ending.status);
        pfl_puts(&text, when);
    }
    const char *hint = !number            ? NULL
                       : number == ENOENT ? "check the path, and the #! line if it is a script"
                                          : "it must be a program, or a script with a #! line, that you may execute";
    return bench_blame(run, keeper, bench_cell_fails(hint, "%s", pfl_buffer_cstr(&text)));
}

pfl_error *bench_await(struct pfl_bench_run *run, struct pfl_keeper *keeper, const char *what)
{
    for (;;) {
        TRY(pfl_keeper_wait(keeper, MIN(BENCH_TICK, run->deadline - pfl_now())));
        if (!keeper->busy)
            return bench_succeeded(keeper) ? NULL : bench_ending_error(run, keeper, what, "");
        pfl_error *error = bench_check_run(run);
        if (!error && !bench_limit_output(run, keeper) && pfl_keeper_output_size(keeper) > LARGEST_OUTPUT)
            error = bench_cell_fails("have it print only its values", "printed more than 256 MiB");
        if (error && what && error->code == PFL_PROGRAM_FAILED)
            error = pfl_first_error(bench_cell_fails(error->hint, "%s %s", what, error->message), error);
        if (error)
            return bench_blame(run, keeper, pfl_first_error(error, bench_end(keeper)));
    }
}
