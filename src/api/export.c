#include "export/export.h"
#include "api/options.h"
#include "api/start.h"

pfl_error *pfl_export(pfl_trace *trace, const char *format, const struct pfl_export_options *options,
                      const struct pfl_sink *sink)
{
    ENTER_LIBRARY;
    const struct pfl_exporter *exporter;
    struct pfl_export_options taken;
    TRY(pfl_find_exporter(format, &exporter));
    TRY(TAKE_OPTIONS(options, &taken));
    if (exporter->writes_folder)
        return taken.folder ? pfl_export_trace(trace, exporter, &taken, NULL)
                            : pfl_usage("name a folder with -o", "the %s export is many files", exporter->name);
    struct pfl_job job = pfl_job_begin(&trace->caller);
    SCOPED(pfl_output_free) struct pfl_output output = {.job = &job};
    TRY(pfl_take_sink(sink, &output));
    pfl_error *error = pfl_export_trace(trace, exporter, &taken, &output);
    return error && error->code != PFL_PARTIAL ? error : pfl_first_error(pfl_output_finish(&output), error);
}
