// Names some benchmarks in the message of a finding.
#pragma once

#include "base/buffer.h"

/** Such as "`a`, `b`, `c` and 4 more". A zeroed one is empty. */
struct pfl_name_list {
    struct pfl_buffer text;
    size_t count;
};

void pfl_name_list_add(struct pfl_name_list *list, struct pfl_str name, struct pfl_str config);
void pfl_name_list_put(struct pfl_buffer *out, const struct pfl_name_list *list);

static inline void pfl_name_list_free(struct pfl_name_list *list)
{
    pfl_buffer_free(&list->text);
}

#define SCOPED_NAME_LIST(name) SCOPED(pfl_name_list_free) struct pfl_name_list name = {0}
