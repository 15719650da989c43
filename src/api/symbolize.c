// Looks up addresses in one ELF file.
#include "api/options.h"
#include "symbols/demangle.h"
#include "symbols/symbols.h"
#include "table/arrow.h"

static pfl_error *add_rows(struct pfl_module *module, uint64_t address, const struct pfl_open_options *options,
                           struct pfl_places *places, struct pfl_batch *out)
{
    SCOPED_BUFFER(function);
    SCOPED_BUFFER(file);
    TRY(pfl_module_places(module, address, !options->no_inline, true, places));
    for (uint32_t depth = (uint32_t)places->list.count; depth--;) {
        const struct pfl_place *place = &places->list.at[depth];
        struct symbols_row row = {address, depth, pfl_cstr(place->function), pfl_place_file(place, &file),
                                  place->line ? place->line : PFL_NONE};
        if (place->function && !options->no_demangle) {
            function.size = 0;
            pfl_put_demangled(&function, place->function);
            row.function = pfl_buffer_str(&function);
        }
        TRY(symbols_add(out, row));
    }
    return pfl_buffer_check(function.failed ? &function : &file);
}

static pfl_error *look_up(struct pfl_module *module, const char *path, const uint64_t *addresses, size_t count,
                          const struct pfl_open_options *options, struct pfl_batch *out)
{
    TRY(pfl_module_load_file(path, options->symfs, module));
    struct pfl_places places = {0};
    pfl_error *error = NULL;
    const char *trouble = module->state != PFL_MODULE_FULL ? pfl_buffer_cstr(&module->detail)
                          : !module->has_dwarf             ? "it has names, but no lines"
                                                           : NULL;
    for (size_t i = 0; i < count && !error; i++) {
        error = add_rows(module, addresses[i], options, &places, out);
        trouble = trouble ? trouble : places.trouble;
    }
    free(places.list.at);
    if (!error && trouble && options->warn) {
        pfl_error *warning =
            pfl_fail(PFL_PARTIAL, module->state == PFL_MODULE_FULL ? path : NULL,
                     "build it with -g, install its debug package, or name its debug file", "%s", trouble);
        options->warn(options->user, false, warning->message, warning->hint);
        pfl_error_free(warning);
    }
    return error;
}

pfl_error *pfl_symbolize(const char *path, const uint64_t *addresses, size_t count,
                         const struct pfl_open_options *options, struct ArrowArrayStream *out)
{
    struct pfl_open_options taken;
    TRY(TAKE_OPTIONS(options, &taken));
    SCOPED(pfl_module_unload) struct pfl_module module = {0};
    SCOPED(pfl_batch_free) struct pfl_batch rows = pfl_batch_of(TABLE_symbols, 0, NULL);
    TRY(look_up(&module, path, addresses, count, &taken, &rows));
    return pfl_arrow_stream_taking(&rows, out);
}
