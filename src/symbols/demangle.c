#include "symbols/demangle.h"

#include <setjmp.h>

// All that we use of libiberty. Systems keep its header in different places, and some have only the library.
enum { DMGL_PARAMS = 1, DMGL_ANSI = 2 };
typedef int demangler(const char *name, int options, void (*take)(const char *, size_t, void *), void *context);
demangler cplus_demangle_v3_callback, rust_demangle_callback;

enum { LONGEST_DEMANGLED = 1 << 16 };

struct output {
    struct pfl_buffer *buffer;
    size_t start;
    jmp_buf too_long;
};

// Back-references let a short name stand for an enormous one. The demanglers can only be stopped by leaving them.
static void collect(const char *text, size_t size, void *context)
{
    struct output *output = context;
    if (output->buffer->size - output->start + size > LONGEST_DEMANGLED)
        longjmp(output->too_long, 1);
    pfl_put(output->buffer, text, size);
}

static bool try_demangler(demangler *demangle, const char *name, struct pfl_buffer *out)
{
    struct output output = {.buffer = out, .start = out->size};
    if (setjmp(output.too_long) == 0) {
        if (demangle(name, DMGL_PARAMS | DMGL_ANSI, collect, &output))
            return true;
    }
    output.buffer->size = output.start;
    return false;
}

void pfl_put_demangled(struct pfl_buffer *out, const char *name)
{
    if (name[0] == '_' && (name[1] == 'Z' || name[1] == 'R')) {
        size_t size = strcspn(name, "@");
        SCOPED_BUFFER(core);
        pfl_put(&core, name, size);
        // Rust's older scheme is valid C++ too, so it goes first.
        if (try_demangler(rust_demangle_callback, pfl_buffer_cstr(&core), out) ||
            try_demangler(cplus_demangle_v3_callback, pfl_buffer_cstr(&core), out))
            name += size;
    }
    pfl_puts(out, name);
}
