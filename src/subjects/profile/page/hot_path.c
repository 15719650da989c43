// The hottest path, in a few lines.
#include "subjects/profile/page/profile.h"

#include <ctype.h>

#include "base/text.h"
#include "subjects/profile/tables.h"

enum { PATH_LINES = 3, PATH_HEAD = 2, WIDEST_STEP = 40 };

// The end of a long Java name tells most, so it loses its package, and then its outer classes.
static struct pfl_str from_class(struct pfl_str name)
{
    if (name.size <= WIDEST_STEP)
        return name;
    for (size_t at = name.size - WIDEST_STEP + 1; at < name.size; at++)
        if ((name.at[at - 1] == '.' || name.at[at - 1] == '$') && isupper((unsigned char)name.at[at]))
            return (struct pfl_str){name.at + at, name.size - at};
    return name;
}

static void put_step(struct pfl_buffer *out, const struct pfl_batch *path, size_t row)
{
    SCOPED_BUFFER(name);
    pfl_put_printable(&name, pfl_bare_name(hot_path_get(path, row).name));
    struct pfl_str rest = from_class(pfl_buffer_str(&name)), head = pfl_text_head(rest, WIDEST_STEP);
    pfl_putf(out, "%s%s%.*s%s", row ? " → " : "", rest.size < name.size ? "…" : "", STR_ARGS(head),
             head.size < rest.size ? "…" : "");
}

// A path too long for its lines keeps its start, and as much of its end as fits.
void pfl_page_hot_path(struct pfl_profile_page *page)
{
    const struct pfl_batch *path = &page->tables->of[TABLE_hot_path];
    size_t count = pfl_rows_of_metric(page, TABLE_hot_path), indent = strlen("hottest path  ");
    if (count < 2)
        return;
    struct pfl_buffer *text = &page->text;
    size_t room = PATH_LINES * (MAX(page->output->width, 60) - indent - WIDEST_STEP / 3), tail = count;
    pfl_buffer_set(text, " → … 000 more (100.0%%)");
    for (size_t i = 0; i < MIN(count, PATH_HEAD); i++)
        put_step(text, path, i);
    for (; tail > PATH_HEAD; tail--) {
        put_step(text, path, tail - 1);
        if (pfl_text_width(pfl_buffer_str(text)) > room && tail < count)
            break;
    }
    text->size = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == PATH_HEAD && tail > i + 1) {
            pfl_putf(text, " → … %zu more", tail - i);
            i = tail;
        }
        put_step(text, path, i);
    }
    pfl_putf(text, " (%s)", pfl_human_percent(hot_path_get(path, count - 1).total, page->metric.whole).text);
    pfl_page_gap(page->output);
    pfl_page_item(page->output, PFL_STRONG, pfl_cstr("hottest path"), indent, pfl_buffer_str(text));
}
