"""Folded stacks as an input: what is read, what is refused, and what is not taken for them."""

import gzip
import random
from collections import Counter

import pytest
from support.perf_data import Recording
from support.tool import diagnostics, report, run, table

STACKS = "app;main;parse 30\napp;main;operator new(unsigned long) 12\napp;main 8\n"
NAMES = ["main", "run", "stage two", "größe", "std::map<int, long>::at(int const&)", "[unknown]", "a.b$1:.c", "0x7f1a"]


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return path


def costs(*arguments):
    return {row["name"]: (row["self"], row["total"]) for row in table("profile", *arguments)}


def sources(*arguments):
    return [row["path"].rsplit("/", 1)[-1] for row in table("sources", *arguments)]


@pytest.mark.parametrize("seed", range(20))
def test_random_stacks_add_up_and_export_as_they_came(tmp_path, seed):
    chance = random.Random(seed)
    lines = [
        (("app", *chance.choices(NAMES, k=chance.randint(1, 12))), chance.randint(1, 10 ** chance.randint(1, 15)))
        for _ in range(chance.randint(1, 300))
    ]
    end = chance.choice(["\n", "\r\n", "\r", " \n\n"])
    text = "".join(f"{';'.join(stack)} {weight}{end}" for stack, weight in lines)
    path = tmp_path / "download"
    data = text.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))
    path.write_bytes(gzip.compress(data) if seed % 4 == 0 else data)
    own, total, merged = Counter(), Counter(), Counter()
    for stack, weight in lines:
        own[stack[-1]] += weight
        total.update(dict.fromkeys(stack, weight))
        merged[";".join(stack)] += weight
    assert costs(path) == {name: (own[name], total[name]) for name in total}
    assert run("export", "folded", path).stdout.splitlines() == [f"{stack} {sum}" for stack, sum in merged.items()]


def test_a_line_counts_as_many_samples_as_it_weighs_and_has_no_time(tmp_path):
    path = write(tmp_path / "stacks.txt", STACKS.replace("30", "3000"))
    tables = report(path)
    assert [(row["metric"], row["count"], row["start"]) for row in tables["summary"]] == [("weight", 3020, None)]
    assert tables["findings"] == []
    assert run(path.name, cwd=tmp_path).stdout.splitlines()[0] == "stacks.txt   a total weight of 3,020"
    assert [(row["time"], row["weight"]) for row in table("samples", path)] == [(None, 3000), (None, 12), (None, 8)]
    assert "no events with a time" in run("report", path, "--to", "1s", status=2).stderr
    assert [row["rule"] for row in report(write(path, STACKS))["findings"]] == ["few_samples"]


def test_marks_and_places_are_not_part_of_a_name(tmp_path):
    path = write(tmp_path / "a.folded", "# note\nrun_[j];step_[i];read_[k] 3\nwork (lib/job.py:12);f(a::b) 2\n 4\n")
    columns = "function", "module", "file", "line", "inline_depth"
    assert [tuple(map(row.get, columns)) for row in table("frames", path)] == [
        ("run", None, None, None, 0),
        ("step", None, None, None, 1),
        ("read", "[kernel]", None, None, 0),
        ("work", "job.py", "lib/job.py", 12, 0),
        ("f(a::b)", None, None, None, 0),
        ("[no stack]", None, None, None, 0),
    ]


def test_weights_that_are_too_large_for_counts_are_no_samples(tmp_path):
    tables = report(write(tmp_path / "a.folded", "main;parse 3000000\nmain 250000\n"))
    assert [(row["count"], row["total"]) for row in tables["summary"]] == [(0, 3_250_000)]
    assert tables["findings"] == []


@pytest.mark.parametrize(
    ("text", "frame"),
    [
        ("main;work (lib/job.py)", ("work", "lib/job.py", None)),
        ("main;block in work - lib/job.rb:12", ("block in work", "lib/job.rb", 12)),
        ("P7;T0:7;/lib/job.py:Job.work:12", ("Job.work", "/lib/job.py", 12)),
        ("all-threads; app::work:src/main.rs:12", ("app::work:src/main.rs:12", None, None)),
        ("main;operator - (int)", ("operator - (int)", None, None)),
    ],
    ids=["py-spy", "rbspy", "Austin", "tracing-flame", "C++"],
)
def test_each_writers_frames(tmp_path, text, frame):
    leaf = table("frames", write(tmp_path / "download", f"{text} 3\n"))[-1]
    assert (leaf["function"], leaf["file"], leaf["line"]) == frame


def test_fractions_count_in_millionths(tmp_path):
    path = write(tmp_path / "a.folded", "main 2\nmain;a 0.0015\nmain;b 1e+03\n")
    assert costs(path) == {"main": (2_000_000, 1_002_001_500), "a": (1500, 1500), "b": (10**9, 10**9)}
    assert [row["metric"] for row in table("metrics", path)] == ["millionths"]
    assert costs(write(path, "main;a 2.0\n"))["a"] == (2, 2)


def test_a_first_line_may_be_longer_than_what_detection_sees(tmp_path):
    path = write(tmp_path / "download", ";".join(f"org/example/Layer{n}.handle" for n in range(900)) + " 7\n")
    assert costs(path)["org/example/Layer899.handle"] == (7, 7)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (STACKS + "app;main\n" + STACKS, "line 4: its last word is no weight"),
        (STACKS + "app;main -3\n", "line 4: its last word is no weight"),
        (STACKS + "app;main 1,500\n", "line 4: its last word is no weight"),
        (STACKS * 99 + "app;m\0\0\0in 3\n", "line 298: it holds a zero byte"),
        (STACKS + "app;ma", "line 4: the file ends before its weight"),
        (STACKS + f"app {2**63}\n", "line 4: the weight is past the limit"),
        (f"a;b {2**62}\n" * 2, "add up to more than the limit"),
        ("app;main 3 4\napp;main;parse 0 7\n", "differential"),
        ("# nothing\n", "no line ends in a weight"),
    ],
)
def test_what_is_wrong_is_named(tmp_path, text, said):
    message = run("report", write(tmp_path / "a.folded", text), status=1).stderr
    assert "a.folded" in message and said in message and "hint" in message


def test_salvage_leaves_out_only_the_bad_lines(tmp_path):
    path = write(tmp_path / "a.folded", STACKS + "junk\n" + STACKS + "app;ma")
    assert costs(path, "--salvage")["app"] == (0, 100)
    assert diagnostics(path, "--salvage") == {"corrupt": 1, "truncated": 1}


OTHER_TEXTS = {
    "prose": "It was slow; we tried again with 16\nIt was still slow; so we went to 32\n",
    "counts": "apples 3\npears 4\nplums 12\n",
    "dated log": "2026-03-01 10:00:00 worker;job done 15\n2026-03-01 10:00:00 worker;job done 16\n",
    "fields": "INFO;2026-03-01 10:00:00;retry 1\nINFO;2026-03-01 10:00:02;retry 2\n",
    "colours": "\033[1;32mpassed\033[0m 12\n\033[1;31mfailed\033[0m 0\n",
    "addresses": "Ann;Main Street 12\nBob;High Street 4\n",
    "settings": "job;size=4;took 12\njob;size=8;took 19\n",
    "shell": "cd build;sleep 5\nmake\nexit 0\n",
    "script": "".join(f"var a{n}=f({n});" for n in range(900)),
}


@pytest.mark.parametrize("kind", OTHER_TEXTS)
def test_other_text_is_not_taken_for_stacks(tmp_path, kind):
    assert "unknown format" in run("info", write(tmp_path / "download", OTHER_TEXTS[kind]), status=1).stderr


def test_the_name_or_the_option_settles_a_doubt(tmp_path):
    expected = {"apples": (3, 3), "pears": (4, 4), "plums": (12, 12)}
    assert costs(write(tmp_path / "a.collapsed", OTHER_TEXTS["counts"])) == expected
    assert costs(write(tmp_path / "a.txt", OTHER_TEXTS["counts"]), "--input-format", "folded") == expected


def test_a_search_takes_stacks_but_not_a_log_of_their_shape(tmp_path):
    for name in "a.txt", "b.folded", "server.log", "notes.txt":
        write(tmp_path / name, STACKS)
    assert sources(tmp_path) == ["a.txt", "b.folded"]


@pytest.mark.parametrize("text", [STACKS, ""], ids=["whole", "just made by the shell"])
def test_a_search_does_not_count_a_recording_twice(tmp_path, text):
    recording = Recording()
    recording.sample(0x1000, 50)
    (tmp_path / "perf.data").write_bytes(recording.as_file())
    export = write(tmp_path / "exports/out.folded", text)
    assert sources(tmp_path) == ["perf.data"]
    assert "out.folded: passed over" in run("table", "sources", tmp_path).stderr
    if text:
        assert sources(tmp_path, export) == ["perf.data", "out.folded"]
        assert sources(tmp_path, "--input-format", "folded") == ["out.folded"]


def test_exporting_a_folder_into_itself_twice_gives_the_same(tmp_path):
    write(tmp_path / "a.folded", STACKS)
    for _ in range(2):
        run("export", "folded", tmp_path, "-o", tmp_path / "all.folded")
        assert (tmp_path / "all.folded").read_text() == STACKS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_repeated_byte_order_marks_are_not_part_of_the_first_name(tmp_path, encoding, pack):
    path = tmp_path / "download"
    path.write_bytes(pack(("\ufeff" * 3 + STACKS).encode(encoding)))
    assert run("export", "folded", path).stdout == STACKS
