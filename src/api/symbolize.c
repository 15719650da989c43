// Looks up addresses in one ELF file or Breakpad symbol file.
#include <sys/stat.h>

#include "api/options.h"
#include "api/start.h"
#include "base/archive.h"
#include "base/number.h"
#include "base/pipe.h"
#include "symbols/demangle.h"
#include "symbols/symbols.h"
#include "table/arrow.h"
#include "table/schemas/listings.h"

enum { ADDRESSES_PER_BATCH = 1024 };

/** The rows of all addresses, and the threads that made them and may format them. */
struct rows {
    struct pfl_caller caller;
    struct pfl_job job;
    struct pfl_batch *batches;
    size_t count, next;
};

struct lookup {
    const char *path;
    const struct pfl_open_options *options;
    const uint64_t *addresses;
    struct pfl_meter meter; /**< Its total is the number of addresses. */
    struct pfl_batch *batches;
    const struct pfl_job *job;
    struct pfl_symbols *symbols;
    struct pfl_module module;
    struct pfl_sym_outcome own_sym;
    struct pfl_breakpad_wish sym; /**< What it has found gives the names, instead of the module. */
    uint64_t base;                /**< The address that the Breakpad symbols count from. */
    const char *trouble;
    const char **troubles; /**< The first of each batch. */
};

static void end_lookup(struct lookup *lookup)
{
    free(lookup->troubles);
    pfl_sym_outcome_free(&lookup->own_sym);
    pfl_module_unload(&lookup->module);
    pfl_symbols_destroy(lookup->symbols);
}

static void warn(struct lookup *lookup, pfl_error *warning)
{
    pfl_job_warn(lookup->job, false, warning);
    pfl_error_free(warning);
}

static bool is_sym(const char *path, struct pfl_str head)
{
    return !pfl_str_starts(head, ELFMAG) && (pfl_looks_like_sym(head) || pfl_str_ends(pfl_cstr(path), ".sym"));
}

// A program is mapped, and its debug file is looked for beside it, so only a symbol file can come through a pipe.
static pfl_error *receive_sym(struct lookup *lookup, int fd, struct pfl_sym_text *out)
{
    struct pfl_meter meter = {lookup->job, "receiving", lookup->path, 0, 0};
    char bytes[PFL_HEAD_SIZE];
    struct pfl_str head = {bytes, 0};
    TRY(pfl_pipe_read(fd, &meter, bytes, sizeof bytes, &head.size));
    if (!pfl_looks_like_sym(head))
        return pfl_fail(PFL_UNSUPPORTED, lookup->path, "name the program or library itself",
                        "only Breakpad symbols can come through a pipe");
    TRY(pfl_input_create_temporary(pfl_buffer_set(&out->path, "%s", lookup->path), &out->input));
    TRY(pfl_buffer_check(&out->path));
    TRY(pfl_input_append(&out->input, head.at, head.size));
    if (head.size == sizeof bytes)
        TRY(pfl_pipe_drain(fd, &meter, &out->input));
    return pfl_sym_text_begin(out, lookup->job);
}

// Leaves `out` closed if the file is no symbol file.
static pfl_error *open_text(struct lookup *lookup, struct pfl_sym_text *out)
{
    SCOPED_INPUT(input);
    struct stat status;
    if (stat(lookup->path, &status) == 0 && S_ISFIFO(status.st_mode)) {
        TRY(pfl_pipe_open(lookup->path, &input));
        return receive_sym(lookup, input.fd, out);
    }
    TRY(pfl_input_open(lookup->path, &input));
    char bytes[PFL_HEAD_SIZE];
    struct pfl_str head = {bytes, MIN(input.size, sizeof bytes)};
    TRY(pfl_input_read(&input, 0, bytes, head.size, "the header"));
    return is_sym(lookup->path, head) ? pfl_sym_text_open(lookup->path, lookup->job, out) : NULL;
}

static pfl_error *take_sym(struct lookup *lookup, struct pfl_sym_text *text)
{
    struct pfl_sym_outcome *own = &lookup->own_sym;
    TRY(pfl_sym_accept(text, NULL, lookup->job, own));
    lookup->sym = (struct pfl_breakpad_wish){
        .found = own->found, .detail = pfl_buffer_cstr(&own->detail), .in_doubt = own->in_doubt};
    return pfl_buffer_check(&own->detail);
}

static pfl_error *open_elf(struct lookup *lookup)
{
    struct pfl_module *module = &lookup->module;
    TRY(pfl_module_load_file(lookup->path, lookup->options->symfs, module));
    lookup->trouble = module->state != PFL_MODULE_FULL ? pfl_buffer_cstr(&module->detail)
                      : !module->has_dwarf             ? "it has names, but no lines"
                                                       : NULL;
    if (!pfl_symbols_has_breakpad(lookup->symbols))
        return NULL;
    char room[PFL_GUID_SIZE];
    SCOPED_FREE char *whole_path = realpath(lookup->path, NULL); // A recording, too, has the name behind a link.
    lookup->sym = (struct pfl_breakpad_wish){whole_path ? whole_path : lookup->path,
                                             pfl_breakpad_build_id(&module->mapped, room), module->has_dwarf};
    lookup->base = module->segments.count ? module->segments.at[0].p_vaddr : 0;
    return pfl_symbols_breakpad(lookup->symbols, lookup->job, &lookup->sym, 1);
}

/** What one thread needs to fill a batch. */
struct filling {
    struct pfl_batch rows;
    struct pfl_places places;
    struct pfl_buffer text;
    struct pfl_map known; /**< From where a stored string lies to its span in the batch. Many rows share one. */
    VEC(struct pfl_span) spans;
};

static void end_filling(struct filling *filling)
{
    pfl_batch_free(&filling->rows);
    free(filling->places.list.at);
    pfl_buffer_free(&filling->text);
    pfl_map_free(&filling->known);
    free(filling->spans.at);
}

static pfl_error *keep_text(struct filling *filling, const char *stored, bool demangled, struct pfl_span *out)
{
    uint32_t known = pfl_map_get(&filling->known, demangled, (uintptr_t)stored);
    if (known != PFL_NONE) {
        *out = filling->spans.at[known];
        return NULL;
    }
    filling->text.size = 0;
    if (stored && demangled)
        pfl_put_demangled(&filling->text, stored);
    *out = pfl_batch_keep(&filling->rows, stored && demangled ? pfl_buffer_str(&filling->text) : pfl_cstr(stored));
    TRY(pfl_buffer_check(filling->text.failed ? &filling->text : &filling->rows.heap));
    TRY(VEC_PUSH(&filling->spans, *out));
    return pfl_map_put(&filling->known, demangled, (uintptr_t)stored, filling->spans.count - 1);
}

static pfl_error *add_rows(const struct lookup *lookup, uint64_t address, struct filling *filling)
{
    for (uint32_t depth = (uint32_t)filling->places.list.count; depth--;) {
        const struct pfl_place *place = &filling->places.list.at[depth];
        TRY(symbols_add(&filling->rows,
                        (struct symbols_row){address, depth, .line = place->line ? place->line : PFL_NONE}));
        struct symbols_arrays columns = symbols_of(&filling->rows);
        size_t row = filling->rows.rows - 1;
        TRY(keep_text(filling, place->function, !lookup->options->no_demangle, &columns.function[row]));
        TRY(keep_text(filling, place->file, false, &columns.file[row]));
    }
    return NULL;
}

static pfl_error *fill_batch(void *context, size_t index, unsigned slot)
{
    struct lookup *lookup = context;
    SCOPED(end_filling) struct filling filling = {pfl_batch_of(TABLE_symbols, 0, NULL)};
    bool inlined = !lookup->options->no_inline;
    size_t first = index * ADDRESSES_PER_BATCH, end = MIN(first + ADDRESSES_PER_BATCH, lookup->meter.total);
    for (size_t i = first; i < end; i++) {
        uint64_t address = lookup->addresses[i];
        if (lookup->sym.found && address >= lookup->base) {
            TRY(pfl_breakpad_places(lookup->sym.found, address - lookup->base, inlined, &filling.places, NULL));
        } else {
            TRY(pfl_module_places(&lookup->module, address, inlined, true, &filling.places));
            if (filling.places.trouble && !lookup->troubles[index])
                lookup->troubles[index] = filling.places.trouble;
        }
        TRY(add_rows(lookup, address, &filling));
    }
    lookup->batches[index] = filling.rows;
    filling.rows = pfl_batch_of(TABLE_symbols, 0, NULL);
    return pfl_meter_advance(&lookup->meter, end - first);
}

static pfl_error *note_trouble(void *context, size_t index, unsigned slot)
{
    struct lookup *lookup = context;
    lookup->trouble = lookup->trouble ? lookup->trouble : lookup->troubles[index];
    return NULL;
}

static void warn_of_losses(struct lookup *lookup)
{
    const struct pfl_breakpad_wish *sym = &lookup->sym;
    size_t first = 0, bad = sym->found ? pfl_breakpad_bad_lines(sym->found, &first) : 0;
    if (bad)
        warn(lookup, pfl_fail(PFL_PARTIAL, sym->detail, "make the file again with dump_syms",
                              "skipped %zu line%s that could not be read, first line %zu", bad,
                              pfl_plural((int64_t)bad), first));
    if (sym->found && sym->in_doubt && !bad)
        warn(lookup, pfl_fail(PFL_PARTIAL, NULL, "copy or download it again", "%s", sym->detail));
    if (sym->found)
        return;
    if (sym->detail && (lookup->trouble || sym->in_doubt))
        warn(lookup, pfl_fail(PFL_PARTIAL, lookup->path,
                              sym->in_doubt ? "check that file or server, and try again"
                                            : "give the symbols of this very build to --symbols",
                              "no Breakpad symbols: %s", sym->detail));
    else if (lookup->trouble)
        warn(lookup,
             pfl_fail(PFL_PARTIAL, lookup->module.state == PFL_MODULE_FULL ? lookup->path : NULL,
                      "build it with -g, install its debug package, or name its debug file", "%s", lookup->trouble));
}

static pfl_error *look_up(const char *path, const uint64_t *addresses, size_t count,
                          const struct pfl_open_options *options, struct rows *out)
{
    const struct pfl_job *job = &out->job;
    SCOPED(end_lookup)
    struct lookup lookup = {path, options, addresses, {job, "naming", path, count, 0}, out->batches, job};
    TRY(ALLOCATE(lookup.troubles, out->count));
    TRY(pfl_symbols_create(options, job, &lookup.symbols));
    SCOPED(pfl_sym_text_close) struct pfl_sym_text text = {0};
    TRY(open_text(&lookup, &text));
    TRY(text.path.at ? take_sym(&lookup, &text) : open_elf(&lookup));
    if (!lookup.sym.found)
        TRY(pfl_module_prepare(&lookup.module, job, addresses, count, true));
    struct pfl_pool *pool = job->caller->pool;
    unsigned slots = lookup.sym.found ? 1 : pfl_pool_slots(pool, out->count); // A .sym serves one thread at a time.
    TRY(pfl_pool_run(pool, &(struct pfl_pipeline){&lookup, out->count, slots, NULL, fill_batch, note_trouble}));
    warn_of_losses(&lookup);
    return NULL;
}

static pfl_error *next_batch(void *context, const struct pfl_batch **out)
{
    struct rows *rows = context;
    *out = rows->next < rows->count ? &rows->batches[rows->next++] : NULL;
    return NULL;
}

static void free_rows(void *context)
{
    struct rows *rows = context;
    for (size_t i = 0; i < rows->count; i++)
        pfl_batch_free(&rows->batches[i]);
    free(rows->batches);
    pfl_pool_destroy(rows->caller.pool);
    free(rows);
}

static pfl_error *begin_rows(const struct pfl_open_options *options, size_t addresses, struct rows *rows)
{
    rows->caller =
        (struct pfl_caller){NULL, options->warn, options->progress, options->user, PTHREAD_MUTEX_INITIALIZER};
    rows->job = pfl_job_begin(&rows->caller);
    size_t count = (addresses + ADDRESSES_PER_BATCH - 1) / ADDRESSES_PER_BATCH;
    TRY(ALLOCATE(rows->batches, count));
    for (; rows->count < count; rows->count++)
        rows->batches[rows->count] = pfl_batch_of(TABLE_symbols, 0, NULL);
    return pfl_pool_create(options->threads, &rows->caller.pool);
}

pfl_error *pfl_symbolize(const char *path, const uint64_t *addresses, size_t count,
                         const struct pfl_open_options *options, struct ArrowArrayStream *out)
{
    ENTER_LIBRARY;
    struct pfl_open_options taken;
    TRY(TAKE_OPTIONS(options, &taken));
    struct rows *rows;
    TRY(ALLOCATE(rows, 1));
    pfl_error *error = begin_rows(&taken, count, rows);
    error = error ? error : look_up(path, addresses, count, &taken, rows);
    if (error) {
        free_rows(rows);
        return error;
    }
    pfl_job_set_waiting(&rows->job, false);
    struct pfl_selection selection = pfl_select_default(TABLE_symbols);
    return pfl_arrow_stream((struct pfl_producer){rows, next_batch, free_rows, NULL, &rows->job}, &selection,
                            UINT64_MAX, out);
}
