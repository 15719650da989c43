// Tells the program's own code from that of its language's library and of its dependencies.
#include <fnmatch.h>

#include "subjects/profile/origins/origins.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool starts_with_any(const char *text, const char *const *starts)
{
    for (; *starts; starts++)
        if (strncmp(text, *starts, strlen(*starts)) == 0)
            return true;
    return false;
}

static bool has_any(const char *text, const char *const *parts)
{
    for (; *parts; parts++)
        if (strstr(text, *parts))
            return true;
    return false;
}

static bool is_any(struct pfl_str text, const char *const *words)
{
    for (; *words; words++)
        if (pfl_str_is(text, *words))
            return true;
    return false;
}

// JFR names no files, and Java's packages may start as Go's do. "io.acme.Shop.run" has more parts than
// "io.discard.Write", and is no closure like "io.discard.Write.func1".
static bool is_like_java(const char *name)
{
    const char *method = strrchr(name, '.');
    size_t dots = 0;
    for (const char *at = name; *at; at++)
        dots += *at == '.';
    return dots >= 3 && !strpbrk(name, "/([") &&
           fnmatch(".?(func|deferwrap|gowrap)+([0-9])", method, FNM_EXTMATCH) != 0;
}

// The name of a module need not have a dot, so only a list tells Go's own packages. "go.uber.org/zap.New" is none.
static bool is_of_go(const char *name, const char *file)
{
    const char *const *packages = WORDS(
        "archive", "bufio", "bytes", "cmp", "compress", "container", "context", "crypto", "database", "debug", "embed",
        "encoding", "errors", "expvar", "flag", "fmt", "go", "hash", "html", "image", "index", "internal", "io", "iter",
        "log", "maps", "math", "mime", "net", "os", "path", "plugin", "reflect", "regexp", "runtime", "slices", "sort",
        "strconv", "strings", "sync", "syscall", "testing", "text", "time", "unicode", "unique", "vendor", "weak");
    size_t first = strcspn(name, "./");
    bool is_domain = name[first] == '.' && name[strcspn(name, "/[(")] == '/';
    bool may_be_go =
        *file ? pfl_str_ends(pfl_cstr(file), ".go") || pfl_str_ends(pfl_cstr(file), ".s") : !is_like_java(name);
    return may_be_go && name[first] && !is_domain && is_any((struct pfl_str){name, first}, packages);
}

static bool is_native_runtime(const char *name, const char *module)
{
    return starts_with_any(module,
                           WORDS("libc.", "libc-", "libm.", "libpthread", "ld-", "libstdc++", "libc++", "libjvm",
                                 "libjava.", "libtcmalloc", "libjemalloc", "[kernel", "[vdso", "[builtin]")) ||
           starts_with_any(name + (name[0] == '<'),
                           WORDS("std::", "core::", "alloc::", "__", "operator new", "pthread_", "tcmalloc::", "tc_",
                                 "je_", "_rjem_", "prof_backtrace")) ||
           is_any(pfl_cstr(name), WORDS("malloc", "calloc", "realloc", "posix_memalign", "aligned_alloc", "strdup"));
}

enum pfl_owner pfl_owner_of(const struct pfl_dict *names, struct frames_row frame)
{
    const char *name = pfl_dict_cstr(names, frame.function), *file = pfl_dict_cstr(names, frame.file);
    bool is_go = is_of_go(name, file);
    if (pfl_str_ends(pfl_cstr(file), ".go") && has_any(name, WORDS(".deferwrap", ".gowrap")))
        return PFL_OF_COMPILER;
    if (!*name || name[0] == '[' || (is_go && starts_with_any(name, WORDS("runtime.", "sync.", "internal/"))) ||
        (!strstr(file, ".py") && is_native_runtime(name, pfl_dict_cstr(names, frame.module))))
        return PFL_OF_RUNTIME;
    if (is_go || starts_with_any(name, WORDS("java.", "javax.", "jdk.", "sun.", "com.sun.", "kotlin.", "scala.")) ||
        starts_with_any(file, WORDS("node:", "<frozen ", "/rustc/", "/usr/include/")))
        return PFL_OF_STANDARD_LIBRARY;
    if (starts_with_any(name, WORDS("main."))) // After `go install`, its files are in the module cache too.
        return PFL_OF_PROGRAM;
    if (has_any(file, WORDS("/pkg/mod/", "@v", "/vendor/", "/node_modules/", "-packages/", "/.cargo/", "/gems/")) ||
        starts_with_any(name,
                        WORDS("org.apache.", "org.springframework.", "org.hibernate.", "org.eclipse.", "io.netty.",
                              "io.grpc.", "com.fasterxml.", "com.google.common.", "com.google.protobuf.", "org.slf4j.",
                              "ch.qos.logback.", "kotlinx.", "io.vertx.", "io.quarkus.", "io.micrometer.",
                              "io.opentelemetry.", "io.undertow.", "io.reactivex.", "net.bytebuddy.")))
        return PFL_OF_DEPENDENCY;
    return strstr(file, "/lib/python3") ? PFL_OF_STANDARD_LIBRARY : PFL_OF_PROGRAM;
}
