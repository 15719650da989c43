#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <unistd.h>

#define LOOK_UP(handle, name) ((handle) ? (__typeof__(name) *)dlsym(handle, #name) : NULL)

char *pfl_debuginfod_fetch(struct pfl_str build_id, enum pfl_wanted_file wanted, struct pfl_buffer *notes)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (!build_id.size || !servers || !servers[strspn(servers, " ")])
        return NULL;
    void *handle = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    __auto_type begin = LOOK_UP(handle, debuginfod_begin);
    __auto_type end = LOOK_UP(handle, debuginfod_end);
    __auto_type find = wanted == PFL_EXECUTABLE ? LOOK_UP(handle, debuginfod_find_executable)
                                                : LOOK_UP(handle, debuginfod_find_debuginfo);
    if (handle)
        dlclose(handle);
    debuginfod_client *client = begin && end && find ? begin() : NULL;
    if (!client) {
        pfl_puts(notes, "; DEBUGINFOD_URLS is set, but libdebuginfod.so.1 could not be loaded");
        return NULL;
    }
    char *path = NULL, text[128];
    int status = find(client, (const unsigned char *)build_id.at, (int)build_id.size, &path);
    end(client);
    if (status >= 0)
        close(status);
    else if (status == -ENOENT)
        pfl_puts(notes, "; no debuginfod server has it");
    else
        pfl_putf(notes, "; debuginfod failed: %s", strerror_r(-status, text, sizeof text));
    return status >= 0 ? path : NULL;
}
