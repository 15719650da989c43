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

enum { ADDRESSES_PER_REPORT = 64 };

struct lookup {
    const char *path;
    const struct pfl_open_options *options;
    struct pfl_caller caller;
    struct pfl_job job;
    struct pfl_symbols *symbols;
    struct pfl_module module;
    struct pfl_sym_outcome own_sym;
    struct pfl_breakpad_wish sym; /**< What it has found gives the names, instead of the module. */
    uint64_t base;                /**< The address that the Breakpad symbols count from. */
    struct pfl_places places;
    const char *trouble;
};

static void end_lookup(struct lookup *lookup)
{
    free(lookup->places.list.at);
    pfl_sym_outcome_free(&lookup->own_sym);
    pfl_module_unload(&lookup->module);
    pfl_symbols_destroy(lookup->symbols);
    pfl_pool_destroy(lookup->caller.pool);
}

static void warn(struct lookup *lookup, pfl_error *warning)
{
    pfl_job_warn(&lookup->job, false, warning);
    pfl_error_free(warning);
}

static bool is_sym(const char *path, struct pfl_str head)
{
    return !pfl_str_starts(head, ELFMAG) && (pfl_looks_like_sym(head) || pfl_str_ends(pfl_cstr(path), ".sym"));
}

// A program is mapped, and its debug file is looked for beside it, so only a symbol file can come through a pipe.
static pfl_error *receive_sym(struct lookup *lookup, int fd, struct pfl_sym_text *out)
{
    struct pfl_meter meter = {&lookup->job, "receiving", lookup->path, 0, 0};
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
    return pfl_sym_text_begin(out, &lookup->job);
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
    return is_sym(lookup->path, head) ? pfl_sym_text_open(lookup->path, &lookup->job, out) : NULL;
}

static pfl_error *take_sym(struct lookup *lookup, struct pfl_sym_text *text)
{
    struct pfl_sym_outcome *own = &lookup->own_sym;
    TRY(pfl_sym_accept(text, NULL, &lookup->job, own));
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
    return pfl_symbols_breakpad(lookup->symbols, &lookup->job, &lookup->sym, 1);
}

static pfl_error *find_places(struct lookup *lookup, uint64_t address)
{
    bool inlined = !lookup->options->no_inline;
    if (lookup->sym.found && address >= lookup->base)
        return pfl_breakpad_places(lookup->sym.found, address - lookup->base, inlined, &lookup->places, NULL);
    TRY(pfl_module_places(&lookup->module, address, inlined, true, &lookup->places));
    lookup->trouble = lookup->trouble ? lookup->trouble : lookup->places.trouble;
    return NULL;
}

static pfl_error *add_rows(struct lookup *lookup, uint64_t address, struct pfl_batch *out)
{
    SCOPED_BUFFER(function);
    SCOPED_BUFFER(file);
    TRY(find_places(lookup, address));
    for (uint32_t depth = (uint32_t)lookup->places.list.count; depth--;) {
        const struct pfl_place *place = &lookup->places.list.at[depth];
        struct symbols_row row = {address, depth, pfl_cstr(place->function), pfl_place_file(place, &file),
                                  place->line ? place->line : PFL_NONE};
        if (place->function && !lookup->options->no_demangle) {
            function.size = 0;
            pfl_put_demangled(&function, place->function);
            row.function = pfl_buffer_str(&function);
        }
        TRY(symbols_add(out, row));
    }
    return pfl_buffer_check(function.failed ? &function : &file);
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

static pfl_error *look_up(struct lookup *lookup, const uint64_t *addresses, size_t count, struct pfl_batch *out)
{
    lookup->job = pfl_job_begin(&lookup->caller);
    TRY(pfl_pool_create(1, &lookup->caller.pool));
    TRY(pfl_symbols_create(lookup->options, &lookup->job, &lookup->symbols));
    SCOPED(pfl_sym_text_close) struct pfl_sym_text text = {0};
    TRY(open_text(lookup, &text));
    TRY(text.path.at ? take_sym(lookup, &text) : open_elf(lookup));
    struct pfl_meter meter = {&lookup->job, "naming", lookup->path, count, 0};
    for (size_t i = 0; i < count; i++) {
        TRY(add_rows(lookup, addresses[i], out));
        TRY(i % ADDRESSES_PER_REPORT ? NULL : pfl_meter_advance(&meter, ADDRESSES_PER_REPORT));
    }
    warn_of_losses(lookup);
    return NULL;
}

pfl_error *pfl_symbolize(const char *path, const uint64_t *addresses, size_t count,
                         const struct pfl_open_options *options, struct ArrowArrayStream *out)
{
    ENTER_LIBRARY;
    struct pfl_open_options taken;
    TRY(TAKE_OPTIONS(options, &taken));
    SCOPED(end_lookup)
    struct lookup lookup = {path, &taken, {NULL, taken.warn, taken.progress, taken.user, PTHREAD_MUTEX_INITIALIZER}};
    SCOPED(pfl_batch_free) struct pfl_batch rows = pfl_batch_of(TABLE_symbols, 0, NULL);
    TRY(look_up(&lookup, addresses, count, &rows));
    return pfl_arrow_stream_taking(&rows, out);
}
