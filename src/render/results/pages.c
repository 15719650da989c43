#include "render/page.h"

pfl_error *pfl_write_result_pages(const struct pfl_pages *pages, struct pfl_output *output)
{
    return NULL;
}
