#include "subjects/profile/waiting/runtimes.h"

const struct pfl_hiding_runtime pfl_hiding_runtimes[PFL_RUNTIMES] = {
    [PFL_IN_GO] = {"[Go scheduler]", "Go's scheduler",
                   "A goroutine that sleeps, or waits for a lock, a channel or the network, is on no thread, so a "
                   "recording cannot name it. Go's block profile names those that wait for locks and channels."},
    [PFL_IN_NODE] = {"[Node event loop]", "Node's event loop",
                     "A function that awaits a timer or I/O is on no thread, so a recording cannot name it."},
    [PFL_IN_JAVA] = {"[interpreted Java]", "interpreted Java code",
                     "Java names only the methods that it has compiled. A flight recording "
                     "(-XX:StartFlightRecording=filename=run.jfr) names those that wait long for a lock."},
    [PFL_IN_PYTHON] = {"[Python code]", "Python code",
                       "Python names its functions from version 3.12 on, if it was started by `perfloom record` or "
                       "with PYTHONPERFSUPPORT=1."},
    [PFL_IN_DOTNET] = {"[.NET runtime]", "the .NET runtime",
                       "A method that awaits a task is on no thread, and precompiled methods have no names."},
};

enum pfl_runtime pfl_runtime_of_frame(const char *function, const char *module)
{
    struct pfl_str name = pfl_cstr(function);
    if (pfl_str_starts(name, "runtime.mcall") || pfl_str_starts(name, "runtime.mstart") ||
        pfl_str_is(name, "runtime.schedule") || pfl_str_is(name, "runtime.findRunnable"))
        return PFL_IN_GO;
    if ((pfl_str_is(name, "uv_run") || pfl_str_is(name, "uv__io_poll")) && strcmp(module, "node") == 0)
        return PFL_IN_NODE;
    if (pfl_str_starts(name, "node::SpinEventLoop"))
        return PFL_IN_NODE;
    if (strcmp(module, "libcoreclr.so") == 0)
        return PFL_IN_DOTNET;
    if (pfl_str_is(name, "Interpreter"))
        return PFL_IN_JAVA;
    return pfl_str_is(name, "_PyEval_EvalFrameDefault") ? PFL_IN_PYTHON : PFL_NO_RUNTIME;
}

enum pfl_runtime pfl_runtime_named(struct pfl_str name)
{
    size_t runtime = PFL_RUNTIMES - 1;
    while (runtime && !pfl_str_is(name, pfl_hiding_runtimes[runtime].name))
        runtime--;
    return (enum pfl_runtime)runtime;
}
