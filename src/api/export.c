#include "export/export.h"
#include "api/options.h"

pfl_error *pfl_export(pfl_trace *trace, const char *format, const struct pfl_sink *sink)
{
    SCOPED(pfl_output_free) struct pfl_output output = {0};
    TRY(pfl_take_sink(sink, &output));
    TRY(pfl_export_trace(trace, format, &output));
    return pfl_output_finish(&output);
}
