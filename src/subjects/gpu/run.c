#include "subjects/gpu/run.h"

#include "base/text.h"
#include "symbols/demangle.h"

void gpu_run_free(struct gpu_run *run)
{
    pfl_tally_free(&run->ends);
    pfl_tally_free(&run->stalls);
    pfl_tally_free(&run->exposed_kernels);
    free(run->collectives.at);
    free(run->pieces.at);
}

// What stands in brackets after "Memcpy HtoD " is no list of parameters.
void gpu_put_kernel(struct pfl_buffer *out, const char *name)
{
    SCOPED_BUFFER(whole);
    pfl_put_demangled(&whole, name);
    struct pfl_str shown =
        pfl_str_starts(pfl_cstr(name), "Mem") ? pfl_cstr(name) : pfl_bare_name(pfl_buffer_str(&whole));
    size_t skipped = pfl_str_starts(shown, "void ") ? strlen("void ") : 0;
    pfl_put(out, shown.at + skipped, shown.size - skipped);
    out->failed |= whole.failed;
}
