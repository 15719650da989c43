import http.server
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import threading
import time
from collections import Counter
from pathlib import Path

import pytest
from cli.cli_inputs import write_calls
from support import breakpad_server, mixed
from support.darshan_log import Log
from support.otf2_archive import Archive
from support.perf_data import Recording
from support.tool import BINARY, CORPUS, needs_corpus, query, run, table

pytestmark = mixed.needs_duckdb


def one(sql, *arguments):
    [row] = query(sql, *arguments)
    [value] = row.values()
    return value


def filled(*inputs):
    return sorted({row["table"] for row in table("contents", *inputs)})


def assert_views_equal_tables(*inputs):
    names = filled(*inputs)
    run("query", ";".join(f"copy {name} to '{name}.json'" for name in names), *inputs)
    for name in names:
        rows = table(name, *inputs)
        viewed = [json.loads(line) for line in Path(f"{name}.json").read_text(encoding="utf-8").split("\n") if line]
        for row, other in zip(rows, viewed, strict=True):  # Columns of JSON are text in SQL.
            assert row == {k: json.loads(v) if isinstance(row[k], dict | list) else v for k, v in other.items()}, name


def test_each_view_has_the_rows_of_its_table(job):
    assert len(filled(job)) > 40
    assert_views_equal_tables(job)


@needs_corpus
@pytest.mark.parametrize("pattern", ["darshan/**/*dxt*.darshan", "otf2/**/*.otf2"])
def test_so_has_each_view_of_the_corpus(pattern):
    assert_views_equal_tables(min(CORPUS.glob(pattern), key=lambda path: (path.stat().st_size, path)))


@pytest.mark.parametrize("seed", range(3))
def test_threads_share_a_scan_without_loss(seed):
    """Not for ThreadSanitizer, which cannot see DuckDB's own ordering. unit/test_shared_scan.c is."""
    chance = random.Random(seed)
    names = ["a", "a name of more than twelve bytes", *(f"region {i}" for i in range(1500))]
    expected, inputs = {}, []
    for source in range(3):
        tracks = [
            [([chance.choice(names)], chance.randrange(1, 99)) for _ in range(chance.choice([0, 5, 2500]))]
            for _ in range(chance.randrange(1, 5))
        ]
        inputs.append(write_calls(f"run{source}", *tracks))
        for [name], duration in (call for track in tracks for call in track):
            expected[source, name] = expected.get((source, name), 0) + duration
    rows = query("select source, name, sum(self) as self from slices group by all", *inputs, "--threads", 4)
    assert {(row["source"], row["name"]): row["self"] for row in rows} == expected
    assert query("from slices", *inputs, "--threads", 4) == table("slices", *inputs)


def test_only_the_named_columns_are_decoded(tmp_path):
    """Names need symbols, which are asked of a server."""
    recording = Recording()
    recording.mmap(0x1000, 0x1000, str(tmp_path / "program"), build_id=bytes(range(20)))
    recording.sample(0x1010, 1)
    path = recording.write(tmp_path)
    with breakpad_server.Server() as server:
        run("query", "select sum(weight) from samples", path, "--symbol-server", server.url)
        assert server.paths == []
        run("query", "select function from frames", path, "--symbol-server", server.url)
        assert len(server.paths) == 1


def test_an_archive_and_duckdb_load_side_by_side(job):
    """Each may bring a C++ library."""
    assert one("select count(*) from posix", shutil.make_archive("job", "tar", job)) == 2


def test_a_loss_is_told_once(tmp_path):
    done = run("query", "select count(*) from samples a, samples b, stacks", mixed.profile(tmp_path, lost=3))
    assert done.stderr.count("3 samples were lost") == 1


def test_every_table_is_a_view_however_it_is_named(job):
    scannable = {
        row["table"] for row in map(json.loads, run("table", "--list", "--format", "jsonl").stdout.splitlines())
    }
    of_commands = {"callers", "lines", "symbols", "scaling", "scaling_profile", "summed_profiles"}
    of_commands |= {"callees", "breakdown", "source_lines", "instructions"}
    assert {row["name"] for row in query("show tables", job)} == scannable - of_commands
    assert one("select count(*) from query_table('po' || 'six')", job) == 2
    assert one("select count(*) from query_table($1)", job, "--param", "POSIX") == 2
    assert one("select count(*) from h5d", job) == 0


def test_names_stay_text(tmp_path):
    log = Log()
    names = [b"'; drop view posix; --", b"caf\xe9", "naïve".encode()]
    for name in names:
        log.add("POSIX", name, OPENS=1)
    path = tmp_path / os.fsdecode(b'it\'s \xff "a" log;')
    path.write_bytes(log.encode())
    assert [row["name"] for row in query("select name from posix", path)] == [names[0].decode(), r"caf\xE9", "naïve"]
    assert one("select count(*) from posix where name = $1", path, "--param", names[0].decode()) == 1
    assert one("select path from sources", path).endswith(r"""it's \xFF "a" log;""")
    run("export", "parquet", path, "-o", "it's [a] s3:")
    assert (tmp_path / "it's [a] s3:" / "posix.parquet").read_bytes()[:4] == b"PAR1"


@pytest.mark.parametrize(
    ("expression", "in_json", "in_csv"),
    [
        ("sum(x) from (values (9223372036854775807), (1)) t(x)", 2**63, str(2**63)),
        ("-170141183460469231731687303715884105727", 1 - 2**127, str(1 - 2**127)),
        ("-0.050", -0.05, "-0.050"),
        ("0.1::float", 0.1, "0.1"),
        ("-7::tinyint", -7, "-7"),
        ("null", None, '""'),
        ("'=b'::enum('a', '=b')", "=b", '"\'=b"'),
        ("[1, null]", [1, None], '"[1,null]"'),
        ("[1, 2]::int[2]", [1, 2], '"[1,2]"'),
        ("{'a': ['x'], 'b': 1.5}", {"a": ["x"], "b": 1.5}, '"{""a"":[""x""],""b"":1.5}"'),
        ("map {1: date '1969-12-31'}", {"1": "1969-12-31"}, '"{""1"":""1969-12-31""}"'),
        ("timestamp '1969-12-31 23:59:59.25'", "1969-12-31T23:59:59.250", "1969-12-31T23:59:59.250"),
        ("to_timestamp(1)", "1970-01-01T00:00:01Z", "1970-01-01T00:00:01Z"),
        ("make_timestamp_ns(1)", "1970-01-01T00:00:00.000000001", "1970-01-01T00:00:00.000000001"),
        ("time '24:00:00'", "24:00:00", "24:00:00"),
        ("interval '2 days -1.5 seconds'", "P2DT-1.500S", "P2DT-1.500S"),
        ("'infinity'::date", "infinity", "infinity"),
        ("'ab'::blob", "6162", "6162"),
    ],
)
def test_the_types_of_sql(job, expression, in_json, in_csv):
    assert one(f"select {expression}", job) == in_json
    assert run("query", f"select {expression}", job, "--format", "csv").stdout.splitlines()[-1] == in_csv


def test_columns_of_one_name_are_all_kept(job):
    assert query("select 1 a, 2 a, 3 a_1, 4 a", job) == [{"a": 1, "a_2": 2, "a_1": 3, "a_3": 4}]


@pytest.mark.parametrize(
    ("sql", "value", "expected"),
    [
        ("select count(*) from range(5) where range > $1", "1.6", 3),
        ("select count(*) from range(-4, 0) where range < $1", "-1.6", 3),
        ("select 3 * $1", ".5", 1.5),
        ("select 4 * $1", "25e-2", 1),
        ("select 'v' || $1", "1.50", "v1.50"),
        ("select 'v' || $1", "01.5", "v01.5"),
        ("select 'v' || $1", "12e45", "v12e45"),
        ("select count(*) from (values ('3.1'), ('3.10'), ('x')) t(v) where v = $1", "3.10", 1),
    ],
)
def test_a_fraction_is_not_rounded_and_text_is_not_changed(job, sql, value, expected):
    assert one(sql, job / "job.darshan", f"--param={value}") == expected


def test_limits_scripts_and_plans(job):
    assert query("from range(5000)", job, "--limit", 2050) == [{"range": i} for i in range(2050)]
    assert "and 60 more rows" in run("query", "from range(100)", job).stdout
    assert one("create table t as from posix; select sum(POSIX_WRITES) + $1::int from t", job, "--param", 1) == 31
    assert any("PERFLOOM_SCAN" in row["plan"].upper() for row in query("explain from posix", job))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["selct 1"], 'syntax error at or near "selct"\n  LINE 1: selct 1\n          ^'),
        (["from posx"], 'Did you mean "posix"'),
        (["select nam from posix"], '"nam" not found'),
        ([" "], "no statement"),
        (["select $1"], "the query has 1 parameter, and 0 are given"),
        (["select 1", "--param", "x"], "does not use parameter 1"),
        (["select error('\033[2J')"], r"\x1B[2J"),
        ([os.fsdecode(b"select '\xff'")], "not UTF-8"),
        (["select union_value(a := 1)"], "cast it to text"),
        *(([f"select '1'::{name}"], "cast it to text") for name in ("bit", "bignum", "uhugeint")),
        (["select '01:02:03+04'::timetz"], "cast it to text"),
    ],
)
def test_bad_sql(job, arguments, message):
    assert message in run("query", *arguments, job / "job.darshan", status=2).stderr


def test_an_error_lists_the_tables_of_the_input(job):
    hint = run("query", "from nothing", job / "job.darshan", status=2).stderr.partition("hint:")[2]
    assert " posix," in hint and " io_summary," in hint and " samples," not in hint


def test_an_error_after_many_rows_is_no_end(job):
    sql = "select case when range < 3e6 then range else error('late') end from range(4000000)"
    told = run("query", sql, job, "-o", "out.csv", status=2).stderr
    assert "late" in told or "with --threads 1 to see the cause" in told
    assert "late" in run("query", sql, job, "-o", "out.csv", "--threads", 1, status=2).stderr
    assert os.listdir() == []


@pytest.mark.parametrize("sql", ["select count(*) from slices", "select name from slices", "from profile"])
def test_damage_fails_the_query(sql):
    write_calls("run", [(["a"], 1)] * 9000, [(["b"], 1)] * 9000)
    cut = Path("run/traces/1.evt")
    cut.write_bytes(cut.read_bytes()[:-5000])
    assert "run/traces/1.evt: byte" in run("query", sql, "run", "-o", "out.csv", status=1).stderr
    assert "run/traces/1.evt: byte" in run("export", "parquet", "run", "-o", "out", status=1).stderr
    assert not Path("out.csv").exists() and not list(Path("out").glob("*")) + list(Path("out").glob(".*"))
    assert "warning" in run("query", sql, "run", "--salvage").stderr


def test_no_extension_is_fetched(job):
    asked = []

    class Repository(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Repository) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for sql in (
            f"install httpfs from '{url}'",
            f"explain analyze install httpfs from '{url}'",
            f"set extension_directory = '.'; explain analyze install httpfs from '{url}'",
            f"set autoinstall_extension_repository = '{url}'; set autoload_known_extensions = 1; from '{url}/a.csv'",
        ):
            run("query", sql, job, status=2)
        server.shutdown()
    assert asked == [] and os.listdir() == []


def test_ctrl_c_stops_a_computation(job, tmp_path):
    sql = "copy (select 1) to 'begun.csv'; select count(*) from range(1e15::bigint) where hash(range) = 1"
    with subprocess.Popen([BINARY, "query", sql, job], env={**os.environ, "TMPDIR": str(tmp_path)}) as process:
        while not Path("begun.csv").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    assert os.listdir() == ["begun.csv"]


def test_parquet_on_a_full_disk(job):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    told = run("export", "parquet", job, "-o", "out", "--tables", "posix", status=1, preexec_fn=limit).stderr
    assert "out/posix.parquet: cannot be written: File too large" in told and not list(Path().glob("out/*"))


def test_parquet_replaces_its_files_but_none_that_is_read_only(job):
    for _ in range(2):
        run("export", "parquet", job, "-o", "out")
    Path("out/posix.parquet").chmod(0o444)
    inodes = {path: path.stat().st_ino for path in Path("out").iterdir()}
    assert "read-only" in run("export", "parquet", job, "-o", "out", status=2).stderr
    assert {path: path.stat().st_ino for path in Path("out").iterdir()} == inodes


def test_parquet_replaces_no_file_if_a_folder_has_the_name_of_a_later_one(job):
    Path("out/posix.parquet").mkdir(parents=True)
    Path("out/sources.parquet").write_text("earlier")
    assert "out/posix.parquet" in run("export", "parquet", job, "-o", "out", status=1).stderr
    assert sorted(os.listdir("out")) == ["posix.parquet", "sources.parquet"]
    assert Path("out/sources.parquet").read_bytes() == b"earlier"


def test_parquet_has_the_tables_with_rows(job):
    run("export", "parquet", job, "-o", "out")
    written = {name.removesuffix(".parquet") for name in os.listdir("out")}
    assert {
        "samples",
        "slices",
        "posix",
        "jobs",
        "measurements",
        "profile",
        "waits",
    } <= written and "h5d" not in written
    for name in ("samples", "posix", "waits"):
        assert query(f"from 'out/{name}.parquet'", job) == table(name, job)
    run("export", "parquet", job / "perf.data", "-o", "out")
    assert query("from 'out/posix.parquet'", job) == []
    run("export", "parquet", job, "-o", "two", "--tables", "POSIX,h5d")
    assert sorted(os.listdir("two")) == ["h5d.parquet", "posix.parquet"]
    assert "name a folder" in run("export", "parquet", job, status=2).stderr


@pytest.mark.parametrize("names", [5, 1500, 9000])
def test_names_are_right_however_often_they_repeat(names):
    """Few are handed over as one dictionary, more need several, and very many none."""
    chance, expected = random.Random(names), Counter()
    for folder in ("a", "b"):
        archive = Archive(Path(folder))
        location = archive.location()
        for step in range(6000):
            number = chance.randrange(names) if names != 1500 else step // 4
            name = f"{folder}{number}" + "_long_enough_for_the_heap" * (number % 2)
            location.call(2 * step, 2 * step + 1, name)
            expected[name] += 1
        archive.write()
    found = query("select name, count(*) as calls, count(args) as args from slices group by name", "a", "b")
    assert {row["name"]: row["calls"] for row in found} == expected and not any(row["args"] for row in found)
    pairs = query("select name, category, count(*) as calls from slices where self > 0 group by all", "a", "b")
    assert sorted((row["name"], row["calls"]) for row in pairs) == sorted(expected.items())


def test_a_warning_names_the_same_first_case_on_any_number_of_threads(tmp_path):
    archive = Archive(tmp_path)
    for number in range(6):
        location = archive.location(number, process=number)
        for tick in range(1, 2 if number else 100_000):
            location.call(tick, tick, "work")
        location.enter(100_000, f"open{number}")
    path = archive.write()
    for threads in (1, 2, 7):
        warnings = run("query", "select sum(self) from slices", path, "--threads", threads).stderr
        assert "6 regions were never left (first: open0 " in warnings
