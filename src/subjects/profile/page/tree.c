// The call tree, and the trees of callers and callees.
#include "subjects/profile/page/profile.h"

#include <inttypes.h>

#include "subjects/profile/tables.h"

enum { DEEPEST_INDENT = 30 };

struct tree_line {
    struct call_tree_row row;
    size_t calls; /**< Levels of a function calling itself, and nothing else that is shown, become one line. */
};

static bool is_same_function(struct call_tree_row a, struct call_tree_row b)
{
    return pfl_str_order(a.name, b.name) == 0 && pfl_str_order(a.module, b.module) == 0;
}

static pfl_error *fold_tree(const struct pfl_batch *tree, size_t count, struct tree_line *lines, size_t *line_count)
{
    SCOPED_FREE uint32_t *children = NULL;
    SCOPED_FREE uint32_t *by_depth = NULL; // First the row that is open at each depth, then its line.
    TRY(ALLOCATE(children, count));
    TRY(ALLOCATE(by_depth, count));
    const uint32_t *depths = call_tree_of(tree).depth;
    for (uint32_t i = 0; i < count; i++) {
        by_depth[depths[i]] = i;
        if (depths[i])
            children[by_depth[depths[i] - 1]]++;
    }
    *line_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct call_tree_row row = call_tree_get(tree, i);
        struct tree_line *parent = row.depth ? &lines[by_depth[row.depth - 1]] : NULL;
        if (parent && depths[i - 1] < row.depth && children[i - 1] == 1 && is_same_function(parent->row, row)) {
            parent->calls++;
            parent->row.self += row.self;
        } else {
            row.depth = parent ? parent->row.depth + 1 : 0;
            lines[(*line_count)++] = (struct tree_line){row, 1};
        }
        by_depth[depths[i]] = (uint32_t)*line_count - 1;
    }
    return NULL;
}

// Past the deepest indent, a number gives the depth.
pfl_error *pfl_page_tree(struct pfl_profile_page *page, pfl_table table, const char *heading, const char *mark)
{
    size_t count = pfl_rows_of_metric(page, table), deepest = 0;
    SCOPED_FREE struct tree_line *lines = NULL;
    TRY(ALLOCATE(lines, count));
    TRY(fold_tree(page->tables->of[table], count, lines, &count));
    for (size_t i = 0; i < count; i++)
        deepest = MAX(deepest, lines[i].row.depth);
    size_t step = deepest * 2 <= DEEPEST_INDENT ? 2 : 1;
    SCOPED_GRID(grid);
    grid.fitted = true;
    pfl_grid_column(&grid, "  self", true, PFL_PLAIN);
    pfl_grid_column(&grid, " total", true, PFL_PLAIN);
    pfl_grid_column(&grid, heading, false, PFL_PLAIN);
    if (!page->of_slices)
        pfl_grid_column(&grid, "module", false, PFL_FAINT);
    for (size_t i = 0; i < count; i++) {
        struct call_tree_row row = lines[i].row;
        pfl_add_share(&grid, page, row.self);
        pfl_add_share(&grid, page, row.total);
        pfl_buffer_set(&page->text, "%s", row.depth ? mark : "");
        if (row.depth * step > DEEPEST_INDENT)
            pfl_putf(&page->text, "[%" PRIu32 "] ", row.depth);
        if (lines[i].calls > 1)
            pfl_putf(&page->text, "%zu× ", lines[i].calls);
        pfl_put_str(&page->text, row.name);
        pfl_grid_add_indented(&grid, MIN(row.depth * step, DEEPEST_INDENT), pfl_buffer_str(&page->text));
        if (!page->of_slices)
            pfl_grid_add(&grid, row.module);
    }
    pfl_page_table(page->output, &grid,
                   PFL_CARD(.title = table == TABLE_callers   ? "Callers"
                                     : table == TABLE_callees ? "Callees"
                                                              : "Call tree"));
    return NULL;
}
