#include "formats/perf/naming.h"

#include "formats/perf/simpleperf/java.h"
#include "symbols/address_sort.h"
#include "symbols/demangle.h"

enum { FUNCTION_NAMES, FILE_NAMES };
enum { SITES_PER_ITEM = 256 };

struct queued_site {
    uint64_t offset;
    struct pfl_site *site;
};

typedef VEC(struct queued_site) site_list;

struct perf_naming_queue {
    pthread_mutex_t finding; /**< Held while the binary's symbols are looked for. */

    // Under the lock of the naming:
    site_list sites;
    bool is_claimed; /**< It is waiting, or a thread is naming its sites. */

    // For that thread:
    VEC(struct perf_naming_scratch) scratches; /**< By slot. */
    VEC(struct frames_row *) blocks;           /**< What the sites' frames point into. */
};

void perf_naming_scratch_free(struct perf_naming_scratch *scratch)
{
    free(scratch->places.list.at);
    pfl_map_free(&scratch->known_names);
    pfl_buffer_free(&scratch->text);
    free(scratch->frames.at);
}

pfl_error *perf_naming_init(struct perf_naming *naming)
{
    size_t count = naming->recording->binaries.count;
    naming->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    TRY(ALLOCATE(naming->symbolizers, count));
    TRY(ALLOCATE(naming->queues, count + 1));
    for (size_t i = 0; i <= count; i++)
        naming->queues[i].finding = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return VEC_RESERVE(&naming->waiting, count + 1);
}

void perf_naming_free(struct perf_naming *naming)
{
    for (size_t i = 0; naming->queues && i <= naming->recording->binaries.count; i++) {
        struct perf_naming_queue *queue = &naming->queues[i];
        free(queue->sites.at);
        for (size_t slot = 0; slot < queue->scratches.count; slot++)
            perf_naming_scratch_free(&queue->scratches.at[slot]);
        free(queue->scratches.at);
        for (size_t block = 0; block < queue->blocks.count; block++)
            free(queue->blocks.at[block]);
        free(queue->blocks.at);
    }
    free(naming->queues);
    free(naming->symbolizers);
    free(naming->waiting.at);
}

pfl_error *perf_find_all_symbols(struct perf_naming *naming, const struct pfl_job *job)
{
    const struct perf_recording *recording = naming->recording;
    SCOPED_VEC VEC(uint32_t) hit = {0};
    SCOPED_FREE bool *is_hit = NULL;
    TRY(ALLOCATE(is_hit, recording->binaries.count));
    for (uint32_t site = 0; site < naming->raw->sites.count; site++) {
        uint32_t binary = pfl_site_at(naming->raw, site)->binary;
        if (binary == PFL_NONE || is_hit[binary] || !perf_may_have_elf(&recording->binaries.at[binary]))
            continue;
        is_hit[binary] = true;
        TRY(VEC_PUSH(&hit, binary));
    }
    return perf_find_symbolizers(recording, job, hit.at, hit.count, naming->symbolizers);
}

pfl_error *perf_symbolizer_of(struct perf_naming *naming, const struct pfl_job *job, uint32_t binary,
                              const struct perf_symbolizer **out)
{
    *out = &naming->symbolizers[binary];
    pthread_mutex_lock(&naming->queues[binary].finding);
    pfl_error *error =
        (*out)->found ? NULL : perf_find_symbolizers(naming->recording, job, &binary, 1, naming->symbolizers);
    pthread_mutex_unlock(&naming->queues[binary].finding);
    return error;
}

pfl_error *perf_kernel_of(struct perf_naming *naming, const struct perf_kernel **out)
{
    *out = &naming->kernel;
    pthread_mutex_lock(&naming->queues[PERF_KERNEL_BINARY].finding);
    pfl_error *error = naming->kernel.found ? NULL : perf_find_kernel(naming->recording, &naming->kernel);
    pthread_mutex_unlock(&naming->queues[PERF_KERNEL_BINARY].finding);
    return error;
}

// Compiled on the fly or not, it is one method.
static const struct simpleperf_dex_method *dex_method_at(const struct perf_recording *recording,
                                                         const struct pfl_site *site)
{
    if (site->binary == PFL_NONE || recording->binaries.at[site->binary].role != ROLE_JAVA_JIT)
        return NULL;
    return simpleperf_dex_method_of(&recording->simpleperf,
                                    simpleperf_symbol_at(recording->binaries.at[site->binary].table, site->offset));
}

uint32_t perf_naming_binary(const struct perf_recording *recording, const struct pfl_site *site)
{
    const struct simpleperf_dex_method *method = dex_method_at(recording, site);
    return method ? method->binary : site->binary;
}

// Fills `places`, and sets the row's addresses.
static pfl_error *find_places(struct perf_naming *naming, const struct pfl_job *job, bool with_lines,
                              struct frames_row *row, struct pfl_places *places)
{
    const struct perf_recording *recording = naming->recording;
    const struct perf_binary *binary = &recording->binaries.at[row->binary];
    row->module = binary->module;
    if (binary->kind == BINARY_FILE && (naming->with_names || !recording->source->settings->options.no_inline)) {
        const struct perf_symbolizer *symbolizer;
        TRY(perf_symbolizer_of(naming, job, row->binary, &symbolizer));
        TRY(perf_name_offset(recording, symbolizer, with_lines, row, places));
    } else if (perf_is_kernel(binary) && naming->with_names) {
        const struct perf_kernel *kernel;
        TRY(perf_kernel_of(naming, &kernel));
        places->list.at[0].function = perf_kernel_name(kernel, recording, binary, row->address);
    } else if (binary->kind == BINARY_JIT || binary->kind == BINARY_KERNEL_JIT) {
        const struct perf_jit_function *function = &recording->jit_functions.at[row->address / PERF_JIT_SPAN];
        places->list.at[0].function = pfl_dict_cstr(&recording->source->names, function->name);
        row->address = function->start + row->address % PERF_JIT_SPAN;
    }
    row->binary = binary->listed_as;
    return NULL;
}

static void put_function(struct pfl_buffer *out, const struct pfl_source *source, uint32_t binary, const char *stored)
{
    static const char linker_prefix[] = "__dl_"; // Android's linker has a copy of libc, under names of its own.
    const struct perf_recording *recording = source->state;
    struct pfl_proguard *mapping = pfl_symbols_proguard(source->settings->symbols);
    if (mapping && recording->binaries.at[binary].role >= ROLE_COMPILED_JAVA &&
        pfl_proguard_restore(mapping, pfl_java_method(pfl_cstr(stored)), out))
        return;
    bool of_linker = recording->simpleperf.is_recorder && pfl_str_starts(pfl_cstr(stored), linker_prefix);
    if (source->settings->options.no_demangle) {
        pfl_puts(out, stored);
    } else {
        pfl_puts(out, of_linker ? "[linker]" : "");
        pfl_put_demangled(out, stored + (of_linker ? strlen(linker_prefix) : 0));
    }
}

static pfl_error *name_of(struct pfl_source *source, struct perf_naming_scratch *scratch, uint32_t binary,
                          const struct pfl_place *place, unsigned which, pfl_name *out)
{
    const char *stored = which == FUNCTION_NAMES ? place->function : place->file;
    bool has_namesake = which == FUNCTION_NAMES && place->unit; // They may share the stored name.
    *out = !stored ? 0 : has_namesake ? PFL_NONE : pfl_map_get(&scratch->known_names, which, (uintptr_t)stored);
    if (*out != PFL_NONE)
        return NULL;
    scratch->text.size = 0;
    if (which == FUNCTION_NAMES)
        put_function(&scratch->text, source, binary, stored);
    if (has_namesake)
        pfl_putf(&scratch->text, " (%s)", place->unit);
    struct pfl_str text = which == FUNCTION_NAMES ? pfl_buffer_str(&scratch->text) : pfl_cstr(stored);
    TRY(pfl_buffer_check(&scratch->text));
    TRY(pfl_intern(&source->names, text, out));
    return has_namesake ? NULL : pfl_map_put(&scratch->known_names, which, (uintptr_t)stored, *out);
}

pfl_error *perf_name_site(struct perf_naming *naming, const struct pfl_job *job, const struct pfl_site *site,
                          bool with_lines, struct perf_naming_scratch *scratch)
{
    // Where in the dex file JIT code was is not known, so it gets the start of its method.
    const struct simpleperf_dex_method *method = dex_method_at(naming->recording, site);
    struct frames_row row = {.address = method ? method->symbol->start : site->offset,
                             .binary = method ? method->binary : site->binary,
                             .symbol_start = PFL_NULL_U64};
    struct pfl_places *places = &scratch->places;
    places->list.count = 0;
    places->trouble = NULL;
    TRY(VEC_EXTEND(&places->list, 1, 0));
    if (row.binary != PFL_NONE)
        TRY(find_places(naming, job, with_lines, &row, places));
    for (; row.inline_depth < places->list.count; row.inline_depth++) {
        const struct pfl_place *place = &places->list.at[row.inline_depth];
        TRY(name_of(naming->recording->source, scratch, row.binary, place, FUNCTION_NAMES, &row.function));
        TRY(name_of(naming->recording->source, scratch, row.binary, place, FILE_NAMES, &row.file));
        row.line = place->line ? place->line : PFL_NONE;
        TRY(VEC_PUSH(&scratch->frames, row));
    }
    return NULL;
}

static pfl_error *queue_site(struct perf_naming *naming, struct pfl_site *site)
{
    struct perf_naming_queue *queue = &naming->queues[MIN(site->binary, naming->recording->binaries.count)];
    TRY(VEC_PUSH(&queue->sites, (struct queued_site){site->offset, site}));
    if (!queue->is_claimed)
        naming->waiting.at[naming->waiting.count++] = queue;
    queue->is_claimed = true;
    return NULL;
}

pfl_error *perf_queue_sites(struct perf_naming *naming)
{
    while (naming->named < naming->queued && pfl_site_at(naming->raw, naming->named)->frames)
        naming->named++;
    pfl_error *error = NULL;
    pthread_mutex_lock(&naming->lock);
    while (!error && naming->queued < naming->raw->sites.count)
        error = queue_site(naming, pfl_site_at(naming->raw, naming->queued++));
    pthread_mutex_unlock(&naming->lock);
    return error;
}

// The DWARF of many sites is read at once, on all threads that are free.
static pfl_error *prepare_sites(struct perf_naming *naming, const struct pfl_job *job, const site_list *sites)
{
    const struct perf_recording *recording = naming->recording;
    uint32_t binary = sites->at[0].site->binary;
    bool needs_dwarf = !recording->source->settings->options.no_inline || (naming->with_names && naming->with_lines);
    if (!needs_dwarf || binary == PFL_NONE || !perf_may_have_elf(&recording->binaries.at[binary]))
        return NULL;
    const struct perf_symbolizer *symbolizer;
    TRY(perf_symbolizer_of(naming, job, binary, &symbolizer));
    if (!symbolizer->module || !symbolizer->module->dwarf)
        return NULL;
    SCOPED_FREE uint64_t *addresses = NULL;
    TRY(ALLOCATE(addresses, sites->count));
    size_t count = 0;
    for (size_t i = 0; i < sites->count; i++)
        count += pfl_module_address(symbolizer->module, sites->at[i].offset, &addresses[count]);
    return pfl_module_prepare(symbolizer->module, job, addresses, count, naming->with_lines);
}

/** The sites that one binary had queued. */
struct round {
    struct perf_naming *naming;
    const struct pfl_job *job;
    struct perf_naming_queue *queue;
    const site_list *sites;
    struct frames_row **blocks; /**< By item. */
};

static pfl_error *name_some(void *context, size_t index, unsigned slot)
{
    const struct round *round = context;
    struct perf_naming_scratch *scratch = &round->queue->scratches.at[slot];
    size_t first = index * SITES_PER_ITEM, end = MIN(first + SITES_PER_ITEM, round->sites->count);
    scratch->frames.count = 0;
    for (size_t i = first; i < end; i++) {
        struct pfl_site *site = round->sites->at[i].site;
        TRY(pfl_job_check(round->job));
        TRY(perf_name_site(round->naming, round->job, site, round->naming->with_lines, scratch));
        site->frame_count = (uint32_t)scratch->places.list.count;
        site->trouble = scratch->places.trouble;
    }
    TRY(ALLOCATE(round->blocks[index], scratch->frames.count));
    struct frames_row *block = round->blocks[index];
    for (size_t i = 0; i < scratch->frames.count; i++)
        block[i] = scratch->frames.at[i];
    for (size_t i = first; i < end; i++) {
        struct pfl_site *site = round->sites->at[i].site;
        atomic_store_explicit(&site->frames, block, memory_order_release);
        block += site->frame_count;
    }
    return NULL;
}

// In order of address, so that the sites that share names are mostly one thread's.
static pfl_error *name_sites(struct perf_naming *naming, const struct pfl_job *job, struct perf_naming_queue *queue,
                             site_list *sites)
{
    size_t items = (sites->count + SITES_PER_ITEM - 1) / SITES_PER_ITEM, first_block = queue->blocks.count;
    unsigned slots = pfl_pool_slots(job->caller->pool, items);
    TRY(VEC_SORT_BY_ADDRESS(sites));
    TRY(prepare_sites(naming, job, sites));
    TRY(VEC_EXTEND(&queue->scratches, slots, 0));
    TRY(VEC_EXTEND(&queue->blocks, first_block + items, 0));
    struct round round = {naming, job, queue, sites, queue->blocks.at + first_block};
    return pfl_pool_run(job->caller->pool, &(struct pfl_pipeline){&round, items, slots, NULL, name_some, NULL});
}

pfl_error *perf_name_queued(struct perf_naming *naming, const struct pfl_job *job)
{
    pfl_error *error = NULL;
    pthread_mutex_lock(&naming->lock);
    while (!error && naming->waiting.count) {
        struct perf_naming_queue *queue = naming->waiting.at[--naming->waiting.count];
        while (!error && queue->sites.count) {
            site_list sites = queue->sites;
            queue->sites = (site_list){0};
            pthread_mutex_unlock(&naming->lock);
            error = name_sites(naming, job, queue, &sites);
            free(sites.at);
            pthread_mutex_lock(&naming->lock);
        }
        queue->is_claimed = false;
    }
    pthread_mutex_unlock(&naming->lock);
    return error;
}
