"""Recordings of many modules, none of which is on this machine."""

import threading

import pytest
from support.breakpad import debug_id, files_under, member, sym, write_folder, write_zip
from support.breakpad_server import in_turn, reply, stall, whole
from support.perf_data import Recording
from support.tool import run, table


class Module:
    def __init__(self, number, name=None):
        self.name = name or f"lib{number}.so"
        self.build_id = bytes([number + 1] * 20)
        self.start = 0x7F0000000000 + (number << 20)
        self.member = member(self.name, debug_id(self.build_id))
        body = f"FILE 0 {number}.c\nINLINE_ORIGIN 0 inner{number}\nFUNC 100 20 0 outer{number}\n"
        self.text = sym(body + "INLINE 0 7 0 0 110 8\n110 8 9 0\n", self.name, debug_id(self.build_id))


MODULES = [Module(number) for number in range(20)]


def record(folder, modules, sampled=None):
    """One sample in the inlined function of each module."""
    recording = Recording()
    for module in modules:
        recording.mmap(module.start, 0x1000, f"/absent/{module.name}", build_id=module.build_id)
    for time, module in enumerate(modules[:sampled], 1):
        recording.sample(module.start + 0x110, time)
    return recording.write(write_folder(folder, {}))


def leaves(*arguments):
    return {row["name"] for row in table("profile", *arguments) if row["count"]}


def serve(server, modules):
    for module in modules:
        server.play(module.member, whole(module.text))


def test_a_zip_gives_inlined_frames_and_lines(tmp_path):
    store = write_zip(tmp_path / "symbols.zip", {module.member: module.text for module in MODULES})
    frames = table("frames", record(tmp_path, MODULES[:1]), "--symbols", store)
    assert {(row["function"], row["file"], row["line"]) for row in frames} == {
        ("outer0", "0.c", 7),
        ("inner0", "0.c", 9),
    }


def test_salvage_goes_on_without_a_zip_that_is_cut(tmp_path):
    store = write_zip(tmp_path / "symbols.zip", {MODULES[0].member: MODULES[0].text})
    store.write_bytes(store.read_bytes()[:-9])
    command = ["export", "firefox", record(tmp_path, MODULES[:1]), "--symbols", store, "-o", tmp_path / "out.zip"]
    assert "stops before its directory" in run(*command, status=1).stderr and not (tmp_path / "out.zip").exists()
    assert "stops before its directory" in run(*command, "--salvage").stderr and (tmp_path / "out.zip").exists()


@pytest.mark.threaded
def test_each_sampled_module_is_asked_for_once_for_all_recordings(tmp_path, server):
    serve(server, MODULES[:10])
    for run_number in range(4):
        record(tmp_path / "runs" / str(run_number), MODULES, sampled=12)
    names = leaves(tmp_path / "runs", "--symbol-server", server.url, "--threads", 4)
    assert {name for name in names if "inner" in name} == {f"inner{number}" for number in range(10)}
    assert sorted(server.paths) == sorted(f"/{module.member}" for module in MODULES[:12])


@pytest.mark.threaded
def test_downloads_run_in_parallel_even_on_one_thread(tmp_path, server, monkeypatch):
    monkeypatch.setenv("PERFLOOM_SYMBOL_TIMEOUT_MS", "60000")
    all_here = threading.Barrier(4, timeout=20)
    for module in MODULES[:4]:
        server.play(module.member, in_turn(lambda handler: all_here.wait(), whole(module.text)))
    names = leaves(record(tmp_path, MODULES[:4]), "--symbol-server", server.url, "--threads", 1)
    assert names == {f"inner{number}" for number in range(4)}


@pytest.mark.threaded
@pytest.mark.parametrize(("how", "tries"), [(stall, 2), (reply(503), 4)], ids=["stall", "503"])
def test_a_dead_server_is_given_up(tmp_path, server, monkeypatch, how, tries):
    monkeypatch.setenv("PERFLOOM_SYMBOL_TIMEOUT_MS", "200")
    server.otherwise = how
    done = run("table", "profile", record(tmp_path, MODULES), "--symbol-server", server.url)
    assert "lib19.so" in done.stdout and done.stderr
    assert len(set(server.paths)) <= 10 and len(server.paths) <= 10 * tries


def test_one_module_that_fails_does_not_cost_the_others(tmp_path, server):
    serve(server, MODULES[1:])
    server.play(MODULES[0].member, reply(500))
    names = leaves(record(tmp_path, MODULES), "--symbol-server", server.url)
    assert {name for name in names if "inner" in name} == {f"inner{number}" for number in range(1, 20)}


def test_names_in_a_recording_stay_inside_the_cache(tmp_path, server, cache):
    modules = [Module(0, ".."), Module(1, "."), Module(2, "..\\up"), Module(3, "../../up.so")]
    serve(server, modules)
    kept = Module(3, "up.so")
    serve(server, [kept])
    assert "inner3" in leaves(record(tmp_path, modules), "--symbol-server", server.url)
    assert server.paths == [f"/{kept.member}"]
    assert files_under(tmp_path) == [f"cache/perfloom/symbols/{kept.member}", "perf.data"]


def test_without_a_build_id_only_a_lone_file_is_taken(tmp_path, server):
    module, other_build = Module(0), Module(1, "lib0.so")
    module.build_id = None
    path, store = record(tmp_path, [module]), write_folder(tmp_path / "store", {module.member: module.text})
    assert leaves(path, "--symbols", store) == {"inner0"}
    write_folder(store, {other_build.member: other_build.text})
    assert not any("inner" in name for name in leaves(path, "--symbols", store, "--symbol-server", server.url))
    assert server.paths == []
