#include "formats/perf/tiers.h"

void perf_put_without_tier(struct pfl_buffer *out, struct pfl_str name)
{
    static const char *const v8_kinds[] = {
        "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};
    static const char *const dotnet_tiers[] = {
        "[PreJIT]",         "[QuickJitted]",       "[MinOptJitted]",     "[Optimized]",
        "[OptimizedTier1]", "[OptimizedTier1OSR]", "[InstrumentedTier]", "[InstrumentedTierOptimized]"};
    for (size_t i = 0; i < COUNT_OF(v8_kinds); i++) {
        if (!pfl_str_starts(name, v8_kinds[i]))
            continue;
        size_t at = strlen(v8_kinds[i]);
        while (at < name.size && strchr("~^+*'", name.at[at]))
            at++;
        pfl_puts(out, "JS:");
        pfl_put(out, name.at + at, name.size - at);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(dotnet_tiers); i++)
        name.size -= pfl_str_ends(name, dotnet_tiers[i]) ? strlen(dotnet_tiers[i]) : 0;
    pfl_put_str(out, name);
}
