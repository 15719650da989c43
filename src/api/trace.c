#include "engine/trace.h"
#include "api/options.h"
#include "api/start.h"
#include "sql/duckdb.h"

const char *pfl_version(void)
{
    return PFL_VERSION;
}

pfl_error *pfl_open(const char *const *inputs, const struct pfl_open_options *options, pfl_trace **out)
{
    ENTER_LIBRARY;
    struct pfl_open_options taken;
    TRY(TAKE_OPTIONS(options, &taken));
    if (taken.for_sql)
        TRY(pfl_duck_load(taken.duckdb));
    return pfl_trace_create(inputs, &taken, out);
}

pfl_error *pfl_list(const char *const *inputs, const struct pfl_open_options *options,
                    void (*found)(void *user, const struct pfl_found *source))
{
    ENTER_LIBRARY;
    struct pfl_open_options taken;
    TRY(TAKE_OPTIONS(options, &taken));
    return pfl_trace_list(inputs, &taken, found);
}

pfl_error *pfl_trace_filter(pfl_trace *trace, const struct pfl_filter_options *options, pfl_trace **out)
{
    ENTER_LIBRARY;
    struct pfl_filter_options taken;
    TRY(TAKE_OPTIONS(options, &taken));
    return pfl_trace_narrow(trace, &taken, NULL, out);
}

void pfl_close(pfl_trace *trace)
{
    if (trace)
        pfl_trace_release(trace);
}

void pfl_cancel(pfl_trace *trace)
{
    atomic_fetch_add(&trace->caller.cancels, 1);
}
