"""Waits in runtimes that keep the program's own function off the stack."""

import pytest
from support.perf_data import PID
from support.perf_scene import MS, WORKER, Scene
from support.perf_views import APP
from support.tool import run, table


def elapsed(path):
    return {(row["name"], row["kind"]): row["duration"] / MS for row in table("wall_time", path)}


@pytest.mark.parametrize(
    ("stack", "name", "advice"),
    [
        (["runtime.futex", "runtime.findRunnable"], "[Go scheduler]", "block profile"),
        (["syscall.Fsync", "main.save", "runtime.main"], "main.save", None),
        (["epoll_pwait", "node::SpinEventLoop"], "[Node event loop]", "awaits"),
        (["waitpid", "JS:build /a/b.js:1:1", "node::SpinEventLoop"], "JS:build /a/b.js:1:1", None),
        (["JVM_Sleep", "Interpreter"], "[interpreted Java]", "flight recording"),
        (["JVM_Sleep", "Interpreter", "void App.handle()"], "void App.handle()", None),
        (["void [System.Private.CoreLib] System.A::Wait()", "void [P] App::Nap()"], "void [P] App::Nap()", None),
        (["nanosleep", "_PyEval_EvalFrameDefault"], "[Python code]", "3.12"),
        (["nanosleep", "_PyEval_EvalFrameDefault", "py::nap:/a/b.py"], "py::nap:/a/b.py", None),
        (["nanosleep", "_PyEval_EvalFrameDefault", "py::get:/usr/lib/python3.12/queue.py"], "nanosleep", None),
    ],
)
def test_a_runtime_is_named_only_where_no_function_of_the_program_is(tmp_path, stack, name, advice):
    scene = Scene()
    leaf, *callers = scene.name(tmp_path, *stack)
    scene.compute(PID, 0x10, 10, 20)
    scene.wait(PID, leaf, 20, 120, callers=[APP + caller for caller in callers])
    path = scene.end(tmp_path, 120)
    assert [(function, time) for (function, kind), time in elapsed(path).items() if kind != "running"] == [(name, 100)]
    text = " ".join(run("report", path).stdout.split())
    assert ("The program waits 100 ms" in text and advice in text) if advice else "The program waits" not in text


def test_a_go_program_waits_only_while_none_of_its_threads_runs(tmp_path):
    scene = Scene()
    futex, scheduler, work = scene.name(tmp_path, "runtime.futex", "runtime.schedule", "main.work")
    scene.compute(PID, work, 10, 20)
    scene.start(WORKER, 19)
    scene.wait(PID, futex, 20, 120, callers=[APP + scheduler])
    scene.wait(WORKER, futex, 20, 50, callers=[APP + scheduler])
    scene.compute(WORKER, work, 50, 110)
    scene.wait(WORKER, futex, 110, 120, callers=[APP + scheduler])
    assert elapsed(scene.end(tmp_path, 120)) == {("main.work", "running"): 70, ("[Go scheduler]", "poll"): 40}


def scene_of(folder, stack):
    """The first thread waits in the stack, innermost first, until a worker wakes it after a sleep in `nap`."""
    scene = Scene()
    sleep, nap, leaf, *callers = scene.name(folder, "__nanosleep", "app.nap", *stack)
    scene.compute(PID, 0x10, 10, 20)
    scene.start(WORKER, 19)
    scene.wait(PID, leaf, 20, 120, callers=[APP + caller for caller in callers])
    scene.wait(WORKER, sleep, 20, 119, callers=[APP + nap])
    scene.wake(WORKER, PID, 120)
    return scene.end(folder, 120)


@pytest.mark.parametrize(
    ("name", "owner"),
    [
        ("void std::this_thread::sleep_for<long, std::ratio<1l, 1l> >(a.b const&)", "library"),
        ("wait<a.b()::<lambda()> >", "library"),
        ("os/exec.(*Cmd).Wait", "library"),
        ("net/http.(*Client).Do", "library"),
        ("io.ReadAll", "library"),
        ("std::vector<int, std::allocator<int> > load<int>(a.b)", "program"),
        ("network/client.Dial", "program"),
        ("sort.part.0", "program"),
    ],
)
def test_a_wait_goes_by_the_program_and_not_by_a_library_that_is_compiled_into_it(tmp_path, name, owner):
    rows = table("wall_time", scene_of(tmp_path, ["__read", name, "main.caller"]))
    assert rows[0]["waiter"] == (name if owner == "program" else "main.caller")


@pytest.mark.parametrize(
    ("stack", "words"),
    [
        (["pthread_mutex_lock", "app.f"], "for a lock; meanwhile its holder"),
        (
            ["__lll_lock_wait", "std::__atomic_futex_unsigned_base::_M_wait()", "app.f"],
            "for a condition; meanwhile the",
        ),
        (["__lll_lock_wait", "std::sync::mpmc::list::Channel<T>::recv", "app.f"], "for a condition; meanwhile the"),
        (
            ["PyThread_acquire_lock_timed", "_PyEval_EvalFrameDefault"],
            "for a lock or a condition, in Python code; meanwhile the thread that woke it",
        ),
    ],
)
def test_only_a_lock_has_a_holder(tmp_path, stack, words):
    assert words in " ".join(run("report", scene_of(tmp_path, stack)).stdout.split())
