#include "output/text_page.h"

#include "base/text.h"

static bool is_markdown(const struct pfl_output *output)
{
    return output->sink.format == PFL_MARKDOWN;
}

static void put(struct pfl_output *output, enum pfl_style style, struct pfl_str text)
{
    if (is_markdown(output)) {
        pfl_put_markdown(&output->text, text);
        return;
    }
    SCOPED_BUFFER(printable);
    pfl_put_printable(&printable, text);
    pfl_output_styled(output, style, pfl_buffer_str(&printable));
    output->text.failed |= printable.failed;
}

static void put_paragraph(struct pfl_output *output, size_t indent, struct pfl_str text)
{
    SCOPED_BUFFER(printable);
    pfl_put_printable(&printable, text);
    pfl_output_wrapped(output, indent, pfl_buffer_str(&printable));
    output->text.failed |= printable.failed;
}

// Findings and remarks have names and commands between backticks. A backtick without a partner is text.
static void put_markdown_with_code(struct pfl_buffer *out, struct pfl_str text)
{
    for (const char *end = text.at + text.size; text.size; text.size = (size_t)(end - text.at)) {
        const char *open = memchr(text.at, '`', text.size);
        const char *close = open ? memchr(open + 1, '`', (size_t)(end - open - 1)) : NULL;
        const char *plain_end = !close ? end : close == open + 1 ? close + 1 : open;
        pfl_put_markdown(out, (struct pfl_str){text.at, (size_t)(plain_end - text.at)});
        if (plain_end == open)
            pfl_put_printable(out, (struct pfl_str){open, (size_t)(close + 1 - open)});
        text.at = close ? close + 1 : end;
    }
}

static void put_title(struct pfl_output *output, struct pfl_str title, struct pfl_str about)
{
    pfl_puts(&output->text, is_markdown(output) ? "## " : "");
    if (!is_markdown(output) && pfl_text_width(title) > output->sink.width) {
        put_paragraph(output, 0, title);
        put_paragraph(output, 0, about);
        return;
    }
    put(output, PFL_STRONG, title);
    bool fits = pfl_text_width(title) + 3 + pfl_text_width(about) <= output->sink.width;
    pfl_puts(&output->text, is_markdown(output) ? "\n\n" : fits ? "   " : "\n");
    if (is_markdown(output)) {
        put(output, PFL_PLAIN, about);
        pfl_putc(&output->text, '\n');
    } else {
        put_paragraph(output, 0, about);
    }
}

static void put_item(struct pfl_output *output, enum pfl_style style, struct pfl_str label, size_t indent,
                     struct pfl_str text)
{
    pfl_puts(&output->text, is_markdown(output) ? "- **" : "");
    put(output, style, label);
    if (is_markdown(output)) {
        pfl_puts(&output->text, "**: ");
        put(output, PFL_PLAIN, text);
        pfl_putc(&output->text, '\n');
        return;
    }
    size_t width = pfl_text_width(label);
    pfl_put_repeated(&output->text, ' ', indent > width ? indent - width : 1);
    put_paragraph(output, indent, text);
}

static void put_finding(struct pfl_output *output, const struct pfl_block *block)
{
    if (!is_markdown(output)) {
        put_item(output, block->style, block->label, block->indent, block->text);
        return;
    }
    pfl_puts(&output->text, "- **");
    pfl_put_markdown(&output->text, block->label);
    pfl_puts(&output->text, "**: ");
    put_markdown_with_code(&output->text, block->text);
    pfl_putc(&output->text, '\n');
}

static void put_remark(struct pfl_output *output, struct pfl_str text)
{
    if (is_markdown(output)) {
        pfl_putc(&output->text, '\n');
        put_markdown_with_code(&output->text, text);
        pfl_putc(&output->text, '\n');
    } else if (pfl_text_width(text) <= output->sink.width) {
        put(output, PFL_FAINT, text);
        pfl_putc(&output->text, '\n');
    } else {
        put_paragraph(output, 0, text);
    }
}

// In Markdown, more backticks than the name has in all keep it from ending the span.
static void put_code_span(struct pfl_buffer *out, struct pfl_str name, bool markdown)
{
    size_t ticks = 1;
    for (size_t i = 0; markdown && i < name.size; i++)
        ticks += name.at[i] == '`';
    pfl_put_repeated(out, '`', ticks);
    pfl_putf(out, ticks > 1 ? " %.*s " : "%.*s", STR_ARGS(name));
    pfl_put_repeated(out, '`', ticks);
}

static void put_sentence(struct pfl_output *output, struct pfl_str text)
{
    SCOPED_BUFFER(plain);
    bool in_code = false;
    for (size_t start = 0, end = 0; start < text.size; start = ++end) {
        while (end < text.size && text.at[end] != PFL_CODE_MARK && text.at[end] != *PFL_STRESS)
            end++;
        struct pfl_str part = {text.at + start, end - start};
        if (in_code)
            put_code_span(is_markdown(output) ? &output->text : &plain, part, is_markdown(output));
        else if (is_markdown(output))
            pfl_put_markdown(&output->text, part);
        else
            pfl_put_printable(&plain, part);
        in_code ^= end < text.size && text.at[end] == PFL_CODE_MARK;
        pfl_puts(&output->text, is_markdown(output) && end < text.size && text.at[end] == *PFL_STRESS ? "**" : "");
    }
    if (is_markdown(output))
        pfl_putc(&output->text, '\n');
    else
        pfl_output_wrapped(output, 0, pfl_buffer_str(&plain));
    output->text.failed |= plain.failed;
}

static void put_verdict(struct pfl_output *output, const struct pfl_block *block)
{
    SCOPED_BUFFER(label);
    pfl_putf(&label, "%.*s%s", STR_ARGS(block->label), is_markdown(output) ? "" : ":");
    put_item(output, PFL_STRONG, pfl_buffer_str(&label), label.size + 1, block->text);
    output->text.failed |= label.failed;
}

static pfl_error *put_table(struct pfl_output *output, const struct pfl_grid *whole)
{
    SCOPED_GRID(grid);
    grid.fitted = whole->fitted;
    for (size_t i = 0; i < whole->columns.count; i++)
        if (!whole->columns.at[i].extra)
            TRY(VEC_PUSH(&grid.columns, whole->columns.at[i]));
    bool extra = false;
    for (size_t cell = 0, row = 0; whole->columns.count && cell < whole->cells.count; cell++) {
        if (row < whole->rows.count && whole->rows.at[row].first_cell == cell)
            extra = whole->rows.at[row++].extra;
        if (extra || whole->columns.at[cell % whole->columns.count].extra)
            continue;
        pfl_put_str(&grid.text, pfl_grid_text(whole, cell));
        TRY(VEC_PUSH(&grid.cells, (struct pfl_grid_cell){grid.text.size, whole->cells.at[cell].indent}));
    }
    return whole->distinct && !is_markdown(output) ? pfl_grid_put_distinct(&grid, output) : pfl_grid_put(&grid, output);
}

static pfl_error *put_block(struct pfl_output *output, const struct pfl_block *block, const struct pfl_block *before)
{
    bool markdown = is_markdown(output);
    switch (block->kind) {
    case PFL_BLOCK_TITLE:
        put_title(output, block->label, block->text);
        break;
    case PFL_BLOCK_HEADLINE:
    case PFL_BLOCK_SENTENCE:
        pfl_puts(&output->text, markdown && !block->after_gap ? "\n" : "");
        if (block->label.size)
            put_verdict(output, block);
        else
            put_sentence(output, block->text);
        break;
    case PFL_BLOCK_FINDING:
        put_finding(output, block);
        break;
    case PFL_BLOCK_ITEM:
        put_item(output, block->style, block->label, block->indent, block->text);
        break;
    case PFL_BLOCK_REMARK:
        put_remark(output, block->text);
        break;
    case PFL_BLOCK_QUOTE:
        pfl_puts(&output->text, markdown && before && before->kind != PFL_BLOCK_QUOTE ? "\n" : "");
        pfl_puts(&output->text, markdown ? "      " : "         | ");
        pfl_put_printable(&output->text, block->text);
        pfl_putc(&output->text, '\n');
        break;
    case PFL_BLOCK_DRAWING:
        pfl_putf(&output->text, markdown ? "\n```\n%.*s```\n" : "%.*s", STR_ARGS(block->text));
        break;
    case PFL_BLOCK_TABLE:
        return put_table(output, &block->grid);
    default:
        break;
    }
    return NULL;
}

static bool is_shown(const struct pfl_block *block)
{
    size_t extra_rows = 0;
    for (size_t i = 0; i < block->grid.rows.count; i++)
        extra_rows += block->grid.rows.at[i].extra;
    return block->forms != PFL_EXTRA && (!extra_rows || extra_rows < block->grid.rows.count);
}

// Whoever skims a comment reads its first paragraph, so in Markdown a headline comes before the rest of the title.
static bool leads_with_headline(const struct pfl_page *page, size_t title)
{
    const struct pfl_block *next = title + 1 < page->blocks.count ? page->blocks.at[title + 1] : NULL;
    return page->blocks.at[title]->kind == PFL_BLOCK_TITLE && next && next->kind == PFL_BLOCK_HEADLINE &&
           !next->label.size;
}

pfl_error *pfl_write_text_page(const struct pfl_page *page, size_t first, struct pfl_output *output)
{
    const struct pfl_block *before = NULL;
    for (size_t i = first; i < page->blocks.count; i++) {
        const struct pfl_block *block = page->blocks.at[i];
        if (!is_shown(block))
            continue;
        pfl_puts(&output->text, before && block->kind == PFL_BLOCK_TITLE ? "\n\n" : block->after_gap ? "\n" : "");
        if (is_markdown(output) && leads_with_headline(page, i)) {
            pfl_puts(&output->text, "## ");
            pfl_put_markdown(&output->text, block->label);
            pfl_puts(&output->text, "\n\n");
            put_sentence(output, page->blocks.at[++i]->text);
            if (block->text.size)
                put_remark(output, block->text);
        } else {
            TRY(put_block(output, block, before));
        }
        if (!before && !first && page->filters.size)
            put_remark(output, page->filters);
        before = block;
        TRY(pfl_output_pause(output));
    }
    return NULL;
}
