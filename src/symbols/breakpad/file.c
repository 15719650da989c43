#include "symbols/breakpad/file.h"

#include "base/arena.h"
#include "base/map.h"
#include "symbols/breakpad/body.h"

/** An indexed record that has been read. */
struct known {
    const char *name; /**< NULL if it has none. */
    struct pfl_sym_body *body;
};

struct tally {
    pthread_mutex_t lock;
    struct pfl_sym_bad_lines bad;
    uint64_t numbered_offset; /**< Of the line whose `number` was last asked for. */
    size_t number;
};

struct pfl_breakpad {
    struct pfl_sym_text text;
    struct pfl_sym_index index;
    struct tally *tally; /**< Its lock also guards what follows. */
    struct pfl_map known_by_offset;
    VEC(struct known) known;
    struct pfl_arena names;
};

static pfl_error *prepare(struct pfl_breakpad *file, const struct pfl_job *job)
{
    TRY(pfl_sym_index_load(&file->text, job, &file->index));
    TRY(ALLOCATE(file->tally, 1));
    *file->tally = (struct tally){PTHREAD_MUTEX_INITIALIZER, file->index.bad};
    return NULL;
}

pfl_error *pfl_breakpad_load(struct pfl_sym_text *text, const struct pfl_job *job, struct pfl_breakpad **out)
{
    struct pfl_breakpad *file;
    pfl_error *error = ALLOCATE(file, 1);
    if (error) {
        pfl_sym_text_close(text);
        return error;
    }
    file->text = *text;
    *text = (struct pfl_sym_text){0};
    error = prepare(file, job);
    if (error)
        pfl_breakpad_destroy(file);
    else
        *out = file;
    return error;
}

void pfl_breakpad_destroy(struct pfl_breakpad *file)
{
    if (!file)
        return;
    for (size_t i = 0; i < file->known.count; i++) {
        if (file->known.at[i].body)
            pfl_sym_body_free(file->known.at[i].body);
        free(file->known.at[i].body);
    }
    free(file->known.at);
    pfl_map_free(&file->known_by_offset);
    pfl_arena_free(&file->names);
    pfl_sym_index_free(&file->index);
    pfl_sym_text_close(&file->text);
    free(file->tally);
    free(file);
}

static pfl_error *read_name(struct pfl_breakpad *file, enum pfl_sym_kind kind, const struct pfl_sym_entry *entry,
                            const char **out)
{
    SCOPED(pfl_line_blocks_free) struct pfl_line_blocks blocks = {&file->text.input, entry->offset};
    struct pfl_str block;
    TRY(pfl_line_blocks_next(&blocks, &block));
    struct pfl_sym_record record = pfl_sym_parse(pfl_take_line(&block));
    if (record.kind != kind || record.key != entry->key)
        return pfl_error_at(PFL_UNREADABLE, file->text.input.path, entry->offset, "wait until nothing is writing it",
                            "the file changed while it was being read");
    *out = record.rest.size ? pfl_arena_copy(&file->names, record.rest) : NULL;
    return record.rest.size && !*out ? pfl_no_memory() : NULL;
}

static pfl_error *recall(struct pfl_breakpad *file, enum pfl_sym_kind kind, const struct pfl_sym_entry *entry,
                         struct known *out)
{
    size_t index = pfl_map_get(&file->known_by_offset, 0, entry->offset);
    if (index == PFL_NONE) {
        index = file->known.count;
        TRY(VEC_EXTEND(&file->known, index + 1, 0));
        struct known *known = &file->known.at[index];
        TRY(read_name(file, kind, entry, &known->name));
        if (kind == PFL_SYM_FUNC) {
            TRY(ALLOCATE(known->body, 1));
            TRY(pfl_sym_body_read(&file->text.input, entry, &file->tally->bad, known->body));
        }
        TRY(pfl_map_put(&file->known_by_offset, 0, entry->offset, index));
    }
    *out = file->known.at[index];
    return NULL;
}

static pfl_error *name_of(struct pfl_breakpad *file, enum pfl_sym_kind kind, uint32_t id, const char **out)
{
    const struct pfl_sym_entry *entry = pfl_sym_index_definition(&file->index, kind, id);
    struct known known = {0};
    if (entry)
        TRY(recall(file, kind, entry, &known));
    *out = known.name;
    return NULL;
}

static pfl_error *set_position(struct pfl_breakpad *file, struct pfl_sym_position position, struct pfl_places *places)
{
    struct pfl_place *place = &places->list.at[places->list.count - 1];
    place->line = position.line;
    return name_of(file, PFL_SYM_FILE, position.file, &place->file);
}

// In the draft, the id of an origin's file stands before its name.
static bool take_draft_file(const char **name, uint32_t *file)
{
    struct pfl_str rest = pfl_cstr(*name);
    if (!*name || !pfl_sym_take_id(&rest, file))
        return false;
    *name = rest.size ? rest.at : NULL;
    return true;
}

// A whole INLINE that lost one field looks like one of the draft. Only its origin shows that it is not.
static pfl_error *count_once(struct pfl_breakpad *file, uint64_t offset)
{
    enum { COUNTED = 1 };
    if (pfl_map_get(&file->known_by_offset, COUNTED, offset) == PFL_NONE)
        pfl_sym_count_bad_line(&file->tally->bad, offset);
    return pfl_map_put(&file->known_by_offset, COUNTED, offset, 0);
}

static pfl_error *add_calls(struct pfl_breakpad *file, const struct pfl_sym_body *body, uint64_t address,
                            struct pfl_places *out)
{
    uint32_t depth = 0, callers_file = PFL_NONE;
    size_t cursor = 0;
    for (const struct pfl_sym_call *call; (call = pfl_sym_body_next_call(body, address, &cursor));) {
        struct pfl_sym_position site = {call->draft ? callers_file : call->site.file, call->site.line};
        const char *name;
        TRY(name_of(file, PFL_SYM_ORIGIN, call->origin, &name));
        if (call->draft && !take_draft_file(&name, &callers_file)) {
            TRY(count_once(file, call->offset));
            continue;
        }
        if (call->depth == depth) // Or else the site lies in a function whose record is lost.
            TRY(set_position(file, site, out));
        TRY(VEC_PUSH(&out->list, (struct pfl_place){.function = name}));
        depth = call->depth + 1;
    }
    return set_position(file, pfl_sym_body_position(body, address), out);
}

static pfl_error *describe(struct pfl_breakpad *file, enum pfl_sym_kind kind, const struct pfl_sym_entry *entry,
                           uint64_t address, struct pfl_places *out)
{
    struct known symbol;
    TRY(recall(file, kind, entry, &symbol));
    out->list.at[0].function = symbol.name;
    return symbol.body ? add_calls(file, symbol.body, address, out) : NULL;
}

pfl_error *pfl_breakpad_places(struct pfl_breakpad *file, uint64_t address, bool inlined, struct pfl_places *out,
                               uint64_t *symbol_start)
{
    out->list.count = 0;
    out->trouble = NULL;
    TRY(VEC_EXTEND(&out->list, 1, 0));
    enum pfl_sym_kind kind;
    const struct pfl_sym_entry *entry = pfl_sym_index_symbol(&file->index, address, &kind);
    if (symbol_start)
        *symbol_start = entry ? entry->key : 0;
    if (!entry)
        return NULL;
    pthread_mutex_lock(&file->tally->lock);
    pfl_error *error = describe(file, kind, entry, address, out);
    pthread_mutex_unlock(&file->tally->lock);
    out->list.count = inlined ? out->list.count : 1;
    return error;
}

uint64_t pfl_breakpad_lowest_address(const struct pfl_breakpad *file)
{
    uint64_t lowest = UINT64_MAX;
    for (size_t kind = PFL_SYM_FUNC; kind <= PFL_SYM_PUBLIC; kind++)
        if (file->index.lists[kind].count)
            lowest = MIN(lowest, file->index.lists[kind].at[0].key);
    return lowest == UINT64_MAX ? 0 : lowest;
}

// Indexing does not count lines, since only a damaged file needs their numbers.
static pfl_error *number_line(struct pfl_input before, uint64_t offset, size_t *out)
{
    before.size = offset;
    SCOPED(pfl_line_blocks_free) struct pfl_line_blocks blocks = {&before};
    for (*out = 1; blocks.next < before.size;) {
        struct pfl_str block;
        TRY(pfl_line_blocks_next(&blocks, &block));
        for (; block.size; ++*out)
            pfl_take_line(&block);
    }
    return NULL;
}

size_t pfl_breakpad_bad_lines(const struct pfl_breakpad *file, size_t *first_line_number)
{
    struct tally *tally = file->tally;
    pthread_mutex_lock(&tally->lock);
    if (tally->numbered_offset != tally->bad.first_offset)
        pfl_error_free(number_line(file->text.input, tally->bad.first_offset, &tally->number));
    tally->numbered_offset = tally->bad.first_offset;
    *first_line_number = tally->number;
    size_t count = tally->bad.count;
    pthread_mutex_unlock(&tally->lock);
    return count;
}
