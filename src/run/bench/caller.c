// Telling the caller things, and hearing its wish to stop.
#include "base/text.h"
#include "run/bench/bench.h"
#include "run/note.h"

void bench_note(const struct pfl_bench *bench, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pfl_vnote(bench->options.note, bench->options.user, format, arguments);
    va_end(arguments);
}

void bench_warn(const struct pfl_bench *bench, bool failed, pfl_error *warning)
{
    if (bench->options.warn)
        bench->options.warn(bench->options.user, failed, warning->message, warning->hint);
    pfl_error_free(warning);
}

pfl_error *bench_check(struct pfl_bench *bench)
{
    const struct pfl_bench_options *options = &bench->options;
    if (options->progress && !options->progress(options->user, pfl_buffer_cstr(&bench->activity), bench->fraction))
        bench->interrupted = true;
    return bench->interrupted && !bench->cleaning ? pfl_fail(PFL_CANCELLED, NULL, NULL, "interrupted") : NULL;
}
