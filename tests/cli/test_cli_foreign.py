"""Other profilers' files that we do not read are named, with a way on."""

import cProfile
import gzip
import json

import pytest
from support.otf2_archive import Archive
from support.tool import run, table

FRAMES = "\t    1197 leaf+0x27 (/srv/app)\n\t    1299 main+0x9 (/srv/app)\n\n"
FILES = {
    "callgrind": [
        "# callgrind format\nevents: Ir\n",
        "version: 1\ncreator: xdebug\n\nevents: Time\n\nfl=a.php\nfn=f\n1 2\n",
    ],
    "perf script": [
        f"app   781  1210.480182:     500000 cpu-clock:u: \n{FRAMES}" * 3,
        f"# ========\n# cmdline : perf record\n#\nWeb Content 7/9 [003] 12.5: cycles:\n{FRAMES}",
        "# ========\n# captured on: today\n" + "# sibling threads : 0,1\n" * 300,
        "   swapper     0 [000] 99.000001: sched:sched_switch: prev_comm=swapper prev_pid=0\n",
    ],
    "Firefox": [
        json.dumps({"libs": [{"name": "xul", "debugName": "xul"}] * 500, "meta": {}}),
        json.dumps({"label": "", "duration": 7.5, "markers": [], "profile": {}}),
    ],
    "pprof's old formats": [
        "heap profile: 1: 64 [2: 128] @ heap/1048576\n1: 64 [2: 128] @ 0x4a1 0x4b2\n",
        "goroutine profile: total 4\n4 @ 0x4a1 0x4b2\n",
        "--- mutex:\ncycles/second=1000\n",
        "\0" * 8 + "\3" + "\0" * 15 + "\x10\x27" + "\0" * 14,
    ],
    "trace.dat": ["\x17\x08Dtracing6\0\0\x08"],
    "node --prof": ["v8-version,11,3,244,8,-node.38,0\nv8-platform,linux,linux\n"],
}


def assert_named(name, *arguments, **options):
    message, hint = run("report", *arguments, status=1, **options).stderr.splitlines()[:2]
    assert name in message and "does not read" in message and hint.startswith("  hint: ")


@pytest.mark.parametrize(
    ("name", "text"), [(name, text) for name in FILES for text in FILES[name]], ids=lambda text: text[:12]
)
def test_it_is_named_also_packed_piped_or_alone_in_a_folder(tmp_path, name, text):
    (tmp_path / "download").write_bytes(gzip.compress(text.encode()))
    assert_named(name, tmp_path / "download")
    assert_named(name, "-", input=text.encode())
    assert_named(name, tmp_path)


def test_pythons_own_profiler(tmp_path):
    cProfile.run("sorted(range(9))", str(tmp_path / "out.prof"))
    assert_named("cProfile", tmp_path / "out.prof")


@pytest.mark.parametrize("name", ["Firefox", "Perfetto"])
def test_our_own_exports(tmp_path, name):
    archive = Archive(tmp_path / "run")
    archive.location(0).call(0, 10, "main")
    run("export", name.lower(), archive.write(), "-o", tmp_path / "out")
    assert_named(name, tmp_path / "out")


@pytest.mark.parametrize(
    "text",
    ["events: 3 today\nall fine\n", "\nNotes\n\nnone\n", '{"meta": {"interval": 5}}', "build 12 took 1.5: see: log\n"],
)
def test_control_other_text_is_given_no_name(tmp_path, text):
    (tmp_path / "in").write_text(text)
    assert "unknown format" in run("report", tmp_path / "in", status=1).stderr


def test_beside_results_it_is_passed_over_without_a_word(tmp_path):
    (tmp_path / "callgrind.out").write_text(FILES["callgrind"][0])
    (tmp_path / "times.csv").write_text("benchmark,value,unit\nparse,1,s\nparse,2,s\n")
    assert len(table("sources", tmp_path)) == 1 and not run("report", tmp_path).stderr
