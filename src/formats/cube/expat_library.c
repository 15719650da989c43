#include "formats/cube/expat_library.h"

#include <dlfcn.h>

pfl_error *cube_load_expat(const char *path, struct cube_expat *out)
{
    void *handle = dlopen("libexpat.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    bool whole = handle != NULL;
#define AS_LOOKUP(name) whole = whole && (out->name = dlsym(handle, "XML_" #name)) != NULL;
    CUBE_EXPAT_FUNCTIONS(AS_LOOKUP)
    if (handle)
        dlclose(handle);
    if (whole)
        return NULL;
    return pfl_fail(PFL_UNSUPPORTED, path, "install Expat (Debian: libexpat1)",
                    "reading a Cube profile needs libexpat.so.1, which could not be loaded");
}
