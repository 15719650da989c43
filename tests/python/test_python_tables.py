import gc
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from decimal import Decimal

import perfloom
import pytest
from cli.cli_inputs import write_calls
from support import mixed
from support.package import needs_duckdb
from support.tool import ROOT, run, table


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return mixed.all_formats(tmp_path_factory.mktemp("job"))


@pytest.fixture
def trace(job):
    with perfloom.open(job, quiet=True) as opened:
        yield opened


@pytest.fixture
def cut(tmp_path):
    write_calls(tmp_path / "run", [(["a"], 1)] * 9000)
    path = tmp_path / "run" / "traces" / "0.evt"
    path.write_bytes(path.read_bytes()[:-5000])
    return path


def filled(trace):
    return sorted(set(trace.table("contents").to_pydict()["table"]))


def test_the_version_is_the_commands():
    assert run("--version").stdout == f"perfloom {perfloom.__version__}\n"


def test_importing_needs_no_other_library():
    code = "import sys, perfloom, perfloom.android, perfloom.dask; print({'numpy', 'pandas', 'dask'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    "name", ["samples", "slices", "tracks", "posix", "jobs", "measurements", "profile", "findings"]
)
def test_rows_are_those_of_the_command(job, trace, name):
    assert trace.table(name).to_pylist() == table(name, job)


def test_every_way_out_gives_the_same_values(trace):
    pandas, pyarrow = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    for name in filled(trace):
        rows = trace.table(name)
        expected = rows.to_pydict()
        assert pyarrow.table(rows).to_pydict() == rows.to_arrow().to_pydict() == expected
        for columns in (rows.to_pandas(), rows.to_pandas(nullable=True), rows.to_numpy()):
            assert list(columns) == rows.columns
            assert {k: [None if pandas.isna(v) else v for v in columns[k].tolist()] for k in columns} == expected, name


def test_polars_and_duckdb_take_a_table(trace):
    polars, duckdb = pytest.importorskip("polars"), pytest.importorskip("duckdb")
    posix = trace.table("posix", ["name", "POSIX_WRITES"])
    assert polars.DataFrame(posix).rows() == [("/scratch/0/out0", 10), ("/scratch/0/out1", 20)]
    assert duckdb.connect().sql("select sum(POSIX_WRITES) from posix").fetchall() == [(30,)]


def test_integers_with_nulls_stay_exact_and_frames_can_be_changed(trace):
    pytest.importorskip("pandas")
    frame = trace.table("sources", ["source", "origin_unix_ns"]).to_pandas()
    assert list(map(str, frame.dtypes)) == ["uint32", "Int64"] and frame["origin_unix_ns"].hasnans
    frame.loc[0, "source"] = 7
    assert frame["source"][0] == 7
    empty = trace.table("h5d", ["id", "H5D_OPENS"]).to_pandas()
    assert len(empty) == 0 and list(map(str, empty.dtypes)) == ["uint64", "int64"]


def test_nulls_that_begin_in_a_later_batch(tmp_path):
    inputs = [mixed.mpi_trace(tmp_path / "a"), mixed.profile(tmp_path / "b"), mixed.mpi_trace(tmp_path / "c")]
    assert perfloom.open(inputs).table("tracks", "rank").to_pydict() == {"rank": [0, 1, None, 0, 1]}


def test_options(job):
    path = job / "perf.data"
    for start, end in (("500ms", "1s"), (0.5, 1), (timedelta(milliseconds=500), timedelta(seconds=1))):
        assert len(perfloom.open(path, from_=start, to=end).table("samples").to_pylist()) == 5
    assert perfloom.open(job / "trace", track=1).table("slices", "name", limit=1).to_pylist() == [{"name": "MPI_Recv"}]
    for options, kind in [
        ({"colour": 1}, TypeError),
        ({"threads": "2"}, TypeError),
        ({"symfs": 1.5}, TypeError),
        ({"threads": -1}, ValueError),
        ({"to": -1}, ValueError),
        ({"to": "soon"}, perfloom.UsageError),
        ({"symfs": "a\0b"}, ValueError),
    ]:
        with pytest.raises(kind):
            perfloom.open(path, **options)


def test_the_typed_options_are_the_ones_that_are_taken(job):
    options = dict.fromkeys(perfloom._options.OpenOptions.__optional_keys__)
    assert perfloom.open(job / "job.darshan", **options).table("posix", "rank").to_pydict() == {"rank": [0, 1]}


def test_a_closed_trace_raises_but_its_tables_live_on(job):
    def files():
        return len(os.listdir("/proc/self/fd"))

    gc.collect()
    before = files()
    with perfloom.open(job / "job.darshan") as trace:
        rows = trace.table("posix", "rank")
    with pytest.raises(perfloom.UsageError, match="closed"):
        trace.table("posix")
    assert rows.to_pydict() == {"rank": [0, 1]} and files() > before
    del rows
    assert files() == before


def test_an_error_has_its_class_path_and_offset(cut, tmp_path):
    rows = perfloom.open(tmp_path / "run").table("slices")
    for read in (rows.to_pylist, lambda: rows.save(tmp_path / "out.csv"), lambda: perfloom.report(tmp_path / "run")):
        with pytest.raises(perfloom.TruncatedError) as raised:
            read()
        error = pickle.loads(pickle.dumps(raised.value))
        assert (
            type(error) is perfloom.TruncatedError and error.path == str(cut) and 0 < error.offset <= cut.stat().st_size
        )
        assert "salvage=True" in str(error)
    assert sorted(os.listdir(tmp_path)) == ["run"]
    with pytest.warns(perfloom.LossWarning, match="0.evt") as told:
        assert 0 < len(perfloom.open(tmp_path / "run", salvage=True).table("slices").to_pylist()) < 9000
    assert {warning.filename for warning in told} == {__file__}


def test_other_causes(tmp_path):
    odd = tmp_path / os.fsdecode(b"\xff")
    with pytest.raises(FileNotFoundError) as raised:
        perfloom.open(odd)
    assert isinstance(raised.value, perfloom.NotFoundError) and (raised.value.path, raised.value.offset) == (
        str(odd),
        None,
    )
    with pytest.raises(perfloom.EmptyError):
        perfloom.open(tmp_path)
    odd.write_bytes(bytes(range(256)))
    with pytest.raises(perfloom.UnknownFormatError):
        perfloom.open(odd)


def test_each_code_has_a_class():
    header = (ROOT / "include/perfloom/perfloom.h").read_text()
    codes = re.findall(r"PFL_\w+ = (\d+)", header.partition("enum pfl_code {")[2].partition("};")[0])
    assert len(codes) > 18
    assert [perfloom.errors.from_code(int(code), "", None, None, -1).code for code in codes] == list(map(int, codes))


def test_another_library_hears_of_damage_and_losses(cut, tmp_path):
    pyarrow = pytest.importorskip("pyarrow")
    with pytest.raises(OSError, match=r"0\.evt: byte"):
        pyarrow.table(perfloom.open(tmp_path / "run").table("slices"))
    with pytest.raises(perfloom.TruncatedError):
        perfloom.open(tmp_path / "run").table("slices").to_arrow()
    with pytest.warns(perfloom.LossWarning, match="3 samples were lost"):
        assert len(pyarrow.table(perfloom.open(mixed.profile(tmp_path, lost=3)).table("samples"))) == 20


def test_threads_share_a_trace(trace):
    names = filled(trace)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda name: trace.table(name).to_pylist(), names))
    assert together == [trace.table(name).to_pylist() for name in names]


def test_the_gil_is_released(job, tmp_path):
    """Opening waits for the pipe, which only Python code on another thread can fill."""
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Timer(0.05, (tmp_path / "pipe").write_bytes, [(job / "job.darshan").read_bytes()])
    writer.start()
    assert len(perfloom.open(tmp_path / "pipe").table("posix").to_pylist()) == 2
    writer.join()


def test_a_forked_child_is_told_to_open_again(job):
    code = f"""if True:
        import os, perfloom
        trace = perfloom.open({str(job)!r}, quiet=True)
        trace.table("profile").to_pylist()
        if os.fork() == 0:
            try:
                trace.table("profile")
            except perfloom.UsageError as error:
                print(error.message)
        else:
            print(os.wait()[1])
    """
    printed = subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120)
    assert printed == "the trace was opened before this process was forked\n0\n"


def test_a_table_shows_its_first_rows(trace):
    lines = repr(trace.table("samples", ["time"])).splitlines()
    assert (lines[0].strip(), len(lines), lines[-1]) == ("time", 12, "…")
    assert repr(trace.table("posix", "rank")).split() == ["rank", "0", "1"]


@needs_duckdb
def test_queries(job, trace):
    sql = "select name, sum(POSIX_WRITES) as writes, 1.25 as d from posix where POSIX_WRITES > $1 group by name"
    rows = perfloom.query(sql, job / "job.darshan", parameters=[15])
    assert rows.to_pylist() == rows.to_pylist() == [{"name": "/scratch/0/out1", "writes": 20, "d": Decimal("1.25")}]
    with pytest.raises(perfloom.QueryError, match='Did you mean "posix"'):
        trace.query("from posx")
    assert trace.query("select 1 a, 2 a").to_pylist() == [{"a": 1, "a_1": 2}]
    assert trace.query("select 3 * $1 a, 100000 * $2 b", [0.5, 1e-5]).to_pylist() == [{"a": 1.5, "b": 1}]


@pytest.mark.parametrize("parameters", [{"x": 5}, {1, 2}, b"x", 5, [b"x"], [None]])
def test_parameters_that_would_be_misread_are_refused(trace, parameters):
    with pytest.raises(TypeError, match="parameter"):
        trace.query("select $1", parameters)


def test_inputs_may_be_patterns(tmp_path, monkeypatch):
    names = ["a1.darshan", "a[1].darshan", "in/deep/b.darshan"]
    for name in names:
        mixed.io_log(tmp_path / name)
    monkeypatch.setenv("HOME", str(tmp_path))

    def found(pattern):
        return [os.path.relpath(path, tmp_path) for path in perfloom.open(pattern).table("sources").to_pydict()["path"]]

    assert found("~/**/*.darshan") == found(tmp_path / "**") == found("~/**/*") == found("~") == names
    assert found(tmp_path / "a[1].darshan") == ["a[1].darshan"]
    with pytest.raises(perfloom.NotFoundError, match=r"z\*"):
        perfloom.open(tmp_path / "z*")
    with (tmp_path / names[0]).open("rb") as file, pytest.raises(TypeError, match="must be a path"):
        perfloom.open(file)
    with pytest.raises(TypeError, match="must be a Trace"):
        perfloom.open("~").compare("~")


@needs_duckdb
@pytest.mark.parametrize("more", ["", ", date '2020-01-02' as day"], ids=["gathered", "through pyarrow"])
def test_the_types_of_sql_in_pandas(trace, more):
    pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    sql = f"""select sum(x) as small, sum(x) * 2 as large, max(x) as whole, 0.5 as half, max(x) > 0 as flag {more}
              from (values (1, 9223372036854775807), (2, null)) t(k, x) group by k order by k"""
    frame = trace.query(sql).to_pandas()
    assert list(map(str, frame.dtypes[:5])) == ["Int64", "object", "Int64", "float64", "boolean"]
    assert [frame[name][0] for name in frame] == [2**63 - 1, 2**64 - 2, 2**63 - 1, 0.5, True, date(2020, 1, 2)][
        : frame.shape[1]
    ]


ENDLESS = "from range(1e15::bigint) where hash(range) = 1"


@needs_duckdb
@pytest.mark.parametrize(
    "work",
    [
        f"trace.query('select count(*) {ENDLESS}')",
        "trace.query('select 1 from range(1e15::bigint) where range < 1e6 or hash(range) = 1').to_pylist()",
        "trace.query('select 1 from range(1e15::bigint) where range < 1e6 or hash(range) = 1').to_arrow()",
        "perfloom.open('pipe')",
    ],
)
def test_ctrl_c_cancels_and_the_trace_stays_usable(job, tmp_path, work):
    if "arrow" in work:
        pytest.importorskip("pyarrow")
    os.mkfifo(tmp_path / "pipe")
    code = f"""if True:
        import os, signal, threading, perfloom
        signal.signal(signal.SIGINT, signal.default_int_handler)
        trace = perfloom.open({str(job / "job.darshan")!r})
        trace.query("select 1").{"to_arrow" if "arrow" in work else "to_pylist"}()
        earlier = trace.query("from posix")
        try:
            threading.Timer(0.5, os.kill, [os.getpid(), {signal.SIGINT}]).start()
            {work}
        except KeyboardInterrupt:
            print(len(trace.table("posix").to_pylist()), len(earlier.to_pylist()))
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120, cwd=tmp_path) == "2 2\n"
