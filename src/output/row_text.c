// A block of rows is turned into text a column at a time, in loops that have nothing to decide. Its cells are then
// joined row by row, with copies of a fixed size.
#include "output/row_text.h"

#include <pthread.h>

#include "base/digits.h"
#include "base/number.h"

/** A block has about this many cells, so that it stays in the cache. */
enum { BLOCK_CELLS = 2048, FEWEST_BLOCK_ROWS = 32 };
/** Every text that is copied from, or to, has this much room after it. */
enum { PADDING = 16 };

/** The cells of a block, column after column. Cell i is the text from `ends[i]` to `ends[i + 1]`. */
struct block {
    size_t rows;
    struct pfl_buffer text, any, scratch;
    size_t *ends;
};

enum { SMALL = 1024, QUAD = 10000 };

/** The text of each small number, and in the top byte its length. */
static uint64_t small_numbers[SMALL];
/** The four digits of each number below QUAD, as pfl_eight_digits() gives them. */
static uint32_t quads[QUAD];

static void make_tables(void)
{
    for (uint32_t value = 0; value < QUAD; value++)
        quads[value] = (uint32_t)(pfl_eight_digits(value) >> 32);
    for (uint32_t value = 0; value < SMALL; value++) {
        char text[PFL_NUMBER_SIZE] = {0};
        uint64_t size = (uint64_t)(pfl_format_u64(text, value) - text);
        small_numbers[value] = load32(text, false) | size << 56;
    }
}

static ALWAYS_INLINE char *put_digits(char *at, uint32_t value, bool with_zeros)
{
    uint64_t digits = quads[value / QUAD] | (uint64_t)quads[value % QUAD] << 32;
    unsigned skipped_bits = with_zeros ? 0 : (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) & 56;
    store_le64(at, (digits | 0x3030303030303030) >> skipped_bits);
    return at + 8 - skipped_bits / 8;
}

// As pfl_format_i64(), in half the time while the table is in the cache.
static ALWAYS_INLINE char *put_integer(char *at, int64_t value)
{
    uint64_t size = (uint64_t)value, high = size / PFL_EIGHT_DIGITS;
    if (size < PFL_EIGHT_DIGITS)
        return put_digits(at, (uint32_t)size, false);
    if (high >= PFL_EIGHT_DIGITS)
        return pfl_format_i64(at, value);
    return put_digits(put_digits(at, (uint32_t)high, false), (uint32_t)(size % PFL_EIGHT_DIGITS), true);
}

pfl_error *pfl_row_style_finish(struct pfl_row_style *style)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_tables);
    pfl_buffer_reserve(&style->between, PADDING);
    return pfl_buffer_check(&style->between);
}

void pfl_row_style_free(struct pfl_row_style *style)
{
    pfl_buffer_free(&style->between);
    free(style->between_ends.at);
}

static void free_block(struct block *block)
{
    pfl_buffer_free(&block->text);
    pfl_buffer_free(&block->any);
    pfl_buffer_free(&block->scratch);
    free(block->ends);
}

static ALWAYS_INLINE int64_t integer_at(const void *values, size_t index, bool is_wide)
{
    return is_wide ? ((const int64_t *)values)[index] : ((const uint32_t *)values)[index];
}

static ALWAYS_INLINE void add_integers(struct block *block, const void *values, bool is_wide, size_t *restrict ends)
{
    size_t rows = block->rows;
    uint64_t all = 0;
    for (size_t i = 0; i < rows && all < SMALL; i++)
        all |= (uint64_t)integer_at(values, i, is_wide);
    char *text = block->text.at, *at = text + block->text.size;
    if (all < SMALL) {
        for (size_t i = 0; i < rows; i++) {
            uint64_t digits = small_numbers[integer_at(values, i, is_wide)];
            store_le64(at, digits);
            at += digits >> 56;
            ends[i] = (size_t)(at - text);
        }
    } else {
        for (size_t i = 0; i < rows; i++) {
            at = put_integer(at, integer_at(values, i, is_wide));
            ends[i] = (size_t)(at - text);
        }
    }
    block->text.size = (size_t)(at - text);
}

static void add_flags(struct block *block, const void *bits, size_t first, size_t *restrict ends)
{
    static const char words[2][8] = {"false", "true"};
    char *text = block->text.at;
    size_t size = block->text.size;
    for (size_t i = 0, rows = block->rows; i < rows; i++) {
        bool flag = pfl_bit_at(bits, first + i);
        memcpy(text + size, words[flag], sizeof *words);
        ends[i] = size += strlen("false") - flag;
    }
    block->text.size = size;
}

static bool add_plain_texts(const struct pfl_row_style *style, struct block *block, const char *bytes,
                            const int32_t *offsets, size_t *restrict ends)
{
    size_t rows = block->rows, shift = block->text.size - (size_t)offsets[0];
    if (!bytes || !style->are_plain || !style->are_plain(bytes, offsets, rows))
        return false;
    pfl_put(&block->text, bytes + offsets[0], (size_t)(offsets[rows] - offsets[0]));
    for (size_t i = 0; i < rows; i++)
        ends[i] = shift + (size_t)offsets[i + 1];
    return true;
}

static size_t count_nulls(const struct ArrowArray *column, size_t first, size_t count)
{
    if (!column->buffers[0] || column->null_count == column->length)
        return column->buffers[0] ? count : 0;
    size_t nulls = 0;
    for (size_t i = first; i < first + count; i++)
        nulls += !pfl_bit_at(column->buffers[0], i);
    return nulls;
}

static void add_nulls(const struct pfl_row_style *style, struct block *block, size_t *restrict ends)
{
    char word[PADDING] = {0};
    size_t start = block->text.size;
    style->put_cell(style, &block->text, (struct pfl_cell){PFL_CELL_NULL}, PFL_TYPE_INT, &block->scratch);
    char *text = block->text.at;
    size_t size = block->text.size - start;
    memcpy(word, text + start, size);
    for (size_t i = 0, rows = block->rows; i < rows; i++) {
        memcpy(text + start, word, sizeof word);
        ends[i] = start += size;
    }
    block->text.size = start;
}

// The commonest columns, where all of the cells are null or none is. `first` includes the column's offset.
static bool add_quickly(const struct pfl_row_style *style, struct block *block, const struct pfl_field *field,
                        const struct ArrowArray *column, size_t first, size_t *ends)
{
    if (field->format == PFL_OTHER_FORMAT || !pfl_buffer_reserve(&block->text, block->rows * PFL_NUMBER_SIZE))
        return false;
    size_t nulls = count_nulls(column, first, block->rows);
    if (nulls == block->rows)
        add_nulls(style, block, ends);
    if (nulls || !strchr("lIbu", field->format))
        return nulls == block->rows;
    const void *values = column->buffers[1];
    if (field->format == 'u')
        return field->type != PFL_TYPE_BYTES &&
               add_plain_texts(style, block, column->buffers[2], (const int32_t *)values + first, ends);
    if (field->format == 'l')
        add_integers(block, (const int64_t *)values + first, true, ends);
    else if (field->format == 'I')
        add_integers(block, (const uint32_t *)values + first, false, ends);
    else
        add_flags(block, values, first, ends);
    return true;
}

static void add_column(const struct pfl_row_style *style, struct block *block, size_t number,
                       const struct ArrowArray *column, size_t first)
{
    const struct pfl_field *field = &style->cells->fields[number];
    size_t *ends = block->ends + number * block->rows + 1, own_first = first + (size_t)column->offset;
    if (add_quickly(style, block, field, column, own_first, ends))
        return;
    for (size_t i = 0; i < block->rows; i++) {
        block->any.size = 0;
        struct pfl_cell cell =
            likely(field->format != PFL_OTHER_FORMAT)
                ? pfl_plain_cell(field->format, column, own_first + i)
                : pfl_any_cell(style->cells->schema.children[number], column, first + i, &block->any);
        style->put_cell(style, &block->text, cell, field->type, &block->scratch);
        ends[i] = block->text.size;
    }
}

static ALWAYS_INLINE char *copy_padded(char *to, const char *from, size_t size)
{
    memcpy(to, from, PADDING);
    if (unlikely(size > PADDING))
        memcpy(to, from, size);
    return to + size;
}

static char *join_separated(const struct block *block, size_t columns, char separator, char *at)
{
    const char *text = block->text.at;
    const size_t *ends = block->ends;
    for (size_t row = 0, rows = block->rows; row < rows; row++) {
        for (const size_t *cell = ends + row, *last = cell + (columns - 1) * rows;; cell += rows) {
            at = copy_padded(at, text + cell[0], cell[1] - cell[0]);
            *at++ = separator;
            if (cell == last)
                break;
        }
        at[-1] = '\n';
    }
    return at;
}

static char *join_between(const struct block *block, size_t columns, const struct pfl_row_style *style, char *at)
{
    const char *text = block->text.at, *between = style->between.at;
    const size_t *ends = block->ends, *marks = style->between_ends.at;
    for (size_t row = 0, rows = block->rows; row < rows; row++) {
        at = copy_padded(at, between, marks[0]);
        for (size_t i = 0, cell = row; i < columns; i++, cell += rows) {
            at = copy_padded(at, text + ends[cell], ends[cell + 1] - ends[cell]);
            at = copy_padded(at, between + marks[i], marks[i + 1] - marks[i]);
        }
    }
    return at;
}

pfl_error *pfl_put_rows(const struct pfl_row_style *style, const struct ArrowArray *array, size_t first, size_t count,
                        struct pfl_buffer *out)
{
    size_t columns = style->cells->field_count;
    if (!columns && style->separator)
        return NULL;
    size_t most = MAX(BLOCK_CELLS / MAX(columns, 1), FEWEST_BLOCK_ROWS);
    SCOPED(free_block) struct block block = {0};
    TRY(ALLOCATE(block.ends, MIN(most, count) * columns + 1));
    for (size_t done = 0; done < count; done += block.rows) {
        block.rows = MIN(count - done, most);
        block.text.size = 0;
        for (size_t i = 0; i < columns; i++)
            add_column(style, &block, i, array->children[i], (size_t)array->offset + first + done);
        pfl_buffer_reserve(&block.text, PADDING);
        pfl_buffer_reserve(out, block.text.size + block.rows * (style->between.size + columns) + PADDING);
        if (block.text.failed || block.any.failed || block.scratch.failed || out->failed)
            return pfl_no_memory();
        char *at = out->at + out->size;
        at = style->separator ? join_separated(&block, columns, style->separator, at)
                              : join_between(&block, columns, style, at);
        out->size = (size_t)(at - out->at);
    }
    return NULL;
}
