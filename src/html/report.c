#include "html/html.h"

pfl_error *pfl_write_html_report(pfl_trace *trace, const struct pfl_report_options *options, struct pfl_output *output)
{
    return pfl_usage(NULL, "this output cannot be HTML");
}
