#include "subjects/pages.h"

#include "engine/trace.h"

pfl_error *pfl_rescan_open(const struct pfl_pages *pages, const struct pfl_table_set *tables, struct pfl_rescan *out)
{
    struct pfl_opened *opened;
    TRY(pfl_source_acquire(pages->trace, pages->job, tables->of[TABLE_sources]->source, &opened));
    *out = (struct pfl_rescan){pages->trace, pages->job, opened, pfl_worker_count(opened, pages->job)};
    return NULL;
}

pfl_error *pfl_rescan_run(const struct pfl_rescan *rescan, const struct pfl_request *request,
                          const struct pfl_consumer *consumer)
{
    SCOPED(pfl_losses_free) struct pfl_losses told = {0};
    return pfl_scan_source(rescan->opened, rescan->job, request, consumer, &told);
}

void pfl_rescan_close(struct pfl_rescan *rescan)
{
    if (rescan->opened)
        pfl_source_release(rescan->trace, rescan->opened->source->number);
}
