#include "run/record/naming.h"

#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/number.h"

static pfl_error *expand(const char *pattern, int64_t rank, struct pfl_buffer *out, bool *has_rank)
{
    struct utsname machine = {0};
    uname(&machine);
    for (char *slash; (slash = strchr(machine.nodename, '/'));)
        *slash = '_';
    for (const char *next = pattern; *next; next++) {
        if (*next != '%' || *++next == '%') {
            pfl_putc(out, *next);
        } else if (*next == 'h') {
            pfl_put(out, machine.nodename, strcspn(machine.nodename, "."));
        } else if (*next == 'r') {
            pfl_put_i64(out, MAX(rank, 0));
            *has_rank = true;
        } else {
            return pfl_usage("%r is the rank, %h the host, and %% a percent sign", "'%%%.1s' means nothing in '%s'",
                             next, pattern);
        }
    }
    return pfl_buffer_check(out);
}

// Among ranks, a new name with neither an extension nor the rank is where they all go, as in `-o profiles`.
static bool is_folder(const char *path, bool needs_rank)
{
    struct stat status;
    const char *name = pfl_base_name(path);
    return !*name || (stat(path, &status) == 0 ? S_ISDIR(status.st_mode) : needs_rank && !strchr(name, '.'));
}

pfl_error *record_name_output(const char *output, int64_t rank, struct pfl_buffer *out)
{
    bool has_rank = false;
    TRY(expand(output ? output : "", rank, out, &has_rank));
    bool needs_rank = rank >= 0 && !has_rank;
    if (is_folder(pfl_buffer_cstr(out), needs_rank)) {
        pfl_puts(out, out->size && !pfl_str_ends(pfl_buffer_str(out), "/") ? "/" : "");
        return expand(rank >= 0 ? "perf-rank-%r-%h.data" : "perf.data", rank, out, &has_rank);
    }
    if (!needs_rank)
        return NULL;
    SCOPED_BUFFER(extension);
    const char *dot = strrchr(pfl_base_name(pfl_buffer_cstr(out)), '.');
    pfl_puts(&extension, dot ? dot : "");
    out->size -= extension.size;
    TRY(expand("-rank-%r-%h", rank, out, &has_rank));
    pfl_put_str(out, pfl_buffer_str(&extension));
    return pfl_buffer_check(extension.failed ? &extension : out);
}
