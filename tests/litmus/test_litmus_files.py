"""Which files are traces, which belong together, and what labels they get."""

import ast
import gzip
import json
import pprint
import random
import shutil
import struct

import pytest
from support import litmus_overheads as ft
from support.litmus_schedules import Schedule, random_schedule
from support.tool import diagnostics, run, table


def sources(*inputs):
    return [(row["path"].rsplit("/", 1)[-1], row["format"]) for row in table("sources", *inputs)]


def labels(*inputs):
    return [row["labels"] for row in table("sources", *inputs)]


@pytest.fixture
def trace(tmp_path):
    return ft.write(tmp_path / "ft.bin", ft.pairs([10] * 20))


def test_both_kinds_are_known_by_content(tmp_path):
    ft.write(tmp_path / "st-0.bin", ft.pairs([10] * 20))
    random_schedule(1).write(tmp_path, "ft{}.bin")
    assert sources(tmp_path) == [("ft0.bin", "sched-trace"), ("st-0.bin", "feather-trace")]


IMPOSTORS = {
    "noise": random.Random(1).randbytes(4800),
    "zeros": bytes(4800),
    "ones": b"\1" * 4800,
    "counter": b"".join(struct.pack("<QQ", 5, i) for i in range(300)),
    "integers": struct.pack("<1200i", *[1 + i % 7 for i in range(1200)]),
    "lines": b"".join(b"12345678%cbcdefg\n" % (48 + i) for i in range(70)),
    "blanks": (b"\t" + b" " * 22 + b"\n") * 200,
    "short": b"hello\n",
    "program": b"\177ELF" + ft.encode(ft.numbered(ft.pairs([10] * 20)))[4:],
}


@pytest.mark.parametrize("kind", IMPOSTORS)
def test_other_files_are_refused_whatever_their_name(tmp_path, kind):
    paths = [tmp_path / name for name in ("data", "ft.bin", "st-0.bin")]
    for path in paths:
        path.write_bytes(IMPOSTORS[kind])
    errors = run(*paths, status=1).stderr
    assert errors.count("unknown format") == 3
    assert kind == "program" or all(name in errors for name in ("perf.data", "Darshan", "LITMUS^RT"))


def test_noise_of_any_length_is_passed_over(tmp_path, trace):
    rng = random.Random(2)
    for size in range(400):
        (tmp_path / f"{size}.bin").write_bytes(rng.randbytes(size))
    assert sources(tmp_path) == [("ft.bin", "feather-trace")]


def test_tiny_and_empty_files_go_by_name(tmp_path):
    ft.write(tmp_path / "ft.bin", [ft.Record(208, 5)])
    for name in ("a.ft", "n=4.bin", "notes.bin", "schedule_n=4_cpu=0.bin"):
        (tmp_path / name).touch()
    assert sources(tmp_path) == [
        ("a.ft", "feather-trace"),
        ("ft.bin", "feather-trace"),
        ("n=4.bin", "feather-trace"),
        ("schedule_n=4_cpu=0.bin", "sched-trace"),
    ]
    done = run("table", "overheads", tmp_path)
    assert done.stderr.count("the trace is empty") == 3 and "RELEASE_LATENCY" in done.stdout
    assert diagnostics(tmp_path / "notes.bin", "--input-format", "feather-trace") == {"empty_trace": 1}


def test_a_torn_record_is_a_warning_and_the_input_stays_as_it_is(trace):
    data = trace.read_bytes() + b"\1\2\3"
    trace.write_bytes(data)
    trace.chmod(0o444)
    done = run("table", "overheads", trace, "--columns", "count", "--format", "csv")
    assert done.stdout == "count\n20\n" and "torn" in done.stderr and "byte 672: 3 of 16 bytes" in done.stderr
    assert trace.read_bytes() == data


@pytest.mark.parametrize("filling", [bytes(48), random.Random(1).randbytes(48)], ids=["zeros", "noise"])
def test_overwritten_records_are_a_warning(trace, filling):
    data = ft.encode(ft.numbered(ft.pairs([10] * 20), first=5000))
    trace.write_bytes(data[:160] + filling + data[208:])
    counts = diagnostics(trace)
    assert counts["stray_records"] == 3 and counts.get("lost_records", 0) <= 3


def test_a_missing_cpu_is_a_warning(tmp_path):
    (random_schedule(3).write(tmp_path) / "st-1.bin").unlink()
    assert diagnostics(tmp_path)["missing_cpus"] == 1


def test_a_trace_through_a_pipe(trace):
    assert table("overheads", "-", input=gzip.compress(trace.read_bytes()))[0]["count"] == 20


@pytest.mark.parametrize(
    "patterns",
    [
        ["st-a-{}.bin", "st-b-{}.bin"],
        ["st-{}.bin", "st-1-{}.bin"],
        ["schedule_trace=1_cpu={}.bin", "schedule_trace=2_cpu={}.bin"],
        ["schedule_cpu={}_n=1.bin", "schedule_cpu={}_n=2.bin"],
        ["one/cpu{}", "two/cpu{}"],
    ],
)
def test_the_files_of_a_run_are_one_source_however_they_are_named(tmp_path, patterns):
    for seed, pattern in enumerate(patterns):
        random_schedule(seed, tasks=2 + seed, jobs=9).write((tmp_path / pattern).parent, pattern.split("/")[-1])
    files = sorted((path for path in tmp_path.rglob("*") if path.is_file()), key=lambda path: path.name[::-1])
    for inputs in ([tmp_path], files):
        assert sorted((row["tasks"], row["cpus"]) for row in table("schedule", *inputs)) == [(2, 3), (3, 3)]


def test_two_files_of_one_cpu_are_two_runs(tmp_path):
    for name in ("first", "second"):
        Schedule().task(5, 1, 10).job(5, 2, 0, 10, 1, 2).write(tmp_path, name)
    assert len(sources(tmp_path)) == 2


def test_a_run_with_an_idle_cpu_and_a_wrapped_file(tmp_path):
    expected = table("jobs", random_schedule(3).write(tmp_path))
    (tmp_path / "st-1.bin.gz").write_bytes(gzip.compress((tmp_path / "st-1.bin").read_bytes()))
    (tmp_path / "st-1.bin").unlink()
    (tmp_path / "st-3.bin").touch()
    assert table("jobs", tmp_path) == expected and "empty_trace" not in diagnostics(tmp_path)


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_params_are_found_in_an_archive(tmp_path, kind):
    ft.write(tmp_path / "runs/a/ft.bin", ft.pairs([10] * 20))
    random_schedule(1, jobs=5).write(tmp_path / "runs/a")
    (tmp_path / "runs/a/params.py").write_text("{'tasks': 4}")
    assert labels(shutil.make_archive(tmp_path / "runs", kind, tmp_path / "runs")) == [{"tasks": 4}] * 2


def test_names_add_to_params_and_override_them(tmp_path):
    (tmp_path / "params.py").write_text("{'scheduler': 'P-FP', 'n': 1}")
    ft.write(tmp_path / 'overheads_host=a"b_n=08_u=0.5_cpu=3.bin', ft.pairs([10] * 20))
    random_schedule(1, jobs=5).write(tmp_path, "st-n=2-{}.bin")
    assert labels(tmp_path) == [
        {"scheduler": "P-FP", "n": "08", "host": 'a"b', "u": "0.5", "cpu": "3"},
        {"scheduler": "P-FP", "n": "2"},
    ]


def random_value(rng, depth=0):
    text = "".join(rng.choice("ab '\"\\\n\t\0é€😀#,:}") for _ in range(rng.choice([0, 3, 150])))
    plain = [text, rng.randint(-(10**20), 10**20), rng.uniform(-1, 1) * 10 ** rng.randint(-30, 30), True, False, None]
    if depth == 2 or rng.random() < 0.6:
        return rng.choice(plain)
    items = [random_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    return rng.choice([items, tuple(items), {text + str(i): item for i, item in enumerate(items)}])


def test_params_are_read_as_python_reads_them(tmp_path):
    rng = random.Random(3)
    texts = [pprint.pformat({f"k{i}": random_value(rng) for i in range(8)}, width=60) for _ in range(40)]
    texts += [
        "{}",
        "# a comment\r\n\r\n{ 'a' : .5 , # why\r\n \"b\": 1., 'c': 0x1F, 'd': - 1_000, 'e': (2), 'a': +1E3, }\r\n",
        r"""{u'a': r'x\'y', 'b': '''it's
long''', 'c': '\101\x42\u0043', 4: 00.5}""",
    ]
    for number, text in enumerate(texts):
        ft.write(tmp_path / str(number) / "ft.bin", [])
        (tmp_path / str(number) / "params.py").write_bytes(b"\xef\xbb\xbf" * (number % 2) + text.encode())
    assert labels(tmp_path) == [json.loads(json.dumps(ast.literal_eval(text))) for text in texts]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{'a': 1,\n 'b': open('ran', 'w')}", "line 2: 'open' is a call, not a literal"),
        ("{'a': 1,\r\n\r\n 'b': true}", "line 3: 'true' is a name"),
        ("{'a': 2 * 3}", "line 1: expected ',' or '}', but found '*'"),
        ("\nparams = {'a': 1}", "line 2: expected the '{' of a dict literal, but found 'params'"),
        ("{'a': 1}\nprint(1)", "line 2: expected nothing after the dict"),
        ("{'a': 'open\n}", "line 1: a string is not closed"),
        ("{'a': 1,\n", "line 1: expected a value, but the file ends"),
        ("{'a': 1.2.3}", "line 1: '1.2.3' is not"),
        pytest.param("{'a': " + "[" * 9999, "line 1: brackets nest more than 32 deep", id="deep"),
        pytest.param("{}" + " " * 70_000, "is larger than the limit", id="large"),
    ],
)
def test_params_that_are_no_literal_get_line_and_cause(trace, text, cause):
    (trace.parent / "params.py").write_bytes(text.encode())
    assert f"params.py: {cause}" in run(trace, status=1, cwd=trace.parent).stderr
    assert not (trace.parent / "ran").exists()


def test_salvage_goes_on_without_bad_params(trace):
    (trace.parent / "params.py").write_text("{'a': b}")
    assert table("overheads", trace, "--salvage")[0]["count"] == 20


def test_params_alone_are_no_recording(tmp_path):
    (tmp_path / "params.py").write_text("{'scheduler': 'P-FP'}")
    assert "is not a recording" in run(tmp_path, status=1).stderr
    ft.write(tmp_path / "ft.bin", ft.pairs([10] * 20))
    assert sources(*sorted(tmp_path.iterdir())) == [("ft.bin", "feather-trace")]
