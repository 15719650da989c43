#include "subjects/profile/waiting/places.h"

#include "base/text.h"

const char *const pfl_activity_names[PFL_ACTIVITIES] = {"blocked",  "lock", "condition", "poll", "sleep",    "child",
                                                        "terminal", "pipe", "network",   "disk", "runnable", "running"};

/** Whose code a function is. A script outranks the interpreter that runs it. */
enum rank { RANK_NONE, RANK_KERNEL, RANK_RUNTIME, RANK_INTERPRETER, RANK_UNNAMED, RANK_OWN, RANK_SCRIPT };

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/** Parts of the names of the kernel's functions, and of those of runtimes, which also serve where it has no names. */
static const struct {
    enum pfl_activity kind;
    const char *const *in_kernel, *const *in_runtime;
} signs[] = {
    {PFL_DOES_DISK, WORDS("io_schedule", "fsync", "fdatasync", "jbd2_", "balance_dirty_pages", "filemap_", "blkdev_"),
     WORDS("fsync", "fdatasync")},
    {PFL_DOES_NETWORK,
     WORDS("sk_wait_data", "sock_recvmsg", "sock_read_iter", "sock_write_iter", "sock_sendmsg", "sys_accept",
           "sys_connect", "sys_recv", "sys_send"),
     WORDS("recvmsg", "recvfrom", "accept4")},
    {PFL_DOES_PIPE, WORDS("pipe_read", "pipe_write", "pipe_wait", "fifo_open"), WORDS(NULL)},
    {PFL_DOES_TERMINAL, WORDS("tty_read", "tty_write"), WORDS(NULL)},
    {PFL_DOES_CHILD, WORDS("do_wait", "wait_for_vfork", "sys_vfork", "sys_clone"),
     WORDS("wait4", "waitpid", "waitid", "pthread_join", "pthread_clockjoin",
           "py::Thread.join:", "node::SyncProcessRunner")},
    {PFL_DOES_SLEEP, WORDS("nanosleep", "sys_pause"), WORDS("nanosleep", "JVM_Sleep")},
    {PFL_DOES_POLL, WORDS("ep_poll", "epoll_wait", "do_sys_poll", "do_select", "sys_select", "io_cqring_wait"),
     WORDS("epoll_wait", "epoll_pwait")},
    {PFL_DOES_CONDITION, WORDS("sigsuspend", "sigtimedwait", "semtimedop"),
     WORDS("pthread_cond_", "sem_wait", "sem_timedwait", "pthread_barrier", "Condvar", "runtime.notesleep",
           "runtime.notetsleep", "py::Condition.wait:", "SimpleQueue_get", "__atomic_futex_unsigned", "__atomic_wait",
           "__atomic_semaphore", "__libcpp_atomic_wait", "std::sync::mpsc", "std::sync::mpmc", "std::thread::park")},
    {PFL_DOES_LOCK, WORDS("futex_wait", "futex_lock", "_setlk", "locks_lock", "rwsem_down", "mutex_lock"),
     WORDS("pthread_mutex_lock", "pthread_rwlock", "lll_lock_wait", "ObjectMonitor::enter", "PyThread_acquire_lock",
           "PyMutex_Lock", "take_gil", "GOMP_critical", "omp_set_lock", "omp_set_nest_lock", "gomp_mutex_lock")},
};

static bool has_any(const char *name, const char *const *parts)
{
    for (; *parts; parts++)
        if (strstr(name, *parts))
            return true;
    return false;
}

static bool starts_with_any(const char *name, const char *const *starts)
{
    for (; *starts; starts++)
        if (strncmp(name, *starts, strlen(*starts)) == 0)
            return true;
    return false;
}

// GCC's copy of a C function, such as `sort.part.0`, only looks like one of a Go package.
static bool is_of_go_library(const char *name)
{
    const char *const *packages =
        WORDS("runtime", "internal", "syscall", "sync", "os", "time", "io", "bufio", "net", "fmt", "log", "context",
              "crypto", "compress", "archive", "encoding", "database/sql", "path", "mime", "text/template",
              "html/template", "bytes", "strings", "strconv", "sort", "slices", "reflect", "regexp", "vendor");
    for (; *packages; packages++) {
        size_t length = strlen(*packages);
        if (strncmp(name, *packages, length) == 0 && (name[length] == '.' || name[length] == '/'))
            return !has_any(name, WORDS(".part.", ".isra.", ".constprop.", ".cold", ".lto_priv.", ".llvm."));
    }
    return false;
}

// A template's name starts with its return type. One that is inlined with a lambda, as a condition variable's `wait`
// is, has no namespace.
static bool is_of_native_library(const char *name)
{
    const char *bare = pfl_bare_name(pfl_cstr(name)).at;
    return starts_with_any(bare + (bare[0] == '<'), WORDS("std::", "core::", "alloc::", "__", "pthread_", "_ZSt",
                                                          "_ZNSt", "_ZNKSt", "wait<", "wait_for<", "wait_until<"));
}

bool pfl_is_runtime_function(const char *name, const char *module)
{
    const char *const *modules = WORDS("libc.so", "libc-", "libm.so", "libpthread", "ld-", "librt", "libdl", "libgcc_s",
                                       "libstdc++", "libc++", "libgomp", "libomp", "libuv.", "[vdso]");
    const char *const *methods = WORDS(" java.", " jdk.", " sun.", " node:", " [System.");
    bool is_python_library = strstr(name, "/lib/python3") && !strstr(name, "-packages/");
    return starts_with_any(module, modules) || is_of_native_library(name) || is_of_go_library(name) ||
           strcmp(name, "_start") == 0 || has_any(name, methods) || is_python_library;
}

bool pfl_is_interpreter(const char *module)
{
    return strcmp(module, "node") == 0 || strcmp(module, "java") == 0 || strcmp(module, "dotnet") == 0 ||
           starts_with_any(module, WORDS("libnode.", "libjvm.", "libjava.", "libjli.", "libnio.", "libnet.",
                                         "libpython", "python3", "libcoreclr.", "libclrjit.", "libhostfxr.",
                                         "libhostpolicy.", "libSystem.", "System."));
}

// A JIT also names its stubs, which have no source file, class or assembly.
static bool is_script(const char *name)
{
    return !starts_with_any(name, WORDS("Builtin:", "BytecodeHandler:", "Stub")) &&
           (strpbrk(name, "./") || strstr(name, "] "));
}

struct judged {
    uint8_t rank, kind, runtime;
    bool is_python, is_openmp;
};

static struct judged judge(const struct pfl_dict *names, struct pfl_function function, struct pfl_str binary_kind)
{
    const char *name = pfl_dict_cstr(names, function.name);
    bool in_kernel = pfl_str_is(binary_kind, "kernel"), is_jit = pfl_str_is(binary_kind, "jit");
    const char *module = pfl_dict_cstr(names, function.module);
    struct judged judged = {RANK_OWN, PFL_DOES_WAIT, pfl_runtime_of_frame(name, module),
                            pfl_str_starts(pfl_cstr(name), "py::"), starts_with_any(module, WORDS("libgomp"))};
    if (in_kernel)
        judged.rank = RANK_KERNEL;
    else if (pfl_is_runtime_function(name, module))
        judged.rank = RANK_RUNTIME;
    else if (pfl_is_interpreter(module))
        judged.rank = RANK_INTERPRETER;
    else if (function.unnamed || function.binary == PFL_NONE)
        judged.rank = RANK_UNNAMED;
    else if (is_jit)
        judged.rank = is_script(name) ? RANK_SCRIPT : RANK_RUNTIME;
    for (size_t i = 0; judged.rank <= RANK_INTERPRETER && !judged.kind && i < COUNT_OF(signs); i++)
        if (has_any(name, in_kernel ? signs[i].in_kernel : signs[i].in_runtime))
            judged.kind = signs[i].kind;
    return judged;
}

static pfl_error *judge_functions(const struct pfl_costs *costs, struct judged *out)
{
    const struct pfl_dict *names = &costs->study->source->names;
    SCOPED_MAP(kinds);
    for (size_t i = 0; i < costs->binaries.rows; i++)
        TRY(pfl_map_put(&kinds, 0, binaries_get(&costs->binaries, i).binary, binaries_get(&costs->binaries, i).kind));
    for (size_t i = PFL_FIRST_FUNCTION; i < costs->functions.list.count; i++) {
        struct pfl_function function = costs->functions.list.at[i];
        pfl_name kind = pfl_map_get(&kinds, 0, function.binary);
        out[i] = judge(names, function, pfl_dict_str(names, kind == PFL_NONE ? 0 : kind));
    }
    return NULL;
}

// A runtime stands in for the program's function wherever the stack has none with a name.
static pfl_error *name_runtimes(struct pfl_costs *costs, struct pfl_place *places)
{
    uint32_t functions[PFL_RUNTIMES] = {0};
    for (size_t i = PFL_FIRST_STACK; i < costs->stacks.nodes.count; i++) {
        struct pfl_place *place = &places[i];
        if (place->hidden_by == PFL_RUNTIMES || place->waits_rank > RANK_UNNAMED)
            place->hidden_by = PFL_NO_RUNTIME;
        if (!place->hidden_by)
            continue;
        if (!functions[place->hidden_by]) {
            pfl_name name;
            TRY(pfl_intern(&costs->study->source->names, pfl_cstr(pfl_hiding_runtimes[place->hidden_by].name), &name));
            TRY(pfl_functions_region(&costs->functions, name, &functions[place->hidden_by]));
        }
        place->waits_in = functions[place->hidden_by];
    }
    return NULL;
}

pfl_error *pfl_find_places(struct pfl_costs *costs, struct pfl_place **out)
{
    SCOPED_FREE struct judged *functions = NULL;
    TRY(ALLOCATE(functions, costs->functions.list.count));
    TRY(judge_functions(costs, functions));
    TRY(ALLOCATE(*out, costs->stacks.nodes.count));
    for (size_t i = PFL_FIRST_STACK; i < costs->stacks.nodes.count; i++) {
        struct pfl_node node = costs->stacks.nodes.at[i];
        uint32_t function = costs->functions.of_frames.at[node.label];
        struct judged judged = functions[function];
        struct pfl_place place = (*out)[node.parent];
        if (judged.rank != RANK_KERNEL)
            place.in_openmp = judged.is_openmp;
        else if (place.in_openmp && judged.kind == PFL_DOES_LOCK) // Its barriers are bare futexes, often without names.
            judged.kind = PFL_DOES_CONDITION;
        if (place.kind != PFL_DOES_LOCK || judged.kind != PFL_DOES_CONDITION) // Runtimes build locks on conditions.
            place.kind = MAX(place.kind, judged.kind);
        if (judged.is_python) // This Python names its functions, so it hides none further in either.
            place.hidden_by = PFL_RUNTIMES;
        else if (judged.runtime && place.hidden_by != PFL_RUNTIMES)
            place.hidden_by = judged.runtime;
        uint8_t rank = judged.rank == RANK_UNNAMED || judged.rank == RANK_INTERPRETER ? RANK_OWN : judged.rank;
        if (rank && rank >= place.runs_rank) {
            place.runs_in = function;
            place.runs_rank = rank;
        }
        if (judged.rank > RANK_KERNEL && judged.rank >= place.waits_rank) {
            place.waits_in = function;
            place.waits_rank = judged.rank;
        }
        (*out)[i] = place;
    }
    return name_runtimes(costs, *out);
}
