// Gathers the data of a comparison's page.
#include "api/html/html.h"
#include "api/html/parts.h"
#include "subjects/results/tables.h"

enum { MOST_ROWS = 5000, MOST_CAUSES = 1000, MOST_NOTES = 40 };

static pfl_error *put_source(struct pfl_buffer *json, const struct pfl_compared_tables *compared, size_t index)
{
    const struct pfl_table_set *tables = &compared->sets.at[index];
    pfl_html_next(json);
    pfl_putf(json, "{\"side\":\"%s\",\"tables\":{", index < compared->first_candidate ? "baseline" : "candidate");
    pfl_html_put_table(json, &tables->of[TABLE_sources], 1);
    pfl_html_put_table(json, &tables->of[TABLE_metadata], MOST_NOTES);
    pfl_html_put_table(json, &tables->of[TABLE_benchmarks], MOST_ROWS);
    pfl_putc(json, '}');
    TRY(pfl_html_put_runs(json, &tables->of[TABLE_measurements], compared->sets.count - 1));
    pfl_putc(json, '}');
    return NULL;
}

pfl_error *pfl_write_html_comparison(pfl_trace *baseline, pfl_trace *candidate,
                                     const struct pfl_compared_tables *compared, struct pfl_output *output)
{
    SCOPED_BUFFER(json);
    pfl_puts(&json, "{\"compared\":true,\"sources\":[");
    for (size_t i = 0; i + 1 < compared->sets.count; i++)
        TRY(put_source(&json, compared, i));
    pfl_puts(&json, "],\"pooled\":[{\"tables\":{");
    pfl_html_put_table(&json, &compared->whole->of[TABLE_findings], MOST_ROWS);
    pfl_html_put_table(&json, &compared->whole->of[TABLE_comparison], MOST_ROWS);
    pfl_html_put_table(&json, &compared->whole->of[TABLE_geometric_means], MOST_ROWS);
    pfl_html_put_table(&json, &compared->whole->of[TABLE_causes], MOST_CAUSES);
    pfl_putc(&json, '}');
    if (compared->sets.at[0].of[TABLE_profile].rows)
        TRY(pfl_html_put_difference(&json, baseline, candidate, output->job));
    pfl_puts(&json, "}]}");
    return pfl_html_write_page(&json, output);
}
