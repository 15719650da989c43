#include "symbols/breakpad/index.h"

#include "base/lines.h"
#include "base/long_work.h"

typedef uint8_t letters __attribute__((vector_size(PFL_BLOCK_PADDING)));
typedef uint64_t words __attribute__((vector_size(PFL_BLOCK_PADDING)));

enum { RANGE_SIZE = 1 << 20, PEEK_SIZE = 1024 };

#define INLINE_WORD "INLINE "
#define STACK_WORD "STACK "
#define HAS_WORD(line, word) (memcmp(line, word, strlen(word)) == 0)

void pfl_sym_index_free(struct pfl_sym_index *index)
{
    for (size_t kind = 0; kind < PFL_SYM_LISTS; kind++)
        free(index->lists[kind].at);
    *index = (struct pfl_sym_index){0};
}

void pfl_sym_count_bad_line(struct pfl_sym_bad_lines *bad, uint64_t offset)
{
    bad->first_offset = bad->count++ ? MIN(bad->first_offset, offset) : offset;
}

// Most of a file is the bodies of functions, which are digits and blanks. They are passed over with no regard to where
// lines end. The block's padding stops this at its end.
static ALWAYS_INLINE const char *skip_numbers(const char *at)
{
    for (;; at += sizeof(letters)) {
        letters some;
        memcpy(&some, at, sizeof some);
        words other = (words) ~(((letters)(some - '0') < 10) | ((letters)(some - 'a') < 6) | (some == ' ') |
                                (some == '\n') | (some == '\r'));
        if (other[0] | other[1])
            return at + (other[0] ? __builtin_ctzll(other[0]) / 8 : 8 + __builtin_ctzll(other[1]) / 8);
    }
}

bool pfl_sym_index_checks(const char *line)
{
    line += HAS_WORD(line, INLINE_WORD) ? strlen(INLINE_WORD) : 0;
    return line[strspn(line, "0123456789abcdef \r")] != '\n';
}

static pfl_error *add_line(const struct pfl_sym_text *text, struct pfl_str line, uint64_t offset,
                           struct pfl_sym_index *index)
{
    struct pfl_sym_record record = pfl_sym_parse(line);
    if (record.kind == PFL_SYM_MODULE && pfl_is_debug_id(record.id) && !pfl_str_is(record.id, text->id.at))
        return pfl_error_at(PFL_CORRUPT, text->input.path, offset, "give each module a file of its own",
                            "the symbols of a second module start here");
    if (record.kind == PFL_SYM_BAD || record.kind == PFL_SYM_MODULE)
        pfl_sym_count_bad_line(&index->bad, offset);
    if (record.kind > PFL_SYM_ORIGIN || (record.kind == PFL_SYM_FUNC && !record.size))
        return NULL;
    uint64_t size = MIN(record.size, (UINT64_C(1) << PFL_SYM_SIZE_BITS) - 1);
    index->largest_function = MAX(index->largest_function, size);
    return VEC_PUSH(&index->lists[record.kind], (struct pfl_sym_entry){record.key, offset, size});
}

static pfl_error *add_block(const struct pfl_sym_text *text, struct pfl_str block, uint64_t offset,
                            struct pfl_sym_index *index)
{
    const char *end = block.at + block.size;
    for (const char *at = block.at; (at = skip_numbers(at)) < end;) {
        bool starts_line = at == block.at || at[-1] == '\n';
        if (starts_line && HAS_WORD(at, INLINE_WORD)) {
            at += strlen(INLINE_WORD);
        } else if (starts_line && HAS_WORD(at, STACK_WORD)) {
            at = rawmemchr(at, '\n');
        } else {
            while (at > block.at && at[-1] != '\n')
                at--;
            struct pfl_str rest = {at, (size_t)(end - at)};
            TRY(add_line(text, pfl_take_line(&rest), offset + (uint64_t)(at - block.at), index));
            at = rest.at;
        }
    }
    return NULL;
}

static int by_key(const void *left, const void *right)
{
    const struct pfl_sym_entry *a = left, *b = right;
    return a->key != b->key ? ORDER(a->key, b->key) : ORDER((uint64_t)a->offset, (uint64_t)b->offset);
}

/** Some whole lines of the text, and what they add to the index. */
struct range {
    struct pfl_input input; /**< It ends where the range does. */
    struct pfl_line_blocks blocks;
    struct pfl_sym_index index;
};

struct indexing {
    const struct pfl_sym_text *text;
    struct pfl_meter meter;
    uint64_t next;
    struct range *ranges; /**< By slot. */
    unsigned slots;
    struct pfl_sym_index *whole;
};

static void end_indexing(struct indexing *indexing)
{
    for (unsigned i = 0; indexing->ranges && i < indexing->slots; i++) {
        pfl_line_blocks_free(&indexing->ranges[i].blocks);
        pfl_sym_index_free(&indexing->ranges[i].index);
    }
    free(indexing->ranges);
}

static pfl_error *cut_range(void *context, size_t index, unsigned slot, bool *end)
{
    struct indexing *indexing = context;
    struct range *range = &indexing->ranges[slot];
    const struct pfl_input *input = &indexing->text->input;
    *end = indexing->next >= input->size;
    range->blocks.next = indexing->next;
    indexing->next = MIN(indexing->next + RANGE_SIZE, input->size);
    char bytes[PEEK_SIZE];
    for (const char *line_end = NULL; !line_end && indexing->next < input->size;) {
        size_t size = MIN(input->size - indexing->next, sizeof bytes);
        TRY(pfl_job_check(indexing->meter.job));
        TRY(pfl_input_read(input, indexing->next, bytes, size, "a line"));
        line_end = memchr(bytes, '\n', size);
        indexing->next += line_end ? (size_t)(line_end + 1 - bytes) : size;
    }
    range->input = *input;
    range->input.size = indexing->next;
    range->blocks.input = &range->input;
    return NULL;
}

static pfl_error *index_range(void *context, size_t index, unsigned slot)
{
    struct indexing *indexing = context;
    struct range *range = &indexing->ranges[slot];
    while (range->blocks.next < range->input.size) {
        struct pfl_str block;
        TRY(pfl_line_blocks_next(&range->blocks, &block));
        TRY(add_block(indexing->text, block, range->blocks.start, &range->index));
        TRY(pfl_meter_advance(&indexing->meter, range->blocks.next - range->blocks.start));
    }
    return NULL;
}

static pfl_error *merge_range(void *context, size_t index, unsigned slot)
{
    struct indexing *indexing = context;
    struct pfl_sym_index *whole = indexing->whole, *part = &indexing->ranges[slot].index;
    for (size_t kind = 0; kind < PFL_SYM_LISTS; kind++) {
        for (size_t i = 0; i < part->lists[kind].count; i++)
            TRY(VEC_PUSH(&whole->lists[kind], part->lists[kind].at[i]));
        part->lists[kind].count = 0;
    }
    whole->largest_function = MAX(whole->largest_function, part->largest_function);
    whole->bad.first_offset = whole->bad.count ? whole->bad.first_offset : part->bad.first_offset;
    whole->bad.count += part->bad.count;
    part->bad = (struct pfl_sym_bad_lines){0};
    return NULL;
}

pfl_error *pfl_sym_index_build(const struct pfl_sym_text *text, const struct pfl_job *job, struct pfl_sym_index *out)
{
    struct pfl_pool *pool = job->caller->pool;
    size_t most_ranges = text->input.size / RANGE_SIZE + 1;
    SCOPED(end_indexing)
    struct indexing indexing = {text,
                                {job, "indexing", text->input.path, text->input.size, 0},
                                text->first_record,
                                .slots = pfl_pool_slots(pool, most_ranges),
                                .whole = out};
    TRY(ALLOCATE(indexing.ranges, indexing.slots));
    TRY(pfl_pool_run(
        pool, &(struct pfl_pipeline){&indexing, most_ranges, indexing.slots, cut_range, index_range, merge_range}));
    for (size_t kind = 0; kind < PFL_SYM_LISTS; kind++)
        TRY(VEC_LONG_SORT(job, &out->lists[kind], by_key));
    return NULL;
}

const struct pfl_sym_entry *pfl_sym_index_definition(const struct pfl_sym_index *index, enum pfl_sym_kind kind,
                                                     uint32_t id)
{
    const struct pfl_sym_entry *list = index->lists[kind].at;
    size_t count = index->lists[kind].count, found = FIRST_WITHOUT(i, 0, count, list[i].key < id);
    return found < count && list[found].key == id ? &list[found] : NULL;
}

const struct pfl_sym_entry *pfl_sym_index_symbol(const struct pfl_sym_index *index, uint64_t address,
                                                 enum pfl_sym_kind *kind)
{
    const struct pfl_sym_entry *functions = index->lists[PFL_SYM_FUNC].at, *found = NULL;
    size_t after = FIRST_WITHOUT(i, 0, index->lists[PFL_SYM_FUNC].count, functions[i].key <= address);
    // A function may lie inside another, so the nearest need not be the one that covers the address.
    for (size_t i = after; i-- && address - functions[i].key < index->largest_function;) {
        if (found && functions[i].key != found->key)
            break;
        found = address - functions[i].key < functions[i].size ? &functions[i] : found;
    }
    *kind = found ? PFL_SYM_FUNC : PFL_SYM_PUBLIC;
    if (found)
        return found;
    const struct pfl_sym_entry *publics = index->lists[PFL_SYM_PUBLIC].at;
    size_t count = FIRST_WITHOUT(i, 0, index->lists[PFL_SYM_PUBLIC].count, publics[i].key <= address);
    if (!count || (after && functions[after - 1].key >= publics[count - 1].key))
        return NULL;
    return &publics[FIRST_WITHOUT(i, 0, count, publics[i].key < publics[count - 1].key)];
}
