#include "subjects/io/page/pages.h"

#include "subjects/io/page/combined.h"
#include "subjects/io/page/log.h"

static pfl_error *put_section(struct pfl_io_section section, pfl_error *(*put)(struct pfl_io_section *section))
{
    pfl_error *error = put(&section);
    error = error ? error : pfl_buffer_check(&section.text);
    pfl_buffer_free(&section.text);
    return error;
}

pfl_error *pfl_write_io_pages(const struct pfl_pages *pages, struct pfl_page *page)
{
    size_t parts = MAX(pages->parts, 1);
    for (size_t i = 0; i < pages->count; i++)
        TRY(put_section(
            (struct pfl_io_section){pages->sources[i], page, pages->top, parts, pfl_wants_pictures(pages, i, page)},
            pfl_io_put_log));
    if (pages->count == 1)
        return NULL;
    return put_section((struct pfl_io_section){pages->combined, page, pages->top, parts, page->pictures},
                       pfl_io_put_combined);
}
