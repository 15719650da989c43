#include <libdeflate.h>

#include "base/number.h"
#include "base/text.h"
#include "output/html/html.h"
#include "output/text_page.h"

/** In columns. Templates make some C++ names far longer than anyone reads. */
enum { LONGEST_NAME = 600, LONGEST_TEXT = 4000 };
enum { USUAL_MOST_ROWS = 500, DEFLATE_LEVEL = 1 };

// Text reads as it does in a terminal.
static void put_text(struct pfl_buffer *json, struct pfl_str text, size_t longest)
{
    SCOPED_BUFFER(shown);
    pfl_put_printable(&shown, text);
    size_t kept = shown.size > longest ? pfl_text_head(pfl_buffer_str(&shown), longest).size : shown.size;
    if (kept < shown.size) {
        shown.size = kept;
        pfl_puts(&shown, "…");
    }
    pfl_put_json_string(json, pfl_buffer_str(&shown));
    json->failed |= shown.failed;
}

/** Starts an item of an array or a member of an object: a comma, unless it is the first. */
static void next(struct pfl_buffer *json)
{
    if (json->size && !strchr("[{:", json->at[json->size - 1]))
        pfl_putc(json, ',');
}

static void begin(struct pfl_buffer *json, const char *key, const char *bracket)
{
    next(json);
    pfl_putf(json, "\"%s\":%s", key, bracket);
}

static void put_number(struct pfl_buffer *json, double value)
{
    next(json);
    if (fabs(value) < 0x1p53 && value == (double)(int64_t)value)
        pfl_put_i64(json, (int64_t)value);
    else
        pfl_put_json_double(json, value);
}

// Members that are empty, false or 0 are left out.

static void text_member(struct pfl_buffer *json, const char *key, struct pfl_str text)
{
    if (!text.size)
        return;
    begin(json, key, "");
    put_text(json, text, LONGEST_TEXT);
}

static void cstr_member(struct pfl_buffer *json, const char *key, const char *text)
{
    text_member(json, key, pfl_cstr(text ? text : ""));
}

static void number_member(struct pfl_buffer *json, const char *key, double value)
{
    if (value == 0)
        return;
    begin(json, key, "");
    put_number(json, value);
}

// Each part is its text, whether it is code, and whether it is stressed.
static void put_sentence(struct pfl_buffer *json, struct pfl_str text)
{
    bool code = false, stressed = false;
    begin(json, "parts", "[");
    for (size_t start = 0, end = 0; start < text.size; start = ++end) {
        while (end < text.size && text.at[end] != PFL_CODE_MARK && text.at[end] != *PFL_STRESS)
            end++;
        pfl_puts(json, start ? ",[" : "[");
        put_text(json, (struct pfl_str){text.at + start, end - start}, LONGEST_TEXT);
        pfl_putf(json, ",%d,%d]", code, stressed);
        *(end < text.size && text.at[end] == PFL_CODE_MARK ? &code : &stressed) ^= true;
    }
    pfl_putc(json, ']');
}

static void put_evidence(struct pfl_buffer *json, const struct pfl_evidence *evidence)
{
    begin(json, "evidence", "{");
    cstr_member(json, "cards", evidence->cards);
    text_member(json, "option", evidence->option);
    text_member(json, "row", evidence->row);
    number_member(json, "from", (double)evidence->from);
    number_member(json, "to", (double)evidence->to);
    pfl_putc(json, '}');
}

static void put_card(struct pfl_buffer *json, const struct pfl_card *card)
{
    cstr_member(json, "id", card->id);
    cstr_member(json, "title", card->title);
    cstr_member(json, "about", card->about);
    number_member(json, "half", card->half);
    begin(json, "choices", "[");
    for (size_t i = 0; i < PFL_MOST_MENUS; i++) {
        if (!card->choices[i].menu)
            continue;
        next(json);
        pfl_putc(json, '{');
        cstr_member(json, "menu", card->choices[i].menu);
        text_member(json, "option", card->choices[i].option);
        number_member(json, "isSwitch", card->choices[i].is_switch);
        pfl_putc(json, '}');
    }
    pfl_putc(json, ']');
}

// A plain cell is its text. Any other is its text, its value, whether that is a share, its style and its indent.
static void put_cell(struct pfl_buffer *json, const struct pfl_grid *grid, size_t index)
{
    const struct pfl_grid_cell *cell = &grid->cells.at[index];
    bool plain = !cell->has_value && !cell->style && !cell->indent;
    next(json);
    pfl_puts(json, plain ? "" : "[");
    put_text(json, pfl_grid_text(grid, index), grid->wraps ? LONGEST_TEXT : LONGEST_NAME);
    if (plain)
        return;
    double more[] = {cell->has_value ? cell->value : NAN, cell->is_share, cell->style, (double)cell->indent};
    size_t count = COUNT_OF(more);
    while (count > 1 && more[count - 1] == 0)
        count--;
    for (size_t i = 0; i < count; i++)
        put_number(json, more[i]);
    pfl_putc(json, ']');
}

// A row is its key and its cells.
static void put_table(struct pfl_buffer *json, struct pfl_page *page, const struct pfl_grid *grid)
{
    size_t width = grid->columns.count, most = grid->most_rows ? grid->most_rows : USUAL_MOST_ROWS;
    begin(json, "columns", "[");
    for (size_t i = 0; i < width; i++) {
        pfl_puts(json, i ? ",{" : "{");
        text_member(json, "title", pfl_grid_text(grid, i));
        number_member(json, "right", grid->columns.at[i].right);
        number_member(json, "style", grid->columns.at[i].style);
        number_member(json, "extra", grid->columns.at[i].extra);
        pfl_putc(json, '}');
    }
    pfl_puts(json, "],\"rows\":[");
    size_t written = 0, dropped = 0, shown = 0;
    SCOPED_BUFFER(pinned); // The places of rows that text shows from further down, such as a median.
    for (size_t first = width, noted = 0; width && first + width <= grid->cells.count; first += width) {
        struct pfl_grid_row row = {0};
        while (noted < grid->rows.count && grid->rows.at[noted].first_cell <= first)
            row = grid->rows.at[noted++];
        struct pfl_str key = pfl_dict_str(&page->keys, row.key);
        if (row.extra && written >= most && !pfl_page_keeps(page, key)) {
            dropped++;
            continue;
        }
        pfl_puts(json, written++ ? ",[" : "[");
        if (!row.extra && shown + 1 == written)
            shown++;
        else if (!row.extra)
            put_number(&pinned, (double)(written - 1));
        put_text(json, key, LONGEST_TEXT);
        for (size_t i = 0; i < width; i++)
            put_cell(json, grid, first + i);
        pfl_putc(json, ']');
    }
    pfl_putc(json, ']');
    number_member(json, "shown", (double)shown);
    pfl_putf(json, ",\"pinned\":[%s]", pfl_buffer_cstr(&pinned));
    json->failed |= pinned.failed;
    number_member(json, "dropped", (double)dropped);
    number_member(json, "wraps", grid->wraps);
    cstr_member(json, "table", grid->table);
}

static void put_axis(struct pfl_buffer *json, const char *key, const struct pfl_axis *axis)
{
    begin(json, key, "{");
    cstr_member(json, "title", axis->title);
    cstr_member(json, "unit", axis->unit);
    number_member(json, "log", axis->log);
    number_member(json, "fromZero", axis->from_zero);
    number_member(json, "whole", axis->whole);
    number_member(json, "high", axis->high);
    number_member(json, "step", axis->step);
    pfl_putc(json, '}');
}

// An item is its label, its note, its flags and its numbers.
static void put_chart(struct pfl_buffer *json, const struct pfl_block *block)
{
    put_axis(json, "across", &block->across);
    put_axis(json, "up", &block->up);
    cstr_member(json, "unit", block->unit);
    begin(json, "items", "[");
    for (size_t i = 0; i < block->items.count; i++) {
        const struct pfl_chart_item *item = &block->items.at[i];
        size_t end = i + 1 < block->items.count ? item[1].first_number : block->numbers.count;
        pfl_putf(json, "%s[%u,%u,%u,[", i ? "," : "", item->label, item->note, item->flags);
        for (size_t at = item->first_number; at < end; at++)
            put_number(json, block->numbers.at[at]);
        pfl_puts(json, "]]");
    }
    pfl_putc(json, ']');
}

static void put_base64(struct pfl_buffer *out, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if (!pfl_buffer_reserve(out, size / 3 * 4 + 4))
        return;
    char *at = out->at + out->size;
    for (size_t i = 0; i < size; i += 3, at += 4) {
        uint32_t bits = bytes[i] << 16 | (i + 1 < size ? bytes[i + 1] << 8 : 0) | (i + 2 < size ? bytes[i + 2] : 0);
        memcpy(at, (char[]){digits[bits >> 18], digits[bits >> 12 & 63], digits[bits >> 6 & 63], digits[bits & 63]}, 4);
    }
    out->size += (size * 4 + 2) / 3; // Browsers need no padding.
}

static void packed_member(struct pfl_buffer *json, struct pfl_str bytes)
{
    if (!bytes.size)
        return;
    SCOPED_BUFFER(deflated);
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(DEFLATE_LEVEL);
    if (compressor && pfl_buffer_reserve(&deflated, libdeflate_zlib_compress_bound(compressor, bytes.size)))
        deflated.size = libdeflate_zlib_compress(compressor, bytes.at, bytes.size, deflated.at, deflated.capacity);
    libdeflate_free_compressor(compressor);
    json->failed |= !deflated.size;
    begin(json, "packed", "\"");
    put_base64(json, (const uint8_t *)deflated.at, deflated.size);
    pfl_putc(json, '"');
}

static void put_block(struct pfl_buffer *json, struct pfl_page *page, const struct pfl_block *block)
{
    static const char *const kinds[] = {"title", "headline", "fact",  "finding", "sentence", "item",      "remark",
                                        "quote", "drawing",  "table", "bars",    "heatmap",  "intervals", "dots",
                                        "plot",  "profile",  "load",  "flame",   "timeline"};
    _Static_assert(COUNT_OF(kinds) == PFL_BLOCK_TIMELINE + 1, "each kind has a name");
    next(json);
    pfl_putf(json, "{\"kind\":\"%s\"", kinds[block->kind]);
    number_member(json, "gap", block->after_gap);
    number_member(json, "extra", block->forms == PFL_EXTRA);
    number_member(json, "style", block->style);
    text_member(json, "label", block->label);
    if (block->kind == PFL_BLOCK_SENTENCE || (block->kind == PFL_BLOCK_HEADLINE && !block->label.size))
        put_sentence(json, block->text);
    else
        text_member(json, "text", block->text);
    if (block->kind == PFL_BLOCK_FINDING)
        put_evidence(json, &block->evidence);
    if (block->kind == PFL_BLOCK_TABLE)
        put_table(json, page, &block->grid);
    if (block->kind >= PFL_BLOCK_TABLE) {
        put_card(json, &block->card);
        put_chart(json, block);
        packed_member(json, pfl_buffer_str(&block->packed));
        number_member(json, "ofProfile", block->of_profile);
    }
    pfl_putc(json, '}');
}

void pfl_put_page_data(struct pfl_buffer *json, struct pfl_page *page)
{
    pfl_putc(json, '{');
    text_member(json, "title", page->title);
    text_member(json, "notice", page->notice);
    text_member(json, "filters", page->filters);
    begin(json, "blocks", "[");
    for (size_t i = 0; i < page->blocks.count; i++)
        if (page->blocks.at[i]->forms != PFL_TEXT_ONLY)
            put_block(json, page, page->blocks.at[i]);
    pfl_puts(json, "],\"names\":[");
    for (pfl_name name = 0; name <= page->names.count; name++) {
        next(json);
        put_text(json, pfl_dict_str(&page->names, name), LONGEST_NAME);
    }
    pfl_puts(json, "]}");
}
