#include "output/page.h"

#include "base/text.h"
#include "output/html/html.h"
#include "output/text_page.h"

void pfl_page_init(struct pfl_page *page, const struct pfl_output *output)
{
    *page = (struct pfl_page){.pictures = output->sink.format == PFL_HTML,
                              .wraps = output->sink.format == PFL_TEXT,
                              .width = output->sink.width,
                              .spare = {page}};
    pfl_dict_init(&page->names);
    pfl_dict_init(&page->keys);
}

static void empty_block(struct pfl_block *block)
{
    pfl_grid_free(&block->grid);
    free(block->items.at);
    free(block->numbers.at);
    pfl_buffer_free(&block->packed);
    *block = (struct pfl_block){block->page};
}

void pfl_page_free(struct pfl_page *page)
{
    for (size_t i = 0; i < page->blocks.count; i++) {
        empty_block(page->blocks.at[i]);
        free(page->blocks.at[i]);
    }
    empty_block(&page->spare);
    free(page->blocks.at);
    free(page->kept.at);
    pfl_dict_free(&page->names);
    pfl_dict_free(&page->keys);
}

pfl_error *pfl_page_write(struct pfl_page *page, struct pfl_output *output)
{
    if (page->failed)
        return pfl_no_memory();
    return page->pictures ? pfl_write_html_page(page, output) : pfl_write_text_page(page, 0, output);
}

/** Remembers that memory ran out, which is the only way that building a page can fail. */
static bool succeeds(struct pfl_page *page, pfl_error *error)
{
    page->failed |= error != NULL;
    pfl_error_free(error);
    return !error;
}

pfl_name pfl_page_name(struct pfl_page *page, struct pfl_str text)
{
    pfl_name name = 0;
    return text.size && succeeds(page, pfl_intern(&page->names, text, &name)) ? name : 0;
}

static pfl_name key_of(struct pfl_page *page, struct pfl_str text)
{
    pfl_name key = 0;
    return text.size && succeeds(page, pfl_intern(&page->keys, text, &key)) ? key : 0;
}

static struct pfl_str copy(struct pfl_page *page, struct pfl_str text)
{
    pfl_name name = key_of(page, text);
    return name ? pfl_dict_str(&page->keys, name) : pfl_cstr("");
}

static const char *copy_cstr(struct pfl_page *page, const char *text)
{
    return text ? copy(page, pfl_cstr(text)).at : NULL;
}

const char *pfl_page_format(struct pfl_page *page, const char *format, ...)
{
    SCOPED_BUFFER(text);
    va_list arguments;
    va_start(arguments, format);
    pfl_vputf(&text, format, arguments);
    va_end(arguments);
    page->failed |= text.failed;
    return copy(page, pfl_buffer_str(&text)).at;
}

static int count_lines(void *lines, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        *(size_t *)lines += ((const char *)bytes)[i] == '\n';
    return 0;
}

size_t pfl_page_lines_filled(struct pfl_page *page)
{
    size_t lines = 0, first = page->blocks.count;
    while (first && page->blocks.at[--first]->kind != PFL_BLOCK_TITLE)
        continue;
    SCOPED(pfl_output_free)
    struct pfl_output trial = {.sink = {sizeof trial.sink, count_lines, &lines, .width = (unsigned)page->width}};
    if (succeeds(page, pfl_write_text_page(page, first, &trial)))
        succeeds(page, pfl_output_flush(&trial));
    return lines;
}

struct pfl_block *pfl_page_add(struct pfl_page *page, enum pfl_block_kind kind, const struct pfl_card *card)
{
    struct pfl_block *block = NULL;
    if (!succeeds(page, ALLOCATE(block, 1)) || !succeeds(page, VEC_PUSH(&page->blocks, block))) {
        free(block);
        empty_block(block = &page->spare);
    }
    *block = (struct pfl_block){page, kind, .after_gap = page->gap || card};
    page->gap = false;
    if (!card)
        return block;
    block->forms = card->extra ? PFL_EXTRA : PFL_ALL_FORMS;
    block->card = (struct pfl_card){copy_cstr(page, card->id), copy_cstr(page, card->title),
                                    copy_cstr(page, card->about), .half = card->half};
    for (size_t i = 0; i < PFL_MOST_MENUS; i++)
        block->card.choices[i] = (struct pfl_choice){copy_cstr(page, card->choices[i].menu),
                                                     copy(page, card->choices[i].option), card->choices[i].is_switch};
    return block;
}

void pfl_page_move_to_end(struct pfl_block *block)
{
    struct pfl_block **blocks = block->page->blocks.at;
    for (size_t i = 0; i + 1 < block->page->blocks.count; i++) {
        if (blocks[i] == block) {
            blocks[i] = blocks[i + 1];
            blocks[i + 1] = block;
        }
    }
}

static struct pfl_block *add_text(struct pfl_page *page, enum pfl_block_kind kind, struct pfl_str label,
                                  struct pfl_str text)
{
    struct pfl_block *block = pfl_page_add(page, kind, NULL);
    block->label = copy(page, label);
    block->text = copy(page, text);
    return block;
}

void pfl_page_gap(struct pfl_page *page)
{
    page->gap = true;
}

struct pfl_block *pfl_page_title(struct pfl_page *page, struct pfl_str title, struct pfl_str about)
{
    page->gap = false;
    return add_text(page, PFL_BLOCK_TITLE, title, about);
}

struct pfl_block *pfl_page_verdict(struct pfl_page *page, struct pfl_str verdict, struct pfl_str text)
{
    pfl_page_gap(page);
    return add_text(page, PFL_BLOCK_HEADLINE, verdict, text);
}

struct pfl_block *pfl_page_headline(struct pfl_page *page, struct pfl_str sentence)
{
    return pfl_page_verdict(page, pfl_cstr(""), sentence);
}

void pfl_page_fact(struct pfl_page *page, const char *name, const char *value)
{
    if (page->pictures && value && *value)
        add_text(page, PFL_BLOCK_FACT, pfl_cstr(name), pfl_cstr(value))->forms = PFL_EXTRA;
}

struct pfl_block *pfl_page_finding(struct pfl_page *page, struct pfl_str severity, struct pfl_str text,
                                   const struct pfl_evidence *evidence)
{
    struct pfl_block *block = add_text(page, PFL_BLOCK_FINDING, severity, text);
    block->style = pfl_str_is(severity, "warning") ? PFL_ALARM : PFL_NOTICE;
    block->indent = strlen("warning  ");
    if (evidence) {
        block->evidence = (struct pfl_evidence){copy_cstr(page, evidence->cards), copy(page, evidence->option),
                                                copy(page, evidence->row), evidence->from, evidence->to};
        pfl_page_keep(page, evidence->row);
    }
    return block;
}

void pfl_page_findings(struct pfl_page *page, struct pfl_finding_list list)
{
    enum { MOST_EXTRA = 1000 };
    size_t count = list.findings->rows, shown = MIN(list.most, count);
    size_t added = page->pictures ? MIN(count, shown + MOST_EXTRA) : shown;
    page->gap |= shown != 0;
    for (size_t i = 0; i < added; i++) {
        struct findings_row row = findings_get(list.findings, i);
        struct pfl_evidence evidence = {.option = row.subject, .row = row.subject};
        if (list.find && page->pictures)
            list.find(list.context, row, &evidence);
        if (list.with_rules)
            row.message = pfl_cstr(pfl_page_format(page, "%.*s: %.*s", STR_ARGS(row.rule), STR_ARGS(row.message)));
        pfl_page_finding(page, row.severity, row.message, &evidence)->forms = i < shown ? PFL_ALL_FORMS : PFL_EXTRA;
    }
    if (added < count)
        pfl_page_remark(page, pfl_cstr(pfl_page_format(page, "… and %zu more, which `perfloom table findings` lists",
                                                       count - added)));
}

struct pfl_block *pfl_page_item(struct pfl_page *page, enum pfl_style style, struct pfl_str label, size_t indent,
                                struct pfl_str text)
{
    struct pfl_block *block = add_text(page, PFL_BLOCK_ITEM, label, text);
    block->style = style;
    block->indent = indent;
    return block;
}

struct pfl_block *pfl_page_remark(struct pfl_page *page, struct pfl_str text)
{
    const struct pfl_block *before = page->blocks.count && !page->gap ? page->blocks.at[page->blocks.count - 1] : NULL;
    struct pfl_block *remark = add_text(page, PFL_BLOCK_REMARK, pfl_cstr(""), text);
    if (before && before->forms == PFL_EXTRA && before->kind != PFL_BLOCK_FACT)
        remark->forms = PFL_EXTRA;
    return remark;
}

struct pfl_block *pfl_page_remarkf(struct pfl_page *page, const char *format, ...)
{
    SCOPED_BUFFER(text);
    va_list arguments;
    va_start(arguments, format);
    pfl_vputf(&text, format, arguments);
    va_end(arguments);
    page->failed |= text.failed;
    return pfl_page_remark(page, pfl_buffer_str(&text));
}

struct pfl_block *pfl_page_quote(struct pfl_page *page, struct pfl_str line)
{
    return add_text(page, PFL_BLOCK_QUOTE, pfl_cstr(""), line);
}

void pfl_page_drawing(struct pfl_page *page, struct pfl_str lines)
{
    add_text(page, PFL_BLOCK_DRAWING, pfl_cstr(""), lines)->forms = PFL_TEXT_ONLY;
}

void pfl_put_code(struct pfl_buffer *sentence, struct pfl_str name)
{
    pfl_putc(sentence, PFL_CODE_MARK);
    pfl_put_printable(sentence, name);
    pfl_putc(sentence, PFL_CODE_MARK);
}

struct pfl_block *pfl_page_sentence(struct pfl_page *page, struct pfl_str sentence)
{
    return add_text(page, PFL_BLOCK_SENTENCE, pfl_cstr(""), sentence);
}

struct pfl_block *pfl_page_table(struct pfl_page *page, struct pfl_grid *grid, const struct pfl_card *card)
{
    struct pfl_block *block = pfl_page_add(page, PFL_BLOCK_TABLE, card);
    page->failed |= grid->text.failed;
    block->grid = *grid;
    block->grid.table = copy_cstr(page, grid->table);
    *grid = (struct pfl_grid){0};
    return block;
}

bool pfl_page_row(struct pfl_page *page, struct pfl_grid *grid, bool shown, struct pfl_str key)
{
    if (!page->pictures)
        return shown;
    if (shown)
        pfl_page_keep(page, key);
    succeeds(page, VEC_PUSH(&grid->rows, (struct pfl_grid_row){grid->cells.count, key_of(page, key), !shown}));
    return true;
}

void pfl_page_keep(struct pfl_page *page, struct pfl_str key)
{
    pfl_name name = page->pictures ? key_of(page, key) : 0;
    if (name && succeeds(page, VEC_EXTEND(&page->kept, (size_t)name + 1, 0)))
        page->kept.at[name] = true;
}

bool pfl_page_keeps(struct pfl_page *page, struct pfl_str key)
{
    pfl_name name = key.size ? pfl_dict_find(&page->keys, key) : 0;
    return name < page->kept.count && page->kept.at[name];
}
