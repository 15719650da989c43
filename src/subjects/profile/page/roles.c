#include "subjects/profile/page/roles.h"

#include <fnmatch.h>
#include <stdio.h>

#include "subjects/profile/waiting/places.h"

enum { LONGEST_NAME = 256, OWN_WORK_PARTS = 10 };

// clang-format off
static const char *const start_up[] = {
    // C and C++, on glibc, musl and Android.
    "_start", "_start_c", "_start_main", "__libc_start_*", "libc_start_main_stage2", "__libc_init", "_dl_start_user",
    "start_thread", "thread_start", "__start_thread", "__pthread_start*", "clone", "clone3", "__clone", "__clone3",
    "__GI___clone*", "execute_native_thread_routine", "gomp_thread_start", "*std::thread::_State_impl<*",
    "*std::thread::_Invoker<*", "*std::__invoke*", "*std::__1::__thread_proxy*",
    // GCC gives no scope to templates that are inlined around a lambda.
    "_M_invoke<*", "__invoke<*", "__invoke_impl<*", "__invoke_r<*",
    // Those of them that have no symbol.
    "libc.so*+0x*", "libc-*.so+0x*", "libpthread*+0x*", "libstdc++*+0x*", "libgomp*+0x*",
    // Rust.
    "std::rt::*", "std::panicking::try*", "std::panicking::catch_unwind*", "std::panic::catch_unwind*",
    "*__rust_begin_short_backtrace*", "*core::ops::function::*call_once*", "*AssertUnwindSafe*call_once*",
    "*std::sys::*::thread_start", "std::thread::*spawn_unchecked*", "__rust_try",
    // Go, Python, Java and Node.
    "runtime.goexit*", "runtime.main", "Py_BytesMain", "Py_RunMain", "pymain_*", "ThreadJavaMain", "JavaMain",
    "java.lang.Thread.run", "java.lang.Thread.runWith", "(root)", "processTimers", "listOnTimeout",
    "StubRoutines (*", "JS:* node:internal/main/*", "JS:* node:internal/modules/*",
    // The kernel's ways in.
    "entry_SYSCALL_*", "do_syscall_64", "x64_sys_call", "ret_from_fork*", "kthread", "el0t_64_sync*", "el0_svc*",
    "do_el0_svc", "invoke_syscall*", "secondary_startup_64*", "common_startup_64",
};
// clang-format on

enum pfl_role pfl_role_of(struct pfl_str name, struct pfl_str module, int64_t self, int64_t total)
{
    char own[LONGEST_NAME], file[LONGEST_NAME];
    snprintf(own, sizeof own, "%.*s", (int)name.size, name.at ? name.at : "");
    snprintf(file, sizeof file, "%.*s", (int)module.size, module.at ? module.at : "");
    bool is_systems = !*file || pfl_is_runtime_function("", file) || pfl_str_starts(module, "[kernel") ||
                      pfl_str_starts(module, "node:");
    for (size_t i = 0; i < COUNT_OF(start_up); i++) {
        // A program may have a `clone` or a `kthread` of its own.
        bool is_plain_word = !strpbrk(start_up[i], "_*.(J");
        if (fnmatch(start_up[i], own, 0) == 0 && (!is_plain_word || is_systems))
            return self <= total / OWN_WORK_PARTS ? PFL_ROLE_START_UP : PFL_ROLE_LIBRARY;
    }
    if (pfl_is_interpreter(file))
        return PFL_ROLE_INTERPRETER;
    bool is_kernel = pfl_str_starts(module, "[kernel") || pfl_str_starts(module, "vmlinux");
    return is_kernel || *own == '[' || pfl_is_runtime_function(own, file) ? PFL_ROLE_LIBRARY : PFL_ROLE_OWN;
}
