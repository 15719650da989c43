// Turns locations into frames: by their lines, or for a bare address, by the symbols of its mapping's file.
#include <inttypes.h>

#include "base/archive.h"
#include "base/lines.h"
#include "formats/pprof/profile.h"
#include "symbols/demangle.h"
#include "symbols/symbols.h"

enum { MAPPING_START = 2, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE, MAPPING_BUILD_ID, MAPPING_FIELDS };
enum { LOCATION_MAPPING = 2, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER, LINE_FIELDS };
enum { FUNCTION_NAME = 2, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_FIELDS };

struct mapping {
    bool is_read;
    uint64_t fields[MAPPING_FIELDS];
    pfl_name path, module;
    struct pfl_module *symbols; /**< Looked for when a bare address first falls into it. */
    uint32_t binary;
};

struct function {
    bool is_read;
    pfl_name name, file;
};

struct pprof_naming {
    struct mapping *mappings;
    struct function *functions;
    VEC(struct frames_row) rows; /**< Of the location in hand, the innermost first. */
    struct pfl_places places;
    struct pfl_buffer text;
};

void pprof_naming_destroy(struct pprof_naming *naming)
{
    if (!naming)
        return;
    free(naming->mappings);
    free(naming->functions);
    free(naming->rows.at);
    free(naming->places.list.at);
    pfl_buffer_free(&naming->text);
    free(naming);
}

static pfl_error *demangle(struct pprof_profile *profile, pfl_name *name)
{
    struct pfl_dict *names = &profile->source->names;
    struct pfl_buffer *text = &profile->naming->text;
    if (profile->source->settings->options.no_demangle || pfl_dict_cstr(names, *name)[0] != '_')
        return NULL;
    text->size = 0;
    pfl_put_demangled(text, pfl_dict_cstr(names, *name));
    TRY(pfl_buffer_check(text));
    return pfl_intern(names, pfl_buffer_str(text), name);
}

static pfl_error *find_mapping(struct pprof_profile *profile, const uint8_t *user, uint64_t id, struct mapping **out)
{
    struct pfl_dict *names = &profile->source->names;
    uint32_t index = pprof_find(&profile->mappings, id);
    if (index == PFL_NONE)
        return pfl_corrupt(profile->source->input.path, pprof_offset(profile, user),
                           "a location is in mapping %" PRIu64 ", which the profile does not have", id);
    struct mapping *mapping = *out = &profile->naming->mappings[index];
    if (mapping->is_read)
        return NULL;
    struct pfl_wire message = profile->mappings.list.at[index];
    TRY(pprof_numbers(profile, message, "a mapping", mapping->fields, MAPPING_FIELDS));
    TRY(pprof_name(profile, message.pos, mapping->fields[MAPPING_FILE], &mapping->path));
    struct pfl_str base = pfl_cstr(pfl_base_name(pfl_dict_cstr(names, mapping->path)));
    if (base.size && !pfl_str_is(base, "[none]"))
        TRY(pfl_intern(names, base, &mapping->module));
    mapping->is_read = true;
    return NULL;
}

static pfl_error *add_line(struct pprof_profile *profile, struct pfl_wire line, struct frames_row frame)
{
    uint64_t fields[FUNCTION_FIELDS];
    TRY(pprof_numbers(profile, line, "a line", fields, LINE_FIELDS));
    frame.line = fields[LINE_NUMBER] && fields[LINE_NUMBER] < PFL_NONE ? (uint32_t)fields[LINE_NUMBER] : PFL_NONE;
    uint32_t index = pprof_find(&profile->functions, fields[LINE_FUNCTION]);
    if (!fields[LINE_FUNCTION])
        return NULL;
    if (index == PFL_NONE)
        return pfl_corrupt(profile->source->input.path, pprof_offset(profile, line.pos),
                           "a line is in function %" PRIu64 ", which the profile does not have", fields[LINE_FUNCTION]);
    struct function *function = &profile->naming->functions[index];
    if (!function->is_read) {
        struct pfl_wire message = profile->functions.list.at[index];
        TRY(pprof_numbers(profile, message, "a function", fields, FUNCTION_FIELDS));
        TRY(pprof_name(profile, message.pos, fields[fields[FUNCTION_NAME] ? FUNCTION_NAME : FUNCTION_SYSTEM_NAME],
                       &function->name));
        TRY(pprof_name(profile, message.pos, fields[FUNCTION_FILE], &function->file));
        TRY(demangle(profile, &function->name));
        function->is_read = true;
    }
    frame.function = function->name;
    frame.file = function->file;
    return function->name ? VEC_PUSH(&profile->naming->rows, frame) : NULL;
}

// A build id that is not hex, as some of Go's are, cannot be checked against a file's.
static void put_build_id(struct pfl_buffer *out, struct pfl_str hex)
{
    uint64_t byte = 0;
    size_t at = 0;
    for (out->size = 0; at + 2 <= hex.size && pfl_parse_hex((struct pfl_str){hex.at + at, 2}, &byte); at += 2)
        pfl_putc(out, (char)byte);
    out->size = at == hex.size ? out->size : 0;
}

static pfl_error *find_symbols(struct pprof_profile *profile, const uint8_t *user, struct mapping *mapping)
{
    struct pfl_source *source = profile->source;
    struct pfl_buffer *build_id = &profile->naming->text;
    struct pfl_batch *binaries = source->held.of[TABLE_binaries];
    struct binaries_row row = {(uint32_t)binaries->rows, mapping->module, mapping->path, .base = PFL_NULL_U64};
    TRY(pprof_text(profile, user, mapping->fields[MAPPING_BUILD_ID], &row.build_id));
    put_build_id(build_id, row.build_id);
    TRY(pfl_buffer_check(build_id));
    TRY(pfl_symbols_module(source->settings->symbols, pfl_dict_cstr(&source->names, mapping->path),
                           pfl_buffer_str(build_id), &mapping->symbols));
    const struct pfl_module *module = mapping->symbols;
    row.build_id = row.build_id.size ? row.build_id : (struct pfl_str){0};
    row.base = module->segments.count ? module->segments.at[0].p_vaddr : PFL_NULL_U64;
    row.detail = pfl_buffer_str(&module->detail);
    TRY(pfl_intern(&source->names, pfl_cstr("user"), &row.kind));
    TRY(pfl_intern(&source->names, pfl_cstr(pfl_module_state_name(module->state)), &row.symbols));
    mapping->binary = row.binary;
    return binaries_add(binaries, row);
}

// A writer has already moved a caller's address into its call.
static pfl_error *name_address(struct pprof_profile *profile, const uint8_t *user, struct mapping *mapping,
                               struct frames_row frame)
{
    struct pprof_naming *naming = profile->naming;
    struct pfl_dict *names = &profile->source->names;
    if (!mapping->symbols)
        TRY(find_symbols(profile, user, mapping));
    frame.binary = mapping->binary;
    frame.address += mapping->fields[MAPPING_OFFSET] - mapping->fields[MAPPING_START];
    if (!mapping->symbols->segments.count || !pfl_module_address(mapping->symbols, frame.address, &frame.address))
        return VEC_PUSH(&naming->rows, frame);
    const struct pfl_symbol *holder = pfl_symtab_find(&mapping->symbols->symtab, frame.address);
    frame.symbol_start = holder ? holder->start : PFL_NULL_U64;
    if (!holder)
        pfl_unwind_range_start(&mapping->symbols->unwind_index, frame.address, &frame.symbol_start);
    TRY(pfl_job_check(profile->loaded->job));
    TRY(pfl_module_places(mapping->symbols, frame.address, true, true, &naming->places));
    for (size_t i = naming->places.list.count; i--;) {
        const struct pfl_place *place = &naming->places.list.at[i];
        frame.line = place->line ? place->line : PFL_NONE;
        TRY(pfl_intern(names, pfl_cstr(place->file), &frame.file));
        TRY(pfl_intern(names, pfl_cstr(place->function), &frame.function));
        TRY(demangle(profile, &frame.function));
        TRY(VEC_PUSH(&naming->rows, frame));
    }
    return NULL;
}

static pfl_error *list_rows(struct pprof_profile *profile, struct pfl_wire message)
{
    struct pprof_naming *naming = profile->naming;
    uint64_t fields[LOCATION_LINE] = {0};
    struct frames_row frame = pfl_frame_of(0);
    naming->rows.count = 0;
    struct pfl_wire in = message;
    for (struct pfl_wire_field field; pfl_wire_next(&in, &field);) {
        if (field.number < LOCATION_LINE)
            fields[field.number] = field.value;
        else if (field.number == LOCATION_LINE && field.type == PFL_WIRE_BYTES)
            TRY(add_line(profile, field.bytes, frame));
    }
    TRY(pprof_check(profile, in, "a location"));
    struct mapping *mapping = NULL;
    if (fields[LOCATION_MAPPING])
        TRY(find_mapping(profile, message.pos, fields[LOCATION_MAPPING], &mapping));
    frame.module = mapping ? mapping->module : 0;
    for (size_t i = 0; i < naming->rows.count; i++) {
        naming->rows.at[i].module = frame.module;
        naming->rows.at[i].address = fields[LOCATION_ADDRESS] ? fields[LOCATION_ADDRESS] : PFL_NULL_U64;
    }
    if (naming->rows.count)
        return NULL;
    frame.address = fields[LOCATION_ADDRESS];
    return mapping && mapping->module ? name_address(profile, message.pos, mapping, frame)
                                      : VEC_PUSH(&naming->rows, frame);
}

pfl_error *pprof_place(struct pprof_profile *profile, uint32_t location)
{
    if (!profile->naming) {
        TRY(ALLOCATE(profile->naming, 1));
        TRY(ALLOCATE(profile->naming->mappings, profile->mappings.list.count));
        TRY(ALLOCATE(profile->naming->functions, profile->functions.list.count));
    }
    TRY(list_rows(profile, profile->locations.list.at[location]));
    const struct pprof_naming *naming = profile->naming;
    struct pfl_batch *frames = profile->source->held.of[TABLE_frames];
    struct pprof_location place = {(uint32_t)frames->rows,
                                   profile->source->settings->options.no_inline ? 1 : (uint32_t)naming->rows.count};
    for (uint32_t depth = 0; depth < place.count; depth++) {
        struct frames_row frame = naming->rows.at[naming->rows.count - 1 - depth];
        frame.inline_depth = depth;
        frame.frame = place.first + depth;
        TRY(frames_add(frames, frame));
    }
    profile->places[location] = place;
    return NULL;
}
