#include "subjects/io/page/requests.h"

#include "subjects/io/sums/kinds.h"

enum { MOST_COMMON_SIZES = 4, LABEL_WIDTH = 14 };

static void put_item(struct pfl_io_section *section, struct pfl_str label)
{
    if (section->text.size)
        pfl_page_item(section->page, PFL_STRONG, label, LABEL_WIDTH, pfl_buffer_str(&section->text));
    section->text.size = 0;
}

static void put_operations(struct pfl_io_section *section)
{
    const struct pfl_batch *operations = section->tables->of[TABLE_io_operations];
    section->text.size = 0;
    if (operations->rows)
        pfl_page_gap(section->page);
    for (size_t i = 0; i < operations->rows; i++) {
        struct io_operations_row row = io_operations_get(operations, i);
        bool takes_es =
            pfl_str_ends(row.operation, "sh") || pfl_str_ends(row.operation, "ch") || pfl_str_ends(row.operation, "x");
        if (row.count > 0)
            pfl_putf(&section->text, "%s%s %.*s%s", section->text.size ? ", " : "", pfl_human_count(row.count).text,
                     STR_ARGS(row.operation), takes_es && row.count > 1 ? "es" : pfl_plural(row.count));
        if (i + 1 == operations->rows || pfl_str_order(io_operations_get(operations, i + 1).module, row.module))
            put_item(section, row.module);
    }
}

static void put_patterns(struct pfl_io_section *section, struct pfl_str module)
{
    const struct pfl_batch *patterns = section->tables->of[TABLE_io_patterns],
                           *sizes = section->tables->of[TABLE_io_common_sizes];
    for (size_t i = 0; i < patterns->rows; i++) {
        struct io_patterns_row row = io_patterns_get(patterns, i);
        if (row.count > 0 && !pfl_str_is(row.operation, "all"))
            pfl_putf(&section->text, "%s%.*ss %s (%s consecutive)", section->text.size ? ", " : "POSIX ",
                     STR_ARGS(row.operation), pfl_human_percent(row.sequential, row.count).text,
                     pfl_human_percent(row.consecutive, row.count).text);
    }
    put_item(section, pfl_cstr("sequential"));
    for (size_t i = 0, shown = 0; i < sizes->rows && shown < MOST_COMMON_SIZES; i++) {
        struct io_common_sizes_row row = io_common_sizes_get(sizes, i);
        if (pfl_str_order(row.module, module) != 0)
            continue;
        pfl_putf(&section->text, "%.*s%s %s B × %s", shown ? 0 : (int)module.size, module.at, shown ? "," : "",
                 pfl_human_count(row.size).text, pfl_human_count(row.count).text);
        shown++;
    }
    put_item(section, pfl_cstr("common sizes"));
}

static void put_operation_chart(struct pfl_io_section *section, struct pfl_io_rows rows)
{
    struct pfl_block *bars =
        pfl_page_bars(section->page, PFL_CARD("operations", "Operations", NULL, {pfl_io_layer_choice(rows.module)}),
                      (struct pfl_axis){"Calls"});
    pfl_bars_series(bars, pfl_cstr("calls"));
    for (size_t i = 0; i < rows.count; i++) {
        struct io_operations_row row = io_operations_get(rows.batch, rows.first + i);
        if (row.count != PFL_NULL_I64)
            pfl_bars_add(bars, row.operation, &(double){(double)row.count}, 1);
    }
}

static void put_sizes(struct pfl_io_section *section, struct pfl_io_rows rows)
{
    struct pfl_io_size_bin bins[IO_SIZE_BINS];
    size_t count = MIN(rows.count, COUNT_OF(bins));
    for (size_t i = 0; i < count; i++) {
        struct io_sizes_row row = io_sizes_get(rows.batch, rows.first + i);
        bins[i] = (struct pfl_io_size_bin){row.bin, row.reads, row.writes};
    }
    pfl_io_put_sizes(section, rows.module, rows.extra, bins, count);
}

void pfl_io_put_requests(struct pfl_io_section *section, struct pfl_str module)
{
    put_operations(section);
    put_patterns(section, module);
    if (section->pictures)
        pfl_io_for_each_layer(section, TABLE_io_operations, module, put_operation_chart);
    pfl_io_for_each_layer(section, TABLE_io_sizes, module, put_sizes);
}
