#include "formats/perf/kernel.h"

pfl_error *perf_find_kernel(const struct perf_recording *recording, struct perf_kernel *kernel)
{
    const struct pfl_source *source = recording->source;
    struct pfl_str build_id = pfl_dict_str(&source->names, recording->binaries.at[PERF_KERNEL_BINARY].build_id);
    static const struct pfl_kernel none = {.detail = {"none", 4}};
    const struct pfl_kernel *found = &none;
    if (build_id.size || source->settings->options.kallsyms ||
        !recording->simpleperf.is_recorder) // Else it is a phone's.
        TRY(pfl_symbols_kernel(source->settings->symbols, build_id, &found));
    kernel->found = found;
    const struct pfl_kallsyms *list = &kernel->found->list;
    uint64_t listed = recording->text_is_stext ? list->stext : list->text;
    kernel->shift = listed && recording->kernel_text ? listed - recording->kernel_text : 0;
    if (!list->symtab.symbols.count)
        kernel->why_unusable = kernel->found->detail.at;
    else if (kernel->found->unproven && (kernel->shift || !listed || !recording->kernel_text))
        kernel->why_unusable = "the recording has no build id for it, and this machine's kernel is at another address";
    else if (recording->kernel_text && !listed)
        kernel->why_unusable = "the list lacks `_text`, by which it is matched to the recording";
    return NULL;
}

// Modules are loaded anew in each boot, each at its own address.
static const char *why_unusable_for(const struct perf_kernel *kernel, const struct perf_binary *binary)
{
    if (!kernel->why_unusable && kernel->shift && binary->kind == BINARY_KERNEL_MODULE)
        return "the list of symbols is from another boot, when modules lay elsewhere";
    return kernel->why_unusable;
}

const char *perf_describe_kernel(const struct perf_kernel *kernel, const struct perf_recording *recording,
                                 const struct perf_binary *binary, struct pfl_str *detail)
{
    const struct simpleperf_file *table = recording->binaries.at[PERF_KERNEL_BINARY].table;
    const char *why_unusable = why_unusable_for(kernel, binary);
    *detail = why_unusable ? pfl_cstr(why_unusable) : pfl_buffer_str(&kernel->found->detail);
    if (!why_unusable || !recording->simpleperf.is_recorder)
        return pfl_module_state_name(why_unusable ? PFL_MODULE_MISSING : PFL_MODULE_FULL);
    bool recorded = (table && table->symbols.count) || (binary->table && binary->table->symbols.count) ||
                    recording->simpleperf.files.kallsyms.symbols.count;
    *detail = pfl_cstr(recorded ? "the recording has only the names that the device knew"
                                : "the device hid its kernel's symbols from simpleperf");
    return recorded ? "recorded" : pfl_module_state_name(PFL_MODULE_MISSING);
}

static const char *recorded_name(const struct perf_recording *recording, const struct perf_binary *binary,
                                 uint64_t offset)
{
    bool in_module = binary->kind == BINARY_KERNEL_MODULE;
    uint64_t address = offset + (in_module ? binary->start : 0);
    const struct simpleperf_symbol *symbol =
        in_module ? simpleperf_symbol_at(binary->table, offset + binary->table_shift) : NULL;
    symbol = symbol ? symbol : simpleperf_symbol_at(recording->binaries.at[PERF_KERNEL_BINARY].table, address);
    symbol = symbol ? symbol : simpleperf_symbol_at(&recording->simpleperf.files.kallsyms, address);
    return symbol ? symbol->name : NULL;
}

// The list says nf_conntrack for what the recording calls [nf_conntrack] or nf-conntrack.ko.xz.
static bool is_module(const char *listed, const char *recorded)
{
    for (recorded += *recorded == '['; *listed; listed++, recorded++)
        if (*listed != *recorded && !(*listed == '_' && *recorded == '-'))
            return false;
    return *recorded == ']' || *recorded == '.' || !*recorded;
}

const char *perf_kernel_name(const struct perf_kernel *kernel, const struct perf_recording *recording,
                             const struct perf_binary *binary, uint64_t offset)
{
    const char *recorded = recorded_name(recording, binary, offset);
    if (recorded || why_unusable_for(kernel, binary))
        return recorded;
    bool in_module = binary->kind == BINARY_KERNEL_MODULE;
    const struct pfl_symbol *symbol =
        pfl_symtab_find(&kernel->found->list.symtab, offset + (in_module ? binary->start : kernel->shift));
    if (!symbol)
        return NULL;
    const char *module = pfl_kallsyms_module(symbol);
    bool fits = in_module ? *module && is_module(module, pfl_dict_cstr(&recording->source->names, binary->module))
                          : !*module || !kernel->shift;
    return fits ? symbol->name : NULL;
}
