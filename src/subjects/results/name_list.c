#include "subjects/results/name_list.h"

#include "base/number.h"

enum { MOST_NAMED = 3 };

void pfl_name_list_add(struct pfl_name_list *list, struct pfl_str name, struct pfl_str config)
{
    if (config.size && pfl_str_is(name, "bench")) // The commands of `bench` are the configurations of one benchmark.
        name = (struct pfl_str){"", 0};
    if (list->count++ < MOST_NAMED)
        pfl_putf(&list->text, "%s`%.*s%s%.*s`", list->count > 1 ? ", " : "", STR_ARGS(name),
                 name.size && config.size ? " / " : "", STR_ARGS(config));
}

void pfl_name_list_put(struct pfl_buffer *out, const struct pfl_name_list *list)
{
    pfl_put_str(out, pfl_buffer_str(&list->text));
    out->failed |= list->text.failed;
    if (list->count > MOST_NAMED)
        pfl_putf(out, " and %s more", pfl_human_count((int64_t)(list->count - MOST_NAMED)).text);
}
