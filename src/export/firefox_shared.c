// The tables that all threads of a profile share: libraries, stacks, frames, functions and strings.
#include "base/lines.h"
#include "base/text.h"
#include "export/firefox.h"

enum { DEBUG_ID_SIZE = 16 };

struct frame {
    uint32_t address, library, inline_depth, function, symbol, line;
    enum firefox_category category;
};

/** Rows of the call tree merge by function, so each has exactly one. */
struct function {
    uint32_t name, library, source;
};

struct symbol {
    uint32_t library, address, name;
};

/** A library and its resource have the same index, which is the row of `binaries`. */
struct sharing {
    struct firefox *firefox;
    struct pfl_map libraries, symbol_index, source_index;
    VEC(struct frame) frames;
    VEC(struct function) functions;
    VEC(struct symbol) symbols;
    VEC(uint32_t) sources, resources;
};

// Breakpad's id is the first 16 bytes of the build id, read as a little-endian GUID, and an age of 0.
static void put_debug_id(struct pfl_buffer *out, struct pfl_str build_id)
{
    static const uint8_t order[DEBUG_ID_SIZE] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    for (size_t i = 0; i < DEBUG_ID_SIZE; i++) {
        uint64_t byte = 0;
        if (order[i] * (size_t)2 + 2 <= build_id.size)
            pfl_parse_hex((struct pfl_str){build_id.at + order[i] * (size_t)2, 2}, &byte);
        pfl_putf(out, "%02X", (unsigned)byte);
    }
    pfl_putc(out, '0');
}

static void put_library(const struct firefox *firefox, struct binaries_row binary)
{
    const struct pfl_source *source = firefox->exporting->source;
    struct pfl_buffer *out = firefox->out;
    pfl_puts(out, "{\"arch\":");
    pfl_put_json_string(out, pfl_source_noted(source, "arch"));
    static const char *const members[] = {"name", "debugName", "path", "debugPath"};
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        pfl_putf(out, ",\"%s\":", members[i]);
        pfl_put_json_string(out, pfl_dict_str(&source->names, i < 2 ? binary.module : binary.path));
    }
    pfl_puts(out, ",\"breakpadId\":\"");
    put_debug_id(out, binary.build_id);
    pfl_putf(out, binary.build_id.size ? "\",\"codeId\":\"%.*s\"}" : "\",\"codeId\":null%.*s}",
             STR_ARGS(binary.build_id));
}

static pfl_error *find_source(struct sharing *sharing, pfl_name file, uint32_t *out)
{
    *out = pfl_map_get(&sharing->source_index, 0, file);
    if (*out != PFL_NONE || !file)
        return NULL;
    uint32_t name;
    *out = (uint32_t)sharing->sources.count;
    TRY(firefox_string(sharing->firefox, file, &name));
    TRY(VEC_PUSH(&sharing->sources, name));
    return pfl_map_put(&sharing->source_index, 0, file, *out);
}

// The outermost frame at an address comes first, so it is the one that names the symbol.
static pfl_error *find_symbol(struct sharing *sharing, struct frame *frame, uint64_t start)
{
    frame->symbol = pfl_map_get(&sharing->symbol_index, frame->library, start);
    if (frame->symbol != PFL_NONE)
        return NULL;
    frame->symbol = (uint32_t)sharing->symbols.count;
    TRY(VEC_PUSH(&sharing->symbols,
                 (struct symbol){frame->library, (uint32_t)start, sharing->functions.at[frame->function].name}));
    return pfl_map_put(&sharing->symbol_index, frame->library, start, frame->symbol);
}

static pfl_error *list_frame(struct sharing *sharing, struct frames_row row)
{
    const struct firefox *firefox = sharing->firefox;
    struct frame frame = {PFL_NONE,
                          pfl_map_get(&sharing->libraries, 0, row.binary),
                          row.inline_depth,
                          firefox->exporting->functions.of_frames.at[row.frame] - PFL_TRUNCATED_FUNCTION,
                          PFL_NONE,
                          PFL_NONE,
                          row.function ? FIREFOX_USER : FIREFOX_OTHER};
    if (frame.library != PFL_NONE) {
        struct binaries_row binary = binaries_get(&firefox->binaries, frame.library);
        struct pfl_str kind = pfl_dict_str(firefox->binaries.names, binary.kind);
        frame.category = pfl_str_is(kind, "kernel") ? FIREFOX_KERNEL
                         : pfl_str_is(kind, "jit")  ? FIREFOX_JIT
                         : pfl_str_is(kind, "java") ? FIREFOX_JAVA
                                                    : FIREFOX_USER;
        // The address is relative to the library, and only its file tells what that means.
        if (binary.base != PFL_NULL_U64 && row.address - binary.base <= INT32_MAX)
            frame.address = (uint32_t)(row.address - binary.base);
        if (row.function && frame.address != PFL_NONE && row.symbol_start - binary.base <= frame.address)
            TRY(find_symbol(sharing, &frame, row.symbol_start - binary.base));
    }
    frame.category = row.frame >= firefox->first_off_cpu_frame ? FIREFOX_OFF_CPU : frame.category;
    // A function has one file. The line of a frame from another would point into the wrong text.
    struct function *function = &sharing->functions.at[frame.function];
    uint32_t source;
    TRY(find_source(sharing, row.file, &source));
    function->source = function->source == PFL_NONE ? source : function->source;
    frame.line = source == function->source ? row.line : PFL_NONE;
    return VEC_PUSH(&sharing->frames, frame);
}

static pfl_error *list_all(struct sharing *sharing)
{
    struct firefox *firefox = sharing->firefox;
    TRY(VEC_EXTEND(&sharing->resources, firefox->binaries.rows, 0));
    for (size_t i = 0; i < firefox->binaries.rows; i++) {
        TRY(pfl_map_put(&sharing->libraries, 0, binaries_get(&firefox->binaries, i).binary, i));
        TRY(firefox_string(firefox, binaries_get(&firefox->binaries, i).module, &sharing->resources.at[i]));
    }
    const struct pfl_functions *functions = &firefox->exporting->functions;
    for (size_t i = PFL_TRUNCATED_FUNCTION; i < functions->list.count; i++) {
        struct function function = {0, pfl_map_get(&sharing->libraries, 0, functions->list.at[i].binary), PFL_NONE};
        TRY(firefox_string(firefox, functions->list.at[i].name, &function.name));
        TRY(VEC_PUSH(&sharing->functions, function));
    }
    TRY(VEC_PUSH(&sharing->frames, (struct frame){PFL_NONE, PFL_NONE, 0, 0, PFL_NONE, PFL_NONE, FIREFOX_OTHER}));
    for (size_t i = 0; i < firefox->frames.rows; i++)
        TRY(list_frame(sharing, frames_get(&firefox->frames, i)));
    return NULL;
}

static pfl_error *put_constants(struct firefox *firefox, const char *const *names, const char *value, size_t count)
{
    for (; *names; names++)
        TRY(firefox_put_constant(firefox, *names, value, count));
    return NULL;
}

#define PUT_CONSTANTS(value, count, ...) TRY(put_constants(firefox, (const char *[]){__VA_ARGS__, NULL}, value, count))

static uint32_t distance_to_parent(const struct stacks_row *row)
{
    return row->parent != PFL_NONE ? row->stack - row->parent : row->truncated ? FIREFOX_FIRST_ROW + row->stack : 0;
}

static void put_stack_frame(const void *stacks, size_t row, struct pfl_buffer *out)
{
    firefox_separate(out, row);
    pfl_put_u64(out, row ? FIREFOX_FIRST_ROW + ((const struct stacks_row *)stacks)[row - 1].frame : 0);
}

static void put_stack_parent(const void *stacks, size_t row, struct pfl_buffer *out)
{
    firefox_separate(out, row);
    pfl_put_u64(out, row ? distance_to_parent((const struct stacks_row *)stacks + row - 1) : 0);
}

static pfl_error *put_stacks(struct firefox *firefox)
{
    struct pfl_buffer *out = firefox->out;
    const struct stacks_row *stacks = firefox->exporting->stacks.at;
    size_t count = FIREFOX_FIRST_ROW + firefox->exporting->stacks.count;
    pfl_puts(out, "\"stackTable\":{");
    TRY(firefox_put_column(firefox, "frame", count, put_stack_frame, stacks));
    TRY(firefox_put_column(firefox, "prefixOffset", count, put_stack_parent, stacks));
    pfl_putf(out, "\"length\":%zu},", count);
    return NULL;
}

static pfl_error *put_frames(struct firefox *firefox, const struct frame *frames, size_t count)
{
    struct pfl_buffer *out = firefox->out;
    pfl_puts(out, "\"frameTable\":{");
    FIREFOX_COLUMN(firefox, "address", count, firefox_put_index(out, frames[i].address, "-1"));
    FIREFOX_COLUMN(firefox, "lib", count, firefox_put_index(out, frames[i].library, "-1"));
    FIREFOX_COLUMN(firefox, "inlineDepth", count, pfl_put_u64(out, frames[i].inline_depth));
    FIREFOX_COLUMN(firefox, "category", count, pfl_put_u64(out, frames[i].category));
    FIREFOX_COLUMN(firefox, "func", count, pfl_put_u64(out, frames[i].function));
    FIREFOX_COLUMN(firefox, "nativeSymbol", count, firefox_put_index(out, frames[i].symbol, "null"));
    FIREFOX_COLUMN(firefox, "line", count, firefox_put_index(out, frames[i].line, "null"));
    PUT_CONSTANTS("0", count, "subcategory");
    PUT_CONSTANTS("null", count, "innerWindowID", "column", "originalLocation");
    pfl_putf(out, "\"length\":%zu},", count);
    return NULL;
}

static pfl_error *put_functions(struct firefox *firefox, const struct function *functions, size_t count)
{
    struct pfl_buffer *out = firefox->out;
    pfl_puts(out, "\"funcTable\":{");
    FIREFOX_COLUMN(firefox, "name", count, pfl_put_u64(out, functions[i].name));
    FIREFOX_COLUMN(firefox, "resource", count, firefox_put_index(out, functions[i].library, "-1"));
    FIREFOX_COLUMN(firefox, "source", count, firefox_put_index(out, functions[i].source, "null"));
    PUT_CONSTANTS("false", count, "isJS", "relevantForJS");
    PUT_CONSTANTS("null", count, "lineNumber", "columnNumber", "originalLocation");
    pfl_putf(out, "\"length\":%zu},", count);
    return NULL;
}

static pfl_error *put_small_tables(const struct sharing *sharing)
{
    struct firefox *firefox = sharing->firefox;
    struct pfl_buffer *out = firefox->out;
    size_t count = sharing->resources.count;
    pfl_puts(out, "\"resourceTable\":{");
    FIREFOX_COLUMN(firefox, "name", count, pfl_put_u64(out, sharing->resources.at[i]));
    PUT_CONSTANTS("null", count, "host");
    PUT_CONSTANTS("1", count, "type");
    pfl_putf(out, "\"length\":%zu},\"nativeSymbols\":{", count);

    count = sharing->symbols.count;
    FIREFOX_COLUMN(firefox, "libIndex", count, pfl_put_u64(out, sharing->symbols.at[i].library));
    FIREFOX_COLUMN(firefox, "address", count, pfl_put_u64(out, sharing->symbols.at[i].address));
    FIREFOX_COLUMN(firefox, "name", count, pfl_put_u64(out, sharing->symbols.at[i].name));
    PUT_CONSTANTS("null", count, "functionSize");
    pfl_putf(out, "\"length\":%zu},\"sources\":{", count);

    count = sharing->sources.count;
    FIREFOX_COLUMN(firefox, "filename", count, pfl_put_u64(out, sharing->sources.at[i]));
    PUT_CONSTANTS("1", count, "startLine", "startColumn");
    PUT_CONSTANTS("null", count, "id", "sourceMapURL", "content");
    pfl_putf(out, "\"length\":%zu},\"sourceLocationTable\":{\"source\":[],\"line\":[],\"column\":[],\"length\":0},",
             count);
    return NULL;
}

static pfl_error *put_all(struct sharing *sharing)
{
    struct firefox *firefox = sharing->firefox;
    const struct pfl_dict *names = &firefox->exporting->source->names;
    TRY(list_all(sharing));
    FIREFOX_COLUMN(firefox, "libs", firefox->binaries.rows, put_library(firefox, binaries_get(&firefox->binaries, i)));
    pfl_puts(firefox->out, "\"shared\":{");
    TRY(put_stacks(firefox));
    TRY(put_frames(firefox, sharing->frames.at, sharing->frames.count));
    TRY(put_functions(firefox, sharing->functions.at, sharing->functions.count));
    TRY(put_small_tables(sharing));
    FIREFOX_COLUMN(firefox, "stringArray", firefox->strings.count,
                   pfl_put_json_string(firefox->out, pfl_dict_str(names, firefox->strings.at[i])));
    TRY(pfl_buffer_check(firefox->out));
    firefox->out->at[firefox->out->size - 1] = '}'; // In place of the comma after the last column.
    return NULL;
}

pfl_error *firefox_put_shared(struct firefox *firefox)
{
    struct sharing sharing = {.firefox = firefox};
    pfl_error *error = put_all(&sharing);
    pfl_map_free(&sharing.libraries);
    pfl_map_free(&sharing.symbol_index);
    pfl_map_free(&sharing.source_index);
    free(sharing.frames.at);
    free(sharing.functions.at);
    free(sharing.symbols.at);
    free(sharing.sources.at);
    free(sharing.resources.at);
    return error;
}
