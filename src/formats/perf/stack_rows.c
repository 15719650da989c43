#include "formats/perf/stack_rows.h"

#include "base/text.h"

static const struct pfl_loss_kind unreadable_dwarf = {
    "unreadable_dwarf", "a module lacks inlined frames and lines", "modules lack inlined frames and lines",
    "supply what is missing under --symfs, or build with plain -g", true};
static const struct pfl_loss_kind guessed_base = {
    "guessed_base", "where a module was loaded had to be guessed, so its names may be wrong",
    "modules' load addresses had to be guessed, so their names may be wrong",
    "record with `perf record -d`, or pass --symfs with the binaries, even stripped ones", false};
static const struct pfl_loss_kind missing_symbols = {
    "missing_symbols", "a module has no Breakpad symbols, and some of its code no names",
    "modules have no Breakpad symbols, and some of their code no names",
    "that is normal for a system's libraries; for others, pass the symbols of this very build", true};
static const struct pfl_loss_kind no_symbols_found = {
    "missing_symbols", "no Breakpad symbols were found, so a module lacks names",
    "modules lack names, since no Breakpad symbols were found", "pass the symbols of this very build", false};
static const struct pfl_loss_kind failed_symbols = {
    "unreadable_symbols", "the Breakpad symbols of a module could not be had whole",
    "modules' Breakpad symbols could not be had whole",
    "they may lack names or lines; mend the cause, or try again later", false};
static const struct pfl_loss_kind bad_breakpad_lines = {
    "bad_line", "a line of Breakpad symbols was skipped", "lines of Breakpad symbols were skipped",
    "code that they describe lacks a name or a line; make or copy the file again", false};

static const struct pfl_loss_kind bad_kernel_lines = {
    "bad_line", "a line of the kernel's symbol list was skipped", "lines of the kernel's symbol list were skipped",
    "code there may get the name of the function before it; each line needs an address, a type letter and a name",
    false};
static const struct pfl_loss_kind bad_mapping_lines = {
    "bad_line", "a line of the mapping file was skipped", "lines of the mapping file were skipped",
    "each needs the form `ORIGINAL -> SHORT`; copy the file again", false};

enum { MOST_NAMED = 8 };

static pfl_error *meet_file(struct perf_stack_rows *rows, uint32_t binary, const struct perf_symbolizer **out)
{
    const struct perf_recording *recording = rows->naming->recording;
    TRY(perf_symbolizer_of(rows->naming, rows->scan->job, binary, out));
    bool is_new = !rows->notes.at[binary].met;
    rows->notes.at[binary].met = true;
    return pfl_lose(&rows->scan->losses, &guessed_base, is_new && (*out)->is_base_guessed, "%s",
                    pfl_dict_cstr(&recording->source->names, recording->binaries.at[binary].module));
}

static pfl_error *meet_kernel(struct perf_stack_rows *rows, const struct perf_kernel **out)
{
    TRY(perf_kernel_of(rows->naming, out));
    if (rows->met_kernel)
        return NULL;
    rows->met_kernel = true;
    const struct pfl_kernel *found = (*out)->found;
    return pfl_lose(&rows->scan->losses, &bad_kernel_lines, (int64_t)found->list.bad_lines, "%s, line %zu",
                    found->detail.at, found->list.first_bad_line);
}

static pfl_error *describe_binary(struct perf_stack_rows *rows, struct binaries_row *row, const char **state)
{
    const struct perf_recording *recording = rows->scan->source->state;
    const struct perf_binary *binary = &recording->binaries.at[row->binary];
    *state = pfl_module_state_name(PFL_MODULE_FULL);
    if (binary->kind == BINARY_FILE) {
        const struct perf_symbolizer *symbolizer;
        TRY(meet_file(rows, row->binary, &symbolizer));
        *state = perf_describe_symbolizer(symbolizer, binary, row);
    } else if (perf_is_kernel(binary)) {
        const struct perf_kernel *kernel;
        TRY(meet_kernel(rows, &kernel));
        *state = perf_describe_kernel(kernel, recording, binary, &row->detail);
    } else if (binary->kind == BINARY_ANONYMOUS) {
        *state = pfl_module_state_name(PFL_MODULE_MISSING);
        row->detail = pfl_cstr("it is not a file, and no perf-PID.map or jitdump file names its code");
    }
    return NULL;
}

static pfl_error *list_binary(struct perf_stack_rows *rows, uint32_t index)
{
    struct pfl_source *source = rows->scan->source;
    const struct perf_recording *recording = source->state;
    const struct perf_binary *binary = &recording->binaries.at[index];
    if (rows->notes.at[index].listed)
        return NULL;
    rows->notes.at[index].listed = true;
    struct binaries_row row = {.binary = index, .module = binary->module, .path = binary->path, .base = PFL_NULL_U64};
    row.path = binary->role == ROLE_JAVA_JIT ? binary->module : binary->path;
    row.build_id = pfl_dict_str(&source->names, binary->build_id);
    const char *state;
    TRY(describe_binary(rows, &row, &state));
    rows->scratch.text.size = 0;
    pfl_put_hex(&rows->scratch.text, row.build_id);
    row.build_id = row.build_id.size ? pfl_buffer_str(&rows->scratch.text) : (struct pfl_str){0};
    TRY(pfl_intern(&source->names, pfl_cstr(state), &row.symbols));
    const char *kind = perf_is_kernel(binary) || binary->kind == BINARY_KERNEL_JIT ? "kernel"
                       : binary->role >= ROLE_COMPILED_JAVA                        ? "java"
                       : binary->kind == BINARY_FILE                               ? "user"
                                                                                   : "jit";
    TRY(pfl_intern(&source->names, pfl_cstr(kind), &row.kind));
    return binaries_add(rows->scan->tables[TABLE_binaries], row);
}

static pfl_error *meet_site(void *context, const struct pfl_site *site, const struct frames_row **frames)
{
    struct perf_stack_rows *rows = context;
    struct pfl_scan *scan = rows->scan;
    const struct perf_recording *recording = rows->naming->recording;
    uint32_t index = perf_naming_binary(recording, site);
    if (index == PFL_NONE)
        return NULL;
    const char *trouble = site->trouble;
    if (!rows->naming->with_lines && perf_scan_wants_lines(scan)) {
        rows->scratch.frames.count = 0;
        TRY(perf_name_site(rows->naming, scan->job, site, true, &rows->scratch));
        // Only DWARF whose line table is damaged gives another count.
        *frames = rows->scratch.frames.count == site->frame_count ? rows->scratch.frames.at : *frames;
        trouble = rows->scratch.places.trouble;
    }
    const struct perf_binary *binary = &recording->binaries.at[index];
    struct perf_binary_note *note = &rows->notes.at[index];
    if (binary->kind == BINARY_FILE && (perf_scan_wants_names(scan) || !scan->source->settings->options.no_inline)) {
        const struct perf_symbolizer *symbolizer;
        if (!note->met)
            TRY(meet_file(rows, index, &symbolizer));
        if (trouble && !note->has_trouble)
            TRY(pfl_lose(&scan->losses, &unreadable_dwarf, 1, "%s: %s",
                         pfl_dict_cstr(&scan->source->names, binary->module), trouble));
        note->has_trouble |= trouble != NULL;
        note->lacks_names |= site->frame_count == 1 && !(*frames)->function;
    } else if (perf_is_kernel(binary) && perf_scan_wants_names(scan)) {
        const struct perf_kernel *kernel;
        TRY(meet_kernel(rows, &kernel));
    }
    return scan->tables[TABLE_binaries] ? list_binary(rows, binary->listed_as) : NULL;
}

pfl_error *perf_stack_rows_attach(struct perf_stack_rows *rows, struct pfl_scan *scan, struct perf_naming *naming)
{
    rows->scan = scan;
    rows->naming = naming;
    rows->writer.raw = naming->raw;
    rows->writer.stacks = scan->tables[TABLE_stacks];
    rows->writer.frames = scan->tables[TABLE_frames];
    rows->writer.meet_site = meet_site;
    rows->writer.context = rows;
    return VEC_EXTEND(&rows->notes, naming->recording->binaries.count, 0);
}

void perf_stack_rows_free(struct perf_stack_rows *rows)
{
    pfl_stack_writer_free(&rows->writer);
    perf_naming_scratch_free(&rows->scratch);
    free(rows->notes.at);
}

static pfl_error *count_breakpad_losses(const struct perf_stack_rows *rows)
{
    struct pfl_scan *scan = rows->scan;
    const struct perf_recording *recording = scan->source->state;
    SCOPED_BUFFER(missed);
    int64_t misses = 0;
    bool any_found = false;
    for (size_t i = 0; i < rows->notes.count; i++) {
        if (!rows->notes.at[i].met)
            continue;
        const struct perf_symbolizer *symbolizer;
        TRY(perf_symbolizer_of(rows->naming, scan->job, (uint32_t)i, &symbolizer));
        const struct pfl_breakpad_wish *wish = &symbolizer->breakpad;
        const char *module = pfl_dict_cstr(&scan->source->names, recording->binaries.at[i].module);
        size_t first = 0, bad = wish->found ? pfl_breakpad_bad_lines(wish->found, &first) : 0;
        TRY(pfl_lose(&scan->losses, &bad_breakpad_lines, (int64_t)bad, "%s, line %zu", wish->detail, first));
        any_found |= wish->found != NULL;
        if (wish->in_doubt)
            TRY(pfl_lose(&scan->losses, &failed_symbols, 1, "%s: %s", module, wish->detail));
        if (!wish->path || wish->found || !rows->notes.at[i].lacks_names || misses++ > MOST_NAMED)
            continue;
        pfl_putf(&missed, "%s%s", missed.size ? ", " : "", misses > MOST_NAMED ? "…" : module);
    }
    return pfl_lose(&scan->losses, any_found ? &missing_symbols : &no_symbols_found, misses, "%s",
                    pfl_buffer_cstr(&missed));
}

pfl_error *perf_count_name_losses(const struct perf_stack_rows *rows)
{
    const struct pfl_settings *settings = rows->scan->source->settings;
    const struct pfl_proguard *mapping = pfl_symbols_proguard(settings->symbols);
    if (mapping)
        TRY(pfl_lose(&rows->scan->losses, &bad_mapping_lines, (int64_t)mapping->bad_lines, "%s, line %zu",
                     settings->options.proguard, mapping->first_bad_line));
    return count_breakpad_losses(rows);
}
