// The source text and the instructions of one function, each line with its cost.
#include <inttypes.h>

#include "base/text.h"
#include "subjects/profile/page/profile.h"
#include "subjects/profile/tables.h"

enum { PLACE_COLUMN = 3 };
enum { TAB_WIDTH = 4, LONGEST_TEXT = 400, NARROWEST_TEXT = 20, SHARES_WIDTH = 25 };
/** A longer function shows only the instructions near those with any cost. */
enum { MOST_SHOWN_WHOLE = 60, NEAR = 4, MOST_SYMBOLS = 3, WIDEST_INSTRUCTION = 56 };

static void begin_listing(struct pfl_grid *grid, const char *place)
{
    pfl_grid_column(grid, "  self", true, PFL_PLAIN);
    pfl_grid_column(grid, " total", true, PFL_PLAIN);
    pfl_grid_column(grid, "samples", true, PFL_PLAIN);
    pfl_grid_column(grid, place, true, PFL_FAINT);
}

static void add_cost(struct pfl_grid *grid, const struct pfl_profile_page *page, int64_t amount)
{
    if (amount)
        pfl_add_share(grid, page, amount);
    else
        pfl_grid_adds(grid, "");
}

static void add_gap(struct pfl_grid *grid)
{
    for (size_t i = 0; i < grid->columns.count; i++)
        pfl_grid_adds(grid, i == PLACE_COLUMN ? "…" : "");
}

// The grid would shorten code as if it were a function's name, so it gets text that fits.
static void add_code(struct pfl_grid *grid, struct pfl_str text, size_t width)
{
    SCOPED_BUFFER(plain);
    SCOPED_BUFFER(printable);
    for (size_t i = 0; i < MIN(text.size, 4 * LONGEST_TEXT); i++) {
        bool is_tab = text.at[i] == '\t';
        pfl_put_repeated(&plain, (char)(is_tab ? ' ' : text.at[i]), is_tab ? TAB_WIDTH - plain.size % TAB_WIDTH : 1);
    }
    size_t indent = strspn(pfl_buffer_cstr(&plain), " ");
    pfl_put_printable(&printable, (struct pfl_str){pfl_buffer_str(&plain).at + indent, plain.size - indent});
    indent = MIN(indent, width / 2);
    if (pfl_text_width(pfl_buffer_str(&printable)) > width - indent) {
        printable.size = pfl_text_head(pfl_buffer_str(&printable), width - indent - 1).size;
        pfl_puts(&printable, "…");
    }
    pfl_grid_add_indented(grid, printable.size ? indent : 0, pfl_buffer_str(&printable));
    grid->text.failed |= plain.failed || printable.failed;
}

static size_t room_for_code(const struct pfl_page *output, size_t taken)
{
    return output->wraps ? MAX(output->width, taken + NARROWEST_TEXT) - taken : LONGEST_TEXT;
}

static void put_heading(struct pfl_profile_page *page, struct pfl_str name, struct pfl_str place, struct pfl_str note)
{
    pfl_page_gap(page->output);
    pfl_buffer_set(&page->text, "%s", "");
    pfl_put_code(&page->text, name);
    if (place.size) {
        pfl_puts(&page->text, " in ");
        pfl_put_printable(&page->text, place);
    }
    pfl_page_sentence(page->output, pfl_buffer_str(&page->text));
    if (note.size)
        pfl_page_remark(page->output, note);
}

static void put_source_file(struct pfl_profile_page *page, const struct pfl_batch *lines, size_t first, size_t end)
{
    struct source_lines_row head = source_lines_get(lines, first);
    put_heading(page, head.name, head.file, head.note);
    SCOPED_GRID(grid);
    begin_listing(&grid, "line");
    if (head.text.at)
        pfl_grid_column(&grid, "source", false, PFL_PLAIN);
    size_t digits = strlen(pfl_buffer_set(&page->text, "%4" PRIu32, source_lines_get(lines, end - 1).line));
    for (size_t i = first; i < end; i++) {
        struct source_lines_row row = source_lines_get(lines, i);
        if (head.text.at && i > first && row.line != source_lines_get(lines, i - 1).line + 1)
            add_gap(&grid);
        add_cost(&grid, page, row.self);
        add_cost(&grid, page, row.total);
        pfl_grid_amount(&grid, row.count ? row.count : PFL_NULL_I64, pfl_cstr(""));
        if (row.line == PFL_NONE)
            pfl_grid_adds(&grid, "unknown");
        else
            pfl_grid_number(&grid, pfl_buffer_set(&page->text, "%" PRIu32, row.line), row.line);
        if (head.text.at)
            add_code(&grid, row.text, room_for_code(page->output, SHARES_WIDTH + digits + 2));
    }
    pfl_page_table(page->output, &grid, PFL_CARD(.title = "Source"));
}

static bool is_same_file(struct source_lines_row a, struct source_lines_row b)
{
    return pfl_str_order(a.name, b.name) == 0 && pfl_str_order(a.file, b.file) == 0 && a.line < b.line &&
           pfl_str_order(a.note, b.note) == 0;
}

void pfl_page_source(struct pfl_profile_page *page)
{
    const struct pfl_batch *lines = page->tables->of[TABLE_source_lines];
    for (size_t first = 0, end = 1, count = pfl_rows_of_metric(page, TABLE_source_lines); first < count; end++) {
        if (end < count && is_same_file(source_lines_get(lines, end - 1), source_lines_get(lines, end)))
            continue;
        put_source_file(page, lines, first, end);
        first = end;
    }
}

static bool is_near_cost(const struct pfl_batch *code, size_t first, size_t end, size_t row)
{
    for (size_t i = MAX(row, first + NEAR) - NEAR; i < MIN(row + NEAR + 1, end); i++)
        if (instructions_of(code).total[i])
            return true;
    return false;
}

static struct pfl_str line_of(struct instructions_row row, struct pfl_buffer *out)
{
    const char *slash = row.file.size ? memrchr(row.file.at, '/', row.file.size) : NULL;
    size_t folder = slash ? (size_t)(slash + 1 - row.file.at) : 0;
    out->size = 0;
    if (row.file.size && row.line != PFL_NONE)
        pfl_putf(out, "%.*s:%" PRIu32, (int)(row.file.size - folder), row.file.at + folder, row.line);
    return pfl_buffer_str(out);
}

// A jump within the function needs only its offset, which a long name would push out of sight.
static struct pfl_str without_own_name(struct instructions_row row, struct pfl_buffer *out)
{
    struct pfl_str own = row.inlined_into.at ? row.inlined_into : row.name;
    const char *label = memmem(row.text.at, row.text.size, " <", 2);
    if (!label)
        return row.text;
    size_t start = (size_t)(label - row.text.at) + 2;
    struct pfl_str rest = {row.text.at + start, row.text.size - start};
    if (!pfl_str_starts(rest, pfl_buffer_set(out, "%.*s+0x", STR_ARGS(own))))
        return row.text;
    pfl_buffer_set(out, "%.*s%.*s", (int)start, row.text.at, (int)(rest.size - own.size), rest.at + own.size);
    return pfl_buffer_str(out);
}

static void put_symbol(struct pfl_profile_page *page, const struct pfl_batch *code, size_t first, size_t end)
{
    struct instructions_row head = instructions_get(code, first);
    const char *place = !head.inlined_into.at
                            ? pfl_page_format(page->output, "%.*s", STR_ARGS(head.module))
                            : pfl_page_format(page->output, "%.*s, inlined into %.*s", STR_ARGS(head.module),
                                              STR_ARGS(pfl_bare_name(head.inlined_into)));
    put_heading(page, head.name, pfl_cstr(place), head.note);
    size_t widest_line = 0, left_out = 0;
    for (size_t i = first; i < end; i++)
        widest_line = MAX(widest_line, pfl_text_width(line_of(instructions_get(code, i), &page->text)));
    size_t digits = strlen(pfl_buffer_set(&page->text, "%7" PRIx64, instructions_get(code, end - 1).address));
    size_t room = room_for_code(page->output, SHARES_WIDTH + digits + 2 + (widest_line ? widest_line + 2 : 0));
    SCOPED_GRID(grid);
    begin_listing(&grid, "address");
    if (head.text.at)
        pfl_grid_column(&grid, "instruction", false, PFL_PLAIN);
    if (widest_line)
        pfl_grid_column(&grid, "line", false, PFL_FAINT);
    bool follows = false;
    for (size_t i = first; i < end; i++) {
        struct instructions_row row = instructions_get(code, i);
        if (end - first > MOST_SHOWN_WHOLE && !is_near_cost(code, first, end, i)) {
            if (follows || i == first)
                add_gap(&grid);
            follows = false;
            left_out++;
            continue;
        }
        add_cost(&grid, page, row.self);
        add_cost(&grid, page, row.total);
        pfl_grid_amount(&grid, row.count ? row.count : PFL_NULL_I64, pfl_cstr(""));
        pfl_grid_adds(&grid,
                      row.address == PFL_NULL_U64 ? "unknown" : pfl_buffer_set(&page->text, "%" PRIx64, row.address));
        if (head.text.at)
            add_code(&grid, without_own_name(row, &page->text),
                     page->output->wraps && widest_line ? MIN(room, WIDEST_INSTRUCTION) : room);
        struct instructions_row above = instructions_get(code, i - follows);
        bool repeats = follows && above.line == row.line && pfl_str_order(above.file, row.file) == 0;
        if (widest_line)
            pfl_grid_add(&grid, repeats ? pfl_cstr("") : line_of(row, &page->text));
        follows = true;
    }
    pfl_page_table(page->output, &grid, PFL_CARD(.title = "Instructions"));
    if (left_out)
        pfl_page_remarkf(page->output, "%zu without any cost are left out, which --format csv lists.", left_out);
}

static bool is_same_symbol(struct instructions_row a, struct instructions_row b)
{
    return pfl_str_order(a.name, b.name) == 0 && pfl_str_order(a.module, b.module) == 0 &&
           a.symbol_start == b.symbol_start;
}

void pfl_page_instructions(struct pfl_profile_page *page)
{
    const struct pfl_batch *code = page->tables->of[TABLE_instructions];
    size_t symbols = 0, most = pfl_list_length(page, MOST_SYMBOLS, SIZE_MAX);
    for (size_t first = 0, end = 1, count = pfl_rows_of_metric(page, TABLE_instructions); first < count; end++) {
        if (end < count && is_same_symbol(instructions_get(code, first), instructions_get(code, end)))
            continue;
        if (symbols++ < most)
            put_symbol(page, code, first, end);
        first = end;
    }
    if (symbols > most)
        pfl_page_remarkf(page->output, "… and %zu more of its copies, which --top N shows", symbols - most);
}
