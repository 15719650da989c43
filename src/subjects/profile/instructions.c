// The instructions of one function, with the cost of each. Without its binary, the sampled addresses are still given.
#include "subjects/profile/binaries.h"
#include "subjects/profile/chosen.h"
#include "subjects/profile/tables.h"
#include "symbols/disassemble.h"
#include "symbols/module.h"

enum { LONGEST_INSTRUCTION = 16, LARGEST_FUNCTION = 1 << 20, AROUND_INLINED = 4 };
/** Each takes a run of objdump, and a small function may be inlined into thousands. */
enum { MOST_DISASSEMBLED = 20 };

/** The frames of one function in one symbol, depth first. That is the function's own, or one that it is inlined into.
 */
struct listing {
    const struct pfl_metric_costs *metric;
    const struct pfl_chosen_frame *frames;
    size_t count;
    struct pfl_str inlined_into;
    int64_t total;
    struct pfl_module *module;
    struct pfl_disassembly code;
    struct pfl_buffer why_not;
    struct pfl_places places;
    struct charge {
        uint32_t counted_up_to;
        struct pfl_function_cost cost;
        const struct frames_row *frame; /**< Any that lies there, or NULL. */
    } * charges;                        /**< By instruction. */
};

static void end_listing(struct listing *listing)
{
    pfl_disassembly_free(&listing->code);
    pfl_buffer_free(&listing->why_not);
    free(listing->places.list.at);
    free(listing->charges);
}

// Instructions of varying length can only be told apart from a known start.
static pfl_error *disassemble(struct listing *listing)
{
    const struct pfl_costs *costs = listing->metric->costs;
    struct frames_row first = listing->frames->frame;
    TRY(pfl_module_of_binary(costs, first.binary, &listing->module, &listing->why_not));
    if (!listing->module)
        return NULL;
    uint64_t start = first.symbol_start, last = 0;
    for (size_t i = 0; i < listing->count; i++)
        last = MAX(last, listing->frames[i].frame.address);
    const struct pfl_symbol *symbol = pfl_symtab_find(&listing->module->symtab, start);
    uint64_t end = symbol && symbol->end > last ? symbol->end : last + LONGEST_INSTRUCTION;
    if (!listing->module->mapped.path || start > last || last - start > LARGEST_FUNCTION) {
        pfl_puts(&listing->why_not, "It is not known where in a file this function starts.");
        return NULL;
    }
    return pfl_disassemble(listing->module->mapped.path, start, MIN(end, last + LARGEST_FUNCTION),
                           !costs->study->source->settings->options.no_demangle, &listing->code, &listing->why_not);
}

static int by_address(const void *left, const void *right)
{
    return ORDER(((const struct pfl_instruction *)left)->address, ((const struct pfl_instruction *)right)->address);
}

static pfl_error *list_addresses(struct listing *listing)
{
    SCOPED_MAP(seen);
    for (size_t i = 0; i < listing->count; i++) {
        uint64_t address = listing->frames[i].frame.address;
        if (pfl_map_get(&seen, 0, address) == PFL_NONE)
            TRY(VEC_PUSH(&listing->code.list, (struct pfl_instruction){address}));
        TRY(pfl_map_put(&seen, 0, address, 0));
    }
    VEC_SORT(&listing->code.list, by_address);
    return NULL;
}

static pfl_error *add_instruction(struct listing *listing, size_t index)
{
    const struct pfl_metric_costs *metric = listing->metric;
    const struct pfl_functions *functions = &metric->costs->functions;
    struct pfl_function function = functions->list.at[listing->frames->function];
    struct pfl_instruction instruction = listing->code.list.at[index];
    struct charge charge = listing->charges[index];
    struct instructions_row row = {metric->name,
                                   metric->unit,
                                   pfl_dict_str(functions->names, function.name),
                                   pfl_dict_str(functions->names, function.module),
                                   listing->frames->frame.symbol_start,
                                   listing->inlined_into,
                                   instruction.address,
                                   charge.cost.self.count,
                                   charge.cost.self.weight,
                                   charge.cost.total.weight,
                                   instruction.text,
                                   .line = PFL_NONE};
    if (instruction.text.at) {
        TRY(pfl_module_places(listing->module, instruction.address, true, true, &listing->places));
        const struct pfl_place *place = &listing->places.list.at[listing->places.list.count - 1];
        row.file = pfl_cstr(place->file);
        row.line = place->line ? place->line : PFL_NONE;
    } else {
        row.file = pfl_dict_str(functions->names, charge.frame->file);
        row.line = charge.frame->line;
        row.note = pfl_buffer_str(&listing->why_not);
    }
    return instructions_add(metric->costs->study->out->of[TABLE_instructions], row);
}

// Of a symbol that the function is only inlined into, it lists the stretch around the samples.
static pfl_error *list_symbol(struct listing *listing, bool with_text)
{
    if (with_text)
        TRY(disassemble(listing));
    else
        pfl_putf(&listing->why_not, "Only the %d costliest copies are disassembled. --focus picks others.",
                 MOST_DISASSEMBLED);
    TRY(pfl_buffer_check(&listing->why_not));
    if (!listing->code.list.count)
        TRY(list_addresses(listing));
    const struct pfl_instruction *code = listing->code.list.at;
    size_t count = listing->code.list.count, first = count, end = 0;
    TRY(ALLOCATE(listing->charges, count));
    bool is_own = false;
    for (const struct pfl_chosen_frame *chosen = listing->frames; chosen < listing->frames + listing->count; chosen++) {
        size_t after = FIRST_WITHOUT(i, 1, count, code[i].address <= chosen->frame.address);
        struct charge *charge = &listing->charges[after - 1];
        pfl_charge_place(listing->metric->tree, chosen->place, &charge->counted_up_to, &charge->cost);
        charge->frame = &chosen->frame;
        first = MIN(first, after - 1);
        end = MAX(end, after);
        is_own |= chosen->frame.inline_depth == 0;
    }
    for (size_t i = is_own ? 0 : first - MIN(first, AROUND_INLINED);
         i < (is_own ? count : MIN(end + AROUND_INLINED, count)); i++)
        TRY(add_instruction(listing, i));
    return NULL;
}

static int listing_order(const struct pfl_metric_costs *metric, const struct pfl_chosen_frame *a,
                         const struct pfl_chosen_frame *b)
{
    int order = pfl_function_order(metric->costs, a->function, b->function);
    order = order ? order : ORDER(a->frame.binary, b->frame.binary);
    return order ? order : ORDER(a->frame.symbol_start, b->frame.symbol_start);
}

static int by_symbol(const void *left, const void *right, void *metric)
{
    const struct pfl_chosen_frame *a = left, *b = right;
    int order = listing_order(metric, a, b);
    return order ? order : ORDER(a->place, b->place);
}

static int costliest_first(const void *left, const void *right)
{
    const struct listing *a = left, *b = right;
    return a->total != b->total ? ORDER(b->total, a->total) : ORDER(a->frames, b->frames);
}

// An inlined frame comes that many rows after the frame that holds its code.
static struct pfl_str host_of(const struct pfl_costs *costs, struct frames_row frame)
{
    if (!frame.inline_depth || frame.inline_depth > frame.frame)
        return (struct pfl_str){0};
    struct frames_row host = frames_get(&costs->frames, frame.frame - frame.inline_depth);
    return pfl_dict_str(costs->functions.names,
                        host.address == frame.address && !host.inline_depth ? host.function : 0);
}

pfl_error *pfl_list_instructions(const struct pfl_metric_costs *metric)
{
    SCOPED_VEC pfl_chosen_frames frames = {0};
    TRY(pfl_choose_frames(metric, metric->costs->study->questions->annotate, &frames));
    if (frames.count)
        qsort_r(frames.at, frames.count, sizeof *frames.at, by_symbol, (void *)metric);
    SCOPED_VEC VEC(struct listing) listings = {0};
    for (size_t first = 0, end = 0; first < frames.count; first = end) {
        struct charge sum = {0};
        for (; end < frames.count && listing_order(metric, &frames.at[first], &frames.at[end]) == 0; end++)
            pfl_charge_place(metric->tree, frames.at[end].place, &sum.counted_up_to, &sum.cost);
        TRY(VEC_PUSH(&listings,
                     (struct listing){metric, &frames.at[first], end - first,
                                      host_of(metric->costs, frames.at[first].frame), sum.cost.total.weight}));
    }
    VEC_SORT(&listings, costliest_first);
    for (size_t i = 0; i < pfl_rows_to_list(metric->costs->study, listings.count); i++) {
        TRY(pfl_job_check(metric->costs->study->job));
        SCOPED(end_listing) struct listing listing = listings.at[i];
        TRY(list_symbol(&listing, i < MOST_DISASSEMBLED));
    }
    return NULL;
}
