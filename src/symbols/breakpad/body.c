#include "symbols/breakpad/body.h"

void pfl_sym_body_free(struct pfl_sym_body *body)
{
    pfl_ranges_free(&body->lines);
    free(body->positions.at);
    free(body->calls.at);
    *body = (struct pfl_sym_body){0};
}

static pfl_error *add_record(struct pfl_sym_record *record, uint64_t offset, struct pfl_sym_body *body)
{
    struct pfl_sym_position position = {record->file, record->line};
    if (record->kind == PFL_SYM_LINE && record->size) {
        struct pfl_range range = {record->key, record->key + record->size, (uint32_t)body->positions.count};
        TRY(VEC_PUSH(&body->lines.list, range));
        return VEC_PUSH(&body->positions, position);
    }
    struct pfl_sym_call call = {0, 0, offset, position, record->depth, record->origin, record->draft};
    while (record->kind == PFL_SYM_INLINE && pfl_sym_take_range(&record->rest, &call.start, &call.size))
        if (call.size)
            TRY(VEC_PUSH(&body->calls, call));
    return NULL;
}

static pfl_error *add_records(const struct pfl_input *input, uint64_t start, struct pfl_sym_bad_lines *bad,
                              struct pfl_sym_body *body)
{
    SCOPED(pfl_line_blocks_free) struct pfl_line_blocks blocks = {input, start};
    while (blocks.next < input->size) {
        struct pfl_str block;
        TRY(pfl_line_blocks_next(&blocks, &block));
        for (struct pfl_str rest = block; rest.size;) {
            const char *line = rest.at;
            uint64_t offset = blocks.start + (uint64_t)(line - block.at);
            struct pfl_sym_record record = pfl_sym_parse(pfl_take_line(&rest));
            if (record.kind == PFL_SYM_FUNC && offset != start)
                return NULL;
            if (record.kind == PFL_SYM_BAD && !pfl_sym_index_checks(line))
                pfl_sym_count_bad_line(bad, offset);
            TRY(add_record(&record, offset, body));
        }
    }
    return NULL;
}

// Of two calls with one range, the first in the file is put last, where a search ends.
static int by_depth(const void *left, const void *right)
{
    const struct pfl_sym_call *a = left, *b = right;
    return a->depth != b->depth   ? ORDER(a->depth, b->depth)
           : a->start != b->start ? ORDER(a->start, b->start)
           : a->size != b->size   ? ORDER(a->size, b->size)
                                  : ORDER(b->offset, a->offset);
}

pfl_error *pfl_sym_body_read(const struct pfl_input *input, const struct pfl_sym_entry *function,
                             struct pfl_sym_bad_lines *bad, struct pfl_sym_body *out)
{
    pfl_error *error = add_records(input, function->offset, bad, out);
    error = error ? error : pfl_ranges_finish(&out->lines);
    if (error) {
        pfl_sym_body_free(out);
        return error;
    }
    VEC_SORT(&out->calls, by_depth);
    return NULL;
}

struct pfl_sym_position pfl_sym_body_position(const struct pfl_sym_body *body, uint64_t address)
{
    uint32_t index = pfl_ranges_find(&body->lines, address);
    return index == PFL_NONE ? (struct pfl_sym_position){PFL_NONE, 0} : body->positions.at[index];
}

const struct pfl_sym_call *pfl_sym_body_next_call(const struct pfl_sym_body *body, uint64_t address, size_t *cursor)
{
    const struct pfl_sym_call *calls = body->calls.at;
    while (*cursor < body->calls.count) {
        size_t first = *cursor;
        *cursor = FIRST_WITHOUT(i, first, body->calls.count, calls[i].depth == calls[first].depth);
        size_t after = FIRST_WITHOUT(i, first, *cursor, calls[i].start <= address);
        if (after > first && address - calls[after - 1].start < calls[after - 1].size)
            return &calls[after - 1];
    }
    return NULL;
}
