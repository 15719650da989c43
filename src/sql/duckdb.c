#include "sql/duckdb.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <unistd.h>

#include "base/buffer.h"

/** The first release that gives chunks as Arrow arrays, and the last major one whose ABI we know. */
enum { OLDEST_MAJOR = 1, OLDEST_MINOR = 4, NEWEST_MAJOR = 2 };

static const char how_to_get[] =
    "get libduckdb 1.4 to 2.x (conda-forge has it as `libduckdb`, and `make demo` installs "
    "it in the build tree); then set PERFLOOM_DUCKDB to the path of libduckdb.so. In Python, unset that and `pip "
    "install duckdb`";

struct duck pfl_duck;

// The build tree has it in duckdb/lib, beside the program and the library.
static const char *beside(const char *file, struct pfl_buffer *path)
{
    char real[PATH_MAX];
    if (!file || !realpath(file, real))
        return NULL;
    pfl_buffer_set(path, "%.*sduckdb/lib/libduckdb.so", (int)(pfl_base_name(real) - real), real);
    return !path->failed && access(path->at, F_OK) == 0 ? path->at : NULL;
}

static const char *find_library(struct pfl_buffer *path)
{
    const char *found = secure_getenv("PERFLOOM_DUCKDB");
    if (found && *found)
        return found;
    Dl_info us;
    // For the program itself, dladdr() gives only the name that it was called by.
    bool is_library = dladdr(how_to_get, &us) && us.dli_fname && strstr(pfl_base_name(us.dli_fname), ".so");
    return beside(is_library ? us.dli_fname : "/proc/self/exe", path);
}

static pfl_error *check_version(void *library, const char *path, bool *takes_dictionaries)
{
    const char *(*library_version)(void) = dlsym(library, "duckdb_library_version");
    if (!library_version)
        return pfl_fail(PFL_UNSUPPORTED, path, how_to_get, "this library is not DuckDB");
    const char *version = library_version();
    char *rest;
    long major = strtol(version + (*version == 'v'), &rest, 10), minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;
    if (major > NEWEST_MAJOR || major < OLDEST_MAJOR || (major == OLDEST_MAJOR && minor < OLDEST_MINOR))
        return pfl_fail(PFL_UNSUPPORTED, path, how_to_get, "this is DuckDB %s, which is too %s", version,
                        major > NEWEST_MAJOR ? "new" : "old");
    *takes_dictionaries = major == 1 && minor == 5;
    return NULL;
}

// The C API cannot tell DuckDB a dictionary's size, without which it hashes every row's text. So this is the method
// Vector::Dictionary() of its C++ API, whose objects the handles point to. Only DuckDB 1.5 may be given it: with 1.4,
// equal names end up in different groups, and 2 asks more of the arguments.
static void find_dictionaries(void *library, struct duck *out)
{
    void *method = dlsym(library, "_ZN6duckdb6Vector10DictionaryERS0_mRKNS_15SelectionVectorEm");
    memcpy(&out->make_dictionary, &method, sizeof method);
}

static pfl_error *find_functions(void *library, const char *path, struct duck *out)
{
    bool takes_dictionaries = false;
    TRY(check_version(library, path, &takes_dictionaries));
    if (takes_dictionaries)
        find_dictionaries(library, out);
#define AS_ENTRY(result, name, ...) {"duckdb_" #name, offsetof(struct duck, name)},
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {DUCK_FUNCTIONS(AS_ENTRY)};
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        void *function = dlsym(library, functions[i].name);
        if (!function)
            return pfl_fail(PFL_UNSUPPORTED, path, how_to_get, "this DuckDB lacks %s", functions[i].name);
        memcpy((char *)out + functions[i].offset, &function, sizeof function);
    }
    return NULL;
}

static pfl_error *load(const char *named, void **loaded)
{
    if (*loaded && !named)
        return NULL;
    SCOPED_BUFFER(found);
    const char *path = named ? named : find_library(&found);
    TRY(pfl_buffer_check(&found));
    path = path ? path : "libduckdb.so";
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return pfl_fail(PFL_UNSUPPORTED, NULL, how_to_get, "SQL and Parquet need DuckDB, which could not be loaded: %s",
                        dlerror());
    pfl_error *error = NULL;
    if (!*loaded) {
        error = find_functions(library, path, &pfl_duck);
        *loaded = error ? NULL : library;
    } else if (library != *loaded) {
        error =
            pfl_fail(PFL_USAGE, path, "name the same library each time", "this process already uses another DuckDB");
    }
    dlclose(library);
    return error;
}

pfl_error *pfl_duck_load(const char *path)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *loaded;
    pthread_mutex_lock(&lock);
    pfl_error *error = load(path, &loaded);
    pthread_mutex_unlock(&lock);
    return error;
}
