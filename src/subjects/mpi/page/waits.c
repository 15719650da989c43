// Why and where a parallel program waits.
#include "subjects/mpi/page/parallel.h"

#include "base/text.h"
#include "subjects/mpi/tables.h"

enum { MOST_WAITS = 3, MOST_CALLERS = 3 };

// The finding about the costliest waits has their kind as its rule, and is the first that has.
static size_t find_cause(const struct pfl_table_set *tables)
{
    const struct pfl_batch *findings = &tables->of[TABLE_findings], *waits = &tables->of[TABLE_waits];
    for (size_t i = 0; waits->rows && i < findings->rows; i++)
        if (pfl_str_order(findings_get(findings, i).rule, waits_get(waits, 0).kind) == 0)
            return i;
    return 0;
}

pfl_error *pfl_page_causes(struct pfl_profile_page *page, size_t most)
{
    const struct pfl_batch *findings = &page->tables->of[TABLE_findings];
    SCOPED(pfl_batch_free) struct pfl_batch ordered = pfl_batch_of(TABLE_findings, findings->source, NULL);
    size_t cause = find_cause(page->tables);
    for (size_t i = 0; i < findings->rows; i++)
        TRY(pfl_batch_copy_row(&ordered, findings, !i ? cause : i - (i <= cause)));
    pfl_page_findings(page->output, (struct pfl_finding_list){&ordered, most});
    return NULL;
}

// Sums the rows of one kind and call path, and moves `next` past them.
static struct waits_row sum_group(const struct pfl_batch *waits, size_t *next)
{
    struct waits_row sum = waits_get(waits, *next);
    while (++*next < waits->rows) {
        struct waits_row row = waits_get(waits, *next);
        if (pfl_str_order(row.kind, sum.kind) != 0 || pfl_str_order(row.call_path, sum.call_path) != 0)
            break;
        sum.duration += row.duration;
        sum.count += row.count;
    }
    return sum;
}

static void put_callers(struct pfl_buffer *out, struct pfl_str path)
{
    pfl_buffer_set(out, "%s", path.size ? "" : "no region");
    for (unsigned level = 0; path.size && level <= MOST_CALLERS; level++) {
        const char *mark = memrchr(path.at, ';', path.size), *name = mark ? mark + 1 : path.at;
        pfl_puts(out, level ? " ← " : "");
        pfl_put_str(out, pfl_bare_name((struct pfl_str){name, (size_t)(path.at + path.size - name)}));
        path.size = mark ? (size_t)(mark - path.at) : 0;
    }
}

static void add_group(struct pfl_grid *grid, struct pfl_profile_page *page, struct waits_row sum)
{
    struct pfl_buffer *text = &page->text;
    pfl_grid_adds(grid,
                  pfl_human_percent(sum.duration, efficiency_get(&page->tables->of[TABLE_efficiency], 0).total).text);
    pfl_grid_adds(grid, pfl_human_time(sum.duration).text);
    pfl_grid_adds(grid, pfl_human_count(sum.count).text);
    pfl_grid_add(grid, sum.kind);
    put_callers(text, sum.call_path);
    pfl_grid_add(grid, pfl_buffer_str(text));
}

pfl_error *pfl_page_waits(struct pfl_profile_page *page)
{
    const struct pfl_batch *waits = &page->tables->of[TABLE_waits];
    if (!waits->rows)
        return NULL;
    SCOPED_GRID(grid);
    grid.fitted = true;
    pfl_grid_column(&grid, " share", true, PFL_PLAIN);
    pfl_grid_column(&grid, "waiting", true, PFL_PLAIN);
    pfl_grid_column(&grid, "calls", true, PFL_PLAIN);
    pfl_grid_column(&grid, "kind", false, PFL_PLAIN);
    pfl_grid_column(&grid, "in ← called from", false, PFL_PLAIN);
    for (size_t next = 0, shown = 0; next < waits->rows && shown < pfl_list_length(page, MOST_WAITS, waits->rows);
         shown++)
        add_group(&grid, page, sum_group(waits, &next));
    pfl_page_table(page->output, &grid, PFL_CARD(0));
    return NULL;
}
